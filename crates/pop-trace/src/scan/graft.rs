//! Joins the local call trees of a process's threads into one.

use super::kind::Kind;
use super::tree::{Node, TOP};
use super::{PathTree, Process, Thread};
use crate::source::ProcessId;
use crate::store::NONE;

/// The call tree of a process, as far as its threads' trees have grown.
#[derive(Debug, Default)]
pub(crate) struct Graft {
    pub paths: PathTree,
    /// The path of the program's root.
    program: Option<u32>,
}

impl Graft {
    /// Gives each new node its path. Returns whether those would be the same if all nodes had come
    /// at once: not if the program's root comes late.
    pub fn extend(&mut self, threads: &mut [&mut Thread]) -> bool {
        let (mut has_moved, mut is_final) = (true, true);
        while std::mem::take(&mut has_moved) {
            for number in 0..threads.len() {
                while let Some((path, kind)) = self.next_path(threads, number) {
                    if kind == Kind::Program && self.program.is_none() {
                        self.program = Some(path);
                        is_final &= (number, path) == (0, 0);
                    }
                    threads[number].severities.paths.push(path);
                    has_moved = true;
                }
            }
        }
        is_final
    }

    /// That of a thread's first node without one, unless it hangs from another such node.
    fn next_path(&mut self, threads: &[&mut Thread], number: usize) -> Option<(u32, Kind)> {
        let (tree, paths) = (&threads[number].tree, &threads[number].severities.paths);
        let (id, node) = (paths.len() as u32, tree.nodes.get(paths.len())?);
        let path = match node.kind {
            _ if id == TOP || tree.unused.contains(&id) => NONE,
            Kind::Anchor => match tree.sites.get(&id) {
                Some(&[master, site]) => {
                    *(threads[master as usize].severities.paths).get(site as usize)?
                }
                None => self.program.unwrap_or(NONE),
            },
            _ => self.paths.child(paths[node.parent as usize], node.region),
        };
        Some((path, node.kind))
    }
}

impl Process {
    /// Takes the threads, all scanned to their end.
    pub fn graft(id: ProcessId, mut threads: Vec<Thread>) -> Self {
        for thread in &mut threads {
            // A node without values is a wrong guess at where a worker's parallel region belongs.
            let is_unused = |node: &Node| {
                (node.kind, node.parent, node.visits, node.time) == (Kind::Parallel, TOP, 0, 0)
            };
            let tree = &mut thread.tree;
            for (id, node) in (0..).zip(&tree.nodes) {
                tree.unused.remove(&node.parent);
                tree.unused.extend(is_unused(node).then_some(id));
            }
            thread.severities.paths.clear();
        }
        let mut graft = Graft::default();
        graft.extend(&mut Vec::from_iter(&mut threads));
        Self {
            id,
            threads,
            paths: graft.paths,
        }
    }
}
