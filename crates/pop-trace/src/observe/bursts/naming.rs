//! Gives the stretches of all threads common names for their sites, lines and counters.

use std::hash::{Hash, Hasher};

use compile_once::{Order, SortedMap, vec_of};
use rustc_hash::FxHashMap;

use super::{Recorder, Site, SourceLine, Stretches};
use crate::observe::is_thread;
use crate::run::Run;
use crate::scan::{NodeId, summarise};
use crate::source::RegionId;
use crate::source::paraver::NOT_RUNNING;
use crate::store::{Log, NONE, Store};

/// How many callers tell the calls of one MPI function apart.
pub(super) const CALLERS: usize = 3;
/// How many names at the end of a call path are spelt out.
const DEEPEST: usize = 32;

/// A call or construct at which a burst begins or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub node: NodeId,
    /// Regions, the innermost first.
    pub callers: [u32; CALLERS],
}

/// Each burst is looked up by two of these, and the innermost caller tells most apart.
impl Hash for Edge {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.node) << 32 | u64::from(self.callers[0]));
    }
}

impl Edge {
    pub const NONE: Self = Self::at(NONE);

    pub const fn at(node: NodeId) -> Self {
        Self {
            node,
            callers: [NONE; CALLERS],
        }
    }
}

/// A [`Site`] in the numbers of one thread's call tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalSite {
    pub(super) within: NodeId,
    pub(super) first_call: NodeId,
    pub(super) edges: [Edge; 2],
}

impl LocalSite {
    pub fn within(node: NodeId) -> Self {
        Self {
            within: node,
            first_call: NONE,
            edges: [Edge::NONE; 2],
        }
    }
}

/// Takes the recorder of each CPU thread, in order.
pub(crate) fn assemble(run: &Run, mut recorders: Vec<Recorder>, store: Store) -> Stretches {
    let layout = run.settings.layout;
    let mut columns = SortedMap::new();
    for recorder in &mut recorders {
        recorder.drop_broken();
        for (id, counts) in (0..).zip(&recorder.stretches.counts) {
            if !counts.is_empty() {
                columns.insert((layout.counters.get(id).name.clone(), id), id as usize);
            }
        }
    }
    let all = || run.processes.iter().flat_map(|process| &process.threads);
    let mut columns = columns.into_vec();
    // As in the profile, a counter of nothing but zeros and impossible counts is left out.
    columns.retain(|&(_, id)| {
        let own = recorders.iter().flat_map(|it| it.stretches.counts.get(id));
        let mut counts = own.flat_map(Log::iter);
        !all().any(|thread| thread.severities.faults.has_lost(id as u32))
            || counts.any(|it| it > 0.0)
    });
    let severities = all().map(|thread| (&thread.severities.faults, &thread.severities));
    let mut diagnostics = run.diagnostics.clone();
    diagnostics.extend(summarise(severities, &run.tree, run.origin, layout));
    let mut whole = Stretches {
        ticks_per_second: layout.ticks_per_second,
        span: run.span,
        from_paraver: layout.region(layout.measurement_off).paradigm == NOT_RUNNING,
        has_samples: recorders.iter().any(|it| it.has_samples),
        counters: vec_of(columns.iter().map(|((name, _), _)| name.clone())),
        has_gaps: vec_of(
            (columns.iter()).map(|&(_, id)| recorders.iter().any(|it| it.has_gaps(id))),
        ),
        diagnostics,
        sites: Vec::new(),
        lines: Vec::new(),
        threads: Vec::new(),
        store,
    };
    let (mut sites, mut lines) = (FxHashMap::default(), FxHashMap::default());
    let threads = all().filter(|thread| is_thread(layout, thread.severities.location));
    for (thread, recorder) in threads.zip(recorders) {
        let paths = &thread.severities.paths;
        let path = |node: NodeId| paths.get(node as usize).copied().unwrap_or(NONE);
        let shared = |site: LocalSite| {
            let site = LocalSite {
                within: path(site.within),
                first_call: path(site.first_call),
                edges: site.edges.map(|edge| Edge {
                    node: path(edge.node),
                    ..edge
                }),
            };
            intern(&mut sites, &mut whole.sites, site, |it| name_site(run, it))
        };
        let name = |(region, line): (RegionId, u32)| SourceLine {
            function: layout.region(region).name.clone(),
            file: layout.region(region).file.clone(),
            line: (line > 0).then_some(line),
        };
        let shared_line = |line| intern(&mut lines, &mut whole.lines, line, name);

        let (mut own, location) = (recorder.stretches, thread.severities.location);
        (own.rank, own.thread) = (layout.process_of(location).0, layout.system[location].rank);
        own.sites = vec_of(in_order(recorder.sites).map(shared));
        own.lines = vec_of(in_order(recorder.lines).map(shared_line));
        own.counters = vec_of(columns.iter().map(|it| it.1));
        let timeless = |&id: &usize| own.timeless_counts.get(id).copied().unwrap_or(0.0);
        own.timeless_counts = vec_of(own.counters.iter().map(timeless));
        own.park();
        whole.threads.push(own);
    }
    whole
}

fn in_order<K>(numbers: FxHashMap<K, u32>) -> impl Iterator<Item = K> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.order_by_key(|&(_, number)| number);
    numbers.into_iter().map(|(key, _)| key)
}

fn intern<K: Copy + Eq + Hash, T>(
    numbers: &mut FxHashMap<K, u32>,
    items: &mut Vec<T>,
    key: K,
    make: impl FnOnce(K) -> T,
) -> u32 {
    *numbers.entry(key).or_insert_with(|| {
        items.push(make(key));
        items.len() as u32 - 1
    })
}

fn name_site(run: &Run, site: LocalSite) -> Site {
    let [after, before] = site.edges.map(|edge| name_edge(run, edge));
    Site {
        within: names_along(run, site.within).join("/"),
        path: (site.within != NONE).then_some(site.within),
        first_call: names_along(run, site.first_call).join("/"),
        after,
        before,
    }
}

/// Recorded callers stand in for the call path, which then holds little but the call.
fn name_edge(run: &Run, edge: Edge) -> String {
    let mut names = names_along(run, edge.node);
    if edge.callers[0] != NONE {
        let caller = |&id: &u32| {
            let region = run.settings.layout.region(RegionId(id));
            let file = region.file.rsplit('/').next().unwrap_or_default();
            match region.begin_line {
                Some(line) => format!("{} ({file}:{line})", region.name),
                None => region.name.clone(),
            }
        };
        let callers = edge.callers.iter().rev().filter(|&&id| id != NONE);
        names = vec_of(callers.map(caller).chain(names.pop()));
    }
    names.join("/")
}

/// Without the root that stands for the program, whose name differs between ranks and runs.
fn names_along(run: &Run, path: u32) -> Vec<String> {
    let step = |path: u32| run.tree.paths.get(path as usize);
    let steps = std::iter::successors(step(path), |&&(parent, _)| step(parent)).take(DEEPEST);
    let name = |&(parent, region): &(u32, RegionId)| {
        let region = run.settings.layout.region(region);
        (parent != NONE || region.paradigm != "measurement").then(|| region.name.clone())
    };
    let mut names = vec_of(steps.filter_map(name));
    names.reverse();
    names
}
