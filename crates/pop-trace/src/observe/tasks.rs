//! The length of each task, which a profile only has as a sum.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{ByNode, is_thread};
use crate::run::{Run, Usage};
use crate::scan::{Kind, NodeId, Observer, Transition};
use crate::source::{Event, Layout, RegionId, TaskId, Ticks};
use crate::{Options, Result, Trace};

/// For each task construct by name, how many tasks took from 2^k to 2^(k+1) nanoseconds, by k.
///
/// A task's length is its own useful time: without the time in which it is suspended, waits or
/// creates other tasks. A task that ends on another thread than it began on is left out.
pub fn task_lengths(
    trace: &Trace,
    options: &Options,
) -> Result<BTreeMap<String, BTreeMap<u32, u64>>> {
    let source = trace.source();
    let layout = source.layout();
    let new = || TaskObserver {
        layout,
        roles: ByNode::default(),
        running: None,
        open: Vec::new(),
        suspended: FxHashMap::default(),
        lengths: FxHashMap::default(),
    };
    let observer = |location| is_thread(layout, location).then(|| Box::new(new()));
    let (_, observers) = Run::scan(
        source,
        trace.path(),
        options,
        Usage::Discard,
        None,
        observer,
    )?;
    let mut constructs: BTreeMap<String, BTreeMap<u32, u64>> = BTreeMap::new();
    for ((region, power), count) in observers.into_iter().flatten().flat_map(|it| it.lengths) {
        let histogram = constructs.entry(layout.region(region).name.clone());
        *histogram.or_default().entry(power).or_default() += count;
    }
    Ok(constructs)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Task,
    Work,
    Other,
}

struct TaskObserver<'a> {
    layout: &'a Layout,
    roles: ByNode<Role>,
    running: Option<TaskId>,
    /// The open tasks with their time so far. Where the trace has no task switches, they nest.
    open: Vec<(NodeId, Ticks)>,
    suspended: FxHashMap<Option<TaskId>, Vec<(NodeId, Ticks)>>,
    lengths: FxHashMap<(RegionId, u32), u64>,
}

impl Observer for TaskObserver<'_> {
    fn observe(&mut self, step: &Transition) {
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
                    let key = (region, nanoseconds.max(1).ilog2());
                    *self.lengths.entry(key).or_default() += 1;
                }
            }
            Event::TaskSwitch(task) => {
                let open = std::mem::take(&mut self.open);
                if !open.is_empty() {
                    self.suspended.insert(self.running, open);
                }
                self.running = (task.generation > 0).then_some(task);
                self.open = self.suspended.remove(&self.running).unwrap_or_default();
            }
            Event::TaskComplete => {
                self.running = None;
                self.open = self.suspended.remove(&None).unwrap_or_default();
            }
            _ => {}
        }
    }
}
