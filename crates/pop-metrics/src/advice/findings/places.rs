//! From losses on many call paths to the few places that a person would name.

use std::collections::BTreeMap;

use compile_once::{SortedMap, descending};
use cube_io::CnodeId;

use super::severities::Loss;
use super::survey::Survey;
use crate::finding::Place;
use crate::words::{RegionLabel, distinct_name, name_of, position};

const MOST_PLACES: usize = 4;
/// A place has this share of its finding, or else of the runtime; but never under `SLIGHT` of the
/// finding.
const OF_FINDING: f64 = 0.1;
const OF_RUNTIME: f64 = 0.02;
const SLIGHT: f64 = 0.05;
/// How many callers a call path's text holds, so that a deep tree gives no long text.
const LONGEST_PATH: usize = 256;

/// Call paths that are reported as one place.
#[derive(Clone, Debug)]
pub(super) struct Site {
    /// The call path that names it.
    pub head: CnodeId,
    pub members: Vec<CnodeId>,
    pub seconds: f64,
}

impl Survey<'_> {
    /// The regions that lose much, whoever calls them, and then the innermost callers of what is
    /// too scattered to be named itself.
    pub fn sites(&self, loss: &Loss) -> Vec<Site> {
        let slight = SLIGHT * loss.total;
        let least = (OF_RUNTIME * self.runtime).clamp(slight, OF_FINDING * loss.total);
        match self.sites_from(least, loss) {
            none if none.is_empty() => self.sites_from(slight, loss),
            sites => sites,
        }
    }

    fn sites_from(&self, least: f64, loss: &Loss) -> Vec<Site> {
        let definitions = self.definitions();
        let mut regions = SortedMap::<_, Site>::new();
        for (&id, &seconds) in &loss.by_path {
            // One MPI function serves many purposes, which its callers tell apart.
            let caller = self.caller(id).filter(|_| !self.is_function(id));
            let region = |id: CnodeId| definitions[id].region;
            let key = (region(self.named_by(id)), caller.map(region));
            let site = regions.entry(key).or_insert_with(|| Site::empty(id));
            site.members.push(id);
            site.seconds += seconds;
            if seconds > loss.by_path[&site.head] {
                site.head = id;
            }
        }
        let (mut sites, scattered): (Vec<Site>, Vec<Site>) =
            (regions.into_values()).partition(|site| site.seconds >= least);

        let mut open = BTreeMap::<CnodeId, Site>::new();
        for id in scattered.into_iter().flat_map(|site| site.members) {
            let site = open.entry(id).or_insert_with(|| Site::empty(id));
            site.members.push(id);
            site.seconds += loss.by_path[&id];
        }
        while let Some((id, mut site)) = open.pop_last() {
            // The top of the focus says nothing of where in it to look.
            let Some(parent) = definitions[id].parent.filter(|&up| self.contains(up)) else {
                continue;
            };
            if site.seconds >= least {
                sites.push(site);
                continue;
            }
            let above = open.entry(parent).or_insert_with(|| Site::empty(parent));
            if above.members.len() < site.members.len() {
                std::mem::swap(&mut above.members, &mut site.members);
            }
            above.members.append(&mut site.members);
            above.seconds += site.seconds;
        }
        let mut merged: Vec<Site> = Vec::new();
        for mut site in sites.into_iter().filter(|site| self.is_a_place(site.head)) {
            site.head = self.named_by(site.head);
            let label = self.label(site.head);
            match merged.iter_mut().find(|it| self.label(it.head) == label) {
                Some(other) => {
                    other.members.append(&mut site.members);
                    other.seconds += site.seconds;
                }
                None => merged.push(site),
            }
        }
        merged = descending(merged, |site| site.seconds);
        merged.truncate(MOST_PLACES);
        merged
    }

    /// The call path whose name a person knows `id` by.
    fn named_by(&self, id: CnodeId) -> CnodeId {
        let parent = self.definitions()[id].parent;
        parent.filter(|_| self.is_nameless(id)).unwrap_or(id)
    }

    /// Whether its name tells nothing, so that it counts as its caller.
    fn is_nameless(&self, id: CnodeId) -> bool {
        self.is_cluster(id) || self.name(id) == "unnamed function"
    }

    /// Whether a call path is more than a root or a state that a measurement made up.
    pub fn is_a_place(&self, id: CnodeId) -> bool {
        let definitions = self.definitions();
        let is_made_up = definitions.region_of(id).role == "artificial";
        !self.is_idle_state(id) && (definitions[id].parent.is_some() || !is_made_up)
    }

    /// Whether it is a function or a region of the user's, not a construct or a library call.
    pub fn is_function(&self, id: CnodeId) -> bool {
        let region = self.definitions().region_of(id);
        self.path(id).class.is_useful()
            && self.loss_in_itself(id).is_none()
            && region.role != "artificial"
            && cube_io::openmp_directive(&region.name).is_none()
    }

    /// The nearest function above a call path. Constructs do not nest deeply.
    fn caller(&self, id: CnodeId) -> Option<CnodeId> {
        (self.ancestors(id).skip(1).take(16))
            .find(|&id| self.is_function(id) && !self.is_nameless(id))
    }

    /// A call path in a sentence: "`relax`", or "`MPI_Wait` in `halo`".
    pub fn label(&self, id: CnodeId) -> String {
        let id = self.named_by(id);
        let name = name_of(self.definitions(), id);
        let at = distinct_name(self.definitions().region_of(id))
            .split_once(" @")
            .map(|(_, at)| format!(" ({at})"));
        let caller = self.caller(id).filter(|_| !self.is_function(id));
        let caller = caller.map(|caller| format!(" in {}", name_of(self.definitions(), caller)));
        name + &caller.unwrap_or_default() + &at.filter(|at| at.len() < 100).unwrap_or_default()
    }

    /// A site in a sentence.
    pub fn subject(&self, site: &Site) -> String {
        let all = |test: &dyn Fn(CnodeId) -> bool| site.members.iter().all(|&id| test(id));
        match self.is_a_place(site.head) {
            false if all(&|id| self.class(id).is_mpi()) => "MPI calls".into(),
            false if all(&|id| self.class(id).is_useful()) => "computation".into(),
            false => "code without a name".into(),
            true if all(&|id| self.same_region(id, site.head)) => self.label(site.head),
            true if all(&|id| self.class(id).is_mpi()) => {
                format!("the MPI calls of {}", self.label(site.head))
            }
            true => format!("parts of {}", self.label(site.head)),
        }
    }

    pub fn same_region(&self, a: CnodeId, b: CnodeId) -> bool {
        self.definitions()[a].region == self.definitions()[b].region || self.is_nameless(a)
    }

    /// The label with the position in the source.
    pub fn label_at(&self, id: CnodeId) -> String {
        let (label, (file, line)) = (self.label(id), self.source(id));
        let is_new = |it: &String| !label.ends_with(')') && !label.contains(it.as_str());
        match position(file, line).filter(is_new) {
            Some(position) => format!("{label} ({position})"),
            None => label,
        }
    }

    fn source(&self, id: CnodeId) -> (Option<&str>, Option<u32>) {
        let definitions = self.definitions();
        let of_region = |id: CnodeId| crate::words::source(definitions.region_of(id));
        let (cnode, own) = (&definitions[id], of_region(id));
        match self.caller(id) {
            _ if self.is_function(id) || (own.1.is_some() && !self.class(id).is_mpi()) => own,
            _ if !cnode.file.is_empty() && cnode.line.is_some_and(|line| line > 0) => {
                (Some(&cnode.file), cnode.line)
            }
            Some(caller) => of_region(caller),
            None => (None, None),
        }
    }

    pub fn place(&self, site: &Site) -> Place {
        let definitions = self.definitions();
        let (file, line) = self.source(site.head);
        let label = RegionLabel::of(definitions.region_of(site.head));
        Place {
            name: label.name,
            readable_name: label.readable_name,
            path: definitions.call_path_end(site.head, LONGEST_PATH),
            file: file.map(Into::into),
            line,
            time_at_stake: site.seconds,
        }
    }
}

impl Site {
    fn empty(head: CnodeId) -> Self {
        Self {
            head,
            members: Vec::new(),
            seconds: 0.0,
        }
    }
}
