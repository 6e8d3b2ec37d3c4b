//! Reads the masters a little at a time and matches what has been read, so that records are used
//! while they are still in the cache, and their memory is used again.

use std::iter::zip;
use std::slice::from_mut;

use super::affinity;
use super::read::ProcessReader;
use crate::Result;
use crate::causes::Causes;
use crate::exchange::Exchange;
use crate::replay::ideal::IdealReplay;
use crate::scan::{Observer, Settings, Thread};
use crate::source::{ProcessId, Reading};
use crate::store::Store;
use crate::waits::Matching;

/// Calls per round over all masters, and the least for each. Fewer would not be worth the wait for
/// all threads at the end of a round.
const CALLS: u64 = 64 * LEAST_CALLS;
const LEAST_CALLS: u64 = 192;
/// The memory that a call takes while its round and the next few last.
const CALL_BYTES: u64 = 1024;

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
        readers: &mut [ProcessReader<O>],
        settings: &Settings,
        reading: &Reading,
    ) -> Result<bool> {
        let calls = CALLS.min(settings.store.budget() / CALL_BYTES);
        let calls = (calls / readers.len().max(1) as u64).max(LEAST_CALLS);
        for reader in &mut *readers {
            reader.threads()[0].records.roll();
        }
        // From within the pool, a round wakes no sleeping thread.
        rayon::scope(|_| {
            loop {
                let reach = readers.iter().filter_map(ProcessReader::reach).min();
                // Masters beyond this time sit out the round, or their packets would pile up.
                let Some(horizon) = self.exchange.share(reach)?.into_iter().flatten().min() else {
                    return Ok(true);
                };
                self.read_and_send(readers, settings, |it| {
                    it.read(horizon, Some(calls), reading)
                })?;
                let is_refuted = settings.assumptions.refuted() != 0;
                if self.exchange.share(is_refuted)?.contains(&true) {
                    return Ok(false);
                }
                let masters = readers.iter_mut().map(|it| it.threads().swap_remove(0));
                self.answer(&mut masters.collect::<Vec<_>>(), settings)?;
            }
        })
    }

    /// Each master closes what it can, reads on, and sends its packets.
    fn read_and_send<'s, O: Observer>(
        &mut self,
        readers: &mut [ProcessReader<'s, O>],
        settings: &Settings,
        read: impl Fn(&mut ProcessReader<'s, O>) -> Result<()> + Sync,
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
        let mut results: Vec<_> = readers.iter().map(|_| Ok(())).collect();
        let each = zip(readers, zip(&mut self.matching.matchers, &mut results));
        let each = each_with_any(each, notifiers);
        affinity::for_each(each, follow, |((reader, (matcher, result)), notifier)| {
            let master = reader.threads().swap_remove(0);
            matcher.close(from_mut(master), false, settings);
            if let Some(notifier) = notifier {
                notifier.follow(master, matcher.closed(), settings.layout);
            }
            match read(reader) {
                Ok(()) => matcher.send(from_mut(reader.threads()[0]), settings),
                failure => *result = failure,
            }
        });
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
