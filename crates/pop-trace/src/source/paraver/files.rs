//! The files of a thread's POSIX and C calls. Extrae names one only where it is opened.

use rustc_hash::FxHashMap;

use super::stack::events;
use super::thread::{StackChange, Thread};
use super::types::Meaning;
use crate::source::{Event, FileId};

/// The file behind each descriptor that a thread has used, with the kind that the trace gave it.
pub(super) type Descriptors = FxHashMap<u64, (FileId, Option<u64>)>;

/// The kinds of descriptor that stand for no file.
const STREAMS: [(u64, &str); 3] = [(2, "socket"), (3, "pipe"), (4, "terminal")];
const STANDARD: [&str; 3] = ["standard input", "standard output", "standard error"];

impl Thread<'_> {
    /// Names the file of the call that has just begun, from the events that follow it.
    #[cold]
    pub fn name_file(&mut self, following: &[StackChange], closes: bool) {
        let (mut descriptor, mut kind, mut name) = (None, None, None);
        for (of_type, value) in events(following).skip(1) {
            match self.source.types.get(of_type) {
                Some(Meaning::FileCall) => break,
                Some(Meaning::Descriptor) => descriptor = Some(value),
                Some(Meaning::DescriptorKind) => kind = Some(value),
                Some(Meaning::FileName) if value > 0 => {
                    name = self.regions.labels.value(of_type, value);
                }
                _ => {}
            }
        }
        let Some(descriptor) = descriptor else { return };
        // A descriptor of another kind has been closed and given out again.
        let known = self.descriptors.remove(&descriptor);
        let known = known.filter(|it| name.is_none() && kind.is_none_or(|_| kind == it.1));
        let stream = STREAMS.iter().find(|it| Some(it.0) == kind).map(|it| it.1);
        let name = (name.or(STANDARD.get(descriptor as usize).copied())).or(stream);
        let new = || Some((FileId(self.regions.layout.files.intern(name?.into())), kind));
        if let Some(known) = known.or_else(new) {
            self.out.emit(Event::File(known.0));
            (self.descriptors).extend((!closes).then_some((descriptor, known)));
        }
    }
}
