//! A process's start-up, until `MPI_Init` ends, and its shut-down, from `MPI_Finalize` on.
//!
//! Extrae makes the real calls outside its records of them, so that most of MPI's own start-up
//! shows as computation.

use std::ops::ControlFlow;

use prv_lite::{Record, Survey, ThreadId, Trace};
use rustc_hash::FxHashMap;

use super::codes::*;
use super::regions::Key;
use super::thread::Thread;
use crate::source::{Event, RegionId, Ticks};

/// An application and a task.
type Task = (u32, u32);

fn task_of(thread: ThreadId) -> Task {
    (thread.application, thread.task)
}

#[derive(Debug, Default)]
pub(super) struct Phases {
    start_up_ends: FxHashMap<Task, Ticks>,
    shut_down_begins: FxHashMap<Task, Ticks>,
    /// Whether Extrae recorded the trace, rather than a converter.
    pub is_by_extrae: bool,
}

impl Phases {
    /// `survey` has looked for `MPI_Finalize`.
    pub fn find(trace: &Trace, survey: &Survey) -> Self {
        let labels = trace.labels();
        let sightings = survey.sightings.iter();
        let mut phases = Self {
            shut_down_begins: sightings.map(|(&id, &time)| (task_of(id), time)).collect(),
            is_by_extrae: labels.event_type(TRACER_START).is_some(),
            ..Self::default()
        };
        let is_labelled = labels.event_type(MPI_OTHER).is_some();
        let lacks_labels = labels.event_type(APPLICATION).is_none();
        if is_labelled || lacks_labels || !survey.sightings.is_empty() {
            phases.read_start(trace, survey);
        }
        phases
    }

    /// Reads until each task has left `MPI_Init`, or has shown that a cut took it away.
    fn read_start(&mut self, trace: &Trace, survey: &Survey) {
        let threads = trace.header().threads().zip(&survey.threads);
        let active = threads.filter(|(_, activity)| activity.has_states && activity.has_events);
        // With whether it is in `MPI_Init`.
        let mut open: FxHashMap<_, _> = active.map(|(id, _)| (task_of(id), false)).collect();
        // A bad line is reported when the events are read.
        _ = trace.for_each(|record| {
            if let Record::Events(events) = record {
                let task = task_of(events.thread);
                for &(of_type, value) in events.pairs {
                    self.is_by_extrae |= of_type == TRACER_START;
                    if !(MPI_POINT_TO_POINT..=MPI_IO).contains(&of_type) {
                        continue;
                    }
                    match (open.get_mut(&task), of_type, value) {
                        (Some(is_in_init), MPI_OTHER, INIT) => *is_in_init = true,
                        (Some(true), MPI_OTHER, _) => {
                            self.start_up_ends.insert(task, events.time);
                            open.remove(&task);
                        }
                        // A program may ask `MPI_Initialized` and its kin first.
                        (Some(false), MPI_POINT_TO_POINT | MPI_COLLECTIVE, _) => {
                            open.remove(&task);
                        }
                        _ => {}
                    }
                }
            }
            match open.is_empty() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
    }

    pub fn of(&self, thread: ThreadId) -> ThreadPhases {
        let time_in = |times: &FxHashMap<_, _>| times.get(&task_of(thread)).copied();
        let shut_down = time_in(&self.shut_down_begins).unwrap_or(Ticks::MAX);
        let start_up = time_in(&self.start_up_ends).filter(|&end| end <= shut_down);
        ThreadPhases {
            open: start_up.map(|_| Key::StartUp),
            next: start_up.unwrap_or(shut_down),
            shut_down,
        }
    }
}

/// Where one thread stands.
#[derive(Debug)]
pub(super) struct ThreadPhases {
    /// The region below the root, unless the thread is between the two.
    pub open: Option<Key>,
    /// When that changes.
    pub next: Ticks,
    shut_down: Ticks,
}

impl Thread<'_> {
    /// The thread that makes the calls changes its phase between them, even where they touch.
    #[cold]
    pub fn end_phase_at_call(&mut self, call: u64) {
        if self.phases.open == Some(Key::StartUp) && call != INIT {
            self.end_phase();
        }
        if self.phases.open.is_none() && call == FINALIZE {
            self.end_phase();
        }
    }

    #[cold]
    pub fn end_phase(&mut self) {
        let interrupted = self.interrupt(self.frames.len());
        self.mark_phase(Event::Leave);
        (self.phases.open, self.phases.next) = match self.phases.open {
            Some(_) => (None, self.phases.shut_down),
            None => (Some(Key::ShutDown), Ticks::MAX),
        };
        self.mark_phase(Event::Enter);
        self.resume(interrupted);
    }

    pub fn mark_phase(&mut self, edge: fn(RegionId) -> Event) {
        if let Some(phase) = self.phases.open {
            let region = self.regions.get(phase).id;
            self.out.emit(edge(region));
        }
    }
}
