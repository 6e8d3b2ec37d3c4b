//! Tells observers the messages that their locations receive.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use compile_once::{parallel, vec_of};
use cube_io::{LocationId, Progress};

use super::Observer;
use crate::Result;
use crate::run::Run;
use crate::scan::records::Signal;
use crate::waits::pairs::{for_each_pair, post_envelopes};

/// A point-to-point message with both its ends, paired as MPI pairs them.
///
/// One that lacks an end is left out, and counted in the analysis's diagnostics. Under a window,
/// those remain that are on their way at some time inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Where and when it is sent.
    pub send: MessageEnd,
    /// Where and when its receive completes.
    pub receive: MessageEnd,
    /// Its size.
    pub bytes: u64,
    /// Its tag.
    pub tag: u32,
    /// Its place in [`Observation::communicators`](super::Observation::communicators). A Paraver
    /// trace does not tell.
    pub communicator: Option<usize>,
}

/// One end of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageEnd {
    /// The thread.
    pub location: LocationId,
    /// The rank of its process.
    pub rank: u32,
    /// The time of the event.
    pub time: u64,
    /// The ticks of the visit in which it lies, such as an `MPI_Isend` or an `MPI_Wait`.
    pub call: Range<u64>,
}

/// `observers` are by location. The run must have kept its records.
pub(super) fn tell<O: Observer>(
    run: &mut Run,
    mut observers: &mut [Option<O>],
    communicators: usize,
    progress: &Progress,
) -> Result<()> {
    let (settings, processes) = (&run.settings, &mut run.processes);
    let envelopes = post_envelopes(processes, settings, &run.exchange)?;
    let by_process = vec_of(
        (processes.iter()).filter_map(|process| observers.split_off_mut(..process.threads.len())),
    );
    let (done, total, window) = (AtomicU64::new(0), processes.len(), settings.window.inside());
    let all = processes.iter_mut().zip(envelopes).zip(by_process);
    parallel::try_map(all, |((process, envelopes), observers)| {
        let done = done.fetch_add(1, Ordering::Relaxed);
        progress.report("pairing messages", done, total as u64)?;
        let (rank, first) = (process.id.0, process.threads[0].severities.location.0);
        for_each_pair(process, envelopes, &settings.store, |thread, own, sent| {
            let location = thread.severities.location;
            if let Some(observer) = &mut observers[(location.0 - first) as usize]
                && Signal::of(own.tag).is_none()
                && (sent.time < window.end && own.time >= window.start)
            {
                let communicator = own.comm as usize;
                observer.message(&Message {
                    send: MessageEnd {
                        location: LocationId(sent.location),
                        rank: own.peer,
                        time: sent.time,
                        call: sent.enter..sent.leave,
                    },
                    receive: MessageEnd {
                        location,
                        rank,
                        time: own.time,
                        call: own.entered..thread.records.calls.at(own.call).leave,
                    },
                    bytes: sent.bytes,
                    tag: own.tag,
                    communicator: Some(communicator).filter(|&it| it < communicators),
                });
            }
        });
        settings.store.check()
    })?;
    Ok(())
}
