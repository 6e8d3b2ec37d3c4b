//! What the time in a region is spent on.
//!
//! The rules are those of Score-P's and Scalasca's metric hierarchies, so that useful time is
//! Cube's `comp`. Regions without a paradigm or a role are judged by their names.

mod accelerators;
mod devices;
mod directives;
mod files;
mod mpi;
mod paradigm;
mod tasks;
mod threads;

use compile_once::vec_of;
use serde::{Deserialize, Serialize};

pub use accelerators::DeviceActivity;
pub use devices::{Device, DeviceIdentity};
pub use directives::{is_construct, openmp_directive};
pub use files::FileCall;
pub use mpi::{MpiKind, MpiName};
pub use threads::{OpenMpKind, PthreadKind};

use crate::{Definitions, LocationKind, Region};
use paradigm::{is_known, is_unknown};

/// What the exclusive time of a region is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RegionClass {
    /// The program's own work, including the bodies of OpenMP constructs.
    Useful(UsefulKind),
    /// An MPI call.
    Mpi(MpiKind),
    /// Synchronisation or management by the OpenMP runtime.
    OpenMp(OpenMpKind),
    /// A call of POSIX threads.
    Pthread(PthreadKind),
    /// A call of another parallel runtime.
    Runtime(Runtime),
    /// The measurement itself, such as flushing a trace buffer.
    Overhead,
    /// An accelerator with nothing to do.
    AcceleratorIdle,
    /// A state or gap of a Paraver trace in which the thread neither ran nor was in a runtime.
    NotRunning,
}

/// The sorts of useful time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UsefulKind {
    /// Code on the CPU.
    Computation,
    /// POSIX or C file I/O.
    FileIo,
    /// A library that Score-P wrapped.
    Library,
    /// A kernel on an accelerator.
    Kernel(Runtime),
}

/// A parallel runtime other than MPI, OpenMP and POSIX threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Runtime {
    /// OpenSHMEM.
    Shmem,
    /// CUDA.
    Cuda,
    /// HIP.
    Hip,
    /// OpenCL.
    OpenCl,
    /// OpenACC.
    OpenAcc,
    /// OpenMP's `target` constructs.
    OpenMpTarget,
    /// Kokkos's deep copies, in a run with devices.
    Kokkos,
    /// A paradigm that these rules do not know. It may be the program's own work.
    Unknown,
}

const COMPUTATION: RegionClass = RegionClass::Useful(UsefulKind::Computation);

impl RegionClass {
    /// Whether it counts as useful time.
    pub fn is_useful(self) -> bool {
        matches!(self, Self::Useful(_))
    }

    /// Whether it is an MPI call.
    pub fn is_mpi(self) -> bool {
        matches!(self, Self::Mpi(_))
    }

    /// Whether it is a call in which a host feeds or awaits an accelerator.
    pub fn is_offload(self) -> bool {
        matches!(self, Self::Runtime(it) if !matches!(it, Runtime::Shmem | Runtime::Unknown))
    }
}

impl Region {
    /// What the exclusive time of this region is spent on.
    ///
    /// ```
    /// use cube_io::{MpiKind, Region, RegionClass};
    ///
    /// let barrier = Region::new("MPI_Barrier", "mpi", "barrier");
    /// assert_eq!(barrier.class(), RegionClass::Mpi(MpiKind::Barrier));
    /// assert!(Region::new("!$omp for @a.c:7", "openmp", "loop").class().is_useful());
    /// ```
    pub fn class(&self) -> RegionClass {
        let name = self.name.as_str();
        match self.inferred_paradigm() {
            // Score-P's stand-in for a missing main function.
            "mpi" if name == "PARALLEL" => COMPUTATION,
            "mpi" => RegionClass::Mpi(MpiKind::of(name, &self.role)),
            "openmp" => {
                OpenMpKind::of(name, self.openmp_role()).map_or(COMPUTATION, RegionClass::OpenMp)
            }
            "pthread" => {
                PthreadKind::of(self.function_name()).map_or(COMPUTATION, RegionClass::Pthread)
            }
            "shmem" => RegionClass::Runtime(Runtime::Shmem),
            "openacc" => self.accelerator_class(Runtime::OpenAcc),
            "cuda" => self.accelerator_class(Runtime::Cuda),
            "hip" => self.accelerator_class(Runtime::Hip),
            "opencl" => self.accelerator_class(Runtime::OpenCl),
            "openmp target" => self.accelerator_class(Runtime::OpenMpTarget),
            "measurement" if matches!(name, "TRACE BUFFER FLUSH" | "TRACING") => {
                RegionClass::Overhead
            }
            "paraver" => RegionClass::NotRunning,
            "io" => RegionClass::Useful(UsefulKind::FileIo),
            "libwrap" => RegionClass::Useful(UsefulKind::Library),
            other if is_known(other) || is_unknown(other) => COMPUTATION,
            _ => RegionClass::Runtime(Runtime::Unknown),
        }
    }

    /// Whether it is an OpenMP parallel region.
    pub fn is_parallel(&self) -> bool {
        self.inferred_paradigm() == "openmp" && self.openmp_role() == "parallel"
    }

    /// Whether it is the artificial `TASKS` node, under which Score-P repeats the time of tasks.
    pub fn is_tasks_root(&self) -> bool {
        self.name == "TASKS" && self.is_artificial()
    }

    fn is_artificial(&self) -> bool {
        self.role == "artificial" || is_unknown(&self.role)
    }

    fn openmp_role(&self) -> &str {
        if is_unknown(&self.role) {
            threads::construct(&self.name)
        } else {
            &self.role
        }
    }
}

impl Definitions {
    /// The class of each region. Unlike [`Region::class`] it sees the whole profile: where MPI
    /// calls have a paradigm of their own, a user's region named `MPI_...` stays the user's, and
    /// where there are devices, Kokkos's deep copies are offloading.
    pub fn region_classes(&self) -> Vec<RegionClass> {
        let mpi_is_marked = self.regions.iter().any(|region| region.paradigm == "mpi");
        let has_devices = (self.locations.iter()).any(|it| it.kind == LocationKind::Accelerator);
        let class = |region: &Region| {
            if mpi_is_marked && region.paradigm == "user" {
                COMPUTATION
            } else if has_devices && region.name == "kokkos_deep_copy" {
                RegionClass::Runtime(Runtime::Kokkos)
            } else {
                region.class()
            }
        };
        vec_of(self.regions.iter().map(class))
    }
}
