//! From lists of values to all their combinations.

use pop_metrics::predict::network::Scenario;
use serde_json::Value;

use super::values::Shown;

const MOST_SCENARIOS: usize = 10_000;

/// One parameter's value in one scenario.
#[derive(Clone)]
pub(super) struct Setting {
    pub key: String,
    pub title: String,
    pub text: String,
    pub value: Value,
}

type Apply = Box<dyn Fn(&mut Scenario)>;

/// The values of one parameter. Without any, it keeps its default.
pub(super) struct Axis(Vec<(Setting, Apply)>);

#[derive(Clone)]
pub(super) struct Case {
    pub scenario: Scenario,
    pub settings: Vec<Setting>,
}

impl Axis {
    pub fn new<T: Copy + 'static>(
        key: &str,
        title: &str,
        values: &[T],
        show: fn(T) -> Shown,
        apply: impl Fn(&mut Scenario, T) + Clone + 'static,
    ) -> Self {
        let choice = |&given: &T| {
            let ((text, value), apply) = (show(given), apply.clone());
            let setting = Setting {
                key: key.into(),
                title: title.into(),
                text,
                value,
            };
            let apply: Apply = Box::new(move |scenario| apply(scenario, given));
            (setting, apply)
        };
        Self(values.iter().map(choice).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The first axis changes slowest.
pub(super) fn combine(base: &Scenario, axes: Vec<Axis>) -> anyhow::Result<Vec<Case>> {
    let mut cases = vec![Case {
        scenario: base.clone(),
        settings: Vec::new(),
    }];
    for Axis(choices) in axes.iter().filter(|axis| !axis.is_empty()) {
        anyhow::ensure!(
            cases.len() * choices.len() <= MOST_SCENARIOS,
            "the lists make more than {MOST_SCENARIOS} scenarios; shorten them"
        );
        let extend = |case: Case| {
            choices.iter().map(move |(setting, apply)| {
                let mut case = case.clone();
                apply(&mut case.scenario);
                case.settings.push(setting.clone());
                case
            })
        };
        cases = cases.into_iter().flat_map(extend).collect();
    }
    Ok(cases)
}
