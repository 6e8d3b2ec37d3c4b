//! Names for call paths that hold across runs.

use compile_once::{Order, vec_of};
use rustc_hash::FxHashMap;

use super::Profile;
use crate::{CnodeId, Definitions, Error, Result};

impl Profile {
    /// For each call path a text that no other has, and that it has in other runs of the program
    /// too: the names from its root on, joined with `/`, each with its parameters.
    ///
    /// Where those do not tell siblings apart, their place in the source is added, and then their
    /// number: `main/step[n=1]/init @grid.c:12#2`.
    ///
    /// # Errors
    ///
    /// If the tree is so deep that the texts would exceed
    /// [`inflated_bytes`](crate::Limits::inflated_bytes).
    pub fn call_path_keys(&self) -> Result<Vec<String>> {
        let (definitions, limit) = (self.definitions(), self.limits.inflated_bytes);
        let steps = vec_of(definitions.cnode_ids().map(|id| step(definitions, id)));
        let mut alike: FxHashMap<_, u32> = FxHashMap::default();
        for (cnode, step) in definitions.cnodes.iter().zip(&steps) {
            *alike.entry((cnode.parent, step)).or_default() += 1;
        }

        let (mut keys, mut bytes) = (Vec::<String>::new(), 0);
        // For each text that is taken, the last number that a later call path got for it. Not only
        // siblings can share a text, as names may hold slashes.
        let mut taken: FxHashMap<String, u32> = FxHashMap::default();
        for (id, step) in definitions.cnode_ids().zip(&steps) {
            let parent = definitions[id].parent;
            let mut text = match parent {
                Some(parent) => format!("{}/{step}", keys[parent.index()]),
                None => step.clone(),
            };
            if alike[&(parent, step)] > 1 {
                text += &place(definitions, id);
            }
            let (mut key, mut number) = (text.clone(), taken.get(&text).copied().unwrap_or(1));
            while taken.contains_key(&key) {
                number += 1;
                key = format!("{text}#{number}");
            }
            bytes += key.len() as u64;
            if bytes > limit {
                let error = Error::limit("the text of its call paths", "inflated_bytes", limit);
                return Err(error.in_file(&self.name));
            }
            taken.insert(key.clone(), 1);
            taken.insert(text, number);
            keys.push(key);
        }
        Ok(keys)
    }
}

fn step(definitions: &Definitions, id: CnodeId) -> String {
    let name = &definitions.region_of(id).name;
    let parameters = definitions[id].parameters.iter();
    let mut pairs = vec_of(parameters.map(|it| format!("{}={}", it.key, it.value)));
    pairs.order();
    match pairs.is_empty() {
        true => name.clone(),
        false => format!("{name}[{}]", pairs.join(",")),
    }
}

/// That of the call, else of the region. Folders differ from build to build.
fn place(definitions: &Definitions, id: CnodeId) -> String {
    let (cnode, region) = (&definitions[id], definitions.region_of(id));
    let (file, line) = match cnode.line {
        Some(line) => (&cnode.file, Some(line)),
        None => (&region.file, region.begin_line),
    };
    match (file.rsplit('/').next().unwrap_or_default(), line) {
        ("", None) => String::new(),
        (file, None) => format!(" @{file}"),
        (file, Some(line)) => format!(" @{file}:{line}"),
    }
}
