//! Reading: files become chunks, chunks records, and records definitions and events.

mod archive;
mod clock;
mod communicator;
mod definitions;
mod discover;
mod events;
mod merged;
mod source;
mod stream;
mod translation;

pub use archive::Archive;
pub use communicator::{Communicator, Members};
pub use definitions::Definitions;
pub use discover::find_anchors;
pub use events::{EventReader, FastCursor, Record, RegionKey};
pub use merged::MergedEvents;
pub(crate) use translation::{CLOCK_OFFSET, MAPPING_TABLE, Translation};
