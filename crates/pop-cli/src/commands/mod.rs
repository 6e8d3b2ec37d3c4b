//! The commands, by the steps of an analysis. Each is a few library calls.

mod audit;
mod check;
mod compare;
mod convert;
mod cube;
mod dump;
mod findings;
mod fold;
mod info;
mod lcpi;
mod merge;
mod metrics;
mod pairs;
mod parts;
mod phases;
mod plot;
mod ranks;
mod regions;
mod replay;
mod score;
mod setup;
mod square;
mod tree;
#[cfg(feature = "view")]
mod view;

use crate::{Context, Outcome};

/// Declares each command under its heading in the help, so that none can be left out there.
macro_rules! commands {
    ($($step:literal { $($(#[$meta:meta])* $name:ident($arguments:ty) $(if $feature:literal)?,)* })*) => {
        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "there is one value in a process")]
        pub(crate) enum Command {
            $($($(#[cfg(feature = $feature)])? $(#[$meta])* $name($arguments),)*)*
        }

        impl Command {
            /// The headings, each with its commands.
            pub const STEPS: &[(&str, &[&str])] = &[$(($step, &[$(stringify!($name)),*])),*];

            pub fn run(self, context: &Context) -> anyhow::Result<Outcome> {
                match self {
                    $($(
                        $(#[cfg(feature = $feature)])?
                        Self::$name(command) => command.run(context).map(Into::into),
                    )*)*
                }
            }
        }
    };
}

commands! {
    "Prepare a measurement" {
        /// Say what a profile, a trace or an experiment directory holds
        Info(info::Info),
        /// Say whether a measurement can be trusted; exit with 1 if not
        Check(check::Check),
        /// Estimate a trace's size from a profile, as scorep-score does
        Score(score::Score),
        /// Post-process an experiment directory, as Scalasca's square does
        Square(square::Square),
        /// Write a trace's wait states, critical path and delay costs
        Analyze(merge::Analyze),
        /// Merge a trace with counter profiles, and print the efficiencies
        ///
        /// Times, visits and waits come from the trace or its scout.cubex, and hardware counters
        /// from the profiles. Without a trace, the times of the profiles are averaged.
        Merge(merge::Merge),
    }
    "Assess the efficiency" {
        /// Print the POP efficiencies of a run, or of a series of runs
        Metrics(metrics::Metrics),
        /// Rank call paths by the time that they lose, with efficiencies
        Regions(regions::Regions),
        /// Show regions, call paths or wait states across several runs
        Compare(compare::Compare),
        /// Print the efficiencies, kernels and transfers of GPUs
        Devices(parts::Devices),
        /// Print the number, lengths and overheads of OpenMP tasks
        Tasks(parts::Tasks),
    }
    "Find the causes" {
        /// Explore efficiencies, trees and the timeline in a browser
        ///
        /// It prints the page's address, which holds a token that only you know, and serves the
        /// page on this machine alone until Ctrl-C.
        View(view::View) if "view",
        /// Say where the time is lost, why, and what to try
        ///
        /// Without --region, the repeated main phase is searched. Of a series, the table shows the
        /// largest run, and JSON and CSV hold all.
        Findings(findings::Findings),
        /// Show a metric along the call tree, or by region
        Tree(tree::Tree),
        /// Show metrics or counters of a region by rank and thread
        Ranks(ranks::Ranks),
        /// List the pairs of ranks that exchange or wait most
        Pairs(pairs::Pairs),
        /// Find a program's phases by clustering its computation bursts
        ///
        /// Several traces make a series, along which each phase is followed.
        Phases(phases::Phases),
        /// Show the counter rates inside a region, from sparse samples
        Fold(fold::Fold),
        /// Rate the hottest functions by their cycles per instruction
        ///
        /// As in PerfExpert, hardware counters and the machine's latencies give upper bounds on
        /// what data, instructions, branches and arithmetic cost, with the remedies that fit.
        Lcpi(lcpi::Lcpi),
    }
    "Predict" {
        /// Predict runtime and efficiencies on another machine or after a fix
        Replay(replay::Replay),
    }
    "Report" {
        /// Write a POP audit: where the time goes, why, and what to try
        ///
        /// All runs are compared, and the largest is looked into. Each --region is audited on its
        /// own; without one, the program's main phase is.
        Audit(audit::Audit),
        /// Write one figure of the audit as SVG, or its numbers as CSV
        Plot(plot::Plot),
    }
    "Export and edit files" {
        /// Print values by call path and thread, or the events of a trace
        Dump(dump::Dump),
        /// Write a profile or a trace in another format, or cut a trace
        Convert(convert::Convert),
        /// Merge, average, subtract, cut, remap or compare Cube files
        #[command(subcommand)]
        Cube(cube::Algebra),
    }
    "Set up a shell" {
        /// Print the completion script for a shell
        Completions(setup::Completions),
        /// Print the man page
        Man(setup::ManPage),
    }
}
