//! The call paths of a run, ranked by the time that they lose.

use pop_metrics::regions::{RegionAssessment, Regions};
use pop_metrics::{Key, Model, Value};

use crate::document::{Document, Role};
use crate::table::{Cell, Table};
use crate::text::{call_path, percent, seconds, shorten};
use crate::views::values::{Footnotes, exact};

const LONGEST_NAME: usize = 44;

/// A row for each call path, with its runtime, its loss and the main factors of the model.
pub fn regions(regions: &Regions) -> Document {
    let run = &regions.run;
    let mut document = Document::default();
    document.heading(format!(
        "Call paths by time lost: {} model, ideal network by {}",
        run.model, run.ideal
    ));
    document.line(format!("Run: {} ({})", run.input, run.label));
    if let Some(focus) = &run.focus {
        document.line(format!("Focus: {focus}"));
    }
    if run.partial {
        document.line("PARTIAL: the run did not end; the metrics describe the recorded part");
    }
    let mut columns = factors(run.model).to_vec();
    columns.extend(run.metrics.get(Key::Ipc).map(|_| (Key::Ipc, "IPC")));
    let titles = columns.iter().map(|&(_, title)| title);
    let mut table = Table::new(
        ["Lost", "Runtime", "Share"]
            .into_iter()
            .chain(titles)
            .chain(["Call path", "Source"]),
    );
    let mut footnotes = Footnotes::default();
    for region in &regions.regions {
        let mut cells = vec![
            Cell::number(
                region
                    .time_lost
                    .map_or("n/a".into(), |lost| seconds((lost * 1e9).round() / 1e9)),
            ),
            footnotes.cell(Key::Runtime, region.metrics.value(Key::Runtime)),
            Cell::number(region.share.map_or("n/a".into(), percent)),
        ];
        cells.extend(
            columns
                .iter()
                .map(|&(key, _)| footnotes.cell(key, region.metrics.value(key))),
        );
        table.row(cells.into_iter().chain([
            Cell::text(call_path(&region.path, &region.readable_name, LONGEST_NAME)),
            Cell::text(source(region)),
        ]));
    }
    document.table(table);
    document.line(
        "Lost is a thread's mean time that is not useful, idle workers included; Runtime is the \
         longest thread's. A call path includes all that it calls.",
    );
    footnotes.add_to(&mut document, Role::Plain);
    document.with_data(regions_data(regions))
}

/// A row for each call path, with the JSON keys as columns and every digit.
pub fn regions_data(regions: &Regions) -> Table {
    let keys: Vec<Key> = regions.run.metrics.iter().map(|(key, _)| key).collect();
    let about = [
        "path",
        "name",
        "file",
        "line",
        "parallel_region",
        "share",
        "time_lost",
    ];
    let mut table = Table::new(about.into_iter().chain(keys.iter().map(|key| key.name())));
    for region in &regions.regions {
        let about = [
            Cell::text(&region.path),
            Cell::text(&region.name),
            Cell::text(region.file.as_deref().unwrap_or_default()),
            region.line.map(Cell::number).unwrap_or_default(),
            Cell::text(region.parallel_region.to_string()),
            exact(region.share.map(Value::Real).as_ref()),
            exact(region.time_lost.map(Value::Real).as_ref()),
        ];
        table.row(
            about
                .into_iter()
                .chain(keys.iter().map(|&key| exact(region.metrics.value(key)))),
        );
    }
    table
}

fn factors(model: Model) -> &'static [(Key, &'static str)] {
    use Key::*;
    match model {
        Model::Additive | Model::ProcessThread => &[
            (ParallelEfficiency, "Parallel"),
            (LoadBalance, "Balance"),
            (CommunicationEfficiency, "Comm."),
            (AmdahlEfficiency, "Amdahl"),
            (OpenmpRegionEfficiency, "Region"),
        ],
        Model::Multiplicative => &[
            (ParallelEfficiency, "Parallel"),
            (MpiLoadBalance, "MPI bal."),
            (MpiCommunicationEfficiency, "MPI comm."),
            (OpenmpParallelEfficiency, "OpenMP"),
        ],
        Model::Offload => &[
            (ParallelEfficiency, "Parallel"),
            (MpiLoadBalance, "MPI bal."),
            (MpiCommunicationEfficiency, "MPI comm."),
            (OpenmpParallelEfficiency, "OpenMP"),
            (DeviceOffloadEfficiency, "Offload"),
        ],
        _ => &[
            (ParallelEfficiency, "Parallel"),
            (LoadBalance, "Balance"),
            (CommunicationEfficiency, "Comm."),
        ],
    }
}

fn source(region: &RegionAssessment) -> String {
    let file = region
        .file
        .as_deref()
        .and_then(|file| file.rsplit('/').next())
        .unwrap_or_default();
    let file = shorten(file, LONGEST_NAME);
    region
        .line
        .map_or(file.to_string(), |line| format!("{file}:{line}"))
}
