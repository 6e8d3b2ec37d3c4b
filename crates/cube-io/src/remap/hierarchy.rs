//! The built-in hierarchy: Scalasca's unique names and structure, over the classifier's sets.

use compile_once::{distinct, vec_of};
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
        let inherited = parent.map_or("", |parent| entries[parent.index()].unit);
        let (name, unit) = heading.split_once(' ').unwrap_or((heading, inherited));
        let entry = Entry {
            parent,
            name,
            unit,
            rule,
            conditions,
            title,
            description,
        };
        path.push(push(&mut entries, entry));
    }
    entries
}

/// What decides which entries an input gets.
struct Input<'a> {
    definitions: &'a Definitions,
    calls: Vec<Call<'a>>,
    /// The regions that have a call path.
    called: Vec<usize>,
    metrics: FxHashSet<&'a str>,
    from_trace: bool,
}

impl<'a> Input<'a> {
    fn new(definitions: &'a Definitions) -> Self {
        let void = definitions.void_metrics();
        let active = definitions.metric_ids().filter(|id| !void[id.index()]);
        let metrics: FxHashSet<&str> = active.map(|id| definitions[id].name.as_str()).collect();
        let from_trace = TRACE_METRICS.iter().any(|name| metrics.contains(name));
        let creator = definitions.attribute("Creator").unwrap_or_default();
        let version = creator.strip_prefix("Score-P ");
        let major = version.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        let waits_are_messages = from_trace || major.is_some_and(|major| major < 6);
        let classes = definitions.regions.iter().zip(definitions.region_classes());
        let calls = classes.map(|(region, class)| Call {
            region,
            class,
            waits_are_messages,
        });
        Self {
            definitions,
            calls: vec_of(calls),
            called: distinct(definitions.cnodes.iter().map(|it| it.region.index())),
            metrics,
            from_trace,
        }
    }

    fn meets(&self, condition: &str) -> bool {
        let mut calls = self.called.iter().map(|&region| &self.calls[region]);
        match condition.split_once(':') {
            Some(("uses", paradigms)) => {
                let names = paradigms.replace('_', " ");
                calls.any(|call| {
                    names
                        .split('/')
                        .any(|it| it == call.region.inferred_paradigm())
                })
            }
            Some(("has", set)) => calls.any(|call| call.is(set)),
            Some((_, metric)) => self.metrics.contains(metric),
            None => condition == "hidden" || (condition == "trace") == self.from_trace,
        }
    }

    fn mask(&self, set: &str) -> Vec<bool> {
        let mut regions = vec![false; self.calls.len()];
        for &region in &self.called {
            regions[region] = self.calls[region].is(set);
        }
        let cnodes = self.definitions.cnodes.iter();
        vec_of(cnodes.map(|cnode| regions[cnode.region.index()]))
    }

    /// Whether there is something to show for each entry.
    fn select(&self, entries: &[Entry], tree: &Tree<MetricId>) -> Vec<bool> {
        let mut kept: Vec<bool> = Vec::new();
        for entry in entries {
            let is_available = |name| {
                let mut earlier = entries.iter().zip(&kept);
                self.metrics.contains(name) || earlier.any(|(it, &kept)| kept && it.name == name)
            };
            let has_operand = match entry.rule.split_once(' ') {
                None if entry.rule == "stored" => self.metrics.contains(entry.name),
                // The byte counts come last in the table, and are always there.
                Some(("=" | "bytes_sent" | "bytes_received", _)) => true,
                Some((operand, _)) => is_available(operand),
                None => entry.unit != "sec" || self.metrics.contains("time"),
            };
            let parent_is_kept = entry.parent.is_none_or(|parent| kept[parent.index()]);
            let mut conditions = entry.conditions.split_whitespace();
            kept.push(has_operand && parent_is_kept && conditions.all(|it| self.meets(it)));
        }
        for index in (0..entries.len())
            .rev()
            .filter(|&it| entries[it].rule == "sum")
        {
            let children = tree.children(Id::at(index));
            kept[index] &= children.iter().any(|child| kept[child.index()]);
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
        let children = tree.children(Id::at(index)).iter().map(|it| it.index());
        let names = children.filter(|&it| kept[it]).map(|it| entries[it].name);
        if let Some((kind, text)) = formula(entry.rule, vec_of(names)) {
            metric = metric.with_formula(kind, text);
        }
        if let Some((_, set)) = entry.rule.split_once(" in ") {
            masks.push((set.into(), input.mask(set)));
        }
        places[index] = Some(push(&mut hierarchy.metrics, metric));
    }
    (hierarchy, masks)
}

fn formula(rule: &str, children: Vec<&str>) -> Option<(MetricKind, String)> {
    use MetricKind::{Postderived, PrederivedExclusive};
    let joined = |names: Vec<&str>, operator| {
        vec_of(names.iter().map(|name| format!("metric::{name}()"))).join(operator)
    };
    Some(if matches!(rule, "stored" | "filled") {
        return None;
    } else if rule == "sum" {
        (Postderived, joined(children, " + "))
    } else if let Some((metric, set)) = rule.split_once(" in ") {
        let value = match metric {
            "time" => "(metric::time(e) - metric::omp_idle_threads(e))".into(),
            _ => format!("metric::{metric}(e)"),
        };
        let masked = format!("${{{set}}}[${{calculation::callpath::id}}] * {value}");
        (PrederivedExclusive, masked)
    } else if let Some(text) = rule.strip_prefix("= ") {
        let without = |name| format!(" - metric::fixed::{name}(i)");
        let waits: String = WAITS.split_whitespace().map(without).collect();
        (PrederivedExclusive, text.replace("WITHOUT_WAITS", &waits))
    } else {
        (Postderived, joined(rule.split(" - ").collect(), " - "))
    })
}
