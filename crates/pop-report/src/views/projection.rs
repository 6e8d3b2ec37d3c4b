//! What a series suggests for more threads. Its numbers are rounded further than measured ones and
//! have a tilde, so that none passes for a measurement.

use compile_once::vec_of;
use pop_metrics::{
    Assessment, Curve, GOOD_EFFICIENCY, Key, Model, Projection, ProjectionFit, Series,
};

use crate::document::{Document, Role, Weight};
use crate::figure::{Axis, Figure, Plot};
use crate::table::Quantity::{Count, Share};
use crate::table::{Cell, Columns, Table, Tone};
use crate::text::{count, percent};
use crate::views::values::{efficiency_tree, quantity, readable};

/// A factor above this limits nothing.
const HARMLESS: f64 = 0.98;
/// An efficiency below this rounds to 0.0%.
const NOTHING: f64 = 0.0005;

const METHOD: &str = "Each innermost factor follows the curve that fits the runs best, and the others follow from those. \
    The range holds every curve that fits. Check is what the smaller runs alone predict for the largest.";

/// Adds the projections of a series, if it has any.
pub(crate) fn write(out: &mut Document, series: &Series) {
    let (Some(fit), Some(largest)) = (&series.projection_fit, series.runs.last()) else {
        return;
    };
    out.heading("Projection: estimated, not measured");
    let key = fit.metric;
    let known = (series.projections.iter()).filter(|it| it.metrics.get(key).is_some());
    let Some(first) = known.clone().next() else {
        let reason = (series.projections.iter()).find_map(|it| it.metrics.value(key)?.reason());
        let reason = reason.map(ToString::to_string).unwrap_or_default();
        return out.aside(format!("There is none: {reason}."));
    };
    let verdicts = vec_of(known.map(|it| verdict(it, key)));
    let check = check(fit, largest);
    let doubts = vec_of(fit.doubts.iter().map(|it| format!("{it}.")));
    let (name, threads) = (key.title_in_a_sentence(), threads(first));
    let limit = limit(first).map(|it| format!(", limited by {}", it.title_in_a_sentence()));
    let title = format!(
        "A projection suggests a {name} of {} on {threads}{}",
        range(first, key),
        limit.unwrap_or_default()
    );
    (out.slide(Weight::Essential, title)
        .topic("Projection, not measured")
        .show("projection"))
    .point("Dashed lines and bands are estimates.")
    .points(check.clone())
    .points(doubts.iter().map(|it| format!("Caution: {it}")));
    verdicts.into_iter().for_each(|it| out.conclusion(it));
    check.into_iter().for_each(|it| out.line(it));
    doubts
        .into_iter()
        .for_each(|it| out.paragraph(Role::Warning, it));
    out.figure(figure(series, key));
    out.table(table(series, fit, largest));
}

fn threads(projection: &Projection) -> String {
    format!("{} threads", count(projection.threads as u64))
}

fn limit(projection: &Projection) -> Option<Key> {
    let is_low = |&key: &Key| projection.metrics.get(key).is_some_and(|it| it < HARMLESS);
    projection.limiting_factor.filter(is_low)
}

/// A projected value, with fewer digits than a measured one.
fn rough(key: Key, value: f64) -> String {
    match key {
        Key::Speedup if value < 10.0 => format!("{value:.1}"),
        Key::Speedup => count(value.round() as u64),
        _ if (NOTHING..0.0095).contains(&value) => percent(value),
        _ => pop_feedback::numbers::percent(value, 0),
    }
}

/// The same after `about`, unless it rounds to nothing.
fn roughly(about: &str, key: Key, value: f64) -> String {
    match key {
        Key::Speedup if value < 0.05 => "under 0.1".into(),
        _ if value < NOTHING => "under 0.1%".into(),
        _ => format!("{about}{}", rough(key, value)),
    }
}

fn value(projection: &Projection, key: Key) -> String {
    (projection.metrics.get(key)).map_or_else(String::new, |it| roughly("about ", key, it))
}

fn range(projection: &Projection, key: Key) -> String {
    match projection.range.get(&key) {
        Some(&[low, high]) if rough(key, low) == rough(key, high) => roughly("about ", key, high),
        Some(&[low, high]) => format!("{} to {}", rough(key, low), rough(key, high)),
        None => String::new(),
    }
}

fn verdict(projection: &Projection, key: Key) -> String {
    let rating = match projection.range.get(&key) {
        Some(&[_, high]) if high < GOOD_EFFICIENCY => "below the 80% that counts as good",
        Some(&[low, _]) if low >= GOOD_EFFICIENCY => "which would still be good",
        _ => "so it may or may not keep the 80% that counts as good",
    };
    let limit = limit(projection).map(|it| {
        let (name, value) = (it.title_in_a_sentence(), value(projection, it));
        format!(" The limiting factor would be {name}, at {value}.")
    });
    format!(
        "On {}, the runs suggest a {} of {} (range: {}), {rating}.{}",
        threads(projection),
        key.title_in_a_sentence(),
        value(projection, key),
        range(projection, key),
        limit.unwrap_or_default()
    )
}

fn check(fit: &ProjectionFit, largest: &Assessment) -> Option<String> {
    let (key, check) = (fit.metric, &fit.check);
    let (measured, &[low, high]) = (largest.metrics.get(key)?, check.range.get(&key)?);
    let place = match (low - 1e-9..=high + 1e-9).contains(&measured) {
        true => "within",
        false => "outside",
    };
    Some(format!(
        "As a check, the smaller runs alone predict {} for {}. It measured {}, {place} their range ({}).",
        value(check, key),
        crate::text::run_label(&largest.label),
        percent(measured),
        range(check, key)
    ))
}

fn table(series: &Series, fit: &ProjectionFit, largest: &Assessment) -> Table {
    let speedup = (0, Key::Speedup, Key::Speedup.title().to_owned());
    let mut rows = efficiency_tree(series);
    rows.push(speedup);
    rows.retain(|row| series.projections[0].range.contains_key(&row.1));
    let number = |key: Key, value: Option<f64>, text: &dyn Fn(f64) -> String| {
        let cell = |it| Cell::number(text(it)).measuring(quantity(key.unit()), it);
        value.map_or_else(Cell::unknown, cell)
    };
    let estimate = |projection: &Projection, key| {
        number(key, projection.metrics.get(key), &|it| {
            roughly("~", key, it)
        })
    };
    let measured = format!("Measured, {}", crate::text::run_label(&largest.label));
    let additive = match series.model {
        Model::Additive => {
            " A loss is a share of the runtime here, so it shrinks where others grow faster."
        }
        _ => "",
    };
    let mut columns = Columns::of(&rows)
        .column("Metric", |row| Cell::text(&row.2).indent(row.0))
        .column(&measured, |&(_, key, _)| {
            number(key, largest.metrics.get(key), &|it| {
                readable(key.unit(), it)
            })
        })
        .column("Check", |row| estimate(&fit.check, row.1));
    for projection in &series.projections {
        let tone = |key| match limit(projection) == Some(key) {
            true => Tone::Strong,
            false => Tone::Plain,
        };
        let title = format!("Projected, {}", count(projection.threads as u64));
        columns = columns
            .column(&title, |row| estimate(projection, row.1).tone(tone(row.1)))
            .column("Range", |row| {
                Cell::number(range(projection, row.1)).tone(Tone::Faint)
            });
    }
    let curve = |key| match fit.curves.get(&key) {
        Some(Curve::Amdahl) => "Amdahl",
        Some(Curve::Pipeline) => "pipeline",
        Some(_) => "constant",
        None => "",
    };
    columns
        .column("Curve", |row| Cell::text(curve(row.1)).tone(Tone::Faint))
        .titled(
            "projected",
            "Projected efficiencies, by the number of threads in all",
        )
        .caption(format!("{METHOD}{additive}"))
}

/// The efficiency at the top, and the factor that limits it first.
fn figure(series: &Series, top: Key) -> Figure {
    let measured = series.runs.iter().map(|run| run.threads as f64);
    let all = vec_of(measured.chain(series.projections.iter().map(|it| it.threads as f64)));
    let threads = Axis::new("Threads in all", Count)
        .log()
        .ticks(all.iter().copied());
    let mut plot = Plot::new(threads, Axis::new("Efficiency", Share));
    let limit = series.projections.iter().find_map(limit);
    for key in [top].into_iter().chain(limit.filter(|&it| it != top)) {
        let point = |run: &Assessment| Some((run.threads as f64, run.metrics.get(key)?));
        let estimate = |it: &Projection| {
            Some((
                (it.threads as f64, it.metrics.get(key)?),
                *it.range.get(&key)?,
            ))
        };
        let name = key.title();
        plot = plot
            .line(
                &format!("{name}, measured"),
                series.runs.iter().filter_map(point),
            )
            .projection(
                &format!("{name}, projected"),
                series.projections.iter().filter_map(estimate),
            );
    }
    let plot = plot.guide("80%", all.iter().map(|&it| (it, GOOD_EFFICIENCY)));
    Figure::new("projection", "Measured and projected efficiency", plot)
        .caption("Dashed lines and hollow markers are estimates, and the bands are their ranges.")
}
