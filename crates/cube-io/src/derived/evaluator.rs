//! The rows and aggregates of derived metrics.

use super::cache::Caches;
use super::operands::{Mode, Operands};
use super::program::{Compiled, Program, in_metric};
use crate::cubepl::{Datum, Formula, Position, Stop};
use crate::model::Id;
use crate::profile::{Cells, Rows, Source};
use crate::value::snapped_difference;
use crate::{CnodeId, Error, MetricId, MetricKind, Profile, Result, Scope, SystemElement};

/// More steps for a row that is evaluated location by location, for each location.
const STEPS_PER_LOCATION: u64 = 1000;

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub base: &'a Profile,
    pub program: &'a Program,
    pub caches: &'a Caches,
}

impl Evaluator<'_> {
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            definitions: &self.program.definitions,
            tree: &self.base.tree,
            source: self,
        }
    }

    pub fn kind(&self, metric: MetricId) -> MetricKind {
        self.program.definitions[metric].kind
    }

    pub fn locations(&self) -> usize {
        self.program.definitions.locations.len()
    }

    /// `None` for a stored metric.
    pub fn compiled(&self, metric: MetricId) -> Result<Option<&Compiled>> {
        let compiled = self.program.formulas[metric.index()].as_ref();
        (compiled.map(Result::as_ref).transpose()).map_err(Error::clone)
    }

    pub fn failure(&self, metric: MetricId, stop: Stop) -> Error {
        let error = match stop {
            Stop::Failed(error) => error,
            Stop::NeedsLocation => {
                crate::cubepl::formula_error("it needs a location where there is none")
            }
        };
        in_metric(&self.program.definitions[metric])(error).in_file(self.base.name())
    }

    pub fn run(&self, formula: &Formula, position: Position, mode: Mode) -> Result<Datum, Stop> {
        let operands = Operands::new(*self, position, mode);
        let mut interpreter = self.program.interpreter(self.base, position, &operands);
        interpreter.evaluate(&formula.body)
    }

    fn run_by_location(&self, formula: &Formula, mut position: Position) -> Result<Vec<f64>, Stop> {
        let mut operands = Operands::new(*self, position, Mode::Rows);
        let extra_steps = STEPS_PER_LOCATION * self.locations() as u64;
        let mut steps_left = self.base.limits.formula_steps.saturating_add(extra_steps);
        let mut row = Vec::new();
        for location in self.program.definitions.location_ids() {
            operands.mode = Mode::Location(location);
            position.element = Some(SystemElement::Location(location));
            let mut interpreter = self.program.interpreter(self.base, position, &operands);
            interpreter.steps_left = steps_left;
            row.push(interpreter.evaluate(&formula.body)?.number()?);
            steps_left = interpreter.steps_left;
        }
        Ok(row)
    }

    /// The value formula at one call path, for each location.
    fn formula_row(&self, formula: &Formula, position: Position) -> Result<Vec<f64>> {
        let row = match self.run(formula, position, Mode::Rows) {
            Ok(Datum::Row(row)) => Ok(row),
            Ok(same) => same.number().map(|number| vec![number; self.locations()]),
            Err(Stop::NeedsLocation) => self.run_by_location(formula, position),
            Err(failed) => Err(failed),
        };
        row.map_err(|stop| self.failure(position.metric, stop))
    }

    /// `a` and `b` joined by one of the metric's own operators, or else by `standard`.
    fn operate(
        &self,
        position: Position,
        own: &Option<Formula>,
        standard: fn(f64, f64) -> f64,
        a: f64,
        b: f64,
    ) -> Result<f64> {
        let Some(formula) = own else {
            return Ok(standard(a, b));
        };
        let no_cells = Mode::Cells(Cells::everywhere(&[], position.scope));
        let operands = Operands::new(*self, position, no_cells);
        let mut interpreter = self.program.interpreter(self.base, position, &operands);
        interpreter.arguments = [a, b];
        (interpreter
            .evaluate(&formula.body)
            .and_then(|it| it.number()))
        .map_err(|stop| self.failure(position.metric, stop))
    }

    /// A row of a prederived metric with operators of its own, in the scope that its formula lacks.
    fn converted_row(&self, compiled: &Compiled, position: Position) -> Result<Vec<f64>> {
        let (tree, metric) = (&self.base.tree, position.metric);
        let own_scope = self.kind(metric).scope();
        let row =
            |cnode| self.formula_row(&compiled.value, Position::new(metric, cnode, own_scope));
        let join = |left: Vec<f64>, right: Vec<f64>, own, standard| -> Result<Vec<f64>> {
            let operate = |(a, b)| self.operate(position, own, standard, a, b);
            left.into_iter().zip(right).map(operate).collect()
        };
        let sum = |first, others: &[CnodeId]| {
            others.iter().try_fold(row(first)?, |sum, &other| {
                join(sum, row(other)?, &compiled.plus, |a, b| a + b)
            })
        };
        match (position.scope, tree.children(position.cnode)) {
            (Scope::Inclusive, _) => sum(position.cnode, &tree.descendants(position.cnode)),
            (Scope::Exclusive, [first, others @ ..]) => {
                let (own, below) = (row(position.cnode)?, sum(*first, others)?);
                join(own, below, &compiled.minus, snapped_difference)
            }
            (Scope::Exclusive, []) => row(position.cnode),
        }
    }
}

impl Source for Evaluator<'_> {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        match self.kind(metric) {
            MetricKind::Exclusive | MetricKind::Inclusive => self.base.source.serves(metric, scope),
            _ if !self.is_additive(metric) => true,
            MetricKind::PrederivedInclusive => scope == Scope::Inclusive,
            _ => scope == Scope::Exclusive,
        }
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        match self.kind(metric).is_derived() {
            _ if self.program.void[metric.index()] => Ok(false),
            true => Ok(self.present(metric, scope)?[cnode.index()]),
            false => self.base.source.has_row(metric, cnode, scope),
        }
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, scope: Scope, row: &mut [u64]) -> Result<()> {
        let Some(compiled) = self.compiled(metric)? else {
            return self.base.source.read(metric, cnode, scope, row);
        };
        let (position, kind) = (Position::new(metric, cnode, scope), self.kind(metric));
        let values = if kind == MetricKind::Postderived || kind.scope() == scope {
            self.formula_row(&compiled.value, position)?
        } else {
            self.converted_row(compiled, position)?
        };
        let data_type = self.program.definitions[metric].data_type;
        for (word, value) in row.iter_mut().zip(values) {
            *word = data_type.word(value);
        }
        Ok(())
    }

    fn is_additive(&self, metric: MetricId) -> bool {
        self.program.additive[metric.index()] || self.program.void[metric.index()]
    }

    fn aggregate(&self, metric: MetricId, cells: &Cells) -> Result<f64> {
        let Some(compiled) = self.compiled(metric)? else {
            return Ok(0.0);
        };
        let element = cells
            .system
            .map_or(SystemElement::Node(Id::at(0)), |(element, _)| element);
        let position = Position {
            metric,
            cnode: cells.cnodes.first().copied().unwrap_or_default(),
            scope: cells.scope,
            element: Some(element),
        };
        if self.kind(metric) == MetricKind::Postderived {
            let value = self.run(&compiled.value, position, Mode::Cells(*cells));
            return value
                .and_then(|datum| datum.number())
                .map_err(|stop| self.failure(metric, stop));
        }
        let fold = |own, values: Vec<f64>| {
            let mut values = values.into_iter();
            let first = values.next().unwrap_or(0.0);
            values.try_fold(first, |sum, value| {
                self.operate(position, own, |a, b| a + b, sum, value)
            })
        };
        let across = match &compiled.aggregate {
            None => &compiled.plus,
            own => own,
        };
        let (columns, mut sums) = (self.rows().columns(cells), Vec::new());
        for &cnode in cells.cnodes {
            sums.push(match self.operand_row(metric, cnode, cells.scope)? {
                Datum::Row(row) => {
                    fold(across, columns.iter().map(|it| row[it.index()]).collect())?
                }
                _ => 0.0,
            });
        }
        fold(&compiled.plus, sums)
    }
}
