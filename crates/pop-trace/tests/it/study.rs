//! One pass for everything, against a pass for each.

use std::path::Path;

use pop_trace::network::{Change, ModelNetwork, Network, Recording, Scenario};
use pop_trace::observe::{bursts, study};
use pop_trace::{DiagnosticKind, Options, Trace};
use test_support::{corpus, example, files_ending};

/// Returns the number of predictions that were compared.
fn compare(path: &Path) -> usize {
    let mut options = Options::default();
    options.partial = true;
    let Ok(trace) = Trace::open(path) else {
        return 0;
    };
    let Ok(alone) = bursts(&trace, &options, false) else {
        return 0;
    };
    let study = study(&trace, &options, true).unwrap();
    let mut kinds = study.analysis.diagnostics.iter().map(|it| it.kind);
    let is_corrected = kinds.any(|kind| kind == DiagnosticKind::ClocksCorrected);
    // NaN stands for a count that was not measured, and equals itself only as text.
    let expected = (!is_corrected).then_some(alone);
    assert!(
        format!("{:?}", study.bursts) == format!("{expected:?}"),
        "{path:?}"
    );

    let roots = study.analysis.profile.definitions();
    let root = roots.cnode_ids().next().unwrap();
    let scenarios = [
        Scenario::default(),
        Scenario::default().with(Change::balance(root)),
        Scenario::on(Network::Model(ModelNetwork::uniform(1e-5, 1e9))),
    ];
    let [together, alone] =
        [study.recording.unwrap(), Recording::new(&trace, &options)].map(|recording| {
            let predict = |scenario| recording.as_ref().ok()?.predict(scenario).ok();
            scenarios.each_ref().map(predict)
        });
    assert_eq!(together, alone, "{path:?}");
    alone.iter().flatten().count()
}

fn compare_all(folder: &Path) -> usize {
    let traces = [".otf2", ".prv", ".prv.gz"].map(|suffix| files_ending(folder, suffix));
    traces.iter().flatten().map(|path| compare(path)).sum()
}

#[test]
fn a_study_of_an_example_holds_its_bursts_and_its_recording() {
    assert!(compare_all(&example("")) >= 3);
}

#[test]
#[ignore = "needs the corpus"]
fn a_study_of_a_real_trace_holds_its_bursts_and_its_recording() {
    assert!(compare_all(&corpus("")) >= 100);
}
