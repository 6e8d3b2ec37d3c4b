//! Metrics of one part of the program, by rank or by thread.

use compile_once::{Order, vec_of};
use cube_io::{GroupKind, LocationId, LocationKind, Profile, Query, Row, Scope, SystemElement};
use serde::Serialize;

use super::Excerpt;
use super::values::is_summed;
use crate::SCHEMA;
use crate::error::{ErrorKind, Result};
use crate::query::Focus;

/// A row for each rank or thread. It serialises as the output of `pop-cli ranks --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ThreadTable {
    /// The version of the serialised form.
    pub schema: u32,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// Whether the values include all that the focus's outermost call paths call.
    pub inclusive: bool,
    /// The metrics.
    pub metrics: Vec<Column>,
    /// The ranks or threads in their order, and then the streams of devices that have values.
    pub rows: Vec<ThreadRow>,
}

/// A metric, and how it is spread over the rows that are no devices.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// Its unique name.
    pub metric: String,
    /// Its unit, as in the file.
    pub unit: String,
    /// The least value.
    pub minimum: Option<f64>,
    /// The mean value.
    pub mean: Option<f64>,
    /// The largest value.
    pub maximum: Option<f64>,
}

/// A rank with all its threads together, or one thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ThreadRow {
    /// The rank, unless this is a device that stands for itself.
    pub rank: Option<u32>,
    /// The thread's number in its rank, if the rows are threads.
    pub thread: Option<u32>,
    /// The name of a device or of its stream. `None` for what runs on a CPU.
    pub device: Option<String>,
    /// The compute node.
    pub node: String,
    /// A value for each metric. `None` where there is none, as for the shortest of no visits.
    pub values: Vec<Option<f64>>,
}

impl ThreadTable {
    /// The values of the focus, or without `inclusive` those of its outermost call paths alone.
    ///
    /// # Errors
    ///
    /// As for [`Excerpt::new`], and if values that do not add up would have to be added.
    pub fn new(
        profile: &Profile,
        metrics: &[String],
        focus: &Focus,
        inclusive: bool,
        by_thread: bool,
    ) -> Result<Self> {
        let scope = match inclusive {
            true => Scope::Inclusive,
            false => Scope::Exclusive,
        };
        let (mut rows, mut columns) = (Vec::<ThreadRow>::new(), Vec::new());
        let excerpts = match metrics {
            [] => vec![Excerpt::new(profile, None, focus)?],
            _ => Excerpt::of_each(profile, metrics, focus)?,
        };
        for excerpt in excerpts {
            let places = places(&excerpt, by_thread);
            let values = values(&excerpt, &places, scope)?;
            if rows.is_empty() {
                rows.extend(places.into_iter().map(|it| it.row));
            }
            (rows.iter_mut().zip(&values)).for_each(|(row, &value)| row.values.push(value));
            let on_cpus = rows.iter().zip(values).filter(|it| it.0.device.is_none());
            let known = vec_of(on_cpus.filter_map(|it| it.1));
            let metric = &excerpt.profile.definitions()[excerpt.metric];
            columns.push(Column {
                metric: metric.name.clone(),
                unit: metric.unit.clone(),
                minimum: known.iter().copied().reduce(f64::min),
                mean: (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64),
                maximum: known.iter().copied().reduce(f64::max),
            });
        }
        // Sensors are locations too, but hold only metrics of their own.
        let has_values = |row: &ThreadRow| row.values.iter().flatten().any(|&value| value != 0.0);
        rows.retain(|row| row.device.is_none() || has_values(row));
        Ok(Self {
            schema: SCHEMA,
            focus: super::in_words(focus),
            inclusive,
            metrics: columns,
            rows,
        })
    }
}

struct Place {
    row: ThreadRow,
    element: SystemElement,
    columns: Vec<usize>,
}

/// A stream within a process is a row of its own, so that a rank's row holds only its threads.
fn places(excerpt: &Excerpt, by_thread: bool) -> Vec<Place> {
    let definitions = excerpt.profile.definitions();
    let mut locations = excerpt.locations.to_vec();
    let is_device = |id: LocationId| definitions[id].kind != LocationKind::Thread;
    let order = |&id: &LocationId| {
        let (group, thread) = (definitions[id].group, definitions[id].rank);
        (is_device(id), definitions[group].rank, group, thread)
    };
    locations.order_by_key(order);
    let mut places: Vec<Place> = Vec::new();
    for id in locations {
        let (location, group) = (&definitions[id], &definitions[definitions[id].group]);
        let element = match by_thread || is_device(id) {
            true => SystemElement::Location(id),
            false => SystemElement::Group(location.group),
        };
        match places.last_mut().filter(|it| it.element == element) {
            Some(place) => place.columns.push(id.index()),
            // Cube pads a system tree with processes named VOID.
            None if group.name.contains("VOID") => {}
            None => places.push(Place {
                row: ThreadRow {
                    rank: (group.kind == GroupKind::Process).then_some(group.rank),
                    thread: (by_thread && !is_device(id)).then_some(location.rank),
                    device: is_device(id).then(|| location.name.clone()),
                    node: definitions[group.node].name.clone(),
                    values: Vec::new(),
                },
                element,
                columns: vec![id.index()],
            }),
        }
    }
    places
}

fn values(excerpt: &Excerpt, places: &[Place], scope: Scope) -> Result<Vec<Option<f64>>> {
    let (profile, metric) = (&excerpt.profile, excerpt.metric);
    let definitions = profile.definitions();
    if !is_summed(&definitions[metric]) {
        let query = match (profile.roots(), scope) {
            (&[only], _) => Query::new(metric).at(only, scope),
            (_, Scope::Inclusive) => Query::new(metric),
            _ => {
                let name = &definitions[metric].name;
                let cause = format!("the own values of {name:?} do not add up; name one call path");
                return Err(ErrorKind::BadQuery.because(cause).at(profile.name()));
            }
        };
        let value = |place: &Place| {
            let value = profile.value(&query.clone().on(place.element, Scope::Inclusive))?;
            // The extremes of no values are the largest numbers.
            Ok(Some(value.to_f64()).filter(|value| value.abs() < f64::MAX))
        };
        return places.iter().map(value).collect();
    }
    let mut sums = vec![0.0; definitions.locations.len()];
    let (mut row, mut buffer) = (Row::new(), Vec::new());
    for &root in profile.roots() {
        profile.read_row(metric, root, scope, &mut row)?;
        let values = super::signed(&row, &mut buffer);
        (sums.iter_mut().zip(values)).for_each(|(sum, value)| *sum += value);
    }
    let sum = |place: &Place| Some(place.columns.iter().map(|&it| sums[it]).sum());
    Ok(vec_of(places.iter().map(sum)))
}
