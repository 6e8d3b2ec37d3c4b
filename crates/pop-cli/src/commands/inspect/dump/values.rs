//! One row for each metric, call path and location.

use std::io::Write;

use cube_io::{Row, Scope};
use pop_metrics::inspect::Excerpt;

use super::rows::{Format, Rows};

const COLUMNS: [&str; 7] = [
    "metric", "cnode", "callpath", "location", "rank", "thread", "value",
];

pub(super) fn print(
    out: &mut dyn Write,
    format: Format,
    excerpts: &[Excerpt],
    scope: Scope,
    zeros: bool,
) -> anyhow::Result<()> {
    let (mut rows, mut row) = (Rows::new(out, format, &COLUMNS), Row::new());
    for excerpt in excerpts {
        let (profile, metric) = (&excerpt.profile, excerpt.metric);
        let definitions = profile.definitions();
        let name = rows.text(&definitions[metric].name);
        for (cnode, _) in profile.preorder() {
            if !profile.read_row(metric, cnode, scope, &mut row)? && !zeros {
                continue;
            }
            let (key, mut path) = (excerpt.key(cnode), None);
            for (id, value) in (excerpt.locations.iter()).filter_map(|&id| Some((id, row.get(id)?)))
            {
                let (index, location) = (id.index(), &definitions[id]);
                if zeros || value.to_f64() != 0.0 {
                    let path = path.get_or_insert_with(|| rows.text(&excerpt.call_path(cnode)));
                    let (rank, thread) = (definitions[location.group].rank, location.rank);
                    let value = rows.number(&value, value.to_f64().is_finite());
                    rows.row(&[&name, &key, path, &index, &rank, &thread, value])?;
                }
            }
        }
    }
    Ok(rows.finish()?)
}
