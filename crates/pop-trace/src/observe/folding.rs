//! The instances of a region, with the samples that fell into them.

use compile_once::vec_of;

use super::{ByNode, is_thread};
use crate::observe::bursts::{LocalSite, Recorder, Stretches, assemble};
use crate::run::{Run, Usage};
use crate::scan::{NodeId, Observer, Transition};
use crate::source::Event;
use crate::store::Store;
use crate::{Options, Result, Trace};

/// Every outermost visit of the region with this name, with its counts and samples.
///
/// Left out are visits that the window or a task switch cuts, and those that only samples reveal,
/// since their ends are unknown. A count is known only if its counter was read at both ends.
pub fn instances(trace: &Trace, options: &Options, name: &str) -> Result<Stretches> {
    let mut options = options.clone();
    let store = Store::split_off(&mut options.memory, 2);
    let source = trace.source();
    let layout = source.layout();
    let new = || InstanceObserver {
        name,
        recorder: Recorder::new(layout, true, &store),
        is_wanted: ByNode::default(),
        open: None,
        read_at_begin: Vec::new(),
    };
    let observer = |location| is_thread(layout, location).then(|| Box::new(new()));
    let (run, observers) = Run::scan(
        source,
        trace.path(),
        &options,
        Usage::Discard,
        None,
        observer,
    )?;
    let mut recorders = vec_of(observers.into_iter().flatten().map(|it| it.recorder));
    recorders.iter_mut().for_each(Recorder::discard);
    Ok(assemble(&run, recorders, store))
}

struct InstanceObserver<'a> {
    name: &'a str,
    recorder: Recorder<'a>,
    is_wanted: ByNode<bool>,
    /// The call path of the open visit, even if that is not being recorded.
    open: Option<NodeId>,
    read_at_begin: Vec<bool>,
}

impl Observer for InstanceObserver<'_> {
    fn observe(&mut self, step: &Transition) {
        let (layout, recorder) = (self.recorder.layout, &mut self.recorder);
        self.is_wanted.update(step, |_, region| {
            let region = region.map(|region| layout.region(region));
            region.is_some_and(|it| it.name == self.name && it.paradigm != "sampling")
        });
        recorder.watch(step);
        match step.event {
            Event::Counter { counter, bits } => {
                let counts = recorder.begin.is_some_and(|begin| begin < step.to);
                recorder.read(counter, bits, step.to, counts);
                if recorder.begin == Some(step.to) {
                    self.read_at_begin = vec_of(recorder.read_at(step.to));
                }
            }
            Event::Enter(_) if self.open.is_none() && self.is_wanted.get(step.after) => {
                self.open = Some(step.after);
                recorder.begin = step.is_in_window.then_some(step.to);
                self.read_at_begin.clear();
                self.read_at_begin.extend(recorder.read_at(step.to));
            }
            Event::Leave(_) if self.open == Some(step.during) && step.after != step.during => {
                self.close(step);
            }
            Event::Sample { .. } if recorder.begin == Some(step.to) => recorder.discard(),
            Event::TaskSwitch(_) => {
                recorder.discard();
                self.open = None;
            }
            _ => {}
        }
    }
}

impl InstanceObserver<'_> {
    fn close(&mut self, step: &Transition) {
        self.open = None;
        let is_whole = |&begin: &u64| begin < step.to && step.is_in_window;
        let Some(begin) = self.recorder.begin.filter(is_whole) else {
            return self.recorder.discard();
        };
        let read_at_end = vec_of(self.recorder.read_at(step.to));
        for (counter, at_end) in read_at_end.into_iter().enumerate() {
            if !at_end || self.read_at_begin.get(counter) != Some(&true) {
                self.recorder.forget(counter);
            }
        }
        let site = LocalSite::within(step.during);
        self.recorder.close(begin, step.to, site);
    }
}
