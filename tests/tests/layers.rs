//! The top-level modules of the larger crates import in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

const CRATES: &[&str] = &["pop-metrics", "pop-trace", "pop-report", "pop-view"];

/// The text of each file, by its path below `src`.
type Sources = BTreeMap<String, String>;
/// For each top-level module, those that it imports from, each with one place where it does.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

fn read(directory: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().to_str().unwrap());
        if path.is_dir() {
            read(&path, &format!("{name}/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, fs::read_to_string(path).unwrap());
        }
    }
}

/// Words, `::` and single signs, without comments, strings and characters.
fn tokens(text: &str) -> Vec<&str> {
    static TOKEN: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        let skipped = r####"//[^\n]*|/\*.*?\*/|r##".*?"##|r#".*?"#|r"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"####;
        Regex::new(&format!(r"(?s){skipped}|(\w+|::|\S)")).unwrap()
    });
    let found = TOKEN.captures_iter(text).filter_map(|it| it.get(1));
    found.map(|it| it.as_str()).collect()
}

/// Takes a path or a `use` tree from the front of `tokens`. Gives each path with its new name.
fn paths<'a>(tokens: &mut &[&'a str], mut path: Vec<&'a str>) -> Vec<(Vec<&'a str>, &'a str)> {
    loop {
        match **tokens {
            ["{", ..] => {
                let mut all = Vec::new();
                while tokens[0] != "}" && tokens[1] != "}" {
                    *tokens = &tokens[1..];
                    all.extend(paths(tokens, path.clone()));
                }
                *tokens = &tokens[if tokens[0] == "}" { 1 } else { 2 }..];
                return all;
            }
            [step, "::", next, ..] if next != "<" => {
                path.push(step);
                *tokens = &tokens[2..];
            }
            [last, "as", name, ..] => {
                *tokens = &tokens[3..];
                return vec![([&path[..], &[last]].concat(), name)];
            }
            _ => {
                let last = tokens[0];
                *tokens = &tokens[1..];
                return vec![([&path[..], &[last]].concat(), last)];
            }
        }
    }
}

/// The names at the crate's root that a file reaches through `crate::` or `super::`.
fn root_names<'a>(file: &'a str, text: &'a str) -> BTreeSet<&'a str> {
    let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
    let all = tokens(text);
    let (mut rest, mut names) = (&all[..], BTreeSet::new());
    // For each open brace, the inline module that it opens.
    let mut open: Vec<Option<&str>> = Vec::new();
    loop {
        let mut taken = 1;
        match *rest {
            [] => return names,
            ["mod", name, "{", ..] => {
                open.push(Some(name));
                taken = 3;
            }
            ["{", ..] => open.push(None),
            ["}", ..] => drop(open.pop()),
            ["crate" | "super", "::", ..] => {
                for (path, _) in paths(&mut rest, Vec::new()) {
                    let inline = open.iter().flatten().copied();
                    let mut whole = Vec::from_iter(module.split('/').chain(inline));
                    for step in path {
                        match step {
                            "crate" => whole.clear(),
                            "super" => drop(whole.pop()),
                            step => whole.push(step),
                        }
                    }
                    names.extend(whole.first());
                }
                taken = 0;
            }
            _ => {}
        }
        rest = &rest[taken..];
    }
}

fn top_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

fn imports(sources: &Sources) -> Imports {
    let modules = BTreeSet::from_iter(sources.keys().map(|file| top_module(file)));
    // Each name at the root with the module that it comes from. A glob stands for any other name.
    let mut homes = Vec::from_iter(modules.iter().map(|&module| (module, module)));
    let root = tokens(&sources["lib.rs"]);
    for at in (0..root.len()).filter(|&at| root[at] == "use") {
        for (path, name) in paths(&mut &root[at + 1..], Vec::new()) {
            let first = path.iter().find(|step| !["crate", "self"].contains(step));
            homes.extend(
                first
                    .filter(|it| modules.contains(*it))
                    .map(|&it| (name, it)),
            );
        }
    }
    let mut imports = Imports::new();
    for (file, text) in sources.iter().filter(|it| it.0 != "lib.rs") {
        let own = top_module(file);
        for name in root_names(file, text) {
            let is_known = homes.iter().any(|it| it.0 == name);
            let brings = |known| name == "*" || known == name || (known == "*" && !is_known);
            for &(_, home) in homes.iter().filter(|it| brings(it.0) && it.1 != own) {
                let of_own = imports.entry(own.into()).or_default();
                of_own.insert(home.into(), format!("{file} uses `{name}` of {home}"));
            }
        }
    }
    imports
}

/// The imports that make up a shortest cycle.
fn cycle(imports: &Imports) -> Option<Vec<&str>> {
    let from = |start: &String| {
        let mut seen = BTreeSet::new();
        let mut queue = std::collections::VecDeque::from([(start.clone(), Vec::new())]);
        while let Some((module, way)) = queue.pop_front() {
            for (next, place) in imports.get(&module).into_iter().flatten() {
                let way = [&way[..], &[place.as_str()]].concat();
                if next == start {
                    return Some(way);
                } else if seen.insert(next) {
                    queue.push_back((next.clone(), way));
                }
            }
        }
        None
    };
    imports.keys().filter_map(from).min_by_key(Vec::len)
}

#[test]
fn no_crate_has_an_import_cycle() {
    let mut faults = Vec::new();
    for name in CRATES {
        let mut sources = Sources::new();
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
        read(&crates.join(name).join("src"), "", &mut sources);
        let imports = imports(&sources);
        assert!(!imports.is_empty(), "no import was found in {name}");
        faults.extend(cycle(&imports).map(|way| format!("{name}: {}", way.join("; "))));
    }
    assert!(faults.is_empty(), "import cycles:\n{}", faults.join("\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_spelled() {
    let with = |file: &str, text: &str| {
        let root = "mod a; mod b; mod c; pub use c::{inner::{Deep as Renamed}, Plain};";
        let files = [
            ("lib.rs", root),
            ("b.rs", "use crate::a::A;"),
            ("c/mod.rs", "use super::b;"),
        ];
        let files = files.into_iter().chain([(file, text)]);
        let sources = files.map(|(file, text)| (file.into(), text.into()));
        cycle(&imports(&sources.collect())).map(|way| way.join("; "))
    };
    assert_eq!(
        with("a.rs", "use crate::Plain;").unwrap(),
        "a.rs uses `Plain` of c; c/mod.rs uses `b` of b; b.rs uses `a` of a"
    );
    for (file, text) in [
        ("a.rs", "use crate::{a::{X, Y,}, c::{self, inner::Deep}};"),
        ("a.rs", "use crate::{\n    Renamed as Mine,\n};"),
        ("a.rs", "use super::*;"),
        ("a/mod.rs", "fn f() { g('\"', super::c::h::<u8>()) }"),
        ("a/x/y.rs", "use super::super::super::c;"),
        ("a.rs", "mod tests { use super::super::Plain; }"),
    ] {
        assert!(with(file, text).is_some(), "{text}");
    }
    for (file, text) in [
        (
            "a.rs",
            "/// [`crate::Plain`]\nconst A: &str = \"crate::c\";",
        ),
        ("a/x.rs", "use super::c;"),
        ("a.rs", "mod tests { use super::*; }"),
    ] {
        assert_eq!(with(file, text), None, "{text}");
    }
}
