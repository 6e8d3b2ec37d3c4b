//! Every `pop-cli` command of the docs runs, and prints what the page shows.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use end_to_end::{Finished, command, copy_folder, pop_cli, run};
use regex::Regex;
use test_support::example;

use crate::pages::{self, Page};

/// What stands in for each placeholder. One beside an option comes before the bare word.
const PLACEHOLDERS: [(&str, &str); 27] = [
    ("--port N", "--port 0"),
    ("OUTPUT --compress", "out.cubex --compress"),
    ("--metric NAME", "--metric time"),
    ("-m NAME", "-m time"),
    ("--figures DIR", "--figures figures"),
    ("--cluster N", "--cluster 1"),
    ("AFTER", "examples/scorep_heat_4x2_preset_pop_c2"),
    ("BEFORE", "run"),
    ("COMMAND", "metrics"),
    ("DIR", "run"),
    ("FOCUS", "--region solve"),
    ("FROM..TO", "1..2"),
    ("INPUT", "run"),
    ("MODEL", "additive"),
    ("N", "4"),
    ("NAME", "solve"),
    ("OUT.cubex", "out.cubex"),
    ("OUTPUT", "out.otf2"),
    ("PATH", "heat/main/solve"),
    ("PROFILE", "profile.cubex"),
    ("RADIUS", "0.05"),
    ("RUN", "run"),
    ("SHELL", "bash"),
    ("SHARE", "1%"),
    ("TIME", "50us"),
    ("TRACE", "traces.otf2"),
    ("scorep_app_64x4_preset_pop_c2", "run"),
];

/// Options that need more than the examples have, each with the refusal that shows it was parsed.
const LACKING: [(&str, &str); 3] = [
    ("--markers", "never switches the measurement"),
    ("--by counters", "no instructions and cycles"),
    ("--ranks 0-3,8", "there is no rank"),
];

/// Fills `folder` with the inputs that the docs name.
fn lay_out_inputs(folder: &Path) {
    let heat = |ranks: u32| example(&format!("scorep_heat_{ranks}x2_preset_pop_c2"));
    copy_folder(example(""), folder.join("examples"));
    copy_folder(heat(2), folder.join("run"));
    copy_folder(heat(2).join("scorep_heat_2x2_c1"), folder);
    copy_folder(heat(2).join("scorep_heat_2x2_c2"), folder);
    let paraver = ["run.prv", "run_1.prv.gz", "run_2.prv.gz", "run_4.prv.gz"];
    for (name, ranks) in paraver.into_iter().zip([2, 2, 4, 8]) {
        pop_cli!("convert", heat(ranks), folder.join(name)).succeeds();
    }
}

#[derive(Default)]
struct Shown {
    arguments: String,
    /// In a `console` block, the lines after the command. `...` skips some.
    output: String,
    /// A sentence may name a command without its inputs.
    is_in_prose: bool,
}

fn commands_of(page: &Page) -> Vec<Shown> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(\$ )?(mpiexec -n \d+ )?(pop-cli|cargo run --release -p pop-cli --) ")
            .unwrap()
    });
    static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\\n|\n +(\[)").unwrap());
    let arguments = |line: &str| Some(line[START.find(line)?.end()..].to_owned());
    let mut found = Vec::<Shown>::new();
    for block in page.blocks.iter().filter(|block| !block.has("ignore")) {
        for line in CONTINUATION.replace_all(&block.code, " $1").lines() {
            if let Some(arguments) = arguments(line) {
                found.push(Shown {
                    arguments,
                    ..Shown::default()
                });
            } else if block.has("console") {
                found.last_mut().expect(line).output.extend([line, "\n"]);
            }
        }
    }
    let spans = page.prose.split('`').skip(1).step_by(2);
    found.extend(spans.filter_map(|span| {
        Some(Shown {
            arguments: arguments(&span.replace('\n', " ").replace("\\|", "|"))?,
            is_in_prose: true,
            ..Shown::default()
        })
    }));
    found
}

/// The command lines that a synopsis stands for: each `[option]` by itself, and each of `a|b`.
fn expand(synopsis: &str) -> Vec<String> {
    static REPEATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[,\w+\.\.\.\]|,?\.\.\.| #.*").unwrap());
    static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[(.*?)\]").unwrap());
    let synopsis = REPEATED.replace_all(synopsis, "");
    let required = OPTIONAL.replace_all(&synopsis, "");
    let options = OPTIONAL.captures_iter(&synopsis);
    let lines = options.map(|option| format!("{required} {}", &option[1]));
    let lines = [required.to_string()].into_iter().chain(lines);
    lines.flat_map(|line| alternatives(&line)).collect()
}

fn alternatives(line: &str) -> Vec<String> {
    static CHOICE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"--\S+ \S+( \| --\S+ \S+)+|[^\s|]+(\|[^\s|]+)+").unwrap());
    let Some(choice) = CHOICE.find(line) else {
        let words = Vec::from_iter(line.split_whitespace()).join(" ");
        let fill = |line: String, (placeholder, value): (&str, &str)| {
            line.replace(&format!(" {placeholder} "), &format!(" {value} "))
        };
        return vec![PLACEHOLDERS.into_iter().fold(format!(" {words} "), fill)];
    };
    let (before, after) = (&line[..choice.start()], &line[choice.end()..]);
    let bar = if choice.as_str().contains(" | ") {
        " | "
    } else {
        "|"
    };
    let each = choice.as_str().split(bar);
    each.flat_map(|it| alternatives(&format!("{before}{it}{after}")))
        .collect()
}

/// The viewer does not end by itself. It has done its part once it prints its address.
fn start_viewer(shell: &mut Command) -> Finished {
    let shell = shell.env("BROWSER", "true").stdout(Stdio::piped());
    let mut viewer = shell.stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = String::new();
    let mut lines = BufReader::new(viewer.stdout.take().unwrap());
    lines.read_line(&mut stdout).unwrap();
    let is_serving = stdout.starts_with("http://127.0.0.1:");
    if !stdout.is_empty() {
        viewer.kill().unwrap();
    }
    let ended = viewer.wait_with_output().unwrap();
    Finished {
        command: format!("{shell:?}"),
        code: is_serving.then_some(0).or(ended.status.code()),
        stdout,
        stderr: String::from_utf8_lossy(&ended.stderr).into(),
    }
}

fn fault(shown: &Shown, line: &str, finished: &Finished) -> Option<String> {
    let says = |words: &str| finished.stderr.contains(words);
    let is_excused = (shown.is_in_prose && says("required arguments were not provided"))
        || (LACKING.iter()).any(|(word, refusal)| line.contains(word) && says(refusal));
    if finished.code != Some(0) && !is_excused {
        return Some(format!(
            "exits with {:?}: {}",
            finished.code, finished.stderr
        ));
    }
    let mut rest = finished.stdout.as_str();
    for part in shown.output.split("...\n").map(str::trim_end) {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return Some(format!("lacks\n{part}\nin\n{}", finished.stdout)),
        }
    }
    None
}

#[test]
#[cfg(unix)]
fn every_command_runs_and_prints_what_is_shown() {
    let inputs = tempfile::tempdir().unwrap();
    lay_out_inputs(inputs.path());
    let (mut faults, mut lines, mut outputs) = (Vec::new(), 0, 0);
    for page in pages::all() {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(inputs.path(), folder.path());
        for shown in commands_of(&page) {
            outputs += usize::from(!shown.output.is_empty());
            for line in expand(&shown.arguments) {
                let mut shell = command("sh");
                (shell.args(["-c", &format!("exec \"$0\"{line}")]))
                    .arg(env!("CARGO_BIN_EXE_pop-cli-under-test"))
                    .current_dir(&folder);
                let finished = match line.starts_with(" view ") {
                    true => start_viewer(&mut shell),
                    false => run(&mut shell),
                };
                let place = |fault| format!("{}: pop-cli{line}{fault}", page.path.display());
                faults.extend(fault(&shown, &line, &finished).map(place));
                lines += 1;
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(
        lines > 150 && outputs > 8,
        "{lines} lines, {outputs} outputs"
    );
}

#[test]
fn a_synopsis_stands_for_each_of_its_forms() {
    let lines = expand("fold TRACE... --region NAME|PATH | --cluster N [--format csv|json]");
    assert_eq!(lines.len(), 9);
    assert_eq!(lines[1], " fold traces.otf2 --region heat/main/solve ");
    assert_eq!(lines[8], " fold traces.otf2 --cluster 1 --format json ");
}
