//! Which call paths each change applies to.

use compile_once::{parallel, vec_of};
use cube_io::{CnodeId, Definitions};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::replay::network::{Change, Recording, Target};
use crate::store::NONE;

/// For each call node, the number of the innermost change that it lies in, or `NONE`.
pub(super) fn owners(recording: &Recording, changes: &[&Change]) -> Result<Vec<u32>> {
    let definitions = recording.analysis.profile.definitions();
    let mut owners = vec![NONE; definitions.cnodes.len()];
    let mut alone = Vec::new();
    for (number, change) in (0..).zip(changes) {
        let name = describe(recording, &change.target);
        let paths = find(definitions, &change.target)
            .ok_or_else(|| recording.refuse(format!("the trace has no {name}")))?;
        let mut own = vec![NONE; owners.len()];
        paths.iter().for_each(|path| own[path.index()] = number);
        if let Target::OwnTime(_) = change.target {
            alone.extend(paths.into_iter().map(|path| (path, number)));
        } else {
            paths.iter().for_each(|path| owners[path.index()] = number);
            hand_down(definitions, &mut own);
        }
        let computes = parallel::map(&recording.scripts, |script| {
            let is_own = |work| own.get(script.path_of(&work)) == Some(&number);
            script.work.iter().filter(|work| work.ticks > 0).any(is_own)
        });
        if !computes.contains(&true) {
            return Err(recording.refuse(format!(
                "{name} holds no computation on a CPU, and only that can be sped up or balanced"
            )));
        }
    }
    hand_down(definitions, &mut owners);
    (alone.into_iter()).for_each(|(path, number)| owners[path.index()] = number);
    Ok(owners)
}

fn find(definitions: &Definitions, target: &Target) -> Option<Vec<CnodeId>> {
    let paths: Vec<_> = match target {
        Target::Region(name) => {
            vec_of((definitions.cnode_ids()).filter(|&id| definitions.region_of(id).name == *name))
        }
        Target::CallPaths(paths) | Target::OwnTime(paths) => paths.clone(),
    };
    let exist = (paths.iter()).all(|path| path.index() < definitions.cnodes.len());
    (exist && !paths.is_empty()).then_some(paths)
}

/// Gives each call path without an owner that of its caller.
///
/// A task's regions lie under `TASKS`, and where it ran is only a stub of its name. They get the
/// owner of that stub.
fn hand_down(definitions: &Definitions, owners: &mut [u32]) {
    let inherit = |owners: &mut [u32], by_region: &FxHashMap<_, u32>| {
        for (index, cnode) in definitions.cnodes.iter().enumerate() {
            if let (NONE, Some(parent)) = (owners[index], cnode.parent) {
                let is_task = definitions.region_of(parent).is_tasks_root();
                let of_stub = by_region.get(&cnode.region).filter(|_| is_task);
                owners[index] = *of_stub.unwrap_or(&owners[parent.index()]);
            }
        }
    };
    inherit(owners, &FxHashMap::default());
    let owned = (definitions.cnodes.iter().zip(&*owners)).filter(|(_, owner)| **owner != NONE);
    let by_region = owned.map(|(cnode, owner)| (cnode.region, *owner)).collect();
    inherit(owners, &by_region);
}

/// A target as messages name it.
pub(super) fn describe(recording: &Recording, target: &Target) -> String {
    let definitions = recording.analysis.profile.definitions();
    match target {
        Target::Region(name) => format!("region `{name}`"),
        Target::CallPaths(paths) | Target::OwnTime(paths) => {
            let exists = |path: &&CnodeId| path.index() < definitions.cnodes.len();
            match (paths.iter().find(|path| !exists(path)), paths.first()) {
                (Some(path), _) => format!("call path {}", path.index()),
                (_, Some(&path)) => format!("region `{}`", definitions.region_of(path).name),
                _ => "empty list of call paths".into(),
            }
        }
    }
}
