//! The pairs of ranks that exchange or wait most.

use std::path::Path;
use std::str::FromStr;

use compile_once::{Order, SortedMap, vec_of};
use pop_trace::observe::{Overview, StudyParts, study};
use serde::Serialize;

use crate::SCHEMA;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::measurement::{Loader, Measurement};
use crate::query::Focus;
use crate::warning::Warning;

/// The busiest pairs of a trace. It serialises as the output of `pop-cli pairs --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankPairs {
    /// The version of the serialised form.
    pub schema: u32,
    /// The focus in words, unless it is the whole run.
    pub focus: Option<String>,
    /// What the pairs are ranked by.
    pub order: PairOrder,
    /// The messages of all pairs, listed or not.
    pub messages: u64,
    /// Their bytes.
    pub bytes: f64,
    /// Their waiting in seconds.
    pub waiting: f64,
    /// How many pairs are left out.
    pub hidden_pairs: usize,
    /// The others, the busiest first.
    pub pairs: Vec<RankPair>,
    /// What is doubtful about the trace.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// What goes from one rank to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankPair {
    /// The rank that sends, and is waited for.
    pub from: u64,
    /// The rank that receives, and waits.
    pub to: u64,
    /// The point-to-point messages.
    pub messages: u64,
    /// Their bytes.
    pub bytes: f64,
    /// The seconds that `to` waits for `from` in any MPI call. A collective waits for its last rank.
    pub waiting: f64,
}

/// What makes a pair busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PairOrder {
    /// The bytes sent.
    #[default]
    Bytes,
    /// The number of messages.
    Messages,
    /// The waiting.
    Waiting,
}

impl PairOrder {
    /// The name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Messages => "messages",
            Self::Waiting => "waiting",
        }
    }
}

impl FromStr for PairOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Bytes, Self::Messages, Self::Waiting];
        crate::words::names::parse("order", name, &all, |it| it.name())
    }
}

impl Loader {
    /// The `most` busiest pairs of an input's trace, of which one rank at least is in the focus. A message
    /// belongs to the call path that sends it.
    ///
    /// # Errors
    ///
    /// If `trace` is no trace or a damaged one, or the focus names what does not exist.
    pub fn pairs(
        &self,
        trace: impl AsRef<Path>,
        focus: &Focus,
        order: PairOrder,
        most: usize,
    ) -> Result<RankPairs> {
        let path = &Input::only_trace(trace)?;
        let mut parts = StudyParts::default();
        (parts.timelines, parts.bursts, parts.recording) = (false, false, false);
        parts.most_groups = usize::MAX;
        let study = self.read_trace(path, |trace, options| study(trace, options, parts))?;
        let run = Measurement::from_profile(Self::profile_of(study.analysis, path))?;
        let mut pairs = all_pairs(&run, &study.overview, focus).map_err(|it| it.at(path))?;
        let key = |it: &RankPair| match order {
            PairOrder::Bytes => [it.bytes, it.messages as f64, it.waiting],
            PairOrder::Messages => [it.messages as f64, it.bytes, it.waiting],
            PairOrder::Waiting => [it.waiting, it.bytes, it.messages as f64],
        };
        // No value is negative, so their bits have their order.
        pairs.order_by_key(|it| std::cmp::Reverse(key(it).map(f64::to_bits)));
        Ok(RankPairs {
            schema: SCHEMA,
            focus: super::in_words(focus),
            order,
            messages: pairs.iter().map(|it| it.messages).sum(),
            bytes: pairs.iter().fold(0.0, |sum, it| sum + it.bytes),
            waiting: pairs.iter().fold(0.0, |sum, it| sum + it.waiting),
            hidden_pairs: pairs.len().saturating_sub(most),
            pairs: vec_of(pairs.into_iter().take(most)),
            warnings: run.warnings().to_vec(),
        })
    }
}

fn all_pairs(run: &Measurement, overview: &Overview, focus: &Focus) -> Result<Vec<RankPair>> {
    let reducer = run.reducer();
    reducer.team.restricted(&focus.ranks)?;
    let mut in_focus = vec![false; run.profile().definitions().cnodes.len()];
    (reducer.select(focus)?.iter()).for_each(|term| in_focus[term.counts_as.index()] = true);
    let rank = |process: u32| Some(reducer.team.processes.get(process as usize)?.rank);
    let is_wanted =
        |rank| focus.ranks.is_empty() || focus.ranks.iter().any(|it| it.contains(&rank));
    let sent = overview
        .messages_by_pair
        .iter()
        .map(|it| (it, it.key, true));
    let waited = (overview.waits_by_pair.iter()).map(|it| (it, (it.key.1, it.key.0), false));
    let mut pairs = SortedMap::new();
    for (tally, (from, to), is_message) in sent.chain(waited) {
        let ranks = rank(from).zip(rank(to));
        let ranks = ranks
            .filter(|it| in_focus[tally.cnode.index()] && (is_wanted(it.0) || is_wanted(it.1)));
        let Some((from, to)) = ranks else { continue };
        let pair = pairs.entry((from, to)).or_insert(RankPair {
            from,
            to,
            ..RankPair::default()
        });
        if is_message {
            pair.messages += tally.count;
            pair.bytes += tally.amount;
        } else {
            pair.waiting += tally.amount;
        }
    }
    Ok(vec_of(pairs.into_values()))
}
