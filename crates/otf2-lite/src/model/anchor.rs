use crate::ErrorKind;
use crate::wire::{
    BIG_ENDIAN, CHUNK_HEADER, CHUNK_HEADER_BYTES, Cursor, Decoded, END_OF_BUFFER, END_OF_FILE,
    Encoder, LITTLE_ENDIAN,
};

const MAGIC: &[u8] = b"OTF2\0";
const END: [u8; 3] = [END_OF_FILE, END_OF_BUFFER, 0];
const LAYOUT: u8 = 3;
const TRACE_FORMAT: u8 = 2;
const SUBSTRATE_POSIX: u8 = 1;
const SUBSTRATE_SION: u8 = 2;
const SUBSTRATE_NONE: u8 = 3;
const COMPRESSION_NONE: u8 = 1;
const COMPRESSION_ZLIB: u8 = 2;

/// The contents of the anchor file, which describes the archive as a whole.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Anchor {
    /// The major, minor and bugfix version of the library that wrote it.
    pub version: [u8; 3],
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// The size of a chunk of events.
    pub event_chunk_bytes: u64,
    /// The size of a chunk of definitions.
    pub definition_chunk_bytes: u64,
    /// The claimed number of locations. The writer fills it in.
    pub locations: u64,
    /// The claimed number of global definitions. The writer fills it in.
    pub definitions: u64,
    /// The machine that ran the program.
    pub machine_name: String,
    /// The tool that recorded the trace.
    pub creator: String,
    /// Free text.
    pub description: String,
    /// Names and values, such as `OTF2::MPI_COMMUNICATION_COMPLETE` and `true`.
    pub properties: Vec<(String, String)>,
    /// An arbitrary number that identifies the trace.
    pub trace_id: u64,
}

impl Default for Anchor {
    fn default() -> Self {
        Self {
            version: [3, 0, 0],
            big_endian: false,
            event_chunk_bytes: 1 << 20,
            definition_chunk_bytes: 4 << 20,
            locations: 0,
            definitions: 0,
            machine_name: String::new(),
            creator: String::new(),
            description: String::new(),
            properties: Vec::new(),
            trace_id: 0,
        }
    }
}

/// Whether a file that starts with these bytes (seven suffice) is an OTF2 anchor.
pub fn is_anchor(start: &[u8]) -> bool {
    matches!(start, [CHUNK_HEADER, LITTLE_ENDIAN | BIG_ENDIAN, rest @ ..] if rest.starts_with(MAGIC))
}

impl Anchor {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, ErrorKind> {
        if !is_anchor(bytes) {
            return Err(ErrorKind::NotOtf2);
        }
        let big_endian = bytes[1] == BIG_ENDIAN;
        let mut cursor = Cursor::new(&bytes[2 + MAGIC.len()..], big_endian);
        match Self::decode_fields(&mut cursor, big_endian) {
            Ok(anchor) if cursor.rest().len() >= END.len() => anchor,
            _ => Err(ErrorKind::Truncated),
        }
    }

    /// Fails if the fields are cut off. The inner error is why the archive cannot be read.
    fn decode_fields(
        cursor: &mut Cursor<'_>,
        big_endian: bool,
    ) -> Decoded<Result<Self, ErrorKind>> {
        let (layout, trace_format) = (cursor.u8()?, cursor.u8()?);
        let version = [cursor.u8()?, cursor.u8()?, cursor.u8()?];
        let (event_chunk_bytes, definition_chunk_bytes) = (cursor.fixed(8)?, cursor.fixed(8)?);
        let (substrate, compression) = (cursor.u8()?, cursor.u8()?);
        let mut anchor = Self {
            version,
            big_endian,
            event_chunk_bytes,
            definition_chunk_bytes,
            locations: cursor.fixed(8)?,
            definitions: cursor.fixed(8)?,
            machine_name: cursor.text()?,
            creator: cursor.text()?,
            description: cursor.text()?,
            ..Self::default()
        };
        if layout >= 2 {
            for _ in 0..cursor.fixed(4)? {
                anchor.properties.push((cursor.text()?, cursor.text()?));
            }
            anchor.trace_id = cursor.fixed(8)?;
        }
        if layout >= 3 {
            let _snapshots_and_thumbnails = cursor.fixed(8)?;
        }

        let unsupported = |why: &str| Err(ErrorKind::Unsupported(why.into()));
        Ok(if layout == 0 {
            Err(ErrorKind::Malformed("the anchor's layout number is 0"))
        } else if trace_format > TRACE_FORMAT {
            unsupported("its trace format is newer than OTF2 3")
        } else if substrate == SUBSTRATE_SION {
            unsupported("it is packed with SIONlib; measure with SCOREP_TRACING_USE_SION=false")
        } else if substrate == SUBSTRATE_NONE {
            unsupported("it was recorded without writing any data")
        } else if compression == COMPRESSION_ZLIB {
            unsupported("its files are compressed")
        } else if event_chunk_bytes.min(definition_chunk_bytes) <= CHUNK_HEADER_BYTES as u64 {
            Err(ErrorKind::Malformed(
                "a chunk size leaves no room for records",
            ))
        } else {
            Ok(anchor)
        })
    }

    pub(crate) fn encode(&self, out: &mut Encoder) {
        out.start_chunk();
        out.bytes.extend(MAGIC);
        out.bytes.extend([LAYOUT, TRACE_FORMAT]);
        out.bytes.extend(self.version);
        out.fixed(self.event_chunk_bytes, 8);
        out.fixed(self.definition_chunk_bytes, 8);
        out.bytes.extend([SUBSTRATE_POSIX, COMPRESSION_NONE]);
        out.fixed(self.locations, 8);
        out.fixed(self.definitions, 8);
        out.text(&self.machine_name);
        out.text(&self.creator);
        out.text(&self.description);
        out.fixed(self.properties.len() as u64, 4);
        for (name, value) in &self.properties {
            out.text(name);
            out.text(value);
        }
        out.fixed(self.trace_id, 8);
        let no_snapshots_or_thumbnails = 0;
        out.fixed(no_snapshots_or_thumbnails, 8);
        out.bytes.extend(END);
    }
}
