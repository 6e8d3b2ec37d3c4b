//! What a delaying rank did more than a waiter, by call path.

use crate::scan::NodeId;
use crate::scan::records::Stretch;

#[derive(Clone, Copy, Debug)]
struct Share {
    own: i64,
    /// How much of that the latest waiter lacked.
    more: i64,
    node: NodeId,
    path: u32,
}

/// The delaying rank's work in one interval, to be compared with that of its waiters.
#[derive(Debug, Default)]
pub(super) struct Excess {
    shares: Vec<Share>,
    /// By call path of the trace: its place in `shares`, which counts only if the share there
    /// agrees.
    places: Vec<u32>,
    /// Likewise: the waiter's ticks. Between comparisons, those of the shares are zero, and the
    /// others mean nothing.
    theirs: Vec<i64>,
}

impl Excess {
    /// Makes room for this many call paths.
    pub fn prepare(&mut self, paths: usize) {
        self.places.resize(paths.max(self.places.len()), 0);
        self.theirs.resize(self.places.len(), 0);
    }

    /// Replaces the delaying rank's work by some stretches and one more.
    #[inline(never)]
    pub fn load(&mut self, stretches: &[Stretch], trim: (NodeId, i64), paths: &[u32]) {
        let (shares, places) = (&mut self.shares, &mut self.places[..]);
        let theirs = &mut self.theirs[..places.len()];
        shares.clear();
        let mut add = |(node, own): (NodeId, i64)| {
            let Some(&path) = paths.get(node as usize) else {
                return;
            };
            let Some(place) = places.get_mut(path as usize) else {
                return;
            };
            match shares.get_mut(*place as usize) {
                Some(share) if share.path == path => share.own = share.own.wrapping_add(own),
                _ => {
                    (*place, theirs[path as usize]) = (shares.len() as u32, 0);
                    shares.push(Share {
                        own,
                        more: 0,
                        node,
                        path,
                    });
                }
            }
        };
        stretches.iter().for_each(|it| add((it.node, it.ticks)));
        add(trim);
    }

    /// Takes a waiter's work, given likewise.
    #[inline(always)]
    pub fn set_against(&mut self, stretches: &[Stretch], trim: (NodeId, i64), paths: &[u32]) {
        set_against(&mut self.theirs, stretches, paths);
        if let Some(&path) = paths.get(trim.0 as usize) {
            add_theirs(&mut self.theirs, path, trim.1);
        }
    }

    /// Takes a waiter's work by call path.
    #[cold]
    pub fn set_against_paths(&mut self, work: &[(u32, i64)]) {
        (work.iter()).for_each(|&(path, ticks)| add_theirs(&mut self.theirs, path, ticks));
    }

    /// What the delaying rank did more than that waiter, and the sum. Paths without an excess
    /// stay in, as a branch on that would be unpredictable.
    #[inline(always)]
    pub fn take(&mut self) -> (impl Iterator<Item = (NodeId, i64)> + Clone, i64) {
        let sum = compare(&mut self.shares, &mut self.theirs);
        (self.shares.iter().map(|it| (it.node, it.more)), sum)
    }
}

#[inline(never)]
fn set_against(theirs: &mut [i64], stretches: &[Stretch], paths: &[u32]) {
    for stretch in stretches {
        add_theirs(theirs, paths[stretch.node as usize], stretch.ticks);
    }
}

#[inline(always)]
fn add_theirs(theirs: &mut [i64], path: u32, ticks: i64) {
    if let Some(sum) = theirs.get_mut(path as usize) {
        *sum = sum.wrapping_add(ticks);
    }
}

#[inline(never)]
fn compare(shares: &mut [Share], theirs: &mut [i64]) -> i64 {
    let mut sum = 0_i64;
    for share in shares {
        let theirs = std::mem::take(&mut theirs[share.path as usize]).max(0);
        share.more = share.own.max(theirs) - theirs;
        sum = sum.wrapping_add(share.more);
    }
    sum
}
