//! LCPI as data, and the plan of its counter runs.

use pop_metrics::advice::Category;
use pop_metrics::{CounterPlan, Lcpi};
use pop_metrics::{Message, Remedy};

use crate::table::{Cell, Columns, Table};

/// One row for each section, with every digit.
pub fn lcpi_data(lcpi: &Lcpi) -> Table {
    let (categories, counters) = (Category::ALL, Vec::from_iter(lcpi.total.counts.keys()));
    let rows = (lcpi.baseline.as_deref().into_iter().chain([lcpi])).flat_map(|run| {
        let sections = [&run.total].into_iter().chain(&run.sections);
        sections.map(move |section| (run, section))
    });
    Columns::of(rows)
        .text("input", |(run, _)| &run.input)
        .text("section", |(_, it)| &it.name)
        .text("file", |(_, it)| it.file.as_deref().unwrap_or_default())
        .optional("line", |(_, it)| it.line)
        .number("share", |(_, it)| it.share)
        .number("seconds", |(_, it)| it.seconds)
        .each(categories.iter().map(|it| it.name()), |(_, it), at| {
            Cell::optional(it.value(categories[at]))
        })
        .each(&counters, |(_, it), at| {
            Cell::optional(it.counts.get(counters[at]))
        })
        .table()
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
