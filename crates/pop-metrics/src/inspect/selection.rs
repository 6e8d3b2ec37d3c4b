//! The call paths and locations of a focus, as the rows and columns of matrices.

use std::collections::BTreeMap;

use compile_once::{tree_of, vec_of};
use cube_io::{CnodeId, LocationId, LocationKind, Matrix, Profile};
use serde::Serialize;

use super::excerpt::Excerpt;
use crate::error::{ErrorKind, Result};
use crate::query::Focus;
use crate::words::RegionLabel;

/// A part of a profile, whose metrics all have the same rows and columns. Making it reads no
/// metric, and a matrix reads only its own call paths and what their values depend on.
#[derive(Clone, Debug)]
pub struct Selection {
    excerpt: Excerpt,
    focus: Focus,
}

/// What a row of a [`Selection`]'s matrices stands for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallPathRow<'a> {
    /// Its id in the file, as in a [`Dump`](super::Dump).
    pub cnode: u32,
    /// What it is called in [every run](Profile::call_path_keys).
    pub key: String,
    /// The names along it, joined with `/`.
    pub callpath: String,
    /// Its region.
    #[serde(flatten)]
    pub region: RegionLabel,
    /// Where the region comes from, such as `mpi`.
    pub paradigm: &'a str,
    /// What the region does, such as `barrier`.
    pub role: &'a str,
    /// The row of its caller, if that is selected.
    pub parent: Option<CnodeId>,
    /// What tells it from other calls of the region.
    pub parameters: BTreeMap<&'a str, &'a str>,
}

/// What a column of a [`Selection`]'s matrices stands for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LocationRow<'a> {
    /// Its index in the whole profile, as in a [`Dump`](super::Dump).
    pub location: LocationId,
    /// The rank of its process.
    pub rank: u32,
    /// Its number in that process.
    pub thread: u32,
    /// What it is.
    pub kind: LocationKind,
    /// Its name.
    pub name: &'a str,
    /// The name of the hardware that it ran on.
    pub node: &'a str,
}

impl Selection {
    /// Selects the call paths and ranks of a focus.
    ///
    /// # Errors
    ///
    /// If the focus names what does not exist, or the profile has no metric.
    pub fn new(profile: &Profile, focus: &Focus) -> Result<Self> {
        Ok(Self {
            excerpt: Excerpt::new(profile, None, focus)?,
            focus: focus.clone(),
        })
    }

    /// The profile that it is a part of.
    pub fn whole(&self) -> &Profile {
        &self.excerpt.whole
    }

    /// What it was selected by.
    pub fn focus(&self) -> &Focus {
        &self.focus
    }

    /// It as a profile, whose call paths are the rows. Ranks that are not selected hold nothing.
    pub fn profile(&self) -> &Profile {
        &self.excerpt.profile
    }

    /// The location of each column.
    pub fn columns(&self) -> &[LocationId] {
        &self.excerpt.locations
    }

    /// The rows. A caller comes before its callees.
    ///
    /// # Errors
    ///
    /// As for [`Profile::call_path_keys`].
    pub fn call_paths(&self) -> Result<Vec<CallPathRow<'_>>> {
        let (excerpt, definitions) = (&self.excerpt, self.profile().definitions());
        let mut keys = self.whole().call_path_keys()?;
        let describe = |id: CnodeId| {
            let (cnode, region) = (&definitions[id], definitions.region_of(id));
            CallPathRow {
                cnode: excerpt.key(id),
                key: std::mem::take(&mut keys[excerpt.origins[id.index()].index()]),
                callpath: excerpt.call_path(id),
                region: RegionLabel::of(region),
                paradigm: &region.paradigm,
                role: &region.role,
                parent: cnode.parent,
                parameters: tree_of(cnode.parameters.iter().map(|it| (&*it.key, &*it.value))),
            }
        };
        Ok(vec_of(definitions.cnode_ids().map(describe)))
    }

    /// The columns.
    pub fn locations(&self) -> Vec<LocationRow<'_>> {
        let definitions = self.whole().definitions();
        let describe = |&id: &LocationId| {
            let (location, group) = (&definitions[id], &definitions[definitions[id].group]);
            LocationRow {
                location: id,
                rank: group.rank,
                thread: location.rank,
                kind: location.kind,
                name: &location.name,
                node: &definitions[group.node].name,
            }
        };
        vec_of(self.columns().iter().map(describe))
    }

    /// A metric, stored or derived, on some of the rows or else on all.
    ///
    /// # Errors
    ///
    /// If there is no such metric or row, or deriving the metric gives other call paths.
    pub fn matrix(&self, metric: &str, rows: Option<Vec<CnodeId>>) -> Result<Matrix> {
        let own = self.profile();
        let (profile, id) = match own.metric(metric) {
            Ok(id) => (own.clone(), id),
            Err(_) => {
                let derived = Excerpt::new(self.whole(), Some(metric), &self.focus)?;
                (derived.profile, derived.metric)
            }
        };
        if profile.definitions().cnodes != own.definitions().cnodes {
            let cause = format!(
                "deriving {metric:?} expands the clustered iterations into other call paths; \
                 remap the profile, and take the metric from the result"
            );
            return Err(ErrorKind::BadQuery.because(cause).at(own.name()));
        }
        let rows = rows.unwrap_or_else(|| vec_of(own.definitions().cnode_ids()));
        Ok(profile.matrix(id, rows, self.columns().into())?)
    }
}
