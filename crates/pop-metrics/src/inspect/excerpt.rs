//! One metric of a profile within a focus.

use std::sync::Arc;

use compile_once::vec_of;
use cube_io::{CnodeId, GroupKind, LocationId, MetricId, Profile, RemapOptions};

use super::values::has_basis;
use crate::error::{ErrorKind, Result, optional};
use crate::query::Focus;
use crate::reduce::Reducer;

/// A metric on the call paths and ranks of a focus. Inclusive values lack what it excludes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Excerpt {
    /// The call paths of the focus, whose outermost ones are the roots. Other ranks hold nothing.
    pub profile: Profile,
    /// The metric in `profile`.
    pub metric: MetricId,
    /// The locations of the focus.
    pub locations: Arc<[LocationId]>,
    pub(super) whole: Profile,
    /// Each call path's id in `whole`.
    pub(super) origins: Arc<[CnodeId]>,
}

impl Excerpt {
    /// Takes the metric of this name. Without one it takes `time`, else the first.
    ///
    /// # Errors
    ///
    /// If the metric is neither there nor can be derived, or the focus names what does not exist.
    pub fn new(profile: &Profile, metric: Option<&str>, focus: &Focus) -> Result<Self> {
        let (derived, metric) = find_metric(profile, metric)?;
        Self::within(derived.unwrap_or_else(|| profile.clone()), metric, focus)
    }

    /// The same for several metrics, which share what they can.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn of_each(
        profile: &Profile,
        metrics: &[impl AsRef<str>],
        focus: &Focus,
    ) -> Result<Vec<Self>> {
        let (mut excerpts, mut stored) = (Vec::new(), None::<Self>);
        for name in metrics.iter().map(AsRef::as_ref) {
            let excerpt = match (profile.metric(name), &stored) {
                (Ok(metric), Some(stored)) => Self {
                    metric,
                    ..stored.clone()
                },
                (Ok(metric), None) => stored
                    .insert(Self::within(profile.clone(), metric, focus)?)
                    .clone(),
                (Err(_), _) => Self::new(profile, Some(name), focus)?,
            };
            excerpts.push(excerpt);
        }
        Ok(excerpts)
    }

    fn within(whole: Profile, metric: MetricId, focus: &Focus) -> Result<Self> {
        let definitions = whole.definitions();
        let mut paths = vec![true; definitions.cnodes.len()];
        let mut groups = vec![true; definitions.groups.len()];
        let mut profile = whole.clone();
        if !focus.is_whole_run() {
            let reducer = Reducer::for_selecting(whole.sum_tuples()?)?;
            let named = |error: crate::error::Error| error.at(whole.name());
            paths = kept_paths(&reducer, focus).map_err(named)?;
            groups = kept_groups(&reducer, focus).map_err(named)?;
            profile = whole.select(&paths, &groups);
        }
        Ok(Self {
            profile,
            metric,
            locations: locations_of(&whole, &groups).into(),
            origins: Arc::from_iter(definitions.cnode_ids().filter(|id| paths[id.index()])),
            whole,
        })
    }

    /// The id that the file gives a call path of `profile`.
    pub fn key(&self, cnode: CnodeId) -> u32 {
        (self.whole.definitions()).cnode_key(self.origins[cnode.index()])
    }

    /// The names from the program's root to a call path of `profile`, joined with `/`.
    pub fn call_path(&self, cnode: CnodeId) -> String {
        (self.whole.definitions()).call_path(self.origins[cnode.index()])
    }
}

/// A metric, with the post-processed form of the profile if only that has it.
pub(super) fn find_metric(
    profile: &Profile,
    name: Option<&str>,
) -> Result<(Option<Profile>, MetricId)> {
    let definitions = profile.definitions();
    let Some(name) = name else {
        let metric = (definitions.find_metric("time")).or(definitions.metric_ids().next());
        let none = || ErrorKind::Profile.because("has no metric to show");
        return Ok((None, metric.ok_or_else(|| none().at(profile.name()))?));
    };
    if let Ok(metric) = profile.metric(name) {
        return Ok((None, metric));
    }
    let mut derivable = Vec::new();
    for built_in in [false, true] {
        let mut options = RemapOptions::default();
        options.built_in = built_in;
        // A file that cannot be post-processed offers only what it stores.
        let derived = profile.sum_tuples().and_then(|it| it.remap(&options));
        let Some(derived) = optional(derived.map_err(Into::into))? else {
            continue;
        };
        if let Ok(metric) = derived.metric(name)
            && has_basis(definitions, &derived.definitions()[metric])
        {
            return Ok((Some(derived), metric));
        }
        let all = derived.definitions().metrics.iter();
        let shown = all.filter(|it| !it.ghost && has_basis(definitions, it));
        derivable = vec_of(shown.map(|it| it.name.clone()));
    }
    derivable.retain(|name| definitions.find_metric(name).is_none());
    let stored = vec_of(definitions.metrics.iter().map(|it| it.name.as_str()));
    let mut message = format!("no metric {name:?}; it has {}", stored.join(", "));
    if !derivable.is_empty() {
        message += &format!("\nfrom these come {}", derivable.join(", "));
    }
    Err(ErrorKind::BadQuery.because(message).at(profile.name()))
}

fn kept_paths(reducer: &Reducer, focus: &Focus) -> Result<Vec<bool>> {
    let terms = reducer.select(focus)?;
    // The own value above `TASKS` is too low by the time that is stored twice, so there the terms
    // name both copies.
    let kept = reducer.flags(terms.iter().map(|term| term.cnode));
    if !kept.contains(&true) {
        return Err(ErrorKind::BadQuery.because(format!("nothing is left of {focus}")));
    }
    Ok(kept)
}

/// For each group of locations, whether it is a rank of the focus or a device that one drives.
pub(super) fn kept_groups(reducer: &Reducer, focus: &Focus) -> Result<Vec<bool>> {
    let definitions = reducer.definitions();
    let mut kept = vec![focus.ranks.is_empty(); definitions.groups.len()];
    for master in reducer.team.restricted(&focus.ranks)?.masters() {
        kept[definitions.locations[master].group.index()] = true;
    }
    for device in definitions.devices() {
        let is_driven = device.processes.iter().any(|it| kept[it.index()]);
        let groups = device.streams.iter().map(|&it| definitions[it].group);
        for group in groups.filter(|&it| definitions[it].kind != GroupKind::Process) {
            kept[group.index()] |= is_driven;
        }
    }
    Ok(kept)
}

pub(super) fn locations_of(profile: &Profile, groups: &[bool]) -> Vec<LocationId> {
    let all = (0..).map(LocationId).zip(&profile.definitions().locations);
    vec_of(all.filter(|it| groups[it.1.group.index()]).map(|it| it.0))
}
