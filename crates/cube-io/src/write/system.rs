//! The system tree and the topologies as XML.

use compile_once::vec_of;

use super::anchor::Dialect;
use super::xml::Xml;
use crate::{Definitions, GroupId, GroupKind, LocationKind, SystemElement, SystemNodeId};

/// Whether machines, nodes, processes and threads, without attributes, say it all.
fn fits_legacy_tree(definitions: &Definitions) -> bool {
    let is_machine = |id: SystemNodeId| definitions[id].parent.is_none();
    // The legacy grammar has no machine without nodes, and no node without processes.
    let mut is_used = vec![false; definitions.system_nodes.len()];
    for location in &definitions.locations {
        let node = definitions[location.group].node;
        for node in definitions[node].parent.into_iter().chain([node]) {
            is_used[node.index()] = true;
        }
    }
    !is_used.contains(&false)
        && definitions.system_nodes.iter().all(|node| {
            let class = node.parent.map_or(Some("machine"), |parent| {
                is_machine(parent).then_some("node")
            });
            class == Some(&node.class) && node.attributes.is_empty()
        })
        && (definitions.groups.iter()).all(|group| {
            group.kind == GroupKind::Process
                && !is_machine(group.node)
                && group.attributes.is_empty()
        })
        && (definitions.locations.iter())
            .all(|location| location.kind == LocationKind::Thread && location.attributes.is_empty())
}

pub fn system(xml: &mut Xml, definitions: &Definitions, dialect: Dialect) {
    let legacy = dialect == Dialect::Cube3 && fits_legacy_tree(definitions);
    let [group_tag, location_tag, node_key, group_key, location_key] = match legacy {
        true => ["process", "thread", "nodeId", "procId", "thrdId"],
        false => ["locationgroup", "location", "stnId", "lgId", "locId"],
    };
    let (tree, mut groups_of) = (definitions.system_tree(), definitions.groups_by_node());
    let members = definitions.locations_by_group();
    // CubeLib's grammar has no group without locations.
    let is_written = |group: &GroupId| !members[group.index()].is_empty();
    groups_of
        .iter_mut()
        .for_each(|groups| groups.retain(is_written));
    // Cube numbers nodes and groups in the order of the text, and legacy machines and nodes apart.
    let mut group_keys = vec![0; members.len()];
    for (key, group) in (0..).zip(tree.preorder().flat_map(|node| &groups_of[node.index()])) {
        group_keys[group.index()] = key;
    }
    let is_machine = |node: SystemNodeId| legacy && definitions[node].parent.is_none();
    let (mut node_keys, mut counts) = (vec![0; groups_of.len()], [0, 0]);

    xml.tree(&tree, |xml, id| {
        let node = &definitions[id];
        let count = &mut counts[usize::from(is_machine(id))];
        node_keys[id.index()] = std::mem::replace(count, *count + 1);
        let tag = match (legacy, is_machine(id)) {
            (false, _) => "systemtreenode",
            (true, true) => "machine",
            (true, false) => "node",
        };
        xml.start(tag).number("Id", node_keys[id.index()]).end();
        xml.element("name", &node.name);
        xml.element_if(!legacy, "class", &node.class);
        xml.element_if(!node.description.is_empty(), "descr", &node.description);
        xml.attributes(&node.attributes);
        for &id in &groups_of[id.index()] {
            let group = &definitions[id];
            xml.start(group_tag)
                .number("Id", group_keys[id.index()])
                .end();
            xml.element("name", &group.name);
            xml.element("rank", &group.rank.to_string());
            xml.element_if(!legacy, "type", group.kind.name());
            xml.attributes(&group.attributes);
            for &id in &members[id.index()] {
                let location = &definitions[id];
                xml.start(location_tag).number("Id", id.0).end();
                xml.element("name", &location.name);
                xml.element("rank", &location.rank.to_string());
                xml.element_if(!legacy, "type", location.kind.name());
                xml.attributes(&location.attributes);
                xml.close(location_tag);
            }
            xml.close(group_tag);
        }
        tag
    });

    topologies(xml, definitions, |element| {
        Some(match element {
            SystemElement::Group(id) if !is_written(&id) => return None,
            SystemElement::Location(id) => (location_key, id.0),
            SystemElement::Group(id) => (group_key, group_keys[id.index()]),
            SystemElement::Node(id) if is_machine(id) => ("machId", node_keys[id.index()]),
            SystemElement::Node(id) => (node_key, node_keys[id.index()]),
        })
    });
}

fn topologies(
    xml: &mut Xml,
    definitions: &Definitions,
    reference: impl Fn(SystemElement) -> Option<(&'static str, u32)>,
) {
    xml.start("topologies").end();
    for topology in &definitions.topologies {
        xml.start("cart")
            .attribute_if(!topology.name.is_empty(), "name", &topology.name);
        xml.number("ndims", topology.dimensions.len()).end();
        for dimension in &topology.dimensions {
            xml.start("dim")
                .attribute_if(!dimension.name.is_empty(), "name", &dimension.name);
            xml.number("size", dimension.size)
                .number("periodic", dimension.periodic)
                .end_empty();
        }
        for (element, position) in &topology.coordinates {
            let Some((key, id)) = reference(*element) else {
                continue;
            };
            let numbers = vec_of(position.iter().map(i64::to_string));
            xml.start("coord")
                .number(key, id)
                .end_with_text(&numbers.join(" "));
        }
        xml.close("cart");
    }
    xml.close("topologies");
}
