//! The critical path: from the end of the run backwards, crossing to the delaying rank at every
//! wait.
//!
//! ```text
//! rank 0   ########[send]-----
//! rank 1   ---[ wait    ]#####|    # is on the critical path
//! ```

use compile_once::vec_of;

use super::history::{History, Point};
use super::sums::Sums;
use crate::Result;
use crate::exchange::Exchange;
use crate::scan::{Metric, Settings};
use crate::source::Ticks;
use crate::store::{Log, NONE, Shape, Track, TrackWriter};

/// When one thread is on the path.
#[derive(Debug)]
pub(super) struct Stretches {
    /// Those of the present walk, the latest first.
    walked: Log<[Ticks; 2]>,
    track: TrackWriter,
}

impl Stretches {
    pub fn if_wanted(settings: &Settings) -> Option<Box<Self>> {
        let mut track = TrackWriter::new(Shape::PLAIN, settings.critical_path.as_ref()?);
        track.add_key(0);
        let walked = Log::new(&settings.store);
        Some(Box::new(Self { walked, track }))
    }

    /// Adds the stretch from a point's wait to `until`, which has so much work. Returns its start.
    #[cold]
    fn add(&mut self, point: &Point, work: Ticks, until: Ticks) -> Ticks {
        // A thread's first point has no time, and tasks in a barrier put off its wait.
        let is_open = point.node == NONE || point.delay != point.wait;
        let earliest = until.saturating_sub(work) * u64::from(is_open);
        let from = (point.time + point.wait).max(earliest).min(until);
        self.walked.push([from, until]);
        from
    }

    fn end_walk(&mut self, joins: bool) {
        if !joins {
            self.track.clear();
        }
        for index in (0..self.walked.len()).rev() {
            let [from, to] = self.walked.get(index);
            if from < to {
                self.track.add(from..to, 0);
            }
        }
        self.walked.clear();
    }

    pub fn finish(self) -> Box<Track> {
        Box::new(self.track.finish())
    }
}

/// The location and the call at which the path ends: the last to enter `MPI_Finalize`, or else the
/// master that ends last; of equals, the first.
pub(super) fn find_end(
    histories: &mut [&mut History],
    exchange: &Exchange,
) -> Result<Option<[u32; 2]>> {
    let end_of = |history: &mut &mut History| {
        let place = std::cmp::Reverse(history.location);
        let due = history.settled..=history.due;
        let mut last = due.rev().map(|index| history.points.get(index));
        let is_finalize = |point: &Point| point.metric() == Metric::FinalizeWait;
        match last.find(|point| point.metric() != Metric::Fork && !point.is_team_barrier()) {
            Some(point) if is_finalize(&point) => Some((true, point.time, place, point.call)),
            _ => (history.finalizes_at.map(|time| (true, time, place, NONE)))
                .or(history.end.map(|end| (false, end, place, NONE))),
        }
    };
    let own = histories.iter_mut().filter_map(end_of).max();
    let end = exchange.share(own)?.into_iter().flatten().max();
    Ok(end.map(|(_, _, location, call)| [location.0, call]))
}

/// Follows the path from a location's call back to the settled points.
pub(super) fn walk(
    histories: &mut [&mut History],
    mut next: Option<[u32; 2]>,
    exchange: &Exchange,
) -> Result<()> {
    let first = histories.first().map_or(0, |history| history.location);
    let mut walkers = vec_of(histories.iter_mut().map(|it| Walker::new(it)));
    let (own, mut sums) = (first..first + walkers.len() as u32, Sums::default());
    let mut time = None;
    while next.is_some() {
        next = next.filter(|[location, _]| own.contains(location));
        while let Some([location, call]) = next.filter(|[location, _]| own.contains(location)) {
            next = walkers[(location - first) as usize].follow(call, &mut time, &mut sums);
        }
        next = exchange.share(next)?.into_iter().flatten().next();
    }
    let joins = walkers.iter().any(|walker| walker.joins);
    let joins = exchange.any(joins)?;
    walkers.into_iter().for_each(|walker| walker.book(joins));
    Ok(())
}

struct Walker<'a> {
    history: &'a mut History,
    /// The point where the path last was, near which it comes back.
    near: u32,
    /// Ticks on the path by node.
    ticks: Vec<u64>,
    /// Whether the path has come to the settled points, and so joins the part found before.
    joins: bool,
}

impl<'a> Walker<'a> {
    fn new(history: &'a mut History) -> Self {
        Self {
            near: history.due + 1,
            ticks: Vec::new(),
            joins: false,
            history,
        }
    }

    /// The first point of `call` or of a later one.
    fn find(&mut self, call: u32) -> u32 {
        let (points, first) = (&mut self.history.points, self.history.settled + 1);
        self.near = self.near.max(first);
        while self.near < points.len() && points.at(self.near).call < call {
            self.near += 1;
        }
        while self.near > first && points.at(self.near - 1).call >= call {
            self.near -= 1;
        }
        self.near
    }

    /// Goes back from the start of a call. Returns the location and the call that it crosses to.
    /// Where stretches are kept, `time` is how far back the walk has come.
    fn follow(&mut self, call: u32, time: &mut Option<Ticks>, sums: &mut Sums) -> Option<[u32; 2]> {
        // A barrier that lasts into the window can lead to a call that has ended before it.
        let (points, settled) = (&mut self.history.points, self.history.settled);
        if settled > 0 && call <= points.at(settled).call {
            self.joins = true;
            return None;
        }
        let next = self.find(call);
        let history = &mut *self.history;
        let (points, work) = (&mut history.points, &mut history.work);
        let nodes = history.paths.len();
        let mut end = match next < points.len() {
            true => points.at(next).cut,
            false => work.stretches.len(),
        };
        self.ticks.resize(nodes, 0);
        let mut length = 0;
        for index in (settled..next).rev() {
            self.near = index;
            let point = points.get_mut(index);
            // Faulty clocks can lead the path in a circle.
            if std::mem::replace(&mut point.is_critical, 1) == 1 {
                return None;
            }
            work.sum(point.cut..end, nodes as u32, sums);
            for sum in sums.as_slice() {
                let ticks = { sum.ticks }.max(0) as u64;
                self.ticks[sum.node as usize] += ticks;
                length += ticks;
            }
            end = point.cut;
            self.joins |= index == settled;
            let crossing = match point.metric() {
                _ if index == settled => None,
                Metric::InitCompletion => None,
                metric if metric == Metric::Fork || point.wait > 0 || point.is_team_barrier() => {
                    Some([point.partner, point.partner_call])
                }
                _ => continue,
            };
            if let Some(stretches) = &mut history.on_critical_path {
                let (point, last) = (*point, points.try_at(next).map(|it| it.time));
                let until = time.or(last).or(history.end).unwrap_or(point.time);
                *time = Some(stretches.add(&point, length, until));
            }
            return crossing;
        }
        None
    }

    fn book(self, joins: bool) {
        let critical = &mut self.history.costs.critical;
        if !joins {
            critical.clear();
        }
        critical.resize(critical.len().max(self.ticks.len()), 0);
        (critical.iter_mut().zip(self.ticks)).for_each(|(sum, ticks)| *sum += ticks);
        (self.history.on_critical_path.iter_mut()).for_each(|it| it.end_walk(joins));
        self.history.park();
    }
}
