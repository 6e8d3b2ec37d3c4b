//! Cells for names of any length. What is cut from one stays in its tooltip and in the data.

use pop_metrics::audit::Code;
use pop_metrics::cube_io::openmp_directive;
use pop_metrics::words::demangled;

use super::paths::without_root;
use crate::table::{Cell, Tone};
use crate::text::{region_name, shorten};

const LONGEST_NAME: usize = 56;
const LONGEST_PATH: usize = 72;
const SHOWN_CALLERS: usize = 2;

pub(super) fn name(name: &str) -> Cell {
    abridged(region_name(name, LONGEST_NAME), demangled(name).into())
}

/// A region, after its nearest callers if it is a call path.
pub(super) fn code(code: &Code) -> Cell {
    let callers = code.callers.iter();
    let functions = callers.filter(|it| openmp_directive(it).is_none());
    let mut shown = vec![region_name(&code.name, LONGEST_NAME)];
    // A caller is shown whole or not at all, but the nearest always is.
    for caller in functions.rev().take(SHOWN_CALLERS) {
        let caller = region_name(caller, LONGEST_NAME - 16);
        if shown.len() > 1 && shown.concat().len() + caller.len() > LONGEST_PATH {
            break;
        }
        shown.insert(0, caller);
    }
    let whole = [&code.callers[..], std::slice::from_ref(&code.name)].concat();
    abridged(shown.join(" \u{203a} "), whole.join("/"))
}

/// A file without its folders, and the line.
pub(super) fn source(code: &Code) -> Cell {
    let Some(file) = &code.file else {
        return Cell::default();
    };
    let line = code.line.map(|line| format!(":{line}")).unwrap_or_default();
    let last = file.rsplit(['/', '\\']).next().unwrap_or(file);
    let shown = format!("{}{line}", shorten(last, 48));
    abridged(shown, format!("{}{line}", without_root(file))).tone(Tone::Faint)
}

fn abridged(shown: String, whole: String) -> Cell {
    let tooltip = if shown == whole { "" } else { &whole };
    Cell::text(shown).tooltip(tooltip).exactly(whole)
}
