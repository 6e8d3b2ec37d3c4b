//! A recording of a Paraver trace as an OTF2 archive.
//!
//! Paraver's messages name no communicator, so all go on the world's.

mod definitions;

use std::path::Path;

use compile_once::parallel;
use otf2_lite::{
    Anchor, ArchiveWriter, CollectiveOp, CommRef, Event, LocationRef, MetricRef, RegionRef,
    RmaWinRef, Value,
};

use super::pruning::Pruning;
use super::recording::{Recorded, Recording, Track, What};
use crate::Result;
use crate::source::{Direction, Operation};

const WORLD: CommRef = CommRef(0);
/// The window of all locations, in the order of their tracks.
const COPIES: RmaWinRef = RmaWinRef(0);

pub(super) fn write(recording: &Recording, path: &Path) -> Result<()> {
    let mut anchor = Anchor::default();
    anchor.creator = concat!("pop-trace ", env!("CARGO_PKG_VERSION")).into();
    let writer = ArchiveWriter::create(path, anchor)?;
    let (definitions, pruning) = definitions::of(recording);
    parallel::try_map(&recording.tracks, |track| {
        write_track(recording, track, &pruning, &writer)
    })?;
    recording.report(recording.tracks.len())?;
    writer.finish(&definitions)?;
    Ok(())
}

/// As Score-P numbers them.
fn location_of(recording: &Recording, track: &Track) -> LocationRef {
    let layout = recording.layout;
    let thread = track.location.0 - layout.master_of(layout.process_of(track.location)).0;
    LocationRef(u64::from(thread) << 32 | u64::from(track.rank))
}

fn write_track(
    recording: &Recording,
    track: &Track,
    pruning: &Pruning,
    writer: &ArchiveWriter,
) -> otf2_lite::Result<()> {
    let location = location_of(recording, track);
    let mut out = writer.events(location)?;
    let reference = |region| RegionRef(recording.region_number(region) as u32);
    // Without team events, a worker's parallel region joins the master's only at the top level.
    let is_worker = location.0 >> 32 > 0;
    let mut stack = Vec::new();
    let is_parallel = |region: RegionRef| recording.regions[region.0 as usize].0.is_parallel();
    for (time, step) in track.steps() {
        let values;
        let event = match step {
            Recorded::Enter(region) => {
                let region = reference(region);
                if let ([root], true) = (&stack[..], is_worker && is_parallel(region)) {
                    out.write(time, Event::Leave { region: *root })?;
                }
                stack.push(region);
                Some(Event::Enter { region })
            }
            Recorded::Leave(region) => {
                let region = reference(region);
                out.write(time, Event::Leave { region })?;
                stack.pop();
                match stack[..] {
                    [root] if is_worker && is_parallel(region) => {
                        Some(Event::Enter { region: root })
                    }
                    _ => None,
                }
            }
            Recorded::Counter(counter, bits) => {
                let metric = MetricRef(recording.counter_number(counter) as u32);
                values = [Value::U64(bits)];
                Some(Event::Metric {
                    metric,
                    values: &values,
                })
            }
            Recorded::Finish => Some(Event::ProgramEnd {
                exit_status: i64::MIN,
            }),
            Recorded::BeginCopy(index) => copy(recording, track, index, true),
            Recorded::EndCopy(index) => copy(recording, track, index, false),
            other => communication(recording, track, other).and_then(|event| pruning.event(event)),
        };
        event.map_or(Ok(()), |event| out.write(time, event))?;
    }
    out.finish()
}

/// As Score-P has it, a stream gets from its host, puts to it, or puts to a stream. The region
/// around the copy stands for it alone if its direction is not known.
fn copy(recording: &Recording, track: &Track, index: u32, begins: bool) -> Option<Event<'static>> {
    let (copy, matching_id) = (track.copies[index as usize], index.into());
    let (direction, bytes, win) = (copy.direction?, copy.bytes, COPIES);
    let partner = match direction {
        Direction::BetweenDevices => track.location,
        _ => (recording.layout).master_of(recording.layout.process_of(track.location)),
    };
    let remote = recording.tracks.partition_point(|it| it.location < partner) as u32;
    Some(match direction {
        _ if !begins => Event::RmaOpCompleteBlocking { win, matching_id },
        Direction::ToDevice => Event::RmaGet {
            win,
            remote,
            bytes,
            matching_id,
        },
        _ => Event::RmaPut {
            win,
            remote,
            bytes,
            matching_id,
        },
    })
}

fn communication(recording: &Recording, track: &Track, step: Recorded) -> Option<Event<'static>> {
    Some(match step {
        Recorded::Send(index) | Recorded::Receive(index) => {
            let (message, (partner, _)) = track.message(index)?;
            let peer = recording.tracks[partner as usize].rank;
            let (communicator, msg_tag, msg_length) = (WORLD, message.tag, message.bytes);
            match (step, message.request) {
                (Recorded::Send(_), None) => Event::MpiSend {
                    receiver: peer,
                    communicator,
                    msg_tag,
                    msg_length,
                },
                (Recorded::Send(_), Some(request_id)) => Event::MpiIsend {
                    receiver: peer,
                    communicator,
                    msg_tag,
                    msg_length,
                    request_id,
                },
                (_, None) => Event::MpiRecv {
                    sender: peer,
                    communicator,
                    msg_tag,
                    msg_length,
                },
                (_, Some(request_id)) => Event::MpiIrecv {
                    sender: peer,
                    communicator,
                    msg_tag,
                    msg_length,
                    request_id,
                },
            }
        }
        Recorded::Post(request_id) => Event::MpiIrecvRequest { request_id },
        Recorded::CompleteSend(request_id) => Event::MpiIsendComplete { request_id },
        Recorded::BeginCollective(index) | Recorded::EndCollective(index) => {
            let (collective, request) = track.collective(index)?;
            recording.layout.comms.get(collective.comm.0 as usize)?;
            let (size_sent, size_received) = (collective.sent, collective.received);
            let collective_op = operation(collective.operation);
            let communicator = CommRef(collective.comm.0 + 1);
            let root = || root_of(recording, track, index).unwrap_or(u32::MAX);
            match (step, request) {
                (Recorded::BeginCollective(_), None) => Event::MpiCollectiveBegin,
                (Recorded::BeginCollective(_), Some(request_id)) => {
                    Event::NonBlockingCollectiveRequest { request_id }
                }
                (_, None) => Event::MpiCollectiveEnd {
                    collective_op,
                    communicator,
                    root: root(),
                    size_sent,
                    size_received,
                },
                (_, Some(request_id)) => Event::NonBlockingCollectiveComplete {
                    collective_op,
                    communicator,
                    root: root(),
                    size_sent,
                    size_received,
                    request_id,
                },
            }
        }
        _ => return None,
    })
}

/// The root's place among the members that are kept.
fn root_of(recording: &Recording, track: &Track, index: u32) -> Option<u32> {
    let (track, index) = track.exchanges[index as usize].partner?;
    let What::Collective(collective, _) =
        recording.tracks[track as usize].exchanges[index as usize].what
    else {
        return None;
    };
    let comm = recording.layout.comm(collective.comm)?;
    let place = comm.place_of(collective.root)?;
    let is_kept = |&&member: &&_| recording.selection.rank_of(member).is_some();
    let before = comm.members()[..place as usize].iter();
    Some(match recording.selection.is_whole {
        true => place,
        false => before.filter(is_kept).count() as u32,
    })
}

fn operation(operation: Operation) -> CollectiveOp {
    match operation {
        Operation::Barrier | Operation::Fence => CollectiveOp::BARRIER,
        Operation::Broadcast => CollectiveOp::BCAST,
        Operation::Scatter => CollectiveOp::SCATTER,
        Operation::Gather => CollectiveOp::GATHER,
        Operation::Reduce => CollectiveOp::REDUCE,
        Operation::Allgather => CollectiveOp::ALLGATHER,
        Operation::Alltoall => CollectiveOp::ALLTOALL,
        Operation::AlltoallIrregular => CollectiveOp::ALLTOALLV,
        Operation::Allreduce => CollectiveOp::ALLREDUCE,
        Operation::ReduceScatter => CollectiveOp::REDUCE_SCATTER,
        Operation::Scan => CollectiveOp::SCAN,
        Operation::CreateHandle | Operation::Init => CollectiveOp::CREATE_HANDLE,
        _ => CollectiveOp::DESTROY_HANDLE,
    }
}
