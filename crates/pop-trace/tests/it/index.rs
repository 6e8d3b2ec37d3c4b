//! The index against the profile, against an observer that keeps everything, and by hand.

use std::collections::BTreeMap;
use std::ops::Range;

use cube_io::{CnodeId, LocationId, Profile, Region};
use otf2_lite::TraceBuilder;
use pop_trace::observe::{
    CallPath, Columns, Grid, Index, Layer, Message, Observer, Span, TransferKind, Visit, index,
    observe,
};
use pop_trace::{DiagnosticKind, Options, Trace, analyze};
use test_support::{Ring, hash, real_traces};

use crate::observers::in_both_formats;
use crate::odd_programs::odd_program;
use crate::programs::program;
use crate::same_bytes::pool;
use crate::synchronising::synchronising_program;

const ALWAYS: Range<u64> = 0..u64::MAX;

/// The metrics of the profile that are a wait for someone, and no part of another such.
fn is_wait(name: &str) -> bool {
    let parts = ["wait", "late", "early", "contention", "competition"];
    let others = [
        "_wo",
        "indirect",
        "propagating",
        "delay_",
        "ideal_",
        "late_complete",
    ];
    parts.iter().any(|it| name.contains(it)) && !others.iter().any(|it| name.contains(it))
}

fn built(run: TraceBuilder) -> Trace {
    Trace::from_otf2(run.build().unwrap()).unwrap()
}

fn ring(ring: Ring, times: f64) -> Trace {
    // Two ranks of the skewed ring would not contradict each other.
    let ranks = if ring.is_skewed() { 6 } else { 2 };
    Trace::from_otf2(ring.on_ranks(ranks).longer(times).build().unwrap().0).unwrap()
}

fn locations(index: &Index) -> impl Iterator<Item = LocationId> + use<> {
    (0..index.definitions.locations.len() as u32).map(LocationId)
}

fn spans(layer: &Layer, location: LocationId) -> Vec<Span> {
    let all = layer.spans(location, ALWAYS, usize::MAX, &|_| true);
    all.unwrap().unwrap()
}

/// Ticks by call node and location.
fn ticks_in(profile: &Profile, metric: &str, index: &Index) -> BTreeMap<(CnodeId, usize), u64> {
    let mut found = BTreeMap::new();
    let visit = |cnode, row: &[f64]| {
        for (location, seconds) in row.iter().enumerate().filter(|it| *it.1 != 0.0) {
            let ticks = (seconds * index.ticks_per_second as f64).round();
            found.insert((cnode, location), ticks as u64);
        }
    };
    let metric = profile.metric(metric).unwrap();
    profile.for_each_exclusive_f64(metric, visit).unwrap();
    found
}

/// Returns the number of waits.
fn assert_waits_add_up(trace: &Trace, options: &Options, name: &str) -> u64 {
    let (index, profile) = (index(trace, options).unwrap(), analyze(trace, options));
    let profile = profile.unwrap().profile;
    assert_eq!(index.definitions.cnodes, profile.definitions().cnodes);
    let (mut found, mut count) = (BTreeMap::<_, BTreeMap<_, _>>::new(), 0);
    for location in locations(&index) {
        for total in index.waits.totals(location, ALWAYS).unwrap() {
            let state = index.wait_states[total.key as usize];
            let cells = found.entry(state.metric).or_default();
            cells.insert((state.cnode, location.index()), total.ticks);
            count += total.count;
        }
    }
    for metric in (profile.definitions().metrics.iter()).filter(|it| is_wait(&it.name)) {
        let own = found.remove(&*metric.name).unwrap_or_default();
        let expected = ticks_in(&profile, &metric.name, &index);
        assert_eq!(own, expected, "{name}: {}", metric.name);
    }
    assert!(!index.shows_waits || found.is_empty(), "{name}: {found:?}");
    count
}

#[test]
fn the_waits_add_up_to_the_profile() {
    let mut count = 0;
    for seed in 0..12 {
        let runs = [
            program(seed, 2500, 3),
            odd_program(seed, 300, 20),
            synchronising_program(seed, 200),
        ];
        for (kind, run) in runs.into_iter().enumerate() {
            let (trace, mut options) = (built(run), Options::default());
            options.memory = (seed % 2 == 1).then_some(0);
            count += assert_waits_add_up(&trace, &options, &format!("kind {kind}, seed {seed}"));
        }
    }
    assert!(count > 10_000, "{count}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_waits_of_real_traces_add_up_to_their_profiles() {
    let (mut options, mut count) = (Options::default(), 0);
    options.partial = true;
    for path in real_traces() {
        let trace = Trace::open(&path).unwrap();
        count += assert_waits_add_up(&trace, &options, &path.to_string_lossy());
    }
    assert!(count > 10_000, "{count}");
}

#[derive(Default)]
struct Everything {
    own_times: Vec<(CallPath, Range<u64>)>,
    visits: Vec<(CallPath, Range<u64>)>,
    messages: Vec<(u64, u64, LocationId, u64)>,
}

impl Observer for Everything {
    fn visit(&mut self, visit: &Visit) {
        self.visits.push((visit.path, visit.ticks.clone()));
    }

    fn own_time(&mut self, path: CallPath, _: &Region, ticks: Range<u64>) {
        self.own_times.push((path, ticks));
    }

    fn message(
        &mut self,
        Message {
            send,
            receive,
            bytes,
            ..
        }: &Message,
    ) {
        (self.messages).push((send.time, receive.time, send.location, *bytes));
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> u64 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

/// Stretches of every size, from the whole run to a few ticks.
fn stretches(whole: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
    (0..20).map(|step| {
        let length = ((whole.end - whole.start) >> step).max(1);
        let start = whole.start + hash(step, 1, 2) % (whole.end - whole.start - length + 1);
        start..start + length
    })
}

#[test]
fn every_zoom_shows_what_an_observer_is_told() {
    // Two are long enough for blocks of height 1, and the last has its clocks corrected.
    for (shape, times) in [
        (Ring::DRIFT, 0.15),
        (Ring::REGIONS, 0.2),
        (Ring::SKEW, 0.05),
    ] {
        let (trace, mut options) = (ring(shape, times), Options::default());
        let seen = observe(&trace, &options, |_| Some(Everything::default())).unwrap();
        options.memory = Some(1 << 20);
        let index = index(&trace, &options).unwrap();
        let kinds = Vec::from_iter(index.diagnostics.iter().map(|it| it.kind));
        assert_eq!(
            kinds.contains(&DiagnosticKind::ClocksCorrected),
            shape.is_skewed()
        );
        let classes = (0..index.definitions.cnodes.len() as u32)
            .map(|id| index.definitions.region_of(CnodeId(id)).class());
        let classes = Vec::from_iter(classes);
        let class = |cnode: u32| {
            let first = classes.iter().position(|it| *it == classes[cnode as usize]);
            first.map(|it| it as u32)
        };
        for own in seen.locations.iter().take(2) {
            let (location, observer) = (own.location.id, &own.observer);
            let cnode = |path| own.cnode(path).unwrap();
            for ticks in stretches(&index.ticks) {
                let columns = Columns::covering(ticks.clone(), 100);
                let (all, width) = (columns.ticks(), columns.width());
                assert!(columns.count() <= 100 && overlap(&all, &ticks) == ticks.end - ticks.start);
                let (mut cells, mut totals) = (BTreeMap::new(), BTreeMap::new());
                for (path, time) in observer
                    .own_times
                    .iter()
                    .filter(|it| overlap(&it.1, &all) > 0)
                {
                    let first = time.start.saturating_sub(all.start) / width;
                    for column in first..=(time.end.min(all.end) - 1 - all.start) / width {
                        let start = all.start + column * width;
                        let key = (column as u32, class(cnode(*path).0).unwrap());
                        *cells.entry(key).or_insert(0) += overlap(time, &(start..start + width));
                    }
                    *totals.entry(cnode(*path).0).or_insert(0) += overlap(time, &ticks);
                }
                let found = index.calls.cells(location, columns, &class).unwrap();
                assert!(found.is_sorted_by_key(|it| it.column) && found.len() == cells.len());
                let found = found.iter().map(|it| ((it.column, it.category), it.ticks));
                assert_eq!(BTreeMap::from_iter(found), cells);

                let mut grid = Grid::new(columns, classes.len());
                let only = index.calls.add_to(location, &mut grid, &class).unwrap();
                let by_cnode = index.calls.cells(location, columns, &Some).unwrap();
                for (column, only) in (0..).zip(only) {
                    let expected = |class| cells.get(&(column, class)).copied().unwrap_or(0);
                    let expected = Vec::from_iter((0..classes.len() as u32).map(expected));
                    assert_eq!(grid.column(column as usize), expected);
                    let own = Vec::from_iter(by_cnode.iter().filter(|it| it.column == column));
                    assert_eq!(only, (own.len() == 1).then(|| own[0].category));
                }

                let found = index.calls.totals(location, ticks.clone()).unwrap();
                let found = found.iter().filter(|it| it.ticks > 0);
                totals.retain(|_, ticks| *ticks > 0);
                assert_eq!(
                    BTreeMap::from_iter(found.map(|it| (it.key, it.ticks))),
                    totals
                );

                let open = observer.visits.iter().rev();
                let open = open.filter(|it| it.1.contains(&ticks.start));
                let stack = index.stack(location, ticks.start).unwrap().into_iter();
                assert_eq!(
                    Vec::from_iter(stack.map(|it| (it.cnode, it.ticks))),
                    Vec::from_iter(open.map(|it| (cnode(it.0), it.1.clone())))
                );
            }
            let as_seen = |it: Span| (it.ticks.start, it.ticks.end, it.partner.unwrap(), it.bytes);
            let found = spans(&index.messages, location).into_iter().map(as_seen);
            let (mut found, mut expected) = (Vec::from_iter(found), observer.messages.clone());
            found.sort();
            expected.sort();
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn the_worst_waits_are_the_longest_whatever_the_threads_and_the_memory() {
    let trace = ring(Ring::REGIONS, 0.2);
    let worst = |threads, memory| {
        let mut options = Options::default();
        options.memory = memory;
        let index = pool(threads).install(|| index(&trace, &options).unwrap());
        let is_wanted = |location: LocationId, metric| location.0 != 1 && metric != "mpi_wait_nxn";
        let mut all = Vec::new();
        for location in locations(&index) {
            let spans = spans(&index.waits, location).into_iter();
            let metric = |it: &Span| index.wait_states[it.key as usize].metric;
            let wanted = spans.filter(|it| is_wanted(location, metric(it)));
            all.extend(wanted.map(|it| (u64::MAX - it.length(), location, it.ticks.start)));
        }
        assert!(all.len() > 10_000);
        all.sort();
        let found = index.worst_waits(ALWAYS, 50, &|at, state| is_wanted(at, state.metric));
        let found = found.unwrap();
        let places = found.iter().map(|it| (it.location, it.ticks.start));
        assert!(places.eq(all[..50].iter().map(|it| (it.1, it.2))));
        found
    };
    assert_eq!(worst(1, None), worst(3, Some(0)));
}

#[test]
fn both_formats_give_the_same_index() {
    for trace in in_both_formats(0) {
        let index = index(&trace, &Options::default()).unwrap();
        let (sender, receiver) = (LocationId(0), LocationId(1));
        let stack = index.stack(sender, 420).unwrap();
        let named = |it: &pop_trace::observe::Frame| {
            (
                &*index.definitions.region_of(it.cnode).name,
                it.ticks.clone(),
            )
        };
        let inner = Vec::from_iter(stack.iter().rev().take(2).map(named));
        assert_eq!(inner, [("MPI_Send", 400..450), ("solve", 100..600)]);

        let facts = |it: &Span| (it.ticks.clone(), it.key, it.partner, it.bytes);
        let all = |layer, location| Vec::from_iter(spans(layer, location).iter().map(facts));
        assert_eq!(all(&index.sends, sender), [(400..400, 1, None, 64)]);
        assert_eq!(
            all(&index.messages, receiver),
            [(400..500, 0, Some(sender), 64)]
        );
        assert_eq!(
            all(&index.waits, receiver),
            [(200..400, 0, Some(sender), 0)]
        );
        assert_eq!(index.wait_states[0].metric, "mpi_latesender");
        assert_eq!(
            index.calls.spans(sender, ALWAYS, 2, &|_| true).unwrap(),
            None
        );
    }
}

#[test]
fn a_layer_of_ones_own_moves_with_the_corrected_clocks() {
    // Rank 1 seems to receive at 300 what is sent at 400.
    for trace in in_both_formats(200) {
        let (index, receiver) = (index(&trace, &Options::default()).unwrap(), LocationId(1));
        let layer = index.layer(1, &|_, spans| spans.add(50..300, 7)).unwrap();
        let moved = spans(&layer, receiver).remove(0);
        let receive = index.stack(receiver, moved.ticks.start).unwrap().pop();
        assert!(moved.ticks.end >= 400 && moved.key == 7);
        assert_eq!(moved.ticks, receive.unwrap().ticks);
    }
}

#[test]
fn a_window_cuts_the_spans_and_leaves_out_what_lies_outside() {
    let mut options = Options::default();
    options.window = Some(300e-9..420e-9);
    let index = index(&in_both_formats(0)[0], &options).unwrap();
    assert_eq!((index.origin, index.ticks.clone()), (0, 300..420));
    let ticks =
        |layer, id| Vec::from_iter(spans(layer, LocationId(id)).into_iter().map(|it| it.ticks));
    assert_eq!(ticks(&index.calls, 0), [300..400, 400..420]);
    assert_eq!(
        ticks(&index.waits, 1).as_slice(),
        std::slice::from_ref(&(300..400))
    );
}

#[test]
fn a_collective_has_its_bytes_and_a_long_wait_its_cells() {
    let (long, mut run) = (1 << 40, TraceBuilder::new(2));
    run.rank(0).allreduce(0, long + 5, 8);
    run.rank(1)
        .visit(0, long, "work")
        .allreduce(long, long + 5, 8);
    let index = index(&built(run), &Options::default()).unwrap();
    let moved = spans(&index.transfers, LocationId(0));
    let kinds = Vec::from_iter(moved.iter().map(|it| TransferKind::ALL[it.key as usize]));
    assert_eq!(
        kinds,
        [
            TransferKind::CollectiveSent,
            TransferKind::CollectiveReceived
        ]
    );
    assert!(
        moved
            .iter()
            .all(|it| it.bytes >= 8 && it.ticks.end == long + 5)
    );

    let columns = Columns::covering(0..long, 2);
    let cells = index.waits.cells(LocationId(0), columns, &Some).unwrap();
    assert_eq!(
        Vec::from_iter(cells.iter().map(|it| it.ticks)),
        [long / 2; 2]
    );
}

#[test]
fn the_critical_path_has_the_time_that_the_profile_gives_each_thread() {
    let mut options = Options::default();
    options.root_causes = true;
    let programs = (0..8).map(|seed| built(program(seed, 1500, 1)));
    for trace in programs.chain([ring(Ring::REGIONS, 0.05)]) {
        let index = index(&trace, &options).unwrap();
        let path = index.critical_path(&trace, &options).unwrap().unwrap();
        let expected = ticks_in(
            &analyze(&trace, &options).unwrap().profile,
            "critical_path",
            &index,
        );
        let mut all = Vec::new();
        for location in locations(&index) {
            let own = expected.iter().filter(|it| it.0.1 == location.index());
            let (spans, own) = (spans(&path, location), own.map(|it| it.1).sum::<u64>());
            let found: u64 = spans.iter().map(Span::length).sum();
            assert_eq!(found, own, "{location:?}");
            all.extend(spans.into_iter().map(|it| it.ticks));
        }
        all.sort_by_key(|it| it.start);
        assert!(all.len() > 10 && all.windows(2).all(|two| two[0].end <= two[1].start));
    }
}
