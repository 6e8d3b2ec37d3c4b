//! The length of each task, which a profile only has as a sum.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{ByNode, Follower, is_thread};
use crate::run::Run;
use crate::scan::{Kind, NodeId, Transition};
use crate::source::{Event, Layout, RegionId, Source, TaskId, Ticks, with_source};
use crate::{Options, Result, Trace};

/// For each task construct by name, how many tasks took from 2^k to 2^(k+1) nanoseconds, by k.
///
/// A task's length is its own useful time: without the time in which it is suspended, waits or
/// creates other tasks. A task that ends on another thread than it began on is left out.
pub fn task_lengths(
    trace: &Trace,
    options: &Options,
) -> Result<BTreeMap<String, BTreeMap<u32, u64>>> {
    with_source!(trace, |source| {
        let layout = source.layout();
        let follower = |location| match is_thread(layout, location) {
            true => Follower::Tasks(Box::new(TaskObserver {
                layout,
                roles: ByNode::default(),
                running: None,
                open: Vec::new(),
                suspended: FxHashMap::default(),
                lengths: FxHashMap::default(),
            })),
            false => Follower::Nobody,
        };
        let (_, followers) = Run::scan(source, trace.path(), options, None, follower)?;
        let mut constructs: BTreeMap<String, BTreeMap<u32, u64>> = BTreeMap::new();
        for follower in followers {
            let Follower::Tasks(observer) = follower else {
                continue;
            };
            for ((region, power), count) in observer.lengths {
                let histogram = constructs.entry(layout.region(region).name.clone());
                *histogram.or_default().entry(power).or_default() += count;
            }
        }
        Ok(constructs)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Task,
    Work,
    Other,
}

pub(crate) struct TaskObserver<'a> {
    layout: &'a Layout,
    roles: ByNode<Role>,
    running: Option<TaskId>,
    /// The open tasks with their time so far. Where the trace has no task switches, they nest.
    open: Vec<(NodeId, Ticks)>,
    suspended: FxHashMap<Option<TaskId>, Vec<(NodeId, Ticks)>>,
    lengths: FxHashMap<(RegionId, u32), u64>,
}

impl TaskObserver<'_> {
    pub fn observe(&mut self, step: &Transition) {
        self.roles.update(step, |node, region| {
            match region.map(|id| self.layout.region(id)) {
                Some(region) if region.is_task() || step.tree[node].kind == Kind::Task => {
                    Role::Task
                }
                Some(region) if region.class().is_useful() && !region.is_task_creation() => {
                    Role::Work
                }
                _ => Role::Other,
            }
        });
        if let Some((_, ticks)) = self.open.last_mut()
            && self.roles.get(step.during) != Role::Other
        {
            *ticks += step.to - step.from;
        }
        match step.event {
            Event::Enter(_) if self.roles.get(step.after) == Role::Task => {
                self.open.push((step.after, 0))
            }
            Event::Leave(region) => {
                let ended = self.open.pop_if(|(node, _)| *node == step.during);
                if let Some((_, ticks)) = ended.filter(|&(_, ticks)| ticks > 0 || step.is_in_window)
                {
                    let nanoseconds = u128::from(ticks) * 1_000_000_000;
                    let nanoseconds = nanoseconds / u128::from(self.layout.ticks_per_second);
                    *self
                        .lengths
                        .entry((region, nanoseconds.max(1).ilog2()))
                        .or_default() += 1;
                }
            }
            Event::TaskSwitch(task) => self.switch_to((task.generation > 0).then_some(task)),
            Event::TaskComplete => {
                self.running = None;
                self.open = self.suspended.remove(&None).unwrap_or_default();
            }
            _ => {}
        }
    }

    fn switch_to(&mut self, task: Option<TaskId>) {
        if !self.open.is_empty() {
            self.suspended
                .insert(self.running, std::mem::take(&mut self.open));
        }
        self.running = task;
        self.open = self.suspended.remove(&task).unwrap_or_default();
    }
}
