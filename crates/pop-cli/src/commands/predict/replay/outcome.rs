//! The result of `replay`, as data and for reading.

use pop_metrics::predict::network::Network;
use pop_metrics::{Assessment, GOOD_EFFICIENCY, Key, Metrics, Model, Unit};
use pop_report::{Cell, Document, Table, Tone, percent, seconds, shorten};
use serde::{Serialize, Serializer};

use super::sweep::Setting;

/// The longest region name in a title.
const NAME_WIDTH: usize = 40;

#[derive(Serialize)]
pub(super) struct Study {
    schema: u32,
    input: String,
    processes: usize,
    threads: usize,
    model: Model,
    network: &'static str,
    machine: String,
    balanced: Vec<String>,
    focus: Option<String>,
    partial: bool,
    measured: Values,
    scenarios: Vec<Predicted>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Predicted {
    #[serde(rename = "parameters", serialize_with = "by_key")]
    settings: Vec<Setting>,
    /// The runtime on the same network without the changes to the program, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    unchanged_runtime: Option<f64>,
    #[serde(flatten)]
    values: Values,
}

/// The metrics that a replay predicts, which are all but those of counters.
struct Values(Vec<(Key, pop_metrics::Value)>);

fn by_key<S: Serializer>(settings: &[Setting], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(settings.iter().map(|it| (&it.key, &it.value)))
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        type Map = serde_json::Map<String, serde_json::Value>;
        let metrics = (self.0.iter()).map(|(key, it)| (key.name().into(), it.number().into()));
        let reasons =
            (self.0.iter()).filter_map(|(key, it)| Some((key.name().into(), it.reason()?.into())));
        let (metrics, reasons): (Map, Map) = (metrics.collect(), reasons.collect());
        serializer.collect_map([("metrics", metrics), ("unavailable", reasons)])
    }
}

impl Values {
    fn new(metrics: &Metrics) -> Self {
        let is_of_times = |key: Key| matches!(key.unit(), Unit::Seconds | Unit::Efficiency);
        let values = metrics.iter().filter(|(key, _)| is_of_times(*key));
        Self(values.map(|(key, value)| (key, value.clone())).collect())
    }

    fn get(&self, key: Key) -> Option<f64> {
        self.0.iter().find(|it| it.0 == key)?.1.number()
    }

    fn cell(&self, key: Key) -> Cell {
        match (self.get(key), key.unit()) {
            (None, _) => Cell::number("n/a").tone(Tone::Faint),
            (Some(time), Unit::Seconds) => Cell::number(seconds(time)),
            (Some(it), _) if it < GOOD_EFFICIENCY => Cell::number(percent(it)).tone(Tone::Poor),
            (Some(it), _) => Cell::number(percent(it)).tone(Tone::Good),
        }
    }
}

impl Predicted {
    pub fn new(settings: Vec<Setting>, metrics: &Metrics, unchanged_runtime: Option<f64>) -> Self {
        Self {
            settings,
            unchanged_runtime,
            values: Values::new(metrics),
        }
    }

    /// The share of the runtime that the changes to the program save.
    fn gain(&self) -> Option<f64> {
        let unchanged = self.unchanged_runtime.filter(|&runtime| runtime > 0.0)?;
        Some(1.0 - self.values.get(Key::Runtime)? / unchanged)
    }
}

impl Study {
    pub fn new(
        measured: Assessment,
        network: &Network,
        machine: String,
        balanced: Vec<String>,
        scenarios: Vec<Predicted>,
        warnings: Vec<String>,
    ) -> Self {
        Self {
            schema: 1,
            measured: Values::new(&measured.metrics),
            input: measured.input,
            processes: measured.processes,
            threads: measured.threads,
            model: measured.model,
            network: match network {
                Network::Measured => "measured",
                Network::Ideal => "ideal",
                _ => "model",
            },
            machine,
            balanced,
            focus: measured.focus,
            partial: measured.partial,
            scenarios,
            warnings,
        }
    }

    pub fn document(&self) -> Document {
        let mut document = Document::default();
        let partial = if self.partial { " (partial)" } else { "" };
        document.heading(format!("Replay of {}{partial}", self.input));
        let (processes, threads, model) = (self.processes, self.threads, self.model);
        document.line(format!(
            "Ranks: {processes}, threads: {threads}, model: {model}"
        ));
        (self.focus.iter()).for_each(|focus| document.line(format!("Focus: {focus}")));
        document.line(format!("Network: {}", self.machine));
        for region in &self.balanced {
            document.line(format!("Balanced: {}", shorten(region, NAME_WIDTH)));
        }
        let Some(first) = self.scenarios.first() else {
            return document;
        };
        let is_fixed = |&index: &usize| {
            let is_same = |it: &Predicted| it.settings[index].value == first.settings[index].value;
            self.scenarios.iter().all(is_same)
        };
        let (fixed, swept): (Vec<_>, Vec<_>) = (0..first.settings.len()).partition(is_fixed);
        for Setting { title, text, .. } in fixed.into_iter().map(|index| &first.settings[index]) {
            document.line(format!("{}: {text}", shorten(title, NAME_WIDTH)));
        }
        if !swept.is_empty() {
            document.table(self.sweep_table(&swept));
            return document;
        }
        document.table(self.side_by_side(first));
        if let Some((gain, unchanged)) = first.gain().zip(first.unchanged_runtime) {
            let verb = if gain < 0.0 { "adds" } else { "saves" };
            let (share, time) = (percent(gain.abs()), seconds((gain * unchanged).abs()));
            let whole = seconds(unchanged);
            document.line(format!(
                "The change {verb} {time}, which is {share} of the {whole} on this network."
            ));
        }
        document
    }

    fn side_by_side(&self, predicted: &Predicted) -> Table {
        let mut table = Table::new(["", "Measured", "Predicted"]);
        let times = [Key::Runtime, Key::IdealRuntime, Key::UsefulTime].map(|key| (0, key));
        for &(depth, key) in times.iter().chain(self.model.tree()) {
            let title = Cell::text(key.title()).indent(depth);
            table.row([title, self.measured.cell(key), predicted.values.cell(key)]);
        }
        table
    }

    fn sweep_table(&self, swept: &[usize]) -> Table {
        use Key::*;
        let columns = [
            (ParallelEfficiency, "Parallel"),
            (LoadBalance, "Balance"),
            (SerialisationEfficiency, "Serialisation"),
            (MpiSerialisationEfficiency, "Serialisation"),
            (TransferEfficiency, "Transfer"),
            (MpiTransferEfficiency, "Transfer"),
            (ThreadEfficiency, "Thread"),
            (OpenmpParallelEfficiency, "OpenMP"),
        ];
        let is_in_model = |column: &(Key, _)| self.model.tree().iter().any(|it| it.1 == column.0);
        let columns: Vec<_> = columns.into_iter().filter(is_in_model).collect();
        let first = &self.scenarios[0];
        let has_gain = first.unchanged_runtime.is_some();
        let titles = (swept.iter()).map(|&index| shorten(&first.settings[index].title, NAME_WIDTH));
        let fixed = ["Runtime"].into_iter().chain(has_gain.then_some("Gain"));
        let fixed = fixed.chain(columns.iter().map(|column| column.1));
        let mut table = Table::new(titles.chain(fixed.map(Into::into)));
        let mut add = |mut cells: Vec<Cell>, values: &Values, gain: Option<f64>| {
            cells.push(values.cell(Runtime));
            cells.extend(has_gain.then(|| Cell::number(gain.map(percent).unwrap_or_default())));
            cells.extend(columns.iter().map(|column| values.cell(column.0)));
            table.row(cells);
        };
        let mut label = vec![Cell::default(); swept.len()];
        label[0] = Cell::number("measured").tone(Tone::Strong);
        add(label, &self.measured, None);
        for scenario in &self.scenarios {
            let setting = |&index: &usize| Cell::number(&scenario.settings[index].text);
            let settings = swept.iter().map(setting).collect();
            add(settings, &scenario.values, scenario.gain());
        }
        table
    }

    /// One row per scenario, with every digit.
    pub fn data(&self) -> Table {
        let Some(first) = self.scenarios.first() else {
            return Table::default();
        };
        let keys: Vec<Key> = first.values.0.iter().map(|it| it.0).collect();
        let settings = first.settings.iter().map(|it| it.key.as_str());
        let header = ["network"].into_iter().chain(settings);
        let header = header.chain(keys.iter().map(|key| key.name()));
        let mut table = Table::new(header.chain(["unchanged_runtime", "measured_runtime"]));
        for scenario in &self.scenarios {
            let setting = |it: &Setting| match it.value.as_str() {
                Some(text) => Cell::text(text),
                None => Cell::number(&it.value),
            };
            let references = [scenario.unchanged_runtime, self.measured.get(Key::Runtime)];
            let numbers = (keys.iter().map(|&key| scenario.values.get(key))).chain(references);
            let cells = [Cell::text(self.network)].into_iter();
            let cells = cells.chain(scenario.settings.iter().map(setting));
            table.row(cells.chain(numbers.map(|it| it.map(Cell::number).unwrap_or_default())));
        }
        table
    }
}
