//! Section 9 and the opening: what was found, and what to try.

use pop_metrics::advice::Finding;
use pop_metrics::audit::{Audit, RegionAudit};
use pop_metrics::cube_io::openmp_directive;
use pop_metrics::{Key, Metrics, RunFindings};

use super::cells;
use super::words::{self, capitalised, code, counted, label, largest, scaling_efficiency};
use crate::document::{Block, Document, Group, Link, Role, Tile};
use crate::table::Quantity::{Seconds, Share};
use crate::table::{Cell, Columns, Tone};
use crate::text::{percent, seconds, steps};
use crate::views::findings::{
    apart, closing_line, in_the_table, loss_outside, matters, not_measured, nothing_outside,
    shares, size, why_none,
};

const FUTILE: &str =
    "A replay gains next to nothing from fixing this alone, as other work then sets the pace.";

fn nothing(found: &RunFindings) -> String {
    format!("There is no finding: {}.", why_none(found.losses.as_ref()))
}

fn id(number: usize) -> String {
    format!("finding-{number}")
}

fn is_futile(finding: &Finding) -> bool {
    finding.gain() < 0.02 * finding.time_at_stake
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
    out.line(format!(
        "{runs}, with {} and {} in all. The region of interest is {}{}.",
        counted(run.processes, "rank"),
        counted(run.threads, "thread"),
        words::region(region),
        part.unwrap_or_default()
    ));
    if let Some(reason) = &series.scaling_reason {
        out.line(reason.to_string());
    }
    if audit.runs.iter().any(|run| !run.check.trusted) {
        out.paragraph(
            Role::Warning,
            "The checks raise serious doubts about the measurement: see Background.",
        );
    }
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
    out.push(Block::Tiles(tiles));
    let found = region.findings.largest();
    let link = |(number, it): (usize, &Finding)| {
        let part = |time| shares(it, time, "region");
        let gain = match (it.is_a_saving(), is_futile(it)) {
            (false, _) => format!(
                ". It takes {}, and none of a real run.",
                part(it.time_at_stake)
            ),
            (true, true) => format!(". {FUTILE}"),
            (true, false) => format!(". Fixing it could save {}.", part(it.gain())),
        };
        Link {
            target: id(number),
            text: capitalised(&it.title),
            after: gain,
        }
    };
    let links = Vec::from_iter((1..).zip(&found.findings).map(link));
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
        (None, _) => out.conclusion(nothing(found)),
        (Some(top), _) => {
            let run = label(largest(&region.series));
            let count = match found.findings.len() {
                1 => format!("In {run}, there is one finding."),
                count => {
                    format!("In {run}, there are {count} findings. The first has most at stake.")
                }
            };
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
        .rounded("Predicted gain", Seconds, |(it, _)| it.predicted_gain)
        .column("Source", |(it, _)| {
            cells::name(&source(it).unwrap_or_default()).tone(Tone::Faint)
        })
        .titled("findings", "Findings, the largest time at stake first")
        .caption(caption);
    out.table_if_any(table.without_empty_columns());
    if let Some(losses) = &found.losses {
        let mut sentences = vec![closing_line(losses)];
        sentences.extend(apart(&found.findings));
        sentences.extend(not_measured(losses).map(String::from));
        out.line(sentences.join(" "));
    }
    for (number, finding) in (1..).zip(&found.findings) {
        let title = format!("{number}. {}", finding.title);
        let group = Group::new(title, |out| card(out, finding));
        out.push(Block::Card(id(number), group));
    }
    if let Some(outside) = found.outside.as_ref().filter(|it| !it.findings.is_empty()) {
        out.heading(format!("Outside the region: {}", size(outside)));
        for finding in &outside.findings {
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
}

fn card(out: &mut Document, finding: &Finding) {
    let gain = finding.predicted_gain.map(|gain| match is_futile(finding) {
        true => format!(" {FUTILE}"),
        false => format!(
            " A replay without it is {} shorter, {}.",
            seconds(gain),
            shares(finding, gain, "region")
        ),
    });
    out.conclusion(format!(
        "At stake: {}, {}.{}",
        seconds(finding.time_at_stake),
        shares(finding, finding.time_at_stake, "region"),
        gain.unwrap_or_default()
    ));
    let factors = format!("In the efficiency table: {}.", in_the_table(finding));
    out.line(format!("{} {factors}", finding.explanation));
    let place = |place: &pop_metrics::advice::Place| {
        let position = place.position().filter(|_| !place.name.contains(" @"));
        let position = position.map_or(String::new(), |it| format!(" at {}", code(&it)));
        let path = place.path.strip_suffix(&place.name).unwrap_or_default();
        let mut callers = steps(path.trim_end_matches('/')).into_iter();
        let caller = callers.rfind(|it| !it.is_empty() && openmp_directive(it).is_none());
        let caller = caller.map_or(String::new(), |it| format!(", called from {}", code(it)));
        let (name, time) = (code(&place.name), seconds(place.time_at_stake));
        format!("{name}{position}{caller}: {time}")
    };
    let places: Vec<String> = finding.places.iter().map(place).collect();
    let remedies: Vec<String> = finding.remedies.iter().map(ToString::to_string).collect();
    for (title, items) in [
        ("Where", &places),
        ("Evidence", &finding.evidence),
        ("What to try", &remedies),
    ] {
        if !items.is_empty() {
            out.heading(title);
            out.bullets(items.iter().cloned());
        }
    }
}
