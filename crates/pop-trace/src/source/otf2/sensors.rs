//! The energy, power, memory traffic and heaps in an archive's metric events.

use std::ops::ControlFlow;

use compile_once::{SortedMap, parallel, vec_of};
use cube_io::{LocationKind, Sensor, SensorKind, SensorSum};
use otf2_lite::{Base, Event, MetricMemberRef, MetricMode, definition::MetricMember};

use super::Otf2Source;
use crate::Result;
use crate::source::sensors::{Rule, Tally};
use crate::source::{LocationId, Period, ProcessId, Reading};

type Sensors<'a> = SortedMap<MetricMemberRef, (&'a MetricMember, SensorKind)>;

impl Otf2Source {
    pub(super) fn sum_sensors(&self, period: Period, reading: &Reading) -> Result<Vec<SensorSum>> {
        let definitions = self.archive.definitions();
        let sensors = definitions.metric_members().filter_map(|it| {
            let sensor = Sensor::of(definitions.string(it.name), definitions.string(it.unit))?;
            Some((it.id, (it, sensor.kind)))
        });
        let sensors: Sensors = sensors.collect();
        let mut sums = self.sum_on(LocationKind::Metric, &sensors, period, reading)?;
        // What threads count is in the profile already, by call path, but their levels are not.
        let levels = sensors.into_iter().filter(|(_, (member, kind))| {
            let name = definitions.string(member.name);
            matches!(kind, SensorKind::Power | SensorKind::Heap)
                && sums.iter().all(|sum| sum.name != name)
        });
        let sensors: Sensors = levels.collect();
        sums.extend(self.sum_on(LocationKind::Thread, &sensors, period, reading)?);
        Ok(sums)
    }

    fn sum_on(
        &self,
        kind: LocationKind,
        sensors: &Sensors,
        period: Period,
        reading: &Reading,
    ) -> Result<Vec<SensorSum>> {
        let system = &self.layout.system;
        let locations = (0..system.locations.len() as u32).map(LocationId);
        let locations = locations.filter(|&id| !sensors.is_empty() && system[id].kind == kind);
        let sums = parallel::try_map(locations, |location| {
            reading.progress.report("reading sensors", 0, 0)?;
            Ok(self.sum_at(location, sensors, period))
        });
        sums.map(|it| it.concat())
    }

    fn sum_at(&self, location: LocationId, sensors: &Sensors, period: Period) -> Vec<SensorSum> {
        let definitions = self.archive.definitions();
        let (Some(process), Ok(mut events)) = (self.host_of(location), self.events(location))
        else {
            return Vec::new();
        };
        let mut tallies = SortedMap::new();
        // The scan has dealt with any damage, so what lies before it counts.
        let _ = events.for_each(|time, event| {
            if let Event::Metric { metric, values } = event {
                let members = definitions.members_of(metric).unwrap_or_default();
                for (id, value) in members.iter().zip(values) {
                    if let Some((&(member, kind), value)) = sensors.get(id).zip(value.as_f64()) {
                        let base: f64 = if member.base == Base::BINARY {
                            2.0
                        } else {
                            10.0
                        };
                        let scale = base.powi(member.exponent.clamp(-2000, 2000) as i32);
                        let new = || (member, Tally::new(rule(kind, member.metric_mode), period));
                        (tallies.entry(id.0).or_insert_with(new).1).read(time, value * scale);
                    }
                }
            }
            ControlFlow::<()>::Continue(())
        });
        let sum = |(member, tally): (&MetricMember, Tally)| {
            let [name, unit] = [member.name, member.unit].map(|id| definitions.string(id));
            tally.sum(name, unit, process, &self.layout)
        };
        vec_of(tallies.into_values().map(sum))
    }

    /// A location's process, or if that has no thread, the first on the same node.
    fn host_of(&self, location: LocationId) -> Option<ProcessId> {
        let layout = &self.layout;
        let node = |location: LocationId| layout.system[layout.system[location].group].node;
        let all = (0..layout.processes.len() as u32).map(ProcessId);
        let neighbours = all.filter(|&id| node(layout.master_of(id)) == node(location));
        let mut candidates = std::iter::once(layout.process_of(location)).chain(neighbours);
        candidates.find(|id| layout.processes[id.0 as usize].threads > 0)
    }
}

/// Plug-ins declare levels as totals and totals as levels, so the kind decides first.
fn rule(kind: SensorKind, mode: MetricMode) -> Rule {
    use MetricMode as Mode;
    match (kind, mode) {
        (SensorKind::Heap, _) => Rule::Peak,
        (SensorKind::Power, Mode::ABSOLUTE_LAST) => Rule::Last,
        (SensorKind::Power, Mode::ABSOLUTE_NEXT) => Rule::Next,
        (SensorKind::Power, _) => Rule::Point,
        (_, Mode::ACCUMULATED_POINT | Mode::ACCUMULATED_LAST) => Rule::Increase,
        (_, Mode::RELATIVE_POINT | Mode::RELATIVE_LAST) => Rule::Increase,
        (_, Mode::ACCUMULATED_NEXT | Mode::RELATIVE_NEXT) => Rule::NextIncrease,
        _ => Rule::Total,
    }
}
