use compile_once::Order;
use rustc_hash::FxHashMap;

use super::communicator::Worlds;
use crate::definition::*;
use crate::*;

/// The global definitions: all records in the order of the file, and lookups by id.
///
/// Where an id is defined twice, lookups and iterators give the first definition.
#[derive(Debug, Clone, Default)]
pub struct Definitions {
    records: Vec<Definition>,
    index: Index,
    pub(super) worlds: Worlds,
    unknown_records: u64,
}

/// Where the records of one kind are among all records.
#[derive(Debug, Clone, Default)]
struct Positions {
    by_id: FxHashMap<u64, usize>,
    in_order: Vec<usize>,
}

impl Positions {
    fn add(&mut self, id: u64, position: usize) {
        self.by_id.entry(id).or_insert_with(|| {
            self.in_order.push(position);
            position
        });
    }
}

macro_rules! lookups {
    ($($one:ident, $all:ident: $id:ident => $record:ident;)*) => {
        #[derive(Debug, Clone, Default)]
        struct Index {
            $($all: Positions,)*
        }

        impl Index {
            fn add(&mut self, record: &Definition, position: usize) {
                match record {
                    $(Definition::$record(record) => self.$all.add(record.id.0.into(), position),)*
                    _ => {}
                }
            }
        }

        impl Definitions {$(
            #[doc = concat!("The [`", stringify!($record), "`] with this id.")]
            pub fn $one(&self, id: $id) -> Option<&$record> {
                match &self.records[*self.index.$all.by_id.get(&id.0.into())?] {
                    Definition::$record(record) => Some(record),
                    _ => None,
                }
            }

            #[doc = concat!("Each [`", stringify!($record), "`], in the order of the file.")]
            pub fn $all(&self) -> impl Iterator<Item = &$record> {
                let positions = self.index.$all.in_order.iter();
                positions.filter_map(|&position| match &self.records[position] {
                    Definition::$record(record) => Some(record),
                    _ => None,
                })
            }
        )*}
    };
}

lookups! {
    string_def, string_defs: StringRef => StringDef;
    attribute, attributes: AttributeRef => Attribute;
    system_tree_node, system_tree_nodes: SystemTreeNodeRef => SystemTreeNode;
    location_group, location_groups: LocationGroupRef => LocationGroup;
    location, locations: LocationRef => Location;
    region, regions: RegionRef => Region;
    group, groups: GroupRef => Group;
    metric_member, metric_members: MetricMemberRef => MetricMember;
    metric_class, metric_classes: MetricRef => MetricClass;
    metric_instance, metric_instances: MetricRef => MetricInstance;
    comm, comms: CommRef => Comm;
    inter_comm, inter_comms: CommRef => InterComm;
    parameter, parameters: ParameterRef => Parameter;
    rma_win, rma_wins: RmaWinRef => RmaWin;
    source_code_location, source_code_locations: SourceCodeLocationRef => SourceCodeLocation;
    calling_context, calling_contexts: CallingContextRef => CallingContext;
    io_handle, io_handles: IoHandleRef => IoHandle;
}

impl Definitions {
    pub(super) fn new(records: Vec<Definition>, unknown_records: u64) -> Self {
        let mut index = Index::default();
        // EZTrace gives the list of all ranks the id of the world's group. Communicators mean the
        // latter, so such lists get only the ids that are left.
        for lists_ranks in [false, true] {
            for (position, record) in records.iter().enumerate() {
                if Worlds::is_world(record) == lists_ranks {
                    index.add(record, position);
                }
            }
        }
        index.groups.in_order.order();
        let mut definitions = Self {
            records,
            index,
            worlds: Worlds::default(),
            unknown_records,
        };
        definitions.worlds = Worlds::new(&definitions);
        definitions
    }

    /// Every record in the order of the file, repeated ones included.
    pub fn records(&self) -> &[Definition] {
        &self.records
    }

    /// How many records of a newer OTF2 were skipped.
    pub fn unknown_records(&self) -> u64 {
        self.unknown_records
    }

    /// The text with this id; empty if there is none.
    pub fn string(&self, id: StringRef) -> &str {
        self.string_def(id).map_or("", |string| &string.text)
    }

    /// The resolution and range of the timestamps.
    pub fn clock(&self) -> Option<&ClockProperties> {
        self.records.iter().find_map(|record| match record {
            Definition::ClockProperties(clock) => Some(clock),
            _ => None,
        })
    }

    /// The counters whose values a metric event with this class or instance holds, in order.
    pub fn members_of(&self, metric: MetricRef) -> Option<&[MetricMemberRef]> {
        let instance = self.metric_instance(metric);
        let class = self.metric_class(instance.map_or(metric, |of| of.metric_class))?;
        Some(&class.metric_members)
    }
}
