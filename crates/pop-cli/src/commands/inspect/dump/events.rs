//! One row for each record of a trace, in order of time.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use otf2_lite::{Archive, Definitions, Field, MappingType, RegionRef, Value};
use pop_metrics::Loader;
use pop_metrics::input::FileKind;
use prv_lite::{Labels, Record, ThreadId};
use serde_json::{Value as Json, json};

use super::rows::{Format, Rows};
use crate::Context;

const COLUMNS: [&str; 5] = ["time", "seconds", "location", "event", "fields"];

type Fields = Vec<(String, Json)>;

struct Printer<'a> {
    rows: Rows<'a>,
    window: Range<f64>,
    ticks_per_second: u64,
    start: Option<u64>,
}

impl Printer<'_> {
    fn print(
        &mut self,
        time: u64,
        location: &str,
        event: &str,
        fields: impl FnOnce() -> Fields,
    ) -> std::io::Result<()> {
        let ticks = i128::from(time) - i128::from(*self.start.get_or_insert(time));
        let seconds = ticks as f64 / self.ticks_per_second as f64;
        if seconds < self.window.start || seconds > self.window.end {
            return Ok(());
        }
        let (event, fields) = (self.rows.text(event), self.rows.object(fields()));
        let seconds = self.rows.number(&seconds, seconds.is_finite());
        self.rows.row(&[&time, seconds, &location, &event, &fields])
    }
}

pub(super) fn print(
    context: &Context,
    path: &Path,
    format: Format,
    options: &Loader,
) -> anyhow::Result<()> {
    // With --partial, an error that only says that events are absent becomes a warning.
    let tolerate =
        |is_incomplete: bool, error: anyhow::Error| match is_incomplete && options.partial {
            true => {
                context.warn(error);
                Ok(())
            }
            false => Err(error),
        };
    context.stream(|out| {
        let mut printer = Printer {
            rows: Rows::new(out, format, &COLUMNS),
            window: options
                .window
                .clone()
                .unwrap_or(f64::NEG_INFINITY..f64::INFINITY),
            ticks_per_second: 0,
            start: None,
        };
        match FileKind::of(path)? {
            FileKind::Paraver => paraver(&prv_lite::Trace::open(path)?, &mut printer, tolerate)?,
            _ => otf2(&Archive::open(path)?, &mut printer, tolerate)?,
        }
        Ok(printer.rows.finish()?)
    })
}

fn otf2(
    archive: &Archive,
    printer: &mut Printer,
    tolerate: impl Fn(bool, anyhow::Error) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let definitions = archive.definitions();
    printer.ticks_per_second = definitions
        .clock()
        .map_or(0, |clock| clock.timer_resolution);
    let mut readable = Vec::new();
    for location in definitions.locations() {
        match archive.events(location.id) {
            Ok(_) => readable.push(location.id),
            Err(error) => tolerate(error.is_incomplete(), error.into())?,
        }
    }
    let mut events = archive.merged_events_of(readable)?;
    loop {
        match events.next_record() {
            Ok(Some(record)) => printer.print(
                record.time,
                &record.location.to_string(),
                record.event.name(),
                || {
                    let fields = record.event.fields().into_iter();
                    let fields =
                        fields.map(|(name, field)| (name.into(), shown(&field, definitions)));
                    let attributes = record.attributes.iter().map(|&(id, value)| {
                        let name = definitions
                            .attribute(id)
                            .map(|it| definitions.string(it.name));
                        let name = name.map_or_else(|| format!("@{id}"), |name| format!("@{name}"));
                        (name, shown(&Field::Value(value), definitions))
                    });
                    fields.chain(attributes).collect()
                },
            )?,
            Ok(None) => return Ok(()),
            Err(error) => tolerate(error.is_incomplete(), error.into())?,
        }
    }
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

fn paraver(
    trace: &prv_lite::Trace,
    printer: &mut Printer,
    tolerate: impl Fn(bool, anyhow::Error) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    (printer.ticks_per_second, printer.start) = (trace.header().unit.per_second(), Some(0));
    let read = trace.for_each(
        |record| match paraver_record(record, trace.labels(), printer) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(error),
        },
    );
    match read {
        Ok(failure) => Ok(failure.map_or(Ok(()), Err)?),
        Err(error) => tolerate(error.is_incomplete(), error.into()),
    }
}

fn paraver_record(record: Record, labels: &Labels, printer: &mut Printer) -> std::io::Result<()> {
    let dotted = |id: ThreadId| format!("{}.{}.{}", id.application, id.task, id.thread);
    let mut print = |time, thread, event, fields: &[(&str, Json)]| {
        let known = fields.iter().filter(|(_, value)| !value.is_null());
        let location = printer.rows.text(&dotted(thread));
        printer.print(time, &location, event, || {
            known
                .map(|(name, value)| (name.to_string(), value.clone()))
                .collect()
        })
    };
    match record {
        Record::State(it) => {
            let fields = [
                ("end", json!(it.end)),
                ("state", json!(it.state)),
                ("label", json!(labels.state(it.state))),
            ];
            print(it.begin, it.thread, "State", &fields)
        }
        Record::Events(it) => it.pairs.iter().try_for_each(|&(of_type, value)| {
            let fields = [
                ("type", json!(of_type)),
                ("value", json!(value)),
                ("type_label", json!(labels.event_type(of_type))),
                ("value_label", json!(labels.value(of_type, value))),
            ];
            print(it.time, it.thread, "Event", &fields)
        }),
        Record::Message(it) => {
            let fields = [
                ("logical_send", json!(it.send.logical)),
                ("receiver", json!(dotted(it.receive.thread))),
                ("logical_receive", json!(it.receive.logical)),
                ("physical_receive", json!(it.receive.physical)),
                ("bytes", json!(it.bytes)),
                ("tag", json!(it.tag)),
            ];
            print(it.send.physical, it.send.thread, "Message", &fields)
        }
        _ => Ok(()),
    }
}
