//! The ghost metrics in which the profile of a trace keeps its file calls by file and by size.
//!
//! Stored profiles depend on every spelling here.

use crate::{DataType, Metric, MetricKind};

/// One metric of some of the file calls. A call's values lie on its own call path, and its time
/// includes that of the calls inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilePart {
    /// Which calls it counts.
    pub group: FileGroup,
    /// What it counts of them.
    pub amount: FileAmount,
}

/// Some of the file calls of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileGroup {
    /// Those on one file, or on several that go by one name. That is the metric's display name.
    Named {
        /// Of the name, so that it is the same in every profile.
        checksum: u32,
        /// How many files go by the name.
        files: u32,
    },
    /// The reads and writes of at least so many bytes, and less than 16 times that.
    Size(u64),
}

/// What a [`FilePart`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileAmount {
    /// The calls.
    Calls,
    /// Their seconds.
    Time,
    /// The bytes that they read.
    Read,
    /// The bytes that they wrote.
    Written,
}

impl FileGroup {
    /// The group of so many files that go by this name.
    pub fn named(name: &str, files: u32) -> Self {
        let mut crc = flate2::Crc::new();
        crc.update(name.as_bytes());
        let checksum = crc.sum();
        Self::Named { checksum, files }
    }
}

impl FileAmount {
    /// Every amount, in the order of their declaration.
    pub const ALL: [Self; 4] = [Self::Calls, Self::Time, Self::Read, Self::Written];

    fn name(self) -> &'static str {
        ["calls", "time", "read", "written"][self as usize]
    }
}

impl FilePart {
    /// The part that a metric of this name holds, if it is one.
    pub fn parse(name: &str) -> Option<Self> {
        let (group, amount) = name.strip_prefix("pop_")?.rsplit_once('_')?;
        let amount = FileAmount::ALL.into_iter().find(|it| it.name() == amount)?;
        let group = match group.split_once('_')? {
            ("size", least) => FileGroup::Size(least.parse().ok()?),
            ("file", rest) => {
                let (checksum, files) = rest.split_once('_')?;
                FileGroup::Named {
                    checksum: u32::from_str_radix(checksum, 16).ok()?,
                    files: files.parse().ok()?,
                }
            }
            _ => return None,
        };
        Some(Self { group, amount })
    }

    /// Its definition, which viewers hide.
    pub fn metric(self) -> Metric {
        let group = match self.group {
            FileGroup::Named { checksum, files } => format!("file_{checksum:08x}_{files}"),
            FileGroup::Size(least) => format!("size_{least}"),
        };
        let (data_type, unit) = match self.amount {
            FileAmount::Calls => (DataType::Uint64, "occ"),
            FileAmount::Time => (DataType::Double, "sec"),
            FileAmount::Read | FileAmount::Written => (DataType::Uint64, "bytes"),
        };
        let name = format!("pop_{group}_{}", self.amount.name());
        let mut metric = Metric::new(name, data_type, unit);
        metric.ghost = true;
        metric.with_kind(MetricKind::Exclusive)
    }
}
