//! Turns a thread's matched calls and its timeline into its history.

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;

use super::critical_path::Stretches;
use super::global_sync::GlobalSync;
use super::history::{History, Point};
use super::notices::{WaitNotice, WaitNotices};
use super::previous::Previous;
use super::timeline::Activities;
use crate::exchange::Packet;
use crate::scan::records::{Call, Records, Stretch};
use crate::scan::{Kind, Metric, NodeId, Settings, Thread, Wait};
use crate::source::{CommId, Layout, LocationId, ProcessId, Ticks};
use crate::store::{Lengths, Log, NONE};

/// Calls that are looked through at once.
const AT_ONCE: u32 = 128;

/// A call with its index, and how much of the timeline lies before it.
struct Place<'a> {
    call: &'a Call,
    index: u32,
    cut: u32,
}

pub(super) struct Writer<'a> {
    pub history: History,
    notices: WaitNotices,
    waits_of_calls: Lengths,
    /// Each node's call path, and each call path's first node.
    pub paths: Vec<u32>,
    firsts: FxHashMap<u32, NodeId>,
    /// On a worker: it has written all teams that its master forks before this call.
    pub reached: u32,
    latest_fork: u32,
    /// How many calls are written.
    written: u32,
    activities: Activities,
    waited: Ticks,
    /// The latest time that any wait so far was for.
    awaited: Ticks,
    open_forks: u32,
    /// The point of the latest barrier, if that was in an outermost team that it leads.
    outer_barrier: Option<u32>,
    /// The critical path ends in `MPI_Finalize`, whatever comes after it.
    has_finalized: bool,
    previous: Previous,
    /// When the window begins, until a call has ended in it, and the last point before that call.
    window_start: Ticks,
    outside: u32,
    /// When the window ends, if the writing has ended with it.
    window_end: Option<Ticks>,
    layout: &'a Layout,
}

/// Gives a process's wait notices to its threads.
pub(super) fn take_notices(
    writers: &mut [Writer],
    packets: impl IntoIterator<Item = Packet<WaitNotice>>,
) {
    let first = writers[0].history.location;
    for packet in packets {
        packet.records.consume(|&notice| {
            let writer = &mut writers[(notice.delayer - first) as usize];
            writer.notices.add(notice);
        });
    }
}

impl<'a> Writer<'a> {
    pub fn new(process: ProcessId, location: LocationId, settings: &Settings<'a>) -> Self {
        let layout = settings.layout;
        let mut history = History::new(process, location, &settings.store);
        history.on_critical_path = Stretches::if_wanted(settings);
        if layout.master_of(process) == location {
            let threads = layout.processes[process.0 as usize].threads;
            history.workers = threads.saturating_sub(1);
        }
        Self {
            history,
            notices: WaitNotices::new(&settings.store),
            waits_of_calls: Lengths::default(),
            paths: Vec::new(),
            firsts: FxHashMap::default(),
            reached: 0,
            latest_fork: 0,
            written: 0,
            activities: Activities::default(),
            waited: 0,
            awaited: 0,
            open_forks: 0,
            outer_barrier: None,
            has_finalized: false,
            previous: Previous::default(),
            window_start: settings.window.inside().start,
            outside: 0,
            window_end: None,
            layout,
        }
    }

    /// Writes those of a thread's closed calls that end by `time`, and frees their records.
    pub fn write_until(&mut self, thread: &mut Thread, closed: u32, time: Ticks) {
        self.add_nodes(thread);
        let records = &mut thread.records;
        let calls = (records.calls).range(self.written..closed.min(records.cuts.len()));
        let end = self.written + calls.take_while(|call| call.leave <= time).count() as u32;
        if self.written < end {
            self.history.roll();
            self.write(records, end);
            if !thread.keeps_calls {
                (self.waits_of_calls).discard(&mut records.waits, end..records.calls.len());
                records.calls.discard_before(end);
            }
            records.cuts.discard_before(end);
            (records.timeline).discard_before(self.history.work.stretches.len());
            self.notices.discard_before(end);
        }
        self.reached = match records.calls.try_at(end).map(|call| call.wait) {
            None => NONE,
            Some(NONE) => self.latest_fork,
            Some(wait) => (self.masters_fork(records.waits.at(wait))).unwrap_or(self.latest_fork),
        };
        records.park();
        self.notices.park();
        self.history.park();
    }

    pub fn has_written(&self, calls: u32) -> bool {
        self.written >= calls
    }

    /// Takes the work that is left, as the later calls are all at the window's `end`.
    pub fn stop(&mut self, thread: &mut Thread, end: Ticks) {
        let timeline = &mut thread.records.timeline;
        self.add_timeline(timeline, timeline.len());
        self.window_end = Some(end);
    }

    /// The call of the master, if this is the start of a team that that has forked.
    #[inline(always)]
    fn masters_fork(&self, wait: &Wait) -> Option<u32> {
        let is_masters = wait.delayer == self.layout.master_of(self.history.process).0;
        (wait.is(Metric::Fork) && is_masters).then_some(wait.delayer_call)
    }

    /// Several nodes can stand for one call path; the first takes the time of all.
    fn add_nodes(&mut self, thread: &Thread) {
        let known = self.paths.len();
        for (node, &path) in (known as NodeId..).zip(&thread.severities.paths[known..]) {
            let heir = match thread.tree[node].kind {
                Kind::Anchor => NONE,
                _ if path == NONE => NONE,
                _ => *self.firsts.entry(path).or_insert(node),
            };
            self.activities.add_node(node, heir);
            self.paths.push(path);
        }
    }

    /// Writes all that is left, and books each call path's activity. This uses up the records.
    pub fn write_rest(&mut self, thread: &mut Thread, settings: &Settings) {
        // The paths have their final numbers by now.
        (self.paths, self.firsts) = Default::default();
        self.add_nodes(thread);
        let (severities, records) = (&mut thread.severities, &mut thread.records);
        // Only threads have a timeline, so the calls of an accelerator are no points.
        self.write(records, records.cuts.len());
        let rest = records.timeline.len();
        self.add_timeline(&mut records.timeline, rest);
        *records = Records::new(&settings.store);
        self.notices = WaitNotices::new(&settings.store);

        let history = &mut self.history;
        history.due = history.points.len() - 1;
        (history.paths, self.firsts) = (std::mem::take(&mut self.paths), FxHashMap::default());
        if self.layout.master_of(history.process) == severities.location {
            history.end = thread.span.map(|span| span.1);
            let is_unwritten = thread.has_finalized && !self.has_finalized;
            history.finalizes_at = self.window_end.filter(|_| is_unwritten);
        }
        std::mem::take(&mut self.activities).book(history.workers, severities);
        history.park();
    }

    fn write(&mut self, records: &mut Records, end: u32) {
        if self.history.points.is_empty() {
            self.history.points.push(Point {
                node: NONE,
                partner: NONE,
                ..Point::zeroed()
            });
        }
        if self.window_start > 0 {
            self.skip_to_window(records, end);
        }
        self.write_calls(records, end);
    }

    /// Writes the calls that end before the window and forgets them, as they hold no time.
    fn skip_to_window(&mut self, records: &mut Records, end: u32) {
        let calls = records.calls.range(self.written..end);
        let count = calls.take_while(|it| it.leave < self.window_start).count() as u32;
        if count > 0 {
            self.write_calls(records, self.written + count);
            self.outside = self.history.points.len() - 1;
            let start = self.history.points.get_mut(self.outside);
            (start.cut, start.node) = (records.cuts.get(self.written - 1), NONE);
            (self.history.due, self.history.candidates) = (self.outside, Default::default());
            self.history.forget_settled();
        }
        if self.written < end {
            self.window_start = 0;
        }
    }

    fn write_calls(&mut self, records: &mut Records, end: u32) {
        let (cuts, timeline) = (&mut records.cuts, &mut records.timeline);
        let (mut notices, mut eventful, start) =
            (Vec::new(), [(0, 0); AT_ONCE as usize], self.written);
        self.notices.extend_to(end);
        while self.written < end {
            let first = self.written;
            let heads = self.notices.heads(first..end.min(first + AT_ONCE));
            let calls = records.calls.piece(first..first + heads.len() as u32);
            self.written += calls.len() as u32;
            for &(offset, head) in find_eventful(calls, heads, &mut eventful) {
                let (index, call) = (first + offset, &calls[offset as usize]);
                let place = Place {
                    index,
                    call,
                    cut: cuts.get(index),
                };
                if call.node == NONE {
                    self.end_serial_or_parallel(timeline, place.cut);
                    self.join();
                    continue;
                }
                notices.clear();
                if head != NONE {
                    self.notices.list(head, &mut notices);
                    self.add_causes(&place, &notices);
                }
                if call.wait != NONE {
                    let wait = records.waits.at(call.wait).longest(call);
                    self.add_wait(&place, &wait, &notices, timeline);
                }
            }
        }
        if start < end {
            self.add_timeline(timeline, cuts.get(end - 1));
        }
    }

    fn join(&mut self) {
        self.open_forks = self.open_forks.saturating_sub(1);
        let (points, candidates) = (&mut self.history.points, &mut self.history.candidates);
        let (number, is_alone) = (points.len() - 1, self.layout.processes.len() == 1);
        if is_alone
            && !self.has_finalized
            && self.open_forks == 0
            && self.outer_barrier.take() == Some(number)
            && number > self.outside
        {
            let point = points.at(number);
            let (time, delayer) = (point.time, [point.partner, point.partner_call]);
            candidates.add(GlobalSync { time, delayer }, number);
        }
    }

    /// The two differ only for a master, whose workers are idle during its serial work.
    #[inline(always)]
    fn end_serial_or_parallel(&mut self, timeline: &mut Log<Stretch>, end: u32) {
        if self.history.workers > 0 {
            self.add_timeline(timeline, end);
        }
    }

    fn add_timeline(&mut self, timeline: &mut Log<Stretch>, end: u32) {
        (self.activities).take(timeline, end, self.open_forks == 0, &mut self.history.work);
    }

    #[inline(always)]
    fn add_causes(&mut self, place: &Place, notices: &[WaitNotice]) {
        for notice in notices.iter().filter(|notice| notice.is_pairwise == 1) {
            let number = self.history.points.len();
            let (metric, waiter) = (notice.metric as u8, [notice.waiter, notice.waiter_process]);
            let since = (self.previous).meet_partner(metric, waiter, number, self.layout);
            let completion = place.call.leave.saturating_sub(notice.over) as i64;
            let point = Point {
                partner: notice.waiter,
                partner_call: notice.waiter_call,
                since: since.max(self.outside),
                waiters: 1,
                is_cause: 1,
                ..self.point(place, metric, 0, completion)
            };
            self.history.points.push(point);
        }
    }

    #[inline(always)]
    fn add_wait(
        &mut self,
        place: &Place,
        wait: &Wait,
        notices: &[WaitNotice],
        timeline: &mut Log<Stretch>,
    ) {
        let (call, number) = (place.call, self.history.points.len());
        let is_serial = self.open_forks == 0;
        let (mut work, mut delay) = (-(wait.ticks as i64), wait.ticks);
        let (mut since, mut comm, mut list) = (0, NONE, NONE);
        if wait.is_pairwise == 1 {
            let delayer = self.layout.process_of(LocationId(wait.delayer)).0;
            let partner = [wait.delayer, delayer];
            since = (self.previous).meet_partner(wait.metric, partner, number, self.layout);
        } else {
            match wait.metric() {
                Metric::NonBlockingWait => return,
                Metric::Fork => {
                    self.end_serial_or_parallel(timeline, place.cut);
                    self.open_forks += u32::from(wait.delayer == self.history.location);
                    work += (call.leave - call.enter) as i64;
                    self.previous.meet_team(number);
                    self.latest_fork = self.masters_fork(wait).unwrap_or(self.latest_fork);
                }
                Metric::ExplicitBarrier | Metric::ImplicitBarrier => {
                    (delay, since) = (wait.beyond, self.previous.meet_team(number));
                    self.outer_barrier = (self.open_forks == 1).then_some(number);
                }
                _ => {
                    self.has_finalized |= wait.is(Metric::FinalizeWait);
                    (comm, list) = (wait.comm, self.history.lists.len());
                    since = self.meet_members(call, wait, notices, number);
                }
            }
        }
        self.awaited = self.awaited.max(wait.until);
        self.waited += wait.ticks;
        let point = Point {
            delay,
            partner: wait.delayer,
            partner_call: wait.delayer_call,
            since: since.max(self.outside),
            waiters: wait.waiters,
            comm,
            list,
            is_serial: is_serial.into(),
            ..self.point(place, wait.metric, wait.ticks, wait.completion)
        };
        self.history.points.push(point);
        let own = timeline.get_mut(place.cut);
        own.ticks = own.ticks.wrapping_add(work);
    }

    /// Takes part in a collective, and returns the previous point that involves its delaying rank.
    #[inline(always)]
    fn meet_members(
        &mut self,
        call: &Call,
        wait: &Wait,
        notices: &[WaitNotice],
        number: u32,
    ) -> u32 {
        let members = (self.layout.comm(CommId(wait.comm))).map_or(&[][..], |comm| comm.members());
        let has_all = members.len() == self.layout.processes.len();
        if has_all && notices.is_empty() && self.may_be_global_sync(call, wait) {
            let (time, delayer) = (wait.until, [wait.delayer, wait.delayer_call]);
            (self.history.candidates).add(GlobalSync { time, delayer }, number);
        }
        let delayer = self.layout.process_of(LocationId(wait.delayer)).0;
        let since = self.previous.involving(delayer, self.layout);
        if wait.waiters > 0 {
            self.list_previous_points(members);
        }
        if !matches!(wait.metric(), Metric::LateBroadcast | Metric::EarlyReduce) {
            self.previous.meet(wait.comm, has_all, number);
        } else if wait.waiters > 0 {
            (notices.iter()).for_each(|it| self.previous.involve(it.waiter_process, number));
        } else {
            self.previous.involve(delayer, number);
        }
        since
    }

    #[inline(always)]
    fn may_be_global_sync(&self, call: &Call, wait: &Wait) -> bool {
        (wait.is(Metric::BarrierWait) || wait.is(Metric::WaitNxN))
            && self.open_forks == 0
            && (self.awaited < wait.until && wait.until < call.leave)
            && (wait.ticks > 0 || wait.delayer == self.history.location)
    }

    #[inline(always)]
    fn point(&self, place: &Place, metric: u8, wait: Ticks, completion: i64) -> Point {
        let length = place.call.leave - place.call.enter;
        Point {
            time: place.call.enter,
            wait,
            delay: wait,
            waited: self.waited,
            trim: (wait as i64 - length as i64).wrapping_add(completion),
            cut: place.cut,
            node: self.activities.node_for(place.call.node),
            call: place.index,
            comm: NONE,
            list: NONE,
            metric,
            is_serial: (self.open_forks == 0).into(),
            ..Point::zeroed()
        }
    }

    #[inline(never)]
    fn list_previous_points(&mut self, members: &[ProcessId]) {
        for member in members {
            let since = self.previous.involving(member.0, self.layout);
            self.history.lists.push(since.max(self.outside));
        }
    }
}

/// The offsets of the calls with a wait, a notice or a join, and their notices' heads. A branch
/// here would be unpredictable.
#[inline(never)]
fn find_eventful<'a>(
    calls: &[Call],
    heads: &[u32],
    found: &'a mut [(u32, u32); AT_ONCE as usize],
) -> &'a [(u32, u32)] {
    let mut count = 0;
    for (offset, (call, &head)) in calls.iter().zip(heads).enumerate() {
        found[count % AT_ONCE as usize] = (offset as u32, head);
        count += usize::from((call.wait & head != NONE) | (call.node == NONE));
    }
    &found[..count]
}
