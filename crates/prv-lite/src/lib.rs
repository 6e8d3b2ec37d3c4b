#![doc = include_str!("../README.md")]

mod error;
mod limits;
mod model;
mod read;
mod write;

pub use error::{Error, ErrorKind, Result};
pub use limits::Limits;
pub use model::{
    Communicator, Cut, Endpoint, Events, Header, Labels, Message, Names, Record, State, Task,
    ThreadId, TimeUnit,
};
pub use pop_feedback::Progress;
pub use read::{Instants, Item, Stretches, Survey, ThreadActivity, ThreadSink, Trace, is_paraver};
pub use write::Writer;
