//! Computation that takes longer than the same work did in the reference run.
//!
//! Each region's time is held against its time at the reference's rate. Its own counters then split
//! the excess among the causes, as their factors multiply to it.

use compile_once::{SortedMap, descending, vec_of};
use cube_io::CnodeId;

use crate::advice::findings::severities::{Loss, Severities};
use crate::advice::findings::survey::Survey;
use crate::assessment::Assessment;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::model::{Counter, Key};
use crate::words::{list, percent, time};

/// A cause is named if it has this share of the excess, and a region from this share.
const NOTABLE_CAUSE: f64 = 0.25;
const NOTABLE_REGION: f64 = 0.15;
/// The counters of this many regions are read one by one, and those of the others together.
const EXAMINED: usize = 8;
/// A title names this many regions.
const NAMED: usize = 2;
/// An amount stays if it is within this factor of the reference's, and should have left that range.
const STAYS: f64 = 1.2;

/// A run of a series, with the run that it is measured against.
pub(crate) struct Pair<'a> {
    pub run: &'a Assessment,
    pub reference: &'a Assessment,
    pub reference_survey: &'a Survey<'a>,
    /// The run's work as a multiple of the reference's, if that is known.
    pub work: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slowdown {
    /// Each rank, or each thread, executes as many instructions as before.
    RepeatedByRanks,
    RepeatedByThreads,
    Instructions,
    Ipc,
    Frequency,
    /// The time of each rank or thread stays, and no counter says why.
    DoesNotFall,
    /// It lies before MPI's start or after its end.
    Startup,
    Unknown,
}

/// A region in the title, with its own causes and its share of the excess.
struct Named {
    place: String,
    causes: Vec<Slowdown>,
    share: f64,
    is_startup: bool,
}

/// The useful call paths of one or more regions, in the run and in the reference.
#[derive(Default)]
struct Group {
    now: Vec<CnodeId>,
    before: Vec<CnodeId>,
    /// A thread's mean time, and its part beyond the reference's rate.
    seconds: f64,
    excess: f64,
}

/// Returns the IPC scaling that it reported, or 1.
pub(crate) fn find(
    survey: &Survey<'_>,
    pair: &Pair<'_>,
    severities: &mut Severities,
) -> Result<f64> {
    let (run, reference) = (&pair.run.metrics, pair.reference_survey);
    let is_a_repetition = pair.work == Some(1.0)
        && pair.run.threads == pair.reference.threads
        && survey.measurement.layout() == reference.measurement.layout();
    let (Some(efficiency), false) = (run.get(Key::ComputationScaling), is_a_repetition) else {
        return Ok(1.0);
    };
    // The table may count polling as useful time, which a survey leaves out.
    let per_thread =
        |run: &Assessment| run.metrics.get(Key::UsefulTime).unwrap_or(0.0) / run.threads as f64;
    let ideal = efficiency * per_thread(pair.run) / per_thread(pair.reference);
    let efficiency = ideal * reference.useful / survey.useful;
    let lost = survey.useful * (1.0 - efficiency);
    if lost < FindingKind::ComputationScaling.least_share() * survey.runtime {
        return Ok(1.0);
    }
    let comparison = Comparison {
        survey,
        pair,
        ideal,
    };
    let mut groups = comparison.grown_regions();
    let mut weights = Vec::new();
    for group in &groups {
        let part = |&id: &CnodeId| (id, survey[id].per_thread * group.excess / group.seconds);
        weights.extend(group.now.iter().map(part));
    }
    severities.share_out(FindingKind::ComputationScaling, &weights, lost);

    let loss = severities.of(FindingKind::ComputationScaling);
    // Only the call paths that grew would shrink.
    let grown: f64 = groups.iter().map(|group| group.seconds).sum();
    loss.speedup = (grown > lost).then(|| grown / (grown - lost));
    loss.evidence.push(format!(
        "A thread computes for {}. At the rate of the {} run it would need {}, which is {}.",
        time(survey.useful),
        pair.reference.label,
        time(survey.useful * efficiency),
        percent(efficiency)
    ));
    let others = groups.split_off(groups.len().min(EXAMINED));
    let excess: f64 = groups.iter().chain(&others).map(|it| it.excess).sum();
    let others = others.into_iter().reduce(Group::joined);
    let (mut causes, mut named) = (SortedMap::<Slowdown, f64>::new(), Vec::new());
    for (position, group) in groups.iter().chain(&others).enumerate() {
        let ((parts, sentence), share) = (comparison.examine(group)?, group.excess / excess);
        // What precedes MPI's start cannot be shared out, nor is it a loop to tune.
        let is_startup = group.now.iter().all(|&id| survey.path(id).is_startup);
        for &(cause, part) in &parts {
            let cause = if is_startup { Slowdown::Startup } else { cause };
            *causes.entry(cause).or_default() += part * share;
        }
        if position < groups.len() && share >= NOTABLE_REGION {
            loss.evidence.push(sentence);
            let first = group.now[0];
            let place = survey.is_a_place(first).then(|| survey.label_at(first));
            let own = parts.iter().filter(|part| part.1 >= NOTABLE_CAUSE);
            let causes = vec_of(own.map(|part| part.0).filter(|it| it.name().is_some()));
            named.extend(place.map(|place| Named {
                place,
                causes,
                share,
                is_startup,
            }));
        }
    }
    named.truncate(NAMED);
    if excess > 1.25 * lost {
        let gain = time(excess - lost);
        let sentence = format!("Other regions beat that rate, by {gain} for a thread.");
        loss.evidence.push(sentence);
    }
    advise(loss, &causes, &named, pair);
    loss.title = Some(title(&causes, &named, pair, efficiency));
    loss.title_has_places = !named.is_empty();
    Ok(run.get(Key::IpcScaling).unwrap_or(1.0).min(1.0))
}

impl Group {
    fn joined(mut self, other: Self) -> Self {
        self.now.extend(other.now);
        self.before.extend(other.before);
        self.seconds += other.seconds;
        self.excess += other.excess;
        self
    }
}

struct Comparison<'a> {
    survey: &'a Survey<'a>,
    pair: &'a Pair<'a>,
    /// What a thread's time should be, as a multiple of the reference's.
    ideal: f64,
}

impl Comparison<'_> {
    /// The regions that take longer than at the reference's rate, the worst first.
    fn grown_regions(&self) -> Vec<Group> {
        let mut regions = SortedMap::<&str, Group>::new();
        for (is_now, survey) in [(true, self.survey), (false, self.pair.reference_survey)] {
            for &id in (survey.paths.iter()).filter(|&&id| survey.path(id).class.is_useful()) {
                let name = &survey.definitions().region_of(id).name;
                let (group, seconds) = (regions.entry(name).or_default(), survey[id].per_thread);
                if is_now {
                    group.now.push(id);
                    group.seconds += seconds;
                    group.excess += seconds;
                } else {
                    group.before.push(id);
                    group.excess -= self.ideal * seconds;
                }
            }
        }
        let is_grown = |group: &Group| group.excess > 0.0 && group.seconds > 0.0;
        descending(regions.into_values().filter(is_grown), |it| it.excess)
    }

    /// The shares that the causes have of a group's excess, and what shows them.
    fn examine(&self, group: &Group) -> Result<(Vec<(Slowdown, f64)>, String)> {
        let (survey, reference) = (self.survey, self.pair.reference_survey);
        let (base, label) = (&self.pair.reference.label, survey.label(group.now[0]));
        let is_threaded = group.now.iter().any(|&id| survey.is_threaded(id));
        let is_threaded = is_threaded && survey.threads() > survey.processes();
        let (worker, workers): (_, fn(&Survey<'_>) -> f64) = match is_threaded {
            true => ("thread", |it| it.threads()),
            false => ("rank", |it| it.processes()),
        };
        // Sums over all threads, in the run and at the reference's rate.
        let due = self.ideal * survey.threads() / reference.threads();
        let seconds = [group.seconds, group.seconds - group.excess].map(|it| it * survey.threads());
        let [own, ideal] = seconds.map(|it| time(it / workers(survey)));
        if group.before.is_empty() || seconds[1] <= 0.0 {
            let sentence = format!("{label} takes a {worker} {own}, and no time on {base}.");
            return Ok((vec![(Slowdown::Unknown, 1.0)], sentence));
        }
        let count = |counter| -> Result<Option<[f64; 2]>> {
            let Some((own, other)) = survey.counter(counter).zip(reference.counter(counter)) else {
                return Ok(None);
            };
            let before = due * reference.count(other, &group.before)?;
            let counts = [survey.count(own, &group.now)?, before];
            Ok(Some(counts).filter(|it| it[0] > 0.0 && it[1] > 0.0))
        };
        let (instructions, cycles) = (count(Counter::Instructions)?, count(Counter::Cycles)?);
        let growth = |[now, before]: [f64; 2]| now / before;
        let rate = |a: [f64; 2], b: [f64; 2]| [a[0] / b[0], a[1] / b[1]];
        let ipc = instructions.zip(cycles).map(|(a, b)| rate(a, b));
        let frequency = cycles.map(|cycles| rate(cycles, seconds));

        // How much a total grows if each rank or thread repeats what one did in the reference.
        let iterations = |run: &Assessment| run.metrics.get(Key::Iterations).unwrap_or(1.0);
        let longer = iterations(self.pair.run) / iterations(self.pair.reference);
        let if_repeated = workers(survey) / workers(reference) * longer / due;
        let stays = |it| if_repeated > STAYS && (growth(it) / if_repeated).ln().abs() < STAYS.ln();
        let added = match instructions {
            Some(counts) if stays(counts) && is_threaded => Slowdown::RepeatedByThreads,
            Some(counts) if stays(counts) => Slowdown::RepeatedByRanks,
            _ => Slowdown::Instructions,
        };
        let factors = [
            (added, instructions.map(growth)),
            (Slowdown::Ipc, ipc.map(|it| 1.0 / growth(it))),
            (Slowdown::Frequency, frequency.map(|it| 1.0 / growth(it))),
        ];
        let mut parts: Vec<(Slowdown, f64)> = Vec::new();
        parts.extend(factors.iter().filter_map(|it| Some((it.0, it.1?.ln()))));
        let rest = growth(seconds).ln() - parts.iter().map(|part| part.1).sum::<f64>();
        parts.push(match instructions.is_none() && stays(seconds) {
            true => (Slowdown::DoesNotFall, rest),
            false => (Slowdown::Unknown, rest),
        });
        parts.retain(|part| part.1 > 0.0);
        let all: f64 = parts.iter().map(|part| part.1).sum();
        parts.iter_mut().for_each(|part| part.1 /= all);
        parts = descending(parts, |part| part.1);

        let clause = |&(cause, _): &(Slowdown, f64)| {
            Some(match cause {
                Slowdown::RepeatedByRanks | Slowdown::RepeatedByThreads => {
                    format!("each {worker} executes about as many instructions there as on {base}")
                }
                Slowdown::Instructions => {
                    let more = percent(growth(instructions?) - 1.0);
                    format!("the same work takes {more} more instructions")
                }
                Slowdown::Ipc => format!("its IPC falls from {:.2} to {:.2}", ipc?[1], ipc?[0]),
                Slowdown::Frequency => {
                    let [now, before] = frequency?.map(|hertz| hertz / 1e9);
                    format!("its clock frequency falls from {before:.2} GHz to {now:.2} GHz")
                }
                Slowdown::DoesNotFall => format!("that is about as long as on {base}"),
                Slowdown::Startup | Slowdown::Unknown => return None,
            })
        };
        let notable = parts.iter().filter(|part| part.1 >= NOTABLE_CAUSE);
        let why = vec_of(notable.filter_map(clause));
        let link = if why.is_empty() { "" } else { ": " };
        let why = list(&why);
        let sentence = format!("{label} takes a {worker} {own} instead of {ideal}{link}{why}.");
        Ok((parts, sentence))
    }
}

/// The causes that explain much of the excess, the largest first.
fn notable(causes: &SortedMap<Slowdown, f64>, named: &[Named]) -> Vec<(Slowdown, f64)> {
    let leads = |it: &Named, cause| !it.is_startup && it.causes.first() == Some(&cause);
    let mut causes = descending(causes.clone(), |it| it.1);
    causes.retain(|&(cause, share)| {
        share >= NOTABLE_CAUSE || named.iter().any(|it| leads(it, cause))
    });
    causes
}

fn advise(loss: &mut Loss, causes: &SortedMap<Slowdown, f64>, named: &[Named], pair: &Pair<'_>) {
    for (cause, share) in notable(causes, named) {
        let Some(name) = cause.name() else { continue };
        let evidence = format!("{} of the excess comes from {name}", percent(share));
        for action in cause.remedies() {
            loss.advise(action, &evidence);
        }
    }
    if pair.run.metrics.get(Key::IpcScaling).is_none() {
        loss.advise(
            "Count instructions and cycles, to tell added work from slower cores.",
            "the useful time grows, and no counter says why",
        );
    }
}

/// Each region stands beside its own causes, so that it is not blamed for those of another.
fn title(
    causes: &SortedMap<Slowdown, f64>,
    named: &[Named],
    pair: &Pair<'_>,
    efficiency: f64,
) -> String {
    let words = |causes: &mut dyn Iterator<Item = Slowdown>| {
        let names = causes.filter_map(Slowdown::name).map(String::from);
        list(&vec_of(names))
    };
    let mut parts = Vec::new();
    for alike in named.chunk_by(|a, b| a.causes == b.causes) {
        let places = list(&vec_of(alike.iter().map(|it| it.place.clone())));
        parts.push(match &alike[0].causes[..] {
            [] => format!("more time in {places}"),
            causes => format!("{} in {places}", words(&mut causes.iter().copied())),
        });
    }
    let share: f64 = named.iter().map(|it| it.share).sum();
    let what = match parts.join("; ") {
        parts if share >= 2.0 / 3.0 => parts,
        parts if share > 0.0 => parts + "; more elsewhere",
        _ => words(&mut notable(causes, named).into_iter().map(|it| it.0)),
    };
    let longer = percent(1.0 / efficiency - 1.0);
    let what = match what.is_empty() {
        true => format!("the same work takes {longer} longer"),
        false => what,
    };
    let (from, to) = (&pair.reference.label, &pair.run.label);
    format!("Computation scaling from {from} to {to}: {what}")
}

impl Slowdown {
    fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::RepeatedByRanks => "work that every rank repeats",
            Self::RepeatedByThreads => "work that every thread repeats",
            Self::Instructions => "more instructions",
            Self::Ipc => "falling IPC",
            Self::Frequency => "falling clock frequency",
            Self::DoesNotFall => "time that does not fall",
            Self::Startup => "the start-up",
            Self::Unknown => return None,
        })
    }

    fn remedies(self) -> &'static [&'static str] {
        match self {
            Self::RepeatedByRanks => {
                &["Let each rank do only its part of this work, or do it once and keep the result."]
            }
            Self::RepeatedByThreads => &[
                "Share this work out among the threads, or do it once before the parallel region.",
            ],
            Self::Instructions => &[
                "Look for work that grows as the parts shrink, such as halo cells, packing and \
                 loops over all ranks.",
            ],
            Self::Ipc => &[
                "Cores of a node share caches and memory bandwidth. Run the same job on more nodes \
                 with fewer cores each: if the IPC recovers, that is the cause.",
                "Then move less data: block loops for the cache, and fuse loops over the same arrays.",
            ],
            Self::Frequency => &[
                "A processor lowers its clock as more of its cores work, and time without a core \
                 looks the same. Compare runs on full nodes, and check that no threads share a core.",
            ],
            Self::DoesNotFall => &[
                "See whether each rank or thread repeats the same work there. If so, share it out.",
            ],
            Self::Startup => &[
                "This is paid once, so it matters only if real runs are this short. Then see what \
                 loads and starts before `MPI_Init` returns.",
            ],
            Self::Unknown => &[],
        }
    }
}
