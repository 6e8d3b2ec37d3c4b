//! Finding what a user meant by a name.

use std::borrow::Cow;

use compile_once::{Order, vec_of};

use crate::error::{ErrorKind, Result};

/// Picks one of `all` by its name, in any letter case and with `-` or `_`.
pub(crate) fn parse<T: Copy>(
    what: &str,
    given: &str,
    all: &[T],
    name: impl Fn(&T) -> &'static str,
) -> Result<T> {
    let plain = |text: &str| {
        text.to_lowercase()
            .replace('-', "_")
            .replace("serializ", "serialis")
    };
    let found = all.iter().find(|item| plain(name(item)) == plain(given));
    found.copied().ok_or_else(|| {
        let nearest = most_alike(given, all.iter().map(&name), |name| name.into()).join("`, `");
        ErrorKind::BadQuery.because(format!(
            "there is no {what} `{given}`; the nearest names are `{nearest}`"
        ))
    })
}

/// The few names from an input that are most like `given`, quoted, for a message.
#[cfg(feature = "profile")]
pub(crate) fn nearest<'a>(given: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearest = most_alike(given, names, super::demangled);
    vec_of(nearest.into_iter().map(quote)).join(", ")
}

fn most_alike<'a>(
    given: &str,
    names: impl Iterator<Item = &'a str>,
    readable: fn(&str) -> Cow<'_, str>,
) -> Vec<&'a str> {
    let start = |name: &str| name.chars().take(200).collect::<String>().to_lowercase();
    let given = start(given);
    let mut scored = vec_of(names.map(|name| {
        let readable = readable(name);
        let contains = f64::from(u8::from(start(&readable).contains(&given)));
        let bare = start(bare_name(&readable));
        let unscoped = bare.rsplit("::").next().unwrap_or_default();
        let likeness = |name| strsim::normalized_damerau_levenshtein(&given, name);
        (contains + likeness(&bare).max(likeness(unscoped)), name)
    }));
    scored.order_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    vec_of(scored.iter().take(4).map(|&(_, name)| name))
}

/// A name from an input as part of a message: demangled, and cut if it is very long.
#[cfg(feature = "profile")]
pub(crate) fn quote(name: &str) -> String {
    let name = super::abridged(name, 100);
    match name.char_indices().nth(100) {
        Some((end, _)) => format!("`{}...`", &name[..end]),
        None => format!("`{name}`"),
    }
}

/// A region's name without return type, template arguments, parameters or source position.
pub(crate) fn bare_name(name: &str) -> &str {
    if let Some((construct, _position)) = name.split_once(" @") {
        return construct;
    }
    let (mut depth, mut start, mut end) = (0usize, 0, None);
    for (at, c) in name.char_indices() {
        match c {
            '<' => {
                end = end.or(Some(at));
                depth += 1;
            }
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            ':' => end = None,
            // It is a scope, despite its brackets and its space.
            '(' | ' ' if is_in_anonymous_namespace(name, at) => {}
            ' ' => (start, end) = (at + 1, None),
            '(' if name[..at].ends_with("operator") => {}
            '(' if at > start => return &name[start..end.unwrap_or(at).max(start)],
            _ => {}
        }
    }
    name
}

fn is_in_anonymous_namespace(name: &str, at: usize) -> bool {
    name[at..].starts_with("(anonymous namespace)") || name[..at].ends_with("(anonymous")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_names_lose_their_decoration() {
        assert_eq!(bare_name("void TimeIncrement(Domain&)"), "TimeIncrement");
        assert_eq!(
            bare_name("std::pair<int, int> a::B<T>::f<3>(int (*)(T))"),
            "a::B<T>::f"
        );
        assert_eq!(bare_name("!$omp parallel @heat.c:36"), "!$omp parallel");
        assert_eq!(bare_name("T& Grid::operator()(int)"), "Grid::operator()");
        for scope in ["", "io::"] {
            let bare = format!("{scope}(anonymous namespace)::launch");
            assert_eq!(bare_name(&format!("void {bare}(int)")), bare);
        }
        assert_eq!(bare_name("TRACE BUFFER FLUSH"), "TRACE BUFFER FLUSH");
    }
}
