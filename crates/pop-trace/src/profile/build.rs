//! Puts the severities of all locations together as a profile in the flat form of `scout.cubex`.

use compile_once::{SortedMap, distinct, parallel, vec_of};
use cube_io::{
    Cnode, CnodeId, DataType, FileAmount, FileGroup, FilePart, MetricId, MetricKind, MpiKind,
    ProfileBuilder, Region, RegionClass,
};

use super::{counter_sets, files};
use crate::scan::{
    DEFINITIONS, Definition, FileKey, Metric, PathTree, Presence, Severities, Unit, combine,
};
use crate::source::{Counter, CounterMode, CounterType, Layout, RegionId};
use crate::store::NONE;

/// Bits by call path, then by location. A row of zeros is empty.
type Matrix = Vec<Vec<u64>>;

/// The severities are those of every location, in order. `optional` lists the optional analyses
/// that were done.
pub(crate) fn build_profile(
    layout: &Layout,
    tree: &PathTree,
    all_severities: &[Severities],
    optional: &[Presence],
) -> ProfileBuilder {
    let mut report = Report {
        builder: ProfileBuilder::from_definitions(layout.system.clone()),
        layout,
        tree,
        all_severities,
    };
    report.add_call_tree();
    let matrices = parallel::map(DEFINITIONS, |metric| report.matrix(metric));
    let makes_window = |&(_, region): &(_, _)| {
        layout.region(region).class() == RegionClass::Mpi(MpiKind::WindowManagement)
    };
    let has_windows = tree.paths.iter().any(makes_window);
    let has_teams = (tree.paths.iter()).any(|&(_, region)| layout.region(region).is_parallel());
    let mut ids = Vec::new();
    for (definition, matrix) in DEFINITIONS.iter().zip(matrices) {
        let is_used = matrix.iter().any(|row| !row.is_empty());
        let is_present = match definition.presence {
            Presence::Always => true,
            Presence::IfUsed => is_used,
            Presence::OneSided => (is_used || !has_windows) && optional.contains(&Presence::Waits),
            Presence::Teams => has_teams,
            other => optional.contains(&other),
        };
        let parent = definition.parent.and_then(|parent| ids[parent as usize]);
        ids.push(is_present.then(|| report.add_metric(definition, parent, matrix)));
    }
    report.add_counters();
    report.add_files();
    report.builder
}

struct Report<'a> {
    builder: ProfileBuilder,
    layout: &'a Layout,
    tree: &'a PathTree,
    all_severities: &'a [Severities],
}

impl Report<'_> {
    fn add_call_tree(&mut self) {
        let mut regions = SortedMap::new();
        let mut add = |builder: &mut ProfileBuilder, region: RegionId| {
            let new = || builder.add_region(Region::clone(&self.layout.region(region)));
            *regions.entry(region.0).or_insert_with(new)
        };
        for region in self.layout.regions.declared() {
            add(&mut self.builder, RegionId(region));
        }
        for &(parent, region) in &self.tree.paths {
            let region = add(&mut self.builder, region);
            let parent = (parent != NONE).then_some(CnodeId(parent));
            self.builder.add_cnode(Cnode::new(region, parent));
        }
    }

    /// Adds up columns, each of which has a location's values by node.
    fn sum<'c>(
        &self,
        columns: impl Iterator<Item = (usize, &'c [u64])>,
        add: impl Fn(u64, u64) -> u64,
    ) -> Matrix {
        let mut matrix = vec![Vec::new(); self.tree.paths.len()];
        for (location, column) in columns {
            for (&path, &value) in self.all_severities[location].paths.iter().zip(column) {
                if value != 0 && path != NONE {
                    let cell = self.cell(&mut matrix, path, location, 0);
                    *cell = add(*cell, value);
                }
            }
        }
        matrix
    }

    fn matrix(&self, definition: &Definition) -> Matrix {
        let add = |a: u64, b: u64| match definition.unit {
            Unit::Share => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            _ => a.wrapping_add(b),
        };
        let all = self.all_severities.iter().enumerate();
        let columns =
            all.filter_map(|(at, it)| Some((at, &it.columns.get(definition.metric as usize)?[..])));
        let mut matrix = self.sum(columns, add);
        if definition.metric == Metric::Time {
            self.include_children(&mut matrix, add);
        }
        matrix
    }

    fn cell<'m>(&self, matrix: &'m mut Matrix, path: u32, at: usize, blank: u64) -> &'m mut u64 {
        let row = &mut matrix[path as usize];
        if row.is_empty() {
            *row = vec![blank; self.all_severities.len()];
        }
        &mut row[at]
    }

    /// Makes values inclusive. The stubs already hold what lies under `TASKS`.
    fn include_children(&self, matrix: &mut Matrix, add: impl Fn(u64, u64) -> u64) {
        for (path, &(parent, region)) in self.tree.paths.iter().enumerate().rev() {
            let (above, below) = matrix.split_at_mut(path);
            if let Some(sums) = above.get_mut(parent as usize)
                && !below[0].is_empty()
                && !self.layout.region(region).is_tasks_root()
            {
                sums.resize(self.all_severities.len(), 0);
                (sums.iter_mut().zip(&below[0])).for_each(|(sum, &value)| *sum = add(*sum, value));
            }
        }
    }

    fn add_metric(&mut self, of: &Definition, parent: Option<MetricId>, rows: Matrix) -> MetricId {
        let (data_type, unit) = match of.unit {
            Unit::Ticks | Unit::Share => (DataType::Double, "sec"),
            Unit::Count => (DataType::Uint64, "occ"),
            Unit::Bytes => (DataType::Uint64, "bytes"),
        };
        let kind = match of.metric {
            Metric::Time => MetricKind::Inclusive,
            _ => MetricKind::Exclusive,
        };
        let metric = cube_io::Metric::new(of.name, data_type, unit).with_kind(kind);
        let mut metric = (metric.with_parent(parent)).with_text(of.title, of.description);
        metric.ghost = of.name.starts_with("pop_");
        let (id, layout) = (self.builder.add_metric(metric), self.layout);
        match of.unit {
            Unit::Ticks => self.set_rows(id, rows, |bits| layout.seconds(bits as i64 as f64)),
            Unit::Share => self.set_rows(id, rows, |bits| layout.seconds(f64::from_bits(bits))),
            Unit::Count | Unit::Bytes => self.set_rows(id, rows, |bits| bits),
        }
        id
    }

    fn set_rows<T: cube_io::Sample>(
        &mut self,
        id: MetricId,
        rows: Matrix,
        value: impl Fn(u64) -> T,
    ) {
        for (cnode, row) in (0..).map(CnodeId).zip(rows) {
            if !row.is_empty() {
                (self.builder).set_row(id, cnode, vec_of(row.into_iter().map(&value)));
            }
        }
    }

    fn add_files(&mut self) {
        let (layout, mut parts) = (self.layout, SortedMap::new());
        let groups = files::groups(layout, self.all_severities);
        for (location, severities) in self.all_severities.iter().enumerate() {
            for (&(key, node), amounts) in &severities.files {
                let path = *severities.paths.get(node as usize).unwrap_or(&NONE);
                let group = match key {
                    FileKey::Size(least) => Some((FileGroup::Size(least), "")),
                    FileKey::File(file) => groups.get(&file).map(|it| (it.0, it.1.as_str())),
                };
                for (amount, &value) in FileAmount::ALL.into_iter().zip(amounts) {
                    if let (Some((group, name)), true) = (group, value != 0 && path != NONE) {
                        let new = || (name, vec![Vec::new(); self.tree.paths.len()]);
                        let part = parts.entry(FilePart { group, amount }).or_insert_with(new);
                        let cell = self.cell(&mut part.1, path, location, 0);
                        *cell = cell.saturating_add(value);
                    }
                }
            }
        }
        for (part, (name, matrix)) in parts {
            let metric = match name {
                "" => part.metric(),
                name => part.metric().with_text(name, ""),
            };
            let metric = self.builder.add_metric(metric);
            match part.amount {
                FileAmount::Time => self.set_rows(metric, matrix, |it| layout.seconds(it as f64)),
                _ => self.set_rows(metric, matrix, |count| count),
            }
        }
    }

    /// Adds the counters that were read, in the order of their names.
    fn add_counters(&mut self) {
        let all = self.all_severities;
        let columns = || all.iter().flat_map(|severities| &severities.counters);
        let mut used = SortedMap::new();
        for id in distinct(columns().map(|column| column.counter)) {
            // A counter that gave nothing but zeros and impossible counts did not work.
            let mut values = (columns().filter(|it| it.counter == id)).flat_map(|it| &it.values);
            if !all.iter().any(|severities| severities.faults.has_lost(id))
                || values.any(|bits| bits.is_some_and(|bits| bits != 0))
            {
                let counter = self.layout.counters.get(id);
                let key = (counter.name.clone(), format!("{counter:?}"));
                used.insert(key, (id, counter));
            }
        }
        let add =
            |(id, counter): (u32, std::sync::Arc<Counter>)| (id, self.add_counter(id, &counter));
        let names = used.into_values().map(add).collect();
        self.add_counter_sets(&names);
    }

    fn add_counter_sets(&mut self, names: &SortedMap<u32, String>) {
        let (layout, all_severities) = (self.layout, self.all_severities);
        for (part, columns) in counter_sets::parts(layout, all_severities, names) {
            let mut matrix = self.sum(columns.into_iter(), u64::wrapping_add);
            self.include_children(&mut matrix, u64::wrapping_add);
            let metric = self.builder.add_metric(part.metric());
            match part.counter {
                Some(_) => self.set_rows(metric, matrix, |count| count),
                None => self.set_rows(metric, matrix, |bits| layout.seconds(bits as i64 as f64)),
            }
        }
    }

    /// Returns the name that it has in the profile.
    fn add_counter(&mut self, id: u32, counter: &Counter) -> String {
        let scale = f64::from(counter.base).powi(counter.exponent);
        let real = |bits: u64| match counter.value_type {
            CounterType::Unsigned => bits as f64 * scale,
            CounterType::Signed => bits as i64 as f64 * scale,
            CounterType::Real => f64::from_bits(bits) * scale,
        };
        let (data_type, kind) = match (counter.mode, counter.value_type) {
            (CounterMode::Level, _) => (DataType::MaxDouble, MetricKind::Exclusive),
            (_, CounterType::Unsigned) if scale == 1.0 => (DataType::Uint64, MetricKind::Inclusive),
            (_, CounterType::Signed) if scale == 1.0 => (DataType::Int64, MetricKind::Inclusive),
            _ => (DataType::Double, MetricKind::Inclusive),
        };
        let (value_type, blank) = match data_type {
            DataType::MaxDouble => (CounterType::Real, f64::MIN.to_bits()),
            DataType::Double => (CounterType::Real, 0),
            _ => (counter.value_type, 0),
        };
        let add = |a, b| combine(counter.mode, value_type, a, b);
        let mut matrix = vec![Vec::new(); self.tree.paths.len()];
        for (location, severities) in self.all_severities.iter().enumerate() {
            let column = severities.counters.iter().find(|it| it.counter == id);
            let values = column.iter().flat_map(|column| &column.values);
            for (&path, &bits) in severities.paths.iter().zip(values) {
                if let (Some(bits), true) = (bits, path != NONE) {
                    let is_real = value_type == CounterType::Real;
                    let cell = self.cell(&mut matrix, path, location, blank);
                    *cell = add(*cell, if is_real { real(bits).to_bits() } else { bits });
                }
            }
        }
        if kind == MetricKind::Inclusive {
            self.include_children(&mut matrix, add);
        }
        let name = self.free_name(&counter.name);
        let metric = cube_io::Metric::new(&name, data_type, &counter.unit);
        let metric = (metric.with_kind(kind)).with_text(&counter.name, &counter.description);
        let metric = self.builder.add_metric(metric);
        match value_type {
            CounterType::Real => self.set_rows(metric, matrix, f64::from_bits),
            CounterType::Signed => self.set_rows(metric, matrix, |bits| bits as i64),
            CounterType::Unsigned => self.set_rows(metric, matrix, |bits| bits),
        }
        name
    }

    /// `name`, or if a metric has that already, the first free one of `name_2`, `name_3`, ...
    fn free_name(&self, name: &str) -> String {
        let name = if name.is_empty() { "counter" } else { name };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let is_free = |name: &String| self.builder.definitions().find_metric(name).is_none();
        let mut candidates = std::iter::once(name.to_owned()).chain(numbered);
        candidates.find(is_free).unwrap_or_default()
    }
}
