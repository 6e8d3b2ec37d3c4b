//! What the files of an input hold.

use pop_metrics::inspect::{Content, CubeInfo, Info, Otf2Info, ParaverInfo};

use crate::document::Document;
use crate::table::{Cell, Table};
use crate::text::{bytes, count, seconds, shorten};

const LONGEST_TEXT: usize = 80;

/// For each file its facts, and its metrics or the numbers of its events.
pub fn info(info: &Info) -> Document {
    let mut document = Document::default();
    for file in &info.files {
        let (facts, list) = match &file.content {
            Content::Cube4(profile) => cube("Cube4", profile),
            Content::Cube3(profile) => cube("CUBE3", profile),
            Content::Otf2(trace) => otf2(trace),
            Content::Paraver(trace) => paraver(trace),
        };
        let mut table = Table::default();
        for (label, fact) in facts.into_iter().filter(|it| !it.1.is_empty()) {
            table.row([Cell::text(label), text(&fact)]);
        }
        document.heading(&file.path);
        document.table(table);
        document.table_if_any(list);
    }
    document
}

/// Each with its label. An empty one gets no line.
type Facts = Vec<(&'static str, String)>;

fn text(text: &str) -> Cell {
    Cell::text(shorten(text, LONGEST_TEXT))
}

fn number(number: usize) -> String {
    count(number as u64)
}

fn if_any(amount: usize) -> String {
    String::from_iter((amount > 0).then(|| number(amount)))
}

fn cube(format: &str, profile: &CubeInfo) -> (Facts, Table) {
    let facts = vec![
        ("Format", format.into()),
        ("Creator", profile.creator.clone().unwrap_or_default()),
        ("Size", bytes(profile.size)),
        ("Processes", number(profile.processes)),
        ("Threads", number(profile.threads)),
        ("Accelerator streams", if_any(profile.accelerator_streams)),
        ("Metric locations", if_any(profile.metric_locations)),
        ("Regions", number(profile.regions)),
        ("Call paths", number(profile.call_paths)),
        ("Topologies", if_any(profile.topologies)),
        ("Attachments", profile.attachments.join(", ")),
    ];
    let mut list = Table::new(["Metric", "Unit", "Kind", "Type", "Display name"]);
    for it in &profile.metrics {
        let rest = [&it.unit, &it.kind, &it.data_type, &it.display_name].map(|it| text(it));
        list.row([text(&it.metric).indent(it.depth)].into_iter().chain(rest));
    }
    (facts, list)
}

fn otf2(trace: &Otf2Info) -> (Facts, Table) {
    let facts = vec![
        ("Format", "OTF2".into()),
        ("Version", trace.version.clone()),
        ("Creator", trace.creator.clone().unwrap_or_default()),
        ("Machine", trace.machine.clone().unwrap_or_default()),
        ("Description", trace.description.clone().unwrap_or_default()),
        ("Size", bytes(trace.size)),
        ("Duration", trace.duration.map_or("unknown".into(), seconds)),
        ("Ticks per second", count(trace.ticks_per_second)),
        ("Processes", number(trace.processes)),
        ("Threads", number(trace.threads)),
        ("Accelerator streams", if_any(trace.accelerator_streams)),
        ("Metric locations", if_any(trace.metric_locations)),
        ("Regions", number(trace.regions)),
        ("Communicators", number(trace.communicators)),
        ("Counters", trace.counters.join(", ")),
        ("Events", count(trace.events)),
        ("Unknown records", if_any(trace.unknown_records as usize)),
        ("Marker records", if_any(trace.marker_records)),
    ];
    let mut list = Table::new(["Event", "Count"]);
    for it in &trace.event_counts {
        list.row([text(it.event), Cell::number(count(it.count))]);
    }
    (facts, list)
}

fn paraver(trace: &ParaverInfo) -> (Facts, Table) {
    let cut = (trace.cut).map(|[from, to]| format!("from {from} s to {to} s of a longer trace"));
    let facts = vec![
        ("Format", "Paraver".into()),
        ("Date", trace.date.clone().unwrap_or_default()),
        ("Size", bytes(trace.size)),
        ("Duration", seconds(trace.duration)),
        ("Cut", cut.unwrap_or_default()),
        ("Applications", number(trace.applications)),
        ("Processes", number(trace.processes)),
        ("Threads", number(trace.threads)),
        ("Communicators", number(trace.communicators)),
        ("States", count(trace.states)),
        ("Events", count(trace.events)),
        ("Messages", count(trace.messages)),
    ];
    let mut list = Table::new(["Event", "Count", "Label"]);
    for it in &trace.event_counts {
        let label = text(it.label.as_deref().unwrap_or_default());
        list.row([text(&it.event), Cell::number(count(it.count)), label]);
    }
    (facts, list)
}
