//! The metrics that come from hardware counters.

#[cfg(feature = "profile")]
use cube_io::HardwareEvent;
use pop_feedback::message;
use serde::Serialize;

use super::{Gaps, Key, Known, Metrics, Value};

/// Hardware counts of one thread while it computes. `None` means not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Completed instructions, `PAPI_TOT_INS`.
    pub instructions: Option<u64>,
    /// Cycles, `PAPI_TOT_CYC`.
    pub cycles: Option<u64>,
    /// Cycles stalled on any resource, `PAPI_RES_STL`.
    pub stalled_cycles: Option<u64>,
}

impl Counters {
    /// The two counts from which IPC and frequency follow.
    pub fn new(instructions: u64, cycles: u64) -> Self {
        Self {
            instructions: Some(instructions),
            cycles: Some(cycles),
            stalled_cycles: None,
        }
    }

    pub(crate) fn of(&mut self, counter: Counter) -> &mut Option<u64> {
        match counter {
            Counter::Instructions => &mut self.instructions,
            Counter::Cycles => &mut self.cycles,
            Counter::Stalls => &mut self.stalled_cycles,
        }
    }
}

/// A counter that the models use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Instructions,
    Cycles,
    Stalls,
}

impl Counter {
    pub const ALL: [Self; 3] = [Self::Instructions, Self::Cycles, Self::Stalls];

    /// PAPI's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "PAPI_TOT_INS",
            Self::Cycles => "PAPI_TOT_CYC",
            Self::Stalls => "PAPI_RES_STL",
        }
    }

    #[cfg(feature = "profile")]
    pub fn event(self) -> HardwareEvent {
        match self {
            Self::Instructions => HardwareEvent::Instructions,
            Self::Cycles => HardwareEvent::Cycles,
            Self::Stalls => HardwareEvent::Stalls,
        }
    }

    /// What to measure to get this counter, with Extrae or else with Score-P.
    pub fn missing(self, with_extrae: bool) -> String {
        let name = self.name();
        let counters = match self {
            Self::Stalls => "PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_RES_STL",
            _ => "PAPI_TOT_INS,PAPI_TOT_CYC",
        };
        match with_extrae {
            true => {
                format!("no {name} in the trace; put {counters} into a counter set in extrae.xml")
            }
            false => {
                format!("no {name} in the profile; measure with SCOREP_METRIC_PAPI={counters}")
            }
        }
    }
}

/// The ratios of counts, in the order of [`Gaps::counter_ratios`], and what they cannot exceed.
const HIGHEST_RATIOS: [(Key, f64); 3] = [
    (Key::Ipc, 16.0),
    (Key::FrequencyGhz, 10.0),
    (Key::StalledCycles, 1.001),
];
// The formulas build without `cube_io`, whose limits these are.
#[cfg(feature = "profile")]
const _: () = assert!(
    HIGHEST_RATIOS[0].1 == HardwareEvent::HIGHEST_IPC
        && HIGHEST_RATIOS[1].1 == HardwareEvent::HIGHEST_HERTZ / 1e9
);

/// Adds the counter metrics of all `threads`. Each is a ratio of sums, never a mean of ratios.
pub(super) fn add_metrics(
    metrics: &mut Metrics,
    threads: impl Iterator<Item = Counters> + Clone,
    useful_time: Known<'_>,
    gaps: &Gaps,
) {
    let [instructions, cycles, stalls] = Counter::ALL.map(|counter| {
        let count = |mut thread: Counters| thread.of(counter).map(u128::from);
        let sum: Option<u128> = threads.clone().map(count).sum();
        let unavailable = |why: &str| Value::Unavailable(message!("{} {why}", counter.name()));
        match (&gaps.counters[counter as usize], sum) {
            (Some(reason), _) => Value::Unavailable(reason.into()),
            (None, None) => unavailable("was not given for every thread"),
            (None, Some(0)) if counter != Counter::Stalls => {
                unavailable("counted nothing during the useful time")
            }
            (None, Some(sum)) => u64::try_from(sum).map_or(Value::Real(sum as f64), Value::Count),
        }
    });
    let ghz = cycles.known() / useful_time / Known::new(1e9);
    metrics.set([
        (Key::Ipc, instructions.known() / cycles.known()),
        (Key::FrequencyGhz, ghz),
        (Key::StalledCycles, stalls.known() / cycles.known()),
    ]);
    let given = gaps.counter_ratios.iter().flatten();
    for ((key, _), ratio) in HIGHEST_RATIOS.into_iter().zip(given) {
        metrics.insert(key, ratio.clone());
    }
    // So few events pass as a matter of when they were read, but their quotient means nothing.
    for (key, highest) in HIGHEST_RATIOS {
        if let Some(ratio) = metrics.get(key).filter(|&ratio| ratio > highest) {
            let reason = message!("the counts give {ratio:.2}, which no processor reaches"; ratio);
            metrics.insert(key, Value::Unavailable(reason));
        }
    }
    metrics.insert(Key::UsefulInstructions, instructions);
    metrics.insert(Key::UsefulCycles, cycles);
}
