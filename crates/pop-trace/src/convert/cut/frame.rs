//! Events that come in pairs.

use otf2_lite::{CommRef, Event, MeasurementMode};

/// An event that began something, and the one that would end it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub begin: Event<'static>,
    pub end: Event<'static>,
}

/// The frame that an event begins.
pub(super) fn begun(event: Event<'_>) -> Option<Frame> {
    use Event::*;
    let switch = |measurement_mode| MeasurementOnOff { measurement_mode };
    let (begin, end) = match event {
        Enter { region } => (Enter { region }, Leave { region }),
        ThreadFork {
            model,
            number_of_requested_threads,
        } => (
            ThreadFork {
                model,
                number_of_requested_threads,
            },
            ThreadJoin { model },
        ),
        OmpFork {
            number_of_requested_threads,
        } => (
            OmpFork {
                number_of_requested_threads,
            },
            OmpJoin,
        ),
        ThreadTeamBegin { thread_team } => (
            ThreadTeamBegin { thread_team },
            ThreadTeamEnd { thread_team },
        ),
        ThreadBegin {
            thread_contingent,
            sequence_count,
        } => (
            ThreadBegin {
                thread_contingent,
                sequence_count,
            },
            thread_end(thread_contingent),
        ),
        MeasurementOnOff { measurement_mode } if measurement_mode == MeasurementMode::OFF => {
            (switch(MeasurementMode::OFF), switch(MeasurementMode::ON))
        }
        ProgramBegin { program_name, .. } => (
            ProgramBegin {
                program_name,
                program_arguments: &[],
            },
            PROGRAM_END,
        ),
        _ => return None,
    };
    Some(Frame { begin, end })
}

const PROGRAM_END: Event = Event::ProgramEnd {
    exit_status: i64::MIN,
};

fn thread_end(thread_contingent: CommRef) -> Event<'static> {
    Event::ThreadEnd {
        thread_contingent,
        sequence_count: u64::MAX,
    }
}

/// The event as a frame's `end` would have it, if it ends anything.
pub(super) fn ending(event: Event<'_>) -> Option<Event<'_>> {
    use Event::*;
    Some(match event {
        ProgramEnd { .. } => PROGRAM_END,
        ThreadEnd {
            thread_contingent, ..
        } => thread_end(thread_contingent),
        Leave { .. } | ThreadJoin { .. } | OmpJoin | ThreadTeamEnd { .. } => event,
        MeasurementOnOff { measurement_mode } if measurement_mode == MeasurementMode::ON => event,
        _ => return None,
    })
}
