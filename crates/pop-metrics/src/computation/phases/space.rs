//! Where each burst lies in the plane that is clustered.
//!
//! Both axes are natural logarithms, so that a distance is a relative difference.

use std::collections::HashMap;

use pop_trace::observe::{Stretches, ThreadStretches};

use super::Features;
use super::dbscan::Point;
use crate::model::Counter;

/// Bursts are left out below the first of these seconds that loses at most [`SHORT_SHARE`].
const SHORT: [f64; 4] = [1e-4, 1e-5, 1e-6, 1e-7];
const SHORT_SHARE: f64 = 0.01;
/// The distance between the lines on which the bursts of different places lie.
const PLACES_APART: f32 = 4.0;

pub(super) struct Space<'a> {
    pub bursts: &'a Stretches,
    pub features: Features,
    /// The least length of a burst that is clustered.
    pub least_ticks: u64,
    pub instructions: Option<usize>,
    pub cycles: Option<usize>,
    /// For each site, the number that it shares with those between the same calls.
    pub places: Vec<u32>,
    pub useful_ticks: f64,
}

/// The position of a counter that the models know, under any of its names.
pub(crate) fn find_counter(names: &[String], counter: Counter) -> Option<usize> {
    counter.event().find(names.iter().map(String::as_str))
}

impl<'a> Space<'a> {
    pub fn new(
        bursts: &'a Stretches,
        features: Option<Features>,
        least_seconds: Option<f64>,
    ) -> Self {
        let ticks = |seconds: f64| (seconds * bursts.ticks_per_second as f64).round() as u64;
        let lengths = || bursts.threads.iter().flat_map(|thread| &thread.lengths);
        let below = |limit: u64| {
            lengths()
                .filter(|&&it| it < limit)
                .map(|&it| it as f64)
                .sum::<f64>()
        };
        let useful_ticks = below(u64::MAX);
        let harmless = |&limit: &u64| below(limit) <= SHORT_SHARE * useful_ticks;
        let mut space = Self {
            bursts,
            features: Features::Counters,
            least_ticks: (least_seconds.map(ticks))
                .or_else(|| SHORT.into_iter().map(ticks).find(harmless))
                .unwrap_or(0),
            instructions: find_counter(&bursts.counters, Counter::Instructions),
            cycles: find_counter(&bursts.counters, Counter::Cycles),
            places: places(bursts),
            useful_ticks,
        };
        space.features = features.unwrap_or_else(|| match space.counted_share() > 0.5 {
            true => Features::Counters,
            false => Features::Duration,
        });
        space
    }

    /// The share of the useful time whose instructions and cycles are known.
    pub fn counted_share(&self) -> f64 {
        let counted = self.bursts.threads.iter().flat_map(|thread| {
            let is_counted = move |&burst: &usize| self.counts(thread, burst).is_some();
            (0..thread.lengths.len())
                .filter(is_counted)
                .map(|burst| thread.lengths[burst] as f64)
        });
        counted.sum::<f64>() / self.useful_ticks.max(1.0)
    }

    /// A burst's instructions and cycles.
    #[inline]
    pub fn counts(&self, thread: &ThreadStretches, burst: usize) -> Option<(f64, f64)> {
        let count =
            |counter: Option<usize>| thread.count(counter?, burst).filter(|&count| count > 0.0);
        count(self.instructions).zip(count(self.cycles))
    }

    #[inline]
    pub fn point(&self, thread: &ThreadStretches, burst: usize) -> Option<Point> {
        let length = Some(thread.lengths[burst]).filter(|&length| length >= self.least_ticks)?;
        Some(match self.features {
            Features::Counters => {
                let (instructions, cycles) = self.counts(thread, burst)?;
                [instructions, instructions / cycles].map(|value| (value as f32).ln())
            }
            Features::Duration => {
                let place = self.place(thread, burst);
                [(length as f32).ln(), place as f32 * PLACES_APART]
            }
        })
    }

    #[inline]
    pub fn place(&self, thread: &ThreadStretches, burst: usize) -> u32 {
        self.places[thread.sites[burst] as usize]
    }

    /// Every burst that has a point, with its length.
    pub fn points(&self) -> impl Iterator<Item = (Point, u64)> {
        self.bursts.threads.iter().flat_map(move |thread| {
            let point = move |burst| Some((self.point(thread, burst)?, thread.lengths[burst]));
            (0..thread.lengths.len()).filter_map(point)
        })
    }

    pub fn seconds(&self, ticks: f64) -> f64 {
        ticks / self.bursts.ticks_per_second as f64
    }
}

/// Sites are one place if the calls around them and the first function that they call agree.
///
/// A loop's first burst follows another call than the later ones. So a site that no thread visits
/// twice joins the most frequent one in the same function and before the same call.
fn places(bursts: &Stretches) -> Vec<u32> {
    let mut numbers = HashMap::new();
    let number = |site: &'_ pop_trace::observe::Site| {
        let next = numbers.len() as u32;
        *numbers
            .entry((
                site.first_call.clone(),
                site.after.clone(),
                site.before.clone(),
            ))
            .or_insert(next)
    };
    let places: Vec<u32> = bursts.sites.iter().map(number).collect();
    // For each place: the thread that came last, its visits, and the most visits of any thread.
    let mut visits = vec![(0, 0u64, 0u64); numbers.len()];
    for (position, thread) in bursts.threads.iter().enumerate() {
        for &site in &thread.sites {
            let (last, own, most) = &mut visits[places[site as usize] as usize];
            *own = if std::mem::replace(last, position) == position {
                *own + 1
            } else {
                1
            };
            *most = (*most).max(*own);
        }
    }
    let most = |place: u32| visits[place as usize].2;
    let mut usual = HashMap::new();
    for (site, &place) in bursts.sites.iter().zip(&places) {
        let best = usual.entry((&site.within, &site.before)).or_insert(place);
        if most(place) > most(*best) {
            *best = place;
        }
    }
    let settle = |(site, &place): (&pop_trace::observe::Site, &u32)| {
        let usual = usual[&(&site.within, &site.before)];
        if most(place) <= 1 && most(usual) > 1 {
            usual
        } else {
            place
        }
    };
    bursts.sites.iter().zip(&places).map(settle).collect()
}
