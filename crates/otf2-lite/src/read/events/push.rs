//! The fast way through a location: common events are decoded straight from the window.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::bytes::{LOOKAHEAD, decode, leaf_at, may_be_leaf, region_at, split_time};
use super::{EventReader, State};
use crate::read::Translation;
use crate::read::clock::Step;
use crate::wire::{ENTER, LEAVE};
use crate::{Event, MappingType, RegionRef, Result};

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
            let flow = self.visit_common_events(
                usize::MAX,
                &mut visit,
                #[inline(always)]
                |visit, time, event| visit(time, event),
                None::<fn(&mut _, _, _, _) -> _>,
            );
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

    /// Hands `visitor` the events in about the next `bytes` bytes, and at least one. Returns
    /// `false` once there are no more.
    #[inline(always)]
    pub fn visit<V: Visitor>(&mut self, bytes: usize, visitor: &mut V) -> Result<bool> {
        let end = self.bytes_read().saturating_add(bytes.max(1) as u64);
        loop {
            let ControlFlow::<Infallible>::Continue(()) = self.visit_common_events(
                end.saturating_sub(self.bytes_read()) as usize,
                visitor,
                #[inline(always)]
                |visitor, time, event| {
                    visitor.event(time, event);
                    ControlFlow::Continue(())
                },
                Some(
                    #[inline(always)]
                    |visitor: &mut V, enter, leave, region| visitor.leaf(enter, leave, region),
                ),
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

    /// Stops before the first record that needs the general path, which also reports all faults.
    #[inline(always)]
    fn visit_common_events<V, B>(
        &mut self,
        bytes: usize,
        visitor: &mut V,
        visit: impl Fn(&mut V, u64, Event<'_>) -> ControlFlow<B>,
        leaf: Option<impl Fn(&mut V, u64, u64, RegionRef) -> bool>,
    ) -> ControlFlow<B> {
        let (State::After(skip), false) = (self.state, self.stream.big_endian) else {
            return ControlFlow::Continue(());
        };
        let (window, translation) = (&self.stream.unread()[skip..], &self.translation);
        let window = &window[..window.len().min(bytes.saturating_add(LOOKAHEAD - 1))];
        let (mut rest, mut step, mut time) = (window, self.step, self.time);
        let mut flow = ControlFlow::Continue(());
        while let Some(bytes) = rest.first_chunk() {
            let (local, start, record) = split_time(bytes);
            if let Some(local) = local {
                time = step.correct(local, &translation.clock);
            }
            // With a constant for the usual sizes of a region's id, the processor runs ahead to the
            // next record without waiting for the size byte.
            macro_rules! usual_region {
                ($size:literal) => {{
                    if let Some(leaf) = &leaf
                        && record[0] == ENTER
                        && may_be_leaf(record, $size)
                    {
                        let run = Run {
                            window: rest,
                            time,
                            step,
                            translation,
                        };
                        if let (length @ 1.., last) = run.offer::<$size, _>(visitor, leaf) {
                            (rest, time) = (&rest[length..], last);
                            continue;
                        }
                    }
                    region_at(record, $size)
                }};
            }
            macro_rules! visit_records {
                ($($id:literal)*) => {
                    match record[0] {
                        $($id => match decode::<$id>(record, translation) {
                            Some((event, length)) => {
                                rest = &rest[start + length..];
                                visit(visitor, time, event)
                            }
                            None => break,
                        },)*
                        _ => break,
                    }
                };
            }
            let visited = if record[0] | (ENTER ^ LEAVE) == LEAVE {
                let (local, length) = match record[1] {
                    1 => usual_region!(1),
                    2 => usual_region!(2),
                    size @ 0..=4 => region_at(record, size.into()),
                    _ => break,
                };
                rest = &rest[start + length..];
                let region = global_region(local, translation);
                match record[0] {
                    ENTER => visit(visitor, time, Event::Enter { region }),
                    _ => visit(visitor, time, Event::Leave { region }),
                }
            } else {
                // MPI's sends, receives, requests and collectives, and the teams of threads.
                visit_records!(14 15 16 17 18 19 22 23 53 54 55 56)
            };
            if visited.is_break() {
                flow = visited;
                break;
            }
        }
        self.state = State::After(skip + window.len() - rest.len());
        (self.step, self.time) = (step, time);
        flow
    }
}

/// Leaves, one after the other, at the start of a window.
struct Run<'a> {
    window: &'a [u8],
    /// Of the previous event.
    time: u64,
    step: Step,
    translation: &'a Translation,
}

impl Run<'_> {
    /// Offers those whose ids have this size. Returns their length, and the time after them.
    ///
    /// As a function of its own, this loop has the processor's registers to itself.
    #[inline(never)]
    fn offer<const SIZE: usize, V>(
        self,
        visitor: &mut V,
        take: &impl Fn(&mut V, u64, u64, RegionRef) -> bool,
    ) -> (usize, u64) {
        let Self {
            window,
            mut time,
            step,
            translation,
        } = self;
        let mut rest = window;
        while let Some(bytes) = rest.first_chunk()
            && let (local, start, record) = split_time(bytes)
            && let Some(enter) = local.map_or(Some(time), |local| step.apply(local))
            && let Some(leaf) = leaf_at(record, SIZE)
            && let Some(leave) = step.apply(leaf.leave)
            && take(
                visitor,
                enter,
                leave,
                global_region(leaf.region, translation),
            )
        {
            (rest, time) = (&rest[start + leaf.length..], leave);
        }
        (window.len() - rest.len(), time)
    }
}

#[inline(always)]
fn global_region(local: u64, translation: &Translation) -> RegionRef {
    RegionRef(translation.global_id(MappingType::REGION, local) as u32)
}
