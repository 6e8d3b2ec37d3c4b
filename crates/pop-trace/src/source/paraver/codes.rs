//! The numbers that Extrae gives to states and event types.

use std::ops::RangeInclusive;

pub(crate) const IDLE: u32 = 0;
pub(crate) const RUNNING: u32 = 1;
pub(crate) const NOT_CREATED: u32 = 2;
pub(crate) const WAITING_FOR_MESSAGE: u32 = 3;
pub(crate) const BLOCKING_SEND: u32 = 4;
pub(crate) const SYNCHRONISATION: u32 = 5;
pub(crate) const PROBE: u32 = 6;
pub(crate) const FORK_JOIN: u32 = 7;
pub(crate) const WAIT: u32 = 8;
pub(crate) const IMMEDIATE_SEND: u32 = 10;
pub(crate) const IMMEDIATE_RECEIVE: u32 = 11;
pub(crate) const IO: u32 = 12;
pub(crate) const GROUP_COMMUNICATION: u32 = 13;
pub(crate) const TRACING_DISABLED: u32 = 14;
pub(crate) const OTHERS: u32 = 15;
pub(crate) const SEND_RECEIVE: u32 = 16;
pub(crate) const MEMORY_TRANSFER: u32 = 17;
/// No states of Extrae's: the parts of a gap between two bursts.
pub(crate) const SHORT_COMPUTATIONS: u32 = u32::MAX - 1;
pub(crate) const MPI_BETWEEN_BURSTS: u32 = u32::MAX;

/// By state.
#[rustfmt::skip]
pub(crate) const STATE_NAMES: [&str; 34] = [
    "Idle", "Running", "Not created", "Waiting a message", "Blocking Send", "Synchronization",
    "Test/Probe", "Scheduling and Fork/Join", "Wait/WaitAll", "Blocked", "Immediate Send",
    "Immediate Receive", "I/O", "Group Communication", "Tracing Disabled", "Others",
    "Send Receive", "Memory transfer", "Profiling", "On-line analysis", "Remote memory access",
    "Atomic memory operation", "Memory ordering operation", "Distributed locking", "Overhead",
    "One-sided op", "Startup latency", "Waiting links", "Data copy", "RTT", "Allocating memory",
    "Freeing memory", "Configuring accelerator", "Stream Registration",
];

/// By depth in the stack, innermost first.
pub(crate) const SAMPLED_FUNCTIONS: RangeInclusive<u64> = 30_000_000..=30_000_099;
pub(crate) const APPLICATION: u64 = 40_000_001;
pub(crate) const TRACER_START: u64 = 40_000_002;
pub(crate) const FLUSH: u64 = 40_000_003;
pub(crate) const IO_CALL: u64 = 40_000_004;
/// Its values for `close` and `fclose`.
pub(crate) const IO_CLOSE: [u64; 2] = [14, 15];
pub(crate) const IO_DESCRIPTOR: u64 = 40_000_010;
pub(crate) const IO_BYTES: u64 = 40_000_011;
pub(crate) const TRACING: u64 = 40_000_012;
pub(crate) const IO_DESCRIPTOR_KIND: u64 = 40_000_013;
pub(crate) const TRACING_MODE: u64 = 40_000_018;
pub(crate) const BURST_MODE: u64 = 2;
pub(crate) const IO_FILE_NAME: u64 = 40_000_059;
pub(crate) const COUNTER_SET: u64 = 41_999_999;

pub(crate) const MPI_POINT_TO_POINT: u64 = 50_000_001;
pub(crate) const MPI_COLLECTIVE: u64 = 50_000_002;
pub(crate) const MPI_OTHER: u64 = 50_000_003;
pub(crate) const MPI_ONE_SIDED: u64 = 50_000_004;
pub(crate) const MPI_IO: u64 = 50_000_005;
/// Values of [`MPI_OTHER`].
pub(crate) const INIT: u64 = 31;
pub(crate) const FINALIZE: u64 = 32;
pub(crate) const COLLECTIVE_SENT: u64 = 50_100_001;
pub(crate) const COLLECTIVE_RECEIVED: u64 = 50_100_002;
pub(crate) const COLLECTIVE_IS_ROOT: u64 = 50_100_003;
pub(crate) const COLLECTIVE_COMMUNICATOR: u64 = 50_100_004;
/// As a communicator, it says that the call has no partners in the trace.
pub(crate) const NO_COMMUNICATOR: u64 = 0;

pub(crate) const PARALLEL: u64 = 60_000_001;
pub(crate) const BARRIER: u64 = 60_000_005;
pub(crate) const NAMED_LOCK: u64 = 60_000_006;
pub(crate) const UNNAMED_LOCK: u64 = 60_000_007;
pub(crate) const LOCK_ASKING: u64 = 3;
pub(crate) const LOCK_RELEASING: u64 = 5;
/// The end of a worksharing construct, where this value says that the threads wait.
pub(crate) const JOIN: u64 = 60_000_016;
pub(crate) const JOIN_WAITING: u64 = 1;
pub(crate) const OUTLINED_FUNCTION: u64 = 60_000_018;
pub(crate) const USER_FUNCTION: u64 = 60_000_019;
pub(crate) const PTHREAD_FUNCTION: u64 = 60_000_020;
pub(crate) const TASKWAIT: u64 = 60_000_022;
pub(crate) const TASK_FUNCTION: u64 = 60_000_023;
pub(crate) const TASK_CREATION: u64 = 60_000_024;
pub(crate) const TASKGROUP: u64 = 60_000_025;
pub(crate) const ORDERED: u64 = 60_000_033;
pub(crate) const TARGET: u64 = 60_000_034;
pub(crate) const TASKYIELD: u64 = 60_000_035;
/// The tag of the lines from the creation of a task to its execution.
pub(crate) const TASK_LINE_TAG: u64 = 60_000_000;

/// Recent Extrae has a second numbering for OpenMP.
pub(crate) const NEW_PARALLEL: u64 = 60_002;
pub(crate) const NEW_SYNCHRONISATION: u64 = 60_004;
pub(crate) const NEW_LOCK: u64 = 60_005;
pub(crate) const NEW_LOCK_ASKING: u64 = 38;
pub(crate) const NEW_LOCK_RELEASING: u64 = 40;
pub(crate) const NEW_TARGET: u64 = 60_010;
pub(crate) const NEW_OUTLINED_FUNCTION: u64 = 60_012;
pub(crate) const NEW_TASK_CREATION: u64 = 60_015;
pub(crate) const NEW_TASK_FUNCTION: u64 = 60_018;

/// What accelerators' streams record, in Extrae 5. The types of HIP lie [`CUDA_TO_HIP`] higher.
pub(crate) const CUDA_CALL: u64 = 63_000_000;
pub(crate) const CUDA_COPY: u64 = 63_000_001;
pub(crate) const CUDA_BYTES: u64 = 63_000_004;
pub(crate) const CUDA_KERNEL: u64 = 63_000_006;
pub(crate) const CUDA_TO_HIP: u64 = 500_000;

/// Added to the type of a function, it gives the type of that function's source line.
pub(crate) const TO_SOURCE_LINE: u64 = 100;

/// The type of the source line that goes with the type of a function.
pub(crate) fn line_type(function_type: u64) -> u64 {
    function_type.saturating_add(match function_type {
        NEW_OUTLINED_FUNCTION | NEW_TASK_CREATION | NEW_TASK_FUNCTION => 1,
        caller if CALLERS.contains(&caller) => TO_CALLER_LINE,
        _ => TO_SOURCE_LINE,
    })
}

/// The functions and lines that led to a call.
pub(crate) const CALLERS: RangeInclusive<u64> = 70_000_000..=80_000_999;

/// Added to the type of a caller, it gives the type of its line.
pub(crate) const TO_CALLER_LINE: u64 = 10_000_000;

pub(crate) const NATIVE_COUNTERS: u64 = 44_000_000;

/// The PAPI presets that need no `.pcf` to be known.
pub(crate) const PRESET_COUNTERS: [(u64, &str); 9] = [
    (42_000_000, "PAPI_L1_DCM"),
    (42_000_002, "PAPI_L2_DCM"),
    (42_000_008, "PAPI_L3_TCM"),
    (42_000_046, "PAPI_BR_MSP"),
    (42_000_050, "PAPI_TOT_INS"),
    (42_000_055, "PAPI_BR_INS"),
    (42_000_057, "PAPI_RES_STL"),
    (42_000_059, "PAPI_TOT_CYC"),
    (42_000_107, "PAPI_REF_CYC"),
];

/// Presets, native counters and uncore counters. A million higher lie their running totals.
#[inline]
pub(crate) fn is_counter(event_type: u64) -> bool {
    matches!(event_type, 42_000_000..43_000_000 | 44_000_000..45_000_000 | 46_000_000..47_000_000)
}
