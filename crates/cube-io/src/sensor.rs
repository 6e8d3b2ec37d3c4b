//! Counters that describe a node, a device or a process, and not the thread that reads them.

use compile_once::vec_of;

/// What such a counter measures, and in which unit.
///
/// ```
/// use cube_io::{Sensor, SensorKind};
///
/// let sensor = Sensor::of("nvml:::A100:device_0:power", "#").unwrap();
/// assert_eq!((sensor.kind, sensor.scale), (SensorKind::Power, Some(1e-3)));
/// assert_eq!(Sensor::of("nvml:::A100:device_0:power_management_limit", "#"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensor {
    /// What it measures.
    pub kind: SensorKind,
    /// Its unit in joules, watts or bytes, if that is known.
    pub scale: Option<f64>,
}

/// What a [`Sensor`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SensorKind {
    /// The energy used so far.
    Energy,
    /// The power at present.
    Power,
    /// What a memory controller has read or written.
    MemoryTraffic,
    /// The heap that a process has allocated at present.
    Heap,
}

/// What one [`Sensor`] of a trace comes to.
#[derive(Clone, Debug, PartialEq)]
pub struct SensorSum {
    /// The counter.
    pub name: String,
    /// The unit that the trace gives it.
    pub unit: String,
    /// The process that read it, or one on the same node.
    pub rank: u32,
    /// The time that its sound readings cover.
    pub seconds: f64,
    /// In that unit: its increase; of power, the integral over seconds; of the heap, the peak.
    pub amount: f64,
    /// Its last reading.
    pub last: f64,
}

/// Words of the counters that tell a setting, and not what is used.
#[rustfmt::skip]
const SETTINGS: [&str; 13] = [
    "limit", "cap", "max", "maximum", "min", "minimum", "spec", "range", "window", "profile",
    "state", "mode", "ovf",
];

/// A memory controller moves one cache line with each column access.
const BYTES_PER_ACCESS: f64 = 64.0;

impl Sensor {
    /// The sensor that a counter of this name and unit is, if any.
    pub fn of(name: &str, unit: &str) -> Option<Self> {
        let sensor = |kind, scale| Some(Self { kind, scale });
        if name == "Host Memory" {
            return sensor(SensorKind::Heap, Some(1.0));
        }
        let words = Self::words(name);
        let has = |word: &str| words.iter().any(|own| own == word);
        if let Some(at) = words.windows(2).position(|it| it == ["cas", "count"]) {
            // Other unit masks count a part of these.
            let is_mask = |word: &&String| !matches!(word.as_str(), "sch" | "cpu");
            let masks = vec_of(words[at + 2..].iter().filter(is_mask).map(String::as_str));
            let is_whole = matches!(masks[..], ["rd" | "wr" | "all" | "read" | "write"]);
            return sensor(SensorKind::MemoryTraffic, Some(BYTES_PER_ACCESS)).filter(|_| is_whole);
        }
        if SETTINGS.into_iter().any(has) {
            return None;
        } else if let Some((kind, scale)) = of_unit(unit) {
            return sensor(kind, Some(scale));
        }
        // Plug-ins for PAPI's components give no unit, so the component must tell it. A core's
        // events such as `CORE_POWER:THROTTLE` count cycles.
        let is_energy = has("energy");
        let is_part = has("throttle") || has("license") || has("cycles");
        let kind = match () {
            _ if !matches!(unit, "" | "#" | "occ") || is_part => return None,
            _ if is_energy => SensorKind::Energy,
            _ if has("power") => SensorKind::Power,
            _ => return None,
        };
        let scale = match () {
            _ if has("cnt") => None,
            _ if has("craypm") => Some(1.0),
            _ if has("rocm") || has("hwmon") || has("uj") => Some(1e-6),
            _ if has("nvml") => Some(1e-3),
            _ if is_energy && name.contains("rapl:::") => Some(1e-9),
            _ if is_energy && name.contains("RAPL_ENERGY") => Some(0.5f64.powi(32)),
            _ if name.contains("::") => None,
            // A program's own metric may be called so.
            _ => return None,
        };
        sensor(kind, scale)
    }

    /// The runs of letters in a counter's name, in lower case.
    pub fn words(name: &str) -> Vec<String> {
        let words = name.split(|it: char| !it.is_ascii_alphabetic());
        vec_of((words.filter(|word| !word.is_empty())).map(str::to_ascii_lowercase))
    }
}

fn of_unit(unit: &str) -> Option<(SensorKind, f64)> {
    let units = [
        (SensorKind::Energy, ["J", "joule", "joules"]),
        (SensorKind::Power, ["W", "watt", "watts"]),
    ];
    units.into_iter().find_map(|(kind, [symbol, one, many])| {
        let lower = unit.trim().to_lowercase();
        let spelt = lower.strip_suffix(many).or(lower.strip_suffix(one));
        let scale = match spelt.or(unit.trim().strip_suffix(symbol))? {
            "" => 1.0,
            "k" | "kilo" => 1e3,
            "m" | "milli" => 1e-3,
            "u" | "µ" | "μ" | "micro" => 1e-6,
            "n" | "nano" => 1e-9,
            _ => return None,
        };
        Some((kind, scale))
    })
}

#[cfg(test)]
mod tests {
    use super::{Sensor, SensorKind::*};

    #[test]
    fn the_unit_decides_and_else_the_component() {
        let rapl = Some(1.0 / 4_294_967_296.0);
        for (name, unit, expected) in [
            ("blade", "mW", Some((Power, Some(1e-3)))),
            ("node", "Joules", Some((Energy, Some(1.0)))),
            (
                "A2rocm_smi:::energy_count:device=3",
                "#",
                Some((Energy, Some(1e-6))),
            ),
            (
                "A2coretemp:::hwmon5:power1_input",
                "#",
                Some((Power, Some(1e-6))),
            ),
            (
                "A2coretemp:::craypm:accel0_energy",
                "#",
                Some((Energy, Some(1.0))),
            ),
            (
                "rapl:::PACKAGE_ENERGY:PACKAGE0",
                "#",
                Some((Energy, Some(1e-9))),
            ),
            ("rapl::RAPL_ENERGY_PKG:cpu=0", "#", Some((Energy, rapl))),
            (
                "rapl:::PACKAGE_ENERGY_CNT:PACKAGE0",
                "#",
                Some((Energy, None)),
            ),
            ("rocm_smi:::power_cap:device=0", "#", None),
            ("CORE_POWER:LVL0_TURBO_LICENSE", "#", None),
            ("time_in_power_iteration", "sec", None),
            (
                "skx_unc_imc0::UNC_M_CAS_COUNT:WR:cpu=24",
                "#",
                Some((MemoryTraffic, Some(64.0))),
            ),
            (
                "uncore_imc_1/cas_count_read/",
                "#",
                Some((MemoryTraffic, Some(64.0))),
            ),
            (
                "skx_unc_imc0::UNC_M_CAS_COUNT:RD_UNDERFILL:cpu=0",
                "#",
                None,
            ),
        ] {
            let found = Sensor::of(name, unit).map(|it| (it.kind, it.scale));
            assert_eq!(found, expected, "{name}");
        }
    }
}
