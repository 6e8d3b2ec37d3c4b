//! The parts of a model machine that are no amounts, as people type them.

use compile_once::vec_of;
use pop_trace::network::{Collective, CollectiveCost, Phase, Placement, Size, Steps};

use crate::error::Result;
use crate::units::refusal;

/// Reads which ranks share a node: `traced`, the ranks per node, `interleave:NODES` or `list:0,0,1,1`.
pub fn parse_placement(text: &str) -> Result<Placement> {
    let text = text.trim().to_ascii_lowercase();
    let placement = match text.split_once(':') {
        None if text == "traced" => Some(Placement::Traced),
        None => text.parse().ok().map(Placement::PerNode),
        Some(("interleave", nodes)) => nodes.parse().ok().map(Placement::Interleaved),
        Some(("list", nodes)) => {
            let nodes = nodes.split(',').map(|node| node.trim().parse().ok());
            nodes.collect::<Option<_>>().map(Placement::List)
        }
        _ => None,
    };
    let expected = "expected traced, the ranks per node, interleave:NODES or list:0,0,1,1";
    placement.ok_or_else(|| refusal(expected))
}

/// Reads the cost of a collective: `NAME=STEPS:SIZE`, and after a `+` the same for the fan-out.
pub fn parse_collective(text: &str) -> Result<(Collective, CollectiveCost)> {
    use Collective::*;
    let text = text.to_ascii_lowercase();
    let expected = "expected NAME=STEPS:SIZE[+STEPS:SIZE], such as allreduce=log:max+log:max";
    let (name, phases) = text.split_once('=').ok_or_else(|| refusal(expected))?;
    let collectives = [
        ("barrier", Barrier),
        ("bcast", Bcast),
        ("gather", Gather),
        ("scatter", Scatter),
        ("allgather", Allgather),
        ("alltoall", Alltoall),
        ("alltoallv", Alltoallv),
        ("reduce", Reduce),
        ("allreduce", Allreduce),
        ("reduce_scatter", ReduceScatter),
        ("scan", Scan),
    ];
    let collective = choose(name.trim_start_matches("mpi_"), &collectives)?;
    let (fan_in, fan_out) = phases.split_once('+').unwrap_or((phases, "none"));
    let cost = CollectiveCost::new(phase(fan_in)?, phase(fan_out)?);
    Ok((collective, cost))
}

fn phase(text: &str) -> Result<Phase> {
    let (steps, size) = text.split_once(':').unwrap_or((text, "max"));
    let all_steps = [
        ("none", Steps::None),
        ("const", Steps::Constant),
        ("lin", Steps::Linear),
        ("log", Steps::Logarithmic),
    ];
    let sizes = [
        ("own", Size::Own),
        ("min", Size::Min),
        ("max", Size::Max),
        ("mean", Size::Mean),
        ("2max", Size::TwiceMax),
        ("sum", Size::Sum),
    ];
    let (steps, size) = (choose(steps, &all_steps)?, choose(size, &sizes)?);
    Ok(Phase::new(steps, size))
}

fn choose<T: Copy>(given: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0 == given.trim());
    found.map(|choice| choice.1).ok_or_else(|| {
        let names = vec_of(choices.iter().map(|choice| choice.0));
        refusal(format!("`{given}` is none of {}", names.join(", ")))
    })
}
