//! What the three files of a trace hold. `Display` gives each as the text of its file.

mod header;
mod labels;
mod names;
mod record;

pub use header::{Communicator, Cut, Header, Task, TimeUnit};
pub use labels::Labels;
pub use names::Names;
pub use record::{Endpoint, Events, Message, Record, State, ThreadId};

/// Labels are free text, but a line break would end them.
fn one_line(label: &str) -> String {
    label.replace(['\n', '\r'], " ")
}

/// The lines that are not empty, however they end, with plain spaces for those that do not break.
fn lines_of(text: &str) -> impl Iterator<Item = String> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    (lines.filter(|line| !line.is_empty())).map(|line| line.replace(['\u{A0}', '\u{202F}'], " "))
}

/// The first word of a line, and the rest.
fn split_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    (word, rest.trim())
}
