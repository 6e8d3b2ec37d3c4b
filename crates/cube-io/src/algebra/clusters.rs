//! Score-P can store similar iterations of a loop as one subtree, a cluster, that holds their sum.

use compile_once::{Order, vec_of};
use rustc_hash::FxHashMap;

use super::regrouped::{Part, Regrouping, Shares};
use crate::{Cnode, CnodeId, Definitions, Error, Group, GroupKind, Profile, Region, Result};

pub fn is_cluster_attribute(key: &str) -> bool {
    key == "CLUSTERING" || key.starts_with("CLUSTER ")
}

struct Clustering {
    looped: CnodeId,
    /// For each iteration and each rank, the cluster that holds it.
    iterations: Vec<Vec<Option<CnodeId>>>,
}

impl Clustering {
    /// `None` if the profile is not clustered, or does not say how.
    fn of(definitions: &Definitions) -> Result<Option<Self>> {
        let attributes =
            FxHashMap::from_iter(definitions.attributes.iter().map(|it| (&*it.0, &it.1)));
        let get = |key: &str| attributes.get(key).map(|value| value.trim());
        let (Some("ON"), Some(root), Some(count)) = (
            get("CLUSTERING"),
            get("CLUSTER ROOT CNODE ID"),
            get("CLUSTER ITERATION COUNT"),
        ) else {
            return Ok(None);
        };
        let keyed = |id| (definitions.cnode_key(id), id);
        let ids: FxHashMap<u32, CnodeId> = definitions.cnode_ids().map(keyed).collect();
        let find = |key: &str| ids.get(&key.trim().parse().ok()?).copied();
        let bad = |key| Error::malformed(format!("the attribute {key} does not fit the call tree"));
        let looped = find(root).ok_or_else(|| bad("CLUSTER ROOT CNODE ID"))?;
        let mut iterations = Vec::new();
        let count: u64 = count.parse().map_err(|_| bad("CLUSTER ITERATION COUNT"))?;
        for iteration in 0..count {
            let Some(mapping) = get(&format!("CLUSTER MAPPING {iteration}")) else {
                return Ok(None);
            };
            // A process that ran fewer iterations than the others names no cluster.
            let cluster =
                |key| find(key).filter(|&cluster| definitions[cluster].parent == Some(looped));
            iterations.push(vec_of(mapping.split(',').map(cluster)));
        }
        Ok(Some(Self { looped, iterations }))
    }

    /// For each iteration, its clusters and each group's share of them.
    fn shares(&self, definitions: &Definitions) -> Vec<Vec<(CnodeId, Shares)>> {
        let mut counts: FxHashMap<(CnodeId, usize), u32> = FxHashMap::default();
        for mapping in &self.iterations {
            for key in (mapping.iter().zip(0..)).filter_map(|(&it, rank)| Some((it?, rank))) {
                *counts.entry(key).or_default() += 1;
            }
        }
        let of_iteration = |mapping: &Vec<Option<CnodeId>>| {
            let mut clusters = vec_of(mapping.iter().flatten().copied());
            clusters.order();
            clusters.dedup();
            let shares = |cluster| {
                let share = |group: &Group| {
                    let rank = group.rank as usize;
                    match (group.kind, mapping.get(rank)) {
                        (GroupKind::Process, Some(&Some(own))) if own == cluster => {
                            counts[&(own, rank)]
                        }
                        _ => 0,
                    }
                };
                (cluster, definitions.groups.iter().map(share).collect())
            };
            vec_of(clusters.into_iter().map(shares))
        };
        vec_of(self.iterations.iter().map(of_iteration))
    }
}

impl Profile {
    /// Replaces Score-P's clusters of iterations by call paths `iteration=0`, `iteration=1` and so
    /// on, as Cube shows them. Each gets an equal share of its cluster. Any other profile is
    /// returned as it is.
    pub fn expand_clusters(&self) -> Result<Self> {
        self.expanded().map_err(|error| error.in_file(self.name()))
    }

    fn expanded(&self) -> Result<Self> {
        let definitions = self.definitions();
        let Some(clustering) = Clustering::of(definitions)? else {
            return Ok(self.clone());
        };
        let mut sizes = vec![1usize; definitions.cnodes.len()];
        for cnode in definitions.cnode_ids().rev() {
            if let Some(parent) = definitions[cnode].parent {
                sizes[parent.index()] += sizes[cnode.index()];
            }
        }
        let mut is_cluster = vec![false; sizes.len()];
        let (mut expanded, mut last_used) = (0usize, vec![usize::MAX; sizes.len()]);
        for (iteration, mapping) in clustering.iterations.iter().enumerate() {
            for cluster in mapping.iter().flatten().map(|cluster| cluster.index()) {
                is_cluster[cluster] = true;
                if std::mem::replace(&mut last_used[cluster], iteration) != iteration {
                    expanded =
                        expanded.saturating_add(sizes[cluster] + definitions.groups.len() / 64);
                }
            }
        }
        let limit = self.limits.expanded_cnodes;
        if expanded > limit {
            return Err(Error::limit(
                "expanding its iterations",
                "expanded_cnodes",
                limit,
            ));
        }

        let mut result = Regrouping::new(self);
        let mut copies = vec![None; sizes.len()];
        for (cnode, _) in self.preorder() {
            let parent = definitions[cnode].parent.map(|it| copies[it.index()]);
            if is_cluster[cnode.index()] || parent == Some(None) {
                continue;
            }
            let copy = result.copy(cnode, parent.flatten());
            copies[cnode.index()] = Some(copy);
            if cnode == clustering.looped {
                for (iteration, clusters) in clustering.shares(definitions).iter().enumerate() {
                    self.add_iteration(&mut result, copy, iteration, clusters);
                }
            }
        }
        Ok(result.finish())
    }

    /// Adds the union of the subtrees of an iteration's clusters.
    fn add_iteration(
        &self,
        result: &mut Regrouping,
        looped: CnodeId,
        iteration: usize,
        clusters: &[(CnodeId, Shares)],
    ) {
        let Some(&(first, _)) = clusters.first() else {
            return;
        };
        let definitions = self.definitions();
        let name = format!("iteration={iteration}");
        let region = result.add_region(Region {
            mangled_name: name.clone(),
            name,
            ..definitions.region_of(first).clone()
        });
        let top = result.add(Cnode::new(region, looped));
        let mut known = FxHashMap::default();
        for (cluster, shares) in clusters {
            let mut path: Vec<CnodeId> = Vec::new();
            for (cnode, depth) in self.tree.descend(&[*cluster]) {
                path.truncate(depth);
                let own = &definitions[cnode];
                let place = path.last().map_or(top, |&parent| {
                    let key = (parent, own.region, &own.file, own.line, &own.parameters);
                    *known
                        .entry(key)
                        .or_insert_with(|| result.add(own.under(Some(parent))))
                });
                result.parts[place.index()].push(Part {
                    shares: Some(shares.clone()),
                    ..Part::whole(cnode)
                });
                path.push(place);
            }
        }
    }
}
