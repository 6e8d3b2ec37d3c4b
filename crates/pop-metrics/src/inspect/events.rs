//! One row for each record of a trace, in order of time.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;

use compile_once::vec_of;
use otf2_lite::{Archive, Definitions, Field, MappingType, RegionRef, Value};
use prv_lite::{Labels, Record, ThreadId};
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use crate::error::{Error, ErrorKind, Result};
use crate::input::{FileKind, Input};
use crate::measurement::Loader;
use crate::warning::{Warning, WarningKind};

type Fields = Vec<(Cow<'static, str>, Json)>;

/// One record of a trace, as it is in the file. It serialises as a row of `pop-cli dump --events`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EventRow {
    /// In the trace's ticks.
    pub time: u64,
    /// From the trace's start.
    pub seconds: f64,
    /// OTF2's number, or Paraver's `application.task.thread`.
    pub location: Json,
    /// The kind of record.
    pub event: &'static str,
    /// Its values by name, with strings and regions spelled out. OTF2's attributes start with `@`.
    #[serde(serialize_with = "by_name")]
    pub fields: Vec<(Cow<'static, str>, Json)>,
}

fn by_name<S: Serializer>(fields: &Fields, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|it| (&it.0, &it.1)))
}

impl Loader {
    /// Visits the records of an input's trace within the [`window`](Self::window), until `visit`
    /// or reading fails. With [`partial`](Self::partial), it returns what the trace lacks.
    pub fn events<E: From<Error>>(
        &self,
        input: impl AsRef<Path>,
        mut visit: impl FnMut(EventRow) -> Result<(), E>,
    ) -> Result<Vec<Warning>, E> {
        let path = Input::only_trace(input)?;
        let mut reader = EventReader {
            loader: self,
            visit: &mut visit,
            ticks_per_second: 0,
            start: None,
            warnings: Vec::new(),
        };
        match FileKind::of(&path)? {
            FileKind::Paraver => {
                reader.paraver(&prv_lite::Trace::open(path).map_err(Error::from)?)?;
            }
            _ => reader.otf2(&Archive::open(path).map_err(Error::from)?)?,
        }
        Ok(reader.warnings)
    }
}

struct EventReader<'a, E> {
    loader: &'a Loader,
    visit: &'a mut dyn FnMut(EventRow) -> Result<(), E>,
    ticks_per_second: u64,
    start: Option<u64>,
    warnings: Vec<Warning>,
}

impl<E: From<Error>> EventReader<'_, E> {
    fn row(
        &mut self,
        (time, location): (u64, Json),
        event: &'static str,
        fields: impl FnOnce() -> Fields,
    ) -> Result<(), E> {
        let ticks = i128::from(time) - i128::from(*self.start.get_or_insert(time));
        let seconds = ticks as f64 / self.ticks_per_second as f64;
        if (self.loader.window.as_ref()).is_some_and(|it| seconds < it.start || seconds > it.end) {
            return Ok(());
        }
        (self.visit)(EventRow {
            time,
            seconds,
            location,
            event,
            fields: fields(),
        })
    }

    /// In a partial reading, an error that only says that events are absent becomes a warning.
    fn tolerate(&mut self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Incomplete || !self.loader.partial {
            return Err(error);
        }
        (self.warnings).push(WarningKind::Incomplete.serious(error.to_message()));
        Ok(())
    }

    fn otf2(&mut self, archive: &Archive) -> Result<(), E> {
        let definitions = archive.definitions();
        self.ticks_per_second = definitions.clock().map_or(0, |it| it.timer_resolution);
        let mut readable = Vec::new();
        for location in definitions.locations() {
            match archive.events(location.id) {
                Ok(_) => readable.push(location.id),
                Err(error) => self.tolerate(error.into())?,
            }
        }
        let mut events = archive.merged_events_of(readable).map_err(Error::from)?;
        loop {
            match events.next_record() {
                Ok(Some(record)) => {
                    let place = (record.time, record.location.0.into());
                    self.row(place, record.event.name(), || fields(&record, definitions))?;
                }
                Ok(None) => return Ok(()),
                Err(error) => self.tolerate(error.into())?,
            }
        }
    }

    fn paraver(&mut self, trace: &prv_lite::Trace) -> Result<(), E> {
        (self.ticks_per_second, self.start) = (trace.header().unit.per_second(), Some(0));
        let read = trace.for_each(|record| match self.paraver_record(record, trace.labels()) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(error),
        });
        match read {
            Ok(failure) => failure.map_or(Ok(()), Err),
            Err(error) => Ok(self.tolerate(error.into())?),
        }
    }

    fn paraver_record(&mut self, record: Record, labels: &Labels) -> Result<(), E> {
        let dotted = |id: ThreadId| json!(format!("{}.{}.{}", id.application, id.task, id.thread));
        let mut row = |time, thread, event, fields: &[(&'static str, Json)]| {
            let known = fields.iter().filter(|(_, value)| !value.is_null());
            let known = known.map(|(name, value)| ((*name).into(), value.clone()));
            self.row((time, dotted(thread)), event, || vec_of(known))
        };
        match record {
            Record::State(it) => {
                let fields = [
                    ("end", json!(it.end)),
                    ("state", json!(it.state)),
                    ("label", json!(labels.state(it.state))),
                ];
                row(it.begin, it.thread, "State", &fields)
            }
            Record::Events(it) => it.pairs.iter().try_for_each(|&(of_type, value)| {
                let fields = [
                    ("type", json!(of_type)),
                    ("value", json!(value)),
                    ("type_label", json!(labels.event_type(of_type))),
                    ("value_label", json!(labels.value(of_type, value))),
                ];
                row(it.time, it.thread, "Event", &fields)
            }),
            Record::Message(it) => {
                let fields = [
                    ("logical_send", json!(it.send.logical)),
                    ("receiver", dotted(it.receive.thread)),
                    ("logical_receive", json!(it.receive.logical)),
                    ("physical_receive", json!(it.receive.physical)),
                    ("bytes", json!(it.bytes)),
                    ("tag", json!(it.tag)),
                ];
                row(it.send.physical, it.send.thread, "Message", &fields)
            }
            _ => Ok(()),
        }
    }
}

fn fields(record: &otf2_lite::Record, definitions: &Definitions) -> Fields {
    let own = record.event.fields().into_iter();
    let own = own.map(|(name, field)| (name.into(), shown(&field, definitions)));
    let attributes = record.attributes.iter().map(|&(id, value)| {
        let name = match definitions.attribute(id) {
            Some(attribute) => format!("@{}", definitions.string(attribute.name)),
            None => format!("@{id}"),
        };
        (name.into(), shown(&Field::Value(value), definitions))
    });
    vec_of(own.chain(attributes))
}

/// Strings and regions by name, everything else by number.
fn shown(field: &Field, definitions: &Definitions) -> Json {
    match *field {
        Field::Value(Value::String(id)) => definitions.string(id).into(),
        Field::Value(Value::Reference(MappingType::REGION, id)) => {
            match definitions.region(RegionRef(id as u32)) {
                Some(region) => definitions.string(region.name).into(),
                None => id.into(),
            }
        }
        Field::Value(value @ (Value::F32(_) | Value::F64(_))) => value.as_f64().into(),
        Field::Value(value @ (Value::I8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_))) => {
            value.bits().cast_signed().into()
        }
        Field::Value(value) => value.bits().into(),
        Field::Constant(number, name) => name.map_or(number.into(), Json::from),
        Field::Text(text) => text.into(),
        Field::List(ref list) => list.iter().map(|entry| shown(entry, definitions)).collect(),
        _ => Json::Null,
    }
}

fn of_reader(is_incomplete: bool, error: pop_trace::Error) -> Error {
    let kind = if is_incomplete {
        ErrorKind::Incomplete
    } else {
        ErrorKind::Trace
    };
    Error::from(error).counted_as(kind)
}

impl From<otf2_lite::Error> for Error {
    fn from(error: otf2_lite::Error) -> Self {
        of_reader(error.is_incomplete(), error.into())
    }
}

impl From<prv_lite::Error> for Error {
    fn from(error: prv_lite::Error) -> Self {
        of_reader(error.is_incomplete(), error.into())
    }
}
