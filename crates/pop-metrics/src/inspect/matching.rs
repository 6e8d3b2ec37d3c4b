//! Which regions and call paths of several runs are the same.
//!
//! ```text
//! before  solve: for @heat.c:40, for @heat.c:52      An edit moves the lines. Where a function has
//! after   solve: for @heat.c:43, for @heat.c:55      as many of a construct, they pair in order.
//! ```

use std::borrow::Cow;

use compile_once::{SortedMap, vec_of};
use cube_io::{CnodeId, Definitions};

use crate::words::distinct_name;

/// The regions or call paths of some runs, numbered together.
pub(super) struct Matching {
    /// For each run, the item of each of its call paths.
    pub item_of: Vec<Vec<usize>>,
    /// For each item its last run, and its first call path there.
    pub items: Vec<(usize, CnodeId)>,
}

impl Matching {
    /// The items are call paths if `by_caller` is set, else regions.
    pub fn new(runs: &[&Definitions], by_caller: bool) -> Self {
        let mut names =
            vec_of((runs.iter()).map(|run| vec_of(run.regions.iter().map(distinct_name))));
        if let [earlier @ .., last] = &mut names[..] {
            let newest = constructs(runs[runs.len() - 1], last);
            for (names, run) in earlier.iter_mut().zip(runs) {
                follow_moves(run, names, &newest);
            }
        }
        let (mut items, mut item_of) = (Vec::new(), vec![Vec::new(); runs.len()]);
        let mut known = SortedMap::new();
        for (position, run) in runs.iter().enumerate().rev() {
            let own: &mut Vec<usize> = &mut item_of[position];
            for (id, cnode) in run.cnode_ids().zip(&run.cnodes) {
                let region = &run[cnode.region];
                // The root bears the program file's name, which versions need not share.
                let is_program =
                    cnode.parent.is_none() && region.paradigm == "measurement" && id.index() == 0;
                let name = (!is_program).then(|| &names[position][cnode.region.index()]);
                let caller = cnode.parent.filter(|_| by_caller).map(|it| own[it.index()]);
                own.push(*known.entry((caller, name)).or_insert_with(|| {
                    items.push((position, id));
                    items.len() - 1
                }));
            }
        }
        Self { item_of, items }
    }
}

/// The lines of the constructs, by their function and by their name up to the line.
type Constructs = SortedMap<(String, String), SortedMap<u32, ()>>;

fn split_line(name: &str) -> Option<(&str, u32)> {
    let (start, line) = name.rsplit_once(':')?;
    cube_io::is_construct(name).then_some((start, line.parse().ok()?))
}

fn constructs(run: &Definitions, names: &[Cow<str>]) -> Constructs {
    let (mut found, mut is_seen) = (Constructs::new(), vec![false; names.len()]);
    let mut functions: Vec<&str> = Vec::new();
    for cnode in &run.cnodes {
        let name = &*names[cnode.region.index()];
        let above = cnode.parent.map_or("", |parent| functions[parent.index()]);
        let is_function = cnode.parent.is_some() && !cube_io::is_construct(name);
        functions.push(if is_function { name } else { above });
        if !std::mem::replace(&mut is_seen[cnode.region.index()], true)
            && let Some((start, line)) = split_line(name)
        {
            (found.entry((above.into(), start.into())).or_default()).insert(line, ());
        }
    }
    found
}

/// Gives each construct that moved the name that it has among `newest`.
fn follow_moves(run: &Definitions, names: &mut [Cow<str>], newest: &Constructs) {
    let mut moves = SortedMap::new();
    for (key, lines) in constructs(run, names) {
        let now = newest.get(&key).filter(|now| now.len() == lines.len());
        for (old, new) in lines.keys().zip(now.into_iter().flat_map(SortedMap::keys)) {
            moves.insert(format!("{}:{old}", key.1), format!("{}:{new}", key.1));
        }
    }
    for name in names {
        if let Some(new) = moves.get(&**name) {
            *name = new.clone().into();
        }
    }
}
