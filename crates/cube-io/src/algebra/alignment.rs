use std::sync::Arc;

use compile_once::{Order, vec_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clusters::is_cluster_attribute;
use super::combination::{Aligned, Combination, MetricPlan, Operation};
use super::{call_paths, system};
use crate::model::{Id, push};
use crate::{
    CnodeId, DataType, Definitions, Error, ErrorKind, Metric, MetricId, MetricKind, Profile,
    Result, WarningKind, message,
};

/// Profiles whose call paths and locations have been matched, ready to be combined.
///
/// Call paths match by the names and parameters along them, locations by rank and thread number,
/// and metrics by their unique names. A result has the union of all three. Clustered iterations
/// are matched as stored; see [`Profile::expand_clusters`].
#[derive(Debug)]
pub struct Alignment {
    pub(super) inputs: Arc<[Aligned]>,
    /// Everything but the metrics.
    pub(super) union: Definitions,
}

/// The inputs that have a metric, each with its own id for it.
pub(super) type Holders = Vec<(usize, MetricId)>;

impl Alignment {
    /// Matches profiles, which must all have the same processes and threads.
    pub fn new(inputs: &[Profile]) -> Result<Self> {
        let alignment = Self::uniting(inputs)?;
        let lacks_threads = |inputs: &[Profile], union: &Definitions| {
            let all = system::thread_count(union);
            (inputs.iter()).any(|input| system::thread_count(input.definitions()) != all)
        };
        let differs = |other: &&Profile| {
            let (pair, mut union) = ([inputs[0].clone(), (*other).clone()], Default::default());
            system::unite(&pair, &mut union);
            lacks_threads(&pair, &union)
        };
        let all_same = !lacks_threads(inputs, &alignment.union);
        let Some(other) = inputs.iter().filter(|_| !all_same).find(differs) else {
            return Ok(alignment);
        };
        let [first, second] =
            [&inputs[0], other].map(|input| system::describe(input.definitions()));
        let detail = if first == second {
            ", but numbered differently"
        } else {
            ""
        };
        let message = format!(
            "{} has {first}, and {} has {second}{detail}",
            inputs[0].name(),
            other.name()
        );
        Err(Error::new(ErrorKind::Mismatch, message))
    }

    /// Matches profiles whatever their threads. A thread that an input lacks counts as zero there.
    pub fn uniting(inputs: &[Profile]) -> Result<Self> {
        if inputs.is_empty() {
            return Err(Error::invalid("there are no profiles to combine"));
        }
        let mut union = Definitions {
            titles: inputs[0].definitions.titles.clone(),
            ..Definitions::default()
        };
        let places = call_paths::unite(inputs, &mut union);
        let columns = system::unite(inputs, &mut union);
        let (mut keys, mut urls) = (FxHashSet::default(), FxHashSet::default());
        let mut aligned = Vec::new();
        for ((profile, places), columns) in inputs.iter().zip(places).zip(columns) {
            let own = profile.definitions();
            let attributes = own.attributes.iter();
            let new = attributes.filter(|(key, _)| !is_cluster_attribute(key) && keys.insert(key));
            union.attributes.extend(new.cloned());
            let new = own.mirrors.iter().filter(|&url| urls.insert(url));
            union.mirrors.extend(new.cloned());

            let mut cnodes = vec![None; union.cnodes.len()];
            for (id, place) in own.cnode_ids().zip(places) {
                cnodes[place.index()] = Some(id);
            }
            let lines_up = union.location_ids().eq(columns.iter().copied());
            aligned.push(Aligned {
                profile: profile.clone(),
                cnodes,
                columns: (!lines_up).then_some(columns),
            });
        }
        let inputs = aligned.into();
        Ok(Self { inputs, union })
    }

    /// The call paths of one input, by its own ids, that some other input lacks.
    pub fn unmatched(&self, input: usize) -> Vec<CnodeId> {
        let is_lacking = |place: usize| self.inputs.iter().any(|it| it.cnodes[place].is_none());
        let own = self.inputs.get(input).map_or(&[][..], |it| &it.cnodes);
        let lacking = (0..own.len()).filter(|&place| is_lacking(place));
        let mut unmatched = vec_of(lacking.filter_map(|place| own[place]));
        unmatched.order();
        unmatched
    }

    /// The mean of all inputs. What an input lacks counts as zero, with a warning if it is a whole
    /// metric. Counts go to the nearest integer, and minima and maxima are those of all inputs.
    pub fn mean(&self) -> Result<Profile> {
        let count = self.inputs.len();
        let mut partial = Vec::new();
        let mut mean = self.combine("mean", |name, holders| {
            if (1..count).contains(&holders.len()) {
                partial.push(name.to_owned());
            }
            Some((Operation::Mean(count as u64), holders))
        })?;
        if !partial.is_empty() {
            let (name, metrics) = (&mean.name, partial.join(", "));
            let message =
                message!("{name}: some inputs lack {metrics}, which count as zero there"; metrics);
            mean.warnings.push(WarningKind::RunsDiffer.caution(message));
        }
        Ok(mean)
    }

    /// All metrics of all inputs. Where several have a value, the last one's is taken.
    pub fn merge(&self) -> Result<Profile> {
        self.combine("merge", |_, mut holders| {
            let is_complete = |&(input, _): &(usize, MetricId)| {
                self.inputs[input].is_complete(self.union.locations.len())
            };
            holders.drain(..holders.iter().rposition(is_complete).unwrap_or(0));
            match holders.len() {
                1 => Some((Operation::Mean(1), holders)),
                _ => Some((Operation::Overlay, holders)),
            }
        })
    }

    /// Takes each metric from the inputs of the caller's choice.
    ///
    /// `choose` gets a metric's name and the positions of the inputs that have it. The result holds
    /// the mean of those it returns, and leaves the metric out if there are none.
    pub fn merge_with(
        &self,
        mut choose: impl FnMut(&str, &[usize]) -> Vec<usize>,
    ) -> Result<Profile> {
        self.combine("merge", |name, mut holders| {
            let offered = vec_of(holders.iter().map(|&(input, _)| input));
            let chosen = (!offered.is_empty()).then(|| choose(name, &offered))?;
            holders.retain(|(input, _)| chosen.contains(input));
            (!holders.is_empty()).then_some((Operation::Mean(holders.len() as u64), holders))
        })
    }

    /// The first of two inputs less the second. What one lacks counts as zero. Counts become
    /// signed, and statistics and histograms become the difference of the numbers they show.
    pub fn diff(&self) -> Result<Profile> {
        if self.inputs.len() != 2 {
            return Err(Error::invalid("a difference needs exactly two profiles"));
        }
        self.combine("difference", |_, holders| {
            Some((Operation::Difference, holders))
        })
    }

    /// Each metric name in order of first appearance, with all inputs that define it.
    pub(super) fn metrics(&self) -> Vec<Holders> {
        let mut all: Vec<Holders> = Vec::new();
        let mut known = FxHashMap::default();
        for (input, aligned) in self.inputs.iter().enumerate() {
            let metrics = &aligned.profile.definitions.metrics;
            for (index, key) in system::numbered(metrics.iter().map(|it| &it.name)).enumerate() {
                let place = *known.entry(key).or_insert(all.len());
                all.resize(all.len().max(place + 1), Vec::new());
                all[place].push((input, MetricId::at(index)));
            }
        }
        all
    }

    pub(super) fn metric(&self, (input, id): (usize, MetricId)) -> &Metric {
        &self.inputs[input].profile.definitions[id]
    }

    fn combine(
        &self,
        noun: &str,
        mut choose: impl FnMut(&str, Holders) -> Option<(Operation, Holders)>,
    ) -> Result<Profile> {
        let inputs = self.inputs.iter();
        let void = vec_of(inputs.map(|it| it.profile.definitions.void_metrics()));
        let mut definitions = self.union.clone();
        let mut plans = Vec::new();
        let mut places: FxHashMap<(usize, MetricId), MetricId> = FxHashMap::default();
        for holders in self.metrics() {
            let mut active = holders.clone();
            active.retain(|&(input, id)| !void[input][id.index()]);
            let Some((operation, terms)) = choose(&self.metric(holders[0]).name, active) else {
                continue;
            };
            let (input, _) = *terms.first().unwrap_or(&holders[0]);
            let mut metric = self.result_metric(operation, &terms, holders[0])?;
            let parent = metric
                .parent
                .and_then(|parent| places.get(&(input, parent)).copied());
            metric.parent =
                parent.filter(|&parent| terms.is_empty() || !definitions[parent].is_void());
            plans.push(MetricPlan {
                operation,
                data_type: metric.data_type,
                terms,
            });
            let id = push(&mut definitions.metrics, metric);
            places.extend(holders.into_iter().map(|holder| (holder, id)));
        }
        let first = &self.inputs[0].profile;
        definitions.validate(&first.limits)?;
        let name = match &self.inputs[..] {
            [_] => first.name().into(),
            [_, second] => format!("{noun} of {} and {}", first.name(), second.profile.name()),
            all => format!("{noun} of {} and {} more", first.name(), all.len() - 1),
        };
        let source = Combination {
            inputs: self.inputs.clone(),
            plans,
        };
        Ok(Profile {
            attachments: self.shared_attachments(),
            ..Profile::new(&name, definitions, source, &first.limits)
        }
        .with_formulas())
    }

    fn result_metric(
        &self,
        operation: Operation,
        terms: &Holders,
        fallback: (usize, MetricId),
    ) -> Result<Metric> {
        let mut metric = self.metric(*terms.first().unwrap_or(&fallback)).clone();
        for other in terms.iter().map(|&term| self.metric(term)) {
            metric.data_type = match (metric.data_type, other.data_type) {
                (a, b) if a == b => a,
                (a, b) if a.is_unsigned() && b.is_unsigned() => DataType::Uint64,
                (a, b) if a.is_integer() && b.is_integer() => DataType::Int64,
                (a, b) if a.is_summed_number() && b.is_summed_number() => DataType::Double,
                (a, b) => {
                    let message = format!(
                        "metric {} is {a} in one input and {b} in another",
                        metric.name
                    );
                    return Err(Error::new(ErrorKind::Mismatch, message));
                }
            };
            if metric.kind.is_derived()
                && (metric.kind, &metric.formulas.value) != (other.kind, &other.formulas.value)
            {
                metric.make_stored(MetricKind::Inclusive);
            }
        }
        if operation == Operation::Difference {
            metric.data_type = match metric.data_type {
                integer if integer.is_integer() => DataType::Int64,
                DataType::TauAtomic | DataType::Histogram(_) => DataType::Double,
                other => other,
            };
        }
        Ok(metric)
    }

    /// The extra members that all inputs agree on.
    fn shared_attachments(&self) -> Vec<crate::profile::Attachment> {
        let mut shared = self.inputs[0].profile.attachments.clone();
        shared.retain(|attachment| {
            let content = |input: &Aligned| input.profile.attachment(&attachment.name).ok()?;
            let mut contents = self.inputs.iter().map(content);
            let first = contents.next().flatten();
            first.is_some() && contents.all(|content| content == first)
        });
        shared
    }
}
