//! Any bytes as a trace of three ranks, two of which have a worker.
//!
//! Every four bytes are a statement: a thread, a step of the common clock, the kind of an event, and
//! its fields. Loops let a short input span many rounds of the analysis.

use otf2_lite::{CollectiveOp, Event, MeasurementMode, MetricMode, Paradigm, TraceBuilder, Value};

pub type Statement = [u8; 4];

pub const REGIONS: [&str; 16] = [
    "main",
    "f",
    "g",
    "MPI_Init",
    "MPI_Finalize",
    "MPI_Ssend",
    "MPI_Isend",
    "MPI_Recv",
    "MPI_Waitall",
    "MPI_Test",
    "MPI_Probe",
    "MPI_Allreduce",
    "!$omp parallel",
    "!$omp implicit barrier",
    "!$omp critical",
    "!$omp task",
];

pub const ENTER: u8 = 0;
pub const LEAVE: u8 = 2;
pub const SEND: u8 = 4;
pub const RECV: u8 = 5;
pub const ISEND: u8 = 6;
pub const IRECV: u8 = 7;
pub const ISEND_COMPLETE: u8 = 8;
pub const IRECV_REQUEST: u8 = 9;
pub const COLLECTIVE: u8 = 11;
pub const FORK: u8 = 14;
pub const JOIN: u8 = 15;
pub const TEAM_BEGIN: u8 = 16;
pub const TEAM_END: u8 = 17;
pub const TEST: u8 = 23;
pub const COUNTER: u8 = 24;
/// The multiple of this in a kind selects a collective's operation.
pub const KINDS: u8 = 26;

/// In place of a thread: the next bytes say how many statements go round again, and how many dozen times.
pub const LOOP: u8 = 255;
/// In place of a step: the rank's clock is ahead from here on, by the statement's last byte.
pub const SKEW: u8 = 253;
const MOST_EVENTS: usize = 40_000;

fn unrolled(program: &[Statement]) -> Vec<Statement> {
    let mut all = Vec::new();
    for &statement in program {
        let [LOOP, length, dozens, _] = statement else {
            all.push(statement);
            continue;
        };
        let body = all.len().saturating_sub(length.into())..all.len();
        for _ in 0..12 * u32::from(dozens) {
            if all.len() < MOST_EVENTS {
                all.extend_from_within(body.clone());
            }
        }
    }
    all
}

pub fn trace(program: &[u8]) -> TraceBuilder {
    let mut trace = TraceBuilder::with_threads(&[2, 2, 1]);
    let comms = [
        TraceBuilder::WORLD,
        trace.communicator(&[2, 0]),
        trace.inter_communicator(&[0], &[1, 2]),
        TraceBuilder::WORLD,
    ];
    let regions = REGIONS.map(|name| trace.region(name));
    let teams = [0, 1, 2].map(|rank| trace.team(rank, 2 - rank / 2));
    let metric = trace.metric_class(&["PAPI_TOT_INS"], MetricMode::ACCUMULATED_START);
    let (mut now, mut offsets, mut acquisitions) = (0, [0_u64; 5], [0; 3]);
    for [place, step, kind, fields] in unrolled(program.as_chunks().0) {
        let place = usize::from(place % 5);
        let (rank, thread) = (place as u32 / 2, place as u32 % 2);
        match step {
            255 => offsets[place] = !offsets[place],
            254 => offsets[place] = offsets[place].wrapping_add(1 << 58),
            SKEW => {
                for offset in offsets.iter_mut().skip(place & !1).take(2) {
                    *offset = offset.wrapping_add(fields.into());
                }
            }
            step => now += u64::from(step),
        }
        let time = offsets[place].wrapping_add(now);
        let (model, thread_team) = (Paradigm::OPENMP, teams[rank as usize]);
        let (region, communicator) = (
            regions[usize::from(fields % 16)],
            comms[usize::from(fields % 4)],
        );
        let [peer, small, tag] = [2, 4, 6].map(|shift| u32::from(fields >> shift & 3));
        let (request_id, msg_tag, size) = (u64::from(small), tag / 2, u64::from(tag % 2) << 16);
        let collective_op = CollectiveOp((kind / KINDS * 2 + fields % 2) % 19);
        let values = [Value::U64(now * u64::from(fields))];
        acquisitions[rank as usize] += u32::from(kind % KINDS == 20);
        let event = match kind % KINDS {
            ENTER | 1 => Event::Enter { region },
            LEAVE | 3 => Event::Leave { region },
            SEND => Event::MpiSend {
                receiver: peer,
                communicator,
                msg_tag,
                msg_length: size,
            },
            RECV => Event::MpiRecv {
                sender: peer,
                communicator,
                msg_tag,
                msg_length: size,
            },
            ISEND => Event::MpiIsend {
                receiver: peer,
                communicator,
                msg_tag,
                msg_length: size,
                request_id,
            },
            IRECV => Event::MpiIrecv {
                sender: peer,
                communicator,
                msg_tag,
                msg_length: size,
                request_id,
            },
            ISEND_COMPLETE => Event::MpiIsendComplete { request_id },
            IRECV_REQUEST => Event::MpiIrecvRequest { request_id },
            10 => Event::MpiRequestCancelled { request_id },
            COLLECTIVE => Event::MpiCollectiveEnd {
                collective_op,
                communicator,
                root: peer,
                size_sent: size,
                size_received: request_id,
            },
            12 => Event::NonBlockingCollectiveRequest { request_id },
            13 => Event::NonBlockingCollectiveComplete {
                collective_op,
                communicator,
                root: peer,
                size_sent: size,
                size_received: size,
                request_id,
            },
            FORK => Event::ThreadFork {
                model,
                number_of_requested_threads: 2,
            },
            JOIN => Event::ThreadJoin { model },
            TEAM_BEGIN => Event::ThreadTeamBegin { thread_team },
            TEAM_END => Event::ThreadTeamEnd { thread_team },
            18 => Event::ThreadTaskSwitch {
                thread_team,
                creating_thread: 0,
                generation_number: small,
            },
            19 => Event::ThreadTaskComplete {
                thread_team,
                creating_thread: 0,
                generation_number: small,
            },
            20 => Event::ThreadAcquireLock {
                model,
                lock_id: 0,
                acquisition_order: acquisitions[rank as usize] + small,
            },
            21 => Event::ThreadReleaseLock {
                model,
                lock_id: 0,
                acquisition_order: acquisitions[rank as usize] + small,
            },
            22 => Event::BufferFlush {
                stop_time: time.wrapping_add(fields.into()),
            },
            TEST => Event::MpiRequestTest { request_id },
            COUNTER => Event::Metric {
                metric,
                values: &values,
            },
            _ => Event::MeasurementOnOff {
                measurement_mode: MeasurementMode(1 + fields % 2),
            },
        };
        trace.thread(rank, thread).event(time, event);
    }
    trace
}
