//! The scanner's part for OpenMP tasks.
//!
//! A task's regions lie under `TASKS`. Its time is booked a second time on a stub: a child, named
//! after the task, of the call path where the thread's implicit task stands.

use rustc_hash::FxHashMap;

use super::NodeId;
use super::scanner::Scanner;
use crate::DiagnosticKind as Fault;
use crate::source::{Artificial, RegionId, TaskId, Ticks};

#[derive(Debug, Default)]
pub(super) struct Tasks {
    /// `None` while the implicit task runs.
    pub running: Option<Running>,
    /// The time in explicit tasks so far.
    pub time: Ticks,
    /// Where each stands, and its first region.
    suspended: FxHashMap<TaskId, (NodeId, Option<RegionId>)>,
    pub heading: Option<NodeId>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Running {
    id: TaskId,
    region: Option<RegionId>,
    since: Ticks,
    /// Where the implicit task stands.
    implicit: NodeId,
}

impl Tasks {
    pub fn name(&mut self, region: RegionId) {
        if let Some(task) = &mut self.running {
            task.region.get_or_insert(region);
        }
    }
}

impl Scanner<'_> {
    pub(super) fn switch_task(&mut self, id: TaskId) {
        if let Some(task) = self.tasks.running {
            let state = (self.current, task.region);
            self.tasks.suspended.insert(task.id, state);
            self.stop_task(0);
        }
        if id.generation == 0 {
            return;
        }
        let (node, region) = match self.tasks.suspended.remove(&id) {
            Some(state) => state,
            None => (self.tasks_heading(), None),
        };
        self.tasks.running = Some(Running {
            id,
            region,
            since: self.clock.now,
            implicit: std::mem::replace(&mut self.current, node),
        });
    }

    /// Ends the running task, if any. Each of its regions that is still open is a `fault`.
    pub(super) fn complete_task(&mut self, fault: Option<Fault>) {
        if self.tasks.running.is_none() {
            return;
        }
        let heading = self.tasks_heading();
        self.close_up_to(heading, fault);
        self.stop_task(self.clock.counting);
    }

    /// The stub of the running task.
    pub(super) fn stub(&mut self) -> Option<NodeId> {
        let task = self.tasks.running?;
        Some(
            self.thread
                .tree
                .child(task.implicit, task.region?, self.layout),
        )
    }

    fn stop_task(&mut self, visits: u64) {
        let stub = self.stub();
        let Some(task) = self.tasks.running.take() else {
            return;
        };
        let ticks = self.clock.now - task.since;
        let node = &mut self.thread.tree[stub.unwrap_or(task.implicit)];
        node.time = node.time.wrapping_add(ticks);
        node.visits += stub.map_or(0, |_| visits);
        self.tasks.time = self.tasks.time.saturating_add(ticks);
        self.current = task.implicit;
    }

    fn tasks_heading(&mut self) -> NodeId {
        let (tree, layout) = (&mut self.thread.tree, self.layout);
        let add = || tree.heading(Artificial::Tasks.region(layout), layout);
        *self.tasks.heading.get_or_insert_with(add)
    }
}
