//! Which part of a run is looked at, and by which model.

use std::ops::RangeInclusive;

use clap::Args;
use clap::builder::TypedValueParser;
use compile_once::vec_of;
use pop_metrics::{Focus, Ideal, Model, Query, units};

use super::choices;

#[derive(Args)]
pub(crate) struct QueryOptions {
    /// How parallel efficiency is split; what PyPOP and Cube call multiplicative is process-thread
    /// [default: offload with devices, else standard with one thread per process, else additive]
    #[arg(long, value_parser = models())]
    model: Option<Model>,
    /// How the runtime on an ideal network is found [default: replay if the input allows it, else waits]
    #[arg(long, value_parser = ideals())]
    pub ideal: Option<Ideal>,
    #[command(flatten)]
    focus: FocusOptions,
}

#[derive(Args)]
pub(crate) struct FocusOptions {
    /// Count only this region with all that it calls: a name, a glob or a call path; repeatable
    #[arg(long, value_name = "NAME|PATH", help_heading = "Focus")]
    region: Vec<String>,
    /// Leave out this region with all that it calls; repeatable
    #[arg(long, value_name = "NAME|PATH", help_heading = "Focus")]
    exclude: Vec<String>,
    /// Leave out MPI_Init and MPI_Finalize, and in a Paraver trace all before and after them
    #[arg(long, help_heading = "Focus")]
    skip_init: bool,
    /// Count only these ranks, such as 0-3,8
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = units::ranks, help_heading = "Focus")]
    ranks: Vec<RangeInclusive<u32>>,
}

impl FocusOptions {
    pub fn focus(&self) -> Focus {
        let mut focus = Focus::default();
        focus.regions = self.region.clone();
        focus.excluded = self.exclude.clone();
        focus.skip_init = self.skip_init;
        let widen = |it: &RangeInclusive<u32>| u64::from(*it.start())..=u64::from(*it.end());
        focus.ranks = vec_of(self.ranks.iter().map(widen));
        focus
    }
}

impl QueryOptions {
    pub fn query(&self) -> Query {
        let mut query = Query::default().focus(self.focus.focus());
        (query.model, query.ideal) = (self.model, self.ideal);
        query
    }
}

pub(crate) fn models() -> impl TypedValueParser<Value = Model> {
    choices([
        (
            Model::Standard.name(),
            "POP's original model; every thread counts like a process",
        ),
        (
            Model::Additive.name(),
            "processes and threads apart; losses add up",
        ),
        (
            Model::Multiplicative.name(),
            "MPI x OpenMP, as in BasicAnalysis and Cube's \"BSC hybrid\"",
        ),
        (
            Model::ProcessThread.name(),
            "processes x threads; PyPOP and Cube call this one multiplicative",
        ),
        (
            Model::Offload.name(),
            "MPI x OpenMP x offloading to devices, as in TALP",
        ),
    ])
}

fn ideals() -> impl TypedValueParser<Value = Ideal> {
    choices([
        (
            Ideal::Waits.name(),
            "keep the measured waiting times, like Cube's Advisor",
        ),
        (
            Ideal::Replay.name(),
            "replay the trace, which also removes the waiting that transfers caused",
        ),
        (
            Ideal::Dimemas.name(),
            "replay the trace by the rules of BasicAnalysis",
        ),
    ])
}
