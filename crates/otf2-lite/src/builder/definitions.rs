use rustc_hash::FxHashMap;

use super::names::infer;
use crate::definition::*;
use crate::*;

/// What has been defined so far, so that each thing is defined once and ids are dense.
#[derive(Debug, Default)]
pub(super) struct Names {
    strings: FxHashMap<String, StringRef>,
    regions: FxHashMap<String, RegionRef>,
    nodes: FxHashMap<String, SystemTreeNodeRef>,
    teams: FxHashMap<(u32, u32), CommRef>,
    devices: FxHashMap<(u32, u32), LocationGroupRef>,
    classes: FxHashMap<(Vec<String>, MetricMode), MetricRef>,
    /// The position of each rank's master among all threads.
    first_thread: Vec<u64>,
    groups: u32,
    comms: u32,
    members: u32,
}

fn next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

const MACHINE: SystemTreeNodeRef = SystemTreeNodeRef(0);

impl TraceBuilder {
    /// Adds any definition. The builder numbers its own from 0, and adds a clock if there is none.
    pub fn define(&mut self, definition: impl Into<Definition>) -> &mut Self {
        self.definitions.push(definition.into());
        self
    }

    /// The id of a text.
    pub fn string(&mut self, text: &str) -> StringRef {
        if let Some(&id) = self.names.strings.get(text) {
            return id;
        }
        let id = StringRef(self.names.strings.len() as u32);
        self.names.strings.insert(text.into(), id);
        let text = text.into();
        self.define(StringDef { id, text });
        id
    }

    /// The region of this name. A new one gets the role and paradigm that Score-P would give it.
    pub fn region(&mut self, name: &str) -> RegionRef {
        self.names.regions.get(name).copied().unwrap_or_else(|| {
            let (role, paradigm) = infer(name);
            self.region_as(name, role, paradigm)
        })
    }

    /// The region of this name, which gets this role and paradigm if it is new.
    pub fn region_as(&mut self, name: &str, role: RegionRole, paradigm: Paradigm) -> RegionRef {
        if let Some(&id) = self.names.regions.get(name) {
            return id;
        }
        let id = RegionRef(self.names.regions.len() as u32);
        self.names.regions.insert(name.into(), id);
        let region = Region {
            id,
            name: self.string(name),
            canonical_name: self.string(name),
            description: self.string(""),
            source_file: self.string(match paradigm {
                Paradigm::MPI => "MPI",
                Paradigm::OPENMP => "OMP",
                Paradigm::PTHREAD => "PTHREAD",
                _ => "",
            }),
            region_role: role,
            paradigm,
            ..Region::default()
        };
        self.define(region);
        id
    }

    /// A new MPI communicator of these world ranks, in this order.
    pub fn communicator(&mut self, ranks: &[u32]) -> CommRef {
        let group = self.rank_group(ranks);
        self.comm("", group)
    }

    /// A new inter-communicator between two lists of world ranks.
    pub fn inter_communicator(&mut self, a: &[u32], b: &[u32]) -> CommRef {
        let comm = InterComm {
            id: CommRef(next(&mut self.names.comms)),
            name: self.string(""),
            group_a: self.rank_group(a),
            group_b: self.rank_group(b),
            common_communicator: Self::WORLD,
            flags: 0,
        };
        let id = comm.id;
        self.define(comm);
        id
    }

    /// The OpenMP team of a rank's first `threads` threads.
    pub fn team(&mut self, rank: u32, threads: u32) -> CommRef {
        if let Some(&id) = self.names.teams.get(&(rank, threads)) {
            return id;
        }
        let id = self.team_of(rank, &Vec::from_iter(0..threads));
        self.names.teams.insert((rank, threads), id);
        id
    }

    /// A new OpenMP team of any threads of a rank, its master first.
    pub fn team_of(&mut self, rank: u32, threads: &[u32]) -> CommRef {
        let first = self.names.first_thread[rank as usize];
        let members = threads.iter().map(|&thread| first + u64::from(thread));
        let group = self.group(GroupType::COMM_GROUP, Paradigm::OPENMP, members.collect());
        self.comm("", group)
    }

    /// The class of these counters, whose values are unsigned integers.
    pub fn metric_class(&mut self, counters: &[&str], mode: MetricMode) -> MetricRef {
        let key = (counters.iter().map(|&name| name.into()).collect(), mode);
        if let Some(&id) = self.names.classes.get(&key) {
            return id;
        }
        let id = MetricRef(self.names.classes.len() as u32);
        self.names.classes.insert(key, id);
        let members = counters.iter().map(|name| self.metric_member(name, mode));
        let metric_members = members.collect();
        self.define(MetricClass {
            id,
            metric_members,
            metric_occurrence: MetricOccurrence::SYNCHRONOUS_STRICT,
            recorder_kind: RecorderKind::CPU,
        });
        id
    }

    fn metric_member(&mut self, name: &str, metric_mode: MetricMode) -> MetricMemberRef {
        let id = MetricMemberRef(next(&mut self.names.members));
        let member = MetricMember {
            id,
            name: self.string(name),
            description: self.string(""),
            metric_type: match name.starts_with("PAPI_") {
                true => MetricType::PAPI,
                false => MetricType::OTHER,
            },
            metric_mode,
            value_type: ValueType::UINT64,
            base: Base::DECIMAL,
            exponent: 0,
            unit: self.string("#"),
        };
        self.define(member);
        id
    }

    /// Adds a stream on one of a rank's accelerators. The result is its number for [`Self::thread`].
    pub fn stream(&mut self, rank: u32, device: u32) -> u32 {
        let fresh = LocationGroupRef((self.threads.len() + self.names.devices.len()) as u32);
        let id = *self.names.devices.entry((rank, device)).or_insert(fresh);
        if id == fresh {
            let group = LocationGroup {
                id,
                name: self.string(&format!("Device {device}")),
                location_group_type: LocationGroupType::ACCELERATOR,
                system_tree_parent: self.node("node0"),
                creating_location_group: LocationGroupRef(rank),
            };
            self.define(group);
        }
        self.add_location(rank, "Stream", LocationType::ACCELERATOR_STREAM, id)
    }

    /// Moves the streams on a rank's accelerator under a node for that device on `node0`, as
    /// Score-P 8 has them. Devices of one `name` have one node, which gets the `properties`.
    pub fn place_device(
        &mut self,
        (rank, device): (u32, u32),
        name: &str,
        properties: &[(&str, &str)],
    ) -> &mut Self {
        let host = self.node("node0");
        let fresh = SystemTreeNodeRef(self.names.nodes.len() as u32 + 1);
        let key = format!("node0/{name}");
        let node = *self.names.nodes.entry(key).or_insert(fresh);
        if node == fresh {
            self.system_tree_node(node, name, "CUDA Device", host);
        }
        for (name, value) in properties {
            let property = SystemTreeNodeProperty {
                system_tree_node: node,
                name: self.string(name),
                value: Value::String(self.string(value)),
            };
            self.define(property);
        }
        let id = self.names.devices.get(&(rank, device)).copied();
        self.move_groups(node, |group| Some(group.id) == id)
    }

    /// Moves a rank to the compute node of this name. At first all are on `node0`.
    pub fn place(&mut self, rank: u32, node: &str) -> &mut Self {
        let node = self.node(node);
        self.move_groups(node, |it| {
            it.id.0 == rank || it.creating_location_group.0 == rank
        })
    }

    fn move_groups(
        &mut self,
        node: SystemTreeNodeRef,
        moves: impl Fn(&LocationGroup) -> bool,
    ) -> &mut Self {
        for definition in &mut self.definitions {
            if let Definition::LocationGroup(group) = definition
                && moves(group)
            {
                group.system_tree_parent = node;
            }
        }
        self
    }

    fn node(&mut self, name: &str) -> SystemTreeNodeRef {
        let fresh = SystemTreeNodeRef(self.names.nodes.len() as u32 + 1);
        let id = *self.names.nodes.entry(name.into()).or_insert(fresh);
        if id == fresh {
            self.system_tree_node(id, name, "node", MACHINE);
            self.define(SystemTreeNodeDomain {
                system_tree_node: id,
                system_tree_domain: SystemTreeDomain::SHARED_MEMORY,
            });
        }
        id
    }

    fn system_tree_node(
        &mut self,
        id: SystemTreeNodeRef,
        name: &str,
        class: &str,
        parent: SystemTreeNodeRef,
    ) {
        let (name, class_name) = (self.string(name), self.string(class));
        self.define(SystemTreeNode {
            id,
            name,
            class_name,
            parent,
        });
    }

    pub(super) fn define_system(&mut self, threads: &[u32]) {
        self.system_tree_node(MACHINE, "machine", "machine", SystemTreeNodeRef::UNDEFINED);
        let (mut masters, mut all) = (Vec::new(), Vec::new());
        for (rank, &count) in (0..).zip(threads) {
            let process = LocationGroup {
                id: LocationGroupRef(rank),
                name: self.string(&format!("MPI Rank {rank}")),
                location_group_type: LocationGroupType::PROCESS,
                system_tree_parent: self.node("node0"),
                creating_location_group: LocationGroupRef::UNDEFINED,
            };
            self.define(process);
            masters.push(Self::location(rank, 0).0);
            self.names.first_thread.push(all.len() as u64);
            for thread in 0..count {
                let name = match thread {
                    0 => "Master thread".into(),
                    _ => format!("OMP thread {thread}"),
                };
                let process = LocationGroupRef(rank);
                self.add_location(rank, &name, LocationType::CPU_THREAD, process);
                all.push(Self::location(rank, thread).0);
            }
        }
        self.group(GroupType::COMM_LOCATIONS, Paradigm::MPI, masters);
        self.group(GroupType::COMM_LOCATIONS, Paradigm::OPENMP, all);
        let world = self.rank_group(&Vec::from_iter(0..threads.len() as u32));
        self.comm("MPI_COMM_WORLD", world);
    }

    fn rank_group(&mut self, ranks: &[u32]) -> GroupRef {
        let members = ranks.iter().map(|&rank| rank.into()).collect();
        self.group(GroupType::COMM_GROUP, Paradigm::MPI, members)
    }

    fn group(&mut self, group_type: GroupType, paradigm: Paradigm, members: Vec<u64>) -> GroupRef {
        let (id, name) = (GroupRef(next(&mut self.names.groups)), self.string(""));
        self.define(Group {
            id,
            name,
            members,
            group_type,
            paradigm,
            ..Group::default()
        });
        id
    }

    fn comm(&mut self, name: &str, group: GroupRef) -> CommRef {
        let (id, name) = (CommRef(next(&mut self.names.comms)), self.string(name));
        self.define(Comm {
            id,
            name,
            group,
            ..Comm::default()
        });
        id
    }
}
