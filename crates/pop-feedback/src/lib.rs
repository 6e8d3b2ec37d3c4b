#![doc = include_str!("../README.md")]

mod error;
mod message;
pub mod numbers;
mod progress;
mod remedy;
mod warning;

pub use message::{Figure, Message, Wording};
pub use progress::{Cancelled, Progress};
pub use remedy::Remedy;
pub use warning::{Severity, Warning, WarningKind};
