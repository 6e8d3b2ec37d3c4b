#![doc = include_str!("../README.md")]

mod collect;
mod map;
mod order;
#[cfg(feature = "parallel")]
pub mod parallel;

pub use collect::{tree_of, vec_of};
pub use map::{Entry, Iter, SortedMap};
pub use order::{Order, descending, distinct};
