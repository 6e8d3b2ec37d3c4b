//! Generates workloads, runs `pop-cli` and a baseline on them in turns, and prints the ratios.

mod cases;
mod timing;
mod tools;
mod viewer;
mod workloads;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use otf2_lite::{Archive, Event};

use crate::tools::Tools;
use crate::viewer::Probe;

/// Needs cc, libotf2's headers, GNU time and python3 with pycubexr, otf2 and this project's wheel.
#[derive(Parser)]
struct Arguments {
    /// Run only the cases whose names hold one of these words
    words: Vec<String>,
    /// Where the workloads are kept between runs: about 12 GB for all cases
    #[arg(long, default_value = "target/bench")]
    folder: PathBuf,
    /// Pairs of runs, of whose ratios the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    pairs: u16,
    /// Make the traces so many times as long; the targets are meant for 1
    #[arg(long, default_value_t = 1.0)]
    length: f64,
    /// The program to time, instead of a new release build
    #[arg(long)]
    program: Option<PathBuf>,
    /// The program was built with the feature `mpi`: also run it under mpiexec
    #[arg(long, requires = "program")]
    mpi: bool,
    /// Only decode this trace, on one thread
    #[arg(long, hide = true)]
    decode: Option<PathBuf>,
    /// Only time this in the viewer, on the input that is the one word
    #[arg(long, hide = true, requires = "program", requires = "words")]
    probe: Option<Probe>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(anchor) = arguments.decode {
        return decode(&anchor).map(|()| ExitCode::SUCCESS);
    }
    if let (Some(probe), Some(program)) = (arguments.probe, &arguments.program) {
        let seconds = probe.run(program, Path::new(&arguments.words[0]))?;
        std::fs::write(arguments.folder.join(timing::OWN_TIME), seconds.to_string())?;
        return Ok(ExitCode::SUCCESS);
    }
    let tools = prepare(&arguments)?;
    println!(
        "| Case | Ours | Baseline | Ratio | Peak | Target | Met |\n|---|--:|--:|--:|--:|---|---|"
    );
    let mut all_met = true;
    for case in cases::all(arguments.mpi) {
        if arguments.words.is_empty() || arguments.words.iter().any(|word| case.name.contains(word))
        {
            let result = (case.commands)(&tools).and_then(|(ours, baseline)| {
                timing::compare(&ours, &baseline, arguments.pairs, &tools.folder)
            });
            all_met &= result.as_ref().is_ok_and(|it| case.target.is_met(it));
            match result {
                Ok(result) => println!("| {} | {} |", case.name, case.target.row(&result)),
                Err(error) => {
                    eprintln!("{}: {error:#}", case.name);
                    println!("| {} | failed | | | | | no |", case.name);
                }
            }
        }
    }
    Ok(ExitCode::from(u8::from(!all_met)))
}

fn prepare(arguments: &Arguments) -> Result<Tools> {
    let succeed = |command: &mut Command| {
        let status = command
            .status()
            .with_context(|| format!("cannot run {command:?}"))?;
        ensure!(status.success(), "{command:?} failed");
        Ok(())
    };
    std::fs::create_dir_all(&arguments.folder)?;
    let tools = Tools {
        bench: std::env::current_exe()?,
        program: match &arguments.program {
            Some(program) => program.clone(),
            None => {
                succeed(Command::new(env!("CARGO")).args(["build", "--release", "-p", "pop-cli"]))?;
                std::env::current_exe()?.with_file_name("pop-cli")
            }
        },
        baselines: Path::new(env!("CARGO_MANIFEST_DIR")).join("baselines"),
        folder: arguments.folder.clone(),
        length: arguments.length,
    };
    let mut compile = Command::new("cc");
    compile
        .arg(tools.baselines.join("otf2-count.c"))
        .arg("-o")
        .arg(tools.folder.join("otf2-count"));
    succeed(compile.args(["-O2", "-lopen-trace-format2"]))?;
    Ok(tools)
}

/// Does what `otf2-count` does, and uses each event's time and region so that both are decoded.
fn decode(anchor: &Path) -> Result<()> {
    let archive = Archive::open(anchor)?;
    let (mut events, mut sum) = (0_u64, 0_u64);
    for location in archive.definitions().locations() {
        archive.events(location.id)?.for_each(
            #[inline(always)]
            |time, event| {
                events += 1;
                if let Event::Enter { region } | Event::Leave { region } = event {
                    sum = sum.wrapping_add(time ^ u64::from(region.0));
                }
                ControlFlow::<()>::Continue(())
            },
        )?;
    }
    println!("{events} events, checksum {sum}");
    Ok(())
}
