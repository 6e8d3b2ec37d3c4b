use std::ops::ControlFlow;
use std::path::Path;

use compile_once::{distinct, vec_of};
use cube_io::Progress;
use prv_lite::{Record, Trace};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Content, report, unless_empty};
use crate::error::Result;
use crate::warning::{Warning, WarningKind};

/// What a Paraver trace holds. A number without a comment counts what it is named for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct ParaverInfo {
    pub date: Option<String>,
    /// In bytes.
    pub size: u64,
    /// In seconds.
    pub duration: f64,
    /// If it was cut from a longer trace, its first and last second there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<[f64; 2]>,
    pub applications: usize,
    pub processes: usize,
    pub threads: usize,
    pub communicators: usize,
    pub states: u64,
    pub events: u64,
    pub messages: u64,
    pub event_counts: Vec<EventTypeCount>,
}

/// The events of one type in a Paraver trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EventTypeCount {
    /// The type's number.
    pub event: String,
    /// How many there are.
    pub count: u64,
    /// Its name in the `.pcf`.
    pub label: Option<String>,
}

pub(super) fn describe(path: &Path, progress: &Progress) -> Result<(Content, Vec<Warning>)> {
    let trace = Trace::open(path)?;
    let (header, labels) = (trace.header(), trace.labels());
    let (mut states, mut messages, mut types) = (0u64, 0u64, FxHashMap::<u64, u64>::default());
    let (mut records, mut time) = (0u64, 0);
    let read = trace.for_each(|record| {
        match record {
            Record::State(it) => (states, time) = (states + 1, it.begin),
            Record::Events(it) => {
                (it.pairs.iter()).for_each(|pair| *types.entry(pair.0).or_default() += 1);
            }
            _ => messages += 1,
        }
        records += 1;
        match (records % (1 << 16) == 1).then(|| report(progress, time, header.end)) {
            Some(Err(cancelled)) => ControlFlow::Break(cancelled),
            _ => ControlFlow::Continue(()),
        }
    });
    let mut warnings = Vec::new();
    match read {
        Err(error) if error.is_incomplete() => warnings
            .push(WarningKind::Incomplete.serious(format!("{error}; the counts are too low"))),
        other => other?.map_or(Ok(()), Err)?,
    }
    if states == 0 {
        warnings.push(WarningKind::Trace.caution(format!(
            "{}: the trace has no states, so it gives no efficiencies",
            path.display()
        )));
    }
    let in_seconds = |time: u64| time as f64 / header.unit.per_second() as f64;
    let counts = distinct(&types)
        .into_iter()
        .map(|(&of_type, &count)| EventTypeCount {
            event: of_type.to_string(),
            count,
            label: labels.event_type(of_type).map(Into::into),
        });
    let info = ParaverInfo {
        date: unless_empty(&header.date),
        size: trace.size(),
        duration: in_seconds(header.end),
        cut: header.cut().map(|cut| [cut.begin, cut.end].map(in_seconds)),
        applications: header.applications.len(),
        processes: header.applications.iter().map(Vec::len).sum(),
        threads: header.threads().count(),
        communicators: header.communicators.len() + header.inter_communicators.len(),
        states,
        events: types.values().sum(),
        messages,
        event_counts: vec_of(counts),
    };
    Ok((Content::Paraver(info), warnings))
}
