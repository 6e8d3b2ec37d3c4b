//! Decides between offsets and amortisation, and makes the maps.

use compile_once::vec_of;

use super::forward::{self, Aim, Clock};
use super::latency::{Channel, has_negative_trip, latency};
use super::map::ClockMap;
use super::points::Points;
use crate::Result;
use crate::exchange::Exchange;
use crate::source::{Layout, Ticks};

/// Passes in search of constant offsets. Each follows every chain of messages that runs forward.
const OFFSET_PASSES: usize = 8;
/// Events of one instant cannot be moved apart, so a correction can leave work for another.
const MOST_CORRECTIONS: usize = 8;

pub(super) struct Search<'s, 'a> {
    pub points: &'s mut Points<'a>,
    pub layout: &'s Layout,
    pub exchange: &'s Exchange<'s>,
}

impl Search<'_, '_> {
    /// Leaves them with the points. Unless the clocks `may_drift`, only offsets are tried.
    pub fn find_maps(mut self, channels: Vec<Channel>, may_drift: bool) -> Result<()> {
        let (channels, processes) = (self.exchange.gather(channels)?, self.layout.processes.len());
        let drifts = has_negative_trip(&channels, processes);
        let shown = (latency(&channels, processes), drifts);
        let (mut latency, mut drifts) = self.exchange.share(shown)?[0];
        let none = vec![0; self.points.counts.len()];
        for _ in 0..MOST_CORRECTIONS {
            let first = if std::mem::take(&mut drifts) && may_drift {
                self.run(&none, Aim::EarlyOffsets)?
            } else {
                let first = self.run(&none, Aim::Offsets { latency: 0 })?;
                if !self.any(first.iter().map(|it| it.has_jumped))? {
                    break;
                }
                // The least offsets let the quickest message take no time, and so are short by that.
                let mut offsets = None;
                if latency > 0 {
                    offsets = self.find_offsets(&first, std::mem::take(&mut latency))?;
                }
                if offsets.is_none() {
                    offsets = self.find_offsets(&first, 0)?;
                }
                for (maps, &offset) in self.points.maps.iter_mut().zip(offsets.iter().flatten()) {
                    maps.push(ClockMap::constant(offset, self.points.store));
                }
                if offsets.is_some() || !may_drift {
                    break;
                }
                first
            };
            if !self.amortise(&first)? {
                break;
            }
            self.points.follow_maps();
        }
        Ok(())
    }

    fn run(&mut self, offsets: &[Ticks], aim: Aim) -> Result<Vec<Clock>> {
        forward::run(self.points, offsets, aim, self.layout, self.exchange)
    }

    /// Whether it holds for any process of any rank.
    fn any(&self, mut own: impl Iterator<Item = bool>) -> Result<bool> {
        self.exchange.any(own.any(|it| it))
    }

    /// Starts each pass with the shifts that the previous one ended with, until no clock jumps.
    fn find_offsets(&mut self, first: &[Clock], latency: Ticks) -> Result<Option<Vec<Ticks>>> {
        let mut offsets = vec_of(first.iter().map(Clock::shift));
        for _ in 0..OFFSET_PASSES {
            // No pass goes beyond the least offsets that will do, and one of those is zero.
            let each = offsets.iter().zip(&self.points.counts);
            if !self.any(each.map(|(&offset, &count)| offset == 0 && count > 0))? {
                break;
            }
            let clocks = self.run(&offsets, Aim::Offsets { latency })?;
            if !self.any(clocks.iter().map(|it| it.has_jumped))? {
                return Ok(Some(offsets));
            }
            offsets = vec_of(clocks.iter().map(Clock::shift));
        }
        Ok(None)
    }

    /// Returns whether that may have left violations.
    fn amortise(&mut self, first: &[Clock]) -> Result<bool> {
        let early = vec_of(first.iter().map(|it| it.early));
        let clocks = self.run(&early, Aim::Amortisation)?;
        let mut is_unfinished = false;
        let backwards = clocks.into_iter().flat_map(|it| it.backward);
        for (backward, maps) in backwards.zip(&mut self.points.maps) {
            let (map, has_split_instant) = backward.finish();
            maps.push(map);
            is_unfinished |= has_split_instant;
        }
        self.exchange.any(is_unfinished)
    }
}
