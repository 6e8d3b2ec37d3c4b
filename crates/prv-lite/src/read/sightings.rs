//! Finds one rare event without parsing every line.

use memchr::{memmem, memrchr};

use super::block::{parse_pairs, record_type};
use super::fields::{Careful, split_line};
use super::head::{Heads, ThreadIndex};
use super::text::Text;
use crate::ThreadId;

/// The thread and the time of each line that has `event`, a type and a value.
pub(super) fn sightings(
    text: &Text,
    index: &ThreadIndex,
    event: (u64, u64),
) -> Vec<(ThreadId, u64)> {
    let needle = format!(":{}:{}", event.0, event.1);
    let finder = memmem::Finder::new(&needle);
    let (mut rest, mut found) = (&text.bytes[text.start..], Vec::new());
    while let Some(at) = finder.find(rest) {
        let start = memrchr(b'\n', &rest[..at]).map_or(0, |end| end + 1);
        let line;
        (line, rest) = split_line(&rest[start..]);
        let (mut fields, mut pairs) = (Careful::new(line), Vec::new());
        if record_type(line, &mut fields) == Ok(2)
            && let Ok(head) = Heads::new(index).parse(&mut fields)
            && parse_pairs(fields, &mut pairs).is_ok()
            && pairs.contains(&event)
        {
            found.push((head.who.id, head.time));
        }
    }
    found
}
