//! Paradigms and names, as producers spell them.

use super::openmp_directive;
use crate::Region;

/// Score-P's paradigms, and `paraver` for the states of a Paraver trace.
const KNOWN: [&str; 19] = [
    "compiler",
    "mpi",
    "openmp",
    "user",
    "measurement",
    "sampling",
    "memory",
    "libwrap",
    "shmem",
    "pthread",
    "orphan thread",
    "cuda",
    "opencl",
    "openacc",
    "io",
    "kokkos",
    "hip",
    "openmp target",
    "paraver",
];

impl Region {
    /// The paradigm without its group, taken from the name where the producer gave none.
    ///
    /// ```
    /// use cube_io::Region;
    ///
    /// assert_eq!(Region::new("hipFree", "hip:HIP_MALLOC", "deallocate").inferred_paradigm(), "hip");
    /// assert_eq!(Region::new("MPI_Send", "unknown", "unknown").inferred_paradigm(), "mpi");
    /// ```
    pub fn inferred_paradigm(&self) -> &str {
        let name = self.name.as_str();
        let given = self.paradigm.split(':').next().unwrap_or_default();
        let known = KNOWN.iter().find(|it| it.eq_ignore_ascii_case(given));
        match known.map_or(given, |known| known) {
            // EZTrace calls everything a user region.
            "user" if name.starts_with("MPI_") && self.group().is_none() => "mpi",
            "openmp" | "omp" if self.is_directive(&["target"]) => "openmp target",
            "omp" => "openmp",
            given if !is_unknown(given) => given,
            _ if name.starts_with("MPI_") => "mpi",
            _ if self.is_directive(&["target"]) => "openmp target",
            _ if openmp_directive(name).is_some() || name.starts_with("omp_") => "openmp",
            _ if name.starts_with("pthread_") => "pthread",
            _ if name.starts_with("shmem_") => "shmem",
            _ if is_call_of("cuda", name) => "cuda",
            _ if is_call_of("hip", name) => "hip",
            _ if matches!(name, "TRACE BUFFER FLUSH" | "TRACING") => "measurement",
            given => given,
        }
    }

    /// The name without the return type and the parameters, which Score-P 9 gives the functions
    /// that it wraps: `pthread_join` for `int pthread_join( pthread_t, void** )`.
    pub fn function_name(&self) -> &str {
        let head = self.name.split_once('(').map(|(head, _)| head.trim_end());
        head.and_then(|head| head.rsplit([' ', '*']).next())
            .unwrap_or(&self.name)
    }

    /// Score-P appends a region's group to its paradigm, as in `hip:HIP_KERNEL`.
    pub(super) fn group(&self) -> Option<&str> {
        self.paradigm.split_once(':').map(|(_, group)| group)
    }
}

/// Whether the producer left a paradigm or a role open.
pub(super) fn is_unknown(word: &str) -> bool {
    word.is_empty() || word.eq_ignore_ascii_case("unknown") || word.eq_ignore_ascii_case("none")
}

pub(super) fn is_known(paradigm: &str) -> bool {
    KNOWN.contains(&paradigm)
}

/// Whether a name is formed as those of an API, such as `cudaMalloc` for the prefix `cuda`.
pub(super) fn is_call_of(prefix: &str, name: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_uppercase())
            && rest
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
    })
}
