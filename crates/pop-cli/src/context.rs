//! What every command shares: where results, warnings and progress go.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use compile_once::vec_of;
use pop_metrics::Loader;
use pop_report::{terminal_safe, terminal_safe_json};
use pop_trace::Ranks;

use crate::arguments::GlobalOptions;
use crate::progress::Progress;

pub(crate) struct Context {
    /// The limit of `--memory`, in bytes.
    pub memory: Option<u64>,
    /// The other ranks, under `mpiexec`.
    ranks: Option<Ranks>,
    quiet: bool,
    progress: Progress,
    color_stdout: bool,
    color_stderr: bool,
}

impl Context {
    pub fn new(options: &GlobalOptions, ranks: Option<Ranks>) -> Self {
        let use_color = |detected: anstream::ColorChoice| match options.color {
            ColorChoice::Auto => detected != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        Self {
            memory: options.memory,
            ranks,
            quiet: options.quiet,
            progress: Progress::new(!options.quiet && io::stderr().is_terminal()),
            color_stdout: use_color(AutoStream::choice(&io::stdout())),
            color_stderr: use_color(AutoStream::choice(&io::stderr())),
        }
    }

    /// Whether results may hold colours.
    pub fn color(&self) -> bool {
        self.color_stdout
    }

    /// Prints a result as it is. Text from an input must have passed `terminal_safe`.
    pub fn print(&self, text: impl Display) -> io::Result<()> {
        unless_closed(self.stream(|out| write!(out, "{text}")))
    }

    /// Prints a value as indented JSON.
    pub fn print_json(&self, value: &impl serde::Serialize) -> io::Result<()> {
        let json = serde_json::to_string_pretty(value)?;
        self.print(format_args!("{}\n", terminal_safe_json(json)))
    }

    /// Lends buffered standard output to a long result, and flushes it.
    pub fn stream<E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        self.progress.hidden(|| {
            write(&mut out)?;
            Ok(out.flush()?)
        })
    }

    pub fn warn(&self, message: impl Display) {
        if !self.quiet {
            self.diagnose("warning", AnsiColor::Yellow, message);
        }
    }

    pub fn warn_all(&self, messages: impl IntoIterator<Item = impl Display>) {
        messages.into_iter().for_each(|message| self.warn(message));
    }

    /// Says on standard error what was done, such as which file was written.
    pub fn note(&self, message: impl Display) {
        if !self.quiet {
            self.diagnose("note", AnsiColor::Cyan, message);
        }
    }

    /// Says why the program fails, even under `--quiet`.
    pub fn error(&self, message: impl Display) {
        self.diagnose("error", AnsiColor::Red, message);
    }

    /// A bar that appears on a terminal once the work turns out to be long.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Lends a loader that follows the global options.
    pub fn load<T>(
        &self,
        load: impl FnOnce(Loader) -> pop_metrics::Result<T>,
    ) -> anyhow::Result<T> {
        let (mut loader, progress) = (Loader::default(), self.progress());
        (loader.memory, loader.ranks) = (self.memory, self.ranks.clone());
        loader.progress = progress.callback();
        Ok(load(loader)?)
    }

    fn diagnose(&self, label: &str, color: AnsiColor, message: impl Display) {
        let style = match self.color_stderr {
            true => color.on_default().bold(),
            false => Style::new(),
        };
        let message = message.to_string();
        let lines = vec_of(message.lines().map(terminal_safe));
        // With standard error closed there is nobody left to tell.
        let _ = self.progress.hidden(|| {
            writeln!(
                io::stderr(),
                "{style}{label}:{style:#} {}",
                lines.join("\n  ")
            )
        });
    }
}

/// A reader that has left must not turn a failed threshold into success, so the command goes on.
fn unless_closed(printed: io::Result<()>) -> io::Result<()> {
    match printed {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
