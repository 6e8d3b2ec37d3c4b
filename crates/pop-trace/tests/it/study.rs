//! One pass for everything, against a pass for each.

use std::path::Path;

use pop_trace::network::{Change, ModelNetwork, Network, Recording, Scenario};
use pop_trace::observe::{Stretches, bursts, study};
use pop_trace::{DiagnosticKind, Options, Trace};
use test_support::{corpus, example, files_ending};

fn as_text(all: Stretches) -> String {
    let mut text = format!(
        "{:?}",
        (&all.counters, &all.has_gaps, &all.sites, &all.lines)
    );
    text += &format!("{:?}", (all.span, all.has_samples, &all.diagnostics));
    for thread in &all.threads {
        let counts = |it| Vec::from_iter(thread.counts(Some(it)).take(thread.count()));
        let counts = Vec::from_iter((0..all.counters.len()).map(counts));
        let (stretches, samples) = (
            Vec::from_iter(thread.iter()),
            Vec::from_iter(thread.samples()),
        );
        text += &format!(
            "{:?}",
            (stretches, counts, samples, &thread.timeless_counts)
        );
    }
    all.check().unwrap();
    text
}

/// Returns the number of predictions that were compared.
fn compare(path: &Path) -> usize {
    let mut options = Options::default();
    options.partial = true;
    let Ok(trace) = Trace::open(path) else {
        return 0;
    };
    let Ok(alone) = bursts(&trace, &options, true) else {
        return 0;
    };
    let mut spilling = options.clone();
    spilling.memory = Some(0);
    let study = study(&trace, &spilling, Default::default()).unwrap();
    let mut kinds = study.analysis.diagnostics.iter().map(|it| it.kind);
    let is_corrected = kinds.any(|kind| kind == DiagnosticKind::ClocksCorrected);
    let expected = (!is_corrected).then_some(alone);
    assert!(
        study.bursts.map(as_text) == expected.map(as_text),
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
            let predictions = scenarios.each_ref().map(predict);
            for (scenario, whole) in scenarios.iter().zip(&predictions) {
                if let (Ok(recording), Some(whole)) = (&recording, whole) {
                    let only = recording.runtimes(std::slice::from_ref(scenario)).remove(0);
                    assert!(
                        (only.unwrap() / whole.runtime - 1.0).abs() < 1e-12,
                        "{path:?}"
                    );
                }
            }
            predictions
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
