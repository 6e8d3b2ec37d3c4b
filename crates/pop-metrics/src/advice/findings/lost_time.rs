//! The lost time of a focus in its parts, and the causes to which each part is attributed.
//!
//! ```text
//! |  useful  | serial code | teams | offload | load balance | serialisation | transfer |
//! 0        avg U                         avg work       max work            I          R
//! ```
//!
//! No more is attributed than a part holds, so the findings cannot exceed the efficiency table.

use cube_io::CnodeId;

use super::survey::Survey;
use crate::finding::FindingKind;

/// The parts, from the runtime down to the useful time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LossPart {
    Transfer,
    /// Without an ideal runtime, it holds the transfer too.
    Serialisation,
    LoadBalance,
    Offload,
    /// What threads lose within a process, other than by idling during serial code.
    Teams,
    SerialCode,
}

pub(super) const PARTS: usize = LossPart::SerialCode as usize + 1;

/// Seconds of the runtime that a fault may have cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cause {
    pub kind: FindingKind,
    pub path: Option<CnodeId>,
    pub seconds: f64,
}

impl Cause {
    pub fn new(kind: FindingKind, path: impl Into<Option<CnodeId>>, seconds: f64) -> Self {
        Self {
            kind,
            path: path.into(),
            seconds: seconds.max(0.0),
        }
    }
}

pub(super) fn total(causes: &[Cause]) -> f64 {
    causes.iter().map(|cause| cause.seconds).sum()
}

/// The causes in their proportions, so that they add up to `seconds`. Empty ones stay empty.
pub(super) fn scaled(mut causes: Vec<Cause>, seconds: f64) -> Vec<Cause> {
    causes.retain(|cause| cause.seconds > 0.0);
    let factor = seconds.max(0.0) / total(&causes);
    causes.iter_mut().for_each(|cause| cause.seconds *= factor);
    causes
}

/// The causes, shrunk if they exceed `seconds`.
pub(super) fn capped(causes: Vec<Cause>, seconds: f64) -> Vec<Cause> {
    let seconds = total(&causes).min(seconds);
    scaled(causes, seconds)
}

#[derive(Debug)]
pub(super) struct LostTime {
    /// By `LossPart`. They add up to the loss.
    pub sizes: [f64; PARTS],
    left: [f64; PARTS],
    pub attributed: Vec<(LossPart, Cause)>,
}

impl LostTime {
    /// `offload` is what the table loses to the calls of accelerators.
    pub fn new(survey: &Survey<'_>, offload: f64) -> Self {
        let serial = survey.paths.iter().map(|&id| survey.idle_workers(id));
        let mut levels = [
            survey.ideal_runtime.unwrap_or(survey.runtime),
            survey.most_work,
            survey.work,
            survey.work - offload,
            survey.useful + serial.sum::<f64>(),
            survey.useful,
        ];
        let mut above = survey.runtime;
        for level in &mut levels {
            let below = level.max(survey.useful).min(above);
            (*level, above) = (above - below, below);
        }
        Self {
            sizes: levels,
            left: levels,
            attributed: Vec::new(),
        }
    }

    pub fn left(&self, part: LossPart) -> f64 {
        self.left[part as usize].max(0.0)
    }

    /// Attributes time of `part` to the causes. If too little is left, each gets the same share of
    /// its seconds. Returns that share.
    pub fn attribute(&mut self, part: LossPart, causes: Vec<Cause>) -> f64 {
        let offered = total(&causes);
        let attributed = capped(causes, self.left(part));
        let seconds = total(&attributed);
        self.left[part as usize] -= seconds;
        (self.attributed).extend(attributed.into_iter().map(|cause| (part, cause)));
        match offered > 0.0 {
            true => seconds / offered,
            false => 1.0,
        }
    }

    /// For each call path, the waiting of other ranks that it has been blamed for.
    pub fn blamed(&self, survey: &Survey<'_>) -> Vec<f64> {
        let mut blamed = vec![0.0; survey.definitions().cnodes.len()];
        for (part, cause) in &self.attributed {
            if let (LossPart::LoadBalance | LossPart::Serialisation, Some(id)) = (part, cause.path)
            {
                blamed[id.index()] += cause.seconds;
            }
        }
        blamed
    }
}
