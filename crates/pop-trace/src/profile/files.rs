//! Which files get metrics of their own in the profile.

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{FileAmount, FileGroup};

use crate::scan::{FileKey, Severities};
use crate::source::{FileId, Layout};

/// Each takes a few rows of the profile, and a run may have a file for each rank and step.
const MOST_NAMES: usize = 32;

/// The group of each file that has one, with its name.
///
/// Of too many files, those whose names differ only in numbers share a name, with `#` for those.
/// The names with most time are kept.
pub(super) fn groups(
    layout: &Layout,
    all: &[Severities],
) -> SortedMap<FileId, (FileGroup, String)> {
    let mut ticks = SortedMap::<FileId, u128>::new();
    for ((key, _), amounts) in all.iter().flat_map(|severities| &severities.files) {
        if let FileKey::File(file) = key {
            *ticks.entry(*file).or_default() += u128::from(amounts[FileAmount::Time as usize]);
        }
    }
    let mut families = SortedMap::<String, (u128, Vec<FileId>)>::new();
    for (&file, &own) in &ticks {
        let name = layout.files.get(file.0);
        let name = match ticks.len() > MOST_NAMES {
            true => without_numbers(&name),
            false => String::clone(&name),
        };
        let (sum, files) = families.entry(name).or_default();
        *sum += own;
        files.push(file);
    }
    let mut families = families.into_vec();
    families.order_by_key(|(_, (ticks, _))| std::cmp::Reverse(*ticks));
    let mut groups = SortedMap::new();
    for (name, (_, files)) in families.into_iter().take(MOST_NAMES) {
        let name = match files[..] {
            [only] => String::clone(&layout.files.get(only.0)),
            _ => name,
        };
        let group = FileGroup::named(&name, files.len() as u32);
        for file in files {
            groups.insert(file, (group, name.clone()));
        }
    }
    groups
}

/// Keeps the digits of an extension such as `.h5`.
fn without_numbers(name: &str) -> String {
    let is_extension = |&at: &usize| {
        let rest = &name[at + 1..];
        rest.len() <= 4 && rest.starts_with(char::is_alphabetic)
    };
    let (stem, extension) =
        name.split_at(name.rfind('.').filter(is_extension).unwrap_or(name.len()));
    let mut signs = vec_of(
        stem.chars()
            .map(|it| if it.is_ascii_digit() { '#' } else { it }),
    );
    signs.dedup_by(|a, b| (*a, *b) == ('#', '#'));
    String::from_iter(signs) + extension
}
