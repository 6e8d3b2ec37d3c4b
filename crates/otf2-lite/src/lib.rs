#![doc = include_str!("../README.md")]

#[cfg(feature = "builder")]
mod builder;
mod error;
mod limits;
mod model;
mod part;
mod read;
mod wire;
mod write;

#[cfg(feature = "builder")]
pub use builder::{Timeline, TraceBuilder};
pub use error::{Error, ErrorKind, Result};
pub use limits::Limits;
pub use model::anchor::{Anchor, is_anchor};
pub use model::constants::*;
pub use model::definition::{self, Definition};
pub use model::event::{Event, EventKind};
pub use model::ids::*;
pub use model::table::Field;
pub use model::value::Value;
pub use part::Part;
pub use read::{
    Archive, Communicator, Definitions, EventReader, FastCursor, Members, MergedEvents, Record,
    RegionKey, find_anchors,
};
pub use write::{ArchiveWriter, EventWriter};
