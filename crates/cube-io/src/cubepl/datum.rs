//! What expressions evaluate to, and the arithmetic on it.

use std::sync::Arc;

use super::Stop;
use super::ast::{Function, Operator};
use crate::value::snapped_difference;

#[derive(Clone, Debug)]
pub enum Datum {
    /// A variable that was never set: zero, or the empty text.
    Unset,
    Number(f64),
    Text(Arc<str>),
    /// A number for each location.
    Row(Vec<f64>),
    /// Stands for a row that was not read. A formula that gives zero even so is zero everywhere.
    Unknown,
}

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("sqrt", Function::Numeric(sqrt)),
    ("log", Function::Numeric(log)),
    ("exp", Function::Numeric(f64::exp)),
    ("sin", Function::Numeric(f64::sin)),
    ("cos", Function::Numeric(f64::cos)),
    ("tan", Function::Numeric(f64::tan)),
    ("asin", Function::Numeric(f64::asin)),
    ("acos", Function::Numeric(f64::acos)),
    ("atan", Function::Numeric(f64::atan)),
    ("abs", Function::Numeric(f64::abs)),
    ("sgn", Function::Numeric(sign)),
    ("pos", Function::Numeric(|x| x.max(0.0))),
    ("neg", Function::Numeric(|x| x.min(0.0))),
    ("floor", Function::Numeric(f64::floor)),
    ("ceil", Function::Numeric(f64::ceil)),
    // Results must be the same on every run, so this gives the expected value.
    ("random", Function::Numeric(|x| x / 2.0)),
    ("not", Function::Numeric(|x| f64::from(x == 0.0))),
    ("lowercase", Function::Lowercase),
    ("uppercase", Function::Uppercase),
    ("env", Function::Env),
];

fn sqrt(x: f64) -> f64 {
    if x < 0.0 { 0.0 } else { x.sqrt() }
}

fn log(x: f64) -> f64 {
    match x {
        0.0 => f64::NAN,
        ..0.0 => 0.0,
        _ => x.ln(),
    }
}

fn product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn quotient(a: f64, b: f64) -> f64 {
    match (a, b) {
        (0.0, _) => 0.0,
        (_, 0.0) => f64::NAN,
        _ => a / b,
    }
}

fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

impl Datum {
    pub const ZERO: Self = Self::Number(0.0);

    pub fn truth(holds: bool) -> Self {
        Self::Number(holds.into())
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Unset | Self::Number(0.0))
    }

    /// The one number that it is. A row has none, so the formula must run location by location.
    pub fn number(&self) -> Result<f64, Stop> {
        match self {
            Self::Unset => Ok(0.0),
            Self::Number(number) => Ok(*number),
            Self::Text(text) => Ok(text.trim().parse().unwrap_or(0.0)),
            Self::Row(_) | Self::Unknown => Err(Stop::NeedsLocation),
        }
    }

    pub fn text(self) -> Result<Arc<str>, Stop> {
        match self {
            Self::Unset => Ok(Arc::default()),
            Self::Text(text) => Ok(text),
            other => Ok(other.number()?.to_string().into()),
        }
    }

    #[inline]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Result<Self, Stop> {
        Ok(match self {
            Self::Row(mut row) => {
                row.iter_mut().for_each(|value| *value = function(*value));
                Self::Row(row)
            }
            Self::Unknown => Self::Unknown,
            scalar => Self::Number(function(scalar.number()?)),
        })
    }

    #[inline]
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Result<Self, Stop> {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => Ok(Self::Unknown),
            (Self::Row(mut left), Self::Row(right)) => {
                left.iter_mut()
                    .zip(right)
                    .for_each(|(a, b)| *a = function(*a, b));
                Ok(Self::Row(left))
            }
            (scalar, row @ Self::Row(_)) => {
                scalar.number().and_then(|a| row.map(|b| function(a, b)))
            }
            (left, scalar) => scalar.number().and_then(|b| left.map(|a| function(a, b))),
        }
    }

    /// The result of `self operator x`, if that does not depend on x.
    pub fn decides(&self, operator: Operator) -> Option<Self> {
        match (self, operator) {
            (_, Operator::Multiply | Operator::Divide | Operator::And) if self.is_zero() => {
                Some(Self::ZERO)
            }
            (Self::Number(number), Operator::Or) if *number != 0.0 => Some(Self::truth(true)),
            _ => None,
        }
    }

    pub fn apply(self, operator: Operator, right: Self) -> Result<Self, Stop> {
        use Operator::*;
        // Masks and absent rows make these the common cases.
        match (&self, operator, &right) {
            (Self::Row(_), Add | Subtract, zero) if zero.is_zero() => return Ok(self),
            (zero, Add, Self::Row(_)) if zero.is_zero() => return Ok(right),
            (Self::Number(1.0), Multiply, Self::Row(_)) => return Ok(right),
            (_, Multiply, zero) if zero.is_zero() => return Ok(Self::ZERO),
            _ => {}
        }
        // Only the four that remapping runs on whole rows get a loop of their own.
        let function: fn(f64, f64) -> f64 = match operator {
            Add => return self.zip(right, |a, b| a + b),
            Subtract => return self.zip(right, snapped_difference),
            Multiply => return self.zip(right, product),
            Divide => return self.zip(right, quotient),
            Power => f64::powf,
            Min => f64::min,
            Max => f64::max,
            And => |a, b| f64::from(a != 0.0 && b != 0.0),
            Or => |a, b| f64::from(a != 0.0 || b != 0.0),
            Xor => |a, b| f64::from((a != 0.0) != (b != 0.0)),
            Equal => |a, b| f64::from(a == b),
            NotEqual => |a, b| f64::from(a != b),
            Less => |a, b| f64::from(a < b),
            LessOrEqual => |a, b| f64::from(a <= b),
            Greater => |a, b| f64::from(a > b),
            GreaterOrEqual => |a, b| f64::from(a >= b),
            SameText => return Ok(Self::truth(self.text()? == right.text()?)),
            SameLetters => {
                return Ok(Self::truth(
                    self.text()?.eq_ignore_ascii_case(&right.text()?),
                ));
            }
        };
        self.zip(right, function)
    }
}
