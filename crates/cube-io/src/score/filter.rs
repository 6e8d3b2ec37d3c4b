//! Score-P's filter files.

use std::path::Path;

use super::pattern::Pattern;
use crate::read::read_limited;
use crate::{Error, Limits, Region, Result};

/// The rules of a Score-P filter file, which say what is left out of a measurement.
///
/// ```
/// use cube_io::{Filter, Region};
///
/// let filter = Filter::parse("SCOREP_REGION_NAMES_BEGIN EXCLUDE get_* INCLUDE get_rhs SCOREP_REGION_NAMES_END")?;
/// assert!(filter.excludes(&Region::new("get_index", "compiler", "function")));
/// assert!(!filter.excludes(&Region::new("get_rhs", "compiler", "function")));
/// # Ok::<(), cube_io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Filter {
    files: Vec<Rule>,
    regions: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    pattern: Pattern,
    excludes: bool,
    mangled: bool,
}

const FILES: [&str; 2] = ["SCOREP_FILE_NAMES_BEGIN", "SCOREP_FILE_NAMES_END"];
pub(super) const REGIONS: [&str; 2] = ["SCOREP_REGION_NAMES_BEGIN", "SCOREP_REGION_NAMES_END"];

impl Filter {
    /// Reads a filter file, in UTF-8 or, as Windows may save it, UTF-16.
    pub fn open(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let bytes = std::fs::File::open(&path)
            .map_err(Error::io)
            .and_then(|file| read_limited(file, limits, Error::io));
        let parsed = bytes.and_then(|bytes| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0));
        parsed.map_err(|error| error.in_file(path.as_ref().display()))
    }

    /// Parses the text of a filter file, by the rules of Score-P. The last `_END` may be missing.
    pub fn parse(text: &str) -> Result<Self> {
        let mut filter = Self::default();
        let (mut block, mut excludes, mut mangled) = (None::<[&str; 2]>, None, false);
        for (number, line) in (1..).zip(text.lines()) {
            // Between words it is a blank, but a comment would hide all lines that follow.
            if line.trim().contains('\r') && line.contains(['#', '\\']) {
                return Err(Error::malformed(format_args!(
                    "line {number}: Score-P does not end a line at a bare carriage return; save \
                     the file with LF or CRLF"
                )));
            }
            if line.ends_with('\\') && without_comment(line) == line {
                return Err(Error::malformed(format_args!(
                    "line {number}: Score-P does not join lines; remove the backslash at its end"
                )));
            }
            for word in words(line) {
                match (block, word, excludes) {
                    (None, ..) if word == FILES[0] || word == REGIONS[0] => {
                        block = Some(if word == FILES[0] { FILES } else { REGIONS });
                        (excludes, mangled) = (None, false);
                    }
                    (Some([_, end]), ..) if word == end => block = None,
                    (Some(_), "INCLUDE" | "EXCLUDE", _) => {
                        (excludes, mangled) = (Some(word == "EXCLUDE"), false)
                    }
                    (Some(REGIONS), "MANGLED" | "DEMANGLED", Some(_)) => {
                        mangled = word == "MANGLED"
                    }
                    (Some(block), _, Some(excludes)) if !is_keyword(word) => {
                        let rules = match block {
                            FILES => &mut filter.files,
                            _ => &mut filter.regions,
                        };
                        rules.push(Rule {
                            pattern: Pattern::new(word),
                            excludes,
                            mangled,
                        });
                    }
                    _ => {
                        let expected = match (block, excludes) {
                            (None, _) => format!("{} or {}", REGIONS[0], FILES[0]),
                            (Some(_), None) => "INCLUDE or EXCLUDE".into(),
                            (Some([_, end]), _) => format!("a pattern or {end}"),
                        };
                        let found: String = word.chars().take(40).collect();
                        return Err(Error::malformed(format_args!(
                            "line {number}: expected {expected} but found {found:?}"
                        )));
                    }
                }
            }
        }
        Ok(filter)
    }

    /// Whether the region's file or its name is excluded. For each, the last rule that matches decides.
    pub fn excludes(&self, region: &Region) -> bool {
        let [file, name, mangled] = [&region.file, &region.name, &region.mangled_name]
            .map(|text| text.chars().collect::<Vec<_>>());
        let by_file = self.files.iter().rfind(|rule| rule.pattern.matches(&file));
        let by_name = self.regions.iter().rfind(|rule| {
            rule.pattern
                .matches(if rule.mangled { &mangled } else { &name })
        });
        by_file.into_iter().chain(by_name).any(|rule| rule.excludes)
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(word, "INCLUDE" | "EXCLUDE" | "MANGLED" | "DEMANGLED")
        || FILES.contains(&word)
        || REGIONS.contains(&word)
}

/// Splits at each separator that does not follow a backslash, even one that is itself escaped.
fn split_unescaped(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split(move |next| std::mem::replace(&mut previous, next) != '\\' && is_separator(next))
}

fn without_comment(line: &str) -> &str {
    split_unescaped(line, |c| c == '#')
        .next()
        .unwrap_or_default()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    split_unescaped(without_comment(line), |c| c.is_ascii_whitespace())
        .filter(|word| !word.is_empty())
}

/// The pattern that matches exactly this name.
pub(super) fn escape(name: &str) -> String {
    let mut escaped = String::from(if is_keyword(name) { "\\" } else { "" });
    for character in name.chars() {
        match character {
            _ if character.is_control() => escaped.push('?'),
            // At the end of a word, a bare pair would protect the blank after it.
            '\\' => escaped.push_str(r"[\\]"),
            ' ' | '#' | '*' | '?' | '[' | ']' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}
