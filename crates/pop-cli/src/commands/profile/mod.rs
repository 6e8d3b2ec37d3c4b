//! Commands that work on Cube profiles.

mod algebra;
mod score;
mod square;

use std::path::Path;

use clap::Subcommand;
use cube_io::{Format, Profile};

use crate::{Context, Outcome};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Post-process an experiment directory, in place of Scalasca's square
    Square(square::Square),
    /// Estimate the size of a trace from a profile, as scorep-score does
    Score(score::Score),
    /// Merge, average, subtract, cut, remap or compare Cube files
    #[command(subcommand)]
    Cube(algebra::Algebra),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Square(command) => command.run(context),
            Self::Score(command) => command.run(context),
            Self::Cube(command) => command.run(context),
        }
    }
}

/// Like [`open_as_it_is`], but with sums in place of Score-P's tuples.
fn open(context: &Context, input: &Path) -> anyhow::Result<Profile> {
    crate::load::summed(context, &open_as_it_is(context, input)?)
}

/// A Cube file as it is, whatever its metrics; any other INPUT as its measurement.
fn open_as_it_is(context: &Context, input: &Path) -> anyhow::Result<Profile> {
    let is_cube =
        || Format::from_extension(input).is_some() || matches!(Format::detect(input), Ok(Some(_)));
    if input.is_dir() || (input.is_file() && !is_cube()) {
        return crate::load::profile(context, input);
    }
    let profile = Profile::open(input)?;
    profile
        .warnings()
        .iter()
        .for_each(|warning| context.warn(warning));
    Ok(profile)
}
