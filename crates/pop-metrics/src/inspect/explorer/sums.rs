//! What is kept of a metric after one pass over its rows.
//!
//! The call paths are cut into blocks in pre-order, where a subtree is one stretch. Its sum for each
//! location is then the kept sums of the blocks that it covers, and a few rows at its two ends.

use compile_once::vec_of;
use cube_io::{CnodeId, LocationId, MetricId, Profile, Row, Scope};

use crate::error::Result;
use crate::inspect::signed;
use crate::parallel::try_map;

const MOST_BLOCKS: usize = 32;
/// The most values that are kept of a metric, where there are very many locations.
const MOST_KEPT: usize = 1 << 20;

pub(super) type Source<'a> = (&'a Profile, MetricId);

#[derive(Debug)]
pub(super) struct Blocks {
    preorder: Vec<CnodeId>,
    length: usize,
    locations: usize,
}

#[derive(Debug)]
pub(super) struct Sums {
    /// Each call path's own value on all locations.
    pub own: Vec<f64>,
    /// For each block, the sum of its rows.
    blocks: Vec<Vec<f64>>,
}

impl Sums {
    /// The value of all call paths on these locations, or on all for none.
    pub fn total(&self, locations: &[LocationId]) -> f64 {
        self.blocks.iter().map(|row| sum(row, locations)).sum()
    }
}

impl Blocks {
    pub fn new(profile: &Profile) -> Self {
        let preorder = vec_of(profile.preorder().map(|it| it.0));
        let locations = profile.definitions().locations.len();
        let blocks = (MOST_KEPT / locations.max(1)).clamp(2, MOST_BLOCKS);
        Self {
            length: preorder.len().div_ceil(blocks).max(1),
            preorder,
            locations,
        }
    }

    pub fn sums(&self, source: Source<'_>) -> Result<Sums> {
        self.read(source, &[])
    }

    /// Each call path's own value on these locations.
    pub fn own(&self, source: Source<'_>, locations: &[LocationId]) -> Result<Vec<f64>> {
        Ok(self.read(source, locations)?.own)
    }

    /// For each location, the sum of each call path's own value so many times as `counts` says.
    pub fn row(&self, source: Source<'_>, sums: &Sums, counts: &[u32]) -> Result<Vec<f64>> {
        let count = |cnode: &CnodeId| counts[cnode.index()];
        let blocks = self.preorder.chunks(self.length).zip(&sums.blocks);
        let rows = try_map(blocks, |(block, kept)| {
            if block.iter().all(|it| count(it) == 1) {
                return Ok(kept.clone());
            }
            let mut total = vec![0.0; self.locations];
            let chosen = block.iter().filter(|it| count(it) > 0);
            each_row(source, chosen, |cnode, row| {
                (0..count(&cnode)).for_each(|_| add(&mut total, row));
            })?;
            Ok(total)
        })?;
        let mut total = vec![0.0; self.locations];
        rows.iter().for_each(|row| add(&mut total, row));
        Ok(total)
    }

    fn read(&self, source: Source<'_>, locations: &[LocationId]) -> Result<Sums> {
        let read = try_map(self.preorder.chunks(self.length), |block| {
            let (mut own, mut total) = (Vec::new(), vec![0.0; self.locations]);
            each_row(source, block.iter(), |cnode, row| {
                own.push((cnode, sum(row, locations)));
                add(&mut total, row);
            })?;
            Ok((own, total))
        })?;
        let (mut own, mut blocks) = (vec![0.0; self.preorder.len()], Vec::new());
        for (values, total) in read {
            (values.into_iter()).for_each(|(cnode, value)| own[cnode.index()] = value);
            blocks.push(total);
        }
        Ok(Sums { own, blocks })
    }
}

/// Visits the exclusive rows that hold anything.
fn each_row<'a>(
    (profile, metric): Source<'_>,
    cnodes: impl Iterator<Item = &'a CnodeId>,
    mut visit: impl FnMut(CnodeId, &[f64]),
) -> Result<()> {
    let (mut row, mut buffer) = (Row::new(), Vec::new());
    for &cnode in cnodes {
        if profile.read_row(metric, cnode, Scope::Exclusive, &mut row)? {
            visit(cnode, signed(&row, &mut buffer));
        }
    }
    Ok(())
}

fn sum(row: &[f64], locations: &[LocationId]) -> f64 {
    match locations {
        [] => row.iter().sum(),
        _ => locations.iter().map(|it| row[it.index()]).sum(),
    }
}

fn add(total: &mut [f64], row: &[f64]) {
    (total.iter_mut().zip(row)).for_each(|(total, value)| *total += value);
}
