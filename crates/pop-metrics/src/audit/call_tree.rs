//! The call paths that hold the time.

use compile_once::vec_of;
use cube_io::RegionClass;
use serde::Serialize;

use super::view::{Code, View, largest};
use crate::error::Result;

const LEAST_SHARE: f64 = 0.01;
const MOST_ROWS: usize = 50;

/// A call path with all below it. Values are those of a master thread, averaged over the processes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallTreeNode {
    /// Its region.
    #[serde(flatten)]
    pub code: Code,
    /// The number of listed call paths above it.
    pub depth: usize,
    /// Whether its caller is left out, as that does nothing but call it.
    pub follows_gap: bool,
    /// Its time in seconds.
    pub time: f64,
    /// That as a share of the whole run's.
    pub share: f64,
    /// The share of the whole run that is spent in its own code.
    pub own_share: f64,
    /// The share of the whole run that is spent in MPI within it.
    pub mpi_share: f64,
    /// How often it is entered, if that was counted.
    pub visits: Option<f64>,
}

/// The call paths with at least a hundredth of the time, in pre-order.
pub(super) fn call_tree(view: &View) -> Result<Vec<CallTreeNode>> {
    let (profile, cnodes) = (&view.reducer.profile, &view.definitions().cnodes);
    let masters = vec_of(view.team.masters());
    let processes = masters.len() as f64;
    let own = view.times(&masters)?;
    let visits = view.totals(view.reducer.metrics.visits.as_slice(), &masters)?;
    let whole: f64 = own.iter().sum();
    let [time, mpi] = [own.clone(), view.only(RegionClass::is_mpi, own.clone())]
        .map(|own| view.reducer.inclusive(own));

    let least = LEAST_SHARE * whole;
    let large = |&time: &f64| if time >= least { time } else { 0.0 };
    let mut weights = vec_of(time.iter().map(large));
    if weights.iter().filter(|&&weight| weight > 0.0).count() > MOST_ROWS {
        // A long chain of callers would otherwise take all rows.
        for (path, cnode) in cnodes.iter().enumerate() {
            let parent = cnode
                .parent
                .filter(|up| cnodes[up.index()].parent.is_some());
            if let Some(parent) = parent.filter(|it| time[path] >= 0.99 * time[it.index()]) {
                weights[parent.index()] = 0.0;
            }
        }
    }
    let mut is_listed = vec![false; cnodes.len()];
    for path in largest(&weights, MOST_ROWS) {
        is_listed[path] = true;
    }

    let (mut depths, mut nodes) = (vec![0; cnodes.len()], Vec::new());
    for path in profile.preorder().map(|(id, _)| id.index()) {
        let parent = cnodes[path].parent.map(|parent| parent.index());
        depths[path] = parent.map_or(0, |it| depths[it] + usize::from(is_listed[it]));
        if is_listed[path] {
            nodes.push(CallTreeNode {
                code: view.region(cnodes[path].region.index()),
                depth: depths[path],
                follows_gap: parent.is_some_and(|parent| !is_listed[parent]),
                time: time[path] / processes,
                share: time[path] / whole,
                own_share: own[path].max(0.0) / whole,
                mpi_share: mpi[path] / whole,
                visits: Some(visits[path] / processes).filter(|&visits| visits > 0.0),
            });
        }
    }
    Ok(nodes)
}
