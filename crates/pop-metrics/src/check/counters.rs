//! Hardware counters that are stuck, wrapped or absurd.

use crate::reduce::Reducer;
use crate::warning::{Warning, WarningKind};

pub(super) fn check(reducer: &Reducer) -> Vec<Warning> {
    let screened = &reducer.counters.screened;
    let faults = screened.faults.iter().map(|it| left_out(&it.message));
    let doubts = (screened.doubts.iter()).map(|doubt| WarningKind::Counters.caution(doubt));
    faults.chain(doubts).collect()
}

pub(super) fn left_out(fault: &str) -> Warning {
    WarningKind::Counters.serious(format!("{fault}; what needs those counts is left out"))
}
