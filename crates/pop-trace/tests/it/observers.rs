//! One observer on the same program as OTF2 and as Paraver. Times are nanoseconds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use cube_io::{Progress, Region};
use otf2_lite::{CommRef, Event, TraceBuilder};
use pop_trace::observe::{CallPath, Message, Observation, Observer, Visit, observe};
use pop_trace::{DiagnosticKind, Options, Trace, analyze};
use test_support::{corpus, example, files_ending};

#[derive(Clone, Debug, PartialEq)]
struct Seen {
    name: String,
    ticks: Range<u64>,
    own_ticks: u64,
    /// Whether it is entered, and whether it is left.
    ends: [bool; 2],
    instructions: Option<f64>,
}

#[derive(Debug, Default)]
struct Everything {
    visits: Vec<(CallPath, Seen)>,
    timeline: Vec<(String, Range<u64>)>,
    messages: Vec<Message>,
}

impl Observer for Everything {
    fn visit(&mut self, visit: &Visit) {
        let instructions = visit.counts().find(|(name, _)| *name == "PAPI_TOT_INS");
        let seen = Seen {
            name: visit.region.name.clone(),
            ticks: visit.ticks.clone(),
            own_ticks: visit.own_ticks,
            ends: [visit.is_entered, visit.is_left],
            instructions: instructions.map(|(_, count)| count),
        };
        self.visits.push((visit.path, seen));
    }

    fn own_time(&mut self, _: CallPath, region: &Region, ticks: Range<u64>) {
        self.timeline.push((region.name.clone(), ticks));
    }

    fn message(&mut self, message: &Message) {
        self.messages.push(message.clone());
    }
}

fn everything(trace: &Trace, options: &Options) -> Observation<Everything> {
    observe(trace, options, |_| Some(Everything::default())).unwrap()
}

/// A location's visits of the regions with these names.
fn visits(found: &Observation<Everything>, location: usize, names: &[&str]) -> Vec<Seen> {
    let all = found.locations[location].observer.visits.iter();
    let named = all.filter(|(_, seen)| names.contains(&&*seen.name));
    named.map(|(_, seen)| seen.clone()).collect()
}

fn whole(name: &str, ticks: Range<u64>, own_ticks: u64, instructions: Option<f64>) -> Seen {
    Seen {
        name: name.into(),
        ticks,
        own_ticks,
        ends: [true; 2],
        instructions,
    }
}

/// ```text
///           0    100           400  450    600         1000
/// rank 0    |    [solve        [send]      ]           |
/// rank 1    |       [recv              ]               |
///                  200                500
/// ```
/// Rank 1's clock is `behind`, and rank 0 executes two instructions a nanosecond.
pub fn in_both_formats(behind: u64) -> [Trace; 2] {
    let (posted, received) = (200 - behind.min(150), 500 - behind);
    let mut otf2 = TraceBuilder::new(2);
    let mut rank = otf2.rank(0);
    rank.enter(0, "main");
    rank.counters(100, &[("PAPI_TOT_INS", 200)])
        .enter(100, "solve");
    rank.counters(400, &[("PAPI_TOT_INS", 800)])
        .enter(400, "MPI_Send");
    rank.sent(400, 1, 7, 64);
    rank.counters(450, &[("PAPI_TOT_INS", 900)]).leave(450);
    rank.counters(600, &[("PAPI_TOT_INS", 1200)]).leave(600);
    rank.leave(1000);
    let mut rank = otf2.rank(1);
    rank.enter(0, "main")
        .recv(posted, received, 0, 7, 64)
        .leave(1000);

    let mut records = [
        (0, "1:1:1:1:1:0:400:1".to_owned()),
        (0, format!("1:2:1:2:1:0:{posted}:1")),
        (100, "2:1:1:1:1:100:60000019:1:42000050:200".into()),
        (posted, format!("1:2:1:2:1:{posted}:{received}:3")),
        (posted, format!("2:2:1:2:1:{posted}:50000001:2")),
        (400, "1:1:1:1:1:400:450:4".into()),
        (400, "2:1:1:1:1:400:50000001:1:42000050:600".into()),
        (
            400,
            format!("3:1:1:1:1:400:400:2:1:2:1:{posted}:{received}:64:7"),
        ),
        (450, "1:1:1:1:1:450:1000:1".into()),
        (450, "2:1:1:1:1:450:50000001:0:42000050:100".into()),
        (received, format!("1:2:1:2:1:{received}:1000:1")),
        (received, format!("2:2:1:2:1:{received}:50000001:0")),
        (600, "2:1:1:1:1:600:60000019:0:42000050:300".into()),
    ];
    records.sort_by_key(|record| record.0);
    let header = "#Paraver (01/01/2026 at 00:00):1000_ns:1(2):1:2(1:1,1:1),0\n";
    let labels = "EVENT_TYPE\n9 50000001 MPI Point-to-point\nVALUES\n1 MPI_Send\n2 MPI_Recv\n\n\
                  EVENT_TYPE\n0 60000019 User function\nVALUES\n1 solve\n\n\
                  EVENT_TYPE\n7 42000050 PAPI_TOT_INS [Instr completed]\n";
    let lines = records.map(|record| record.1 + "\n").concat();
    let labels = prv_lite::Labels::parse(labels);
    let text = format!("{header}{lines}").into_bytes();
    let paraver =
        prv_lite::Trace::from_bytes(text, labels, Default::default(), &Default::default());
    [
        Trace::from_otf2(otf2.build().unwrap()).unwrap(),
        Trace::from_paraver(paraver.unwrap()).unwrap(),
    ]
}

const NAMES: [&str; 3] = ["solve", "MPI_Send", "MPI_Recv"];

#[test]
fn both_formats_give_the_same_visits_and_messages() {
    for (trace, communicator) in in_both_formats(0).iter().zip([Some(vec![0, 1]), None]) {
        let found = everything(trace, &Options::default());
        assert_eq!((found.origin, found.ticks_per_second), (0, 1_000_000_000));
        let expected = [
            whole("MPI_Send", 400..450, 50, Some(2.0 * 50.0)),
            whole("solve", 100..600, 500 - 50, Some(2.0 * 500.0)),
        ];
        assert_eq!(visits(&found, 0, &NAMES), expected);
        assert_eq!(
            visits(&found, 1, &NAMES),
            [whole("MPI_Recv", 200..500, 300, None)]
        );

        let [sender, receiver] = &found.locations[..] else {
            panic!("two ranks have two locations");
        };
        let mut timeline = sender.observer.timeline.clone();
        timeline.retain(|(name, _)| NAMES.contains(&&**name));
        let expected = [
            ("solve", 100..400),
            ("MPI_Send", 400..450),
            ("solve", 450..600),
        ];
        assert_eq!(timeline, expected.map(|(name, ticks)| (name.into(), ticks)));

        let definitions = found.analysis.profile.definitions();
        let send = (sender.observer.visits.iter()).find(|(_, seen)| seen.name == "MPI_Send");
        let caller = definitions[sender.cnode(send.unwrap().0).unwrap()].parent;
        assert_eq!(definitions.region_of(caller.unwrap()).name, "solve");

        assert_eq!(sender.observer.messages, []);
        let [message] = &receiver.observer.messages[..] else {
            panic!("{:?}", receiver.observer.messages);
        };
        let ends = [&message.send, &message.receive].map(|it| (it.rank, it.time, it.call.clone()));
        assert_eq!(ends, [(0, 400, 400..450), (1, 500, 200..500)]);
        assert_eq!((message.bytes, message.tag), (64, 7));
        let members = message
            .communicator
            .map(|it| found.communicators[it].clone());
        assert_eq!(members, communicator);
    }
}

#[test]
fn a_window_cuts_visits_and_keeps_the_messages_that_cross_it() {
    for trace in in_both_formats(0) {
        let within = |from: f64, to: f64| {
            let mut options = Options::default();
            options.window = Some(from * 1e-9..to * 1e-9);
            everything(&trace, &options)
        };
        let found = within(300.0, 480.0);
        let cut = Seen {
            ends: [false; 2],
            ..whole("solve", 300..480, 180 - 50, None)
        };
        let send = whole("MPI_Send", 400..450, 50, Some(100.0));
        assert_eq!(visits(&found, 0, &NAMES), [send, cut]);
        assert_eq!(found.locations[1].observer.messages.len(), 1);
        for found in [within(10.0, 90.0), within(700.0, 900.0)] {
            assert_eq!(visits(&found, 0, &NAMES), []);
            assert_eq!(found.locations[1].observer.messages, []);
        }
    }
}

#[test]
fn observers_see_corrected_clocks() {
    for trace in in_both_formats(150) {
        let times = |time_correct| {
            let mut options = Options::default();
            options.time_correct = time_correct;
            let found = everything(&trace, &options);
            let [message] = &found.locations[1].observer.messages[..] else {
                panic!("{found:?}");
            };
            assert_eq!(visits(&found, 1, &NAMES)[0].ticks, message.receive.call);
            (message.send.time, message.receive.time)
        };
        assert_eq!(times(false), (400, 350));
        let (sent, received) = times(true);
        assert!(sent <= received, "{sent} {received}");
    }
}

#[test]
fn an_observation_can_be_cancelled_at_each_stage() {
    for trace in in_both_formats(0) {
        for last in ["reading events", "pairing messages"] {
            let mut options = Options::default();
            options.progress = Progress::new(move |stage, _, _| stage != last);
            let found = observe(&trace, &options, |_| Some(Everything::default()));
            assert_eq!(
                found.unwrap_err().kind(),
                pop_trace::ErrorKind::Cancelled,
                "{last}"
            );
        }
    }
}

#[test]
fn a_suspended_task_goes_on_as_a_new_visit() {
    let mut trace = TraceBuilder::new(1);
    let switch = |generation_number| Event::ThreadTaskSwitch {
        thread_team: CommRef::UNDEFINED,
        creating_thread: 0,
        generation_number,
    };
    trace.parallel(0, 1, 0, 100, |thread, _| {
        thread.event(10, switch(1)).enter(10, "first");
        thread.event(20, switch(2)).visit(20, 50, "second");
        thread.event(50, switch(1)).leave(90).event(90, switch(0));
    });
    let found = everything(
        &Trace::from_otf2(trace.build().unwrap()).unwrap(),
        &Options::default(),
    );
    let part = |ticks: Range<u64>, ends| Seen {
        ends,
        ..whole("first", ticks.clone(), ticks.end - ticks.start, None)
    };
    let expected = [
        part(10..20, [true, false]),
        whole("second", 20..50, 30, None),
        part(50..90, [false, true]),
        whole("!$omp parallel", 0..100, 20, None),
    ];
    assert_eq!(
        visits(&found, 0, &["first", "second", "!$omp parallel"]),
        expected
    );
}

/// How often each call path is entered, and how many bytes are received.
#[derive(Default)]
struct Totals(BTreeMap<CallPath, f64>, u64);

impl Observer for Totals {
    fn visit(&mut self, visit: &Visit) {
        *self.0.entry(visit.path).or_default() += f64::from(visit.is_entered);
    }

    fn message(&mut self, message: &Message) {
        self.1 += message.bytes;
    }
}

/// Returns the number of call paths that were compared.
fn compare_with_profile(path: &Path) -> usize {
    let mut options = Options::default();
    options.partial = true;
    let Ok((trace, analysis)) = Trace::open(path).and_then(|trace| {
        let analysis = analyze(&trace, &options)?;
        Ok((trace, analysis))
    }) else {
        return 0;
    };
    let found = observe(&trace, &options, |_| Some(Totals::default())).unwrap();
    assert_eq!(found.analysis.diagnostics, analysis.diagnostics, "{path:?}");
    let mut entered = BTreeMap::new();
    for own in &found.locations {
        for (&call_path, visits) in &own.observer.0 {
            let key = (own.cnode(call_path).unwrap(), own.location.id.index());
            *entered.entry(key).or_insert(0.0) += visits;
        }
    }
    let (profile, mut compared) = (&analysis.profile, 0);
    let compare = |cnode, by_location: &[f64]| {
        for (location, &visits) in by_location.iter().enumerate() {
            // Where a task ran, the profile has a stub that nobody enters.
            let is_stub = |_: &_| profile.definitions().region_of(cnode).is_task();
            let seen = entered.get(&(cnode, location)).copied();
            let seen = seen.or(Some(visits).filter(is_stub)).unwrap_or(0.0);
            assert_eq!(seen, visits, "{path:?} {cnode:?} on {location}");
            compared += usize::from(visits > 0.0);
        }
    };
    (profile.for_each_exclusive_f64(profile.metric("visits").unwrap(), compare)).unwrap();

    let mut kinds = analysis.diagnostics.iter().map(|it| it.kind);
    if let Ok(metric) = profile.metric("bytes_rcvd")
        && !kinds.any(|kind| kind == DiagnosticKind::UnmatchedReceives)
    {
        let mut bytes = 0.0;
        (profile.for_each_exclusive_f64(metric, |_, row| bytes += row.iter().sum::<f64>()))
            .unwrap();
        let seen: u64 = found.locations.iter().map(|it| it.observer.1).sum();
        assert_eq!(seen as f64, bytes, "{path:?}");
    }
    compared
}

fn compare_all(folder: &Path) -> usize {
    let traces = [".otf2", ".prv", ".prv.gz"].map(|suffix| files_ending(folder, suffix));
    (traces.iter().flatten().map(|it| compare_with_profile(it))).sum()
}

#[test]
fn the_visits_of_an_example_add_up_to_its_profile() {
    assert!(compare_all(&example("")) >= 100);
}

#[test]
#[ignore = "needs the corpus"]
fn the_visits_of_a_real_trace_add_up_to_its_profile() {
    assert!(compare_all(&corpus("")) >= 10_000);
}
