//! A recording as a Paraver trace, numbered as Extrae does so that Paraver's views work on it.

mod accelerators;
mod lines;
mod mpi;
mod stream;
mod vocabulary;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use compile_once::{SortedMap, parallel, vec_of};
use cube_io::{LocationId, LocationKind, Warning, WarningKind, message};
use prv_lite::{
    Communicator, Endpoint, Events, Header, Message, Names, Record, State, Task, ThreadId, Writer,
};

use super::recording::{Recording, Track};
use crate::{Error, Result};
use lines::Line;
use vocabulary::Vocabulary;

/// Id 1 is the world.
fn communicator(comm: u32) -> u64 {
    u64::from(comm) + 2
}

/// The id of a rank's `MPI_COMM_SELF`.
fn own_communicator(recording: &Recording, rank: u32) -> u64 {
    communicator(recording.layout.comms.len() as u32) + u64::from(rank)
}

/// The header and the names, and for each track its thread and processor, if it has any.
struct System {
    header: Header,
    names: Names,
    threads: Vec<Option<(ThreadId, u32)>>,
}

impl System {
    fn new(recording: &Recording) -> Self {
        let system = &recording.layout.system;
        let (mut header, mut names, mut threads) =
            (Header::default(), Names::default(), Vec::new());
        let (mut tasks, mut nodes) = (Vec::<Task>::new(), SortedMap::new());
        let stream_names = stream_names(recording);
        for track in &recording.tracks {
            let location = &system[track.location];
            let host = system[location.group].node;
            if tasks.len() == track.rank as usize {
                let node = *nodes.entry(host).or_insert_with(|| {
                    names.nodes.push(system[host].name.clone());
                    header.node_cpus.push(0);
                    names.nodes.len() as u32
                });
                tasks.push(Task { threads: 0, node });
            } else if location.kind != LocationKind::Thread
                && !stream_names.contains_key(&track.location)
            {
                threads.push(None);
                continue;
            }
            let task = &mut tasks[track.rank as usize];
            task.threads += 1;
            header.node_cpus[task.node as usize - 1] += 1;
            let id = ThreadId {
                application: 1,
                task: track.rank + 1,
                thread: task.threads,
            };
            threads.push(Some((id, header.node_cpus[task.node as usize - 1])));
            let name = stream_names.get(&track.location).cloned();
            (names.threads)
                .push(name.unwrap_or_else(|| format!("THREAD 1.{}.{}", id.task, id.thread)));
        }
        // Processors are counted through all nodes.
        let before = |total: &mut u32, cpus: &u32| Some(std::mem::replace(total, *total + cpus));
        let earlier = vec_of(header.node_cpus.iter().scan(0, before));
        for (id, cpu) in threads.iter_mut().flatten() {
            *cpu += earlier[tasks[id.task as usize - 1].node as usize - 1];
        }
        // The date is fixed, so that the same input always gives the same bytes.
        header.date = "01/01/1970 at 00:00".into();
        header.end = recording.nanoseconds(recording.span.map_or(0, |span| span.1));
        header.communicators = communicators(recording);
        header.applications = vec![tasks];
        Self {
            header,
            names,
            threads,
        }
    }
}

/// Extrae names a stream for its device's number on the node and the start of its UUID. As not
/// every trace has a UUID, the device's number in the whole run takes its place.
fn stream_names(recording: &Recording) -> SortedMap<LocationId, String> {
    let (layout, system) = (recording.layout, &recording.layout.system);
    let (mut names, mut counts) = (SortedMap::new(), SortedMap::new());
    for (id, device) in system.devices().into_iter().enumerate() {
        let master = layout.master_of(layout.process_of(device.streams[0]));
        let number = counts.entry(system[system[master].group].node).or_insert(0);
        *number += 1;
        for (place, stream) in (1..).zip(device.streams) {
            names.insert(stream, format!("GPU-D{number}.S{place}-{id:08x}"));
        }
    }
    names
}

fn communicators(recording: &Recording) -> Vec<Communicator> {
    let (layout, selection) = (recording.layout, recording.selection);
    let ranks = 0..selection.processes.len() as u32;
    let mut all = vec![(1, Vec::from_iter(ranks.clone()))];
    for (comm, id) in layout.comms.iter().zip(0..) {
        let members = (comm.members().iter()).filter_map(|&member| selection.rank_of(member));
        all.push((communicator(id), vec_of(members)));
    }
    if layout.comms.iter().any(|comm| comm.members().is_empty()) {
        all.extend(ranks.map(|rank| (own_communicator(recording, rank), vec![rank])));
    }
    all.retain(|(_, ranks)| !ranks.is_empty());
    let line = |(id, ranks): (u64, Vec<u32>)| Communicator {
        application: 1,
        id,
        tasks: vec_of(ranks.into_iter().map(|rank| rank + 1)),
    };
    vec_of(all.into_iter().map(line))
}

pub(super) fn write(recording: &Recording, path: &Path, warnings: &mut Vec<Warning>) -> Result<()> {
    let (system, vocabulary) = (System::new(recording), Vocabulary::new(recording));
    let counters = recording.counters.iter().zip(&vocabulary.counters);
    for (counter, _) in counters.filter(|(_, of_type)| of_type.is_none()) {
        let counter = counter.name.as_str();
        warnings.push(WarningKind::Trace.caution(
            message!("{counter} is left out: Paraver's counters are plain counts"; counter),
        ));
    }
    let mut writer = Writer::create(path, &system.header)?;
    let lines_of = |track: &Track| match vocabulary.streams.contains_key(&track.location) {
        true => stream::of(recording, &vocabulary, track),
        false => lines::of(recording, &vocabulary, track),
    };
    let logs = parallel::map(&recording.tracks, lines_of);
    let mut readers = vec_of(logs.iter().map(|log| log.iter().peekable()));
    let first = |(number, lines): (usize, &mut std::iter::Peekable<_>)| {
        lines.peek().map(|line: &Line| Reverse((line.time, number)))
    };
    let mut queue: BinaryHeap<_> = readers.iter_mut().enumerate().filter_map(first).collect();
    let (mut pairs, mut instants) = (Vec::new(), 0u32);
    while let Some(Reverse((time, number))) = queue.pop() {
        let Some((thread, cpu)) = system.threads[number] else {
            continue;
        };
        let mut put = |record| writer.write(&record).map_err(Error::from);
        let lines = &mut readers[number];
        while let Some(line) = lines.next_if(|line| line.time == time) {
            match line.kind {
                Line::STATE => put(Record::State(State {
                    cpu,
                    thread,
                    begin: time,
                    end: line.value,
                    state: line.id,
                }))?,
                Line::MESSAGE => {
                    let message = message(recording, &system, number, line);
                    message.map_or(Ok(()), |message| put(Record::Message(message)))?;
                }
                of_type => pairs.push((of_type.into(), line.value)),
            }
        }
        if !pairs.is_empty() {
            put(Record::Events(Events {
                cpu,
                thread,
                time,
                pairs: &pairs,
            }))?;
            pairs.clear();
        }
        queue.extend(first((number, lines)));
        instants = instants.wrapping_add(1);
        if instants.is_multiple_of(1 << 16) {
            recording
                .report((time as f64 / system.header.end as f64 * logs.len() as f64) as usize)?;
        }
    }
    recording.report(logs.len())?;
    writer
        .finish(&vocabulary.labels, &system.names)
        .map_err(Error::from)
}

fn message(recording: &Recording, system: &System, sender: usize, line: Line) -> Option<Message> {
    let tracks: &[Track] = &recording.tracks;
    let (message, (receiver, index)) = tracks[sender].message(line.id)?;
    let receive = tracks[receiver as usize].exchanges[index as usize];
    let end = |track: usize, logical, physical| {
        system.threads[track].map(|(thread, cpu)| Endpoint {
            cpu,
            thread,
            logical,
            physical,
        })
    };
    let [posted, arrived] = [receive.posted, receive.time].map(|time| recording.nanoseconds(time));
    Some(Message {
        send: end(sender, line.time, line.time)?,
        receive: end(receiver as usize, posted, arrived)?,
        bytes: message.bytes,
        tag: message.tag.into(),
    })
}
