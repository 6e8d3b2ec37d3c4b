//! The events of each process that must come before or after events of others.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::latency::Channel;
use crate::run::Run;
use crate::scan::Process;
use crate::scan::records::CollectiveRecord;
use crate::source::{CommId, Operation, Ticks};
use crate::store::{Log, NONE, Store};
use crate::waits::pairs::{for_each_pair, post_envelopes};
use crate::waits::plan::Rule;
use crate::{IdealNetwork, Result};

/// Those of all threads of a process, in order of time.
pub(super) type Points = Log<Point>;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub time: Ticks,
    /// How much later it is to be.
    pub shift: Ticks,
    /// The latest that it may become: the corrected time of the first that depends on it.
    pub limit: Ticks,
    /// A sender's location and send, or a communicator and instance.
    pub key: [u32; 2],
    /// Orders the points of one instant.
    call: u32,
    root: u32,
    kind: u8,
    operation: u8,
    /// Whether the end of this collective needs others to have begun.
    depends: u8,
    padding: [u8; 5],
}

/// In the order in which they come within one call.
#[derive(Clone, Copy, Debug)]
pub(super) enum PointKind {
    Send,
    Begin,
    Receive,
    End,
}

impl Point {
    fn new(kind: PointKind, time: Ticks, call: u32, key: [u32; 2]) -> Self {
        Self {
            time,
            key,
            call,
            kind: kind as u8,
            ..Self::zeroed()
        }
    }

    pub fn kind(&self) -> PointKind {
        use PointKind::*;
        [Send, Begin, Receive, End][usize::from(self.kind)]
    }

    /// The rule of its collective, and whether this member waits under it.
    pub fn rule(&self) -> Option<(Rule, bool)> {
        let own = CollectiveRecord {
            root: self.root,
            operation: self.operation,
            depends: self.depends,
            ..CollectiveRecord::zeroed()
        };
        Rule::of(&own, IdealNetwork::Replay)
    }
}

/// Matches the messages and collectives of a run, and returns the points of each process, and the
/// channels between processes.
pub(super) fn find(run: &mut Run, store: &Store) -> Result<(Vec<Points>, Vec<Channel>)> {
    let envelopes = post_envelopes(&mut run.processes, &run.settings, &run.exchange)?;
    let (messages, channels): (Vec<_>, Vec<_>) = (run.processes.par_iter_mut().zip(envelopes))
        .map(|(process, envelopes)| {
            let mut points = sends_of(process, store);
            let (to, mut channels) = (process.id.0 as usize, BTreeMap::new());
            for_each_pair(process, envelopes, store, |_, receive, sent| {
                let (kind, key) = (PointKind::Receive, [sent.location, sent.send]);
                points.push(Point::new(kind, receive.time, receive.call, key));
                let own = Channel {
                    from: receive.peer as usize,
                    to,
                    quickest: i128::from(receive.time) - i128::from(sent.time),
                    longest: receive.time.saturating_sub(receive.entered),
                };
                let channel = channels.entry(own.from).or_insert(own);
                channel.quickest = channel.quickest.min(own.quickest);
                channel.longest = channel.longest.max(own.longest);
            });
            points.park();
            channels.remove(&to);
            (points, channels.into_values().collect::<Vec<_>>())
        })
        .unzip();
    run.match_and_replay()?;
    let layout = run.settings.layout;
    let all = |(process, messages): (&Process, Points)| {
        let collectives = (process.threads.iter()).flat_map(|it| it.records.collectives.iter());
        let collectives = collectives
            .filter(|own| own.instance != NONE)
            .flat_map(|own| {
                let place = layout
                    .comm(CommId(own.comm))
                    .and_then(|comm| comm.place_of(process.id));
                ends_of(own, place == Some(own.root))
            });
        let mut sorted: Vec<_> = (messages.iter().chain(collectives)).collect();
        sorted.sort_by_key(|point| (point.time, point.call, point.kind));
        drop(messages);
        let mut points = Points::new(store);
        sorted.into_iter().for_each(|point| _ = points.push(point));
        points.park();
        points
    };
    let points = run.processes.par_iter().zip(messages).map(all).collect();
    Ok((points, channels.concat()))
}

fn sends_of(process: &Process, store: &Store) -> Points {
    let mut points = Points::new(store);
    for thread in &process.threads {
        for (index, send) in thread.records.sends.indexed() {
            let key = [thread.severities.location.0, index];
            points.push(Point::new(PointKind::Send, send.time, send.call, key));
        }
    }
    points
}

fn ends_of(own: CollectiveRecord, is_root: bool) -> [Point; 2] {
    use Operation::*;
    // The analysis also lets a member depend on those that it seems to have waited for. With wrong
    // clocks, only what the operation itself demands can be trusted.
    let depends = match Operation::from_code(own.operation) {
        Barrier | CreateHandle | Init | Finalize => true,
        AlltoallIrregular | Fence | Other => false,
        Gather | Reduce => own.received > 0 && is_root,
        _ => own.received > 0 && own.depends == 1,
    };
    let point = |kind, time, call| Point {
        root: own.root,
        operation: own.operation,
        depends: depends.into(),
        ..Point::new(kind, time, call, [own.comm, own.instance])
    };
    [
        point(PointKind::Begin, own.begin, own.post),
        point(PointKind::End, own.end, own.call),
    ]
}
