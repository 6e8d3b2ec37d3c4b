//! `pop-cli cube`: in place of CubeLib's `cube_merge`, `cube_mean` and their kin.

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use clap::{Args, Subcommand};
use cube_io::{Alignment, CompareOptions, Format, Profile, RemapOptions};
use pop_report::terminal_safe;

use super::open_as_it_is;
use crate::quantities::parse_fraction;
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
    /// Where to write; by default the command's name with .cubex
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
        let is_new = |warning: &&String| {
            opened
                .iter()
                .all(|input| !input.warnings().contains(warning))
        };
        result
            .warnings()
            .iter()
            .filter(is_new)
            .for_each(|warning| context.warn(warning));
        output::write_profile(context, &result, &path, self.compress)?;
        Ok(Outcome::Success)
    }
}

#[derive(Args)]
pub(crate) struct Combination {
    /// Cube files, traces or experiment directories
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
    /// A Cube file, a trace or an experiment directory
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
            [&self.root, &self.prune].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        self.output
            .produce(context, "cut", &[self.input], |inputs| {
                Ok(inputs[0].cut(&roots, &pruned)?)
            })
    }
}

#[derive(Args)]
pub(crate) struct Remap {
    /// A Cube file, a trace or an experiment directory
    input: PathBuf,
    /// The remapping specification; by default the one in the file, else the built-in hierarchy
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
    /// A Cube file, a trace or an experiment directory
    first: PathBuf,
    /// What to compare it with
    second: PathBuf,
    /// How far values may be apart: absolutely up to 1, relatively above
    #[arg(long, short, default_value_t = 0.0, value_parser = parse_tolerance)]
    tolerance: f64,
    /// Ignore hosts, source lines, units and other descriptions
    #[arg(long)]
    values_only: bool,
    /// How many differences to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    parse_fraction(text)
        .filter(|tolerance| (0.0..f64::INFINITY).contains(tolerance))
        .ok_or("expected a number that is not negative")
}

impl Cmp {
    fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        let mut options = CompareOptions::default();
        (options.tolerance, options.values_only, options.max_listed) =
            (self.tolerance, self.values_only, self.limit);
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
        Ok(if comparison.count == 0 {
            Outcome::Success
        } else {
            Outcome::Failed
        })
    }
}
