//! The linker's names as programmers wrote them.

use std::borrow::Cow;
use std::fmt;

use compile_once::vec_of;

use crate::words::names::bare_name;

/// Longer symbols stay as they are, which bounds the work on a damaged one.
const LONGEST_SYMBOL: usize = 4096;
const LONGEST_NAME: usize = 1 << 16;

/// A name, a call path or a sentence with its C++, Rust and Fortran symbols demangled.
///
/// ```
/// use pop_metrics::words::demangled;
///
/// assert_eq!(demangled("main/__heat_MOD_solve"), "main/heat::solve");
/// assert_eq!(demangled("_ZN4heat5solveER4Grid"), "heat::solve(Grid&)");
/// ```
pub fn demangled(text: &str) -> Cow<'_, str> {
    let in_symbol = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
    let (mut result, mut copied, mut start) = (String::new(), 0, 0);
    for piece in text.split_inclusive(|c| !in_symbol(c)) {
        let word = piece.trim_end_matches(|c| !in_symbol(c));
        // A source file is no symbol, whatever its name.
        if let Some(name) = symbol(word).filter(|_| !text[..start].ends_with('@')) {
            result.extend([&text[copied..start], &name]);
            copied = start + word.len();
        }
        start += piece.len();
    }
    match copied {
        0 => text.into(),
        _ => (result + &text[copied..]).into(),
    }
}

fn symbol(word: &str) -> Option<String> {
    if word.len() > LONGEST_SYMBOL || !word.contains('_') {
        return None;
    }
    rust(word).or_else(|| cpp(word)).or_else(|| fortran(word))
}

/// Rust's older scheme is C++'s with a hash as the last part.
fn rust(word: &str) -> Option<String> {
    if !word.starts_with("_R") && !word.starts_with("_ZN") {
        return None;
    }
    let name = rustc_demangle::try_demangle(word).ok()?;
    Some(format!("{name:#}"))
}

fn cpp(word: &str) -> Option<String> {
    if !word.starts_with("_Z") {
        return None;
    }
    let symbol = cpp_demangle::Symbol::new(word).ok()?;
    let mut name = Bounded(String::new());
    (symbol.structured_demangle(&mut name, &Default::default())).ok()?;
    Some(name.0)
}

/// Back references let a short symbol stand for a name of any length.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        (self.0.len() <= LONGEST_NAME)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

/// A module's procedure, as `module::procedure`.
fn fortran(word: &str) -> Option<String> {
    // Compilers fold the case of the user's names, so a marker in the other case is theirs.
    let is_name = |name: &str| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain)
    };
    let gnu_or_ibm = || {
        let rest = word.strip_prefix("__")?;
        let (module, name) = rest.split_once("_MOD_").or(rest.split_once("_NMOD_"))?;
        let (name, clone) = name.split_at(name.find('.').unwrap_or(name.len()));
        Some((vec![module, name], clone))
    };
    let intel = || {
        let rest = word.strip_suffix('_')?;
        let (module, name) = rest.split_once("_mp_").or(rest.split_once('.'))?;
        Some((vec_of([module].into_iter().chain(name.split("_IP_"))), ""))
    };
    let cray = || {
        let (name, module) = word.strip_suffix('_')?.split_once('$')?;
        Some((vec![module, name], ""))
    };
    let flang = || {
        let scopes = ['M', 'S', 'F', 'P'];
        let rest = word.strip_prefix("_Q")?.strip_prefix(scopes)?;
        let names = rest.split(scopes).filter(|name| !name.is_empty());
        word.contains('P').then(|| (vec_of(names), ""))
    };
    let (names, clone): (Vec<&str>, &str) =
        gnu_or_ibm().or_else(flang).or_else(cray).or_else(intel)?;
    (!names.is_empty() && names.iter().all(|name| is_name(name))).then(|| names.join("::") + clone)
}

/// What a tracer's placeholder stands for, in brackets so that nobody looks for it in the source.
pub(crate) fn described(name: &str) -> &str {
    match name {
        "Not created" => "(thread not running)",
        "_NOT_Found" | "Unresolved" => "(unnamed function)",
        name => name,
    }
}

/// A demangled name that loses what says least until it has at most `limit` characters: its
/// parameters, return type, template arguments and outer scopes. Where that does not do, it
/// keeps the last two and is longer.
///
/// ```
/// let name = "void fem::Mesh<double, 3>::refine(std::vector<int> const&)";
/// assert_eq!(pop_metrics::words::abridged(name, 30), "fem::Mesh<double, 3>::refine");
/// assert_eq!(pop_metrics::words::abridged(name, 20), "Mesh<...>::refine");
/// ```
pub fn abridged(name: &str, limit: usize) -> Cow<'_, str> {
    let fits = |name: &str| name.chars().count() <= limit;
    let name = demangled(described(name));
    if fits(&name) || name.contains(" @") {
        return name;
    }
    let bare = bare_name(&name);
    // Other text may hold brackets too, and has no such parts to lose.
    let is_code = |text: &str| text.starts_with(|c: char| c.is_alphabetic() || "_(".contains(c));
    if !is_code(&name) || !is_code(bare) {
        return name;
    }
    if fits(bare) {
        return bare.to_owned().into();
    }
    let (mut depth, mut short) = (0usize, String::new());
    for c in bare.chars() {
        match (c, depth) {
            ('<', 0) if !short.trim_end_matches('<').ends_with("operator") => {
                short += "<...>";
                depth = 1;
            }
            (_, 0) => short.push(c),
            ('<', _) => depth += 1,
            ('>', _) => depth -= 1,
            _ => {}
        }
    }
    let mut rest = short.as_str();
    while let Some((_, inner)) = rest.split_once("::").filter(|_| !fits(rest)) {
        rest = inner;
    }
    let has_fitted = fits(rest) && !rest.is_empty();
    String::from(if has_fitted { rest } else { bare }).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compiler_s_symbols_are_read() {
        for (symbol, name) in [
            ("__heat_MOD_solve", "heat::solve"),
            ("__heat_MOD_solve._omp_fn.0", "heat::solve._omp_fn.0"),
            ("__heat_NMOD_solve", "heat::solve"),
            ("heat_mp_solve_", "heat::solve"),
            ("heat_2d_mp_solve_x_IP_inner_", "heat_2d::solve_x::inner"),
            ("heat.solve_", "heat::solve"),
            ("solve$heat_", "heat::solve"),
            ("_QMheatPsolve", "heat::solve"),
            ("_QMheatFsolvePinner", "heat::solve::inner"),
            ("_QPsolve", "solve"),
            ("_Z5solveiPd", "solve(int, double*)"),
            ("_ZN4heat5solve17h0123456789abcdefE", "heat::solve"),
            ("_RNvCs1234_4heat5solve", "heat::solve"),
            ("é/_Z1fv [a.cc]", "é/f() [a.cc]"),
        ] {
            assert_eq!(demangled(symbol), name);
        }
    }

    #[test]
    fn what_is_no_function_is_not_abridged_to_nothing() {
        for name in [
            "<b>bold</b> <i>text(1)",
            "</a><b c=d(1)>(((",
            "a_long_scope::",
        ] {
            assert!(abridged(name, 8).len() >= 4, "{name}");
        }
    }

    #[test]
    fn other_names_stay() {
        for name in [
            "solve_",
            "MAIN__",
            "get_mp_size",
            "GET_MOD_TIME",
            "_Zebra",
            "_Reset",
            "_QUEUE_POP",
            "ZN3fooE",
            "!$omp do @heat_mp_solve_",
            "",
        ] {
            assert_eq!(demangled(name), name);
        }
    }
}
