//! The global attributes under `pop::`, in which a profile keeps what only its trace could tell.
//!
//! Stored profiles depend on every spelling here.

use std::fmt::Write;
use std::sync::Arc;

use compile_once::vec_of;
use pop_feedback::{Figure, Message, Severity, Warning, WarningKind};
use serde::de::value::{Error as ParseError, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::{Definitions, Profile, SensorSum};

const TRACER: &str = "pop::tracer";
const PARTIAL: &str = "pop::partial";
const WINDOW: &str = "pop::window";
const WHOLE_RUNTIME: &str = "pop::whole_runtime";
const TRANSFERS: &str = "pop::transfers";
const SENSORS: &str = "pop::sensors";
/// Followed by the warning's number.
const WARNING: &str = "pop::warning::";

/// What the analysis of a trace notes in its profile besides values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// The tool that wrote the trace, with its version.
    pub tracer: Option<String>,
    /// Whether the run was killed, so that only a part of it is described.
    pub partial: bool,
    /// The stretch that was analysed, in words, unless that is all of the trace.
    pub window: Option<String>,
    /// The seconds of the whole run, if only a window was analysed.
    pub whole_runtime: Option<f64>,
    /// The copies between hosts and devices, by direction and then by size.
    pub transfers: Vec<TransferSum>,
    /// What the counters of nodes, devices and heaps come to.
    pub sensors: Vec<SensorSum>,
    /// What is doubtful about the trace.
    pub warnings: Vec<Warning>,
}

/// Which way a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TransferDirection {
    /// From the host to a device.
    HostToDevice,
    /// From a device to the host.
    DeviceToHost,
    /// Within a device, or to another.
    DeviceToDevice,
    /// The trace does not say which way.
    Unknown,
}

/// The copies of one direction and size class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransferSum {
    /// Which way they go.
    pub direction: TransferDirection,
    /// The least size of the class, unless the copies have no size.
    pub least_bytes: Option<u64>,
    /// How many there are.
    pub count: u64,
    /// Their bytes together, unless some copy has no size.
    pub bytes: Option<u64>,
    /// Their seconds together.
    pub time: f64,
    /// The part of `time` in which a kernel runs on the same device.
    pub during_kernels: f64,
}

impl Definitions {
    /// What the `pop::` attributes hold. One that cannot be read counts as absent.
    pub fn annotations(&self) -> Annotations {
        let transfers = self.attribute(TRANSFERS).unwrap_or_default().split(';');
        let sensors = self.attribute(SENSORS).unwrap_or_default().split(';');
        let warnings = (self.attributes.iter()).filter(|(key, _)| key.starts_with(WARNING));
        Annotations {
            tracer: self.attribute(TRACER).map(Into::into),
            partial: self.attribute(PARTIAL).is_some(),
            window: self.attribute(WINDOW).map(Into::into),
            whole_runtime: (self.attribute(WHOLE_RUNTIME).and_then(finite)).filter(|&it| it > 0.0),
            transfers: vec_of(transfers.filter_map(TransferSum::parse)),
            sensors: vec_of(sensors.filter_map(SensorSum::parse)),
            warnings: vec_of(warnings.filter_map(|it| parse_warning(&it.1))),
        }
    }

    /// Sets the annotations that `fill` gives a value, and leaves the others.
    pub fn annotate(&mut self, fill: impl FnOnce(&mut Annotations)) {
        let mut new = Annotations::default();
        fill(&mut new);
        let transfers = new.transfers.iter().map(TransferSum::text);
        let sensors = new.sensors.iter().map(SensorSum::text);
        for (key, value) in [
            (TRACER, new.tracer),
            (PARTIAL, new.partial.then(|| "true".into())),
            (WINDOW, new.window),
            (WHOLE_RUNTIME, new.whole_runtime.map(|it| it.to_string())),
            (TRANSFERS, transfers.reduce(|all, next| all + &next)),
            (SENSORS, sensors.reduce(|all, next| all + &next)),
        ] {
            if let Some(value) = value {
                self.set_attribute(key, value);
            }
        }
        for (number, warning) in new.warnings.iter().enumerate() {
            self.set_attribute(format!("{WARNING}{number}"), warning_text(warning));
        }
    }

    /// Whether Score-P wrote the trace that these definitions come from.
    pub fn is_traced_by_score_p(&self) -> bool {
        (self.attribute(TRACER)).is_some_and(|tracer| tracer.starts_with("Score-P"))
    }
}

impl Profile {
    /// The same after [`Definitions::annotate`].
    pub fn annotated(mut self, fill: impl FnOnce(&mut Annotations)) -> Self {
        Arc::make_mut(&mut self.definitions).annotate(fill);
        self
    }
}

impl TransferSum {
    fn text(&self) -> String {
        let direction = match self.direction {
            TransferDirection::HostToDevice => "host_to_device",
            TransferDirection::DeviceToHost => "device_to_host",
            TransferDirection::DeviceToDevice => "device_to_device",
            TransferDirection::Unknown => "unknown",
        };
        let class = (self.least_bytes).map_or("unknown".into(), |least| least.to_string());
        let (count, bytes) = (self.count, self.bytes.unwrap_or(0));
        let (time, hidden) = (self.time, self.during_kernels);
        format!("{direction} {class} {count} {bytes} {time} {hidden};")
    }

    fn parse(entry: &str) -> Option<Self> {
        let mut words = entry.split_whitespace();
        let direction = variant(words.next()?)?;
        let least_bytes = words.next()?.parse().ok();
        Some(Self {
            direction,
            least_bytes,
            count: words.next()?.parse().ok()?,
            bytes: least_bytes.and(Some(words.next()?.parse().ok()?)),
            time: finite(words.next()?)?,
            during_kernels: finite(words.next()?)?,
        })
    }
}

impl SensorSum {
    fn text(&self) -> String {
        let [name, unit] = [&self.name, &self.unit].map(|text| escaped(text));
        let (rank, seconds, amount, last) = (self.rank, self.seconds, self.amount, self.last);
        format!("{name},{unit},{rank},{seconds},{amount},{last};")
    }

    fn parse(entry: &str) -> Option<Self> {
        let mut fields = entry.split(',');
        Some(Self {
            name: unescaped(fields.next()?),
            unit: unescaped(fields.next()?),
            rank: fields.next()?.parse().ok()?,
            seconds: finite(fields.next()?)?,
            amount: finite(fields.next()?)?,
            last: finite(fields.next()?)?,
        })
    }
}

/// Such as `Serious Clocks,CorrectClocks,count=3,worst=0.5,region='a%20b the fact`. The remedy and
/// the figures may be missing.
fn warning_text(warning: &Warning) -> String {
    let mut text = format!("{:?} {:?}", warning.severity, warning.kind);
    if let Some(remedy) = warning.message.remedy {
        let _ = write!(text, ",{remedy:?}");
    }
    for (name, figure) in &warning.message.figures {
        let _ = match figure {
            Figure::Count(count) => write!(text, ",{name}={count}"),
            Figure::Number(number) => write!(text, ",{name}={number:?}"),
            Figure::Name(raw) => write!(text, ",{name}='{}", escaped(raw)),
        };
    }
    text + " " + &warning.message.fact
}

const ESCAPES: [(&str, &str); 4] = [("%", "%25"), (" ", "%20"), (",", "%2C"), (";", "%3B")];

fn escaped(text: &str) -> String {
    (ESCAPES.iter()).fold(text.into(), |text, (raw, code)| text.replace(raw, code))
}

fn unescaped(text: &str) -> String {
    (ESCAPES.iter()).rfold(text.into(), |text, (raw, code)| text.replace(code, raw))
}

fn parse_warning(text: &str) -> Option<Warning> {
    let (severity, rest) = text.split_once(' ')?;
    let (values, fact) = rest.split_once(' ')?;
    let (mut values, mut message) = (values.split(','), Message::from(fact));
    let kind = variant(values.next()?).unwrap_or(WarningKind::Trace);
    for value in values {
        match value.split_once('=') {
            Some((name, text)) => {
                (message.figures).extend(parse_figure(text).map(|it| (name.into(), it)))
            }
            None => message.remedy = variant(value),
        }
    }
    Some(kind.warning(variant(severity).unwrap_or(Severity::Serious), message))
}

fn parse_figure(text: &str) -> Option<Figure> {
    let Some(name) = text.strip_prefix('\'') else {
        return (text.parse().map(Figure::Count).ok()).or(text.parse().map(Figure::Number).ok());
    };
    Some(Figure::Name(unescaped(name)))
}

fn variant<'a, T: Deserialize<'a>>(name: &'a str) -> Option<T> {
    T::deserialize(StrDeserializer::<ParseError>::new(name)).ok()
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
