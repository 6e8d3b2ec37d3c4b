//! One row for each metric, call path and location.

use compile_once::vec_of;
use cube_io::{Profile, Row, Scope, Value};
use serde::Serialize;

use super::excerpt::Excerpt;
use crate::error::{Error, Result};
use crate::query::Focus;

/// The values of some metrics, which are read as their rows are visited.
///
/// ```no_run
/// use pop_metrics::{Focus, Loader, inspect::Dump};
///
/// let metrics = ["time".to_owned()];
/// let input = Loader::default().profile("scorep_app_64", &metrics)?;
/// Dump::new(&input.profile, &metrics, &Focus::default())?.for_each(|row| {
///     println!("{} on rank {}: {}", row.callpath, row.rank, row.value);
///     Ok::<(), pop_metrics::Error>(())
/// })?;
/// # Ok::<(), pop_metrics::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dump {
    /// Whether a call path's value holds those that it calls. By default it does not.
    pub scope: Scope,
    /// Whether values of 0 have rows too. By default they have none.
    pub zeros: bool,
    excerpts: Vec<Excerpt>,
}

/// One value. It serialises as a row of `pop-cli dump`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ValueRow<'a> {
    /// The metric's unique name.
    pub metric: &'a str,
    /// The call path's id in the file.
    pub cnode: u32,
    /// The names along it, joined with `/`.
    pub callpath: &'a str,
    /// The location's index.
    pub location: usize,
    /// The rank of its process.
    pub rank: u32,
    /// Its number in that process.
    pub thread: u32,
    /// The value.
    pub value: Value,
}

impl Dump {
    /// Takes metrics by name, stored or derived. The one name `all` stands for all that are stored.
    ///
    /// # Errors
    ///
    /// As for [`Excerpt::new`].
    pub fn new(profile: &Profile, metrics: &[String], focus: &Focus) -> Result<Self> {
        let stored = profile.definitions().metrics.iter().map(|it| &it.name);
        let names = match metrics {
            [name] if name.eq_ignore_ascii_case("all") => vec_of(stored),
            _ => Vec::from_iter(metrics),
        };
        Ok(Self {
            scope: Scope::Exclusive,
            zeros: false,
            excerpts: Excerpt::of_each(profile, &names, focus)?,
        })
    }

    /// Visits the rows by metric, then along the call tree, until `visit` or reading fails.
    pub fn for_each<E: From<Error>>(
        &self,
        mut visit: impl FnMut(ValueRow<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut row = Row::new();
        for excerpt in &self.excerpts {
            let (profile, metric) = (&excerpt.profile, excerpt.metric);
            let definitions = profile.definitions();
            for (cnode, _) in profile.preorder() {
                let is_stored = profile.read_row(metric, cnode, self.scope, &mut row);
                if !is_stored.map_err(Error::from)? && !self.zeros {
                    continue;
                }
                let (key, mut path) = (excerpt.key(cnode), None);
                let values = (excerpt.locations.iter()).filter_map(|&id| Some((id, row.get(id)?)));
                for (id, value) in values.filter(|it| self.zeros || it.1.to_f64() != 0.0) {
                    visit(ValueRow {
                        metric: &definitions[metric].name,
                        cnode: key,
                        callpath: path.get_or_insert_with(|| excerpt.call_path(cnode)),
                        location: id.index(),
                        rank: definitions[definitions[id].group].rank,
                        thread: definitions[id].rank,
                        value,
                    })?;
                }
            }
        }
        Ok(())
    }
}
