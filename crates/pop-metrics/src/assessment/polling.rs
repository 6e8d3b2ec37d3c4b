//! What loops that seem to poll do to the efficiency of a focus.

use compile_once::vec_of;
use cube_io::{CnodeId, message};

use crate::error::Result;
use crate::measurement::Measurement;
use crate::model::{Key, Metrics, Value};
use crate::query::Query;
use crate::warning::{Warning, WarningKind};
use crate::words;
use crate::words::names::{bare_name, quote};

/// Polling is told if it takes this much from the parallel efficiency of a focus.
const NOTABLE: f64 = 0.01;
/// The functions that a warning names.
const NAMED: usize = 3;

impl Measurement {
    /// This run with its polling counted as waiting, if that matters in the focus.
    pub(crate) fn without_polling(&self, query: &Query) -> Result<Option<&Self>> {
        let Some(polling) = self.polling()? else {
            return Ok(None);
        };
        let key = Key::ParallelEfficiencyWithoutPolling;
        // A focus without any time has no polling either.
        let matters = (self.assess(query)).is_ok_and(|it| it.metrics.get(key).is_some());
        Ok(matters.then_some(&polling.as_waiting))
    }

    /// Adds the efficiency without polling to the `metrics` of a focus, if it differs.
    pub(super) fn add_polling(
        &self,
        query: &Query,
        metrics: &mut Metrics,
    ) -> Result<Option<Warning>> {
        let Some(polling) = self.polling()? else {
            return Ok(None);
        };
        let without = polling.as_waiting.assess(query)?.metrics;
        let [Some(with), Some(without)] =
            [&*metrics, &without].map(|it| it.get(Key::ParallelEfficiency))
        else {
            return Ok(None);
        };
        if with - without < NOTABLE {
            return Ok(None);
        }
        metrics.insert(Key::ParallelEfficiencyWithoutPolling, Value::Real(without));
        let definitions = self.definitions();
        let name = |&id: &CnodeId| quote(bare_name(&definitions.region_of(id).name));
        let names = vec_of(polling.paths.iter().take(NAMED).map(name));
        let has_more = polling.paths.len() > NAMED;
        Ok(Some(WarningKind::Polling.caution(message!(
            "{} of the time seems to go into loops that poll ({}{}): they test far more often than \
             messages arrive, and do little in between. A profile cannot prove that, so it counts \
             as useful; without it, the parallel efficiency is {}, and the findings judge by that",
            words::percent(with - without),
            names.join(", "),
            if has_more { ", ..." } else { "" },
            words::percent(without);
            share = with - without, parallel_efficiency = without
        ))))
    }
}
