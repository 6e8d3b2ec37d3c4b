//! For each call that a thread has yet to finish in a replay: how many of those it depends on have
//! come, and when the last did.

use crate::source::Ticks;
use crate::store::Pending;

#[derive(Debug, Default)]
pub(super) struct PendingDependencies {
    /// The call that the thread has stopped in, and how many have yet to tell it.
    pub call: u32,
    missing: u32,
    /// The latest time that this call was told. Once none is missing, it can end then.
    pub ready: Ticks,
    /// For later calls: how many have told them, and the latest time.
    early: Pending<(u32, Ticks)>,
}

impl PendingDependencies {
    pub fn is_blocked(&self) -> bool {
        self.missing > 0
    }

    /// Returns whether the thread had stopped for this.
    #[inline(always)]
    pub fn tell(&mut self, call: u32, time: Ticks) -> bool {
        if call == self.call && self.missing > 0 {
            (self.missing, self.ready) = (self.missing - 1, self.ready.max(time));
            return self.missing == 0;
        }
        let told = self.early.entry(call.into());
        *told = (told.0 + 1, told.1.max(time));
        false
    }

    /// When `call` can end, if all that it needs have told it. Otherwise the thread stops in it.
    #[inline(always)]
    pub fn wait(&mut self, call: u32, needs: u32) -> Option<Ticks> {
        let (told, ready) = self.early.remove(call.into()).copied().unwrap_or_default();
        if told >= needs {
            return Some(ready);
        }
        (self.call, self.missing, self.ready) = (call, needs - told, ready);
        None
    }
}
