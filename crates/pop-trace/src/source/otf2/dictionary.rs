//! From an archive's definitions to the layout, and from its ids to the layout's.

use std::sync::Arc;

use compile_once::vec_of;
use cube_io::{Region, Sensor, SensorKind};
use otf2_lite::{
    Archive, AttributeRef, Base, CommRef, Definition, Definitions, GroupRef, IoFileRef,
    IoHandleRef, LocationRef, MetricMode, MetricRef, Paradigm, RegionRef, RmaWinRef, ValueType,
    definition,
};
use rustc_hash::FxHashMap;

use super::regions;
use super::system::System;
use crate::source::{
    Artificial, CommId, Communicator, Counter, CounterId, CounterMode, CounterType, FileId, Layout,
    ProcessId, RegionId, Registry,
};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(super) struct Dictionary {
    pub locations: Vec<LocationRef>,
    /// The regions below this id have the same one in the layout, as they do in Score-P's traces.
    pub unchanged_regions: u32,
    /// By id, for ids that are small enough; `u32::MAX` where none is defined.
    dense_regions: Vec<u32>,
    regions: FxHashMap<RegionRef, RegionId>,
    pub comms: FxHashMap<CommRef, Ranks>,
    pub windows: FxHashMap<RmaWinRef, CommId>,
    /// The process of each location, if there are windows, whose groups name locations.
    pub processes: FxHashMap<LocationRef, ProcessId>,
    /// The counter of each value of a metric event.
    pub metrics: FxHashMap<MetricRef, Vec<CounterId>>,
    pub files: FxHashMap<IoFileRef, FileId>,
    pub handles: FxHashMap<IoHandleRef, FileId>,
    /// The metrics whose readings cannot be understood, each with its mode.
    pub unknown_modes: Vec<String>,
    /// The attribute by which early OMPT traces, which have no forks, tell their teams.
    pub parallel_id: Option<AttributeRef>,
}

/// How the ranks in a communicator's events are read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranks {
    pub comm: CommId,
    /// They are ranks of the world, not of the communicator.
    pub are_global: bool,
}

impl Dictionary {
    #[inline(never)]
    pub fn region(&self, id: RegionRef) -> Option<RegionId> {
        match self.dense_regions.get(id.0 as usize) {
            Some(&known) if known != u32::MAX => Some(RegionId(known)),
            _ => self.regions.get(&id).copied(),
        }
    }
}

pub(super) fn translate(archive: &Archive) -> Result<(Layout, Dictionary)> {
    let definitions = archive.definitions();
    let ticks_per_second = definitions.clock().map_or(0, |it| it.timer_resolution);
    if ticks_per_second == 0 {
        let cause = "the trace does not define its clock's resolution, so its times have no unit";
        return Err(Error::invalid(archive.path(), cause));
    }
    let mut system = System::new(definitions);
    if system.locations.is_empty() {
        return Err(Error::invalid(archive.path(), "the trace has no locations"));
    }
    let creator = &archive.anchor().creator;
    if !creator.is_empty() {
        system.tree.annotate(|it| it.tracer = Some(creator.clone()));
    }

    let mut dictionary = Dictionary::default();
    let regions = Registry::default();
    let groups = regions::groups(definitions);
    for given in definitions.regions() {
        let group = groups.get(&given.id.0.into()).copied();
        let id = RegionId(regions.intern(regions::region(definitions, given, group)));
        dictionary.regions.insert(given.id, id);
    }
    let known = |id| (dictionary.regions.get(&RegionRef(id))).map_or(u32::MAX, |known| known.0);
    let dense = vec_of((0..2 * dictionary.regions.len() as u32).map(known));
    let unchanged = (0..).zip(&dense).take_while(|(id, known)| id == *known);
    dictionary.unchanged_regions = unchanged.count() as u32;
    dictionary.dense_regions = dense;
    let off = Region::new("MEASUREMENT OFF", "user", "artificial");
    let is_ompt_id = |name| definitions.string(name) == "OMPT_PARALLEL_REGION_ID";
    let parallel_id = |record: &Definition| match record {
        Definition::Attribute(it) if is_ompt_id(it.name) => Some(it.id),
        _ => None,
    };
    dictionary.parallel_id = definitions.records().iter().find_map(parallel_id);

    let mut layout = Layout {
        ticks_per_second,
        comms: add_communicators(definitions, &system, &mut dictionary),
        world: Arc::new(world(definitions, &system)),
        measurement_off: RegionId(regions.intern(off)),
        regions,
        counters: Registry::default(),
        files: add_files(definitions, &mut dictionary),
        user_regions_may_be_mpi: !definitions.regions().any(|it| it.paradigm == Paradigm::MPI),
        system: system.tree,
        processes: system.processes,
    };
    // scout's list of regions ends with these, and the size of the list enters a score.
    for artificial in [Artificial::Flush, Artificial::Tasks, Artificial::Threads] {
        artificial.region(&layout);
    }
    layout.regions.end_declarations();
    add_counters(definitions, &mut layout, &mut dictionary);
    dictionary.locations = system.locations;
    Ok((layout, dictionary))
}

fn processes(locations: impl Iterator<Item = LocationRef>, system: &System) -> Vec<ProcessId> {
    let process = |location| (system.places.get(&location)).map_or(ProcessId::UNKNOWN, |at| at.0);
    vec_of(locations.map(process))
}

fn world(definitions: &Definitions, system: &System) -> Communicator {
    let locations = definitions.world(Paradigm::MPI).iter().copied();
    Communicator::new(processes(locations, system), None).unwrap_or_default()
}

fn add_communicators(
    definitions: &Definitions,
    system: &System,
    dictionary: &mut Dictionary,
) -> Vec<Arc<Communicator>> {
    // Programs duplicate communicators by the thousand, so those of one group share their members.
    let mut shared: FxHashMap<[GroupRef; 2], Option<Arc<Communicator>>> = FxHashMap::default();
    let intra = (definitions.comms()).map(|comm| (comm.id, [comm.group, GroupRef::UNDEFINED]));
    let inter = (definitions.inter_comms()).map(|comm| (comm.id, [comm.group_a, comm.group_b]));
    let mut comms = Vec::new();
    for (id, groups) in intra.chain(inter) {
        let [Some(first), second] = groups.map(|group| definitions.members(group)) else {
            continue;
        };
        let comm = shared.entry(groups).or_insert_with(|| {
            let others = second.into_iter().flat_map(|group| group.locations());
            let members = processes(first.locations().chain(others), system);
            let first_group = second.map(|_| first.locations().len() as u32);
            Communicator::new(members, first_group).map(Arc::new)
        });
        if let Some(members) = comm {
            let (comm, are_global) = (CommId(comms.len() as u32), first.has_global_ranks());
            dictionary.comms.insert(id, Ranks { comm, are_global });
            comms.push(members.clone());
        }
    }
    // A window's collectives are counted apart from its communicator's.
    for record in definitions.records() {
        if let Definition::RmaWin(window) = record
            && let Some(ranks) = dictionary.comms.get(&window.comm)
        {
            (dictionary.windows).insert(window.id, CommId(comms.len() as u32));
            comms.push(comms[ranks.comm.0 as usize].clone());
        }
    }
    if !dictionary.windows.is_empty() {
        let places = system.places.iter();
        dictionary.processes = places.map(|(&location, at)| (location, at.0)).collect();
    }
    add_grids(definitions, dictionary, &mut comms);
    comms
}

fn add_grids(definitions: &Definitions, dictionary: &Dictionary, comms: &mut [Arc<Communicator>]) {
    let mut dimensions = FxHashMap::default();
    for record in definitions.records() {
        match record {
            Definition::CartDimension(given) => {
                dimensions.insert(given.id, (given.size, given.cart_periodicity == 1));
            }
            Definition::CartTopology(given) => {
                let grid = (given.cart_dimensions.iter()).map(|id| dimensions.get(id).copied());
                let ranks = dictionary.comms.get(&given.communicator);
                if let Some((ranks, grid)) = ranks.zip(grid.collect()) {
                    Arc::make_mut(&mut comms[ranks.comm.0 as usize]).grid = grid;
                }
            }
            _ => {}
        }
    }
}

/// A handle without a file, such as standard output, goes by its own name.
fn add_files(definitions: &Definitions, dictionary: &mut Dictionary) -> Registry<String> {
    let names = Registry::default();
    let add = |name| {
        let name = Some(definitions.string(name)).filter(|name| !name.is_empty());
        name.map(|name| FileId(names.intern(name.to_owned())))
    };
    for record in definitions.records() {
        let (id, name) = match record {
            Definition::IoRegularFile(file) => (file.id, file.name),
            Definition::IoDirectory(file) => (file.id, file.name),
            _ => continue,
        };
        dictionary.files.extend(add(name).map(|file| (id, file)));
    }
    for handle in definitions.io_handles() {
        let file = (dictionary.files.get(&handle.file).copied()).or_else(|| add(handle.name));
        (dictionary.handles).extend(file.map(|file| (handle.id, file)));
    }
    names
}

fn add_counters(definitions: &Definitions, layout: &mut Layout, dictionary: &mut Dictionary) {
    for record in definitions.records() {
        let metric = match record {
            Definition::MetricClass(class) => class.id,
            Definition::MetricInstance(instance) => instance.id,
            _ => continue,
        };
        let members = definitions.members_of(metric).unwrap_or_default().iter();
        let counters = members.map(|&member| {
            let member = definitions.metric_member(member)?;
            let Some(counter) = counter(definitions, member) else {
                let name = definitions.string(member.name);
                (dictionary.unknown_modes).push(format!("`{name}` ({})", member.metric_mode.0));
                return None;
            };
            Some(CounterId(layout.counters.intern(counter)))
        });
        let counters = vec_of(counters.map(|it| it.unwrap_or(CounterId::UNKNOWN)));
        dictionary.metrics.insert(metric, counters);
    }
}

/// `None` if its mode is unknown.
fn counter(definitions: &Definitions, member: &definition::MetricMember) -> Option<Counter> {
    use MetricMode as Mode;
    /// OTF2 has no name for an absolute value with the timing `START`, but writers combine them.
    const ABSOLUTE_START: Mode = Mode(1);
    let [name, unit] = [member.name, member.unit].map(|id| definitions.string(id));
    let is_power = Sensor::of(name, unit).is_some_and(|it| it.kind == SensorKind::Power);
    Some(Counter {
        name: name.into(),
        description: definitions.string(member.description).into(),
        unit: unit.into(),
        mode: match member.metric_mode {
            // Plug-ins declare it as a total.
            Mode::ACCUMULATED_START if is_power => CounterMode::Level,
            Mode::ACCUMULATED_START => CounterMode::Total,
            Mode::ABSOLUTE_POINT | Mode::ABSOLUTE_LAST | Mode::ABSOLUTE_NEXT => CounterMode::Level,
            ABSOLUTE_START => CounterMode::Level,
            Mode::ACCUMULATED_POINT | Mode::ACCUMULATED_LAST => CounterMode::Increase,
            Mode::RELATIVE_POINT | Mode::RELATIVE_LAST => CounterMode::Increase,
            Mode::ACCUMULATED_NEXT | Mode::RELATIVE_NEXT => CounterMode::NextIncrease,
            _ => return None,
        },
        value_type: match member.value_type {
            ValueType::DOUBLE => CounterType::Real,
            ValueType::INT64 => CounterType::Signed,
            _ => CounterType::Unsigned,
        },
        base: if member.base == Base::BINARY { 2 } else { 10 },
        exponent: member.exponent.clamp(-2000, 2000) as i32,
    })
}
