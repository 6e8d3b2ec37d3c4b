//! A profile: definitions and a source of rows.

mod builder;
mod keys;
mod matrix;
mod memory;
mod query;
mod reading;
mod rows;
mod source;
mod watched;

use std::fmt;
use std::sync::Arc;

use compile_once::vec_of;

pub use builder::{ProfileBuilder, Sample};
pub use matrix::Matrix;
pub(crate) use memory::MemoryRows;
pub(crate) use query::Cells;
pub use query::{Query, RegionTotal};
pub(crate) use rows::Rows;
pub(crate) use source::Source;

use crate::model::Tree;
use crate::read::Extent;
use crate::{CnodeId, Definitions, Error, Limits, MetricId, Result, Warning};

/// A member of an archive that is neither definitions nor values.
#[derive(Clone)]
pub(crate) struct Attachment {
    pub name: String,
    pub content: Extent,
}

/// A value for each metric, call path and location, with the definitions of these.
///
/// Values stay where they are, in a file or in the profiles that this one is computed from, until
/// they are read. A clone shares everything with the original.
#[derive(Clone)]
pub struct Profile {
    pub(crate) name: Arc<str>,
    pub(crate) definitions: Arc<Definitions>,
    pub(crate) tree: Arc<Tree<CnodeId>>,
    pub(crate) source: Arc<dyn Source>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) harmless_defects: Vec<Warning>,
    pub(crate) limits: Limits,
}

impl Profile {
    /// Joins definitions that are known to be valid with their rows.
    pub(crate) fn new(
        name: &str,
        definitions: Definitions,
        source: impl Source + 'static,
        limits: &Limits,
    ) -> Self {
        Self {
            name: name.into(),
            tree: Arc::new(definitions.call_tree()),
            definitions: Arc::new(definitions),
            source: Arc::new(source),
            attachments: Vec::new(),
            warnings: Vec::new(),
            harmless_defects: Vec::new(),
            limits: limits.clone(),
        }
    }

    /// The metrics, the call tree and the system.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// What messages call it: the path of its file, or what it was made from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same under another name in messages.
    pub fn with_name(self, name: &str) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// What was odd about the input but did not stop it from being read. Each names the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The known defects of its writer that change no value. Each names the file.
    pub fn harmless_defects(&self) -> &[Warning] {
        &self.harmless_defects
    }

    /// The same with a global attribute set or replaced.
    pub fn with_attribute(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.definitions).set_attribute(key, value);
        self
    }

    /// The metric with this unique name, or an error that lists those there are.
    ///
    /// The letter case matters only where two names differ by nothing else.
    pub fn metric(&self, name: &str) -> Result<MetricId> {
        let definitions = &self.definitions;
        let in_another_case = || {
            let fits = |&id: &MetricId| definitions[id].name.eq_ignore_ascii_case(name);
            let mut all = definitions.metric_ids().filter(fits);
            all.next().filter(|_| all.next().is_none())
        };
        let found = definitions.find_metric(name).or_else(in_another_case);
        found.ok_or_else(|| {
            let known = vec_of(definitions.metrics.iter().map(|it| it.name.as_str()));
            let cause = format!("no metric {name:?}; it has {}", known.join(", "));
            Error::invalid(cause).in_file(&self.name)
        })
    }

    /// The roots of the call tree.
    pub fn roots(&self) -> &[CnodeId] {
        self.tree.roots()
    }

    /// The callees of a call path.
    pub fn children(&self, cnode: CnodeId) -> &[CnodeId] {
        self.tree.children(cnode)
    }

    /// All call paths, depth first, each with its depth.
    pub fn preorder(&self) -> impl Iterator<Item = (CnodeId, usize)> {
        self.tree.descend(self.tree.roots())
    }

    /// Every metric with its depth, each before those that are parts of it.
    pub fn metric_preorder(&self) -> impl Iterator<Item = (MetricId, usize)> {
        let tree = self.definitions.metric_tree();
        vec_of(tree.descend(tree.roots())).into_iter()
    }

    /// The names of the archive's extra members, such as `remapping.spec`.
    pub fn attachment_names(&self) -> impl Iterator<Item = &str> {
        self.attachments.iter().map(|it| it.name.as_str())
    }

    /// The content of an extra member, if there is one of that name.
    pub fn attachment(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let found = self.attachments.iter().find(|it| it.name == name);
        let content = found.map(|it| it.content.read_all(&self.limits));
        content
            .transpose()
            .map_err(|error| error.at(name).in_file(&self.name))
    }

    /// The same with an extra member set, replaced or, with `None`, removed.
    pub fn with_attachment(mut self, name: &str, content: Option<Vec<u8>>) -> Self {
        self.attachments
            .retain(|attachment| attachment.name != name);
        let added = content.map(|bytes| Attachment {
            name: name.into(),
            content: Extent::of_bytes(bytes),
        });
        self.attachments.extend(added);
        self
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
