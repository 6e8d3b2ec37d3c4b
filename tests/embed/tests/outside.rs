//! The main job and the models, through the public API alone.

#[cfg(feature = "profile")]
use pop_metrics::{Key, Measurement, Query};
use pop_metrics::{Model, ProcessTimes, RunTimes, ThreadTimes};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

#[cfg(feature = "profile")]
const EXPERIMENT: &str = "examples/scorep_heat_2x2_preset_pop_c2";

#[test]
#[cfg(feature = "trace")]
fn the_main_job_takes_five_lines() -> Result {
    let trace = format!("{EXPERIMENT}/scorep_heat_2x2_c1/traces.otf2");
    let profile = format!("{EXPERIMENT}/scorep_heat_2x2_c2/profile.cubex");
    let run = Measurement::merge([trace, profile])?;
    let result = run.assess(&Query::default().ideal(pop_metrics::Ideal::Waits))?;
    let json = serde_json::to_value(&result)?;

    // The values follow from what Scalasca's scout and square make of these files.
    assert_eq!(json["model"], "additive");
    for (key, expected) in [
        ("parallel_efficiency", 0.8204973),
        ("transfer_efficiency", 0.9659940),
        ("ipc", 1.3621050),
    ] {
        let found = json["metrics"][key].as_f64().ok_or(key)?;
        assert!((found - expected).abs() < 1e-6, "{key} is {found}");
    }
    Ok(())
}

#[test]
#[cfg(feature = "profile")]
fn a_profile_needs_no_trace_reader() -> Result {
    let run = Measurement::open(format!("{EXPERIMENT}/scorep_heat_2x2_c2"))?;
    let ipc = run
        .assess(&Query::default())?
        .metrics
        .get(Key::Ipc)
        .ok_or("no IPC")?;
    assert!((ipc - 1.3621050).abs() < 1e-6);
    Ok(())
}

#[test]
fn timers_of_our_own_give_efficiencies() -> Result {
    // Both ranks run for 10 s. The second waits 4 s for the first, and each transfers for 2 s.
    let ranks = [(8.0, 0.0), (4.0, 4.0)].map(|(useful, waiting)| {
        ProcessTimes::new([ThreadTimes::new(10.0, useful)]).with_mpi(10.0 - useful, Some(waiting))
    });
    let json = serde_json::to_value(RunTimes::new(ranks).metrics(Model::Standard)?)?;
    assert_eq!(json["metrics"]["load_balance"], 0.75);
    assert_eq!(json["metrics"]["serialisation_efficiency"], 1.0);
    assert_eq!(json["metrics"]["transfer_efficiency"], 0.8);
    assert!(json["metrics"]["ipc"].is_null() && json["unavailable"]["ipc"].is_string());
    Ok(())
}
