use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::block::Block;
use super::fields::check_line_ends;
use super::head::ThreadIndex;
use super::input::{Input, MAGIC};
use super::text::Blocks;
use crate::limits::check;
use crate::{Error, ErrorKind, Header, Labels, Limits, Names, Record, Result};

/// An open trace: its header, labels and names, and the way to its records.
#[derive(Debug, Clone)]
pub struct Trace {
    header: Header,
    labels: Labels,
    names: Names,
    pub(super) input: Input,
    pub(super) limits: Limits,
    pub(super) index: ThreadIndex,
    /// Where the first record starts in the text.
    pub(super) body_offset: u64,
    pub(super) header_lines: u64,
}

impl Trace {
    /// Opens a `.prv` or `.prv.gz` under the default [`Limits`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Limits::default())
    }

    /// Opens a `.prv` or `.prv.gz`, with the `.pcf` and `.row` beside it if they are there.
    pub fn open_with(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let mut trace = Self::read(Input::file(path.as_ref())?, limits)?;
        trace.labels = Labels::parse(&trace.input.companion("pcf", limits)?);
        trace.names = Names::parse(&trace.input.companion("row", limits)?);
        Ok(trace)
    }

    /// Opens the bytes of a `.prv` or `.prv.gz`.
    pub fn from_bytes(prv: Vec<u8>, labels: Labels, names: Names, limits: &Limits) -> Result<Self> {
        Ok(Self {
            labels,
            names,
            ..Self::read(Input::memory(prv), limits)?
        })
    }

    fn read(input: Input, limits: &Limits) -> Result<Self> {
        if !input
            .has_header()
            .map_err(|kind| Error::new(kind, &input.path))?
        {
            return Err(Error::new(ErrorKind::NotParaver, &input.path));
        }
        let mut header_lines = 0;
        let (header, body_offset) = read_header(&input, limits, &mut header_lines)
            .map_err(|kind| Error::new(kind, &input.path).on_line(header_lines + 1))?;
        Ok(Self {
            index: ThreadIndex::new(&header),
            header,
            labels: Labels::default(),
            names: Names::default(),
            input,
            limits: limits.clone(),
            body_offset,
            header_lines,
        })
    }

    /// The path of the `.prv`.
    pub fn path(&self) -> &Path {
        &self.input.path
    }

    /// The size of the `.prv` as it is stored.
    pub fn size(&self) -> u64 {
        self.input.size
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The labels of the `.pcf`; empty without one.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The names of the `.row`; empty without one.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Calls `visit` with each record in the order of the file, and returns what it breaks with.
    ///
    /// The text is parsed in parallel on the current rayon pool.
    pub fn for_each<B>(
        &self,
        mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        let mut value = None;
        self.for_each_block(&mut |block| {
            value = block.records().try_for_each(&mut visit).break_value();
            value.is_none()
        })?;
        Ok(value)
    }

    /// Goes on as long as `visit` agrees.
    fn for_each_block(&self, visit: &mut dyn FnMut(&Block) -> bool) -> Result<()> {
        let (mut blocks, mut lines) = (Blocks::new(self)?, self.header_lines);
        loop {
            let batch = blocks.next_batch(|text| {
                let mut block = Block::default();
                block.parse(text, &self.index);
                block
            });
            if batch.is_empty() {
                return Ok(());
            }
            for mut block in batch {
                if !visit(&block) {
                    return Ok(());
                }
                self.check_block(&mut block, &mut lines)?;
            }
        }
    }

    /// Counts a block's lines, which gives its failure a line number.
    pub(super) fn check_block(&self, block: &mut Block, lines: &mut u64) -> Result<()> {
        *lines += block.lines;
        match block.failure.take() {
            Some(kind) => Err(Error::new(kind, self.path()).on_line(*lines + 1)),
            None => Ok(()),
        }
    }
}

/// The header and its length in bytes.
fn read_header(
    input: &Input,
    limits: &Limits,
    lines: &mut u64,
) -> std::result::Result<(Header, u64), ErrorKind> {
    let mut text = input.text(Arc::default())?;
    let (mut header, mut offset, mut bytes) = (None::<Header>, 0, Vec::new());
    while let Some(&first) = text.fill_buf()?.first() {
        if header.is_some() && !b"#cCiI\r\n".contains(&first) {
            break;
        }
        bytes.clear();
        let mut bounded = text.by_ref().take(limits.line_bytes.saturating_add(1));
        offset += bounded.read_until(b'\n', &mut bytes)? as u64;
        check_line_ends(&bytes).map_err(ErrorKind::Malformed)?;
        check("line_bytes", limits.line_bytes, bytes.len() as u64)?;
        check("definition_bytes", limits.definition_bytes, offset)?;
        let malformed = |why| match bytes.ends_with(b"\n") {
            true => ErrorKind::Malformed(why),
            false => ErrorKind::Truncated,
        };
        let line = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0;
        let line = line.trim();
        match (&mut header, line.strip_prefix(MAGIC)) {
            (None, Some(rest)) => {
                let parsed = Header::parse(rest).ok_or(malformed("the header is malformed"))?;
                let tasks = parsed.applications.iter().flatten();
                let threads = tasks.map(|task| u64::from(task.threads)).sum();
                check("threads", limits.threads.min(u32::MAX.into()), threads)?;
                header = Some(parsed);
            }
            (Some(header), _) if first == b'#' => header.comments.push(line[1..].into()),
            (Some(header), _) if !line.is_empty() => {
                let parsed = header.parse_communicator(line);
                parsed.ok_or(malformed("the communicator is malformed"))?;
            }
            _ => {}
        }
        *lines += 1;
    }
    Ok((header.ok_or(ErrorKind::NotParaver)?, offset))
}
