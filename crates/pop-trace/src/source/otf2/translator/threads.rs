//! The events other than enters and leaves that shape a location's call paths: threads, tasks, samples and the program.

use otf2_lite::{
    CallingContextRef, CommRef, Event as Otf2, MeasurementMode, Paradigm, Record, RegionRole,
};

use super::Translator;
use crate::source::{Event, EventSink, Lock, RegionId, TaskId, TeamEvent, TeamId, Ticks};

/// Also the start of a thread.
pub(super) fn lock_or_task(event: Otf2) -> Option<Event> {
    let lock = |model: Paradigm, id: u32, order| Lock {
        id: u64::from(model.0) << 32 | u64::from(id),
        order,
    };
    let task = |team: CommRef, creator, generation| TaskId {
        team: team.0,
        creator,
        generation,
    };
    let old_task = |id: u64| match id as u32 {
        0 if id > 0 => task(CommRef::UNDEFINED, 0, 0),
        generation => task(CommRef::UNDEFINED, (id >> 32) as u32, generation),
    };
    Some(match event {
        Otf2::ThreadBegin { .. } => Event::ThreadBegin,
        Otf2::ThreadAcquireLock {
            model,
            lock_id,
            acquisition_order,
        } => Event::Acquire(lock(model, lock_id, acquisition_order)),
        Otf2::ThreadReleaseLock {
            model,
            lock_id,
            acquisition_order,
        } => Event::Release(lock(model, lock_id, acquisition_order)),
        Otf2::OmpAcquireLock {
            lock_id,
            acquisition_order,
        } => Event::Acquire(lock(Paradigm::OPENMP, lock_id, acquisition_order)),
        Otf2::OmpReleaseLock {
            lock_id,
            acquisition_order,
        } => Event::Release(lock(Paradigm::OPENMP, lock_id, acquisition_order)),
        Otf2::ThreadTaskCreate {
            thread_team,
            creating_thread,
            generation_number,
        } => Event::TaskCreate(task(thread_team, creating_thread, generation_number)),
        Otf2::ThreadTaskSwitch {
            thread_team,
            creating_thread,
            generation_number,
        } => Event::TaskSwitch(task(thread_team, creating_thread, generation_number)),
        Otf2::OmpTaskCreate { task_id } => Event::TaskCreate(old_task(task_id)),
        Otf2::OmpTaskSwitch { task_id } => Event::TaskSwitch(old_task(task_id)),
        Otf2::ThreadTaskComplete { .. } | Otf2::OmpTaskComplete { .. } => Event::TaskComplete,
        _ => return None,
    })
}

impl Translator<'_> {
    #[inline(always)]
    pub fn team(&mut self, event: Otf2) -> Option<TeamEvent> {
        Some(match event {
            Otf2::ThreadFork { .. } | Otf2::OmpFork { .. } => {
                self.has_forked = true;
                TeamEvent::Fork
            }
            Otf2::ThreadJoin { .. } | Otf2::OmpJoin => TeamEvent::Join,
            Otf2::ThreadTeamBegin { thread_team } => {
                self.teams.push(std::mem::take(&mut self.has_forked));
                TeamEvent::Begin(TeamId(thread_team.0.into()))
            }
            Otf2::ThreadTeamEnd { .. } => {
                self.teams.pop();
                TeamEvent::End
            }
            _ => return None,
        })
    }

    #[inline(never)]
    pub(super) fn rare(&mut self, time: Ticks, event: Otf2, emit: &mut dyn FnMut(Event)) {
        if let Some(copy) = self.copies.as_mut().and_then(|it| it.translate(event)) {
            emit(copy);
        }
        let event = match event {
            Otf2::BufferFlush { stop_time: stop } => Event::Flush { stop },
            Otf2::MeasurementOnOff { measurement_mode } => {
                Event::Measurement(measurement_mode == MeasurementMode::ON)
            }
            Otf2::ProgramBegin {
                program_name,
                program_arguments,
            } => {
                let definitions = self.source.archive.definitions();
                let region = crate::source::otf2::regions::program(
                    definitions,
                    program_name,
                    program_arguments,
                );
                Event::Enter(
                    *self
                        .program
                        .insert(self.source.layout.intern_region(region)),
                )
            }
            Otf2::ProgramEnd { .. } => {
                self.frames.leave_all(&mut *emit);
                self.program.take().map_or(Event::Finish, Event::Leave)
            }
            Otf2::CallingContextEnter {
                calling_context,
                unwind_distance,
            } => {
                self.unwind(time, calling_context, unwind_distance.max(2), emit);
                return;
            }
            Otf2::CallingContextLeave { calling_context } => {
                self.unwind(time, calling_context, 1, emit);
                return self.frames.leave_innermost(emit);
            }
            Otf2::CallingContextSample {
                calling_context,
                unwind_distance,
                ..
            } => match self.unwind(time, calling_context, unwind_distance, emit) {
                Some((region, line)) => Event::Sample { region, line },
                None => return,
            },
            other => {
                self.synchronise_window(other, emit);
                return self
                    .rare_communication(other)
                    .into_iter()
                    .flatten()
                    .for_each(emit);
            }
        };
        emit(event);
    }

    fn unwind(
        &mut self,
        time: Ticks,
        context: CallingContextRef,
        distance: u32,
        emit: &mut dyn FnMut(Event),
    ) -> Option<(RegionId, u32)> {
        self.unwound = time;
        let tables = (self.source.archive.definitions(), self.dictionary);
        let frame = self.frames.move_to(context, distance, tables, emit);
        if frame.is_none() && context.defined().is_some() {
            self.fail("calling context", context.0);
        }
        frame.map(|frame| (frame.region, frame.line))
    }

    /// Takes any event.
    ///
    /// Early OMPT traces have no fork or team events. The master enters a region with the team's
    /// id, and then every member, the master too, enters an implicit task with that id.
    pub fn record(&mut self, record: &Record, sink: &mut dyn EventSink) {
        let time = record.time;
        let is_id = |attribute: &&(_, _)| Some(attribute.0) == self.dictionary.parallel_id;
        let id = record
            .attributes
            .iter()
            .find(is_id)
            .map(|attribute| attribute.1.bits());
        match (record.event, id, self.ompt.last().copied()) {
            (Otf2::Enter { region }, Some(id), outer) if self.teams.is_empty() => {
                let given = self.source.archive.definitions().region(region);
                let is_task = given.is_some_and(|it| it.region_role == RegionRole::PARALLEL);
                if is_task {
                    if outer.is_some_and(|(_, team, is_fork)| is_fork && team == id) {
                        sink.event(time, Event::Fork);
                    }
                    sink.event(time, Event::TeamBegin(TeamId(id)));
                }
                self.ompt.push((region, id, !is_task));
                self.event(time, record.event, sink);
            }
            (Otf2::Leave { region }, _, Some((open, _, is_fork))) if open == region => {
                self.ompt.pop();
                self.event(time, record.event, sink);
                if !is_fork {
                    sink.event(time, Event::TeamEnd);
                    sink.event(time, Event::Join);
                }
            }
            _ => self.event(time, record.event, sink),
        }
    }
}
