//! Sampled and unwound call stacks as enters and leaves.

use otf2_lite::{CallingContextRef, Definitions};

use super::dictionary::Dictionary;
use crate::source::{Event, RegionId};

/// A deeper stack is taken for a cycle in the definitions.
const DEEPEST: usize = 1 << 20;

/// The frames that calling contexts have opened on one location, outermost first.
#[derive(Debug, Default)]
pub(super) struct Frames {
    open: Vec<Frame>,
    scratch: Vec<Frame>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub region: RegionId,
    pub line: u32,
}

impl Frames {
    /// Makes `context` the innermost frame. Of its stack, the innermost `distance - 1` frames are
    /// new even where they look like the old ones. Fails for a context that is not defined.
    pub fn move_to(
        &mut self,
        context: CallingContextRef,
        distance: u32,
        (definitions, dictionary): (&Definitions, &Dictionary),
        mut emit: impl FnMut(Event),
    ) -> Option<Frame> {
        self.scratch.clear();
        let mut next = context;
        while next.defined().is_some() {
            let given = definitions
                .calling_context(next)
                .filter(|_| self.scratch.len() < DEEPEST)?;
            let source = definitions.source_code_location(given.source_code_location);
            self.scratch.push(Frame {
                region: dictionary.region(given.region)?,
                line: source.map_or(0, |source| source.line_number),
            });
            next = given.parent;
        }
        let new = (distance.saturating_sub(1) as usize).min(self.scratch.len());
        let old = self.scratch[new..].iter().rev();
        // A frame that made progress has a new context for its new line, but the same region.
        let same = |(new, old): &(&Frame, &Frame)| new.region == old.region;
        let kept = old.zip(&self.open).take_while(same).count();
        self.leave_down_to(kept, &mut emit);
        let stack = self.scratch.iter().rev();
        (stack.clone().skip(kept)).for_each(|frame| emit(Event::Enter(frame.region)));
        self.open.clear();
        self.open.extend(stack);
        self.open.last().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn leave_innermost(&mut self, mut emit: impl FnMut(Event)) {
        self.leave_down_to(self.open.len().saturating_sub(1), &mut emit);
    }

    pub fn leave_all(&mut self, mut emit: impl FnMut(Event)) {
        self.leave_down_to(0, &mut emit);
    }

    fn leave_down_to(&mut self, depth: usize, emit: &mut impl FnMut(Event)) {
        (self.open.drain(depth..).rev()).for_each(|frame| emit(Event::Leave(frame.region)));
    }
}
