//! Reading call paths by locations into one array.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use compile_once::parallel;

use super::Profile;
use crate::{CnodeId, DataType, Error, LocationId, MetricId, Result, Row, Scope};

/// As many as fill a huge page, so that threads seldom wait for the same one.
const VALUES_PER_TASK: usize = 1 << 18;

/// The values of one metric for some call paths and locations, which have not been read yet.
///
/// They go into the caller's array row by row, on the caller's rayon pool. That array must start
/// as zeros: what is not stored is not written, so that a sparse metric touches little memory.
///
/// ```
/// # use cube_io::*;
/// # let mut builder = ProfileBuilder::new();
/// # let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
/// # let region = builder.add_region(Region::new("f", "user", "function"));
/// let root = builder.add_cnode(Cnode::new(region, None));
/// let call = builder.add_cnode(Cnode::new(region, root));
/// let threads = builder.add_process(0, 2);
/// builder.set_row(time, call, vec![2.0, 1.5]);
///
/// let matrix = builder.build()?.matrix(time, vec![call, root], threads)?;
/// let mut values = [0.0; 4];
/// matrix.read_reals(Scope::Exclusive, &mut values)?;
/// assert_eq!(values, [2.0, 1.5, 0.0, 0.0]);
/// # Ok::<(), cube_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matrix {
    profile: Profile,
    metric: MetricId,
    data_type: DataType,
    cnodes: Vec<CnodeId>,
    locations: Vec<LocationId>,
    has_whole_rows: bool,
}

impl Profile {
    /// A matrix with a row for each of `cnodes` and a column for each of `locations`.
    ///
    /// # Errors
    ///
    /// If an id is not defined.
    pub fn matrix(
        &self,
        metric: MetricId,
        cnodes: Vec<CnodeId>,
        locations: Vec<LocationId>,
    ) -> Result<Matrix> {
        (cnodes.iter()).try_for_each(|cnode| self.checked_cnode(cnode).map(drop))?;
        let count = self.definitions.locations.len();
        if let Some(LocationId(id)) = locations.iter().find(|it| it.index() >= count) {
            return Err(Error::invalid(format_args!("no location {id}")).in_file(&self.name));
        }
        Ok(Matrix {
            profile: self.clone(),
            metric,
            data_type: self.checked_type(metric)?,
            has_whole_rows: (self.definitions.location_ids()).eq(locations.iter().copied()),
            cnodes,
            locations,
        })
    }
}

impl Matrix {
    /// The number of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.cnodes.len(), self.locations.len())
    }

    /// The type of the metric's values.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// Reads each value as the [real number](crate::Value::to_f64) that stands for it.
    ///
    /// # Errors
    ///
    /// If `values` has another size than the matrix, or a row cannot be read.
    pub fn read_reals(&self, scope: Scope, values: &mut [f64]) -> Result<()> {
        let words = bytemuck::cast_slice_mut(values);
        self.read(scope, words, &|row, buffer, words| {
            self.pick(bytemuck::cast_slice(row.to_f64(buffer)), words);
        })
    }

    /// Reads the values of a metric of integers. Returns false if it is of another type or has a
    /// value above `i64::MAX`: then `values` is spoilt, and real numbers have to do.
    ///
    /// # Errors
    ///
    /// As for [`read_reals`](Self::read_reals).
    pub fn read_counts(&self, scope: Scope, values: &mut [i64]) -> Result<bool> {
        if !self.data_type.is_integer() {
            return Ok(false);
        }
        let (words, fits) = (bytemuck::cast_slice_mut(values), AtomicBool::new(true));
        self.read(scope, words, &|row, _, words| {
            self.pick(&row.words, words);
            let is_huge = |&word: &u64| self.data_type.integer(word) > i64::MAX.into();
            if words.iter().fold(0, |all, word| all | word) >> 63 == 1 && words.iter().any(is_huge)
            {
                fits.store(false, Relaxed);
            }
        })?;
        Ok(fits.into_inner())
    }

    fn pick(&self, row: &[u64], words: &mut [u64]) {
        if self.has_whole_rows {
            return words.copy_from_slice(row);
        }
        for (word, location) in words.iter_mut().zip(&self.locations) {
            *word = row[location.index()];
        }
    }

    fn read(&self, scope: Scope, words: &mut [u64], store: &Store) -> Result<()> {
        let (profile, metric, (height, width)) = (&self.profile, self.metric, self.shape());
        if height.checked_mul(width) != Some(words.len()) {
            let cause = format!("{height} by {width} values do not fit {}", words.len());
            return Err(Error::invalid(cause).in_file(profile.name()));
        } else if words.is_empty() {
            return Ok(());
        }
        // One by one, each inclusive row would read its whole subtree.
        let is_summed = scope == Scope::Inclusive && !profile.source.serves(metric, scope);
        if is_summed && (profile.definitions.cnode_ids()).eq(self.cnodes.iter().copied()) {
            let mut buffer = Vec::new();
            return profile.for_each_row(metric, scope, |cnode, row| {
                let words = &mut words[cnode.index() * width..][..width];
                store(row, &mut buffer, words);
                Ok(())
            });
        }
        let rows = VALUES_PER_TASK.div_ceil(width);
        let tasks = words.chunks_mut(rows * width).zip(self.cnodes.chunks(rows));
        let read = parallel::try_map(tasks, |(words, cnodes)| {
            let (mut row, mut buffer) = (Row::new(), Vec::new());
            for (words, &cnode) in words.chunks_exact_mut(width).zip(cnodes) {
                if profile.read_row(metric, cnode, scope, &mut row)? {
                    store(&row, &mut buffer, words);
                }
            }
            Ok(())
        });
        read.map(drop)
    }
}

/// Puts a row into the words of the matrix, with the help of a buffer.
type Store<'a> = dyn Fn(&Row, &mut Vec<f64>, &mut [u64]) + Sync + 'a;
