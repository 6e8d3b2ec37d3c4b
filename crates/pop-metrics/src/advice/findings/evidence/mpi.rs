//! The MPI calls in which data is moved.

use cube_io::{MpiKind, RegionClass};

use super::{Case, Evidence};
use crate::advice::findings::lost_time::LossPart;
use crate::advice::findings::survey::Survey;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::words::{counted, time};

/// Messages under this many bytes cost latency rather than bandwidth.
const SMALL_MESSAGE: f64 = 8192.0;

pub(super) fn calls(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, call) = (case.survey, case.worst());
    let label = survey.label(call);
    case.time_in_calls(out)?;
    if case.loss.by_part[LossPart::Teams as usize] > 0.5 * case.loss.total {
        out.say("The calls lie inside parallel regions, so the table counts them as a loss of the threads.");
    }
    if case.kind == FindingKind::Communication && survey.network_time.is_some() {
        // With an ideal runtime, only waiting inside parallel regions is left for this kind.
        out.title = Some("Teams wait for other ranks");
        out.explanation = Some(
            "A thread waits in MPI for another rank, and its team for that thread. A faster \
             network would not remove it.",
        );
        out.advise(
            "Let the other rank send sooner, or give the team more work to do meanwhile.",
            format!("{label} would still wait on an ideal network"),
        );
        return Ok(());
    } else if case.kind == FindingKind::Communication {
        ask_for_a_trace(case, out);
    }
    let mut is_blocking = !survey.name(call).starts_with("MPI_I");
    match survey.class(call) {
        RegionClass::Mpi(MpiKind::Barrier) => {
            is_blocking = false;
            let evidence = format!("{label} moves no data");
            out.advise("Remove the barrier if it protects nothing.", evidence);
        }
        RegionClass::Mpi(MpiKind::Collective) => {
            if let Some(repetitions) = case.repetitions()? {
                out.advise(
                    "Call the collective less often: put several values into one call, or call it \
                     only every few steps.",
                    repetitions,
                );
            }
        }
        RegionClass::Mpi(MpiKind::PointToPoint) => messages(survey, out)?,
        RegionClass::Mpi(MpiKind::RequestWait | MpiKind::RequestStart) => {
            is_blocking = false;
            messages(survey, out)?;
            if survey.useful >= case.loss.total {
                out.advise(
                    "Move computation that does not need the data between the start of the exchange \
                     and the wait.",
                    format!("the exchange does not block, but {label} still takes time"),
                );
            }
        }
        _ => return Ok(()),
    }
    // Computation can hide no more than its own length.
    if is_blocking && survey.useful >= 0.5 * case.loss.total {
        let useful = time(survey.useful);
        out.advise(
            "Use the call's non-blocking form, and meanwhile compute what does not need the data.",
            format!("{label} blocks, and a thread has {useful} of computation"),
        );
    }
    Ok(())
}

pub(super) fn ask_for_a_trace(case: &Case<'_>, out: &mut Evidence) {
    if !case.survey.is_of_a_trace() && case.survey.processes() > 1.0 {
        out.advise(
            "Measure a trace (SCOREP_ENABLE_TRACING=true) to tell waiting from transfer.",
            "a profile holds only their sum",
        );
    }
}

/// The point-to-point messages of the focus.
fn messages(survey: &Survey<'_>, out: &mut Evidence) -> Result<()> {
    use MpiKind::{PointToPoint, RequestStart};
    let sending = [PointToPoint, RequestStart].map(RegionClass::Mpi);
    let mut sends = survey.paths_where(|id| sending.contains(&survey.class(id)));
    let mut messages = survey.count_named(&["comms_send", "syncs_send"], &sends)?;
    if messages == 0.0 {
        // A profile counts only calls, and one that starts requests sends any number.
        sends.retain(|&id| survey.name(id).to_ascii_lowercase().contains("send"));
        messages = survey.visits(&sends)?.total;
    }
    let bytes = |metric| survey.count_named(&[metric], &sends);
    let size = bytes("bytes_sent_p2p")?.max(bytes("bytes_sent")?) / messages;
    if !(size.is_finite() && size > 0.0) {
        return Ok(());
    }
    let evidence = format!(
        "all ranks together send {} of {}{}",
        counted(messages, "message"),
        counted(size, "byte"),
        if messages > 1.0 { " on average" } else { "" }
    );
    if size >= SMALL_MESSAGE {
        out.advise(
            "Send less: only the values that changed, a thinner halo, or subdomains with less surface.",
            evidence,
        );
    } else if messages > survey.processes() {
        out.advise(
            "Pack all that goes to one rank into one message, as their number costs more than their size.",
            evidence,
        );
    }
    Ok(())
}

pub(super) fn startup(case: &Case<'_>, out: &mut Evidence) {
    let seconds = time(case.sum(|cost| cost.per_master));
    let (who, subject) = (case.survey.a_rank(), &case.subject);
    out.say(format!("{who} spends {seconds} in {subject}."));
    out.advise(
        "It matters only if real runs are this short. Then do several cases in one job.",
        "it is paid once for each run",
    );
}
