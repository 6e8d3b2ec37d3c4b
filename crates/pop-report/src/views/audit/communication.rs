//! Section 8: the time in MPI, by call and by call path.

use pop_metrics::Key;
use pop_metrics::audit::{Audit, Code, Communication, MpiUse, RegionAudit};

use super::cells;
use super::words::{code, label, largest};
use super::{causes, traffic};
use crate::document::{Document, Role};
use crate::table::{Cell, Quantity, Table};
use crate::text::{percent, seconds};

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    let Some(communication) = out.available("This section", &region.communication) else {
        return;
    };
    let run = largest(&region.series);
    let runtime = run.metrics.get(Key::Runtime);
    out.paragraph(
        Role::Conclusion,
        format!("In {}, {}", label(run), verdict(communication, runtime)),
    );
    let caption = "Times are a rank's, on average. Waiting, which a trace tells, is the part in which a partner had not yet come. \
                   Calls and bytes are summed over all ranks; in a collective, a tool may count them once for each partner.";
    out.table_if_any(
        calls("mpi-calls", "MPI call", &communication.calls, runtime).caption(caption),
    );
    out.table_if_any(calls(
        "mpi-paths",
        "Call path",
        &communication.paths,
        runtime,
    ));
    let of_traffic =
        "message sizes, the communication matrix, who waits for whom, change over time";
    match (communication.traffic.get(), communication.delays.get()) {
        (Err(reason), Err(_)) => {
            return out.missing(
                &format!("The rest ({of_traffic}, delay costs, the critical path, other networks)"),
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

fn verdict(communication: &Communication, runtime: Option<f64>) -> String {
    let total = &communication.total;
    let share =
        runtime.map(|runtime| format!(", {} of the runtime", percent(total.time / runtime)));
    let mut text = format!(
        "a rank spends {} in MPI on average{}.",
        seconds(total.time),
        share.unwrap_or_default()
    );
    if let Some((call, most)) = communication.calls.first() {
        text += &format!(
            " {} takes {} of that.",
            code(&call.name),
            percent(most.time / total.time)
        );
    }
    if let Some(share) = total.waiting.map(|waiting| waiting / total.time) {
        let remedy = if share > 0.5 {
            ", which a faster network would hardly cure"
        } else {
            ""
        };
        text += &format!(
            " Of the time in MPI, {} is waiting for other ranks{remedy}.",
            percent(share)
        );
    }
    text
}

fn calls(name: &str, by: &str, rows: &[(Code, MpiUse)], runtime: Option<f64>) -> Table {
    let header = [
        by,
        "Time",
        "Of runtime",
        "Waiting",
        "Calls",
        "Sent",
        "Received",
        "Bytes per call",
    ];
    let title = if name == "mpi-calls" {
        "Time by MPI call"
    } else {
        "Time in MPI by call path"
    };
    let mut table = Table::titled(name, title, header);
    for (code, usage) in rows {
        let moved = usage
            .sent
            .into_iter()
            .chain(usage.received)
            .reduce(f64::max);
        let per_call = moved.zip(usage.calls).map(|(bytes, calls)| bytes / calls);
        table.row([
            cells::code(code),
            Quantity::Seconds.cell(usage.time),
            Cell::bar(runtime.map(|runtime| usage.time / runtime)),
            Quantity::Seconds.cell(usage.waiting),
            Quantity::Count.cell(usage.calls),
            Quantity::Bytes.cell(usage.sent),
            Quantity::Bytes.cell(usage.received),
            Quantity::Bytes.cell(per_call),
        ]);
    }
    table.without_empty_columns()
}
