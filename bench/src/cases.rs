//! What is compared with what, and the target of each comparison.

use std::path::Path;

use anyhow::Result;
use test_support::Ring;

use crate::timing::Limit::{self, Seconds, ShareOfPeak, TimesAsLong, TimesFaster};
use crate::timing::{OWN_TIME, Target, Words, words};
use crate::tools::Tools;
use crate::workloads::{self, Stress};

/// How many times as fast as libotf2 the two [`COMMANDS`] are to be.
const SPEEDS: [(Ring, [f64; 2]); 9] = [
    (Ring::DRIFT, [10.0, 4.0]),
    (Ring::COUNTERS, [6.0, 3.0]),
    (Ring::REGIONS, [6.0, 2.0]),
    (Ring::POLL, [6.0, 3.0]),
    (Ring::OPEN, [5.0, 2.0]),
    (Ring::MESSAGES, [5.0, 2.0]),
    (Ring::SKEW, [2.0, 1.0]),
    (Ring::HYBRID, [10.0, 4.0]),
    (Ring::LONG, [10.0, 4.0]),
];
/// With the most megabytes that each may take.
const COMMANDS: [(&str, f64); 2] = [("metrics", 150.0), ("analyze", 250.0)];
/// The peak on a trace ten times as long, as a share.
const GROWTH: f64 = 1.5;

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
    let mut cases = Vec::from_iter(SPEEDS.into_iter().flat_map(speeds));
    cases.extend(
        [
            traces(),
            questions(),
            timelines(),
            profiles(),
            python(),
            sizes(),
        ]
        .into_iter()
        .flatten(),
    );
    cases.extend(SPEEDS.into_iter().flat_map(|(ring, _)| lengths(ring)));
    if with_mpi {
        cases.extend([Ring::MESSAGES, Ring::TEAMS, Ring::SKEW].map(on_ranks));
    }
    cases
}

fn beside_libotf2(line: &'static str, ring: Ring, limit: Limit, megabytes: Option<f64>) -> Case {
    case(
        format!("{line} {}", ring.name),
        limit,
        megabytes,
        move |tools| {
            let trace = tools.ring(ring)?;
            Ok((tools.command(line, &trace), tools.libotf2(&trace)))
        },
    )
}

fn speeds((ring, factors): (Ring, [f64; 2])) -> [Case; 2] {
    [0, 1].map(|index| {
        let (command, megabytes) = COMMANDS[index];
        beside_libotf2(command, ring, TimesFaster(factors[index]), Some(megabytes))
    })
}

/// The folder for temporary files does not exist, so a command that needs one fails.
fn lengths(ring: Ring) -> [Case; 2] {
    COMMANDS.map(|(command, megabytes)| {
        let name = format!("x10 {}: {command} without a temporary file", ring.name);
        case(
            name,
            ShareOfPeak(GROWTH),
            Some(GROWTH * megabytes),
            move |tools| {
                let nowhere = format!("TMPDIR={}", tools.folder.join("nowhere").display());
                let run =
                    |trace: &Path| [words!["env", nowhere], tools.command(command, trace)].concat();
                Ok((run(&tools.long_ring(ring)?), run(&tools.ring(ring)?)))
            },
        )
    })
}

fn on_ranks(ring: Ring) -> Case {
    let name = format!("mpi: analyze {}, 4 ranks against 1", ring.name);
    case(name, ShareOfPeak(0.4), None, move |tools| {
        let analyze = tools.command("analyze --jobs 1", &tools.ring(ring)?);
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
    let audits = [
        (Ring::HYBRID, 1.0),
        (Ring::REGIONS, 0.5),
        (Ring::COUNTERS, 0.5),
    ];
    let audit = |(ring, factor)| beside_libotf2("audit", ring, TimesFaster(factor), None);
    let mut cases = Vec::from(audits.map(audit));
    for ring in [Ring::HYBRID, Ring::LONG, Ring::MESSAGES] {
        let name = format!("decode {}, one core", ring.name);
        cases.push(case(name, TimesFaster(8.0), None, move |tools| {
            let trace = tools.ring(ring)?;
            Ok((
                words![tools.bench, "--decode", trace],
                tools.libotf2(&trace),
            ))
        }));
    }
    let name = "metrics wide, 256 open files";
    cases.push(case(name, TimesFaster(1.0), None, |tools| {
        let limited = r#"ulimit -n 256 && exec "$0" metrics "$1""#;
        let trace = tools.ring(Ring::WIDE)?;
        Ok((
            words!["sh", "-c", limited, tools.program, trace],
            tools.libotf2(&trace),
        ))
    }));
    let name = "metrics paraver, against wc -l";
    cases.push(case(name, TimesAsLong(5.0), None, |tools| {
        let trace = tools.paraver(1.0)?;
        Ok((tools.command("metrics", &trace), words!["wc", "-l", trace]))
    }));
    let name = "metrics paraver, against a tenth of it";
    cases.push(case(name, ShareOfPeak(GROWTH), None, |tools| {
        let metrics = |times| anyhow::Ok(tools.command("metrics", &tools.paraver(times)?));
        Ok((metrics(1.0)?, metrics(0.1)?))
    }));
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

/// A command that asks for less, in time or in memory, against the one that asks for all.
fn questions() -> Vec<Case> {
    let against = |ours: String, whole: &'static str, ring: Ring, limit, megabytes| {
        let name = format!("{ours} {}, against {whole}", ring.name);
        case(name, limit, megabytes, move |tools| {
            let trace = tools.ring(ring)?;
            Ok((tools.command(&ours, &trace), tools.command(whole, &trace)))
        })
    };
    let mut cases = Vec::new();
    for ring in [Ring::DRIFT, Ring::REGIONS, Ring::MESSAGES] {
        for (command, _) in COMMANDS {
            let window = format!("{command} --window 40ms..45ms");
            cases.push(against(window, command, ring, TimesAsLong(1.0), None));
        }
    }
    let plot = "plot --figure losses".into();
    cases.push(against(
        plot,
        "audit",
        Ring::REGIONS,
        TimesAsLong(1.0),
        None,
    ));
    // A batch system kills at the limit. A tenth more is allowed.
    let most = Some(1.1 * f64::from(256 << 20) / 1e6);
    for command in ["metrics", "analyze", "audit", "phases", "replay"] {
        for ring in [Ring::REGIONS, Ring::COUNTERS, Ring::OPEN, Ring::SKEW] {
            let within = format!("{command} --memory 256M");
            cases.push(against(within, command, ring, TimesAsLong(3.0), most));
        }
    }
    cases
}

fn timelines() -> Vec<Case> {
    let mut cases = Vec::new();
    for ring in [Ring::DRIFT, Ring::REGIONS] {
        for (probe, factor) in [("first-timeline", 1.0), ("zooming", 20.0)] {
            let name = format!("view {}: {probe}", ring.name);
            cases.push(case(name, TimesFaster(factor), Some(500.0), move |tools| {
                let trace = tools.ring(ring)?;
                Ok((tools.probe(probe, &trace), tools.libotf2(&trace)))
            }));
        }
        let name = format!("x10 {}: view, zooming", ring.name);
        cases.push(case(name, TimesAsLong(2.0), Some(500.0), move |tools| {
            let zooming = |trace: &Path| tools.probe("zooming", trace);
            Ok((
                zooming(&tools.long_ring(ring)?),
                zooming(&tools.ring(ring)?),
            ))
        }));
    }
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
    for probe in ["selecting", "unread-metric"] {
        let name = format!("view profile: {probe}, against metrics");
        cases.push(case(name, TimesAsLong(1.0), Some(500.0), move |tools| {
            let profile = tools.profile(0)?;
            Ok((
                tools.probe(probe, &profile),
                tools.command("metrics", &profile),
            ))
        }));
    }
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

/// The Python package that `python3` has installed, against what analysts use in its place.
fn python() -> Vec<Case> {
    fn script(tools: &Tools, case: &str, input: &Path) -> Words {
        let script = tools.baselines.join("in_python.py");
        words!["python3", script, case, input, tools.folder.join(OWN_TIME)]
    }
    let arrays = |tools: &Tools| {
        let profile = tools.profile(0)?;
        Ok((
            script(tools, "arrays", &profile),
            script(tools, "pycubexr", &profile),
        ))
    };
    let columns = |baseline: fn(&Tools, &Path) -> Words| {
        move |tools: &Tools| {
            let trace = tools.ring(Ring::DRIFT)?;
            Ok((script(tools, "columns", &trace), baseline(tools, &trace)))
        }
    };
    let otf2 = columns(|tools, trace| script(tools, "otf2", trace));
    vec![
        case(
            "python: profile into arrays, against pycubexr",
            TimesFaster(3.0),
            None,
            arrays,
        ),
        case(
            "python: profile into arrays, against pycubexr's memory",
            ShareOfPeak(1.0),
            None,
            arrays,
        ),
        case(
            "python: drift into columns, against the otf2 package",
            TimesFaster(100.0),
            None,
            otf2,
        ),
        case(
            "python: drift into columns, against libotf2",
            TimesFaster(1.0),
            None,
            columns(Tools::libotf2),
        ),
    ]
}

/// Each of these runs ten times the size against the size itself.
fn sizes() -> Vec<Case> {
    let mut cases = Vec::new();
    for stress in Stress::ALL {
        let name = format!("x10 {}: analyze", stress.name());
        cases.push(case(name, TimesAsLong(20.0), None, move |tools| {
            let analyze = |times| {
                let write = |path: &Path, times| stress.write(path, times);
                let trace = tools.sized(
                    &stress.name().replace(' ', "-"),
                    "traces.otf2",
                    times,
                    write,
                )?;
                anyhow::Ok(tools.command("analyze", &trace))
            };
            Ok((analyze(10.0)?, analyze(1.0)?))
        }));
    }
    let name = "x10 bursts: phases of five million";
    cases.push(case(name, TimesAsLong(15.0), Some(1000.0), |tools| {
        let phases = |times| {
            let write = |path: &Path, times| workloads::bursts(path, (times * 5e5) as u64);
            anyhow::Ok(tools.command(
                "phases",
                &tools.sized("bursts", "traces.otf2", times, write)?,
            ))
        };
        Ok((phases(10.0)?, phases(1.0)?))
    }));
    cases
}
