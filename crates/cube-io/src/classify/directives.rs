//! The regions that are named after a compiler directive, such as `!$omp for @heat.c:36`.

use crate::Region;

/// What follows `!$omp` in a region's name, if it is that of an OpenMP construct.
///
/// ```
/// assert_eq!(cube_io::openmp_directive("!$omp for @heat.c:36"), Some("for @heat.c:36"));
/// assert_eq!(cube_io::openmp_directive("omp_set_lock"), None);
/// ```
pub fn openmp_directive(name: &str) -> Option<&str> {
    name.strip_prefix("!$omp ")
}

/// Whether a region's name is that of a construct of OpenMP, OpenACC or the like, and no function's.
pub fn is_construct(name: &str) -> bool {
    name.starts_with("!$")
}

impl Region {
    /// Whether it is an OpenMP loop.
    pub fn is_openmp_loop(&self) -> bool {
        self.is_directive(&["for", "do", "loop"])
    }

    /// Whether it is an OpenMP construct that one thread of a team runs alone.
    pub fn is_for_one_thread(&self) -> bool {
        self.is_directive(&["single", "master", "masked"])
    }

    pub(crate) fn is_directive(&self, starts: &[&str]) -> bool {
        openmp_directive(&self.name)
            .is_some_and(|it| starts.iter().any(|start| it.starts_with(start)))
    }
}
