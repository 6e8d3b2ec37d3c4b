//! Hardware counts as results may use them: none that is wrong, and ratios of the same intervals.

use compile_once::{SortedMap, vec_of};
use cube_io::{CnodeId, CounterSetPart, Definitions, HardwareEvent, MetricId};

use super::counter_faults::CounterFaults;
use super::rows::Slots;
use super::{Part, Reducer, Sums, Team, Term, Wanted};
use crate::error::Result;
use crate::model::{Counter, Gaps, Value};
use crate::parallel::try_map;
use crate::query::Focus;

/// A count that covers this share of the time stands for all of it.
const WHOLE: f64 = 0.999;
/// On a single thread, a count may miss this share of the longest useful time.
const THREAD_GAP: f64 = 0.01;

/// What is known of a profile's counters, whatever the focus.
#[derive(Debug)]
pub(crate) struct CounterFacts {
    /// In the order of `Counter::ALL`, however wrong or partial they are.
    pub model: [Option<MetricId>; 3],
    /// None if every counter was read throughout.
    pub(super) sets: Vec<Set>,
    pub screened: CounterFaults,
}

/// The metrics of the intervals in which the same counters were read.
#[derive(Debug)]
pub(super) struct Set {
    seconds: MetricId,
    /// By counter.
    counts: SortedMap<MetricId, MetricId>,
}

impl CounterFacts {
    pub(super) fn new(definitions: &Definitions, metrics: &Wanted) -> Self {
        let parts = || {
            (definitions.metric_ids())
                .filter_map(|id| Some((CounterSetPart::parse(&definitions[id].name)?, id)))
        };
        let mut sets = SortedMap::new();
        for (part, seconds) in parts().filter(|(part, _)| part.counter.is_none()) {
            let counts = SortedMap::new();
            sets.insert(part.set, Set { seconds, counts });
        }
        for (part, id) in parts() {
            let counter = part.counter.and_then(|name| definitions.find_metric(name));
            if let Some((set, counter)) = sets.get_mut(&part.set).zip(counter) {
                set.counts.insert(counter, id);
            }
        }
        Self {
            model: metrics.counters,
            sets: vec_of(sets.into_values()),
            screened: CounterFaults::default(),
        }
    }

    /// The metrics of the sets that the ratios of these counters need.
    fn parts(&self, counters: &[MetricId]) -> Vec<MetricId> {
        let mut parts = Vec::new();
        for set in &self.sets {
            parts.push(set.seconds);
            parts.extend(counters.iter().filter_map(|id| set.counts.get(id)));
        }
        parts
    }

    /// Whether this counter is wrong anywhere.
    pub fn is_faulty(&self, counter: MetricId) -> bool {
        (self.screened.faults.iter()).any(|fault| fault.counter == counter)
    }
}

/// Some counters, summed over some call paths and threads. An `Err` is why a value is unknown.
#[derive(Clone, Debug)]
pub(crate) struct Counts<'a> {
    reducer: &'a Reducer,
    /// Of the counters and of their sets' metrics.
    sums: SortedMap<MetricId, f64>,
    faults: SortedMap<MetricId, String>,
}

type Counted<T = f64> = std::result::Result<T, String>;

impl Counts<'_> {
    fn sum(&self, metric: MetricId) -> f64 {
        self.sums.get(&metric).copied().unwrap_or(0.0)
    }

    fn name(&self, counter: MetricId) -> &str {
        &self.reducer.definitions()[counter].name
    }

    fn sets(&self) -> impl Iterator<Item = &Set> + Clone {
        self.reducer.counters.sets.iter()
    }

    /// The share of the time in which a counter was read.
    fn coverage(&self, counter: MetricId) -> f64 {
        let (mut read, mut unread, mut has_sets) = (0.0, 0.0, false);
        for set in self.sets() {
            // What is left of an inclusive time after its children's can be a rounding error.
            let seconds = Some(self.sum(set.seconds)).filter(|&seconds| seconds > 1e-10);
            match set.counts.contains_key(&counter) {
                true => (read, has_sets) = (read + seconds.unwrap_or(0.0), true),
                false => unread += seconds.unwrap_or(0.0),
            }
        }
        match has_sets && unread > 0.0 {
            true => read / (read + unread),
            false => 1.0,
        }
    }

    /// What was counted, in however much of the time.
    pub fn measured(&self, counter: MetricId) -> Counted {
        match self.faults.get(&counter) {
            Some(fault) => Err(fault.clone()),
            None if self.coverage(counter) == 0.0 => {
                Err(format!("{} has no sound reading there", self.name(counter)))
            }
            None => Ok(self.sum(counter)),
        }
    }

    /// The count of all the time.
    pub fn total(&self, counter: MetricId) -> Counted {
        let count = self.measured(counter)?;
        match self.coverage(counter) {
            WHOLE.. => Ok(count),
            share => Err(format!(
                "{} has sound readings for only {:.1}% of the useful time",
                self.name(counter),
                (share * 1e3).floor() / 10.0
            )),
        }
    }

    /// The count that all the time would have at the rate of the intervals that were read.
    pub fn at_full_time(&self, counter: MetricId) -> Counted {
        Ok(self.measured(counter)? / self.coverage(counter))
    }

    /// The quotient of two counters, over the intervals in which both were read.
    pub fn ratio(&self, above: MetricId, below: MetricId) -> Counted {
        let mut counts = [self.at_full_time(above)?, self.at_full_time(below)?];
        let pair = [above, below];
        // A counter without sets comes from another run of a merge.
        let has_sets = |id: &MetricId| self.sets().any(|set| set.counts.contains_key(id));
        if pair.iter().all(has_sets) && pair.iter().any(|&id| self.coverage(id) < 1.0) {
            let parts = |set: &Set| Some([*set.counts.get(&above)?, *set.counts.get(&below)?]);
            let shared = self.sets().filter_map(parts);
            counts = [0, 1].map(|side| shared.clone().map(|parts| self.sum(parts[side])).sum());
            if counts[1] <= 0.0 {
                let [above, below] = pair.map(|id| self.name(id));
                return Err(format!("{above} and {below} were never read together"));
            }
        }
        match counts[1] > 0.0 {
            true => Ok(counts[0].max(0.0) / counts[1]),
            false => Err(format!("{} counted nothing", self.name(below))),
        }
    }

    /// A function's own counts can be impossible although those with its callees are not.
    fn refuse_impossible_ipc(&mut self) {
        let [Some(instructions), Some(cycles), _] = self.reducer.counters.model else {
            return;
        };
        let most = HardwareEvent::Instructions.most_in_cycles(self.sum(cycles));
        if let Ok(ipc) = self.ratio(instructions, cycles)
            && self.sum(instructions) > most
            && self.reducer.counters.sets.is_empty()
        {
            for counter in [instructions, cycles] {
                let fault = format!("{} is absurd, with an IPC of {ipc:.1}", self.name(counter));
                self.faults.insert(counter, fault);
            }
        }
    }
}

/// Some counters' own values in each call path, summed over the threads of a team.
pub(crate) struct PathCounts<'a> {
    reducer: &'a Reducer,
    team: &'a Team,
    values: Vec<(MetricId, Vec<f64>)>,
}

impl<'a> PathCounts<'a> {
    pub fn of(&self, terms: &[Term]) -> Counts<'a> {
        let sum = |values: &[f64]| terms.iter().map(|term| values[term.cnode.index()]).sum();
        let sums = self.values.iter().map(|(id, values)| (*id, sum(values)));
        let paths = vec_of(terms.iter().map(|term| term.cnode));
        let mut counts = self.reducer.counts(sums.collect(), &paths, self.team);
        counts.refuse_impossible_ipc();
        counts
    }
}

/// What the models need of a focus besides its counts.
#[derive(Clone, Debug, Default)]
pub(super) struct CountSums {
    /// The sets' metrics, in useful call paths.
    parts: SortedMap<MetricId, Slots<f64>>,
    /// The useful call paths, if any count of the profile is wrong.
    paths: Vec<CnodeId>,
}

impl CountSums {
    pub fn add(&mut self, other: &Self) {
        for (&metric, sums) in &other.parts {
            self.parts.entry(metric).or_default().add(1, sums);
        }
        self.paths.extend(&other.paths);
    }
}

impl Reducer {
    fn counts(&self, sums: SortedMap<MetricId, f64>, paths: &[CnodeId], team: &Team) -> Counts<'_> {
        let faults = self.counters.screened.faults.iter();
        let faults = faults.filter(|fault| fault.touches(paths.iter().copied(), team));
        Counts {
            reducer: self,
            sums,
            faults: faults.map(|it| (it.counter, it.message.clone())).collect(),
        }
    }

    pub fn path_counts<'a>(
        &'a self,
        counters: &[MetricId],
        team: &'a Team,
    ) -> Result<PathCounts<'a>> {
        let definitions = self.definitions();
        let per_path = |&metric: &MetricId| {
            let mut sums = vec![0.0; definitions.cnodes.len()];
            // Counts are read as signed, as real counters hold small negative differences.
            match self.counters.sets.iter().any(|set| set.seconds == metric) {
                true => self.profile.for_each_exclusive_f64(metric, |id, row| {
                    sums[id.index()] = team.sum(row);
                }),
                false => self.profile.for_each_exclusive_i64(metric, |id, row| {
                    sums[id.index()] = team.columns().map(|at| row[at] as f64).sum();
                }),
            }?;
            Ok((metric, sums))
        };
        let metrics = [counters, &self.counters.parts(counters)].concat();
        Ok(PathCounts {
            reducer: self,
            team,
            values: try_map(&metrics, per_path)?,
        })
    }

    pub(super) fn count_sums(&self, terms: &[Term]) -> Result<CountSums> {
        let useful = |id: CnodeId| self.paths[id].class.is_useful().then_some(0);
        let mut sums = CountSums::default();
        let counters = vec_of(self.counters.model.into_iter().flatten());
        for part in self.counters.parts(&counters) {
            sums.parts.insert(part, self.add_up(part, terms, &useful)?);
        }
        if !self.counters.screened.faults.is_empty() {
            let terms = terms.iter().filter(|term| useful(term.counts_as).is_some());
            sums.paths.extend(terms.map(|term| term.cnode));
        }
        Ok(sums)
    }

    /// The models' counters on some of the threads of `team`.
    fn model_counts(&self, sums: &Sums, columns: &[usize], team: &Team) -> Counts<'_> {
        let total = |value: &dyn Fn(usize) -> f64| columns.iter().map(|&at| value(at)).sum();
        let counters = (self.counters.model.into_iter().enumerate()).filter_map(|(index, id)| {
            Some((id?, total(&|column| sums.count(index, column) as f64)))
        });
        let parts = (sums.counted.parts.iter())
            .map(|(&id, part)| (id, total(&|column| part.get(0, column))));
        self.counts(counters.chain(parts).collect(), &sums.counted.paths, team)
    }

    /// Says which of the models' counts are unknown, and why.
    pub(super) fn add_counter_gaps(&self, gaps: &mut Gaps, sums: &Sums, team: &Team) {
        let mut counts = self.model_counts(sums, &vec_of(team.columns()), team);
        for (counter, reason) in self.impossible_on_a_thread(&counts, sums, team) {
            gaps.impossible_count.get_or_insert_with(|| reason.clone());
            counts.faults.insert(counter, reason);
        }
        let ids = Counter::ALL.map(|counter| {
            let id = self.counters.model[counter as usize];
            id.ok_or_else(|| counter.missing(self.paths.from_paraver))
        });
        gaps.counters = ids.clone().map(|id| {
            let id = id.and_then(|id| counts.total(id).map(|_| id));
            id.and_then(|id| self.on_every_thread(id, sums, team)).err()
        });
        if self.counters.sets.is_empty() {
            return;
        }
        let ratio = |above: Counter| counts.ratio(ids[above as usize].clone()?, ids[1].clone()?);
        let seconds = sums.total(team, Part::USEFUL);
        let cycles = (ids[1].clone()).and_then(|id| counts.at_full_time(id));
        let ghz = cycles.and_then(|cycles| match cycles > 0.0 && seconds > 0.0 {
            true => Ok(cycles / seconds / 1e9),
            false => Err("no cycles were counted during the useful time".into()),
        });
        let ratios = [ratio(Counter::Instructions), ghz, ratio(Counter::Stalls)];
        let unavailable = |why: String| Value::Unavailable(why.into());
        gaps.counter_ratios = Some(ratios.map(|it| it.map_or_else(unavailable, Value::Real)));
    }

    /// A gap that is small for the run can be all of one thread.
    fn on_every_thread(&self, counter: MetricId, sums: &Sums, team: &Team) -> Counted<()> {
        let lacking = (self.counters.sets.iter()).filter(|set| !set.counts.contains_key(&counter));
        let lacking = vec_of(lacking.filter_map(|set| sums.counted.parts.get(&set.seconds)));
        if lacking.is_empty() || lacking.len() == self.counters.sets.len() {
            return Ok(());
        }
        let most = THREAD_GAP * sums.longest(team, Part::USEFUL);
        let gap = |column| lacking.iter().map(|it| it.get(0, column)).sum::<f64>();
        match team.columns().find(|&column| gap(column) > most) {
            Some(column) => Err(format!(
                "{} lacks sound readings for some of the useful time of {}",
                self.definitions()[counter].name,
                self.thread_name(column)
            )),
            None => Ok(()),
        }
    }

    /// The counters that are sound in the stored rows, but not in this focus.
    fn impossible_on_a_thread(
        &self,
        counts: &Counts,
        sums: &Sums,
        team: &Team,
    ) -> SortedMap<MetricId, String> {
        let model = (self.counters.model).map(|id| id.filter(|id| !counts.faults.contains_key(id)));
        let cycles_at = Counter::Cycles as usize;
        let has_cycles = model[cycles_at].is_some() && self.counters.sets.is_empty();
        let mut found = SortedMap::new();
        for (counter, id) in Counter::ALL.into_iter().zip(model) {
            let Some(id) = id else { continue };
            let of = |counter: usize, column| sums.count(counter, column) as f64;
            let sizes = team.columns().map(|at| of(counter as usize, at).abs());
            let size: f64 = sizes.sum();
            for column in team.columns() {
                let (count, cycles) = (of(counter as usize, column), of(cycles_at, column));
                let seconds = sums.time(column, Part::USEFUL).max(0.0);
                let (mut spoilt, event) = (vec![id], counter.event());
                // Counters jitter below zero by a few events; more means that one wrapped.
                let what = if count < -1e-6 * size {
                    "wrapped: it is negative".into()
                } else if count > event.most_in(seconds) {
                    format!("is absurd, with {count:.2e} in {seconds:.3} s of useful time")
                } else if has_cycles && count > event.most_in_cycles(cycles) {
                    spoilt.extend(model[cycles_at].filter(|_| counter == Counter::Instructions));
                    format!("is absurd, with {count:.2e} in {cycles:.2e} cycles")
                } else {
                    continue;
                };
                let thread = self.thread_name(column);
                let reason = format!("on {thread}, {} {what}", counts.name(id));
                for id in spoilt {
                    found.insert(id, reason.clone());
                }
                break;
            }
        }
        found
    }

    /// The models' counters whose useful counts can be summed and divided without more care.
    pub(super) fn plain_counters(&self) -> Result<[Option<MetricId>; 3]> {
        if self.counters.sets.is_empty() && self.counters.screened.faults.is_empty() {
            return Ok(self.counters.model);
        }
        let mut gaps = Gaps::default();
        let sums = self.sums(&self.select(&Focus::default())?, crate::query::Ideal::Waits)?;
        self.add_counter_gaps(&mut gaps, &sums, &self.team);
        Ok([0, 1, 2].map(|at| self.counters.model[at].filter(|_| gaps.counters[at].is_none())))
    }
}
