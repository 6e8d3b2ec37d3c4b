//! Who waited for whom in one collective.
//!
//! ```text
//! rank 0   [ wait          |    ]
//! rank 1   ================[       | completion ]
//!                          last    first end
//! ```

use compile_once::vec_of;

use super::collective_result::{Arrival, CollectiveResult};
use crate::source::{Communicator, Operation, ProcessId, Ticks};
use crate::store::NONE;

/// Evaluates some collectives, given each member's arrivals at them. Returns each member's results.
pub(crate) fn evaluate_collectives(
    comm: &Communicator,
    members: &[&[Arrival]],
) -> Vec<Vec<CollectiveResult>> {
    let split = comm.first_group.unwrap_or(NONE);
    let mut cases = vec_of(members[0].iter().map(Case::new));
    for (place, arrivals) in (0..).zip(members) {
        let group = usize::from(place >= split);
        for (case, arrival) in cases.iter_mut().zip(*arrivals) {
            case.add_arrival(place, group, arrival, comm);
        }
    }
    for (index, case) in cases.iter_mut().enumerate() {
        case.find_pattern(comm, |place| &members[place as usize][index]);
    }
    let of_member = |(place, arrivals): (u32, &&[Arrival])| {
        let group = usize::from(place < split && split != NONE);
        let each = cases.iter_mut().zip(*arrivals);
        let results = each.map(
            #[inline(always)]
            |(case, arrival)| case.result(place, group, arrival),
        );
        vec_of(results)
    };
    let mut results = vec_of((0..).zip(members).map(of_member));
    for results in &mut results {
        (results.iter_mut().zip(&cases))
            .for_each(|(result, case)| result.first_end = case.points_end);
    }
    for (index, case) in cases.iter().enumerate() {
        if let Some(delayer) = results.get_mut(case.delayer as usize) {
            case.tell_delayer(&mut delayer[index]);
        }
    }
    results
}

/// A member that others may wait for.
#[derive(Clone, Copy)]
struct Member {
    begin: Ticks,
    /// `NONE` for nobody.
    place: u32,
    location: u32,
    call: u32,
    sends: bool,
    receives: bool,
}

impl Member {
    const NOBODY: Self = Self {
        begin: 0,
        place: NONE,
        location: 0,
        call: 0,
        sends: false,
        receives: false,
    };

    fn new(place: u32, arrival: &Arrival) -> Self {
        Self {
            begin: arrival.begin,
            place,
            location: arrival.location,
            call: arrival.call,
            sends: arrival.sends == 1,
            receives: arrival.receives == 1,
        }
    }

    #[inline(always)]
    fn exists(&self) -> bool {
        self.place != NONE
    }

    /// Becomes this member if it came later. So of equals, the first stays.
    #[inline(always)]
    fn keep_later(&mut self, place: u32, arrival: &Arrival) {
        if arrival.begin > self.begin || !self.exists() {
            *self = Self::new(place, arrival);
        }
    }
}

impl CollectiveResult {
    #[inline(always)]
    fn waits_for(&mut self, delayer: &Member) {
        self.last = delayer.begin;
        (self.delayer, self.delayer_call) = (delayer.location, delayer.call);
        self.takes_part = 1;
    }

    /// A member depends on `last` if the operation says so, or else if it did wait for it.
    #[inline(always)]
    fn set_depends(&mut self, own: &Arrival, is_certain: bool, last: Ticks) {
        self.depends = (is_certain || last <= own.end).into();
    }
}

/// Who waits for whom in an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    /// The members disagree, or name no root.
    Unmatched,
    Nobody,
    /// All with all, where none leaves before the last has come.
    Barrier,
    /// Likewise, where those wait that receive data.
    Exchange,
    /// Likewise, where a member need not hear from every other.
    Loose,
    OneToAll,
    AllToOne,
    Prefix,
}

/// One collective.
struct Case {
    /// By group: the last to come, and the last of those that send.
    last: [Member; 2],
    sender: [Member; 2],
    root: Member,
    /// When the first member left.
    first_end: Ticks,
    instance: u32,
    operation: u8,
    pattern: Pattern,
    has_points: bool,
    is_inter: bool,
    /// The group that the root's partners are in.
    roots_partners: usize,
    /// The place that the points name, how many others there are, and when the first of them left.
    delayer: u32,
    waiters: u32,
    has_wait: bool,
    points_end: Ticks,
}

impl Case {
    fn new(first: &Arrival) -> Self {
        Self {
            last: [Member::NOBODY; 2],
            sender: [Member::NOBODY; 2],
            root: Member::NOBODY,
            first_end: Ticks::MAX,
            instance: first.instance,
            operation: first.operation,
            pattern: Pattern::Nobody,
            has_points: first.is_blocking == 1,
            is_inter: false,
            roots_partners: 0,
            delayer: NONE,
            waiters: 0,
            has_wait: false,
            points_end: Ticks::MAX,
        }
    }

    /// Takes the arrivals, in rank order.
    #[inline(always)]
    fn add_arrival(&mut self, place: u32, group: usize, arrival: &Arrival, comm: &Communicator) {
        if arrival.operation != self.operation {
            self.pattern = Pattern::Unmatched;
        }
        if arrival.root != ProcessId::UNKNOWN.0 && !self.root.exists() {
            self.root.place = comm.place_of(ProcessId(arrival.root)).unwrap_or(NONE);
        }
        self.first_end = self.first_end.min(arrival.end);
        self.last[group].keep_later(place, arrival);
        if arrival.sends == 1 {
            self.sender[group].keep_later(place, arrival);
        }
    }

    /// Follows the last `add_arrival`.
    fn find_pattern<'a>(&mut self, comm: &Communicator, arrival: impl Fn(u32) -> &'a Arrival) {
        use Operation::*;
        let operation = Operation::from_code(self.operation);
        let is_rooted = operation.has_root();
        self.pattern = match operation {
            _ if self.pattern == Pattern::Unmatched || (is_rooted && !self.root.exists()) => {
                Pattern::Unmatched
            }
            Other => Pattern::Nobody,
            Init | Finalize => Pattern::Barrier,
            _ if comm.members().len() == 1 => Pattern::Nobody,
            Broadcast | Scatter => Pattern::OneToAll,
            Gather | Reduce => Pattern::AllToOne,
            Scan => Pattern::Prefix,
            Allgather | Alltoall | Allreduce | ReduceScatter => Pattern::Exchange,
            AlltoallIrregular | Fence => Pattern::Loose,
            Barrier | CreateHandle => Pattern::Barrier,
        };
        let root = match self.root.place {
            NONE => 0,
            place => place,
        };
        self.root = Member::new(root, arrival(root));
        self.roots_partners = usize::from(comm.first_group.is_some_and(|split| root < split));
        self.is_inter = comm.first_group.is_some();
        // Elsewhere the members do not all wait for the same one.
        self.has_points &= !self.is_inter
            && !matches!(operation, CreateHandle | Scan)
            && (self.pattern != Pattern::Loose || self.first_end >= self.last[0].begin);
        match self.pattern {
            Pattern::Prefix => (self.last[0], self.sender[0]) = (Member::NOBODY, Member::NOBODY),
            Pattern::OneToAll => self.delayer = root,
            Pattern::AllToOne => self.delayer = self.sender[self.roots_partners].place,
            _ => {
                for (last, sender) in self.last.iter().zip(&mut self.sender) {
                    if self.pattern != Pattern::Exchange || self.first_end > last.begin {
                        *sender = *last;
                    }
                }
                self.delayer = self.sender[0].place;
            }
        }
    }

    /// Takes the arrivals once more, each with the group of its partners.
    #[inline(always)]
    fn result(&mut self, place: u32, partners: usize, own: &Arrival) -> CollectiveResult {
        let mut result = CollectiveResult {
            instance: self.instance,
            root: self.root.place,
            ..CollectiveResult::unmatched(own)
        };
        let is_point = match self.pattern {
            Pattern::Unmatched => return CollectiveResult::unmatched(own),
            Pattern::Nobody => false,
            Pattern::Barrier | Pattern::Exchange | Pattern::Loose => {
                self.all_with_all(place, partners, own, &mut result)
            }
            Pattern::OneToAll => self.one_to_all(place, partners, own, &mut result),
            Pattern::AllToOne => self.all_to_one(place, own, &mut result),
            Pattern::Prefix => self.prefix(place, own, &mut result),
        };
        if is_point {
            result.is_point = self.has_points.into();
            self.points_end = self.points_end.min(own.end);
            self.waiters += u32::from(place != self.delayer);
            self.has_wait |= own.begin < result.last;
        }
        result
    }

    /// Follows the last `result`.
    fn tell_delayer(&self, delayer: &mut CollectiveResult) {
        // Outside a window all come at once, and the delaying rank need not hear from them.
        delayer.waiters = self.waiters * u32::from(self.has_wait);
        if self.pattern == Pattern::OneToAll && self.waiters > 0 {
            delayer.waits_for(&self.root);
            delayer.is_point = self.has_points.into();
        }
    }

    /// Like the three below, this returns whether the member is a point.
    #[inline(always)]
    fn all_with_all(
        &self,
        place: u32,
        partners: usize,
        own: &Arrival,
        result: &mut CollectiveResult,
    ) -> bool {
        let (last, sender) = (&self.last[partners], &self.sender[partners]);
        let takes_part = match self.pattern {
            _ if !last.exists() => return false,
            Pattern::Exchange => {
                result.set_depends(own, own.receives == 1, last.begin);
                let is_early = || own.receives == 1 && own.begin < sender.begin;
                own.sends + own.receives > 0
                    && (self.first_end > last.begin || is_early() || place == sender.place)
            }
            pattern => {
                result.set_depends(own, pattern == Pattern::Barrier, last.begin);
                result.depends == 1
            }
        };
        if takes_part {
            result.waits_for(sender);
        }
        takes_part
    }

    #[inline(always)]
    fn one_to_all(
        &self,
        place: u32,
        partners: usize,
        own: &Arrival,
        result: &mut CollectiveResult,
    ) -> bool {
        // On an inter-communicator, the root's own group has no part in it.
        if place == self.root.place || (self.is_inter && partners == self.roots_partners) {
            return false;
        }
        let gets_data = self.root.sends && own.receives == 1;
        result.set_depends(own, gets_data, self.root.begin);
        if gets_data {
            result.waits_for(&self.root);
        }
        gets_data && own.begin < self.root.begin
    }

    #[inline(always)]
    fn all_to_one(&self, place: u32, own: &Arrival, result: &mut CollectiveResult) -> bool {
        let (root, sender) = (&self.root, &self.sender[self.roots_partners]);
        let gets_data = root.receives && sender.exists();
        let is_point = gets_data
            && root.begin < sender.begin
            && (place == root.place || place == sender.place);
        if place == root.place {
            let last = &self.last[self.roots_partners];
            let last = if last.exists() { last } else { root };
            result.set_depends(own, root.receives && last.sends, last.begin);
        }
        if is_point || (gets_data && place == root.place) {
            result.waits_for(sender);
        }
        is_point
    }

    /// Here the last ones are those of the members so far.
    #[inline(always)]
    fn prefix(&mut self, place: u32, own: &Arrival, result: &mut CollectiveResult) -> bool {
        result.set_depends(own, own.receives == 1, self.last[0].begin);
        self.last[0].keep_later(place, own);
        if own.sends == 1 {
            self.sender[0].keep_later(place, own);
        }
        if self.sender[0].exists() && own.sends + own.receives > 0 {
            result.waits_for(&self.sender[0]);
        }
        false
    }
}
