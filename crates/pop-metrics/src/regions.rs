//! The efficiencies of each call path, to find where the time is lost.

use compile_once::Order;
use cube_io::{CnodeId, Scope};
use serde::Serialize;

use crate::SCHEMA;
use crate::assessment::Assessment;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::model::{Key, Metrics};
use crate::query::{Ideal, Query};
use crate::reduce::{Part, Process, Reducer, Sums, Team, Term};
use crate::words::{RegionLabel, is_idle_state};

/// A longer call path is given by its last steps, so that a deep tree gives no quadratic text.
const LONGEST_PATH: usize = 256;

/// The call paths that matter. It serialises as the output of `pop-cli regions --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Regions {
    /// The version of the serialised form.
    pub schema: u32,
    /// The focus as a whole.
    pub run: Assessment,
    /// Its call paths, the one that loses most time first.
    pub regions: Vec<RegionAssessment>,
}

/// The metrics of one call path with all below it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RegionAssessment {
    /// The call path in [`Measurement::profile`].
    pub cnode: CnodeId,
    /// The name of its region.
    pub name: String,
    /// The same, demangled.
    pub readable_name: String,
    /// The names from the root, joined with `/`: a pattern for a [`Focus`](crate::Focus).
    pub path: String,
    /// The region's source file, if known.
    pub file: Option<String>,
    /// The region's first line, if known.
    pub line: Option<u32>,
    /// Whether it is an OpenMP parallel region.
    pub parallel_region: bool,
    /// Its runtime as a share of that of the focus.
    pub share: Option<f64>,
    /// The mean over all threads of its time that is not useful, idle workers included, in seconds.
    pub time_lost: Option<f64>,
    /// Its metrics, the same as with this call path as the focus.
    #[serde(flatten)]
    pub metrics: Metrics,
}

impl Measurement {
    /// Assesses each call path of the focus that takes at least `min_share` of its runtime, and
    /// each OpenMP parallel region.
    ///
    /// # Errors
    ///
    /// As for [`assess`](Self::assess).
    pub fn regions(&self, query: &Query, min_share: f64) -> Result<Regions> {
        let run = self.assess(query)?;
        let mut regions =
            rank(self.reducer(), query, &run, min_share).map_err(|error| error.at(self.name()))?;
        let lost = |it: &RegionAssessment| {
            let useful = it.metrics.get(Key::UsefulTime);
            it.time_lost.or(useful).unwrap_or(0.0)
        };
        regions.order_by(|a, b| lost(b).total_cmp(&lost(a)).then(a.cnode.cmp(&b.cnode)));
        Ok(Regions {
            schema: SCHEMA,
            run,
            regions,
        })
    }
}

fn rank(
    reducer: &Reducer,
    query: &Query,
    run: &Assessment,
    min_share: f64,
) -> Result<Vec<RegionAssessment>> {
    let definitions = reducer.definitions();
    let team = reducer.team.restricted(&query.focus.ranks)?;
    let terms = reducer.select(&query.focus)?;
    let sums = reducer.time_sums(&terms)?;
    let whole = sums.longest(&team, Part::ALL);
    let times = reducer.times(&sums, &team, run.ideal, false)?;
    let assessor = Assessor {
        reducer,
        team: &team,
        run,
        whole,
        min_share,
        has_free_threads: times.gaps.parallel_regions.is_some(),
    };

    // Idle time and exclusions only lower a path's time, so this misses none.
    let longest = |row: &[f64]| team.columns().map(|column| row[column]).fold(0.0, f64::max);
    let upper_bounds = reducer.per_path(reducer.time()?, Scope::Inclusive, longest)?;
    let mut is_candidate = vec![false; upper_bounds.len()];
    for &Term { counts_as: id, .. } in &terms {
        let is_large = upper_bounds[id.index()] >= min_share * whole;
        is_candidate[id.index()] = is_large || definitions.region_of(id).is_parallel();
    }

    let mut found = Vec::new();
    if reducer.paths.stubs.is_empty() {
        for_each_subtree(reducer, &terms, &is_candidate, run.ideal, |id, sums| {
            found.extend(assessor.assess(id, sums)?);
            Ok(())
        })?;
        return Ok(found);
    }
    // The time of tasks lies outside the subtree in which they ran, so subtrees do not add up.
    let unwanted = reducer.unwanted(&query.focus)?;
    for id in definitions
        .cnode_ids()
        .filter(|id| is_candidate[id.index()])
    {
        let terms = reducer.terms(reducer.flags([id]), &unwanted);
        found.extend(assessor.assess(id, &reducer.sums(&terms, run.ideal)?)?);
    }
    Ok(found)
}

/// Visits the candidates, innermost first, with their sums. Each row is read once.
fn for_each_subtree(
    reducer: &Reducer,
    terms: &[Term],
    is_candidate: &[bool],
    ideal: Ideal,
    mut visit: impl FnMut(CnodeId, &Sums) -> Result<()>,
) -> Result<()> {
    let in_focus = reducer.flags(terms.iter().map(|term| term.cnode));
    // Each unfinished candidate with its depth, the terms that only it holds, and its inner candidates' sums.
    let mut open: Vec<(CnodeId, usize, Vec<Term>, Sums)> = Vec::new();
    for next in reducer.profile.preorder().map(Some).chain([None]) {
        let depth = next.map_or(0, |(_, depth)| depth);
        while let Some((id, _, own, mut sums)) = open.pop_if(|candidate| candidate.1 >= depth) {
            sums.add(&reducer.sums(&own, ideal)?);
            visit(id, &sums)?;
            if let Some((.., outer)) = open.last_mut() {
                outer.add(&sums);
            }
        }
        if let Some((id, _)) = next.filter(|(id, _)| in_focus[id.index()]) {
            if is_candidate[id.index()] {
                open.push((id, depth, Vec::new(), Sums::default()));
            }
            if let Some((_, _, own, _)) = open.last_mut() {
                own.push(Term::own(id));
            }
        }
    }
    Ok(())
}

struct Assessor<'a> {
    reducer: &'a Reducer,
    team: &'a Team,
    run: &'a Assessment,
    whole: f64,
    min_share: f64,
    /// Whether threads work outside parallel regions, as POSIX threads do.
    has_free_threads: bool,
}

impl Assessor<'_> {
    /// The assessment of a call path, unless it turns out too short.
    fn assess(&self, cnode: CnodeId, sums: &Sums) -> Result<Option<RegionAssessment>> {
        let definitions = self.reducer.definitions();
        let region = definitions.region_of(cnode);
        let share = sums.longest(self.team, Part::ALL) / self.whole;
        let is_short = share < 1e-12 || (share < self.min_share && !region.is_parallel());
        if is_short || is_idle_state(region) {
            return Ok(None);
        }
        let times = self.reducer.times(sums, self.team, self.run.ideal, false)?;
        let metrics = times.unchecked_metrics(self.run.model);
        let runtime = metrics.get(Key::Runtime);
        Ok(Some(RegionAssessment {
            cnode,
            name: region.name.clone(),
            readable_name: RegionLabel::of(region).readable_name,
            path: definitions.call_path_end(cnode, LONGEST_PATH),
            file: Some(region.file.clone()).filter(|file| !file.is_empty()),
            line: region.begin_line.filter(|&line| line > 0),
            parallel_region: region.is_parallel(),
            share: runtime.map(|_| share),
            time_lost: runtime.map(|_| self.time_lost(cnode, sums)),
            metrics,
        }))
    }

    /// The threads' time in a call path that is not useful, as a mean over all of them.
    ///
    /// ```text
    /// master  |## serial ##|## loop ##|barrier|     A worker is in the serial code and in the
    /// worker  |....idle....|#### loop ####|bar|     region as long as its master is, but in what
    /// worker  |....idle....|...not in team....|     the region calls only while it is there itself.
    /// ```
    fn time_lost(&self, cnode: CnodeId, sums: &Sums) -> f64 {
        let parent = self.reducer.definitions()[cnode].parent;
        let is_in_team = parent.is_some_and(|parent| self.reducer.paths[parent].in_parallel);
        let held = |process: &Process| {
            let threads = process.threads as f64;
            let elapsed = process.columns.iter().map(|&at| sums.time(at, Part::ALL));
            let of_all = |parts, in_parallel| sums.of_process(process, parts, in_parallel);
            let led =
                |in_parallel| threads * sums.time_where(process.master(), Part::ALL, in_parallel);
            match parent {
                None if self.has_free_threads => threads * elapsed.fold(0.0, f64::max),
                _ if self.has_free_threads || is_in_team => elapsed.sum(),
                _ => {
                    led(false).max(of_all(Part::USEFUL, false))
                        + led(true).max(of_all(Part::ALL, true))
                }
            }
        };
        let held: f64 = self.team.processes.iter().map(held).sum();
        (held - sums.total(self.team, Part::USEFUL)).max(0.0) / self.team.threads() as f64
    }
}
