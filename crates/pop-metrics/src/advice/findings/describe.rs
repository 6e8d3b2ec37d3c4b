//! From the time lost to one kind of fault to a finding.

use compile_once::vec_of;

use super::evidence::{self, Case, Evidence};
use super::lost_time::LostTime;
use super::places::Site;
use super::severities::Loss;
use super::survey::Survey;
use crate::error::Result;
use crate::finding::{FactorStake, Finding, FindingKind, WhatIf};
use crate::words::{counted, list, percent, time};

const MOST_REMEDIES: usize = 4;
/// A title names this many places.
const NAMED_PLACES: usize = 2;

pub(super) fn finding(
    survey: &Survey<'_>,
    lost_time: &LostTime,
    kind: FindingKind,
    loss: Loss,
    factors: Vec<FactorStake>,
) -> Result<Finding> {
    let sites = survey.sites(&loss);
    let found = match sites.first().cloned().or_else(|| unnamed(survey, &loss)) {
        Some(site) => evidence::gather(&Case {
            survey,
            lost_time,
            kind,
            loss: &loss,
            subject: survey.subject(&site),
            site,
        })?,
        None => Evidence::default(),
    };
    let what_if = WhatIf::of(survey, found.replayed_as.unwrap_or(kind), &loss, &sites);
    let title = match (&loss.title, found.title) {
        (Some(title), _) if loss.title_has_places => title.clone(),
        (Some(title), _) => with_places(survey, title.clone(), ", mostly in", &sites, loss.total),
        (None, Some(title)) => with_places(survey, title.into(), " in", &sites, loss.total),
        (None, None) => {
            let (start, link) = title(kind, &found.ranks, sites.len());
            with_places(survey, start, link, &sites, loss.total)
        }
    };
    let spread = spread(survey, &loss, &sites);
    let remedies = found.remedies.iter().chain(&loss.remedies);
    Ok(Finding {
        kind,
        title,
        explanation: found.explanation.unwrap_or(kind.meaning()).into(),
        places: vec_of(sites.iter().map(|site| survey.place(site))),
        ranks: found.ranks,
        time_at_stake: loss.total,
        share: loss.total / survey.runtime,
        share_of_run: (survey.table.focus_share).map(|part| part * loss.total / survey.runtime),
        factors,
        in_useful_time: loss.in_useful_time,
        predicted_gain: None,
        what_if,
        remedies: vec_of(remedies.take(MOST_REMEDIES).cloned()),
        evidence: [found.sentences, loss.evidence, spread].concat(),
    })
}

/// All of a loss that has no place, so that there is evidence all the same.
fn unnamed(survey: &Survey<'_>, loss: &Loss) -> Option<Site> {
    let worst = *loss.by_path.iter().max_by(|a, b| a.1.total_cmp(b.1))?.0;
    let (members, seconds) = match survey.is_a_place(worst) {
        true => (vec![worst], loss.by_path[&worst]),
        false => (vec_of(loss.by_path.keys().copied()), loss.total),
    };
    Some(Site {
        head: worst,
        members,
        seconds,
    })
}

/// How the time at stake is spread over the places.
fn spread(survey: &Survey<'_>, loss: &Loss, sites: &[Site]) -> Vec<String> {
    let mut sentences = Vec::new();
    if let [first, others @ ..] = sites
        && !others.is_empty()
    {
        let part = |site: &Site, verb| {
            let place = calls_from(survey, site) + &survey.label(site.head);
            format!("{}{verb} in {place}", time(site.seconds))
        };
        let mut parts = vec![part(first, " arises")];
        parts.extend(others.iter().map(|site| part(site, "")));
        sentences.push(format!("Of the time at stake, {}.", list(&parts)));
    }
    let unnamed = 1.0 - sites.iter().map(|site| site.seconds).sum::<f64>() / loss.total;
    let paths = &loss.by_path;
    if !sites.is_empty() && unnamed > 0.3 {
        let share = percent(unnamed);
        sentences.push(format!("Another {share} is spread over other places."));
    } else if sites.is_empty() && paths.len() > 8 {
        let paths = counted(paths.len() as f64, "call path");
        sentences.push(format!("It is spread over {paths}."));
    } else if sites.is_empty() && paths.keys().any(|&id| survey.class(id).is_useful()) {
        sentences.push(
            "The measurement names no function for it; instrument the main functions to find one."
                .into(),
        );
    }
    sentences
}

/// The start of a title, and what links it to the places.
fn title(kind: FindingKind, ranks: &[u64], places: usize) -> (String, &'static str) {
    match (kind, ranks, places) {
        (FindingKind::OneRankWork, [rank], 1) => (format!("Rank {rank} works alone"), " in"),
        (FindingKind::LoadImbalance, ..) => ("Load imbalance between ranks".into(), " in"),
        (FindingKind::Serialisation, ..) => (
            "Serialisation: ranks wait for each other in turn".into(),
            ", in",
        ),
        (FindingKind::IdleDevices, ..) => (kind.title().into(), ", awaited in"),
        (FindingKind::MeasurementOverhead, ..) => (kind.title().into(), " from"),
        _ => (kind.title().into(), " in"),
    }
}

/// What goes before the name of a function that only calls the causes.
fn calls_from(survey: &Survey<'_>, site: &Site) -> String {
    let is_useful = |id| survey.class(id).is_useful();
    match is_useful(site.head) && !site.members.iter().copied().any(is_useful) {
        true => "calls from ".into(),
        false => String::new(),
    }
}

fn with_places(
    survey: &Survey<'_>,
    start: String,
    link: &str,
    sites: &[Site],
    total: f64,
) -> String {
    let named = sites.iter().take(NAMED_PLACES);
    let label = |site: &Site| calls_from(survey, site) + &survey.label_at(site.head);
    let mut labels = vec_of(named.map(label));
    let seconds: f64 = sites.iter().map(|site| site.seconds).sum();
    if sites.len() > NAMED_PLACES || (!sites.is_empty() && seconds < 0.5 * total) {
        labels.push("elsewhere".into());
    }
    match labels.is_empty() {
        true => start,
        false => format!("{start}{link} {}", list(&labels)),
    }
}
