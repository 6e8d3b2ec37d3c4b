//! What a causer did more than a waiter, by call path.

use crate::scan::NodeId;
use crate::scan::records::Stretch;

#[derive(Clone, Copy, Debug, Default)]
struct Share {
    own: i64,
    /// The waiter's ticks; zero between comparisons.
    theirs: i64,
    node: NodeId,
    path: u32,
}

/// The causer's work in one interval, to be compared with that of its waiters.
#[derive(Debug, Default)]
pub(super) struct Excess {
    /// The first takes the waiters' work in all other call paths.
    shares: Vec<Share>,
    /// By call path of the trace: its place in `shares`.
    places: Vec<u32>,
    more: Vec<(NodeId, i64)>,
}

impl Excess {
    /// Makes room for this many call paths.
    pub fn prepare(&mut self, paths: usize) {
        self.places.resize(paths.max(self.places.len()), 0);
        self.shares
            .resize(self.shares.len().max(1), Share::default());
    }

    /// Replaces the causer's work by some stretches and one more.
    #[inline(never)]
    pub fn load(&mut self, stretches: &[Stretch], trim: (NodeId, i64), paths: &[u32]) {
        let (shares, places) = (&mut self.shares, &mut self.places[..]);
        (shares[1..].iter()).for_each(|share| places[share.path as usize] = 0);
        shares.truncate(1);
        let mut add = |(node, ticks): (NodeId, i64)| {
            let Some(&path) = paths.get(node as usize) else {
                return;
            };
            match places.get_mut(path as usize) {
                Some(place @ 0) => {
                    *place = shares.len() as u32;
                    shares.push(Share {
                        own: ticks,
                        theirs: 0,
                        node,
                        path,
                    });
                }
                Some(&mut place) => {
                    let own = &mut shares[place as usize].own;
                    *own = own.wrapping_add(ticks);
                }
                None => {}
            }
        };
        stretches.iter().for_each(|it| add((it.node, it.ticks)));
        add(trim);
        if self.more.len() < shares.len() {
            self.more.resize(shares.len(), (0, 0));
        }
    }

    /// Takes a waiter's work, given likewise.
    #[inline(always)]
    pub fn set_against(&mut self, stretches: &[Stretch], trim: (NodeId, i64), paths: &[u32]) {
        set_against(&mut self.shares, &self.places, stretches, paths, &trim);
    }

    /// Takes a waiter's work by call path.
    #[cold]
    pub fn set_against_paths(&mut self, work: &[(u32, i64)]) {
        (work.iter())
            .for_each(|&(path, ticks)| add_theirs(&mut self.shares, &self.places, path, ticks));
    }

    /// The nodes in which the causer did more than that waiter, and the sum.
    #[inline(always)]
    pub fn take(&mut self) -> (&[(NodeId, i64)], i64) {
        let (count, sum) = compare(&mut self.shares[1..], &mut self.more);
        (&self.more[..count], sum)
    }
}

#[inline(never)]
fn set_against(
    shares: &mut [Share],
    places: &[u32],
    stretches: &[Stretch],
    paths: &[u32],
    trim: &(NodeId, i64),
) {
    for stretch in stretches {
        add_theirs(shares, places, paths[stretch.node as usize], stretch.ticks);
    }
    if let Some(&path) = paths.get(trim.0 as usize) {
        add_theirs(shares, places, path, trim.1);
    }
}

#[inline(always)]
fn add_theirs(shares: &mut [Share], places: &[u32], path: u32, ticks: i64) {
    if let Some(&place) = places.get(path as usize) {
        let theirs = &mut shares[place as usize].theirs;
        *theirs = theirs.wrapping_add(ticks);
    }
}

/// Without a branch, as who did more is anybody's guess.
#[inline(never)]
fn compare(shares: &mut [Share], more: &mut [(NodeId, i64)]) -> (usize, i64) {
    let (mut sum, mut count) = (0_i64, 0);
    for share in shares {
        let theirs = std::mem::take(&mut share.theirs).max(0);
        let ticks = share.own.max(theirs) - theirs;
        more[count] = (share.node, ticks);
        count += usize::from(ticks > 0);
        sum = sum.wrapping_add(ticks);
    }
    (count, sum)
}
