//! MPI calls and the sizes of collectives, as Extrae records them.

use cube_io::MpiKind;

use crate::source::paraver::calls::{self, Call};
use crate::source::paraver::codes::*;
use crate::source::{Collective, Operation};

/// The event type of a call that Extrae has no number for.
pub(super) fn type_of(kind: MpiKind) -> u64 {
    use MpiKind::*;
    match kind {
        PointToPoint => MPI_POINT_TO_POINT,
        Collective | Barrier => MPI_COLLECTIVE,
        Rma | RmaActiveSync | RmaPassiveSync | WindowManagement => MPI_ONE_SIDED,
        FileIndividual | FileCollective | FileManagement => MPI_IO,
        _ => MPI_OTHER,
    }
}

pub(super) fn state_of(name: &str, kind: MpiKind) -> u32 {
    let known = calls::event_of(name).map(|(of_type, value)| calls::name_of(of_type, value));
    let name = known.as_deref().unwrap_or(name);
    match (Call::of(name), type_of(kind)) {
        (Call::Send, _) => BLOCKING_SEND,
        (Call::StartSend, _) => IMMEDIATE_SEND,
        (Call::Receive, _) => WAITING_FOR_MESSAGE,
        (Call::PostReceive, _) => IMMEDIATE_RECEIVE,
        (Call::SendReceive, _) => SEND_RECEIVE,
        (Call::Wait | Call::Test, _) => WAIT,
        (_, MPI_COLLECTIVE) => GROUP_COMMUNICATION,
        (_, MPI_IO) => IO,
        _ if kind == MpiKind::Rma || name == "MPI_Win_fence" => MEMORY_TRANSFER,
        _ if name == "MPI_Win_wait" => WAIT,
        _ if name == "MPI_Recv_init" => IMMEDIATE_RECEIVE,
        (_, MPI_POINT_TO_POINT) if name.ends_with("end_init") => IMMEDIATE_SEND,
        _ if name.ends_with("robe") => PROBE,
        _ => OTHERS,
    }
}

/// The bytes sent and received as Extrae counts them, from those of Score-P, which counts a buffer
/// once for each of the `partners` that gets it. With `MPI_IN_PLACE` it leaves out the rank itself.
pub(super) fn sizes(collective: &Collective, partners: u64, is_root: bool) -> [u64; 2] {
    let Collective { sent, received, .. } = *collective;
    let share = |bytes: u64, copies: u64, in_place: u64| match bytes.checked_rem(copies) {
        Some(0) => bytes / copies,
        _ => bytes / in_place.max(1),
    };
    let others = partners.saturating_sub(1);
    let each = |bytes| share(bytes, partners, others);
    match collective.operation {
        Operation::Broadcast if is_root => [each(sent), 0],
        Operation::Reduce if is_root && sent > 0 => [0, sent],
        Operation::Reduce if is_root => [0, share(received, others, partners)],
        Operation::Allreduce => [each(sent), each(received)],
        Operation::Allgather | Operation::Alltoall => [each(sent), received],
        Operation::ReduceScatter => [sent, each(received)],
        // It gets from the ranks up to its own, and gives to those from its own on.
        Operation::Scan => [share(sent.saturating_add(received), partners + 1, others); 2],
        _ => [sent, received],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{CommId, ProcessId};

    /// Of three ranks, with 8 bytes for each.
    #[test]
    fn score_p_sizes_become_extraes() {
        use Operation::*;
        let (root, other) = (true, false);
        for (operation, is_root, [sent, received], expected) in [
            (Broadcast, root, [24, 8], [8, 0]),
            (Broadcast, other, [0, 8], [0, 8]),
            (Reduce, root, [8, 24], [0, 8]),
            (Reduce, other, [8, 0], [8, 0]),
            (Gather, root, [8, 24], [8, 24]),
            (Scatter, root, [24, 8], [24, 8]),
            (Allreduce, other, [24, 24], [8, 8]),
            (Allgather, other, [24, 24], [8, 24]),
            (Alltoall, other, [24, 24], [8, 24]),
            (AlltoallIrregular, other, [24, 24], [24, 24]),
            (ReduceScatter, other, [24, 24], [24, 8]),
            (Scan, other, [24, 8], [8, 8]),
            // In place.
            (Reduce, root, [0, 16], [0, 8]),
            (Allreduce, other, [16, 16], [8, 8]),
        ] {
            let (comm, root) = (CommId(0), ProcessId(0));
            let collective = Collective {
                operation,
                comm,
                root,
                sent,
                received,
            };
            assert_eq!(sizes(&collective, 3, is_root), expected, "{collective:?}");
        }
    }
}
