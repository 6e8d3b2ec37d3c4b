//! What a file is, by its first bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::{Error, ErrorKind, Result};

const HEAD_BYTES: u64 = 4096;

/// The format of a measurement file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A Cube profile or trace analysis: `.cubex`, `.cube` or `.cube.gz`.
    Cube,
    /// The anchor file of an OTF2 trace.
    Otf2,
    /// A Paraver trace: `.prv` or `.prv.gz`.
    Paraver,
}

impl FileKind {
    /// Tells the format from the content, whatever the file's name.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is of none of these formats.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let head = head(path).map_err(|error| Error::from(error).at(path))?;
        let foreign = || ErrorKind::NotAMeasurement.because(why_foreign(path, &head));
        Self::of_head(&head).ok_or_else(|| foreign().at(path))
    }

    /// The format that a file's name promises.
    pub(super) fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "cubex" | "cube" => Some(Self::Cube),
            "otf2" => Some(Self::Otf2),
            "prv" => Some(Self::Paraver),
            _ => None,
        }
    }

    fn of_head(head: &[u8]) -> Option<Self> {
        let holds =
            |at: usize, magic: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
        let (text, encoding, _) = encoding_rs::UTF_8.decode(head);
        let text = text.trim_start();
        let member = text.split('\0').next().unwrap_or_default();
        let starts_with_cube_member = [".data", ".index", "anchor.xml", ".spec"]
            .iter()
            .any(|end| member.ends_with(end));
        if holds(2, b"OTF2") {
            Some(Self::Otf2)
        } else if text.starts_with("#Paraver") && encoding == encoding_rs::UTF_8 {
            Some(Self::Paraver)
        } else if holds(257, b"ustar")
            || starts_with_cube_member
            || (text.starts_with('<') && text.contains("<cube"))
        {
            Some(Self::Cube)
        } else {
            None
        }
    }
}

/// The first bytes, inflated if the file is gzipped.
fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other(
            "not a regular file; save a pipe's content to a file first",
        ));
    }
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    if !head.starts_with(&[0x1f, 0x8b]) {
        return Ok(head);
    }
    head.clear();
    let inflated = MultiGzDecoder::new(File::open(path)?);
    match inflated.take(HEAD_BYTES).read_to_end(&mut head) {
        Err(error) if FileKind::of_head(&head).is_none() => Err(std::io::Error::other(format!(
            "the gzip data is cut off or damaged: {error}"
        ))),
        _ => Ok(head),
    }
}

fn why_foreign(path: &Path, head: &[u8]) -> &'static str {
    let extension = path.extension().unwrap_or_default();
    let extension = extension.to_string_lossy().to_lowercase();
    match (extension.as_str(), FileKind::of_name(path)) {
        _ if head.is_empty() => "the file is empty",
        _ if head.starts_with(b"version https://git-lfs") => {
            "a Git LFS pointer, not the file itself; run `git lfs pull`"
        }
        ("def" | "evt", _) => "a part of an OTF2 trace; give its anchor, the .otf2 file",
        ("pcf" | "row", _) => "a companion of a Paraver trace; give the .prv file",
        (_, Some(FileKind::Cube)) => {
            "not a Cube profile, or a damaged one: it starts as neither a tar archive nor Cube's XML"
        }
        (_, Some(FileKind::Otf2)) => {
            "not an OTF2 anchor, or a damaged one: the OTF2 signature is missing"
        }
        (_, Some(FileKind::Paraver)) => {
            "not a Paraver trace, or a damaged one: it does not start with #Paraver in UTF-8"
        }
        (_, None) => "not a Cube profile, an OTF2 anchor or a Paraver trace",
    }
}
