//! The call paths of a run, ranked by the time that they lose.

use compile_once::vec_of;
use pop_metrics::regions::{RegionAssessment, Regions};
use pop_metrics::{Key, Model};

use crate::document::{Document, Role};
use crate::table::{Cell, Columns, Table};
use crate::text::{call_path, percent, seconds, shorten};
use crate::views::values::{Footnotes, exact};

const LONGEST_NAME: usize = 44;

/// A row for each call path, with its runtime, its loss and the main factors of the model.
pub fn regions(regions: &Regions) -> Document {
    let run = &regions.run;
    let mut document = Document::headed(format!(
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
    let mut table = Table::new(["Lost", "Runtime", "Share"])
        .and(titles)
        .and(["Call path", "Source"]);
    let mut footnotes = Footnotes::default();
    for region in &regions.regions {
        let mut metric = |key| footnotes.cell(key, region.metrics.value(key));
        let lost = region.time_lost.map(|it| seconds((it * 1e9).round() / 1e9));
        table.row([
            Cell::number(lost.unwrap_or("n/a".into())),
            metric(Key::Runtime),
            Cell::number(region.share.map_or("n/a".into(), percent)),
        ]);
        table.append(columns.iter().map(|&(key, _)| metric(key)));
        let path = call_path(&region.path, &region.readable_name, LONGEST_NAME);
        table.append([path, source(region)].map(Cell::text));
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
    let keys = vec_of(regions.run.metrics.iter().map(|(key, _)| key));
    Columns::of(&regions.regions)
        .text("path", |it| &it.path)
        .text("name", |it| &it.name)
        .text("file", |it| it.file.as_deref().unwrap_or_default())
        .optional("line", |it| it.line)
        .text("parallel_region", |it| it.parallel_region.to_string())
        .optional("share", |it| it.share)
        .optional("time_lost", |it| it.time_lost)
        .each(keys.iter().map(|key| key.name()), |it, at| {
            exact(it.metrics.value(keys[at]))
        })
        .table()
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
    let file = region.file.as_deref().unwrap_or_default();
    let file = shorten(file.rsplit('/').next().unwrap_or(file), LONGEST_NAME);
    let line = region.line.map(|line| format!(":{line}"));
    format!("{file}{}", line.unwrap_or_default())
}
