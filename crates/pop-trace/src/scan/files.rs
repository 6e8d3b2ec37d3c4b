//! The scanner's part for file calls: their number, time and bytes by file and by size.

use cube_io::FileAmount;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::NodeId;
use super::kind::{Kind, MpiCall};
use super::scanner::Scanner;
use crate::source::{FileId, Transfer, size_class};

/// Some of a location's file calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum FileKey {
    File(FileId),
    /// The least bytes of a size class.
    Size(u64),
}

/// By [`FileAmount`], with the time in ticks.
pub(crate) type FileAmounts = [u64; 4];
pub(crate) type FileSums = FxHashMap<(FileKey, NodeId), FileAmounts>;

#[derive(Debug, Default)]
pub(super) struct Files {
    /// The open calls that have had an event, the innermost last.
    open: Vec<OpenCall>,
    /// That of an operation which completes in another kind of call, such as `MPI_Wait`.
    completed: Option<FileId>,
}

#[derive(Debug)]
struct OpenCall {
    node: NodeId,
    file: Option<FileId>,
    /// Its bytes so far, if the trace has given any.
    moved: Option<FileAmounts>,
}

impl Scanner<'_> {
    /// The present call, if it is a file call.
    fn file_call(&mut self) -> Option<&mut OpenCall> {
        let (node, open) = (self.current, &mut self.files.open);
        if !matches!(
            self.thread.tree[node].kind,
            Kind::File | Kind::Mpi(MpiCall::FileIo)
        ) {
            return None;
        }
        if open.last().is_none_or(|call| call.node != node) {
            let (file, moved) = (None, None);
            open.push(OpenCall { node, file, moved });
        }
        open.last_mut()
    }

    #[cold]
    pub(super) fn use_file(&mut self, file: FileId) {
        match self.file_call() {
            Some(call) => _ = call.file.get_or_insert(file),
            None => self.files.completed = Some(file),
        }
    }

    #[cold]
    pub(super) fn move_file_bytes(&mut self, kind: Transfer, bytes: u64) {
        let mut moved = FileAmounts::default();
        match kind {
            Transfer::FileRead => moved[FileAmount::Read as usize] = bytes,
            Transfer::FileWrite => moved[FileAmount::Written as usize] = bytes,
            Transfer::Put | Transfer::Get => return,
        }
        let completed = self.files.completed.take();
        if self.clock.counting == 0 {
            return;
        }
        match (self.file_call(), completed) {
            (Some(call), _) => add_amounts(call.moved.get_or_insert_default(), moved),
            (None, Some(file)) => self.book_file(FileKey::File(file), moved),
            (None, None) => {}
        }
    }

    #[cold]
    pub(super) fn leave_file_call(&mut self) {
        let node = self.current;
        let Some(call) = self.files.open.pop_if(|call| call.node == node) else {
            return;
        };
        let entered = self.thread.tree[node].entered;
        let mut amounts = call.moved.unwrap_or_default();
        let bytes = amounts.into_iter().fold(0, u64::saturating_add);
        amounts[FileAmount::Calls as usize] = self.settings.window.held(entered).into();
        amounts[FileAmount::Time as usize] = self.clock.now - entered;
        let size = call.moved.map(|_| FileKey::Size(size_class(bytes)));
        for key in call.file.map(FileKey::File).into_iter().chain(size) {
            self.book_file(key, amounts);
        }
    }

    fn book_file(&mut self, key: FileKey, amounts: FileAmounts) {
        if amounts != FileAmounts::default() {
            let sums = self.thread.severities.files.entry((key, self.current));
            add_amounts(sums.or_default(), amounts);
        }
    }
}

fn add_amounts(sums: &mut FileAmounts, amounts: FileAmounts) {
    (sums.iter_mut().zip(amounts)).for_each(|(sum, amount)| *sum = sum.saturating_add(amount));
}
