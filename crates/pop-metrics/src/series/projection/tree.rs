//! The tree of efficiencies at other numbers of threads: leaves are fitted, and parents are products.
//!
//! The additive model's losses are shares of the runtime, and fitted one by one they would add up to
//! more than all of it. So each is fitted as a factor of the time that the losses before it leave,
//! and turned back afterwards.

use std::collections::BTreeMap;

use compile_once::{SortedMap, vec_of};
use cube_io::{Message, message};

use super::Projection;
use super::curve::{Curve, Estimate, continued};
use crate::assessment::Assessment;
use crate::model::Key::{self, *};
use crate::model::{Metrics, Model, Value};

/// The multiplicative model's second split, with the factors of each.
const HYBRID: [(Key, [Key; 2]); 2] = [
    (LoadBalance, [MpiLoadBalance, OpenmpLoadBalance]),
    (
        CommunicationEfficiency,
        [MpiCommunicationEfficiency, OpenmpCommunicationEfficiency],
    ),
];

pub(super) struct Tree<'a> {
    model: Model,
    runs: &'a [Assessment],
    /// The threads of each projection.
    targets: &'a [usize],
    /// Each efficiency as a factor of its parent, at each target.
    factors: SortedMap<Key, Result<Vec<Estimate>, Message>>,
    pub curves: BTreeMap<Key, Curve>,
}

impl<'a> Tree<'a> {
    pub fn new(model: Model, runs: &'a [Assessment], targets: &'a [usize]) -> Self {
        let mut tree = Self {
            model,
            runs,
            targets,
            factors: SortedMap::new(),
            curves: BTreeMap::new(),
        };
        tree.add(GlobalEfficiency);
        for (key, parts) in HYBRID.iter().filter(|_| model == Model::Multiplicative) {
            tree.factors.insert(*key, tree.product(parts));
        }
        tree
    }

    fn children(&self, key: Key) -> Vec<Key> {
        match key {
            GlobalEfficiency => vec![ParallelEfficiency, ComputationScaling],
            ComputationScaling => vec![InstructionScaling, IpcScaling, FrequencyScaling],
            _ => {
                let mut rows = self.model.tree().iter().skip_while(|it| it.1 != key);
                let depth = rows.next().map_or(0, |it| it.0);
                let below = rows.take_while(|it| it.0 > depth);
                vec_of(below.filter(|it| it.0 == depth + 1).map(|it| it.1))
            }
        }
    }

    /// The efficiencies whose losses are taken from the runtime before that of `key`.
    fn before(&self, key: Key) -> &'static [Key] {
        match key {
            _ if self.model != Model::Additive => &[],
            SerialisationEfficiency => &[TransferEfficiency],
            LoadBalance => &[CommunicationEfficiency],
            ThreadEfficiency | OpenmpRegionEfficiency => &[ProcessEfficiency],
            AmdahlEfficiency => &[ProcessEfficiency, OpenmpRegionEfficiency],
            _ => &[],
        }
    }

    /// A factor's value in each run.
    fn measured(&self, key: Key) -> Result<Vec<(f64, f64)>, Message> {
        let point = |run: &Assessment| {
            let loss = |key: Key| match run.metrics.value(key) {
                Some(Value::Unavailable(reason)) => Err(reason.clone()),
                _ => Ok(1.0 - run.metrics.get(key).unwrap_or(f64::NAN)),
            };
            let own = loss(key)?;
            let before = self.before(key).iter().map(|&it| loss(it));
            let factor = 1.0 - own / (1.0 - before.sum::<Result<f64, _>>()?);
            match factor > 0.0 && factor.is_finite() {
                true => Ok((self.growth(run.threads), factor)),
                false => Err(message!(
                    "no curve fits a factor that is 0 in {}",
                    run.label
                )),
            }
        };
        self.runs.iter().map(point).collect()
    }

    fn growth(&self, threads: usize) -> f64 {
        threads as f64 / self.runs[0].threads as f64
    }

    /// Adds `key` and all below it. It is fitted itself unless every run has all of its children.
    fn add(&mut self, key: Key) {
        let (measured, children) = (self.measured(key), self.children(key));
        let is_split = !children.is_empty() && children.iter().all(|&it| self.measured(it).is_ok());
        for &child in &children {
            match is_split || measured.is_err() {
                true => self.add(child),
                false => self.leave_out(child, key),
            }
        }
        let estimates = measured.and_then(|points| {
            if is_split {
                return self.product(&children);
            }
            let targets = vec_of(self.targets.iter().map(|&it| self.growth(it)));
            let (curve, estimates) = continued(&points, &targets);
            self.curves.insert(key, curve);
            Ok(estimates)
        });
        self.factors.insert(key, estimates);
    }

    fn leave_out(&mut self, key: Key, fitted: Key) {
        let reason = self.measured(key).err().unwrap_or_else(|| {
            let whole = fitted.title_in_a_sentence();
            message!("{whole} is fitted as a whole, as a run lacks one of its factors")
        });
        self.factors.insert(key, Err(reason));
        for child in self.children(key) {
            self.leave_out(child, fitted);
        }
    }

    fn product(&self, keys: &[Key]) -> Result<Vec<Estimate>, Message> {
        let mut product = vec![Estimate::ONE; self.targets.len()];
        for factor in keys.iter().filter_map(|key| self.factors.get(key)) {
            let each = product.iter_mut().zip(factor.as_ref()?);
            each.for_each(|(product, &factor)| *product = product.times(factor));
        }
        Ok(product)
    }

    /// An efficiency as the model defines it.
    fn estimate(&self, key: Key, target: usize) -> Result<Estimate, Message> {
        let factor = self.product(&[key])?[target];
        Ok(match self.before(key) {
            [] => factor,
            before => (self.product(before)?[target])
                .with(factor, |left, factor| 1.0 - left * (1.0 - factor)),
        })
    }

    /// A projection for each target, with its speedup over `reference`.
    pub fn projections(&self, reference: &Assessment) -> Vec<Projection> {
        let projection = |(target, &threads): (usize, &usize)| {
            // Global efficiency is the speedup over the ideal one, times the reference's own.
            let own = reference.metrics.get(GlobalEfficiency).unwrap_or(f64::NAN);
            let ideal = Estimate::exactly(threads as f64 / reference.threads as f64 / own);
            let speedup = self
                .estimate(GlobalEfficiency, target)
                .map(|it| it.times(ideal));
            let estimates = (self.factors.keys()).map(|&key| (key, self.estimate(key, target)));
            let (mut metrics, mut range) = (Metrics::default(), BTreeMap::new());
            for (key, estimate) in estimates.chain([(Speedup, speedup)]) {
                range.extend((estimate.as_ref().ok()).map(|it| (key, [it.low, it.high])));
                let value = estimate.map_or_else(Value::Unavailable, |it| Value::Real(it.value));
                metrics.insert(key, value);
            }
            let leaves = (self.curves.keys()).filter_map(|&key| Some((key, metrics.get(key)?)));
            Projection {
                threads,
                limiting_factor: leaves.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0),
                metrics,
                range,
            }
        };
        vec_of(self.targets.iter().enumerate().map(projection))
    }
}
