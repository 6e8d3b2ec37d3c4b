//! Any input as a profile, whatever its metrics.

use std::path::Path;

use cube_io::Profile;

use crate::error::Result;
use crate::input::FileKind;
use crate::measurement::Loader;
use crate::warning::Warning;

/// A profile that need not measure time, unlike that of a [`Measurement`](crate::Measurement).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnyProfile {
    /// Its definitions and values.
    pub profile: Profile,
    /// Doubts about the input.
    pub warnings: Vec<Warning>,
}

impl AnyProfile {
    /// The same with sums in place of Score-P's tuples, as the tables take it.
    pub fn summed(mut self) -> Result<Self> {
        let known = self.profile.warnings().len();
        self.profile = self.profile.sum_tuples()?;
        self.warnings
            .extend_from_slice(&self.profile.warnings()[known..]);
        Ok(self)
    }
}

impl Loader {
    /// A Cube file as it is, or else the profile of what [`open`](Self::open) loads, with these
    /// `metrics` if a trace can give them.
    pub fn profile(&self, path: impl AsRef<Path>, metrics: &[String]) -> Result<AnyProfile> {
        let path = path.as_ref();
        let is_cube = !path.is_dir() && FileKind::of(path)? == FileKind::Cube;
        if is_cube && self.window.is_none() && !self.measurement_on_only {
            let profile = self.open_cube(path)?;
            let warnings = profile.warnings().to_vec();
            return Ok(AnyProfile { profile, warnings });
        }
        let measurement = self.for_metrics(metrics).open(path)?;
        Ok(AnyProfile {
            profile: measurement.profile().clone(),
            warnings: measurement.warnings().to_vec(),
        })
    }

    /// The same loader, with root causes if one of `metrics` may need that second pass.
    #[must_use]
    pub fn for_metrics(&self, metrics: &[String]) -> Self {
        const WORDS: &str = "critical impact delay waitstate propagating terminal direct partition";
        let mut loader = self.clone();
        loader.root_causes |= metrics.iter().any(|name| {
            let name = name.to_ascii_lowercase();
            name == "all" || WORDS.split(' ').any(|word| name.contains(word))
        });
        loader
    }
}
