//! The layouts of experiment directories.
//!
//! A single run holds its files directly. Scalasca's multi-run experiments hold one directory per
//! run, named `<title>[_c<configuration>][_r<repetition>]`.

use std::path::{Path, PathBuf};

use compile_once::{Order, vec_of};
use cube_io::message;

use super::{FileKind, Input};
use crate::error::{Error, ErrorKind, Result};
use crate::warning::WarningKind;

/// What `square` makes of a whole experiment, the most complete first.
const AGGREGATES: &[&str] = &["scout+profile", "trace+summary"];
const ANALYSES: &[&str] = &[
    "scout",
    "trace",
    "epitome_trace",
    "scout_aggr",
    "trace_aggr",
];
const PROFILES: &[&str] = &[
    "profile",
    "summary",
    "epitome",
    "profile_aggr",
    "summary_aggr",
];

/// How many directories, each holding only the next, are followed to an experiment.
const DEEPEST: usize = 3;

pub(super) fn search(top: &Path) -> Result<Input> {
    let mut folder = Folder::read(top)?;
    for _ in 0..DEEPEST {
        let is_multi_run = folder.has("scalasca_run.cfg");
        if !is_multi_run && folder.has_measurement() {
            return folder.single_run();
        }
        let mut runs = folder.runs();
        let measured = runs.iter().any(Folder::has_measurement);
        if measured && (is_multi_run || share_a_title(&runs)) {
            return multi_run(&runs);
        } else if folder.has_measurement() {
            return folder.single_run();
        } else if runs.len() > 1 && !is_multi_run {
            let paths = vec_of(runs.into_iter().map(|run| run.path));
            return Err(ambiguous("experiments", &paths));
        }
        match runs.pop() {
            Some(only) => folder = only,
            None => break,
        }
    }
    let mut renamed = folder.files.clone();
    renamed.retain(|file| FileKind::of(file).is_ok());
    match &renamed[..] {
        [] => Err(folder.nothing_found()),
        [only] => Input::find(only),
        several => Err(ambiguous("files that may be measurements", several)),
    }
}

fn multi_run(runs: &[Folder]) -> Result<Input> {
    let mut input = Input::default();
    for run in runs {
        if run.has_measurement() {
            input.extend(run.single_run()?);
        } else {
            let mut message = run.nothing_found().to_message();
            message.fact += "; it is left out";
            input.warnings.push(WarningKind::Files.caution(message));
        }
    }
    Ok(input)
}

fn share_a_title(runs: &[Folder]) -> bool {
    let title = |run: &Folder| {
        let name = lower_case_name(&run.path);
        without_number(without_number(&name, "_r"), "_c").to_owned()
    };
    runs.len() > 1 && runs.iter().all(|run| title(run) == title(&runs[0]))
}

fn without_number<'a>(name: &'a str, tag: &str) -> &'a str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix(tag)
        .filter(|_| stem != name)
        .unwrap_or(name)
}

fn lower_case_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

fn ambiguous(what: &str, paths: &[PathBuf]) -> Error {
    let mut message = format!("holds {} {what}; name the one you mean:", paths.len());
    for path in paths {
        message += &format!("\n{}", path.display());
    }
    ErrorKind::Ambiguous.because(message)
}

/// The entries of a directory in sorted order, without hidden ones such as macOS's `._` files.
struct Folder {
    path: PathBuf,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Folder {
    fn read(path: &Path) -> Result<Self> {
        let mut entries = Vec::new();
        for entry in path.read_dir()? {
            entries.push(entry?.path());
        }
        entries.retain(|entry| !lower_case_name(entry).starts_with('.'));
        entries.order();
        let (folders, files) = entries.into_iter().partition(|entry| entry.is_dir());
        Ok(Self {
            path: path.into(),
            files,
            folders,
        })
    }

    fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| lower_case_name(file) == name)
    }

    fn has_measurement(&self) -> bool {
        self.files.iter().any(|it| FileKind::of_name(it).is_some())
    }

    /// The subdirectories in which something was measured, even if it left no result.
    fn runs(&self) -> Vec<Self> {
        let folders = self.folders.iter().filter_map(|path| Self::read(path).ok());
        let is_run =
            |f: &Self| f.has_measurement() || f.has("scorep.cfg") || f.has("scalasca_run.cfg");
        vec_of(folders.filter(is_run))
    }

    fn of_kind(&self, wanted: impl Fn(FileKind) -> bool) -> Vec<PathBuf> {
        let is_wanted = |file: &&PathBuf| FileKind::of_name(file).is_some_and(&wanted);
        vec_of(self.files.iter().filter(is_wanted).cloned())
    }

    fn single_run(&self) -> Result<Input> {
        let mut traces = self.of_kind(|kind| kind != FileKind::Cube);
        // `a.prv.gz` beside `a.prv` is the same trace.
        traces.dedup_by(|later, earlier| later.with_extension("") == *earlier);
        if traces.len() > 1 {
            return Err(ambiguous("traces", &traces).at(&self.path));
        }
        let cubes = self.of_kind(|kind| kind == FileKind::Cube);
        let first_of = |stems: &[&str]| {
            let has_stem =
                |file: &Path, stem| lower_case_name(file).split('.').next() == Some(stem);
            stems
                .iter()
                .find_map(|stem| cubes.iter().find(|file| has_stem(file, *stem)).cloned())
        };
        let (aggregate, analysis, profile) =
            (first_of(AGGREGATES), first_of(ANALYSES), first_of(PROFILES));

        let mut input = Input::default();
        let has_analysis = aggregate.is_some() || analysis.is_some();
        if let Some(trace) = traces.pop() {
            match why_unused(&trace, has_analysis, profile.is_some()) {
                Some(reason) => {
                    let message = message!("{} is not used: {reason}", trace.display(); input = trace.display().to_string());
                    input.warnings.push(WarningKind::Files.caution(message));
                }
                None => {
                    FileKind::of(&trace)?;
                    return Ok(Input {
                        traces: vec![trace],
                        profiles: Vec::from_iter(profile),
                        ..input
                    });
                }
            }
        }
        input.profiles = match aggregate {
            Some(aggregate) => vec![aggregate],
            None if has_analysis || profile.is_some() => {
                vec_of(analysis.into_iter().chain(profile))
            }
            None if cubes.len() == 1 => cubes,
            None => return Err(ambiguous("profiles", &cubes).at(&self.path)),
        };
        Ok(input)
    }

    fn nothing_found(&self) -> Error {
        let cause = if self.has("scorep.cfg") || self.has("scalasca_run.cfg") {
            "holds the settings of a run but no profile and no trace: the run crashed or was \
             killed before Score-P could write them"
        } else {
            "holds no profile (.cubex), no OTF2 trace (.otf2) and no Paraver trace (.prv)"
        };
        ErrorKind::NotAMeasurement.because(cause).at(&self.path)
    }
}

fn why_unused(trace: &Path, has_analysis: bool, has_profile: bool) -> Option<&'static str> {
    let is_otf2 = FileKind::of_name(trace) == Some(FileKind::Otf2);
    if !cfg!(feature = "trace") && (has_analysis || has_profile) {
        Some("pop-metrics was built without its `trace` feature")
    } else if is_otf2 && has_analysis && !trace.with_extension("").exists() {
        Some("its event files were removed, so its analysis is read instead")
    } else {
        None
    }
}
