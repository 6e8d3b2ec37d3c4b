//! The efficiencies that stand beside the tree of a model, and change none of its numbers. They are
//! those of BasicAnalysis and of TALP.

use compile_once::SortedMap;

use super::formulas::NO_USEFUL_TIME;
use super::quantities::{Quantities, Spread};
use super::{Key, Known, Model, RunTimes};

/// Times in file calls and beside them, summed over threads.
pub(crate) struct IoTimes<'a> {
    pub threads: f64,
    /// U, without any file call.
    pub useful: f64,
    /// D: reading and writing.
    pub data: f64,
    /// F: all other file calls.
    pub management: f64,
    /// C: for each function the longest time of a thread in it, added up.
    pub longest: Known<'a>,
}

impl<'a> IoTimes<'a> {
    pub fn efficiencies(&self) -> [(Key, Known<'a>); 4] {
        let [u, d, f, t] = [self.useful, self.data, self.management, self.threads].map(Known::new);
        let (with_data, all) = ((u + d).positive(NO_USEFUL_TIME), u + d + f);
        [
            (Key::IoEfficiency, u / all),
            (Key::IoDataEfficiency, u / with_data),
            (Key::IoManagementEfficiency, (u + d) / all),
            (Key::IoLoadBalance, (all / t) / (u / t + self.longest)),
        ]
    }
}

/// Where the threads' time goes, as OpenMP sees it, summed over threads.
pub(crate) struct OpenmpTimes<'a> {
    /// N: useful time and time in MPI.
    pub working: Known<'a>,
    /// S: workers idle outside parallel regions.
    pub serial: Known<'a>,
    /// L + H: all time in the runtime.
    pub runtime: Known<'a>,
    /// L: the largest useful time of each instance of a parallel region, less each thread's own.
    pub imbalance: Known<'a>,
}

impl<'a> OpenmpTimes<'a> {
    pub fn efficiencies(&self) -> [(Key, Known<'a>); 3] {
        // A thread that computes less may be in MPI meanwhile, and then does not wait.
        let waiting = (self.imbalance.0).and_then(|own| Ok(own.max(0.0).min(self.runtime.0?)));
        let outside = (self.working + self.serial).positive(NO_USEFUL_TIME);
        let with_waiting = outside + Known(waiting);
        [
            (Key::OpenmpSerialEfficiency, self.working / outside),
            (Key::OpenmpBalanceEfficiency, outside / with_waiting),
            (
                Key::OpenmpSchedulingEfficiency,
                with_waiting / (outside + self.runtime),
            ),
        ]
    }
}

/// What a model takes for the work of a process.
fn work<'a>(run: &'a RunTimes, model: Model) -> Spread<'a> {
    let quantities = Quantities::of(run);
    match model {
        Model::Standard => quantities.useful,
        Model::Additive | Model::ProcessThread => quantities.busy,
        Model::Multiplicative | Model::Offload => quantities.outside_mpi,
    }
}

impl RunTimes {
    /// The balance between processes in two factors, given each one's node. `None` on one node.
    pub(crate) fn node_balance(
        &self,
        model: Model,
        nodes: &[usize],
    ) -> Option<[(Key, Known<'_>); 2]> {
        if nodes.iter().all(|&node| node == nodes[0]) {
            return None;
        }
        let mut by_node = SortedMap::<usize, Self>::new();
        for (process, &node) in self.processes.iter().zip(nodes) {
            by_node
                .entry(node)
                .or_default()
                .processes
                .push(process.clone());
        }
        // What is unknown on a node is unknown for the whole run too, which gives the reason.
        let means = by_node
            .values()
            .filter_map(|node| work(node, model).mean.0.ok());
        let busiest = Known::new(means.fold(0.0, f64::max));
        let Spread { mean, max } = work(self, model);
        Some([
            (
                Key::LoadBalanceBetweenNodes,
                mean / busiest.positive(NO_USEFUL_TIME),
            ),
            (
                Key::LoadBalanceWithinNodes,
                busiest / max.positive(NO_USEFUL_TIME),
            ),
        ])
    }
}
