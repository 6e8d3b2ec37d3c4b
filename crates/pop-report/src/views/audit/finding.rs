//! Section 9, continued: a card and a slide for each finding.

use compile_once::vec_of;
use pop_metrics::Message;
use pop_metrics::advice::{Finding, Place, UntimedFinding};
use pop_metrics::cube_io::openmp_directive;

use super::words::{capitalised, code};
use crate::document::{Block, Document, Group, Weight};
use crate::text::{percent, seconds, steps};
use crate::views::findings::{in_the_table, shares};

pub(super) const FUTILE: &str =
    "A replay gains next to nothing from fixing this alone, as other work then sets the pace.";

const UNTIMED: &str = "The measurement does not tell how much time it costs, if any.";

/// The first findings have a slide in every deck.
const ESSENTIAL_FINDINGS: usize = 2;
/// A later finding with this share of the region at stake comes before a deck's context.
const LARGE: f64 = 0.05;
/// What a slide has room for: the characters of a title, and sentences of evidence.
const LONGEST_TITLE: usize = 100;
const MOST_EVIDENCE: usize = 3;

pub(super) fn id(number: usize) -> String {
    format!("finding-{number}")
}

pub(super) fn is_futile(finding: &Finding) -> bool {
    finding.gain() < 0.02 * finding.time_at_stake
}

/// Seconds of a finding as a share of the region.
pub(super) fn of_the_region(finding: &Finding, time: f64) -> String {
    percent(finding.share * time / finding.time_at_stake)
}

/// A remedy without its evidence.
pub(super) fn action(remedy: &Message) -> String {
    (remedy.figure("action")).map_or_else(|| remedy.to_string(), ToString::to_string)
}

/// Its title if that is short, and else its kind and its worst place.
pub(super) fn brief_title(finding: &Finding) -> String {
    let title = finding.title.trim_end_matches('.');
    match finding.places.first() {
        Some(place) if title.chars().count() > LONGEST_TITLE => {
            let others = if finding.places.len() > 1 {
                " and elsewhere"
            } else {
                ""
            };
            format!("{} in {}{others}", finding.kind.title(), code(&place.name))
        }
        _ => capitalised(title),
    }
}

/// What was seen beside what to try. A finding outside the region has no share `of_region`.
pub(super) fn slide(
    out: &mut Document,
    weight: Weight,
    topic: String,
    finding: &Finding,
    of_region: Option<String>,
) {
    let gain = finding.predicted_gain.map(seconds);
    let of_run = finding.share_of_run.map(percent);
    let stake = match (&of_region, &of_run) {
        (Some(share), _) => format!("{share} of the region"),
        (_, Some(share)) => format!("{share} of the whole run"),
        _ => seconds(finding.time_at_stake),
    };
    let of_region = of_region.filter(|it| Some(it) != of_run.as_ref());
    (out.slide(
        weight,
        format!("{}: {stake} is at stake", brief_title(finding)),
    )
    .topic(topic))
    .tile(Some(seconds(finding.time_at_stake)), "At stake")
    .tile(of_region, "Of the region")
    .tile(of_run, "Of the whole run")
    .tile(gain, "Gained in a replay without it")
    .list(
        "What we see",
        [&finding.explanation]
            .into_iter()
            .chain(finding.evidence.iter().take(MOST_EVIDENCE))
            .cloned(),
    )
    .list("What to try", finding.remedies.iter().map(action));
}

pub(super) fn write(out: &mut Document, findings: &[Finding]) {
    for (number, finding) in (1..).zip(findings) {
        let weight = match number <= ESSENTIAL_FINDINGS {
            true => Weight::Essential,
            false => Weight::Context.unless_poor(finding.share >= LARGE),
        };
        let topic = format!("Finding {number} of {}", findings.len());
        slide(out, weight, topic, finding, Some(percent(finding.share)));
        let title = format!("{number}. {}", finding.title);
        let group = Group::new(title, |out| card(out, finding));
        out.push(Block::Card(id(number), group));
    }
}

/// Those without a time at stake, which follow the others.
pub(super) fn write_untimed(out: &mut Document, findings: &[UntimedFinding]) {
    for finding in findings {
        let seen = [&finding.explanation].into_iter().chain(&finding.evidence);
        (out.slide(Weight::Problem, &finding.title)
            .topic("A finding on memory"))
        .list("What we see", seen.cloned())
        .list("What to try", finding.remedies.iter().map(action));
        let group = Group::new(&finding.title, |out| {
            out.line(format!("{} {UNTIMED}", finding.explanation));
            out.heading("Evidence");
            out.bullets(finding.evidence.iter().cloned());
            out.heading("What to try");
            out.bullets(finding.remedies.iter().map(ToString::to_string));
        });
        out.push(Block::Card(untimed_id(finding), group));
    }
}

pub(super) fn untimed_id(finding: &UntimedFinding) -> String {
    format!("finding-{}", finding.kind.replace('_', "-"))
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
    let place = |place: &Place| {
        let position = place.position().filter(|_| !place.name.contains(" @"));
        let position = position.map_or(String::new(), |it| format!(" at {}", code(&it)));
        let path = place.path.strip_suffix(&place.name).unwrap_or_default();
        let mut callers = steps(path.trim_end_matches('/')).into_iter();
        let caller = callers.rfind(|it| !it.is_empty() && openmp_directive(it).is_none());
        let caller = caller.map_or(String::new(), |it| format!(", called from {}", code(it)));
        let (name, time) = (code(&place.name), seconds(place.time_at_stake));
        format!("{name}{position}{caller}: {time}")
    };
    let places = vec_of(finding.places.iter().map(place));
    let remedies = vec_of(finding.remedies.iter().map(ToString::to_string));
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
