//! The names and source places in the labels of a `.pcf`.

use prv_lite::Labels;

use super::codes::line_type;

/// The name of a function or a call, unless the tracer has none.
pub(super) fn function(labels: &Labels, of_type: u64, value: u64) -> Option<&str> {
    let name = full_name(labels.value(of_type, value)?);
    (!matches!(name, "" | "Unresolved" | "_NOT_Found")).then_some(name)
}

/// The file and line in a label such as `71 (balance.F90, epoch2d)` or `23 (add.f) [bt.B]`.
pub(super) fn source(labels: &Labels, function_type: u64, line: u64) -> Option<(&str, u32)> {
    let label = labels.value(line_type(function_type), line)?;
    let (line, place) = full_name(label).split_once(" (")?;
    let place = place.rsplit_once(')').map_or(place, |(place, _)| place);
    let file = place
        .rsplit_once(", ")
        .map_or(place, |(file, _binary)| file);
    Some((file, line.parse().ok().filter(|&line| line > 0)?))
}

/// Extrae writes a long name as `short..ened [the_full_name]`.
fn full_name(label: &str) -> &str {
    match label
        .strip_suffix(']')
        .and_then(|rest| rest.split_once(" ["))
    {
        Some((short, full)) if short.contains("..") => full,
        _ => label,
    }
}
