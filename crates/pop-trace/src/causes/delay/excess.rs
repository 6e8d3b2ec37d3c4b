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
    more: Vec<(NodeId, f64)>,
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
    pub fn load(&mut self, stretches: &[Stretch], last: Stretch, paths: &[u32]) {
        let (shares, places) = (&mut self.shares, &mut self.places[..]);
        (shares[1..].iter()).for_each(|share| places[share.path as usize] = 0);
        shares.truncate(1);
        let mut add = |&Stretch { node, ticks }: &Stretch| {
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
        stretches.iter().for_each(&mut add);
        add(&last);
        if self.more.len() < shares.len() {
            self.more.resize(shares.len(), (0, 0.0));
        }
    }

    /// The nodes in which the causer did more than a waiter, and the sum.
    #[inline(never)]
    pub fn over(&mut self, work: &[(u32, i64)]) -> (&[(NodeId, f64)], i64) {
        let (shares, places, more) = (&mut self.shares[..], &self.places[..], &mut self.more[..]);
        for &(path, ticks) in work {
            if let Some(&place) = places.get(path as usize) {
                let theirs = &mut shares[place as usize].theirs;
                *theirs = theirs.wrapping_add(ticks);
            }
        }
        // Without a branch, as who did more is anybody's guess.
        let (mut sum, mut count) = (0_i64, 0);
        for share in &mut shares[1..] {
            let theirs = std::mem::take(&mut share.theirs).max(0);
            let ticks = share.own.wrapping_sub(theirs);
            let is_more = share.own > theirs;
            more[count] = (share.node, ticks as f64);
            count += usize::from(is_more);
            sum = sum.wrapping_add(ticks * i64::from(is_more));
        }
        (&more[..count], sum)
    }
}
