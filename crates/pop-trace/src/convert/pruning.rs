//! Takes definitions out of an OTF2 archive, with all that depends on them, and closes the gaps
//! in the ids of the rest, which libotf2's tools want dense.

use compile_once::{distinct, vec_of};
use otf2_lite::definition::MarkerRecord;
use otf2_lite::{Definition, Event, GroupType, IdKind, MarkerScope, MetricScope, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) type Id = (IdKind, u64);

/// A record is kept without what these fields refer to.
const OPTIONAL: [&str; 3] = ["parent", "common_communicator", "creating_location_group"];
/// No chain of other references is longer: group, communicator, handle, the handle's state.
const PASSES: usize = 4;

/// The ids that go, in order. The default takes nothing out.
#[derive(Default)]
pub(super) struct Pruning(FxHashMap<IdKind, Vec<u64>>);

/// As [`Definition::map_ids`], and also for the ids that a record keeps as plain numbers.
fn map_ids(record: &mut Definition, map: &mut dyn FnMut(&'static str, IdKind, u64) -> u64) {
    record.map_ids(&mut *map);
    if let Definition::MetricInstance(it) = record {
        let kind = match it.metric_scope {
            MetricScope::LOCATION => IdKind::LocationRef,
            MetricScope::LOCATION_GROUP => IdKind::LocationGroupRef,
            MetricScope::SYSTEM_TREE_NODE => IdKind::SystemTreeNodeRef,
            _ => IdKind::GroupRef,
        };
        it.scope = map("scope", kind, it.scope);
    }
}

impl Pruning {
    /// Takes out `gone`, and the hardware that only those ran on. A node of the system tree stays
    /// if a location group is left below it.
    pub fn new(records: &[Definition], mut gone: FxHashSet<Id>) -> Self {
        let parents: FxHashMap<_, _> = (records.iter())
            .filter_map(|record| match record {
                Definition::SystemTreeNode(node) => Some((node.id, node.parent)),
                _ => None,
            })
            .collect();
        let (mut left, mut used) = (FxHashSet::default(), FxHashSet::default());
        for record in records {
            let Definition::LocationGroup(group) = record else {
                continue;
            };
            let nodes = match gone.contains(&(IdKind::LocationGroupRef, group.id.0.into())) {
                true => &mut left,
                false => &mut used,
            };
            let mut node = group.system_tree_parent;
            while let Some(&parent) = parents.get(&node)
                && nodes.insert((IdKind::SystemTreeNodeRef, node.0.into()))
            {
                node = parent;
            }
        }
        gone.extend(left);
        gone.retain(|id| !used.contains(id));

        let mut records = records.to_vec();
        for _ in 0..PASSES {
            for record in &mut records {
                let (mut own, mut is_orphan) = (None, false);
                map_ids(record, &mut |field, kind, id| {
                    own = own.or((field == "id").then_some((kind, id)));
                    is_orphan |= !OPTIONAL.contains(&field) && gone.contains(&(kind, id));
                    id
                });
                gone.extend(own.filter(|_| is_orphan));
            }
        }
        let mut pruning = Self::default();
        for (kind, id) in distinct(gone) {
            pruning.0.entry(kind).or_default().push(id);
        }
        pruning
    }

    /// The new id, unless it goes. Locations keep theirs, which need not be dense.
    pub fn id(&self, kind: IdKind, id: u64) -> Option<u64> {
        let gone = self.0.get(&kind).map_or(&[][..], Vec::as_slice);
        let before = gone.binary_search(&id).err()?;
        Some(match kind == IdKind::LocationRef || id >= u32::MAX.into() {
            true => id,
            false => id - before as u64,
        })
    }

    /// For `map_ids`. It clears `stays` if a field cannot do without an id that goes.
    fn mapping(&self, stays: &mut bool) -> impl FnMut(&'static str, IdKind, u64) -> u64 {
        move |field, kind, id| {
            let new = self.id(kind, id);
            *stays &= new.is_some() || OPTIONAL.contains(&field);
            new.unwrap_or(u64::MAX)
        }
    }

    pub fn definition(&self, mut record: Definition) -> Option<Definition> {
        if let Definition::Group(group) = &mut record {
            let kind = match group.group_type {
                GroupType::LOCATIONS | GroupType::COMM_LOCATIONS => Some(IdKind::LocationRef),
                GroupType::COMM_LOCATION_GROUPS => Some(IdKind::LocationGroupRef),
                GroupType::METRIC => Some(IdKind::MetricRef),
                _ => None,
            };
            if let Some(kind) = kind {
                let members = group.members.iter();
                group.members = vec_of(members.filter_map(|&id| self.id(kind, id)));
            }
        }
        let mut stays = true;
        map_ids(&mut record, &mut self.mapping(&mut stays));
        stays.then_some(record)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn event<'a>(&self, mut event: Event<'a>) -> Option<Event<'a>> {
        let mut stays = true;
        if !self.is_empty() {
            event.map_ids(self.mapping(&mut stays));
        }
        stays.then_some(event)
    }

    /// The value of an event's attribute.
    pub fn value(&self, value: Value) -> Option<Value> {
        match value {
            Value::Reference(mapping, id) => {
                let id = IdKind::of(mapping).map_or(Some(id), |kind| self.id(kind, id))?;
                Some(Value::Reference(mapping, id))
            }
            other => Some(other),
        }
    }

    pub fn marker(&self, mut record: MarkerRecord) -> Option<MarkerRecord> {
        if let MarkerRecord::Marker(it) = &mut record {
            let kind = match it.scope {
                MarkerScope::LOCATION => IdKind::LocationRef,
                MarkerScope::LOCATION_GROUP => IdKind::LocationGroupRef,
                MarkerScope::SYSTEM_TREE_NODE => IdKind::SystemTreeNodeRef,
                MarkerScope::GROUP => IdKind::GroupRef,
                MarkerScope::COMM => IdKind::CommRef,
                _ => return Some(record),
            };
            it.scope_ref = self.id(kind, it.scope_ref)?;
        }
        Some(record)
    }
}
