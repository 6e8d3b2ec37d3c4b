//! One collective of a replay, as its members come.

use crate::IdealNetwork;
use crate::scan::records::CollectiveRecord;
use crate::source::{Communicator, Operation, Ticks};
use crate::store::NONE;

/// Whose arrival a member needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Everyone's; on an inter-communicator, the other group's.
    Partners,
    /// That of the member at this place.
    Root(u32),
    LowerRanks,
}

impl Rule {
    /// A number below `NONE - 8`.
    #[inline]
    pub fn code(self) -> u32 {
        match self {
            Self::Partners => 0,
            Self::LowerRanks => 1,
            Self::Root(place) => place + 2,
        }
    }

    #[inline]
    pub fn from_code(code: u32) -> Self {
        match code {
            0 => Self::Partners,
            1 => Self::LowerRanks,
            _ => Self::Root(code - 2),
        }
    }

    /// The rule of a matched collective, and whether this member waits under it.
    #[inline]
    pub fn of(own: &CollectiveRecord, rules: IdealNetwork) -> Option<(Self, bool)> {
        use Operation::*;
        let depends = own.depends == 1;
        match (Operation::from_code(own.operation), rules) {
            _ if own.instance == NONE => None,
            (Other, _) | (CreateHandle | Finalize | Fence, IdealNetwork::Dimemas) => None,
            (_, IdealNetwork::Dimemas) => Some((Self::Partners, true)),
            (Broadcast | Scatter, _) => Some((Self::Root(own.root), depends)),
            (Scan, _) => Some((Self::LowerRanks, depends)),
            _ => Some((Self::Partners, depends)),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Gathering {
    /// By place: when the member came, and the call that waits, or `NONE`.
    members: Vec<Option<(Ticks, u32)>>,
    /// For each group of the communicator: how many have come, and the latest time.
    groups: [(u32, Ticks); 2],
    /// In a scan: the members below this place have come, the last of them at that time.
    prefix: (usize, Ticks),
}

impl Gathering {
    /// Makes this ready for a collective of `size` members.
    pub fn reset(&mut self, size: usize) {
        self.members.clear();
        self.members.resize(size, None);
        (self.groups, self.prefix) = Default::default();
    }

    pub fn is_complete(&self) -> bool {
        (self.groups[0].0 + self.groups[1].0) as usize == self.members.len()
    }

    /// Adds a member, and calls `release(place, call, time)` for each call that may now end.
    /// Returns whether it was the last.
    #[inline(always)]
    pub fn arrive(
        &mut self,
        comm: &Communicator,
        rule: Rule,
        place: u32,
        (time, call): (Ticks, u32),
        mut release: impl FnMut(usize, u32, Ticks),
    ) -> bool {
        self.members[place as usize] = Some((time, call));
        let size = self.members.len() as u32;
        if rule == Rule::Partners && comm.first_group.is_none() && self.groups[0].0 + 1 < size {
            // Most arrivals release nobody.
            self.groups[0] = (self.groups[0].0 + 1, self.groups[0].1.max(time));
            return false;
        }
        let split = comm.first_group.unwrap_or(size);
        let group = usize::from(place >= split);
        self.groups[group] = (self.groups[group].0 + 1, self.groups[group].1.max(time));
        let members = &self.members;
        let mut release = |places: std::ops::Range<u32>, time| {
            for place in places.map(|place| place as usize) {
                if let Some((_, call)) = members[place].filter(|member| member.1 != NONE) {
                    release(place, call, time);
                }
            }
        };
        match rule {
            Rule::Root(root) if root == place => release(0..size, time),
            Rule::Root(root) => {
                (members[root as usize].iter()).for_each(|root| release(place..place + 1, root.0));
            }
            Rule::LowerRanks => {
                while let Some(&Some((time, _))) = members.get(self.prefix.0) {
                    let next = self.prefix.0 as u32;
                    release(next..next + 1, self.prefix.1);
                    self.prefix = (self.prefix.0 + 1, self.prefix.1.max(time));
                }
            }
            Rule::Partners => {
                let is_whole = |group: usize| self.groups[group].0 == [split, size - split][group];
                if is_whole(group) {
                    release(comm.partners_of(place), self.groups[group].1);
                }
                if comm.first_group.is_some() && is_whole(1 - group) {
                    release(place..place + 1, self.groups[1 - group].1);
                }
            }
        }
        self.is_complete()
    }
}
