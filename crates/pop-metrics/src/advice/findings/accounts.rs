//! The lost time of a focus in its parts, and the causes that each part is granted to.
//!
//! ```text
//! |  useful  | serial code | teams | offload | load balance | serialisation | transfer |
//! 0        avg U                         avg work       max work            I          R
//! ```
//!
//! A part never gives out more than it holds, so the findings cannot exceed the efficiency table.

use cube_io::CnodeId;

use super::FindingKind;
use super::survey::Survey;

/// The parts, from the runtime down to the useful time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Account {
    Transfer,
    /// Without an ideal runtime, it holds the transfer too.
    Serialisation,
    LoadBalance,
    Offload,
    /// What threads lose within a process, other than by idling during serial code.
    Teams,
    SerialCode,
}

pub(super) const ACCOUNTS: usize = Account::SerialCode as usize + 1;

/// Seconds of the runtime that a fault may have cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub kind: FindingKind,
    pub path: Option<CnodeId>,
    pub seconds: f64,
}

impl Claim {
    pub fn new(kind: FindingKind, path: impl Into<Option<CnodeId>>, seconds: f64) -> Self {
        Self {
            kind,
            path: path.into(),
            seconds: seconds.max(0.0),
        }
    }
}

pub(super) fn total(claims: &[Claim]) -> f64 {
    claims.iter().map(|claim| claim.seconds).sum()
}

/// The claims in their proportions, so that they add up to `seconds`. Empty ones stay empty.
pub(super) fn scaled(mut claims: Vec<Claim>, seconds: f64) -> Vec<Claim> {
    claims.retain(|claim| claim.seconds > 0.0);
    let factor = seconds.max(0.0) / total(&claims);
    claims.iter_mut().for_each(|claim| claim.seconds *= factor);
    claims
}

/// The claims, shrunk if they exceed `seconds`.
pub(super) fn capped(claims: Vec<Claim>, seconds: f64) -> Vec<Claim> {
    let seconds = total(&claims).min(seconds);
    scaled(claims, seconds)
}

#[derive(Debug)]
pub(super) struct Accounts {
    /// By `Account`. They add up to the loss.
    pub sizes: [f64; ACCOUNTS],
    left: [f64; ACCOUNTS],
    pub granted: Vec<(Account, Claim)>,
}

impl Accounts {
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
            granted: Vec::new(),
        }
    }

    pub fn left(&self, account: Account) -> f64 {
        self.left[account as usize].max(0.0)
    }

    /// Grants the claims, or equal shares of them if too little is left. Returns that share.
    pub fn grant(&mut self, account: Account, claims: Vec<Claim>) -> f64 {
        let claimed = total(&claims);
        let granted = capped(claims, self.left(account));
        let seconds = total(&granted);
        self.left[account as usize] -= seconds;
        (self.granted).extend(granted.into_iter().map(|claim| (account, claim)));
        if claimed > 0.0 {
            seconds / claimed
        } else {
            1.0
        }
    }

    /// For each call path, the waiting of other ranks that it has been blamed for.
    pub fn blamed(&self, survey: &Survey<'_>) -> Vec<f64> {
        let mut blamed = vec![0.0; survey.definitions().cnodes.len()];
        for (account, claim) in &self.granted {
            if let (Account::LoadBalance | Account::Serialisation, Some(id)) = (account, claim.path)
            {
                blamed[id.index()] += claim.seconds;
            }
        }
        blamed
    }
}
