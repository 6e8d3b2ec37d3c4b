//! Opens at the window's start what was open before, and closes at its end what is still open.

use std::ops::RangeInclusive;

use compile_once::{Order, vec_of};
use otf2_lite::{
    AttributeRef, CallingContextRef, CommRef, Definitions, Event, EventWriter, Result, StringRef,
    Value,
};
use rustc_hash::FxHashMap;

use super::frame::{Frame, begun, ending};
use super::repairs::EmptyTeam;
use crate::convert::pruning::Pruning;
use crate::source::Ticks;

/// How far up the stack an event looks for its partner, so that bad input cannot make this
/// quadratic.
const SEARCHED_FRAMES: usize = 1000;

/// A team, a creating thread and a generation.
type TaskId = (CommRef, u32, u32);

#[derive(Default)]
struct Task {
    frames: Vec<Frame>,
    /// Whether its frames have been opened in the output.
    is_written: bool,
}

pub(super) struct Edges<'a> {
    out: EventWriter,
    definitions: &'a Definitions,
    window: RangeInclusive<Ticks>,
    empty_teams: &'a [EmptyTeam],
    pruning: &'a Pruning,
    has_opened: bool,
    has_closed: bool,
    span: Option<(Ticks, Ticks)>,
    arguments: Vec<StringRef>,
    frames: Vec<Frame>,
    tasks: FxHashMap<TaskId, Task>,
    running: Option<TaskId>,
    /// The innermost frame of the sampled stack.
    context: CallingContextRef,
}

fn switch_to((thread_team, creating_thread, generation_number): TaskId) -> Event<'static> {
    Event::ThreadTaskSwitch {
        thread_team,
        creating_thread,
        generation_number,
    }
}

impl<'a> Edges<'a> {
    pub fn new(
        out: EventWriter,
        definitions: &'a Definitions,
        window: RangeInclusive<Ticks>,
        empty_teams: &'a [EmptyTeam],
        pruning: &'a Pruning,
    ) -> Self {
        Self {
            out,
            definitions,
            window,
            empty_teams,
            pruning,
            has_opened: false,
            has_closed: false,
            span: None,
            arguments: Vec::new(),
            frames: Vec::new(),
            tasks: FxHashMap::default(),
            running: None,
            context: CallingContextRef::UNDEFINED,
        }
    }

    fn write(
        &mut self,
        time: Ticks,
        event: Event<'_>,
        attributes: &[(AttributeRef, Value)],
    ) -> Result<()> {
        let (first, last) = self.span.unwrap_or((time, time));
        self.span = Some((first.min(time), last.max(time)));
        if self.pruning.is_empty() {
            return self.out.write_with(time, event, attributes);
        }
        let renumbered = |&(id, value): &_| Some((id, self.pruning.value(value)?));
        let attributes = vec_of(attributes.iter().filter_map(renumbered));
        let event = self.pruning.event(event);
        event.map_or(Ok(()), |event| {
            self.out.write_with(time, event, &attributes)
        })
    }

    pub fn event(
        &mut self,
        time: Ticks,
        event: Event<'_>,
        attributes: &[(AttributeRef, Value)],
    ) -> Result<()> {
        if !self.has_opened && time >= *self.window.start() {
            self.open()?;
        }
        if !self.has_closed && time > *self.window.end() {
            self.close(*self.window.end())?;
        }
        if self.has_closed {
            return Ok(());
        }
        self.follow(event);
        if self.has_opened {
            let event = match event {
                Event::BufferFlush { stop_time } => Event::BufferFlush {
                    stop_time: stop_time.min(*self.window.end()),
                },
                other => other,
            };
            let time = time.max(*self.window.start());
            self.write(time, event, attributes)?;
            self.resume_task(time)?;
        }
        Ok(())
    }

    /// Returns the first and the last time written.
    pub fn finish(mut self, is_cut_off: bool) -> Result<Option<(Ticks, Ticks)>> {
        let is_cut = is_cut_off || self.window != super::Selection::ALWAYS;
        if let Some((_, last)) = self.span.filter(|_| is_cut && !self.has_closed) {
            self.close(last)?;
        }
        self.out.finish().map(|()| self.span)
    }

    fn follow(&mut self, event: Event<'_>) {
        match event {
            Event::ProgramBegin {
                program_arguments, ..
            } => self.arguments = program_arguments.into(),
            Event::ThreadTaskSwitch {
                thread_team,
                creating_thread,
                generation_number,
            } => {
                let task = (thread_team, creating_thread, generation_number);
                self.running = (generation_number > 0).then_some(task);
            }
            Event::ThreadTaskComplete { .. } => {
                _ = self.running.take().map(|task| self.tasks.remove(&task))
            }
            Event::CallingContextEnter {
                calling_context, ..
            }
            | Event::CallingContextSample {
                calling_context, ..
            } => self.context = calling_context,
            Event::CallingContextLeave { calling_context } => {
                self.context = self.contexts(calling_context).nth(1).unwrap_or_default();
            }
            _ => {}
        }
        let frames = match self.running {
            Some(task) => &mut self.tasks.entry(task).or_default().frames,
            None => &mut self.frames,
        };
        if let Some(end) = ending(event) {
            let mut recent = frames.iter().rev().take(SEARCHED_FRAMES);
            if let Some(above) = recent.position(|frame| frame.end == end) {
                // A leave closes the regions inside it, but threads and pauses need not nest.
                let index = frames.len() - above - 1;
                let inner = frames.split_off(index).into_iter().skip(1);
                let is_region = |event: Event<'_>| matches!(event, Event::Leave { .. });
                frames.extend(inner.filter(|frame| !(is_region(end) && is_region(frame.end))));
            }
        }
        frames.extend(begun(event));
    }

    /// A frame of the sampled stack and its callers.
    fn contexts(
        &self,
        innermost: CallingContextRef,
    ) -> impl Iterator<Item = CallingContextRef> + use<'a> {
        let definitions = self.definitions;
        let parent = |&id: &CallingContextRef| definitions.calling_context(id)?.parent.defined();
        // The bound ends a circle of parents.
        std::iter::successors(innermost.defined(), parent).take(definitions.records().len())
    }

    /// The frames outside any team, and the rest.
    fn split_at_teams(&self) -> (&[Frame], &[Frame]) {
        use Event::{ThreadFork, ThreadTeamBegin};
        let is_team = |it: &Frame| matches!(it.begin, ThreadFork { .. } | ThreadTeamBegin { .. });
        let first = self.frames.iter().position(is_team);
        self.frames.split_at(first.unwrap_or(self.frames.len()))
    }

    fn empty_teams(&self, at_start: bool) -> impl Iterator<Item = Event<'static>> + use<'a> {
        let teams = self.empty_teams.iter();
        teams
            .filter(move |it| it.is_at_start == at_start)
            .flat_map(|it| it.events())
    }

    fn open(&mut self) -> Result<()> {
        self.has_opened = true;
        let (time, arguments) = (*self.window.start(), std::mem::take(&mut self.arguments));
        let (outer, teams) = self.split_at_teams();
        let mut events = vec_of(outer.iter().map(|frame| frame.begin));
        events.extend(self.empty_teams(true));
        events.extend(teams.iter().map(|frame| frame.begin));
        if let Some(calling_context) = self.context.defined() {
            events.push(Event::CallingContextEnter {
                calling_context,
                unwind_distance: self.contexts(calling_context).count() as u32 + 1,
            });
        }
        events.extend(self.running.map(switch_to));
        for mut event in events {
            if let Event::ProgramBegin {
                program_arguments, ..
            } = &mut event
            {
                *program_arguments = &arguments;
            }
            self.write(time, event, &[])?;
        }
        self.resume_task(time)
    }

    /// Opens the regions of the running task, if it began before the window.
    fn resume_task(&mut self, time: Ticks) -> Result<()> {
        let task = self.running.and_then(|task| self.tasks.get_mut(&task));
        let Some(task) = task.filter(|task| !task.is_written) else {
            return Ok(());
        };
        task.is_written = true;
        let frames = task.frames.clone();
        (frames.iter()).try_for_each(|frame| self.write(time, frame.begin, &[]))
    }

    fn close(&mut self, time: Ticks) -> Result<()> {
        self.has_closed = true;
        let mut tasks = vec_of(self.tasks.drain().filter(|(_, task)| task.is_written));
        tasks.order_by_key(|&(id, _)| (Some(id) != self.running, id));
        let mut events = Vec::new();
        for (id @ (thread_team, creating_thread, generation_number), task) in tasks {
            events.extend((Some(id) != self.running).then(|| switch_to(id)));
            events.extend(task.frames.iter().rev().map(|frame| frame.end));
            events.push(Event::ThreadTaskComplete {
                thread_team,
                creating_thread,
                generation_number,
            });
            events.push(switch_to((thread_team, creating_thread, 0)));
        }
        let sampled = self.contexts(self.context);
        events
            .extend(sampled.map(|calling_context| Event::CallingContextLeave { calling_context }));
        let (outer, teams) = self.split_at_teams();
        events.extend(teams.iter().rev().map(|frame| frame.end));
        events.extend(self.empty_teams(false));
        events.extend(outer.iter().rev().map(|frame| frame.end));
        events
            .into_iter()
            .try_for_each(|event| self.write(time, event, &[]))
    }
}
