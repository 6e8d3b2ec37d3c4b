//! The latencies of a machine.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::words::names::{nearest, quote};

/// A machine file has a dozen lines.
const LARGEST_FILE: u64 = 1 << 16;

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
        }

        impl Default for Machine {
            fn default() -> Self {
                Self {
                    name: "Sandy Bridge at 2.7 GHz (the default)".into(),
                    $($field: $default,)*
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
    /// Reads a TOML file, which may be saved as UTF-8 or UTF-16.
    ///
    /// # Errors
    ///
    /// If it cannot be read, and as for [`from_toml`](Self::from_toml).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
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
        let mut fields = machine.fields();
        let keys: Vec<&str> = fields.iter().map(|(key, _)| *key).collect();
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
        if !fields.is_empty() {
            let left: Vec<&str> = fields.iter().map(|(key, _)| *key).collect();
            name += &format!(" (with the defaults of {})", left.join(", "));
        }
        Ok(Self { name, ..machine })
    }
}

fn fault(cause: String) -> Error {
    ErrorKind::BadQuery.because(cause)
}
