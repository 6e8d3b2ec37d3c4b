//! Time in MPI that the measurement cannot have seen, and that so counts as useful.

use compile_once::vec_of;
use cube_io::{MpiKind, RegionClass, Remedy, Runtime, message};

use crate::error::Result;
use crate::reduce::{Part, Reducer};
use crate::warning::{Warning, WarningKind};
use crate::words::names::quote;
use crate::words::percent;

/// Score-P's name for all that lies below its limit on the depth of call paths.
const COLLAPSED: &str = "COLLAPSE";
/// From this share of a thread's time on, what may hide there changes the efficiencies.
const COLLAPSED_SHARE: f64 = 0.01;

pub(super) fn check(reducer: &Reducer) -> Result<Vec<Warning>> {
    let has_mpi = classes(reducer).any(RegionClass::is_mpi);
    let unrecorded = has_mpi.then(|| no_communication(reducer).or_else(|| no_completion(reducer)));
    Ok(vec_of(
        collapsed(reducer)?.into_iter().chain(unrecorded.flatten()),
    ))
}

/// Several processes without any MPI call may be no MPI program, so only `check` says this.
pub(crate) fn without_mpi(reducer: &Reducer) -> Option<Warning> {
    no_communication(reducer).filter(|_| !classes(reducer).any(RegionClass::is_mpi))
}

fn classes(reducer: &Reducer) -> impl Iterator<Item = RegionClass> {
    let paths = reducer.definitions().cnode_ids();
    paths.map(|id| reducer.paths[id].class)
}

fn collapsed(reducer: &Reducer) -> Result<Option<Warning>> {
    let definitions = reducer.definitions();
    let terms = reducer.terms_where(|id| {
        definitions.region_of(id).name == COLLAPSED && reducer.profile.children(id).is_empty()
    });
    let Some(first) = terms.first() else {
        return Ok(None);
    };
    let all = reducer.time_sums(&reducer.terms_where(|_| true))?;
    let longest = reducer.time_sums(&terms)?.longest(&reducer.team, Part::ALL);
    let share = longest / all.longest(&reducer.team, Part::ALL);
    let above = definitions[first.cnode].parent.unwrap_or(first.cnode);
    let message = message!(
        "call paths beyond Score-P's depth limit are collapsed, first below {}, with up to {} of \
         the runtime; MPI calls and waiting in them count as useful",
        quote(&definitions.region_of(above).name),
        percent(share);
        share, region = &*definitions.region_of(above).name
    )
    .remedy(Remedy::DeeperCallPaths);
    let is_parallel = reducer.team.threads() > 1;
    Ok(Some(match share > COLLAPSED_SHARE && is_parallel {
        true => WarningKind::Incomplete.serious(message),
        false => WarningKind::Incomplete.caution(message),
    }))
}

fn no_communication(reducer: &Reducer) -> Option<Warning> {
    use MpiKind::*;
    let communicates = |class| match class {
        RegionClass::Mpi(kind) => !matches!(kind, Init | Finalize | StartupQuery | Communicator),
        RegionClass::Runtime(Runtime::Shmem | Runtime::Unknown) => true,
        _ => false,
    };
    let processes = reducer.team.processes.len();
    // In a Paraver trace, the states say when a thread computes, with or without the calls.
    if processes < 2 || reducer.paths.from_paraver || classes(reducer).any(communicates) {
        return None;
    }
    Some(WarningKind::Incomplete.caution(message!(
        "no communication between the {processes} processes was recorded; if there is some, its \
         time counts as useful";
        processes
    ).remedy(Remedy::WrapMpi)))
}

/// A receive that was started must have been completed somewhere.
fn no_completion(reducer: &Reducer) -> Option<Warning> {
    let definitions = reducer.definitions();
    let name = |id| &*definitions.region_of(id).name;
    let names = || definitions.cnode_ids().map(name);
    let completes = |name: &str| name.starts_with("MPI_Wait") || name.starts_with("MPI_Test");
    let is_hidden = !reducer.paths.from_paraver
        && !definitions.annotations().partial
        && names().any(|name| name == "MPI_Irecv")
        && !names().any(completes);
    let message = message!(
        "MPI_Irecv was recorded, but no MPI_Wait or MPI_Test, so the wait for those messages \
         counts as useful"
    );
    is_hidden.then(|| WarningKind::Incomplete.caution(message.remedy(Remedy::RecordMpi)))
}
