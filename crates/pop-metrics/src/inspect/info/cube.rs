use std::path::Path;

use compile_once::vec_of;
use cube_io::{Format, GroupKind, Limits, LocationKind, Profile};
use serde::Serialize;

use super::{Content, unless_empty};
use crate::error::Result;

use crate::warning::Warning;

/// What a Cube profile holds. Each number but `size`, which is in bytes, counts what it is named for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct CubeInfo {
    pub creator: Option<String>,
    pub size: u64,
    pub processes: usize,
    pub threads: usize,
    pub accelerator_streams: usize,
    pub metric_locations: usize,
    pub regions: usize,
    pub call_paths: usize,
    pub topologies: usize,
    pub attachments: Vec<String>,
    /// Each before those that are parts of it.
    pub metrics: Vec<MetricInfo>,
}

/// One metric of a profile, in the words of the file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct MetricInfo {
    /// Its unique name.
    pub metric: String,
    pub unit: String,
    pub kind: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub display_name: String,
    /// The number of metrics above it.
    #[serde(skip)]
    pub depth: usize,
}

pub(super) fn describe(path: &Path, limits: &Limits) -> Result<(Content, Vec<Warning>)> {
    let profile = Profile::open_with(path, limits)?;
    let definitions = profile.definitions();
    let (groups, locations) = (definitions.groups.iter(), &definitions.locations);
    let count = |kind| locations.iter().filter(|it| it.kind == kind).count();
    let metrics = profile.metric_preorder().map(|(id, depth)| {
        let metric = &definitions[id];
        MetricInfo {
            metric: metric.name.clone(),
            unit: metric.unit.clone(),
            kind: metric.kind.name().to_lowercase(),
            data_type: metric.data_type.to_string().to_lowercase(),
            display_name: metric.display_name.clone(),
            depth,
        }
    });
    let info = CubeInfo {
        creator: definitions.attribute("Creator").and_then(unless_empty),
        size: path.metadata()?.len(),
        processes: groups.filter(|it| it.kind == GroupKind::Process).count(),
        threads: count(LocationKind::Thread),
        accelerator_streams: count(LocationKind::Accelerator),
        metric_locations: count(LocationKind::Metric),
        regions: definitions.regions.len(),
        call_paths: definitions.cnodes.len(),
        topologies: definitions.topologies.len(),
        attachments: vec_of(profile.attachment_names().map(Into::into)),
        metrics: vec_of(metrics),
    };
    let content = match Format::detect(path)? {
        Some(Format::Cubex) => Content::Cube4(info),
        _ => Content::Cube3(info),
    };
    Ok((content, profile.warnings().to_vec()))
}
