//! LCPI as data, and the plan of its counter runs.

use pop_metrics::advice::Category;
use pop_metrics::{CounterPlan, Lcpi};
use pop_metrics::{Message, Remedy};

use crate::table::{Cell, Table};

/// One row for each section, with every digit.
pub fn lcpi_data(lcpi: &Lcpi) -> Table {
    let about = ["input", "section", "file", "line", "share", "seconds"];
    let counters: Vec<&String> = lcpi.total.counts.keys().collect();
    let names = about
        .into_iter()
        .chain(Category::ALL.iter().map(|category| category.name()));
    let mut table = Table::new(
        names
            .map(String::from)
            .chain(counters.iter().map(|&name| name.clone())),
    );
    let number = |value: Option<f64>| value.map(Cell::number).unwrap_or_default();
    for run in lcpi.baseline.as_deref().into_iter().chain([lcpi]) {
        for section in [&run.total].into_iter().chain(&run.sections) {
            let about = [
                Cell::text(&run.input),
                Cell::text(&section.name),
                Cell::text(section.file.as_deref().unwrap_or_default()),
                number(section.line.map(f64::from)),
                Cell::number(section.share),
                Cell::number(section.seconds),
            ];
            let values = Category::ALL
                .iter()
                .map(|&category| section.value(category));
            let counts = counters
                .iter()
                .map(|&name| section.counts.get(name).copied());
            table.row(about.into_iter().chain(values.chain(counts).map(number)));
        }
    }
    table
}

/// The settings of each run, as lines for a shell or for `extrae.xml`.
pub fn counter_plan(plan: &CounterPlan) -> String {
    if plan.runs.is_empty() {
        return "# Every category has its counters: no further run is needed.\n".into();
    }
    let sets = plan.runs.iter().filter_map(|run| run.extrae_set.as_deref());
    let sets: String = sets.map(|set| format!("{set}\n")).collect();
    if !sets.is_empty() {
        return format!(
            "<!-- Put these sets into <counters><cpu> of extrae.xml, and trace once with each. -->\n{sets}"
        );
    }
    let start = Message::from("Run the same job once with each of these settings")
        .remedy(Remedy::MergeCounterRuns);
    let mut text = format!(
        "# {start}.\n\
         # `papi_avail` lists what the processor can count, and `papi_event_chooser` what fits into one run.\n",
    );
    for (number, run) in (1..).zip(&plan.runs) {
        text += &format!("\n# Run {number} of {}\n", plan.runs.len());
        run.settings
            .iter()
            .for_each(|setting| text += &format!("export {setting}\n"));
    }
    text
}
