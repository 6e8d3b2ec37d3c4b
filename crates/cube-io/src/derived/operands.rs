//! What the references in a formula stand for.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::evaluator::Evaluator;
use crate::cubepl::{Datum, Environment, Position, Reach, Reference, Stop};
use crate::profile::Cells;
use crate::{CnodeId, LocationId, MetricId, Scope};

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Finds out whether the result is zero, without reading a row.
    Presence,
    /// All locations at once.
    Rows,
    /// One location.
    Location(LocationId),
    /// Operands that are aggregated first.
    Cells(Cells<'a>),
}

pub struct Operands<'a> {
    evaluator: Evaluator<'a>,
    position: Position,
    pub mode: Mode<'a>,
    /// Rows are read once, however many locations are evaluated.
    rows: RefCell<FxHashMap<(MetricId, Scope), Datum>>,
}

impl<'a> Operands<'a> {
    pub fn new(evaluator: Evaluator<'a>, position: Position, mode: Mode<'a>) -> Self {
        Self {
            evaluator,
            position,
            mode,
            rows: RefCell::default(),
        }
    }

    fn at_location(
        &self,
        metric: MetricId,
        scope: Scope,
        location: LocationId,
    ) -> Result<Datum, Stop> {
        let (mut rows, cnode) = (self.rows.borrow_mut(), self.position.cnode);
        let row = match rows.entry((metric, scope)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(self.evaluator.operand_row(metric, cnode, scope)?),
        };
        Ok(match &*row {
            Datum::Row(row) => Datum::Number(row[location.index()]),
            same => same.clone(),
        })
    }
}

impl Environment for Operands<'_> {
    fn metric(&self, reference: &Reference, ids: &[f64]) -> Result<Datum, Stop> {
        let Evaluator { base, program, .. } = self.evaluator;
        let Some(metric) = program.resolve(reference.name) else {
            return Ok(Datum::ZERO);
        };
        let here = self.position.cnode;
        let scope = reference.call_scope.unwrap_or(self.position.scope);
        let value = |cnodes: &[CnodeId], scope, system| {
            let cells = Cells {
                cnodes,
                scope,
                system,
            };
            Ok(Datum::Number(self.evaluator.operand_value(metric, &cells)?))
        };
        match (reference.reach, self.mode) {
            (Reach::Context, Mode::Presence) => {
                let is_present = self.evaluator.present(metric, scope)?[here.index()];
                Ok(if is_present {
                    Datum::Unknown
                } else {
                    Datum::ZERO
                })
            }
            (Reach::Context, Mode::Rows) => Ok(self.evaluator.operand_row(metric, here, scope)?),
            (Reach::Context, Mode::Location(location)) => self.at_location(metric, scope, location),
            (Reach::Context, Mode::Cells(cells)) => {
                let system = cells
                    .system
                    .map(|(element, asked)| (element, reference.system_scope.unwrap_or(asked)));
                value(cells.cnodes, scope, system)
            }
            (Reach::Fixed, _) if reference.call_scope.is_none() => {
                value(base.roots(), Scope::Inclusive, None)
            }
            (Reach::Fixed, Mode::Cells(cells)) => value(cells.cnodes, scope, None),
            (Reach::Fixed, _) => value(&[here], scope, None),
            (Reach::Call, _) => {
                let is_within = |id: f64, len: usize| (0.0..len as f64).contains(&id);
                let elements = || &program.system().elements;
                let system = match *ids {
                    [cnode, ..] if !is_within(cnode, program.definitions.cnodes.len()) => {
                        return Ok(Datum::ZERO);
                    }
                    [_] => None,
                    [_, id] if is_within(id, elements().len()) => Some(elements()[id as usize]),
                    _ => return Ok(Datum::ZERO),
                };
                let system = system.zip(reference.system_scope.or(Some(Scope::Inclusive)));
                value(&[CnodeId(ids[0] as u32)], scope, system)
            }
        }
    }

    fn property(&self, metric: usize, property: &str) -> String {
        self.evaluator.program.property(metric, property)
    }
}
