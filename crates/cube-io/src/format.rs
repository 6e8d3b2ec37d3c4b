//! The kinds of Cube files, and the constants that readers and writers share.

use std::path::Path;

use crate::Metric;

pub(crate) const ANCHOR: &str = "anchor.xml";
pub(crate) const BLOCK: u64 = 512;
pub(crate) const INDEX_MAGIC: &[u8] = b"CUBEX.INDEX";
pub(crate) const DATA_MAGIC: &[u8] = b"CUBEX.DATA";
pub(crate) const COMPRESSED_MAGIC: &[u8] = b"ZCUBEX.DATA";
pub(crate) const SPARSE_INDEX: u8 = 1;
pub(crate) const DENSE_INDEX: u8 = 3;

/// XML has no way to hold most control characters. A reference to the picture of one, which Unicode
/// has at this offset, stands for it.
pub(crate) const CONTROL_PICTURES: u32 = 0x2400;

/// A kind of Cube file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A Cube4 archive, `.cubex`.
    Cubex,
    /// A CUBE3 document, `.cube`.
    Cube3,
    /// A gzipped CUBE3 document, `.cube.gz`.
    Cube3Gzip,
}

impl Format {
    /// The format that a file's extension asks for, in any letter case.
    pub fn from_extension(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_lowercase();
        let known = [
            (".cubex", Self::Cubex),
            (".cube", Self::Cube3),
            (".cube.gz", Self::Cube3Gzip),
        ];
        let (_, format) = known.into_iter().find(|it| name.ends_with(it.0))?;
        Some(format)
    }
}

/// The names of the data and index members of a metric with this id in the anchor.
pub(crate) fn member_names(metric: &Metric, id: u64) -> (String, String) {
    let prefix = if metric.ghost { "ghost_" } else { "" };
    (format!("{prefix}{id}.data"), format!("{prefix}{id}.index"))
}

/// Whether a member's name is that of some metric's data or index.
pub(crate) fn is_value_member(name: &str) -> bool {
    let name = name.strip_prefix("ghost_").unwrap_or(name);
    matches!(name.split_once('.'), Some((id, "data" | "index")) if id.parse::<u64>().is_ok())
}
