//! The part of a run that a longer run would repeat.

mod loops;
mod tree;

use compile_once::{Order, vec_of};
use cube_io::{CnodeId, Definitions};
use serde::Serialize;

use crate::error::{ErrorKind, Result};
use crate::measurement::Measurement;
use crate::query::{Focus, FocusName};
use crate::reduce::Reducer;
use crate::words::names::bare_name;
use crate::words::{counted, demangled, list, name_with_line, percent};
use loops::Choice;

/// A pattern names at most this many callers to tell a call path from its namesakes.
const MOST_STEPS: usize = 32;
/// A focus names this many of the parts that it leaves out.
const NAMED_PARTS: usize = 2;
/// What is left out is mentioned from this share of the runtime.
const NOTABLE: f64 = 0.1;

/// The repeated main phase of a program, without MPI's or the program's start-up.
///
/// ```no_run
/// use pop_metrics::{MainPhase, Measurement, Query};
///
/// let runs = [Measurement::open("scorep_app_64")?];
/// let phase = MainPhase::find(&runs)?;
/// let assessment = runs[0].assess(&Query::default().focus(phase.focus))?;
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MainPhase {
    /// What selects it, in every run that it was found for.
    #[serde(skip)]
    pub focus: Focus,
    /// The focus in words.
    pub name: String,
    /// Whether a loop was found. If not, the focus is the whole run without MPI's start-up.
    pub repeated: bool,
    /// How often the longest part of the loop's body runs, in the run that decided.
    pub iterations: Option<u64>,
    /// Why this part was chosen, in a sentence or two.
    pub reason: String,
}

impl MainPhase {
    /// Finds one focus for all runs of a series. The largest run decides, among those whose
    /// choice the others have too.
    ///
    /// # Errors
    ///
    /// If there is no run, or a profile has no times or cannot be read.
    pub fn find(measurements: &[Measurement]) -> Result<Self> {
        if measurements.is_empty() {
            return Err(ErrorKind::BadQuery.because("a main phase needs a run"));
        }
        let mut by_size: Vec<&Measurement> = measurements.iter().collect();
        by_size.order_by_key(|run| run.threads());
        for run in by_size.into_iter().rev() {
            let choice = loops::choose(run.reducer()).map_err(|error| error.at(run.name()))?;
            let phase = choice.and_then(|choice| Self::of(&choice, run.reducer(), measurements));
            if let Some(phase) = phase {
                return Ok(phase);
            }
        }
        let focus = Focus {
            skip_init: has_startup(measurements),
            ..Focus::default()
        };
        let except = match focus.skip_init {
            true => ", except MPI's start-up and shutdown",
            false => "",
        };
        Ok(Self {
            name: in_short(&focus).to_string(),
            focus,
            repeated: false,
            iterations: None,
            reason: format!(
                "The call tree shows no loop that holds the bulk of the work, so all of the run \
                 counts{except}."
            ),
        })
    }

    /// Turns call paths into patterns, unless a run lacks the regions.
    fn of(choice: &Choice, reducer: &Reducer, runs: &[Measurement]) -> Option<Self> {
        let shared = |&id: &CnodeId| {
            let patterns = [pattern(reducer, id)?];
            let is_in = |run: &Measurement| run.reducer().mark(&patterns).is_ok();
            runs.iter().all(is_in).then(|| patterns[0].clone())
        };
        let definitions = reducer.definitions();
        // The root carries the name of the executable, which may change along a series.
        let is_whole = matches!(choice.regions[..], [only] if definitions[only].parent.is_none());
        let focus = Focus {
            regions: match is_whole {
                true => Vec::new(),
                false => choice.regions.iter().map(shared).collect::<Option<_>>()?,
            },
            excluded: vec_of(choice.excluded.iter().filter_map(shared)),
            skip_init: choice.holds_mpi_startup,
            ..Focus::default()
        };
        let mut reason = format!(
            "It holds the loop with the most work, in which {} runs {}.",
            name_with_line(definitions, choice.body),
            counted(choice.iterations as f64, "time")
        );
        let notable = choice.before.iter().filter(|(_, share)| *share >= NOTABLE);
        let notable = vec_of(notable.map(|&(id, share)| {
            format!("{} ({})", name_with_line(definitions, id), percent(share))
        }));
        if !notable.is_empty() {
            reason += &format!(
                " Start-up is left out, since a longer run does not repeat it: {} of the runtime.",
                list(&notable)
            );
        }
        Some(Self {
            name: in_short(&focus).to_string(),
            focus,
            repeated: true,
            iterations: Some(choice.iterations),
            reason,
        })
    }
}

/// Whether to leave out MPI's start-up changes any of the runs.
fn has_startup(runs: &[Measurement]) -> bool {
    let focus = Focus::default().skip_init();
    let left_out = |run: &Measurement| run.reducer().unwanted(&focus).unwrap_or_default();
    runs.iter().any(|run| left_out(run).contains(&true))
}

/// Whether a call path is one of the groups into which Score-P sorts the iterations of its parent.
pub(crate) fn is_cluster(definitions: &Definitions, id: CnodeId) -> bool {
    definitions.region_of(id).name.starts_with("instance=")
}

/// A focus in words, without the signatures of C++ functions.
pub(crate) fn in_short(focus: &Focus) -> FocusName {
    let names = |patterns: &[String]| {
        let short = |pattern: &String| match pattern.contains('(') {
            true => bare_name(&demangled(pattern)).to_owned(),
            false => demangled(pattern).into(),
        };
        vec_of(patterns.iter().map(short))
    };
    let mut left_out = match focus.excluded.len() {
        ..=NAMED_PARTS => names(&focus.excluded),
        parts => vec![format!("{parts} parts that run once")],
    };
    left_out.extend(focus.skip_init.then(|| "MPI's start-up".into()));
    let regions = (!focus.regions.is_empty()).then(|| list(&names(&focus.regions)));
    let mut rest = String::from(regions.as_ref().map_or("the whole run", |_| ""));
    if !left_out.is_empty() {
        rest += &format!(" without {}", list(&left_out));
    }
    FocusName { regions, rest }
}

/// The shortest end of a call path that names no other.
fn pattern(reducer: &Reducer, id: CnodeId) -> Option<String> {
    let definitions = reducer.definitions();
    let mut text = String::new();
    for step in definitions.ancestors(id).take(MOST_STEPS) {
        let separator = if text.is_empty() { "" } else { "/" };
        text = format!("{}{separator}{text}", definitions.region_of(step).name);
        let mut marks = reducer.mark(std::slice::from_ref(&text)).ok()?;
        reducer.hand_down(&mut marks);
        if marks == reducer.subtrees(&[id]) {
            return Some(text);
        }
    }
    // Call paths that differ only in their parameters belong together.
    Some(text)
}
