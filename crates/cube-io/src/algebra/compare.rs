use serde::{Deserialize, Serialize};

use super::Alignment;
use super::combination::Aligned;
use crate::value::floats;
use crate::{CnodeId, DataType, Definitions, LocationId, MetricId, Profile, Result, Scope, Value};

/// What counts as a difference between two profiles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// How far values may be apart: absolutely up to 1, and relatively above. The default is 0.
    pub tolerance: f64,
    /// Ignores hosts, source lines and other descriptions; only names must still match.
    pub values_only: bool,
    /// How many differences to describe. The default is 10.
    pub max_listed: usize,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            tolerance: 0.0,
            values_only: false,
            max_listed: 10,
        }
    }
}

/// How two profiles differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The number of differences; 0 if the profiles are equal.
    pub count: u64,
    /// The first differences, in words.
    pub listed: Vec<String>,
}

impl Profile {
    /// Compares the definitions, and the exclusive value of every metric, call path and location.
    ///
    /// Ids, order, the way of storing, global attributes and regions that are never called do not
    /// count. Whatever has no partner is a difference.
    pub fn compare(&self, other: &Self, options: &CompareOptions) -> Result<Comparison> {
        let alignment = Alignment::uniting(&[self.clone(), other.clone()])?;
        let mut comparer = Comparer {
            union: &alignment.union,
            sides: [&alignment.inputs[0], &alignment.inputs[1]],
            options,
            found: Comparison::default(),
            shared: Vec::new(),
        };
        comparer.call_paths();
        comparer.locations();
        for holders in alignment.metrics() {
            match holders[..] {
                [(_, a), (_, b)] => comparer.metric([a, b])?,
                _ => comparer.only_in(holders[0].0, || {
                    format!("metric {}", alignment.metric(holders[0]).name)
                }),
            }
        }
        Ok(comparer.found)
    }
}

struct Comparer<'a> {
    union: &'a Definitions,
    sides: [&'a Aligned; 2],
    options: &'a CompareOptions,
    found: Comparison,
    /// The locations that both have, by their ids in the union.
    shared: Vec<LocationId>,
}

impl<'a> Comparer<'a> {
    fn note(&mut self, difference: impl FnOnce() -> String) {
        self.found.count += 1;
        if self.found.listed.len() < self.options.max_listed {
            self.found.listed.push(difference());
        }
    }

    fn only_in(&mut self, side: usize, item: impl FnOnce() -> String) {
        let which = ["first", "second"][side];
        self.note(|| format!("{}: only in the {which} profile", item()));
    }

    /// Compares the descriptions of an item that both have, and returns whether they do.
    fn item<I: Copy>(
        &mut self,
        name: impl FnOnce() -> String,
        ids: [Option<I>; 2],
        describe: fn(&Definitions, I) -> String,
    ) -> bool {
        let [Some(a), Some(b)] = ids else {
            self.only_in(usize::from(ids[0].is_none()), name);
            return false;
        };
        let texts = [(0, a), (1, b)].map(|(side, id)| describe(self.definitions(side), id));
        if texts[0] != texts[1] && !self.options.values_only {
            self.note(|| format!("{}: {} against {}", name(), texts[0], texts[1]));
        }
        true
    }

    fn definitions(&self, side: usize) -> &'a Definitions {
        self.sides[side].profile.definitions()
    }

    fn call_paths(&mut self) {
        let union = self.union;
        for cnode in union.cnode_ids() {
            let item = || format!("call path {}", union.call_path(cnode));
            let ids = self.sides.map(|side| side.cnodes[cnode.index()]);
            self.item(item, ids, describe_call);
        }
    }

    fn locations(&mut self) {
        let union = self.union;
        let own_ids = self.sides.map(|side| {
            let mut own_ids = vec![None; union.locations.len()];
            for own in side.profile.definitions.location_ids() {
                own_ids[side.column(own.index())] = Some(own);
            }
            own_ids
        });
        for location in union.location_ids() {
            let ids = [0, 1].map(|side| own_ids[side][location.index()]);
            if self.item(|| name_location(union, location), ids, describe_location) {
                self.shared.push(location);
            }
        }
    }

    fn metric(&mut self, ids: [MetricId; 2]) -> Result<()> {
        let metrics = [0, 1].map(|side| &self.definitions(side)[ids[side]]);
        let name = &metrics[0].name;
        self.item(|| format!("metric {name}"), ids.map(Some), describe_metric);
        let types = metrics.map(|metric| metric.data_type);
        if types[0] != types[1] && !types.iter().all(|data_type| data_type.is_summed_number()) {
            self.note(|| format!("metric {name}: type {} against {}", types[0], types[1]));
            return Ok(());
        }
        let before = self.found.count;
        self.values(ids, Scope::Exclusive)?;
        // Subtracting the children rounds, which could hide the smallest of differences.
        let is_inclusive =
            |(side, id): (&&Aligned, _)| side.profile.source.serves(id, Scope::Inclusive);
        let are_inclusive = self.sides.iter().zip(ids).all(is_inclusive);
        if are_inclusive && self.found.count == before && self.options.tolerance == 0.0 {
            self.values(ids, Scope::Inclusive)?;
        }
        Ok(())
    }

    fn values(&mut self, ids: [MetricId; 2], scope: Scope) -> Result<()> {
        let (union, name) = (self.union, &self.definitions(0)[ids[0]].name);
        let types = [0, 1].map(|side| self.definitions(side)[ids[side]].data_type);
        let mut rows = types.map(|data_type| vec![0; union.locations.len() * data_type.lanes()]);
        for cnode in union.cnode_ids() {
            let is_shared = (self.sides.iter()).all(|side| side.cnodes[cnode.index()].is_some());
            if !is_shared
                || !(self.sides[0].has_row(ids[0], cnode, scope)?
                    || self.sides[1].has_row(ids[1], cnode, scope)?)
            {
                continue;
            }
            for side in 0..2 {
                self.sides[side].read(ids[side], cnode, scope, types[side], &mut rows[side])?;
            }
            if types[0] == types[1] && rows[0] == rows[1] {
                continue;
            }
            for index in 0..self.shared.len() {
                let location = self.shared[index];
                let values = [0, 1].map(|side| {
                    &rows[side][location.index() * types[side].lanes()..][..types[side].lanes()]
                });
                if !agree(types, values, self.options.tolerance) {
                    self.note(|| {
                        let [a, b] =
                            [0, 1].map(|side| show(Value::from_lanes(types[side], values[side])));
                        let kind = match scope {
                            Scope::Inclusive => "inclusive ",
                            Scope::Exclusive => "",
                        };
                        let (path, place) =
                            (union.call_path(cnode), name_location(union, location));
                        format!("{kind}{name} at {path}, {place}: {a} against {b}")
                    });
                }
            }
        }
        Ok(())
    }
}

fn agree(types: [DataType; 2], values: [&[u64]; 2], tolerance: f64) -> bool {
    let is_close = |a: f64, b: f64| {
        let apart = (a - b).abs();
        a == b
            || (a.is_nan() && b.is_nan())
            || (apart.is_finite() && apart <= tolerance * a.abs().max(b.abs()).max(1.0))
    };
    if types[0].lanes() > 1 {
        let [a, b] = values.map(floats);
        return a.iter().zip(b).all(|(&a, &b)| is_close(a, b));
    }
    let [a, b] = [0, 1].map(|side| types[side].scalar(values[side]));
    // Large integers that differ can be the same as real numbers.
    let exact = |side: usize, real: f64| {
        if types[side].is_integer() {
            types[side].integer(values[side][0])
        } else {
            real as i128
        }
    };
    is_close(a, b) && (tolerance > 0.0 || exact(0, a) == exact(1, b))
}

fn show(value: Value) -> String {
    match value {
        Value::Composite { parts, .. } => format!("{:?}", &parts[..parts.len().min(16)]),
        plain => plain.to_string(),
    }
}

fn name_location(definitions: &Definitions, id: LocationId) -> String {
    let location = &definitions[id];
    let rank = definitions[location.group].rank;
    format!("rank {rank} {} {}", location.kind.name(), location.rank)
}

fn describe_call(definitions: &Definitions, id: CnodeId) -> String {
    let (cnode, region) = (&definitions[id], definitions.region_of(id));
    let [begin, end, call] = [region.begin_line, region.end_line, cnode.line]
        .map(|line| line.map_or("?".into(), |line| line.to_string()));
    format!(
        "{} {} in {}:{begin}-{end} called at {}:{call}",
        region.paradigm, region.role, region.file, cnode.file
    )
}

fn describe_location(definitions: &Definitions, id: LocationId) -> String {
    let (location, group) = (&definitions[id], &definitions[definitions[id].group]);
    let host = &definitions[group.node].name;
    format!("{:?} of {:?} on {host:?}", location.name, group.name)
}

fn describe_metric(definitions: &Definitions, id: MetricId) -> String {
    let metric = &definitions[id];
    let place = metric.parent.map_or("a root".into(), |parent| {
        format!("a part of {}", definitions[parent].name)
    });
    format!("{place} in {:?}", metric.unit)
}
