use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Expr, Function, Operator, Reference, Statement, Variable};
use super::variables::Arrays;
use super::{BuiltinSources, Datum, Memory, formula_error};
use crate::{Error, Limits};

/// Why a formula did not finish.
pub enum Stop {
    /// It makes a decision that depends on the location, so it cannot run on whole rows.
    NeedsLocation,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The metrics that a formula can refer to, by the numbers of their names.
pub trait Environment {
    /// `ids` are the values of the reference's own.
    fn metric(&self, reference: &Reference, ids: &[f64]) -> Result<Datum, Stop>;

    fn property(&self, metric: usize, property: &str) -> String;
}

/// Long texts and rows cost more than one step, so that steps bound the time.
const TEXT_BYTES_PER_STEP: usize = 32;
const ROW_VALUES_PER_STEP: usize = 64;

/// One run of a formula. What it assigns is its own until the caller keeps it.
pub struct Interpreter<'a> {
    sources: BuiltinSources<'a>,
    environment: &'a dyn Environment,
    memory: &'a Memory,
    limits: &'a Limits,
    pub steps_left: u64,
    pub arguments: [f64; 2],
    pub assigned: Arrays,
    pub globals: FxHashSet<usize>,
    pub locals: FxHashSet<usize>,
    /// The new `value` of the metric with each name.
    pub settings: FxHashMap<usize, Arc<str>>,
    pub bytes: u64,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        sources: BuiltinSources<'a>,
        environment: &'a dyn Environment,
        memory: &'a Memory,
        limits: &'a Limits,
    ) -> Self {
        Self {
            sources,
            environment,
            memory,
            limits,
            steps_left: limits.formula_steps,
            arguments: [0.0; 2],
            assigned: Arrays::default(),
            globals: FxHashSet::default(),
            locals: FxHashSet::default(),
            settings: FxHashMap::default(),
            bytes: memory.bytes,
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        let limit = self.limits.formula_steps;
        let exhausted = || Error::limit("a formula that may never end", "formula_steps", limit);
        self.steps_left = (self.steps_left.checked_sub(steps as u64)).ok_or_else(exhausted)?;
        Ok(())
    }

    /// Accounts for `elements` array elements and for what `datum` holds, before they are made.
    fn allocate(&mut self, elements: usize, datum: &Datum) -> Result<(), Stop> {
        let bytes = (elements as u64)
            .saturating_mul(size_of::<Datum>() as u64)
            .saturating_add(heap_bytes(datum) as u64);
        self.bytes = self.bytes.saturating_add(bytes);
        let limit = self.limits.formula_bytes;
        if self.bytes > limit {
            return Err(Error::limit("the memory of its variables", "formula_bytes", limit).into());
        }
        self.spend(elements)
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Result<Datum, Stop> {
        let datum = match expr {
            Expr::Number(number) => Datum::Number(*number),
            Expr::Text(text) => Datum::Text(text.clone()),
            Expr::Argument(position) => Datum::Number(self.arguments[*position]),
            Expr::Variable(variable, index) => self.load(*variable, index.as_deref())?,
            Expr::SizeOf(variable) => Datum::Number(self.len(*variable).unwrap_or(0) as f64),
            Expr::Defined(variable) => Datum::truth(self.len(*variable).is_some()),
            Expr::Call(function, argument) => self.call(*function, argument)?,
            Expr::Chain(first, rest) => self.chain(first, rest)?,
            Expr::Matches(subject, pattern) => {
                let text = self.text(subject)?;
                Datum::truth(pattern.regex()?.is_match(&text))
            }
            Expr::Metric(reference) => self.metric(reference)?,
            Expr::Property(metric, property) => self.property(*metric, property)?,
            Expr::Block(statements) => self.run(statements)?.unwrap_or(Datum::ZERO),
        };
        self.spend(match &datum {
            Datum::Text(text) => 1 + text.len() / TEXT_BYTES_PER_STEP,
            Datum::Row(row) => 1 + row.len() / ROW_VALUES_PER_STEP,
            _ => 1,
        })?;
        Ok(datum)
    }

    fn text(&mut self, expr: &Expr) -> Result<Arc<str>, Stop> {
        self.evaluate(expr)?.text()
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Result<Datum, Stop> {
        let mut left = self.evaluate(first)?;
        for (operator, right) in rest {
            left = match left.decides(*operator) {
                Some(result) => self.spend(1).map(|()| result)?,
                None => left.apply(*operator, self.evaluate(right)?)?,
            };
        }
        Ok(left)
    }

    fn metric(&mut self, reference: &Reference) -> Result<Datum, Stop> {
        let ids = reference.ids.iter().map(|id| self.evaluate(id)?.number());
        let ids = ids.collect::<Result<Vec<_>, _>>()?;
        self.environment.metric(reference, &ids)
    }

    fn property(&mut self, metric: usize, property: &Expr) -> Result<Datum, Stop> {
        let property = self.text(property)?;
        Ok(Datum::Text(match self.settings.get(&metric) {
            Some(set) if &*property == "value" => set.clone(),
            _ => self.environment.property(metric, &property).into(),
        }))
    }

    fn call(&mut self, function: Function, argument: &Expr) -> Result<Datum, Stop> {
        let text = match function {
            Function::Negate => return self.evaluate(argument)?.map(|x| 0.0 - x),
            Function::Numeric(function) => return self.evaluate(argument)?.map(function),
            Function::Lowercase => self.text(argument)?.to_ascii_lowercase(),
            Function::Uppercase => self.text(argument)?.to_ascii_uppercase(),
            Function::Env if self.limits.allow_env => {
                std::env::var(&*self.text(argument)?).unwrap_or_default()
            }
            Function::Env => String::new(),
        };
        Ok(Datum::Text(text.into()))
    }

    /// The array as initialisation left it.
    fn initial(&self, name: usize) -> Option<&'a Vec<Datum>> {
        let private = self.memory.private.get(&self.sources.position.metric);
        let private = private.and_then(|arrays| arrays.get(&name));
        private
            .or_else(|| self.memory.globals.get(&name))
            .filter(|_| !self.locals.contains(&name))
    }

    fn array(&self, name: usize) -> Option<&Vec<Datum>> {
        self.assigned.get(&name).or_else(|| self.initial(name))
    }

    fn len(&self, variable: Variable) -> Option<usize> {
        match variable {
            Variable::Named(name) => self.array(name).map(Vec::len),
            Variable::Builtin(builtin) => Some(builtin.len(self.sources.definitions)),
        }
    }

    /// `None` for a negative index, such as that of a missing parent.
    fn index(&mut self, index: Option<&Expr>) -> Result<Option<usize>, Stop> {
        let index = index.map_or(Ok(0.0), |index| self.evaluate(index)?.number())?;
        Ok((index >= 0.0).then_some(index as usize))
    }

    fn load(&mut self, variable: Variable, index: Option<&Expr>) -> Result<Datum, Stop> {
        let found = match (variable, self.index(index)?) {
            (_, None) => None,
            (Variable::Named(name), Some(index)) => {
                self.array(name).and_then(|array| array.get(index).cloned())
            }
            (Variable::Builtin(builtin), _)
                if builtin.needs_location() && self.sources.position.element.is_none() =>
            {
                return Err(Stop::NeedsLocation);
            }
            (Variable::Builtin(builtin), Some(index)) => builtin.get(&self.sources, index),
        };
        Ok(found.unwrap_or(Datum::Unset))
    }

    fn assign(
        &mut self,
        variable: Variable,
        index: Option<&Expr>,
        value: &Expr,
    ) -> Result<(), Stop> {
        let Variable::Named(name) = variable else {
            return Err(formula_error("a built-in variable cannot be set").into());
        };
        let index = self
            .index(index)?
            .ok_or_else(|| formula_error("an array cannot be set at a negative index"))?;
        let value = self.evaluate(value)?;
        let mut array = match self.assigned.remove(&name) {
            Some(array) => array,
            None => {
                let initial = self.initial(name).map_or(&[][..], Vec::as_slice);
                self.allocate(initial.len(), &Datum::ZERO)?;
                initial.to_vec()
            }
        };
        self.allocate(index.saturating_add(1).saturating_sub(array.len()), &value)?;
        array.resize(array.len().max(index + 1), Datum::Unset);
        let replaced = std::mem::replace(&mut array[index], value);
        self.bytes = self.bytes.saturating_sub(heap_bytes(&replaced) as u64);
        self.assigned.insert(name, array);
        Ok(())
    }

    fn holds(&mut self, condition: &Expr) -> Result<bool, Stop> {
        Ok(self.evaluate(condition)?.number()? != 0.0)
    }

    /// Gives the value of a `return`, if one is reached.
    fn run(&mut self, statements: &[Statement]) -> Result<Option<Datum>, Stop> {
        for statement in statements {
            self.spend(1)?;
            let mut returned = None;
            match statement {
                Statement::Return(value) => returned = Some(self.evaluate(value)?),
                Statement::Assign(variable, index, value) => {
                    self.assign(*variable, index.as_ref(), value)?
                }
                Statement::Global(name) => _ = self.globals.insert(*name),
                Statement::Local(name) => _ = self.locals.insert(*name),
                Statement::Set(metric, property, value) => self.set(*metric, property, value)?,
                Statement::While(condition, body) => {
                    while returned.is_none() && self.holds(condition)? {
                        returned = self.run(body)?;
                    }
                }
                Statement::If(branches) => {
                    for (condition, body) in branches {
                        if self.holds(condition)? {
                            returned = self.run(body)?;
                            break;
                        }
                    }
                }
            }
            if returned.is_some() {
                return Ok(returned);
            }
        }
        Ok(None)
    }

    fn set(&mut self, metric: usize, property: &Expr, value: &Expr) -> Result<(), Stop> {
        let (property, value) = (self.text(property)?, self.text(value)?);
        // `value` is the only property that Cube lets a formula set.
        if &*property == "value" {
            self.allocate(1, &Datum::Text(value.clone()))?;
            self.settings.insert(metric, value);
        }
        Ok(())
    }
}

fn heap_bytes(datum: &Datum) -> usize {
    match datum {
        Datum::Text(text) => text.len(),
        Datum::Row(row) => size_of_val(&row[..]),
        _ => 0,
    }
}
