//! Section 5: the POP efficiencies in each model, with their formulas and times.

use compile_once::{Order, distinct, vec_of};
use pop_metrics::advice::{Losses, NotMeasured};
use pop_metrics::audit::{Audit, RawTimes, RegionAudit};
use pop_metrics::{GOOD_EFFICIENCY, Key, Series, Unit};

use super::formulas::{SYMBOLS, about, formula};
use super::words::{label, largest, listed, models};
use crate::document::{Block, Document, Group, Role, Weight};
use crate::figure::{Axis, Bars, Color, Figure};
use crate::table::Quantity::{Seconds, Share};
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::percent;
use crate::views::series::groups;
use crate::views::values::{Footnotes, efficiency_tree};

/// The runs that the table of a slide has room for.
const RUNS_ON_THE_SLIDE: usize = 5;
const ROWS_BESIDE_A_FIGURE: usize = 9;

pub(super) fn write(out: &mut Document, _: &Audit, region: &RegionAudit) {
    verdict(out, region);
    let option = |series: &Series| {
        let title = format!("{} model", super::words::capitalised(series.model.name()));
        Group::new(title, |out| model(out, series, &region.raw_times))
    };
    let options = vec_of(models(region).map(option));
    out.push(Block::Choice(options));
    losses(out, region);
    crate::views::projection::write(out, &region.series);
}

fn verdict(out: &mut Document, region: &RegionAudit) {
    let series = &region.series;
    let run = largest(series);
    let Some(efficiency) = run.metrics.get(Key::ParallelEfficiency) else {
        return;
    };
    let tree = series.model.tree().iter();
    let tree = tree.filter(|it| it.0 > 0 || it.1 == Key::ParallelEfficiency);
    let mut known = vec_of(tree.filter_map(|it| Some((it.0, it.1, run.metrics.get(it.1)?))));
    let scaling = Key::ComputationScaling;
    known.extend(run.metrics.get(scaling).map(|it| (0, scaling, it)));
    let leaves = lowest_leaves(&known);
    let lowest = vec_of(leaves.iter().take(3).map(named));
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
    let computing = format!(
        "In {} the threads spend {} of their time computing, {rating}.",
        label(run),
        percent(efficiency)
    );
    slide(out, series, &computing);
    out.conclusion(computing + &lowest);
}

/// The efficiencies that are known, of the smallest run and the largest ones.
fn slide(out: &mut Document, series: &Series, computing: &str) {
    let mut runs = Vec::from_iter(&series.runs);
    runs.drain(1..(runs.len() + 1).saturating_sub(RUNS_ON_THE_SLIDE).max(1));
    let mut rows = efficiency_tree(series);
    rows.retain(|row| runs.iter().any(|run| run.metrics.get(row.1).is_some()));
    let model = format!("{} model", super::words::capitalised(series.model.name()));
    let table = Columns::of(&rows)
        .column(&model, |row| {
            let tone = if row.0 == 0 {
                Tone::Strong
            } else {
                Tone::Plain
            };
            Cell::text(&row.2).indent(row.0).tone(tone)
        })
        .each(runs.iter().map(|run| label(run)), |row, run| {
            let value = runs[run].metrics.get(row.1);
            Share.cell(value).tone(Tone::rating(value, GOOD_EFFICIENCY))
        })
        .table();

    let run = largest(series);
    let known = vec_of(
        rows.iter()
            .filter_map(|it| Some((it.0, it.1, run.metrics.get(it.1)?))),
    );
    let Some(&(_, top, value)) = known.first() else {
        return;
    };
    let lowest = lowest_leaves(&known);
    let mut all = efficiency_tree(series).into_iter();
    let unknown = all.find_map(|it| run.metrics.value(it.1)?.reason());
    let unknown = unknown.filter(|_| lowest.is_empty() && value < 0.98);
    let limit = match lowest.first() {
        Some(leaf) => format!("held back most by {}", named(leaf)),
        None if unknown.is_some() => "and not all of its factors are known".into(),
        None => "with no known factor below 98%".into(),
    };
    let title = format!(
        "{} is {} in {}, {limit}",
        top.title(),
        percent(value),
        label(run)
    );
    let slide = out
        .slide(Weight::Essential, title)
        .table(table)
        .point(computing);
    slide.points(unknown.map(|reason| format!("Factors are missing: {reason}.")));
    let meanings = (lowest.iter()).map(|it| format!("{}: {}", it.0.title(), it.0.meaning()));
    if runs.len() == 1 && rows.len() <= ROWS_BESIDE_A_FIGURE {
        slide.show("losses").points(meanings.take(1));
    } else {
        let is_poor = known.iter().any(|it| it.2 < GOOD_EFFICIENCY);
        let key = is_poor.then(|| "Orange and bold mark an efficiency below 80%.".into());
        slide.points(meanings.take(2)).points(key);
    }
}

/// The innermost factors of a tree that lose anything, the lowest first.
fn lowest_leaves(tree: &[(usize, Key, f64)]) -> Vec<(Key, f64)> {
    let is_leaf = |&at: &usize| tree.get(at + 1).is_none_or(|next| next.0 <= tree[at].0);
    let leaves = (1..tree.len()).filter(is_leaf);
    let mut leaves = vec_of(leaves.map(|at| (tree[at].1, tree[at].2)));
    leaves.retain(|leaf| leaf.1 < 0.98);
    leaves.order_by(|a, b| a.1.total_cmp(&b.1));
    leaves
}

fn named(factor: &(Key, f64)) -> String {
    format!("{} ({})", factor.0.title_in_a_sentence(), percent(factor.1))
}

fn model(out: &mut Document, series: &Series, raw_times: &[RawTimes]) {
    let with_runs = |first, last| {
        Table::new([first])
            .and(series.runs.iter().map(label))
            .and([last])
    };
    let (model, about) = (series.model, about(series.model));
    let caption =
        format!("{about} Orange with a triangle, or bold, marks an efficiency below 80%.");
    let title = format!("POP metrics, {model} model");
    let mut table = with_runs("Metric", "Formula")
        .titled(&format!("efficiencies-{model}"), title)
        .caption(caption);
    let (mut footnotes, mut meanings, mut formulas) =
        (Footnotes::default(), Vec::new(), String::new());
    for (depth, key, title) in groups(series).into_iter().flatten() {
        let mut first = Cell::text(&title).indent(depth).tooltip(key.meaning());
        if depth == 0 && key.unit() == Unit::Efficiency {
            first = first.tone(Tone::Strong);
        }
        let values = series.runs.iter().map(|run| run.metrics.value(key));
        let formula = formula(series, key);
        table.titled_row(first, values.map(|value| footnotes.cell(key, value)));
        table.append([Cell::text(&formula).tone(Tone::Faint)]);
        formulas += &(formula + " ");
        meanings.push(format!("{title}: {}", key.meaning()));
    }
    out.table_if_any(table);
    footnotes.add_to(out, Role::Aside);

    let runs = || series.runs.iter();
    let with_ideal = runs().filter(|run| run.metrics.get(Key::IdealRuntime).is_some());
    let ideals = distinct(with_ideal.map(|run| run.ideal.name()));
    let mut caption = "A mean over ranks weighs each by its threads.".to_owned();
    if !ideals.is_empty() {
        let methods = ideals.join("` or `");
        caption += &format!(" I is found by the method `{methods}`.");
    }
    if series.runs.len() > 1 {
        let reference = label(&series.runs[series.reference]);
        caption += &format!(" An index 0 means the run {reference}.");
    }
    let mut times = with_runs("Symbol", "Meaning")
        .titled(&format!("times-{model}"), "The times in the formulas")
        .caption(caption);
    for (symbol, meaning, value) in SYMBOLS.into_iter().filter(|it| formulas.contains(it.0)) {
        let values = runs().zip(raw_times).map(|(run, raw)| value(run, raw));
        times.titled_row(Cell::text(symbol), values.map(|it| Seconds.cell(it)));
        times.append([Cell::text(meaning).tone(Tone::Faint)]);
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
    let axis = Axis::new("Share of all threads' time", Share);
    let useful = runs.iter().map(|it| 1.0 - it.lost / it.runtime);
    let mut bars = Bars::new("Run", region.series.runs.iter().map(label), axis)
        .horizontal()
        .series("Useful work", useful)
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
    let last = runs[runs.len() - 1];
    let worst = last.factors.iter().max_by(|a, b| a.lost.total_cmp(&b.lost));
    if let Some(worst) = worst.filter(|_| runs.len() > 1 && last.lost > 0.02 * last.runtime) {
        let title = format!(
            "The threads of {} lose {} of their time, the largest part in {}",
            label(largest(&region.series)),
            percent(last.lost / last.runtime),
            worst.metric.title_in_a_sentence(),
        );
        out.slide(Weight::Context, title)
            .show("losses")
            .point(&caption);
    }
    let figure = Figure::new("losses", "Where the time goes", bars).caption(caption);
    out.figure_if(runs.iter().any(|it| it.lost > 0.02 * it.runtime), figure);
}
