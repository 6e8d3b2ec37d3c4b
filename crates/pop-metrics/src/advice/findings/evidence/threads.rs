//! How the time of a place is spread over the threads of a process.

use compile_once::vec_of;
use cube_io::CnodeId;

use super::{Case, Evidence};
use crate::advice::findings::lost_time::LossPart;
use crate::advice::findings::survey::{Survey, own};
use crate::error::Result;
use crate::model::Counter;
use crate::reduce::{Part, Process};
use crate::words::{counted, percent, time};

/// Serial code that is shorter than this, in seconds, is not worth a parallel region.
const WORTH_A_FORK: f64 = 2e-5;
/// With more iterations than this for each thread, one more or less makes no step.
const FEW_ITERATIONS: f64 = 6.0;
/// The worst call paths of a finding that are searched for steps.
const SEARCHED_PATHS: usize = 12;

const PIN: &str = "Pin the threads to cores of their own (OMP_PROC_BIND=true, OMP_PLACES=cores).";

/// The useful times of the threads of the process in which they differ most.
struct Spread<'a> {
    process: &'a Process,
    times: Vec<f64>,
    least: f64,
    most: f64,
}

impl<'a> Spread<'a> {
    fn of(survey: &'a Survey<'a>, paths: &[CnodeId]) -> Result<Option<Self>> {
        let sums = survey.reducer.time_sums(&own(paths))?;
        let spread = |process: &'a Process| {
            let columns = process.columns.iter();
            let times = vec_of(columns.map(|&at| sums.time(at, Part::USEFUL).max(0.0)));
            Self {
                process,
                least: times.iter().copied().fold(f64::INFINITY, f64::min),
                most: times.iter().copied().fold(0.0, f64::max),
                times,
            }
        };
        let spreads = survey.team.processes.iter().map(spread);
        Ok(spreads.max_by(|a, b| a.width().total_cmp(&b.width())))
    }

    fn width(&self) -> f64 {
        self.most - self.least
    }

    /// If all threads lie on two levels, as k and k + 1 equal iterations give: k.
    fn steps(&self) -> Option<f64> {
        let near = |level: f64| {
            let is_near = move |time: &&f64| (**time - level).abs() <= 0.15 * self.width();
            self.times.iter().filter(is_near).count()
        };
        let few = self.least / self.width();
        let has_levels = near(self.least) + near(self.most) == self.times.len();
        (has_levels && few <= FEW_ITERATIONS && (few - few.round()).abs() <= 0.2)
            .then(|| few.round())
    }

    /// The slowest thread's count over the mean.
    fn ratio(&self, counts: &[f64]) -> Option<f64> {
        let columns = &self.process.columns;
        let slowest = self.times.iter().position(|&time| time == self.most)?;
        let mean = self.process.sum(counts) / columns.len() as f64;
        Some(counts[columns[slowest]] / mean).filter(|ratio| ratio.is_finite() && *ratio > 0.0)
    }

    fn threads(&self, survey: &Survey<'_>) -> String {
        match survey.team.processes.len() {
            1 => "threads".into(),
            _ => format!("threads of rank {}", self.process.rank),
        }
    }
}

impl Survey<'_> {
    /// The worksharing loop around a call path.
    fn loop_around(&self, id: CnodeId) -> Option<CnodeId> {
        let callers = self.ancestors(id);
        let mut inside = callers.take_while(|&id| self.path(id).in_parallel);
        inside.find(|&id| self.is_loop(id))
    }

    fn is_loop(&self, id: CnodeId) -> bool {
        self.definitions().region_of(id).is_openmp_loop()
    }
}

pub(super) fn imbalance(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, subject) = (case.survey, &case.subject);
    let Some(spread) = Spread::of(survey, &case.site.members)? else {
        return Ok(());
    };
    let is_uneven = spread.width() >= 0.5 * case.site.seconds;
    if is_uneven {
        out.say(format!(
            "The {} compute for between {} and {} in {subject}.",
            spread.threads(survey),
            time(spread.least),
            time(spread.most)
        ));
    }
    let between_ranks = case.loss.by_part[LossPart::LoadBalance as usize];
    if between_ranks >= 0.09 * case.loss.total {
        out.say(format!(
            "It also makes the other ranks wait {} on average, as the threads are most uneven on \
             the slowest rank.",
            time(between_ranks)
        ));
    }
    if !is_uneven {
        return even_totals(case, out);
    }
    let mean = spread.times.iter().sum::<f64>() / spread.times.len() as f64;
    let excess = percent(spread.most / mean - 1.0);
    let longer = format!("the slowest thread takes {excess} longer than the mean");
    if survey.has_free_threads {
        let workers = spread.times[1..].iter().copied();
        if spread.times[0] < 0.05 * spread.most {
            out.advise(
                "Let the main thread take a share too, unless it has no core of its own.",
                "it does next to none of this work",
            );
            if workers.fold(f64::INFINITY, f64::min) > 0.9 * spread.most {
                return Ok(());
            }
        }
        out.advise(
            "Give the threads equal shares, or let each take small pieces of work from one queue.",
            longer,
        );
        return Ok(());
    }
    let instructions = survey.counter(Counter::Instructions);
    let instructions = instructions.map(|metric| survey.counts(metric, &case.site.members));
    let ratio = instructions.transpose()?.and_then(|it| spread.ratio(&it));
    if let Some(ratio) = ratio.filter(|ratio| ratio - 1.0 < 0.5 * (spread.most / mean - 1.0)) {
        let evidence = format!("{longer} for {} of its instructions", percent(ratio));
        out.advise(PIN, evidence);
    } else if steps(case, out)? {
        return Ok(());
    } else if spread.least < 0.01 * spread.most {
        out.advise(
            "Look for a `num_threads` clause, a nested region, or a loop with fewer iterations than \
             threads, which `collapse` can widen.",
            "some threads get no work at all",
        );
    } else {
        sharing(case, out, longer);
    }
    Ok(())
}

/// The advice for threads that have different amounts of work.
fn sharing(case: &Case<'_>, out: &mut Evidence, longer: String) {
    let survey = case.survey;
    if survey.task(case.worst()).is_some() {
        return out.advise("Split the long tasks, or create them first.", longer);
    }
    let Some(the_loop) = survey.loop_around(case.worst()) else {
        let action = survey.reducer.paths.by_tracer("Even out the shares that the region's own code gives its threads.", "Even out the threads' shares; if the region is a worksharing loop, with `schedule(dynamic)`.");
        return out.advise(action, longer);
    };
    out.advise(
        "Let free threads take the next piece of work: `schedule(dynamic)` or `schedule(guided)`.",
        format!("{longer} in a worksharing loop"),
    );
    let profile = &survey.reducer.profile;
    let has_barrier = (profile.children(the_loop).iter()).any(|&id| survey.is_team_barrier(id));
    let parent = survey.definitions()[the_loop].parent;
    let siblings = parent.iter().flat_map(|&up| profile.children(up));
    let mut later = siblings.filter(|&&id| id > the_loop);
    if has_barrier && later.any(|&id| survey.is_loop(id)) {
        out.advise(
            "Add `nowait` if the next loop does not need this one's results.",
            "the loop ends in a barrier, and another follows in the same region",
        );
    }
}

/// Whether much of the loss lies in loops whose threads do k or k + 1 equal iterations.
fn steps(case: &Case<'_>, out: &mut Evidence) -> Result<bool> {
    let survey = case.survey;
    let mut worst = case.loss.worst_paths();
    worst.truncate(SEARCHED_PATHS);
    let (mut stepped, mut example) = (0.0, None);
    for &(id, seconds) in &worst {
        let the_loop = survey.loop_around(id);
        let spread = Spread::of(survey, &[id])?;
        let spread = spread.filter(|_| the_loop.is_some() || survey.reducer.paths.from_paraver);
        let Some((few, spread)) = spread.and_then(|it| Some((it.steps()?, it))) else {
            continue;
        };
        let mut calls = None;
        if let Some((the_loop, metric)) = the_loop.zip(survey.reducer.metrics.visits)
            && survey.visits(&[id])?.most > survey.visits(&[the_loop])?.most
        {
            calls = spread.ratio(&survey.counts(metric, &[id])?);
        }
        // Equal numbers of calls in a pass mean iterations of unequal cost. Without such a count, any
        // two times lie on two levels.
        if !calls.map_or(spread.times.len() > 2, |ratio| ratio > 1.0) {
            continue;
        }
        stepped += seconds;
        example.get_or_insert((id, few, spread));
    }
    let searched: f64 = worst.iter().map(|(_, seconds)| seconds).sum();
    let Some((id, few, spread)) = example.filter(|_| stepped >= 0.4 * searched) else {
        return Ok(false);
    };
    let threads = counted(spread.times.len() as f64, "thread");
    out.say(format!(
        "The times come in steps: in {} the {} take either about {} or about {}, as {few} and {} \
         equal iterations would. However they are handed out, some threads get one more.",
        survey.label(id),
        spread.threads(survey),
        time(spread.least),
        time(spread.most),
        few + 1.0
    ));
    let evidence = format!("the steps mean too few iterations for {threads}");
    out.advise(
        "Give the loops more iterations to share: `collapse` them with the loop inside.",
        &evidence,
    );
    out.advise(
        "Use fewer threads in a team, or a number that divides the iterations.",
        evidence,
    );
    Ok(true)
}

/// Waiting that the threads' totals do not explain.
fn even_totals(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let survey = case.survey;
    let mut barriers = survey.with_callees(&case.site.members);
    barriers.retain(|&id| survey.is_team_barrier(id));
    let passes = survey.visits(&barriers)?.total / survey.threads();
    let waiting = survey.per_thread(&barriers);
    let at_barriers = match passes >= 1.5 {
        true => format!(
            ", yet a thread waits {} at each of {}",
            time(waiting / passes),
            counted(passes, "barrier")
        ),
        false => String::new(),
    };
    let subject = &case.subject;
    out.say(format!(
        "The threads' totals are even in {subject}{at_barriers}."
    ));
    let evidence =
        "with even totals, the slowest thread changes from pass to pass, or threads share a core";
    match survey.has_free_threads {
        true => out.advise(
            "Pin the threads to cores of their own, and let them wait for each other less.",
            evidence,
        ),
        false => out.advise(PIN, evidence),
    }
    if survey.loop_around(case.worst()).is_some() {
        out.advise(
            "If the threads have cores of their own, let free ones take the next piece of work: `schedule(dynamic)`.",
            "the waiting follows a worksharing loop",
        );
    }
    Ok(())
}

pub(super) fn serial_code(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, worst) = (case.survey, case.worst());
    let team = survey.threads() / survey.processes();
    let seconds = case.sum(|cost| cost.per_thread) * team;
    out.say(format!(
        "{} spends {} in {} on one thread, while its other threads have nothing to do.",
        survey.a_rank(),
        time(seconds),
        case.subject
    ));
    if !survey.forks(worst).is_empty() && survey.reducer.metrics.management.is_none() {
        out.say("That includes forking and joining its parallel regions, which this measurement does not tell apart.");
        if !survey.is_of_a_trace() {
            out.advise(
                "Measure a trace (SCOREP_ENABLE_TRACING=true) to see how much of it is serial code.",
                "a profile books forking and joining to the function around the region",
            );
        }
    }
    let calls = survey.visits(&[worst])?.total / survey.processes();
    let each = survey[worst].per_thread * team / calls;
    if survey.path(worst).in_parallel {
        out.advise(
            "Share this work among the team, or let the others go on with work that does not need it.",
            "it lies in a `single` or `master` construct, and the team waits at the next barrier",
        );
    } else if !survey.reducer.paths.has_parallel_regions {
        out.advise(
            "Hand parts of this work to the other threads.",
            "they do not compute in this focus",
        );
    } else if each < WORTH_A_FORK {
        let each = time(each);
        out.advise(
            "Share the loop around these calls among the threads.",
            format!("a call takes {each}, too little for a parallel region of its own"),
        );
    } else {
        out.advise(
            "Share its loops among the threads with OpenMP, or run it as a task beside other work.",
            "it runs outside parallel regions",
        );
    }
    if survey.processes() > 1.0 {
        out.advise(
            "If it cannot be shared, and a rank's part of it shrinks with more ranks, use more ranks with fewer threads each.",
            format!("it leaves {} of the cores idle", percent(1.0 - 1.0 / team)),
        );
    }
    Ok(())
}
