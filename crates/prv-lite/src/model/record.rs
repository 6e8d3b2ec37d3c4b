use std::fmt;

/// A thread. All three numbers count from 1; a task is an MPI rank plus 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadId {
    /// The program.
    pub application: u32,
    /// The process within the program.
    pub task: u32,
    /// The thread within the process.
    pub thread: u32,
}

/// What a thread did during an interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct State {
    /// The processor, or 0 if unknown.
    pub cpu: u32,
    /// Who.
    pub thread: ThreadId,
    /// From when.
    pub begin: u64,
    /// Until when; `u64::MAX` if the state was never closed. Traces that were merged by other
    /// tools than Extrae's can have it before `begin`, which [`Survey`](crate::Survey) counts.
    pub end: u64,
    /// What: 1 is computing, and [`Labels::state`](crate::Labels::state) names the others.
    pub state: u32,
}

/// The events of one line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Events<'a> {
    /// The processor, or 0 if unknown.
    pub cpu: u32,
    /// Who.
    pub thread: ThreadId,
    /// When.
    pub time: u64,
    /// Types and values in order; a type may repeat. A negative value is its two's complement.
    pub pairs: &'a [(u64, u64)],
}

/// One end of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Endpoint {
    /// The processor, or 0 if unknown.
    pub cpu: u32,
    /// Who.
    pub thread: ThreadId,
    /// When the program asked to send or receive.
    pub logical: u64,
    /// When the data left or had arrived.
    pub physical: u64,
}

/// A matched send and receive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Message {
    /// The sending end.
    pub send: Endpoint,
    /// The receiving end.
    pub receive: Endpoint,
    /// The size.
    pub bytes: u64,
    /// The tag.
    pub tag: u64,
}

/// One line of the trace's body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record<'a> {
    /// Record type 1.
    State(State),
    /// Record type 2.
    Events(Events<'a>),
    /// Record type 3.
    Message(Message),
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.application, self.task, self.thread)
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(state) => {
                write!(f, "1:{}:{}:{}:", state.cpu, state.thread, state.begin)?;
                match state.end {
                    u64::MAX => write!(f, "-1:{}", state.state),
                    end => write!(f, "{end}:{}", state.state),
                }
            }
            Self::Events(events) => {
                write!(f, "2:{}:{}:{}", events.cpu, events.thread, events.time)?;
                let mut pairs = events.pairs.iter();
                pairs.try_for_each(|(event_type, value)| write!(f, ":{event_type}:{value}"))
            }
            Self::Message(message) => {
                f.write_str("3")?;
                for end in [message.send, message.receive] {
                    write!(
                        f,
                        ":{}:{}:{}:{}",
                        end.cpu, end.thread, end.logical, end.physical
                    )?;
                }
                write!(f, ":{}:{}", message.bytes, message.tag)
            }
        }
    }
}
