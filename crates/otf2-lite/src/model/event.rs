use super::constants::*;
use super::ids::*;
use super::table::{Field, Show, events};
use crate::Value;
use crate::wire::{Codec, Cursor, Decoded, Encoder, codec, is_unframed_event};

events! {
    <'a>
    /// The tool wrote its buffer to disk, from now until `stop_time`.
    10 BufferFlush { stop_time: u64 as FixedTime }
    /// Recording pauses or resumes.
    11 MeasurementOnOff { measurement_mode: MeasurementMode }
    /// A region begins.
    12 Enter { region: RegionRef }
    /// A region ends.
    13 Leave { region: RegionRef }
    /// A blocking send.
    14 MpiSend { receiver: u32, communicator: CommRef, msg_tag: u32, msg_length: u64 }
    /// A non-blocking send starts.
    15 MpiIsend {
        receiver: u32, communicator: CommRef, msg_tag: u32, msg_length: u64, request_id: u64
    }
    /// A non-blocking send is complete.
    16 MpiIsendComplete { request_id: u64 }
    /// A non-blocking receive is posted.
    17 MpiIrecvRequest { request_id: u64 }
    /// A blocking receive is complete.
    18 MpiRecv { sender: u32, communicator: CommRef, msg_tag: u32, msg_length: u64 }
    /// A non-blocking receive is complete.
    19 MpiIrecv {
        sender: u32, communicator: CommRef, msg_tag: u32, msg_length: u64, request_id: u64
    }
    /// A test found a request unfinished.
    20 MpiRequestTest { request_id: u64 }
    /// A request was cancelled.
    21 MpiRequestCancelled { request_id: u64 }
    /// A collective begins; only its end says which.
    22 MpiCollectiveBegin
    /// A collective ends.
    23 MpiCollectiveEnd {
        collective_op: CollectiveOp, communicator: CommRef, root: u32, size_sent: u64,
        size_received: u64
    }
    /// `ThreadFork` before OTF2 1.2.
    24 OmpFork { number_of_requested_threads: u32 }
    /// `ThreadJoin` before OTF2 1.2.
    25 OmpJoin
    /// `ThreadAcquireLock` before OTF2 1.2.
    26 OmpAcquireLock { lock_id: u32, acquisition_order: u32 }
    /// `ThreadReleaseLock` before OTF2 1.2.
    27 OmpReleaseLock { lock_id: u32, acquisition_order: u32 }
    /// `ThreadTaskCreate` before OTF2 1.2.
    28 OmpTaskCreate { task_id: u64 }
    /// `ThreadTaskSwitch` before OTF2 1.2.
    29 OmpTaskSwitch { task_id: u64 }
    /// `ThreadTaskComplete` before OTF2 1.2.
    30 OmpTaskComplete { task_id: u64 }
    /// One reading for each member of a metric class. It precedes the enter or leave that it
    /// belongs to.
    31 Metric { metric: MetricRef, values: &'a [Value] as MetricValues }
    /// The current region has a text parameter.
    32 ParameterString { parameter: ParameterRef, string: StringRef }
    /// The current region has a signed parameter.
    33 ParameterInt { parameter: ParameterRef, value: i64 }
    /// The current region has an unsigned parameter.
    34 ParameterUnsignedInt { parameter: ParameterRef, value: u64 }
    /// A window is created.
    35 RmaWinCreate { win: RmaWinRef }
    /// A window is freed.
    36 RmaWinDestroy { win: RmaWinRef }
    /// A collective on a window begins.
    37 RmaCollectiveBegin
    /// A collective on a window ends.
    38 RmaCollectiveEnd {
        collective_op: CollectiveOp, sync_level: u32, win: RmaWinRef, root: u32, bytes_sent: u64,
        bytes_received: u64
    }
    /// Synchronisation with some members of a window.
    39 RmaGroupSync { sync_level: u32, win: RmaWinRef, group: GroupRef }
    /// A lock on a window is requested.
    40 RmaRequestLock { win: RmaWinRef, remote: u32, lock_id: u64, lock_type: LockType }
    /// A lock on a window is granted.
    41 RmaAcquireLock { win: RmaWinRef, remote: u32, lock_id: u64, lock_type: LockType }
    /// An attempt to lock a window failed.
    42 RmaTryLock { win: RmaWinRef, remote: u32, lock_id: u64, lock_type: LockType }
    /// A lock on a window is released.
    43 RmaReleaseLock { win: RmaWinRef, remote: u32, lock_id: u64 }
    /// A window's memory is synchronised.
    44 RmaSync { win: RmaWinRef, remote: u32, sync_type: u8 }
    /// A wait for a change in a window ends.
    45 RmaWaitChange { win: RmaWinRef }
    /// A write to remote memory starts.
    46 RmaPut { win: RmaWinRef, remote: u32, bytes: u64, matching_id: u64 }
    /// A read from remote memory starts.
    47 RmaGet { win: RmaWinRef, remote: u32, bytes: u64, matching_id: u64 }
    /// An atomic operation on remote memory starts.
    48 RmaAtomic {
        win: RmaWinRef, remote: u32, atomic_type: u8, bytes_sent: u64, bytes_received: u64,
        matching_id: u64
    }
    /// A blocking one-sided operation is locally complete.
    49 RmaOpCompleteBlocking { win: RmaWinRef, matching_id: u64 }
    /// A non-blocking one-sided operation is locally complete.
    50 RmaOpCompleteNonBlocking { win: RmaWinRef, matching_id: u64 }
    /// A test found a one-sided operation unfinished.
    51 RmaOpTest { win: RmaWinRef, matching_id: u64 }
    /// A one-sided operation is complete at its target.
    52 RmaOpCompleteRemote { win: RmaWinRef, matching_id: u64 }
    /// The master starts a team.
    53 ThreadFork { model: Paradigm, number_of_requested_threads: u32 }
    /// The master goes on alone.
    54 ThreadJoin { model: Paradigm }
    /// This thread starts to work in a team.
    55 ThreadTeamBegin { thread_team: CommRef }
    /// This thread leaves a team.
    56 ThreadTeamEnd { thread_team: CommRef }
    /// A lock is taken; `acquisition_order` counts the takings of that lock.
    57 ThreadAcquireLock { model: Paradigm, lock_id: u32, acquisition_order: u32 }
    /// A lock is released.
    58 ThreadReleaseLock { model: Paradigm, lock_id: u32, acquisition_order: u32 }
    /// A task is created; the three fields identify it.
    59 ThreadTaskCreate { thread_team: CommRef, creating_thread: u32, generation_number: u32 }
    /// This thread turns to a task. Generation 0 is a thread's implicit task.
    60 ThreadTaskSwitch { thread_team: CommRef, creating_thread: u32, generation_number: u32 }
    /// A task is finished.
    61 ThreadTaskComplete { thread_team: CommRef, creating_thread: u32, generation_number: u32 }
    /// This thread creates another.
    62 ThreadCreate { thread_contingent: CommRef, sequence_count: u64 }
    /// This thread starts; it pairs with the `ThreadCreate` of the same fields.
    63 ThreadBegin { thread_contingent: CommRef, sequence_count: u64 }
    /// This thread has waited for another to end.
    64 ThreadWait { thread_contingent: CommRef, sequence_count: u64 }
    /// This thread ends; it pairs with the `ThreadWait` of the same fields.
    65 ThreadEnd { thread_contingent: CommRef, sequence_count: u64 }
    /// A region begins, with the unwound stack; the innermost `unwind_distance - 1` frames are new.
    66 CallingContextEnter { calling_context: CallingContextRef, unwind_distance: u32 }
    /// The innermost region of an unwound stack ends.
    67 CallingContextLeave { calling_context: CallingContextRef }
    /// A sample of the stack; the innermost `unwind_distance - 1` frames are new.
    68 CallingContextSample {
        calling_context: CallingContextRef, unwind_distance: u32,
        interrupt_generator: InterruptGeneratorRef
    }
    /// A file is opened.
    69 IoCreateHandle { handle: IoHandleRef, mode: u8, creation_flags: u32, status_flags: u32 }
    /// A file is closed.
    70 IoDestroyHandle { handle: IoHandleRef }
    /// A handle is duplicated.
    71 IoDuplicateHandle { old_handle: IoHandleRef, new_handle: IoHandleRef, status_flags: u32 }
    /// A file's position is set.
    72 IoSeek { handle: IoHandleRef, offset_request: i64, whence: u8, offset_result: u64 }
    /// A handle's flags change.
    73 IoChangeStatusFlags { handle: IoHandleRef, status_flags: u32 }
    /// A file is deleted.
    74 IoDeleteFile { io_paradigm: IoParadigmRef, file: IoFileRef }
    /// A read, write or flush starts.
    75 IoOperationBegin {
        handle: IoHandleRef, mode: IoOperationMode, operation_flags: u32, bytes_request: u64,
        matching_id: u64
    }
    /// A test found an I/O operation unfinished.
    76 IoOperationTest { handle: IoHandleRef, matching_id: u64 }
    /// A non-blocking I/O operation was submitted.
    77 IoOperationIssued { handle: IoHandleRef, matching_id: u64 }
    /// An I/O operation is complete.
    78 IoOperationComplete { handle: IoHandleRef, bytes_result: u64, matching_id: u64 }
    /// An I/O operation was cancelled.
    79 IoOperationCancelled { handle: IoHandleRef, matching_id: u64 }
    /// A file is locked.
    80 IoAcquireLock { handle: IoHandleRef, lock_type: LockType }
    /// A file is unlocked.
    81 IoReleaseLock { handle: IoHandleRef, lock_type: LockType }
    /// An attempt to lock a file failed.
    82 IoTryLock { handle: IoHandleRef, lock_type: LockType }
    /// The program starts.
    83 ProgramBegin { program_name: StringRef, program_arguments: &'a [StringRef] as Count32 }
    /// The program ends; `i64::MIN` stands for an unknown status.
    84 ProgramEnd { exit_status: i64 }
    /// A non-blocking collective starts.
    85 NonBlockingCollectiveRequest { request_id: u64 }
    /// A non-blocking collective is complete.
    86 NonBlockingCollectiveComplete {
        collective_op: CollectiveOp, communicator: CommRef, root: u32, size_sent: u64,
        size_received: u64, request_id: u64
    }
    /// A communicator is created.
    87 CommCreate { communicator: CommRef }
    /// A communicator is freed.
    88 CommDestroy { communicator: CommRef }
    /// A probe found a message. Only a matching probe has a `message_id` other than `u64::MAX`.
    89 MpiProbe { sender: u32, communicator: CommRef, tag: u32, message_id: u64 }
    /// A probed message is received.
    90 MpiMrecv { message_id: u64, msg_length: u64 }
    /// The receive of a probed message is posted.
    91 MpiImrecvRequest { message_id: u64, request_id: u64 }
    /// The non-blocking receive of a probed message is complete.
    92 MpiImrecv { request_id: u64, msg_length: u64 }
}
