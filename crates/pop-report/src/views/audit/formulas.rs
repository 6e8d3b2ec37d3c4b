//! The formulas of the efficiency table, as they are printed.

use pop_metrics::audit::RawTimes;
use pop_metrics::{Assessment, Key, Model, Scaling, Series};

type Symbol = (
    &'static str,
    &'static str,
    fn(&Assessment, &RawTimes) -> Option<f64>,
);

/// Each symbol with its meaning and its value.
pub(super) const SYMBOLS: [Symbol; 11] = [
    ("R", "the runtime", |run, _| run.metrics.get(Key::Runtime)),
    (
        "I",
        "the runtime on a network that takes no time",
        |run, _| run.metrics.get(Key::IdealRuntime),
    ),
    ("max U", "the most useful time of any thread", |_, raw| {
        raw.max_useful
    }),
    ("avg U", "a thread's useful time, on average", |_, raw| {
        raw.mean_useful
    }),
    (
        "max N",
        "the most time of any rank outside MPI",
        |_, raw| raw.max_outside_mpi,
    ),
    ("avg N", "the same, on average", |_, raw| {
        raw.mean_outside_mpi
    }),
    (
        "max B",
        "the most time of any rank in parallel regions and serial work",
        |_, raw| raw.max_busy,
    ),
    ("avg B", "the same, on average", |_, raw| raw.mean_busy),
    (
        "avg S",
        "a thread's idle time during serial work, on average",
        |_, raw| raw.idle_while_serial,
    ),
    (
        "avg G",
        "a thread's time feeding and awaiting devices, on average",
        |_, raw| raw.mean_in_offload_calls,
    ),
    (
        "avg H",
        "a thread's time in those calls, in computation and in OpenMP, on average",
        |_, raw| raw.mean_host_time,
    ),
];

pub(super) fn about(model: Model) -> &'static str {
    match model {
        Model::Additive => {
            "Ranks and threads are judged apart, and a metric's loss is the sum of the losses below it."
        }
        Model::Multiplicative => {
            "MPI times OpenMP, as in BasicAnalysis. A metric is the product of those below it."
        }
        Model::ProcessThread => {
            "Ranks times threads, which PyPOP and Cube call multiplicative. A metric is the product of those below it."
        }
        Model::Offload => {
            "MPI times OpenMP times offloading to devices, as in TALP. A metric is the product of those below it."
        }
        _ => "Every thread counts like a rank, and a metric is the product of those below it.",
    }
}

pub(super) fn formula(series: &Series, key: Key) -> String {
    use Key::*;
    use Model::{Additive, Offload, ProcessThread};
    let text = match (key, series.model) {
        (Runtime, _) => "R",
        (IdealRuntime, _) => "I",
        (UsefulTime, _) => "T × avg U, for T threads",
        (Speedup, _) => "R₀ / R",
        (GlobalEfficiency, _) => "parallel efficiency × computation scaling",
        (ParallelEfficiency, _) => "avg U / R",
        (ParallelEfficiencyWithoutPolling, _) => "(avg U − the mean time in polling loops) / R",
        (ProcessEfficiency, _) => "avg B / R",
        (LoadBalance, Additive) => "1 − (max B − avg B) / R",
        (LoadBalance, ProcessThread) => "avg B / max B",
        (LoadBalance, _) => "avg U / max U",
        (CommunicationEfficiency, Additive | ProcessThread) => "max B / R",
        (CommunicationEfficiency, _) => "max U / R",
        (SerialisationEfficiency, Additive) => "1 − (I − max B) / R",
        (SerialisationEfficiency, ProcessThread) => "max B / I",
        (SerialisationEfficiency, _) => "max U / I",
        (TransferEfficiency | MpiTransferEfficiency, _) => "I / R",
        (ThreadEfficiency, Additive) => "1 − (avg B − avg U) / R",
        (ThreadEfficiency, _) => "avg U / avg B",
        (AmdahlEfficiency, Additive) => "1 − avg S / R",
        (AmdahlEfficiency, _) => "avg U / (avg U + avg S)",
        (OpenmpRegionEfficiency, Additive) => "1 − (avg B − avg U − avg S) / R",
        (OpenmpRegionEfficiency, _) => "(avg U + avg S) / avg B",
        (MpiParallelEfficiency, _) => "avg N / R",
        (MpiLoadBalance, _) => "avg N / max N",
        (MpiCommunicationEfficiency, _) => "max N / R",
        (MpiSerialisationEfficiency, _) => "max N / I",
        (DeviceOffloadEfficiency, _) => "1 − avg G / avg H",
        (OpenmpParallelEfficiency, Offload) => "(avg U / avg N) / (1 − avg G / avg H)",
        (OpenmpParallelEfficiency, _) => "avg U / avg N",
        (OpenmpLoadBalance, _) => "(avg U / max U) / (avg N / max N)",
        (OpenmpCommunicationEfficiency, _) => "max U / max N",
        (ComputationScaling, _) => "useful time₀ / useful time",
        (InstructionScaling, _) => "instructions₀ / instructions",
        (IpcScaling, _) => "IPC / IPC₀",
        (FrequencyScaling, _) => "frequency / frequency₀",
        (Ipc, _) => "instructions / cycles",
        (FrequencyGhz, _) => "cycles / useful time",
        (StalledCycles, _) => "stalled cycles / cycles",
        (UsefulInstructions | UsefulCycles, _) => "counted during useful time",
        _ => key.meaning(),
    };
    let is_of_work = matches!(key, Speedup | ComputationScaling | InstructionScaling);
    let counts_iterations = |run: &Assessment| run.metrics.value(Iterations).is_some();
    let growth = match series.scaling {
        Scaling::Weak if is_of_work => " × T / T₀",
        Scaling::Given if is_of_work => " × problem size / problem size₀",
        _ => "",
    };
    match is_of_work && series.runs.iter().any(counts_iterations) {
        true => format!("{text}{growth}, per iteration"),
        false => format!("{text}{growth}"),
    }
}
