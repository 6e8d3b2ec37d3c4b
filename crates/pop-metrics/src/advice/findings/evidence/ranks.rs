//! How the time of a place is spread over the ranks, and whether the slow ones have more to do.

use compile_once::{descending, vec_of};

use super::{Case, Evidence};
use crate::advice::findings::survey::own;
use crate::error::Result;
use crate::model::Counter;
use crate::reduce::{Part, Process};
use crate::words::{counted, percent, time};

/// More slow ranks than this do not stand out.
const MOST_RANKS: usize = 8;
/// Cores and memory make the same work at most this many times as long.
const SLOWEST_CORES: f64 = 3.0;

const DIVIDE: &str = "Divide the work by its cost: give the partitioner weights, so that the slow \
                      ranks get a smaller part.";
const PLACEMENT: &str = "Check that every rank is pinned to cores of its own with its memory on its \
                         socket, and whether the slow ranks share a node.";

/// How long the site keeps each process busy, the slowest first.
fn times<'a>(case: &Case<'a>) -> Result<Vec<(&'a Process, f64)>> {
    let survey = case.survey;
    let sums = survey.reducer.time_sums(&own(&case.site.members))?;
    let of = |process: &'a Process| {
        let mean = |side| sums.of_process(process, Part::ALL, side) / process.threads as f64;
        let outside = match survey.has_free_threads {
            true => mean(false),
            false => sums.time_where(process.master(), Part::ALL, false),
        };
        (process, mean(true) + outside)
    };
    let times = survey.team.processes.iter().map(of);
    Ok(descending(times, |it| it.1))
}

/// The ranks whose times lie nearer to the longest than to the mean, if they are few.
pub(crate) fn ranks_that_stand_out(
    times: impl ExactSizeIterator<Item = (u64, f64)> + Clone,
) -> Vec<u64> {
    let seconds = times.clone().map(|it| it.1);
    let mean = seconds.clone().sum::<f64>() / times.len() as f64;
    let least = (mean + seconds.fold(f64::MIN, f64::max)) / 2.0;
    let slow = vec_of(times.filter(|it| it.1 >= least).map(|it| it.0));
    match slow.len() {
        ..=MOST_RANKS => slow,
        _ => Vec::new(),
    }
}

/// Who spends the times of a site: a rank, or the mean of its threads.
fn spender(case: &Case<'_>, process: &Process) -> String {
    match process.threads > 1 && case.survey.is_threaded(case.worst()) {
        true => format!("The mean thread of rank {}", process.rank),
        false => format!("Rank {}", process.rank),
    }
}

pub(super) fn one_rank(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let [(alone, most), (_, next), ..] = times(case)?[..] else {
        return Ok(());
    };
    out.ranks = vec![alone.rank];
    let others = match next < 1e-9 {
        true => "no other rank spends any time there".into(),
        false => format!("no other rank spends more than {}", time(next)),
    };
    let (who, subject, most) = (spender(case, alone), &case.subject, time(most));
    out.say(format!("{who} spends {most} in {subject}; {others}."));
    out.advise(
        "Share the work among the ranks. If it reads or writes, let each rank handle its own part, \
         with MPI-IO or a library such as HDF5.",
        format!("rank {} does nearly all of it", alone.rank),
    );
    if let Some(repetitions) = case.repetitions()? {
        out.advise(
            "Do it less often, or give it to an extra rank or thread so that the others can go on.",
            repetitions,
        );
    }
    Ok(())
}

pub(super) fn imbalance(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let times = times(case)?;
    let [(slowest, most), .., (quickest, least)] = times[..] else {
        return Ok(());
    };
    let mean = times.iter().map(|(_, time)| time).sum::<f64>() / times.len() as f64;
    out.ranks = ranks_that_stand_out(times.iter().map(|it| (it.0.rank, it.1)));
    let rank = slowest.rank;
    out.say(format!(
        "{} spends {} in {}, against {} on rank {} and a mean of {}.",
        spender(case, slowest),
        time(most),
        case.subject,
        time(least.max(0.0)),
        quickest.rank,
        time(mean)
    ));
    if times.len() > 3 && times[1].1 - least < 0.3 * (most - least) {
        out.say(format!(
            "Rank {rank} is an outlier: the others are much alike."
        ));
    }
    if case.survey.class(case.worst()).is_offload() {
        let evidence = format!("rank {rank} waits longer for its kernels");
        out.advise("Even out the work of the ranks' devices.", evidence);
        return Ok(());
    }
    let may_be_cores = most < SLOWEST_CORES * least;
    more_work_or_slower(case, out, slowest, most / mean, may_be_cores)
}

/// Instructions tell whether the slowest rank has more to do. Without them, more calls do.
fn more_work_or_slower(
    case: &Case<'_>,
    out: &mut Evidence,
    slowest: &Process,
    time_ratio: f64,
    may_be_cores: bool,
) -> Result<()> {
    let (survey, rank) = (case.survey, slowest.rank);
    // The slowest rank's count, and that over the mean.
    let compare = |counts: Vec<f64>| {
        let of = |process: &Process| {
            let threads = match survey.is_threaded(case.worst()) {
                true => process.threads as f64,
                false => 1.0,
            };
            process.sum(&counts) / threads
        };
        let mean = survey.team.processes.iter().map(of).sum::<f64>() / survey.processes();
        Some((of(slowest), of(slowest) / mean))
            .filter(|(_, ratio)| *ratio > 0.0 && ratio.is_finite())
    };
    let explains = |ratio: f64| ratio - 1.0 >= 0.5 * (time_ratio - 1.0);
    let longer = percent(time_ratio - 1.0);

    let instructions = survey.counter(Counter::Instructions);
    let instructions = instructions.map(|metric| survey.counts(metric, &case.site.members));
    if let Some((_, ratio)) = instructions.transpose()?.and_then(compare) {
        match explains(ratio) {
            true => out.advise(DIVIDE, format!(
                "rank {rank} executes {} more instructions than the mean, and takes {longer} longer",
                percent(ratio - 1.0)
            )),
            false => out.advise(PLACEMENT, format!(
                "rank {rank} takes {longer} longer than the mean for {} of its instructions, so it is \
                 slower at its work",
                percent(ratio)
            )),
        }
        return Ok(());
    }
    let mut called = survey.with_callees(&case.site.members);
    // A function's calls of MPI tell its neighbours, and not its work.
    called.retain(|&id| survey.class(id).is_useful());
    let is_named = survey.is_a_place(case.site.head);
    let visits = survey.reducer.metrics.visits.filter(|_| is_named);
    let visits = visits.map(|metric| survey.counts(metric, &called));
    let evidence = match visits.transpose()?.and_then(compare) {
        Some((_, ratio)) if explains(ratio) => {
            let more = percent(ratio - 1.0);
            out.advise(DIVIDE, format!(
                "rank {rank} makes {more} more calls there than the mean, and takes {longer} longer"
            ));
            return Ok(());
        }
        Some((calls, ratio)) => format!(
            "rank {rank} makes {} there, {} more than the mean, so the number of calls is not the cause",
            counted(calls, "call"),
            if ratio > 1.005 { "hardly" } else { "no" }
        ),
        None => "the measurement has no counts of the work".into(),
    };
    let count = survey.reducer.paths.by_tracer(
        "Count instructions (SCOREP_METRIC_PAPI=PAPI_TOT_INS)",
        "Add PAPI_TOT_INS to Extrae's counters",
    );
    let aim = "to see whether the slow ranks have more to do or do the same more slowly";
    out.advise(&format!("{count}, {aim}."), evidence);
    match may_be_cores {
        true => out.advise(PLACEMENT, format!(
            "rank {rank} takes {longer} longer than the mean, which slower cores or memory can cause"
        )),
        false => out.advise(
            "Look at what the slow ranks are given to do in these calls, and even that out.",
            format!("the slowest takes over {SLOWEST_CORES} times as long as the quickest, which is too much for slower cores"),
        ),
    }
    Ok(())
}
