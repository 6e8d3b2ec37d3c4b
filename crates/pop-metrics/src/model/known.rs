//! Arithmetic on numbers that may be unknown, so that a formula reads like its definition.

use pop_feedback::Message;

use std::ops::{Add, Div, Mul, Sub};

/// A number, or why there is none. The first reason in a formula becomes that of its result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known<'a>(pub Result<f64, Reason<'a>>);

/// Why there is no number. It is borrowed, so that a [`Known`] can be copied.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reason<'a> {
    Fact(&'a str),
    Message(&'a Message),
}

impl<'a> From<&'a str> for Reason<'a> {
    fn from(fact: &'a str) -> Self {
        Self::Fact(fact)
    }
}

impl<'a> From<&'a Message> for Reason<'a> {
    fn from(message: &'a Message) -> Self {
        Self::Message(message)
    }
}

impl<'a> Known<'a> {
    pub const ONE: Self = Self(Ok(1.0));

    pub fn new(value: f64) -> Self {
        Self(Ok(value))
    }

    /// The value, or the reason why it is missing.
    pub fn given(value: Option<f64>, reason: impl Into<Reason<'a>>) -> Self {
        Self(value.ok_or_else(|| reason.into()))
    }

    /// This number, unless there is a reason to withhold it.
    pub fn unless(self, reason: Option<impl Into<Reason<'a>>>) -> Self {
        reason.map_or(self, |reason| Self(Err(reason.into())))
    }

    /// This number as a divisor: unknown for `reason` if it is not positive.
    pub fn positive(self, reason: &'a str) -> Self {
        self.unless(self.0.is_ok_and(|value| value <= 0.0).then_some(reason))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Known<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.and_then(|left| Ok(left.$method(other.0?))))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
