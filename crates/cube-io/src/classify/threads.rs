use serde::{Deserialize, Serialize};

/// The sorts of time in the OpenMP runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OpenMpKind {
    /// A `barrier` directive.
    ExplicitBarrier,
    /// The barrier that ends a construct.
    ImplicitBarrier,
    /// Entering a `critical` section, or an `atomic` update.
    Critical,
    /// A call such as `omp_set_lock`.
    LockApi,
    /// Entering an `ordered` section.
    Ordered,
    /// A `taskwait` or `taskgroup` directive.
    Taskwait,
    /// A `flush` directive.
    Flush,
    /// Forking, joining or scheduling, where a region of role `management` records it.
    Management,
}

impl OpenMpKind {
    pub(super) fn of(name: &str, role: &str) -> Option<Self> {
        let lock_verb = (name.strip_prefix("omp_")).and_then(|rest| {
            let rest = rest.strip_suffix("_with_hint").unwrap_or(rest);
            rest.strip_suffix("_nest_lock")
                .or_else(|| rest.strip_suffix("_lock"))
        });
        Some(match role {
            // Score-P calls it a barrier, but only one thread waits there, for its tasks.
            _ if construct(name) == "taskgroup" => Self::Taskwait,
            "barrier" => Self::ExplicitBarrier,
            "implicit barrier" | "ibarrier" => Self::ImplicitBarrier,
            "critical" | "atomic" => Self::Critical,
            "ordered" => Self::Ordered,
            "taskwait" => Self::Taskwait,
            "flush" => Self::Flush,
            "management" => Self::Management,
            _ if matches!(
                lock_verb,
                Some("init" | "destroy" | "set" | "unset" | "test")
            ) =>
            {
                Self::LockApi
            }
            _ => return None,
        })
    }
}

/// The role that a name such as `!$omp implicit barrier @a.c:9` spells out.
pub(super) fn construct(name: &str) -> &str {
    let words = super::openmp_directive(name).unwrap_or_default();
    let construct = words.split(['@', '(']).next().unwrap_or_default().trim();
    if construct.starts_with("parallel") {
        "parallel"
    } else {
        construct
    }
}

/// The sorts of calls of POSIX threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PthreadKind {
    /// Creating, joining and ending threads.
    Management,
    /// A call on a mutex or another lock.
    Mutex,
    /// A call on a condition variable or a barrier.
    Condition,
}

impl PthreadKind {
    pub(super) fn of(name: &str) -> Option<Self> {
        let call = name.strip_prefix("pthread_")?;
        match call.split_once('_').unwrap_or((call, "")) {
            ("cancel" | "create" | "detach" | "exit" | "join", "") => Some(Self::Management),
            ("mutex" | "rwlock" | "spin", _) => Some(Self::Mutex),
            ("cond" | "barrier", _) => Some(Self::Condition),
            _ => None,
        }
    }
}
