//! Which streams belong to one accelerator.

use compile_once::Order;
use rustc_hash::FxHashMap;

use crate::model::Attributes;
use crate::{Definitions, Group, GroupId, GroupKind, Location, LocationId, LocationKind};
use crate::{SystemNode, SystemNodeId};

const PCI_ID: [&str; 3] = ["PCI Domain ID", "PCI Bus ID", "PCI Device ID"];

/// An accelerator, with the streams of all processes that are known to use it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// Such as `CUDA[0]`, as its first process calls it.
    pub name: String,
    /// The processes that drive it, as far as the file says.
    pub processes: Vec<GroupId>,
    /// Never empty.
    pub streams: Vec<LocationId>,
    /// What tells it from other devices.
    pub identity: DeviceIdentity,
}

/// What a file says about a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceIdentity {
    /// Its UUID or PCI id.
    Hardware,
    /// Its node in the system tree.
    Node,
    /// Only what one process calls it. Each process numbers the devices that it may see from 0,
    /// so equal names in two processes do not tell whether they share one.
    Name,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    /// With the machine that it is in.
    Hardware(Option<SystemNodeId>, Vec<&'a str>),
    Node(SystemNodeId),
    /// The process, and the stream's group if the name alone does not tell.
    Name(GroupId, Option<GroupId>, String),
}

impl Definitions {
    /// The accelerators, in the order of their first streams.
    pub fn devices(&self) -> Vec<Device> {
        let locations = (0..).map(LocationId).zip(&self.locations);
        let streams = locations.filter(|(_, location)| {
            // Score-P makes up a device as the partner of Kokkos's copies. Nothing runs on it.
            location.kind == LocationKind::Accelerator
                && self.node_of(location).class != "Kokkos Device"
        });
        let (mut devices, mut known) = (Vec::new(), FxHashMap::default());
        let mut drivers = None;
        for (id, stream) in streams {
            let process = drivers.get_or_insert_with(|| self.drivers())[stream.group.index()];
            let (name, key) = self.identify(stream, process);
            let identity = match key {
                Key::Hardware(..) => DeviceIdentity::Hardware,
                Key::Node(_) => DeviceIdentity::Node,
                Key::Name(..) => DeviceIdentity::Name,
            };
            let position = *known.entry(key).or_insert_with(|| {
                devices.push(Device {
                    name,
                    processes: Vec::new(),
                    streams: Vec::new(),
                    identity,
                });
                devices.len() - 1
            });
            devices[position].streams.push(id);
            devices[position].processes.extend(process);
        }
        for device in &mut devices {
            device.processes.order();
            device.processes.dedup();
        }
        devices
    }

    fn node_of(&self, location: &Location) -> &SystemNode {
        &self.system_nodes[self[location.group].node.index()]
    }

    /// The name of a stream's device, and what its streams have in common.
    fn identify<'a>(&'a self, stream: &'a Location, process: Option<GroupId>) -> (String, Key<'a>) {
        let (group, node) = (&self[stream.group], self.node_of(stream));
        let is_device = node.class.ends_with(" Device");
        let (name, own_group) = match device_in_name(&stream.name) {
            Some(name) => (name, None),
            None if group.kind == GroupKind::Process => ("Device".into(), None),
            None if is_device => (node.name.clone(), Some(stream.group)),
            None => (group.name.clone(), Some(stream.group)),
        };
        // Score-P 7 and earlier have no device nodes, and give each stream the PCI id.
        let (machine, attributes) = match is_device {
            true => (node.parent, &node.attributes),
            false => (Some(group.node), &stream.attributes),
        };
        let key = match hardware_id(attributes) {
            Some(id) if !id.is_empty() => Key::Hardware(machine, id),
            Some(_) if is_device => Key::Node(group.node),
            _ => Key::Name(process.unwrap_or(stream.group), own_group, name.clone()),
        };
        (name, key)
    }

    /// For each group, the process that it is or that created it.
    fn drivers(&self) -> Vec<Option<GroupId>> {
        let groups = || (0..).map(GroupId).zip(&self.groups);
        let is_process = |group: &Group| group.kind == GroupKind::Process;
        let processes = groups().filter(|(_, group)| is_process(group));
        let mut named: FxHashMap<&str, GroupId> = processes
            .map(|(id, group)| (group.name.as_str(), id))
            .collect();
        let mut drivers = Vec::new();
        for (id, group) in groups() {
            // Of processes with one name, the latest before a device is its creator.
            drivers.push(if is_process(group) {
                named.insert(&group.name, id);
                Some(id)
            } else {
                let mut attributes = group.attributes.iter();
                let creator = attributes.find(|(key, _)| key == "Creating location group");
                creator.and_then(|(_, name)| named.get(name.as_str()).copied())
            });
        }
        drivers
    }
}

/// The UUID, else the PCI id, else nothing. It is `None` for a node with several ids: Score-P
/// joins nodes by name, also where each process sees a device of its own as number 0.
fn hardware_id(attributes: &Attributes) -> Option<Vec<&str>> {
    let values = |keys: &[&str]| {
        let mut id = Vec::new();
        for key in keys {
            let mut given = attributes.iter().filter(|it| it.0 == *key).map(|it| &it.1);
            let first = given.next();
            if given.any(|other| Some(other) != first) {
                return None;
            }
            id.extend(first.map(String::as_str));
        }
        Some(id)
    };
    let (uuid, pci) = (values(&["UUID"])?, values(&PCI_ID)?);
    Some(if uuid.is_empty() { pci } else { uuid })
}

/// Score-P names a stream `CUDA[device:stream]`.
fn device_in_name(stream: &str) -> Option<String> {
    let (device, _) = stream.strip_suffix(']')?.rsplit_once(':')?;
    device.contains('[').then(|| format!("{device}]"))
}
