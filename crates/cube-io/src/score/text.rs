//! The layout of `scorep-score`, which scripts parse.

use std::fmt;

use compile_once::vec_of;

use super::{Score, ScoreRow};

/// A name with its control characters made visible.
pub fn printable(name: &str) -> String {
    let visible = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    name.chars().map(visible).collect()
}

/// Rounds up in the largest unit that leaves more than four of the next, as Score-P does.
fn rounded_size(mut bytes: u64) -> String {
    let mut units = [" bytes", "kB", "MB", "GB", "TB", "PB", "EB"].into_iter();
    while bytes > 4096 {
        bytes /= 1024;
        units.next();
    }
    format!("{}{}", bytes + 1, units.next().unwrap_or_default())
}

impl Score {
    fn write_estimate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = rounded_size(self.total_memory_bytes);
        let [trace, buffer] = [self.trace_bytes, self.max_buffer_bytes].map(rounded_size);
        writeln!(
            f,
            "\nEstimated aggregate size of event trace:                   {trace}\n\
             Estimated requirements for largest trace buffer (max_buf): {buffer}\n\
             Estimated memory requirements (SCOREP_TOTAL_MEMORY):       {memory}"
        )?;
        if self.total_memory_bytes > u32::MAX.into() {
            writeln!(
                f,
                "(warning: Score-P can use at most SCOREP_TOTAL_MEMORY=4G, so tracing would flush"
            )?;
            writeln!(
                f,
                " its buffers during the run. Filter USR regions to need less.)"
            )
        } else {
            writeln!(
                f,
                "(hint: With SCOREP_TOTAL_MEMORY={memory} tracing flushes no buffer during the run."
            )?;
            writeln!(f, " Filter USR regions to need less.)")
        }
    }

    /// The columns between the filter mark and the name.
    fn columns(&self, row: &ScoreRow) -> Vec<String> {
        let share = if self.time == 0.0 {
            0.0
        } else {
            100.0 * row.time / self.time
        };
        let counts = [row.max_buffer_bytes, row.visits]
            .into_iter()
            .chain(row.hits)
            .map(pop_feedback::numbers::count);
        let times = [
            format!("{:.2}", row.time),
            format!("{share:.1}"),
            format!("{:.2}", row.time_per_visit() * 1e6),
        ];
        let group = std::iter::once(row.group.clone());
        vec_of(group.chain(counts).chain(times))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_estimate(f)?;
        let mut titles = vec![
            "    type",
            "max_buf[B]",
            "visits",
            "hits",
            "time[s]",
            "time[%]",
            "time/visit[us]",
        ];
        titles.retain(|&title| title != "hits" || self.groups.iter().any(|row| row.hits.is_some()));
        let mut widths = vec_of(titles.iter().map(|title| title.len()));
        for columns in self.groups.iter().map(|row| self.columns(row)) {
            for (width, column) in widths.iter_mut().zip(columns) {
                *width = column.len().max(*width);
            }
        }
        let line = |f: &mut fmt::Formatter<'_>, mark: &str, columns: Vec<String>, name: &str| {
            write!(f, "{mark:^3}")?;
            for (column, width) in columns.iter().zip(&widths) {
                write!(f, " {column:>width$}")?;
            }
            writeln!(f, "  {}", printable(name))
        };
        writeln!(f)?;
        let titles = vec_of(titles.into_iter().map(String::from));
        line(f, "flt", titles, "region")?;
        let sections = [&self.groups, &self.filtered_groups, &self.regions];
        for (position, rows) in sections.into_iter().filter(|it| !it.is_empty()).enumerate() {
            if position > 0 {
                writeln!(f)?;
            }
            for row in rows {
                let mark = match row.filtered {
                    Some(true) => "+",
                    Some(false) => "-",
                    None if self.filtered_groups.is_empty() => "",
                    None => "*",
                };
                line(f, mark, self.columns(row), &row.name)?;
            }
        }
        Ok(())
    }
}
