//! Reads the processes a little at a time and matches what has been read, so that records are used
//! while they are still in the cache, and their memory is used again.

use std::iter::zip;

use compile_once::vec_of;

use super::affinity;
use super::read::ProcessReader;
use super::window::Stage;
use crate::causes::Causes;
use crate::exchange::Exchange;
use crate::replay::ideal::IdealReplays;
use crate::scan::{Settings, Thread, Window};
use crate::source::{Reading, Supply, Ticks};
use crate::store::Store;
use crate::waits::{Matcher, Matching};
use crate::{Options, Result};

/// Records per round over all locations, and the least for each. Fewer would not be worth the wait
/// for all threads at the end of a round.
const RECORDS: u64 = 64 * LEAST_RECORDS;
const LEAST_RECORDS: u64 = 192;
/// A call has at least an enter and a leave.
const EVENTS_IN_RECORD: u64 = 2;
/// The memory that a record takes while its round and the next few last.
const RECORD_BYTES: u64 = 1024;

/// What goes along with the reading.
pub(super) struct Rounds<'r, 'a> {
    pub matching: &'r mut Matching,
    pub replays: &'r mut IdealReplays<'a>,
    pub causes: Option<&'r mut Causes<'a>>,
    pub settings: &'r Settings<'a>,
    pub exchange: &'r Exchange<'a>,
    pub options: &'r Options,
}

impl Rounds<'_, '_> {
    /// Whether this many locations can be read in rounds.
    pub fn have_room(locations: usize, store: &Store) -> bool {
        locations as u64 * LEAST_RECORDS * RECORD_BYTES <= store.budget()
    }

    /// Reads all events, and leaves the matching with the last records. Stops where assumptions
    /// prove wrong, and returns those.
    pub fn read(
        mut self,
        readers: &mut [ProcessReader],
        supply: &mut Option<Box<dyn Supply + '_>>,
        reading: &Reading,
    ) -> Result<u8> {
        let threads = readers.iter_mut().flat_map(ProcessReader::threads);
        let locations = threads.map(Thread::roll).count();
        let records = RECORDS.min(self.settings.store.budget() / RECORD_BYTES);
        let records = (records / locations.max(1) as u64).max(LEAST_RECORDS);
        // From within the pool, a round wakes no sleeping thread.
        rayon::scope(|_| {
            let (mut stage, settings) = (self.first_stage(), self.settings);
            while let Some(horizon) = self.horizon(readers)? {
                let (horizon, records) = match supply {
                    Some(supply) => {
                        let events = EVENTS_IN_RECORD * records * locations as u64;
                        self.exchange.agree(supply.fill(events, reading))?;
                        (Ticks::MAX, None)
                    }
                    None => (horizon, Some(records)),
                };
                let read = |it: &mut ProcessReader| it.read(horizon, records, reading);
                let is_matching = matches!(stage, Stage::Inside | Stage::Closing(_));
                match stage {
                    Stage::Before(rounds) => {
                        let balances = self.read_unmatched(readers, &|reader, matcher| {
                            if rounds == 0 {
                                matcher.check_teams(&mut reader.threads(), settings);
                                reader.forget_records();
                            }
                            read(reader).map(|()| reader.balance())
                        })?;
                        stage = self.after_reading(readers, balances, rounds)?;
                    }
                    Stage::After => drop(self.read_unmatched(readers, &|reader, matcher| {
                        read(reader)?;
                        matcher.discard(&mut reader.threads(), settings);
                        Ok(None)
                    })?),
                    _ => self.read_and_send(readers, read)?,
                }
                if let refuted @ 1.. = settings.assumptions.refuted(self.exchange)? {
                    return Ok(refuted);
                }
                if is_matching {
                    self.answer(readers)?;
                    stage = self.after_matching(readers, stage)?;
                }
                // A violation that an assumption has made up must not get a window's clocks corrected.
                if self.settings.window == Window::ALL {
                    let threads = readers.iter_mut().flat_map(ProcessReader::threads);
                    super::check_clocks(threads.map(|it| &*it), self.options, self.exchange)?;
                }
            }
            Ok(0)
        })
    }

    /// Threads beyond this time sit out the next round, or their packets would pile up. It is a
    /// stride ahead of the slowest, and `None` when all have ended.
    fn horizon(&self, readers: &[ProcessReader]) -> Result<Option<Ticks>> {
        let reach = readers.iter().filter_map(ProcessReader::reach).min();
        Ok(self.exchange.share(reach)?.into_iter().flatten().min())
    }

    /// Each process closes what it can, reads on, and sends its packets.
    fn read_and_send(
        &mut self,
        readers: &mut [ProcessReader],
        read: impl Fn(&mut ProcessReader) -> Result<()> + Sync,
    ) -> Result<()> {
        let (settings, exchange) = (self.settings, self.exchange);
        let (notifiers, histories) = match &mut self.causes {
            Some(causes) => (&mut causes.notifiers[..], Some(&mut causes.histories)),
            None => Default::default(),
        };
        let mut followed = Ok(());
        // The root causes or else the replays go through all processes in turns, a round behind.
        let follow = || {
            followed = match histories {
                Some(histories) => histories.advance(exchange),
                None => self.replays.advance(exchange),
            };
        };
        let mut results = vec_of(readers.iter().map(|_| Ok(())));
        let each = zip(readers, zip(&mut self.matching.matchers, &mut results));
        let each = each_with_any(each, notifiers);
        affinity::for_each(each, follow, |((reader, (matcher, result)), notifier)| {
            let mut threads = reader.threads();
            matcher.close(&mut threads, false, settings);
            if let Some(notifier) = notifier {
                notifier.follow(&mut threads, matcher.closed(), settings.layout);
            }
            *result = read(reader).map(|()| matcher.send(&mut reader.threads(), settings));
        });
        exchange.agree(followed.and(results.into_iter().collect::<Result<()>>()))?;
        self.replays.take_steps(self.matching, settings);
        self.matching.deliver_sent(exchange)
    }

    /// Each process reads on by itself, and may give a checksum.
    fn read_unmatched(
        &mut self,
        readers: &mut [ProcessReader],
        read: &(dyn Fn(&mut ProcessReader, &mut Matcher) -> Result<Option<u64>> + Sync),
    ) -> Result<Vec<Option<u64>>> {
        let mut results = vec_of(readers.iter().map(|_| Ok(None)));
        let each = zip(readers, zip(&mut self.matching.matchers, &mut results));
        affinity::for_each(
            each,
            || {},
            |(reader, (matcher, result))| *result = read(reader, matcher),
        );
        self.exchange.agree(results.into_iter().collect())
    }

    /// Each process writes its histories as far as those are known, and answers its packets. The
    /// replays come here if the root causes have taken their turn.
    fn answer(&mut self, readers: &mut [ProcessReader]) -> Result<()> {
        let (settings, exchange) = (self.settings, self.exchange);
        let (mut followed, has_causes) = (Ok(()), self.causes.is_some());
        let follow = || {
            if has_causes {
                followed = self.replays.advance(exchange);
            }
        };
        let writers = match &mut self.causes {
            Some(causes) => causes.deliver_notices(exchange)?,
            None => Vec::new(),
        };
        let each = each_with_any(zip(readers, &mut self.matching.matchers), writers);
        affinity::for_each(each, follow, |((reader, matcher), writer)| {
            let mut threads = reader.threads();
            if let Some(writer) = writer {
                writer.write(&mut threads, settings);
            }
            matcher.answer(&mut threads, false, settings);
        });
        followed?;
        if let Some(causes) = &mut self.causes {
            causes.histories.find_global_sync(exchange)?;
        }
        self.matching.deliver_answers(exchange)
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
