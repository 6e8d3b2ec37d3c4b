//! What a trace defines, whatever its format.

use std::ops::Range;
use std::sync::Arc;

use compile_once::{Order, vec_of};
pub(crate) use cube_io::LocationId;
use cube_io::{Definitions, Region};
use serde::{Deserialize, Serialize};

use super::{Registry, Ticks};

/// A region in [`Layout::regions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RegionId(pub u32);

/// A counter in [`Layout::counters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CounterId(pub u32);

impl CounterId {
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// A file in [`Layout::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct FileId(pub u32);

/// An index into [`Layout::processes`], which is the rank in `MPI_COMM_WORLD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProcessId(pub u32);

impl ProcessId {
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// An index into [`Layout::comms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CommId(pub u32);

impl CommId {
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// Counts up from zero, with [`Layout::FINALIZE`] and [`Layout::INIT`] first.
    #[inline(always)]
    pub fn number(self) -> usize {
        self.0.wrapping_sub(Layout::FINALIZE.0) as usize
    }
}

/// The definitions of a trace.
#[derive(Debug)]
pub(crate) struct Layout {
    /// Above zero.
    pub ticks_per_second: u64,
    /// Attributes, system tree and topologies, as the profile will have them. The locations are
    /// listed process by process, and within a process the CPU threads come first.
    pub system: Definitions,
    pub processes: Vec<Process>,
    pub comms: Vec<Arc<Communicator>>,
    /// The processes that meet in `MPI_Init` and `MPI_Finalize`.
    pub world: Arc<Communicator>,
    pub regions: Registry<Region>,
    pub counters: Registry<Counter>,
    /// The names of the files that the program uses.
    pub files: Registry<String>,
    /// The region that stands for the time while recording is off.
    pub measurement_off: RegionId,
    /// Whether a user region named `MPI_...` is an MPI call, as no region has that paradigm.
    pub user_regions_may_be_mpi: bool,
}

/// A process and what it drives.
#[derive(Clone, Debug)]
pub(crate) struct Process {
    /// Never empty. The first is the master thread.
    pub locations: Range<u32>,
    /// How many of them are CPU threads.
    pub threads: u32,
}

impl Layout {
    /// The communicator that only `MPI_Init` uses, so that its instances are counted apart.
    pub const INIT: CommId = CommId(u32::MAX - 1);
    /// Likewise for `MPI_Finalize`.
    pub const FINALIZE: CommId = CommId(u32::MAX - 2);

    #[inline]
    pub fn comm(&self, id: CommId) -> Option<&Communicator> {
        match id {
            Self::INIT | Self::FINALIZE => Some(&self.world),
            _ => self.comms.get(id.0 as usize).map(Arc::as_ref),
        }
    }

    pub fn region(&self, id: RegionId) -> Arc<Region> {
        self.regions.get(id.0)
    }

    pub fn intern_region(&self, region: Region) -> RegionId {
        RegionId(self.regions.intern(region))
    }

    pub fn master_of(&self, process: ProcessId) -> LocationId {
        LocationId(self.processes[process.0 as usize].locations.start)
    }

    #[inline]
    pub fn process_of(&self, location: LocationId) -> ProcessId {
        // Nearly always, all processes have the same number of locations.
        if self.processes.len() == self.system.locations.len() {
            return ProcessId(location.0);
        }
        let guess = location.0 / self.processes[0].locations.end;
        if self
            .processes
            .get(guess as usize)
            .is_some_and(|it| it.locations.contains(&location.0))
        {
            return ProcessId(guess);
        }
        let before = |process: &Process| process.locations.end <= location.0;
        ProcessId(self.processes.partition_point(before) as u32)
    }

    /// A location as messages name it.
    pub fn describe(&self, location: LocationId) -> String {
        let (process, thread) = (self.process_of(location), self.system[location].rank);
        format!("rank {}, thread {thread}", process.0)
    }

    pub fn seconds(&self, ticks: f64) -> f64 {
        ticks / self.ticks_per_second as f64
    }

    pub fn ticks(&self, seconds: f64) -> Ticks {
        (seconds * self.ticks_per_second as f64).round() as Ticks
    }
}

/// The processes of a communicator. One without members means whoever uses it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Communicator {
    members: Vec<ProcessId>,
    /// Each process with its place in `members`, sorted.
    places: Vec<(ProcessId, u32)>,
    /// Of an inter-communicator: how many of the members form the first group.
    pub first_group: Option<u32>,
    /// Of a Cartesian topology: the size of each dimension, and whether it is periodic.
    pub grid: Vec<(u32, bool)>,
}

impl Communicator {
    /// `members` are in rank order. Unless all are known and distinct, there is no communicator.
    pub fn new(members: Vec<ProcessId>, first_group: Option<u32>) -> Option<Self> {
        let mut places = vec_of(members.iter().copied().zip(0..));
        places.order();
        let repeats = places.windows(2).any(|pair| pair[0].0 == pair[1].0);
        (!repeats && !members.contains(&ProcessId::UNKNOWN)).then_some(Self {
            members,
            places,
            first_group,
            grid: Vec::new(),
        })
    }

    #[inline]
    pub fn members(&self) -> &[ProcessId] {
        &self.members
    }

    /// Where `process` stands in [`Self::members`].
    #[inline]
    pub fn place_of(&self, process: ProcessId) -> Option<u32> {
        if self.members.get(process.0 as usize) == Some(&process) {
            return Some(process.0);
        }
        let found = self.places.binary_search_by_key(&process, |place| place.0);
        found.ok().map(|index| self.places[index].1)
    }

    /// The other members next to `process` in the grid, if there is one. MPI numbers it by rows.
    pub fn neighbours_of(&self, process: ProcessId) -> Option<Vec<ProcessId>> {
        let cells = (self.grid.iter()).try_fold(1_u32, |cells, (size, _)| cells.checked_mul(*size));
        let fits = !self.grid.is_empty() && cells == Some(self.members.len() as u32);
        let place = self.place_of(process).filter(|_| fits)?;
        let (mut neighbours, mut stride) = (Vec::new(), 1);
        for &(size, is_periodic) in self.grid.iter().rev() {
            let own = place / stride % size;
            let before = own.checked_sub(1).or(is_periodic.then_some(size - 1));
            let after = (own + 1 < size)
                .then_some(own + 1)
                .or(is_periodic.then_some(0));
            for other in before.into_iter().chain(after.filter(|_| after != before)) {
                let member = self.members[(place - own * stride + other * stride) as usize];
                neighbours.extend((other != own).then_some(member));
            }
            stride *= size;
        }
        Some(neighbours)
    }

    /// The places of the members that the one at `place` takes data from in a collective.
    #[inline]
    pub fn partners_of(&self, place: u32) -> Range<u32> {
        match self.first_group {
            Some(size) if place < size => size..self.members.len() as u32,
            Some(size) => 0..size,
            None => 0..self.members.len() as u32,
        }
    }
}

/// A counter that events carry readings of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Counter {
    pub name: String,
    pub description: String,
    pub unit: String,
    pub mode: CounterMode,
    pub value_type: CounterType,
    /// A reading times `base ^ exponent` is in `unit`.
    pub base: u32,
    pub exponent: i32,
}

/// What a reading says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CounterMode {
    /// The count since some start.
    Total,
    /// The count since the location's previous reading.
    Increase,
    /// The count until its next reading.
    NextIncrease,
    /// A level, such as power or memory in use, which cannot be summed.
    Level,
}

/// How the bits of a reading are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CounterType {
    Unsigned,
    Signed,
    Real,
}
