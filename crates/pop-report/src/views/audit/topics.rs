//! Which work of an audit each figure needs.

use pop_metrics::audit::Topic;

/// The topic whose audit holds the figure of this name, if the inputs support it.
pub fn topic_of_figure(name: &str) -> Option<Topic> {
    // A number tells the region of interest, or the counter.
    let name = name.trim_end_matches(|it: char| it == '-' || it.is_ascii_digit());
    Some(match &*name.to_ascii_lowercase() {
        "runtime" | "speedup" | "efficiency" | "factors" | "losses" | "projection" | "ranks"
        | "threads" | "nodes" | "instructions" | "ipc" | "device-time" | "kernels"
        | "heap-by-rank" => Topic::Profile,
        "timeline" | "load-over-time" | "balance-over-time" | "lengths" | "lengths-by-rank"
        | "matrix" | "matrix-messages" | "waits" | "waited-for" | "message-sizes"
        | "message-bytes" | "mpi-over-time" | "bytes-over-time" => Topic::Timeline,
        "latency" | "bandwidth" => Topic::Network,
        "clusters" | "cluster-timeline" | "phase-scaling" | "phase-ipc" | "folded" | "rate" => {
            Topic::Phases
        }
        "task-lengths" => Topic::Tasks,
        _ => return None,
    })
}
