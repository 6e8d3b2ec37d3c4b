//! What each element adds to the document.

use super::scanner::{Scanner, Tag, excerpt, unescape};
use super::severity::TextRow;
use crate::model::push;
use crate::{
    Attributes, Cnode, CnodeId, Definitions, Dimension, Error, Group, GroupId, Location,
    LocationId, Metric, MetricId, MetricKind, Parameter, Region, RegionId, Result, SystemNode,
    SystemNodeId, Topology,
};

const MAX_WARNINGS: usize = 10;

/// An element whose content is being read.
#[derive(Clone, Copy)]
pub enum Element {
    Outside,
    /// The root, or a section of it that only groups other elements.
    Cube,
    Metric(MetricId),
    Region(RegionId),
    Cnode(CnodeId),
    Node(SystemNodeId),
    Group(GroupId),
    Location(LocationId),
    Topology(usize),
    Matrix(u64),
    Unknown,
}

#[derive(Clone, Copy)]
pub enum Level {
    Node,
    Group,
    Location,
}

/// A position in a topology, for an element that is named by its id in the document.
pub struct Coordinate {
    pub topology: usize,
    pub level: Level,
    pub key: u64,
    pub position: Vec<i64>,
}

/// The definitions in the order of the text, and the ids that the text gives them.
#[derive(Default)]
pub struct Document {
    pub version: Option<String>,
    pub definitions: Definitions,
    pub metric_keys: Vec<u64>,
    pub region_keys: Vec<u64>,
    pub cnode_keys: Vec<u64>,
    pub callee_keys: Vec<u64>,
    pub node_keys: Vec<u64>,
    pub group_keys: Vec<u64>,
    pub location_keys: Vec<u64>,
    pub coordinates: Vec<Coordinate>,
    pub rows: Vec<TextRow>,
    pub warnings: Vec<String>,
}

/// The legacy system tree numbers machines and nodes apart; this keeps their ids apart.
pub const LEGACY_MACHINE: u64 = 1 << 63;

fn note_key(keys: &mut Vec<u64>, tag: &Tag, offset: u64) -> Result<()> {
    keys.push(tag.number::<u64>("id")?.unwrap_or(keys.len() as u64) | offset);
    Ok(())
}

fn line(tag: &Tag, key: &str) -> Result<Option<u32>> {
    let line = tag.number::<i128>(key)?;
    Ok(line.and_then(|line| u32::try_from(line).ok()))
}

impl Document {
    /// Takes in a tag. Returns the element if its content is still to be read.
    pub fn open(
        &mut self,
        parent: Element,
        tag: &Tag,
        scanner: &mut Scanner,
    ) -> Result<Option<Element>> {
        if let Some(field) = self.text_field(parent, tag) {
            *field = scanner.text(tag)?;
            if let (Element::Metric(_), true) = (parent, tag.name().starts_with("cubepl")) {
                // CubeLib decodes formulas twice, and so some writers encode them twice.
                *field = unescape(field);
            }
            self.after_text(parent, tag);
            return Ok(None);
        }
        if self.read_value(parent, tag, scanner)? {
            return Ok(None);
        }
        let element = self.define(parent, tag)?;
        if element.is_none() && !matches!(parent, Element::Unknown) {
            let name = excerpt(tag.name());
            self.warn(format!("the element <{name}> is unknown here and ignored"));
        }
        Ok(Some(element.unwrap_or(Element::Unknown)))
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn attributes(&mut self, owner: Element) -> Option<&mut Attributes> {
        let definitions = &mut self.definitions;
        Some(match owner {
            Element::Cube => &mut definitions.attributes,
            Element::Metric(id) => &mut definitions.metrics[id.index()].attributes,
            Element::Region(id) => &mut definitions.regions[id.index()].attributes,
            Element::Cnode(id) => &mut definitions.cnodes[id.index()].attributes,
            Element::Node(id) => &mut definitions.system_nodes[id.index()].attributes,
            Element::Group(id) => &mut definitions.groups[id.index()].attributes,
            Element::Location(id) => &mut definitions.locations[id.index()].attributes,
            _ => return None,
        })
    }

    /// Starts an element that holds no text. Returns `None` for one that does not belong here.
    fn define(&mut self, parent: Element, tag: &Tag) -> Result<Option<Element>> {
        let text = |key| tag.text(key).unwrap_or_default();
        let definitions = &mut self.definitions;
        Ok(Some(match (parent, tag.name()) {
            (Element::Outside, "cube") if self.version.is_none() => {
                self.version = Some(supported_version(text("version"))?);
                Element::Cube
            }
            (Element::Cube, "doc" | "mirrors" | "topologies" | "severity") => Element::Cube,
            (Element::Cube, name @ ("metrics" | "program" | "system")) => {
                let section = usize::from(name == "program") + 2 * usize::from(name == "system");
                definitions.titles[section] = text("title");
                Element::Cube
            }
            (_, "attr") => {
                let Some(attributes) = self.attributes(parent) else {
                    return Ok(None);
                };
                attributes.push((text("key"), text("value")));
                Element::Unknown
            }
            (Element::Cube | Element::Metric(_), "metric") => {
                note_key(&mut self.metric_keys, tag, 0)?;
                let metric = Metric {
                    parent: match parent {
                        Element::Metric(id) => Some(id),
                        _ => None,
                    },
                    kind: MetricKind::from_name(&text("type")),
                    ghost: tag.is("viztype", "GHOST"),
                    keep_formula: tag.is("convertible", "false"),
                    uncached: tag.is("cacheable", "false"),
                    ..Metric::default()
                };
                Element::Metric(push(&mut definitions.metrics, metric))
            }
            (Element::Cube, "region") => {
                note_key(&mut self.region_keys, tag, 0)?;
                let (begin, end) = (line(tag, "begin")?, line(tag, "end")?);
                let region =
                    Region::new("", "unknown", "unknown").with_source(text("mod"), begin, end);
                Element::Region(push(&mut definitions.regions, region))
            }
            (Element::Cube | Element::Cnode(_), "cnode") => {
                note_key(&mut self.cnode_keys, tag, 0)?;
                self.callee_keys.push(tag.required("calleeId")?);
                let cnode = Cnode {
                    parent: match parent {
                        Element::Cnode(id) => Some(id),
                        _ => None,
                    },
                    file: text("mod"),
                    line: line(tag, "line")?,
                    ..Cnode::default()
                };
                Element::Cnode(push(&mut definitions.cnodes, cnode))
            }
            (Element::Cnode(id), "parameter") => {
                let parameter = Parameter {
                    key: text("parkey"),
                    value: text("parvalue"),
                    numeric: tag.is("partype", "numeric"),
                };
                definitions.cnodes[id.index()].parameters.push(parameter);
                Element::Unknown
            }
            (Element::Cube, "cart") => {
                let topology = Topology::new(text("name"), Vec::new());
                definitions.topologies.push(topology);
                Element::Topology(definitions.topologies.len() - 1)
            }
            (Element::Topology(index), "dim") => {
                let size = tag.required("size")?;
                let dimension = Dimension::new(text("name"), size, tag.is("periodic", "true"));
                definitions.topologies[index].dimensions.push(dimension);
                Element::Unknown
            }
            (Element::Cube, "matrix") => Element::Matrix(tag.required("metricId")?),
            (Element::Cube | Element::Node(_), level @ ("systemtreenode" | "machine" | "node")) => {
                let (class, offset) = match level {
                    "machine" => (level, LEGACY_MACHINE),
                    "node" => (level, 0),
                    _ => ("", 0),
                };
                note_key(&mut self.node_keys, tag, offset)?;
                let parent = match parent {
                    Element::Node(id) => Some(id),
                    _ => None,
                };
                let node = SystemNode::new("", class, parent);
                Element::Node(push(&mut definitions.system_nodes, node))
            }
            (Element::Node(node), "locationgroup" | "process") => {
                note_key(&mut self.group_keys, tag, 0)?;
                Element::Group(push(&mut definitions.groups, Group::process("", 0, node)))
            }
            (Element::Group(group), "location" | "thread") => {
                note_key(&mut self.location_keys, tag, 0)?;
                let thread = Location::thread("", 0, group);
                Element::Location(push(&mut definitions.locations, thread))
            }
            _ => return Ok(None),
        }))
    }
}

fn supported_version(version: String) -> Result<String> {
    if version.starts_with("3.") || version.starts_with("4.") {
        return Ok(version);
    }
    Err(Error::malformed(format_args!(
        "Cube syntax version {version:?} is not supported, only 3 and 4"
    )))
}
