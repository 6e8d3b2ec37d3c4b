//! What an input holds: its files, its events, and any metric by call path, region, thread or run.
//!
//! A metric is named as in the file. One that only the post-processed form has, such as `mpi` or
//! `comp`, is derived from a raw file.
//!
//! ```no_run
//! use pop_metrics::inspect::{Rows, RunTable, RunTableOptions};
//! use pop_metrics::{Loader, Measurement};
//!
//! let runs = Loader::default().open_all(&["before", "after"])?;
//! let mut options = RunTableOptions::default();
//! options.rows = Rows::WaitStates;
//! for row in RunTable::new(&runs, &options)?.rows {
//!     println!("{}: {:?}", row.name, row.change);
//! }
//! # Ok::<(), pop_metrics::Error>(())
//! ```

mod call_tree;
#[cfg(feature = "trace")]
mod calls;
mod dump;
#[cfg(feature = "trace")]
mod events;
mod excerpt;
mod explorer;
mod flat;
mod frame;
#[cfg(feature = "trace")]
mod info;
mod matching;
#[cfg(feature = "trace")]
mod messages;
mod paired;
#[cfg(feature = "trace")]
mod pairs;
mod profile;
mod runs;
mod selection;
mod threads;
mod values;

pub use call_tree::{CallTree, TreeLine};
pub use dump::{Dump, ValueRow};
#[cfg(feature = "trace")]
pub use events::EventRow;
pub use excerpt::Excerpt;
pub use explorer::{Explorer, MetricNode, Scoped, SystemValues, TreeSelection};
pub use flat::{FlatProfile, FlatRegion};
pub use frame::{Frame, FrameColumn, Names};
#[cfg(feature = "trace")]
pub use info::{
    Content, CubeInfo, EventCount, EventTypeCount, FileInfo, Info, MetricInfo, Otf2Info,
    ParaverInfo,
};
pub use paired::{PairedPath, PairedTree};
#[cfg(feature = "trace")]
pub use pairs::{PairOrder, RankPair, RankPairs};
pub use profile::AnyProfile;
pub use runs::{Rows, RunRow, RunTable, RunTableOptions};
pub use selection::{CallPathRow, LocationRow, Selection};
pub use threads::{Column, ThreadRow, ThreadTable};
pub use values::Over;

fn in_words(focus: &crate::query::Focus) -> Option<String> {
    (!focus.is_whole_run()).then(|| focus.to_string())
}

/// A row as real numbers. Counts are signed, as real counters hold small negative differences.
fn signed<'a>(row: &'a cube_io::Row, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    let Some(counts) = row.as_i64() else {
        return row.to_f64(buffer);
    };
    buffer.clear();
    buffer.extend(counts.iter().map(|&count| count as f64));
    buffer
}
