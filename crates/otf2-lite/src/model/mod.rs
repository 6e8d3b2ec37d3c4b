//! What an archive holds. Each record's table row gives its type, decoder and encoder.

pub(crate) mod anchor;
pub mod constants;
pub mod definition;
pub(crate) mod event;
pub(crate) mod ids;
mod legacy;
mod renumber;
pub(crate) mod table;
pub(crate) mod value;
