//! The tar container, with the faults of real writers and the extras of repacking tools.

use tar::{EntryType, Header};

use super::Extent;
use super::members::compressed_size;
use crate::format::{ANCHOR, BLOCK};
use crate::profile::Attachment;
use crate::{Error, Result};

const CHECKSUM_FIELD: std::ops::Range<usize> = 148..156;
/// More than any list of extended attributes.
const MAX_EXTENSION_BYTES: u64 = 16 << 20;

pub(super) fn is_tar(head: &[u8]) -> bool {
    let first_block = head.get(..BLOCK as usize);
    head.get(257..262) == Some(b"ustar") || first_block.and_then(checksum_error) == Some(0)
}

/// The true checksum of a header less the stored one.
fn checksum_error(block: &[u8]) -> Option<i64> {
    let counted = |(at, &byte): (usize, &u8)| match CHECKSUM_FIELD.contains(&at) {
        true => i64::from(b' '),
        false => i64::from(byte),
    };
    let stored = Header::from_byte_slice(block).cksum().ok()?;
    Some(block.iter().enumerate().map(counted).sum::<i64>() - i64::from(stored))
}

/// What an extension header says about the member after it.
#[derive(Default)]
struct Overrides {
    name: Option<String>,
    size: Option<u64>,
}

impl Overrides {
    fn read_pax(&mut self, records: &[u8]) -> Result<()> {
        for record in tar::PaxExtensions::new(records).flatten() {
            match record.key_bytes() {
                b"path" => {
                    self.name = Some(String::from_utf8_lossy(record.value_bytes()).into_owned())
                }
                b"size" => self.size = record.value().ok().and_then(|size| size.parse().ok()),
                key if key.starts_with(b"GNU.sparse") => return Err(sparse()),
                _ => {}
            }
        }
        Ok(())
    }
}

fn sparse() -> Error {
    Error::malformed("packed as a sparse file; unpack the archive and pack it without --sparse")
}

/// The regular files of the archive, named relative to the folder of the anchor.
///
/// The `defects` of known writers change no value.
pub(super) fn members(
    archive: &Extent,
    warnings: &mut Vec<String>,
    defects: &mut Vec<&'static str>,
) -> Result<Vec<Attachment>> {
    let mut members = Vec::new();
    let mut warn = |warning: &str| {
        if !warnings.iter().any(|known| known == warning) {
            warnings.push(warning.into());
        }
    };
    let mut overrides = Overrides::default();
    let mut block = [0; BLOCK as usize];
    let (mut offset, mut trailing_zero_blocks) = (0, 0);
    while offset + BLOCK <= archive.len() {
        archive.read_at(offset, &mut block)?;
        let start = offset + BLOCK;
        // Cube's writers put a zero block after some members, so it does not end the archive.
        if block == [0; BLOCK as usize] {
            (offset, trailing_zero_blocks) = (start, trailing_zero_blocks + 1);
            continue;
        }
        trailing_zero_blocks = 0;
        let header = Header::from_byte_slice(&block);
        let kind = header.entry_type();
        let is_extension = matches!(
            kind,
            EntryType::XHeader | EntryType::GNULongName | EntryType::GNULongLink
        );
        let given = if is_extension {
            Overrides::default()
        } else {
            std::mem::take(&mut overrides)
        };
        let name = given
            .name
            .unwrap_or_else(|| String::from_utf8_lossy(&header.path_bytes()).into_owned());
        let size = given
            .size
            .or_else(|| header.entry_size().ok())
            .filter(|_| is_tar(&block));
        let mut size = size
            .ok_or_else(|| Error::malformed(format_args!("damaged tar header at byte {offset}")))?;
        match checksum_error(&block) {
            Some(0) => {}
            Some(32) => defects.push(
                "its tar checksums are wrong, a known fault of some Cube writers that harms no value",
            ),
            _ => warn("a tar header has a wrong checksum; the file may be damaged"),
        }
        if name.ends_with(".data")
            && let Some(real) = compressed_size(&archive.part(start, archive.len() - start)?, size)
        {
            defects.push(
                "its compressed members state their uncompressed size, a known fault of CubeW 4.8.2 \
                 that harms no value",
            );
            size = real;
        }
        let in_member = |error: Error| error.at(format_args!("member {name}"));
        let content = archive.part(start, size).map_err(in_member)?;
        offset = start + size.next_multiple_of(BLOCK);
        match kind {
            EntryType::XHeader => overrides
                .read_pax(&content.head(MAX_EXTENSION_BYTES)?)
                .map_err(in_member)?,
            EntryType::GNULongName => {
                let long_name = content.head(MAX_EXTENSION_BYTES)?;
                let long_name = String::from_utf8_lossy(&long_name);
                overrides.name = Some(long_name.trim_end_matches('\0').into());
            }
            EntryType::GNUSparse => return Err(in_member(sparse())),
            EntryType::Regular | EntryType::Continuous => {
                members.push(Attachment { name, content })
            }
            EntryType::Directory | EntryType::XGlobalHeader | EntryType::GNULongLink => {}
            _ => {
                return Err(in_member(Error::malformed(
                    "a link or special file, which a profile cannot hold",
                )));
            }
        }
    }
    if trailing_zero_blocks < 2 || offset != archive.len() {
        warn("the archive lacks its end marker; it may be truncated");
    }
    Ok(relative_to_anchor(members))
}

/// Undoes repacking: drops `./` or a folder in front of the names, and the `._` files of macOS.
fn relative_to_anchor(mut members: Vec<Attachment>) -> Vec<Attachment> {
    members.retain(|it| {
        !it.name
            .rsplit('/')
            .take(1)
            .any(|base| base.starts_with("._"))
    });
    for member in &mut members {
        member.name = member.name.trim_start_matches("./").into();
    }
    let folders = members.iter().filter_map(|it| it.name.strip_suffix(ANCHOR));
    let folder = folders
        .filter(|folder| folder.is_empty() || folder.ends_with('/'))
        .min_by_key(|folder| folder.len());
    let folder = folder.unwrap_or_default().to_owned();
    for member in members.iter_mut().filter(|it| it.name.starts_with(&folder)) {
        member.name.drain(..folder.len());
    }
    members
}
