//! What a run makes of files, memory and energy, and the splits of its losses by node and by what
//! OpenMP does. Each is there only where the measurement bears on it.

mod energy;
mod files;
mod heap;
mod io;
mod memory;
mod openmp;
mod sensors;

use compile_once::{Order, vec_of};
use cube_io::{MetricId, SensorSum};
use serde::Serialize;

pub use energy::EnergyCounter;
pub use files::{File, SizeClass};
pub use heap::Heap;
pub use io::{Calls, Io, Operation};
#[cfg(feature = "trace")]
pub(crate) use memory::LAST_CACHE_MISSES;
pub(crate) use memory::MemoryCounters;
pub use memory::{Traffic, TrafficSource};

use crate::error::Result;
use crate::model::{Key, Metrics, Model, RunTimes, Value};
use crate::query::Query;
use crate::reduce::{Reducer, Sums, Team, Term};

/// The detail behind the metrics of I/O, memory and energy. It serialises as keys of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// The file calls, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub io: Option<Io>,
    /// What the memory bandwidth comes from, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_traffic: Option<Traffic>,
    /// Each process's heap, if allocations were recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heaps: Vec<Heap>,
    /// The counters that make up the energy, the largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub energy_counters: Vec<EnergyCounter>,
    /// The local and remote accesses to memory in a second of useful time.
    #[serde(skip)]
    pub(crate) access_rate: Option<f64>,
}

/// One focus of one run, with what the models have made of it.
pub(crate) struct Selection<'a> {
    pub reducer: &'a Reducer,
    pub query: &'a Query,
    pub terms: &'a [Term],
    pub team: &'a Team,
    pub sums: &'a Sums,
    pub times: &'a RunTimes,
    pub sensors: &'a [SensorSum],
    /// Whether the measurement ends where the program does.
    pub sees_the_end: bool,
}

impl Resources {
    /// Also adds the keys that stand beside those of `model` to its `metrics`.
    pub(crate) fn of(focus: &Selection, model: Model, metrics: &mut Metrics) -> Result<Self> {
        if focus.reducer.timers.is_some() {
            return Ok(Self::default());
        }
        metrics.set(
            focus
                .times
                .node_balance(model, &focus.nodes())
                .into_iter()
                .flatten(),
        );
        openmp::add_metrics(focus, metrics)?;
        let runtime = metrics.value(Key::Runtime).cloned();
        let runtime = runtime.unwrap_or(Value::Real(f64::NAN));
        let readings = sensors::readings(focus, runtime.number())?;
        let mut found = Self {
            io: Io::of(focus, metrics)?,
            heaps: heap::of(focus, metrics)?,
            energy_counters: energy::of(focus, &readings, runtime.known(), metrics),
            ..Self::default()
        };
        memory::add(focus, &readings, runtime.known(), metrics, &mut found)?;
        Ok(found)
    }
}

impl Selection<'_> {
    /// The node that a location is on.
    fn node_of(&self, column: usize) -> usize {
        let definitions = self.reducer.definitions();
        definitions[definitions.locations[column].group]
            .node
            .index()
    }

    /// Each process's node.
    fn nodes(&self) -> Vec<usize> {
        vec_of(self.team.masters().map(|master| self.node_of(master)))
    }

    /// The nodes, each once, in their order.
    fn distinct_nodes(&self) -> Vec<usize> {
        let mut nodes = self.nodes();
        nodes.order();
        nodes.dedup();
        nodes
    }

    /// The terms that are a call path's own value, and not one that it is owed.
    fn own_terms(&self) -> impl Iterator<Item = Term> + Clone {
        (self.terms.iter().copied()).filter(|term| term.cnode == term.counts_as)
    }

    fn metric(&self, name: &str) -> Option<MetricId> {
        let definitions = self.reducer.definitions();
        (definitions.find_metric(name)).filter(|&id| !definitions[id].is_void())
    }

    /// The sum over `terms` and the threads of the focus.
    fn total(&self, metric: MetricId, terms: &[Term]) -> Result<f64> {
        Ok(self.team.sum(&self.reducer.by_column(metric, terms)?))
    }
}

/// A whole number of calls or bytes, or why there is none.
fn counted(count: Result<f64, &str>) -> Value {
    match count {
        Ok(count) => Value::Count(count.round() as u64),
        Err(reason) => Value::Unavailable(reason.into()),
    }
}
