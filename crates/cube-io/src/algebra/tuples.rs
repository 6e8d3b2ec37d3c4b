//! Score-P's format `thread_tuple` holds statistics over the threads of each process.
//!
//! Its times and counters are declared exclusive but are inclusive, and count only the threads that
//! entered a call path. Its times are ticks of the timer, whose rate it does not hold.

use std::sync::Arc;

use compile_once::vec_of;

use crate::profile::{Cells, Source};
use crate::value::floats;
use crate::{
    CnodeId, DataType, Message, Metric, MetricId, Profile, Remedy, Result, Row, Scope, WarningKind,
    message,
};

/// The unit of times that cannot be turned into seconds.
pub const TICKS: &str = "ticks";

/// The part of a total that may be uncertain without a warning.
const NEGLIGIBLE: f64 = 0.01;

#[derive(Clone, Copy)]
struct Tuple {
    threads: f64,
    least: f64,
    most: f64,
    sum: f64,
}

impl Tuple {
    /// The least and the most of this call path that the threads of its caller can have.
    ///
    /// The most is the better guess for a master, which is the first in a parallel region and the
    /// last to leave.
    fn share_of(self, caller: Self) -> [f64; 2] {
        match caller.threads {
            threads if threads >= self.threads => [self.sum; 2],
            threads => [self.least, self.most].map(|each| (each * threads).min(self.sum)),
        }
    }
}

fn tuples(profile: &Profile, metric: MetricId, cnode: CnodeId) -> Result<Vec<Tuple>> {
    let mut row = Row::new();
    profile.read_row(metric, cnode, Scope::Exclusive, &mut row)?;
    let tuple = |parts: &[f64]| Tuple {
        threads: parts[0],
        least: parts[1],
        most: parts[2],
        sum: parts[3],
    };
    Ok(vec_of(row.lanes().map(floats).map(tuple)))
}

/// For each location, the most and the least that is left of an inclusive sum without its callees.
fn remainders(profile: &Profile, metric: MetricId, cnode: CnodeId) -> Result<Vec<[f64; 2]>> {
    let own = tuples(profile, metric, cnode)?;
    let mut left = vec_of(own.iter().map(|tuple| [tuple.sum; 2]));
    for &child in profile.children(cnode) {
        for (at, callee) in tuples(profile, metric, child)?.into_iter().enumerate() {
            let share = callee.share_of(own[at]);
            left[at] = [0, 1].map(|end| left[at][end] - share[end]);
        }
    }
    Ok(left)
}

/// What one pass over a metric shows.
#[derive(Default)]
struct Survey {
    /// Whether the same threads have it as have time, as with counters and unlike with bytes.
    is_dense: bool,
    is_whole: bool,
    /// The sum of the tuples as they are.
    total: f64,
    /// Were it inclusive: the sum of the exclusive values, how much more they may be, and what
    /// callers lack to cover their callees.
    exclusive: f64,
    doubt: f64,
    deficit: f64,
}

impl Survey {
    fn of(profile: &Profile, metric: MetricId, time: MetricId) -> Result<Self> {
        let mut survey = Self::default();
        (survey.is_dense, survey.is_whole) = (true, true);
        for cnode in profile.definitions.cnode_ids() {
            let timed = tuples(profile, time, cnode)?;
            for (tuple, timed) in tuples(profile, metric, cnode)?.iter().zip(timed) {
                survey.is_dense &= tuple.threads == timed.threads;
                survey.is_whole &= tuple.sum.fract() == 0.0;
                survey.total += tuple.sum;
            }
            for [most, least] in remainders(profile, metric, cnode)? {
                survey.exclusive += least.max(0.0);
                survey.doubt += most.max(0.0) - least.max(0.0);
                survey.deficit -= most.min(0.0);
            }
        }
        Ok(survey)
    }
}

enum Origin {
    Same(MetricId),
    Sum(MetricId),
    Most(MetricId),
    /// The sum less that of the callees.
    Remainder(MetricId),
    Threads(MetricId),
    /// The one row of a root.
    Root(CnodeId, Vec<f64>),
}

impl Profile {
    /// Whether `time` counts the ticks of a timer of unknown rate, so that only its ratios mean anything.
    pub fn counts_ticks(&self) -> bool {
        let time = self.definitions.find_metric("time");
        time.is_some_and(|time| self.definitions[time].unit == TICKS)
    }

    /// Turns Score-P's tuples into the sums that its other formats hold: `thread_tuple` into
    /// `thread_sum`, and `cube_tuple` into `cube4`. Any other profile is returned as it is.
    pub fn sum_tuples(&self) -> Result<Self> {
        let old = self.definitions();
        let is_tuple = |&id: &MetricId| old[id].data_type == DataType::TauAtomic;
        let time = old.find_metric("time").filter(is_tuple);
        let is_score_ps = (old.attribute("Creator")).is_some_and(|it| it.starts_with("Score-P"));
        if time.is_none() && !(is_score_ps && old.metric_ids().any(|id| is_tuple(&id))) {
            return Ok(self.clone());
        }
        let of_time = time.map(|time| Survey::of(self, time, time)).transpose()?;
        // No clock gives whole seconds throughout a day.
        let counts_ticks = (of_time.as_ref()).is_some_and(|it| it.is_whole && it.total > 1e5);
        let is_inclusive = (counts_ticks || is_score_ps)
            && of_time.is_some_and(|it| it.deficit <= NEGLIGIBLE * it.exclusive);

        let (mut definitions, mut warnings) = (old.clone(), self.warnings.clone());
        let mut warn =
            |message: Message| warnings.push(WarningKind::Files.caution(message.about(&self.name)));
        let mut origins = vec_of(old.metric_ids().map(Origin::Same));
        for id in old.metric_ids().filter(is_tuple) {
            let (metric, name) = (&mut definitions.metrics[id.index()], old[id].name.as_str());
            let survey = Survey::of(self, id, time.unwrap_or(id))?;
            metric.data_type = match Some(id) != time && survey.is_whole {
                true => DataType::Int64,
                false => DataType::Double,
            };
            origins[id.index()] = Origin::Sum(id);
            if name.starts_with("maximum_") {
                (metric.data_type, origins[id.index()]) = (DataType::MaxDouble, Origin::Most(id));
                if time.is_some() {
                    // Score-P added up each thread's peaks before it took their statistics.
                    metric.value = "VOID".into();
                }
            } else if is_inclusive && survey.is_dense && !["visits", "hits"].contains(&name) {
                origins[id.index()] = Origin::Remainder(id);
                if survey.doubt > NEGLIGIBLE * survey.exclusive {
                    let share = survey.doubt / (survey.exclusive + survey.doubt);
                    warn(message!(
                        "a tuple does not say which thread is the master, so `{name}` may be up to {:.0}% too low",
                        100.0 * share;
                        metric = name, share
                    ));
                }
            }
            if Some(id) == time && counts_ticks {
                metric.unit = TICKS.into();
                let fact = "its times are not seconds but ticks of a timer of unknown rate, so only \
                            their ratios hold";
                warn(Message::from(fact).remedy(Remedy::ProfileInSeconds));
            }
        }
        if let (Some(time), Some(&root)) = (time, self.roots().first()) {
            let threads = Metric::new("num_threads", DataType::Uint64, "threads");
            let longest = Metric::new("max_time", DataType::MaxDouble, &definitions[time].unit);
            let elapsed = Origin::Root(root, self.elapsed(time, root, is_inclusive)?);
            for (metric, origin) in [(threads, Origin::Threads(time)), (longest, elapsed)] {
                if old.find_metric(&metric.name).is_none() {
                    definitions.metrics.push(metric);
                    origins.push(origin);
                }
            }
        }
        let source = Summed {
            input: self.clone(),
            origins,
            types: vec_of(definitions.metrics.iter().map(|it| it.data_type)),
        };
        Ok(Self {
            source: Arc::new(source),
            definitions: Arc::new(definitions),
            warnings,
            ..self.clone()
        })
    }

    /// For each location, how long its master was in `root`.
    fn elapsed(&self, time: MetricId, root: CnodeId, is_inclusive: bool) -> Result<Vec<f64>> {
        let of_root = tuples(self, time, root)?;
        if is_inclusive {
            return Ok(vec_of(of_root.iter().map(|it| it.most.max(0.0))));
        }
        // The threads of a team are equally long in its parallel region, whoever works there.
        let (mut elapsed, mut teams) = (vec![0.0; of_root.len()], Vec::<Vec<f64>>::new());
        for (cnode, depth) in self.tree.descend(&[root]) {
            teams.truncate(depth);
            let mut team = teams.last().cloned().unwrap_or(vec![1.0; elapsed.len()]);
            for (at, tuple) in tuples(self, time, cnode)?.iter().enumerate() {
                team[at] = team[at].max(tuple.threads);
                elapsed[at] += tuple.sum / team[at];
            }
            teams.push(team);
        }
        Ok(elapsed)
    }
}

struct Summed {
    input: Profile,
    origins: Vec<Origin>,
    types: Vec<DataType>,
}

impl Source for Summed {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        match self.origins[metric.index()] {
            Origin::Same(id) => self.input.source.serves(id, scope),
            _ => scope == Scope::Exclusive,
        }
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        match self.origins[metric.index()] {
            Origin::Same(id)
            | Origin::Sum(id)
            | Origin::Most(id)
            | Origin::Remainder(id)
            | Origin::Threads(id) => self.input.rows().has_row(id, cnode, scope),
            Origin::Root(root, _) => Ok(cnode == root),
        }
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        let input = &self.input;
        let part = |id, pick: fn(&Tuple) -> f64| {
            Result::<Vec<f64>>::Ok(vec_of(tuples(input, id, cnode)?.iter().map(pick)))
        };
        let values = match self.origins[metric.index()] {
            Origin::Same(id) => return input.source.read(id, cnode, scope, row),
            Origin::Sum(id) => part(id, |it| it.sum)?,
            Origin::Most(id) => part(id, |it| it.most)?,
            Origin::Threads(id) => part(id, |it| it.threads)?,
            Origin::Remainder(id) => vec_of(
                remainders(input, id, cnode)?
                    .iter()
                    .map(|it| it[1].max(0.0)),
            ),
            Origin::Root(_, ref values) => values.clone(),
        };
        for (word, value) in row.iter_mut().zip(values) {
            *word = self.types[metric.index()].word(value);
        }
        Ok(())
    }

    fn is_additive(&self, metric: MetricId) -> bool {
        match self.origins[metric.index()] {
            Origin::Same(id) => self.input.source.is_additive(id),
            _ => true,
        }
    }

    fn aggregate(&self, metric: MetricId, cells: &Cells) -> Result<f64> {
        // Only a metric that keeps its id can be a formula.
        self.input.source.aggregate(metric, cells)
    }
}
