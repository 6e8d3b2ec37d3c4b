use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use whole_file::{NewFiles, folder_of};

use crate::read::stem_of;
use crate::{Error, ErrorKind, Header, Labels, Names, Record, Result};

/// Writes a trace's three files. They appear, and replace older ones, only when all are complete.
///
/// Paraver expects records in order of time: a state's begin, or a message's physical send.
/// To write elsewhere than to files, use the `Display` of the header, records, labels and names.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    out: BufWriter<Output>,
    files: NewFiles,
}

#[derive(Debug)]
enum Output {
    Plain(File),
    Compressed(Box<GzEncoder<File>>),
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Compressed(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.flush(),
            Self::Compressed(encoder) => encoder.flush(),
        }
    }
}

fn stage(path: &Path) -> io::Result<(File, NewFiles)> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let files = NewFiles::create_in(folder_of(path))?;
    Ok((File::create_new(files.path(".prv"))?, files))
}

impl Writer {
    /// Starts a trace. It is compressed if `path` ends in `.gz`.
    pub fn create(path: impl AsRef<Path>, header: &Header) -> Result<Self> {
        let path = path.as_ref();
        let (file, files) = stage(path).map_err(|error| Error::new(error, path))?;
        let output = match path
            .extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("gz"))
        {
            true => Output::Compressed(GzEncoder::new(file, Compression::new(3)).into()),
            false => Output::Plain(file),
        };
        let mut out = BufWriter::with_capacity(1 << 16, output);
        write!(out, "{header}").map_err(|error| Error::new(error, path))?;
        Ok(Self {
            path: path.into(),
            out,
            files,
        })
    }

    /// Appends a record.
    pub fn write(&mut self, record: &Record<'_>) -> Result<()> {
        if matches!(record, Record::Events(events) if events.pairs.is_empty()) {
            let kind = ErrorKind::Malformed("an event line needs at least one event");
            return Err(Error::new(kind, &self.path));
        }
        writeln!(self.out, "{record}").map_err(|error| Error::new(error, &self.path))
    }

    /// Writes the `.pcf` and the `.row`, and puts all three files in place.
    pub fn finish(self, labels: &Labels, names: &Names) -> Result<()> {
        let closed = match self.out.into_inner() {
            Ok(Output::Plain(file)) => Ok(file),
            Ok(Output::Compressed(encoder)) => encoder.finish(),
            Err(error) => Err(error.into_error()),
        };
        closed.map_err(|error| Error::new(error, &self.path))?;
        let mut entries = vec![(self.files.path(".prv"), self.path.clone())];
        for (extension, text) in [(".pcf", labels.to_string()), (".row", names.to_string())] {
            let mut path = stem_of(&self.path).into_os_string();
            path.push(extension);
            let (new, path) = (self.files.path(extension), PathBuf::from(path));
            fs::write(&new, text).map_err(|error| Error::new(error, &path))?;
            entries.push((new, path));
        }
        (self.files.commit(&entries)).map_err(|error| Error::new(error, &self.path))
    }
}
