//! The file calls of a focus, by operation.
//!
//! MPI-IO does its work with POSIX calls, and C's `fwrite` with `write`. Only the outermost call
//! counts, with its own bytes and with the time of all that lies inside it.

use std::collections::BTreeMap;

use compile_once::{SortedMap, descending, vec_of};
use cube_io::{CnodeId, FileCall, MetricId};
use serde::Serialize;

use super::files::{self, File, SizeClass};
use super::{Selection, counted};
use crate::error::Result;
use crate::model::{IoTimes, Key, Known, Metrics};
use crate::reduce::{Part, Term};

/// Score-P's and ours, then Scalasca's.
const BYTES: [[&str; 2]; 2] = [
    ["io_bytes_read", "mpi_file_bytes_read"],
    ["io_bytes_written", "mpi_file_bytes_written"],
];
const NO_BYTES: &str = "the measurement holds no sizes of these calls";

/// The file calls of a focus. Each list has the longest time first, but that by size.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Io {
    /// By function.
    pub operations: Vec<Operation>,
    /// By file, or empty if no file is named.
    pub files: Vec<File>,
    /// The reads and writes by size, the smallest first, or empty without a trace.
    pub sizes: Vec<SizeClass>,
    /// Why `files` or `sizes` is empty, under that name.
    pub unavailable: BTreeMap<&'static str, &'static str>,
}

/// The calls of one function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Operation {
    /// Such as `MPI_File_write_all` or `fopen`.
    pub name: String,
    /// `read`, `write` or `management`; or `completion` for a call such as `MPI_Wait`, in which
    /// the bytes of non-blocking ones arrive.
    pub kind: &'static str,
    /// What they come to.
    #[serde(flatten)]
    pub calls: Calls,
    /// The longest time of one thread in them.
    pub longest_time: Option<f64>,
}

/// Some calls of all threads together. `None` is what the measurement does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calls {
    /// How many there are.
    pub count: Option<u64>,
    /// Their seconds.
    pub time: Option<f64>,
    /// What they read and wrote.
    pub bytes: Option<u64>,
    /// The part of that which was read.
    pub bytes_read: Option<u64>,
    /// The part that was written.
    pub bytes_written: Option<u64>,
    /// `bytes` over `count`.
    pub mean_size: Option<f64>,
    /// `bytes` over `time`: the rate of one thread while it is in them. A non-blocking call has none.
    pub bandwidth: Option<f64>,
}

/// Calls, seconds, bytes read and bytes written, as in [`cube_io::FileAmount`].
pub(super) type Amounts = [f64; 4];

impl Calls {
    pub(super) fn new([count, time, read, written]: Amounts, is_blocking: bool) -> Self {
        let whole = |value: f64| value.round() as u64;
        let count = Some(count).filter(|&count| count >= 0.5);
        let bytes = Some(read + written).filter(|&bytes| bytes >= 0.5);
        let over = |divisor: f64| Some(bytes? / divisor).filter(|it| it.is_finite());
        Self {
            count: count.map(whole),
            time: Some(time).filter(|&time| time > 0.0 || (time == 0.0 && count.is_some())),
            bytes: bytes.map(whole),
            bytes_read: bytes.map(|_| whole(read)),
            bytes_written: bytes.map(|_| whole(written)),
            mean_size: count.and_then(over),
            bandwidth: over(time).filter(|_| is_blocking),
        }
    }
}

/// The outermost calls of one function.
#[derive(Default)]
pub(super) struct Function {
    /// `None` for one that only completes.
    pub call: Option<FileCall>,
    pub is_blocking: bool,
    pub heads: Vec<Term>,
    /// The call paths whose time is theirs.
    timed: Vec<Term>,
    pub amounts: Amounts,
}

impl Io {
    pub(super) fn of(focus: &Selection, metrics: &mut Metrics) -> Result<Option<Self>> {
        let (reducer, team, gaps) = (focus.reducer, focus.team, &focus.times.gaps);
        let bytes = BYTES.map(|names| names.into_iter().find_map(|name| focus.metric(name)));
        let mut functions = functions(focus, bytes)?.into_vec();
        let mut times = IoTimes {
            threads: team.threads() as f64,
            useful: focus.sums.total(team, Part::USEFUL),
            data: 0.0,
            management: 0.0,
            longest: Known::new(0.0).unless(gaps.single_threads.as_deref()),
        };
        let mut operations = Vec::new();
        for &mut (name, ref mut function) in &mut functions {
            let sums = reducer.time_sums(&function.timed)?;
            let (time, longest) = (sums.total(team, Part::ALL), sums.longest(team, Part::ALL));
            let total = |id: Option<_>| id.map_or(Ok(0.0), |id| focus.total(id, &function.heads));
            let count = total(reducer.metrics.visits.filter(|_| function.call.is_some()))?;
            let mut amounts = [count, time, total(bytes[0])?, total(bytes[1])?];
            if amounts.iter().all(|&amount| amount < 1e-12) {
                continue;
            }
            times.useful = (times.useful - sums.total(team, Part::USEFUL)).max(0.0);
            times.longest = times.longest + Known::new(longest);
            match function.call {
                Some(FileCall::Manage) => times.management += time,
                _ => times.data += time,
            }
            if gaps.seconds.is_some() {
                amounts[1] = f64::NAN;
            }
            function.amounts = amounts;
            let calls = Calls::new(amounts, function.is_blocking);
            let operation = Operation {
                name: name.into(),
                kind: match function.call {
                    Some(FileCall::Read) => "read",
                    Some(FileCall::Write) => "write",
                    Some(FileCall::Manage) => "management",
                    None => "completion",
                },
                calls,
                longest_time: (calls.time.and(Some(longest))).filter(|_| !team.is_condensed()),
            };
            operations.push((operation, time));
        }
        if operations.is_empty() {
            return Ok(None);
        }
        metrics.set(times.efficiencies());
        let seconds = Known::new(times.data + times.management).unless(gaps.seconds.as_deref());
        metrics.set([(Key::IoTime, seconds)]);
        let functions = vec_of(functions.into_iter().map(|it| it.1));
        let ways = [
            (Key::IoBytesRead, FileCall::Read),
            (Key::IoBytesWritten, FileCall::Write),
        ];
        for (at, (key, call)) in (2..).zip(ways) {
            let bytes: f64 = functions.iter().map(|it| it.amounts[at]).sum();
            let is_called = |it: &Function| it.call == Some(call) && it.amounts != [0.0; 4];
            let is_known = bytes > 0.0 || !functions.iter().any(is_called);
            metrics.insert(key, counted(is_known.then_some(bytes).ok_or(NO_BYTES)));
        }
        let mut io = Self {
            operations: vec_of(descending(operations, |it| it.1).into_iter().map(|it| it.0)),
            files: Vec::new(),
            sizes: Vec::new(),
            unavailable: BTreeMap::new(),
        };
        files::add(focus, &functions, &mut io)?;
        Ok(Some(io))
    }
}

/// The outermost calls of the focus, by their names.
fn functions<'a>(
    focus: &Selection<'a>,
    bytes: [Option<MetricId>; 2],
) -> Result<SortedMap<&'a str, Function>> {
    let (reducer, definitions) = (focus.reducer, focus.reducer.definitions());
    let call = |id: CnodeId| definitions.region_of(id).file_call(reducer.paths[id].class);
    let mut functions = SortedMap::<_, Function>::new();
    if !focus.own_terms().any(|term| call(term.cnode).is_some()) {
        return Ok(functions);
    }
    let moved = bytes
        .into_iter()
        .flatten()
        .map(|metric| reducer.team_sums(metric, focus.team));
    let moved = moved.collect::<Result<Vec<_>>>()?;
    let completes = |id: CnodeId| {
        reducer.paths[id].class.is_mpi() && moved.iter().any(|bytes| bytes[id.index()] > 0.0)
    };
    let mut heads: Vec<Option<CnodeId>> = vec![None; definitions.cnodes.len()];
    for term in focus.own_terms() {
        let id = term.cnode;
        let above = definitions[id]
            .parent
            .and_then(|parent| heads[parent.index()]);
        let Some(head) = above.or((call(id).is_some() || completes(id)).then_some(id)) else {
            continue;
        };
        heads[id.index()] = Some(head);
        let name = definitions.region_of(head).function_name();
        let function = functions.entry(name).or_default();
        if head == id {
            function.call = call(id);
            function.is_blocking = function.call.is_some() && is_blocking(name);
            function.heads.push(term);
        }
        // A call that completes may also wait for messages.
        let is_in_a_call = function.call.is_some() || call(id).is_some();
        if is_in_a_call && reducer.paths[id].part != Part::Flush {
            function.timed.push(term);
        }
    }
    Ok(functions)
}

/// Whether the data moves while a thread is in this function.
fn is_blocking(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let marks = ["_iread", "_iwrite", "_begin", "_end", "aio_", "lio_"];
    !marks.iter().any(|mark| name.contains(mark))
}
