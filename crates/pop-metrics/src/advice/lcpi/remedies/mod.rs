//! Changes to code, ranked by the categories that they relieve.

mod catalogue;

use compile_once::{descending, vec_of};
use serde::Serialize;

use super::{Category, Rating, Section};
use catalogue::{CATALOGUE, Cause};

const MOST_REMEDIES: usize = 3;
/// A cause under this share of the largest counts against a remedy.
const NEGLIGIBLE: f64 = 0.1;

/// A change that may help a [`Section`], with an example in C.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Remedy {
    /// What to do.
    pub title: String,
    /// The categories that it relieves.
    pub categories: Vec<Category>,
    /// The cycles per instruction that it addresses, less a tenth of the largest cause for each.
    pub score: f64,
    /// A few lines of code with the fault.
    pub before: String,
    /// The same lines without it.
    pub after: String,
}

/// The best remedies of a section whose overall value is not good. Floating-point code is allowed
/// up to twice as many cycles, as its instructions take longer.
pub(super) fn rank(section: &Section) -> Vec<Remedy> {
    let floating_point = section.floating_point_share.unwrap_or(0.0).min(1.0);
    let good = Rating::WIDTH * (1.0 + floating_point);
    if section.value(Category::Overall).is_none_or(|it| it <= good) {
        return Vec::new();
    }
    let value = |&(category, parts): &Cause| match parts {
        [] => section.value(category),
        _ => (section.parts.iter())
            .filter(|part| part.category == category && parts.contains(&part.name.as_str()))
            .map(|part| part.value)
            .reduce(|a, b| a + b),
    };
    let causes = CATALOGUE.iter().flat_map(|entry| entry.relieves);
    let largest = causes.filter_map(value).fold(0.0, f64::max);
    let remedies = CATALOGUE.iter().map(|entry| {
        let mut categories = vec_of(entry.relieves.iter().map(|cause| cause.0));
        categories.dedup();
        let values = entry.relieves.iter().filter_map(value);
        Remedy {
            title: entry.title.into(),
            categories,
            score: values.map(|value| value - NEGLIGIBLE * largest).sum(),
            before: entry.before.into(),
            after: entry.after.into(),
        }
    });
    let mut remedies = descending(remedies.filter(|it| it.score > 0.0), |it| it.score);
    remedies.truncate(MOST_REMEDIES);
    remedies
}
