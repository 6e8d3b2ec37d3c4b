//! The libraries' remedies in Python's terms.

use pop_metrics::{Message, Remedy, Wording};

pub(crate) const WORDING: Wording = Wording(words);

/// Remedies that concern the measurement keep the libraries' words.
fn words(remedy: Remedy, message: &Message) -> Option<String> {
    use Remedy::*;
    let words = match remedy {
        Partial => "a partial analysis (partial=True) reads what is there",
        CorrectClocks => {
            "such violations remain only with time_correct=False, or where no clocks can explain them"
        }
        Window => "give a window=(start, end)",
        WindowWithoutStartup => "leave them out with window=(start, end)",
        SkipStartup => "leave them out with skip_init=True or region=...",
        SkipUnmeasured => "leave it out with markers=True or exclude='MEASUREMENT OFF'",
        StandardModel => "select the whole parallel region, or use model='standard'",
        MultiplicativeModel => "use model='multiplicative'",
        IdealFromWaits => "use ideal='waits'",
        ReplayOrWaits => "give a trace that can be replayed, or use ideal='waits'",
        StateScaling => "set scaling='strong' or 'weak', or give the problem sizes as work=[...]",
        StateWork => "if their problems differ, give the sizes as work=[...]",
        PerIteration => {
            let region = message.figure("region")?;
            return Some(format!("to compare one iteration, add per='{region}'"));
        }
        AllRegions => "threshold=0 shows all",
        Score => "`pop-cli score` proposes a filter",
        Findings => "`findings()` says more",
        Lcpi => "call `lcpi()` for that",
        CounterPlan => "`pop-cli lcpi --plan` prints the runs to measure",
        MergeCounterRuns => "then `open()` all directories together, and call `lcpi()`",
        _ => return None,
    };
    Some(words.into())
}
