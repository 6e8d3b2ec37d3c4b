//! The scanner's part for MPI calls: their nesting, their time and their records.

use super::NodeId;
use super::kind::MpiCall;
use super::records::Kept;
use super::requests::Requests;
use super::scanner::Scanner;
use super::signals::Signals;
use super::unrecorded::Unrecorded;
use crate::source::{Layout, Ticks};
use crate::store::NONE;

#[derive(Debug)]
pub(super) struct MpiState {
    /// The exclusive time of all MPI calls so far, file I/O aside.
    pub time: Ticks,
    /// How many MPI calls are open. Those inside the outermost are part of it.
    depth: u32,
    outermost: OpenCall,
    pub requests: Requests,
    pub collective_begin: Option<Ticks>,
    pub has_initialised: bool,
    /// Whether a test has been entered that may begin a run of them.
    pub is_testing: bool,
    pub signals: Signals,
    pub unrecorded: Unrecorded,
}

impl MpiState {
    pub fn new(layout: &Layout) -> Self {
        Self {
            time: 0,
            depth: 0,
            outermost: OpenCall::default(),
            requests: Requests::default(),
            collective_begin: None,
            has_initialised: false,
            is_testing: false,
            signals: Signals::default(),
            unrecorded: Unrecorded::new(layout),
        }
    }

    /// The kind of the outermost open call.
    #[inline(always)]
    pub fn open_kind(&self) -> MpiCall {
        match self.depth {
            0 => MpiCall::Other,
            _ => self.outermost.kind,
        }
    }

    /// When the outermost open call began.
    #[inline(always)]
    pub fn call_entered(&self) -> Option<Ticks> {
        (self.depth > 0).then_some(self.outermost.entered)
    }

    /// Whether no call is open, and none may hide a wait.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.depth == 0 && !self.unrecorded.is_suspected()
    }

    /// See [`Call::work`](super::records::Call::work).
    #[inline(always)]
    pub fn work_until(&self, enter: Ticks) -> Ticks {
        enter.saturating_sub(self.time)
    }

    /// Whether the open call is a collective by itself, whatever its events say.
    #[inline(always)]
    pub fn is_in_init_or_finalize(&self) -> bool {
        matches!(self.open_kind(), MpiCall::Init | MpiCall::Finalize)
    }

    /// Whether nothing but requests can change a record so far, or refer to one.
    pub fn is_at_rest(&self) -> bool {
        self.depth == 0 && !self.requests.has_probes() && self.signals.is_at_rest()
    }
}

#[derive(Debug)]
struct OpenCall {
    kind: MpiCall,
    node: NodeId,
    /// Its record, from when an event has needed one until it ends.
    call: u32,
    entered: Ticks,
    /// The node's time when the call began.
    time_before: Ticks,
}

impl Default for OpenCall {
    fn default() -> Self {
        Self {
            kind: MpiCall::Other,
            node: NONE,
            call: NONE,
            entered: 0,
            time_before: 0,
        }
    }
}

/// The call that an event belongs to.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub call: u32,
    pub node: NodeId,
    pub entered: Ticks,
}

impl Scanner<'_> {
    /// What the time would be if no MPI call had taken any. `None` for a worker without such calls.
    pub fn work(&self) -> Option<Ticks> {
        let takes_part = self.is_master || self.thread.records.has_mpi_calls();
        takes_part.then(|| self.mpi.work_until(self.clock.now))
    }

    /// Takes the time that the call path has so far, as does `leave_mpi`.
    #[inline(never)]
    pub(super) fn enter_mpi(&mut self, kind: MpiCall, time_before: Ticks) {
        self.mpi.depth += 1;
        if self.mpi.depth > 1 {
            return;
        }
        self.mpi.outermost = OpenCall {
            kind,
            node: self.current,
            call: NONE,
            entered: self.clock.now,
            time_before,
        };
        if !kind.is_ordinary() {
            self.begin_rare_call(kind);
        }
    }

    /// Books an ordinary call that was never opened, and has ended. Returns `false` if a pause may be
    /// due, or the next call may hide a wait.
    #[inline(always)]
    pub(super) fn book_whole_call(
        &mut self,
        Site { node, entered, .. }: Site,
        has_record: bool,
    ) -> bool {
        let (length, work) = (self.clock.now - entered, self.mpi.work_until(entered));
        self.count_whole_visit(node, entered);
        self.mpi.time += length;
        if !has_record {
            if length > self.mpi.unrecorded.noticeable {
                self.look_for_records(self.thread.tree.mpi_call(node), node, length, false);
            }
            self.charge(node, self.clock.now);
            return self.mpi.is_idle();
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.cut(node, length, &mut self.thread.records);
            timeline.since = self.clock.now;
        }
        self.push_call(node, entered, work) + 1 < self.pause_at
    }

    /// Opens such a call after all, as it holds an event that is not ordinary.
    #[inline(never)]
    pub(super) fn leave_call_open(&mut self, Site { node, entered, .. }: Site, has_record: bool) {
        let call = has_record.then(|| self.log_call_since(node, entered));
        self.current = node;
        let (kind, time_before) = (self.thread.tree.mpi_call(node), self.thread.tree[node].time);
        self.thread.tree[node].entered = entered;
        self.count_whole_visit(node, entered);
        self.mpi.depth = 1;
        self.mpi.outermost = OpenCall {
            kind,
            node: self.current,
            call: call.unwrap_or(NONE),
            entered,
            time_before,
        };
    }

    #[cold]
    fn begin_rare_call(&mut self, kind: MpiCall) {
        match kind {
            MpiCall::Probe => self.mpi.requests.last_probe = Some(self.call()),
            MpiCall::Test | MpiCall::TestProbe => self.mpi.is_testing = true,
            // Any call of an epoch can be the one that waits for the window.
            MpiCall::Window(_) if self.mpi.signals.is_in_epoch() => _ = self.call(),
            _ => {}
        }
    }

    /// Makes the open test or probe a blocking one.
    pub(super) fn block_in_test(&mut self) {
        match self.mpi.open_kind() {
            MpiCall::TestProbe => self.begin_rare_call(MpiCall::Probe),
            _ => self.mpi.outermost.kind = MpiCall::Polling,
        }
    }

    #[inline(never)]
    pub(super) fn leave_mpi(&mut self, kind: MpiCall, time: Ticks) {
        let is_usual = self.mpi.depth == 1 && self.mpi.outermost.node == self.current;
        match kind {
            MpiCall::Init | MpiCall::Finalize | MpiCall::FileIo => self.leave_rare_mpi(kind),
            _ if !is_usual => self.leave_rare_mpi(kind),
            _ => self.end_call(time),
        }
    }

    #[cold]
    fn leave_rare_mpi(&mut self, kind: MpiCall) {
        if kind == MpiCall::FileIo {
            self.leave_file_call();
        }
        if self.mpi.depth > 1 {
            self.mpi.depth -= 1;
            return;
        }
        if matches!(kind, MpiCall::Init | MpiCall::Finalize) {
            self.meet_the_world(kind);
        }
        let open = &self.mpi.outermost;
        match open.kind {
            _ if self.mpi.depth == 0 => {}
            MpiCall::FileIo => self.end_call(open.time_before),
            _ => self.end_call(self.thread.tree[open.node].time),
        }
    }

    /// Ends the outermost call. What its node has gained up to `time` is MPI's.
    #[inline(always)]
    fn end_call(&mut self, time: Ticks) {
        let open = &mut self.mpi.outermost;
        let length = self.clock.now - open.entered;
        let own = time.wrapping_sub(open.time_before).min(length);
        let call = std::mem::replace(&mut open.call, NONE);
        let (kind, node) = (open.kind, open.node);
        (self.mpi.depth, self.mpi.time) = (0, self.mpi.time + own);
        let unrecorded = &self.mpi.unrecorded;
        if unrecorded.is_suspected()
            || (call == NONE && (own > unrecorded.noticeable || !kind.is_ordinary()))
        {
            self.look_for_records(kind, node, own, call != NONE);
        }
        if call != NONE {
            self.thread.records.calls.get_mut(call).leave = self.clock.now;
            if kind == MpiCall::Polling {
                self.thread.records.polls.push(call);
            }
            if own < length {
                self.keep(call, length - own);
            }
        }
    }

    #[cold]
    fn keep(&mut self, call: u32, ticks: Ticks) {
        self.thread.records.kept.push(Kept { ticks, call });
    }

    /// The record of the call that the present event belongs to.
    #[inline(always)]
    pub(super) fn call(&mut self) -> u32 {
        let OpenCall {
            node,
            call,
            entered,
            ..
        } = self.mpi.outermost;
        if call != NONE {
            return call;
        }
        if self.mpi.depth == 0 {
            return self.log_empty_call();
        }
        self.mpi.outermost.call = self.log_call_since(node, entered);
        self.mpi.outermost.call
    }

    #[inline(always)]
    pub(super) fn site(&mut self) -> Site {
        let (node, entered) = match self.mpi.depth {
            0 => (self.current, self.clock.now),
            _ => (self.mpi.outermost.node, self.mpi.outermost.entered),
        };
        Site {
            call: self.call(),
            node,
            entered,
        }
    }

    /// An event outside any MPI call gets one of no length, in which nothing can wait.
    #[cold]
    fn log_empty_call(&mut self) -> u32 {
        self.log_call_since(self.current, self.clock.now)
    }

    #[inline(always)]
    pub(super) fn log_call_since(&mut self, node: NodeId, enter: Ticks) -> u32 {
        self.log_call(node, enter, self.mpi.work_until(enter))
    }
}
