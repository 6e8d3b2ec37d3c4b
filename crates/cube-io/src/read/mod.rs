//! From bytes to a [`Profile`].

mod anchor;
mod archive;
mod members;
mod storage;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use compile_once::{distinct, vec_of};
use flate2::read::{GzDecoder, MultiGzDecoder};
use rustc_hash::FxHashMap;

pub(crate) use anchor::parse_specification;
pub(crate) use storage::{Extent, read_limited};

use crate::format::{ANCHOR, is_value_member, member_names};
use crate::profile::Attachment;
use crate::{Error, ErrorKind, Format, Limits, Profile, Result, Warning, WarningKind, message};
use members::{FileRows, StoredMetric};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// Enough for a tar header, or for the comments before an XML root.
const SNIFFED_BYTES: u64 = 8192;

impl Profile {
    /// Opens a `.cubex`, `.cube` or `.cube.gz` file, whatever it is named.
    ///
    /// The values of an archive stay on disk until they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Limits::default())
    }

    /// Like [`open`](Self::open), with limits of the caller's choice.
    pub fn open_with(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let opened =
            open_extent(path.as_ref(), limits).and_then(|extent| load(&name, extent, limits));
        opened.map_err(|error| error.in_file(&name))
    }

    /// Opens the content of a file that is already in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>, limits: &Limits) -> Result<Self> {
        load("profile in memory", Extent::of_bytes(bytes.into()), limits)
    }
}

impl Format {
    /// The format of a file, judged by its first bytes; `None` for any other kind of file.
    pub fn detect(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        let detected = open_extent(path, &Limits::default()).and_then(|extent| sniff(&extent));
        detected.map_err(|error| error.in_file(path.display()))
    }
}

fn open_extent(path: &Path, limits: &Limits) -> Result<Extent> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(ErrorKind::NotAProfile.because("a directory, not a Cube file"));
    }
    if metadata.is_file() {
        return Ok(Extent::of_file(file, metadata.len()));
    }
    read_limited(file, limits, Error::io).map(Extent::of_bytes)
}

fn sniff(extent: &Extent) -> Result<Option<Format>> {
    let mut head = extent.head(SNIFFED_BYTES)?;
    let gzipped = head.starts_with(GZIP_MAGIC);
    if gzipped {
        head.clear();
        // What was inflated before a fault still tells the format; reading it all reports the fault.
        let inflated = MultiGzDecoder::new(extent.reader())
            .take(SNIFFED_BYTES)
            .read_to_end(&mut head);
        if head.is_empty() {
            inflated.map_err(damaged_gzip)?;
        }
    }
    Ok(match (archive::is_tar(&head), anchor::is_cube_xml(&head)) {
        (true, _) => Some(Format::Cubex),
        (_, true) if gzipped => Some(Format::Cube3Gzip),
        (_, true) => Some(Format::Cube3),
        _ => None,
    })
}

fn damaged_gzip(cause: std::io::Error) -> Error {
    Error::malformed(format_args!("truncated or damaged gzip stream: {cause}"))
}

/// The whole content, inflated if it is gzipped.
fn read_inflated(extent: &Extent, limits: &Limits) -> Result<Vec<u8>> {
    if extent.head(2)? != GZIP_MAGIC {
        return extent.read_all(limits);
    }
    // One byte may follow the stream, which writers add to keep a member off a block boundary.
    let single = read_limited(GzDecoder::new(extent.reader()), limits, damaged_gzip)?;
    let trailer = extent.read_vec(extent.len().saturating_sub(5), 5)?;
    let size = (single.len() as u32).to_le_bytes();
    if trailer.windows(4).any(|window| window == size) {
        return Ok(single);
    }
    drop(single);
    read_limited(MultiGzDecoder::new(extent.reader()), limits, damaged_gzip)
}

fn load(name: &str, extent: Extent, limits: &Limits) -> Result<Profile> {
    let mut warnings = Vec::new();
    let mut profile = match sniff(&extent)? {
        None if extent.len() == 0 => {
            return Err(ErrorKind::NotAProfile.because("the file is empty"));
        }
        None => {
            let cause = "not a Cube profile: expected a .cubex archive or a CUBE3 document";
            return Err(Error::new(ErrorKind::NotAProfile, cause));
        }
        Some(Format::Cubex) if extent.head(2)? == GZIP_MAGIC => {
            let inflated = Extent::of_bytes(read_inflated(&extent, limits)?);
            load_archive(name, &inflated, limits, &mut warnings)?
        }
        Some(Format::Cubex) => load_archive(name, &extent, limits, &mut warnings)?,
        Some(_) => {
            let anchor = anchor::parse(&read_inflated(&extent, limits)?, limits, &mut warnings)?;
            anchor.into_cube3(name, limits)?
        }
    };
    profile.warnings = vec_of(warnings.iter().map(|it| irregular(name, it)));
    Ok(profile.with_formulas())
}

fn irregular(input: &str, what: impl std::fmt::Display) -> Warning {
    WarningKind::Files.caution(message!("{input}: {what}"; input))
}

fn load_archive(
    name: &str,
    extent: &Extent,
    limits: &Limits,
    warnings: &mut Vec<String>,
) -> Result<Profile> {
    let mut defects = Vec::new();
    let members = archive::members(extent, warnings, &mut defects)?;
    let mut unused = FxHashMap::from_iter(members.iter().map(|it| (&*it.name, &it.content)));
    let no_anchor = "no anchor.xml in the archive: it is truncated or not a Cube profile";
    let anchor =
        (unused.remove(ANCHOR)).ok_or_else(|| ErrorKind::NotAProfile.because(no_anchor))?;
    let anchor =
        read_inflated(anchor, limits).and_then(|text| anchor::parse(&text, limits, warnings));
    let anchor = anchor.map_err(|error| error.at(ANCHOR))?;
    let definitions = anchor.definitions;

    let mut metrics = Vec::new();
    let keyed = definitions.metrics.iter().zip(anchor.metric_keys);
    for ((metric, id), void) in keyed.zip(definitions.void_metrics()) {
        let (data_name, index_name) = member_names(metric, id);
        let lacks =
            |there, missing| Error::malformed(format!("{there} is there but {missing} is missing"));
        let stored = match (unused.remove(&*data_name), unused.remove(&*index_name)) {
            _ if void || metric.kind.is_derived() => Ok(None),
            (None, None) => Ok(None),
            (Some(_), None) => Err(lacks(&data_name, &index_name)),
            (None, Some(_)) => Err(lacks(&index_name, &data_name)),
            (Some(data), Some(index)) => {
                let (data, index) = ((data_name, data), (&*index_name, index));
                StoredMetric::open(&definitions, metric, data, index).map(Some)
            }
        };
        metrics.push(stored.map_err(|error| error.at(format_args!("metric {}", metric.name)))?);
    }

    let mut attachments = Vec::new();
    for member in &members {
        match unused.remove(member.name.as_str()) {
            Some(_) if is_value_member(&member.name) => {
                warnings.push(format!(
                    "{} belongs to no metric and is ignored",
                    member.name
                ));
            }
            Some(content) => attachments.push(Attachment {
                name: member.name.clone(),
                content: content.clone(),
            }),
            None => {}
        }
    }
    let rows = FileRows::new(name, &definitions, metrics, anchor.row_numbers);
    Ok(Profile {
        attachments,
        harmless_defects: vec_of(distinct(defects).into_iter().map(|it| irregular(name, it))),
        ..Profile::new(name, definitions, rows, limits)
    })
}
