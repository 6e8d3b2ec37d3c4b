use compile_once::vec_of;

use super::{MemoryRows, Profile};
use crate::model::push;
use crate::{
    Cnode, CnodeId, DataType, Definitions, Error, Group, GroupId, Limits, Location, LocationId,
    Metric, MetricId, Region, RegionId, Result, Scope, SystemNode, SystemNodeId, Topology,
};

/// A number that a [`ProfileBuilder`] takes: `f64`, `i64` or `u64`. It is converted to the
/// metric's type; a real number goes to the nearest integer.
pub trait Sample: Copy + sealed::Word {}

mod sealed {
    pub trait Word {
        fn word(self, integer: bool) -> u64;
    }
}

macro_rules! samples {
    ($($number:ty => $to_integer:expr),*) => {$(
        impl Sample for $number {}

        impl sealed::Word for $number {
            fn word(self, integer: bool) -> u64 {
                if integer { $to_integer(self) } else { (self as f64).to_bits() }
            }
        }
    )*};
}

samples!(f64 => |x: f64| x.round() as i128 as u64, i64 => |x| x as u64, u64 => |x| x);

/// Makes a profile in memory. Rows that are never set cost nothing.
///
/// Define a parent before its children. Mistakes are reported by [`build`](Self::build).
///
/// ```
/// use cube_io::{Cnode, DataType, Metric, ProfileBuilder, Region, Row, Scope};
///
/// let mut builder = ProfileBuilder::new();
/// let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
/// let main = builder.add_region(Region::new("main", "user", "function"));
/// let solve = builder.add_region(Region::new("solve", "user", "function"));
/// let root = builder.add_cnode(Cnode::new(main, None));
/// let call = builder.add_cnode(Cnode::new(solve, root));
/// let threads = builder.add_process(0, 2);
/// builder.set(time, root, threads[0], 0.5);
/// builder.set_row(time, call, vec![2.0, 1.5]);
/// let profile = builder.build()?;
///
/// let mut row = Row::new();
/// profile.read_row(time, root, Scope::Inclusive, &mut row)?;
/// assert_eq!(row.as_f64(), Some(&[2.5, 1.5][..]));
/// # Ok::<(), cube_io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ProfileBuilder {
    definitions: Definitions,
    rows: MemoryRows,
    default_node: Option<SystemNodeId>,
    unknown_metric: Option<MetricId>,
}

impl ProfileBuilder {
    /// A builder with nothing defined.
    pub fn new() -> Self {
        Self::default()
    }

    /// A builder that starts from existing definitions, without values.
    pub fn from_definitions(definitions: Definitions) -> Self {
        Self {
            rows: MemoryRows::new(&definitions.metrics),
            definitions,
            ..Self::default()
        }
    }

    /// What has been defined so far.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Sets or replaces a global attribute.
    pub fn set_attribute(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.definitions.set_attribute(key, value);
    }

    /// Defines a metric. Its values are given as its kind says: exclusive or inclusive.
    pub fn add_metric(&mut self, metric: Metric) -> MetricId {
        self.rows.add_metric(&metric);
        push(&mut self.definitions.metrics, metric)
    }

    /// Defines a metric whose values are given exclusive, even if files are to hold them inclusive.
    pub fn add_metric_given_exclusive(&mut self, metric: Metric) -> MetricId {
        let id = self.add_metric(metric);
        self.rows.metrics[id.index()].scope = Scope::Exclusive;
        id
    }

    /// Defines a region.
    pub fn add_region(&mut self, region: Region) -> RegionId {
        push(&mut self.definitions.regions, region)
    }

    /// Defines a call path.
    pub fn add_cnode(&mut self, cnode: Cnode) -> CnodeId {
        self.definitions.cnode_keys.clear();
        push(&mut self.definitions.cnodes, cnode)
    }

    /// Defines a piece of hardware.
    pub fn add_system_node(&mut self, node: SystemNode) -> SystemNodeId {
        push(&mut self.definitions.system_nodes, node)
    }

    /// Defines a process or another group of locations.
    pub fn add_group(&mut self, group: Group) -> GroupId {
        push(&mut self.definitions.groups, group)
    }

    /// Defines a location, which is the next column of every row.
    pub fn add_location(&mut self, location: Location) -> LocationId {
        push(&mut self.definitions.locations, location)
    }

    /// Defines a process with its threads, on a machine without a name of its own.
    pub fn add_process(&mut self, rank: u32, threads: u32) -> Vec<LocationId> {
        let node = self.default_node.unwrap_or_else(|| {
            let machine = self.add_system_node(SystemNode::new("machine", "machine", None));
            self.add_system_node(SystemNode::new("node", "node", machine))
        });
        self.default_node = Some(node);
        let group = self.add_group(Group::process(format!("Rank {rank}"), rank, node));
        vec_of((0..threads).map(|thread| {
            self.add_location(Location::thread(format!("Thread {thread}"), thread, group))
        }))
    }

    /// Defines a topology.
    pub fn add_topology(&mut self, topology: Topology) {
        self.definitions.topologies.push(topology);
    }

    /// Sets one value of a metric whose values are plain numbers.
    pub fn set(
        &mut self,
        metric: MetricId,
        cnode: CnodeId,
        location: LocationId,
        value: impl Sample,
    ) {
        if let Some((data_type, row)) = self.row(metric, cnode) {
            let (known, start) = (row.len(), location.index() * data_type.lanes());
            if known <= start {
                row.resize(start + data_type.lanes(), 0);
                data_type.clear(&mut row[known..]);
            }
            row[start] = value.word(data_type.is_integer());
        }
    }

    /// Sets a whole row without copying it; locations past its end are zero. For a composite type
    /// it lists the parts of the first location's value, then those of the second, and so on.
    pub fn set_row(&mut self, metric: MetricId, cnode: CnodeId, values: Vec<impl Sample>) {
        if let Some((data_type, row)) = self.row(metric, cnode) {
            let integer = data_type.is_integer();
            *row = vec_of(values.into_iter().map(|it| it.word(integer)));
        }
    }

    fn row(&mut self, metric: MetricId, cnode: CnodeId) -> Option<(DataType, &mut Vec<u64>)> {
        let matrix = self.rows.metrics.get_mut(metric.index());
        let matrix = matrix.filter(|matrix| matrix.data_type.lanes() > 0);
        if matrix.is_none() {
            self.unknown_metric = Some(metric);
        }
        matrix.map(|matrix| (matrix.data_type, matrix.rows.entry(cnode).or_default()))
    }

    /// Checks that everything fits together and gives the profile.
    pub fn build(mut self) -> Result<Profile> {
        let (definitions, limits) = (self.definitions, &Limits::default());
        definitions.validate(limits)?;
        if let Some(MetricId(id)) = self.unknown_metric {
            let cause = format!("metric {id} has values but is not defined");
            return Err(Error::invalid(cause));
        }
        let (cnodes, locations) = (definitions.cnodes.len(), definitions.locations.len());
        let matrices = definitions.metrics.iter().zip(&mut self.rows.metrics);
        for ((metric, matrix), void) in matrices.zip(definitions.void_metrics()) {
            let lanes = metric.data_type.lanes();
            let misfits = matrix.rows.iter().filter(|(cnode, row)| {
                cnode.index() >= cnodes
                    || !row.len().is_multiple_of(lanes)
                    || row.len() / lanes > locations
            });
            if let Some(cnode) = misfits.map(|(cnode, _)| cnode.0).min() {
                return Err(Error::invalid(format_args!(
                    "metric {}: the row of cnode {cnode} does not fit the {cnodes} cnodes and {locations} locations",
                    metric.name,
                )));
            }
            if void {
                matrix.rows.clear();
            }
        }
        Ok(Profile::new("profile in memory", definitions, self.rows, limits).with_formulas())
    }
}
