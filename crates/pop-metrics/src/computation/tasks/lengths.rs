//! The histograms of task lengths, from a second look at the trace.

use compile_once::vec_of;
use pop_trace::observe::task_lengths;

use super::{LengthClass, Tasks};
use crate::error::Result;
use crate::measurement::{Loader, Measurement};

impl Loader {
    /// As [`Measurement::tasks`], with the histograms of the measurement's first trace, if it has
    /// one. Use the loader that loaded it.
    ///
    /// # Errors
    ///
    /// If the profile or the trace cannot be read.
    pub fn tasks(&self, measurement: &Measurement) -> Result<Tasks> {
        let mut tasks = measurement.tasks()?;
        let (None, Some(path)) = (&tasks.missing, measurement.input().traces.first()) else {
            return Ok(tasks);
        };
        let lengths = self.read_trace(path, task_lengths)?;
        for construct in &mut tasks.constructs {
            let Some(counts) = lengths.get(&construct.name) else {
                continue;
            };
            let class = |power: u32| LengthClass {
                from: if power == 0 {
                    0.0
                } else {
                    2f64.powi(power as i32) / 1e9
                },
                to: 2f64.powi(power as i32 + 1) / 1e9,
                count: counts.get(&power).copied().unwrap_or(0),
            };
            let ends = counts.keys().next().zip(counts.keys().next_back());
            construct.histogram = ends.map(|(&least, &most)| vec_of((least..=most).map(class)));
        }
        Ok(tasks)
    }
}
