//! Every remedy, with words that suit any program.

use serde::{Deserialize, Serialize};

macro_rules! remedies {
    ($($name:ident = $words:literal,)*) => {
        /// What to do about a [`Message`](crate::Message). It serialises as its name in snake case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all(serialize = "snake_case"))]
        #[non_exhaustive]
        pub enum Remedy {
            $(#[doc = concat!("```text\n", $words, "\n```")] $name,)*
        }

        impl Remedy {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// It in general words, which continue the fact of a message.
            pub fn words(self) -> &'static str {
                match self {
                    $(Self::$name => $words,)*
                }
            }
        }
    };
}

remedies! {
    // Another way to load the input.
    Partial = "a partial analysis reads what is there",
    CorrectClocks = "such violations remain only if the clock correction is switched off, or where no clocks can explain them",
    Window = "choose a time window",
    WindowWithoutStartup = "leave them out with a time window",
    // Another question.
    SkipStartup = "leave them out of the focus",
    SkipUnmeasured = "count only the time in which it was on, or exclude the region MEASUREMENT OFF",
    StandardModel = "select the whole parallel region, or use the standard model",
    MultiplicativeModel = "use the multiplicative model",
    IdealFromWaits = "take the ideal runtime from the waits",
    ReplayOrWaits = "give a trace that can be replayed, or take the ideal runtime from the waits",
    StateScaling = "say whether the scaling is strong or weak, or give the problem sizes",
    StateWork = "if their problems differ, give the sizes",
    PerIteration = "to compare one iteration, name that region as the iteration",
    MorePairs = "ask for more pairs to see them",
    AllRegions = "a threshold of 0 shows all",
    AllCallPaths = "a threshold of 0 without a limit on the depth shows all",
    // Another analysis.
    Score = "scoring the profile proposes a filter",
    Findings = "the findings say more",
    Lcpi = "look at its LCPI for that",
    CounterPlan = "LCPI's counter plan lists the runs to measure",
    MergeCounterRuns = "then load all directories as one measurement for LCPI",
    // Another measurement.
    MoreTraceMemory = "give the tracer more memory",
    MoreScorepMemory = "filter small functions or give it more memory (SCOREP_TOTAL_MEMORY)",
    MoreExtraeMemory = "filter small functions or give it more memory (<buffer><size> in extrae.xml)",
    DeeperCallPaths = "raise SCOREP_PROFILING_MAX_CALLPATH_DEPTH or filter the recursion",
    WrapMpi = "check that the measurement wraps all MPI calls, also those of Fortran's mpi_f08",
    RecordMpi = "record all MPI calls",
    DetailMode = "trace in detail mode",
    ProfileInSeconds = "measure with SCOREP_PROFILING_FORMAT=cube4 or thread_sum",
}
