//! The four models of the POP Centre of Excellence, and TALP's for hosts that drive accelerators.
//!
//! ```text
//! rank 0  |######## useful ########|.wait.|=transfer=|
//! rank 1  |#### useful ####|.... wait ....|=transfer=|
//!         0            mean U    max U    I          R
//! ```
//!
//! Going from left to right, load balance is mean U / max U, serialisation is max U / I and
//! transfer is I / R. Their product is parallel efficiency, mean U / R.

use super::quantities::{Quantities, Spread};
use super::{Key, Known, Metrics, Model};

pub(super) const NO_USEFUL_TIME: &str = "there is no useful time in this part of the run";
const NO_TIME: &str = "there is no time in the focus";
const ONLY_MPI: &str = "the master threads spend no time outside MPI in the focus";
const ONLY_OFFLOAD: &str = "the hosts do nothing in the focus but feed and await accelerators";

pub(super) fn efficiencies(q: &Quantities<'_>, model: Model) -> Metrics {
    let runtime = q.runtime.positive(NO_TIME);
    let ideal = match model {
        Model::Standard | Model::Multiplicative | Model::Offload => q.ideal_runtime,
        Model::Additive | Model::ProcessThread => q.ideal_runtime_of_processes,
    };
    let hybrid = Level::new(q.useful, ideal, runtime, NO_USEFUL_TIME);
    let mut metrics = Metrics::default();
    metrics.set([
        (Key::Runtime, q.runtime),
        (Key::IdealRuntime, ideal),
        (Key::UsefulTime, q.useful_time),
        (Key::ParallelEfficiency, hybrid.parallel),
    ]);
    let process = Level::new(q.busy, ideal, runtime, NO_USEFUL_TIME);
    // U_omp + Avg S: the useful time if the serial computation kept every thread busy.
    let with_serial = q.useful.mean + q.idle_while_serial;
    let mpi = Level::new(q.outside_mpi, ideal, runtime, ONLY_MPI);
    let outside_mpi = hybrid.parallel / mpi.parallel.positive(ONLY_MPI);
    match model {
        Model::Standard => metrics.set(hybrid.factors()),
        Model::Additive => {
            let after = |lost| Known::ONE - lost / runtime;
            let in_regions = after(q.busy.mean - with_serial);
            metrics.set([
                (Key::ProcessEfficiency, process.parallel),
                (Key::LoadBalance, after(q.busy.max - q.busy.mean)),
                (Key::CommunicationEfficiency, process.communication),
                (Key::SerialisationEfficiency, after(ideal - q.busy.max)),
                (Key::TransferEfficiency, process.transfer),
                (Key::ThreadEfficiency, after(q.busy.mean - q.useful.mean)),
                (Key::AmdahlEfficiency, after(q.idle_while_serial)),
                (Key::OpenmpRegionEfficiency, in_regions),
            ]);
        }
        Model::ProcessThread => {
            let busy = q.busy.mean.positive(NO_USEFUL_TIME);
            let amdahl = q.useful.mean / with_serial.positive(NO_USEFUL_TIME);
            metrics.set(process.factors());
            metrics.set([
                (Key::ProcessEfficiency, process.parallel),
                (Key::ThreadEfficiency, q.useful.mean / busy),
                (Key::AmdahlEfficiency, amdahl),
                (Key::OpenmpRegionEfficiency, with_serial / busy),
            ]);
        }
        Model::Multiplicative => {
            let balance = hybrid.load_balance / mpi.load_balance;
            let communication = hybrid.communication / mpi.communication.positive(ONLY_MPI);
            metrics.set(mpi.mpi_factors());
            metrics.set([
                (Key::LoadBalance, hybrid.load_balance),
                (Key::CommunicationEfficiency, hybrid.communication),
                (Key::OpenmpParallelEfficiency, outside_mpi),
                (Key::OpenmpLoadBalance, balance),
                (Key::OpenmpCommunicationEfficiency, communication),
            ]);
        }
        Model::Offload => {
            // Rounding leaves a little of a focus that holds nothing but such calls.
            let offload = offload(q);
            let only_calls = offload.0.is_ok_and(|it| it < 1e-12).then_some(ONLY_OFFLOAD);
            let openmp = outside_mpi / offload.unless(only_calls);
            metrics.set(mpi.mpi_factors());
            metrics.set([
                (Key::OpenmpParallelEfficiency, openmp),
                (Key::DeviceOffloadEfficiency, recorded_offload(q)),
            ]);
        }
    }
    metrics
}

/// 1 - G / H.
fn offload<'a>(q: &Quantities<'a>) -> Known<'a> {
    Known::ONE - q.in_offload_calls / q.host_time.positive(ONLY_MPI)
}

pub(super) fn recorded_offload<'a>(q: &Quantities<'a>) -> Known<'a> {
    offload(q).unless(q.unrecorded_offload)
}

/// The standard factors for one notion of work: useful time, time outside MPI, or busy time.
struct Level<'a> {
    parallel: Known<'a>,
    load_balance: Known<'a>,
    communication: Known<'a>,
    serialisation: Known<'a>,
    transfer: Known<'a>,
}

impl<'a> Level<'a> {
    fn new(work: Spread<'a>, ideal: Known<'a>, runtime: Known<'a>, no_work: &'a str) -> Self {
        Self {
            parallel: work.mean / runtime,
            load_balance: work.mean / work.max.positive(no_work),
            communication: work.max / runtime,
            serialisation: work.max / ideal.positive(no_work),
            transfer: ideal / runtime,
        }
    }

    fn mpi_factors(&self) -> [(Key, Known<'a>); 5] {
        [
            (Key::MpiParallelEfficiency, self.parallel),
            (Key::MpiLoadBalance, self.load_balance),
            (Key::MpiCommunicationEfficiency, self.communication),
            (Key::MpiSerialisationEfficiency, self.serialisation),
            (Key::MpiTransferEfficiency, self.transfer),
        ]
    }

    fn factors(&self) -> [(Key, Known<'a>); 4] {
        [
            (Key::LoadBalance, self.load_balance),
            (Key::CommunicationEfficiency, self.communication),
            (Key::SerialisationEfficiency, self.serialisation),
            (Key::TransferEfficiency, self.transfer),
        ]
    }
}
