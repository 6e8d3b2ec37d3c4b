//! The measured run beside the predicted ones.

use compile_once::vec_of;
use pop_feedback::numbers::{Rounding, duration, significant};
use pop_metrics::predict::{Amount, Parameter, Predicted, Replay};
use pop_metrics::{GOOD_EFFICIENCY, Key, Metrics, Unit};

use crate::document::Document;
use crate::table::{Cell, Table, Tone};
use crate::text::{bytes, percent, seconds, shorten};

/// The longest region name in a title.
const NAME_WIDTH: usize = 40;

/// One scenario beside the measured run, or a row for each of a sweep.
pub fn replay(replay: &Replay) -> Document {
    let mut document = Document::default().with_data(data(replay));
    let partial = if replay.partial { " (partial)" } else { "" };
    document.heading(format!("Replay of {}{partial}", replay.input));
    let (processes, threads, model) = (replay.processes, replay.threads, replay.model);
    document.line(format!(
        "Ranks: {processes}, threads: {threads}, model: {model}"
    ));
    (replay.focus.iter()).for_each(|focus| document.line(format!("Focus: {focus}")));
    document.line(format!("Network: {}", replay.machine));
    for region in &replay.balanced {
        document.line(format!("Balanced: {}", shorten(region, NAME_WIDTH)));
    }
    let Some(first) = replay.scenarios.first() else {
        return document;
    };
    let mut swept = Vec::new();
    for (index, setting) in first.parameters.iter().enumerate() {
        match (replay.scenarios.iter()).all(|it| it.parameters[index] == *setting) {
            true => document.line(format!("{}: {}", title(&setting.0), shown(setting.1))),
            false => swept.push(index),
        }
    }
    if !swept.is_empty() {
        document.table(sweep(replay, first, &swept));
        return document;
    }
    let mut table = Table::new(["", "Measured", "Predicted"]);
    let times = [Key::Runtime, Key::IdealRuntime, Key::UsefulTime].map(|key| (0, key));
    for &(depth, key) in times.iter().chain(model.tree()) {
        let [before, after] = [&replay.measured, &first.metrics].map(|it| cell(it, key));
        table.row([Cell::text(key.title()).indent(depth), before, after]);
    }
    document.table(table);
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

/// `swept` are the places of the parameters that have several values.
fn sweep(replay: &Replay, first: &Predicted, swept: &[usize]) -> Table {
    use Key::*;
    let mut columns = vec![
        (ParallelEfficiency, "Parallel"),
        (LoadBalance, "Balance"),
        (SerialisationEfficiency, "Serialisation"),
        (MpiSerialisationEfficiency, "Serialisation"),
        (TransferEfficiency, "Transfer"),
        (MpiTransferEfficiency, "Transfer"),
        (ThreadEfficiency, "Thread"),
        (OpenmpParallelEfficiency, "OpenMP"),
    ];
    columns.retain(|column| replay.model.tree().iter().any(|it| it.1 == column.0));
    let has_gain = first.unchanged_runtime.is_some();
    let titles = swept.iter().map(|&index| title(&first.parameters[index].0));
    let fixed = ["Runtime"].into_iter().chain(has_gain.then_some("Gain"));
    let fixed = fixed.chain(columns.iter().map(|column| column.1));
    let mut table = Table::new(titles.chain(fixed.map(Into::into)));
    let mut add = |mut cells: Vec<Cell>, metrics: &Metrics, gain: Option<f64>| {
        cells.push(cell(metrics, Runtime));
        cells.extend(has_gain.then(|| Cell::number(gain.map(percent).unwrap_or_default())));
        cells.extend(columns.iter().map(|column| cell(metrics, column.0)));
        table.row(cells);
    };
    let mut label = vec![Cell::default(); swept.len()];
    label[0] = Cell::number("measured").tone(Tone::Strong);
    add(label, &replay.measured, None);
    for it in &replay.scenarios {
        let amount = |&index: &usize| Cell::number(shown(it.parameters[index].1));
        add(vec_of(swept.iter().map(amount)), &it.metrics, it.gain());
    }
    table
}

/// One row per scenario, with every digit.
fn data(replay: &Replay) -> Table {
    let Some(first) = replay.scenarios.first() else {
        return Table::default();
    };
    let keys = vec_of(first.metrics.iter().map(|it| it.0));
    let mut header = vec!["network".to_owned()];
    header.extend(first.parameters.iter().map(|it| it.0.key()));
    header.extend(keys.iter().map(|key| key.name().into()));
    header.extend(["unchanged_runtime", "measured_runtime"].map(Into::into));
    let mut table = Table::new(header);
    for scenario in &replay.scenarios {
        let mut cells = vec![Cell::text(replay.network.name())];
        let amounts = scenario.parameters.iter().map(|it| serde_json::json!(it.1));
        cells.extend(amounts.map(|it| it.as_str().map_or(Cell::number(&it), Cell::text)));
        let numbers = keys.iter().map(|&key| scenario.metrics.get(key));
        let runtimes = [
            scenario.unchanged_runtime,
            replay.measured.get(Key::Runtime),
        ];
        cells.extend((numbers.chain(runtimes)).map(Cell::optional));
        table.row(cells);
    }
    table
}

fn cell(metrics: &Metrics, key: Key) -> Cell {
    match (metrics.get(key), key.unit()) {
        (None, _) => Cell::number("n/a").tone(Tone::Faint),
        (Some(time), Unit::Seconds) => Cell::number(seconds(time)),
        (Some(it), _) => Cell::number(percent(it)).tone(Tone::rating(Some(it), GOOD_EFFICIENCY)),
    }
}

fn title(parameter: &Parameter) -> String {
    match (parameter, parameter.key()) {
        (Parameter::CpuSpeed, _) => "CPU speed".into(),
        (Parameter::Speedup(region), _) => {
            shorten(&format!("Speed of {region}"), NAME_WIDTH).into()
        }
        (_, key) => key[..1].to_uppercase() + &key[1..].replace('_', " "),
    }
}

/// An amount as one would type it.
fn shown(amount: Amount) -> String {
    match amount {
        Amount::Seconds(time) => duration(time, Rounding::Trimmed),
        Amount::BytesPerSecond(rate) => bandwidth(rate),
        Amount::Factor(factor) => format!("{factor}x"),
        Amount::Bytes(size) => bytes(size),
        Amount::Count(count) => count.to_string(),
        Amount::InOut(input, output) => format!("{input}:{output}"),
        Amount::Unlimited => "unlimited".into(),
    }
}

/// In decimal units, as a network's data sheet has it.
fn bandwidth(rate: f64) -> String {
    let units = ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"];
    let power = (((rate * 1.000_001).log10() / 3.0) as usize).min(units.len() - 1);
    format!(
        "{} {}",
        significant(rate / 1e3_f64.powi(power as i32)),
        units[power]
    )
}
