//! Enumerations. Each is a plain number with named values, so that newer values survive.

use std::fmt;

use super::table::{Field, Show, show};
use crate::wire::{Codec, Cursor, Decoded, Encoder, Plain};

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident { $($constant:ident = $value:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u8);

        impl $name {
            $(
                #[doc = concat!("Value ", $value, " of the OTF2 enumeration.")]
                pub const $constant: Self = Self($value);
            )*

            /// The name of the constant, if the value has one.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$constant => Some(stringify!($constant)),)*
                    _ => None,
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.name() {
                    Some(name) => f.write_str(name),
                    None => self.0.fmt(f),
                }
            }
        }

        impl super::renumber::MapIds for $name {}

        show! {
            $name: |value| Field::Constant(value.0, value.name());
        }

        impl Codec<'_, $name> for Plain {
            #[inline]
            fn decode(cursor: &mut Cursor<'_>) -> Decoded<$name> {
                cursor.u8().map($name)
            }

            #[inline]
            fn encode(value: &$name, out: &mut Encoder) {
                out.u8(value.0);
            }
        }
    )*};
}

constants! {
    /// A programming model, or the part of the tool that recorded a region.
    Paradigm {
        UNKNOWN = 0, USER = 1, COMPILER = 2, OPENMP = 3, MPI = 4, CUDA = 5, MEASUREMENT_SYSTEM = 6,
        PTHREAD = 7, HMPP = 8, OMPSS = 9, HARDWARE = 10, GASPI = 11, UPC = 12, SHMEM = 13,
        WINTHREAD = 14, QTTHREAD = 15, ACETHREAD = 16, TBBTHREAD = 17, OPENACC = 18, OPENCL = 19,
        MTAPI = 20, SAMPLING = 21, NONE = 22, HIP = 23, KOKKOS = 24, OPENMP_TARGET = 25
    }
    /// How a paradigm runs in parallel.
    ParadigmClass { PROCESS = 0, THREAD_FORK_JOIN = 1, THREAD_CREATE_WAIT = 2, ACCELERATOR = 3 }
    /// What a region does.
    RegionRole {
        UNKNOWN = 0, FUNCTION = 1, WRAPPER = 2, LOOP = 3, CODE = 4, PARALLEL = 5, SECTIONS = 6,
        SECTION = 7, WORKSHARE = 8, SINGLE = 9, SINGLE_SBLOCK = 10, MASTER = 11, CRITICAL = 12,
        CRITICAL_SBLOCK = 13, ATOMIC = 14, BARRIER = 15, IMPLICIT_BARRIER = 16, FLUSH = 17,
        ORDERED = 18, ORDERED_SBLOCK = 19, TASK = 20, TASK_CREATE = 21, TASK_WAIT = 22,
        COLL_ONE2ALL = 23, COLL_ALL2ONE = 24, COLL_ALL2ALL = 25, COLL_OTHER = 26, FILE_IO = 27,
        POINT2POINT = 28, RMA = 29, DATA_TRANSFER = 30, ARTIFICIAL = 31, THREAD_CREATE = 32,
        THREAD_WAIT = 33, TASK_UNTIED = 34, ALLOCATE = 35, DEALLOCATE = 36, REALLOCATE = 37,
        FILE_IO_METADATA = 38, CANCEL = 39, KERNEL = 40
    }
    /// A collective operation.
    CollectiveOp {
        BARRIER = 0, BCAST = 1, GATHER = 2, GATHERV = 3, SCATTER = 4, SCATTERV = 5, ALLGATHER = 6,
        ALLGATHERV = 7, ALLTOALL = 8, ALLTOALLV = 9, ALLTOALLW = 10, ALLREDUCE = 11, REDUCE = 12,
        REDUCE_SCATTER = 13, SCAN = 14, EXSCAN = 15, REDUCE_SCATTER_BLOCK = 16, CREATE_HANDLE = 17,
        DESTROY_HANDLE = 18, ALLOCATE = 19, DEALLOCATE = 20, CREATE_HANDLE_AND_ALLOCATE = 21,
        DESTROY_HANDLE_AND_DEALLOCATE = 22
    }
    /// What records a location's events.
    LocationType { UNKNOWN = 0, CPU_THREAD = 1, ACCELERATOR_STREAM = 2, METRIC = 3 }
    /// What a group of locations is.
    LocationGroupType { UNKNOWN = 0, PROCESS = 1, ACCELERATOR = 2 }
    /// What the members of a group are.
    GroupType {
        UNKNOWN = 0, LOCATIONS = 1, REGIONS = 2, METRIC = 3, COMM_LOCATIONS = 4, COMM_GROUP = 5,
        COMM_SELF = 6, COMM_LOCATION_GROUPS = 7
    }
    /// The level of the hardware that a system tree node stands for.
    SystemTreeDomain {
        MACHINE = 0, SHARED_MEMORY = 1, NUMA = 2, SOCKET = 3, CACHE = 4, CORE = 5, PU = 6,
        ACCELERATOR_DEVICE = 7, NETWORKING_DEVICE = 8
    }
    /// Where a counter comes from.
    MetricType { OTHER = 0, PAPI = 1, RUSAGE = 2, USER = 3 }
    /// How a counter's values relate to time.
    MetricMode {
        ACCUMULATED_START = 0, ACCUMULATED_POINT = 16, ACCUMULATED_LAST = 32, ACCUMULATED_NEXT = 48,
        ABSOLUTE_POINT = 17, ABSOLUTE_LAST = 33, ABSOLUTE_NEXT = 49, RELATIVE_POINT = 18,
        RELATIVE_LAST = 34, RELATIVE_NEXT = 50
    }
    /// When a metric class is recorded: at every enter and leave, at some, or at any time.
    MetricOccurrence { SYNCHRONOUS_STRICT = 0, SYNCHRONOUS = 1, ASYNCHRONOUS = 2 }
    /// What a metric instance describes.
    MetricScope { LOCATION = 0, LOCATION_GROUP = 1, SYSTEM_TREE_NODE = 2, GROUP = 3 }
    /// The kind of location that records a metric class.
    RecorderKind { UNKNOWN = 0, ABSTRACT = 1, CPU = 2, GPU = 3 }
    /// The base of a scaling exponent.
    Base { BINARY = 0, DECIMAL = 1 }
    /// Whether recording resumes or pauses.
    MeasurementMode { ON = 1, OFF = 2 }
    /// The type of a parameter's values.
    ParameterType { STRING = 0, INT64 = 1, UINT64 = 2 }
    /// Whether a lock is shared.
    LockType { EXCLUSIVE = 0, SHARED = 1 }
    /// What an I/O operation does.
    IoOperationMode { READ = 0, WRITE = 1, FLUSH = 2 }
    /// A kind of definition whose ids can be local to a location.
    MappingType {
        STRING = 0, ATTRIBUTE = 1, LOCATION = 2, REGION = 3, GROUP = 4, METRIC = 5, COMM = 6,
        PARAMETER = 7, RMA_WIN = 8, SOURCE_CODE_LOCATION = 9, CALLING_CONTEXT = 10,
        INTERRUPT_GENERATOR = 11, IO_FILE = 12, IO_HANDLE = 13, LOCATION_GROUP = 14
    }
    /// The type of a [`Value`](crate::Value). References are 11 plus their [`MappingType`].
    ValueType {
        NONE = 0, UINT8 = 1, UINT16 = 2, UINT32 = 3, UINT64 = 4, INT8 = 5, INT16 = 6, INT32 = 7,
        INT64 = 8, FLOAT = 9, DOUBLE = 10, STRING = 11
    }
    /// How serious a marker is.
    Severity { NONE = 0, LOW = 1, MEDIUM = 2, HIGH = 3 }
    /// What a marker applies to.
    MarkerScope {
        GLOBAL = 0, LOCATION = 1, LOCATION_GROUP = 2, SYSTEM_TREE_NODE = 3, GROUP = 4, COMM = 5
    }
}
