//! What the files of an input hold.

mod cube;
mod otf2;
mod paraver;

use std::path::Path;

use cube_io::Progress;
use serde::Serialize;

pub use cube::{CubeInfo, MetricInfo};
pub use otf2::{EventCount, Otf2Info};
pub use paraver::{EventTypeCount, ParaverInfo};

use crate::SCHEMA;
use crate::error::Result;
use crate::input::{FileKind, Input};
use crate::measurement::Loader;
use crate::warning::Warning;

/// What an input holds. It serialises as the JSON of `pop-cli info`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The version of the serialised form.
    pub schema: u32,
    /// Its traces, then its profiles.
    pub files: Vec<FileInfo>,
    /// What a directory lacks, or holds in vain.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// One file of an [`Info`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileInfo {
    /// Where it lies.
    pub path: String,
    /// What it holds.
    #[serde(flatten)]
    pub content: Content,
    /// What is irregular about it. They serialise as their messages.
    #[serde(serialize_with = "crate::warning::as_messages")]
    pub warnings: Vec<Warning>,
}

/// What a file holds, by its format.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "format")]
pub enum Content {
    /// A `.cubex`.
    Cube4(CubeInfo),
    /// A `.cube` or `.cube.gz`.
    #[serde(rename = "CUBE3")]
    Cube3(CubeInfo),
    /// An OTF2 trace.
    #[serde(rename = "OTF2")]
    Otf2(Otf2Info),
    /// A Paraver trace.
    Paraver(ParaverInfo),
}

impl Loader {
    /// Describes each file of an input. Traces are read to their end, or as far as they go.
    ///
    /// # Errors
    ///
    /// If `path` is no measurement, or a damaged one.
    pub fn info(&self, path: impl AsRef<Path>) -> Result<Info> {
        let input = Input::find(path)?;
        let describe = |path: &Path| {
            let (content, warnings) = match FileKind::of(path)? {
                FileKind::Cube => cube::describe(path, &self.limits),
                FileKind::Otf2 => otf2::describe(path, &self.progress),
                FileKind::Paraver => paraver::describe(path, &self.progress),
            }?;
            Ok(FileInfo {
                path: path.to_string_lossy().into(),
                content,
                warnings,
            })
        };
        Ok(Info {
            schema: SCHEMA,
            files: input.files().map(describe).collect::<Result<_>>()?,
            warnings: input.warnings,
        })
    }
}

fn report(progress: &Progress, done: u64, total: u64) -> Result<()> {
    let reported = progress.report("counting events", done, total);
    Ok(reported.map_err(cube_io::Error::from)?)
}

fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}
