//! The pages of the user docs, and their code.

use std::path::PathBuf;

use test_support::{files_ending, repository};

/// What the docs of the last release showed.
pub const RELEASED: &str = "tests/released/0.1.md";

pub struct Page {
    /// From the top of the repository.
    pub path: PathBuf,
    /// The text outside the blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// The last line of prose before it.
    pub caption: String,
    /// What follows the opening fence, such as `rust,no_run`.
    pub tags: String,
    pub code: String,
}

impl Block {
    pub fn has(&self, tag: &str) -> bool {
        self.tags.split(',').any(|it| it.trim() == tag)
    }
}

/// The README, the manual, the crates' READMEs, and [`RELEASED`].
pub fn all() -> Vec<Page> {
    let top = repository();
    let mut files = vec![top.join("README.md"), top.join(RELEASED)];
    files.extend(files_ending(&top.join("docs"), ".md"));
    files.extend(files_ending(&top.join("crates"), "README.md"));
    let read = |file: PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        parse(file.strip_prefix(&top).unwrap().into(), &text)
    };
    files.into_iter().map(read).collect()
}

fn parse(path: PathBuf, text: &str) -> Page {
    let (mut prose, mut blocks, mut lines) = (String::new(), Vec::new(), text.lines());
    while let Some(line) = lines.next() {
        let Some(tags) = line.trim_start().strip_prefix("```") else {
            prose.extend([line, "\n"]);
            continue;
        };
        let code = lines.by_ref().take_while(|line| line.trim() != "```");
        blocks.push(Block {
            caption: prose.trim_end().lines().last().unwrap_or_default().into(),
            tags: tags.into(),
            code: code.flat_map(|line| [line, "\n"]).collect(),
        });
    }
    Page {
        path,
        prose,
        blocks,
    }
}
