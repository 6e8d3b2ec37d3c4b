//! The elements that hold text.

use super::elements::{Coordinate, Document, Element, LEGACY_MACHINE, Level};
use super::scanner::{Scanner, Tag, number};
use super::severity::TextRow;
use crate::{DataType, Error, GroupKind, LocationKind, Result};

impl Document {
    /// The field that holds the text of this element as it is.
    pub(super) fn text_field(&mut self, parent: Element, tag: &Tag) -> Option<&mut String> {
        let definitions = &mut self.definitions;
        Some(match (parent, tag.name()) {
            (Element::Metric(id), name) => {
                let metric = &mut definitions.metrics[id.index()];
                match name {
                    "disp_name" => &mut metric.display_name,
                    "uniq_name" => &mut metric.name,
                    "uom" => &mut metric.unit,
                    "val" => &mut metric.value,
                    "url" => &mut metric.url,
                    "descr" => &mut metric.description,
                    "cubepl" => &mut metric.formulas.value,
                    "cubeplinit" => &mut metric.formulas.init,
                    "cubeplaggr" if tag.is("cubeplaggrtype", "minus") => &mut metric.formulas.minus,
                    "cubeplaggr" if tag.is("cubeplaggrtype", "aggr") => {
                        &mut metric.formulas.aggregate
                    }
                    "cubeplaggr" => &mut metric.formulas.plus,
                    _ => return None,
                }
            }
            (Element::Region(id), name) => {
                let region = &mut definitions.regions[id.index()];
                match name {
                    "name" => &mut region.name,
                    "mangled_name" => &mut region.mangled_name,
                    "paradigm" => &mut region.paradigm,
                    "role" => &mut region.role,
                    "url" => &mut region.url,
                    "descr" => &mut region.description,
                    _ => return None,
                }
            }
            (Element::Node(id), "name") => &mut definitions.system_nodes[id.index()].name,
            (Element::Node(id), "class") => &mut definitions.system_nodes[id.index()].class,
            (Element::Node(id), "descr") => &mut definitions.system_nodes[id.index()].description,
            (Element::Group(id), "name") => &mut definitions.groups[id.index()].name,
            (Element::Location(id), "name") => &mut definitions.locations[id.index()].name,
            _ => return None,
        })
    }

    pub(super) fn after_text(&mut self, parent: Element, tag: &Tag) {
        match (parent, tag.name()) {
            (Element::Metric(id), "cubepl") => {
                let formulas = &mut self.definitions.metrics[id.index()].formulas;
                formulas.per_location = tag.is("rowwise", "false") && !formulas.value.is_empty();
            }
            (Element::Region(id), "name") => {
                let region = &mut self.definitions.regions[id.index()];
                if region.mangled_name.is_empty() {
                    region.mangled_name.clone_from(&region.name);
                }
            }
            _ => {}
        }
    }

    /// Reads an element whose text must be parsed. Returns whether it was one.
    pub(super) fn read_value(
        &mut self,
        parent: Element,
        tag: &Tag,
        scanner: &mut Scanner,
    ) -> Result<bool> {
        let definitions = &mut self.definitions;
        let unknown_type =
            |word: &str| Error::malformed(format_args!("unknown type {word:?} in the system tree"));
        match (parent, tag.name()) {
            (Element::Cube, "murl") => definitions.mirrors.push(scanner.text(tag)?),
            (Element::Metric(id), "dtype") => {
                let name = scanner.text(tag)?;
                match DataType::from_name(&name) {
                    Some(data_type) => definitions.metrics[id.index()].data_type = data_type,
                    None => self.warn(format!("the unknown value type {name:?} is read as DOUBLE")),
                }
            }
            (Element::Group(id), "rank") => {
                definitions.groups[id.index()].rank = number(&scanner.text(tag)?)?
            }
            (Element::Location(id), "rank") => {
                definitions.locations[id.index()].rank = number(&scanner.text(tag)?)?
            }
            (Element::Group(id), "type") => {
                definitions.groups[id.index()].kind = match scanner.text(tag)?.trim() {
                    "process" => GroupKind::Process,
                    "metrics" | "metric" => GroupKind::Metrics,
                    "accelerator" => GroupKind::Accelerator,
                    other => return Err(unknown_type(other)),
                }
            }
            (Element::Location(id), "type") => {
                definitions.locations[id.index()].kind = match scanner.text(tag)?.trim() {
                    "thread" => LocationKind::Thread,
                    "accelerator stream" | "gpu" => LocationKind::Accelerator,
                    "metric" => LocationKind::Metric,
                    other => return Err(unknown_type(other)),
                }
            }
            (Element::Topology(topology), "coord") => {
                let (level, key) = coordinate_owner(tag)?;
                let text = scanner.text(tag)?;
                let position = text
                    .split_ascii_whitespace()
                    .map(number)
                    .collect::<Result<_>>()?;
                self.coordinates.push(Coordinate {
                    topology,
                    level,
                    key,
                    position,
                });
            }
            (Element::Matrix(metric), "row") => {
                let row = TextRow::parse(metric, tag.required("cnodeId")?, &scanner.text(tag)?)?;
                self.rows.push(row);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn coordinate_owner(tag: &Tag) -> Result<(Level, u64)> {
    let owners = [
        ("locId", Level::Location, 0),
        ("thrdId", Level::Location, 0),
        ("lgId", Level::Group, 0),
        ("procId", Level::Group, 0),
        ("stnId", Level::Node, 0),
        ("nodeId", Level::Node, 0),
        ("machId", Level::Node, LEGACY_MACHINE),
    ];
    for (key, level, offset) in owners {
        if let Some(id) = tag.number::<u64>(key)? {
            return Ok((level, id | offset));
        }
    }
    Err(Error::malformed("<coord> names no element of the system"))
}
