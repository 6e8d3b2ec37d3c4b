//! The run that the scalings are relative to.

use std::path::Path;

use compile_once::vec_of;

use crate::assessment::Assessment;
use crate::error::{ErrorKind, Result};
use crate::measurement::Measurement;

/// The position of the one run that `wanted` names.
pub(super) fn find(
    wanted: &str,
    measurements: &[Measurement],
    runs: &[Assessment],
    names: &[String],
) -> Result<usize> {
    let real = |path: &str| Path::new(path).canonicalize().ok();
    let is_meant = |&run: &usize| {
        let (input, layout) = (&runs[run].input, measurements[run].layout());
        [input, &runs[run].label, &names[run], &layout].contains(&&wanted.to_owned())
            || Path::new(input).ends_with(wanted)
            || real(wanted).is_some_and(|path| Some(path) == real(input))
    };
    match vec_of((0..runs.len()).filter(is_meant))[..] {
        [only] => Ok(only),
        _ => {
            let labels = vec_of(runs.iter().map(|run| format!("`{}`", run.label)));
            let labels = labels.join(", ");
            Err(ErrorKind::BadQuery.because(format!(
                "the reference `{wanted}` is not exactly one of the runs; give its path or one of {labels}"
            )))
        }
    }
}
