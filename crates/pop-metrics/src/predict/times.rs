//! From a replay to the times that the models take.

use pop_trace::network::{PredictedProcess, PredictedThread, Prediction};

use crate::model::{MpiTimes, ProcessTimes, RunTimes, ThreadTimes};

/// `ideal` is the same scenario on a network that takes no time.
pub(super) fn run_times(prediction: &Prediction, ideal: &Prediction) -> RunTimes {
    let both = prediction.processes.iter().zip(&ideal.processes);
    RunTimes::new(both.filter_map(|(process, ideal)| process_times(process, ideal)))
}

fn process_times(process: &PredictedProcess, ideal: &PredictedProcess) -> Option<ProcessTimes> {
    let (master, ideal) = (process.threads.first()?, ideal.threads.first()?);
    // Whatever the ideal replay takes beyond the time outside MPI counts as waiting.
    let mpi = |total: f64, elapsed: f64, ideal: f64| MpiTimes {
        total,
        waiting: Some(ideal - (elapsed - total)),
        file_io: 0.0,
    };
    let thread = |thread: &PredictedThread| ThreadTimes::new(thread.elapsed, thread.useful);
    Some(ProcessTimes {
        mpi: Some(mpi(master.mpi, master.elapsed, ideal.elapsed)),
        mpi_in_parallel: mpi(
            master.mpi_in_parallel,
            master.in_parallel,
            ideal.in_parallel,
        ),
        ..ProcessTimes::new(process.threads.iter().map(thread))
            .with_parallel_regions(master.in_parallel, master.serial_useful)
    })
}
