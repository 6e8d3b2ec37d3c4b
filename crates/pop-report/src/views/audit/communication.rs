//! Section 8: the time in MPI, by call and by call path.

use pop_metrics::Key;
use pop_metrics::audit::{Audit, Code, Communication, MpiUse, RegionAudit};

use super::cells;
use super::words::{code, label, largest};
use super::{causes, traffic};
use crate::document::{Document, Weight};
use crate::table::Quantity::{Bytes, Count, Seconds};
use crate::table::{Cell, Columns, Table};
use crate::text::{percent, seconds};

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    let Some(communication) = out.available("The time in MPI", &region.communication) else {
        return;
    };
    let run = largest(&region.series);
    let runtime = run.metrics.get(Key::Runtime);
    let verdict = verdict(communication, runtime);
    let reading = format!(
        "Times are those of an average rank of {}. Calls are summed over all ranks.",
        label(run)
    );
    let total = &communication.total;
    let is_waiting = total.waiting.is_some_and(|it| it > total.time / 2.0);
    let waiting = "Waiting is the time in which a partner had not yet come. A faster network would hardly cure it.";
    (out.slide(Weight::Essential, headline(communication, runtime))
        .show_top("mpi-calls"))
    .points(is_waiting.then(|| waiting.into()))
    .point(reading);
    out.conclusion(format!("In {}, {verdict}", label(run)));
    let caption = "Times are a rank's, on average. Waiting, which a trace tells, is the part in which a partner had not yet come. \
                   Calls and bytes are summed over all ranks; in a collective, a tool may count them once for each partner.";
    let by_call = calls("MPI call", &communication.calls, runtime).caption(caption);
    out.table_if_any(by_call.titled("mpi-calls", "Time by MPI call"));
    if let [(top, usage), _, ..] = &communication.paths[..]
        && total.time > 0.0
    {
        let (name, share) = (code(&top.name), percent(usage.time / total.time));
        let title = format!("One call path to {name} holds {share} of the time in MPI");
        out.slide(Weight::Spare, title).show_top("mpi-paths");
    }
    let by_path = calls("Call path", &communication.paths, runtime);
    out.table_if_any(by_path.titled("mpi-paths", "Time in MPI by call path"));
    let of_traffic =
        "message sizes, the communication matrix, who waits for whom, change over time";
    match (communication.traffic.get(), communication.delays.get()) {
        (Err(reason), Err(_)) => {
            return out.missing(
                &format!(
                    "More on MPI ({of_traffic}, delay costs, the critical path, other networks)"
                ),
                reason,
            );
        }
        (Err(reason), _) => out.missing(
            &format!("What a trace adds ({of_traffic}, other networks)"),
            reason,
        ),
        (Ok(traffic), _) => traffic::write(out, traffic),
    }
    causes::write(out, communication, runtime);
}

fn headline(communication: &Communication, runtime: Option<f64>) -> String {
    let total = &communication.total;
    let time = runtime.map_or(seconds(total.time), |it| {
        format!("{} of the runtime", percent(total.time / it))
    });
    let part = |time: f64| percent(time / total.time);
    match (total.waiting, communication.calls.first()) {
        _ if total.time <= 0.0 => "MPI takes no time here".into(),
        (Some(waiting), _) => format!(
            "MPI takes {time}, and {} of that is waiting for other ranks",
            part(waiting)
        ),
        (_, Some((call, most))) => format!(
            "MPI takes {time}, and {} of that lies in {}",
            part(most.time),
            code(&call.name)
        ),
        _ => format!("MPI takes {time}"),
    }
}

fn verdict(communication: &Communication, runtime: Option<f64>) -> String {
    let total = &communication.total;
    let share =
        runtime.map(|runtime| format!(", {} of the runtime", percent(total.time / runtime)));
    let (time, share) = (seconds(total.time), share.unwrap_or_default());
    let mut text = format!("a rank spends {time} in MPI on average{share}.");
    if let Some((call, most)) = communication.calls.first() {
        let share = percent(most.time / total.time);
        text += &format!(" {} takes {share} of that.", code(&call.name));
    }
    if let Some(share) = total.waiting.map(|waiting| waiting / total.time) {
        let remedy = (share > 0.5).then_some(", which a faster network would hardly cure");
        let (share, remedy) = (percent(share), remedy.unwrap_or_default());
        text += &format!(" Of the time in MPI, {share} is waiting for other ranks{remedy}.");
    }
    text
}

fn calls(by: &str, rows: &[(Code, MpiUse)], runtime: Option<f64>) -> Table {
    let per_call = |usage: &MpiUse| {
        let moved = usage.sent.into_iter().chain(usage.received);
        Some(moved.reduce(f64::max)? / usage.calls?)
    };
    Columns::of(rows)
        .column(by, |it| cells::code(&it.0))
        .rounded("Time", Seconds, |it| it.1.time)
        .column("Of runtime", |it| {
            Cell::bar(runtime.map(|all| it.1.time / all))
        })
        .rounded("Waiting", Seconds, |it| it.1.waiting)
        .rounded("Calls", Count, |it| it.1.calls)
        .rounded("Sent", Bytes, |it| it.1.sent)
        .detail()
        .rounded("Received", Bytes, |it| it.1.received)
        .detail()
        .rounded("Bytes per call", Bytes, |it| per_call(&it.1))
        .table()
        .without_empty_columns()
}
