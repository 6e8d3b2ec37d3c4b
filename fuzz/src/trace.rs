//! What the trace targets share: a small valid archive, and reading and analysing all of one.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use cube_io::WriteOptions;
use otf2_lite::{Archive, Limits, LocationRef, Part, TraceBuilder};
use pop_trace::{IdealNetwork, Options, Trace, analyze};

pub const FIRST: LocationRef = LocationRef(0);

/// Two ranks of two threads, with messages, a collective, a team, counters and clock offsets.
pub fn sample() -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(&[2, 2]);
    trace.inter_communicator(&[0], &[1]);
    for rank in 0..2 {
        trace
            .rank(rank)
            .clock_offset(0, 1)
            .clock_offset(90, 3)
            .enter(0, "main");
        trace
            .rank(rank)
            .counters(5, &[("PAPI_TOT_INS", 7)])
            .visit(5, 9, "work");
        trace.parallel(rank, 2, 10, 40, |thread, number| {
            thread.visit(20 + u64::from(number), 40, "!$omp implicit barrier");
        });
        let mut master = trace.rank(rank);
        master
            .irecv(40, 41, 1 - rank, 7, 64, 1)
            .send(41, 42, 1 - rank, 7, 64);
        master.wait(42, 50, &[1]).allreduce(50, 60, 8).leave(70);
    }
    trace
}

/// The sample with some of its files replaced.
pub fn sample_with(replaced: &[(Part, &[u8])]) -> Option<Archive> {
    static PARTS: LazyLock<Vec<(Part, Vec<u8>)>> =
        LazyLock::new(|| sample().build().unwrap().to_parts().unwrap());
    let mut parts = PARTS.clone();
    parts.extend(replaced.iter().map(|&(part, bytes)| (part, bytes.to_vec())));
    Archive::from_parts(parts, &Limits::default()).ok()
}

/// Resolves every communicator and reads every event. Both ways of reading must agree.
pub fn drain(archive: &Archive) {
    let definitions = archive.definitions();
    definitions
        .records()
        .iter()
        .for_each(|record| drop(record.fields()));
    let intra = definitions.comms().map(|comm| comm.id);
    for comm in intra.chain(definitions.inter_comms().map(|comm| comm.id)) {
        definitions.peer(comm, 1, FIRST);
    }
    for location in definitions.locations() {
        let (Ok(mut pushed), Ok(mut pulled)) =
            (archive.events(location.id), archive.events(location.id))
        else {
            continue;
        };
        let ended = pushed.for_each(|time, event| {
            let record = pulled.next_record().unwrap().unwrap();
            // As text, since a counter may be NaN.
            assert_eq!(
                (time, format!("{event:?}")),
                (record.time, format!("{:?}", record.event))
            );
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(ended.is_err(), pulled.next_record().is_err());
    }
    drop(archive.markers());
}

/// Splits an input in two at the length that its first byte gives.
pub fn split(data: &[u8]) -> (&[u8], &[u8]) {
    let (length, rest) = data.split_first().unwrap_or((&0, &[]));
    rest.split_at(rest.len().min((*length).into()))
}

/// A Paraver trace from its `.prv`, `.pcf` and `.row`, separated by NUL.
pub fn paraver(data: &[u8]) -> Option<prv_lite::Trace> {
    let mut files = data.splitn(3, |&byte| byte == 0);
    let prv = files.next()?.to_vec();
    let mut text = || String::from_utf8_lossy(files.next().unwrap_or_default());
    let (labels, names) = (
        prv_lite::Labels::parse(&text()),
        prv_lite::Names::parse(&text()),
    );
    let mut limits = prv_lite::Limits::default();
    limits.threads = 64;
    prv_lite::Trace::from_bytes(prv, labels, names, &limits).ok()
}

/// Analyses in the shortest rounds, and in one go with spilling. Both must give the same bytes.
pub fn analyze_both_ways(trace: &Trace, flags: u8) {
    let mut options = Options::default();
    options.root_causes = flags & 1 == 0;
    options.ideal =
        Some([IdealNetwork::Replay, IdealNetwork::Dimemas][usize::from(flags >> 1 & 1)]);
    // The later starts lie beyond the first round.
    let from = [1e-7, 3e-6, 1e-5, 5e-5][usize::from(flags >> 5 & 3)];
    let length = [1e-6, 1e-4][usize::from(flags >> 4 & 1)];
    options.window = (flags & 4 != 0).then_some(from..from + length);
    (options.time_correct, options.partial) = (flags & 8 != 0, true);
    let [in_rounds, spilled] = [1 << 20, 0].map(|memory| {
        options.memory = Some(memory);
        let analysis = analyze(trace, &options).ok()?;
        let bytes = analysis.profile.to_bytes(&WriteOptions::default());
        Some((bytes.unwrap(), analysis.diagnostics))
    });
    assert!(in_rounds == spilled);
}
