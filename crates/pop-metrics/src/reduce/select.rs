//! From a focus to the call paths whose own values are added up.

use compile_once::SortedMap;
use cube_io::CnodeId;

use super::{Reducer, Term, pattern};
use crate::error::Result;
use crate::query::Focus;

impl Reducer {
    /// The terms of a focus, whose ranks are not looked at.
    pub fn select(&self, focus: &Focus) -> Result<Vec<Term>> {
        let mut wanted = self.mark(&focus.regions)?;
        if focus.regions.is_empty() {
            wanted.fill(true);
        }
        let paths = wanted.len();
        let terms = self.terms(wanted, &self.unwanted(focus)?);
        if !focus.is_inverted {
            return Ok(terms);
        }
        let own = terms.iter().filter(|term| term.cnode == term.counts_as);
        let inside = self.flags(own.map(|term| term.cnode));
        Ok(self.terms(vec![true; paths], &inside))
    }

    /// For each call path, whether the focus excludes it or one above it.
    pub fn unwanted(&self, focus: &Focus) -> Result<Vec<bool>> {
        let mut unwanted = self.mark(&focus.excluded)?;
        for id in self.definitions().cnode_ids() {
            unwanted[id.index()] |= focus.skip_init && self.paths[id].is_startup;
        }
        self.hand_down(&mut unwanted);
        Ok(unwanted)
    }

    /// For each call path, whether one of `patterns` names it.
    pub fn mark(&self, patterns: &[String]) -> Result<Vec<bool>> {
        let mut found = Vec::new();
        for pattern in patterns {
            found.extend(pattern::find(self.definitions(), pattern)?);
        }
        Ok(self.flags(found))
    }

    /// For each call path, whether it is one of `tops` or lies below one.
    pub fn subtrees(&self, tops: &[CnodeId]) -> Vec<bool> {
        let mut marks = self.flags(tops.iter().copied());
        self.hand_down(&mut marks);
        marks
    }

    /// Marks all that lies below a marked call path.
    pub fn hand_down(&self, marks: &mut [bool]) {
        for (index, cnode) in self.definitions().cnodes.iter().enumerate() {
            marks[index] |= cnode.parent.is_some_and(|parent| marks[parent.index()]);
        }
    }

    /// The terms of the `wanted` call paths with all below them, less the `unwanted` ones.
    pub fn terms(&self, mut wanted: Vec<bool>, unwanted: &[bool]) -> Vec<Term> {
        self.hand_down(&mut wanted);
        let credited = self.count_tasks_once(&mut wanted, unwanted);
        let is_chosen = |id: CnodeId| wanted[id.index()] && !unwanted[id.index()];
        let mut terms = self.terms_where(is_chosen);
        terms.extend(credited.iter().filter(|term| is_chosen(term.counts_as)));
        terms
    }

    /// Task time is stored twice: in a stub where the task ran, and in detail under `TASKS`.
    /// This keeps one of the two for each task construct, the detailed one where possible.
    ///
    /// `TASKS` is not part of its parent's inclusive value, so the parent's own value comes out
    /// too low by the task time. The returned terms give that back.
    fn count_tasks_once(&self, wanted: &mut [bool], unwanted: &[bool]) -> Vec<Term> {
        if self.paths.stubs.is_empty() {
            return Vec::new();
        }
        let definitions = self.definitions();
        let stubs = self.paths.stubs.iter();
        let stubs = stubs.filter_map(|&stub| Some((stub, self.paths[stub].stub_of?)));
        let mut has_all_stubs: SortedMap<CnodeId, bool> = SortedMap::new();
        let mut loses_a_stub = vec![false; wanted.len()];
        for (stub, task) in stubs.clone() {
            *has_all_stubs.entry(task).or_insert(true) &=
                wanted[stub.index()] && !unwanted[stub.index()];
            loses_a_stub[task.index()] |= wanted[stub.index()] && unwanted[stub.index()];
        }
        let mut in_detail = vec![false; wanted.len()];
        for id in definitions.cnode_ids() {
            if let Some(task) = self.paths[id].task {
                wanted[id.index()] |= has_all_stubs.get(&task) == Some(&true);
                // The detail cannot tell the tasks that ran in an excluded place from the others.
                wanted[id.index()] &= !loses_a_stub[task.index()];
                in_detail[task.index()] |= wanted[id.index()];
            }
        }
        let mut credited = Vec::new();
        for (stub, task) in stubs {
            wanted[stub.index()] &= !in_detail[task.index()];
            let above_tasks = definitions.ancestors(task).nth(2);
            credited.extend(above_tasks.map(|counts_as| Term {
                cnode: stub,
                counts_as,
            }));
        }
        credited
    }
}
