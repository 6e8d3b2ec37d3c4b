//! Findings, for reading.

use compile_once::vec_of;
use pop_metrics::advice::{FactorLoss, FactorStake, Finding, Losses, NotMeasured, Outside};
use pop_metrics::{Findings, GOOD_EFFICIENCY, RunFindings, Series};
use pop_metrics::{Message, Remedy};

use crate::document::Document;
use crate::table::{Cell, Columns, Table};
use crate::text::{percent, seconds};

/// Less than this share of a whole is not mentioned.
const NEGLIGIBLE: f64 = 5e-4;
const UNTIMED: &str = "Without a time at stake";

/// The findings of the largest run, each with its evidence and remedies.
pub fn findings(findings: &Findings) -> Document {
    let mut document = Document::default();
    let Some(run) = findings.runs.last() else {
        return document.with_data(findings_data(findings));
    };
    document.heading(format!("Findings for {}", run.label));
    document.line(format!("Run: {}", run.input));
    let share = run.focus_share.filter(|&share| is_a_part(share));
    let runtime = run
        .runtime
        .map(|it| format!(" ({})", of_the_run(it, share)));
    let (focus, runtime) = (&findings.focus, runtime.unwrap_or_default());
    document.line(format!("Focus: {focus}{runtime}"));
    if let Some(reason) = &findings.scaling_reason {
        document.line(reason.to_string());
    }
    add_why_none(&mut document, run);
    for (number, finding) in (1..).zip(&run.findings) {
        document.heading(format!("{number}. {}", finding.title));
        document.line(format!("At stake: {}", stake(finding)));
        if !finding.factors.is_empty() {
            document.line(format!("In the table: {}", in_the_table(finding)));
        }
        document.line(format!("Why: {}", finding.explanation));
        add_evidence(&mut document, &finding.evidence, &finding.remedies);
    }
    for finding in &run.untimed_findings {
        document.heading(format!("{UNTIMED}: {}", finding.title));
        document.line(format!("Why: {}", finding.explanation));
        add_evidence(&mut document, &finding.evidence, &finding.remedies);
    }
    if let Some(outside) = &run.outside {
        add_outside(&mut document, outside);
    }
    if let Some(losses) = &run.losses {
        add_losses(&mut document, &run.findings, losses);
    }
    document.with_data(findings_data(findings))
}

/// What a list of a run's findings leaves to say: why it is empty, and how much of the loss it
/// explains.
pub fn losses(run: &RunFindings) -> Document {
    let mut document = Document::default();
    add_why_none(&mut document, run);
    if let Some(losses) = &run.losses {
        add_losses(&mut document, &run.findings, losses);
    }
    document
}

fn add_why_none(document: &mut Document, run: &RunFindings) {
    if run.findings.is_empty() && run.untimed_findings.is_empty() {
        let why = (run.unavailable.as_deref()).unwrap_or_else(|| why_none(run.losses.as_ref()));
        document.line(format!("None: {why}."));
    }
}

fn add_outside(document: &mut Document, outside: &Outside) {
    document.heading(format!("Outside the focus: {}", size(outside)));
    if outside.findings.is_empty() {
        document.line(nothing_outside(outside));
    }
    for finding in &outside.findings {
        document.line(loss_outside(finding));
        if matters(finding) {
            add_evidence(document, &finding.evidence, &finding.remedies);
        }
    }
}

fn add_evidence(document: &mut Document, evidence: &[String], remedies: &[Message]) {
    for sentence in evidence {
        document.line(format!("Seen: {sentence}"));
    }
    for remedy in remedies {
        document.line(format!("Try: {remedy}"));
    }
}

fn is_a_part(share_of_run: f64) -> bool {
    share_of_run < 1.0 - NEGLIGIBLE
}

/// Seconds of a finding as a share of the focus, which is called `focus`, and of the whole run.
pub(crate) fn shares(finding: &Finding, time: f64, focus: &str) -> String {
    let part = |share: f64| percent(share * time / finding.time_at_stake);
    let own = part(finding.share);
    match finding.share_of_run {
        Some(share) if is_a_part(share / finding.share) => {
            format!("{own} of the {focus} and {} of the whole run", part(share))
        }
        Some(_) => format!("{own} of the whole run"),
        None => format!("{own} of the {focus}"),
    }
}

/// Whether a loss outside the focus deserves more than a line.
pub(crate) fn matters(finding: &Finding) -> bool {
    finding.share_of_run.is_none_or(|share| share >= 0.05)
}

fn of_the_run(time: f64, share: Option<f64>) -> String {
    let share = share.map(|share| format!(", {} of the whole run", percent(share)));
    seconds(time) + &share.unwrap_or_default()
}

/// How long all outside the focus takes.
pub(crate) fn size(outside: &Outside) -> String {
    let overlap = match outside.overlaps {
        true => ", partly while other threads are in the focus",
        false => "",
    };
    of_the_run(outside.runtime, outside.share_of_run) + overlap
}

pub(crate) fn nothing_outside(outside: &Outside) -> String {
    match outside.lost >= NEGLIGIBLE * outside.runtime {
        true => format!(
            "It loses {}, to no cause that stands out.",
            seconds(outside.lost)
        ),
        false => "All of it counts as useful time.".into(),
    }
}

/// A finding outside the focus in one line.
pub(crate) fn loss_outside(finding: &Finding) -> String {
    let stake = of_the_run(finding.time_at_stake, finding.share_of_run);
    let aside = match finding.is_a_saving() {
        true => "",
        false => ", in the measurement and not in a real run",
    };
    format!("{}. At stake: {stake}{aside}.", finding.title)
}

fn add_losses(document: &mut Document, findings: &[Finding], losses: &Losses) {
    document.heading("The loss by the factors of the efficiency table");
    if losses.lost >= NEGLIGIBLE * losses.runtime {
        let is_notable = |it: &&FactorLoss| it.lost >= NEGLIGIBLE * losses.runtime;
        let columns = Columns::of(losses.factors.iter().filter(is_notable))
            .text("Factor", |it| it.metric.title())
            .number("Value", |it| percent(it.efficiency))
            .number("Lost", |it| seconds(it.lost))
            .number("In the findings", |it| seconds(it.explained));
        document.table(columns.table());
    }
    let gaps = not_measured(losses).map(String::from);
    for line in gaps.chain(apart(findings)) {
        document.line(line);
    }
    document.line(closing_line(losses));
}

/// Why there is no finding, as a clause.
pub(crate) fn why_none(losses: Option<&Losses>) -> &'static str {
    let Some(losses) = losses else {
        return "the run was not searched";
    };
    let lacks = |what| losses.not_measured.contains(&what);
    let much = (1.0 - GOOD_EFFICIENCY) / 2.0 * losses.runtime;
    if losses.busy_devices > much.max(0.5 * losses.lost) {
        "the hosts lose their time waiting for devices that compute"
    } else if losses.unexplained > much {
        "much time is lost, but the measurement shows no cause"
    } else if losses.lost > much {
        "the loss is spread over causes that are each small"
    } else if lacks(NotMeasured::Communication) {
        "no communication was recorded, so the ranks' waiting is unseen"
    } else if lacks(NotMeasured::Parallelism) && lacks(NotMeasured::Counters) {
        "the measurement gives nothing to judge by"
    } else {
        "no loss is large enough to be worth fixing"
    }
}

/// What the findings assume or cannot speak of, a sentence each.
pub(crate) fn not_measured(losses: &Losses) -> impl Iterator<Item = &'static str> {
    let polling = losses.without_polling.then_some(
        "Loops that seem to poll count as waiting here, so these are the factors of the parallel \
         efficiency without polling.",
    );
    let gaps = losses.not_measured.iter().map(|gap| match gap {
        NotMeasured::Parallelism => {
            "With one thread, nothing shows how the program runs in parallel."
        }
        NotMeasured::Communication => {
            "No communication between the ranks was recorded, so any waiting for it is unseen."
        }
        _ => {
            "Without counts of both instructions and cycles, the speed of the computation is not judged."
        }
    });
    polling.into_iter().chain(gaps)
}

/// The findings that the table counts as useful time.
pub(crate) fn apart(findings: &[Finding]) -> Option<String> {
    let inside = (1..).zip(findings).filter(|it| it.1.in_useful_time > 0.0);
    let part = |(number, finding): (usize, &Finding)| {
        format!("{} in finding {number}", seconds(finding.in_useful_time))
    };
    let parts = vec_of(inside.map(part)).join(", ");
    (!parts.is_empty()).then(|| format!("Apart from this sum, inside useful time: {parts}."))
}

/// How much is lost, and how much of that is explained.
pub(crate) fn closing_line(losses: &Losses) -> String {
    let (lost, share) = (seconds(losses.lost), percent(losses.lost / losses.runtime));
    let mut line = format!("Lost: {lost}, {share} of the focus.");
    if losses.lost < NEGLIGIBLE * losses.runtime {
        return line;
    }
    let (explained, share) = (
        seconds(losses.explained),
        percent(losses.explained / losses.lost),
    );
    line += &format!(" The findings explain {explained}, {share} of that");
    let largest = losses
        .largest_unlisted
        .filter(|_| losses.unlisted >= 0.03 * losses.runtime);
    let unlisted = match largest {
        _ if losses.distorted => "is not looked into, as the measurement distorts the times".into(),
        Some(kind) => format!("has small causes (the largest: {})", kind.title()),
        None => "has small causes".into(),
    };
    for (time, what) in [
        (losses.busy_devices, "is waiting for devices that compute"),
        (losses.unlisted, &unlisted),
        (losses.unexplained, "has no known cause"),
    ] {
        if time >= NEGLIGIBLE * losses.lost {
            line += &format!("; {} {what}", seconds(time));
        }
    }
    line + "."
}

/// The factors of the efficiency table that hold a finding's time.
pub(crate) fn in_the_table(finding: &Finding) -> String {
    let notable = (finding.factors.iter())
        .filter(|it| it.time_at_stake >= 10.0 * NEGLIGIBLE * finding.time_at_stake);
    let part = |it: &FactorStake| format!("{} {}", it.metric.title(), seconds(it.time_at_stake));
    let mut parts = vec_of(notable.map(part));
    let useful = finding.in_useful_time;
    parts.extend((useful > 0.0).then(|| format!("useful time {}", seconds(useful))));
    parts.join(", ")
}

/// One row for each finding of each run, with its worst place and every digit.
pub fn findings_data(findings: &Findings) -> Table {
    let runs = findings.runs.iter();
    let mut table = Columns::of(runs.flat_map(|run| run.findings.iter().map(move |it| (run, it))))
        .text("input", |(run, _)| &run.input)
        .text("label", |(run, _)| &run.label)
        .text("kind", |(_, it)| it.kind.name())
        .text("title", |(_, it)| &it.title)
        .number("time_at_stake", |(_, it)| it.time_at_stake)
        .number("share", |(_, it)| it.share)
        .optional("predicted_gain", |(_, it)| it.predicted_gain)
        .text("path", |(_, it)| {
            it.places.first().map_or("", |it| &it.path)
        })
        .text("file", |(_, it)| {
            it.places
                .first()
                .and_then(|it| it.file.as_deref())
                .unwrap_or_default()
        })
        .optional("line", |(_, it)| it.places.first()?.line)
        .optional("share_of_run", |(_, it)| it.share_of_run)
        .table();
    for run in &findings.runs {
        for finding in &run.untimed_findings {
            table.row([&run.input, &run.label, finding.kind, &finding.title].map(Cell::text));
            table.append(vec![Cell::default(); table.header.len() - 4]);
        }
    }
    table
}

fn stake(finding: &Finding) -> String {
    let gain = finding.predicted_gain.map(|gain| {
        let share = (finding.share_of_run).map(|share| share * gain / finding.time_at_stake);
        format!("; a replay without it gains {}", of_the_run(gain, share))
    });
    let aside = match finding.is_a_saving() {
        false => ", in the measurement and not in a real run",
        true if finding.factors.is_empty() => ", inside useful time",
        true => "",
    };
    format!(
        "{}, {}{aside}{}",
        seconds(finding.time_at_stake),
        shares(finding, finding.time_at_stake, "focus"),
        gain.unwrap_or_default()
    )
}

/// The lines that close the efficiency table: the largest run's top findings, outside the focus and
/// in it.
pub(crate) fn add_top(document: &mut Document, series: &Series) {
    let run = series.runs.last();
    let findings = run.and_then(|run| run.findings.as_ref());
    let (Some(run), Some(findings), Some(focus)) = (run, findings, &series.findings_focus) else {
        return;
    };
    let of_run = match series.runs.len() {
        1 => String::new(),
        _ => format!(" of {}", run.label),
    };
    let focus = crate::text::shorten(focus, 120);
    let is_notable = |it: &&Outside| it.share_of_run.is_none_or(|share| share >= NEGLIGIBLE);
    if let Some(outside) = run.outside.as_ref().filter(is_notable) {
        let (size, largest) = (size(outside), outside.findings.first());
        document.heading(format!("Outside the findings' focus{of_run}: {size}"));
        document.line(largest.map_or_else(|| nothing_outside(outside), loss_outside));
    }
    document.heading(format!("Top finding{of_run} ({focus})"));
    match findings.first() {
        Some(top) => {
            document.line(&top.title);
            let at_stake = Message::from(format!("At stake: {}", stake(top)));
            document.line(at_stake.remedy(Remedy::Findings).to_string());
        }
        None if !run.untimed_findings.is_empty() => {}
        None => document.line(format!("None: {}.", why_none(run.losses.as_ref()))),
    }
    for finding in &run.untimed_findings {
        document.line(format!("{UNTIMED}: {}", finding.title));
    }
}
