//! Finds the pieces that are the same work on different ranks, and gives each its even share.
//!
//! ```text
//! rank 0   ====[ ]==[ ]=========[collective]        ====[ ]==[ ]======[collective]
//! rank 1   ====[   ]===[        collective ]   ->   ====[    ]=======[collective]
//! ```
//!
//! Where work is moved matters as much as how much of it: a rank that is made longer before a
//! message holds up the others. So a stretch is cut into rounds as long as some rule gives all
//! ranks the same number of them, and only what cannot be cut is scaled as a whole.

use std::hash::Hasher;
use std::ops::Range;

use compile_once::vec_of;
use rustc_hash::FxHasher;

use super::pieces::{Part, Piece, Pieces};
use crate::store::{Log, NONE};

/// A piece is short, like the code between the calls of one exchange, below this share of the piece
/// that a tick of work typically lies in.
const SHORT: f64 = 0.01;
/// The share of the moved work that may come from stretches without rounds before that is said.
const NEGLIGIBLE: f64 = 0.1;

/// What starts a new round.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    /// A visit that follows other work and a stop.
    Begins(Part),
    /// Any collective, or a parallel region.
    Phase,
    /// Each stop. The ranks must also make the same calls.
    Stop,
    /// A piece of at least so many ticks that follows another and a stop.
    Long(f64),
    /// The first message of an exchange.
    Exchange,
}

/// The rules that follow the program's structure, in the order in which they are tried.
const BY_STRUCTURE: [Rule; 4] = [
    Rule::Begins(Part::Callee),
    Rule::Begins(Part::Visit),
    Rule::Phase,
    Rule::Stop,
];

/// Some pieces of one rank, at least one.
#[derive(Clone, Debug)]
struct Stretch {
    rank: usize,
    pieces: Range<u32>,
    /// Their work per thread, and that of all threads.
    ticks: f64,
    total: f64,
}

struct Rounds<'a> {
    logs: Vec<&'a mut Log<Piece>>,
    /// Ticks that were moved, in all and where several long pieces could not be matched.
    moved: f64,
    guessed: f64,
}

/// Sets the shares of those that run the target. Returns whether their rounds matched.
pub(super) fn share_out(all: &mut [Pieces]) -> bool {
    let running = vec_of(all.iter_mut().filter(|it| it.runs_target));
    let has_epochs = (running.windows(2)).all(|pair| pair[0].last_epoch == pair[1].last_epoch);
    let last_epoch = running.iter().map(|it| it.last_epoch).max().unwrap_or(0);
    let mut rounds = Rounds {
        logs: vec_of(running.into_iter().map(|it| &mut it.log)),
        moved: 0.0,
        guessed: 0.0,
    };
    let mut starts = vec![0; rounds.logs.len()];
    for epoch in if has_epochs { 0 } else { last_epoch }..=last_epoch {
        let mut stretches = Vec::new();
        for (rank, start) in starts.iter_mut().enumerate() {
            let log = &mut rounds.logs[rank];
            let (first, len) = (*start, log.len());
            *start = ((first..len).find(|&it| log.at(it).epoch > epoch)).unwrap_or(len);
            stretches.extend((first < *start).then(|| rounds.stretch(rank, first..*start)));
        }
        rounds.balance(&stretches);
    }
    rounds.logs.iter_mut().for_each(|log| log.park());
    rounds.guessed <= NEGLIGIBLE * rounds.moved
}

impl Rounds<'_> {
    fn stretch(&mut self, rank: usize, pieces: Range<u32>) -> Stretch {
        let (mut ticks, mut total) = (0.0, 0.0);
        self.logs[rank].for_each_in(pieces.clone(), |_, piece| {
            ticks += piece.ticks;
            total += piece.ticks * f64::from(piece.threads);
        });
        Stretch {
            rank,
            pieces,
            ticks,
            total,
        }
    }

    fn sum(&mut self, stretch: &Stretch, of: impl Fn(&Piece) -> f64) -> f64 {
        let mut sum = 0.0;
        self.logs[stretch.rank].for_each_in(stretch.pieces.clone(), |_, it| sum += of(it));
        sum
    }

    /// A rule cannot cut its own rounds again, which bounds the depth.
    fn balance(&mut self, stretches: &[Stretch]) {
        let busy = || stretches.iter().filter(|it| it.ticks > 0.0);
        if busy().next().is_none() {
            return;
        } else if stretches.len() == 1 || stretches.iter().all(|it| it.pieces.len() == 1) {
            _ = self.level(stretches);
            return;
        }
        let has_idle = busy().count() < stretches.len();
        if (BY_STRUCTURE.iter()).any(|&rule| self.cut(stretches, rule, false))
            || (has_idle && (BY_STRUCTURE.iter()).any(|&rule| self.cut(stretches, rule, true)))
        {
            return;
        }
        let squares: f64 = busy().map(|it| self.sum(it, |it| it.ticks.powi(2))).sum();
        let typical = squares / busy().map(|it| it.ticks).sum::<f64>();
        let shortest = SHORT * typical;
        let is_long = |piece: &Piece| f64::from(piece.ticks >= shortest);
        if busy().all(|it| self.sum(it, is_long) == 1.0) {
            _ = self.level(stretches);
            return;
        }
        // In a pipeline, the messages of one exchange come after different rounds of work.
        let is_mutual = [Piece::SENDS, Piece::RECEIVES].into_iter().all(|way| {
            busy().all(|it| self.sum(it, |piece| f64::from(piece.messages & way)) > 0.0)
        });
        let longer = (1..).map(|power| shortest * 2_f64.powi(power));
        let mut rules = std::iter::once(Rule::Long(shortest))
            .chain(is_mutual.then_some(Rule::Exchange))
            .chain(longer.take_while(|&it| it < typical).map(Rule::Long));
        if !rules.any(|rule| self.cut(stretches, rule, true)) {
            // Where in a stretch work is moved matters only if a call comes in between.
            let has_calls = stretches.iter().any(|it| {
                let last = self.logs[it.rank].at(it.pieces.end - 1).place;
                self.sum(it, |it| f64::from(it.call != NONE && it.place != last)) > 0.0
            });
            self.guessed += self.level(stretches) * f64::from(has_calls);
        }
    }

    /// Balances round by round, if the rule gives all the same rounds, and more than one. With
    /// `spares_idle`, a rank without work need not have them: it does its shares at the end.
    fn cut(&mut self, stretches: &[Stretch], rule: Rule, spares_idle: bool) -> bool {
        let Some(model) = stretches.iter().find(|it| it.ticks > 0.0) else {
            return false;
        };
        let outline = self.outline(model, rule);
        if outline.0 < 2 {
            return false;
        }
        let mut rests = Vec::with_capacity(stretches.len());
        for stretch in stretches {
            let fits = stretch.rank == model.rank || self.outline(stretch, rule) == outline;
            if !fits && (stretch.ticks > 0.0 || !spares_idle) {
                return false;
            }
            rests.push((stretch.rank, stretch.pieces.clone(), fits));
        }
        let mut round = Vec::with_capacity(rests.len());
        for _ in 0..outline.0 {
            round.clear();
            for (rank, rest, fits) in &mut rests {
                let mut pieces = rest.end - 1..rest.end;
                if *fits {
                    pieces = rest.start..self.end_of_round(*rank, rest.clone(), rule);
                    rest.start = pieces.end;
                }
                round.push(self.stretch(*rank, pieces));
            }
            self.balance(&round);
        }
        true
    }

    /// The number of rounds, and a hash of what else the ranks must agree on.
    fn outline(&mut self, stretch: &Stretch, rule: Rule) -> (u32, u64) {
        let (mut rest, mut rounds, mut calls) = (stretch.pieces.clone(), 0, FxHasher::default());
        while !rest.is_empty() {
            if rule == Rule::Stop {
                let piece = self.logs[stretch.rank].at(rest.start);
                calls.write_u32(piece.call);
                calls.write_u8(piece.messages);
            }
            rest.start = self.end_of_round(stretch.rank, rest.clone(), rule);
            rounds += 1;
        }
        (rounds, calls.finish())
    }

    fn end_of_round(&mut self, rank: usize, pieces: Range<u32>, rule: Rule) -> u32 {
        let log = &mut self.logs[rank];
        let first = log.get(pieces.start);
        // Where the work of this round begins.
        let mut start = None;
        let mut follows = |piece: &Piece| *start.get_or_insert(piece.place) != piece.place;
        let next = pieces.clone().find(|&index| {
            let piece = log.at(index);
            match rule {
                Rule::Begins(part) => {
                    piece.is_at_least(Part::Rest) && follows(piece) && piece.is_at_least(part)
                }
                Rule::Phase => piece.phase != first.phase,
                Rule::Stop => piece.place != first.place,
                Rule::Long(ticks) => piece.ticks >= ticks && follows(piece),
                Rule::Exchange => index > pieces.start && piece.follows_exchange == 1,
            }
        });
        next.unwrap_or(pieces.end)
    }

    /// Gives all threads of one round the same work, and returns how much was moved.
    fn level(&mut self, round: &[Stretch]) -> f64 {
        let threads = |it: &Stretch| match it.ticks > 0.0 {
            true => it.total / it.ticks,
            false => self.logs[it.rank].at(it.pieces.end - 1).threads.into(),
        };
        let threads: f64 = round.iter().map(threads).sum();
        let mean = round.iter().map(|it| it.total).sum::<f64>() / threads;
        for stretch in round {
            let log = &mut self.logs[stretch.rank];
            if stretch.ticks > 0.0 {
                for index in stretch.pieces.clone() {
                    let piece = log.get_mut(index);
                    piece.share = mean * (piece.ticks / stretch.ticks);
                }
            } else {
                log.get_mut(stretch.pieces.end - 1).share += mean;
            }
        }
        let moved = round.iter().map(|it| (it.ticks - mean).abs()).sum();
        self.moved += moved;
        moved
    }
}
