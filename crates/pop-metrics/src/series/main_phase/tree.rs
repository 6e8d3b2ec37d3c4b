//! The call tree as the search for loops sees it.

use compile_once::vec_of;
use cube_io::{CnodeId, MpiKind, RegionClass};

use super::is_cluster;
use crate::error::Result;
use crate::reduce::{Part, Reducer, Term};
use crate::words::names::bare_name;

/// A call path with all below it. Times are means over the master threads.
#[derive(Clone, Copy, Default)]
pub(super) struct Subtree {
    pub own: f64,
    /// Without MPI's start-up.
    pub time: f64,
    /// The useful time, and that in which accelerators are fed and awaited.
    pub work: f64,
    pub communicates: bool,
    pub offloads: bool,
    pub holds_mpi_startup: bool,
    /// The median over the processes. It is read only for the children of what runs once.
    pub visits: u64,
    /// Its position in the order of first calls.
    pub order: usize,
}

impl Subtree {
    pub fn repeats(&self) -> bool {
        self.visits > 1 && !self.holds_mpi_startup
    }
}

pub(super) struct Tree<'a> {
    pub reducer: &'a Reducer,
    pub nodes: Vec<Subtree>,
}

impl<'a> Tree<'a> {
    pub fn new(reducer: &'a Reducer) -> Result<Self> {
        let definitions = reducer.definitions();
        let own_times = reducer.master_times(&reducer.team)?;
        let subtree = |(id, own): (CnodeId, f64)| {
            let path = reducer.paths[id];
            let holds_mpi_startup = path.is_startup;
            let offloads = path.part == Part::Offload && !sets_up(&definitions.region_of(id).name);
            let is_work = (path.class.is_useful() || offloads) && !path.is_startup;
            Subtree {
                own,
                offloads,
                time: if holds_mpi_startup { 0.0 } else { own },
                work: if is_work { own } else { 0.0 },
                communicates: matches!(path.class, RegionClass::Mpi(kind) if moves_data(kind)),
                holds_mpi_startup,
                ..Subtree::default()
            }
        };
        let mut nodes = vec_of(definitions.cnode_ids().zip(own_times).map(subtree));
        // Above `main`, the program is only loaded and ended.
        for &root in reducer.profile.roots() {
            let is_main = |&id: &CnodeId| bare_name(&definitions.region_of(id).name) == "main";
            if reducer.profile.children(root).iter().any(is_main) {
                nodes[root.index()].work = 0.0;
            }
        }
        for (index, cnode) in definitions.cnodes.iter().enumerate().rev() {
            if let Some(parent) = cnode.parent {
                let (child, parent) = (nodes[index], &mut nodes[parent.index()]);
                parent.time += child.time;
                parent.work += child.work;
                parent.offloads |= child.offloads;
                parent.communicates |= child.communicates;
                parent.holds_mpi_startup |= child.holds_mpi_startup;
            }
        }
        for (order, (id, _)) in reducer.profile.preorder().enumerate() {
            nodes[id.index()].order = order;
        }
        Ok(Self { reducer, nodes })
    }

    /// The sum over the roots.
    pub fn total(&self, of: impl Fn(&Subtree) -> f64) -> f64 {
        let roots = self.reducer.profile.roots();
        roots.iter().map(|&root| of(&self[root])).sum()
    }

    pub fn children(&self, id: CnodeId) -> impl Iterator<Item = CnodeId> + Clone + use<'a> {
        let profile = &self.reducer.profile;
        let is_called = |&id: &CnodeId| !profile.definitions().region_of(id).is_tasks_root();
        profile.children(id).iter().copied().filter(is_called)
    }

    /// Goes down from the roots as long as call paths run once, and returns those.
    pub fn read_visits(&mut self) -> Result<Vec<CnodeId>> {
        let reducer = self.reducer;
        let Some(metric) = reducer.metrics.visits else {
            return Ok(Vec::new());
        };
        let mut hosts = reducer.profile.roots().to_vec();
        hosts.retain(|&root| !reducer.paths[root].in_parallel);
        let mut next = 0;
        while let Some(&host) = hosts.get(next) {
            next += 1;
            for child in self.children(host) {
                let is_cluster = |&id: &CnodeId| is_cluster(reducer.definitions(), id);
                let clusters = self.children(child).filter(is_cluster);
                let mut counted = vec_of(clusters.map(Term::own));
                counted.extend(counted.is_empty().then_some(Term::own(child)));
                let row = reducer.by_column::<i64>(metric, &counted)?;
                let mut visits = vec_of(reducer.team.masters().map(|at| row[at]));
                let middle = (visits.len() - 1) / 2;
                self.nodes[child.index()].visits =
                    (*visits.select_nth_unstable(middle).1).max(0) as u64;
                hosts.extend((!self[child].repeats()).then_some(child));
            }
        }
        Ok(hosts)
    }

    /// The subtrees that run once, and end before `id` is first called.
    pub fn before(&self, id: CnodeId) -> Vec<CnodeId> {
        let earlier_siblings = |step: CnodeId| {
            let parent = self.reducer.definitions()[step].parent;
            let siblings = parent.into_iter().flat_map(|parent| self.children(parent));
            siblings.take_while(move |&sibling| sibling != step)
        };
        let earlier = self.ancestors(id).flat_map(earlier_siblings);
        vec_of(earlier.filter(|&id| !self[id].repeats()))
    }

    pub fn ancestors(&self, id: CnodeId) -> impl Iterator<Item = CnodeId> + use<'a> {
        self.reducer.definitions().ancestors(id)
    }
}

impl std::ops::Index<CnodeId> for Tree<'_> {
    type Output = Subtree;

    fn index(&self, id: CnodeId) -> &Subtree {
        &self.nodes[id.index()]
    }
}

fn moves_data(kind: MpiKind) -> bool {
    use MpiKind::*;
    matches!(
        kind,
        PointToPoint | RequestStart | RequestWait | Collective | Barrier | Rma | RmaActiveSync
    )
}

/// Whether a call of an accelerator's runtime makes or frees a context, code or memory.
fn sets_up(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words = [
        "init", "create", "retain", "module", "build", "alloc", "free", "release", "destroy",
        "reset",
    ];
    words.iter().any(|word| name.contains(word))
}
