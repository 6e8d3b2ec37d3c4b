//! The counter runs that are still needed.

use serde::Serialize;

use super::formulas::{self, INSTRUCTIONS};
use super::{Category, counts};
use crate::SCHEMA;
use crate::measurement::Measurement;

/// The runs to measure so that every [`Category`] is available.
///
/// ```
/// let plan = pop_metrics::CounterPlan::new(None, 4);
/// assert_eq!(plan.runs[0].counters[..2], ["PAPI_TOT_INS", "PAPI_TOT_CYC"]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterPlan {
    /// The version of the serialised form.
    pub schema: u32,
    /// The counters that were measured already.
    pub measured: Vec<String>,
    /// The runs that are still needed.
    pub runs: Vec<CounterRun>,
}

/// One run of a [`CounterPlan`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterRun {
    /// PAPI's presets. Each run counts instructions too, to show whether the runs agree.
    pub counters: Vec<String>,
    /// Score-P's environment variables for it, each as `NAME=VALUE`. None if Extrae made the
    /// measurement.
    pub settings: Vec<String>,
    /// In that case, the counter set for `extrae.xml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extrae_set: Option<String>,
}

impl CounterPlan {
    /// Plans runs of at most `per_run` counters, but at least two, for what `measured` lacks.
    pub fn new(measured: Option<&Measurement>, per_run: usize) -> Self {
        let present = measured.map_or_else(Default::default, |run| counts::present(run.reducer()));
        let mut wanted: Vec<&str> = Vec::new();
        let mut promised = present.clone();
        for &category in Category::ALL {
            let names = formulas::wanted(category, &promised);
            promised.extend(names.iter().map(|&name| (name.into(), 0.0)));
            wanted.extend(names);
        }
        let mut groups: Vec<&[&str]> = wanted.chunks(per_run.max(2) - 1).collect();
        if groups.is_empty() && !present.contains_key(INSTRUCTIONS) {
            groups.push(&[]);
        }
        let is_extrae = measured.is_some_and(|run| run.reducer().paths.from_paraver);
        let run = |group: &[&str]| {
            let counters = [&[INSTRUCTIONS], group].concat();
            // The name differs for each set, so that a later plan does not overwrite this one.
            let last = counters[counters.len() - 1].trim_start_matches("PAPI_");
            let (last, list) = (last.to_lowercase(), counters.join(","));
            let set = format!(r#"<set enabled="yes" domain="all">{list}</set>"#);
            let settings = vec![
                "SCOREP_ENABLE_PROFILING=true".into(),
                "SCOREP_ENABLE_TRACING=false".into(),
                format!("SCOREP_EXPERIMENT_DIRECTORY=scorep_lcpi_{last}"),
                format!("SCOREP_METRIC_PAPI={list}"),
            ];
            CounterRun {
                settings: if is_extrae { Vec::new() } else { settings },
                extrae_set: is_extrae.then_some(set),
                counters: counters.into_iter().map(Into::into).collect(),
            }
        };
        Self {
            schema: SCHEMA,
            measured: present.into_keys().collect(),
            runs: groups.into_iter().map(run).collect(),
        }
    }
}
