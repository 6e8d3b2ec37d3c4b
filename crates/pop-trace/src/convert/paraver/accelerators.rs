//! Extrae's event types and values for accelerators.

use cube_io::{Region, Runtime};

use super::vocabulary::OWN_VALUES;
use crate::source::Direction;
use crate::source::paraver::codes::*;

const ALLOCATING: u32 = 30;
pub(super) const CONFIGURING: u32 = 32;

/// An event type and its label.
pub(super) type EventType = (u64, &'static str);

/// The event types of one runtime.
pub(super) struct Api {
    /// What the names of its calls begin with.
    prefix: &'static str,
    /// Without the prefix, by their value from 1.
    calls: &'static [&'static str],
    call: EventType,
    pub kernel: EventType,
    pub copy: EventType,
    pub bytes: EventType,
}

const CUDA: Api = Api {
    prefix: "cuda",
    calls: &CUDA_CALLS,
    call: (63_000_000, "CUDA library call"),
    kernel: (63_000_006, "CUDA kernel execution"),
    copy: (63_000_001, "CUDA memory transfer"),
    bytes: (63_000_004, "CUDA Dynamic memory size"),
};
const HIP: Api = Api {
    prefix: "hip",
    calls: &CUDA_CALLS,
    call: (63_500_000, "HIP library call"),
    kernel: (63_500_006, "HIP kernel execution"),
    copy: (63_500_001, "HIP memory transfer"),
    bytes: (63_500_004, "HIP Dynamic memory size"),
};
const OPENCL: Api = Api {
    prefix: "cl",
    calls: &OPENCL_CALLS,
    call: (64_000_000, "Host OpenCL call"),
    kernel: (64_200_000, "OpenCL kernel name"),
    copy: (64_100_000, "Accelerator OpenCL call"),
    bytes: (64_099_999, "OpenCL transfer size"),
};
const OPENACC: EventType = (66_000_000, "OpenACC");
const OPENACC_DATA: EventType = (66_000_001, "OpenACC Data");
const OPENACC_LAUNCH: EventType = (66_000_002, "OpenACC Launch");

#[rustfmt::skip]
const CUDA_CALLS: [&str; 32] = [
    "Launch", "ConfigureCall", "Memcpy", "DeviceSynchronize", "StreamSynchronize",
    "StreamCreate", "MemcpyAsync", "DeviceReset", "ThreadExit", "StreamDestroy", "Malloc",
    "MallocPitch", "Free", "MallocArray", "FreeArray", "MallocHost", "FreeHost", "HostAlloc",
    "MemcpyToArray", "MemcpyFromArray", "MemcpyArrayToArray", "MemcpyToSymbol",
    "MemcpyFromSymbol", "MemcpyToArrayAsync", "MemcpyFromArrayAsync", "MemcpyToSymbolAsync",
    "MemcpyFromSymbolAsync", "Memset", "MemsetAsync", "EventRecord", "EventSynchronize",
    "StreamWaitEvent",
];

#[rustfmt::skip]
const OPENCL_CALLS: [&str; 48] = [
    "CreateBuffer", "CreateCommandQueue", "CreateContext", "CreateContextFromType",
    "CreateSubBuffer", "CreateKernel", "CreateKernelsInProgram", "SetKernelArg",
    "CreateProgramWithSource", "CreateProgramWithBinary", "CreateProgramWithBuiltInKernels",
    "EnqueueFillBuffer", "EnqueueCopyBuffer", "EnqueueCopyBufferRect", "EnqueueNDRangeKernel",
    "EnqueueTask", "EnqueueNativeKernel", "EnqueueReadBuffer", "EnqueueReadBufferRect",
    "EnqueueWriteBuffer", "EnqueueWriteBufferRect", "BuildProgram", "CompileProgram",
    "LinkProgram", "Finish", "Flush", "WaitForEvents", "EnqueueMarkerWithWaitList",
    "EnqueueBarrierWithWaitList", "EnqueueMapBuffer", "EnqueueUnmapMemObject",
    "EnqueueMigrateMemObjects", "EnqueueMarker", "EnqueueBarrier", "RetainCommandQueue",
    "ReleaseCommandQueue", "RetainContext", "ReleaseContext", "RetainDevice", "ReleaseDevice",
    "RetainEvent", "ReleaseEvent", "RetainKernel", "ReleaseKernel", "RetainMemObject",
    "ReleaseMemObject", "RetainProgram", "ReleaseProgram",
];

impl Api {
    /// Extrae sees the devices of other paradigms through CUDA.
    pub fn of(paradigm: &str) -> &'static Self {
        match paradigm {
            "hip" => &HIP,
            "opencl" => &OPENCL,
            _ => &CUDA,
        }
    }

    fn value_of(&self, name: &str) -> Option<u64> {
        let name = match name.strip_prefix(self.prefix)? {
            "LaunchKernel" => "Launch",
            name => name,
        };
        let mut values = (1..).zip(self.calls);
        values.find_map(|(value, call)| (*call == name).then_some(value))
    }

    /// The value and the label of a copy on a stream. Extrae has one value for all directions of
    /// CUDA and HIP, which is taken where the direction is not known.
    pub fn copy_value(&self, direction: Option<Direction>) -> (u64, String) {
        let (number, words, command) = match direction {
            Some(Direction::ToDevice) => (1, " HtoD", "clEnqueueWriteBuffer"),
            Some(Direction::ToHost) => (2, " DtoH", "clEnqueueReadBuffer"),
            Some(Direction::BetweenDevices) => (3, " DtoD", "clEnqueueCopyBuffer"),
            None => (0, "", "clEnqueueMigrateMemObjects"),
        };
        let name = match self.prefix == OPENCL.prefix {
            true => command.into(),
            false => format!("{}Memcpy{words}", self.prefix),
        };
        (self.value_of(&name).unwrap_or(OWN_VALUES + number), name)
    }
}

/// The event type of a host's call, with Extrae's value and the call's name if it has a value.
pub(super) fn call(region: &Region, runtime: Runtime) -> (EventType, Option<(u64, &str)>) {
    let name = region.function_name();
    if matches!(runtime, Runtime::Cuda | Runtime::Hip | Runtime::OpenCl) {
        let api = Api::of(region.inferred_paradigm());
        return (api.call, api.value_of(name).map(|value| (value, name)));
    }
    let construct = name.split('@').next().unwrap_or(name);
    let (of_type, value) = match construct {
        "acc_upload" => (OPENACC_DATA, 1),
        "acc_download" => (OPENACC_DATA, 2),
        "acc_launch_kernel" => (OPENACC_LAUNCH, 7),
        "acc_init" => (OPENACC, 8),
        "acc_shutdown" => (OPENACC, 9),
        "acc_data_enter" => (OPENACC, 10),
        "acc_data_exit" => (OPENACC, 11),
        "acc_update" => (OPENACC, 12),
        "acc_compute" => (OPENACC, 13),
        "acc_wait" => (OPENACC, 14),
        // Nothing is closer to OpenMP's target constructs and Kokkos's copies.
        _ => return (OPENACC, None),
    };
    (of_type, Some((value, construct)))
}

/// The host's state during a call.
pub(super) fn state_of(region: &Region) -> u32 {
    const STATES: [(&[&str], u32); 4] = [
        (
            &["synchronize", "wait", "finish", "barrier"],
            SYNCHRONISATION,
        ),
        (
            &[
                "memcpy",
                "memset",
                "upload",
                "download",
                "update",
                "enqueueread",
                "enqueuewrite",
            ],
            MEMORY_TRANSFER,
        ),
        (&["alloc", "free", "acc_data"], ALLOCATING),
        (&["launch", "configure", "acc_compute"], CONFIGURING),
    ];
    let name = region.function_name().to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or_default();
    let found = (STATES.iter()).find(|(words, _)| words.iter().any(|word| name.contains(word)));
    found.map_or(OTHERS, |found| found.1)
}
