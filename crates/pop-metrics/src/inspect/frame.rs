//! Long tables as columns, for data frames.

use compile_once::vec_of;
use cube_io::Value;
use rustc_hash::FxHashMap;

use super::dump::Dump;
use crate::error::{Error, Result};
use crate::warning::Warning;

/// Named columns of one length.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The columns, in their order.
    pub columns: Vec<(String, FrameColumn)>,
    /// Doubts about the input.
    pub warnings: Vec<Warning>,
}

/// The values of one column of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum FrameColumn {
    /// Counts and ids.
    Integers(Vec<i64>),
    /// Times and other measures; NaN where unknown.
    Reals(Vec<f64>),
    /// Yes or no.
    Flags(Vec<bool>),
    /// Texts, of which few are distinct.
    Names(Names),
}

/// A column of texts that holds each distinct one once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    /// For each row, a place in `names`.
    pub codes: Vec<i32>,
    /// In the order of their first rows.
    pub names: Vec<String>,
    places: FxHashMap<String, i32>,
}

impl Names {
    /// The code of a text, which is added to `names` if it is new.
    pub(super) fn code(&mut self, name: &str) -> i32 {
        self.places.get(name).copied().unwrap_or_else(|| {
            let code = self.names.len() as i32;
            self.places.insert(name.into(), code);
            self.names.push(name.into());
            code
        })
    }

    fn push(&mut self, name: &str) {
        let last = self.codes.last().copied();
        let same = last.filter(|&code| self.names[code as usize] == name);
        let code = same.unwrap_or_else(|| self.code(name));
        self.codes.push(code);
    }
}

impl Frame {
    pub(super) fn of(columns: impl IntoIterator<Item = (&'static str, FrameColumn)>) -> Self {
        Self {
            columns: vec_of(columns.into_iter().map(|it| (it.0.into(), it.1))),
            warnings: Vec::new(),
        }
    }

    /// The first column of this name.
    pub fn column(&self, name: &str) -> Option<&FrameColumn> {
        self.columns.iter().find(|it| it.0 == name).map(|it| &it.1)
    }
}

impl Dump {
    /// All rows, with the fields of [`ValueRow`](super::ValueRow) as columns. The values are
    /// integers if all of them are.
    ///
    /// # Errors
    ///
    /// If a row cannot be read.
    pub fn to_frame(&self) -> Result<Frame> {
        use FrameColumn::{Integers, Reals};
        let [mut metric, mut callpath] = <[Names; 2]>::default();
        let [mut cnode, mut location, mut rank, mut thread] = <[Vec<i64>; 4]>::default();
        let (mut counts, mut reals) = (Vec::new(), Vec::new());
        self.for_each(|row| {
            metric.push(row.metric);
            cnode.push(row.cnode.into());
            callpath.push(row.callpath);
            location.push(row.location as i64);
            rank.push(row.rank.into());
            thread.push(row.thread.into());
            match row.value {
                Value::Signed(count) if reals.is_empty() => counts.push(count),
                value => {
                    reals.extend(std::mem::take(&mut counts).iter().map(|&it| it as f64));
                    reals.push(value.to_f64());
                }
            }
            Ok::<_, Error>(())
        })?;
        let value = match counts.is_empty() {
            true => Reals(reals),
            false => Integers(counts),
        };
        Ok(Frame::of([
            ("metric", FrameColumn::Names(metric)),
            ("cnode", Integers(cnode)),
            ("callpath", FrameColumn::Names(callpath)),
            ("location", Integers(location)),
            ("rank", Integers(rank)),
            ("thread", Integers(thread)),
            ("value", value),
        ]))
    }
}
