//! Call paths that several locations share, numbered in the order of their first appearance.

use compile_once::{Order, vec_of};
use cube_io::Region;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Process;
use crate::Result;
use crate::exchange::Exchange;
use crate::source::{Layout, RegionId};
use crate::store::NONE;

#[derive(Debug, Default)]
pub(crate) struct PathTree {
    /// Each path's parent, or `NONE`, and its region. Parents come first.
    pub paths: Vec<(u32, RegionId)>,
    numbers: FxHashMap<(u32, RegionId), u32>,
}

/// A tree with its regions spelt out, as each rank numbers them in its own way.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Portable {
    paths: Vec<(u32, RegionId)>,
    regions: Vec<(RegionId, Region)>,
}

impl PathTree {
    pub fn child(&mut self, parent: u32, region: RegionId) -> u32 {
        *self.numbers.entry((parent, region)).or_insert_with(|| {
            self.paths.push((parent, region));
            self.paths.len() as u32 - 1
        })
    }

    /// Adds more paths of another tree, and appends the number that each has here.
    fn absorb(&mut self, paths: impl Iterator<Item = (u32, RegionId)>, numbers: &mut Vec<u32>) {
        for (parent, region) in paths {
            numbers.push(self.child(renumbered(parent, numbers), region));
        }
    }

    /// The call tree of the whole trace. The severities then refer to it, and its numbers are the
    /// ids of the profile's call nodes.
    pub fn unify(processes: &mut [Process], layout: &Layout, exchange: &Exchange) -> Result<Self> {
        let mut own = Self::default();
        for process in processes.iter_mut() {
            let (paths, mut numbers) = (std::mem::take(&mut process.paths).paths, Vec::new());
            own.absorb(paths.into_iter(), &mut numbers);
            renumber(process, &numbers);
        }
        let mut shared = SharedPaths::default();
        shared.add(&own, layout, exchange)?;
        let mut own_numbers = shared.numbers.swap_remove(exchange.rank());
        let (whole, numbers) = shared.whole.depth_first();
        own_numbers
            .iter_mut()
            .for_each(|number| *number = numbers[*number as usize]);
        (processes.iter_mut()).for_each(|process| renumber(process, &own_numbers));
        Ok(whole)
    }

    /// This tree numbered depth first, as Cube's tools expect, and each path's number there.
    fn depth_first(&self) -> (Self, Vec<u32>) {
        let (mut children, mut pending) = (vec![Vec::new(); self.paths.len()], Vec::new());
        for (path, &(parent, _)) in self.paths.iter().enumerate().rev() {
            (children.get_mut(parent as usize).unwrap_or(&mut pending)).push(path);
        }
        let (mut ordered, mut numbers) = (Self::default(), vec![NONE; self.paths.len()]);
        while let Some(path) = pending.pop() {
            let (parent, region) = self.paths[path];
            numbers[path] = ordered.child(renumbered(parent, &numbers), region);
            pending.append(&mut children[path]);
        }
        (ordered, numbers)
    }
}

/// The call paths of all ranks, as far as they are known. Every rank has the same numbers.
#[derive(Debug, Default)]
pub(crate) struct SharedPaths {
    whole: PathTree,
    /// By rank: the number of each path of its own tree.
    numbers: Vec<Vec<u32>>,
}

impl SharedPaths {
    pub fn len(&self) -> usize {
        self.whole.paths.len()
    }

    /// Takes in what each rank's own tree has gained.
    fn add(&mut self, own: &PathTree, layout: &Layout, exchange: &Exchange) -> Result<()> {
        let known = self.numbers.get(exchange.rank()).map_or(0, Vec::len);
        let paths = own.paths[known..].to_vec();
        let mut regions = vec_of(paths.iter().map(|path| path.1));
        regions.order_by_key(|region| region.0);
        regions.dedup();
        let spell = |id| (id, Region::clone(&layout.region(id)));
        let regions = vec_of(regions.into_iter().map(spell));
        let trees = exchange.share(Portable { paths, regions })?;
        self.numbers.resize(trees.len(), Vec::new());
        for (tree, numbers) in trees.into_iter().zip(&mut self.numbers) {
            let intern = |(id, region)| (id, layout.intern_region(region));
            let regions: FxHashMap<_, _> = tree.regions.into_iter().map(intern).collect();
            let paths = tree.paths.into_iter();
            (self.whole).absorb(paths.map(|(parent, id)| (parent, regions[&id])), numbers);
        }
        Ok(())
    }
}

/// Numbers call paths while the trees still grow.
#[derive(Debug, Default)]
pub(crate) struct EarlyPaths {
    own: PathTree,
    /// By process: each path's number in `own`.
    numbers: Vec<Vec<u32>>,
    pub shared: SharedPaths,
}

impl EarlyPaths {
    /// Takes in what the trees of this rank's processes have gained.
    pub fn add<'t>(
        &mut self,
        trees: impl ExactSizeIterator<Item = &'t PathTree>,
        layout: &Layout,
        exchange: &Exchange,
    ) -> Result<()> {
        self.numbers.resize(trees.len(), Vec::new());
        for (tree, numbers) in trees.zip(&mut self.numbers) {
            (self.own).absorb(tree.paths[numbers.len()..].iter().copied(), numbers);
        }
        self.shared.add(&self.own, layout, exchange)
    }

    /// The shared number of a path in one of those trees.
    pub fn number(&self, tree: usize, path: u32, exchange: &Exchange) -> u32 {
        let own = renumbered(path, &self.numbers[tree]);
        renumbered(own, &self.shared.numbers[exchange.rank()])
    }
}

fn renumbered(path: u32, numbers: &[u32]) -> u32 {
    numbers.get(path as usize).copied().unwrap_or(NONE)
}

fn renumber(process: &mut Process, numbers: &[u32]) {
    for path in (process.threads.iter_mut()).flat_map(|thread| &mut thread.severities.paths) {
        *path = renumbered(*path, numbers);
    }
}
