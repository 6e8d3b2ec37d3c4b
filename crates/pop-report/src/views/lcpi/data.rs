//! LCPI as data, and the plan of its counter runs.

use compile_once::vec_of;
use pop_metrics::advice::{Category, CounterRun};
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
    let is_xml = (plan
        .runs
        .iter()
        .chain(plan.memory_runs.iter().map(|it| &it.run)))
    .any(|run| run.extrae_set.is_some());
    let comment = |words: &str| match is_xml {
        true => format!("<!-- {words} -->\n"),
        false => format!("# {words}\n"),
    };
    let settings = |run: &CounterRun| -> String {
        let exports = run
            .settings
            .iter()
            .map(|setting| format!("export {setting}\n"));
        exports
            .chain(run.extrae_set.iter().map(|set| format!("{set}\n")))
            .collect()
    };
    let start = Message::from("Run the same job once with each of these settings")
        .remedy(Remedy::MergeCounterRuns);
    let mut text = match (plan.runs.is_empty(), is_xml) {
        (true, _) => comment("Every category has its counters: LCPI needs no further run."),
        (_, true) => {
            comment("Put these sets into <counters><cpu> of extrae.xml, and trace once with each.")
        }
        _ => {
            comment(&format!("{start}."))
                + &comment(
                    "`papi_avail` lists what the processor can count, and `papi_event_chooser` what fits into one run.",
                )
        }
    };
    for (number, run) in (1..).zip(&plan.runs) {
        if !is_xml {
            text += &format!("\n# Run {number} of {}\n", plan.runs.len());
        }
        text += &settings(run);
    }
    for memory in &plan.memory_runs {
        let metrics = vec_of(memory.metrics.iter().map(|key| key.title_in_a_sentence()));
        let processor = memory
            .processor
            .as_ref()
            .map(|name| format!(", only on {name}"));
        let (metrics, processor) = (metrics.join(" and "), processor.unwrap_or_default());
        text += &format!(
            "\n{}",
            comment(&format!("Why is the IPC low? For {metrics}{processor}"))
        );
        text += &settings(&memory.run);
    }
    if !plan.memory_runs.is_empty() {
        text += "\n";
        text += &comment(
            "PAPI_L3_TCM gives a lower estimate of the memory bandwidth. For all of it, count every memory controller's",
        );
        text += &comment(match is_xml {
            true => "reads and writes (UNC_M_CAS_COUNT:RD and :WR on Intel) in <counters><uncore>.",
            false => {
                "reads and writes (UNC_M_CAS_COUNT:RD and :WR on Intel) with SCOREP_METRIC_PAPI_PER_PROCESS."
            }
        });
    }
    text
}
