//! Hardware counters that are stuck, wrapped or absurd.

use compile_once::vec_of;

use crate::reduce::Reducer;
use crate::warning::{Warning, WarningKind};

pub(super) fn check(reducer: &Reducer) -> Vec<Warning> {
    let screened = &reducer.counters.screened;
    let faults = screened.faults.iter().map(|fault| {
        let mut warning = left_out(&fault.message);
        let counter = &reducer.definitions()[fault.counter].name;
        warning.message = warning.message.with("counter", counter.as_str());
        warning
    });
    let doubts = (screened.doubts.iter()).map(|doubt| WarningKind::Counters.caution(doubt));
    vec_of(faults.chain(doubts))
}

pub(super) fn left_out(fault: &str) -> Warning {
    WarningKind::Counters.serious(format!("{fault}; what needs those counts is left out"))
}
