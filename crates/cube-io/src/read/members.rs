//! The index and data members that hold a metric's rows.

use compile_once::vec_of;
use flate2::{Decompress, FlushDecompress, Status};

use super::Extent;
use crate::format::{COMPRESSED_MAGIC, DATA_MAGIC, DENSE_INDEX, INDEX_MAGIC, SPARSE_INDEX};
use crate::profile::Source;
use crate::value::ByteOrder;
use crate::{CnodeId, DataType, Definitions, Error, Metric, MetricId, Result, Scope};

const DENSE_INDEX_SIZE: u64 = 18;
const TABLE_START: u64 = COMPRESSED_MAGIC.len() as u64 + 8;
const TABLE_ENTRY_SIZE: u64 = 24;

/// The row number of each cnode, for metrics stored in either scope.
#[derive(Default)]
pub(super) struct RowNumbers {
    pub exclusive: Vec<u32>,
    pub inclusive: Vec<u32>,
}

/// The rows of an archive.
pub(super) struct FileRows {
    file: String,
    scopes: Vec<Scope>,
    metrics: Vec<Option<StoredMetric>>,
    row_numbers: RowNumbers,
}

impl FileRows {
    pub fn new(
        file: &str,
        definitions: &Definitions,
        metrics: Vec<Option<StoredMetric>>,
        row_numbers: RowNumbers,
    ) -> Self {
        Self {
            file: file.into(),
            scopes: vec_of(definitions.metrics.iter().map(|it| it.kind.scope())),
            metrics,
            row_numbers,
        }
    }

    /// The members of a metric, and the position in them of a cnode's row.
    fn locate(&self, metric: MetricId, cnode: CnodeId) -> Option<(&StoredMetric, usize)> {
        let stored = self.metrics[metric.index()].as_ref()?;
        let number = match self.scopes[metric.index()] {
            Scope::Exclusive => self.row_numbers.exclusive[cnode.index()],
            Scope::Inclusive => self.row_numbers.inclusive[cnode.index()],
        };
        let slot = match &stored.listed {
            Some(listed) => listed.binary_search(&number).ok()?,
            None => number as usize,
        };
        Some((stored, slot))
    }
}

impl Source for FileRows {
    fn serves(&self, metric: MetricId, scope: Scope) -> bool {
        self.scopes[metric.index()] == scope
    }

    fn has_row(&self, metric: MetricId, cnode: CnodeId, _: Scope) -> Result<bool> {
        Ok(self.locate(metric, cnode).is_some())
    }

    fn read(&self, metric: MetricId, cnode: CnodeId, _: Scope, row: &mut [u64]) -> Result<()> {
        let Some((stored, slot)) = self.locate(metric, cnode) else {
            return Ok(());
        };
        let place = |error: Error| error.at(format_args!("{}, row {slot}", stored.name));
        (stored.read(slot, row)).map_err(|error| place(error).in_file(&self.file))
    }
}

pub(super) struct StoredMetric {
    name: String,
    data: Extent,
    data_type: DataType,
    order: ByteOrder,
    row_bytes: u64,
    /// The row numbers that are stored, ascending; `None` if all are.
    listed: Option<Vec<u32>>,
    /// The offset and length of each row's zlib stream, if the member is compressed.
    blocks: Option<Vec<(u64, u64)>>,
}

impl StoredMetric {
    pub fn open(
        definitions: &Definitions,
        metric: &Metric,
        (name, data): (String, &Extent),
        (index_name, index): (&str, &Extent),
    ) -> Result<Self> {
        let cnodes = definitions.cnodes.len();
        let (order, listed) = read_index(index, cnodes, data.len() <= TABLE_START)
            .map_err(|error| error.at(index_name))?;
        let rows = listed.as_ref().map_or(cnodes, Vec::len) as u64;
        let row_bytes = (metric.data_type.stored_size() * definitions.locations.len()) as u64;
        let blocks = read_layout(data, order, rows, row_bytes).map_err(|error| error.at(&name))?;
        Ok(Self {
            name,
            data: data.clone(),
            data_type: metric.data_type,
            order,
            row_bytes,
            listed,
            blocks,
        })
    }

    fn read(&self, slot: usize, row: &mut [u64]) -> Result<()> {
        if self.data_type.is_stored_as_is(self.order) {
            return self.read_bytes(slot, bytemuck::cast_slice_mut(row));
        }
        let mut bytes = vec![0; self.row_bytes as usize];
        self.read_bytes(slot, &mut bytes)?;
        self.data_type.decode(self.order, &bytes, row)
    }

    fn read_bytes(&self, slot: usize, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let Some(blocks) = &self.blocks else {
            let offset = DATA_MAGIC.len() as u64 + slot as u64 * self.row_bytes;
            return self.data.read_at(offset, bytes);
        };
        let (offset, len) = blocks[slot];
        let (mut inflater, block) = (Decompress::new(true), self.data.read_vec(offset, len)?);
        let cause = match inflater.decompress(&block, bytes, FlushDecompress::Finish) {
            Ok(Status::StreamEnd) if inflater.total_out() == self.row_bytes => return Ok(()),
            Ok(_) => format!("does not inflate to {} bytes", self.row_bytes),
            Err(cause) => format!("damaged zlib stream: {cause}"),
        };
        Err(Error::malformed(cause))
    }
}

fn read_index(
    index: &Extent,
    cnodes: usize,
    data_is_empty: bool,
) -> Result<(ByteOrder, Option<Vec<u32>>)> {
    let refuse = |cause: &str| Err(Error::malformed(cause));
    let header = index.read_vec(0, DENSE_INDEX_SIZE)?;
    let order = match header.strip_prefix(INDEX_MAGIC) {
        Some([1, 0, 0, 0, ..]) => ByteOrder::Little,
        Some([0, 0, 0, 1, ..]) => ByteOrder::Big,
        _ => return refuse("does not start with CUBEX.INDEX and a byte order mark"),
    };
    match header[DENSE_INDEX_SIZE as usize - 1] {
        DENSE_INDEX => return Ok((order, None)),
        // CubeLib leaves out the count when it is zero.
        SPARSE_INDEX if index.len() == DENSE_INDEX_SIZE && data_is_empty => {
            return Ok((order, Some(Vec::new())));
        }
        SPARSE_INDEX => {}
        other => return refuse(&format!("unknown index format {other}")),
    }
    let count = order.read(&index.read_vec(DENSE_INDEX_SIZE, 4)?);
    if count > cnodes as u64 {
        return refuse(&format!(
            "lists {count} rows but there are {cnodes} call paths"
        ));
    }
    let numbers = index.read_vec(DENSE_INDEX_SIZE + 4, 4 * count)?;
    let listed = vec_of(numbers.chunks_exact(4).map(|it| order.read(it) as u32));
    if let Some(number) = listed.iter().find(|&&number| number as usize >= cnodes) {
        return refuse(&format!(
            "bad row number {number}: there are {cnodes} call paths"
        ));
    }
    if let Some([before, number]) = listed.windows(2).find(|pair| pair[0] >= pair[1]) {
        return refuse(&format!("bad row number {number}: it follows {before}"));
    }
    Ok((order, (listed.len() < cnodes).then_some(listed)))
}

/// Checks that the member holds all its rows, and finds them if it is compressed.
fn read_layout(
    data: &Extent,
    order: ByteOrder,
    rows: u64,
    row_bytes: u64,
) -> Result<Option<Vec<(u64, u64)>>> {
    if rows == 0 && data.len() <= TABLE_START {
        return Ok(None);
    }
    let head = data.head(TABLE_START)?;
    if head.starts_with(DATA_MAGIC) {
        data.require(DATA_MAGIC.len() as u64, rows.saturating_mul(row_bytes))?;
        return Ok(None);
    }
    if !head.starts_with(COMPRESSED_MAGIC) {
        return Err(Error::malformed(
            "starts with neither CUBEX.DATA nor ZCUBEX.DATA",
        ));
    }
    let mut table = read_table(data, order)?;
    let first_block = TABLE_START + TABLE_ENTRY_SIZE * table.len() as u64;
    table.retain(|&[_, _, len]| len > 0);
    table.sort_unstable();
    let block = |row: u64| {
        let found =
            table.binary_search_by_key(&row.saturating_mul(row_bytes), |&[start, ..]| start);
        let [_, offset, len] = table[found
            .map_err(|_| Error::malformed(format_args!("row {row} of {rows} is missing")))?];
        let offset = offset.saturating_add(first_block);
        data.require(offset, len).map(|()| (offset, len))
    };
    (0..rows).map(block).collect::<Result<_>>().map(Some)
}

/// For each compressed row: its offset once inflated, and the offset and length of its block.
fn read_table(data: &Extent, order: ByteOrder) -> Result<Vec<[u64; 3]>> {
    let count = order.read(&data.read_vec(COMPRESSED_MAGIC.len() as u64, 8)?);
    let table = data.read_vec(TABLE_START, count.saturating_mul(TABLE_ENTRY_SIZE))?;
    let entries = table.chunks_exact(TABLE_ENTRY_SIZE as usize);
    Ok(vec_of(entries.map(|entry| table_entry(entry, order))))
}

fn table_entry(bytes: &[u8], order: ByteOrder) -> [u64; 3] {
    [0, 8, 16].map(|at| order.read(&bytes[at..at + 8]))
}

/// The real size of the data member at the start of `rest`, if it is compressed and `stated` is
/// the size that it would have uncompressed.
pub(super) fn compressed_size(rest: &Extent, stated: u64) -> Option<u64> {
    let head = rest.head(TABLE_START).ok()?;
    let count = head.strip_prefix(COMPRESSED_MAGIC)?;
    let order = [ByteOrder::Little, ByteOrder::Big]
        .into_iter()
        .min_by_key(|order| order.read(count))?;
    let rows = order.read(count);
    let inflated = stated.checked_sub(COMPRESSED_MAGIC.len() as u64)?;
    // The last entry alone tells both sizes, so a wrong claim costs nothing to refute.
    let last_entry = rows
        .checked_sub(1)?
        .checked_mul(TABLE_ENTRY_SIZE)?
        .checked_add(TABLE_START)?;
    let entry = rest.read_vec(last_entry, TABLE_ENTRY_SIZE).ok()?;
    let [start, offset, len] = table_entry(&entry, order);
    let real = (last_entry + TABLE_ENTRY_SIZE)
        .checked_add(offset)?
        .checked_add(len)?;
    let is_uncompressed_size = inflated.is_multiple_of(rows) && start == inflated - inflated / rows;
    (is_uncompressed_size
        && real != stated
        && real.checked_add(1) != Some(stated)
        && real <= rest.len())
    .then_some(real)
}
