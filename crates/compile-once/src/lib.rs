#![doc = include_str!("../README.md")]

mod order;
#[cfg(feature = "parallel")]
pub mod parallel;

pub use order::Order;
