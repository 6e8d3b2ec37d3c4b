//! The times behind the split of OpenMP's loss.

use compile_once::vec_of;
use cube_io::{CnodeId, Message};

use super::Selection;
use crate::error::Result;
use crate::model::{Known, Metrics, OpenmpTimes};
use crate::reduce::Part;
use crate::words::is_idle_state;

const NO_TRACE: &str = "a profile does not tell the instances of a parallel region apart; add a \
                        trace, measured with SCOREP_ENABLE_TRACING=true";
const OTHER_ANALYSIS: &str = "this analysis does not hold the imbalance of each parallel region; \
                              give the trace itself";
const CUT: &str = "the focus holds only a part of a parallel region; select all of it";

pub(super) fn add_metrics(focus: &Selection, metrics: &mut Metrics) -> Result<()> {
    let (reducer, sums, gaps) = (focus.reducer, focus.sums, &focus.times.gaps);
    let is_parallel = |id: CnodeId| {
        reducer.paths[id].in_parallel && reducer.definitions().region_of(id).is_parallel()
    };
    let regions = vec_of(focus.own_terms().filter(|term| is_parallel(term.cnode)));
    if regions.is_empty() {
        return Ok(());
    }
    let of_trace = |name| {
        let sums = |metric| reducer.by_column::<f64>(metric, &regions);
        focus.metric(name).map(sums).transpose()
    };
    let (imbalance, idle_in_team) = (of_trace("pop_team_imbalance")?, of_trace("pop_team_gaps")?);
    let working = [Part::USEFUL, Part::MPI].concat();
    // Paraver fills the time before a process starts and after it ends, when no worker waits for it.
    let absent = reducer.time_sums(&vec_of(
        focus
            .own_terms()
            .filter(|term| is_idle_state(reducer.definitions().region_of(term.cnode))),
    ))?;
    let (mut serial, mut runtime) = (0.0, 0.0);
    for process in &focus.team.processes {
        let elapsed = sums.time(process.master(), Part::ALL)
            - absent.time_where(process.master(), Part::ALL, false);
        let in_regions = sums.time_where(process.master(), Part::ALL, true);
        runtime += sums.time(process.master(), &[Part::Threading]);
        for &worker in &process.columns[1..] {
            let own = sums.time_where(worker, Part::ALL, true);
            let idle = match &idle_in_team {
                Some(idle) => idle[worker],
                // Without that metric, every worker of a Paraver trace is taken to be in every team.
                None if reducer.paths.from_paraver && imbalance.is_none() => in_regions - own,
                None => 0.0,
            };
            runtime += sums.time_where(worker, &[Part::Threading], true) + idle;
            serial += (elapsed - own - idle - sums.time_where(worker, &working, false)).max(0.0);
        }
    }
    let cut = cuts_a_region(focus).then(|| Message::from(CUT));
    let known = |seconds: f64| {
        (Known::new(seconds.max(0.0)).unless(cut.as_ref()))
            .unless(gaps.parallel_regions.as_ref())
            .unless(gaps.single_threads.as_deref())
    };
    let no_imbalance = if reducer.metrics.is_analysis {
        OTHER_ANALYSIS
    } else {
        NO_TRACE
    };
    let is_alone = focus.team.threads() == focus.team.processes.len();
    let imbalance = imbalance.map(|sums| focus.team.sum(&sums));
    let times = OpenmpTimes {
        working: known(sums.total(focus.team, &working)),
        serial: known(serial),
        runtime: known(runtime),
        imbalance: Known::given(imbalance.or(is_alone.then_some(0.0)), no_imbalance),
    };
    metrics.set(times.efficiencies());
    Ok(())
}

/// Whether the focus has some, but not all, of what lies in a parallel region.
fn cuts_a_region(focus: &Selection) -> bool {
    let (paths, definitions) = (&focus.reducer.paths, focus.reducer.definitions());
    let is_in = focus
        .reducer
        .flags(focus.own_terms().map(|term| term.cnode));
    // Of a task, either the stub or the detail is chosen.
    let is_task = |id: CnodeId| paths[id].task.is_some() || paths[id].stub_of.is_some();
    definitions.cnode_ids().any(|id| {
        let parent = definitions[id]
            .parent
            .filter(|&it| paths[it].in_parallel && !is_task(id));
        parent.is_some_and(|parent| is_in[parent.index()] != is_in[id.index()])
    })
}
