//! The libraries' remedies in the terms of the command line.

use cube_io::{Message, Remedy, Wording};

pub(crate) const WORDING: Wording = Wording(words);

/// Remedies that concern the measurement keep the libraries' words.
fn words(remedy: Remedy, message: &Message) -> Option<String> {
    use Remedy::*;
    let words = match remedy {
        Partial => "a partial analysis (--partial) reads what is there",
        CorrectClocks => {
            "such violations remain only with --time-correct=no, or where no clocks can explain them"
        }
        Window => "use --window",
        WindowWithoutStartup => "leave them out with --window",
        SkipStartup => "leave them out with --skip-init or --region",
        SkipUnmeasured => "leave it out with --markers or --exclude 'MEASUREMENT OFF'",
        StandardModel => "select the whole parallel region, or use --model standard",
        MultiplicativeModel => "use --model multiplicative",
        IdealFromWaits => "use --ideal waits",
        ReplayOrWaits => "give a trace that can be replayed, or use --ideal waits",
        StateScaling => "set --scaling strong or weak, or give the problem sizes with --work",
        StateWork => "if their problems differ, give the sizes with --work",
        PerIteration => {
            let region = message.figure("region")?;
            return Some(format!("to compare one iteration, add --per '{region}'"));
        }
        MorePairs => "--top shows more",
        AllRegions => "--threshold 0 shows all",
        AllCallPaths => "--threshold 0 without --depth shows all",
        Score => "`pop-cli score` proposes a filter",
        Findings => "`pop-cli findings` says more",
        Lcpi => "run `pop-cli lcpi` for that",
        CounterPlan => "`pop-cli lcpi --plan` prints the runs to measure",
        MergeCounterRuns => "then give all directories to `pop-cli lcpi`",
        _ => return None,
    };
    Some(words.into())
}
