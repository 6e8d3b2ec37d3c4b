//! `pop-cli view`.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::Args;
use pop_view::{Options, Viewer};

use crate::Context;
use crate::options::Subject;
use crate::wording::WORDING;

#[derive(Args)]
pub(crate) struct View {
    /// The port to listen on [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    /// Show source lines from the files in this folder
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

impl View {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let (subject, mut options) = (self.subject, Options::default());
        options.loader.memory = context.memory;
        options.loader = subject.trace.apply(options.loader);
        options.query = subject.query.query().machine(&subject.machine.machine()?);
        options.series = subject.series_options();
        options.machine = subject.machine.path;
        options.baseline = subject.series.baseline;
        options.source = self.source;
        options.port = self.port.unwrap_or(0);
        options.wording = Some(WORDING);
        let viewer = Viewer::bind(&subject.inputs, options)?;

        context.print(format_args!("{}\n", viewer.address()))?;
        let tunnel = tunnel(viewer.port());
        if let Some(tunnel) = &tunnel {
            context.print(format_args!(
                "To open that address on your own machine, first run there:\n{tunnel}\n"
            ))?;
        }
        // An editor that logs in over SSH sets BROWSER to reach the user's own machine.
        let has_browser = tunnel.is_none() || var_os("BROWSER").is_some();
        if has_browser
            && !self.no_open
            && let Err(error) = open_browser(&viewer.invitation())
        {
            context.warn(format_args!(
                "no browser starts ({error}); open the address yourself"
            ));
        }
        context.note("Ctrl-C ends the viewer");
        Ok(viewer.serve(|error| context.error(error))?)
    }
}

/// The command that forwards `port`, if this is a login over SSH.
fn tunnel(port: u16) -> Option<String> {
    // A cluster's name may stand for several login nodes, so this names the address that answered.
    let connection = var("SSH_CONNECTION").ok()?;
    let mut server = connection.split_whitespace().skip(2);
    let host = server.next().unwrap_or("HOST");
    let other_port = server.next().filter(|&it| it != "22");
    let other_port = other_port.map(|it| format!("-p {it} ")).unwrap_or_default();
    let user = var("USER").map(|it| it + "@").unwrap_or_default();
    let line = format!("ssh -L {port}:127.0.0.1:{port} {other_port}{user}{host}");
    Some(pop_report::terminal_safe(&line).into())
}

fn open_browser(address: &str) -> std::io::Result<()> {
    let usual = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let chosen = var_os("BROWSER").filter(|it| !it.is_empty());
    let mut command = Command::new(chosen.unwrap_or_else(|| usual.into()));
    command.arg(address);
    command.stdin(Stdio::null());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    // Otherwise Ctrl-C would end the user's browser too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut browser = command.spawn()?;
    std::thread::Builder::new().spawn(move || browser.wait())?;
    Ok(())
}
