//! Reads the masters a little at a time and matches what has been read, so that records are used
//! while they are still in the cache, and their memory is used again.

use std::slice::from_mut;

use rayon::prelude::*;

use super::observer::Observed;
use super::tree::Anchor;
use super::{Observer, Settings};
use crate::Result;
use crate::causes::Causes;
use crate::exchange::Exchange;
use crate::replay::IdealReplay;
use crate::source::{Feed, LocationId, Reading, Source, Ticks};
use crate::store::Store;
use crate::waits::Matching;

/// Calls per round over all masters, and the least for each. Fewer would not be worth the wait for
/// all threads at the end of a round.
const CALLS: u64 = 1 << 15;
const LEAST_CALLS: u64 = 1024;
/// The memory that a call takes while its round and the next few last.
const CALL_BYTES: u64 = 1024;

struct Master<'a, S> {
    /// `None` after the last event.
    feed: Option<Box<dyn Feed<S> + 'a>>,
    /// The time that it has come to, and how far its latest round took it.
    now: Ticks,
    stride: Ticks,
}

/// What goes along with the reading of the masters.
pub(crate) struct Rounds<'r, 'a> {
    pub matching: &'r mut Matching,
    pub replay: Option<&'r mut IdealReplay<'a>>,
    pub causes: Option<&'r mut Causes<'a>>,
    pub exchange: &'r Exchange<'a>,
}

impl Rounds<'_, '_> {
    /// Whether this many masters can be read in rounds.
    pub fn have_room(masters: usize, store: &Store) -> bool {
        masters as u64 * LEAST_CALLS * CALL_BYTES <= store.budget()
    }

    /// Reads all events of the masters. The matching is left with their last records.
    pub(super) fn read<O: Observer>(
        mut self,
        source: &impl Source,
        sinks: &mut [(LocationId, Observed<O>)],
        settings: &Settings,
        reading: &Reading,
    ) -> Result<()> {
        let calls = CALLS.min(settings.store.budget() / CALL_BYTES);
        let calls = (calls / sinks.len().max(1) as u64).max(LEAST_CALLS) as u32;
        let calls = std::env::var("CALLS").map_or(calls, |it| it.parse().unwrap()); // KNOB

        let master = |(location, sink): &mut (LocationId, Observed<O>)| {
            (sink.scanner.thread.records).roll(self.causes.is_some() || !settings.root_causes);
            Master {
                feed: source.feed(*location),
                now: 0,
                stride: 0,
            }
        };
        let mut masters: Vec<_> = sinks.iter_mut().map(master).collect();
        // From within the pool, a round wakes no sleeping thread.
        rayon::scope(|_| -> Result<()> {
            while let Some(horizon) = horizon(&masters, self.exchange)? {
                let read = |master: &mut Master<_>, sink: &mut _| match master.now <= horizon {
                    true => master.advance(sink, calls, reading),
                    false => Ok(()),
                };
                self.close_and_send(&mut masters, sinks, settings, read)?;
                self.answer(sinks, settings)?;
            }
            Ok(())
        })?;
        // A master that works in another thread's team may have to be scanned again.
        let is_guess = |anchor: &Anchor| matches!(anchor, Anchor::Team(_));
        self.matching.is_void =
            (sinks.iter()).any(|(_, it)| it.scanner.thread.tree.anchors.keys().any(is_guess));
        Ok(())
    }

    /// The first half of a round. Each master closes what it can, and reads into the freed memory.
    fn close_and_send<'s, M: Send, O: Observer>(
        &mut self,
        masters: &mut [M],
        sinks: &mut [(LocationId, Observed<'s, O>)],
        settings: &Settings,
        read: impl Fn(&mut M, &mut Observed<'s, O>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (blamers, chronicle) = (self.causes.as_mut())
            .map(|it| (&mut it.blamers, &mut it.chronicle))
            .unzip();
        // These go through all processes in turns, on one thread, a few rounds behind.
        let follow = || {
            (self.replay.iter_mut()).try_for_each(|replay| replay.advance(self.exchange))?;
            chronicle.map_or(Ok(()), |chronicle| chronicle.advance(self.exchange))
        };
        let blamers = each_or_none(blamers, sinks.len());
        let each = (masters, sinks, &mut self.matching.matchers, blamers).into_par_iter();
        let steps = each
            .with_max_len(1)
            .map(|(master, (_, sink), matcher, blamer)| {
                let thread = &mut sink.scanner.thread;
                let steps = matcher.close(from_mut(thread), false, settings);
                if let Some(blamer) = blamer {
                    blamer.follow(thread, matcher.closed(), settings.layout);
                }
                read(master, sink)?;
                matcher.send(from_mut(&mut sink.scanner.thread), settings);
                Ok(steps)
            });
        let (followed, steps) = rayon::join(follow, || steps.collect::<Vec<Result<_>>>());
        let steps = self
            .exchange
            .agree(followed.and(steps.into_iter().collect()))?;
        if let Some(replay) = &mut self.replay {
            replay.add_steps(steps);
        }
        self.matching.deliver_sent(self.exchange)
    }

    /// The second half. Each master answers its mail, and writes its history as far as it is known.
    fn answer<O: Observer>(
        &mut self,
        sinks: &mut [(LocationId, Observed<O>)],
        settings: &Settings,
    ) -> Result<()> {
        let scribes = self
            .causes
            .as_mut()
            .map(|it| it.deliver_blames(self.exchange));
        let scribes = each_or_none(scribes.transpose()?, sinks.len());
        let each = (&mut *sinks, &mut self.matching.matchers, scribes).into_par_iter();
        each.with_max_len(1)
            .for_each(|((_, sink), matcher, scribe)| {
                matcher.answer(from_mut(&mut sink.scanner.thread), false, settings);
                if let Some(scribe) = scribe {
                    scribe.write(&mut sink.scanner.thread.records);
                }
            });
        self.matching.deliver_answers(self.exchange)?;
        let trees = sinks.iter().map(|(_, sink)| &sink.scanner.thread.tree);
        (self.causes.as_mut()).map_or(Ok(()), |causes| causes.find_divide(trees, self.exchange))
    }
}

fn each_or_none<T>(items: Option<impl IntoIterator<Item = T>>, count: usize) -> Vec<Option<T>> {
    let mut items: Vec<_> = items.into_iter().flatten().map(Some).collect();
    items.resize_with(count, || None);
    items
}

/// Masters beyond this time sit out the next round, or their mail would pile up. It is a stride
/// ahead of the slowest, and `None` when all have ended.
fn horizon<S>(masters: &[Master<S>], exchange: &Exchange) -> Result<Option<Ticks>> {
    let open = masters.iter().filter(|master| master.feed.is_some());
    let reach = open.map(|master| master.now.saturating_add(master.stride));
    Ok(exchange.share(reach.min())?.into_iter().flatten().min())
}

impl<'s, O: Observer> Master<'_, Observed<'s, O>> {
    fn advance(&mut self, sink: &mut Observed<'s, O>, calls: u32, reading: &Reading) -> Result<()> {
        let Some(feed) = &mut self.feed else {
            return Ok(());
        };
        // Processes that make the same calls then stop at the same one, and leave nothing open.
        let so_far = sink.scanner.thread.records.calls.len();
        sink.scanner.pause_at = (so_far - so_far % calls).saturating_add(calls);
        if !feed.push(sink, reading)? {
            self.feed = None;
        }
        let clock = &sink.scanner.clock;
        self.stride = clock.latest() - self.now.max(clock.first.unwrap_or(0));
        self.now = clock.latest();
        Ok(())
    }
}
