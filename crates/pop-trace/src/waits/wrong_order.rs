//! Late senders that were needless: a message sent earlier was received later.

use crate::scan::{Metric, NodeId, Severities};
use crate::source::Ticks;

/// As in scout.
const REMEMBERED: usize = 100;
const SLACK: usize = 28;

/// A wait for a late sender.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Instance {
    pub ticks: Ticks,
    pub sent: Ticks,
    pub sender: u32,
    pub node: NodeId,
    pub has_data: bool,
}

/// A location's latest late senders.
#[derive(Debug, Default)]
pub(super) struct Recent {
    /// Each has a time that none up to it was sent after. All but the last `REMEMBERED` are
    /// forgotten, and are dropped in bulk.
    instances: Vec<(Instance, Ticks)>,
    /// That time of the last.
    latest: Ticks,
}

impl Recent {
    #[inline(always)]
    pub fn remember(&mut self, instance: &Instance) {
        if self.instances.len() == REMEMBERED + SLACK {
            self.drop_forgotten();
        }
        self.latest = self.latest.max(instance.sent);
        self.instances.push((*instance, self.latest));
    }

    #[inline(never)]
    fn drop_forgotten(&mut self) {
        (self.instances).drain(..self.instances.len().saturating_sub(REMEMBERED));
    }

    /// Books those that were sent after a message which is received only now.
    #[inline(always)]
    pub fn check(&mut self, sent: Ticks, sender: u32, severities: &mut Severities) {
        if self.latest > sent {
            self.book_later(sent, sender, severities);
        }
    }

    #[inline(never)]
    fn book_later(&mut self, sent: Ticks, sender: u32, severities: &mut Severities) {
        self.drop_forgotten();
        let remembered = self.instances.iter().rev();
        let suspects = remembered.take_while(|it| it.1 > sent).count();
        let start = self.instances.len() - suspects;
        let mut kept = start;
        for index in start..self.instances.len() {
            let late = self.instances[index].0;
            if late.sent <= sent {
                self.instances[kept] = (late, sent);
                kept += 1;
                continue;
            }
            let source = match late.sender == sender {
                true => Metric::WrongOrderSame,
                false => Metric::WrongOrderDifferent,
            };
            let count = match late.has_data {
                true => Metric::WrongOrders,
                false => Metric::EmptyWrongOrders,
            };
            severities.add(Metric::WrongOrder, late.node, late.ticks);
            severities.add(source, late.node, late.ticks);
            severities.add(count, late.node, 1);
        }
        self.instances.truncate(kept);
        self.latest = sent;
    }
}
