use std::fmt::Write;

use prv_lite::*;

use crate::{HEADER, gzip, open};

/// Each instant's time, and a letter for each of its items.
#[derive(Debug, Default, PartialEq)]
pub struct Instants(Vec<(u64, String)>);

impl ThreadSink for Instants {
    fn instant(&mut self, time: u64, items: &[Item<'_>]) {
        let letters = items.iter().map(|item| match item {
            Item::State(_) => "S".into(),
            Item::Sent(number, _) => format!(">{number}"),
            Item::Received(number, _) => format!("<{number}"),
            _ => "E".into(),
        });
        self.0.push((time, letters.collect()));
    }
}

pub fn by_thread(trace: &Trace) -> Result<Vec<Instants>> {
    let threads = 0..trace.header().threads().count();
    let mut sinks: Vec<_> = threads
        .map(|thread| (thread, Instants::default()))
        .collect();
    trace.read_threads(&trace.survey()?, &mut sinks, &Default::default())?;
    Ok(sinks.into_iter().map(|(_, sink)| sink).collect())
}

#[test]
fn a_message_reaches_a_receiver_that_is_megabytes_ahead() {
    let mut text = format!("{HEADER}1:1:1:1:1:0:5:4\n");
    for time in 0..3000 {
        writeln!(text, "2:1:1:2:1:{time}:7:1\n#{}", "-".repeat(1500)).unwrap();
    }
    text += "3:1:1:1:1:0:3000:2:1:2:1:1:2:8:0\n3:1:1:1:1:9:3000:2:1:2:1:4:3:8:0\n";
    let receiver = (0..3000).map(|time| {
        (
            time,
            ["E", "E", "E<0", "E", "E<1"]
                .get(time as usize)
                .unwrap_or(&"E")
                .to_string(),
        )
    });
    let sender = vec![(0, "S>0".into()), (9, ">1".into())];
    let expected = [sender, receiver.collect(), Vec::new()].map(Instants);
    for (bytes, threads) in [
        (text.clone().into_bytes(), 1),
        (text.clone().into_bytes(), 2),
        (gzip(text.as_bytes()), 2),
    ] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        assert_eq!(
            pool.install(|| by_thread(&open(bytes).unwrap())).unwrap(),
            expected
        );
    }
}

#[test]
fn records_in_reverse_come_in_order() {
    let body: String = (0..100)
        .rev()
        .map(|time| format!("2:1:1:1:1:{time}:7:1\n"))
        .collect();
    let trace = open(format!("{HEADER}{body}1:1:1:2:2:3:200:1\n")).unwrap();
    assert!(
        by_thread(&trace).unwrap()[0]
            .0
            .iter()
            .map(|instant| instant.0)
            .eq(0..100)
    );
    let survey = trace.survey().unwrap();
    assert_eq!(
        (survey.states, survey.event_lines, survey.last_time),
        (1, 100, 200)
    );
    assert_eq!(
        survey
            .threads
            .iter()
            .map(|it| it.has_states)
            .collect::<Vec<_>>(),
        [false, false, true]
    );
}
