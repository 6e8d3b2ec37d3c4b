use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::{Builtin, formula_error};
use crate::{MetricKind, Result, Scope};

/// Numbers the names of variables and metrics, so that running a formula compares no strings.
#[derive(Default)]
pub struct Names {
    numbers: FxHashMap<String, usize>,
    pub texts: Vec<String>,
}

impl Names {
    pub fn number(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.into()).or_insert_with(|| {
            self.texts.push(name.into());
            self.texts.len() - 1
        })
    }
}

#[derive(Default)]
pub struct Formula {
    pub body: Expr,
    /// How deep evaluating it recurses.
    pub depth: usize,
    /// The name of the metric in each reference.
    pub references: Vec<usize>,
    /// The hidden metrics that it defines: name, kind and formula.
    pub definitions: Vec<(String, MetricKind, String)>,
}

#[derive(Clone, Copy)]
pub enum Variable {
    Named(usize),
    Builtin(Builtin),
}

/// Conditions are expressions too, worth 0 or 1.
pub enum Expr {
    Number(f64),
    Text(Arc<str>),
    Variable(Variable, Option<Box<Expr>>),
    SizeOf(Variable),
    Defined(Variable),
    /// `arg1` or `arg2`, counted from 0.
    Argument(usize),
    Call(Function, Box<Expr>),
    /// Operators of one precedence, applied from the left. A long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Matches(Box<Expr>, Pattern),
    Metric(Box<Reference>),
    /// A property of the metric with this name.
    Property(usize, Box<Expr>),
    Block(Vec<Statement>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    SameText,
    SameLetters,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
}

#[derive(Clone, Copy)]
pub enum Function {
    Negate,
    Numeric(fn(f64) -> f64),
    Lowercase,
    Uppercase,
    Env,
}

/// Which part of the profile a reference to a metric covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What the formula is being evaluated for.
    Context,
    /// The current call path over all locations or, without a scope, the whole profile.
    Fixed,
    /// The call path, and perhaps the element of the system, that the arguments name.
    Call,
}

pub struct Reference {
    pub name: usize,
    pub reach: Reach,
    /// `None` means as asked.
    pub call_scope: Option<Scope>,
    pub system_scope: Option<Scope>,
    /// For [`Reach::Call`], the id of a cnode and perhaps of an element of the system.
    pub ids: Vec<Expr>,
}

pub enum Statement {
    Assign(Variable, Option<Expr>, Expr),
    Global(usize),
    Local(usize),
    While(Expr, Vec<Statement>),
    /// The first branch whose condition holds is run; `else` has the condition 1.
    If(Vec<(Expr, Vec<Statement>)>),
    /// Sets a property of the metric with this name.
    Set(usize, Expr, Expr),
    Return(Expr),
}

/// A regular expression. The standard specifications hold many that a given profile never reaches.
pub struct Pattern {
    text: String,
    compiled: OnceLock<Result<Regex>>,
}

impl Pattern {
    const MAX_COMPILED_BYTES: usize = 1 << 20;

    pub fn new(text: String) -> Self {
        Self {
            text,
            compiled: OnceLock::new(),
        }
    }

    pub fn regex(&self) -> Result<&Regex> {
        let compile = || {
            let mut builder = RegexBuilder::new(&self.text);
            let built = builder.size_limit(Self::MAX_COMPILED_BYTES).build();
            built.map_err(|cause| {
                let cause = cause.to_string();
                let last_line = cause.lines().last().unwrap_or_default();
                formula_error(format!("bad pattern /{}/: {last_line}", self.text))
            })
        };
        let compiled = self.compiled.get_or_init(compile);
        compiled.as_ref().map_err(Clone::clone)
    }
}

/// An empty formula gives 0.
impl Default for Expr {
    fn default() -> Self {
        Self::Number(0.0)
    }
}

impl Expr {
    /// Whether it is a weighted sum of references that `is_additive` accepts. Evaluating it and
    /// aggregating may then be done in either order.
    pub fn is_linear(&self, is_additive: &impl Fn(usize) -> bool) -> bool {
        let is_constant = |expr: &Self| matches!(expr, Self::Number(number) if number.is_normal());
        match self {
            Self::Number(number) => *number == 0.0,
            Self::Metric(reference) => {
                let scopes = (reference.call_scope, reference.system_scope);
                reference.reach == Reach::Context
                    && scopes == (None, None)
                    && is_additive(reference.name)
            }
            Self::Call(Function::Negate, inner) => inner.is_linear(is_additive),
            Self::Chain(first, rest) => match &rest[..] {
                [(Operator::Multiply, factor)] if is_constant(first) => {
                    factor.is_linear(is_additive)
                }
                _ => {
                    first.is_linear(is_additive)
                        && rest.iter().all(|(operator, operand)| match operator {
                            Operator::Add | Operator::Subtract => operand.is_linear(is_additive),
                            Operator::Multiply | Operator::Divide => is_constant(operand),
                            _ => false,
                        })
                }
            },
            _ => false,
        }
    }
}
