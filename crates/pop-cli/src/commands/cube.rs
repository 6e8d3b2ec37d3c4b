//! `pop-cli cube`: in place of CubeLib's `cube_merge`, `cube_mean` and their kin.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use clap::{Args, Subcommand};
use compile_once::vec_of;
use cube_io::{Alignment, CompareOptions, Format, Profile, RemapOptions};
use pop_metrics::units;
use pop_report::terminal_safe;

use crate::options::top;
use crate::{Context, Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Algebra {
    /// Put the metrics of all inputs into one file; where several have a value, the last wins
    Merge(Combination),
    /// Average the inputs; what one lacks counts as zero
    Mean(Combination),
    /// Subtract the second input from the first
    Diff(Combination),
    /// Make regions the roots of the call tree, or fold them into their callers
    Cut(Cut),
    /// Split time into computation, MPI, OpenMP and so on, for Cube's GUI
    Remap(Remap),
    /// Compare two files, and exit with 1 if they differ
    Cmp(Cmp),
}

impl Algebra {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Merge(command) => command.run(context, "merge", Alignment::merge),
            Self::Mean(command) => command.run(context, "mean", Alignment::mean),
            Self::Diff(command) => command.run(context, "diff", Alignment::diff),
            Self::Cut(command) => command.run(context),
            Self::Remap(command) => command.run(context),
            Self::Cmp(command) => command.run(context),
        }
    }
}

#[derive(Args)]
struct Output {
    /// Where to write [default: the command's name with .cubex]
    #[arg(long, short, value_name = "OUT.cubex")]
    output: Option<PathBuf>,
    /// Compress the values; only a Cube built with zlib reads them
    #[arg(long)]
    compress: bool,
}

impl Output {
    /// Opens the inputs, and writes what `compute` makes of them.
    fn produce(
        &self,
        context: &Context,
        default_name: &str,
        inputs: &[PathBuf],
        compute: impl FnOnce(&[Profile]) -> anyhow::Result<Profile>,
    ) -> anyhow::Result<Outcome> {
        let mut path = self.output.clone().unwrap_or_else(|| default_name.into());
        output::check_profile_name(&path)?;
        if Format::from_extension(&path).is_none() && !path.is_dir() {
            path.as_mut_os_string().push(".cubex");
        }
        output::check(&path, inputs)?;
        let opened = inputs
            .iter()
            .map(|input| Ok(open_as_it_is(context, input)?.expand_clusters()?))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let result = compute(&opened)?;
        let is_new = |warning: &&cube_io::Warning| {
            opened
                .iter()
                .all(|input| !input.warnings().contains(warning))
        };
        context.warn_all(result.warnings().iter().filter(is_new));
        output::write_profile(context, &result, &path, self.compress)?;
        Ok(Outcome::Success)
    }
}

#[derive(Args)]
pub(crate) struct Combination {
    /// Experiment directories, profiles or traces
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Allow other ranks and threads in each input; a missing one counts as zero
    #[arg(long, short = 'c', short_alias = 'C')]
    unite: bool,
    #[command(flatten)]
    output: Output,
}

impl Combination {
    fn run(
        self,
        context: &Context,
        name: &str,
        combine: fn(&Alignment) -> cube_io::Result<Profile>,
    ) -> anyhow::Result<Outcome> {
        self.output.produce(context, name, &self.inputs, |inputs| {
            let mismatch = match Alignment::new(inputs) {
                Err(error) if error.kind() == cube_io::ErrorKind::Mismatch => error,
                same => return Ok(combine(&same?)?),
            };
            let result = combine(&Alignment::uniting(inputs)?)?;
            let locations = |profile: &Profile| profile.definitions().locations.len();
            let one_has_all = inputs
                .iter()
                .any(|input| locations(input) == locations(&result));
            if !one_has_all && !self.unite {
                bail!("{mismatch}; --unite combines them nevertheless");
            }
            context.warn(format_args!("{mismatch}; a missing thread counts as zero"));
            Ok(result)
        })
    }
}

#[derive(Args)]
pub(crate) struct Cut {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// Make each call of this region a root, and drop the rest
    #[arg(long, short, value_name = "REGION", required_unless_present = "prune")]
    root: Vec<String>,
    /// Remove this region with its callees; their values go to the caller
    #[arg(long, short, value_name = "REGION")]
    prune: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Cut {
    fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let [roots, pruned] =
            [&self.root, &self.prune].map(|names| vec_of(names.iter().map(String::as_str)));
        self.output
            .produce(context, "cut", &[self.input], |inputs| {
                Ok(inputs[0].cut(&roots, &pruned)?)
            })
    }
}

#[derive(Args)]
pub(crate) struct Remap {
    /// An experiment directory, a profile or a trace
    input: PathBuf,
    /// The remapping specification [default: the one in the file, else the built-in hierarchy]
    #[arg(long, short = 'r', value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Use the built-in hierarchy even if the file holds a specification
    #[arg(long, conflicts_with = "spec")]
    built_in: bool,
    /// Leave out idle OpenMP threads and imbalance
    #[arg(long, short)]
    no_idle_threads: bool,
    /// cube_remap2's flags for what is always done here
    #[arg(short = 'd', short_alias = 's', hide = true, action = clap::ArgAction::Count)]
    _always: u8,
    #[command(flatten)]
    output: Output,
}

impl Remap {
    fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let mut options = RemapOptions::default();
        options.built_in = self.built_in;
        options.no_idle_threads = self.no_idle_threads;
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| path.display().to_string());
        options.specification = self.spec.as_ref().map(read).transpose()?;
        self.output
            .produce(context, "remap", &[self.input], |inputs| {
                match (inputs[0].sum_tuples()?.remap(&options), &self.spec) {
                    (remapped, Some(spec)) => {
                        remapped.with_context(|| format!("cannot remap with {}", spec.display()))
                    }
                    (remapped, None) => Ok(remapped?),
                }
            })
    }
}

#[derive(Args)]
pub(crate) struct Cmp {
    /// An experiment directory, a profile or a trace
    first: PathBuf,
    /// What to compare it with
    second: PathBuf,
    /// How far values may be apart, such as 1e-9 or 5%: absolutely up to 1, relatively above
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = units::share)]
    tolerance: f64,
    /// Ignore hosts, source lines, units and other descriptions
    #[arg(long)]
    values_only: bool,
    /// The most differences to list; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = top)]
    top: usize,
}

impl Cmp {
    fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let mut options = CompareOptions::default();
        (options.tolerance, options.values_only, options.max_listed) =
            (self.tolerance, self.values_only, self.top);
        let comparison = open_as_it_is(context, &self.first)?
            .compare(&open_as_it_is(context, &self.second)?, &options)?;
        let listed: String = comparison
            .listed
            .iter()
            .map(|line| format!("{}\n", terminal_safe(line)))
            .collect();
        let verdict = match comparison.count {
            0 if self.tolerance > 0.0 => format!("equal within {:e}", self.tolerance),
            0 => "equal".into(),
            1 => "1 difference".into(),
            count => format!("{} differences", pop_report::count(count)),
        };
        context.print(format_args!("{listed}{verdict}\n"))?;
        Ok(Outcome::passed_if(comparison.count == 0))
    }
}

/// A Cube file as it is, even from a pipe; any other INPUT as its measurement.
fn open_as_it_is(context: &Context, input: &Path) -> anyhow::Result<Profile> {
    let is_cube =
        || Format::from_extension(input).is_some() || matches!(Format::detect(input), Ok(Some(_)));
    if input.is_dir() || (input.is_file() && !is_cube()) {
        let measurement = context.load(|loader| loader.open(input))?;
        context.warn_all(measurement.warnings());
        return Ok(measurement.profile().clone());
    }
    let profile = Profile::open(input)?.with_progress(&context.progress().callback());
    context.warn_all(profile.warnings());
    Ok(profile)
}

/// The same with sums in place of Score-P's tuples.
pub(super) fn open_summed(context: &Context, input: &Path) -> anyhow::Result<Profile> {
    let profile = open_as_it_is(context, input)?;
    let summed = profile.sum_tuples()?;
    context.warn_all(summed.warnings().iter().skip(profile.warnings().len()));
    Ok(summed)
}
