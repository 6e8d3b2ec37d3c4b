//! The audit of one region of interest.

use std::ops::Range;

use compile_once::vec_of;
use serde::Serialize;

use super::load::Runs;
use super::traced::Traced;
use super::view::View;
use super::{
    AuditOptions, Balance, Bursts, Communication, LoadOverTime, Part, RawTimes, Serial, Traffic,
};
use crate::advice::findings::Findings;
use crate::advice::lcpi::{Lcpi, LcpiOptions};
use crate::error::Result;
use crate::inspect::{RunTable, RunTableOptions};
use crate::model::Model;
use crate::query::{FocusName, Query};
use crate::series::Series;

/// One region of interest. Lists by run are in the order of the series.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegionAudit {
    /// The region as it was given or found.
    pub name: String,
    /// The same, for a sentence that sets the names from the program apart.
    #[serde(skip)]
    pub parts_of_name: FocusName,
    /// Its first and last moment in the largest run's trace, in seconds, to within a bin.
    pub seconds: Option<Range<f64>>,
    /// Its metrics in the model that was asked for, or the default one.
    pub series: Series,
    /// Its metrics in the other models.
    pub other_models: Vec<Series>,
    /// The times in the formulas, by run.
    pub raw_times: Vec<RawTimes>,
    /// The time of the regions in it by run, if there are several runs.
    pub region_times: Option<RunTable>,
    /// The load balance of the largest run.
    pub balance: Part<Balance>,
    /// How fast the computation itself runs.
    pub serial: Serial,
    /// What holds back the hottest code of the largest run.
    pub lcpi: Part<Lcpi>,
    /// The communication of the largest run.
    pub communication: Part<Communication>,
    /// What is worth fixing in each run.
    pub findings: Findings,
}

impl RegionAudit {
    pub(super) fn of(
        name: FocusName,
        runs: &Runs,
        query: &Query,
        options: &AuditOptions,
    ) -> Result<Self> {
        let (measurements, focus) = (&runs.measurements, &query.focus);
        let series = Series::new(measurements, query, &runs.options)?;
        let has_devices = measurements.iter().any(|run| run.has_devices());
        let other_models = (Model::ALL.iter())
            .filter(|&&model| model != series.model && (has_devices || model != Model::Offload))
            .map(|&model| Series::new(measurements, &query.clone().model(model), &runs.options))
            .collect::<Result<_>>()?;
        let views = measurements.iter().map(|run| View::new(run, focus));
        let views = views.collect::<Result<Vec<_>>>()?;
        let largest = &views[views.len() - 1];

        // A region may be in a merged profile and not in its trace.
        let traced = match &runs.outline {
            Some(outline) => Part::of(Traced::new(outline, focus))?,
            None => Part::unavailable(runs.no_outline()),
        };
        let bursts = match traced.get() {
            Ok(traced) => Part::or(Bursts::of(traced), "no computation ends in this region"),
            Err(reason) => Part::unavailable(reason),
        };
        let edges = traced.get().ok().map(Traced::edges);
        let lcpi = LcpiOptions {
            machine: options.machine.clone(),
            focus: focus.clone(),
            ..LcpiOptions::default()
        };
        let table = RunTableOptions {
            focus: focus.clone(),
            min_share: 0.01,
            ..RunTableOptions::default()
        };
        let labels = vec_of(series.runs.iter().map(|run| run.label.clone()));
        let region_times = (measurements.len() > 1)
            .then(|| RunTable::in_order(&Vec::from_iter(measurements), labels, &table));
        Ok(Self {
            region_times: region_times.transpose()?,
            name: name.to_string(),
            parts_of_name: name,
            lcpi: Part::of(Lcpi::new(runs.largest(), &lcpi))?,
            seconds: edges.map(|edges| edges[0].max(0.0)..edges[edges.len() - 1]),
            raw_times: measurements
                .iter()
                .map(|run| RawTimes::of(run, query))
                .collect::<Result<_>>()?,
            balance: Balance::of(largest, traced.map(LoadOverTime::of))?,
            serial: Serial::of(&views, &series.runs, bursts)?,
            communication: Communication::of(largest, traced.map(Traffic::of))?,
            findings: Findings::new(measurements, query, &runs.options, &Default::default())?,
            series,
            other_models,
        })
    }
}
