//! Turns speedups and balancing into the time that each thread gains or loses before each stop.

mod balance;
mod pieces;
mod rounds;
mod targets;

use bytemuck::{Pod, Zeroable};
use compile_once::{parallel, vec_of};

use super::script::{Script, Work};
use super::{Change, Effect, Recording, Scenario, engine};
use crate::Result;
use crate::store::{Log, Store};
use pieces::Scope;
use targets::{describe, owners};

/// Useful time that is added on the way to a stop.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Adjustment {
    pub ticks: f64,
    pub stop: u32,
}

/// The adjustments of each location, in the order of their stops.
type Layer = Vec<Log<Adjustment>>;

#[derive(Debug, Default)]
pub(super) struct Changes {
    /// They add up.
    pub layers: Vec<Layer>,
    pub notes: Vec<String>,
}

const LEFT_UNEVEN: &str = "even shares would take longer than the measured ones, which make up for \
                           something else, such as a late start, file I/O or the order of the \
                           messages; so the work stays where it is";

pub(super) fn apply(recording: &Recording, scenario: &Scenario) -> Result<Changes> {
    let changes = &scenario.changes;
    let is_speedup = |change: &&Change| matches!(change.effect, Effect::Speedup(_));
    let (speedups, balances): (Vec<_>, Vec<_>) = changes.iter().partition(is_speedup);
    let scale = |owner: u32| match speedups.get(owner as usize).map(|change| change.effect) {
        Some(Effect::Speedup(factor)) => 1.0 / factor,
        _ => 1.0,
    };
    let scales = vec_of(owners(recording, &speedups)?.into_iter().map(scale));
    let speed_up = |script: &Script| {
        let gain = |work: Work| {
            let scale = scales.get(script.path_of(&work)).unwrap_or(&1.0);
            (work.stop, work.ticks as f64 * (scale - 1.0))
        };
        adjustments(script.work.iter().map(gain), &recording.store)
    };
    let sped_up = || {
        let mut changes = Changes::default();
        let layer = || parallel::map(&recording.scripts, speed_up);
        changes.layers.extend((!speedups.is_empty()).then(layer));
        changes
    };
    let mut result = sped_up();
    let owners = owners(recording, &balances)?;
    // Balancing a part of the work can truly lose, where it made up for another part.
    let (mut may_lose, mut is_matched, mut names) = (false, true, Vec::new());
    for (number, change) in (0..).zip(balances) {
        let scope = Scope::new(recording, &owners, number, &scales);
        let balanced = balance::balance(recording, &scope, change.effect);
        let name = describe(recording, &change.target);
        result.layers.extend(balanced.layers);
        (result.notes).extend((balanced.notes.iter()).map(|it| format!("balancing {name}: {it}")));
        may_lose |= !balanced.is_all_work;
        is_matched &= balanced.is_matched;
        names.push(name);
    }
    if !(names.is_empty() || (may_lose && is_matched)) {
        let note = format!("balancing {}: {LEFT_UNEVEN}", names.join(" and "));
        result = unless_slower(recording, scenario, result, sped_up(), note);
    }
    let is_independent = |script: &Script| !script.is_worker && script.computes();
    let others = (recording.processes.iter()).flat_map(|threads| threads.clone().skip(1));
    if !changes.is_empty() && others.map(|it| &recording.scripts[it]).any(is_independent) {
        result.notes.push(
            "some threads work outside OpenMP teams; the time that others wait for them is kept \
             as it was measured"
                .into(),
        );
    }
    Ok(result)
}

/// The ideal network decides, so that a scenario and its ideal runtime are of the same program.
fn unless_slower(
    recording: &Recording,
    scenario: &Scenario,
    even: Changes,
    mut uneven: Changes,
    note: String,
) -> Changes {
    let ideal = scenario.idealised();
    uneven.notes.push(note);
    let cases = [(&ideal, even), (&ideal, uneven)];
    let is_slower = match &engine::replay(recording, &cases, engine::Detail::Runtime)[..] {
        // Less than half a tick is rounding.
        [Ok(even), Ok(uneven)] => {
            (even.runtime - uneven.runtime) * recording.ticks_per_second > 0.5
        }
        _ => false,
    };
    let [(_, even), (_, uneven)] = cases;
    if is_slower { uneven } else { even }
}

/// The record at `index`, after filling the log with zeros as far as needed.
#[inline]
fn at<T: Pod>(log: &mut Log<T>, index: u32) -> &mut T {
    while log.len() <= index {
        log.push(T::zeroed());
    }
    log.get_mut(index)
}

/// Sums amounts that come in the order of their stops.
struct Adjustments {
    log: Log<Adjustment>,
    latest: Option<Adjustment>,
}

impl Adjustments {
    fn new(store: &Store) -> Self {
        Self {
            log: Log::new(store),
            latest: None,
        }
    }

    #[inline(always)]
    fn add(&mut self, stop: u32, ticks: f64) {
        match &mut self.latest {
            _ if ticks == 0.0 => {}
            Some(latest) if latest.stop == stop => latest.ticks += ticks,
            latest => {
                if let Some(earlier) = latest.replace(Adjustment { ticks, stop }) {
                    self.log.push(earlier);
                }
            }
        }
    }

    fn finish(mut self) -> Log<Adjustment> {
        if let Some(latest) = self.latest {
            self.log.push(latest);
        }
        self.log.park();
        self.log
    }
}

fn adjustments(amounts: impl Iterator<Item = (u32, f64)>, store: &Store) -> Log<Adjustment> {
    let mut sums = Adjustments::new(store);
    amounts.for_each(|(stop, ticks)| sums.add(stop, ticks));
    sums.finish()
}

impl Script {
    /// The call node of some work. It is past all others if there is none.
    #[inline]
    fn path_of(&self, work: &Work) -> usize {
        self.paths[work.node as usize] as usize
    }

    fn computes(&self) -> bool {
        self.work.iter().any(|work| work.ticks > 0)
    }
}
