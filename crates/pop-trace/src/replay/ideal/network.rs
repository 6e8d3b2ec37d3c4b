//! What lies between the threads of an ideal replay: notifications, collectives and teams.

use std::ops::Range;

use compile_once::vec_of;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::dependencies::PendingDependencies;
use crate::exchange::Notes;
use crate::source::{CommId, Communicator, Layout, LocationId, ProcessId, Ticks};
use crate::store::NONE;
use crate::waits::plan::{Action, Gathering, ReplayStep, Rule};

/// A step that concerns a location on another rank, at its time in the replay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(super) from: u32,
    pub(super) step: ReplayStep,
}

pub(super) struct Network<'a> {
    pub post: Post,
    /// By [`CommId::number`], where its first member is on this rank and keeps track of them.
    gatherings: Vec<Option<Box<Gatherings<'a>>>>,
    /// The meetings of teams that have begun, by process and number.
    meetings: FxHashMap<(ProcessId, u32), Meeting>,
    /// What is known of old requests, by thread and code.
    old: FxHashMap<(u32, [u32; 2]), Old>,
    /// The location and the call that each of those has yet to tell, with its time.
    pub due: Vec<([u32; 2], Ticks)>,
    pub layout: &'a Layout,
}

/// The two things to know of an old request, which come in any order.
#[derive(Clone, Copy)]
pub(super) enum Old {
    Started(Ticks),
    /// A location and its call.
    NeededBy(Option<[u32; 2]>),
}

#[derive(Default)]
struct Meeting {
    present: u32,
    latest: Ticks,
    waiting: Vec<u32>,
}

pub(super) struct Post {
    /// The first location of this rank.
    pub first: u32,
    /// By location.
    pub dependencies: Vec<PendingDependencies>,
    /// The threads that can go on.
    pub runnable: Vec<u32>,
    /// For other ranks.
    pub notes: Notes<Note>,
}

/// The collectives of one communicator that have begun.
struct Gatherings<'a> {
    comm: &'a Communicator,
    /// The instance of `current`, or `NONE`.
    instance: u32,
    current: Gathering,
    others: FxHashMap<u32, Gathering>,
    /// The locations that wait in the place of their masters, by instance and place.
    workers: FxHashMap<(u32, usize), u32>,
}

impl Post {
    /// Tells a location that its call need not wait beyond `time` for one of those it needs.
    #[inline(always)]
    pub fn tell(&mut self, to: u32, call: u32, time: Ticks) {
        let index = to.wrapping_sub(self.first);
        if let Some(dependencies) = self.dependencies.get_mut(index as usize) {
            if dependencies.tell(call, time) {
                self.runnable.push(index);
            }
        } else {
            self.send(to, to, ReplayStep::new(Action::NOTIFY, time, [to, call]));
        }
    }

    #[cold]
    fn send(&mut self, to: u32, from: u32, step: ReplayStep) {
        self.notes.push((to, Note { from, step }));
    }
}

impl<'a> Network<'a> {
    pub fn new(locations: Range<u32>, layout: &'a Layout) -> Self {
        let post = Post {
            first: locations.start,
            dependencies: vec_of(locations.map(|_| PendingDependencies::default())),
            runnable: Vec::new(),
            notes: Vec::new(),
        };
        Self {
            post,
            gatherings: Vec::new(),
            meetings: FxHashMap::default(),
            old: FxHashMap::default(),
            due: Vec::new(),
            layout,
        }
    }

    #[cold]
    pub fn hear_of_old(&mut self, thread: u32, code: [u32; 2], news: Old) {
        match (self.old.remove(&(thread, code)), news) {
            (Some(Old::Started(time)), Old::NeededBy(to))
            | (Some(Old::NeededBy(to)), Old::Started(time)) => self.due.extend(to.zip(Some(time))),
            _ => _ = self.old.insert((thread, code), news),
        }
    }

    /// Lets a location come to a meeting of its team.
    #[inline(never)]
    pub fn meet(&mut self, from: u32, step: &ReplayStep, time: Ticks) {
        let [number, size] = step.words;
        let key = (self.layout.process_of(LocationId(from)), number);
        let meeting = self.meetings.entry(key).or_default();
        (meeting.present, meeting.latest) = (meeting.present + 1, meeting.latest.max(time));
        meeting.waiting.extend((step.needs > 0).then_some(from));
        if meeting.present >= size
            && let Some(meeting) = self.meetings.remove(&key)
        {
            for to in meeting.waiting {
                self.post.tell(to, ReplayStep::TEAM, meeting.latest);
            }
        }
    }

    /// Lets a location come to a collective.
    #[inline(always)]
    pub fn gather(&mut self, from: u32, step: &ReplayStep, time: Ticks) {
        let [comm, instance] = step.words;
        let Some(Some(gatherings)) = self.gatherings.get_mut(CommId(comm).number()) else {
            return self.find_coordinator(from, ReplayStep { time, ..*step });
        };
        let (comm, layout) = (gatherings.comm, self.layout);
        let process = layout.process_of(LocationId(from));
        let Some(place) = comm.place_of(process) else {
            return;
        };
        if layout.master_of(process).0 != from && step.call != NONE {
            gatherings.workers.insert((instance, place as usize), from);
        }
        if gatherings.instance != instance {
            gatherings.turn_to(instance);
        }
        let is_complete = gatherings.current.arrive(
            comm,
            Rule::from_code(step.action.0),
            place,
            (time, step.call),
            #[inline(always)]
            |place, call, time| {
                let workers = Some(&mut gatherings.workers).filter(|it| !it.is_empty());
                let worker = workers.and_then(|it| it.remove(&(instance, place)));
                let to = worker.unwrap_or(layout.master_of(comm.members()[place]).0);
                self.post.tell(to, call, time);
            },
        );
        if is_complete {
            gatherings.instance = NONE;
        }
    }

    /// Likewise, where this rank keeps no collectives of the communicator so far.
    #[cold]
    #[inline(never)]
    fn find_coordinator(&mut self, from: u32, step: ReplayStep) {
        let id = CommId(step.words[0]);
        let Some(comm) = self.layout.comm(id) else {
            return;
        };
        let coordinator = self.layout.master_of(comm.members()[0]).0;
        if coordinator.wrapping_sub(self.post.first) as usize >= self.post.dependencies.len() {
            return self.post.send(coordinator, from, step);
        }
        let length = self.gatherings.len().max(id.number() + 1);
        self.gatherings.resize_with(length, || None);
        self.gatherings[id.number()] = Some(Box::new(Gatherings {
            comm,
            instance: NONE,
            current: Gathering::default(),
            others: FxHashMap::default(),
            workers: FxHashMap::default(),
        }));
        self.gather(from, &step, step.time);
    }
}

impl Gatherings<'_> {
    #[inline(never)]
    fn turn_to(&mut self, instance: u32) {
        let old = std::mem::replace(&mut self.instance, instance);
        if old != NONE {
            self.others.insert(old, std::mem::take(&mut self.current));
        }
        match self.others.remove(&instance) {
            Some(begun) => self.current = begun,
            None => self.current.reset(self.comm.members().len()),
        }
    }
}
