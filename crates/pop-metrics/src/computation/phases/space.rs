//! Where each burst lies in the plane that is clustered.
//!
//! Both axes are natural logarithms, so that a distance is a relative difference.

use compile_once::{SortedMap, vec_of};
use pop_trace::observe::{Site, Stretches, ThreadStretches};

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
    /// The share of the useful time whose instructions and cycles are known.
    pub counted_share: f64,
}

/// A burst, with the counts that place it.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub begin: u64,
    pub length: u64,
    pub site: u32,
    pub instructions: Option<f64>,
    pub cycles: Option<f64>,
}

impl Measured {
    /// Its instructions and cycles, if it has any of both.
    #[inline]
    pub fn counts(&self) -> Option<(f64, f64)> {
        (self.instructions.zip(self.cycles)).filter(|&(done, cycles)| done > 0.0 && cycles > 0.0)
    }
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
        let mut space = Self {
            bursts,
            features: Features::Counters,
            least_ticks: 0,
            instructions: find_counter(&bursts.counters, Counter::Instructions),
            cycles: find_counter(&bursts.counters, Counter::Cycles),
            places: places(bursts),
            useful_ticks: 0.0,
            counted_share: 0.0,
        };
        let (mut useful, mut counted, mut below) = (0, 0, SHORT.map(|it| (ticks(it), 0)));
        space.all().for_each(|burst| {
            let length = |counts: bool| u128::from(if counts { burst.length } else { 0 });
            useful += length(true);
            counted += length(burst.counts().is_some());
            (below.iter_mut()).for_each(|(limit, sum)| *sum += length(burst.length < *limit));
        });
        space.useful_ticks = useful as f64;
        space.counted_share = counted as f64 / space.useful_ticks.max(1.0);
        let harmless = below
            .iter()
            .find(|it| it.1 as f64 <= SHORT_SHARE * useful as f64);
        space.least_ticks = (least_seconds.map(ticks).or(harmless.map(|it| it.0))).unwrap_or(0);
        space.features = features.unwrap_or(match space.counted_share > 0.5 {
            true => Features::Counters,
            false => Features::Duration,
        });
        space
    }

    /// One thread's bursts.
    #[inline]
    pub fn of(&self, thread: &'a ThreadStretches) -> impl Iterator<Item = Measured> + use<'a> {
        let (mut instructions, mut cycles) =
            (thread.counts(self.instructions), thread.counts(self.cycles));
        thread.iter().map(move |burst| Measured {
            begin: burst.begin,
            length: burst.length,
            site: burst.site,
            instructions: instructions.next().flatten(),
            cycles: cycles.next().flatten(),
        })
    }

    fn all(&self) -> impl Iterator<Item = Measured> {
        self.bursts.threads.iter().flat_map(|it| self.of(it))
    }

    /// The bursts that have a point.
    pub fn placed(&self) -> impl Iterator<Item = Measured> {
        self.all().filter(|burst| self.has_point(burst))
    }

    #[inline]
    fn has_point(&self, burst: &Measured) -> bool {
        burst.length >= self.least_ticks
            && (self.features == Features::Duration || burst.counts().is_some())
    }

    #[inline]
    pub fn point(&self, burst: &Measured) -> Option<Point> {
        self.has_point(burst).then(|| match burst.counts() {
            Some((done, cycles)) if self.features == Features::Counters => {
                [(done as f32).ln(), ((done / cycles) as f32).ln()]
            }
            _ => [
                (burst.length as f32).ln(),
                self.place(burst) as f32 * PLACES_APART,
            ],
        })
    }

    #[inline]
    pub fn place(&self, burst: &Measured) -> u32 {
        self.places[burst.site as usize]
    }

    /// Every point, with the length of its burst.
    pub fn points(&self) -> impl Iterator<Item = (Point, u64)> {
        (self.all()).filter_map(|burst| Some((self.point(&burst)?, burst.length)))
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
    let mut numbers = SortedMap::new();
    let number = |site: &'_ Site| {
        let next = numbers.len() as u32;
        let calls = (
            site.first_call.clone(),
            site.after.clone(),
            site.before.clone(),
        );
        *numbers.entry(calls).or_insert(next)
    };
    let places = vec_of(bursts.sites.iter().map(number));
    // For each place: the thread that came last, its visits, and the most visits of any thread.
    let mut visits = vec![(0, 0u64, 0u64); numbers.len()];
    for (position, thread) in bursts.threads.iter().enumerate() {
        for burst in thread.iter() {
            let (last, own, most) = &mut visits[places[burst.site as usize] as usize];
            let is_same_thread = std::mem::replace(last, position) == position;
            *own = if is_same_thread { *own + 1 } else { 1 };
            *most = (*most).max(*own);
        }
    }
    let most = |place: u32| visits[place as usize].2;
    let mut usual = SortedMap::new();
    for (site, &place) in bursts.sites.iter().zip(&places) {
        let best = usual.entry((&site.within, &site.before)).or_insert(place);
        if most(place) > most(*best) {
            *best = place;
        }
    }
    let settle = |(site, &place): (&Site, &u32)| {
        let usual = usual[&(&site.within, &site.before)];
        let joins = most(place) <= 1 && most(usual) > 1;
        if joins { usual } else { place }
    };
    vec_of(bursts.sites.iter().zip(&places).map(settle))
}
