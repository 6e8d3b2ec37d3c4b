//! One row for each message in a trace.

use std::path::Path;

use compile_once::{Order, vec_of};
use pop_trace::observe::{Message, Observer, observe};

use super::calls::{excerpt_of, has_rank, warnings_of};
use super::frame::{Frame, FrameColumn};
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::measurement::Loader;
use crate::query::Focus;

/// The messages that one location receives, as far as either end is on a rank of the focus.
struct Received<'a>(&'a Focus, Vec<Message>);

impl Observer for Received<'_> {
    fn message(&mut self, message: &Message) {
        if has_rank(self.0, message.send.rank) || has_rank(self.0, message.receive.rank) {
            self.1.push(message.clone());
        }
    }
}

impl Loader {
    /// Each [`Message`] from or to the ranks of the focus in an input's trace, in the order of sending.
    ///
    /// | Column | Holds |
    /// |---|---|
    /// | `sender`, `receiver` | their ranks in `MPI_COMM_WORLD` |
    /// | `send_location`, `receive_location` | their threads |
    /// | `communicator`, `tag`, `bytes` | the first is a number, or -1 where the trace does not tell |
    /// | `sent`, `received`, `duration` | seconds from the first event, and between the two |
    /// | `send_start`, `send_end`, `receive_start`, `receive_end` | the calls in which those lie |
    ///
    /// Under a [window](Self::window), a time outside it is NaN.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if the focus names call paths, or a rank that does not exist.
    pub fn messages(&self, input: impl AsRef<Path>, focus: &Focus) -> Result<Frame> {
        if !focus.has_all_paths() {
            return Err(
                ErrorKind::BadQuery.because("messages are chosen by rank and time, not by region")
            );
        }
        let (path, new) = (Input::only_trace(input)?, |_: &_| {
            Some(Received(focus, Vec::new()))
        });
        let found =
            (self.for_observing()).read_trace(&path, |trace, it| observe(trace, it, new))?;
        excerpt_of(&found.analysis.profile, &path, focus)?;
        let mut all = vec_of(found.locations.iter().flat_map(|it| &it.observer.1));
        all.order_by_key(|it| (it.send.time, it.send.location));

        let integers =
            |of: fn(&Message) -> i64| FrameColumn::Integers(vec_of(all.iter().map(|it| of(it))));
        // The scan moves a time outside the window to its edge.
        let ticks_per_second = found.ticks_per_second as f64;
        let edge =
            |seconds: f64| (seconds > 0.0).then(|| (seconds * ticks_per_second).round() as i64);
        let edges = (self.window.as_ref()).map_or([None; 2], |it| [it.start, it.end].map(edge));
        let ticks = |time: u64| match time.wrapping_sub(found.origin) as i64 {
            ticks if edges.contains(&Some(ticks)) => f64::NAN,
            ticks => ticks as f64,
        };
        let times = |of: &dyn Fn(&Message) -> f64| {
            FrameColumn::Reals(vec_of(all.iter().map(|it| of(it) / ticks_per_second)))
        };
        let seconds = |of: fn(&Message) -> u64| times(&|it| ticks(of(it)));
        let columns = [
            ("sender", integers(|it| it.send.rank.into())),
            ("receiver", integers(|it| it.receive.rank.into())),
            ("send_location", integers(|it| it.send.location.0.into())),
            (
                "receive_location",
                integers(|it| it.receive.location.0.into()),
            ),
            (
                "communicator",
                integers(|it| it.communicator.map_or(-1, |id| id as i64)),
            ),
            ("tag", integers(|it| it.tag.into())),
            ("bytes", integers(|it| it.bytes as i64)),
            ("sent", seconds(|it| it.send.time)),
            ("received", seconds(|it| it.receive.time)),
            (
                "duration",
                times(&|it| ticks(it.receive.time) - ticks(it.send.time)),
            ),
            ("send_start", seconds(|it| it.send.call.start)),
            ("send_end", seconds(|it| it.send.call.end)),
            ("receive_start", seconds(|it| it.receive.call.start)),
            ("receive_end", seconds(|it| it.receive.call.end)),
        ];
        Ok(Frame {
            warnings: warnings_of(&found),
            ..Frame::of(columns)
        })
    }
}
