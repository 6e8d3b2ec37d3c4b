//! The event types whose numbers change between Extrae's releases, found by their labels.

use compile_once::vec_of;
use prv_lite::Labels;
use rustc_hash::FxHashMap;

use super::codes::*;
use super::regions::NOT_RUNNING;

/// What the events of a type say. A `&str` is a paradigm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// A value above 0 enters the call that its label names, and 0 leaves it.
    Call(&'static str),
    /// Likewise for POSIX and C file I/O.
    FileCall,
    /// The descriptor of such a call, what sort of thing that stands for, and the file that it opens.
    Descriptor,
    DescriptorKind,
    FileName,
    /// What the call or the copy that has just begun moves.
    Bytes,
    /// Names what a stream runs.
    Kernel(&'static str),
    /// Names a stream's copy, or another command of an OpenCL queue.
    Command(&'static str),
    /// 0 at the first failed test or probe, and their number at the one that succeeds.
    Misses,
    /// The time in those that failed.
    TimeInMisses,
    /// In burst mode, the time since the last such event that belongs to this state.
    TimeIn(u32),
}

#[rustfmt::skip]
const BY_NUMBER: [(u64, Meaning); 33] = {
    use Meaning::*;
    [
        (IO_CALL, FileCall), (IO_BYTES, Bytes), (50_000_110, Bytes), (50_001_000, Bytes),
        (IO_DESCRIPTOR, Descriptor), (IO_DESCRIPTOR_KIND, DescriptorKind), (IO_FILE_NAME, FileName),
        (40_000_000, Call(NOT_RUNNING)), (40_000_027, Call(NOT_RUNNING)),
        (40_000_040, Call(NOT_RUNNING)), (69_000_000, Call(NOT_RUNNING)),
        (52_000_000, Call("shmem")), (61_000_000, Call("pthread")),
        (50_000_300, Misses), (50_000_301, TimeInMisses), (50_000_302, Misses),
        (50_000_303, TimeInMisses), (50_000_304, Misses), (50_000_305, TimeInMisses),
        (50_000_306, Misses), (50_000_307, TimeInMisses),
        (CUDA_CALL, Call("cuda")), (CUDA_BYTES, Bytes), (CUDA_KERNEL, Kernel("cuda")),
        (CUDA_CALL + CUDA_TO_HIP, Call("hip")), (CUDA_COPY + CUDA_TO_HIP, Command("hip")),
        (CUDA_BYTES + CUDA_TO_HIP, Bytes), (CUDA_KERNEL + CUDA_TO_HIP, Kernel("hip")),
        (64_000_000, Call("opencl")), (64_099_999, Bytes), (64_100_000, Command("opencl")),
        (64_200_000, Kernel("opencl")), (66_000_000, Call("openacc")),
    ]
};

/// The paradigms of accelerators, as labels begin with them.
const RUNTIMES: [&str; 5] = ["cuda", "hip", "opencl", "openacc", "openmp target"];

#[derive(Debug)]
pub(super) struct Types {
    meanings: FxHashMap<u64, Meaning>,
}

/// What the labels say about accelerators.
#[derive(Debug)]
pub(super) struct Accelerators {
    /// The paradigm of each type of kernels.
    pub kernels: Vec<&'static str>,
}

impl Types {
    pub fn find(labels: &Labels) -> Self {
        let mut meanings = FxHashMap::from_iter(BY_NUMBER);
        for (number, label) in labels.event_types().filter(|it| !is_counter(it.0)) {
            match by_label(&label.to_lowercase()) {
                Some(Some(meaning)) => _ = meanings.insert(number, meaning),
                Some(None) => _ = meanings.remove(&number),
                None => {}
            }
        }
        Self { meanings }
    }

    pub fn accelerators(&self, labels: &Labels) -> Accelerators {
        let paradigm = |(number, _)| match self.get(number)? {
            Meaning::Kernel(paradigm) => Some(paradigm),
            _ => None,
        };
        let kernels = vec_of(labels.event_types().filter_map(paradigm));
        Accelerators { kernels }
    }

    #[inline]
    pub fn get(&self, event_type: u64) -> Option<Meaning> {
        self.meanings.get(&event_type).copied()
    }
}

/// `None` if the label is none of Extrae's, and `Some(None)` if its events are of no use.
fn by_label(label: &str) -> Option<Option<Meaning>> {
    use Meaning::*;
    Some(Some(match label {
        "i/o calls" | "i/o read" | "i/o write" => FileCall,
        "i/o size" | "mpi-io size in bytes" => Bytes,
        "i/o descriptor" => Descriptor,
        "i/o descriptor type" => DescriptorKind,
        "filename" => FileName,
        "pthread call" => Call("pthread"),
        "openshmem calls" => Call("shmem"),
        "gaspi call" | "dynamic memory calls" | "process-related syscalls" => Call(NOT_RUNNING),
        "elapsed time in mpi" => TimeIn(MPI_BETWEEN_BURSTS),
        "elapsed time in useful inside parallel regions" => TimeIn(SHORT_COMPUTATIONS),
        "elapsed time in openmp synchronization" => TimeIn(SYNCHRONISATION),
        "elapsed time in openmp runtime overhead" => TimeIn(FORK_JOIN),
        _ if label.starts_with("elapsed time in mpi_") => TimeInMisses,
        _ if label.starts_with("elapsed time outside") => return Some(None),
        _ if label.starts_with("mpi_") && label.ends_with(" misses") => Misses,
        _ => return of_accelerator(label),
    }))
}

fn of_accelerator(label: &str) -> Option<Option<Meaning>> {
    let on_queue = label.strip_prefix("accelerator ");
    let subject = on_queue.or(label.strip_prefix("host ")).unwrap_or(label);
    let runtime = RUNTIMES.into_iter().find(|it| subject.starts_with(it))?;
    let has = |words: &[&str]| words.iter().any(|word| label.contains(word));
    Some(match () {
        _ if has(&["line", "source", "grid", "block", "shared", "stream"]) => None,
        _ if has(&["size"]) => Some(Meaning::Bytes),
        _ if has(&["kernel"]) => Some(Meaning::Kernel(runtime)),
        _ if has(&["transfer"]) || on_queue.is_some() => Some(Meaning::Command(runtime)),
        _ if has(&["call"]) || label == "openacc" => Some(Meaning::Call(runtime)),
        _ => None,
    })
}
