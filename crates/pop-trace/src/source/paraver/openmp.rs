//! OpenMP's events, in both of Extrae's numberings.
//!
//! ```text
//! master   | fork | outlined function | implicit barrier |
//! worker          | outlined function           ||
//! ```
//!
//! Extrae shows the master's wait for its workers as the state of forking and joining. A worker's
//! records end with its function, so it comes to that barrier but spends no time in it.

use cube_io::Region;

use super::codes::*;
use super::regions::{Key, Known, Named};
use super::stack::{Frame, Kind, SEARCHED, named};
use super::thread::{StackChange, Thread};

/// Stand for the types of frames that no event opens.
const IMPLIED_PARALLEL: u64 = 0;
const FINAL_BARRIER: u64 = 1;
const PARALLEL_OF_TASK: u64 = 2;

/// The constructs that have no name of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Construct {
    Barrier,
    ImplicitBarrier,
    Critical,
    Atomic,
    Ordered,
    Taskwait,
    Taskgroup,
    Taskyield,
    Target,
}

impl Construct {
    pub fn region(self) -> Region {
        let (words, role) = match self {
            Self::Barrier => ("barrier", "barrier"),
            Self::ImplicitBarrier => ("implicit barrier", "implicit barrier"),
            Self::Critical => ("critical", "critical"),
            Self::Atomic => ("atomic", "atomic"),
            Self::Ordered => ("ordered", "ordered"),
            Self::Taskwait => ("taskwait", "taskwait"),
            Self::Taskgroup => ("taskgroup", "taskwait"),
            Self::Taskyield => ("taskyield", "taskwait"),
            Self::Target => return Region::new("!$omp target", "openmp target", "wrapper"),
        };
        Region::new(format!("!$omp {words}"), "openmp", role)
    }

    /// What a value of [`NEW_SYNCHRONISATION`] stands for. A join without waiting is nothing.
    fn of_synchronisation(value: u64, label: Option<&str>) -> Option<Self> {
        use Construct::*;
        const FIRST: u64 = 26;
        const VALUES: [(&str, Option<Construct>); 12] = [
            ("BARRIER", Some(Barrier)),
            ("JOIN (wait)", Some(ImplicitBarrier)),
            ("JOIN (nowait)", None),
            ("ATOMIC", Some(Atomic)),
            ("CRITICAL", Some(Critical)),
            ("CRITICAL (named)", Some(Critical)),
            ("ORDERED", Some(Ordered)),
            ("TASKGROUP", Some(Taskgroup)),
            ("TASKWAIT", Some(Taskwait)),
            ("TASKYIELD", Some(Taskyield)),
            ("POST", Some(Ordered)),
            ("WAIT", Some(Ordered)),
        ];
        let by_label = VALUES.iter().find(|known| Some(known.0) == label);
        let by_number = || VALUES.get(usize::try_from(value.checked_sub(FIRST)?).ok()?);
        by_label.or_else(by_number)?.1
    }
}

impl Thread<'_> {
    /// False if the event is none of OpenMP's.
    pub fn openmp_event(&mut self, of_type: u64, value: u64, following: &[StackChange]) -> bool {
        match (of_type, value) {
            (PARALLEL | NEW_PARALLEL, 0) => self.close_parallel(of_type),
            // The master marks its fork with an odd value, and then its own part with an even one.
            (NEW_PARALLEL, _) if value.is_multiple_of(2) && self.is_forking() => {
                self.open_silent(of_type)
            }
            (PARALLEL | NEW_PARALLEL, _) => self.open_parallel(of_type, None),
            (OUTLINED_FUNCTION | NEW_OUTLINED_FUNCTION, 0) => self.close_outlined(of_type),
            (OUTLINED_FUNCTION | NEW_OUTLINED_FUNCTION, _) => {
                self.open_outlined(named(of_type, value, following));
            }
            (TASK_FUNCTION | NEW_TASK_FUNCTION, 0) => {
                if self.close(of_type) && self.innermost_type() == Some(PARALLEL_OF_TASK) {
                    self.close(PARALLEL_OF_TASK);
                }
            }
            (TASK_FUNCTION | NEW_TASK_FUNCTION, _) => {
                self.rejoin_team();
                self.open_event(named(of_type, value, following));
            }
            (TASK_CREATION | NEW_TASK_CREATION, 1..) => {
                self.open_event(named(of_type, value, following));
            }
            (BARRIER, 1..) => self.open_construct(of_type, Construct::Barrier),
            (JOIN, JOIN_WAITING) => self.open_construct(of_type, Construct::ImplicitBarrier),
            (TASKWAIT, 1..) => self.open_construct(of_type, Construct::Taskwait),
            (TASKGROUP, 1..) => self.open_construct(of_type, Construct::Taskgroup),
            (TASKYIELD, 1..) => self.open_construct(of_type, Construct::Taskyield),
            (TARGET | NEW_TARGET, 1..) => self.open_construct(of_type, Construct::Target),
            (NEW_SYNCHRONISATION, 1..) => {
                let label = self.regions.labels.value(of_type, value);
                match Construct::of_synchronisation(value, label) {
                    Some(construct) => self.open_construct(of_type, construct),
                    None => self.open_silent(of_type),
                }
            }
            (JOIN, 1..) => self.open_silent(of_type),
            (NEW_LOCK, 1..) if self.is_in_construct(Construct::Critical) => {}
            (NEW_LOCK, 1..) if self.is_in_construct(Construct::Atomic) => {}
            (NAMED_LOCK | UNNAMED_LOCK | ORDERED, LOCK_ASKING | LOCK_RELEASING)
            | (NEW_LOCK, NEW_LOCK_ASKING | NEW_LOCK_RELEASING) => {
                self.close(of_type);
                match of_type {
                    ORDERED => self.open_construct(of_type, Construct::Ordered),
                    _ => self.open_construct(of_type, Construct::Critical),
                }
            }
            (TASK_CREATION | NEW_TASK_CREATION | BARRIER | JOIN | TASKWAIT | TASKGROUP, _)
            | (TASKYIELD | TARGET | NEW_TARGET | NEW_SYNCHRONISATION | NEW_LOCK, _)
            | (NAMED_LOCK | UNNAMED_LOCK | ORDERED, _) => _ = self.close(of_type),
            _ => return false,
        }
        true
    }

    fn open_construct(&mut self, of_type: u64, construct: Construct) {
        let region = self.regions.get(Key::Construct(construct));
        self.open(Frame::new(of_type, region, Kind::Plain));
    }

    /// Whether an event of [`NEW_SYNCHRONISATION`] has opened it, and nothing lies above.
    fn is_in_construct(&mut self, construct: Construct) -> bool {
        let region = self.regions.get(Key::Construct(construct));
        let is_it = |frame: &Frame| frame.of_type == NEW_SYNCHRONISATION && frame.region == region;
        self.frames.last().is_some_and(is_it)
    }

    fn is_forking(&self) -> bool {
        self.innermost_type() == Some(NEW_PARALLEL)
    }

    fn is_in_team(&self) -> bool {
        let mut recent = self.frames.iter().rev().take(SEARCHED);
        recent.any(|frame| frame.kind.is_team())
    }

    fn open_parallel(&mut self, of_type: u64, named: Option<Known>) {
        let unnamed = Key::Parallel(Named::default());
        let region = named.unwrap_or_else(|| self.regions.get(unnamed));
        let kind = match self.id.thread {
            // Paraver does not say who is in a nested team, so only the outermost is one.
            _ if self.is_in_team() => Kind::Plain,
            1 => Kind::Leading,
            _ => Kind::Joining,
        };
        let frame = Frame::new(of_type, region, kind);
        if named.is_some() || kind == Kind::Plain {
            return self.open(frame);
        }
        self.clear_overlay();
        self.begin_team(kind);
        self.out.enter_unnamed(region.id);
        self.frames.push(frame);
    }

    fn open_outlined(&mut self, function: Named) {
        let parallel = self.regions.get(Key::Parallel(function));
        self.leave_final_barrier();
        let mut recent = self.frames.iter_mut().rev().take(SEARCHED);
        match recent.find(|frame| frame.kind.is_team()) {
            Some(frame) if self.out.name(parallel.id) => frame.region = parallel,
            Some(_) => {}
            None => self.open_parallel(IMPLIED_PARALLEL, Some(parallel)),
        }
        self.open_event(function);
    }

    fn close_outlined(&mut self, of_type: u64) {
        if self.close(of_type) {
            self.enter_final_barrier();
            if self.position_of(IMPLIED_PARALLEL) == Some(1) {
                self.close_parallel(IMPLIED_PARALLEL);
            }
        }
    }

    fn close_parallel(&mut self, of_type: u64) {
        let is_own_part = |frame: &Frame| frame.kind == Kind::Silent && frame.of_type == of_type;
        let was_own_part = self.frames.last().is_some_and(is_own_part);
        self.leave_final_barrier();
        self.close(of_type);
        if was_own_part {
            self.enter_final_barrier();
        }
    }

    fn enter_final_barrier(&mut self) {
        if let Some(team) = self.frames.last().filter(|frame| frame.kind.is_team()) {
            self.latest_team = Some(team.region);
            self.open_construct(FINAL_BARRIER, Construct::ImplicitBarrier);
        }
    }

    fn leave_final_barrier(&mut self) {
        if self.innermost_type() == Some(FINAL_BARRIER) {
            self.close(FINAL_BARRIER);
        }
    }

    /// A worker runs the tasks that are left in the final barrier, after its outlined function.
    fn rejoin_team(&mut self) {
        if self.id.thread != 1 && self.latest_team.is_some() && !self.is_in_team() {
            self.open_parallel(PARALLEL_OF_TASK, self.latest_team);
        }
    }
}
