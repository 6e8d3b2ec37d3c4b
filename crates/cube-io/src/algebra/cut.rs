use super::regrouped::{Part, Regrouping, Shares};
use crate::{CnodeId, Error, Profile, Result};

/// What became of a call path.
#[derive(Clone, Copy)]
enum Outcome {
    Dropped,
    Kept(CnodeId),
    FoldedInto(CnodeId),
}

impl Profile {
    /// The call paths that `paths` marks, in their order, with values only on the groups of
    /// locations that `groups` marks. One whose caller is not marked becomes a root.
    ///
    /// Unlike [`cut`](Self::cut), it gives the values of what it drops to nobody.
    pub fn select(&self, paths: &[bool], groups: &[bool]) -> Self {
        let definitions = self.definitions();
        let takes = |group| u32::from(groups.get(group) == Some(&true));
        let shares = Shares::from_iter((0..definitions.groups.len()).map(takes));
        let shares = shares.contains(&0).then_some(shares);
        let mut result = Regrouping::new(self);
        let mut copies = vec![None; definitions.cnodes.len()];
        for (cnode, _) in definitions.cnode_ids().zip(paths).filter(|it| *it.1) {
            let parent = definitions[cnode].parent;
            let copy = result.copy(cnode, parent.and_then(|it| copies[it.index()]));
            result.parts[copy.index()][0].shares.clone_from(&shares);
            copies[cnode.index()] = Some(copy);
        }
        result.finish()
    }

    /// A part of the call tree, chosen by exact region names.
    ///
    /// If `roots` names any regions, each outermost call of them becomes a root and the rest is
    /// dropped. Each call of a region in `pruned` is removed with its callees, and their values go
    /// to its caller, so totals stay as they are.
    pub fn cut(&self, roots: &[&str], pruned: &[&str]) -> Result<Self> {
        let definitions = self.definitions();
        let refuse = |message: String| Err(Error::invalid(message).in_file(self.name()));
        let name_of = |cnode| definitions.region_of(cnode).name.as_str();
        let is_called = |name: &&str| definitions.cnode_ids().any(|it| name_of(it) == *name);
        if let Some(name) = roots.iter().chain(pruned).find(|name| !is_called(name)) {
            return refuse(format!("no call path ends in a region named {name:?}"));
        }
        if let Some(name) = roots.iter().find(|name| pruned.contains(name)) {
            return refuse(format!("{name:?} cannot be both a new root and pruned"));
        }
        let mut result = Regrouping::new(self);
        let mut outcomes = vec![Outcome::Dropped; definitions.cnodes.len()];
        for (cnode, _) in self.preorder() {
            let (name, parent) = (name_of(cnode), definitions[cnode].parent);
            let is_pruned = pruned.contains(&name);
            let outcome = match parent.map_or(Outcome::Dropped, |it| outcomes[it.index()]) {
                Outcome::Kept(parent) if is_pruned => Outcome::FoldedInto(parent),
                Outcome::Kept(parent) => Outcome::Kept(result.copy(cnode, Some(parent))),
                folded @ Outcome::FoldedInto(_) => folded,
                Outcome::Dropped if roots.is_empty() && is_pruned => {
                    return refuse(format!(
                        "{name:?} is a root, so no caller can take its values"
                    ));
                }
                Outcome::Dropped if roots.is_empty() || roots.contains(&name) => {
                    Outcome::Kept(result.copy(cnode, None))
                }
                Outcome::Dropped => Outcome::Dropped,
            };
            if let Outcome::FoldedInto(caller) = outcome {
                result.parts[caller.index()].push(Part {
                    folded: true,
                    ..Part::whole(cnode)
                });
            }
            outcomes[cnode.index()] = outcome;
        }
        Ok(result.finish())
    }
}
