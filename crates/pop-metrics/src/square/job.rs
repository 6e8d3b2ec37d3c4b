//! The steps of `square`, each of which makes one file.

use std::path::{Path, PathBuf};

use compile_once::{Order, SortedMap, vec_of};
use cube_io::{Message, Profile, RemapOptions, WarningKind, WriteOptions};

use super::identity::{RunIdentity, set_aside};
use super::{ANALYSIS, Combine, PROFILE, REPORTS, Square, Squared};
use crate::error::{Error, ErrorKind, Result, optional};
use crate::input::Input;
use crate::measurement::Measurement;
use crate::query::Ideal;

const SPECIFICATION: &str = "remapping.spec";

/// The files that hold an analysis, flat or post-processed.
fn analyses_in(directory: &Path) -> Vec<PathBuf> {
    let pairs = REPORTS.iter().filter(|(flat, _)| flat.starts_with("scout"));
    let paths = pairs.flat_map(|&(flat, report)| [flat, report].map(|name| directory.join(name)));
    vec_of(paths.filter(|path| path.exists()))
}

/// A flat file and the report that was made of it.
type Made = Option<(PathBuf, PathBuf)>;

pub struct SquareJob<'a> {
    settings: &'a Square,
    /// Files to make anew, whatever their dates.
    outdated: Vec<PathBuf>,
    pub done: Squared,
}

impl<'a> SquareJob<'a> {
    pub fn new(settings: &'a Square) -> Self {
        Self {
            settings,
            outdated: Vec::new(),
            done: Squared::default(),
        }
    }

    /// The profile and the analysis of one run are post-processed apart, never merged.
    pub fn single_run(&mut self, run: &Path) -> Result<Made> {
        self.analyze(run)?;
        self.reports(run)
    }

    fn reports(&mut self, run: &Path) -> Result<Made> {
        let summary = self.report(run, PROFILE)?;
        let mut best = self.report(run, ANALYSIS)?.or(summary);
        for (flat, _) in REPORTS
            .iter()
            .rev()
            .filter(|(flat, _)| ![PROFILE, ANALYSIS].contains(flat))
        {
            best = self.report(run, flat)?.or(best);
        }
        Ok(best)
    }

    pub fn multi_run(&mut self, experiment: &Path) -> Result<Made> {
        let entries = experiment
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut runs: Vec<PathBuf> = entries.map_err(|error| Error::from(error).at(experiment))?;
        runs.retain(|run| run.is_dir());
        runs.order();
        for run in &runs {
            self.analyze(run)?;
            if self.settings.each_run {
                self.reports(run)?;
            }
            let has = |name: &str| run.join(name).exists();
            if has("scorep.cfg") && !has(PROFILE) && !has(ANALYSIS) {
                self.warn(run, ": holds no profile and no trace, and is left out");
            }
        }
        self.check_aggregates(experiment, &runs)?;
        let [(merged, _), (traces, _), (profiles, _), ..] = REPORTS;
        let both = [profiles, traces].map(|name| experiment.join(name));
        self.aggregate(&runs, PROFILE, self.settings.profiles, &both[0])?;
        self.aggregate(&runs, ANALYSIS, self.settings.traces, &both[1])?;
        if both.iter().all(|path| path.exists()) {
            self.step(&both, &experiment.join(merged), |this| {
                let [profile, trace] = [this.open(&both[0])?, this.open(&both[1])?];
                let specification = trace.attachment(SPECIFICATION)?;
                let merged = this.combine(Combine::Merge, &[profile, trace])?;
                Ok(merged.with_attachment(SPECIFICATION, specification))
            })?;
        }
        let best = [merged, traces, profiles]
            .into_iter()
            .find(|name| experiment.join(name).exists());
        best.map_or(Ok(None), |flat| self.report(experiment, flat))
    }

    /// Makes `scout.cubex` if there is a trace without one that fits it.
    fn analyze(&mut self, run: &Path) -> Result<()> {
        let output = run.join(ANALYSIS);
        let is_trace = |path: &Path| {
            let name = path.to_string_lossy().to_lowercase();
            name.ends_with(".otf2") || name.ends_with(".prv") || name.ends_with(".prv.gz")
        };
        let mut entries = run.read_dir().into_iter().flatten().flatten();
        if !entries.any(|entry| is_trace(&entry.path())) {
            return Ok(());
        }
        let input = match Input::find(run) {
            Err(error) if output.exists() => return self.unchecked(&output, error),
            found => found?,
        };
        self.done.warnings.extend_from_slice(&input.warnings);
        let Some(trace) = input.traces.first() else {
            return Ok(());
        };
        let analysis = || {
            let mut loader = self.settings.loader.clone();
            loader.root_causes = true;
            loader.open(trace)
        };
        let (mut fresh, present) = (None, analyses_in(run));
        let identity = match output.exists() {
            true => match self.identity_of_trace(trace) {
                Err(error) => return self.unchecked(&output, error),
                Ok(identity) => identity,
            },
            false if present.is_empty() => {
                let analysis = analysis()?;
                return self.step(&[], &output, |_| Ok(analysis.profile().clone()));
            }
            false => RunIdentity::of(fresh.insert(analysis()?))?,
        };
        let mut unfit = Vec::new();
        for path in present {
            match self.identity_of_file(&path) {
                Ok(own) if own.is_among(std::slice::from_ref(&identity)) => {}
                Ok(own) => {
                    let fault = format!("is of {own}, but the trace beside it of {identity}");
                    unfit.push((path, fault));
                }
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled) => {
                    return Err(error);
                }
                Err(_) => unfit.push((path, "is no readable analysis".into())),
            }
        }
        // Nothing is renamed unless its replacement can be made.
        if unfit.iter().any(|(path, _)| *path == output) {
            fresh = Some(analysis()?);
        }
        for (path, fault) in unfit {
            let aside = set_aside(&path)?.display().to_string();
            let rest = format!(" {fault}; it is not used, and is kept as {aside}");
            self.warn(&path, rest);
        }
        fresh.map_or(Ok(()), |run| {
            self.step(&[], &output, |_| Ok(run.profile().clone()))
        })
    }

    /// `rest` continues the sentence after the path.
    fn warn(&mut self, path: &Path, rest: impl Into<Message>) {
        let (path, mut message) = (path.display().to_string(), rest.into());
        message.fact.insert_str(0, &path);
        let warning = WarningKind::Files.caution(message.with("input", path));
        self.done.warnings.push(warning);
    }

    /// Goes on with an analysis whose trace cannot be read.
    fn unchecked(&mut self, analysis: &Path, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Cancelled {
            return Err(error);
        }
        let what = " cannot be checked against its trace";
        self.warn(analysis, error.to_message().about(what));
        Ok(())
    }

    fn identity_of_trace(&mut self, trace: &Path) -> Result<RunIdentity> {
        let mut loader = self.settings.loader.clone();
        (loader.ideal, loader.root_causes, loader.partial) = (Some(Ideal::Waits), false, true);
        let run = loader.open(trace)?;
        let identity = RunIdentity::of(&run)?;
        if !run.is_partial() {
            return Ok(identity);
        }
        self.warn(trace, " has lost events, so only the threads of its analysis are checked, and not the runtime");
        Ok(identity.without_runtime())
    }

    fn identity_of_file(&self, path: &Path) -> Result<RunIdentity> {
        let profile = self.settings.loader.open_cube(path)?;
        RunIdentity::of(&Measurement::from_profile(profile)?)
    }

    /// Marks the aggregates that cannot have been made of the analyses of these runs.
    fn check_aggregates(&mut self, experiment: &Path, runs: &[PathBuf]) -> Result<()> {
        let aggregates = analyses_in(experiment);
        if aggregates.is_empty() {
            return Ok(());
        }
        let analyses = runs.iter().map(|run| run.join(ANALYSIS));
        let analyses = analyses.filter(|path| path.exists());
        let identities: Vec<_> = Result::from_iter(analyses.map(|it| self.identity_of_file(&it)))?;
        for path in aggregates.into_iter().filter(|_| !identities.is_empty()) {
            if !optional(self.identity_of_file(&path))?.is_some_and(|it| it.is_among(&identities)) {
                self.outdated.push(path);
            }
        }
        Ok(())
    }

    /// Averages the repetitions of each configuration, then combines the configurations.
    fn aggregate(
        &mut self,
        runs: &[PathBuf],
        name: &str,
        how: Combine,
        output: &Path,
    ) -> Result<()> {
        let mut configurations: SortedMap<String, Vec<PathBuf>> = SortedMap::new();
        for run in runs.iter().filter(|run| run.join(name).exists()) {
            let repetitions = configurations.entry(configuration(run)).or_default();
            repetitions.push(run.join(name));
        }
        let inputs = vec_of(configurations.values().flatten().cloned());
        if inputs.is_empty() {
            return Ok(());
        }
        self.step(&inputs, output, |this| {
            let mut means = Vec::new();
            for repetitions in configurations.values() {
                let opened: Vec<_> = Result::from_iter(repetitions.iter().map(|it| this.open(it)))?;
                means.push(this.combine(Combine::Mean, &opened)?);
            }
            this.combine(how, &means)
        })
    }

    fn combine(&mut self, how: Combine, inputs: &[Profile]) -> Result<Profile> {
        if let [only] = inputs {
            return Ok(only.clone());
        }
        let combined = how.apply(inputs, !self.settings.ignore_differences)?;
        self.done.warnings.extend_from_slice(combined.warnings());
        Ok(combined)
    }

    /// Post-processes a flat file, if it or its report is there.
    fn report(&mut self, directory: &Path, flat: &str) -> Result<Made> {
        let Some((_, report)) = REPORTS.iter().find(|(known, _)| *known == flat) else {
            return Ok(None);
        };
        let (flat, report) = (directory.join(flat), directory.join(report));
        if !flat.exists() {
            return Ok(report.exists().then(|| (report.clone(), report)));
        }
        let mut options = RemapOptions::default();
        options.no_idle_threads = self.settings.no_idle_threads;
        self.step(std::slice::from_ref(&flat), &report, |this| {
            Ok(this.open(&flat)?.remap(&options)?)
        })?;
        if let Some(findings) = self.settings.check.findings(&self.open(&report)?)? {
            let path = report.with_extension("cubex.check");
            let summary = match findings.is_empty() {
                true => "No implausible value was found.".into(),
                false => findings.join("\n"),
            };
            self.write_text(&path, &(summary + "\n"))?;
            if !findings.is_empty() {
                self.warn(&path, " lists implausible values");
            }
        }
        Ok(Some((flat, report)))
    }

    fn step(
        &mut self,
        inputs: &[PathBuf],
        output: &Path,
        make: impl FnOnce(&mut Self) -> Result<Profile>,
    ) -> Result<()> {
        let modified = |path: &Path| path.metadata().ok()?.modified().ok();
        let is_current = modified(output).is_some_and(|made| {
            inputs.iter().all(|input| {
                !self.done.written.contains(input)
                    && modified(input).is_some_and(|changed| changed <= made)
            })
        });
        if is_current && !self.settings.force && !self.outdated.iter().any(|path| path == output) {
            self.done.kept.push(output.into());
            return Ok(());
        }
        let mut options = WriteOptions::default();
        options.progress = self.settings.loader.progress.clone();
        make(self)?.write_with(output, &options)?;
        self.done.written.push(output.into());
        Ok(())
    }

    pub fn open(&mut self, path: &Path) -> Result<Profile> {
        let profile = self.settings.loader.open_cube(path)?.sum_tuples()?;
        let mut new = profile.warnings().to_vec();
        new.retain(|warning| !self.done.warnings.contains(warning));
        self.done.warnings.extend(new);
        Ok(profile)
    }

    pub fn write_text(&mut self, path: &Path, text: &str) -> Result<()> {
        whole_file::write(path, text).map_err(|error| Error::from(error).at(path))?;
        self.done.written.push(path.into());
        Ok(())
    }
}

/// The name of a run's directory without the number of its repetition.
fn configuration(run: &Path) -> String {
    let name = run.file_name().unwrap_or_default().to_string_lossy();
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    name.rsplit_once("_r")
        .filter(|(_, digits)| is_number(digits))
        .map_or(&*name, |(stem, _)| stem)
        .into()
}
