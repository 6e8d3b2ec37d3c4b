//! The variables that formulas set, and the built-in ones that describe the profile.

use std::sync::OnceLock;

use compile_once::vec_of;
use rustc_hash::FxHashMap;

use super::Datum;
use crate::model::{Id, Tree};
use crate::{
    Cnode, CnodeId, Definitions, Group, GroupId, Location, MetricId, Scope, SystemElement,
    SystemNodeId,
};

/// Arrays by the number of their name.
pub type Arrays = FxHashMap<usize, Vec<Datum>>;

/// What initialisation leaves for the formulas.
#[derive(Default)]
pub struct Memory {
    pub globals: Arrays,
    /// The variables of each metric that has some.
    pub private: FxHashMap<MetricId, Arrays>,
    pub bytes: u64,
}

/// What a formula is being evaluated for.
#[derive(Clone, Copy)]
pub struct Position {
    pub metric: MetricId,
    pub cnode: CnodeId,
    pub scope: Scope,
    /// `None` if that is each location at once.
    pub element: Option<SystemElement>,
}

impl Position {
    /// A call path, on all locations at once.
    pub fn new(metric: MetricId, cnode: CnodeId, scope: Scope) -> Self {
        Self {
            metric,
            cnode,
            scope,
            element: None,
        }
    }
}

/// The system as CubePL sees it: one list of hardware, groups and locations, depth first.
pub struct SystemTable {
    pub elements: Vec<SystemElement>,
    positions: FxHashMap<SystemElement, usize>,
    nodes: Tree<SystemNodeId>,
    groups_of_node: Vec<Vec<GroupId>>,
    group_sizes: Vec<usize>,
    void_groups: usize,
    void_locations: usize,
}

fn is_void(group: &Group) -> bool {
    group.name.contains("VOID")
}

impl SystemTable {
    pub fn new(definitions: &Definitions) -> Self {
        let nodes = definitions.system_tree();
        let groups_of_node = definitions.groups_by_node();
        let members = definitions.locations_by_group();
        let void = (definitions.groups.iter().zip(&members)).filter(|(group, _)| is_void(group));
        let mut elements = Vec::new();
        for node in nodes.preorder() {
            elements.push(SystemElement::Node(node));
            for &group in &groups_of_node[node.index()] {
                elements.push(SystemElement::Group(group));
                let locations = members[group.index()].iter();
                elements.extend(locations.map(|&id| SystemElement::Location(id)));
            }
        }
        Self {
            positions: elements.iter().copied().zip(0..).collect(),
            elements,
            nodes,
            groups_of_node,
            group_sizes: vec_of(members.iter().map(Vec::len)),
            void_groups: void.clone().count(),
            void_locations: void.map(|(_, members)| members.len()).sum(),
        }
    }

    fn position(&self, element: Option<SystemElement>) -> Datum {
        id(element.and_then(|element| self.positions.get(&element).copied()))
    }
}

/// Everything that the built-in variables are read from.
pub struct BuiltinSources<'a> {
    pub file: &'a str,
    pub definitions: &'a Definitions,
    pub calls: &'a Tree<CnodeId>,
    pub metrics: &'a Tree<MetricId>,
    pub system: &'a OnceLock<SystemTable>,
    pub position: Position,
}

impl BuiltinSources<'_> {
    fn system(&self) -> &SystemTable {
        self.system
            .get_or_init(|| SystemTable::new(self.definitions))
    }
}

fn count(count: usize) -> Datum {
    Datum::Number(count as f64)
}

fn id(id: Option<usize>) -> Datum {
    id.map_or(Datum::Number(-1.0), count)
}

fn line(line: Option<u32>) -> Datum {
    id(line.map(|line| line as usize))
}

fn text(text: &str) -> Datum {
    Datum::Text(text.into())
}

fn cnode<'a>(sources: &BuiltinSources<'a>, index: usize) -> &'a Cnode {
    &sources.definitions.cnodes[index]
}

fn location<'a>(sources: &BuiltinSources<'a>, index: usize) -> &'a Location {
    &sources.definitions.locations[index]
}

/// How many elements a built-in array has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    One,
    /// One, which depends on the location.
    Located,
    Cnodes,
    Regions,
    Metrics,
    Locations,
    Groups,
    Nodes,
}

type Getter = fn(&BuiltinSources, usize) -> Datum;

#[rustfmt::skip]
const BUILTINS: &[(&str, Extent, Getter)] = {
    use Extent::*;
    use SystemElement::{Group as G, Location as L, Node as N};
    &[
    ("calculation::metric::id", One, |f, _| count(f.position.metric.index())),
    ("calculation::callpath::id", One, |f, _| count(f.position.cnode.index())),
    ("calculation::callpath::state", One, |f, _| Datum::truth(f.position.scope == Scope::Exclusive)),
    ("calculation::callpath::#elements", One, |_, _| count(1)),
    ("calculation::region::id", One, |f, _| id(f.definitions.cnodes.get(f.position.cnode.index()).map(|c| c.region.index()))),
    ("calculation::region::#elements", One, |_, _| count(1)),
    ("calculation::sysres::id", Located, |f, _| id(f.position.element.map(|e| match e { N(n) => n.index(), G(g) => g.index(), L(l) => l.index() }))),
    ("calculation::sysres::sysid", Located, |f, _| f.system().position(f.position.element)),
    ("calculation::sysres::kind", Located, |f, _| count(match f.position.element { Some(L(_)) => 7, Some(G(_)) => 6, _ => 5 })),
    ("calculation::sysres::state", One, |_, _| count(0)),
    ("calculation::sysres::#elements", One, |_, _| count(1)),
    ("cube::filename", One, |f, _| text(f.file)),
    ("cube::#mirrors", One, |f, _| count(f.definitions.mirrors.len())),
    ("cube::#metrics", One, |f, _| count(f.definitions.metrics.len())),
    ("cube::#root::metrics", One, |f, _| count(f.metrics.roots().len())),
    ("cube::#regions", One, |f, _| count(f.definitions.regions.len())),
    ("cube::#callpaths", One, |f, _| count(f.definitions.cnodes.len())),
    ("cube::#root::callpaths", One, |f, _| count(f.calls.roots().len())),
    ("cube::#locations", One, |f, _| count(f.definitions.locations.len())),
    ("cube::#locations::void", One, |f, _| count(f.system().void_locations)),
    ("cube::#locations::nonvoid", One, |f, _| count(f.definitions.locations.len() - f.system().void_locations)),
    ("cube::#locationgroups", One, |f, _| count(f.definitions.groups.len())),
    ("cube::#locationgroups::void", One, |f, _| count(f.system().void_groups)),
    ("cube::#locationgroups::nonvoid", One, |f, _| count(f.definitions.groups.len() - f.system().void_groups)),
    ("cube::#stns", One, |f, _| count(f.definitions.system_nodes.len())),
    ("cube::#rootstns", One, |f, _| count(f.system().nodes.roots().len())),
    ("cube::callpath::calleeid", Cnodes, |f, i| count(cnode(f, i).region.index())),
    ("cube::callpath::parent::id", Cnodes, |f, i| id(cnode(f, i).parent.map(CnodeId::index))),
    ("cube::callpath::#children", Cnodes, |f, i| count(f.calls.children(Id::at(i)).len())),
    ("cube::callpath::mod", Cnodes, |f, i| text(&cnode(f, i).file)),
    ("cube::callpath::line", Cnodes, |f, i| line(cnode(f, i).line)),
    ("cube::region::name", Regions, |f, i| text(&f.definitions.regions[i].name)),
    ("cube::region::mangled::name", Regions, |f, i| text(&f.definitions.regions[i].mangled_name)),
    ("cube::region::paradigm", Regions, |f, i| text(&f.definitions.regions[i].paradigm)),
    ("cube::region::role", Regions, |f, i| text(&f.definitions.regions[i].role)),
    ("cube::region::mod", Regions, |f, i| text(&f.definitions.regions[i].file)),
    ("cube::region::url", Regions, |f, i| text(&f.definitions.regions[i].url)),
    ("cube::region::description", Regions, |f, i| text(&f.definitions.regions[i].description)),
    ("cube::region::begin::line", Regions, |f, i| line(f.definitions.regions[i].begin_line)),
    ("cube::region::end::line", Regions, |f, i| line(f.definitions.regions[i].end_line)),
    ("cube::metric::uniq::name", Metrics, |f, i| text(&f.definitions.metrics[i].name)),
    ("cube::metric::disp::name", Metrics, |f, i| text(&f.definitions.metrics[i].display_name)),
    ("cube::metric::url", Metrics, |f, i| text(&f.definitions.metrics[i].url)),
    ("cube::metric::description", Metrics, |f, i| text(&f.definitions.metrics[i].description)),
    ("cube::metric::dtype", Metrics, |f, i| text(&f.definitions.metrics[i].data_type.to_string())),
    ("cube::metric::uom", Metrics, |f, i| text(&f.definitions.metrics[i].unit)),
    ("cube::metric::expression", Metrics, |f, i| text(&f.definitions.metrics[i].formulas.value)),
    ("cube::metric::initexpression", Metrics, |f, i| text(&f.definitions.metrics[i].formulas.init)),
    ("cube::metric::#children", Metrics, |f, i| count(f.metrics.children(Id::at(i)).len())),
    ("cube::metric::parent::id", Metrics, |f, i| id(f.definitions.metrics[i].parent.map(MetricId::index))),
    ("cube::location::name", Locations, |f, i| text(&location(f, i).name)),
    ("cube::location::rank", Locations, |f, i| count(location(f, i).rank as usize)),
    ("cube::location::type", Locations, |f, i| count(location(f, i).kind as usize)),
    ("cube::location::void", Locations, |f, i| Datum::truth(is_void(&f.definitions[location(f, i).group]))),
    ("cube::location::parent::id", Locations, |f, i| count(location(f, i).group.index())),
    ("cube::location::parent::sysid", Locations, |f, i| f.system().position(Some(G(location(f, i).group)))),
    ("cube::locationgroup::name", Groups, |f, i| text(&f.definitions.groups[i].name)),
    ("cube::locationgroup::rank", Groups, |f, i| count(f.definitions.groups[i].rank as usize)),
    ("cube::locationgroup::type", Groups, |f, i| count(f.definitions.groups[i].kind as usize)),
    ("cube::locationgroup::void", Groups, |f, i| Datum::truth(is_void(&f.definitions.groups[i]))),
    ("cube::locationgroup::parent::id", Groups, |f, i| count(f.definitions.groups[i].node.index())),
    ("cube::locationgroup::parent::sysid", Groups, |f, i| f.system().position(Some(N(f.definitions.groups[i].node)))),
    ("cube::locationgroup::#locations", Groups, |f, i| count(f.system().group_sizes[i])),
    ("cube::stn::name", Nodes, |f, i| text(&f.definitions.system_nodes[i].name)),
    ("cube::stn::class", Nodes, |f, i| text(&f.definitions.system_nodes[i].class)),
    ("cube::stn::#children", Nodes, |f, i| count(f.system().nodes.children(Id::at(i)).len())),
    ("cube::stn::#locationgroups", Nodes, |f, i| count(f.system().groups_of_node[i].len())),
    ("cube::stn::parent::sysid", Nodes, |f, i| f.system().position(f.definitions.system_nodes[i].parent.map(N))),
    ]
};

#[derive(Clone, Copy)]
pub struct Builtin(&'static (&'static str, Extent, Getter));

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        BUILTINS.iter().find(|(known, ..)| *known == name).map(Self)
    }

    pub fn needs_location(self) -> bool {
        self.0.1 == Extent::Located
    }

    pub fn len(self, definitions: &Definitions) -> usize {
        match self.0.1 {
            Extent::One | Extent::Located => 1,
            Extent::Cnodes => definitions.cnodes.len(),
            Extent::Regions => definitions.regions.len(),
            Extent::Metrics => definitions.metrics.len(),
            Extent::Locations => definitions.locations.len(),
            Extent::Groups => definitions.groups.len(),
            Extent::Nodes => definitions.system_nodes.len(),
        }
    }

    pub fn get(self, sources: &BuiltinSources, index: usize) -> Option<Datum> {
        (index < self.len(sources.definitions)).then(|| (self.0.2)(sources, index))
    }
}
