//! Commands that lay a metric out as a table.

mod compare;
mod pairs;
mod ranks;
mod tree;

use clap::Subcommand;

use crate::{Context, Outcome};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show a metric along the call tree, or by region
    Tree(tree::Tree),
    /// Show metrics or counters of a region or call path by rank and thread
    Ranks(ranks::Ranks),
    /// Show regions, call paths or wait states across a series, or before and after a change
    Compare(compare::Compare),
    /// List the pairs of ranks that exchange or wait most
    Pairs(pairs::Pairs),
}

impl Command {
    pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
        match self {
            Self::Tree(command) => command.run(context)?,
            Self::Ranks(command) => command.run(context)?,
            Self::Compare(command) => command.run(context)?,
            Self::Pairs(command) => command.run(context)?,
        }
        Ok(Outcome::Success)
    }
}
