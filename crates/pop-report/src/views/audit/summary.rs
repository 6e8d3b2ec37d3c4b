//! Section 9 and the opening: what was found, and what to try.

use compile_once::{Order, vec_of};
use pop_metrics::advice::{Finding, FindingKind};
use pop_metrics::audit::{Audit, RegionAudit};
use pop_metrics::{Assessment, Key, Metrics, RunFindings};

use super::cells;
use super::finding::{self, FUTILE, action, id, is_futile, of_the_region};
use super::words::{self, capitalised, counted, label, largest, scaling_efficiency};
use crate::document::{Block, Document, Link, Role, Tile, Weight};
use crate::table::Quantity::{Seconds, Share};
use crate::table::{Cell, Columns, Tone};
use crate::text::{percent, seconds};
use crate::views::findings::{
    apart, closing_line, loss_outside, matters, not_measured, nothing_outside, shares, size,
    why_none,
};

fn no_finding(found: &RunFindings) -> &'static str {
    match found.untimed_findings.is_empty() {
        true => "no finding",
        false => "no finding with time at stake",
    }
}

fn nothing(found: &RunFindings) -> String {
    format!(
        "There is {}: {}.",
        no_finding(found),
        why_none(found.losses.as_ref())
    )
}

/// What a slide says of the largest run and its findings in one line.
fn headline(run: &Assessment, found: &RunFindings) -> String {
    let threads = counted(run.threads, "thread");
    let efficiency = run.metrics.get(Key::ParallelEfficiencyWithoutPolling);
    let state = match efficiency.or(run.metrics.get(Key::ParallelEfficiency)) {
        Some(share) if run.threads > 1 => format!(
            "On {threads}, {} of the region's time is useful work",
            percent(share)
        ),
        _ => format!("The region runs on {threads}"),
    };
    match found.findings.first() {
        Some(top) if !top.is_a_saving() => format!(
            "{state}, but the measurement itself takes {}",
            percent(top.share)
        ),
        Some(top) => format!(
            "{state}; the largest finding puts {} at stake",
            percent(top.share)
        ),
        None if found.unavailable.is_some() => state,
        None => format!("{state}, and there is {}", no_finding(found)),
    }
}

pub(super) fn at_a_glance(out: &mut Document, audit: &Audit, region: &RegionAudit) {
    let (series, run) = (&region.series, largest(&region.series));
    let runs = match series.runs.len() {
        1 => "One run".into(),
        runs if !words::is_scaled(series) => {
            format!("{runs} runs; the numbers here are those of {}", label(run))
        }
        runs => format!(
            "{runs} runs, from {} to {}; the numbers here are those of the largest",
            label(&series.runs[0]),
            label(run)
        ),
    };
    let part = run.focus_share.filter(|_| run.focus.is_some());
    let part = part.map(|share| format!(". The region takes {} of the whole run", percent(share)));
    let scope = format!(
        "{runs}, with {} and {} in all.",
        counted(run.processes, "rank"),
        counted(run.threads, "thread"),
    );
    let interest = format!(
        "The region of interest is {}{}.",
        words::region(region),
        part.unwrap_or_default()
    );
    let doubts = "The checks raise serious doubts about the measurement: see Background.";
    let doubts = audit
        .runs
        .iter()
        .any(|run| !run.check.trusted)
        .then(|| doubts.to_owned());
    let is_scaled = words::growth(series, run) != 1.0;
    let scaling = format!(
        "Scaling efficiency: speedup from {} over the ideal",
        label(&series.runs[series.reference])
    );
    let devices = audit.inside.devices.get().ok();
    let mut tiles = Vec::new();
    let mut tile = |value: Option<String>, label: &str| {
        let label = label.into();
        tiles.extend(value.map(|value| Tile { value, label }));
    };
    let share = |metrics: &Metrics, key| metrics.get(key).map(percent);
    tile(
        run.metrics.get(Key::Runtime).map(seconds),
        "Runtime of the region",
    );
    tile(
        share(&run.metrics, Key::ParallelEfficiency),
        "Parallel efficiency: the share of time spent computing",
    );
    tile(
        share(&run.metrics, Key::ParallelEfficiencyWithoutPolling),
        "The same without loops that seem to poll; the findings judge by this",
    );
    tile(
        devices.and_then(|it| share(&it.metrics, Key::DeviceParallelEfficiency)),
        "The same for the devices, over the whole run",
    );
    let efficiency = scaling_efficiency(series, run).filter(|_| is_scaled);
    tile(efficiency.map(percent), &scaling);
    let ipc = run.metrics.get(Key::Ipc).map(|ipc| format!("{ipc:.2}"));
    tile(ipc, "Instructions per cycle; above 1 is good");
    let found = region.findings.largest();
    let stake = |it: &Finding| {
        format!(
            "{}: {} at stake",
            finding::brief_title(it),
            percent(it.share)
        )
    };
    let none = (found.findings.is_empty() && found.unavailable.is_none()).then(|| nothing(found));
    (out.slide(Weight::Essential, headline(run, found))
        .topic("At a glance"))
    .list(
        "The largest findings",
        found.findings.iter().take(3).map(stake).chain(none),
    )
    .list(
        "What was audited",
        doubts.iter().chain([&scope, &interest]).cloned(),
    )
    .tiles
    .clone_from(&tiles);
    out.line(format!("{scope} {interest}"));
    if let Some(reason) = &series.scaling_reason {
        out.line(reason.to_string());
    }
    doubts
        .into_iter()
        .for_each(|it| out.paragraph(Role::Warning, it));
    out.push(Block::Tiles(tiles));
    let link = |(number, it): (usize, &Finding)| {
        let stake = shares(it, it.time_at_stake, "region");
        let after = match it.predicted_gain {
            _ if !it.is_a_saving() => format!(". It takes {stake}, and none of a real run."),
            Some(_) if is_futile(it) => format!(". At stake: {stake}. {FUTILE}"),
            Some(gain) => format!(
                ". At stake: {stake}. A replay without it gains {} of the region.",
                of_the_region(it, gain)
            ),
            None => format!(". At stake: {stake}."),
        };
        Link {
            target: id(number),
            text: capitalised(&it.title),
            after,
        }
    };
    let links = vec_of((1..).zip(&found.findings).map(link));
    match (&found.findings[..], &found.unavailable) {
        (_, Some(_)) => {}
        ([], _) => {
            let gaps = found.losses.iter().flat_map(not_measured);
            let text = gaps.fold(nothing(found), |text, gap| text + " " + gap);
            out.conclusion(text);
        }
        _ => {
            out.line(match links.len() {
                1 => "One finding, which leads to its causes and remedies:",
                _ => "The findings, by their time at stake. Each leads to its causes and remedies:",
            });
            out.push(Block::Links(links));
        }
    }
    if !found.untimed_findings.is_empty() {
        out.line("On memory, without a time at stake:");
        out.push(Block::Links(vec_of(found.untimed_findings.iter().map(
            |it| Link {
                target: finding::untimed_id(it),
                text: it.title.clone(),
                after: ".".into(),
            },
        ))));
    }
    if let Some(outside) = &found.outside {
        let largest = match outside.findings.first() {
            Some(finding) => format!("Its largest loss: {}", loss_outside(finding)),
            None => nothing_outside(outside),
        };
        out.line(format!("The rest takes {}. {largest}", size(outside)));
    }
}

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    let found = region.findings.largest();
    match (found.findings.first(), &found.unavailable) {
        (_, Some(reason)) => out.missing("The list of findings", reason),
        (None, _) => {
            let title = nothing(found).trim_end_matches('.').to_owned();
            let losses = found.losses.iter();
            (out.slide(Weight::Essential, title))
                .points(losses.clone().map(closing_line))
                .points(losses.flat_map(not_measured).map(String::from));
            out.conclusion(nothing(found));
        }
        (Some(top), _) => {
            let run = label(largest(&region.series));
            let count = match found.findings.len() {
                1 => format!("In {run}, there is one finding."),
                count => {
                    format!("In {run}, there are {count} findings. The first has most at stake.")
                }
            };
            overview_slide(out, found);
            out.conclusion(format!("{count} {}.", top.title.trim_end_matches('.')));
        }
    }
    let caption = "The time at stake is the part of the measured runtime that is lost. A predicted gain comes from a replay of the trace \
         with that fault alone removed; it is smaller where another rank then sets the pace, and larger where waiting goes too. Gains do not add up.";
    let source = |it: &Finding| it.places.first()?.position();
    let table = Columns::of(found.findings.iter().zip(1..))
        .number("", |(_, number): (_, usize)| number)
        .text("Finding", |(it, _)| it.title.replace('`', ""))
        .rounded("At stake", Seconds, |(it, _)| it.time_at_stake)
        .column("Of the region", |(it, _)| Cell::bar(it.share))
        .rounded("Of the whole run", Share, |(it, _)| it.share_of_run)
        .detail()
        .rounded("Predicted gain", Seconds, |(it, _)| it.predicted_gain)
        .column("Source", |(it, _)| {
            cells::name(&source(it).unwrap_or_default()).tone(Tone::Faint)
        })
        .detail()
        .titled("findings", "Findings, the largest time at stake first")
        .caption(caption);
    out.table_if_any(table.without_empty_columns());
    if let Some(losses) = &found.losses {
        let mut sentences = vec![closing_line(losses)];
        sentences.extend(apart(&found.findings));
        sentences.extend(not_measured(losses).map(String::from));
        out.line(sentences.join(" "));
    }
    finding::write(out, &found.findings);
    finding::write_untimed(out, &found.untimed_findings);
    if let Some(outside) = found.outside.as_ref().filter(|it| !it.findings.is_empty()) {
        out.heading(format!("Outside the region: {}", size(outside)));
        for finding in &outside.findings {
            if matters(finding) {
                // A long run hides MPI's start-up.
                let is_largest = std::ptr::eq(finding, &outside.findings[0]);
                let weight =
                    Weight::Context.unless_poor(is_largest && finding.kind != FindingKind::Startup);
                finding::slide(out, weight, "Outside the region".into(), finding, None);
            }
            out.line(loss_outside(finding));
            if matters(finding) {
                let remedies = finding.remedies.iter().map(ToString::to_string);
                out.bullets(finding.evidence.iter().cloned().chain(remedies));
            }
        }
    }
    if let Some(baseline) = &region.series.baseline {
        super::baseline::write(out, baseline, &region.series);
    }
    next_steps_slide(out, &found.findings);
}

fn overview_slide(out: &mut Document, found: &RunFindings) {
    let share: f64 = found.findings.iter().map(|it| it.share).sum();
    let title = match found.findings.len() {
        1 => return,
        count => format!(
            "{count} findings together put {} of the region's time at stake",
            percent(share)
        ),
    };
    let has_gains = found.findings.iter().any(|it| it.predicted_gain.is_some());
    let gains =
        "A predicted gain comes from a replay with that fault alone removed. Gains do not add up.";
    (out.slide(Weight::Essential, title).show("findings"))
        .point("The findings are ordered by their time at stake, which is the part of the measured runtime that is lost.")
        .points(has_gains.then(|| gains.into()));
}

/// The first remedy of each finding, by what a real run would gain.
fn next_steps_slide(out: &mut Document, findings: &[Finding]) {
    let mut steps = vec_of((1..).zip(findings));
    steps.retain(|(_, it)| it.is_a_saving() && !it.remedies.is_empty() && !is_futile(it));
    steps.order_by(|a, b| b.1.gain().total_cmp(&a.1.gain()));
    let Some(&(number, first)) = steps.first() else {
        return;
    };
    let gain = of_the_region(first, first.gain());
    let table = Columns::of(steps)
        .column("Finding", |(number, it): (usize, &Finding)| {
            let place = it
                .places
                .first()
                .map(|it| format!(" in {}", cells::name(&it.name).text));
            Cell::text(format!(
                "{number}. {}{}",
                it.kind.title(),
                place.unwrap_or_default()
            ))
            .tone(Tone::Strong)
        })
        .text("First step", |(_, it)| {
            action(&it.remedies[0]).replace('`', "")
        })
        .column("Could save", |(_, it)| {
            Cell::bar(it.share * it.gain() / it.time_at_stake)
        })
        .table();
    let title =
        format!("Start with finding {number}: fixing it could save {gain} of the region's time");
    (out.slide(Weight::Essential, title).topic("Next steps").table(table))
        .point("Ordered by what a replay without the fault gains, or else by the time at stake. Savings do not add up.");
}
