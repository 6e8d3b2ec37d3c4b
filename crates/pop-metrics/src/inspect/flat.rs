//! A metric by region, whoever calls it.

use compile_once::descending;
use serde::Serialize;

use super::call_tree::farthest_from_zero;
use super::matching::Matching;
use super::values::{Over, Values};
use crate::SCHEMA;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::query::Focus;
use crate::words::RegionLabel;

/// The regions that matter for a metric. It serialises as the output of `pop-cli tree --flat --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FlatProfile {
    /// The version of the serialised form.
    pub schema: u32,
    /// The metric's unique name.
    pub metric: String,
    /// Its unit, as in the file.
    pub unit: String,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// The metric's value for all of the focus.
    pub total: f64,
    /// How many regions of the focus are left out.
    pub hidden_regions: usize,
    /// The others, the largest own value first.
    pub regions: Vec<FlatRegion>,
}

/// One region with all its call paths. Its values are summed over all threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FlatRegion {
    /// Its name in the file.
    pub region: String,
    /// The same, demangled.
    pub readable_name: String,
    /// Its source file, if known.
    pub file: Option<String>,
    /// Its first line, if known.
    pub line: Option<u32>,
    /// Its own value.
    pub exclusive: f64,
    /// Its value with all that it calls. A recursive call counts once.
    pub inclusive: f64,
    /// The own value over the total, unless that is 0.
    pub share: Option<f64>,
    /// The own value of the thread on which it is farthest from 0.
    pub maximum: f64,
    /// That thread's rank, and its number there.
    pub maximum_on: Option<(u32, u32)>,
    /// How often it is entered, if that was counted.
    pub visits: Option<f64>,
}

impl FlatProfile {
    /// The regions whose own code holds at least `min_share` of the total, or on some thread that
    /// share of the largest thread's total.
    ///
    /// # Errors
    ///
    /// As for [`Excerpt::new`](super::Excerpt::new), and if the metric's values do not add up.
    pub fn new(
        run: &Measurement,
        metric: Option<&str>,
        focus: &Focus,
        min_share: f64,
    ) -> Result<Self> {
        let values = Values::new(run, metric, focus, Over::Sum)?;
        let (reducer, definitions) = (values.reducer(), values.definitions());
        let Matching { item_of, items } = Matching::new(&[definitions], false);
        let own = values.own()?;
        let total: f64 = own.iter().sum();
        let sums = values.by_group(&own, &item_of[0], items.len());
        let mut terms = vec![Vec::new(); items.len()];
        (values.terms.iter()).for_each(|&it| terms[item_of[0][it.counts_as.index()]].push(it));
        let maximum = |terms| -> Result<_> {
            let row = reducer.sum_by_location(values.metric, terms)?;
            let own = values.columns.iter().map(|&it| (row[it], it));
            Ok(farthest_from_zero(own))
        };
        let longest = maximum(&values.terms)?.map_or(0.0, |it| it.0.abs());
        let mut entered = values.terms.clone();
        entered.retain(|it| it.cnode == it.counts_as);
        let visits = reducer.metrics.visits.map(|visits| {
            let own = reducer.own_totals(visits, &entered, &values.columns);
            own.map(|own| values.by_group(&own, &item_of[0], items.len()))
        });
        let visits = visits.transpose()?;

        let (mut regions, mut hidden_regions) = (Vec::new(), 0);
        for (item, sums) in sums.iter().enumerate() {
            let Some(sums) = sums else { continue };
            let most = maximum(&terms[item])?;
            let is_large = sums.own.abs() >= min_share * total.abs()
                || most.is_some_and(|it| it.0.abs() >= min_share * longest);
            if !is_large {
                hidden_regions += 1;
                continue;
            }
            let label = RegionLabel::of(definitions.region_of(items[item].1));
            let thread = most.map(|(_, column)| &definitions.locations[column]);
            regions.push(FlatRegion {
                region: label.name,
                readable_name: label.readable_name,
                file: label.file,
                line: label.line,
                exclusive: sums.own,
                inclusive: sums.inclusive,
                share: total.is_normal().then(|| sums.own / total),
                maximum: most.map_or(0.0, |it| it.0),
                maximum_on: thread.map(|it| (definitions[it.group].rank, it.rank)),
                visits: visits.as_ref().and_then(|it| Some(it[item]?.own)),
            });
        }
        Ok(Self {
            schema: SCHEMA,
            metric: values.about().name.clone(),
            unit: values.about().unit.clone(),
            focus: super::in_words(focus),
            total,
            hidden_regions,
            regions: descending(regions, |it| it.exclusive.abs()),
        })
    }
}
