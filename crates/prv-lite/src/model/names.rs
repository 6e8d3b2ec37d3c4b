use std::fmt;

use super::{lines_of, one_line, split_word};

/// The names of nodes and threads: the `.row` file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Names {
    /// The nodes in order.
    pub nodes: Vec<String>,
    /// The threads in the order of [`Header::threads`](crate::Header::threads).
    pub threads: Vec<String>,
}

impl Names {
    /// Reads the text of a `.row`. Levels other than nodes and threads are skipped.
    pub fn parse(text: &str) -> Self {
        let (mut names, mut level) = (Self::default(), String::new());
        for line in lines_of(text) {
            match (split_word(&line), level.as_str()) {
                (("LEVEL", rest), _) if rest.contains("SIZE") => level = split_word(rest).0.into(),
                (_, "NODE") => names.nodes.push(line),
                (_, "THREAD") => names.threads.push(line),
                _ => {}
            }
        }
        names
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (level, names) in [("NODE", &self.nodes), ("THREAD", &self.threads)] {
            writeln!(f, "LEVEL {level} SIZE {}", names.len())?;
            for name in names {
                writeln!(
                    f,
                    "{}",
                    if name.trim().is_empty() {
                        "?".into()
                    } else {
                        one_line(name)
                    }
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
