//! The faults that each location meets, and their sum over all locations.

use compile_once::{Order, distinct, vec_of};
use cube_io::{Message, Remedy, message};
use pop_feedback::numbers::{Rounding, duration};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{NodeId, PathTree, Severities};
use crate::source::{Layout, RegionId, Ticks};
use crate::{Diagnostic, DiagnosticKind};

/// A call path is named by this many of its last regions.
const NAMED_REGIONS: usize = 3;

/// The faults of one location.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Faults(Vec<Fault>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fault {
    kind: DiagnosticKind,
    count: u64,
    /// The size of the worst case, for kinds that have one.
    worst: Ticks,
    /// The earliest case, for kinds that happen at some time.
    first: Option<Case>,
    /// The counters of all cases.
    counters: FxHashSet<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Case {
    time: Ticks,
    node: NodeId,
    subject: Subject,
}

/// What a fault is about, besides its time and call path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Subject {
    None,
    /// The region that was left out of turn.
    Left(RegionId),
    /// A timestamp, and the next one, which cannot follow it.
    Stamps([Ticks; 2]),
    Counter(u32),
}

impl Faults {
    pub fn note(&mut self, kind: DiagnosticKind) {
        self.add(kind, 1, 0);
    }

    #[cold]
    pub fn add(&mut self, kind: DiagnosticKind, count: u64, worst: Ticks) {
        if count > 0 {
            self.count(kind, count, worst);
        }
    }

    /// Notes one case of some `size`, with its time and its node in the location's call tree.
    #[cold]
    pub fn note_at(&mut self, kind: DiagnosticKind, size: Ticks, place: (Ticks, NodeId)) {
        self.add_at(kind, size, place, Subject::None);
    }

    #[cold]
    pub fn add_at(
        &mut self,
        kind: DiagnosticKind,
        size: Ticks,
        (time, node): (Ticks, NodeId),
        subject: Subject,
    ) {
        let fault = self.count(kind, 1, size);
        if let Subject::Counter(counter) = subject {
            fault.counters.insert(counter);
        }
        // Cases come in any order. Of those at one time, the innermost has the highest node.
        if (fault.first).is_none_or(|first| (time, first.node) < (first.time, node)) {
            fault.first = Some(Case {
                time,
                node,
                subject,
            });
        }
    }

    pub fn has(&self, kind: DiagnosticKind) -> bool {
        self.0.iter().any(|fault| fault.kind == kind)
    }

    /// Whether a reading of this counter went down or was impossible.
    pub fn has_lost(&self, counter: u32) -> bool {
        self.0.iter().any(|fault| fault.counters.contains(&counter))
    }

    fn count(&mut self, kind: DiagnosticKind, count: u64, worst: Ticks) -> &mut Fault {
        let known = self.0.iter().position(|fault| fault.kind == kind);
        let position = known.unwrap_or_else(|| {
            self.0.push(Fault {
                kind,
                count: 0,
                worst: 0,
                first: None,
                counters: FxHashSet::default(),
            });
            self.0.len() - 1
        });
        let fault = &mut self.0[position];
        fault.count = fault.count.saturating_add(count);
        fault.worst = fault.worst.max(worst);
        fault
    }
}

/// Sums the faults of all locations, which come in order. Times count from `origin`.
pub(crate) fn summarise<'a>(
    locations: impl Iterator<Item = (&'a Faults, &'a Severities)>,
    tree: &PathTree,
    origin: Ticks,
    layout: &Layout,
) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for (faults, severities) in locations {
        all.extend(faults.0.iter().map(|fault| (fault, severities)));
    }
    all.order_by_key(|(fault, _)| (fault.kind, fault.first.map_or(Ticks::MAX, |case| case.time)));
    let describe = |of_kind: &[(&Fault, &Severities)]| {
        let (mut total, severities) = (of_kind[0].0.clone(), of_kind[0].1);
        for (fault, _) in &of_kind[1..] {
            total.count = total.count.saturating_add(fault.count);
            total.worst = total.worst.max(fault.worst);
            total.counters.extend(&fault.counters);
        }
        let case = total
            .first
            .map(|case| case.describe(severities, tree, origin, layout));
        let place = layout.describe(severities.location) + &case.unwrap_or_default();
        let mut message = total
            .message(&place, layout)
            .with("location", u64::from(severities.location.0));
        if let Some(case) = total.first {
            message = message.with(
                "time",
                layout.seconds(case.time.saturating_sub(origin) as f64),
            );
        }
        Diagnostic {
            kind: total.kind,
            count: total.count,
            message,
        }
    };
    let kinds = all.chunk_by(|a, b| a.0.kind == b.0.kind);
    vec_of(kinds.map(describe))
}

impl Case {
    fn describe(
        &self,
        severities: &Severities,
        tree: &PathTree,
        origin: Ticks,
        layout: &Layout,
    ) -> String {
        let step = |path: &u32| tree.paths.get(*path as usize);
        let innermost = severities.paths.get(self.node as usize).and_then(step);
        let steps = std::iter::successors(innermost, |(parent, _)| step(parent));
        let name = |&(_, region): &(u32, RegionId)| layout.region(region).name.clone();
        let mut names = vec_of(steps.take(NAMED_REGIONS).map(name));
        names.reverse();
        let within = match names.is_empty() {
            true => String::new(),
            false => format!(" in `{}`", names.join("/")),
        };
        let subject = match self.subject {
            Subject::Left(region) => format!(", where `{}` is left", layout.region(region).name),
            Subject::Stamps([before, after]) => {
                format!(", where the timestamp {after} follows {before}")
            }
            Subject::None | Subject::Counter(_) => String::new(),
        };
        let seconds = layout.seconds(self.time.saturating_sub(origin) as f64);
        format!(" at {seconds:.6} s{within}{subject}")
    }
}

impl Fault {
    fn message(&self, place: &str, layout: &Layout) -> Message {
        use DiagnosticKind::*;
        let (what, consequence) = match self.kind {
            MissingEvents => ("missing event files", "those threads count as idle"),
            TruncatedEvents => ("cut-off event streams", "they count as far as they go"),
            TimeBackwards => (
                "events where time runs backwards",
                "the clock is held until it catches up, so times there are unreliable",
            ),
            BadNesting => (
                "badly nested regions",
                "inner regions are closed with the outer one, and stray leaves are ignored",
            ),
            UnclosedRegions => ("unclosed regions", "they end at their thread's last event"),
            UnmatchedSends => ("unmatched sends", "no wait is found for them"),
            UnmatchedReceives => ("unmatched receives", "no wait is found for them"),
            UnmatchedCollectives => ("unmatched collective calls", "no wait is found for them"),
            UnrecordedCalls => (
                "MPI calls of which the trace does not say whom they waited for",
                "their waiting cannot be told from their transfer",
            ),
            UnmatchedTeams => (
                "parallel regions without a fork",
                "they are booked at the top of the call tree, without waits",
            ),
            ClockViolations | ClocksCorrected => (
                "clock violations, where a message was received before it was sent",
                "wait states are unreliable by that much",
            ),
            CounterWrapped => (
                "counter readings that went down or are impossible",
                "those intervals are left out, and the whole counter where many are impossible",
            ),
            Flushes => ("trace buffer flushes", "they delay the other ranks"),
            UnknownRecords => ("records of an unknown kind", "they are skipped"),
            Irregular => (
                "sensor readings that are declared as totals but go down",
                "they are left out",
            ),
            ReplayUnavailable => ("calls that cannot be replayed", "the replay is left out"),
            RootCausesIncomplete => (
                "waits that depend on each other in a circle",
                "their delay costs are left out",
            ),
        };
        let worst = match layout.seconds(self.worst as f64) {
            0.0 => String::new(),
            seconds => format!(", at worst {}", duration(seconds, Rounding::Fine)),
        };
        let name = |&counter: &u32| layout.counters.get(counter).name.clone();
        let names = distinct(self.counters.iter().map(name)).join(", ");
        let (count, of) = (self.count, if names.is_empty() { "" } else { " of " });
        let mut message =
            message!("{what}: {count}{of}{names} (first on {place}{worst}); {consequence}"; count);
        message.remedy = match self.kind {
            ClockViolations => Some(Remedy::CorrectClocks),
            Flushes => Some(Remedy::MoreTraceMemory),
            _ => None,
        };
        if self.worst > 0 {
            message = message.with("worst", layout.seconds(self.worst as f64));
        }
        match names.is_empty() {
            true => message,
            false => message.with("counters", names),
        }
    }
}
