//! CubePL, the language of derived metrics: parsing, and running one formula.
//!
//! A formula runs on whole rows where it can, so its cost does not depend on its length times the
//! number of locations. See [`Datum`].

mod ast;
mod datum;
mod interpreter;
mod lexer;
mod parser;
mod variables;

pub(crate) use ast::{Formula, Names, Reach, Reference};
pub(crate) use datum::Datum;
pub(crate) use interpreter::{Environment, Interpreter, Stop};
pub(crate) use parser::parse;
pub(crate) use variables::{Builtin, BuiltinSources, Memory, Position, SystemTable};

use crate::{Error, ErrorKind};

pub(crate) fn formula_error(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Formula, message)
}
