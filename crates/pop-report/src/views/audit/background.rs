//! Section 1: the program, the machine, the runs and how far they can be trusted.

use compile_once::{Order, SortedMap, distinct, vec_of};
use pop_metrics::audit::{Audit, Background};
use pop_metrics::{Severity, Warning, WarningKind};

use super::cells;
use super::paths::without_root;
use super::words::{capitalised, code, counted, listed};
use crate::document::{Document, Role, Weight};
use crate::table::Quantity::{Count, Seconds};
use crate::table::{Cell, Columns, Tone};
use crate::text::{count, run_label, seconds};

pub(super) fn write(out: &mut Document, audit: &Audit) {
    let all = |names: fn(&Background) -> &[String]| {
        let names = distinct(audit.runs.iter().flat_map(names));
        let names = vec_of(names.into_iter().map(|name| code(without_root(name))));
        Some(listed(&names)).filter(|text| !text.is_empty())
    };
    let fact = |what: &str, names: Option<String>| {
        format!("{what}: {}", names.as_deref().unwrap_or("not recorded"))
    };
    let mut facts = vec![
        fact("Program", all(|run| run.program.as_slice())),
        fact("Machine", all(|run| run.machine.as_slice())),
        fact("Hardware counters", all(|run| &run.counters)),
    ];
    facts.extend(all(|run| run.tool.as_slice()).map(|it| format!("Files written by: {it}")));
    let doubts = doubts(audit);
    slide(out, &audit.runs, &facts, &doubts);
    out.bullets(facts);

    let holds = |run: &Background| {
        let files = [(run.check.traces, "trace"), (run.profiles, "profile")].into_iter();
        let files = vec_of(files.filter(|it| it.0 > 0).map(|it| counted(it.0, it.1)));
        match (run.has_analysis, run.profiles) {
            (true, 1) => "a trace's analysis".into(),
            (true, _) => format!("{}, with a trace's analysis", files.concat()),
            (false, _) => files.join(", "),
        }
    };
    let runs = Columns::of(&audit.runs)
        .column("Run", |run| cells::name(&run.label).tone(Tone::Strong))
        .rounded("Ranks", Count, |run| run.processes as f64)
        .rounded("Threads in all", Count, |run| run.threads as f64)
        .rounded("Nodes", Count, |run| run.nodes as f64)
        .rounded("Runtime", Seconds, |run| run.runtime)
        .text("Holds", holds)
        .text("Input", |run| &run.check.input)
        .detail()
        .titled("runs", "Runs");
    out.table_if_any(runs.caption("A run is named by its ranks x the threads of each."));
    settings(out, audit);
    trust(out, audit, &doubts);
}

/// The weight of a doubt, its words, and the runs that it concerns.
type Doubt = (Severity, String, Vec<String>);

fn slide(out: &mut Document, runs: &[Background], facts: &[String], doubts: &[Doubt]) {
    let trust = match doubts.first().map(|doubt| doubt.0) {
        None => "and no check finds a problem",
        Some(Severity::Caution) => "with no serious doubt",
        Some(_) => "and there are serious doubts",
    };
    let threads = |run: &Background| counted(run.threads, "thread");
    let measured = match runs {
        [] => return,
        [run] => format!("one run with {}", threads(run)),
        [first, .., last] if first.threads == last.threads => {
            format!("{} runs with {}", runs.len(), threads(last))
        }
        [first, .., last] => format!(
            "{} runs with {} to {}",
            runs.len(),
            count(first.threads as u64),
            threads(last)
        ),
    };
    let slide = out.slide(
        Weight::Essential,
        format!("The audit rests on {measured}, {trust}"),
    );
    let [run] = runs else {
        let naming = "A run is named by its ranks x the threads of each.";
        slide.show("runs").points(facts.to_vec()).point(naming);
        return;
    };
    let number = |number: usize| Some(count(number as u64));
    (slide
        .tile(number(run.processes), "Ranks")
        .tile(number(run.threads), "Threads in all"))
    .tile(number(run.nodes), "Nodes")
    .tile(run.runtime.map(seconds), "Runtime")
    .list("What was measured", facts.to_vec())
    .list(
        "What to keep in mind",
        doubts.iter().map(|it| capitalised(&it.1) + "."),
    );
}

fn settings(out: &mut Document, audit: &Audit) {
    let mut settings = SortedMap::<&str, Vec<&str>>::new();
    for (name, values) in audit.runs.iter().flat_map(|run| &run.settings) {
        let values = values.iter().map(|it| without_root(it));
        settings.entry(name).or_default().extend(values);
    }
    if settings.is_empty() {
        return out.aside(
            "The measurement's settings are unknown, as no `scorep.cfg` lies beside its files.",
        );
    }
    let caption = "From `scorep.cfg`. A setting is listed if any run of any experiment had it.";
    let table = Columns::of(&settings)
        .column("Variable", |it| cells::name(it.0))
        .text("Value", |it| distinct(it.1.iter().copied()).join(" or "))
        .titled("settings", "Score-P's settings")
        .caption(caption);
    out.details("Measurement settings", |out| out.table_if_any(table));
}

/// The most serious first.
fn doubts(audit: &Audit) -> Vec<Doubt> {
    let mut doubts: Vec<Doubt> = Vec::new();
    let is_startup = |warning: &Warning| warning.kind == WarningKind::Startup;
    let in_regions = audit.regions.iter().flat_map(|it| &it.series.runs);
    let is_startup_left_out = !in_regions.flat_map(|it| &it.warnings).any(is_startup);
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
    doubts.order_by_key(|doubt| std::cmp::Reverse(doubt.0));
    doubts
}

fn trust(out: &mut Document, audit: &Audit, doubts: &[Doubt]) {
    out.heading("Can the measurements be trusted?");
    let caption = "These concern whole runs. A caution leaves the numbers sound; a serious doubt makes some of them wrong.";
    match doubts.first().map(|doubt| doubt.0) {
        // The slide of a single run lists them.
        _ if audit.runs.len() == 1 => {}
        None => {}
        Some(Severity::Caution) => {
            let title = format!(
                "The runs can be trusted, with {} to keep in mind",
                counted(doubts.len(), "caution")
            );
            out.slide(Weight::Spare, title).show("checks");
        }
        Some(_) => {
            let title = "The measurement has faults, so some numbers in this audit may be wrong";
            out.slide(Weight::Essential, title)
                .show("checks")
                .point(caption);
        }
    }
    match doubts.first().map(|doubt| doubt.0) {
        None => out.conclusion("Yes: the checks found no problem."),
        Some(Severity::Caution) => out.conclusion("Yes, with the care that the table asks for."),
        Some(_) => out.paragraph(
            Role::Warning,
            "Not fully: some numbers in this report may be wrong.",
        ),
    }
    let table = Columns::of(doubts)
        .text("Run", |it| it.2.join(", "))
        .column("Weight", |it| match it.0 {
            Severity::Caution => Cell::text("caution"),
            _ => Cell::text("serious").tone(Tone::Poor),
        })
        .text("Doubt", |it| capitalised(&it.1).replace('`', ""))
        .titled("checks", "What the checks found");
    out.table_if_any(table.caption(caption));
    if audit.runs.iter().any(|run| run.check.traces == 0) {
        out.aside("Where there is no trace, only times, visits and counters were checked.");
    }
}
