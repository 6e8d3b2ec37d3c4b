//! What is irregular about a Paraver trace.

use compile_once::{Order, vec_of};
use cube_io::{Message, Remedy, message};

use super::Paraver;
use super::leftovers::Leftovers;
use super::regions::BETWEEN_BURSTS;
use crate::source::{CounterId, Layout};
use crate::{Diagnostic, DiagnosticKind};

/// What reading some threads has shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    pub overlaps: u64,
    pub stray_sends: u64,
    pub has_bursts: bool,
    pub has_calls: bool,
    /// Whether a master stops running where no event says why.
    pub has_pauses: bool,
    pub lacks_labels: bool,
    pub partial_counters: Vec<CounterId>,
    pub leftovers: Leftovers,
}

impl Paraver {
    pub(super) fn irregularities(&self, threads: &[Notes]) -> Vec<Diagnostic> {
        let (layout, survey) = (&self.layout, &self.survey);
        let mut found = Vec::new();
        let mut note =
            |message: Message| found.push(Diagnostic::new(DiagnosticKind::Irregular, message));
        // With uncore counters, such an application is their reader, and nothing of it is lost.
        let has_uncore = !self.uncore_counters().is_empty();
        for application in (self.numbering.stateless_applications()).filter(|_| !has_uncore) {
            note(
                message!("application {application} has no states, so it is left out"; application = application as u64),
            );
        }
        let (last, end) = (
            layout.seconds(survey.last_time as f64),
            layout.seconds(self.end as f64),
        );
        if survey.last_time < self.end {
            note(message!(
"the records stop at {last} s but the header says {end} s, so the file may be cut \
                 short; the rest counts as idle time"; last, end));
        } else if survey.last_time > self.end {
            note(message!(
"the records go on until {last} s but the header says {end} s; the rest is left out"; last, end));
        }
        if let overlaps @ 1.. = threads.iter().map(|notes| notes.overlaps).sum::<u64>() {
            note(
                message!("overlapping states: {overlaps}; each ends where the next begins"; count = overlaps),
            );
        }
        if let strays @ 1.. = threads.iter().map(|notes| notes.stray_sends).sum::<u64>() {
            note(
                message!("messages sent outside any MPI call: {strays}; they are left out"; count = strays),
            );
        }
        self.leftovers(threads).into_iter().for_each(&mut note);
        let partial = threads.iter().flat_map(|notes| &notes.partial_counters);
        let mut names = vec_of(partial.map(|id| layout.counters.get(id.0).name.clone()));
        names.order();
        names.dedup();
        if !names.is_empty() {
            note(message!(
            "the counter set changes during the run, so {} cover only part of it; a ratio \
                             is that of the intervals in which both its counters were read",
                            names.join(", ");
                            counters = names.join(", ")
            ));
        }
        if !self.accelerators.kernels.is_empty() && self.trace.names().threads.is_empty() {
            note("without the .row file, the accelerators' streams count as CPU threads".into());
        }
        if threads.iter().any(|notes| notes.lacks_labels) {
            note("the .pcf file is missing or has no labels for some callers, so their calls have no source place".into());
        }
        let has_calls = threads.iter().any(|notes| notes.has_calls);
        let lacks_calls = layout.processes.len() > 1
            && !has_calls
            && survey.messages == 0
            && threads.iter().any(|notes| notes.has_pauses);
        if lacks_calls || threads.iter().any(|notes| notes.has_bursts) {
            found.push(no_single_calls());
        } else {
            found.extend(converted_bursts(layout));
        }
        found
    }
}

fn no_single_calls() -> Diagnostic {
    Diagnostic::new(
        DiagnosticKind::ReplayUnavailable,
        Message::from("the trace lacks the single MPI calls, as in Extrae's burst mode or after a filter, so no \
         waits can be found").remedy(Remedy::DetailMode),
    )
}

/// The same for a trace in any format that was converted from one in burst mode.
pub(crate) fn converted_bursts(layout: &Layout) -> Option<Diagnostic> {
    let has_gaps = layout.regions.any(|region| region.name == BETWEEN_BURSTS);
    has_gaps.then(no_single_calls)
}
