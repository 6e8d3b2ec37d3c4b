//! Telling the runs of a series apart.

use std::path::Path;

use compile_once::vec_of;

use super::Measurement;
use crate::error::{ErrorKind, Result};

/// With a layout before it, a longer name would not fit the title of a column.
const LONGEST_WHOLE_NAME: usize = 22;

/// The names that the caller gave, else the first part of each path that the others lack.
pub(crate) fn names(measurements: &[Measurement], given: &[String]) -> Result<Vec<String>> {
    if given.len() == measurements.len() {
        return Ok(given.to_vec());
    } else if !given.is_empty() {
        let (labels, runs) = (given.len(), measurements.len());
        return Err(ErrorKind::BadQuery
            .because(format!("each run needs one label: got {labels} for {runs}")));
    }
    let parts = |run: &Measurement| -> Vec<String> {
        let parts = Path::new(run.name()).iter();
        vec_of(parts.map(|it| it.to_string_lossy().into_owned()))
    };
    let paths = vec_of(measurements.iter().map(parts));
    let name = |(position, path): (usize, &Vec<String>)| {
        let layout = measurements[position].layout();
        let same_layout = (0..paths.len())
            .filter(|&other| other != position && measurements[other].layout() == layout);
        let is_own = |part: &&String| !same_layout.clone().any(|other| paths[other].contains(part));
        let Some(own) = path.iter().rev().find(is_own) else {
            return format!("run {}", position + 1);
        };
        let others = same_layout.clone().flat_map(|other| &paths[other]);
        distinguishing_words(own, others)
    };
    Ok(vec_of(paths.iter().enumerate().map(name)))
}

/// Of a long name, the stretch of words that tells it from `others`.
fn distinguishing_words<'a>(
    name: &str,
    others: impl Iterator<Item = &'a String> + Clone,
) -> String {
    let ends_word = |c| matches!(c, '-' | '_' | '.' | ' ');
    let words = vec_of(name.split_inclusive(ends_word));
    let is_shared = |at: usize, other: &String| {
        let mut own = other.split_inclusive(ends_word);
        own.clone().count() == words.len() && own.nth(at) == Some(words[at])
    };
    // Only names of the same build can be compared word by word.
    let alike = others.filter(|other| (0..words.len()).any(|at| is_shared(at, other)));
    let differs = |&at: &usize| alike.clone().any(|other| !is_shared(at, other));
    let mut telling = (0..words.len()).filter(differs);
    let is_long = name.chars().count() > LONGEST_WHOLE_NAME;
    match telling.next().filter(|_| is_long) {
        Some(first) => {
            let stretch = words[first..=telling.next_back().unwrap_or(first)].concat();
            stretch.trim_end_matches(ends_word).into()
        }
        None => name.into(),
    }
}

/// The labels that these runs have in a series.
pub(crate) fn distinct_labels(runs: &[Measurement], given: &[String]) -> Result<Vec<String>> {
    let layouts = vec_of(runs.iter().map(Measurement::layout));
    let names = names(runs, given)?;
    Ok(with_names(&layouts, &names, !given.is_empty()))
}

/// Adds its name to each layout that is not unique, or to all.
pub(crate) fn with_names(layouts: &[String], names: &[String], all: bool) -> Vec<String> {
    let label = |(layout, name): (&String, &String)| match all
        || layouts.iter().filter(|other| *other == layout).count() > 1
    {
        true => format!("{layout} ({name})"),
        false => layout.clone(),
    };
    vec_of(layouts.iter().zip(names).map(label))
}
