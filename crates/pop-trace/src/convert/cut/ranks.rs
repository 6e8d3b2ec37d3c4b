//! Takes processes out of an archive, and renumbers the ranks of those that stay.

use compile_once::vec_of;
use otf2_lite::definition::Group;
use otf2_lite::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::census::envelope;
use crate::convert::pruning::{Id, Pruning};

pub(super) struct Ranks<'a> {
    definitions: &'a Definitions,
    keeps_all: bool,
    locations: FxHashSet<LocationRef>,
    pub pruning: Pruning,
    /// For each paradigm, the new index of each location in its list of all.
    worlds: FxHashMap<Paradigm, Vec<Option<u32>>>,
    /// For each group, the new rank of each member that stays.
    comms: FxHashMap<(GroupRef, LocationRef), u32>,
}

impl<'a> Ranks<'a> {
    pub fn new(definitions: &'a Definitions, kept: &[LocationRef]) -> Self {
        let mut ranks = Self {
            definitions,
            keeps_all: kept.len() == definitions.locations().count(),
            locations: kept.iter().copied().collect(),
            pruning: Pruning::default(),
            worlds: FxHashMap::default(),
            comms: FxHashMap::default(),
        };
        if ranks.keeps_all {
            return ranks;
        }
        for group in definitions.groups() {
            let world = ranks.worlds.entry(group.paradigm).or_insert_with(|| {
                let mut next = 0..;
                let world = definitions.world(group.paradigm).iter();
                vec_of(world.map(|id| ranks.locations.contains(id).then(|| next.next()).flatten()))
            });
            let Some(members) = definitions.members(group.id) else {
                continue;
            };
            let key = |location| (group.id, location);
            if members.has_global_ranks() {
                let all = definitions.world(group.paradigm).iter().zip(world);
                let staying = all.filter_map(|(&id, rank)| Some((key(id), (*rank)?)));
                ranks.comms.extend(staying);
            } else {
                let staying = members
                    .locations()
                    .filter(|id| ranks.locations.contains(id));
                ranks.comms.extend(staying.map(key).zip(0..));
            }
        }
        ranks.pruning = Pruning::new(definitions.records(), ranks.gone());
        ranks
    }

    /// The new number of `rank`, if it stays. A number that names nobody, like "no root", stays.
    fn rank(&self, comm: CommRef, rank: u32, recorder: LocationRef) -> Option<u32> {
        let definitions = self.definitions;
        let Some(peer) = definitions.peer(comm, rank, recorder) else {
            return Some(rank);
        };
        let groups = match (definitions.comm(comm), definitions.inter_comm(comm)) {
            (Some(comm), _) => [comm.group; 2],
            (_, comm) => [comm?.group_a, comm?.group_b],
        };
        let listed = groups
            .iter()
            .find_map(|&group| self.comms.get(&(group, peer)).copied());
        listed.or((peer == recorder).then_some(rank))
    }

    pub fn keeps(&self, comm: CommRef, rank: u32, recorder: LocationRef) -> bool {
        // An inter-communicator goes with either of its groups.
        let has_comm = || self.pruning.id(IdKind::CommRef, comm.0.into()).is_some();
        self.keeps_all || (has_comm() && self.rank(comm, rank, recorder).is_some())
    }

    /// `None` if the event concerns a rank that goes.
    pub fn event<'e>(&self, mut event: Event<'e>, recorder: LocationRef) -> Option<Event<'e>> {
        if self.keeps_all {
            return Some(event);
        }
        if let Some((_, rank, comm, _)) = envelope(&mut event) {
            *rank = self.rank(comm, *rank, recorder)?;
        }
        let of_window = |win: &RmaWinRef| {
            let window = self.definitions.rma_win(*win);
            window.map(|it| it.comm).unwrap_or_default()
        };
        let new_root = |comm, root| self.rank(comm, root, recorder).unwrap_or(u32::MAX);
        match &mut event {
            Event::MpiCollectiveEnd {
                root, communicator, ..
            }
            | Event::NonBlockingCollectiveComplete {
                root, communicator, ..
            } => *root = new_root(*communicator, *root),
            Event::RmaCollectiveEnd { root, win, .. } => *root = new_root(of_window(win), *root),
            Event::RmaRequestLock { remote, win, .. }
            | Event::RmaAcquireLock { remote, win, .. }
            | Event::RmaTryLock { remote, win, .. }
            | Event::RmaReleaseLock { remote, win, .. }
            | Event::RmaSync { remote, win, .. }
            | Event::RmaPut { remote, win, .. }
            | Event::RmaGet { remote, win, .. }
            | Event::RmaAtomic { remote, win, .. } => {
                *remote = self.rank(of_window(win), *remote, recorder)?
            }
            _ => {}
        }
        Some(event)
    }

    /// The ranks that stay of a group of ranks, by their new numbers.
    fn members(&self, group: &Group) -> Vec<u64> {
        let member = |&member: &u64| {
            let world = self.worlds.get(&group.paradigm)?;
            world.get(usize::try_from(member).ok()?)?.map(u64::from)
        };
        vec_of(group.members.iter().filter_map(member))
    }

    /// The definitions that describe only what goes.
    fn gone(&self) -> FxHashSet<Id> {
        let kept = (self.locations.iter()).filter_map(|&id| self.definitions.location(id));
        let processes: FxHashSet<u64> = kept.map(|it| it.location_group.0.into()).collect();
        let has_location = |id: &u64| self.locations.contains(&LocationRef(*id));
        let gone = |record: &Definition| {
            let (kind, id, stays) = match record {
                Definition::Location(it) => (IdKind::LocationRef, it.id.0, has_location(&it.id.0)),
                Definition::LocationGroup(it) => {
                    let id = it.id.0.into();
                    (IdKind::LocationGroupRef, id, processes.contains(&id))
                }
                Definition::Group(it) if !it.members.is_empty() => {
                    let mut members = it.members.iter();
                    let stays = match it.group_type {
                        GroupType::LOCATIONS | GroupType::COMM_LOCATIONS => {
                            members.any(has_location)
                        }
                        GroupType::COMM_LOCATION_GROUPS => members.any(|id| processes.contains(id)),
                        GroupType::COMM_GROUP => !self.members(it).is_empty(),
                        _ => true,
                    };
                    (IdKind::GroupRef, it.id.0.into(), stays)
                }
                // A topology with holes would mislead.
                Definition::CartTopology(it) => (IdKind::CartTopologyRef, it.id.0.into(), false),
                Definition::CartDimension(it) => (IdKind::CartDimensionRef, it.id.0.into(), false),
                _ => return None,
            };
            (!stays).then_some((kind, id))
        };
        self.definitions.records().iter().filter_map(gone).collect()
    }

    /// `None` if the record describes only something that goes.
    pub fn definition(&self, mut record: Definition) -> Option<Definition> {
        if self.keeps_all {
            return Some(record);
        }
        if let Definition::Group(group) = &mut record
            && group.group_type == GroupType::COMM_GROUP
        {
            group.members = self.members(group);
        }
        self.pruning.definition(record)
    }
}
