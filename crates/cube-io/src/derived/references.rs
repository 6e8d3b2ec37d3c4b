//! Refuses metrics whose references form a cycle or unfold without bounds.

use compile_once::vec_of;

use super::program::{Program, in_metric};
use crate::cubepl::formula_error;
use crate::model::Id;
use crate::{Error, MetricId, MetricKind, Profile, Result};

/// What following a reference costs in evaluation steps and in levels of nesting.
const REFERENCE_STEPS: u64 = 1000;
const REFERENCE_DEPTH: usize = 1;

impl Program {
    fn operands(&self, metric: usize) -> Vec<usize> {
        let Some(Ok(compiled)) = &self.formulas[metric] else {
            return Vec::new();
        };
        let names = compiled.all().flat_map(|formula| &formula.references);
        vec_of(
            names
                .filter_map(|&name| self.resolve(name))
                .map(MetricId::index),
        )
    }

    /// Goes through the metrics, operands first. Those left over refer to themselves in the end.
    pub fn check_references(&mut self, base: &Profile) {
        let count = self.formulas.len();
        let operands = vec_of((0..count).map(|metric| self.operands(metric)));
        let mut users = vec![Vec::new(); operands.len()];
        for (user, operands) in operands.iter().enumerate() {
            operands
                .iter()
                .for_each(|&operand| users[operand].push(user));
        }
        let mut unchecked = vec_of(operands.iter().map(Vec::len));
        let mut ready = vec_of((0..count).filter(|&metric| unchecked[metric] == 0));
        let mut costs = vec![(0, 0); operands.len()];
        while let Some(metric) = ready.pop() {
            if let Err(error) = self.check(base, metric, &operands[metric], &mut costs) {
                self.refuse(metric, error);
            }
            for &user in &users[metric] {
                unchecked[user] -= 1;
                ready.extend((unchecked[user] == 0).then_some(user));
            }
        }
        for metric in (0..operands.len()).filter(|&metric| unchecked[metric] > 0) {
            let mut path = vec![metric];
            let is_left = |&&operand: &&usize| unchecked[operand] > 0;
            while let Some(&next) = operands[path[path.len() - 1]].iter().find(is_left) {
                let is_closed = path.contains(&next);
                path.push(next);
                if is_closed || path.len() > 16 {
                    break;
                }
            }
            let name = |&metric: &usize| self.definitions.metrics[metric].name.as_str();
            let names = vec_of(path.iter().map(name)).join(" -> ");
            let error = formula_error(format!("a cycle of derived metrics: {names}"));
            self.refuse(metric, error);
        }
    }

    fn refuse(&mut self, metric: usize, error: Error) {
        self.formulas[metric] = Some(Err(in_metric(&self.definitions.metrics[metric])(error)));
    }

    /// Bounds the nesting and the references that evaluating one metric unfolds into.
    fn check(
        &mut self,
        base: &Profile,
        metric: usize,
        operands: &[usize],
        costs: &mut [(usize, u64)],
    ) -> Result<()> {
        let Some(Ok(compiled)) = &self.formulas[metric] else {
            return Ok(());
        };
        let own_depth = compiled.all().map(|formula| formula.depth).max();
        let (mut depth, mut steps) = (0, 0u64);
        for (its_depth, its_steps) in operands.iter().map(|&operand| costs[operand]) {
            depth = depth.max(its_depth);
            steps = steps.saturating_add(its_steps.saturating_add(REFERENCE_STEPS));
        }
        depth += own_depth.unwrap_or(0) + REFERENCE_DEPTH;
        costs[metric] = (depth, steps);

        let limits = &base.limits;
        if depth > limits.formula_depth {
            let what = "the nesting of its formulas";
            return Err(Error::limit(what, "formula_depth", limits.formula_depth));
        }
        if steps > limits.formula_steps {
            let what = "the number of metrics that it unfolds into";
            return Err(Error::limit(what, "formula_steps", limits.formula_steps));
        }
        let is_additive = |name| {
            self.resolve(name).is_none_or(|id| {
                self.additive[id.index()] && self.definitions[id].data_type.is_summed_number()
            })
        };
        self.additive[metric] = match self.definitions[MetricId::at(metric)].kind {
            MetricKind::Postderived => compiled.value.body.is_linear(&is_additive),
            _ => compiled.all().count() == 1,
        };
        Ok(())
    }
}
