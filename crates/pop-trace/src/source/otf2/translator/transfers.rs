//! The rarer ways to move data.

use otf2_lite::{Event as Otf2, IoOperationMode};

use super::Translator;
use crate::source::{Event, Message, Transfer};

impl Translator<'_> {
    /// Probes, non-blocking collectives, one-sided accesses and file I/O.
    pub(super) fn rare_communication(&mut self, event: Otf2) -> [Option<Event>; 2] {
        let moved = |kind, bytes| Some(Event::Transfer { kind, bytes });
        let received =
            |probed: Option<_>, bytes| Some(Event::Receive(Message { bytes, ..probed? }));
        let file = self.file_of(event);
        let event = match event {
            Otf2::MpiRequestCancelled { request_id: id } => Some(Event::Cancel { request: id }),
            Otf2::NonBlockingCollectiveRequest { request_id: id } => {
                Some(Event::PostCollective { request: id })
            }
            Otf2::NonBlockingCollectiveComplete {
                collective_op,
                communicator,
                root,
                size_sent,
                size_received,
                request_id: request,
            } => {
                let sizes = (size_sent, size_received);
                let collective = self.collective(collective_op, communicator, root, sizes);
                Some(Event::CompleteCollective {
                    request,
                    collective,
                })
            }
            Otf2::MpiProbe {
                sender,
                communicator,
                tag,
                message_id,
            } => {
                // A matching probe takes the message, as posting a receive does.
                let request = (message_id != u64::MAX).then_some(!message_id);
                let message = self.message(sender, communicator, tag, 0, request);
                self.probed.extend(request.map(|_| (message_id, message)));
                let post = request.map(|request| Event::PostReceive { request });
                return [Some(Event::Probe(message)), post];
            }
            Otf2::MpiMrecv {
                message_id,
                msg_length,
            } => received(self.probed.remove(&message_id), msg_length),
            Otf2::MpiImrecvRequest {
                message_id,
                request_id,
            } => {
                let message = self.probed.remove(&message_id);
                self.receiving.extend(message.map(|it| (request_id, it)));
                None
            }
            Otf2::MpiImrecv {
                request_id,
                msg_length,
            } => received(self.receiving.remove(&request_id), msg_length),
            Otf2::RmaPut { bytes, .. } => moved(Transfer::Put, bytes),
            Otf2::RmaGet { bytes, .. } => moved(Transfer::Get, bytes),
            Otf2::RmaAtomic {
                bytes_sent,
                bytes_received,
                ..
            } => {
                let put = moved(Transfer::Put, bytes_sent);
                return [put, moved(Transfer::Get, bytes_received)];
            }
            Otf2::IoOperationBegin {
                handle,
                mode,
                matching_id,
                ..
            } => {
                let kind = match mode {
                    IoOperationMode::READ => Some(Transfer::FileRead),
                    IoOperationMode::WRITE => Some(Transfer::FileWrite),
                    _ => None,
                };
                self.transfers
                    .extend(kind.map(|kind| ((handle.0, matching_id), kind)));
                None
            }
            Otf2::IoOperationComplete {
                handle,
                bytes_result,
                matching_id,
            } => {
                let kind = self.transfers.remove(&(handle.0, matching_id));
                kind.filter(|_| bytes_result != u64::MAX)
                    .and_then(|kind| moved(kind, bytes_result))
            }
            Otf2::IoOperationCancelled {
                handle,
                matching_id,
            } => {
                self.transfers.remove(&(handle.0, matching_id));
                None
            }
            _ => None,
        };
        [file, event]
    }

    fn file_of(&self, event: Otf2) -> Option<Event> {
        let file = match event {
            Otf2::IoDeleteFile { file, .. } => self.dictionary.files.get(&file),
            Otf2::IoDuplicateHandle { old_handle, .. } => self.dictionary.handles.get(&old_handle),
            Otf2::IoCreateHandle { handle, .. }
            | Otf2::IoDestroyHandle { handle }
            | Otf2::IoSeek { handle, .. }
            | Otf2::IoChangeStatusFlags { handle, .. }
            | Otf2::IoOperationBegin { handle, .. }
            | Otf2::IoOperationComplete { handle, .. }
            | Otf2::IoAcquireLock { handle, .. }
            | Otf2::IoReleaseLock { handle, .. }
            | Otf2::IoTryLock { handle, .. } => self.dictionary.handles.get(&handle),
            _ => None,
        };
        file.copied().map(Event::File)
    }
}
