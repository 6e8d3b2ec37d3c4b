//! The kinds of finding, declared once with their JSON names, titles and explanations.

use serde::{Serialize, Serializer};

use crate::model::Key;

macro_rules! kinds {
    ($($variant:ident $name:literal $title:literal $metric:expr, $least:literal $meaning:literal,)*) => {
        /// What sort of fault a [`Finding`](crate::advice::Finding) is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum FindingKind {
            $(#[doc = $meaning] $variant,)*
        }

        impl FindingKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in JSON, such as `load_imbalance`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The name for people, such as "Load imbalance".
            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            /// The metric in which the loss mostly shows, if any does.
            pub fn metric(self) -> Option<Key> {
                match self { $(Self::$variant => $metric,)* }
            }

            /// The share of the runtime from which it is reported. It is higher for costs that
            /// no program avoids altogether.
            pub(crate) fn least_share(self) -> f64 {
                match self { $(Self::$variant => $least,)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

kinds! {
    LoadImbalance "load_imbalance" "Load imbalance" Some(Key::LoadBalance), 0.02
        "Some ranks take longer here than others. The quicker ones then wait for them at the next \
         communication, so the slowest sets the pace for all.",
    OneRankWork "one_rank_work" "Work on one rank" Some(Key::LoadBalance), 0.02
        "One rank does this work alone while the others wait for it. It does not get shorter \
         with more ranks, so its share grows with every one that is added.",
    Serialisation "serialisation" "Serialisation" Some(Key::SerialisationEfficiency), 0.03
        "Ranks take turns instead of working at the same time: each needs a result of another, \
         or the slowest one changes from step to step. Their totals of work do not explain the \
         waiting, and a faster network would not remove it.",
    Transfer "transfer" "Data transfer" Some(Key::TransferEfficiency), 0.05
        "Moving data between ranks takes this time, during which they do not compute. It would \
         vanish on a network that takes no time.",
    Communication "communication" "Communication" Some(Key::CommunicationEfficiency), 0.05
        "The ranks spend this time in MPI, and their totals of work do not explain it. It is either \
         the moving of data or waiting; the measurement does not tell which.",
    SerialSection "serial_section" "Serial section" Some(Key::AmdahlEfficiency), 0.02
        "Only one thread of each process works here, and the others idle. More threads do not \
         make it shorter.",
    ThreadImbalance "thread_imbalance" "Thread imbalance" Some(Key::OpenmpRegionEfficiency), 0.02
        "The threads of a process do not finish together, so the quicker ones wait for the \
         slowest.",
    LockContention "lock_contention" "Lock contention" Some(Key::OpenmpRegionEfficiency), 0.02
        "Threads queue for a lock or a critical section, which only one of them can hold at a \
         time.",
    OpenmpOverhead "openmp_overhead" "OpenMP overhead" Some(Key::OpenmpRegionEfficiency), 0.05
        "Starting, synchronising and stopping the threads takes long compared with the work that \
         they do in between.",
    TaskGranularity "task_granularity" "Task granularity" Some(Key::OpenmpRegionEfficiency), 0.03
        "The OpenMP tasks do not keep the threads busy: there are too few at a time, or they are \
         so small that managing them costs as much as running them.",
    FileIo "file_io" "File I/O" None, 0.03
        "Reading and writing files takes this time, including the waiting of others for it.",
    OtherRuntime "other_runtime" "Time in another runtime" Some(Key::CommunicationEfficiency), 0.05
        "The processor does not compute here: it is in calls of an accelerator's or another \
         runtime system. Waiting for a kernel that runs is not counted.",
    IdleDevices "idle_devices" "Devices run in turn" Some(Key::DeviceOffloadEfficiency), 0.03
        "A process waits for one of its devices before it gives work to the next, so each idles \
         while another computes.",
    NotRunning "not_running" "Time not running" None, 0.05
        "The threads do not compute here, and the measurement records no call that says why.",
    ComputationScaling "computation_scaling" "Computation scaling" Some(Key::ComputationScaling), 0.03
        "The same work takes more processor time than in the reference run, before any waiting \
         or communication is counted.",
    LowIpc "low_ipc" "Low IPC" Some(Key::Ipc), 0.05
        "The processor completes less than one instruction per cycle (IPC) here. It mostly waits, \
         usually for data from memory.",
    Startup "startup" "MPI start-up" None, 0.05
        "Starting and ending MPI takes this time once per run, however long the run is.",
    MeasurementOverhead "measurement_overhead" "Measurement overhead" None, 0.03
        "The measurement takes this time, not the program, so removing it saves nothing in a real \
         run. It distorts the times of all else.",
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
