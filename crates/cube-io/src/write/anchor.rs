//! The definitions as XML, in the order that CubeLib's grammar demands.

use super::cube3::is_composite;
use super::system::system;
use super::xml::Xml;
use crate::{DataType, Definitions, GroupKind, LocationKind, Metric, MetricId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Cube4,
    /// Uses an element of Cube4 only where leaving it out would lose something.
    Cube3,
}

/// The document up to and including `</system>`.
pub fn definitions(definitions: &Definitions, dialect: Dialect) -> Xml {
    let has_accelerators = (definitions.groups.iter()).any(|it| it.kind == GroupKind::Accelerator)
        || (definitions.locations.iter()).any(|it| it.kind == LocationKind::Accelerator);
    let version = match dialect {
        Dialect::Cube3 => "3.0",
        Dialect::Cube4 if has_accelerators => "4.7",
        Dialect::Cube4 => "4.4",
    };
    let mut xml = Xml::new();
    xml.start("cube").attribute("version", version).end();
    xml.attributes(&definitions.attributes);
    xml.start("doc").end();
    xml.start("mirrors").end();
    for mirror in &definitions.mirrors {
        xml.element("murl", mirror);
    }
    xml.close("mirrors");
    xml.close("doc");
    let sections = [
        ("metrics", metrics as fn(&mut Xml, &Definitions, Dialect)),
        ("program", program),
        ("system", system),
    ];
    for ((name, content), title) in sections.into_iter().zip(&definitions.titles) {
        xml.start(name)
            .attribute_if(!title.is_empty(), "title", title)
            .end();
        content(&mut xml, definitions, dialect);
        xml.close(name);
    }
    xml
}

fn metrics(xml: &mut Xml, definitions: &Definitions, dialect: Dialect) {
    xml.tree(&definitions.metric_tree(), |xml, id| {
        metric(xml, id, &definitions[id], dialect);
        "metric"
    });
}

fn metric(xml: &mut Xml, id: MetricId, metric: &Metric, dialect: Dialect) {
    let has_kind = dialect == Dialect::Cube4 || metric.kind.is_derived();
    xml.start("metric")
        .number("id", id.0)
        .attribute_if(has_kind, "type", metric.kind.name())
        .attribute_if(metric.ghost, "viztype", "GHOST")
        .attribute_if(metric.keep_formula, "convertible", "false")
        .attribute_if(metric.uncached, "cacheable", "false")
        .end();
    xml.element("disp_name", &metric.display_name);
    xml.element("uniq_name", &metric.name);
    match (dialect, metric.data_type) {
        (Dialect::Cube3, DataType::Int64) => xml.element("dtype", "INTEGER"),
        (Dialect::Cube3, real) if real == DataType::Double || is_composite(real) => {
            xml.element("dtype", "FLOAT")
        }
        (_, data_type) => xml.element("dtype", &data_type.to_string()),
    }
    xml.element("uom", &metric.unit);
    xml.element_if(!metric.value.is_empty(), "val", &metric.value);
    xml.element("url", &metric.url);
    xml.element("descr", &metric.description);
    let formulas = &metric.formulas;
    let rowwise = formulas.per_location.then_some(("rowwise", "false"));
    let operator = |name| Some(("cubeplaggrtype", name));
    let texts = [
        ("cubepl", rowwise, &formulas.value),
        ("cubeplinit", None, &formulas.init),
        ("cubeplaggr", operator("plus"), &formulas.plus),
        ("cubeplaggr", operator("minus"), &formulas.minus),
        ("cubeplaggr", operator("aggr"), &formulas.aggregate),
    ];
    for (name, attribute, text) in texts.into_iter().filter(|(_, _, text)| !text.is_empty()) {
        let (key, value) = attribute.unwrap_or_default();
        // Readers decode formulas twice.
        xml.start(name)
            .attribute_if(attribute.is_some(), key, value)
            .end_with_text(&text.replace('&', "&amp;").replace('\r', "&#13;"));
    }
    xml.attributes(&metric.attributes);
}

/// The id to write for each cnode: the one it was read with, unless those leave gaps.
pub fn cnode_keys(definitions: &Definitions) -> Vec<u32> {
    let (keys, count) = (&definitions.cnode_keys, definitions.cnodes.len());
    match !keys.is_empty() && keys.iter().all(|&key| (key as usize) < count) {
        true => keys.clone(),
        false => (0..count as u32).collect(),
    }
}

fn program(xml: &mut Xml, definitions: &Definitions, dialect: Dialect) {
    let line = |line: Option<u32>| line.map_or(-1, i64::from);
    let always = dialect == Dialect::Cube4;
    for (id, region) in definitions.regions.iter().enumerate() {
        xml.start("region")
            .number("id", id)
            .attribute("mod", &region.file);
        xml.number("begin", line(region.begin_line))
            .number("end", line(region.end_line))
            .end();
        xml.element("name", &region.name);
        for (name, text, default) in [
            ("mangled_name", &region.mangled_name, region.name.as_str()),
            ("paradigm", &region.paradigm, "unknown"),
            ("role", &region.role, "unknown"),
        ] {
            xml.element_if(always || text != default, name, text);
        }
        xml.element("url", &region.url);
        xml.element("descr", &region.description);
        xml.attributes(&region.attributes);
        xml.close("region");
    }
    let keys = cnode_keys(definitions);
    xml.tree(&definitions.call_tree(), |xml, id| {
        let cnode = &definitions[id];
        xml.start("cnode").number("id", keys[id.index()]);
        if let Some(line) = cnode.line {
            xml.number("line", line);
        }
        xml.attribute_if(!cnode.file.is_empty(), "mod", &cnode.file)
            .number("calleeId", cnode.region.0)
            .end();
        for parameter in &cnode.parameters {
            let kind = match parameter.numeric {
                true => "numeric",
                false => "string",
            };
            xml.start("parameter")
                .attribute("partype", kind)
                .attribute("parkey", &parameter.key)
                .attribute("parvalue", &parameter.value)
                .end_empty();
        }
        xml.attributes(&cnode.attributes);
        "cnode"
    });
}
