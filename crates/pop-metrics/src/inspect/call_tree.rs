//! A metric along the call tree.

use compile_once::vec_of;
use cube_io::{CnodeId, Profile, Query, Scope, Value};
use serde::Serialize;

use super::Excerpt;
use super::values::is_summed;
use crate::SCHEMA;
use crate::error::Result;
use crate::query::Focus;
use crate::words::RegionLabel;

/// The call paths that matter for a metric. It serialises as the output of `pop-cli tree --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallTree {
    /// The version of the serialised form.
    pub schema: u32,
    /// The metric's unique name.
    pub metric: String,
    /// Its unit, as in the file.
    pub unit: String,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// The metric's value for all of the focus.
    pub total: Value,
    /// How many call paths of the focus are left out.
    pub hidden_call_paths: usize,
    /// The others, in pre-order.
    pub call_paths: Vec<TreeLine>,
}

/// One call path. Its values are over all threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeLine {
    /// Its id in the file.
    pub cnode: u32,
    /// The number of call paths of the focus above it.
    pub depth: usize,
    /// The region's name in the file, and the parameters that tell the call from its siblings.
    pub region: String,
    /// The same, demangled.
    pub readable_name: String,
    /// Its value with all that it calls.
    pub inclusive: Value,
    /// Its own value.
    pub exclusive: Value,
    /// The inclusive value over the total. `None` where the values do not add up to that.
    pub share: Option<f64>,
    /// The inclusive value of the thread on which it is farthest from 0. `None` likewise.
    pub maximum: Option<f64>,
    /// That thread's rank, and its number there.
    pub maximum_on: Option<(u32, u32)>,
    /// How often it is entered, if that was counted.
    pub visits: Option<Value>,
}

impl CallTree {
    /// The call paths down to `depth` that hold at least `min_share` of the total, or on some thread
    /// that share of the largest thread's total.
    ///
    /// # Errors
    ///
    /// As for [`Excerpt::new`], and if the values cannot be read.
    pub fn new(
        profile: &Profile,
        metric: Option<&str>,
        focus: &Focus,
        min_share: f64,
        depth: Option<usize>,
    ) -> Result<Self> {
        let excerpt = Excerpt::new(profile, metric, focus)?;
        let (profile, metric) = (&excerpt.profile, excerpt.metric);
        let definitions = profile.definitions();
        let inclusive = profile.totals(metric, Scope::Inclusive)?;
        let exclusive = profile.totals(metric, Scope::Exclusive)?;
        let visits = definitions.find_metric("visits");
        let visits = (visits.map(|it| profile.totals(it, Scope::Exclusive))).transpose()?;
        let total = profile.value(&Query::new(metric))?;
        let adds_up = is_summed(&definitions[metric]);
        let has_shares = adds_up && total.to_f64().is_normal();
        let share = |path: usize| has_shares.then(|| inclusive[path].to_f64() / total.to_f64());
        let (maxima, longest) = match adds_up {
            true => maxima(&excerpt)?,
            false => (vec![None; inclusive.len()], 0.0),
        };

        let is_large = |path: usize| {
            share(path).is_none_or(|share| share.abs() >= min_share)
                || maxima[path].is_some_and(|(most, _)| most.abs() >= min_share * longest)
        };
        let mut matters = vec_of((0..inclusive.len()).map(is_large));
        // Values of either sign can cancel in a caller, which is then shown for its callees' sake.
        for (path, cnode) in definitions.cnodes.iter().enumerate().rev() {
            if let Some(parent) = cnode.parent {
                matters[parent.index()] |= matters[path];
            }
        }
        let line = |(id, depth): (CnodeId, usize)| {
            let (path, region) = (id.index(), definitions.region_of(id));
            let parameters = definitions[id].parameters.iter();
            let parameters =
                String::from_iter(parameters.map(|it| format!(" [{}={}]", it.key, it.value)));
            let thread = maxima[path].map(|(_, column)| &definitions.locations[column]);
            TreeLine {
                cnode: excerpt.key(id),
                depth,
                region: format!("{}{parameters}", region.name),
                readable_name: format!("{}{parameters}", RegionLabel::of(region).readable_name),
                inclusive: inclusive[path].clone(),
                exclusive: exclusive[path].clone(),
                share: share(path),
                maximum: adds_up.then(|| maxima[path].map_or(0.0, |it| it.0)),
                maximum_on: thread.map(|it| (definitions[it.group].rank, it.rank)),
                visits: visits.as_ref().map(|visits| visits[path].clone()),
            }
        };
        let is_shown = |it: &(CnodeId, usize)| {
            matters[it.0.index()] && depth.is_none_or(|deepest| it.1 <= deepest)
        };
        let call_paths = vec_of(profile.preorder().filter(is_shown).map(line));
        Ok(Self {
            schema: SCHEMA,
            metric: definitions[metric].name.clone(),
            unit: definitions[metric].unit.clone(),
            focus: super::in_words(focus),
            hidden_call_paths: inclusive.len() - call_paths.len(),
            total,
            call_paths,
        })
    }
}

/// A value other than 0, and its column.
type Maximum = Option<(f64, usize)>;

pub(super) fn farthest_from_zero(values: impl Iterator<Item = (f64, usize)>) -> Maximum {
    let farther = |a: (f64, usize), b: (f64, usize)| if b.0.abs() > a.0.abs() { b } else { a };
    values.reduce(farther).filter(|it| it.0 != 0.0)
}

/// Each call path's inclusive maximum, and the size of the largest thread's total.
fn maxima(excerpt: &Excerpt) -> Result<(Vec<Maximum>, f64)> {
    let definitions = excerpt.profile.definitions();
    let mut maxima = vec![None; definitions.cnodes.len()];
    let (mut totals, mut buffer) = (vec![0.0; definitions.locations.len()], Vec::new());
    (excerpt.profile).for_each_row(excerpt.metric, Scope::Inclusive, |id, row| -> Result<()> {
        let values = super::signed(row, &mut buffer);
        maxima[id.index()] = farthest_from_zero(values.iter().copied().zip(0..));
        if definitions[id].parent.is_none() {
            (totals.iter_mut().zip(values)).for_each(|(total, value)| *total += value);
        }
        Ok(())
    })?;
    Ok((maxima, totals.into_iter().map(f64::abs).fold(0.0, f64::max)))
}
