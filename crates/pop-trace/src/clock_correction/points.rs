//! The points of this rank's processes, for as many passes as the correction needs.

use compile_once::vec_of;

use super::map::{ClockMap, Cursor, apply, cursors};
use super::pairing::{Pairing, Survey};
use super::point::Point;
use crate::Result;
use crate::exchange::Exchange;
use crate::store::{Log, Store};

/// Up to so many bytes of points are kept between passes. More are read again for each.
const KEPT_BYTES: u64 = 80 << 20;

/// Starts to read the trace.
type Pair<'a> = dyn Fn() -> Result<Pairing<'a>> + 'a;

/// All lists are by process.
pub(super) struct Points<'a> {
    pair: &'a Pair<'a>,
    pub store: &'a Store,
    pub counts: Vec<u32>,
    logs: Vec<Log<Point>>,
    are_kept: bool,
    /// The maps that have moved them, in the order in which they apply.
    pub maps: Vec<Vec<ClockMap>>,
}

/// The points that one pass has at hand.
pub(super) struct Supply<'p, 'a> {
    pub logs: &'p mut [Log<Point>],
    /// `None` once all have come.
    pairing: Option<Pairing<'a>>,
    cursors: Vec<Vec<Cursor<'p>>>,
}

impl<'a> Points<'a> {
    /// Reads the trace. Unless that `streams`, all points are kept, if need be in a temporary file.
    pub fn survey(
        pair: &'a Pair<'a>,
        streams: bool,
        exchange: &Exchange,
        store: &'a Store,
    ) -> Result<(Self, Survey)> {
        let most = KEPT_BYTES.min(store.budget() / 2) / size_of::<Point>() as u64;
        let mut logs = vec_of(exchange.own_processes().map(|_| Log::new(store)));
        let (mut pairing, mut are_kept) = (pair()?, true);
        while pairing.advance(&mut logs)? {
            let count: u64 = logs.iter().map(|log| u64::from(log.len())).sum();
            are_kept = are_kept && !(streams && exchange.any(count > most)?);
            for log in logs.iter_mut().filter(|_| !are_kept) {
                log.roll();
                log.discard_before(log.len());
            }
        }
        let points = Self {
            pair,
            store,
            counts: vec_of(logs.iter().map(Log::len)),
            maps: vec_of(logs.iter().map(|_| Vec::new())),
            logs,
            are_kept,
        };
        Ok((points, pairing.finish()))
    }

    pub fn supply(&mut self) -> Result<Supply<'_, 'a>> {
        for log in self.logs.iter_mut().filter(|_| !self.are_kept) {
            *log = Log::rolling(self.store);
        }
        Ok(Supply {
            logs: &mut self.logs,
            pairing: (!self.are_kept).then(self.pair).transpose()?,
            cursors: vec_of(self.maps.iter().map(|maps| cursors(maps))),
        })
    }

    /// Moves the points by the latest map of each process.
    pub fn follow_maps(&mut self) {
        let each = self.logs.iter_mut().zip(&self.maps);
        for (log, maps) in each.filter(|_| self.are_kept) {
            move_points(log, 0, &mut cursors(&maps[maps.len() - 1..]));
        }
    }
}

impl Supply<'_, '_> {
    /// Replaces the points that are `used` by later ones. Returns `false` if all had come before.
    pub fn read_on(&mut self, used: impl Iterator<Item = u32>) -> Result<bool> {
        let Some(pairing) = &mut self.pairing else {
            return Ok(false);
        };
        (self.logs.iter_mut().zip(used)).for_each(|(log, used)| log.discard_before(used));
        let known = vec_of(self.logs.iter().map(Log::len));
        if !pairing.advance(self.logs)? {
            self.pairing = None;
        }
        for ((log, first), cursors) in self.logs.iter_mut().zip(known).zip(&mut self.cursors) {
            if !cursors.is_empty() {
                move_points(log, first, cursors);
            }
        }
        Ok(true)
    }
}

fn move_points(log: &mut Log<Point>, first: u32, cursors: &mut [Cursor]) {
    for index in first..log.len() {
        let point = log.get_mut(index);
        point.time = apply(cursors, point.time).0;
    }
    log.park();
}
