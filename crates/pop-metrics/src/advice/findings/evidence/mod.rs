//! What was measured at the places of a finding, and the remedies that it allows.

mod dependencies;
mod files;
mod mpi;
mod ranks;
mod runtimes;
mod splits;
mod threads;

use cube_io::{CnodeId, Message};

pub(super) use ranks::ranks_that_stand_out;

use super::lost_time::LostTime;
use super::places::Site;
use super::remedies::remedy;
use super::severities::Loss;
use super::survey::{Cost, Survey, Visits};
use crate::error::Result;
use crate::finding::FindingKind;
use crate::words::{counted, time};

/// A loss and the worst of its places.
pub(super) struct Case<'a> {
    pub survey: &'a Survey<'a>,
    pub lost_time: &'a LostTime,
    pub kind: FindingKind,
    pub loss: &'a Loss,
    pub site: Site,
    /// The site in a sentence.
    pub subject: String,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// A title that says more than the kind's, without the places.
    pub title: Option<&'static str>,
    /// An explanation that fits better than the kind's.
    pub explanation: Option<&'static str>,
    /// The kind whose remedy a replay should try, if not its own.
    pub replayed_as: Option<FindingKind>,
    pub sentences: Vec<String>,
    pub ranks: Vec<u64>,
    pub remedies: Vec<Message>,
}

pub(super) fn gather(case: &Case<'_>) -> Result<Evidence> {
    use FindingKind::*;
    let mut found = Evidence::default();
    let out = &mut found;
    match case.kind {
        LoadImbalance => ranks::imbalance(case, out)?,
        OneRankWork => ranks::one_rank(case, out)?,
        Serialisation => dependencies::serialisation(case, out)?,
        Transfer | Communication => mpi::calls(case, out)?,
        Startup => mpi::startup(case, out),
        SerialSection => threads::serial_code(case, out)?,
        ThreadImbalance => threads::imbalance(case, out)?,
        LockContention => runtimes::locks(case, out)?,
        OpenmpOverhead => runtimes::openmp(case, out)?,
        TaskGranularity => runtimes::tasks(case, out)?,
        OtherRuntime => runtimes::calls(case, out)?,
        NotRunning => runtimes::not_running(case, out),
        MeasurementOverhead => runtimes::measurement(case, out),
        FileIo => files::calls(case, out)?,
        IdleDevices | ComputationScaling | LowIpc => {}
    }
    if matches!(case.kind, LoadImbalance | OneRankWork | Serialisation) {
        dependencies::root_causes(case, out)?;
    }
    match case.kind {
        LoadImbalance => splits::nodes(case, out),
        _ => splits::openmp(case, out),
    }
    Ok(found)
}

impl Evidence {
    fn say(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    fn advise(&mut self, action: &str, evidence: impl AsRef<str>) {
        self.remedies.push(remedy(action, evidence));
    }
}

impl Case<'_> {
    /// A part of the costs, added up over the site.
    fn sum(&self, part: fn(&Cost) -> f64) -> f64 {
        (self.site.members.iter().map(|&id| part(&self.survey[id]))).sum()
    }

    /// The call path of the site that loses most.
    fn worst(&self) -> CnodeId {
        let lost = |id: &CnodeId| self.loss.by_path.get(id).copied().unwrap_or(0.0);
        let members = self.site.members.iter().copied();
        (members.max_by(|a, b| lost(a).total_cmp(&lost(b)))).unwrap_or(self.site.head)
    }

    /// How often a thread enters the worst call path, if that is more than once.
    fn repetitions(&self) -> Result<Option<String>> {
        let worst = self.worst();
        let most = self.survey.visits(&[worst])?.most;
        let clause = || {
            format!(
                "{} runs {}",
                self.survey.label(worst),
                counted(most, "time")
            )
        };
        Ok((most > 1.0 && self.survey.is_a_place(worst)).then(clause))
    }

    /// Says how long a rank or a thread stays in the site, and in how many calls.
    fn time_in_calls(&self, out: &mut Evidence) -> Result<Visits> {
        let survey = self.survey;
        let (who, many) = match survey.is_threaded(self.worst()) {
            true => (survey.a_thread(), survey.threads()),
            false => (survey.a_rank(), survey.processes()),
        };
        let seconds = self.sum(|it| it.per_process);
        let visits = survey.visits(&self.site.members)?;
        let calls = visits.total / many;
        let calls = match calls {
            ..0.99 if visits.most <= 1.0 => String::new(),
            _ if visits.most == 1.0 => ", in one call".into(),
            _ => format!(", {} each time", time(seconds / calls)),
        };
        let (seconds, subject) = (time(seconds), &self.subject);
        out.say(format!("{who} spends {seconds} in {subject}{calls}."));
        Ok(visits)
    }
}

impl Survey<'_> {
    /// The start of a sentence about a mean over the ranks.
    pub(super) fn a_rank(&self) -> &'static str {
        match self.team.processes.len() {
            1 => "The process",
            _ => "On average a rank",
        }
    }

    /// The start of a sentence about a mean over all threads.
    pub(super) fn a_thread(&self) -> &'static str {
        match self.threads() == self.processes() {
            true => self.a_rank(),
            false => "On average a thread",
        }
    }
}
