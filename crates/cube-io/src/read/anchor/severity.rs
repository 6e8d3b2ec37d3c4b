//! The values of a CUBE3 document, which are text.

use compile_once::vec_of;

use super::Anchor;
use super::numbering::Lookup;
use super::scanner::number;
use crate::profile::MemoryRows;
use crate::{CnodeId, DataType, Error, Limits, MetricId, Profile, Result, Scope};

pub struct TextRow {
    metric: u64,
    cnode: u64,
    numbers: Numbers,
}

/// Integers stay exact until the metric's type is known.
enum Numbers {
    Integers(Vec<i128>),
    Reals(Vec<f64>),
}

impl TextRow {
    pub fn parse(metric: u64, cnode: u64, text: &str) -> Result<Self> {
        let words = || text.split_ascii_whitespace();
        let range = i128::from(i64::MIN)..=u64::MAX.into();
        let integer = |word: &str| word.parse().ok().filter(|it| range.contains(it));
        let numbers = match words().map(integer).collect() {
            Some(integers) => Numbers::Integers(integers),
            None => Numbers::Reals(words().map(number).collect::<Result<_>>()?),
        };
        Ok(Self {
            metric,
            cnode,
            numbers,
        })
    }

    fn is_whole(&self) -> bool {
        let is_whole = |real: &f64| real.fract() == 0.0 && real.abs() < i64::MAX as f64;
        match &self.numbers {
            Numbers::Integers(_) => true,
            Numbers::Reals(reals) => reals.iter().all(is_whole),
        }
    }

    fn into_words(self, of: DataType) -> Vec<u64> {
        match self.numbers {
            Numbers::Integers(all) if of.is_integer() => vec_of(all.iter().map(|&n| n as u64)),
            Numbers::Integers(all) => vec_of(all.iter().map(|&n| of.word(n as f64))),
            Numbers::Reals(all) => vec_of(all.into_iter().map(|x| of.word(x))),
        }
    }
}

impl Anchor {
    pub fn into_cube3(self, name: &str, limits: &Limits) -> Result<Profile> {
        let mut definitions = self.definitions;
        if self.rows.is_empty() && !self.version.starts_with('3') {
            return Err(Error::malformed(
                "an anchor without its values; give the .cubex archive that it came from",
            ));
        }
        let metrics = Lookup::new("metric", self.metric_keys)?;
        let keys = definitions.cnode_ids().map(|id| definitions.cnode_key(id));
        let cnodes = Lookup::new("cnode", keys.map(u64::from))?;
        for row in &self.rows {
            let metric = &mut definitions.metrics[metrics.find::<MetricId>(row.metric)?.index()];
            // CUBE3 held every value as a double, whatever its metric claimed.
            if metric.data_type.lanes() > 1 || (metric.data_type.is_integer() && !row.is_whole()) {
                metric.data_type = DataType::Double;
            }
        }
        let mut rows = MemoryRows::new(&definitions.metrics);
        for matrix in &mut rows.metrics {
            matrix.scope = Scope::Exclusive;
        }
        let void = definitions.void_metrics();
        for row in self.rows {
            let (key, metric) = (row.cnode, metrics.find::<MetricId>(row.metric)?);
            let cnode = cnodes.find::<CnodeId>(key)?;
            let words = row.into_words(definitions[metric].data_type);
            if words.len() > definitions.locations.len() {
                return Err(Error::malformed(format_args!(
                    "metric {}: the row of cnode {key} has {} values for {} locations",
                    definitions[metric].name,
                    words.len(),
                    definitions.locations.len()
                )));
            }
            if !void[metric.index()] {
                rows.metrics[metric.index()].rows.insert(cnode, words);
            }
        }
        Ok(Profile::new(name, definitions, rows, limits))
    }
}
