//! The calls that read, write and manage files.

use super::{Case, Evidence};
use crate::error::Result;
use crate::model::{GOOD_EFFICIENCY, Key};
use crate::words::{self, counted, file_name, names::quote, percent, time};

/// A file system wants at least this many bytes at a time.
const SMALL_PIECE: f64 = 65536.0;

pub(super) fn calls(case: &Case<'_>, out: &mut Evidence) -> Result<()> {
    let (survey, call) = (case.survey, case.worst());
    let visits = case.time_in_calls(out)?;
    of_all_calls(case, out);
    let (name, label) = (survey.name(call).to_ascii_lowercase(), survey.label(call));
    let does = |verbs: &[&str]| verbs.iter().any(|verb| name.contains(verb));
    if survey.is_on_one_rank(call) {
        out.advise(
            "Let each rank read or write its own part, with MPI-IO or a library such as HDF5.",
            format!("one rank has nearly all the time in {label}"),
        );
    }
    let balance = survey.table.metrics.get(Key::IoLoadBalance);
    if let Some(balance) =
        balance.filter(|&it| it < GOOD_EFFICIENCY && !survey.is_on_one_rank(call))
    {
        out.advise(
            "Even out what the ranks read and write, or use collective calls, which let MPI do that.",
            format!("the I/O load balance is {}", percent(balance)),
        );
    }
    let repetitions = case.repetitions()?;
    if does(&["open", "close"]) {
        match repetitions {
            Some(repetitions) => out.advise("Keep the file open, or use fewer files.", repetitions),
            None => out.advise(
                "Try another file system, or fewer ranks that touch the file.",
                format!("the time goes to managing a file in {label}, and not to its data"),
            ),
        }
        return Ok(());
    }
    let bytes = survey.count_named(&["io_bytes_read", "io_bytes_written"], &case.site.members)?;
    let size = bytes / visits.total;
    match repetitions {
        Some(repetitions) if size > 0.0 && size < SMALL_PIECE => out.advise(
            "Gather the data, and read or write it in few large pieces.",
            format!("{repetitions}, with {} on average", counted(size, "byte")),
        ),
        Some(repetitions) => out.advise("Do it less often, or with less data.", repetitions),
        None => {}
    }
    if does(&["write"]) && survey.useful >= case.loss.total {
        out.advise(
            "Write in the background while the computation goes on.",
            format!("the computation is longer than the time in {label}"),
        );
    }
    Ok(())
}

/// The efficiencies of all file calls of the focus, and the file that takes longest.
fn of_all_calls(case: &Case<'_>, out: &mut Evidence) {
    let table = &case.survey.table;
    let keys = [
        Key::IoEfficiency,
        Key::IoDataEfficiency,
        Key::IoManagementEfficiency,
    ];
    if let [Some(all), Some(data), Some(other)] =
        keys.map(|key| table.metrics.get(key).map(percent))
    {
        out.say(format!(
            "The I/O efficiency is {all}: {data} for reading and writing, times {other} for managing files."
        ));
    }
    let files = table.resources.io.iter().flat_map(|io| &io.files);
    let longest = files.max_by(|a, b| a.total_time().total_cmp(&b.total_time()));
    if let Some(file) = longest
        && let Some(name) = &file.name
    {
        let moved =
            (file.calls.bytes.zip(file.calls.count).filter(|it| it.0 > 0)).map(|(size, calls)| {
                format!(
                    ", and move {} in {}",
                    words::bytes(size),
                    counted(calls as f64, "call")
                )
            });
        out.say(format!(
            "All threads together spend {} on {}{}.",
            time(file.total_time()),
            quote(file_name(name)),
            moved.unwrap_or_default()
        ));
    }
}
