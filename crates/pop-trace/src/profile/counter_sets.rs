//! The time and the counts of each counter set, for traces whose counters are not read throughout.

use compile_once::{SortedMap, vec_of};
use cube_io::{CounterSetPart, LocationKind};

use crate::scan::{Metric, Severities};
use crate::source::Layout;

/// The values of one metric: a location, and its values by node. A location may come twice.
pub(super) type Columns<'a> = Vec<(usize, &'a [u64])>;

/// The columns of each set's ticks and counts. There are none if all intervals have one set.
///
/// `names` has the name of each counter in the profile.
pub(super) fn parts<'a>(
    layout: &Layout,
    all_severities: &'a [Severities],
    names: &'a SortedMap<u32, String>,
) -> Vec<(CounterSetPart<'a>, Columns<'a>)> {
    let mut parts = SortedMap::<_, Columns>::new();
    let mut add = |set, counter, column| parts.entry((set, counter)).or_default().push(column);
    let nothing = CounterSetPart::set_of([]);
    for (location, severities) in all_severities.iter().enumerate() {
        for own in &severities.counter_sets {
            let named = |(id, counts): &'a (u32, Vec<u64>)| Some((names.get(id)?.as_str(), counts));
            let counts: SortedMap<_, &Vec<u64>> = own.counts.iter().filter_map(named).collect();
            let set = CounterSetPart::set_of(counts.keys().copied());
            add(set, None, (location, &own.ticks[..]));
            for (name, counts) in counts {
                add(set, Some(name), (location, &counts[..]));
            }
        }
        let is_thread = layout.system[severities.location].kind == LocationKind::Thread;
        if let Some(ticks) = severities.columns.get(Metric::Time as usize)
            && is_thread
            && severities.counter_sets.is_empty()
        {
            add(nothing, None, (location, &ticks[..]));
        }
    }
    let sets = parts.keys().filter(|(_, counter)| counter.is_none());
    if sets.count() < 2 {
        return Vec::new();
    }
    let part = |((set, counter), columns)| (CounterSetPart { set, counter }, columns);
    vec_of(parts.into_iter().map(part))
}
