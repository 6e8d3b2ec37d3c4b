//! What the bursts of each cluster add up to.

use compile_once::{SortedMap, descending, vec_of};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::labels::{Label, Labels, NOISE, SHORT};
use super::space::Space;

/// Instructions are unknown if bursts with this share of the time have lost theirs.
const UNCOUNTED_SHARE: f64 = 0.001;

/// Some of a run's bursts, added up over all threads.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bursts {
    /// How many there are.
    pub bursts: u64,
    /// Their seconds.
    pub time: f64,
    /// Their share of the useful time.
    pub share: f64,
    /// Their instructions, if they were counted throughout.
    pub instructions: Option<u64>,
    /// The instructions per cycle of those that have both counts.
    pub ipc: Option<f64>,
}

impl Bursts {
    /// These and other bursts together.
    #[must_use]
    pub fn plus(&self, other: &Self) -> Self {
        let cycles =
            |part: &Self| Some(part.instructions? as f64 / part.ipc.filter(|&ipc| ipc > 0.0)?);
        let counts = self.instructions.zip(other.instructions);
        let instructions = counts.map(|(a, b)| a.saturating_add(b));
        let cycles = cycles(self).zip(cycles(other)).map(|(a, b)| a + b);
        Self {
            bursts: self.bursts + other.bursts,
            time: self.time + other.time,
            share: self.share + other.share,
            instructions,
            ipc: instructions.zip(cycles).map(|(done, it)| done as f64 / it),
        }
    }
}

/// Bursts that are alike.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cluster {
    /// Its number in this run. Cluster 1 has the most time.
    pub id: usize,
    /// Its totals.
    #[serde(flatten)]
    pub part: Bursts,
    /// How many ranks have it.
    pub ranks: usize,
    /// The mean time of a rank divided by the largest. Ranks without it count.
    pub time_balance: f64,
    /// The same for instructions.
    pub instruction_balance: Option<f64>,
    /// The mean IPC of the ranks that have it, divided by the highest.
    pub ipc_balance: Option<f64>,
    /// Where in the code it lies, the most time first.
    pub places: Vec<BurstPlace>,
    /// Every counter that was measured on any of its bursts.
    pub counters: Vec<CounterSum>,
}

/// Where some bursts of a cluster lie. Call paths are names joined with `/`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BurstPlace {
    /// The call path in which most of their time passes. Empty if no function was recorded.
    pub within: String,
    /// The runtime call or construct before them. Empty at the start of a thread.
    pub after: String,
    /// The one that ends them. Empty at the end of a thread.
    pub before: String,
    /// Their share of the cluster's time.
    pub share: f64,
}

/// One counter in one cluster.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterSum {
    /// The counter's name.
    pub name: String,
    /// The number of bursts on which it was measured.
    pub bursts: u64,
    /// Its sum over those.
    pub total: f64,
    /// Its mean over those.
    pub per_burst: f64,
    /// Its sum divided by their time.
    pub per_second: f64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    bursts: u64,
    ticks: f64,
    instructions: u64,
    /// The ticks of the bursts whose instructions are lost.
    uncounted: f64,
    /// The instructions and cycles of the bursts that have both.
    paired: [f64; 2],
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.bursts += other.bursts;
        self.ticks += other.ticks;
        self.uncounted += other.uncounted;
        self.instructions = self.instructions.saturating_add(other.instructions);
        self.paired[0] += other.paired[0];
        self.paired[1] += other.paired[1];
    }

    fn is_counted(&self) -> bool {
        self.uncounted <= UNCOUNTED_SHARE * self.ticks
    }

    fn ipc(&self) -> Option<f64> {
        (self.paired[1] > 0.0).then(|| self.paired[0] / self.paired[1])
    }

    fn finish(&self, space: &Space) -> Bursts {
        Bursts {
            bursts: self.bursts,
            time: space.seconds(self.ticks),
            share: self.ticks / space.useful_ticks.max(1.0),
            instructions: space
                .instructions
                .and(self.is_counted().then_some(self.instructions)),
            ipc: self.ipc(),
        }
    }
}

#[derive(Clone, Default)]
struct ClusterSums {
    whole: Sum,
    rank: Sum,
    ranks: usize,
    /// The most ticks, instructions and IPC of any rank.
    most: [f64; 3],
    /// The sum of the ranks' IPCs, and how many have one.
    ipcs: (f64, f64),
    sites: FxHashMap<u32, f64>,
    /// For each counter: bursts, count and ticks.
    counters: Vec<[f64; 3]>,
}

impl ClusterSums {
    fn end_rank(&mut self) {
        let rank = std::mem::take(&mut self.rank);
        self.whole.add(&rank);
        self.ranks += usize::from(rank.bursts > 0);
        let ipc = rank.ipc().unwrap_or(0.0);
        let own = [rank.ticks, rank.instructions as f64, ipc];
        self.most = [0, 1, 2].map(|at| self.most[at].max(own[at]));
        self.ipcs.0 += ipc;
        self.ipcs.1 += f64::from(rank.ipc().is_some());
    }

    fn places(&self, space: &Space) -> Vec<BurstPlace> {
        let mut ticks: SortedMap<_, f64> = SortedMap::new();
        for (&site, &time) in &self.sites {
            let site = &space.bursts.sites[site as usize];
            let names = [&site.within, &site.after, &site.before];
            *ticks.entry(names).or_default() += time;
        }
        let place = |(names, ticks): ([&String; 3], f64)| {
            let [within, after, before] = names.map(String::clone);
            BurstPlace {
                within,
                after,
                before,
                share: ticks / self.whole.ticks,
            }
        };
        descending(ticks.into_iter().map(place), |it| it.share)
    }
}

pub(super) struct Summary {
    pub clusters: Vec<Cluster>,
    pub noise: Bursts,
    pub short: Bursts,
    pub useful: Bursts,
}

pub(super) fn summarise(space: &Space, labels: &Labels, ranks: usize) -> Summary {
    let (threads, names) = (&space.bursts.threads, &space.bursts.counters);
    let empty = ClusterSums {
        counters: vec![[0.0; 3]; names.len()],
        ..ClusterSums::default()
    };
    let mut by_cluster = vec![empty; labels.clusters + 2];
    let slot = |label: Label| match label {
        NOISE => labels.clusters,
        SHORT => labels.clusters + 1,
        cluster => usize::from(cluster),
    };
    let gaps = &space.bursts.has_gaps;
    let has_gaps = space.instructions.is_some_and(|it| gaps[it]);
    let is_paired = !has_gaps && space.cycles.is_none_or(|it| !space.bursts.has_gaps[it]);
    for (position, (thread, own)) in threads.iter().zip(&labels.of).enumerate() {
        let mut columns = vec_of((0..names.len()).map(|it| thread.counts(Some(it))));
        for (burst, &label) in space.of(thread).zip(own) {
            let (sums, ticks) = (&mut by_cluster[slot(label)], burst.length as f64);
            let (instructions, cycles) = (burst.instructions, burst.cycles);
            let is_lost = has_gaps && instructions.is_none();
            sums.rank.add(&Sum {
                bursts: 1,
                ticks,
                uncounted: if is_lost { ticks } else { 0.0 },
                instructions: instructions.map_or(0, |it| it.round() as u64),
                paired: instructions.zip(cycles).unwrap_or_default().into(),
            });
            *sums.sites.entry(burst.site).or_default() += ticks;
            for (sum, column) in sums.counters.iter_mut().zip(&mut columns) {
                if let Some(count) = column.next().flatten() {
                    *sum = [sum[0] + 1.0, sum[1] + count, sum[2] + ticks];
                }
            }
        }
        let timeless = |counter: Option<usize>| counter.map(|it| thread.timeless_counts[it]);
        let (instructions, cycles) = (timeless(space.instructions), timeless(space.cycles));
        by_cluster[slot(SHORT)].rank.add(&Sum {
            instructions: instructions.unwrap_or(0.0).round() as u64,
            paired: (instructions.zip(cycles).filter(|_| is_paired))
                .unwrap_or_default()
                .into(),
            ..Sum::default()
        });
        if threads.get(position + 1).map(|next| next.rank) != Some(thread.rank) {
            by_cluster.iter_mut().for_each(ClusterSums::end_rank);
        }
    }
    let mut useful = Sum::default();
    by_cluster.iter().for_each(|sums| useful.add(&sums.whole));
    let cluster = |(id, sums): (usize, &ClusterSums)| {
        let balance = |sum: f64, of: f64, most: f64| (most > 0.0).then(|| sum / of / most);
        let measured = names.iter().zip(&sums.counters).filter(|it| it.1[0] > 0.0);
        let instructions = sums.whole.instructions as f64;
        let counters = measured.map(|(name, &[bursts, total, ticks])| CounterSum {
            name: name.clone(),
            bursts: bursts as u64,
            total,
            per_burst: total / bursts,
            per_second: total / space.seconds(ticks),
        });
        Cluster {
            id,
            part: sums.whole.finish(space),
            ranks: sums.ranks,
            time_balance: balance(sums.whole.ticks, ranks as f64, sums.most[0]).unwrap_or(1.0),
            instruction_balance: balance(instructions, ranks as f64, sums.most[1])
                .filter(|_| sums.whole.is_counted()),
            ipc_balance: balance(sums.ipcs.0, sums.ipcs.1, sums.most[2]),
            places: sums.places(space),
            counters: vec_of(counters),
        }
    };
    let clusters = vec_of((1..).zip(&by_cluster[..labels.clusters]).map(cluster));
    let [noise, short] = [NOISE, SHORT].map(|label| by_cluster[slot(label)].whole.finish(space));
    Summary {
        clusters,
        noise,
        short,
        useful: useful.finish(space),
    }
}
