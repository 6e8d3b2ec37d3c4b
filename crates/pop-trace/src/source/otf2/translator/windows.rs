//! The synchronisation of one-sided communication.

use otf2_lite::{CollectiveOp, Event as Otf2, LockType};

use super::Translator;
use crate::source::{Collective, CommId, Event, Operation, ProcessId};

/// The bit of a synchronisation's level which says that processes wait for each other.
const SYNCHRONISES_PROCESSES: u32 = 1;
/// The rank by which a lock names all members of a window.
const ALL_TARGETS: u32 = u32::MAX;

impl Translator<'_> {
    pub(super) fn synchronise_window(
        &mut self,
        event: Otf2,
        emit: &mut dyn FnMut(Event),
    ) -> Option<()> {
        let window = |win| self.dictionary.windows.get(&win).copied();
        match event {
            Otf2::RmaCollectiveBegin => emit(Event::CollectiveBegin),
            Otf2::RmaCollectiveEnd {
                collective_op,
                sync_level,
                win,
                ..
            } if sync_level & SYNCHRONISES_PROCESSES != 0 => {
                use CollectiveOp as Op;
                emit(Event::CollectiveEnd(Collective {
                    operation: match collective_op {
                        Op::BARRIER | Op::DESTROY_HANDLE | Op::DESTROY_HANDLE_AND_DEALLOCATE => {
                            Operation::Fence
                        }
                        Op::CREATE_HANDLE | Op::CREATE_HANDLE_AND_ALLOCATE => {
                            Operation::CreateHandle
                        }
                        _ => Operation::Other,
                    },
                    comm: window(win)?,
                    root: ProcessId::UNKNOWN,
                    sent: 0,
                    received: 0,
                }));
            }
            // A failed `MPI_Win_test` has no level, but in some traces nor have a post and a start.
            Otf2::RmaGroupSync {
                sync_level,
                win,
                group,
            } => {
                let window = window(win)?;
                let definitions = self.source.archive.definitions();
                for location in definitions.members(group)?.locations() {
                    let peer = *self.dictionary.processes.get(&location)?;
                    emit(Event::GroupSync {
                        window,
                        peer,
                        has_level: sync_level != 0,
                    });
                }
            }
            Otf2::RmaRequestLock {
                win,
                remote,
                lock_type,
                ..
            } => emit(Event::LockWindow {
                window: window(win)?,
                target: self.target(window(win)?, remote)?,
                is_exclusive: lock_type == LockType::EXCLUSIVE,
            }),
            Otf2::RmaReleaseLock { win, remote, .. } => emit(Event::UnlockWindow {
                window: window(win)?,
                target: self.target(window(win)?, remote)?,
            }),
            _ => {}
        }
        Some(())
    }

    fn target(&self, window: CommId, rank: u32) -> Option<ProcessId> {
        if rank == ALL_TARGETS {
            return Some(ProcessId::UNKNOWN);
        }
        let members = self.source.layout.comm(window)?.members();
        members.get(rank as usize).copied()
    }
}
