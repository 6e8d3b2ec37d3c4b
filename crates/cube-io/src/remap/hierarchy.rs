//! The built-in hierarchy: Scalasca's unique names and structure, over the classifier's sets.

use rustc_hash::FxHashSet;

use super::masks::Call;
use crate::derived::Masks;
use crate::model::{Id, Tree, push};
use crate::{DataType, Definitions, Metric, MetricId, MetricKind};

const TABLE: &str = include_str!("hierarchy.txt");

/// Only a trace analysis has one of these.
const TRACE_METRICS: [&str; 6] = [
    "mpi_latesender",
    "bytes_rcvd",
    "omp_management",
    "omp_ibarrier_wait",
    "critical_path",
    "pthread_lock_contention_mutex_lock",
];

/// What is not work when the critical path is compared with the mean of all threads.
const WAITS: &str = "mpi_finalize_wait mpi_rma_wait_at_create mpi_rma_wait_at_free mpi_barrier_wait mpi_rma_sync_late_post \
    mpi_rma_early_wait mpi_rma_wait_at_fence mpi_rma_sync_lock_competition mpi_rma_sync_wait_for_progress mpi_latesender \
    mpi_latereceiver mpi_earlyreduce mpi_earlyscan mpi_latebroadcast mpi_wait_nxn mpi_rma_comm_late_post \
    mpi_rma_comm_lock_competition mpi_rma_comm_wait_for_progress omp_management omp_ebarrier_wait omp_ibarrier_wait \
    omp_lock_contention_critical omp_lock_contention_api omp_ordered omp_idle_threads mpi_wait_probe \
    mpi_wait_nonblocking_collective mpi_wait_nxn_irregular mpi_wait_neighbourhood";

/// A line of the table.
struct Entry {
    parent: Option<MetricId>,
    name: &'static str,
    unit: &'static str,
    rule: &'static str,
    conditions: &'static str,
    title: &'static str,
    description: &'static str,
}

fn entries() -> Vec<Entry> {
    let (mut entries, mut path): (Vec<Entry>, Vec<MetricId>) = Default::default();
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let mut columns = line.split('|').map(str::trim);
        let [heading, rule, conditions, title, description] =
            std::array::from_fn(|_| columns.next().unwrap_or_default());
        path.truncate(line.len() - line.trim_start().len());
        let parent = path.last().copied();
        let (name, unit) = heading.split_once(' ').unwrap_or_else(|| {
            (
                heading,
                parent.map_or("", |parent| entries[parent.index()].unit),
            )
        });
        path.push(push(
            &mut entries,
            Entry {
                parent,
                name,
                unit,
                rule,
                conditions,
                title,
                description,
            },
        ));
    }
    entries
}

/// What decides which entries an input gets.
struct Input<'a> {
    definitions: &'a Definitions,
    calls: Vec<Call<'a>>,
    called: Vec<usize>,
    metrics: FxHashSet<&'a str>,
    from_trace: bool,
}

impl<'a> Input<'a> {
    fn new(definitions: &'a Definitions) -> Self {
        let active = definitions
            .metrics
            .iter()
            .zip(definitions.void_metrics())
            .filter(|(_, void)| !void);
        let metrics: FxHashSet<&str> = active.map(|(metric, _)| metric.name.as_str()).collect();
        let from_trace = TRACE_METRICS.iter().any(|name| metrics.contains(name));
        let creator = definitions
            .attribute("Creator")
            .and_then(|creator| creator.strip_prefix("Score-P "));
        let major_version =
            creator.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        let waits_are_messages = from_trace || major_version.is_some_and(|major| major < 6);
        let classes = definitions.regions.iter().zip(definitions.region_classes());
        let mut called: Vec<usize> = definitions
            .cnodes
            .iter()
            .map(|cnode| cnode.region.index())
            .collect();
        called.sort_unstable();
        called.dedup();
        Self {
            definitions,
            calls: classes
                .map(|(region, class)| Call {
                    region,
                    class,
                    waits_are_messages,
                })
                .collect(),
            called,
            metrics,
            from_trace,
        }
    }

    fn meets(&self, condition: &str) -> bool {
        let mut calls = self.called.iter().map(|&region| &self.calls[region]);
        match condition.split_once(':') {
            Some(("uses", paradigms)) => calls.any(|call| {
                paradigms
                    .split('/')
                    .any(|name| name.replace('_', " ") == call.region.inferred_paradigm())
            }),
            Some(("has", set)) => calls.any(|call| call.is(set)),
            Some((_, metric)) => self.metrics.contains(metric),
            None => condition == "hidden" || (condition == "trace") == self.from_trace,
        }
    }

    fn mask(&self, set: &str) -> Vec<bool> {
        let mut regions = vec![false; self.calls.len()];
        self.called
            .iter()
            .for_each(|&region| regions[region] = self.calls[region].is(set));
        self.definitions
            .cnodes
            .iter()
            .map(|cnode| regions[cnode.region.index()])
            .collect()
    }

    /// Whether there is something to show for each entry.
    fn select(&self, entries: &[Entry], tree: &Tree<MetricId>) -> Vec<bool> {
        let mut kept: Vec<bool> = Vec::new();
        for entry in entries {
            let is_available = |name| {
                self.metrics.contains(name)
                    || entries
                        .iter()
                        .zip(&kept)
                        .any(|(entry, &kept)| kept && entry.name == name)
            };
            let has_operand = match entry.rule.split_once(' ') {
                None if entry.rule == "stored" => self.metrics.contains(entry.name),
                // The byte counts come last in the table, and are always there.
                Some(("=" | "bytes_sent" | "bytes_received", _)) => true,
                Some((operand, _)) => is_available(operand),
                None => entry.unit != "sec" || self.metrics.contains("time"),
            };
            let parent_is_kept = entry.parent.is_none_or(|parent| kept[parent.index()]);
            kept.push(
                has_operand
                    && parent_is_kept
                    && entry
                        .conditions
                        .split_whitespace()
                        .all(|condition| self.meets(condition)),
            );
        }
        for (index, _) in entries
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, entry)| entry.rule == "sum")
        {
            kept[index] &= tree
                .children(Id::at(index))
                .iter()
                .any(|child| kept[child.index()]);
        }
        kept
    }
}

/// The metrics that apply to a profile, and the masks that their formulas use.
pub fn built_in(definitions: &Definitions) -> (Definitions, Masks) {
    let (input, entries) = (Input::new(definitions), entries());
    let tree = Tree::new(entries.iter().map(|entry| entry.parent));
    let kept = input.select(&entries, &tree);
    let (mut hierarchy, mut masks) = (Definitions::default(), Masks::new());
    let mut places = vec![None; entries.len()];
    for (index, entry) in entries.iter().enumerate().filter(|&(index, _)| kept[index]) {
        let data_type = if entry.unit == "sec" {
            DataType::Double
        } else {
            DataType::Int64
        };
        let mut metric = Metric::new(entry.name, data_type, entry.unit)
            .with_text(entry.title, entry.description)
            .with_parent(entry.parent.and_then(|parent| places[parent.index()]));
        metric.ghost = entry.conditions.contains("hidden");
        let children = tree
            .children(Id::at(index))
            .iter()
            .filter(|child| kept[child.index()]);
        if let Some((kind, text)) = formula(
            entry.rule,
            children.map(|child| entries[child.index()].name),
        ) {
            metric = metric.with_formula(kind, text);
        }
        masks.extend(
            entry
                .rule
                .split_once(" in ")
                .map(|(_, set)| (set.into(), input.mask(set))),
        );
        places[index] = Some(push(&mut hierarchy.metrics, metric));
    }
    (hierarchy, masks)
}

fn formula<'a>(
    rule: &'a str,
    children: impl Iterator<Item = &'a str>,
) -> Option<(MetricKind, String)> {
    let joined = |names: Vec<&str>, operator| {
        names
            .iter()
            .map(|name| format!("metric::{name}()"))
            .collect::<Vec<_>>()
            .join(operator)
    };
    let masked = |set, value| {
        (
            MetricKind::PrederivedExclusive,
            format!("${{{set}}}[${{calculation::callpath::id}}] * {value}"),
        )
    };
    Some(
        match (rule, rule.split_once(" in "), rule.strip_prefix("= ")) {
            ("stored" | "filled", ..) => return None,
            ("sum", ..) => (MetricKind::Postderived, joined(children.collect(), " + ")),
            (_, Some(("time", set)), _) => masked(
                set,
                "(metric::time(e) - metric::omp_idle_threads(e))".into(),
            ),
            (_, Some((metric, set)), _) => masked(set, format!("metric::{metric}(e)")),
            (_, _, Some(text)) => {
                let waits: String = WAITS
                    .split_whitespace()
                    .map(|name| format!(" - metric::fixed::{name}(i)"))
                    .collect();
                (
                    MetricKind::PrederivedExclusive,
                    text.replace("WITHOUT_WAITS", &waits),
                )
            }
            _ => (
                MetricKind::Postderived,
                joined(rule.split(" - ").collect(), " - "),
            ),
        },
    )
}
