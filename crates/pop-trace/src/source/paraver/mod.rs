//! Paraver traces as a [`Source`].
//!
//! As in Paraver, every thread spans the whole trace, and only state 1 is useful.

mod buffer;
mod bursts;
pub(crate) mod calls;
pub(crate) mod codes;
mod counters;
mod cut;
mod feed;
mod files;
mod leftovers;
mod messages;
mod names;
mod notes;
mod openmp;
mod output;
mod phases;
mod regions;
mod stack;
mod stream;
mod stretch;
mod system;
mod thread;
mod types;
mod uncore;

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use compile_once::{parallel, vec_of};
use cube_io::Progress;
use prv_lite::{Survey, Trace};

use super::{EventSink, Feeds, Layout, LocationId, Period, Reading, Source, Ticks};
use crate::{Diagnostic, Error, Result};
use notes::Notes;
pub(crate) use notes::converted_bursts;
use phases::Phases;
use regions::Regions;
pub(crate) use regions::{NOT_RUNNING, NOT_RUNNING_FILE};
use system::Numbering;
use types::{Accelerators, Types};

#[derive(Debug)]
pub(crate) struct Paraver {
    pub trace: Trace,
    pub survey: Survey,
    layout: Layout,
    numbering: Numbering,
    types: Types,
    accelerators: Accelerators,
    phases: Phases,
    origin: Ticks,
    end: Ticks,
    torn_until: Option<Ticks>,
    /// By location, from its latest reading.
    notes: Mutex<Vec<Notes>>,
}

impl Paraver {
    pub fn new(trace: Trace, progress: &Progress) -> Result<Self> {
        let survey = trace.survey_for(codes::MPI_OTHER, codes::FINALIZE, progress)?;
        if survey.states == 0 {
            // A damaged line is the better explanation, if there is one.
            let checked = trace.for_each(|_| ControlFlow::<()>::Continue(()));
            checked?;
            let why = "the trace has no states, so it does not say when its threads compute; \
                       use the trace as it was before filtering";
            return Err(Error::invalid(trace.path(), why));
        }
        let header = trace.header();
        let origin = cut::origin(&trace, &survey);
        if header.end <= origin.max(survey.first_time) {
            let why = "the header says that the trace ends before its first record";
            return Err(Error::invalid(trace.path(), why));
        }
        let (layout, numbering) = system::layout(&trace, &survey);
        let types = Types::find(trace.labels());
        Ok(Self {
            notes: Mutex::new(vec![Notes::default(); numbering.threads.len()]),
            accelerators: types.accelerators(trace.labels()),
            types,
            phases: Phases::find(&trace, &survey),
            origin,
            torn_until: cut::end_of_torn_collective(&trace, &survey),
            end: header.end.min(Ticks::MAX - 1),
            trace,
            survey,
            layout,
            numbering,
        })
    }

    fn regions(&self) -> Regions<'_> {
        Regions::new(self)
    }
}

impl Source for Paraver {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Result<Ticks> {
        Ok(self.origin)
    }

    fn read_into(
        &self,
        sinks: &mut [(LocationId, &mut dyn EventSink)],
        reading: &Reading,
    ) -> Result<()> {
        let locations = vec_of(sinks.iter().map(|(location, _)| *location));
        let wants_callers = sinks.iter().any(|(_, sink)| sink.wants_callers());
        let (mut feeds, mut supply) = feed::open(self, &locations, wants_callers);
        while supply.fill(0, reading)? {
            let each = feeds.iter_mut().zip(&mut *sinks);
            parallel::try_map(each, |(feed, (_, sink))| feed.push(*sink, reading))?;
        }
        Ok(())
    }

    fn feeds(&self, locations: &[LocationId], wants_callers: bool) -> Feeds<'_> {
        let (each, supply) = feed::open(self, locations, wants_callers);
        let supply = Some(supply);
        Feeds { each, supply }
    }

    fn sensors(&self, period: Period, reading: &Reading) -> Result<Vec<cube_io::SensorSum>> {
        self.sum_uncore(period, reading)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        self.irregularities(&self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
