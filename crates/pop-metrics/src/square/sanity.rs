//! Values that no sound measurement holds.

use compile_once::vec_of;
use cube_io::{MetricId, Profile, Scope};

use crate::error::Result;

/// Rounding leaves values this far below zero.
const TOLERANCE: f64 = 1e-6;

/// How thoroughly a report is searched for implausible values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SanityCheck {
    /// Not at all.
    #[default]
    None,
    /// For inclusive values that are negative or not a number.
    Quick,
    /// Also for exclusive ones, and for metrics that are smaller than their parts.
    Full,
}

impl SanityCheck {
    /// A line for each metric and fault; `None` if nothing is checked.
    pub(super) fn findings(self, profile: &Profile) -> Result<Option<Vec<String>>> {
        let scopes: &[_] = match self {
            Self::None => return Ok(None),
            Self::Quick => &[(Scope::Inclusive, "inclusive")],
            Self::Full => &[
                (Scope::Inclusive, "inclusive"),
                (Scope::Exclusive, "exclusive"),
            ],
        };
        let definitions = profile.definitions();
        let mut findings = Vec::new();
        // The waits of a replay are corrections, which may be negative.
        let is_checked = |&id: &MetricId| !definitions[id].name.starts_with("ideal_wait");
        for metric in definitions.metric_ids().filter(is_checked) {
            let name = &definitions[metric].name;
            for &(scope, word) in scopes {
                let (mut count, mut example, mut buffer) = (0, None, Vec::new());
                profile.for_each_row(metric, scope, |cnode, row| {
                    let is_bad = |value: &&f64| !(-TOLERANCE..f64::INFINITY).contains(*value);
                    let bad = row.to_f64(&mut buffer).iter().filter(is_bad).count();
                    example = example.or((bad > 0).then_some(cnode));
                    count += bad;
                    Ok::<_, cube_io::Error>(())
                })?;
                let path = example.map(|cnode| definitions.call_path(cnode));
                findings.extend(path.map(|path| {
                    format!(
                        "{name}: {count} {word} values are negative or not a number, as at {path:?}"
                    )
                }));
            }
            if self == Self::Full {
                findings.extend(exceeded_by_parts(profile, metric)?);
            }
        }
        Ok(Some(findings))
    }
}

fn exceeded_by_parts(profile: &Profile, metric: MetricId) -> Result<Option<String>> {
    let definitions = profile.definitions();
    let is_part = |&id: &MetricId| definitions[id].parent == Some(metric);
    let parts = vec_of(definitions.metric_ids().filter(is_part));
    if parts.is_empty() {
        return Ok(None);
    }
    let totals = profile.totals(metric, Scope::Inclusive)?;
    let mut rest = vec_of(totals.iter().map(|it| it.to_f64() * (1.0 + TOLERANCE)));
    for part in parts {
        for (rest, part) in rest.iter_mut().zip(profile.totals(part, Scope::Inclusive)?) {
            *rest -= part.to_f64();
        }
    }
    let (name, mut paths) = (&definitions[metric].name, definitions.cnode_ids());
    let exceeded = paths.rfind(|cnode| rest[cnode.index()] < -TOLERANCE);
    let path = exceeded.map(|cnode| definitions.call_path(cnode));
    Ok(path.map(|path| format!("{name}: its parts add up to more than itself at {path:?}")))
}
