//! The latency that a round trip shows, whatever the clocks' offsets.
//!
//! ```text
//! rank 0   --S----------R--      Each way takes its time plus or minus the offset.
//! rank 1   -----R----S-----      In the sum of both, the offset cancels.
//! ```

use compile_once::vec_of;

use crate::source::Ticks;

/// Passes in search of a round trip. Each extends the search by at least one process.
const MOST_PASSES: usize = 256;

/// The messages from one process to another.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Channel {
    pub from: usize,
    pub to: usize,
    /// The least time from a send to its receive, each on its own clock.
    pub quickest: i128,
    /// The longest call that received one.
    pub longest: Ticks,
}

/// The mean time of a message on the quickest round trip, or 0 if that tells nothing.
pub(super) fn latency(channels: &[Channel], processes: usize) -> Ticks {
    let Some(longest) = channels.iter().map(|it| it.longest).max() else {
        return 0;
    };
    let (mut mean, mut quickest) = (i128::from(longest) + 1, Vec::new());
    while let Some(trip) = trip_below(mean, channels, processes) {
        mean = trip.iter().map(|it| it.quickest).sum::<i128>() / trip.len() as i128;
        quickest = trip;
        if mean <= 0 {
            return 0;
        }
    }
    // Where no receive lasted that long, the messages had arrived and were only read late.
    let did_wait = |channel: &Channel| i128::from(channel.longest) >= mean;
    match !quickest.is_empty() && quickest.iter().all(did_wait) {
        true => mean as Ticks,
        false => 0,
    }
}

/// Whether a round trip takes less than no time, which no offsets can mend.
pub(super) fn has_negative_trip(channels: &[Channel], processes: usize) -> bool {
    trip_below(0, channels, processes).is_some()
}

/// A round trip whose messages take less than `mean` on average, by Bellman and Ford's method.
fn trip_below(mean: i128, channels: &[Channel], processes: usize) -> Option<Vec<Channel>> {
    let (mut distances, mut ways) = (vec![0; processes], vec![None; processes]);
    for _ in 0..MOST_PASSES {
        let mut has_changed = false;
        for channel in channels {
            let distance = distances[channel.from] + channel.quickest - mean;
            if distance < distances[channel.to] {
                (distances[channel.to], ways[channel.to]) = (distance, Some(*channel));
                has_changed = true;
            }
        }
        let trip = circle_in(&ways);
        if trip.is_some() || !has_changed {
            return trip;
        }
    }
    None
}

/// `ways` has the channel that leads to each process.
fn circle_in(ways: &[Option<Channel>]) -> Option<Vec<Channel>> {
    let mut reached_from = vec![None; ways.len()];
    for start in 0..ways.len() {
        let mut at = start;
        while let (None, Some(way)) = (reached_from[at], ways[at]) {
            (reached_from[at], at) = (Some(start), way.from);
        }
        if reached_from[at] == Some(start) {
            let back = |way: &Channel| ways[way.from].filter(|_| way.from != at);
            return Some(vec_of(std::iter::successors(ways[at], back)));
        }
    }
    None
}
