//! Helpers for the tests that run the program.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

// The programs of these pages run as doctests. The link `examples` gives them the paths that they
// have at the top of the repository.
#[cfg(doctest)]
#[doc = include_str!("../../tests/released/0.1.md")]
struct Released;

/// Runs the program with arguments that are strings or paths, and returns [`Finished`].
#[macro_export]
macro_rules! pop_cli {
    ($($argument:expr),* $(,)?) => {
        $crate::run($crate::program!()$(.arg(&$argument))*)
    };
}

/// The program as a `Command`, to be given arguments and passed to [`run`].
#[macro_export]
macro_rules! program {
    () => {
        &mut $crate::command(env!("CARGO_BIN_EXE_pop-cli-under-test"))
    };
}

/// A command whose output does not depend on the colour settings of whoever runs the tests.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Finished {
    let output = command.output().expect("the program starts");
    Finished {
        command: format!("{command:?}"),
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// What a run of the program left.
#[derive(Debug)]
pub struct Finished {
    pub command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let Self {
            command,
            stdout,
            stderr,
            ..
        } = &self;
        assert_eq!(self.code, Some(code), "{command}\n{stdout}\n{stderr}");
        self
    }

    /// Asserts exit code 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts exit code 0 and parses the output.
    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.succeeds().stdout).expect("JSON on standard output")
    }

    /// Asserts exit code 2, no result, and a message that holds each of `words`.
    #[track_caller]
    pub fn refuses(self, words: &[&str]) -> Self {
        let finished = self.exits(2);
        assert_eq!(finished.stdout, "", "{}", finished.command);
        for word in words {
            assert!(
                finished.stderr.contains(word),
                "no {word:?} in: {}",
                finished.stderr
            );
        }
        finished
    }
}

/// Copies the contents of the folder `from` into `to`, as files that can be changed.
pub fn copy_folder(from: impl Into<PathBuf>, to: impl Into<PathBuf>) {
    let (from, to) = (from.into(), to.into());
    std::fs::create_dir_all(&to).expect("a writable folder");
    for entry in from.read_dir().expect("a readable folder") {
        let name = entry.expect("a readable entry").file_name();
        if from.join(&name).is_dir() {
            copy_folder(from.join(&name), to.join(&name));
        } else {
            let bytes = std::fs::read(from.join(&name)).expect("a readable file");
            std::fs::write(to.join(&name), bytes).expect("a writable file");
        }
    }
}
