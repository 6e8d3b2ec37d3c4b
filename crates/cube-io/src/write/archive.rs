//! The tar container, in the narrow form that CubeLib reads.

use std::io::Write;

use compile_once::{Order, parallel, vec_of};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use tar::{EntryType, Header};

use super::anchor::{self, Dialect};
use super::members::{MetricRows, RowCounter};
use super::{Sink, WriteOptions};
use crate::format::{ANCHOR, BLOCK, is_value_member};
use crate::profile::Attachment;
use crate::{Error, Profile, Result};

/// The largest size that the eleven octal digits of a header hold.
const MAX_HEADER_SIZE: u64 = 0o77_777_777_777;

pub fn write(profile: &Profile, sink: &Sink, options: &WriteOptions) -> Result<()> {
    let mut archive = Archive { sink, end: 0 };
    for attachment in &profile.attachments {
        archive.attach(attachment)?;
    }

    let plan = |metric| MetricRows::plan(profile, metric, options);
    let planned = parallel::try_map(profile.definitions.metric_ids(), plan)?;
    let planned = vec_of(planned.into_iter().flatten());
    let counter = RowCounter::new(&planned, &options.progress);
    if options.compress {
        for batch in planned.chunks(rayon::current_num_threads()) {
            let packed = parallel::try_map(batch, |rows| rows.compress(sink.scratch()?, &counter))?;
            for (rows, packed) in batch.iter().zip(packed) {
                let start = archive.reserve_padded(&rows.data_name, packed.size())?;
                packed.write(sink, start)?;
                archive.append(&rows.index_name, &rows.index())?;
            }
        }
    } else {
        let mut placed = Vec::new();
        for rows in &planned {
            let start = archive.reserve_padded(&rows.data_name, rows.plain_size())?;
            placed.push((rows, start));
            archive.append(&rows.index_name, &rows.index())?;
        }
        // The largest go first, so that the threads finish together.
        placed.order_by_key(|(rows, _)| std::cmp::Reverse(rows.plain_size()));
        placed
            .into_iter()
            .par_bridge()
            .try_for_each(|(rows, start)| rows.write_plain(sink, start, &counter))?;
    }

    // The anchor comes last, so that a truncated copy cannot be opened.
    archive.append(ANCHOR, &anchor_member(profile, options.compress)?)?;
    sink.write_at(archive.end, &[0; 2 * BLOCK as usize])
}

/// The anchor, with newlines added until its size is off a block boundary.
fn anchor_member(profile: &Profile, compress: bool) -> Result<Vec<u8>> {
    let mut xml = anchor::definitions(&profile.definitions, Dialect::Cube4);
    xml.close("cube");
    loop {
        let mut bytes = xml.bytes.clone();
        if compress {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&bytes)?;
            bytes = encoder.finish()?;
        }
        if !(bytes.len() as u64).is_multiple_of(BLOCK) {
            return Ok(bytes);
        }
        xml.bytes.push(b'\n');
    }
}

struct Archive<'a> {
    sink: &'a Sink,
    end: u64,
}

impl Archive<'_> {
    /// Writes the headers of a member and returns where its content goes.
    fn reserve(&mut self, name: &str, size: u64) -> Result<u64> {
        let mut headers = Vec::new();
        if size >= MAX_HEADER_SIZE || name.len() > 100 {
            let mut records = pax_record("size", &size.to_string());
            if name.len() > 100 {
                records += &pax_record("path", name);
            }
            let name = format!("PaxHeader/{name}");
            headers.extend(header(&name, records.len() as u64, EntryType::XHeader));
            headers.extend(records.bytes());
            headers.resize(headers.len().next_multiple_of(BLOCK as usize), 0);
        }
        headers.extend(header(name, size.min(MAX_HEADER_SIZE), EntryType::Regular));
        self.sink.write_at(self.end, &headers)?;
        let start = self.end + headers.len() as u64;
        self.end = start + size.next_multiple_of(BLOCK);
        if size > 0 && size.is_multiple_of(BLOCK) {
            // CubeLib skips a block here. A zero block would end the archive for other readers,
            // but they pass over an empty global header.
            let filler = header("pax_global_header", 0, EntryType::XGlobalHeader);
            self.sink.write_at(self.end, &filler)?;
            self.end += BLOCK;
        }
        Ok(start)
    }

    /// Like [`reserve`](Self::reserve), for a member that a trailing zero byte does not harm.
    fn reserve_padded(&mut self, name: &str, size: u64) -> Result<u64> {
        self.reserve(name, size + u64::from(size.is_multiple_of(BLOCK)))
    }

    fn append(&mut self, name: &str, content: &[u8]) -> Result<()> {
        let start = self.reserve(name, content.len() as u64)?;
        self.sink.write_at(start, content)
    }

    fn attach(&mut self, Attachment { name, content }: &Attachment) -> Result<()> {
        if name.is_empty() || name == ANCHOR || is_value_member(name) {
            return Err(Error::invalid(format_args!(
                "an extra member cannot be named {name:?}"
            )));
        }
        let mut stream = self.sink.stream(self.reserve(name, content.len())?);
        std::io::copy(&mut content.reader(), &mut stream)?;
        Ok(stream.flush()?)
    }
}

fn header(name: &str, size: u64, kind: EntryType) -> [u8; BLOCK as usize] {
    let mut header = Header::new_ustar();
    for (field, byte) in header.as_old_mut().name.iter_mut().zip(name.bytes()) {
        *field = byte;
    }
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(size);
    header.set_entry_type(kind);
    header.set_cksum();
    *header.as_bytes()
}

/// A record starts with its own length, digits included.
fn pax_record(key: &str, value: &str) -> String {
    let body = format!(" {key}={value}\n");
    let with_digits = |length: usize| body.len() + length.to_string().len();
    format!("{}{body}", with_digits(with_digits(body.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_over_8_gib_gets_the_one_pax_record_that_cubelib_knows() {
        let sink = Sink::memory();
        let mut archive = Archive {
            sink: &sink,
            end: 0,
        };
        let start = archive.reserve("0.data", 9_000_000_010).unwrap();
        assert_eq!((start, archive.end), (1536, 1536 + 9_000_000_512));
        let bytes = sink.into_bytes();
        assert!(bytes.starts_with(b"PaxHeader/0.data\0"));
        assert!(bytes[512..].starts_with(b"19 size=9000000010\n\0"));
    }
}
