//! Reading how much work a run did.

use compile_once::{Order, SortedMap, vec_of};
use cube_io::MetricId;

use super::evidence::{Amount, Work};
use crate::error::{Result, optional};
use crate::measurement::Measurement;
use crate::model::{Counter, Key};
use crate::query::{Focus, Query};
use crate::reduce::{Part, Reducer, Term};

impl Work {
    /// `iterations` is how often the main loop runs, if one is known.
    pub(super) fn of(run: &Measurement, focus: &Focus, iterations: Option<u64>) -> Result<Self> {
        let query = Query::default().focus(focus.clone());
        // Polling grows with the waiting, whatever the problem does.
        let run = run.without_polling(&query)?.unwrap_or(run);
        let (reducer, team) = (run.reducer(), &run.reducer().team);
        let terms = reducer.select(focus)?;
        let mut useful = terms.clone();
        useful.retain(|term| reducer.paths[term.counts_as].class.is_useful());
        let amount = |total, own: Vec<f64>| Amount {
            total,
            shares: shares_of_regions(reducer, &useful, &own),
        };
        // The assessment has only counts that can be trusted.
        let assessed = optional(run.assess(&query))?;
        let instructions = assessed.and_then(|it| it.metrics.get(Key::UsefulInstructions));
        let instructions = (instructions.filter(|&count| count > 0.0))
            .zip(reducer.metrics.counters[Counter::Instructions as usize])
            .map(|(total, metric)| reducer.on_threads(metric).map(|own| amount(total, own)));

        let of_threads = |metric: Option<MetricId>| metric.filter(|_| !team.is_condensed());
        let calls = of_threads(reducer.metrics.visits)
            .map(|visits| reducer.thread_counts(visits, &useful))
            .transpose()?
            .and_then(|calls| Some(calls.into_iter().max()? as f64));
        let bytes = of_threads(reducer.definitions().find_metric("bytes_sent"))
            .map(|metric| median_of_processes(reducer, metric, &terms));
        let time = reducer.time_sums(&terms)?.total(team, Part::USEFUL);
        Ok(Self {
            layout: run.layout(),
            label: run.layout(),
            processes: run.processes() as f64,
            threads: run.threads() as f64,
            time: amount(time, reducer.times_on_threads()?),
            instructions: instructions.transpose()?,
            calls,
            calls_per_iteration: calls.zip(iterations).map(|(all, n)| all / n as f64),
            bytes: bytes.transpose()?,
        })
    }
}

fn shares_of_regions(reducer: &Reducer, terms: &[Term], own: &[f64]) -> SortedMap<String, f64> {
    let mut sums = SortedMap::<&str, f64>::new();
    for term in terms {
        let name = &reducer.definitions().region_of(term.counts_as).name;
        *sums.entry(name).or_default() += own[term.cnode.index()];
    }
    let sums = || sums.iter().filter(|it| *it.1 > 0.0);
    let total: f64 = sums().map(|it| it.1).sum();
    sums()
        .map(|(&name, sum)| (name.into(), sum / total))
        .collect()
}

fn median_of_processes(reducer: &Reducer, metric: MetricId, terms: &[Term]) -> Result<f64> {
    let sums = reducer.by_column::<f64>(metric, terms)?;
    let mut values = vec_of(reducer.team.processes.iter().map(|it| it.sum(&sums)));
    values.order_by(f64::total_cmp);
    Ok(values.get(values.len() / 2).copied().unwrap_or(0.0))
}

/// The share of the useful time of `focus` that lies in `part` too.
pub(super) fn share_within(run: &Measurement, focus: &Focus, part: &Focus) -> Result<f64> {
    let reducer = run.reducer();
    let team = reducer.team.restricted(&focus.ranks)?;
    let inside = reducer.flags(reducer.select(part)?.iter().map(|term| term.counts_as));
    let mut terms = reducer.select(focus)?;
    let all = reducer.time_sums(&terms)?.total(&team, Part::USEFUL);
    let holds_only_such = terms.iter().all(|term| inside[term.counts_as.index()]);
    terms.retain(|term| inside[term.counts_as.index()]);
    Ok(match all > 0.0 && !holds_only_such {
        true => reducer.time_sums(&terms)?.total(&team, Part::USEFUL) / all,
        false => f64::from(holds_only_such),
    })
}
