use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::UTF_8;
use flate2::read::MultiGzDecoder;

use crate::limits::check;
use crate::{Error, ErrorKind, Limits, Result};

const GZIP: &[u8] = &[0x1F, 0x8B];
pub(super) const MAGIC: &str = "#Paraver";
/// Some old tools put this line before the header.
const PRELUDE: &str = "new format";

/// A file or its bytes, plain or compressed.
#[derive(Debug, Clone)]
pub(super) struct Input {
    pub path: PathBuf,
    pub size: u64,
    pub compressed: bool,
    bytes: Option<Arc<[u8]>>,
}

/// Counts what passes, for showing progress through a compressed file.
struct Counting<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(into)?;
        self.1.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

impl Input {
    pub(super) fn file(path: &Path) -> Result<Self> {
        let inspect = || -> io::Result<Self> {
            let (file, mut start) = (File::open(path)?, Vec::new());
            (&file).take(2).read_to_end(&mut start)?;
            Ok(Self {
                path: path.into(),
                size: file.metadata()?.len(),
                compressed: start == GZIP,
                bytes: None,
            })
        };
        inspect().map_err(|error| Error::new(error, path))
    }

    pub(super) fn memory(bytes: Vec<u8>) -> Self {
        Self {
            path: "memory.prv".into(),
            size: bytes.len() as u64,
            compressed: bytes.starts_with(GZIP),
            bytes: Some(bytes.into()),
        }
    }

    /// The stored bytes from `offset` on.
    pub(super) fn raw(&self, offset: u64) -> io::Result<Box<dyn Read + Send>> {
        let Some(bytes) = &self.bytes else {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(offset))?;
            return Ok(Box::new(file));
        };
        let mut cursor = Cursor::new(bytes.clone());
        cursor.set_position(offset);
        Ok(Box::new(cursor))
    }

    /// The text from its start. `consumed` counts the stored bytes that were needed.
    pub(super) fn text(&self, consumed: Arc<AtomicU64>) -> io::Result<Box<dyn BufRead + Send>> {
        let raw = Counting(self.raw(0)?, consumed);
        Ok(match self.compressed {
            true => Box::new(BufReader::new(MultiGzDecoder::new(raw))),
            false => Box::new(BufReader::new(raw)),
        })
    }

    fn start_of_text(&self, bytes: u64) -> std::result::Result<Vec<u8>, ErrorKind> {
        let mut text = Vec::new();
        self.text(Arc::default())?
            .take(bytes)
            .read_to_end(&mut text)?;
        Ok(text)
    }

    pub(super) fn has_header(&self) -> std::result::Result<bool, ErrorKind> {
        let start = self.start_of_text(64)?;
        let start = UTF_8.decode_with_bom_removal(&start).0;
        let start = start.trim_start();
        let start = start.strip_prefix(PRELUDE).unwrap_or(start);
        Ok(start.trim_start().starts_with(MAGIC))
    }

    /// The text of the file with the same stem and this extension; empty if there is none.
    pub(super) fn companion(&self, extension: &str, limits: &Limits) -> Result<String> {
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let extensions = [
            extension.into(),
            extension.to_uppercase(),
            format!("{extension}.gz"),
        ];
        let mut candidates = [&self.path, &target].into_iter().flat_map(|trace| {
            extensions.iter().map(|extension| {
                let mut path = stem_of(trace).into_os_string();
                path.push(format!(".{extension}"));
                PathBuf::from(path)
            })
        });
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Ok(String::new());
        };
        let (input, limit) = (Self::file(&path)?, limits.definition_bytes);
        let text = input
            .start_of_text(limit.saturating_add(1))
            .and_then(|text| {
                check("definition_bytes", limit, text.len() as u64)?;
                Ok(UTF_8.decode(&text).0.into())
            });
        text.map_err(|kind| Error::new(kind, &path))
    }
}

/// A trace's path without `.prv` or `.prv.gz`.
pub(crate) fn stem_of(trace: &Path) -> PathBuf {
    let has = |path: &Path, wanted| {
        path.extension()
            .is_some_and(|e| e.eq_ignore_ascii_case(wanted))
    };
    let shorter = trace.with_extension("");
    match has(trace, "gz") && has(&shorter, "prv") {
        true => shorter.with_extension(""),
        false => shorter,
    }
}

/// Whether a file is a Paraver trace, plain or compressed, whatever its name.
pub fn is_paraver(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    path.is_file() && Input::file(path).is_ok_and(|input| input.has_header().unwrap_or(false))
}
