//! Section 5: the POP efficiencies in each model, with their formulas and times.

use std::collections::BTreeSet;

use pop_metrics::advice::{Losses, NotMeasured};
use pop_metrics::audit::{Audit, RawTimes, RegionAudit};
use pop_metrics::{GOOD_EFFICIENCY, Key, Series, Unit};

use super::formulas::{SYMBOLS, about, formula};
use super::words::{label, largest, listed, models};
use crate::document::{Block, Document, Group, Role};
use crate::figure::{Axis, Bars, Color, Figure};
use crate::table::{Cell, Quantity, Table, Tone};
use crate::text::percent;
use crate::views::series::groups;
use crate::views::values::Footnotes;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    verdict(out, region);
    let option = |series: &Series| {
        let title = format!("{} model", super::words::capitalised(series.model.name()));
        Group::new(title, |out| model(out, series, &region.raw_times))
    };
    let options = models(region).map(option).collect();
    out.push(Block::Choice(options));
    losses(out, region);
}

fn verdict(out: &mut Document, region: &RegionAudit) {
    let series = &region.series;
    let run = largest(series);
    let Some(efficiency) = run.metrics.get(Key::ParallelEfficiency) else {
        return;
    };
    let tree = series
        .model
        .tree()
        .iter()
        .enumerate()
        .filter(|(place, (depth, _))| *place == 0 || *depth > 0);
    let known: Vec<(usize, Key, f64)> = tree
        .filter_map(|(_, &(depth, key))| Some((depth, key, run.metrics.get(key)?)))
        .collect();
    let is_leaf = |place: usize| {
        known
            .get(place + 1)
            .is_none_or(|next| next.0 <= known[place].0)
    };
    let mut leaves: Vec<(Key, f64)> = (1..known.len())
        .filter(|&it| is_leaf(it))
        .map(|it| (known[it].1, known[it].2))
        .collect();
    leaves.extend(
        run.metrics
            .get(Key::ComputationScaling)
            .map(|it| (Key::ComputationScaling, it)),
    );
    leaves.retain(|leaf| leaf.1 < 0.98);
    leaves.sort_by(|a, b| a.1.total_cmp(&b.1));

    let lowest: Vec<String> = leaves
        .iter()
        .take(3)
        .map(|it| format!("{} ({})", it.0.title_in_a_sentence(), percent(it.1)))
        .collect();
    let lowest = match lowest.len() {
        0 => String::new(),
        1 => format!(" The lowest factor is {}.", listed(&lowest)),
        _ => format!(" The lowest factors are {}.", listed(&lowest)),
    };
    let without_polling = run.metrics.get(Key::ParallelEfficiencyWithoutPolling);
    let losses = region.findings.largest().losses.as_ref();
    let lacks = |what| losses.is_some_and(|it| it.not_measured.contains(&what));
    let rating = if without_polling.unwrap_or(efficiency) < GOOD_EFFICIENCY {
        "below the 80% that counts as good"
    } else if lacks(NotMeasured::Parallelism) {
        "which says little, as there is only one"
    } else if lacks(NotMeasured::Communication) {
        "which may be too high, as no communication was recorded"
    } else {
        "which is good"
    };
    let rating = match without_polling.map(percent) {
        Some(share) => format!("or {share} without the loops that seem to poll, {rating}"),
        None => rating.into(),
    };
    out.paragraph(
        Role::Conclusion,
        format!(
            "In {} the threads spend {} of their time computing, {rating}.{lowest}",
            label(run),
            percent(efficiency)
        ),
    );
}

fn model(out: &mut Document, series: &Series, raw_times: &[RawTimes]) {
    let header = |first: &str, last: &str| {
        let runs = series.runs.iter().map(label);
        [first.to_owned()]
            .into_iter()
            .chain(runs)
            .chain([last.into()])
            .collect::<Vec<_>>()
    };
    let name = format!("efficiencies-{}", series.model);
    let caption = format!(
        "{} Orange with a triangle, or bold, marks an efficiency below 80%.",
        about(series.model)
    );
    let mut table = Table::titled(
        &name,
        format!("POP metrics, {} model", series.model),
        header("Metric", "Formula"),
    )
    .caption(caption);
    let (mut footnotes, mut meanings, mut formulas) =
        (Footnotes::default(), Vec::new(), String::new());
    for (depth, key, title) in groups(series).into_iter().flatten() {
        let mut first = Cell::text(&title).indent(depth).tooltip(key.meaning());
        if depth == 0 && key.unit() == Unit::Efficiency {
            first = first.tone(Tone::Strong);
        }
        let values = series
            .runs
            .iter()
            .map(|run| footnotes.cell(key, run.metrics.value(key)));
        let formula = formula(series, key);
        table.row(
            [first]
                .into_iter()
                .chain(values)
                .chain([Cell::text(&formula).tone(Tone::Faint)]),
        );
        formulas += &(formula + " ");
        meanings.push(format!("{title}: {}", key.meaning()));
    }
    out.table_if_any(table);
    footnotes.add_to(out, Role::Aside);

    let with_ideal = series
        .runs
        .iter()
        .filter(|run| run.metrics.get(Key::IdealRuntime).is_some());
    let ideals: BTreeSet<_> = with_ideal.map(|run| run.ideal.name()).collect();
    let mut caption = "A mean over ranks weighs each by its threads.".to_owned();
    if !ideals.is_empty() {
        caption += &format!(
            " I is found by the method `{}`.",
            Vec::from_iter(ideals).join("` or `")
        );
    }
    if series.runs.len() > 1 {
        caption += &format!(
            " An index 0 means the run {}.",
            label(&series.runs[series.reference])
        );
    }
    let mut times = Table::titled(
        &format!("times-{}", series.model),
        "The times in the formulas",
        header("Symbol", "Meaning"),
    )
    .caption(caption);
    for (symbol, meaning, value) in SYMBOLS.into_iter().filter(|it| formulas.contains(it.0)) {
        let values = series
            .runs
            .iter()
            .zip(raw_times)
            .map(|(run, raw)| Quantity::Seconds.cell(value(run, raw)));
        times.row(
            [Cell::text(symbol)]
                .into_iter()
                .chain(values)
                .chain([Cell::text(meaning).tone(Tone::Faint)]),
        );
    }
    out.table_if_any(times);
    out.details("What each metric means", |out| out.bullets(meanings));
}

/// Useful time and the loss in each factor of the table make up the whole.
fn losses(out: &mut Document, region: &RegionAudit) {
    const COLORS: [usize; 7] = [1, 8, 6, 5, 4, 3, 2];
    let runs = region.findings.runs.iter().map(|run| run.losses.as_ref());
    let Some(runs) = runs.collect::<Option<Vec<&Losses>>>() else {
        return;
    };
    let axis = Axis::new("Share of all threads' time", Quantity::Share);
    let mut bars = Bars::new("Run", region.series.runs.iter().map(label), axis)
        .horizontal()
        .series(
            "Useful work",
            runs.iter().map(|it| 1.0 - it.lost / it.runtime),
        )
        .color(Color::Series(0));
    let shares = |key: Key| {
        runs.iter().map(move |run| {
            let factor = run.factors.iter().find(|it| it.metric == key);
            factor.map_or(0.0, |it| it.lost / run.runtime)
        })
    };
    let keys = region.series.model.tree().iter().map(|it| it.1);
    let keys = keys.filter(|&key| shares(key).any(|share| share.abs() > 1e-9));
    for (key, color) in keys.zip(COLORS.into_iter().cycle()) {
        bars = bars
            .series(key.title(), shares(key))
            .color(Color::Series(color));
    }
    let mut caption =
        "Beside useful work, the time that is lost in each factor of the table.".to_owned();
    if runs.len() > 1 {
        caption += " Work that grows or slows with scale still counts as useful here.";
    }
    let figure = Figure::new("losses", "Where the time goes", bars).caption(caption);
    out.figure_if(runs.iter().any(|it| it.lost > 0.02 * it.runtime), figure);
}
