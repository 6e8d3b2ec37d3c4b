//! The gains of findings, by replaying the trace without each fault.

use compile_once::{SortedMap, vec_of};
use cube_io::{CnodeId, Definitions};
use pop_trace::network::{Change, Effect, Scenario, Target};

use super::Findings;
use crate::advice::findings::RunFindings;
use crate::error::Result;
use crate::finding::{Improvement, WhatIf};
use crate::measurement::{Loader, Measurement};
use crate::predict::Replayer;

impl Findings {
    /// Gives the findings of the largest run their [gains](RunFindings::predict), if it has a trace.
    ///
    /// # Errors
    ///
    /// If that cannot be read or replayed. The findings are then unchanged.
    pub fn predict(&mut self, measurements: &[Measurement], loader: &Loader) -> Result<()> {
        let found = self.largest_mut();
        let run = measurements.iter().find(|run| run.name() == found.input);
        let trace = run.and_then(|run| run.input().traces.first());
        match run.zip(trace).filter(|_| !found.findings.is_empty()) {
            Some((run, trace)) => found.predict(run, &loader.replayer(trace)?),
            None => Ok(()),
        }
    }
}

impl RunFindings {
    /// Replays the trace once for each finding with that fault removed.
    ///
    /// `measurement` is the run that the findings are of, and `replayer` holds its trace.
    ///
    /// # Errors
    ///
    /// If the trace cannot be replayed. The findings are then unchanged.
    pub fn predict(&mut self, measurement: &Measurement, replayer: &Replayer) -> Result<()> {
        self.replay_what_ifs(measurement, replayer).map(drop)
    }

    /// Also returns the runtime with nothing changed, if there was a reason to replay that.
    pub(crate) fn replay_what_ifs(
        &mut self,
        measurement: &Measurement,
        replayer: &Replayer,
    ) -> Result<Option<f64>> {
        let traced = replayer.measurement().definitions();
        let partners = partners(measurement.definitions(), traced);
        let what_ifs = self.findings.iter().filter_map(|it| it.what_if.as_ref());
        let mut scenarios = vec![Scenario::default()];
        scenarios.extend(what_ifs.map(|what_if| what_if.scenario(&partners)));
        if scenarios.len() == 1 {
            return Ok(None);
        }
        let runtimes: Vec<f64> = Result::from_iter(replayer.runtimes(&scenarios))?;
        let replayed = self.findings.iter_mut().filter(|it| it.what_if.is_some());
        for (finding, runtime) in replayed.zip(&runtimes[1..]) {
            finding.predicted_gain = Some((runtimes[0] - runtime).max(0.0));
        }
        Ok(Some(runtimes[0]))
    }
}

impl WhatIf {
    fn scenario(&self, partners: &[Option<CnodeId>]) -> Scenario {
        let partner = |id: &CnodeId| *partners.get(id.index())?;
        let paths = self.paths.iter().filter_map(partner);
        let effect = match self.improvement {
            Improvement::BalanceRanks => Effect::BalanceRanks,
            Improvement::BalanceThreads => Effect::BalanceThreads,
            Improvement::Speedup(factor) => Effect::Speedup(factor),
        };
        Scenario::default().with(Change::new(Target::OwnTime(vec_of(paths)), effect))
    }
}

/// For each call path of a merged profile, the one with the same names in the trace.
fn partners(merged: &Definitions, traced: &Definitions) -> Vec<Option<CnodeId>> {
    fn step(definitions: &Definitions, id: CnodeId) -> (&str, Vec<&str>) {
        let values = definitions[id].parameters.iter().map(|it| &*it.value);
        (&definitions.region_of(id).name, vec_of(values))
    }
    let keyed = |id: CnodeId| ((traced[id].parent, step(traced, id)), id);
    let by_step: SortedMap<_, _> = traced.cnode_ids().map(keyed).collect();
    let mut partners: Vec<Option<CnodeId>> = Vec::new();
    for id in merged.cnode_ids() {
        let find = |parent| by_step.get(&(parent, step(merged, id))).copied();
        partners.push(match merged[id].parent {
            Some(parent) => partners[parent.index()].and_then(|parent| find(Some(parent))),
            None => find(None),
        });
    }
    partners
}
