//! The call paths of a profile that seem to do nothing but poll.
//!
//! ```text
//!                     visits   own time per visit
//! solve                   10   the loop itself
//!   work_remaining   1000000   0.4 us
//!   ready            1000000   0.6 us
//!     MPI_Testany    1000000   0.7 us
//!   sweep                160   12 ms
//! ```

use std::sync::Arc;

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{CnodeId, MpiName, Region};

use super::{Loaded, Measurement, cached};
use crate::error::Result;
use crate::query::Ideal;
use crate::reduce::{Part, Reducer, Term};

/// A loop polls if it tests this many times for each message.
const TESTS_PER_MESSAGE: f64 = 10.0;
/// The most tests in one pass of a loop.
const TESTS_PER_PASS: f64 = 100.0;
/// The share by which the visits of the parts of one loop may differ.
const ALIKE: f64 = 0.1;
/// A loop's own code takes at most this many times as long as all that it calls.
const OWN_CODE: f64 = 2.0;

/// The calls that receive a message, or start what a test can complete.
const MESSAGES: &[&str] = &["recv", "irecv", "mrecv", "imrecv", "start", "startall"];

/// One function's polling: its tests, and the call paths that go with them.
#[derive(Default)]
struct Loop {
    tests: Vec<CnodeId>,
    helpers: Vec<CnodeId>,
}

/// A run with polling.
#[derive(Debug)]
pub(crate) struct Polling {
    /// The same run, in which the loops count as the waiting for a request.
    pub as_waiting: Measurement,
    pub paths: Vec<CnodeId>,
}

impl Measurement {
    pub(crate) fn polling(&self) -> Result<Option<&Polling>> {
        let find = || {
            let paths = self.reducer().polling_paths()?;
            if paths.is_empty() {
                return Ok(None);
            }
            let mut reducer = Reducer::new(self.profile().clone())?;
            reducer.paths.count_as_waiting(&paths);
            let as_waiting = Self(Arc::new(Loaded {
                name: self.name().into(),
                input: self.input().clone(),
                sources: self.sources().into(),
                polling: None.into(),
                ..Loaded::new(reducer, self.warnings().into())
            }));
            Ok(Some(Polling { as_waiting, paths }))
        };
        Ok(cached(&self.0.polling, find)?.as_ref())
    }
}

impl Reducer {
    /// Useful call paths that are short, and are visited as often as a test that mostly fails.
    fn polling_paths(&self) -> Result<Vec<CnodeId>> {
        // The analysis that replays a trace has found its polling, and what is left is work.
        if !self.metrics.waits(Ideal::Replay).is_empty() {
            return Ok(Vec::new());
        }
        let definitions = self.profile.definitions();
        let calls = |is_wanted: fn(&MpiName) -> bool| -> Vec<CnodeId> {
            let is_call = |&id: &CnodeId| {
                let name = &definitions.region_of(id).name;
                self.paths[id].class.is_mpi() && is_wanted(&MpiName::of(name))
            };
            vec_of(definitions.cnode_ids().filter(is_call))
        };
        let tests = calls(MpiName::polls);
        let (Some(metric), false) = (self.metrics.visits, tests.is_empty()) else {
            return Ok(Vec::new());
        };
        let (visits, times) = (self.on_threads(metric)?, self.on_threads(self.time()?)?);
        let total = |of: &[f64], ids: &[CnodeId]| ids.iter().map(|id| of[id.index()]).sum::<f64>();
        let messages = calls(|name| MESSAGES.contains(&name.as_str()));
        let often = TESTS_PER_MESSAGE * total(&visits, &messages).max(1.0);

        let mut loops = SortedMap::<CnodeId, Loop>::new();
        for test in tests.into_iter().filter(|id| visits[id.index()] >= often) {
            let least = often.max(visits[test.index()] / TESTS_PER_PASS);
            let (owner, helpers) = self.loop_around(test, &visits, least);
            // Real work between the tests stays useful.
            let is_short =
                |id: &CnodeId| times[id.index()] < Region::POLLING_GAP * visits[id.index()];
            if helpers.iter().all(is_short) {
                let found = loops.entry(owner).or_default();
                found.tests.push(test);
                found.helpers.extend(helpers);
            }
        }
        let mut paths = Vec::new();
        for (owner, Loop { tests, mut helpers }) in loops {
            helpers.order();
            helpers.dedup();
            let called = total(&times, &tests) + total(&times, &helpers);
            if times[owner.index()] <= OWN_CODE * called && self.only_loops(owner, &tests)? {
                paths.push(owner);
            }
            paths.extend(helpers);
        }
        paths.retain(|&id| self.paths[id].part == Part::Computation);
        Ok(paths)
    }

    /// The innermost caller of a test with fewer than `least` visits, and the computation below it
    /// that is visited as often as the test or one of the callers in between.
    fn loop_around(&self, test: CnodeId, visits: &[f64], least: f64) -> (CnodeId, Vec<CnodeId>) {
        let definitions = self.profile.definitions();
        let (mut owner, mut counts) = (test, Vec::new());
        while let (true, Some(parent)) = (visits[owner.index()] >= least, definitions[owner].parent)
        {
            counts.push(visits[owner.index()]);
            owner = parent;
        }
        let is_alike = |id: &CnodeId| {
            (counts.iter()).any(|count| (visits[id.index()] - count).abs() <= ALIKE * count)
        };
        let (mut open, mut helpers) = (vec![owner], Vec::new());
        while let Some(id) = open.pop() {
            let children = self.profile.children(id).iter().copied();
            // What a helper calls at least as often is a part of it.
            let is_part = |child: &CnodeId| {
                is_alike(child) || (id != owner && visits[child.index()] >= visits[id.index()])
            };
            let parts = vec_of(children.filter(is_part));
            helpers.extend(parts.iter().filter(|&&it| self.paths[it].class.is_useful()));
            open.extend(parts);
        }
        (owner, helpers)
    }

    /// Whether nearly all own time of a function is on threads where it is short for each test.
    fn only_loops(&self, owner: CnodeId, tests: &[CnodeId]) -> Result<bool> {
        let Some(visits) = self.metrics.visits else {
            return Ok(false);
        };
        let terms = vec_of(tests.iter().copied().map(Term::own));
        let tests = self.by_column::<f64>(visits, &terms)?;
        let own = self.by_column::<f64>(self.time()?, &[Term::own(owner)])?;
        let is_long = |&at: &usize| own[at] >= Region::POLLING_GAP * tests[at];
        let long: f64 = self.team.columns().filter(is_long).map(|at| own[at]).sum();
        Ok(long <= ALIKE * self.team.sum(&own))
    }
}
