//! Hands a location's events to a callback: the common ones from a lane, the others one by one.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::bytes::TIMESTAMP_BYTES;
use super::lane::decode_one_of;
use super::{EventReader, Lane};
use crate::wire::{ENTER, LEAVE};
use crate::{Event, RegionRef, Result};

/// Takes events from [`EventReader::visit`].
///
/// Each common kind of event has a call of its own, so in methods marked `#[inline(always)]` a
/// `match` on the event is resolved at compile time.
pub trait Visitor {
    /// Takes the next event.
    fn event(&mut self, time: u64, event: Event<'_>);

    /// May take an enter together with the leave that directly follows it, which is faster. Such
    /// pairs are most of a typical trace. After `false`, both go to [`event`](Self::event), as do
    /// the pairs that the reader does not offer.
    #[inline(always)]
    fn leaf(&mut self, _enter: u64, _leave: u64, _region: RegionRef) -> bool {
        false
    }
}

impl EventReader {
    /// Calls `visit` with the time and contents of each remaining event. This is the fast way.
    ///
    /// Returns what `visit` breaks with, or `None` at the end. After a break, another call goes
    /// on with the next event. Each common kind of event has a call of its own, so a small closure
    /// marked `#[inline(always)]` has its `match` on the event resolved at compile time.
    #[inline]
    pub fn for_each<B>(
        &mut self,
        mut visit: impl FnMut(u64, Event<'_>) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        loop {
            let mut flow = ControlFlow::Continue(());
            self.lend(|lane| visit_lane(lane, &mut visit, &mut flow));
            if let ControlFlow::Break(value) = flow {
                return Ok(Some(value));
            }
            let Some(record) = self.next_record()? else {
                return Ok(None);
            };
            if let ControlFlow::Break(value) = visit(record.time, record.event) {
                return Ok(Some(value));
            }
        }
    }

    /// Hands `visitor` the events in about the next `bytes` bytes. It always moves on, and returns
    /// `false` once there are no more.
    #[inline(always)]
    pub fn visit<V: Visitor>(&mut self, bytes: usize, visitor: &mut V) -> Result<bool> {
        let end = self.bytes_read().saturating_add(bytes.max(1) as u64);
        loop {
            self.lend_within(
                end.saturating_sub(self.bytes_read()) as usize,
                #[inline(always)]
                |mut lane| {
                    let ControlFlow::<Infallible>::Continue(()) = lane.visit(
                        visitor,
                        #[inline(always)]
                        |visitor, time, event| {
                            visitor.event(time, event);
                            ControlFlow::Continue(())
                        },
                        #[inline(always)]
                        |visitor, lane| {
                            if lane.may_be_at_leaf() {
                                *lane = offer_leaves(*lane, visitor);
                            }
                            ControlFlow::Continue(())
                        },
                    );
                    lane
                },
            );
            if self.bytes_read() >= end {
                return Ok(true);
            }
            let Some(record) = self.next_record()? else {
                return Ok(false);
            };
            visitor.event(record.time, record.event);
            if self.bytes_read() >= end {
                return Ok(true);
            }
        }
    }
}

impl Lane<'_> {
    /// Visits all that the lane has. `after_leave` may take some itself.
    #[inline(always)]
    fn visit<V, B>(
        &mut self,
        visitor: &mut V,
        visit: impl Fn(&mut V, u64, Event<'_>) -> ControlFlow<B>,
        after_leave: impl Fn(&mut V, &mut Self) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        while self.advance() {
            let time = self.time();
            if let Some(key) = self.take_region(ENTER) {
                visit(
                    visitor,
                    time,
                    Event::Enter {
                        region: self.region(key),
                    },
                )?;
            } else if let Some(key) = self.take_region(LEAVE) {
                visit(
                    visitor,
                    time,
                    Event::Leave {
                        region: self.region(key),
                    },
                )?;
                after_leave(visitor, self)?;
            } else {
                // MPI's sends, receives, requests and collectives, and the teams of threads.
                match decode_one_of!(
                    self,
                    [14 15 16 17 18 19 22 23 53 54 55 56],
                    guesses_sizes: false,
                    |event| visit(visitor, time, event)
                ) {
                    Some(flow) => flow?,
                    None => break,
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits the enters that their leaves follow, and those, as long as there are any.
    #[inline(always)]
    fn visit_leaves<B>(
        &mut self,
        visit: &mut impl FnMut(u64, Event<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let (before, mut flow) = (*self, ControlFlow::Continue(()));
        self.take_leaves(
            #[inline(always)]
            |key, enter, leave| {
                let region = before.region(key);
                flow = match visit(enter, Event::Enter { region }) {
                    ControlFlow::Break(value) => ControlFlow::Break((value, enter, &[ENTER][..])),
                    _ => visit(leave, Event::Leave { region })
                        .map_break(|value| (value, leave, &[ENTER, LEAVE][..])),
                };
                flow.is_continue()
            },
        );
        flow.map_break(|(value, time, visited)| {
            for &id in visited {
                self.rest = &self.rest[TIMESTAMP_BYTES..];
                self.take_region(id);
            }
            self.time = time;
            value
        })
    }
}

/// This and the next are functions of their own, so that each loop has the registers to itself.
#[inline(never)]
fn visit_lane<'a, B>(
    before: Lane<'a>,
    visit: &mut impl FnMut(u64, Event<'_>) -> ControlFlow<B>,
    flow: &mut ControlFlow<B>,
) -> Lane<'a> {
    let mut lane = before;
    *flow = lane.visit(
        visit,
        #[inline(always)]
        |visit, time, event| visit(time, event),
        #[inline(always)]
        |visit, lane| lane.visit_leaves(visit),
    );
    lane
}

#[inline(never)]
fn offer_leaves<'a>(before: Lane<'a>, visitor: &mut impl Visitor) -> Lane<'a> {
    let mut lane = before;
    lane.take_leaves(
        #[inline(always)]
        |key, enter, leave| visitor.leaf(enter, leave, before.region(key)),
    );
    lane
}
