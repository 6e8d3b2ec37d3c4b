//! The metrics, declared once with their JSON keys, titles and units.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::error::Error;

/// What kind of number a metric is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A fraction of which 1 is ideal.
    Efficiency,
    /// A share of a whole, of which less is better.
    Share,
    /// Seconds.
    Seconds,
    /// A number of events.
    Count,
    /// Any other quotient.
    Ratio,
    /// Bytes.
    Bytes,
    /// Bytes per second.
    BytesPerSecond,
    /// Joules.
    Joules,
    /// Watts.
    Watts,
}

macro_rules! keys {
    ($($variant:ident $name:literal $title:literal $unit:ident $meaning:literal,)*) => {
        /// A metric.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = $meaning] $variant,)*
        }

        impl Key {
            /// Every metric.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Whether it is one of those on nodes, OpenMP's loss, I/O, memory and energy. Only an
            /// assessment has these, which come last.
            pub fn stands_beside_the_tree(self) -> bool {
                self >= Self::LoadBalanceBetweenNodes
            }

            /// The key in JSON and CSV, such as `load_balance`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The name in a table, such as "Load balance".
            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            /// The title as it stands within a sentence, where only a name keeps its capitals.
            pub fn title_in_a_sentence(self) -> String {
                let is_named = ["MPI", "OpenMP", "Amdahl", "I/O", "IPC"].iter().any(|it| self.title().starts_with(it));
                if is_named { self.title().into() } else { self.title().to_lowercase().replace("l1", "L1") }
            }

            /// What kind of number this is.
            pub fn unit(self) -> Unit {
                match self { $(Self::$variant => Unit::$unit,)* }
            }

            /// What the metric tells, in one sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

keys! {
    Runtime "runtime" "Runtime" Seconds
        "The longest elapsed time of any thread.",
    IdealRuntime "ideal_runtime" "Ideal runtime" Seconds
        "The runtime on a network that takes no time.",
    UsefulTime "useful_time" "Useful time, all threads" Seconds
        "The time that all threads together spend computing.",
    Iterations "iterations" "Iterations" Count
        "The visits of the region by which the runs of a series are normalised.",
    Speedup "speedup" "Speedup" Ratio
        "How much more work per second the run does than the reference run.",
    GlobalEfficiency "global_efficiency" "Global efficiency" Efficiency
        "Parallel efficiency times computation scaling.",
    ParallelEfficiency "parallel_efficiency" "Parallel efficiency" Efficiency
        "The share of all threads' time that is spent computing.",
    ParallelEfficiencyWithoutPolling "parallel_efficiency_without_polling" "Parallel efficiency without polling" Efficiency
        "The same if the loops that seem to do nothing but test for messages count as waiting.",
    ProcessEfficiency "process_efficiency" "Process efficiency" Efficiency
        "The share of the runtime in which processes compute or are in parallel regions.",
    LoadBalance "load_balance" "Load balance" Efficiency
        "How evenly the work is spread.",
    CommunicationEfficiency "communication_efficiency" "Communication efficiency" Efficiency
        "The share of the runtime in which the busiest process or thread works.",
    SerialisationEfficiency "serialisation_efficiency" "Serialisation efficiency" Efficiency
        "Falls with the waiting that would remain on a network that takes no time.",
    TransferEfficiency "transfer_efficiency" "Transfer efficiency" Efficiency
        "Falls with the time that the network takes to move data.",
    ThreadEfficiency "thread_efficiency" "Thread efficiency" Efficiency
        "Falls with the time that threads lose within their process.",
    AmdahlEfficiency "amdahl_efficiency" "Amdahl efficiency" Efficiency
        "Falls with the computation outside parallel regions, while workers idle.",
    OpenmpRegionEfficiency "openmp_region_efficiency" "OpenMP region efficiency" Efficiency
        "Falls with imbalance, synchronisation and management inside parallel regions.",
    MpiParallelEfficiency "mpi_parallel_efficiency" "MPI parallel efficiency" Efficiency
        "The share of the runtime that processes spend outside MPI.",
    MpiLoadBalance "mpi_load_balance" "MPI load balance" Efficiency
        "How evenly the time outside MPI is spread over processes.",
    MpiCommunicationEfficiency "mpi_communication_efficiency" "MPI communication efficiency" Efficiency
        "The share of the runtime that the busiest process spends outside MPI.",
    MpiSerialisationEfficiency "mpi_serialisation_efficiency" "MPI serialisation efficiency" Efficiency
        "Falls with the MPI waiting that would remain on a network that takes no time.",
    MpiTransferEfficiency "mpi_transfer_efficiency" "MPI transfer efficiency" Efficiency
        "Falls with the time that the network takes to move data.",
    OpenmpParallelEfficiency "openmp_parallel_efficiency" "OpenMP parallel efficiency" Efficiency
        "The part of parallel efficiency that MPI does not explain.",
    OpenmpLoadBalance "openmp_load_balance" "OpenMP load balance" Efficiency
        "The part of load balance that MPI does not explain.",
    OpenmpCommunicationEfficiency "openmp_communication_efficiency" "OpenMP communication efficiency" Efficiency
        "The part of communication efficiency that MPI does not explain.",
    DeviceOffloadEfficiency "device_offload_efficiency" "Device offload efficiency" Efficiency
        "Falls with the time outside MPI that hosts spend feeding and awaiting accelerators.",
    DeviceParallelEfficiency "device_parallel_efficiency" "Device parallel efficiency" Efficiency
        "The share of all accelerators' time in which a kernel runs.",
    DeviceLoadBalance "device_load_balance" "Device load balance" Efficiency
        "How evenly the time in kernels is spread over accelerators.",
    DeviceCommunicationEfficiency "device_communication_efficiency" "Device communication efficiency" Efficiency
        "Falls with the copies that no kernel hides.",
    DeviceOrchestrationEfficiency "device_orchestration_efficiency" "Device orchestration efficiency" Efficiency
        "The share of the runtime in which the busiest accelerator computes or copies.",
    ComputationScaling "computation_scaling" "Computation scaling" Efficiency
        "Falls as the same work takes more useful time than in the reference run.",
    InstructionScaling "instruction_scaling" "Instruction scaling" Efficiency
        "Falls as the same work takes more instructions than in the reference run.",
    IpcScaling "ipc_scaling" "IPC scaling" Efficiency
        "Instructions per cycle, relative to the reference run.",
    FrequencyScaling "frequency_scaling" "Frequency scaling" Efficiency
        "Cycles per second, relative to the reference run.",
    UsefulInstructions "useful_instructions" "Useful instructions" Count
        "The instructions of all threads while computing.",
    UsefulCycles "useful_cycles" "Useful cycles" Count
        "The cycles of all threads while computing.",
    Ipc "ipc" "IPC" Ratio
        "Useful instructions per useful cycle; above 1 is good.",
    FrequencyGhz "frequency_ghz" "Frequency (GHz)" Ratio
        "Useful cycles per nanosecond of useful time.",
    StalledCycles "stalled_cycles" "Stalled cycles" Share
        "The share of useful cycles in which the processor waits for a resource.",
    LoadBalanceBetweenNodes "load_balance_between_nodes" "Load balance between nodes" Efficiency
        "How evenly the work is spread over nodes.",
    LoadBalanceWithinNodes "load_balance_within_nodes" "Load balance within nodes" Efficiency
        "The rest of the balance between processes: the busiest node's mean work over the most of any.",
    OpenmpSerialEfficiency "openmp_serial_efficiency" "OpenMP serial efficiency" Efficiency
        "Falls as workers idle outside parallel regions, also while their master is in MPI.",
    OpenmpBalanceEfficiency "openmp_balance_efficiency" "OpenMP balance efficiency" Efficiency
        "Falls as the threads of a parallel region compute for different times.",
    OpenmpSchedulingEfficiency "openmp_scheduling_efficiency" "OpenMP scheduling efficiency" Efficiency
        "Falls with the rest of the time in OpenMP: forking, joining, locks, and waiting that even totals hide.",
    IoEfficiency "io_efficiency" "I/O efficiency" Efficiency
        "The share of computation in the time that goes to computation and to file calls.",
    IoDataEfficiency "io_data_efficiency" "I/O data efficiency" Efficiency
        "Falls with the time in reading and writing.",
    IoManagementEfficiency "io_management_efficiency" "I/O management efficiency" Efficiency
        "Falls with the time in opening, closing, seeking and synchronising.",
    IoLoadBalance "io_load_balance" "I/O load balance" Efficiency
        "Falls as some threads spend longer in file calls than others, which may wait for them.",
    IoTime "io_time" "I/O time, all threads" Seconds
        "The time that all threads together spend in file calls.",
    IoBytesRead "io_bytes_read" "Bytes read" Bytes
        "What all threads read from files, as far as it was recorded.",
    IoBytesWritten "io_bytes_written" "Bytes written" Bytes
        "What all threads write to files, as far as it was recorded.",
    MemoryBandwidth "memory_bandwidth" "Memory bandwidth per node" BytesPerSecond
        "What a node moves to and from its memory in a second, on average.",
    MemoryBandwidthShare "memory_bandwidth_share" "Share of the peak bandwidth" Share
        "That bandwidth over the machine's peak; from 70% it is likely to be the limit.",
    AccessesPerL1Miss "accesses_per_l1_miss" "Accesses per L1 miss" Ratio
        "8 means that all doubles of a cache line are used once, and 1 that only one is.",
    RemoteAccessShare "remote_access_share" "Remote memory accesses" Share
        "The share of the accesses to memory that go to another NUMA node; a half means no placement.",
    HeapPeak "heap_peak" "Heap peak of a process" Bytes
        "The most that any process has allocated at one time.",
    LeakedBytes "leaked_bytes" "Leaked, all processes" Bytes
        "What the processes allocate and never free.",
    Energy "energy" "Energy" Joules
        "What the nodes, or those of their parts that have counters, use.",
    MeanPower "mean_power" "Mean power" Watts
        "That energy over the runtime.",
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::words::names::parse("metric", name, Self::ALL, |key| key.name())
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
