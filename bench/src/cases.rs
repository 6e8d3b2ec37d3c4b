//! What is compared with what, and the target of each comparison.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::timing::Limit::{self, Seconds, ShareOfPeak, TimesAsLong, TimesFaster};
use crate::timing::{Target, Words};
use crate::workloads::{self, Ring, Stress, Totals};

macro_rules! words {
    ($($word:expr),* $(,)?) => { vec![$(std::ffi::OsString::from(&$word)),*] };
}

pub struct Tools {
    pub program: PathBuf,
    pub bench: PathBuf,
    pub baselines: PathBuf,
    pub folder: PathBuf,
}

/// Generates what is missing, and gives our command and the baseline's.
type Commands = Box<dyn Fn(&Tools) -> Result<(Words, Words)>>;

pub struct Case {
    pub name: String,
    pub target: Target,
    pub commands: Commands,
}

fn case(
    name: impl Into<String>,
    limit: Limit,
    megabytes: Option<f64>,
    commands: impl Fn(&Tools) -> Result<(Words, Words)> + 'static,
) -> Case {
    Case {
        name: name.into(),
        target: Target { limit, megabytes },
        commands: Box::new(commands),
    }
}

pub fn all(with_mpi: bool) -> Vec<Case> {
    let mut cases = traces();
    cases.extend(profiles());
    cases.extend(sizes());
    if with_mpi {
        cases.push(on_ranks("messages x10", Ring::MESSAGES.longer(10)));
        cases.push(on_ranks(
            "messages with threads",
            Ring::MESSAGES_WITH_THREADS,
        ));
    }
    cases
}

fn on_ranks(name: &str, ring: Ring) -> Case {
    let name = format!("mpi: analyze {name}, 4 ranks against 1");
    case(name, ShareOfPeak(0.4), None, move |tools| {
        let analyze = [
            tools.command("analyze", tools.ring(ring)?),
            words!["--jobs", "1"],
        ]
        .concat();
        let on = |ranks| {
            [
                words!["mpiexec", "--oversubscribe", "-n", ranks],
                analyze.clone(),
            ]
            .concat()
        };
        Ok((on("4"), on("1")))
    })
}

fn traces() -> Vec<Case> {
    let mut cases = Vec::new();
    let targets = [
        ("hybrid", Ring::HYBRID, 10.0, 4.0),
        ("long", Ring::LONG, 10.0, 4.0),
        ("messages", Ring::MESSAGES, 5.0, 2.0),
    ];
    for (name, ring, metrics, analyze) in targets {
        cases.push(case(
            format!("metrics {name}"),
            TimesFaster(metrics),
            Some(500.0),
            move |tools| {
                tools.beside_libotf2(ring, |trace| words![tools.program, "metrics", trace])
            },
        ));
        cases.push(case(
            format!("analyze {name}"),
            TimesFaster(analyze),
            None,
            move |tools| {
                tools.beside_libotf2(ring, |trace| {
                    words![tools.program, "analyze", trace, "-o", tools.output()]
                })
            },
        ));
        cases.push(case(
            format!("decode {name}, one core"),
            TimesFaster(8.0),
            None,
            move |tools| tools.beside_libotf2(ring, |trace| words![tools.bench, "--decode", trace]),
        ));
    }
    cases.push(case(
        "metrics wide, 256 open files",
        TimesFaster(1.0),
        None,
        |tools| {
            let limited = r#"ulimit -n 256 && exec "$0" metrics "$1""#;
            tools.beside_libotf2(Ring::WIDE, |trace| {
                words!["sh", "-c", limited, tools.program, trace]
            })
        },
    ));
    cases.push(case("audit hybrid", TimesFaster(1.0), None, |tools| {
        let page = tools.folder.join("audit.html");
        tools.beside_libotf2(Ring::HYBRID, |trace| {
            words![tools.program, "audit", trace, "-o", page]
        })
    }));
    cases.push(case(
        "metrics paraver, against wc -l",
        TimesAsLong(10.0),
        None,
        |tools| {
            let trace = tools.checked("extrae", "trace.prv", workloads::paraver)?;
            Ok((
                words![tools.program, "metrics", trace],
                words!["wc", "-l", trace],
            ))
        },
    ));
    cases.push(case("the README's example", Seconds(0.05), None, |tools| {
        let run = tools
            .baselines
            .join("../../examples/scorep_heat_4x2_preset_pop_c2");
        Ok((
            words![
                tools.program,
                "merge",
                run,
                "--region",
                "solve",
                "-o",
                tools.output()
            ],
            words!["true"],
        ))
    }));
    cases
}

fn profiles() -> Vec<Case> {
    let mut cases = vec![case(
        "metrics profile, against pycubexr",
        TimesFaster(10.0),
        Some(150.0),
        |tools| {
            let (profile, script) = (tools.profile(0)?, tools.baselines.join("sum_profile.py"));
            Ok((
                words![tools.program, "metrics", profile],
                words!["python3", script, profile],
            ))
        },
    )];
    for (command, inputs) in [("merge", 2), ("diff", 2), ("remap", 1)] {
        let name = format!("cube {command} profile, against cp");
        cases.push(case(name, TimesAsLong(2.5), Some(500.0), move |tools| {
            let inputs = (0..inputs)
                .map(|seed| Ok(tools.profile(seed)?.into()))
                .collect::<Result<Words>>()?;
            let copies = tools.folder.join("copies");
            std::fs::create_dir_all(&copies)?;
            let ours = [
                words![tools.program, "cube", command, "-o", tools.output()],
                inputs.clone(),
            ];
            let copy = [words!["cp"], inputs, words![tools.output(), copies]];
            Ok((ours.concat(), copy.concat()))
        }));
    }
    cases
}

/// Each of these runs ten times the size against the size itself.
fn sizes() -> Vec<Case> {
    let mut cases = Vec::new();
    for command in ["metrics", "analyze"] {
        let name = format!("x10 messages in 512 MB: {command}");
        cases.push(case(name, TimesAsLong(13.0), Some(700.0), move |tools| {
            let [large, small] = [10, 1].map(|times| tools.ring(Ring::MESSAGES.longer(times)));
            let run = |trace| [tools.command(command, trace), words!["--memory", "512M"]].concat();
            Ok((run(large?), run(small?)))
        }));
    }
    for stress in Stress::ALL {
        cases.push(case(
            format!("x10 {}: analyze", stress.name()),
            TimesAsLong(20.0),
            None,
            move |tools| {
                let [large, small] = [10, 1].map(|times| {
                    let name = format!("{}-x{times}", stress.name().replace(' ', "-"));
                    workloads::keep(&tools.folder.join(name), "traces.otf2", |path| {
                        stress.write(path, times)
                    })
                });
                Ok((
                    tools.command("analyze", large?.0),
                    tools.command("analyze", small?.0),
                ))
            },
        ));
    }
    cases.push(case(
        "x10 bursts: phases of five million",
        TimesAsLong(15.0),
        Some(1000.0),
        |tools| {
            let [large, small] = [10, 1].map(|times| {
                let folder = tools.folder.join(format!("bursts-x{times}"));
                workloads::keep(&folder, "traces.otf2", |path| {
                    workloads::bursts(path, times * 500_000)
                })
            });
            Ok((
                tools.command("phases", large?.0),
                tools.command("phases", small?.0),
            ))
        },
    ));
    cases
}

impl Tools {
    fn output(&self) -> PathBuf {
        self.folder.join("output.cubex")
    }

    fn command(&self, name: &str, input: PathBuf) -> Words {
        match name {
            "analyze" => words![self.program, name, input, "-o", self.output()],
            _ => words![self.program, name, input],
        }
    }

    fn beside_libotf2(&self, ring: Ring, ours: impl Fn(&Path) -> Words) -> Result<(Words, Words)> {
        let trace = self.ring(ring)?;
        Ok((ours(&trace), words![self.folder.join("otf2-count"), trace]))
    }

    fn ring(&self, ring: Ring) -> Result<PathBuf> {
        self.checked(&ring.name(), "traces.otf2", |path| ring.write(path))
    }

    fn profile(&self, seed: u64) -> Result<PathBuf> {
        let file = format!("profile{seed}.cubex");
        self.checked(&format!("profile{seed}"), &file, |path| {
            workloads::profile(path, seed)
        })
    }

    /// A workload in which the program finds the totals that its generator wrote.
    fn checked(
        &self,
        name: &str,
        file: &str,
        write: impl Fn(&Path) -> Result<Totals>,
    ) -> Result<PathBuf> {
        let (path, totals) = workloads::keep(&self.folder.join(name), file, write)?;
        for (key, expected) in totals {
            let found = self.total(&path, &key)?;
            ensure!(
                (found - expected).abs() <= 1e-9 * expected,
                "{name}: {key} is {found}, not {expected}"
            );
        }
        Ok(path)
    }

    fn total(&self, input: &Path, key: &str) -> Result<f64> {
        let output = |arguments: &[&str]| {
            let output = Command::new(&self.program)
                .args(arguments)
                .arg(input)
                .output()?;
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(String::from_utf8(output.stdout)?)
        };
        if key.starts_with("mpi_") {
            let table = output(&["dump", "--format", "csv", "--metric", key])?;
            let values = table
                .lines()
                .skip(1)
                .filter_map(|row| row.rsplit(',').next());
            return Ok(values.map(str::parse::<f64>).sum::<Result<_, _>>()?);
        }
        let result: serde_json::Value =
            serde_json::from_str(&output(&["metrics", "--format", "json"])?)?;
        Ok(result["runs"][0]["metrics"][key]
            .as_f64()
            .unwrap_or(f64::NAN))
    }
}
