//! The counters of memory controllers and of energy, which Extrae reads in an application of its
//! own that has no states.

use std::ops::ControlFlow;

use compile_once::{SortedMap, vec_of};
use cube_io::{Sensor, SensorKind, SensorSum};
use prv_lite::Record;
use rustc_hash::FxHashMap;

use super::Paraver;
use super::codes::is_counter;
use crate::Result;
use crate::source::sensors::{Rule, Tally};
use crate::source::{Period, Reading};

impl Paraver {
    /// The event types that count such things, with their names.
    pub(super) fn uncore_counters(&self) -> FxHashMap<u64, &str> {
        let counters = (self.trace.labels().event_types()).filter(|it| is_counter(it.0));
        let named = counters.filter_map(|(number, label)| {
            let name = label.split(' ').next()?.trim_matches(['(', ')', '[', ']']);
            (Sensor::of(name, "#")?.kind != SensorKind::Power).then_some((number, name))
        });
        named.collect()
    }

    pub(super) fn sum_uncore(&self, period: Period, reading: &Reading) -> Result<Vec<SensorSum>> {
        let readers = vec_of(self.numbering.stateless_applications());
        let names = self.uncore_counters();
        if readers.is_empty() || names.is_empty() {
            return Ok(Vec::new());
        }
        let (mut latest, mut tallies, mut records) = (SortedMap::new(), SortedMap::new(), 0u64);
        // The scan has dealt with any damage, so what lies before it counts.
        let stopped = self.trace.for_each(|record| {
            if let Record::Events(line) = record
                && readers.contains(&line.thread.application)
                && line.pairs.iter().any(|pair| is_counter(pair.0))
            {
                // A reading counts the interval since its thread's previous one, of whatever set.
                let times = (latest.entry(line.thread)).or_insert([self.origin; 2]);
                if line.time > times[1] {
                    *times = [times[1], line.time];
                }
                let since = times[0].min(line.time);
                for &(of_type, count) in line.pairs.iter().filter(|_| line.time > self.origin) {
                    if let Some(&name) = names.get(&of_type) {
                        let new = || (Tally::new(Rule::Increase, period), 0);
                        let (tally, until) = tallies.entry((line.thread, name)).or_insert_with(new);
                        tally.add(since.max(*until).min(line.time), line.time, count as f64);
                        *until = line.time;
                    }
                }
            }
            records += 1;
            match records % (1 << 16) {
                0 => (reading.progress.report("reading sensors", 0, 0).err())
                    .map_or(ControlFlow::Continue(()), ControlFlow::Break),
                _ => ControlFlow::Continue(()),
            }
        });
        if let Ok(Some(cancelled)) = stopped {
            return Err(cancelled.into());
        }
        let (header, hosts) = (self.trace.header(), self.numbering.hosts(&self.trace));
        let sums = tallies
            .into_iter()
            .filter_map(|((thread, name), (tally, _))| {
                let tasks = &header.applications[thread.application as usize - 1];
                let host = hosts.get(&tasks.get(thread.task as usize - 1)?.node)?;
                Some(tally.sum(name, "#", *host, &self.layout))
            });
        Ok(vec_of(sums))
    }
}
