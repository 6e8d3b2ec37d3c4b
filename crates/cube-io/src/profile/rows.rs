//! Rows in either scope, whichever one the source gives.

use super::Source;
use crate::model::Tree;
use crate::{CnodeId, DataType, Definitions, Error, MetricId, Result, Row, Scope};

#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub definitions: &'a Definitions,
    pub tree: &'a Tree<CnodeId>,
    pub source: &'a dyn Source,
}

/// A trait object, so that the walks are compiled once and not for each caller.
type Visitor<'a, E> = &'a mut dyn FnMut(CnodeId, &Row) -> Result<(), E>;

impl Rows<'_> {
    fn pool(&self, metric: MetricId) -> Pool<'_> {
        Pool {
            rows: self,
            metric,
            data_type: self.definitions[metric].data_type,
            spare: Vec::new(),
        }
    }

    /// Visits the rows that are there, reading each served row once.
    pub fn for_each<E: From<Error>>(
        &self,
        metric: MetricId,
        scope: Scope,
        visit: Visitor<E>,
    ) -> Result<(), E> {
        let mut pool = self.pool(metric);
        if self.source.serves(metric, scope) {
            for cnode in self.tree.row_order(scope) {
                if let Some(row) = pool.read(cnode, scope)? {
                    visit(cnode, &row)?;
                    pool.spare.push(row);
                }
            }
            return Ok(());
        }
        match scope {
            Scope::Exclusive => self.subtract_downwards(pool, visit),
            Scope::Inclusive => self.add_upwards(pool, visit),
        }
    }

    /// Like [`read`](Self::read), but a row that is not there is made neutral.
    pub fn read_or_clear(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        words: &mut [u64],
    ) -> Result<bool> {
        let found = self.read(metric, cnode, scope, words)?;
        if !found {
            self.definitions[metric].data_type.clear(words);
        }
        Ok(found)
    }

    /// The call paths whose served rows make up a row in a scope that is not served.
    fn parts(&self, cnode: CnodeId, scope: Scope) -> (Scope, Vec<CnodeId>) {
        match scope {
            Scope::Exclusive => (Scope::Inclusive, self.tree.children(cnode).to_vec()),
            Scope::Inclusive => (Scope::Exclusive, self.tree.descendants(cnode)),
        }
    }

    /// False only if the row is all neutral.
    pub fn has_row(&self, metric: MetricId, cnode: CnodeId, scope: Scope) -> Result<bool> {
        if self.source.serves(metric, scope) {
            return self.source.has_row(metric, cnode, scope);
        }
        let (served, parts) = self.parts(cnode, scope);
        for part in std::iter::once(cnode).chain(parts) {
            if self.source.has_row(metric, part, served)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For each call path, whether [`for_each`](Self::for_each) visits it.
    pub fn present(&self, metric: MetricId, scope: Scope) -> Result<Vec<bool>> {
        let summed = scope == Scope::Inclusive && !self.source.serves(metric, scope);
        let asked = if summed { Scope::Exclusive } else { scope };
        let cnodes = self.definitions.cnode_ids();
        let present = cnodes.map(|cnode| self.has_row(metric, cnode, asked));
        let mut present = present.collect::<Result<Vec<bool>>>()?;
        for (index, cnode) in self.definitions.cnodes.iter().enumerate().rev() {
            if let (true, Some(parent)) = (summed && present[index], cnode.parent) {
                present[parent.index()] = true;
            }
        }
        Ok(present)
    }

    /// Reads a row into `words`, or returns false and leaves them undefined.
    pub fn read(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        words: &mut [u64],
    ) -> Result<bool> {
        if self.source.serves(metric, scope) {
            return self.read_served(metric, cnode, scope, words);
        }
        let data_type = self.definitions[metric].data_type;
        let (served, parts) = self.parts(cnode, scope);
        let mut pool = self.pool(metric);
        let mut below = None;
        for part in parts {
            let row = pool.read(part, served)?;
            pool.accumulate(&mut below, row);
        }
        let found = self.read_served(metric, cnode, served, words)?;
        let Some(below) = below else { return Ok(found) };
        if !found {
            data_type.clear(words);
        }
        match scope {
            Scope::Exclusive => data_type.subtract(words, &below.words),
            Scope::Inclusive => data_type.add(words, &below.words),
        }
        Ok(true)
    }

    fn read_served(
        &self,
        metric: MetricId,
        cnode: CnodeId,
        scope: Scope,
        words: &mut [u64],
    ) -> Result<bool> {
        let found = self.source.has_row(metric, cnode, scope)?;
        if found {
            self.source.read(metric, cnode, scope, words)?;
        }
        Ok(found)
    }

    /// Exclusive rows from inclusive ones. A call path is finished once its last child is read, so
    /// a chain of any depth holds two rows.
    fn subtract_downwards<E: From<Error>>(
        &self,
        mut pool: Pool,
        visit: Visitor<E>,
    ) -> Result<(), E> {
        // For each unfinished ancestor, its row and the sum of its children so far.
        let mut open: Vec<(Option<Row>, Option<Row>)> = Vec::new();
        for cnode in self.tree.preorder() {
            let row = pool.read(cnode, Scope::Inclusive)?;
            if let Some(parent) = self.definitions[cnode].parent
                && let Some((mut own, mut below)) = open.pop()
            {
                pool.add(&mut below, row.as_ref());
                if self.tree.children(parent).last() == Some(&cnode) {
                    if let Some(below) = &below {
                        let own = own.get_or_insert_with(|| pool.neutral());
                        pool.data_type.subtract(&mut own.words, &below.words);
                    }
                    own.iter().try_for_each(|own| visit(parent, own))?;
                    pool.spare.extend(own.into_iter().chain(below));
                } else {
                    open.push((own, below));
                }
            }
            if !self.tree.children(cnode).is_empty() {
                open.push((row, None));
            } else if let Some(row) = row {
                visit(cnode, &row)?;
                pool.spare.push(row);
            }
        }
        Ok(())
    }

    /// Inclusive rows from exclusive ones, children first.
    fn add_upwards<E: From<Error>>(&self, mut pool: Pool, visit: Visitor<E>) -> Result<(), E> {
        // For each unfinished ancestor, the sum of its finished children.
        let mut open: Vec<(CnodeId, Option<Row>)> = Vec::new();
        for next in self.tree.descend(self.tree.roots()).map(Some).chain([None]) {
            while open.len() > next.map_or(0, |(_, depth)| depth)
                && let Some((cnode, mut sum)) = open.pop()
            {
                let own = pool.read(cnode, Scope::Exclusive)?;
                pool.accumulate(&mut sum, own);
                sum.iter().try_for_each(|sum| visit(cnode, sum))?;
                match open.last_mut() {
                    Some((_, above)) => pool.accumulate(above, sum),
                    None => pool.spare.extend(sum),
                }
            }
            open.extend(next.map(|(cnode, _)| (cnode, None)));
        }
        Ok(())
    }
}

/// The row buffers of one pass over a metric. `None` stands for a neutral row.
struct Pool<'a> {
    rows: &'a Rows<'a>,
    metric: MetricId,
    data_type: DataType,
    spare: Vec<Row>,
}

impl Pool<'_> {
    fn take(&mut self) -> Row {
        let mut row = self.spare.pop().unwrap_or_default();
        row.shape(self.data_type, self.rows.definitions.locations.len());
        row
    }

    fn neutral(&mut self) -> Row {
        let mut row = self.take();
        self.data_type.clear(&mut row.words);
        row
    }

    fn read(&mut self, cnode: CnodeId, scope: Scope) -> Result<Option<Row>> {
        let source = self.rows.source;
        if !source.has_row(self.metric, cnode, scope)? {
            return Ok(None);
        }
        let mut row = self.take();
        source.read(self.metric, cnode, scope, &mut row.words)?;
        Ok(Some(row))
    }

    fn add(&mut self, sum: &mut Option<Row>, row: Option<&Row>) {
        match (sum, row) {
            (Some(sum), Some(row)) => self.data_type.add(&mut sum.words, &row.words),
            (sum @ None, Some(row)) => sum.insert(self.take()).words.copy_from_slice(&row.words),
            (_, None) => {}
        }
    }

    /// Like [`add`](Self::add), for a row that is no longer needed.
    fn accumulate(&mut self, sum: &mut Option<Row>, row: Option<Row>) {
        if sum.is_none() {
            *sum = row;
        } else {
            self.add(sum, row.as_ref());
            self.spare.extend(row);
        }
    }
}
