//! A target's work in the pieces that balancing can lengthen or shorten.

use bytemuck::{Pod, Zeroable};
use compile_once::{parallel, vec_of};
use rustc_hash::FxHashSet;

use super::at;
use crate::replay::network::Recording;
use crate::replay::network::script::{Script, Stop, StopKind, Work};
use crate::source::{Communicator, ProcessId};
use crate::store::{Log, NONE, Store};

/// How work belongs to the target, from the weakest sign of a new round to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Outside,
    /// It continues a visit.
    Rest,
    /// It begins a visit of something that the target calls.
    Callee,
    /// It begins a visit of the target itself.
    Visit,
}

/// Outside teams, work on the way to one stop. Inside, a team's work in one segment. It may be
/// empty, so that there is a place for work wherever a rank can wait.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Piece {
    /// The target's work per thread, before and after balancing.
    pub ticks: f64,
    pub share: f64,
    pub threads: u32,
    /// The stop, or the segment.
    pub place: u32,
    /// The number of collectives before it in which all ranks of the target take part.
    pub epoch: u32,
    /// The number of all collectives and teams before it.
    pub phase: u32,
    /// The region of the call that it leads to.
    pub call: u32,
    /// Whether that call [sends](Self::SENDS) or [receives](Self::RECEIVES).
    pub messages: u8,
    part: u8,
    /// Whether it follows the first message of an exchange with the rank's partners.
    pub follows_exchange: u8,
    /// Whether there is also work here that no change balances.
    pub has_other_work: u8,
}

impl Piece {
    pub const SENDS: u8 = 1;
    pub const RECEIVES: u8 = 2;

    pub fn is_at_least(&self, part: Part) -> bool {
        self.part >= part as u8
    }

    fn add(&mut self, work: &Seen) {
        self.ticks += work.ticks;
        self.part = self.part.max(work.part as u8);
        self.has_other_work |= u8::from(work.is_other);
    }
}

/// The pieces of one thread outside teams, or of the teams of one process, in program order.
pub(super) struct Pieces {
    pub log: Log<Piece>,
    /// The epoch in which the run ends.
    pub last_epoch: u32,
    pub runs_target: bool,
}

impl Pieces {
    fn new(mut log: Log<Piece>, last_epoch: u32) -> Self {
        let runs_target = log.iter().any(|piece| piece.is_at_least(Part::Rest));
        log.park();
        Self {
            log,
            last_epoch,
            runs_target,
        }
    }
}

/// A record of work, as one target sees it.
pub(super) struct Seen {
    /// What the speedups leave of it, if it is the target's.
    pub ticks: f64,
    pub stop: u32,
    pub part: Part,
    is_other: bool,
}

/// The call paths and the ranks of one change.
pub(super) struct Scope<'a> {
    recording: &'a Recording,
    /// By call node: what the speedups leave of its time, and the part that a visit begins. `None`
    /// if no change balances it.
    paths: Vec<Option<(f64, Part)>>,
    /// Those that run the target.
    pub ranks: Vec<ProcessId>,
    /// The communicators that hold all of them.
    comms: FxHashSet<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(recording: &'a Recording, owners: &[u32], number: u32, scales: &[f64]) -> Self {
        let cnodes = &recording.analysis.profile.definitions().cnodes;
        let path = |(index, &owner): (usize, &u32)| {
            let is_top = (cnodes[index].parent).is_none_or(|it| owners[it.index()] != number);
            match owner {
                NONE => None,
                _ if owner != number => Some((0.0, Part::Outside)),
                _ if is_top => Some((scales[index], Part::Visit)),
                _ => Some((scales[index], Part::Callee)),
            }
        };
        let mut scope = Self {
            recording,
            paths: vec_of(owners.iter().enumerate().map(path)),
            ranks: Vec::new(),
            comms: FxHashSet::default(),
        };
        let runs_it = |script: &Script| scope.work(script).any(|it| it.part != Part::Outside);
        let running = parallel::map(&recording.scripts, |it| {
            runs_it(it).then_some(ProcessId(it.process))
        });
        scope.ranks = vec_of(running.into_iter().flatten());
        scope.ranks.dedup();
        let holds_all =
            |comm: &Communicator| (scope.ranks.iter()).all(|&rank| comm.place_of(rank).is_some());
        let comms = recording.comms.iter().filter(|(_, comm)| holds_all(comm));
        scope.comms = comms.map(|(&id, _)| id).collect();
        scope
    }

    fn work<'s>(&'s self, script: &'s Script) -> impl Iterator<Item = Seen> + 's {
        script.work.iter().map(move |work: Work| {
            let path = self.paths.get(script.path_of(&work)).copied().flatten();
            let (scale, part) = path.unwrap_or((0.0, Part::Outside));
            Seen {
                ticks: work.ticks as f64 * scale,
                stop: work.stop,
                part: match work.is_entered {
                    1 => part,
                    _ => part.min(Part::Rest),
                },
                is_other: path.is_none() && work.ticks > 0,
            }
        })
    }

    /// A thread's work in teams, with the segment that it lies in.
    pub fn team_work<'s>(&'s self, script: &'s Script) -> impl Iterator<Item = (Seen, u32)> + 's {
        let (mut stops, mut passed, mut stop) = (script.stops.iter(), 0, Stop::zeroed());
        self.work(script).filter_map(move |work| {
            while passed <= work.stop {
                (stop, passed) = (stops.next()?, passed + 1);
            }
            (stop.in_team() && stop.phase != NONE).then_some((work, stop.phase))
        })
    }

    /// Visits the stops of a thread, each with an empty piece that leads to it. Returns the last
    /// epoch.
    fn walk(&self, script: &Script, mut visit: impl FnMut(&Stop, Piece)) -> u32 {
        let cnodes = &self.recording.analysis.profile.definitions().cnodes;
        let (mut calls, mut collectives) = (script.calls.iter(), script.collectives.iter());
        let (mut sends, mut receives) = (script.sends.iter(), script.receives.iter());
        // An exchange lasts until a partner comes up again.
        let mut partners = FxHashSet::default();
        let (mut epoch, mut follows_exchange) = (0, false);
        for (place, stop) in script.stops.indexed() {
            let mut piece = Piece {
                threads: 1,
                place,
                epoch,
                phase: stop.phase,
                call: NONE,
                follows_exchange: std::mem::take(&mut follows_exchange).into(),
                ..Piece::zeroed()
            };
            if stop.kind() == StopKind::Call
                && let Some(call) = calls.next()
            {
                let path = script.paths.get(call.node as usize);
                let cnode = path.and_then(|&path| cnodes.get(path as usize));
                piece.call = cnode.map_or(NONE, |cnode| cnode.region.0);
                let mut meet = |partner: (u32, u8)| {
                    if partners.is_empty() || !partners.insert(partner) {
                        partners.clear();
                        partners.insert(partner);
                        follows_exchange = true;
                    }
                };
                while let Some(send) = sends.next_if(|it| it.call <= call.number) {
                    piece.messages |= Piece::SENDS;
                    meet((send.receiver, Piece::SENDS));
                }
                while let Some(own) = receives.next_if(|it| it.post <= call.number) {
                    piece.messages |= Piece::RECEIVES;
                    // A non-blocking one is often posted long before its exchange.
                    if own.call == own.post {
                        meet((own.sender, Piece::RECEIVES));
                    }
                }
                while let Some(own) = collectives.next_if(|it| it.post <= call.number) {
                    if own.instance != NONE && self.comms.contains(&own.comm) {
                        epoch += 1;
                        partners.clear();
                    }
                }
            }
            visit(&stop, piece);
        }
        epoch
    }

    pub fn outside_teams(&self, script: &Script) -> Pieces {
        let mut log = Log::new(&self.recording.store);
        if script.is_worker {
            return Pieces::new(log, 0);
        }
        let mut work = self.work(script).peekable();
        let last_epoch = self.walk(script, |stop, empty| {
            let mut piece = empty;
            while let Some(work) = work.next_if(|work| work.stop <= empty.place) {
                // The end of one visit and the start of the next may belong to different rounds.
                let is_new = piece.is_at_least(Part::Rest) && !piece.is_at_least(work.part);
                if is_new && !stop.in_team() {
                    log.push(std::mem::replace(&mut piece, empty));
                    piece.follows_exchange = 0;
                }
                piece.add(&work);
            }
            if !stop.in_team() {
                log.push(piece);
            }
        });
        Pieces::new(log, last_epoch)
    }

    /// The pieces of a process, by segment.
    pub fn in_teams(&self, scripts: &[Script]) -> Pieces {
        let mut log = Log::<Piece>::new(&self.recording.store);
        if scripts.iter().all(|it| segment_ends(it).next().is_none()) {
            return Pieces::new(log, 0);
        }
        let last_epoch = self.walk(&scripts[0], |stop, piece| {
            if ends_segment(stop) {
                at(&mut log, stop.phase).epoch = piece.epoch;
            }
        });
        for script in scripts {
            for (work, segment) in self.team_work(script) {
                at(&mut log, segment).add(&work);
            }
            segment_ends(script).for_each(|(_, segment)| at(&mut log, segment).threads += 1);
        }
        let mut epoch = 0;
        for place in 0..log.len() {
            let piece = log.get_mut(place);
            epoch = epoch.max(piece.epoch);
            (piece.place, piece.epoch, piece.threads) = (place, epoch, piece.threads.max(1));
            piece.ticks /= f64::from(piece.threads);
            if piece.is_at_least(Part::Rest) {
                piece.part = Part::Visit as u8;
            }
        }
        Pieces::new(log, last_epoch)
    }

    pub fn store(&self) -> &Store {
        &self.recording.store
    }
}

fn ends_segment(stop: &Stop) -> bool {
    use StopKind::*;
    matches!(stop.kind(), Barrier | Retire | Join)
}

/// The stops that end a segment of a team, each with that segment.
pub(super) fn segment_ends(script: &Script) -> impl Iterator<Item = (u32, u32)> + '_ {
    let ends = script.stops.indexed().filter(|it| ends_segment(&it.1));
    ends.map(|(index, stop)| (index, stop.phase))
}
