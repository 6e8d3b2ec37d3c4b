//! Chrome's trace event JSON: a slice for each visit, and a flow for each message.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use compile_once::vec_of;
use serde_json::json;
use whole_file::NewFile;

use super::recording::{Recorded, Recording, Track};
use crate::source::Direction;
use crate::{Error, Result};

pub(super) fn write(recording: &Recording, path: &Path) -> Result<()> {
    let failed = |error| Error::io(path, error);
    let file = NewFile::create(path).map_err(failed)?;
    let names = recording.regions.iter().map(|(region, _)| {
        let (name, paradigm) = (json!(region.name), json!(region.paradigm));
        format!(r#""name":{name},"cat":{paradigm}"#)
    });
    let mut first_flows = vec![1];
    for track in &recording.tracks {
        first_flows.push(first_flows[first_flows.len() - 1] + track.exchanges.len() as u64);
    }
    let mut writer = Writer {
        recording,
        names: vec_of(names),
        first_flows,
        out: BufWriter::with_capacity(1 << 18, file.as_file()),
    };
    writer.start().map_err(failed)?;
    for (number, track) in recording.tracks.iter().enumerate() {
        writer.track(number, track).map_err(failed)?;
        recording.report(number + 1)?;
    }
    writer.finish().map_err(failed)?;
    file.commit().map_err(failed)
}

struct Writer<'a> {
    recording: &'a Recording<'a>,
    /// For each region, its fields as JSON.
    names: Vec<String>,
    /// A flow's id is its sender's first id plus the index of the send.
    first_flows: Vec<u64>,
    out: BufWriter<&'a File>,
}

impl Writer<'_> {
    fn start(&mut self) -> io::Result<()> {
        let layout = self.recording.layout;
        self.out
            .write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
        for (index, &process) in self.recording.selection.processes.iter().enumerate() {
            let name = &layout.system[layout.system[layout.master_of(process)].group].name;
            let entry = json!({"ph": "M", "pid": process.0, "name": "process_name", "args": {"name": name}});
            write!(self.out, "{}\n{entry}", if index > 0 { "," } else { "" })?;
        }
        Ok(())
    }

    fn track(&mut self, number: usize, track: &Track) -> io::Result<()> {
        let (recording, layout) = (self.recording, self.recording.layout);
        // Viewers want thread ids that differ between processes too.
        let (pid, tid) = (layout.process_of(track.location).0, track.location.0);
        let name = &layout.system[track.location].name;
        let entry = json!({"ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": {"name": name}});
        write!(self.out, ",\n{entry}")?;
        let place = format!(",\n{{\"pid\":{pid},\"tid\":{tid},\"ts\":");
        let mut copies_begun = vec![0; track.copies.len()];
        for (mut time, step) in track.steps() {
            let flow;
            let (phase, fields) = match step {
                Recorded::Enter(region) => ("B", &self.names[recording.region_number(region)]),
                Recorded::Leave(region) => ("E", &self.names[recording.region_number(region)]),
                Recorded::Send(index) | Recorded::Receive(index) => {
                    let Some((message, partner)) = track.message(index) else {
                        continue;
                    };
                    let (phase, (sender, send)) = match step {
                        Recorded::Send(_) => ("s", (number as u32, index)),
                        _ => ("f", partner),
                    };
                    let id = self.first_flows[sender as usize] + u64::from(send);
                    flow = format!(
                        r#""name":"message","cat":"mpi","id":{id},"bp":"e","args":{{"bytes":{},"tag":{}}}"#,
                        message.bytes, message.tag
                    );
                    (phase, &flow)
                }
                Recorded::BeginCopy(index) => {
                    copies_begun[index as usize] = time;
                    continue;
                }
                // A slice with a length of its own, as a copy need not nest with the regions.
                Recorded::EndCopy(index) => {
                    let begin = copies_begun[index as usize];
                    let length = recording.nanoseconds(time) - recording.nanoseconds(begin);
                    let copy = track.copies[index as usize];
                    let name = match copy.direction {
                        Some(Direction::ToDevice) => "Copy to device",
                        Some(Direction::ToHost) => "Copy to host",
                        Some(Direction::BetweenDevices) => "Copy between devices",
                        None => "Copy",
                    };
                    let (micros, nanos, bytes) = (length / 1000, length % 1000, copy.bytes);
                    flow = format!(
                        r#""name":"{name}","cat":"copy","dur":{micros}.{nanos:03},"args":{{"bytes":{bytes}}}"#
                    );
                    time = begin;
                    ("X", &flow)
                }
                _ => continue,
            };
            let time = recording.nanoseconds(time);
            let (micros, nanos) = (time / 1000, time % 1000);
            write!(
                self.out,
                r#"{place}{micros}.{nanos:03},"ph":"{phase}",{fields}}}"#
            )?;
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush()
    }
}
