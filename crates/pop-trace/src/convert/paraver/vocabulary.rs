//! The states, event types and labels that regions and counters become.

use compile_once::{SortedMap, distinct, vec_of};
use cube_io::{DeviceActivity, LocationKind, OpenMpKind, Region, RegionClass};
use prv_lite::Labels;

use super::accelerators::{self, Api, CONFIGURING, EventType};
use super::mpi;
use crate::convert::recording::{Recorded, Recording, Track};
use crate::source::paraver::calls;
use crate::source::paraver::codes::*;
use crate::source::{CounterMode, CounterType, LocationId};

/// Calls that Extrae has no number for get one from here on.
pub(super) const OWN_VALUES: u64 = 1000;

/// How a region is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meaning {
    /// While it is the innermost.
    pub state: u32,
    /// The type and the value that open it. A 0 of that type closes it.
    pub event: Option<(u64, u64)>,
    /// Whether that value also names a source line.
    pub has_line: bool,
    /// Whether it is a call to an accelerator. Those of one type do not nest.
    pub is_offload: bool,
    /// Whether it is a collective among neighbours, whose number a trace does not tell.
    pub has_neighbours: bool,
}

pub(super) struct Vocabulary {
    pub regions: Vec<Meaning>,
    /// What each region is on a stream.
    pub activities: Vec<DeviceActivity>,
    pub streams: SortedMap<LocationId, &'static Api>,
    /// The event type of each counter, if Paraver can hold it.
    pub counters: Vec<Option<u64>>,
    pub labels: Labels,
}

/// The label of each event type, and those of its values.
struct Types(SortedMap<u64, (&'static str, SortedMap<u64, String>)>);

impl Types {
    fn add(&mut self, (of_type, label): EventType) {
        self.0.entry(of_type).or_insert((label, SortedMap::new()));
    }

    /// Names a value, unless it has a name, and returns its event.
    fn name(&mut self, of_type: u64, value: u64, name: &str) -> Option<(u64, u64)> {
        let (_, values) = self.0.entry(of_type).or_default();
        values.entry(0).or_insert_with(|| "End".into());
        values.entry(value).or_insert_with(|| name.into());
        Some((of_type, value))
    }

    fn meaning(&mut self, region: &Region, class: RegionClass, own_value: u64) -> Meaning {
        let (name, is_artificial) = (region.name.as_str(), region.role == "artificial");
        let mut own = |of_type| self.name(of_type, own_value, name);
        let (state, event) = match class {
            RegionClass::Mpi(kind) => {
                // This label says that the record of `MPI_Finalize` is Extrae's, and no barrier.
                if is_artificial {
                    self.add((TRACER_START, "Trace initialization"));
                }
                let event = match calls::event_of(name) {
                    Some((of_type, value)) => {
                        self.name(of_type, value, &calls::name_of(of_type, value))
                    }
                    None => self.name(mpi::type_of(kind), OWN_VALUES + own_value, name),
                };
                (mpi::state_of(name, kind), event)
            }
            RegionClass::Runtime(runtime) if class.is_offload() => {
                let (of_type, known) = accelerators::call(region, runtime);
                let (value, name) = known.unwrap_or((OWN_VALUES + own_value, name));
                self.add(of_type);
                let event = self.name(of_type.0, value, name);
                (accelerators::state_of(region), event)
            }
            RegionClass::OpenMp(OpenMpKind::ExplicitBarrier | OpenMpKind::ImplicitBarrier) => {
                (SYNCHRONISATION, Some((BARRIER, 1)))
            }
            RegionClass::OpenMp(OpenMpKind::Management) => (FORK_JOIN, None),
            RegionClass::OpenMp(_) | RegionClass::Pthread(_) => {
                (SYNCHRONISATION, own(USER_FUNCTION))
            }
            RegionClass::Overhead => (IO, self.name(FLUSH, 1, "Begin")),
            RegionClass::AcceleratorIdle => (IDLE, None),
            RegionClass::NotRunning if name == "MEASUREMENT OFF" => (TRACING_DISABLED, None),
            RegionClass::NotRunning if region.role.starts_with("file io") => {
                self.add((IO_CALL, "I/O calls"));
                (IO, self.name(IO_CALL, OWN_VALUES + own_value, name))
            }
            RegionClass::NotRunning if !is_artificial => (OTHERS, own(USER_FUNCTION)),
            RegionClass::NotRunning => {
                let state = STATE_NAMES.iter().position(|state| *state == name);
                (state.map_or(IDLE, |state| state as u32), None)
            }
            RegionClass::Useful(_) if region.is_start_up_or_shut_down() => (RUNNING, None),
            RegionClass::Useful(_) if region.is_parallel() => (RUNNING, own(OUTLINED_FUNCTION)),
            RegionClass::Useful(_) if is_artificial && name == "MEASUREMENT OFF" => {
                (RUNNING, own(USER_FUNCTION))
            }
            RegionClass::Useful(_) if is_artificial && region.paradigm == "measurement" => {
                (RUNNING, Some((APPLICATION, 1)))
            }
            RegionClass::Useful(_) if is_artificial && name == "Running" => (RUNNING, None),
            RegionClass::Useful(_) => (RUNNING, own(USER_FUNCTION)),
            _ => (OTHERS, own(USER_FUNCTION)),
        };
        let line = match (event, region.begin_line) {
            (Some((of_type @ (USER_FUNCTION | OUTLINED_FUNCTION), value)), Some(line)) => {
                let label = format!("{line} ({})", region.file);
                self.name(of_type + TO_SOURCE_LINE, value, &label)
            }
            _ => None,
        };
        Meaning {
            state,
            event,
            has_line: line.is_some(),
            is_offload: class.is_offload(),
            has_neighbours: name.to_ascii_lowercase().contains("neighbor_"),
        }
    }

    /// Names a stream's kernels and copies, and returns the runtime whose types they get.
    fn add_stream(&mut self, recording: &Recording, track: &Track) -> &'static Api {
        let entered = track.steps().filter_map(|(_, step)| match step {
            Recorded::Enter(region) => Some(recording.region_number(region)),
            _ => None,
        });
        let entered = distinct(entered);
        let regions = || entered.iter().map(|&it| (it, &recording.regions[it].0));
        // A stream that only copies has no region, and Score-P calls it `HIP[0:1]` or the like.
        let location = &recording.layout.system[track.location];
        let name = location.name.to_ascii_lowercase();
        let api = Api::of(match regions().next() {
            Some((_, region)) => region.inferred_paradigm(),
            None => name.split(['[', '-']).next().unwrap_or_default(),
        });
        for of_type in [api.kernel, api.copy, api.bytes] {
            self.add(of_type);
        }
        let mut directions = distinct(track.copies.iter().map(|it| it.direction));
        for (number, region) in regions() {
            match region.device_activity() {
                DeviceActivity::Kernel => {
                    self.name(api.kernel.0, Vocabulary::own_value(number), &region.name);
                }
                DeviceActivity::Copy => directions.push(None),
                _ => {}
            }
        }
        for (value, name) in distinct(directions)
            .into_iter()
            .map(|it| api.copy_value(it))
        {
            self.name(api.copy.0, value, &name);
        }
        api
    }
}

const TYPE_LABELS: [EventType; 17] = [
    (APPLICATION, "Application"),
    (FLUSH, "Flushing Traces"),
    (MPI_POINT_TO_POINT, "MPI Point-to-point"),
    (MPI_COLLECTIVE, "MPI Collective Comm"),
    (MPI_OTHER, "MPI Other"),
    (MPI_ONE_SIDED, "MPI One-sided"),
    (MPI_IO, "MPI I/O"),
    (COLLECTIVE_SENT, "Send Size in MPI Global OP"),
    (COLLECTIVE_RECEIVED, "Recv Size in MPI Global OP"),
    (COLLECTIVE_IS_ROOT, "Root in MPI Global OP"),
    (COLLECTIVE_COMMUNICATOR, "Communicator in MPI Global OP"),
    (PARALLEL, "Parallel (OMP)"),
    (BARRIER, "OpenMP barrier"),
    (OUTLINED_FUNCTION, "Executed OpenMP parallel function"),
    (
        OUTLINED_FUNCTION + TO_SOURCE_LINE,
        "Executed OpenMP parallel function line and file",
    ),
    (USER_FUNCTION, "User function"),
    (USER_FUNCTION + TO_SOURCE_LINE, "User function line"),
];

impl Vocabulary {
    /// The value of the region with this number. Extrae keeps 1 and 2 for functions that it could
    /// not resolve.
    pub fn own_value(number: usize) -> u64 {
        number as u64 + 3
    }

    pub fn new(recording: &Recording) -> Self {
        let mut types = Types(SortedMap::new());
        TYPE_LABELS.into_iter().for_each(|it| types.add(it));
        let numbered = recording.regions.iter().enumerate();
        let regions = vec_of(numbered.map(|(number, (region, class))| {
            types.meaning(region, *class, Self::own_value(number))
        }));
        let system = &recording.layout.system;
        let streams = (recording.tracks.iter())
            .filter(|track| system[track.location].kind == LocationKind::Accelerator)
            .map(|track| (track.location, types.add_stream(recording, track)))
            .collect();
        let mut labels = Labels::default();
        for (state, name) in (0..).zip(STATE_NAMES) {
            labels.add_state(state, name);
        }
        labels.add_state(CONFIGURING, "Configuring accelerator");
        for (of_type, (label, values)) in types.0 {
            labels.add_event_type(of_type, label, values);
        }
        let numbered = recording.counters.iter().zip(NATIVE_COUNTERS..);
        let counters = numbered.map(|(counter, native)| {
            let counts =
                counter.mode != CounterMode::Level && counter.value_type != CounterType::Real;
            (counts && counter.exponent == 0).then(|| {
                let preset = PRESET_COUNTERS.iter().find(|it| it.1 == counter.name);
                let of_type = preset.map_or(native, |preset| preset.0);
                let name = counter.name.replace(' ', "_");
                labels.add_event_type(of_type, &format!("{name} [{}]", counter.description), []);
                of_type
            })
        });
        Self {
            regions,
            activities: vec_of(
                (recording.regions.iter()).map(|(region, _)| region.device_activity()),
            ),
            streams,
            counters: vec_of(counters),
            labels,
        }
    }
}
