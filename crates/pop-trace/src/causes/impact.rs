//! What the call paths on the critical path cost in the time of all threads.
//!
//! With G(c) a call path's time on the critical path and A(c, l) its work on thread l, the thread
//! has sum(G) - sum(A) to spare. That is shared out over the call paths by max(0, G - A).

use compile_once::vec_of;
use cube_io::LocationKind;

use crate::scan::{Metric, Severities};
use crate::source::Layout;
use crate::store::NONE;

/// Takes the severities of all locations, in which `CriticalActivities` still holds A.
pub(crate) fn share_out_impact(
    all_severities: &mut [Severities],
    path_count: usize,
    layout: &Layout,
) {
    let is_thread = |severities: &&mut Severities| {
        layout.system[severities.location].kind == LocationKind::Thread
    };
    let mut threads = vec_of(all_severities.iter_mut().filter(is_thread));
    let mut critical = vec![0.0; path_count];
    for severities in &threads {
        for (_, path, ticks) in cells(severities, Metric::CriticalPath) {
            critical[path] += ticks;
        }
    }
    let length: f64 = critical.iter().sum();
    let on_path = vec_of((0..path_count).filter(|&path| critical[path] > 0.0));

    let (mut impact, mut foreign) = (vec![0.0; path_count], vec![0.0; path_count]);
    let mut activity = vec![0.0; path_count];
    for severities in &mut threads {
        let own = cells(severities, Metric::CriticalActivities);
        let (mut busy, mut covered) = (0.0, 0.0);
        for &(_, path, ticks) in &own {
            activity[path] = ticks;
            busy += ticks;
            covered += ticks.max(critical[path]);
        }
        let excess = |path: usize| (critical[path] - activity[path]).max(0.0);
        let never_run = |path: usize| match activity[path] > 0.0 {
            true => 0.0,
            false => critical[path],
        };
        spread(&mut impact, &on_path, excess, length - busy);
        spread(&mut foreign, &on_path, never_run, length - covered);
        for (node, path, ticks) in own {
            let beyond = (ticks - critical[path]).max(0.0);
            severities.add_share(Metric::CriticalActivities, node, -beyond);
            severities.add_share(Metric::NonCriticalActivities, node, beyond);
            activity[path] = 0.0;
        }
    }
    for severities in threads {
        for (node, path, ticks) in cells(severities, Metric::CriticalPath) {
            let mut share = |metric, total: f64| {
                if total > 0.0 {
                    severities.add_share(metric, node, total * ticks / critical[path]);
                }
            };
            let between_partitions = foreign[path].min(impact[path]);
            share(Metric::ImbalanceImpact, impact[path]);
            share(Metric::InterPartitionImbalance, between_partitions);
        }
    }
}

/// The node, path and value of a metric's positive cells.
fn cells(severities: &Severities, metric: Metric) -> Vec<(u32, usize, f64)> {
    let nodes = (0..)
        .zip(&severities.paths)
        .filter(|(_, path)| **path != NONE);
    let cells = nodes.map(|(node, &path)| (node, path as usize, severities.share(metric, node)));
    vec_of(cells.filter(|cell| cell.2 > 0.0))
}

/// Adds `amount` to `totals`, in proportion to the weights of the paths, if they have any.
fn spread(totals: &mut [f64], paths: &[usize], weight: impl Fn(usize) -> f64, amount: f64) {
    let whole: f64 = paths.iter().map(|&path| weight(path)).sum();
    if whole > 0.0 {
        (paths.iter()).for_each(|&path| totals[path] += weight(path) * (amount / whole));
    }
}
