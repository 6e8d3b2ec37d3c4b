//! Writing: records are packed into chunks, and the files appear together when all are complete.

mod archive;
mod chunks;
mod destination;
mod events;

pub use archive::ArchiveWriter;
#[cfg(feature = "builder")]
pub(crate) use destination::Staging;
pub use events::EventWriter;
