//! What the fuzz targets and their seeds share.

pub mod cube;
pub mod program;
pub mod trace;
