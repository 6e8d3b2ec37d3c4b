//! Which call paths a user's pattern names.

use compile_once::{distinct, vec_of};
use cube_io::{CnodeId, Definitions, Region};
use wildmatch::WildMatch;

use crate::error::{ErrorKind, Result};
use crate::words::names::{bare_name, nearest, quote};
use crate::words::{demangled, distinct_name};

/// The call paths that `pattern` names, by the strictest reading that finds any.
///
/// Names come before globs and paths, because C++ names hold `*` and `/` themselves.
pub(crate) fn find(definitions: &Definitions, pattern: &str) -> Result<Vec<CnodeId>> {
    let where_true = |test: &dyn Fn(CnodeId) -> bool| {
        let found = vec_of(definitions.cnode_ids().filter(|&id| test(id)));
        (!found.is_empty()).then_some(found)
    };
    let by_steps = |steps: &[&str], from_root: bool| {
        let steps = vec_of(steps.iter().map(|step| regions_named(definitions, step)));
        where_true(&|id| ends_with_steps(definitions, id, &steps, from_root))
    };
    let path = pattern.strip_prefix('/').unwrap_or(pattern);
    let from_root = pattern.starts_with('/');
    where_true(&|id| ends_with_text(definitions, id, pattern))
        .or_else(|| by_steps(&[pattern], false))
        .or_else(|| by_steps(&path.split('/').collect::<Vec<_>>(), from_root))
        .ok_or_else(|| not_found(definitions, pattern))
}

/// Whether the names along the path, joined with `/`, end in exactly `text`.
fn ends_with_text(definitions: &Definitions, mut id: CnodeId, mut text: &str) -> bool {
    while let Some(rest) = text.strip_suffix(&definitions.region_of(id).name) {
        match (rest.strip_suffix('/'), definitions[id].parent) {
            _ if rest.is_empty() => return true,
            (Some(rest), None) => return rest.is_empty(),
            (Some(rest), Some(parent)) if !rest.is_empty() => (id, text) = (parent, rest),
            _ => break,
        }
    }
    false
}

fn ends_with_steps(
    definitions: &Definitions,
    id: CnodeId,
    steps: &[Vec<bool>],
    from_root: bool,
) -> bool {
    let mut regions = definitions.ancestors(id).map(|id| definitions[id].region);
    let fits = |step: &Vec<bool>| regions.next().is_some_and(|it| step[it.index()]);
    steps.iter().rev().all(fits) && !(from_root && regions.next().is_some())
}

/// For each region, whether `name` names it, by the strictest reading that finds one in use.
fn regions_named(definitions: &Definitions, name: &str) -> Vec<bool> {
    let glob = WildMatch::new(name);
    let readings: [&dyn Fn(&Region) -> bool; 5] = [
        &|region| region.name == name,
        &|region| region.mangled_name == name || is_cpp_name(&region.name, name),
        &|region| is_fortran_name(&region.name, name),
        &|region| {
            let distinct = distinct_name(region);
            let readable = demangled(&distinct);
            readable == name || is_cpp_name(&readable, name)
        },
        &|region| {
            let fits = |name: &str| glob.matches(name) || glob.matches(bare_name(name));
            fits(&region.name) || fits(&demangled(&region.name))
        },
    ];
    let (regions, cnodes) = (&definitions.regions, &definitions.cnodes);
    let mut marks = readings.iter().map(|it| regions.iter().map(it).collect());
    let in_use = |marks: &Vec<bool>| cnodes.iter().any(|cnode| marks[cnode.region.index()]);
    marks.find(in_use).unwrap_or(vec![false; regions.len()])
}

/// `solve` and `heat::solve` name `void heat::solve(Grid&)`.
fn is_cpp_name(full: &str, name: &str) -> bool {
    let scope = bare_name(full).strip_suffix(name);
    !name.is_empty() && scope.is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
}

/// `solve` names `solve_`, `SOLVE`, `__heat_MOD_solve` and `heat.solve_`.
fn is_fortran_name(full: &str, name: &str) -> bool {
    let (full, name) = (full.to_ascii_lowercase(), name.to_ascii_lowercase());
    let [bare_full, bare] = [&full, &name].map(|it| it.trim_end_matches('_'));
    let module = bare_full.strip_suffix(bare);
    let separators = ["_mod_", "_mp_", ".", "::"];
    let is_module = |module: &str| separators.iter().any(|end| module.ends_with(end));
    !name.is_empty()
        && !full.contains(' ')
        && module.is_some_and(|module| module.is_empty() || is_module(module))
}

fn not_found(definitions: &Definitions, pattern: &str) -> crate::error::Error {
    let in_use = distinct(definitions.cnodes.iter().map(|cnode| cnode.region));
    let last_step = pattern.rsplit('/').next().unwrap_or(pattern);
    let nearest = nearest(last_step, in_use.iter().map(|&it| &*definitions[it].name));
    let is_path = pattern.contains('/');
    let what = if is_path { "call path" } else { "region" };
    ErrorKind::BadQuery.because(format!(
        "no {what} matches {}; the nearest names are {nearest}",
        quote(pattern)
    ))
}
