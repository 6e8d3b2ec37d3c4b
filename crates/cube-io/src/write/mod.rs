//! From a [`Profile`] to bytes.

mod anchor;
mod archive;
mod cube3;
mod empty_cells;
mod ghosts;
mod members;
mod sink;
mod system;
mod xml;

use std::path::Path;

use crate::{Format, Profile, Progress, Result};
use sink::Sink;

/// How to write a profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The format. By default the file's extension decides, and any other name gives an archive.
    pub format: Option<Format>,
    /// Compresses the rows and the anchor of an archive. Cube reads that only if built with zlib.
    pub compress: bool,
    /// Stores the numbers of an archive with their most significant byte first.
    pub big_endian: bool,
    /// Hears about the rows written.
    pub progress: Progress,
}

impl Profile {
    /// Writes a `.cubex` archive, or CUBE3 if the name ends in `.cube` or `.cube.gz`.
    ///
    /// The file appears only once it is complete, so it may replace one that is being read.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_with(path, &WriteOptions::default())
    }

    /// Like [`write`](Self::write), with options.
    pub fn write_with(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<()> {
        let path = path.as_ref();
        let format = options.format.or_else(|| Format::from_extension(path));
        sink::replace_file(path, |sink| self.write_to(sink, format, options))
            .map_err(|error| error.in_file(path.display()))
    }

    /// The bytes that [`write_with`](Self::write_with) would put in a file.
    pub fn to_bytes(&self, options: &WriteOptions) -> Result<Vec<u8>> {
        let sink = Sink::memory();
        self.write_to(&sink, options.format, options)?;
        Ok(sink.into_bytes())
    }

    fn write_to(&self, sink: &Sink, format: Option<Format>, options: &WriteOptions) -> Result<()> {
        let profile = ghosts::last(self);
        match format.unwrap_or(Format::Cubex) {
            Format::Cubex => archive::write(&profile, sink, options),
            // CubeLib resolves clusters only in an archive.
            format => {
                let gzip = format == Format::Cube3Gzip;
                cube3::write(&profile.expand_clusters()?, sink, gzip, &options.progress)
            }
        }
    }
}
