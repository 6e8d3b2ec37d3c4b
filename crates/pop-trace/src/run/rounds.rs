//! Reads the masters a little at a time and matches what has been read, so that records are used
//! while they are still in the cache, and their memory is used again.

use std::iter::zip;
use std::slice::from_mut;

use super::affinity;
use crate::Result;
use crate::causes::Causes;
use crate::exchange::Exchange;
use crate::replay::ideal::IdealReplay;
use crate::scan::{Anchor, Observed, Observer, Settings, Thread};
use crate::source::{Feed, LocationId, ProcessId, Reading, Source, Ticks};
use crate::store::Store;
use crate::waits::Matching;

/// Calls per round over all masters, and the least for each. Fewer would not be worth the wait for
/// all threads at the end of a round.
const CALLS: u64 = 64 * LEAST_CALLS;
const LEAST_CALLS: u64 = 192;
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
    /// Returns `false`, and stops, if a master does what rounds cannot follow.
    pub(super) fn read<O: Observer>(
        mut self,
        source: &impl Source,
        sinks: &mut [(LocationId, Observed<O>)],
        settings: &Settings,
        reading: &Reading,
    ) -> Result<bool> {
        let calls = CALLS.min(settings.store.budget() / CALL_BYTES);
        let calls = (calls / sinks.len().max(1) as u64).max(LEAST_CALLS) as u32;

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
        let is_through = rayon::scope(|_| -> Result<bool> {
            while let Some(horizon) = horizon(&masters, self.exchange)? {
                let read = |master: &mut Master<_>, sink: &mut _| match master.now <= horizon {
                    true => master.advance(sink, calls, reading),
                    false => Ok(()),
                };
                self.read_and_send(&mut masters, sinks, settings, read)?;
                let needs_all = sinks.iter().any(|(_, it)| it.scanner.needs_whole_trace());
                if self.exchange.share(needs_all)?.contains(&true) {
                    return Ok(false);
                }
                let mut threads: Vec<_> = sinks
                    .iter_mut()
                    .map(|it| &mut it.1.scanner.thread)
                    .collect();
                self.answer(&mut threads, settings)?;
            }
            Ok(true)
        })?;
        // A master that works in another thread's team may have to be scanned again.
        let is_guess = |anchor: &Anchor| matches!(anchor, Anchor::Team(_));
        self.matching.is_void =
            (sinks.iter()).any(|(_, it)| it.scanner.thread.tree.anchors.keys().any(is_guess));
        Ok(is_through)
    }

    /// Each master closes what it can, reads on, and sends its packets.
    fn read_and_send<'s, M: Send, O: Observer>(
        &mut self,
        masters: &mut [M],
        sinks: &mut [(LocationId, Observed<'s, O>)],
        settings: &Settings,
        read: impl Fn(&mut M, &mut Observed<'s, O>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (notifiers, histories) = match &mut self.causes {
            Some(causes) => (&mut causes.notifiers[..], Some(&mut causes.histories)),
            None => Default::default(),
        };
        let mut followed = Ok(());
        // The root causes or else the replay go through all processes in turns, a round behind.
        let follow = || {
            followed = match (histories, &mut self.replay) {
                (Some(histories), _) => histories.advance(self.exchange),
                (None, Some(replay)) => replay.advance(self.exchange),
                (None, None) => Ok(()),
            };
        };
        let mut results: Vec<_> = masters.iter().map(|_| Ok(())).collect();
        let each = zip(
            zip(masters, sinks),
            zip(&mut self.matching.matchers, &mut results),
        );
        let each = each_with_any(each, notifiers);
        affinity::for_each(
            each,
            follow,
            |(((master, (_, sink)), (matcher, result)), notifier)| {
                matcher.close(from_mut(&mut sink.scanner.thread), false, settings);
                if let Some(notifier) = notifier {
                    notifier.follow(&mut sink.scanner.thread, matcher.closed(), settings.layout);
                }
                match read(master, sink).and_then(|()| settings.store.check()) {
                    Ok(()) => matcher.send(from_mut(&mut sink.scanner.thread), settings),
                    failure => *result = failure,
                }
            },
        );
        (self.exchange).agree(followed.and(results.into_iter().collect::<Result<()>>()))?;
        if let Some(replay) = &mut self.replay {
            for (id, matcher) in self
                .exchange
                .own_processes()
                .zip(&mut self.matching.matchers)
            {
                replay.add_steps(ProcessId(id), [matcher.take_steps()], &settings.store);
            }
        }
        self.matching.deliver_sent(self.exchange)
    }

    /// Each master writes its history as far as that is known, and answers its packets. The replay
    /// comes here if the root causes have taken its turn.
    fn answer(&mut self, masters: &mut [&mut Thread], settings: &Settings) -> Result<()> {
        let (mut followed, has_causes) = (Ok(()), self.causes.is_some());
        let follow = || {
            if has_causes && let Some(replay) = &mut self.replay {
                followed = replay.advance(self.exchange);
            }
        };
        let writers = match &mut self.causes {
            Some(causes) => causes.deliver_notices(self.exchange)?,
            None => Vec::new(),
        };
        let each = each_with_any(zip(&mut *masters, &mut self.matching.matchers), writers);
        affinity::for_each(each, follow, |((master, matcher), writer)| {
            if let Some(writer) = writer {
                writer.write(&mut master.records);
            }
            matcher.answer(from_mut(master), false, settings);
        });
        followed?;
        if let Some(causes) = &mut self.causes {
            causes.find_global_sync(masters.iter().map(|master| &master.tree), self.exchange)?;
        }
        self.matching.deliver_answers(self.exchange)
    }
}

/// Like `zip`, where there may be no companions.
fn each_with_any<T, C>(
    items: impl ExactSizeIterator<Item = T>,
    companions: impl IntoIterator<Item = C>,
) -> impl ExactSizeIterator<Item = (T, Option<C>)> {
    let mut companions = companions.into_iter();
    items.map(move |item| (item, companions.next()))
}

/// Masters beyond this time sit out the next round, or their packets would pile up. It is a stride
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
