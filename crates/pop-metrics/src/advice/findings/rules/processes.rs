//! The time that ranks wait for each other or move data, traced back to its causes.
//!
//! The call paths' times alone decide how much each kind of fault gets, so that every command ranks
//! the findings alike. Delay costs, which not every command works out, choose the places.

use compile_once::vec_of;
use cube_io::{CnodeId, MetricId, MpiKind, RegionClass};

use crate::advice::findings::lost_time::{Cause, LossPart, LostTime, capped, scaled, total};
use crate::advice::findings::survey::{Survey, Work};
use crate::error::Result;
use crate::finding::FindingKind;
use crate::reduce::Part;

/// The code around a wait is the innermost caller that computes for this share of the useful time.
const SURROUNDINGS: f64 = 0.2;

/// `of_threads` is what the threads of the busiest process lose beyond the others'.
pub(crate) fn find(
    survey: &Survey<'_>,
    of_threads: Vec<Cause>,
    lost_time: &mut LostTime,
) -> Result<()> {
    find_load_balance(survey, of_threads, lost_time);
    let waiting = survey.waiting()?;
    find_own_time(survey, &waiting, lost_time);
    find_awaited(survey, lost_time);

    let calls = survey.paths_where(|id| survey.is_communication(id) && !survey.is_work(id));
    let in_calls = |kind, time: &dyn Fn(CnodeId) -> f64| -> Vec<Cause> {
        vec_of(calls.iter().map(|&id| Cause::new(kind, id, time(id))))
    };
    let moving = in_calls(FindingKind::Transfer, &|id| {
        survey[id].per_master - waiting[id.index()]
    });
    let whole = |kind| in_calls(kind, &|id| survey[id].per_master);
    find_staggered_start(survey, &calls, lost_time);
    // What is left beyond a rank's time in MPI is time in which it is not in the focus at all.
    let rest = (lost_time.left(LossPart::Serialisation)).min(survey.most_in_mpi);
    if survey.ideal_runtime.is_some() {
        let weights = match total(&moving) > 0.0 {
            true => moving,
            false => whole(FindingKind::Transfer),
        };
        let transfer = scaled(weights, lost_time.left(LossPart::Transfer));
        lost_time.attribute(LossPart::Transfer, transfer);
    } else if rest <= 3.0 * total(&moving) {
        // The split is a guess, so it only decides which of the two is reported.
        let communication = scaled(whole(FindingKind::Communication), rest);
        lost_time.attribute(LossPart::Serialisation, communication);
        return Ok(());
    }
    if !calls.is_empty() {
        let causes = serialising(survey, lost_time, &calls, &waiting, rest)?;
        lost_time.attribute(LossPart::Serialisation, causes);
    }
    Ok(())
}

/// Ranks start at different times and meet in `MPI_Init`. What the busiest one does not spend in
/// `calls` is that, and no fault of the code between.
fn find_staggered_start(survey: &Survey<'_>, calls: &[CnodeId], lost_time: &mut LostTime) {
    let in_calls: f64 = calls.iter().map(|&id| survey[id].busiest_master).sum();
    let startup = survey.paths_where(|id| survey.class(id) == RegionClass::Mpi(MpiKind::Init));
    let cause = |&id: &CnodeId| {
        let own = lost_time
            .attributed
            .iter()
            .filter(|it| it.1.path == Some(id));
        let left = survey[id].most_master - own.map(|it| it.1.seconds).sum::<f64>();
        Cause::new(FindingKind::Startup, id, left)
    };
    let causes = vec_of(startup.iter().map(cause));
    let seconds = lost_time.left(LossPart::Serialisation) - in_calls;
    lost_time.attribute(LossPart::Serialisation, capped(causes, seconds));
}

impl Survey<'_> {
    /// For each call path, a rank's mean time in it that no network would shorten. Without a trace,
    /// what even the quickest rank spends there stands for the transfer.
    pub(in crate::advice::findings) fn waiting(&self) -> Result<Vec<f64>> {
        let waits = self.reducer.metrics.waits(self.table.ideal).iter().copied();
        Ok(match self.totals(waits)? {
            Some(waits) => vec_of(waits.iter().map(|sum| sum / self.processes())),
            None => vec_of(
                (self.definitions().cnode_ids())
                    .map(|id| self[id].per_master - self[id].least_master),
            ),
        })
    }

    /// The metrics of the waiting in MPI that work causes, directly and through other waits.
    pub(in crate::advice::findings) fn delay_costs(&self) -> Vec<MetricId> {
        let definitions = self.definitions();
        let is_of_ranks = |id: &MetricId| {
            let name = definitions[*id].name.as_str();
            let is_a_sum = definitions.metrics.iter().any(|it| it.parent == Some(*id));
            name.starts_with("delay_") && !name.starts_with("delay_omp") && !is_a_sum
        };
        vec_of(definitions.metric_ids().filter(is_of_ranks))
    }

    /// The fault of a call path that takes longer on some ranks, unless it is only waiting.
    fn unevenness(&self, id: CnodeId) -> Option<FindingKind> {
        match self.class(id).is_useful() {
            true => self.loss_in_itself(id).or(match self.is_on_one_rank(id) {
                true => Some(FindingKind::OneRankWork),
                false => Some(FindingKind::LoadImbalance),
            }),
            false if self.is_threaded(id) && self.counts_as_work != Work::Useful => None,
            false => self.loss_without_team(id),
        }
    }
}

/// The busiest process exceeds the mean by the sum of what it does so in each call path.
fn find_load_balance(survey: &Survey<'_>, mut causes: Vec<Cause>, lost_time: &mut LostTime) {
    for &id in survey.paths.iter().filter(|&&id| survey.is_work(id)) {
        let surplus = survey[id].on_busiest - survey[id].per_process;
        causes.extend((survey.unevenness(id)).map(|kind| Cause::new(kind, id, surplus)));
    }
    lost_time.attribute(LossPart::LoadBalance, causes);
}

/// The masters' time that is neither work nor communication: I/O, flushes, start-up and the like.
fn find_own_time(survey: &Survey<'_>, waiting: &[f64], lost_time: &mut LostTime) {
    let (mut kept, mut removed) = (Vec::new(), Vec::new());
    for &id in &survey.paths {
        let cost = &survey[id];
        if survey.counts_as_work == Work::Useful {
            kept.push(Cause::new(FindingKind::OpenmpOverhead, id, cost.management));
        }
        let Some(kind) = survey.loss_without_team(id).filter(|_| !survey.is_work(id)) else {
            continue;
        };
        // An ideal network removes all MPI calls but those that use files.
        let is_removed = survey.path(id).part == Part::MpiStartup;
        match survey.ideal_runtime {
            Some(_) if is_removed => {
                removed.push(Cause::new(kind, id, cost.per_master - waiting[id.index()]));
            }
            // What a rank spends in `MPI_Finalize` beyond the least is waiting for the others' work.
            None if survey.class(id) == RegionClass::Mpi(MpiKind::Finalize) => {
                kept.push(Cause::new(kind, id, cost.least_master))
            }
            // The others' time before they begin and after they end is their slack.
            _ if is_removed || survey.is_idle_state(id) => {
                kept.push(Cause::new(kind, id, cost.busiest_master))
            }
            _ => kept.push(Cause::new(kind, id, cost.per_master)),
        }
    }
    lost_time.attribute(LossPart::Transfer, removed);
    lost_time.attribute(LossPart::Serialisation, kept);
}

/// The others surely wait for what one rank does alone, and for the longest I/O or flush.
fn find_awaited(survey: &Survey<'_>, lost_time: &mut LostTime) {
    let blamed = lost_time.blamed(survey);
    let cause = |&id: &CnodeId| {
        let (kind, cost) = (survey.unevenness(id)?, &survey[id]);
        let most = match kind {
            FindingKind::LoadImbalance | FindingKind::Startup => return None,
            FindingKind::OtherRuntime if survey.is_work(id) => return None,
            _ if survey.is_idle_state(id) => return None,
            _ if survey.is_work(id) => cost.excess(),
            _ => cost.most_master,
        };
        Some(Cause::new(kind, id, most - blamed[id.index()]))
    };
    let causes = vec_of(survey.paths.iter().filter_map(cause));
    lost_time.attribute(LossPart::Serialisation, causes);
}

/// The places of `seconds` of serialisation: by the delay costs, else the call paths that are
/// uneven although the ranks' totals are not, else the code around the waits.
fn serialising(
    survey: &Survey<'_>,
    lost_time: &LostTime,
    calls: &[CnodeId],
    waiting: &[f64],
    seconds: f64,
) -> Result<Vec<Cause>> {
    let blamed = lost_time.blamed(survey);
    let unblamed = |caused: &dyn Fn(CnodeId) -> f64| -> Vec<Cause> {
        let work = survey.paths.iter().filter(|&&id| {
            let class = survey.class(id);
            class.is_useful() || (class.is_offload() && survey.is_work(id))
        });
        let cause = |&id: &CnodeId| {
            let seconds = caused(id) - blamed[id.index()];
            Cause::new(FindingKind::Serialisation, id, seconds)
        };
        vec_of(work.map(cause))
    };
    if let Some(costs) = survey.totals(survey.delay_costs())? {
        let causes = unblamed(&|id| costs[id.index()] / survey.processes());
        if total(&causes) >= 0.5 * seconds {
            return Ok(scaled(causes, seconds));
        }
    }
    let uneven = capped(unblamed(&|id| survey[id].excess()), seconds);
    let around = surroundings(survey);
    let near = |weight: &dyn Fn(CnodeId) -> f64| -> Vec<Cause> {
        let cause =
            |&id: &CnodeId| Cause::new(FindingKind::Serialisation, around[id.index()], weight(id));
        vec_of(calls.iter().map(cause))
    };
    let near = match near(&|id| waiting[id.index()]) {
        none if total(&none) <= 0.0 => near(&|id| survey[id].per_master),
        near => near,
    };
    let near = scaled(near, seconds - total(&uneven));
    Ok([uneven, near].concat())
}

/// For each call path, the innermost one around it that computes much.
fn surroundings(survey: &Survey<'_>) -> Vec<CnodeId> {
    let definitions = survey.definitions();
    let mut work = vec![0.0; definitions.cnodes.len()];
    for &id in survey.paths.iter().rev() {
        if survey.class(id).is_useful() {
            work[id.index()] += survey[id].per_thread;
        }
        if let Some(parent) = definitions[id].parent {
            work[parent.index()] += work[id.index()];
        }
    }
    let mut around = vec_of(definitions.cnode_ids());
    for &id in &survey.paths {
        let parent = definitions[id].parent.filter(|&up| survey.contains(up));
        if let Some(parent) = parent.filter(|_| work[id.index()] < SURROUNDINGS * survey.useful) {
            around[id.index()] = around[parent.index()];
        }
    }
    around
}

/// The causes of `in_mpi`, the time that teams lose to MPI calls inside parallel regions, where the
/// table does not count it as communication.
pub(super) fn in_teams(survey: &Survey<'_>, in_mpi: Vec<Cause>) -> Vec<Cause> {
    let seconds = total(&in_mpi);
    if seconds <= 0.0 {
        return Vec::new();
    }
    let in_table = survey.ideal_runtime.map(|ideal| survey.runtime - ideal);
    let known = (survey.network_time.zip(in_table)).map(|(all, in_table)| all - in_table);
    let calls = survey.paths_where(|id| survey.is_communication(id) && survey.is_work(id));
    let transfer = known.unwrap_or_else(|| calls.iter().map(|&id| survey[id].least_master).sum());
    let transfer = transfer.clamp(0.0, seconds);

    let in_parallel = |&&id: &&CnodeId| survey.path(id).in_parallel && survey.class(id).is_useful();
    let uneven = (survey.paths.iter().filter(in_parallel))
        .filter_map(|&id| Some(Cause::new(survey.unevenness(id)?, id, survey[id].excess())));
    let mut causes = capped(vec_of(uneven), seconds - transfer);
    if known.is_some() {
        let as_transfer =
            |cause: &Cause| Cause::new(FindingKind::Transfer, cause.path, cause.seconds);
        causes.extend(scaled(vec_of(in_mpi.iter().map(as_transfer)), transfer));
    }
    causes.extend(scaled(in_mpi, seconds - total(&causes)));
    causes
}
