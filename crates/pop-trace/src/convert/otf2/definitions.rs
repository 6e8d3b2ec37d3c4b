use compile_once::vec_of;
use cube_io::{GroupKind, LocationKind};
use otf2_lite::definition::*;
use otf2_lite::*;
use rustc_hash::FxHashMap;

use super::{COPIES, WORLD, location_of};
use crate::convert::pruning::Pruning;
use crate::convert::recording::Recording;
use crate::source::paraver::{NOT_RUNNING, NOT_RUNNING_FILE};

#[derive(Default)]
struct Builder {
    records: Vec<Definition>,
    strings: FxHashMap<String, StringRef>,
    groups: u32,
}

/// Each kind is numbered from 0, and everything is defined before it is used. The pruning gives
/// the ids of events, for which communicators without a kept rank still count.
pub(super) fn of(recording: &Recording) -> (Vec<Definition>, Pruning) {
    let (first, last) = recording.span.unwrap_or_default();
    let mut builder = Builder::default();
    builder.add(ClockProperties {
        timer_resolution: recording.layout.ticks_per_second,
        global_offset: first,
        trace_length: last - first,
        realtime_timestamp: u64::MAX,
    });
    builder.system(recording);
    builder.regions(recording);
    builder.counters(recording);
    builder.communicators(recording);
    builder.copies(recording);
    let unused = builder.records.iter().filter_map(|record| match record {
        Definition::Group(it) if it.members.is_empty() => Some((IdKind::GroupRef, it.id.0.into())),
        Definition::SystemTreeNode(it) => Some((IdKind::SystemTreeNodeRef, it.id.0.into())),
        _ => None,
    });
    let pruning = Pruning::new(&builder.records, unused.collect());
    let records = builder.records.into_iter();
    let kept = vec_of(records.filter_map(|it| pruning.definition(it)));
    (kept, pruning)
}

impl Builder {
    fn add(&mut self, record: impl Into<Definition>) {
        self.records.push(record.into());
    }

    fn string(&mut self, text: &str) -> StringRef {
        let id = StringRef(self.strings.len() as u32);
        *self.strings.entry(text.into()).or_insert_with(|| {
            let text = text.replace('\0', " ");
            self.records.push(StringDef { id, text }.into());
            id
        })
    }

    fn system(&mut self, recording: &Recording) {
        let (layout, system) = (recording.layout, &recording.layout.system);
        for (id, node) in (0..).zip(&system.system_nodes) {
            let node = SystemTreeNode {
                id: SystemTreeNodeRef(id),
                name: self.string(&node.name),
                class_name: self.string(&node.class),
                parent: SystemTreeNodeRef(node.parent.map_or(u32::MAX, |parent| parent.0)),
            };
            self.add(node);
        }
        // The masters come first, so that a process's id is its rank.
        let is_master = |location| layout.master_of(layout.process_of(location)) == location;
        let (masters, others): (Vec<_>, Vec<_>) =
            recording.tracks.iter().partition(|t| is_master(t.location));
        let mut groups = FxHashMap::default();
        for track in masters.into_iter().chain(others) {
            let location = &system[track.location];
            let fresh = LocationGroupRef(groups.len() as u32);
            let id = *groups.entry(location.group).or_insert(fresh);
            if id == fresh {
                let group = &system[location.group];
                let (location_group_type, creating_location_group) = match group.kind {
                    GroupKind::Accelerator => {
                        (LocationGroupType::ACCELERATOR, LocationGroupRef(track.rank))
                    }
                    _ => (LocationGroupType::PROCESS, LocationGroupRef::UNDEFINED),
                };
                let (name, system_tree_parent) =
                    (self.string(&group.name), SystemTreeNodeRef(group.node.0));
                self.add(LocationGroup {
                    id,
                    name,
                    location_group_type,
                    system_tree_parent,
                    creating_location_group,
                });
            }
            let attributes = &location.attributes;
            let location = Location {
                id: location_of(recording, track),
                name: self.string(&location.name),
                location_type: match location.kind {
                    LocationKind::Accelerator => LocationType::ACCELERATOR_STREAM,
                    _ => LocationType::CPU_THREAD,
                },
                number_of_events: 0,
                location_group: id,
            };
            self.add(location);
            for (name, value) in attributes {
                let property = LocationProperty {
                    location: location_of(recording, track),
                    name: self.string(name),
                    value: Value::String(self.string(value)),
                };
                self.add(property);
            }
        }
    }

    fn regions(&mut self, recording: &Recording) {
        for (id, (region, _)) in (0..).zip(&recording.regions) {
            // OTF2 has no paradigm or role for Paraver's states, so the file's name marks them.
            let is_state = region.paradigm == NOT_RUNNING || region.role == "management";
            let (file, paradigm) = match is_state {
                true => (NOT_RUNNING_FILE, Paradigm::NONE),
                false => (region.file.as_str(), paradigm(&region.paradigm)),
            };
            let region = Region {
                id: RegionRef(id),
                name: self.string(&region.name),
                canonical_name: self.string(&region.name),
                description: self.string(&region.description),
                source_file: self.string(file),
                begin_line_number: region.begin_line.unwrap_or(0),
                end_line_number: region.end_line.unwrap_or(0),
                region_role: role(&region.role),
                paradigm,
                ..Region::default()
            };
            self.add(region);
        }
    }

    fn counters(&mut self, recording: &Recording) {
        for (id, counter) in (0..).zip(&recording.counters) {
            let member = MetricMember {
                id: MetricMemberRef(id),
                name: self.string(&counter.name),
                description: self.string(&counter.description),
                metric_type: MetricType::PAPI,
                metric_mode: MetricMode::ACCUMULATED_LAST,
                value_type: ValueType::UINT64,
                base: Base::DECIMAL,
                exponent: 0,
                unit: self.string(&counter.unit),
            };
            self.add(member);
            self.add(MetricClass {
                id: MetricRef(id),
                metric_members: vec![MetricMemberRef(id)],
                metric_occurrence: MetricOccurrence::ASYNCHRONOUS,
                recorder_kind: RecorderKind::CPU,
            });
        }
    }

    fn group(&mut self, group_type: GroupType, members: impl Iterator<Item = u32>) -> GroupRef {
        self.group_of(Paradigm::MPI, group_type, vec_of(members.map(u64::from)))
    }

    fn group_of(
        &mut self,
        paradigm: Paradigm,
        group_type: GroupType,
        members: Vec<u64>,
    ) -> GroupRef {
        let (id, name) = (GroupRef(self.groups), self.string(""));
        self.groups += 1;
        self.add(Group {
            id,
            name,
            members,
            group_type,
            paradigm,
            ..Group::default()
        });
        id
    }

    fn copies(&mut self, recording: &Recording) {
        let tracks = &recording.tracks;
        if tracks.iter().all(|track| track.copies.is_empty()) {
            return;
        }
        let locations = vec_of(tracks.iter().map(|it| location_of(recording, it).0));
        self.group_of(Paradigm::CUDA, GroupType::COMM_LOCATIONS, locations);
        let places = (0..tracks.len() as u64).collect();
        let group = self.group_of(Paradigm::CUDA, GroupType::COMM_GROUP, places);
        let comm = CommRef(recording.layout.comms.len() as u32 + 1);
        let name = self.string("Copies");
        self.comm(comm, name, group, CommRef::UNDEFINED);
        self.add(RmaWin {
            id: COPIES,
            name,
            comm,
            flags: 0,
        });
    }

    fn comm(&mut self, id: CommRef, name: StringRef, group: GroupRef, parent: CommRef) {
        self.add(Comm {
            id,
            name,
            group,
            parent,
            flags: 0,
        });
    }

    fn communicators(&mut self, recording: &Recording) {
        let ranks = 0..recording.selection.processes.len() as u32;
        self.group(GroupType::COMM_LOCATIONS, ranks.clone());
        let name = self.string("MPI_COMM_WORLD");
        let group = self.group(GroupType::COMM_GROUP, ranks);
        self.comm(WORLD, name, group, CommRef::UNDEFINED);
        for (id, comm) in (1..).map(CommRef).zip(&recording.layout.comms) {
            let name = self.string("");
            let mut group = |members: &[_]| {
                let ranks = members.iter().map(|&it| recording.selection.rank_of(it));
                self.group(GroupType::COMM_GROUP, ranks.flatten())
            };
            if let Some(size) = comm.first_group {
                let (a, b) = comm.members().split_at(size as usize);
                let (group_a, group_b) = (group(a), group(b));
                self.add(InterComm {
                    id,
                    name,
                    group_a,
                    group_b,
                    ..InterComm::default()
                });
            } else {
                let group = group(comm.members());
                self.comm(id, name, group, WORLD);
            }
        }
    }
}

fn is_named(constant: Option<&str>, words: &str) -> bool {
    constant.is_some_and(|name| name.eq_ignore_ascii_case(&words.replace(' ', "_")))
}

fn paradigm(words: &str) -> Paradigm {
    match words {
        "measurement" => Paradigm::MEASUREMENT_SYSTEM,
        _ => (0..=u8::MAX)
            .map(Paradigm)
            .find(|it| is_named(it.name(), words))
            .unwrap_or_default(),
    }
}

fn role(words: &str) -> RegionRole {
    match words {
        "taskwait" => RegionRole::TASK_WAIT,
        "one2all" => RegionRole::COLL_ONE2ALL,
        "all2one" => RegionRole::COLL_ALL2ONE,
        "all2all" => RegionRole::COLL_ALL2ALL,
        "other collective" => RegionRole::COLL_OTHER,
        _ => (0..=u8::MAX)
            .map(RegionRole)
            .find(|it| is_named(it.name(), words))
            .unwrap_or_default(),
    }
}
