//! Spreads a target's work evenly, round by round, so that an imbalance that wanders from rank to
//! rank is removed too.
//!
//! Work outside parallel regions is shared among the ranks. Work inside is shared among all threads
//! of the teams. No share is negative, so balancing never gains more than deleting the work.

use compile_once::{parallel, vec_of};

use super::pieces::{Part, Piece, Pieces, Scope, segment_ends};
use super::rounds::share_out;
use super::{Adjustment, Adjustments, Layer, adjustments, at};
use crate::replay::network::script::Script;
use crate::replay::network::{Effect, Recording};
use crate::store::{Log, NONE};

const IN_PROPORTION: &str = "its parts could not be matched between the ranks, so only their \
                             totals from one collective to the next are made equal";

/// What balancing one target comes to.
pub(super) struct Balanced {
    pub layers: Vec<Layer>,
    pub notes: Vec<String>,
    /// Whether the ranks had the same rounds.
    pub is_matched: bool,
    /// Whether all work is balanced between any two collectives that have some of the target's.
    pub is_all_work: bool,
}

pub(super) fn balance(recording: &Recording, scope: &Scope, effect: Effect) -> Balanced {
    let scripts = &recording.scripts;
    let processes = vec_of(scripts.chunk_by(|a, b| a.process == b.process));
    let mut serial = parallel::map(scripts, |it| scope.outside_teams(it));
    let mut teams = parallel::map(&processes, |it| scope.in_teams(it));
    let mut result = Balanced {
        layers: Vec::new(),
        notes: Vec::new(),
        is_matched: true,
        is_all_work: is_all_work(serial.iter().chain(&teams)),
    };
    if effect != Effect::BalanceThreads {
        let matched = rayon::join(|| share_out(&mut serial), || share_out(&mut teams));
        result.is_matched = matched == (true, true);
        let gain = |piece: Piece| (piece.place, piece.share - piece.ticks);
        let adjust = |pieces: Pieces| adjustments(pieces.log.iter().map(gain), scope.store());
        (result.layers).push(parallel::map(serial, adjust));
        if !result.is_matched {
            result.notes.push(IN_PROPORTION.into());
        }
        let (running, ranks) = (scope.ranks.len(), processes.len());
        if running < ranks {
            result.notes.push(format!(
                "it runs on only {running} of {ranks} ranks, and the others get none of its work"
            ));
        }
    }
    let adjust = |(scripts, mut segments): (&[Script], Pieces)| {
        let adjust = |script| adjust_member(scope, script, &mut segments.log, effect);
        vec_of(scripts.iter().map(adjust))
    };
    let members = parallel::map(processes.into_iter().zip(teams), adjust);
    result.layers.push(vec_of(members.into_iter().flatten()));
    result
}

fn is_all_work<'a>(all: impl Iterator<Item = &'a Pieces>) -> bool {
    let mut epochs: Vec<(bool, bool)> = Vec::new();
    for piece in all.flat_map(|pieces| pieces.log.iter()) {
        epochs.resize(epochs.len().max(piece.epoch as usize + 1), (false, false));
        let (has_own, has_other) = &mut epochs[piece.epoch as usize];
        *has_own |= piece.ticks > 0.0;
        *has_other |= piece.has_other_work == 1;
    }
    !epochs.contains(&(true, true))
}

/// A thread that had no work in a segment does its share at the end of it.
fn adjust_member(
    scope: &Scope,
    script: &Script,
    segments: &mut Log<Piece>,
    effect: Effect,
) -> Log<Adjustment> {
    let mut adjustments = Adjustments::new(scope.store());
    if segments.is_empty() {
        return adjustments.finish();
    }
    let work = || (scope.team_work(script)).filter(|(work, _)| work.part != Part::Outside);
    let mut own = Log::<f64>::new(scope.store());
    work().for_each(|(work, segment)| *at(&mut own, segment) += work.ticks);
    // What work in this segment gains per tick, and what the thread gains if it has none.
    let mut gains = |segment| {
        let (own, team) = (*at(&mut own, segment), segments.get(segment));
        let share = match effect {
            Effect::BalanceThreads => team.ticks,
            Effect::BalanceRanks if team.ticks > 0.0 => own * team.share / team.ticks,
            _ => team.share,
        };
        match own > 0.0 {
            true => (share / own - 1.0, 0.0),
            false => (0.0, share),
        }
    };
    let mut ends = segment_ends(script);
    let (mut end, mut current, mut rate) = (ends.next(), NONE, 0.0);
    work().for_each(|(work, segment)| {
        while let Some((stop, segment)) = end.filter(|end| end.0 < work.stop) {
            adjustments.add(stop, gains(segment).1);
            end = ends.next();
        }
        if segment != current {
            (current, rate) = (segment, gains(segment).0);
        }
        if end.is_some() {
            adjustments.add(work.stop, work.ticks * rate);
        }
    });
    for (stop, segment) in end.into_iter().chain(ends) {
        adjustments.add(stop, gains(segment).1);
    }
    adjustments.finish()
}
