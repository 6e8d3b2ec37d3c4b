//! Section 1: the program, the machine, the runs and how far they can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use pop_metrics::audit::{Audit, Background};
use pop_metrics::{Severity, Warning, WarningKind};

use super::cells;
use super::paths::without_root;
use super::words::{capitalised, code, counted, listed};
use crate::document::{Document, Role};
use crate::table::{Cell, Quantity, Table, Tone};
use crate::text::run_label;

pub(super) fn write(out: &mut Document, audit: &Audit) {
    let distinct = |names: fn(&Background) -> &[String]| {
        let names: BTreeSet<&String> = audit.runs.iter().flat_map(names).collect();
        let names: Vec<String> = names
            .into_iter()
            .map(|name| code(without_root(name)))
            .collect();
        Some(listed(&names)).filter(|text| !text.is_empty())
    };
    let fact = |what: &str, names: Option<String>| {
        format!("{what}: {}", names.as_deref().unwrap_or("not recorded"))
    };
    out.bullets(
        [
            fact("Program", distinct(|run| run.program.as_slice())),
            fact("Machine", distinct(|run| run.machine.as_slice())),
            fact("Hardware counters", distinct(|run| &run.counters)),
        ]
        .into_iter()
        .chain(
            distinct(|run| run.tool.as_slice()).map(|tools| format!("Files written by: {tools}")),
        ),
    );

    let header = [
        "Run",
        "Ranks",
        "Threads in all",
        "Nodes",
        "Runtime",
        "Holds",
        "Input",
    ];
    let mut runs = Table::titled("runs", "Runs", header)
        .caption("A run is named by its ranks x the threads of each.");
    for run in &audit.runs {
        let files = [(run.check.traces, "trace"), (run.profiles, "profile")].into_iter();
        let files: Vec<String> = files
            .filter(|it| it.0 > 0)
            .map(|it| counted(it.0, it.1))
            .collect();
        let number = |number: usize| Quantity::Count.cell(number as f64);
        runs.row([
            cells::name(&run.label).tone(Tone::Strong),
            number(run.processes),
            number(run.threads),
            number(run.nodes),
            Quantity::Seconds.cell(run.runtime),
            Cell::text(match (run.has_analysis, run.profiles) {
                (true, 1) => "a trace's analysis".into(),
                (true, _) => format!("{}, with a trace's analysis", files.concat()),
                (false, _) => files.join(", "),
            }),
            Cell::text(&run.check.input),
        ]);
    }
    out.table_if_any(runs);
    settings(out, audit);
    doubts(out, audit);
}

fn settings(out: &mut Document, audit: &Audit) {
    let mut settings = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, values) in audit.runs.iter().flat_map(|run| &run.settings) {
        settings
            .entry(name)
            .or_default()
            .extend(values.iter().map(|it| without_root(it)));
    }
    if settings.is_empty() {
        return out.paragraph(
            Role::Aside,
            "The measurement's settings are unknown, as no `scorep.cfg` lies beside its files.",
        );
    }
    let caption = "From `scorep.cfg`. A setting is listed if any run of any experiment had it.";
    let mut table =
        Table::titled("settings", "Score-P's settings", ["Variable", "Value"]).caption(caption);
    for (name, values) in settings {
        table.row([
            cells::name(name),
            Cell::text(Vec::from_iter(values).join(" or ")),
        ]);
    }
    out.details("Measurement settings", |out| out.table_if_any(table));
}

fn doubts(out: &mut Document, audit: &Audit) {
    out.heading("Can the measurements be trusted?");
    let caption = "These concern whole runs. A caution leaves the numbers sound; a serious doubt makes some of them wrong.";
    let mut table = Table::titled(
        "checks",
        "What the checks found",
        ["Run", "Weight", "Doubt"],
    )
    .caption(caption);
    let mut doubts: Vec<(Severity, String, Vec<String>)> = Vec::new();
    let is_startup = |warning: &Warning| warning.kind == WarningKind::Startup;
    let mut in_regions = audit
        .regions
        .iter()
        .flat_map(|it| &it.series.runs)
        .flat_map(|it| &it.warnings);
    let is_startup_left_out = !in_regions.any(is_startup);
    for run in &audit.runs {
        for warning in &run.check.warnings {
            let label = run_label(&run.label);
            let message = match is_startup(warning) && is_startup_left_out {
                true => format!(
                    "{}; the region of interest is not affected",
                    warning.message.fact
                ),
                false => warning.to_string(),
            };
            match doubts.iter_mut().find(|doubt| doubt.1 == message) {
                Some(doubt) => doubt.2.push(label),
                None => doubts.push((warning.severity, message, vec![label])),
            }
        }
    }
    doubts.sort_by_key(|doubt| std::cmp::Reverse(doubt.0));
    match doubts.first().map(|doubt| doubt.0) {
        None => out.paragraph(Role::Conclusion, "Yes: the checks found no problem."),
        Some(Severity::Caution) => out.paragraph(
            Role::Conclusion,
            "Yes, with the care that the table asks for.",
        ),
        Some(_) => out.paragraph(
            Role::Warning,
            "Not fully: some numbers in this report may be wrong.",
        ),
    }
    for (severity, message, runs) in doubts {
        let weight = match severity {
            Severity::Caution => Cell::text("caution"),
            _ => Cell::text("serious").tone(Tone::Poor),
        };
        table.row([
            Cell::text(runs.join(", ")),
            weight,
            Cell::text(capitalised(&message).replace('`', "")),
        ]);
    }
    out.table_if_any(table);
    if audit.runs.iter().any(|run| run.check.traces == 0) {
        out.paragraph(
            Role::Aside,
            "Where there is no trace, only times, visits and counters were checked.",
        );
    }
}
