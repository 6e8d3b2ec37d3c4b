//! Finding the main loop in a call tree.
//!
//! A loop shows as a call path that is entered once, its *host*, with children that are entered
//! again and again, its *body*.
//!
//! ```text
//! main            1 visit     host
//!   read_mesh     1           start-up, however long
//!   step        100           body
//!   MPI_Reduce  100           body
//! ```

use compile_once::{Order, descending, vec_of};
use cube_io::CnodeId;

use super::tree::Tree;
use crate::error::Result;
use crate::reduce::Reducer;

/// A time step of an MPI program communicates. A loop that does not counts this much.
const SILENT_WEIGHT: f64 = 0.1;
/// Two calls are weak evidence of a loop, and so are a few that do not communicate, such as one
/// for each of three matrices.
const FEW_WEIGHT: f64 = 0.25;
const FEW_SILENT_CALLS: u64 = 4;
/// Silent calls shorter than these seconds go through data, and are as weak a sign of time steps.
const SHORTEST_STEP: f64 = 2e-5;
/// Another loop joins the best one from this share of its score. An earlier one needs more, as it
/// may be start-up.
const JOINS_LATER: f64 = 0.25;
const JOINS_EARLIER: f64 = 0.5;
/// A main loop has at least this share of all work. Without messages, nothing tells a time step
/// from a check of the result, so it needs more. Of a doubtful one, the body must have most.
const LEAST_WORK: f64 = 0.05;
const LEAST_SILENT_WORK: f64 = 0.25;
const LEAST_WORK_IN_DOUBT: f64 = 0.75;
/// It has this share of the work from its start on. Else it may only prepare the real work.
const OF_THE_REST: f64 = 2.0 / 3.0;
const SILENT_OF_THE_REST: f64 = 0.9;
/// A host stands for its loop if no more than this share of its time lies outside the loop.
const STRAY: f64 = 0.1;
/// One child stands for a loop if it has this share of the loop's time.
const NEARLY_ALL: f64 = 0.97;
/// A child with less than this share of its parent's time does not shape the focus.
const SLIGHT: f64 = 0.01;

pub(super) struct Choice {
    pub regions: Vec<CnodeId>,
    pub excluded: Vec<CnodeId>,
    pub holds_mpi_startup: bool,
    /// The longest part of the best loop's body, and its visits.
    pub body: CnodeId,
    pub iterations: u64,
    /// What runs before the loop and is left out, with its share of the runtime.
    pub before: Vec<(CnodeId, f64)>,
}

struct Loop {
    host: CnodeId,
    /// The longest child that repeats, and the first that matters.
    body: CnodeId,
    first: CnodeId,
    work: f64,
    score: f64,
    /// Whether it communicates or drives an accelerator, as little but the real work does.
    is_active: bool,
    /// Whether it is silent or runs only a few times.
    is_doubtful: bool,
}

pub(super) fn choose(reducer: &Reducer) -> Result<Option<Choice>> {
    reducer.time()?;
    let team = &reducer.team;
    // Threads that OpenMP did not fork have call trees of their own, which a region would miss.
    let has_free_threads =
        team.threads() > team.processes.len() && !reducer.paths.has_parallel_regions;
    if team.is_condensed() || has_free_threads {
        return Ok(None);
    }
    let mut tree = Tree::new(reducer)?;
    let hosts = tree.read_visits()?;
    let mut loops = vec_of(hosts.iter().filter_map(|&id| tree.loop_in(id)));
    // Start-up often has long silent loops, however short the run of time steps after it is.
    let least = LEAST_WORK * tree.total(|root| root.work);
    let sound = loops
        .iter()
        .filter(|it| !it.is_doubtful && it.work >= least);
    let first_sound = sound.map(|each| tree[each.first].order).min().unwrap_or(0);
    loops.retain(|each| !each.is_doubtful || tree[each.first].order > first_sound);
    loops = descending(loops, |each| each.score);
    let Some(best) = loops.first() else {
        return Ok(None);
    };
    let (best_score, start) = (best.score, tree[best.first].order);
    loops.retain(|other| match tree[other.first].order < start {
        true => other.score >= JOINS_EARLIER * best_score,
        false => other.score >= JOINS_LATER * best_score,
    });
    Ok(tree.is_main(&loops).then(|| tree.choice(&loops)))
}

impl Tree<'_> {
    fn loop_in(&self, host: CnodeId) -> Option<Loop> {
        let matters = |id: &CnodeId| {
            let child = &self[*id];
            child.repeats() && (child.communicates || child.time >= SLIGHT * self[host].time)
        };
        let body = self.children(host).filter(matters);
        let longest = body
            .clone()
            .max_by(|&a, &b| self[a].time.total_cmp(&self[b].time))?;
        let communicates = body.clone().any(|id| self[id].communicates);
        // The host's own time lies in the loop, as when the body was inlined or filtered.
        let work = self[host].own + body.clone().map(|id| self[id].work).sum::<f64>();
        let mut score = work;
        if !communicates && self.reducer.team.processes.len() > 1 {
            score *= SILENT_WEIGHT;
        }
        let few = if communicates { 2 } else { FEW_SILENT_CALLS };
        let is_short = self[longest].time < SHORTEST_STEP * self[longest].visits as f64;
        if body.clone().all(|id| self[id].visits <= few) || (is_short && !communicates) {
            score *= FEW_WEIGHT;
        }
        (work > 0.0).then_some(Loop {
            host,
            body: longest,
            first: body.clone().next()?,
            work,
            score,
            is_active: communicates || body.clone().any(|id| self[id].offloads),
            is_doubtful: score < work,
        })
    }

    /// Start-up may be of any length, but what follows the main loop is much shorter than it.
    fn is_main(&self, loops: &[Loop]) -> bool {
        let work: f64 = loops.iter().map(|each| each.work).sum();
        let all = self.total(|root| root.work);
        let earliest = loops.iter().min_by_key(|each| self[each.first].order);
        let before = earliest.map_or(Vec::new(), |each| self.before(each.first));
        let startup: f64 = before.iter().map(|&id| self[id].work).sum();
        if loops.iter().all(|each| each.is_doubtful) {
            let in_bodies = work - loops.iter().map(|each| self[each.host].own).sum::<f64>();
            return in_bodies >= LEAST_WORK_IN_DOUBT * all
                && work >= SILENT_OF_THE_REST * (all - startup);
        }
        let (least, of_the_rest) = match loops.iter().any(|each| each.is_active) {
            true => (LEAST_WORK, OF_THE_REST),
            false => (LEAST_SILENT_WORK, SILENT_OF_THE_REST),
        };
        work >= least * all && work >= of_the_rest * (all - startup)
    }

    fn choice(&self, loops: &[Loop]) -> Choice {
        let mut holds_a_loop = vec![false; self.nodes.len()];
        for each in loops {
            for id in self.ancestors(each.host) {
                if std::mem::replace(&mut holds_a_loop[id.index()], true) {
                    break;
                }
            }
        }
        let (mut regions, mut excluded) = (Vec::new(), Vec::new());
        for each in loops {
            let (region, left_out) = self.outline(each);
            regions.push(region);
            excluded.extend(left_out.into_iter().filter(|id| !holds_a_loop[id.index()]));
        }
        let inside = self.reducer.subtrees(&regions);
        let definitions = self.reducer.definitions();
        regions.retain(|&id| definitions[id].parent.is_none_or(|up| !inside[up.index()]));
        regions.order_by_key(|&id| self[id].order);
        regions.dedup();

        let runtime = self.total(|root| root.time);
        let mut before = self.before(loops[0].first);
        before.retain(|id| {
            !holds_a_loop[id.index()] && (!inside[id.index()] || excluded.contains(id))
        });
        Choice {
            holds_mpi_startup: regions.iter().any(|&id| self[id].holds_mpi_startup),
            regions,
            excluded,
            body: loops[0].body,
            iterations: self[loops[0].body].visits,
            before: vec_of(before.iter().map(|&id| (id, self[id].time / runtime))),
        }
    }

    /// The call path that stands for a loop, and the children to leave out of it.
    fn outline(&self, each: &Loop) -> (CnodeId, Vec<CnodeId>) {
        let (paths, host) = (&self.reducer.paths, &self[each.host]);
        // The threads of a parallel region are only judged rightly with all of the region.
        let callers = self.ancestors(each.host);
        if let Some(outermost) = callers.filter(|&id| paths[id].in_parallel).last() {
            return (outermost, Vec::new());
        }
        let once = self.children(each.host).filter(|&id| !self[id].repeats());
        let outside: f64 = once.clone().map(|id| self[id].time).sum();
        let is_root = self.reducer.definitions()[each.host].parent.is_none();
        if !host.holds_mpi_startup && !is_root && outside <= STRAY * host.time {
            return (each.host, Vec::new());
        }
        let inside = host.time - outside;
        if paths[each.body].class.is_useful() && self[each.body].time >= NEARLY_ALL * inside {
            return (each.body, Vec::new());
        }
        // Where most work is the host's own, later calls may well lie within its loop.
        let is_outside =
            |&id: &CnodeId| self[id].order < self[each.first].order || host.own < 0.5 * each.work;
        let matters = |&id: &CnodeId| self[id].time >= SLIGHT * host.time;
        (each.host, vec_of(once.filter(is_outside).filter(matters)))
    }
}
