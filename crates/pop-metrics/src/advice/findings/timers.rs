//! The findings of a run that is known only by the caller's timers.
//!
//! Each factor of the efficiency table is one kind of finding, as far as the timers show its cause.

use compile_once::{descending, vec_of};

use super::evidence::ranks_that_stand_out;
use super::lost_time::Cause;
use super::remedies::remedy;
use super::{FindingOptions, RunFindings};
use crate::assessment::Assessment;
use crate::finding::{FactorLoss, FactorStake, Finding, FindingKind, Losses};
use crate::model::{Key, Model, ProcessTimes, RunTimes};
use crate::words::{percent, time};

impl RunFindings {
    pub(super) fn search_timers(
        &mut self,
        times: &RunTimes,
        table: &Assessment,
        options: &FindingOptions,
    ) {
        let runtime = times.threads().map(|it| it.elapsed).fold(0.0, f64::max);
        let useful = times.threads().map(|it| it.useful).sum::<f64>() / table.threads as f64;
        let has_mpi = times.processes.iter().all(|it| it.mpi.is_some());
        let mut losses = Losses::of_table(table, runtime, useful, has_mpi);
        let finding = |kind: FindingKind, time_at_stake: f64, evidence| Finding {
            kind,
            title: kind.title().into(),
            explanation: kind.meaning().into(),
            evidence: vec![evidence],
            places: Vec::new(),
            ranks: Vec::new(),
            time_at_stake,
            share: time_at_stake / runtime,
            share_of_run: table.focus_share.map(|it| it * time_at_stake / runtime),
            factors: Vec::new(),
            in_useful_time: 0.0,
            predicted_gain: None,
            remedies: vec![remedy(
                "Measure a profile or a trace to find the code that causes it.",
                "timers name no place",
            )],
            what_if: None,
        };
        let (work, mut causes) = (work(times, table), Vec::new());
        for factor in &losses.factors {
            let Some((kind, shown, evidence)) = explain(factor, times, &work) else {
                continue;
            };
            let time_at_stake = shown.clamp(0.0, factor.lost);
            causes.push(Cause::new(kind, None, time_at_stake));
            let mut found = finding(kind, time_at_stake, evidence);
            found.factors.push(FactorStake {
                metric: factor.metric,
                time_at_stake,
            });
            if kind == FindingKind::LoadImbalance {
                found.ranks = ranks_that_stand_out(work.iter().map(|it| (it.0.rank, it.1)));
            }
            self.findings.push(found);
        }
        let scaling = table.metrics.get(Key::ComputationScaling);
        if let Some(scaling) = scaling.filter(|&it| it > 0.0) {
            let evidence = format!(
                "The same work takes {} more useful time than in the reference run.",
                percent(1.0 / scaling - 1.0)
            );
            let seconds = useful * (1.0 - scaling);
            self.findings.push(Finding {
                in_useful_time: seconds,
                ..finding(FindingKind::ComputationScaling, seconds, evidence)
            });
        }
        self.findings.retain(|it| it.share >= it.kind.least_share());
        self.findings = descending(std::mem::take(&mut self.findings), |it| it.share);
        self.findings.truncate(options.most);
        losses.split_by_findings(&self.findings, causes.into_iter());
        (self.runtime, self.focus_share, self.losses) =
            (Some(runtime), table.focus_share, Some(losses));
    }
}

/// The processes with what the table takes for their work, the most first. There are none if it
/// compares threads, or the timers do not give the work.
fn work<'a>(times: &'a RunTimes, table: &Assessment) -> Vec<(&'a ProcessTimes, f64)> {
    let of = |it: &ProcessTimes| match table.model {
        Model::Standard => (table.threads == table.processes).then_some(it.threads[0].useful),
        Model::Additive | Model::ProcessThread => Some(it.in_parallel? + it.serial_useful?),
        Model::Multiplicative | Model::Offload => Some(it.threads[0].elapsed - it.mpi?.total),
    };
    let all = times.processes.iter().map(|it| Some((it, of(it)?)));
    descending(Option::<Vec<_>>::from_iter(all).unwrap_or_default(), |it| {
        it.1
    })
}

/// The kind of a factor's loss, the most of it that the timers show to be of that kind, and how.
fn explain(
    factor: &FactorLoss,
    times: &RunTimes,
    work: &[(&ProcessTimes, f64)],
) -> Option<(FindingKind, f64, String)> {
    use FindingKind::*;
    let (&(busiest, most), &(idlest, least)) = work.first().zip(work.last())?;
    let (rank, lost) = (busiest.rank, factor.lost);
    Some(match factor.metric {
        Key::LoadBalance | Key::MpiLoadBalance => {
            let (most, least, other) = (time(most), time(least), idlest.rank);
            let evidence =
                format!("Rank {rank} works for {most}, against {least} on rank {other}.");
            (LoadImbalance, lost, evidence)
        }
        Key::CommunicationEfficiency | Key::MpiCommunicationEfficiency => {
            let seconds = busiest.mpi.map(|mpi| mpi.total - mpi.file_io)?;
            let spent = time(seconds);
            let evidence = format!("Even rank {rank}, which has most work, spends {spent} in MPI.");
            (Communication, seconds, evidence)
        }
        Key::SerialisationEfficiency | Key::MpiSerialisationEfficiency => {
            let seconds = busiest.mpi?.waiting?;
            let waits = time(seconds);
            let evidence =
                format!("Even rank {rank}, which has most work, waits {waits} for others.");
            (Serialisation, seconds, evidence)
        }
        Key::TransferEfficiency | Key::MpiTransferEfficiency => {
            let gain = time(lost);
            let evidence = format!("On an ideal network the run would be {gain} shorter.");
            (Transfer, lost, evidence)
        }
        Key::AmdahlEfficiency => {
            let idle = time(lost);
            let evidence =
                format!("On average a thread idles for {idle} while its master computes alone.");
            (SerialSection, lost, evidence)
        }
        Key::OpenmpRegionEfficiency => {
            let seconds = times.processes.iter().map(thread_excess).sum::<f64>()
                / times.threads().count() as f64;
            let evidence = format!(
                "In parallel regions, a thread computes on average {} less than the busiest of its team.",
                time(seconds)
            );
            (ThreadImbalance, seconds, evidence)
        }
        _ => return None,
    })
}

/// How much less the threads compute in parallel regions than the busiest of them, added up.
fn thread_excess(process: &ProcessTimes) -> f64 {
    let mut useful = vec_of(process.threads.iter().map(|it| it.useful));
    useful[0] -= process.serial_useful.unwrap_or(0.0);
    let most = useful.iter().copied().fold(0.0, f64::max);
    useful.iter().map(|own| most - own).sum()
}
