//! Finds the counts of a profile that are stuck, wrapped or impossible.

use std::cmp::Reverse;

use compile_once::{SortedMap, distinct, vec_of};

use cube_io::{CnodeId, HardwareEvent, Message, MetricId, Row, Scope, message};
use rustc_hash::FxHashSet;

use super::rows::Amount;
use super::{Part, Reducer, Team, is_counter};
use crate::error::Result;
use crate::model::Counter;
use crate::parallel::try_map;
use crate::words::names::quote;

/// Counters that are computed from several events go below zero by this much.
const JITTER: i64 = 100_000;
/// In this many seconds of computing, a working counter of instructions or cycles moves.
const LONG_ENOUGH: f64 = 1e-3;
/// Fewer values than this are not worth another task.
const VALUES_PER_TASK: usize = 1 << 16;

/// What is wrong with one counter.
#[derive(Debug)]
pub(crate) struct CounterFault {
    pub counter: MetricId,
    /// With the first thread and call path.
    pub message: String,
    /// The columns that are wrong: in a call path's own value, or with `None` in any.
    cells: SortedMap<Option<CnodeId>, FxHashSet<usize>>,
}

impl CounterFault {
    /// Whether a wrong count is among those of these call paths and threads.
    pub fn touches(&self, paths: impl IntoIterator<Item = CnodeId>, team: &Team) -> bool {
        let paths = std::iter::once(None).chain(paths.into_iter().map(Some));
        let mut wrong = paths.filter_map(|path| self.cells.get(&path));
        wrong.any(|columns| team.columns().any(|column| columns.contains(&column)))
    }
}

/// What a pass over the counters has shown.
#[derive(Debug, Default)]
pub(crate) struct CounterFaults {
    pub faults: Vec<CounterFault>,
    /// What is odd about the other counters, but does no harm.
    pub doubts: Vec<Message>,
}

#[derive(Clone, Copy, Debug)]
enum Flaw {
    Stuck,
    Negative(i64),
    /// A count, and the seconds that are too few for it.
    TooMany(i64, f64),
    /// Instructions and cycles whose quotient is impossible.
    Ipc(i64, i64),
}

/// The flaws of one counter.
#[derive(Clone, Default)]
struct Flaws {
    cells: Vec<(Option<CnodeId>, usize, Flaw)>,
    /// How many values are a little below zero, and the least of them.
    jitter: (usize, i64),
}

/// The counters of a profile, and what their values are held against.
struct Screening<'a> {
    reducer: &'a Reducer,
    counters: Vec<(MetricId, HardwareEvent)>,
    /// Each CPU thread's column and elapsed time.
    threads: Vec<(usize, f64)>,
    /// By counter and column, the most that it can have counted.
    limits: Vec<Vec<i64>>,
    /// The positions of instructions and cycles in `counters`, if their cells can be divided.
    pair: Option<[usize; 2]>,
}

impl Reducer {
    pub(super) fn find_counter_faults(&self) -> Result<CounterFaults> {
        let definitions = self.definitions();
        let counters = (definitions.metric_ids()).filter(|&id| is_counter(&definitions[id]));
        let counters = vec_of(counters.map(|id| (id, HardwareEvent::of(&definitions[id].name))));
        if counters.is_empty() {
            return Ok(CounterFaults::default());
        }
        let all = self.terms_where(|_| true);
        let sums = self.time_sums(&all)?;
        let position = |counter: Counter| {
            let id = self.counters.model[counter as usize]?;
            let position = counters.iter().position(|it| it.0 == id)?;
            Some((position, self.profile.cheapest_scope(id)))
        };
        let seconds = |column| sums.time(column, Part::ALL).max(0.0);
        let limits = |&(_, event): &(MetricId, HardwareEvent)| {
            let mut limits = vec![i64::MAX; definitions.locations.len()];
            (self.team.columns()).for_each(|at| limits[at] = event.most_in(seconds(at)) as i64);
            limits
        };
        let screening = Screening {
            reducer: self,
            pair: (position(Counter::Instructions).zip(position(Counter::Cycles)))
                .filter(|(a, b)| a.1 == b.1 && self.counters.sets.is_empty())
                .map(|(a, b)| [a.0, b.0]),
            threads: vec_of(self.team.columns().map(|at| (at, seconds(at)))),
            limits: vec_of(counters.iter().map(limits)),
            counters,
        };
        let mut screened = CounterFaults::default();
        for (&(counter, event), mut flaws) in screening.counters.iter().zip(screening.rows()?) {
            let totals = self.thread_counts(counter, &all)?;
            // Other events can really be rare, but a thread that runs has instructions and cycles.
            let always_counts = self.counters.model[..2].contains(&Some(counter));
            let mut is_silent = false;
            for (&count, &(column, seconds)) in totals.iter().zip(&screening.threads) {
                let computes = sums.time(column, Part::USEFUL) > LONG_ENOUGH;
                if count as f64 > event.most_in(seconds) {
                    (flaws.cells).push((None, column, Flaw::TooMany(count, seconds)));
                } else if count == 0 && computes {
                    is_silent = true;
                    if always_counts && self.counters.sets.is_empty() {
                        flaws.cells.push((None, column, Flaw::Stuck));
                    }
                }
            }
            let name = &definitions[counter].name;
            if let Some(fault) = screening.fault(counter, &flaws) {
                screened.faults.push(fault);
            } else if let (values @ 1.., least) = flaws.jitter {
                screened.doubts.push(message!(
                    "{name} wrapped or ran backwards: it is negative in {values} of its values, down to {least}";
                    counter = name.as_str(), count = values
                ));
            } else if is_silent && name.starts_with("PAPI_") && totals.iter().all(|&it| it == 0) {
                (screened.doubts).push(message!("{name} is 0 everywhere; the counter may be stuck"; counter = name.as_str()));
            }
        }
        Ok(screened)
    }
}

impl Screening<'_> {
    /// The flaws in the stored rows, by counter.
    fn rows(&self) -> Result<Vec<Flaws>> {
        let paths = vec_of(self.reducer.definitions().cnode_ids());
        let paths_per_task = VALUES_PER_TASK.div_ceil(self.threads.len().max(1));
        let tasks = try_map(paths.chunks(paths_per_task), |paths| {
            let mut flaws = vec![Flaws::default(); self.counters.len()];
            let (mut rows, mut buffers) = (Vec::new(), [Vec::new(), Vec::new()]);
            rows.resize_with(self.counters.len(), Row::new);
            for &path in paths {
                self.path(path, &mut rows, &mut buffers, &mut flaws)?;
            }
            Ok(flaws)
        })?;
        let mut all = vec![Flaws::default(); self.counters.len()];
        for flaws in tasks {
            for (all, own) in all.iter_mut().zip(flaws) {
                all.cells.extend(own.cells);
                all.jitter = (all.jitter.0 + own.jitter.0, all.jitter.1.min(own.jitter.1));
            }
        }
        Ok(all)
    }

    fn path(
        &self,
        path: CnodeId,
        rows: &mut [Row],
        [buffer, other_buffer]: &mut [Vec<i64>; 2],
        flaws: &mut [Flaws],
    ) -> Result<()> {
        let profile = &self.reducer.profile;
        // `TASKS` is no part of its parent's inclusive value, whose own value is that much too low.
        let is_tasks = |&child: &CnodeId| profile.definitions().region_of(child).is_tasks_root();
        let may_be_negative = || profile.children(path).iter().any(is_tasks);
        let mut is_sound = true;
        for (position, &(counter, event)) in self.counters.iter().enumerate() {
            let (row, flaws) = (&mut rows[position], &mut flaws[position]);
            if !profile.read_row(counter, path, profile.cheapest_scope(counter), row)? {
                continue;
            }
            let (counts, known) = (i64::of_row(row, buffer), flaws.cells.len());
            if are_within(counts, &self.limits[position]) {
                continue;
            }
            for &(column, seconds) in &self.threads {
                match counts[column] {
                    count @ 0.. if count as f64 > event.most_in(seconds) => {
                        (flaws.cells).push((Some(path), column, Flaw::TooMany(count, seconds)));
                    }
                    0.. => {}
                    _ if may_be_negative() => {}
                    count if count < -JITTER => {
                        (flaws.cells).push((Some(path), column, Flaw::Negative(count)));
                    }
                    count => flaws.jitter = (flaws.jitter.0 + 1, flaws.jitter.1.min(count)),
                }
            }
            let is_paired = self.pair.is_some_and(|pair| pair.contains(&position));
            is_sound &= !is_paired || flaws.cells.len() == known;
        }
        let Some(pair) = self.pair.filter(|_| is_sound && !may_be_negative()) else {
            return Ok(());
        };
        let instructions = i64::of_row(&rows[pair[0]], buffer);
        let cycles = i64::of_row(&rows[pair[1]], other_buffer);
        for &(column, _) in &self.threads {
            let (instructions, cycles) = (instructions[column], cycles[column]);
            // The first test is implied by the second, and much faster.
            if instructions > cycles.saturating_mul(HardwareEvent::HIGHEST_IPC as i64)
                && instructions as f64 > HardwareEvent::Instructions.most_in_cycles(cycles as f64)
            {
                // Which of the two is wrong cannot be told, unless there are no cycles at all.
                for &position in &pair[usize::from(cycles == 0)..] {
                    let flaw = Flaw::Ipc(instructions, cycles);
                    flaws[position].cells.push((Some(path), column, flaw));
                }
            }
        }
        Ok(())
    }

    fn fault(&self, counter: MetricId, flaws: &Flaws) -> Option<CounterFault> {
        let (profile, definitions) = (&self.reducer.profile, self.reducer.definitions());
        // An inclusive row is wrong because of the deepest one that is, which comes last.
        let &(path, column, flaw) = flaws.cells.iter().min_by_key(|&&(path, column, flaw)| {
            (column, !matches!(flaw, Flaw::Stuck), Reverse(path))
        })?;
        let mut cells = SortedMap::<_, FxHashSet<_>>::new();
        let is_inclusive = profile.cheapest_scope(counter) == Scope::Inclusive;
        let placed: FxHashSet<_> =
            (flaws.cells.iter().filter_map(|it| it.0.and(Some(it.1)))).collect();
        for &(path, column, flaw) in &flaws.cells {
            // A thread's total that is too high is explained by its call paths, if one is.
            if path.is_some() || matches!(flaw, Flaw::Stuck) || !placed.contains(&column) {
                cells.entry(path).or_default().insert(column);
            }
            if let Some(parent) = path.and_then(|path| definitions[path].parent)
                && is_inclusive
            {
                cells.entry(Some(parent)).or_default().insert(column);
            }
        }
        let threads = distinct(cells.values().flatten()).len();
        let what = match flaw {
            Flaw::Stuck => "is stuck: it counted nothing",
            Flaw::Negative(_) => "wrapped: it is negative",
            Flaw::TooMany(..) | Flaw::Ipc(..) => "is absurd",
        };
        let value = match flaw {
            Flaw::Stuck => ", which computes".into(),
            Flaw::Negative(count) => format!(", with {count}"),
            Flaw::TooMany(count, seconds) => {
                format!(", with {:.2e} in at most {seconds:.3} s", count as f64)
            }
            Flaw::Ipc(_, ..=0) => ", with instructions but no cycles".into(),
            Flaw::Ipc(done, cycles) => {
                format!(", with an IPC of {:.1}", done as f64 / cycles as f64)
            }
        };
        let within = path.map(|path| format!(" in {}", quote(&definitions.region_of(path).name)));
        let message = format!(
            "{} {what} on {threads} of {} threads (first on {}{}{value})",
            definitions[counter].name,
            self.threads.len(),
            self.reducer.thread_name(column),
            within.unwrap_or_default()
        );
        Some(CounterFault {
            counter,
            message,
            cells,
        })
    }
}

/// Whether each count lies between 0 and its limit. Collecting sign bits lets the loop be vectorised.
fn are_within(counts: &[i64], limits: &[i64]) -> bool {
    let signs =
        (counts.iter().zip(limits)).map(|(&count, limit)| count | limit.wrapping_sub(count));
    signs.fold(0, |all, sign| all | sign) >= 0
}

impl Reducer {
    /// The thread of a column, as messages name it.
    pub(super) fn thread_name(&self, column: usize) -> String {
        let definitions = self.definitions();
        let location = &definitions.locations[column];
        let rank = definitions[location.group].rank;
        format!("rank {rank}, thread {}", location.rank)
    }
}
