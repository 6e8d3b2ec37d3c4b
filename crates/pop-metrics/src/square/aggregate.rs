//! Combining the runs of a multi-run experiment.

use cube_io::{Alignment, Profile, Scope};

use crate::error::{Error, ErrorKind, Result};

/// How the configurations of a multi-run experiment become one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// All metrics; where several configurations have one, the last wins.
    #[default]
    Merge,
    /// The mean.
    Mean,
}

impl Combine {
    pub(super) fn apply(self, inputs: &[Profile], must_agree: bool) -> Result<Profile> {
        let inputs: Vec<_> = Result::from_iter(inputs.iter().map(Profile::expand_clusters))?;
        let alignment = Alignment::new(&inputs)
            .map_err(|error| Error::from(error).counted_as(ErrorKind::Mismatch))?;
        for other in inputs.iter().skip(1).filter(|_| must_agree) {
            same_visits(&inputs[0], other)?;
        }
        Ok(match self {
            Self::Merge => alignment.merge()?,
            Self::Mean => alignment.mean()?,
        })
    }
}

/// Runs that took other paths, or took them more often, did other work.
fn same_visits(a: &Profile, b: &Profile) -> Result<()> {
    let pair = [a.clone(), b.clone()];
    let alignment = Alignment::new(&pair)?;
    let refuse = |detail: String| {
        let message = format!(
            "{} and {} differ: {detail}; -I combines them nevertheless",
            a.name(),
            b.name()
        );
        Err(ErrorKind::Mismatch.because(message))
    };
    for (side, profile) in pair.iter().enumerate() {
        if let Some(&cnode) = alignment.unmatched(side).first() {
            let path = profile.definitions().call_path(cnode);
            let side = ["first", "second"][side];
            return refuse(format!("only the {side} calls {path}"));
        }
    }
    let lacks_visits = |it: &Profile| it.definitions().find_metric("visits").is_none();
    if pair.iter().any(lacks_visits) {
        return Ok(());
    }
    let difference = alignment.diff()?;
    let visits = difference.totals(difference.metric("visits")?, Scope::Exclusive)?;
    let mut paths = difference.definitions().cnode_ids().zip(visits);
    match paths.find(|(_, visits)| visits.to_f64() != 0.0) {
        Some((cnode, visits)) => refuse(format!(
            "the visits of {} are {} apart",
            difference.definitions().call_path(cnode),
            visits.to_f64().abs()
        )),
        None => Ok(()),
    }
}
