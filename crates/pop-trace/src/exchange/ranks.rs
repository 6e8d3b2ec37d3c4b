//! The ranks that serve rank 0, until it lets them go.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cluster, route};
use crate::Result;

/// Rank 0's hold on a [`Cluster`] whose other ranks are in [`serve`](crate::serve).
///
/// With it in [`Options::ranks`](crate::Options::ranks), the processes of an OTF2 trace on disk are
/// dealt out to the ranks, which must all see the same files. Other traces are analysed by rank 0
/// alone. The result is the same either way. When the last clone is dropped, the other ranks return.
#[derive(Clone)]
pub struct Ranks(#[cfg_attr(not(feature = "cluster"), expect(dead_code))] Arc<Leader>);

struct Leader(Mutex<Box<dyn Cluster>>);

impl Ranks {
    /// Takes the lead. `cluster` must be rank 0.
    #[cfg(feature = "cluster")]
    pub fn lead(cluster: impl Cluster + 'static) -> Self {
        Self(Arc::new(Leader(Mutex::new(Box::new(cluster)))))
    }

    /// The cluster, once no other analysis has it.
    #[cfg(feature = "cluster")]
    pub(crate) fn cluster(&self) -> std::sync::MutexGuard<'_, Box<dyn Cluster>> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        let cluster = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        // Nothing can be done about ranks that do not understand even this.
        let _ = broadcast::<()>(cluster.as_ref(), None);
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranks").finish_non_exhaustive()
    }
}

/// Rank 0's `job`, on every rank.
pub(crate) fn broadcast<T: Clone + Serialize + DeserializeOwned>(
    cluster: &dyn Cluster,
    job: Option<T>,
) -> Result<Option<T>> {
    let jobs = route(Some(cluster), vec![job; cluster.size()])?;
    Ok(jobs.into_iter().next().flatten())
}
