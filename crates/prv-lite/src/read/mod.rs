//! Reading: the file becomes blocks of text, which are parsed in parallel and delivered in order.

mod block;
mod fields;
mod head;
mod input;
mod quick;
mod sightings;
mod survey;
mod text;
mod threads;
mod trace;

pub use input::is_paraver;
pub(crate) use input::stem_of;
pub use survey::{Survey, ThreadActivity};
pub use threads::{Instants, Item, Stretches, ThreadSink};
pub use trace::Trace;
