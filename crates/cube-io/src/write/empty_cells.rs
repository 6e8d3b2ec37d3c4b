//! An empty cell of a maximum or minimum holds -DBL_MAX or DBL_MAX, which CubeLib shows as a value.

use compile_once::vec_of;

use crate::value::floats;
use crate::{CnodeId, DataType, MetricId, Profile, Result, Row, Scope};

/// For each call path, whether [`for_each_row`] visits it.
pub fn present(profile: &Profile, metric: MetricId, scope: Scope) -> Result<Vec<bool>> {
    let mut present = profile.rows().present(metric, scope)?;
    for cnode in rows_of_zeros(profile, metric)? {
        present[cnode.index()] = true;
    }
    Ok(present)
}

/// The rows that a maximum lacks, as CubeLib takes all their cells for empty.
fn rows_of_zeros(profile: &Profile, metric: MetricId) -> Result<Vec<CnodeId>> {
    if profile.definitions[metric].data_type != DataType::MaxDouble {
        return Ok(Vec::new());
    }
    let present = profile.rows().present(metric, Scope::Exclusive)?;
    let is_mixed = present.contains(&true) && present.contains(&false);
    let takes_zero = is_mixed && !has_negative_values(profile, metric)?;
    let is_filled = |cnode: &CnodeId| takes_zero && !present[cnode.index()];
    Ok(vec_of(profile.definitions.cnode_ids().filter(is_filled)))
}

/// Like [`Profile::for_each_row`], with 0 in the empty cells, as Score-P has it.
///
/// They stay empty where a 0 would become the extreme: beside negative maxima, and in any minimum
/// but `min_time`, whose zeros every reader knows to mask.
pub fn for_each_row(
    profile: &Profile,
    metric: MetricId,
    scope: Scope,
    mut visit: impl FnMut(CnodeId, &Row) -> Result<()>,
) -> Result<()> {
    let definition = &profile.definitions[metric];
    let (empty, mut takes_zero) = match definition.data_type {
        DataType::MaxDouble => (f64::MIN.to_bits(), None),
        DataType::MinDouble if definition.name == "min_time" => (f64::MAX.to_bits(), Some(true)),
        _ => return profile.for_each_row(metric, scope, visit),
    };
    profile.for_each_row(metric, scope, |cnode, row| {
        if !row.words.contains(&empty) {
            return visit(cnode, row);
        }
        if takes_zero.is_none() {
            takes_zero = Some(!has_negative_values(profile, metric)?);
        }
        let mut row = row.clone();
        if takes_zero == Some(true) {
            (row.words.iter_mut().filter(|word| **word == empty)).for_each(|word| *word = 0);
        }
        visit(cnode, &row)
    })?;
    let zeros = Row {
        data_type: definition.data_type,
        words: vec![0; profile.definitions.locations.len()],
    };
    (rows_of_zeros(profile, metric)?.into_iter()).try_for_each(|cnode| visit(cnode, &zeros))
}

fn has_negative_values(profile: &Profile, metric: MetricId) -> Result<bool> {
    let mut found = false;
    profile.for_each_row(metric, Scope::Exclusive, |_, row| {
        found |= (floats(&row.words).iter()).any(|&value| value < 0.0 && value != f64::MIN);
        Result::<()>::Ok(())
    })?;
    Ok(found)
}
