//! Spares the matching of the records before and after a window.
//!
//! Those before it are forgotten whenever a checksum shows that all of them have their partners.
//! Those after it only go into that checksum, as a lost one would mean that messages inside the
//! window may have been paired wrongly.

use std::iter::zip;

use compile_once::vec_of;

use super::read::ProcessReader;
use super::rounds::Rounds;
use crate::Result;
use crate::scan::Assumption;
use crate::source::Ticks;

/// The rounds in a row that may end with messages under way, before the matching begins.
const PATIENCE: u32 = 8;

/// Where the rounds stand.
pub(super) enum Stage {
    /// Before the window, with the records of so many rounds.
    Before(u32),
    Inside,
    /// All waits in the window are known. They were for the first so many calls of each thread.
    Closing(Vec<u32>),
    /// The records are discarded.
    After,
}

impl Rounds<'_, '_> {
    pub(super) fn first_stage(&self) -> Stage {
        let may_skip = (self.settings.assumptions).has(Assumption::NoneLostOutsideWindow);
        match self.matching.has_ended {
            true => Stage::After,
            false if may_skip && self.settings.window.from > 0 => Stage::Before(0),
            false => Stage::Inside,
        }
    }

    /// Follows a round that has only read, and has left these checksums of the processes.
    pub(super) fn after_reading(
        &self,
        readers: &[ProcessReader],
        balances: Vec<Option<u64>>,
        rounds: u32,
    ) -> Result<Stage> {
        let sum = |all: Vec<Option<u64>>| {
            all.into_iter()
                .try_fold(0_u64, |sum, it| Some(sum.wrapping_add(it?)))
        };
        let is_before = readers.iter().all(ProcessReader::is_before_window);
        Ok(match sum(self.exchange.share(sum(balances))?) {
            _ if !self.exchange.all(is_before)? => Stage::Inside,
            Some(0) => Stage::Before(0),
            _ if rounds < PATIENCE => Stage::Before(rounds + 1),
            _ => Stage::Inside,
        })
    }

    /// Follows a round that has matched.
    pub(super) fn after_matching(
        &mut self,
        readers: &mut [ProcessReader],
        stage: Stage,
    ) -> Result<Stage> {
        let end = self.settings.window.to;
        if end == Ticks::MAX || !(self.settings.assumptions).has(Assumption::NoneLostOutsideWindow)
        {
            return Ok(stage);
        }
        if let Stage::Closing(calls) = &stage {
            return Ok(if self.end_all(readers, calls)? {
                Stage::After
            } else {
                stage
            });
        }
        let is_closed = (self.matching.matchers.iter()).all(|it| it.is_closed_until(end))
            && readers.iter_mut().all(|it| it.has_logged_past(end));
        if !self.exchange.all(is_closed)? {
            return Ok(stage);
        }
        let threads = readers.iter_mut().flat_map(ProcessReader::threads);
        Ok(Stage::Closing(vec_of(
            threads.map(|it| it.records.calls.len()),
        )))
    }

    /// Ends the matching, the replay and the root causes, if all of them have passed these calls.
    fn end_all(&mut self, readers: &mut [ProcessReader], calls: &[u32]) -> Result<bool> {
        let (settings, exchange) = (self.settings, self.exchange);
        let closed = self.matching.matchers.iter().flat_map(|it| it.closed());
        let have_passed = zip(closed, calls).all(|(closed, &calls)| closed.calls >= calls)
            && (self.causes.as_ref()).is_none_or(|it| it.histories.have_written(calls));
        let work = vec_of(readers.iter().flat_map(ProcessReader::work));
        if !exchange.all(have_passed)?
            || settings.assumptions.refuted(exchange)? != 0
            || !self.replays.stop_if_level(calls, &work, exchange)?
        {
            return Ok(false);
        }
        if let Some(causes) = &mut self.causes {
            let threads = readers.iter_mut().flat_map(ProcessReader::threads);
            causes.histories.stop_writing(threads, settings.window.to);
        }
        self.matching.has_ended = true;
        Ok(true)
    }
}
