use serde::{Deserialize, Serialize};

use crate::Region;

const START_UP: &str = "START-UP";
const SHUT_DOWN: &str = "SHUT-DOWN";

impl Region {
    /// The role of a test or a probe that also holds the failed ones before it, so that it waits
    /// as the blocking call would.
    pub const POLLING: &str = "polling";

    /// Seconds between two tests below which there is no room for real work.
    pub const POLLING_GAP: f64 = 5e-6;

    /// Calls of which a trace does not say whom they waited for may take one part in this many of
    /// the runtime, as they then move no efficiency by more.
    pub const UNRECORDED_PART: u64 = 100;

    /// The artificial region around all that a process does until `MPI_Init` ends.
    pub fn start_up() -> Self {
        Self::new(START_UP, "measurement", "artificial")
    }

    /// The one around all from the beginning of `MPI_Finalize`.
    pub fn shut_down() -> Self {
        Self::new(SHUT_DOWN, "measurement", "artificial")
    }

    /// Whether it is [`start_up`](Self::start_up) or [`shut_down`](Self::shut_down).
    pub fn is_start_up_or_shut_down(&self) -> bool {
        self.role == "artificial" && [START_UP, SHUT_DOWN].contains(&self.name.as_str())
    }
}

/// The name of an MPI call, whichever binding and producer spelled it.
///
/// ```
/// use cube_io::MpiName;
///
/// for name in ["MPI_Testany", "mpi_testany_", "MPI_TESTANY", "MPI_Testany()"] {
///     assert_eq!(MpiName::of(name).as_str(), "testany");
/// }
/// assert_eq!(MpiName::of("MPI_Send_c").as_str(), "send");
/// assert!(MpiName::of("MPI_Iprobe").polls() && !MpiName::of("MPI_Test_cancelled").polls());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MpiName(String);

impl MpiName {
    /// Reads the name of a region.
    pub fn of(name: &str) -> Self {
        // TAU adds an argument list, Fortran underscores, and MPI 4 a suffix for large counts.
        let name = name
            .split(['(', ' '])
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let call = name
            .strip_prefix("mpi_")
            .unwrap_or(&name)
            .trim_end_matches('_');
        Self(call.strip_suffix("_c").unwrap_or(call).into())
    }

    /// In lower case and without `MPI_`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is `MPI_Test` or a variant for several requests.
    pub fn tests_requests(&self) -> bool {
        matches!(self.as_str(), "test" | "testall" | "testany" | "testsome")
    }

    /// Whether it asks if something has happened and returns at once: a test, or such a probe.
    pub fn polls(&self) -> bool {
        let others = [
            "iprobe",
            "improbe",
            "win_test",
            "parrived",
            "request_get_status",
        ];
        self.tests_requests() || others.contains(&self.as_str())
    }
}

/// The sorts of MPI calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MpiKind {
    /// `MPI_Init`, `MPI_Init_thread` and `MPI_Session_init`.
    Init,
    /// `MPI_Finalize` and `MPI_Session_finalize`.
    Finalize,
    /// Questions about start-up, such as `MPI_Initialized`.
    StartupQuery,
    /// Making, freeing and asking about communicators and topologies.
    Communicator,
    /// Opening, closing and positioning files.
    FileManagement,
    /// Making, freeing and asking about windows.
    WindowManagement,
    /// Sending, receiving and probing.
    PointToPoint,
    /// `MPI_Start` and `MPI_Startall`.
    RequestStart,
    /// `MPI_Wait`, `MPI_Test` and their variants.
    RequestWait,
    /// Cancelling, freeing and asking about a request.
    RequestManagement,
    /// A collective that moves data.
    Collective,
    /// `MPI_Barrier` and `MPI_Ibarrier`.
    Barrier,
    /// Putting, getting and accumulating.
    Rma,
    /// Fences, and post, start, complete and wait.
    RmaActiveSync,
    /// Locking and flushing windows.
    RmaPassiveSync,
    /// Reading or writing a file alone.
    FileIndividual,
    /// Reading or writing a file together.
    FileCollective,
    /// Anything else, such as making a datatype.
    Other,
}

impl MpiKind {
    /// Whether it reads or writes a file, which is Cube's `mpi_io`.
    pub fn is_file_io(self) -> bool {
        matches!(self, Self::FileIndividual | Self::FileCollective)
    }

    /// Whether it reads, writes, opens, closes or positions a file. No network makes that faster.
    pub fn uses_files(self) -> bool {
        self.is_file_io() || self == Self::FileManagement
    }

    pub(super) fn of(name: &str, role: &str) -> Self {
        let call = MpiName::of(name);
        Self::by_name(&call).unwrap_or_else(|| match role {
            "point2point" => Self::PointToPoint,
            "barrier" => Self::Barrier,
            "one2all" | "all2one" | "all2all" | "other collective" => Self::Collective,
            "rma" | "atomic" => Self::Rma,
            _ => Self::communication(call.as_str()),
        })
    }

    /// The calls that no role tells apart.
    fn by_name(name: &MpiName) -> Option<Self> {
        let call = name.as_str();
        let (family, verb) = call.split_once('_').unwrap_or((call, ""));
        Some(match (family, verb) {
            (_, verb)
                if verb.contains("errhandler")
                    || verb.ends_with("c2f")
                    || verb.ends_with("f2c") =>
            {
                Self::Other
            }
            ("init", _) | ("session", "init") => Self::Init,
            ("finalize", _) | ("session", "finalize") => Self::Finalize,
            ("initialized" | "finalized" | "session", _) => Self::StartupQuery,
            (
                "comm" | "intercomm" | "cart" | "cartdim" | "graph" | "graphdims" | "dist" | "dims"
                | "topo",
                _,
            )
            | ("open" | "close", "port")
            | ("lookup" | "publish" | "unpublish", "name") => Self::Communicator,
            ("file", verb) if !(verb.contains("read") || verb.contains("write")) => {
                Self::FileManagement
            }
            ("file", verb) if verb.contains("_all") || verb.contains("_ordered") => {
                Self::FileCollective
            }
            ("file", _) => Self::FileIndividual,
            ("register", "datarep") => Self::FileManagement,
            ("win", "complete" | "fence" | "post" | "start" | "test" | "wait") => {
                Self::RmaActiveSync
            }
            ("win", verb)
                if verb == "sync" || verb.contains("lock") || verb.starts_with("flush") =>
            {
                Self::RmaPassiveSync
            }
            ("win", _) => Self::WindowManagement,
            ("start" | "startall", "") => Self::RequestStart,
            ("wait" | "waitall" | "waitany" | "waitsome", "") => Self::RequestWait,
            _ if name.tests_requests() => Self::RequestWait,
            ("cancel" | "request", _) | ("test", "cancelled") => Self::RequestManagement,
            _ => return None,
        })
    }

    /// Communication calls of producers that give no role.
    fn communication(call: &str) -> Self {
        let call = call.strip_suffix("_init").unwrap_or(call);
        let blocking = call.strip_prefix('i').unwrap_or(call);
        match blocking.strip_prefix("neighbor_").unwrap_or(blocking) {
            "send" | "bsend" | "rsend" | "ssend" | "psend" | "recv" | "mrecv" | "precv"
            | "sendrecv" | "sendrecv_replace" | "probe" | "mprobe" => Self::PointToPoint,
            "barrier" => Self::Barrier,
            "bcast"
            | "gather"
            | "gatherv"
            | "scatter"
            | "scatterv"
            | "reduce"
            | "allreduce"
            | "allgather"
            | "allgatherv"
            | "alltoall"
            | "alltoallv"
            | "alltoallw"
            | "reduce_scatter"
            | "reduce_scatter_block"
            | "scan"
            | "exscan" => Self::Collective,
            "put" | "rput" | "get" | "rget" | "accumulate" | "raccumulate" | "get_accumulate"
            | "rget_accumulate" | "fetch_and_op" | "compare_and_swap" => Self::Rma,
            _ => Self::Other,
        }
    }
}
