//! The bytes that a visit adds to an OTF2 trace, as `scorep-score` reckons them.
//!
//! Each record is given its largest size. A reference takes more bytes the more definitions of
//! its kind there are, and the most when the profile does not say how many.

use crate::{Definitions, MpiKind, Region, RegionClass};

const TIMESTAMP: u64 = 9;
const ARGUMENTS: &str = "Score-P::ProgramArguments::numberOfArguments";

pub struct EventSizes {
    /// The size of a reference to a region, a communicator and so on.
    region: u64,
    comm: u64,
    window: u64,
    handle: u64,
    file: u64,
    context: u64,
    /// The records that start and end the program, if it is known to write them.
    program: u64,
    counters: u64,
    sampled: bool,
    pub numeric_parameter: u64,
    pub text_parameter: u64,
    pub hit: u64,
}

fn reference_size(definitions: Option<u64>) -> u64 {
    definitions.map_or(5, |count| {
        let bits = u64::BITS - count.saturating_sub(1).leading_zeros();
        1 + u64::from(bits.div_ceil(8).min(4))
    })
}

/// A record of `size` bytes whose length takes eight more once it is long.
fn with_long_length(size: u64) -> u64 {
    size.saturating_add(if size >= 257 { 8 } else { 0 })
}

/// An artificial region for one pass of a loop, which no trace holds.
pub fn is_iteration(region: &Region) -> bool {
    region.paradigm == "user"
        && (region.name.starts_with("instance=") || region.name.starts_with("iteration="))
}

impl EventSizes {
    pub fn new(definitions: &Definitions, counters: u32) -> Self {
        let count = |kind: &str| {
            let key = format!("Score-P::DefinitionCounters::{kind}");
            definitions.attribute(&key)?.trim().parse().ok()
        };
        let reference = |kind| reference_size(count(kind));
        let attributes = definitions.regions.iter().flat_map(|it| &it.attributes);
        let arguments = attributes
            .filter(|(key, _)| key == ARGUMENTS)
            .filter_map(|(_, count)| count.trim().parse::<u32>().ok())
            .max();
        let (string, context) = (reference("String"), reference("CallingContext"));
        let metric = reference_size(count("Metric").or(Some(definitions.metrics.len() as u64)));
        Self {
            region: reference_size(count("Region").or(Some(definitions.regions.len() as u64))),
            comm: reference("Comm"),
            window: reference("RmaWin"),
            handle: reference("IoHandle"),
            file: reference("IoFile"),
            context,
            program: arguments.map_or(0, |count| {
                with_long_length(7 + string * (u64::from(count) + 1)) + 11 + 2 * TIMESTAMP
            }),
            counters: if counters == 0 {
                0
            } else {
                2 * with_long_length(3 + metric + 10 * u64::from(counters)) + TIMESTAMP
            },
            sampled: definitions.find_metric("hits").is_some(),
            numeric_parameter: 11 + reference("Parameter") + TIMESTAMP,
            text_parameter: 2 + reference("Parameter") + string + TIMESTAMP,
            hit: 7 + context + reference("InterruptGenerator") + TIMESTAMP,
        }
    }

    pub fn per_visit(&self, region: &Region, is_root: bool) -> u64 {
        if region.paradigm == "sampling" {
            return 0;
        }
        let name = match region.inferred_paradigm() {
            "pthread" | "io" => region.function_name(),
            _ => &region.name,
        };
        let frame = match region.paradigm.as_str() {
            _ if is_iteration(region) => return 0,
            _ if self.sampled => stamped(&[7 + self.context, 2 + self.context]),
            "measurement" => 0,
            "user" if name == "MEASUREMENT OFF" => 0,
            _ => stamped(&[1 + self.region; 2]),
        };
        let starts_program = is_root && !matches!(region.paradigm.as_str(), "cuda" | "opencl");
        let inside = match (region.class(), region.inferred_paradigm()) {
            (RegionClass::Mpi(kind), _) => self.mpi(name.trim_start_matches("MPI_"), kind),
            (_, "shmem") => self.shmem(region),
            _ => self.threads(name) + self.files(name),
        };
        frame + inside + self.counters + if starts_program { self.program } else { 0 }
    }

    fn mpi(&self, call: &str, kind: MpiKind) -> u64 {
        let (message, request) = (21 + self.comm, [30 + self.comm, 10]);
        let is_nonblocking = call.starts_with('I');
        match (call, kind) {
            ("Send" | "Bsend" | "Rsend" | "Ssend" | "Recv", _) => stamped(&[message]),
            ("Sendrecv" | "Sendrecv_replace", _) => stamped(&[message; 2]),
            ("Isend" | "Ibsend" | "Irsend" | "Issend" | "Irecv", _) => stamped(&request),
            ("Send_init" | "Bsend_init" | "Rsend_init" | "Ssend_init", _) => stamped(&request),
            (_, MpiKind::Collective | MpiKind::Barrier)
                if call.contains("eighbor") || call.ends_with("_local") =>
            {
                0
            }
            (_, MpiKind::Collective | MpiKind::Barrier) if is_nonblocking => {
                11 + stamped(&[35 + self.comm])
            }
            (_, MpiKind::Collective | MpiKind::Barrier) => 2 + stamped(&[26 + self.comm]),
            ("File_open", _) => self.files("open"),
            ("File_close" | "File_delete", _) => self.files("unlink"),
            ("File_seek" | "File_seek_shared", _) => self.files("lseek"),
            (_, kind)
                if kind.is_file_io()
                    && (call.starts_with("File_i")
                        || call.ends_with("_begin")
                        || call.ends_with("_end")) =>
            {
                self.files("aio_read")
            }
            (_, kind) if kind.is_file_io() => self.files("read"),
            _ => 0,
        }
    }

    fn threads(&self, name: &str) -> u64 {
        let (lock, task, thread) = (13, 12 + self.comm, 11 + self.comm);
        let directive = crate::openmp_directive(name).unwrap_or_default();
        match name {
            "omp_set_lock" | "omp_set_nest_lock" | "omp_unset_lock" | "omp_unset_nest_lock" => {
                stamped(&[lock])
            }
            // Only unlocking tells how often a mutex was really taken.
            "pthread_mutex_unlock" | "pthread_cond_wait" | "pthread_cond_timedwait" => {
                stamped(&[lock; 2])
            }
            "pthread_create" => stamped(&[thread; 3]),
            "pthread_join" => stamped(&[thread]),
            "TRACE BUFFER FLUSH" => stamped(&[10]),
            "MEASUREMENT OFF" => stamped(&[3; 2]),
            _ if directive.starts_with("parallel") => {
                stamped(&[8, 3, 2 + self.comm, 2 + self.comm])
            }
            _ if directive.starts_with("task ") => task + stamped(&[task; 2]),
            _ if directive.starts_with("task") => stamped(&[task]),
            _ => 0,
        }
    }

    fn files(&self, name: &str) -> u64 {
        let handle = self.handle;
        match name.trim_end_matches("64") {
            "creat" | "open" | "openat" | "fdopen" | "fopen" | "freopen" => {
                stamped(&[13 + handle, 2 + handle])
            }
            "unlink" | "unlinkat" => stamped(&[3 + self.file]),
            "lseek" | "fseek" | "fseeko" | "fsetpos" | "rewind" => stamped(&[21 + handle]),
            "read" | "write" | "pread" | "pwrite" | "readv" | "writev" | "preadv" | "pwritev"
            | "fsync" | "fdatasync" | "syncfs" | "lio_listio" | "fflush" | "fread" | "fwrite"
            | "fgetc" | "fgets" | "fputc" | "fputs" | "getc" | "getchar" | "gets" | "putchar"
            | "puts" | "printf" | "fprintf" | "vprintf" | "vfprintf" | "scanf" | "fscanf"
            | "vscanf" | "vfscanf" => stamped(&[26 + handle, 20 + handle]),
            "aio_read" | "aio_write" | "aio_error" | "aio_return" | "aio_cancel" | "sync" => {
                stamped(&[11 + handle])
            }
            "dup" | "dup2" | "dup3" | "fcntl" => stamped(&[7 + 2 * handle]),
            "lockf" | "flockfile" | "ftrylockfile" => stamped(&[3 + handle; 2]),
            "funlockfile" => stamped(&[3 + handle]),
            _ => 0,
        }
    }

    fn shmem(&self, region: &Region) -> u64 {
        let window = self.window;
        let collective = stamped(&[2, 31 + window]);
        match (region.function_name(), region.role.as_str()) {
            ("shmem_barrier_all", _) => collective + stamped(&[11 + window]),
            ("shmem_set_lock" | "shmem_test_lock", _) => 17 + window,
            ("shmem_clear_lock", _) => 16 + window,
            (name, _) if name.ends_with("_wait") || name.ends_with("_wait_until") => 2 + window,
            (_, "rma") => stamped(&[25 + window, 11 + window]),
            (_, "atomic") => 35 + window,
            (_, "barrier" | "one2all" | "all2one" | "all2all" | "other collective") => collective,
            _ => 0,
        }
    }
}

/// Records of these sizes, each with a timestamp of its own.
fn stamped(sizes: &[u64]) -> u64 {
    sizes.iter().map(|size| size + TIMESTAMP).sum()
}
