//! The one pass over a location's events: call paths with their time, and synchronisation records.

use cube_io::LocationKind;

use super::calls::MpiState;
use super::clock::Clock;
use super::counters::Counters;
use super::files::Files;
use super::forks::Forks;
use super::kind::Kind;
use super::records::{Call, Records};
use super::tasks::Tasks;
use super::teams::Teams;
use super::timeline::Timeline;
use super::tree::{LocalTree, Node, NodeId, TOP};
use super::{Assumption, Frontier, Journal, Metric, Settings, Severities, Subject, Thread};
use crate::DiagnosticKind as Fault;
use crate::source::{Artificial, Ending, Event, Layout, LocationId, RegionId, Ticks, Transfer};
use crate::store::NONE;

/// How far up the stack a leave looks for its enter, so that bad input cannot make this quadratic.
const SEARCHED_FRAMES: usize = 1000;

/// Neighbours in a list are in use on different threads, so they must not share a cache line.
#[repr(align(128))]
pub(crate) struct Scanner<'a> {
    pub clock: Clock,
    pub current: NodeId,
    pub thread: Thread,
    pub(super) timeline: Option<Box<Timeline>>,
    pub layout: &'a Layout,
    pub is_master: bool,
    /// The number of records at which it looks for a pause, and that less those of teams.
    pub(super) limit: u64,
    pub(super) pause_at: u32,
    pub(super) mpi: MpiState,
    pub(super) teams: Teams,
    pub(super) tasks: Tasks,
    pub(super) counters: Counters<'a>,
    pub(super) files: Files,
    /// A flush waits here until the events of its own instant have passed.
    flush: Option<(Ticks, Ticks)>,
    /// The call path and the end of the latest flush, until an observer takes them.
    pub booked_flush: Option<(NodeId, Ticks)>,
    /// The time of [`Event::Finish`].
    finished: Option<Ticks>,
    pub(super) settings: &'a Settings<'a>,
}

impl Scanner<'_> {
    #[inline]
    pub(super) fn event(&mut self, time: Ticks, event: Event) {
        if self.clock.is_ordinary(time) {
            let now = self.clock.expect(time);
            self.pass_time(now);
        } else {
            self.advance_carefully(time);
        }
        match event {
            Event::Enter(region) => self.enter(region),
            Event::Leave(region) if self.thread.tree[self.current].region == region => self.leave(),
            Event::Leave(region) => self.leave_out_of_turn(region),
            Event::Send(_)
            | Event::SendComplete { .. }
            | Event::PostReceive { .. }
            | Event::Receive(_)
            | Event::CollectiveBegin
            | Event::CollectiveEnd(_) => self.mpi_event_in_any_call(event),
            Event::Counter { counter, bits } => self.read_counter(counter, bits),
            Event::Fork => self.fork(),
            Event::Join => self.join(),
            Event::TeamBegin(team) => self.begin_team(team),
            Event::TeamEnd => drop(self.end_team()),
            rare => self.rare_event(rare),
        }
    }

    /// Moves on to what [`Clock::expect`] has given.
    #[inline(always)]
    pub(super) fn pass_time(&mut self, time: Ticks) -> &Node {
        let passed = time - std::mem::replace(&mut self.clock.now, time);
        let node = &mut self.thread.tree[self.current];
        node.time = node.time.wrapping_add(passed);
        node
    }

    pub(super) fn end(&mut self, ending: Ending) {
        if let Some((_, stop)) = self.flush {
            self.book_flush(stop);
        }
        if let Some(finished) = self.finished {
            self.thread.padding = self
                .thread
                .padding
                .map(|(node, _)| (node, self.clock.now - finished));
        }
        if ending.truncated && self.clock.first.is_some() {
            self.note_fault(Fault::TruncatedEvents, 0, Subject::None);
        } else if ending.truncated {
            self.thread.severities.faults.note(Fault::TruncatedEvents);
        }
        self.close_all(ending.truncated);
        if let (Some(timeline), false) = (&mut self.timeline, self.is_master) {
            timeline.discard(&mut self.thread.records);
        }
        let faults = &mut self.thread.severities.faults;
        faults.add(Fault::MissingEvents, ending.missing.into(), 0);
        faults.add(Fault::UnknownRecords, ending.unknown_records, 0);
        self.thread.records.park();
        self.thread.tree.stop_growing();
    }
}

impl<'a> Scanner<'a> {
    pub fn new(location: LocationId, forks: &Forks, settings: &'a Settings<'a>) -> Self {
        let layout = settings.layout;
        let mut tree = LocalTree::default();
        let kind = layout.system[location].kind;
        let current = match kind {
            LocationKind::Accelerator => tree.heading(Artificial::Kernels.region(layout), layout),
            LocationKind::Metric => tree.heading(Artificial::ProcessMetrics.region(layout), layout),
            _ => TOP,
        };
        let is_thread = kind == LocationKind::Thread;
        let is_master = layout.master_of(layout.process_of(location)) == location;
        let may_call_mpi =
            is_master || !settings.assumptions.has(Assumption::OnlyMastersSynchronise);
        Self {
            clock: Clock::new(settings.window),
            current,
            thread: Thread {
                tree,
                severities: Severities::new(location),
                records: Records::new(&settings.store),
                span: None,
                padding: None,
                calls_mpi_in_teams: false,
                has_led: false,
                has_finalized: false,
                keeps_calls: settings.keeps_records && may_call_mpi,
                paused_at: Some(Frontier::default()),
                old_requests: Default::default(),
                journal: settings.journal.as_ref().map(Journal::new),
                critical_path: None,
            },
            timeline: (settings.root_causes && is_thread).then(Box::default),
            layout,
            is_master,
            limit: u64::MAX,
            pause_at: u32::MAX,
            mpi: MpiState::new(layout),
            teams: Teams::new(forks, is_thread),
            tasks: Tasks::default(),
            counters: Counters::new(layout, is_thread),
            files: Files::default(),
            flush: None,
            booked_flush: None,
            finished: None,
            settings,
        }
    }

    pub fn into_thread(mut self) -> Thread {
        let off = self.layout.measurement_off;
        for (id, node) in (0..).zip(&self.thread.tree.nodes) {
            let is_off = self.settings.drops_measurement_off && node.region == off;
            if !node.kind.is_timeless() && !is_off {
                self.thread.severities.add(Metric::Time, id, node.time);
                self.thread.severities.add(Metric::Visits, id, node.visits);
            }
        }
        self.finish_counters();
        self.thread.paused_at = None;
        self.thread.span = (self.clock.first).map(|first| (first, self.clock.latest()));
        self.thread
    }

    pub fn enter(&mut self, region: RegionId) {
        let child = self.thread.tree.child(self.current, region, self.layout);
        self.enter_at(child, self.clock.now);
    }

    /// Passes the time up to `now`, and enters a child of the current call path.
    #[inline(always)]
    pub(super) fn enter_at(&mut self, child: NodeId, now: Ticks) {
        let parent = self.current;
        let Node {
            kind, region, time, ..
        } = *self.visit(child, now);
        self.current = child;
        self.charge(parent, now);
        match kind {
            _ if kind.is_plain() => {}
            Kind::Barrier(_) => self.enter_barrier(),
            Kind::Parallel => self.enter_parallel(region),
            Kind::Mpi(call) => self.enter_mpi(call, time),
            Kind::Task => self.tasks.name(region),
            _ => {}
        }
    }

    /// Likewise for one that is known to be plain.
    #[inline(always)]
    pub(super) fn enter_plain(&mut self, child: NodeId, now: Ticks) {
        self.visit(child, now);
        let parent = std::mem::replace(&mut self.current, child);
        self.charge(parent, now);
    }

    /// Begins a visit that is booked only at its end. Returns the time that the caller has gained.
    #[inline(always)]
    pub(super) fn begin_whole_visit(&mut self, now: Ticks) -> Ticks {
        self.charge(self.current, now);
        now - std::mem::replace(&mut self.clock.now, now)
    }

    /// Gives a child such a visit, which has lasted until now.
    #[inline(always)]
    pub(super) fn count_whole_visit(&mut self, child: NodeId, entered: Ticks) {
        let (length, counting) = (self.clock.now - entered, self.clock.counting);
        let node = &mut self.thread.tree[child];
        (node.visits, node.time) = (node.visits + counting, node.time.wrapping_add(length));
    }

    /// Passes the time up to `now`, and counts a visit of a child that begins then.
    #[inline(always)]
    pub(super) fn visit(&mut self, child: NodeId, now: Ticks) -> &Node {
        // All is read before the first write, which the compiler would take to change it.
        let (nodes, counting) = (&mut self.thread.tree.nodes[..], self.clock.counting);
        let (parent, passed) = (
            self.current as usize,
            now - std::mem::replace(&mut self.clock.now, now),
        );
        nodes[parent].time = nodes[parent].time.wrapping_add(passed);
        let node = &mut nodes[child as usize];
        (node.visits, node.entered) = (node.visits + counting, now);
        node
    }

    /// Leaves the current region.
    #[inline(never)]
    pub fn leave(&mut self) {
        self.leave_at(self.clock.now);
    }

    /// Passes the time up to `now`, and leaves then.
    #[inline(always)]
    pub(super) fn leave_at(&mut self, now: Ticks) {
        let node = self.current;
        let Node {
            kind,
            parent,
            time,
            entered,
            ..
        } = *self.pass_time(now);
        match kind {
            _ if kind.is_plain() => {}
            Kind::Barrier(_) => self.leave_barrier(entered),
            Kind::File => self.leave_file_call(),
            Kind::Mpi(call) => self.leave_mpi(call, time),
            _ => {}
        }
        self.charge(node, now);
        self.current = parent;
        if matches!(kind, Kind::Parallel) {
            self.leave_parallel(node);
        }
    }

    #[cold]
    fn leave_out_of_turn(&mut self, region: RegionId) {
        self.note_fault(Fault::BadNesting, 0, Subject::Left(region));
        let upwards = |&node: &NodeId| Some(self.thread.tree[node].parent);
        let depth = std::iter::successors(Some(self.current), upwards)
            .take(SEARCHED_FRAMES)
            .take_while(|&node| !self.thread.tree[node].kind.is_timeless())
            .position(|node| self.thread.tree[node].region == region);
        for _ in 0..depth.map_or(0, |inner| inner + 1) {
            self.leave();
        }
    }

    /// Notes a fault of the present time and call path.
    #[cold]
    fn note_fault(&mut self, kind: Fault, size: Ticks, subject: Subject) {
        let place = (self.clock.latest(), self.current);
        self.thread
            .severities
            .faults
            .add_at(kind, size, place, subject);
    }

    /// Leaves regions up to `node`, or else up to the anchor. Each that is open is a `fault`.
    pub fn close_up_to(&mut self, node: NodeId, fault: Option<Fault>) {
        while self.current != node && !self.thread.tree[self.current].kind.is_timeless() {
            if let Some(fault) = fault
                && self.thread.tree[self.current].region != self.layout.measurement_off
            {
                self.note_fault(fault, 0, Subject::None);
            }
            self.leave();
        }
    }

    fn close_all(&mut self, truncated: bool) {
        // A cut-off stream is reported as that, and its open regions are no news.
        let fault = (!truncated).then_some(Fault::UnclosedRegions);
        loop {
            self.complete_task(fault);
            self.close_up_to(TOP, fault);
            if !self.end_team() {
                break;
            }
        }
    }

    #[inline(never)]
    fn rare_event(&mut self, event: Event) {
        match event {
            Event::Cancel { request } => self.cancel(request),
            Event::Probe(message) => self.mpi.requests.name_probed(message),
            Event::PostCollective { request } => self.post_collective(request),
            Event::CompleteCollective {
                request,
                collective,
            } => self.complete_collective(request, collective),
            Event::Polling => self.block_in_test(),
            Event::GroupSync {
                window,
                peer,
                has_level,
            } => self.synchronise_group(window, peer, has_level),
            Event::LockWindow {
                window,
                target,
                is_exclusive,
            } => self.lock_window(window, target, is_exclusive),
            Event::UnlockWindow { window, target } => self.unlock_window(window, target),
            Event::ThreadBegin if !self.is_master && self.current == TOP => {
                let threads = Artificial::Threads.region(self.layout);
                self.current = self.thread.tree.heading(threads, self.layout);
            }
            Event::TaskSwitch(task) => self.switch_task(task),
            Event::TaskComplete => self.complete_task(Some(Fault::BadNesting)),
            Event::Acquire(lock) => self.use_lock(lock, self.current),
            Event::Release(lock) => self.use_lock(lock, NONE),
            Event::File(file) => self.use_file(file),
            Event::Transfer { kind, bytes } => {
                self.count(transfer_metric(kind), bytes);
                self.move_file_bytes(kind, bytes);
            }
            Event::Flush { stop } => {
                self.flush = Some((self.clock.latest(), stop));
                self.clock.set_alarm_after(self.clock.latest());
            }
            Event::Measurement(on) => self.switch_measurement(on),
            Event::Finish => {
                self.finished = Some(self.clock.now);
                self.clock.set_alarm_after(self.clock.latest());
            }
            _ => {}
        }
    }

    fn switch_measurement(&mut self, on: bool) {
        let off = self.layout.measurement_off;
        match (on, self.thread.tree[self.current].region == off) {
            (true, true) => self.leave(),
            (false, false) => self.enter(off),
            _ => {}
        }
    }

    /// Adds to a count of the current call path, inside the window.
    #[inline]
    pub fn count(&mut self, metric: Metric, amount: u64) {
        (self.thread.severities).add(metric, self.current, amount * self.clock.counting);
    }

    /// Gives the timeline's time since the previous enter or leave to `node`.
    #[inline(always)]
    pub fn charge(&mut self, node: NodeId, now: Ticks) {
        if let Some(timeline) = &mut self.timeline {
            timeline.charge(node, now, &mut self.thread.records);
        }
    }

    /// Logs a call, and cuts the timeline at the previous enter or leave.
    #[inline(always)]
    pub fn log_call(&mut self, node: NodeId, enter: Ticks, work: Ticks) -> u32 {
        if let Some(timeline) = &mut self.timeline {
            timeline.cut(node, 0, &mut self.thread.records);
        }
        self.push_call(node, enter, work)
    }

    #[inline(always)]
    pub fn push_call(&mut self, node: NodeId, enter: Ticks, work: Ticks) -> u32 {
        self.thread.records.calls.push(Call {
            enter,
            leave: self.clock.now,
            work,
            node,
            wait: NONE,
        })
    }

    /// Handles the first event, the window's edges, flushes and faulty timestamps.
    #[cold]
    fn advance_carefully(&mut self, time: Ticks) {
        let is_first = self.clock.first.is_none();
        let time = self.clock.checked(time).unwrap_or_else(|(held, step)| {
            self.note_fault(Fault::TimeBackwards, step, Subject::Stamps([held, time]));
            held
        });
        if let (Some(timeline), true) = (&mut self.timeline, is_first) {
            timeline.since = self.clock.now;
        }
        if let Some((start, stop)) = self.flush
            && time > start
        {
            self.book_flush(stop.min(time));
        }
        if self.finished.is_some() && self.thread.padding.is_none() {
            self.thread.padding = Some((self.current, 0));
        }
        self.move_to(time);
        if let Some((start, _)) = self.flush {
            self.clock.set_alarm_after(start);
        }
    }

    fn move_to(&mut self, time: Ticks) {
        let was_counting = self.clock.counting;
        let node = &mut self.thread.tree[self.current];
        node.time = node.time.wrapping_add(self.clock.move_to(time));
        if self.clock.counting != was_counting {
            self.end_steady();
        }
    }

    fn book_flush(&mut self, stop: Ticks) {
        self.flush = None;
        let (start, counting) = (self.clock.now, self.clock.counting);
        self.enter(Artificial::Flush.region(self.layout));
        let stop = self.clock.checked(stop).unwrap_or_else(|(held, _)| held);
        self.move_to(stop);
        self.booked_flush = Some((self.current, self.clock.now));
        self.leave();
        if counting == 1 {
            let (length, place) = (self.clock.now - start, (start, self.current));
            (self.thread.severities.faults).add_at(Fault::Flushes, length, place, Subject::None);
        }
    }
}

fn transfer_metric(transfer: Transfer) -> Metric {
    match transfer {
        Transfer::Put => Metric::BytesPut,
        Transfer::Get => Metric::BytesGot,
        Transfer::FileRead => Metric::BytesRead,
        Transfer::FileWrite => Metric::BytesWritten,
    }
}
