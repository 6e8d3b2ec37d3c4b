//! Hardware counters: what their names mean, what they can count, and which were read together.

use crate::{DataType, Metric, MetricKind};

/// The events that have a name of their own on every processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HardwareEvent {
    /// Completed instructions.
    Instructions,
    /// The cycles of a core while it runs.
    Cycles,
    /// Cycles stalled on any resource.
    Stalls,
    /// Another of PAPI's presets.
    Preset,
    /// Any other counter of events.
    Other,
}

/// In capitals, with `_` for `-`. Where a measurement has several, the first is taken.
#[rustfmt::skip]
const NAMES: [(HardwareEvent, &[&str]); 3] = [
    (HardwareEvent::Instructions, &[
        "PAPI_TOT_INS",
        "INSTRUCTIONS", "PERF_COUNT_HW_INSTRUCTIONS", // perf
        "INST_RETIRED", // ARM and Intel
        "RETIRED_INSTRUCTIONS", "EX_RET_INSTR", // AMD
        "INSTRUCTION_RETIRED", "INSTRUCTIONS_RETIRED", "INSTR_RETIRED_ANY", // Intel
        "INST_RETIRED_ANY", "INST_RETIRED_ANY_P",
        "PM_RUN_INST_CMPL", "PM_INST_CMPL", // POWER
    ]),
    (HardwareEvent::Cycles, &[
        "PAPI_TOT_CYC",
        "CYCLES", "PERF_COUNT_HW_CPU_CYCLES", // perf
        "CPU_CYCLES", // perf and ARM
        "CYCLES_NOT_IN_HALT", "LS_NOT_HALTED_CYC", "CPU_CLOCKS_UNHALTED", // AMD
        "CPU_CLK_UNHALTED", // AMD and Intel
        "UNHALTED_CORE_CYCLES", "CPU_CLK_UNHALTED_CORE", // Intel
        "CPU_CLK_UNHALTED_THREAD", "CPU_CLK_UNHALTED_THREAD_P",
        "PM_RUN_CYC", "PM_CYC", // POWER
    ]),
    (HardwareEvent::Stalls, &["PAPI_RES_STL"]),
];

/// Unit masks that leave an event whole.
const WHOLE: [&str; 5] = ["ANY", "ANY_P", "THREAD", "THREAD_P", "CORE_P"];
/// Parts of the names of units that have cycles or instructions of their own, but are no core.
const OTHER_UNITS: [&str; 8] = ["UNC", "CMN", "DSU", "SMMU", "CUDA", "ROC", "NV", "GPU"];

/// Counters are not read at the instant of their timestamps, so a count may hold this many more
/// seconds than its interval.
const READING_SECONDS: f64 = 1e-3;
/// Likewise they are not read at one instant, so one may hold this many more cycles than another.
const READING_CYCLES: f64 = 1e5;

impl HardwareEvent {
    /// No core completes more instructions in a cycle.
    pub const HIGHEST_IPC: f64 = 16.0;
    /// No core runs faster.
    pub const HIGHEST_HERTZ: f64 = 10e9;

    /// What a counter of this name counts: `PAPI_TOT_INS`, `perf::CYCLES:u`, `INST_RETIRED.ANY`.
    pub fn of(name: &str) -> Self {
        match known(name) {
            Some((event, _)) => event,
            None if name.starts_with("PAPI_") => Self::Preset,
            None => Self::Other,
        }
    }

    /// The position of the name that stands best for this event.
    pub fn find<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Option<usize> {
        let ranked = names.into_iter().zip(0..).filter_map(|(name, position)| {
            let (_, rank) = known(name).filter(|&(event, _)| event == self)?;
            Some((rank, position))
        });
        ranked.min().map(|(_, position)| position)
    }

    /// The most that one thread can count in so many seconds.
    #[inline]
    pub fn most_in(self, seconds: f64) -> f64 {
        let per_second = match self {
            Self::Cycles | Self::Stalls => Self::HIGHEST_HERTZ,
            Self::Instructions => Self::HIGHEST_IPC * Self::HIGHEST_HERTZ,
            Self::Preset => 1e12,
            Self::Other => 1e13,
        };
        per_second * (seconds + READING_SECONDS)
    }

    /// The most that one thread can count in so many cycles.
    #[inline]
    pub fn most_in_cycles(self, cycles: f64) -> f64 {
        match self {
            Self::Stalls => 1.001 * cycles + READING_CYCLES,
            Self::Instructions => Self::HIGHEST_IPC * cycles.max(READING_CYCLES),
            Self::Preset => 256.0 * cycles.max(READING_CYCLES),
            // These may count for a whole socket, also while the thread sleeps.
            Self::Cycles | Self::Other => f64::INFINITY,
        }
    }
}

/// The event, and the place of the name in its list.
fn known(name: &str) -> Option<(HardwareEvent, usize)> {
    let name = name.to_ascii_uppercase().replace('-', "_");
    // TAU's prefix, and then the unit as libpfm or perf write it: `perf::CYCLES`, `cpu/cycles/u`.
    let name = (name.strip_prefix("PAPI_NATIVE"))
        .map_or(&*name, |rest| rest.trim_start_matches([':', '_']));
    let (unit, name) = (name.rsplit_once("::").or(name.split_once('/'))).unwrap_or(("", name));
    let mut parts = name.split([':', '.', '/']);
    let name = parts.next()?;
    if OTHER_UNITS.iter().any(|other| unit.contains(other)) || !parts.all(keeps_user_events) {
        return None;
    }
    NAMES
        .iter()
        .find_map(|&(event, names)| Some((event, names.iter().position(|&known| known == name)?)))
}

/// Whether all events of the program are still counted with this unit mask or modifier.
fn keeps_user_events(part: &str) -> bool {
    match part.split_once('=') {
        Some(("U", value)) => value == "1",
        Some(("K" | "H" | "MH" | "MG" | "PRECISE" | "PINNED", _)) => true,
        Some((_, value)) => value == "0",
        None if part.chars().all(|letter| "UKHP".contains(letter)) => {
            part.contains('U') || !part.contains(['K', 'H'])
        }
        None => WHOLE.contains(&part),
    }
}

/// One metric of a *counter set*: of the intervals in which just the same counters were read.
///
/// A profile has such metrics where some counter was not read throughout, so that a ratio can
/// divide counts of the same intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterSetPart<'a> {
    /// The set. It follows from the names of its counters, so it is the same in every profile.
    pub set: u32,
    /// The counter whose counts the metric holds, or `None` for the intervals' seconds.
    pub counter: Option<&'a str>,
}

const SET_PREFIX: &str = "pop_set_";

impl<'a> CounterSetPart<'a> {
    /// The set of these counters, which are sorted by name.
    pub fn set_of(counters: impl IntoIterator<Item = &'a str>) -> u32 {
        let mut checksum = flate2::Crc::new();
        for name in counters {
            checksum.update(name.as_bytes());
            checksum.update(b"\n");
        }
        checksum.sum()
    }

    /// The part that a metric of this name holds, if it is one.
    pub fn parse(name: &'a str) -> Option<Self> {
        let rest = name.strip_prefix(SET_PREFIX)?;
        let (set, counter) = (rest.split_once('_')).map_or((rest, None), |(a, b)| (a, Some(b)));
        let set = u32::from_str_radix(set, 16).ok()?;
        Some(Self { set, counter })
    }

    /// Its definition, which viewers hide.
    pub fn metric(self) -> Metric {
        let name = format!("{SET_PREFIX}{:08x}", self.set);
        let mut metric = match self.counter {
            Some(counter) => Metric::new(format!("{name}_{counter}"), DataType::Uint64, "occ"),
            None => Metric::new(name, DataType::Double, "sec"),
        };
        metric.ghost = true;
        metric.with_kind(MetricKind::Inclusive)
    }
}

#[cfg(test)]
mod tests {
    use super::HardwareEvent::{self, *};

    #[test]
    fn native_names_are_known_unless_they_count_a_part_or_another_unit() {
        let expected: [(_, &[&str]); 3] = [
            (
                Instructions,
                &[
                    "instructions:u",
                    "perf::PERF_COUNT_HW_INSTRUCTIONS:u=1:k=0",
                    "cpu_core/instructions/u",
                    "amd64_fam19h_zen3::RETIRED_INSTRUCTIONS",
                    "INST_RETIRED:ANY_P",
                    "PAPI_NATIVE_INST_RETIRED",
                ],
            ),
            (
                Cycles,
                &[
                    "perf::CPU-CYCLES",
                    "arm_a64fx::CPU_CYCLES",
                    "CYCLES_NOT_IN_HALT",
                    "cpu_clk_unhalted.thread",
                ],
            ),
            (
                Other,
                &[
                    "ref-cycles",
                    "CPU_CLK_UNHALTED:REF_TSC",
                    "INST_RETIRED:X87",
                    "INST_RETIRED:ANY_P:c=1:i=1",
                    "cycles:k",
                    "arm_dsu_0/cycles/",
                    "cuda:::instructions",
                ],
            ),
        ];
        for (event, names) in expected {
            for name in names {
                assert_eq!(HardwareEvent::of(name), event, "{name}");
            }
        }
        assert_eq!(Cycles.find(["cycles", "time", "PAPI_TOT_CYC"]), Some(2));
    }
}
