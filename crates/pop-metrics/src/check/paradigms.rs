//! Time in regions of which the classifier cannot say whether they compute.

use compile_once::{distinct, vec_of};
use cube_io::{RegionClass, Runtime, message};

use crate::error::Result;
use crate::query::Focus;
use crate::reduce::{Part, Reducer, Sums, Team};
use crate::warning::{Warning, WarningKind};

/// From this share of the threads' time on, the efficiencies hang on the doubt.
const SERIOUS_SHARE: f64 = 0.01;
/// Less does not show in a table.
const LEAST_SHARE: f64 = 0.0005;
const NAMED_PARADIGMS: usize = 3;

/// `sums` are those of the focus.
pub(crate) fn unknown_paradigms(
    reducer: &Reducer,
    team: &Team,
    focus: &Focus,
    sums: &Sums,
) -> Result<Option<Warning>> {
    if reducer.timers.is_some() {
        return Ok(None);
    }
    let definitions = reducer.definitions();
    let is_unknown = |id| reducer.paths[id].class == RegionClass::Runtime(Runtime::Unknown);
    if !definitions.cnode_ids().any(is_unknown) {
        return Ok(None);
    }
    let mut terms = reducer.select(focus)?;
    terms.retain(|term| is_unknown(term.counts_as));
    let share = reducer.time_sums(&terms)?.total(team, Part::ALL) / sums.total(team, Part::ALL);
    let regions = terms.iter().map(|it| definitions.region_of(it.counts_as));
    let paradigms = distinct(regions.map(|it| it.inferred_paradigm()));
    let named = paradigms.iter().take(NAMED_PARADIGMS);
    let mut names = vec_of(named.map(|name| format!("{name:?}")));
    names.extend((paradigms.len() > NAMED_PARADIGMS).then(|| "others".into()));
    let message = message!(
        "regions of an unknown paradigm ({}) take {:.1}% of the threads' time, which does not count \
         as useful; if they compute, the efficiencies are too low",
        names.join(", "),
        share * 100.0;
        share, paradigms = names.join(", ")
    );
    Ok(match share {
        SERIOUS_SHARE.. => Some(WarningKind::Times.serious(message)),
        LEAST_SHARE.. => Some(WarningKind::Times.caution(message)),
        _ => None,
    })
}
