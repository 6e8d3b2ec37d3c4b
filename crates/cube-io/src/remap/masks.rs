//! The sets of regions that the built-in hierarchy is made of, all from the classifier.

use crate::{MpiKind, OpenMpKind, PthreadKind, Region, RegionClass, Runtime, UsefulKind};

/// A region with its class.
pub struct Call<'a> {
    pub region: &'a Region,
    pub class: RegionClass,
    /// Scalasca, and Score-P before version 6, count completing a request as point-to-point.
    pub waits_are_messages: bool,
}

impl Call<'_> {
    /// Whether it belongs to the set of this name.
    pub fn is(&self, set: &str) -> bool {
        use RegionClass::*;
        let (family, member) = set.split_once('.').unwrap_or((set, ""));
        match (family, self.class) {
            ("executing", class) => !matches!(class, Overhead | AcceleratorIdle),
            ("overhead", Overhead)
            | ("idle_gpu", AcceleratorIdle)
            | ("not_running", NotRunning) => true,
            ("library", Useful(UsefulKind::Library)) => true,
            ("io", Useful(UsefulKind::FileIo)) => member.is_empty() || member == self.io_sort(),
            ("kernel", Useful(UsefulKind::Kernel(runtime))) => member == runtime_name(runtime),
            ("mpi", Mpi(kind)) => self.is_mpi(member, kind),
            ("omp", OpenMp(kind)) => member == openmp_sort(kind),
            ("pthread", Pthread(PthreadKind::Management)) => member == "management",
            ("pthread", Pthread(PthreadKind::Mutex)) => member == "mutex",
            ("pthread", Pthread(PthreadKind::Condition)) => member == "condition",
            (_, Runtime(runtime)) => {
                family == runtime_name(runtime)
                    && (member.is_empty() || member == self.runtime_sort(runtime))
            }
            _ => false,
        }
    }

    fn name_has(&self, words: &[&str]) -> bool {
        let name = self.region.function_name();
        words.iter().any(|word| name.contains(word))
    }

    fn is_mpi(&self, member: &str, kind: MpiKind) -> bool {
        use MpiKind::*;
        let as_message =
            self.region.role == "point2point" || (self.waits_are_messages && kind == RequestWait);
        let is_request =
            matches!(kind, RequestStart | RequestWait | RequestManagement) && !as_message;
        let is_local_file_call =
            kind == FileManagement && self.name_has(&["delete", "get", "seek"]);
        let (reads, writes) = (self.name_has(&["read"]), self.name_has(&["write"]));
        match member {
            "" => true,
            "startup" => matches!(kind, Init | Finalize | StartupQuery),
            "communicator" => kind == Communicator,
            "file" => kind == FileManagement,
            "window" => kind == WindowManagement,
            "barrier" => kind == Barrier,
            "active" => kind == RmaActiveSync,
            "passive" => kind == RmaPassiveSync,
            "message" => kind == PointToPoint || as_message,
            "collective" => kind == Collective,
            "rma" => kind == Rma,
            "put" => kind == Rma && self.name_has(&["_Put", "_Rput"]),
            "get" => {
                kind == Rma && self.name_has(&["_Get", "_Rget"]) && !self.name_has(&["accumulate"])
            }
            "atomic" => kind == Rma && self.name_has(&["ccumulate", "_and_"]),
            "request" => is_request,
            "start" => is_request && kind == RequestStart,
            "completion" => is_request && kind != RequestStart && !self.name_has(&["cancelled"]),
            "alone" => kind == FileIndividual,
            "alone_any" => kind == FileIndividual || is_local_file_call,
            "alone_read" => kind == FileIndividual && reads,
            "alone_write" => kind == FileIndividual && writes,
            "together" => kind == FileCollective,
            "together_any" => {
                kind == FileCollective || (kind == FileManagement && !is_local_file_call)
            }
            "together_read" => kind == FileCollective && reads,
            "together_write" => kind == FileCollective && writes,
            _ => false,
        }
    }

    fn io_sort(&self) -> &'static str {
        match self.region.role.as_str() {
            "file io metadata" => "metadata",
            _ if self.name_has(&["read", "getc", "gets", "scanf"]) => "read",
            _ if self.name_has(&["write", "putc", "puts", "printf", "fflush"]) => "write",
            _ => "",
        }
    }

    /// Sorts the calls of a runtime by the words in their names.
    fn runtime_sort(&self, runtime: Runtime) -> &'static str {
        let rules: &[(&[&str], &str)] = match (runtime, self.region.role.as_str()) {
            (Runtime::Shmem, "rma") => return "rma",
            (Runtime::Shmem, "atomic") => return "atomic",
            (Runtime::Shmem, "barrier") => return "barrier",
            (Runtime::Shmem, "one2all" | "all2one" | "all2all" | "other collective") => {
                return "collective";
            }
            (Runtime::Shmem, "allocate" | "deallocate" | "reallocate") => return "memory",
            (Runtime::Shmem, _) => &[
                (&["_init", "start_pes", "_finalize"], "startup"),
                (&["my_pe", "num_pes", "n_pes", "_team_"], "teams"),
                (&["_accessible", "_ptr"], "query"),
                (&["_lock"], "lock"),
                (&["_event"], "event"),
                (&["_wait"], "wait"),
                (&["_fence", "_quiet"], "ordering"),
                (&["_cache", "udcflush"], "cache"),
            ],
            (Runtime::OpenAcc, _) => &[
                (&["acc_init", "acc_shutdown"], "setup"),
                (&["acc_upload", "acc_download"], "memory"),
                (&["acc_wait"], "sync"),
                (&["acc_launch_kernel"], "launch"),
            ],
            (Runtime::OpenMpTarget, "data transfer" | "allocate" | "deallocate") => {
                return "transfer";
            }
            (Runtime::OpenMpTarget, "wrapper") => return "launch",
            (Runtime::OpenMpTarget | Runtime::Kokkos | Runtime::Unknown, _) => &[],
            (Runtime::Hip, "allocate" | "deallocate" | "reallocate") => return "memory",
            (Runtime::Hip, "rma" | "data transfer") => return "copy",
            (Runtime::Hip, _) => &[
                (&["Synchronize", "StreamWait"], "sync"),
                (&["Launch"], "launch"),
                (&["Memcpy"], "copy"),
                (&["Malloc", "Free", "Alloc"], "memory"),
                (&["Init", "Stream", "SetDevice"], "setup"),
            ],
            (Runtime::Cuda, _) => &[
                (&["Synchronize", "SYNCHRONIZE", "StreamWaitEvent"], "sync"),
                (&["Launch", "Memset"], "launch"),
                (
                    &["SharedMem", "TotalMem", "AttachMem", "Occupancy"],
                    "setup",
                ),
                (
                    &[
                        "Mem", "alloc", "Alloc", "Free", "Array", "Host", "Symbol", "Pointer",
                    ],
                    "memory",
                ),
                (
                    &[
                        "Device", "Ctx", "Stream", "Event", "Func", "Module", "Link", "Thread",
                        "Init", "Param", "Driver",
                    ],
                    "setup",
                ),
            ],
            (Runtime::OpenCl, _) => &[
                (
                    &["Finish", "WaitFor", "WAIT FOR", "Barrier", "Marker"],
                    "sync",
                ),
                (
                    &["SetKernel", "NDRange", "EnqueueTask", "NativeKernel"],
                    "launch",
                ),
                (&["Info", "Callback", "Formats"], "setup"),
                (
                    &["Buffer", "Image", "SVM", "MemObject", "Sampler", "Pipe"],
                    "memory",
                ),
                (&["cl"], "setup"),
            ],
        };
        rules
            .iter()
            .find(|(words, _)| self.name_has(words))
            .map_or("", |&(_, sort)| sort)
    }
}

fn runtime_name(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::Shmem => "shmem",
        Runtime::Cuda => "cuda",
        Runtime::Hip => "hip",
        Runtime::OpenCl => "opencl",
        Runtime::OpenAcc => "openacc",
        Runtime::OpenMpTarget => "omp_target",
        Runtime::Kokkos => "kokkos",
        Runtime::Unknown => "unknown",
    }
}

fn openmp_sort(kind: OpenMpKind) -> &'static str {
    match kind {
        OpenMpKind::ExplicitBarrier => "barrier",
        OpenMpKind::ImplicitBarrier => "implicit_barrier",
        OpenMpKind::Critical => "critical",
        OpenMpKind::LockApi => "lock",
        OpenMpKind::Ordered => "ordered",
        OpenMpKind::Taskwait => "taskwait",
        OpenMpKind::Flush => "flush",
        OpenMpKind::Management => "management",
    }
}
