use super::fields::{Careful, Fields, PADDING, Parsed, check_line_ends, split_line};
use super::head::{Heads, ThreadIndex};
use super::quick::Quick;
use super::text::Text;
use crate::{ErrorKind, Events, Message, Record, State, ThreadId};

const NO_RECORD: &str = "the line is not a Paraver record";

/// The record type of a line, 0 if it has no record.
pub(super) fn record_type(line: &[u8], fields: &mut Careful) -> Parsed<u64> {
    match line {
        [b'#', ..] | [b'c' | b'C' | b'i' | b'I' | b'd', b':', ..] => Ok(0),
        _ if line.trim_ascii().is_empty() => Ok(0),
        _ => fields.inner().or(Err(NO_RECORD)),
    }
}

/// Where a record is in the lists of its [`Block`].
#[derive(Debug, Clone, Copy)]
pub(super) enum Stored {
    State(u32),
    /// A range of the pairs.
    Events(u32, u32),
    /// A message, for the sender and again for the receiver.
    Sent(u32),
    Received(u32),
}

/// One thread's part in one line. It is small, as another core sorts it.
#[derive(Debug)]
pub(super) struct Entry {
    pub time: u64,
    pub thread: u32,
    pub stored: Stored,
}

/// The records of one block of text.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub entries: Vec<Entry>,
    pub states: Vec<State>,
    /// The processor and the thread of each line of events.
    event_lines: Vec<(u32, ThreadId)>,
    pub pairs: Vec<(u64, u64)>,
    pub messages: Vec<Message>,
    pub text_bytes: u64,
    /// The lines before the failure, if there is one.
    pub lines: u64,
    pub failure: Option<ErrorKind>,
}

impl Block {
    /// Replaces the contents, keeping the memory.
    pub(super) fn parse(&mut self, text: &mut Text, threads: &ThreadIndex) {
        self.entries.clear();
        self.states.clear();
        self.event_lines.clear();
        self.pairs.clear();
        self.messages.clear();
        (self.lines, self.text_bytes) = (0, text.bytes.len() as u64);
        self.failure = text.failure.take();
        let heads = &mut Heads::new(threads);
        let mut rest = &text.bytes[text.start..];
        while rest.len() > PADDING {
            let mut fields = Quick { rest: &rest[2..] };
            if let [kind @ b'1'..=b'3', b':', ..] = *rest
                && (self.parse_record((kind - b'0').into(), &mut fields, heads)).is_ok()
            {
                rest = fields.rest;
            } else {
                let line;
                (line, rest) = split_line(rest);
                if let Err(why) = self.parse_carefully(line, heads) {
                    self.failure = Some(match text.unterminated && rest.len() == PADDING {
                        true => ErrorKind::Truncated,
                        false => ErrorKind::Malformed(why),
                    });
                    return;
                }
            }
            self.lines += 1;
        }
    }

    #[inline(never)]
    fn parse_carefully(&mut self, line: &[u8], heads: &mut Heads) -> Parsed<()> {
        check_line_ends(line)?;
        let mut fields = Careful::new(line);
        match record_type(line, &mut fields)? {
            kind @ 1..=3 => self.parse_record(kind, &mut fields, heads),
            // Paraver itself ignores type 4, an old form of collectives.
            0 | 4 => Ok(()),
            _ => Err(NO_RECORD),
        }
    }

    /// After an error there is no new entry or message.
    #[inline(always)]
    fn parse_record(
        &mut self,
        kind: u64,
        fields: &mut impl Fields,
        heads: &mut Heads,
    ) -> Parsed<()> {
        let head = heads.parse(fields)?;
        let (cpu, thread) = (head.who.cpu, head.who.id);
        let stored = if kind == 1 {
            let (begin, end, state) = (head.time, fields.inner()?, fields.last()?);
            self.states.push(State {
                cpu,
                thread,
                begin,
                end,
                state: u32::try_from(state).map_err(|_| "a state's number is out of range")?,
            });
            Stored::State(self.states.len() as u32 - 1)
        } else if kind == 2 {
            let first = self.pairs.len() as u32;
            *fields = parse_pairs(*fields, &mut self.pairs)?;
            self.event_lines.push((cpu, thread));
            Stored::Events(first, self.pairs.len() as u32)
        } else {
            let send = head.endpoint(fields.inner()?);
            let receiver = heads.parse(fields)?;
            let message = Message {
                send,
                receive: receiver.endpoint(fields.inner()?),
                bytes: fields.inner()?,
                tag: fields.last()?,
            };
            self.entries.push(Entry {
                time: message.receive.physical.max(message.receive.logical),
                thread: receiver.who.index,
                stored: Stored::Received(self.messages.len() as u32),
            });
            self.messages.push(message);
            Stored::Sent(self.messages.len() as u32 - 1)
        };
        self.entries.push(Entry {
            time: head.time,
            thread: head.who.index,
            stored,
        });
        Ok(())
    }

    pub(super) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let mut event_lines = self.event_lines.iter();
        self.entries
            .iter()
            .filter_map(move |entry| match entry.stored {
                Stored::State(index) => Some(Record::State(self.states[index as usize])),
                Stored::Events(first, end) => {
                    let &(cpu, thread) = event_lines.next()?;
                    Some(Record::Events(Events {
                        cpu,
                        thread,
                        time: entry.time,
                        pairs: &self.pairs[first as usize..end as usize],
                    }))
                }
                Stored::Sent(index) => Some(Record::Message(self.messages[index as usize])),
                Stored::Received(_) => None,
            })
    }
}
/// The rest of a line of events. On its own, this loop has all the registers.
#[inline(never)]
pub(super) fn parse_pairs<F: Fields>(mut fields: F, pairs: &mut Vec<(u64, u64)>) -> Parsed<F> {
    loop {
        let (event_type, (value, is_last)) = (fields.event_type()?, fields.any()?);
        pairs.push((event_type, value));
        if is_last {
            return Ok(fields);
        }
    }
}
