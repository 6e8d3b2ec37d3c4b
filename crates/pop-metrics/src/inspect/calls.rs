//! One row for each call in a trace.

use std::ops::Range;
use std::path::Path;

use compile_once::{Order, vec_of};
use cube_io::{CnodeId, Definitions, Profile};
use pop_trace::Diagnostic;
use pop_trace::observe::{CallPath, Location, Observation, Observed, Observer, Visit, observe};
use rustc_hash::FxHashSet;

use super::excerpt::Excerpt;
use super::frame::{Frame, FrameColumn, Names};
use crate::error::Result;
use crate::input::Input;
use crate::measurement::Loader;
use crate::query::{Focus, Ideal};

/// Deeper call paths are named by their last steps, lest the names grow with the square of the depth.
const MOST_STEPS: usize = 256;

/// The calls of one location.
#[derive(Default)]
struct Calls<'a> {
    /// The regions to keep, if not all. Call paths are not known until the end.
    regions: Option<&'a FxHashSet<&'a str>>,
    calls: Vec<Call>,
    /// Each counter with its count in each call, up to the last call that has one.
    counts: Vec<(String, Vec<f64>)>,
}

struct Call {
    ticks: Range<u64>,
    own_ticks: u64,
    path: CallPath,
    depth: u32,
    is_whole: bool,
}

impl Observer for Calls<'_> {
    const WANTS_MESSAGES: bool = false;

    fn visit(&mut self, visit: &Visit) {
        if (self.regions).is_some_and(|regions| !regions.contains(visit.region.name.as_str())) {
            return;
        }
        for (name, count) in visit.counts() {
            set_count(&mut self.counts, name, self.calls.len(), count);
        }
        self.calls.push(Call {
            ticks: visit.ticks.clone(),
            own_ticks: visit.own_ticks,
            path: visit.path,
            depth: visit.depth,
            is_whole: visit.is_entered && visit.is_left,
        });
    }
}

fn set_count(counts: &mut Vec<(String, Vec<f64>)>, name: &str, row: usize, count: f64) {
    let column = counts
        .iter()
        .position(|it| it.0 == name)
        .unwrap_or_else(|| {
            counts.push((name.into(), Vec::new()));
            counts.len() - 1
        });
    counts[column].1.resize(row, f64::NAN);
    counts[column].1.push(count);
}

impl Loader {
    /// Each [visit](Visit) of the focus in an input's trace, by location and then by start.
    ///
    /// | Column | Holds |
    /// |---|---|
    /// | `location`, `rank`, `thread` | who makes the call |
    /// | `cnode`, `callpath`, `region`, `depth` | its call path in the trace's analysis |
    /// | `start`, `end` | seconds from the first event, cut to the [window](Self::window) |
    /// | `duration`, `exclusive` | its seconds with and without the calls that it makes |
    /// | `complete` | false if it is only a part of a call |
    /// | each counter | what it counted from the start to the end |
    ///
    /// A parallel region counts from its enter to its leave, and in a profile from its fork to its join.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if the focus names what does not exist.
    pub fn calls(&self, input: impl AsRef<Path>, focus: &Focus) -> Result<Frame> {
        let path = Input::only_trace(input)?;
        // A pattern needs the call tree. To read the trace for that first keeps other calls out of memory.
        let first = (!focus.has_all_paths()).then(|| self.for_observing().analyze(&path));
        let first = (first.transpose()?).map(|it| Excerpt::new(&it, None, focus));
        let first = first.transpose()?;
        let regions = first.as_ref().map(|excerpt| {
            let definitions = excerpt.profile.definitions();
            FxHashSet::from_iter(
                (definitions.cnode_ids()).map(|id| &*definitions.region_of(id).name),
            )
        });
        let new = |location: &Location| {
            has_rank(focus, location.rank).then(|| Calls {
                regions: regions.as_ref(),
                ..Calls::default()
            })
        };
        let found =
            (self.for_observing()).read_trace(&path, |trace, it| observe(trace, it, new))?;
        let excerpt = excerpt_of(&found.analysis.profile, &path, focus)?;
        let mut table = Table::new(&found, &excerpt);
        let warnings = warnings_of(&found);
        found.locations.into_iter().for_each(|it| table.add(it));
        Ok(Frame {
            warnings,
            ..table.finish()
        })
    }

    /// The same without the analyses that no observer needs.
    pub(super) fn for_observing(&self) -> Self {
        Self {
            ideal: Some(Ideal::Waits),
            root_causes: false,
            ..self.clone()
        }
    }
}

pub(super) fn has_rank(focus: &Focus, rank: u32) -> bool {
    focus.ranks.is_empty() || focus.ranks.iter().any(|it| it.contains(&rank.into()))
}

/// Fails if the focus names what the trace does not have.
pub(super) fn excerpt_of(analysis: &Profile, trace: &Path, focus: &Focus) -> Result<Excerpt> {
    let profile = analysis.clone().with_name(&trace.display().to_string());
    Excerpt::new(&profile, None, focus)
}

pub(super) fn warnings_of<O>(found: &Observation<O>) -> Vec<crate::warning::Warning> {
    vec_of(found.analysis.diagnostics.iter().map(Diagnostic::warning))
}

/// The columns so far.
struct Table<'a> {
    definitions: &'a Definitions,
    is_kept: Vec<bool>,
    /// For each call path that has been met, its codes in `names`.
    codes: Vec<Option<[i32; 2]>>,
    origin: u64,
    ticks_per_second: f64,
    integers: [Vec<i64>; 5],
    names: [Names; 2],
    times: [Vec<f64>; 4],
    complete: Vec<bool>,
    counts: Vec<(String, Vec<f64>)>,
}

impl<'a> Table<'a> {
    fn new(found: &Observation<Calls>, excerpt: &'a Excerpt) -> Self {
        let definitions = excerpt.whole.definitions();
        let mut is_kept = vec![false; definitions.cnodes.len()];
        (excerpt.origins.iter()).for_each(|id| is_kept[id.index()] = true);
        Self {
            definitions,
            codes: vec![None; is_kept.len()],
            is_kept,
            origin: found.origin,
            ticks_per_second: found.ticks_per_second as f64,
            integers: Default::default(),
            names: Default::default(),
            times: Default::default(),
            complete: Vec::new(),
            counts: Vec::new(),
        }
    }

    fn add(&mut self, observed: Observed<Calls>) {
        let Calls { calls, counts, .. } = &observed.observer;
        let mut order = Vec::from_iter(calls.iter().enumerate());
        order.order_by_key(|(_, call)| (call.ticks.start, call.depth));
        for (position, call) in order {
            let Some(cnode) = observed
                .cnode(call.path)
                .filter(|it| self.is_kept[it.index()])
            else {
                continue;
            };
            for (name, column) in counts {
                let count = column.get(position).copied().unwrap_or(f64::NAN);
                set_count(&mut self.counts, name, self.complete.len(), count);
            }
            self.add_row(&observed.location, cnode, call);
        }
    }

    fn add_row(&mut self, at: &Location, cnode: CnodeId, call: &Call) {
        let integers = [at.id.0, at.rank, at.thread, cnode.0, call.depth];
        (self.integers.iter_mut().zip(integers)).for_each(|(column, it)| column.push(it.into()));

        let codes = *self.codes[cnode.index()].get_or_insert_with(|| {
            let path = self.definitions.call_path_end(cnode, MOST_STEPS);
            let region = &self.definitions.region_of(cnode).name;
            [self.names[0].code(&path), self.names[1].code(region)]
        });
        (self.names.iter_mut().zip(codes)).for_each(|(column, code)| column.codes.push(code));

        let Range { start, end } = call.ticks;
        let [from, to] = [start, end].map(|time| time.wrapping_sub(self.origin));
        for (column, ticks) in (self.times.iter_mut()).zip([from, to, end - start, call.own_ticks])
        {
            column.push(ticks as i64 as f64 / self.ticks_per_second);
        }
        self.complete.push(call.is_whole);
    }

    fn finish(self) -> Frame {
        let [location, rank, thread, cnode, depth] = self.integers.map(FrameColumn::Integers);
        let [callpath, region] = self.names.map(FrameColumn::Names);
        let [start, end, duration, exclusive] = self.times.map(FrameColumn::Reals);
        let length = self.complete.len();
        let mut frame = Frame::of([
            ("location", location),
            ("rank", rank),
            ("thread", thread),
            ("cnode", cnode),
            ("callpath", callpath),
            ("region", region),
            ("depth", depth),
            ("start", start),
            ("end", end),
            ("duration", duration),
            ("exclusive", exclusive),
            ("complete", FrameColumn::Flags(self.complete)),
        ]);
        for (name, mut counts) in self.counts {
            counts.resize(length, f64::NAN);
            frame.columns.push((name, FrameColumn::Reals(counts)));
        }
        frame
    }
}
