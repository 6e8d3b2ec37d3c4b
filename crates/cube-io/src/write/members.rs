//! The index and data members of a metric.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::{Compress, Compression, FlushCompress};

use super::{Sink, WriteOptions, empty_cells};
use crate::format::{COMPRESSED_MAGIC, DATA_MAGIC, INDEX_MAGIC, SPARSE_INDEX, member_names};
use crate::read::Extent;
use crate::value::ByteOrder;
use crate::{Error, MetricId, Profile, Progress, Result, Scope};

/// Rows are gathered into writes of about this size.
const WRITE_BYTES: usize = 256 << 10;

/// Counts the rows written by all threads.
pub struct RowCounter<'a> {
    progress: &'a Progress,
    done: AtomicU64,
    total: u64,
}

impl<'a> RowCounter<'a> {
    pub fn new(planned: &[MetricRows], progress: &'a Progress) -> Self {
        Self {
            progress,
            done: AtomicU64::new(0),
            total: planned.iter().map(|rows| rows.numbers.len() as u64).sum(),
        }
    }

    fn count_row(&self) -> Result<()> {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if done % 64 == 1 || done == self.total {
            self.progress
                .report("writing the profile", done, self.total)?;
        }
        Ok(())
    }
}

/// Which rows of a metric are stored, and where. They may be computed in any order.
pub struct MetricRows<'a> {
    profile: &'a Profile,
    metric: MetricId,
    scope: Scope,
    order: ByteOrder,
    row_bytes: u64,
    /// The row numbers, ascending.
    numbers: Vec<u32>,
    /// For each cnode with a row, the position of that row.
    slots: Vec<u32>,
    pub data_name: String,
    pub index_name: String,
}

impl<'a> MetricRows<'a> {
    /// Returns `None` for a metric with nothing to store.
    pub fn plan(
        profile: &'a Profile,
        metric: MetricId,
        options: &WriteOptions,
    ) -> Result<Option<Self>> {
        let definition = &profile.definitions[metric];
        let row_bytes =
            (definition.data_type.stored_size() * profile.definitions.locations.len()) as u64;
        if definition.kind.is_derived() || row_bytes == 0 {
            return Ok(None);
        }
        let scope = definition.kind.scope();
        let present = empty_cells::present(profile, metric, scope)?;
        if !present.contains(&true) {
            return Ok(None);
        }
        let (mut numbers, mut slots) = (Vec::new(), vec![0; present.len()]);
        let numbered = (0..).zip(profile.tree.row_order(scope));
        for (number, cnode) in numbered.filter(|(_, cnode)| present[cnode.index()]) {
            slots[cnode.index()] = numbers.len() as u32;
            numbers.push(number);
        }
        let (data_name, index_name) = member_names(definition, metric.0.into());
        Ok(Some(Self {
            profile,
            metric,
            scope,
            order: match options.big_endian {
                true => ByteOrder::Big,
                false => ByteOrder::Little,
            },
            row_bytes,
            numbers,
            slots,
            data_name,
            index_name,
        }))
    }

    pub fn index(&self) -> Vec<u8> {
        let mut index = INDEX_MAGIC.to_vec();
        self.order.write(1, 4, &mut index);
        index.extend([0, 0, SPARSE_INDEX]);
        self.order.write(self.numbers.len() as u64, 4, &mut index);
        self.numbers
            .iter()
            .for_each(|&number| self.order.write(number.into(), 4, &mut index));
        index
    }

    pub fn plain_size(&self) -> u64 {
        DATA_MAGIC.len() as u64 + self.numbers.len() as u64 * self.row_bytes
    }

    /// Calls `store` with the position and the stored form of each row.
    fn for_each_encoded(
        &self,
        counter: &RowCounter,
        mut store: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let metric = &self.profile.definitions[self.metric];
        let mut encoded = Vec::new();
        empty_cells::for_each_row(self.profile, self.metric, self.scope, |cnode, row| {
            counter.count_row()?;
            let slot = self.slots[cnode.index()] as usize;
            if metric.data_type.is_stored_as_is(self.order) {
                return store(slot, bytemuck::cast_slice(&row.words));
            }
            encoded.clear();
            let fits = metric
                .data_type
                .encode(self.order, &row.words, &mut encoded);
            fits.map_err(|error| error.at(format_args!("metric {}", metric.name)))?;
            store(slot, &encoded)
        })
    }

    pub fn write_plain(&self, sink: &Sink, start: u64, counter: &RowCounter) -> Result<()> {
        let (mut pending_at, mut pending) = (start, DATA_MAGIC.to_vec());
        self.for_each_encoded(counter, |slot, bytes| {
            let offset = start + DATA_MAGIC.len() as u64 + slot as u64 * self.row_bytes;
            if offset != pending_at + pending.len() as u64 || pending.len() >= WRITE_BYTES {
                sink.write_at(pending_at, &pending)?;
                pending.clear();
                pending_at = offset;
            }
            pending.extend_from_slice(bytes);
            Ok(())
        })?;
        sink.write_at(pending_at, &pending)
    }

    /// Compresses the rows into `scratch`, since their places depend on all their sizes.
    pub fn compress(&self, scratch: Sink, counter: &RowCounter) -> Result<CompressedRows> {
        let mut blocks = vec![(0, 0); self.numbers.len()];
        let mut deflater = Compress::new(Compression::new(2), true);
        // Twice the input is more than deflate ever needs.
        let mut block = Vec::with_capacity(2 * self.row_bytes as usize + 64);
        let (mut stream, mut end) = (scratch.stream(0), 0);
        self.for_each_encoded(counter, |slot, bytes| {
            block.clear();
            deflater.reset();
            deflater
                .compress_vec(bytes, &mut block, FlushCompress::Finish)
                .map_err(Error::invalid)?;
            blocks[slot] = (end, block.len() as u64);
            end += block.len() as u64;
            stream.write_all(&block).map_err(Error::io)
        })?;
        stream.flush()?;
        drop(stream);

        let mut table = COMPRESSED_MAGIC.to_vec();
        self.order.write(blocks.len() as u64, 8, &mut table);
        let mut offset = 0;
        for (slot, &(_, len)) in (0..).zip(&blocks) {
            [slot * self.row_bytes, offset, len]
                .into_iter()
                .for_each(|field| self.order.write(field, 8, &mut table));
            offset += len;
        }
        Ok(CompressedRows {
            table,
            blocks,
            scratch: scratch.into_extent(end),
        })
    }
}

pub struct CompressedRows {
    table: Vec<u8>,
    /// The offset and length in `scratch` of each row.
    blocks: Vec<(u64, u64)>,
    scratch: Extent,
}

impl CompressedRows {
    pub fn size(&self) -> u64 {
        self.table.len() as u64 + self.scratch.len()
    }

    pub fn write(&self, sink: &Sink, start: u64) -> Result<()> {
        let mut stream = sink.stream(start);
        stream.write_all(&self.table)?;
        for &(offset, len) in &self.blocks {
            stream.write_all(&self.scratch.read_vec(offset, len)?)?;
        }
        stream.flush().map_err(Error::io)
    }
}
