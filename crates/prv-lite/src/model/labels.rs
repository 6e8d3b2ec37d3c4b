use std::collections::BTreeMap;
use std::fmt;

use super::{lines_of, one_line, split_word};

/// The names of states, event types and values: the `.pcf` file.
///
/// Of repeated labels the first counts.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    states: BTreeMap<u32, String>,
    types: BTreeMap<u64, EventType>,
    /// One for each block of the file, shared by all its types.
    value_tables: Vec<BTreeMap<u64, String>>,
}

#[derive(Debug, Clone)]
struct EventType {
    label: String,
    value_tables: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Section {
    States,
    Types,
    Values,
    Other,
}

impl Labels {
    /// Reads the text of a `.pcf`. A line that makes no sense costs only its own label.
    pub fn parse(text: &str) -> Self {
        let (mut labels, mut section) = (Self::default(), Section::Other);
        for line in lines_of(text) {
            let (first, rest) = split_word(&line);
            match (first, section) {
                ("STATES", _) => section = Section::States,
                ("EVENT_TYPE", _) => {
                    labels.value_tables.push(BTreeMap::new());
                    section = Section::Types;
                }
                ("VALUES", Section::Types | Section::Values) => section = Section::Values,
                _ if rest.is_empty() && first.starts_with(char::is_uppercase) => {
                    section = Section::Other;
                }
                _ => _ = labels.parse_entry(section, first, rest),
            }
        }
        labels
    }

    fn parse_entry(&mut self, section: Section, first: &str, rest: &str) -> Option<()> {
        match section {
            Section::States => self.add_state(first.parse().ok()?, rest),
            Section::Types => {
                let _colour: i64 = first.parse().ok()?;
                let (number, label) = split_word(rest);
                self.add_to_last_block(number.parse().ok()?, label);
            }
            Section::Values => {
                let values = self.value_tables.last_mut()?;
                values.entry(first.parse().ok()?).or_insert(rest.into());
            }
            Section::Other => {}
        }
        Some(())
    }

    fn add_to_last_block(&mut self, event_type: u64, label: &str) {
        let block = self.value_tables.len() - 1;
        let entry = self.types.entry(event_type).or_insert(EventType {
            label: label.into(),
            value_tables: Vec::new(),
        });
        if entry.value_tables.last() != Some(&block) {
            entry.value_tables.push(block);
        }
    }

    /// Names a state.
    pub fn add_state(&mut self, state: u32, label: &str) {
        self.states.entry(state).or_insert(label.into());
    }

    /// Names an event type and any of its values.
    pub fn add_event_type(
        &mut self,
        event_type: u64,
        label: &str,
        values: impl IntoIterator<Item = (u64, String)>,
    ) {
        let mut table = BTreeMap::new();
        table.extend(values);
        self.value_tables.push(table);
        self.add_to_last_block(event_type, label);
    }

    /// The name of a state.
    pub fn state(&self, state: u32) -> Option<&str> {
        self.states.get(&state).map(String::as_str)
    }

    /// The name of an event type.
    pub fn event_type(&self, event_type: u64) -> Option<&str> {
        Some(&self.types.get(&event_type)?.label)
    }

    /// Every named event type, in ascending order.
    pub fn event_types(&self) -> impl Iterator<Item = (u64, &str)> {
        let types = self.types.iter();
        types.map(|(&number, entry)| (number, entry.label.as_str()))
    }

    /// The name of one value of an event type.
    pub fn value(&self, event_type: u64, value: u64) -> Option<&str> {
        let mut tables = self.types.get(&event_type)?.value_tables.iter();
        tables.find_map(|&table| Some(self.value_tables[table].get(&value)?.as_str()))
    }
}

impl fmt::Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n")?;
        f.write_str("DEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n\nSTATES\n")?;
        for (state, label) in &self.states {
            writeln!(f, "{state} {}", one_line(label))?;
        }
        let mut blocks = vec![Vec::new(); self.value_tables.len()];
        for (number, entry) in &self.types {
            for &block in &entry.value_tables {
                blocks[block].push((number, &entry.label));
            }
        }
        for (types, values) in blocks.iter().zip(&self.value_tables) {
            f.write_str("\nEVENT_TYPE\n")?;
            for (number, label) in types {
                writeln!(f, "0 {number} {}", one_line(label))?;
            }
            if !values.is_empty() {
                f.write_str("VALUES\n")?;
            }
            for (value, label) in values {
                writeln!(f, "{value} {}", one_line(label))?;
            }
        }
        Ok(())
    }
}
