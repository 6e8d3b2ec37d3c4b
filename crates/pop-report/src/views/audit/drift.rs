//! Section 6, continued: how the balance changes over time.

use compile_once::vec_of;
use pop_metrics::audit::{LoadOverTime, Shape, Spread};

use super::words::{capitalised, steps, time_axis};
use crate::document::{Document, Weight};
use crate::figure::{Axis, Figure, HeatMap, Plot};
use crate::table::Quantity::{Seconds, Share};
use crate::text::percent;

/// A change in balance of this much is worth a mention.
const DRIFT: f64 = 0.05;

pub(super) fn write(out: &mut Document, over_time: &LoadOverTime, unit: &str) {
    let (early, late): (&Spread, &Spread) = (&over_time.early, &over_time.late);
    let trend = match late.balance - early.balance {
        change if change <= -DRIFT => "gets worse",
        change if change >= DRIFT => "gets better",
        _ => "stays about the same",
    };
    let busiest = match (early.busiest, late.busiest) {
        _ if early.shape == Shape::Even || late.shape == Shape::Even => String::new(),
        (first, last) if first == last => {
            format!(" {} {first} is the busiest in both.", capitalised(unit))
        }
        (first, last) => format!(" The busiest {unit} is {first} at first, and {last} at the end."),
    };
    let text = format!(
        "The balance of useful time {trend}: it is {} in the first third of the region and {} in the last.{busiest}",
        percent(early.balance),
        percent(late.balance)
    );
    let weight = Weight::Spare.unless_poor(late.balance - early.balance <= -DRIFT);
    (out.slide(weight, format!("As the run goes on, the balance {trend}")))
        .show("load-over-time")
        .show("balance-over-time")
        .point(&text);
    out.line(text);
    let starts = &over_time.edges[..over_time.edges.len() - 1];
    let starts = starts.iter().map(|it| Seconds.brief(it.max(0.0)));
    let axis = Axis::new("Computing", Share);
    let map = HeatMap::of_ranks(("From", vec_of(starts)), &over_time.rows, axis);
    // Where a step holds only a part of an iteration, single ones stray in any run.
    let steps_known = || over_time.balance.iter().flatten();
    let mean = steps_known().sum::<f64>() / steps_known().count() as f64;
    let is_uneven = early.shape != Shape::Even || late.shape != Shape::Even || mean < 1.0 - DRIFT;
    let caption = "Horizontal bands are a lasting imbalance.";
    let figure = Figure::narrow("load-over-time", "Share of time spent computing", map);
    out.figure_if(is_uneven, figure.caption(caption));
    let balance = over_time.balance.iter().map(|it| it.unwrap_or(f64::NAN));
    let balance = steps(&over_time.edges, balance);
    let plot =
        Plot::new(time_axis(), Axis::new("Mean over largest", Share)).curve("Balance", balance);
    let caption = "It is ragged where a step holds only a part of an iteration.";
    let figure = Figure::narrow("balance-over-time", "Balance over time", plot);
    out.figure_if(is_uneven, figure.caption(caption));
}
