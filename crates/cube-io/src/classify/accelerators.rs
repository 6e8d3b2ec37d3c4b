//! The regions of accelerators' paradigms: kernels, calls of the runtime, and the program's ranges.

use super::paradigm::{is_call_of, is_unknown};
use super::{COMPUTATION, RegionClass, Runtime, UsefulKind};
use crate::Region;

/// What a stream does during the exclusive time of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceActivity {
    /// It computes.
    Kernel,
    /// It copies or fills memory.
    Copy,
    /// It idles or waits.
    Idle,
}

impl Region {
    pub(super) fn accelerator_class(&self, runtime: Runtime) -> RegionClass {
        match self.name.as_str() {
            "BUFFER FLUSH" => RegionClass::Overhead,
            "COMPUTE IDLE" | "GPU IDLE" => RegionClass::AcceleratorIdle,
            // The heading above the kernels takes their paradigm.
            "KERNELS" if self.is_artificial() => COMPUTATION,
            _ if self.is_kernel(runtime) => RegionClass::Useful(UsefulKind::Kernel(runtime)),
            _ if self.is_range(runtime) => COMPUTATION,
            _ => RegionClass::Runtime(runtime),
        }
    }

    /// Only Score-P 9 has a role for kernels. Before, the file or the group tells.
    fn is_kernel(&self, runtime: Runtime) -> bool {
        let mark = match runtime {
            Runtime::Cuda => "CUDA_KERNEL",
            Runtime::Hip => "HIP_KERNEL",
            Runtime::OpenCl => "OPENCL_KERNEL",
            Runtime::OpenMpTarget => return matches!(self.role.as_str(), "kernel" | "function"),
            _ => return self.role == "kernel",
        };
        self.role == "kernel" || self.file.eq_ignore_ascii_case(mark) || self.group() == Some(mark)
    }

    /// Whether the program marked it with NVTX or ROCTX. In a trace such a range has the role
    /// `function`, which early versions of Score-P also gave the calls of CUDA.
    fn is_range(&self, runtime: Runtime) -> bool {
        let prefixes: &[&str] = match runtime {
            Runtime::Cuda => &["cuda", "cu"],
            Runtime::Hip => &["hip", "__hip"],
            _ => return false,
        };
        let is_call = match self.group() {
            Some(group) => group.starts_with("HIP_"),
            None => {
                matches!(self.file.as_str(), "CUDART" | "CUDRV" | "CUDA_SYNC")
                    || prefixes.iter().any(|prefix| is_call_of(prefix, &self.name))
            }
        };
        let role = self.role.as_str();
        role == "user" || (!is_call && (matches!(role, "function" | "code") || is_unknown(role)))
    }

    /// What this region means on an accelerator's stream.
    pub fn device_activity(&self) -> DeviceActivity {
        const COPIES: [&str; 4] = ["memcpy", "memset", "targetupdate", "target update"];
        let name = self.name.to_ascii_lowercase();
        let waits = [
            "artificial",
            "barrier",
            "implicit barrier",
            "taskwait",
            "flush",
        ];
        match self.class() {
            RegionClass::Useful(UsefulKind::Kernel(_)) => DeviceActivity::Kernel,
            RegionClass::AcceleratorIdle | RegionClass::Overhead | RegionClass::NotRunning => {
                DeviceActivity::Idle
            }
            _ if self.role == "kernel" => DeviceActivity::Kernel,
            _ if self.role == "data transfer" || COPIES.iter().any(|word| name.contains(word)) => {
                DeviceActivity::Copy
            }
            _ if waits.contains(&self.role.as_str()) => DeviceActivity::Idle,
            _ => DeviceActivity::Kernel,
        }
    }
}
