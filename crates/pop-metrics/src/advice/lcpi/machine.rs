//! The latencies of a machine, and the peak bandwidth of its memory.

use std::path::Path;

use compile_once::vec_of;
use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::query::Query;
use crate::words::names::{nearest, quote};

/// A machine file has a dozen lines.
const LARGEST_FILE: u64 = 1 << 16;

const BANDWIDTH: &str = "mem_bw";
/// A larger number of GB/s was meant in another unit.
const HIGHEST_BANDWIDTH: f64 = 1e5;

/// Nodes with two sockets, and every memory channel at its highest rate. `docs/lcpi.md` has the
/// source of each figure.
const BUILT_IN: [(&str, &str); 3] = [
    (
        "milan",
        "name = 'Two AMD EPYC 7763, Milan'
         GHz = 2.45
         mem_bw = 409.6
         L1_dlat = 4
         BR_miss_lat = 13
         FP_lat = 3
         FP_slow_lat = 13",
    ),
    (
        "genoa",
        "name = 'Two AMD EPYC 9654, Genoa'
         GHz = 2.4
         mem_bw = 921.6
         L1_dlat = 4
         BR_miss_lat = 13
         FP_lat = 3
         FP_slow_lat = 13",
    ),
    (
        "sapphire-rapids",
        "name = 'Two Intel Xeon 8480+, Sapphire Rapids'
         GHz = 2.0
         mem_bw = 614.4
         L1_dlat = 5
         BR_miss_lat = 14
         FP_lat = 4
         FP_slow_lat = 14",
    ),
];

macro_rules! machine {
    ($($field:ident $key:literal = $default:literal $meaning:literal,)*) => {
        /// What each kind of event costs on a processor, in cycles.
        ///
        /// The default is a Sandy Bridge node of TACC's Stampede, as measured for PerfExpert.
        ///
        /// ```
        /// let machine = pop_metrics::Machine::from_toml("name = 'ours'\nmem_lat = 200")?;
        /// assert_eq!((machine.memory, machine.branch), (200.0, 1.0));
        /// # Ok::<(), pop_metrics::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Machine {
            /// What the machine is called.
            pub name: String,
            $(#[doc = $meaning] #[serde(rename = $key)] pub $field: f64,)*
            /// The most that the memory of one node moves, in GB/s. It has no default.
            #[serde(rename = "mem_bw")]
            pub peak_bandwidth: Option<f64>,
        }

        impl Default for Machine {
            fn default() -> Self {
                Self {
                    name: "Sandy Bridge at 2.7 GHz (the default)".into(),
                    $($field: $default,)*
                    peak_bandwidth: None,
                }
            }
        }

        impl Machine {
            fn fields(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$(($key, &mut self.$field)),*]
            }
        }
    };
}

machine! {
    l1_data "L1_dlat" = 3.5 "An access to the level 1 data cache.",
    l1_instruction "L1_ilat" = 3.5 "An access to the level 1 instruction cache.",
    l2 "L2_lat" = 10.47 "An access to the level 2 cache.",
    l3 "L3_lat" = 16.95 "A hit in the level 3 cache.",
    memory "mem_lat" = 269.27 "An access to main memory.",
    tlb "TLB_lat" = 40.05 "A miss of the address translation buffer.",
    branch "BR_lat" = 1.0 "A branch.",
    branch_miss "BR_miss_lat" = 13.40625 "A mispredicted branch.",
    floating_point "FP_lat" = 1.74 "An addition or multiplication.",
    slow_floating_point "FP_slow_lat" = 20.38 "A division or square root.",
    ghz "GHz" = 2.701 "The clock frequency, in cycles per nanosecond.",
}

impl Machine {
    /// Reads a TOML file, which may be saved as UTF-8 or UTF-16. Where there is no such file,
    /// `milan`, `genoa` and `sapphire-rapids` name nodes with two of these processors.
    ///
    /// # Errors
    ///
    /// If it cannot be read, and as for [`from_toml`](Self::from_toml).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_word = |name: &&str| !name.contains(['/', '\\', '.']) && !path.is_file();
        if let Some(name) = path.to_str().filter(is_word) {
            let plain = name.trim().to_lowercase().replace([' ', '_'], "-");
            let Some((name, text)) = BUILT_IN.iter().find(|it| it.0 == plain) else {
                let names = BUILT_IN.map(|it| it.0).join(", ");
                let name = quote(name);
                return Err(fault(format!(
                    "{name} is no file, and none of the machines {names}"
                )));
            };
            return Self::parse(text, name);
        }
        let read = || {
            use std::io::Read;
            let mut bytes = Vec::new();
            std::fs::File::open(path)?
                .take(LARGEST_FILE + 1)
                .read_to_end(&mut bytes)?;
            if bytes.len() as u64 > LARGEST_FILE {
                let cause = format!("a machine file has at most {LARGEST_FILE} bytes");
                return Err(fault(cause));
            }
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            Self::parse(&text, &path.display().to_string())
        };
        read().map_err(|error| error.at(path))
    }

    /// Parses `key = cycles` lines. A key that is left out keeps its default, and the name says so.
    ///
    /// # Errors
    ///
    /// If the text is no TOML, or has an unknown key or a value that is no positive number.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::parse(text, "unnamed")
    }

    fn parse(text: &str, name: &str) -> Result<Self> {
        let table = text.parse::<toml::Table>().map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            fault(format!("line {line}: {}", error.message()))
        })?;
        let (mut machine, mut name) = (Self::default(), name.to_owned());
        let mut peak = 0.0;
        let mut fields = machine.fields();
        fields.push((BANDWIDTH, &mut peak));
        let keys = vec_of(fields.iter().map(|(key, _)| *key));
        for (key, value) in &table {
            if key.eq_ignore_ascii_case("name") {
                let no_text = || fault("`name` must be a text".into());
                name = value.as_str().ok_or_else(no_text)?.into();
                continue;
            }
            let Some(position) = fields.iter().position(|it| it.0.eq_ignore_ascii_case(key)) else {
                let nearest = nearest(key, keys.iter().copied());
                let key = quote(key);
                return Err(fault(format!(
                    "{key} is unknown or given twice; the nearest keys are {nearest}"
                )));
            };
            let number = value.as_float().or(value.as_integer().map(|it| it as f64));
            *fields.remove(position).1 = number
                .filter(|number| number.is_finite() && *number > 0.0)
                .ok_or_else(|| fault(format!("{} must be a positive number", quote(key))))?;
        }
        fields.retain(|(key, _)| *key != BANDWIDTH);
        if !fields.is_empty() {
            let left = vec_of(fields.iter().map(|(key, _)| *key));
            name += &format!(" (with the defaults of {})", left.join(", "));
        }
        if peak > HIGHEST_BANDWIDTH {
            return Err(fault(format!(
                "`{BANDWIDTH}` is in GB/s, and no node moves {peak} of them"
            )));
        }
        Ok(Self {
            name,
            peak_bandwidth: (peak > 0.0).then_some(peak),
            ..machine
        })
    }
}

impl Query {
    /// Judges the memory bandwidth by the peak of `machine`, if it has one.
    #[must_use]
    pub fn machine(mut self, machine: &Machine) -> Self {
        let peak = machine.peak_bandwidth.map(|gigabytes| gigabytes * 1e9);
        self.peak_bandwidth = peak.or(self.peak_bandwidth);
        self
    }
}

fn fault(cause: String) -> Error {
    ErrorKind::BadQuery.because(cause)
}
