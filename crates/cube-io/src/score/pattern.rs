//! The patterns of POSIX's `fnmatch` without flags: `*` also matches `/` and a leading dot.

#[derive(Clone, Debug)]
pub struct Pattern(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Literal(char),
    AnyText,
    /// One character that is, or is not, among the members.
    Set {
        members: Vec<Member>,
        inside: bool,
    },
    /// What `fnmatch` calls invalid, such as a backslash at the end. Nothing matches it.
    Invalid,
}

#[derive(Clone, Debug)]
enum Member {
    Range(char, char),
    /// One such as `[:digit:]`, or `None` for an unknown name.
    Class(Option<fn(&char) -> bool>),
}

impl Pattern {
    pub fn new(word: &str) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), word);
        // Bounds the search for a `]`, so that a word full of `[` takes no quadratic time.
        let mut searches = 64;
        while let Some(character) = take(&mut rest) {
            pieces.push(match character {
                '*' => Piece::AnyText,
                '?' => Piece::Set {
                    members: Vec::new(),
                    inside: false,
                },
                '\\' => take(&mut rest).map_or(Piece::Invalid, Piece::Literal),
                '[' if searches > 0 => set(&mut rest).unwrap_or_else(|| {
                    searches -= 1;
                    Piece::Literal('[')
                }),
                _ => Piece::Literal(character),
            });
        }
        Self(pieces)
    }

    /// Backtracks only to the latest `*`, so that no pattern takes exponential time.
    pub fn matches(&self, text: &[char]) -> bool {
        let (mut piece, mut at, mut retry) = (0, 0, None);
        while let Some(character) = text.get(at) {
            let fits = match self.0.get(piece) {
                Some(Piece::AnyText) => {
                    piece += 1;
                    retry = Some((piece, at));
                    continue;
                }
                Some(Piece::Literal(literal)) => literal == character,
                Some(Piece::Set { members, inside }) => holds(members, character) == Some(*inside),
                Some(Piece::Invalid) | None => false,
            };
            (piece, at) = match (fits, &mut retry) {
                (true, _) => (piece + 1, at + 1),
                (false, Some((after_star, start))) => {
                    *start += 1;
                    (*after_star, *start)
                }
                (false, None) => return false,
            };
        }
        self.0[piece..]
            .iter()
            .all(|piece| matches!(piece, Piece::AnyText))
    }
}

/// `None` if the search reaches an unknown class.
fn holds(members: &[Member], character: &char) -> Option<bool> {
    for member in members {
        let found = match *member {
            Member::Range(low, high) => (low..=high).contains(character),
            Member::Class(class) => class?(character),
        };
        if found {
            return Some(true);
        }
    }
    Some(false)
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

/// Takes the rest of a set such as `[!a-z_]`, if it is closed.
fn set(rest: &mut &str) -> Option<Piece> {
    let negated = rest.strip_prefix(['!', '^']);
    let (mut ahead, mut members) = (negated.unwrap_or(rest), Vec::new());
    loop {
        if let Some(after) = ahead.strip_prefix(']').filter(|_| !members.is_empty()) {
            *rest = after;
            let inside = negated.is_none();
            return Some(Piece::Set { members, inside });
        }
        members.push(member(&mut ahead)?);
    }
}

fn member(rest: &mut &str) -> Option<Member> {
    if let Some(inner) = rest.strip_prefix("[:") {
        let end = inner.trim_start_matches(|c: char| c.is_ascii_lowercase());
        if let Some(after) = end.strip_prefix(":]") {
            *rest = after;
            return Some(Member::Class(class(&inner[..inner.len() - end.len()])));
        }
    }
    if let Some(only) = enclosed(rest, "[=", "=]") {
        return Some(Member::Range(only, only));
    }
    let low = bound(rest)?;
    match rest
        .strip_prefix('-')
        .filter(|after| !after.starts_with(']'))
    {
        Some(after) => {
            *rest = after;
            Some(Member::Range(low, bound(rest)?))
        }
        None => Some(Member::Range(low, low)),
    }
}

/// Takes `a`, `\a` or `[.a.]`.
fn bound(rest: &mut &str) -> Option<char> {
    enclosed(rest, "[.", ".]").or_else(|| match take(rest)? {
        '\\' => take(rest),
        plain => Some(plain),
    })
}

fn enclosed(rest: &mut &str, open: &str, close: &str) -> Option<char> {
    let mut inner = rest.strip_prefix(open)?;
    let character = take(&mut inner)?;
    *rest = inner.strip_prefix(close)?;
    Some(character)
}

fn class(name: &str) -> Option<fn(&char) -> bool> {
    Some(match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" => char::is_ascii_alphabetic,
        "blank" => |c| matches!(c, ' ' | '\t'),
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "lower" => char::is_ascii_lowercase,
        "print" => |c| matches!(c, ' '..='~'),
        "punct" => char::is_ascii_punctuation,
        "space" => |c| matches!(c, ' ' | '\t'..='\r'),
        "upper" => char::is_ascii_uppercase,
        "xdigit" => char::is_ascii_hexdigit,
        _ => return None,
    })
}
