//! The metric, call and system trees.

use compile_once::vec_of;
use cube_io::{Cnode, Definitions, GroupKind, LocationId, Region};
use pop_metrics::inspect::{Explorer, TreeSelection};
use pop_metrics::words::RegionLabel;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Subject;
use crate::call::{Call, Reply};
use crate::error::{ErrorKind, Result};

fn explore<T>(call: &Call, ask: impl FnOnce(&Explorer) -> Result<T>) -> Result<T> {
    ask(call.arguments::<Subject>()?.load(call)?.explorer()?)
}

pub(super) fn metrics(call: &Call) -> Result<Reply> {
    explore(call, |it| Reply::json(&it.metrics()))
}

/// The call tree and the system. A tree may have a million nodes, so each is a bare array.
#[derive(Serialize)]
struct Outline<'a> {
    regions: Vec<RegionLabel>,
    /// The caller, the region, and the parameters in words.
    call_paths: Vec<(Option<u32>, u32, String)>,
    /// The parent and the name.
    nodes: Vec<(Option<u32>, &'a str)>,
    /// The node, the name, and the rank that it is or is driven by.
    groups: Vec<(u32, &'a str, Option<u32>)>,
    /// The group, the name, and whether it runs code.
    locations: Vec<(u32, &'a str, bool)>,
}

pub(super) fn outline(call: &Call) -> Result<Reply> {
    explore(call, |explorer| {
        let all = explorer.definitions();
        let call_path = |it: &Cnode| {
            let parameters = (it.parameters.iter()).map(|it| format!(" [{}={}]", it.key, it.value));
            (it.parent.map(|it| it.0), it.region.0, parameters.collect())
        };
        let (nodes, groups) = (all.system_nodes.iter(), all.groups.iter().zip(ranks(all)));
        let runs_code = |kind| kind != cube_io::LocationKind::Metric;
        Reply::json(&Outline {
            regions: vec_of(all.regions.iter().map(RegionLabel::of)),
            call_paths: vec_of(all.cnodes.iter().map(call_path)),
            nodes: vec_of(nodes.map(|it| (it.parent.map(|it| it.0), &*it.name))),
            groups: vec_of(groups.map(|(it, rank)| (it.node.0, &*it.name, rank))),
            locations: vec_of(
                (all.locations.iter()).map(|it| (it.group.0, &*it.name, runs_code(it.kind))),
            ),
        })
    })
}

/// For each group, the rank with which `--ranks` takes it.
fn ranks(definitions: &Definitions) -> Vec<Option<u32>> {
    let own = |it: &cube_io::Group| (it.kind == GroupKind::Process).then_some(it.rank);
    let mut ranks = vec_of(definitions.groups.iter().map(own));
    for device in definitions.devices() {
        let driver = device.processes.first().map(|&it| definitions[it].rank);
        for &stream in &device.streams {
            let rank = &mut ranks[definitions[stream].group.index()];
            *rank = rank.or(driver);
        }
    }
    ranks
}

#[derive(Deserialize)]
struct Totals {
    metrics: Vec<usize>,
    #[serde(default)]
    locations: Vec<LocationId>,
}

/// A metric whose formula fails must not take the others with it, so that one has no value.
pub(super) fn totals(call: &Call) -> Result<Reply> {
    let Totals { metrics, locations } = call.arguments()?;
    explore(call, |explorer| {
        let totals = metrics
            .iter()
            .map(|&it| explorer.total(it, &locations).ok());
        Reply::json(&vec_of(totals))
    })
}

pub(super) fn call_paths(call: &Call) -> Result<Reply> {
    let selection: TreeSelection = call.arguments()?;
    explore(call, |it| Reply::json(&it.by_call_path(&selection)?))
}

pub(super) fn regions(call: &Call) -> Result<Reply> {
    let selection: TreeSelection = call.arguments()?;
    explore(call, |it| Reply::json(&it.by_region(&selection)?))
}

pub(super) fn system(call: &Call) -> Result<Reply> {
    let selection: TreeSelection = call.arguments()?;
    explore(call, |it| Reply::json(&it.by_system(&selection)?))
}

#[derive(Deserialize)]
struct Place {
    region: usize,
}

/// The page names a region, and never a file.
pub(super) fn source(call: &Call) -> Result<Reply> {
    let Place { region } = call.arguments()?;
    let refusal = |cause: &str| ErrorKind::BadRequest.because(cause);
    let sources = call.session.sources.as_ref();
    let sources = sources.ok_or_else(|| refusal("no folder of sources was given"))?;
    explore(call, |explorer| {
        let region = explorer.definitions().regions.get(region);
        let Region {
            file,
            begin_line,
            end_line,
            ..
        } = region.ok_or_else(|| refusal("there is no such region"))?;
        Reply::json(&match sources.read(file) {
            Ok((path, text)) => json!({
                "path": path.to_string_lossy(),
                "text": text,
                "first": begin_line,
                "last": end_line,
            }),
            Err(error) => json!({"unavailable": error.to_string()}),
        })
    })
}
