//! Point-to-point messages. On the model network:
//!
//! ```text
//! sender     [ latency ]======================
//! network               [ queue | size / bandwidth ]
//! receiver      [ latency | wait                    ]====
//! ```

use super::fabric::{Transfer, Waiters};
use super::{Engine, Moment, ScenarioTimes, Waiter};
use crate::replay::network::script::{Incoming, Outgoing, Protocol};
use crate::replay::network::{Level, ModelNetwork, Network};
use crate::store::NONE;

/// The side of a rendezvous that came first.
#[derive(Debug)]
pub(super) enum Handshake<const N: usize> {
    Posted(ScenarioTimes<N>),
    Offered(Offer<N>),
}

#[derive(Debug)]
pub(super) struct Offer<const N: usize> {
    time: ScenarioTimes<N>,
    transfer: Transfer<ScenarioTimes<N>>,
    /// The sender's call, if it blocks.
    sender: Option<Waiter>,
}

fn level(model: &ModelNetwork, is_within_node: bool) -> &Level {
    match is_within_node {
        true => &model.within_node,
        false => &model.between_nodes,
    }
}

impl<const N: usize> Engine<'_, N> {
    /// Starts the sends and posts the receives of a call.
    #[inline(never)]
    pub(super) fn start_messages(&mut self, id: u32) {
        let player = &self.players[id as usize];
        let (network, call, start) = (self.network, player.visit.number, player.start());
        let waits_if = match network {
            Network::Measured => Protocol::RENDEZVOUS | Protocol::WAITED,
            _ => Protocol::RENDEZVOUS,
        };
        while matches!(network, Network::Measured)
            && let Some(own) = (self.players[id as usize].progress).next_if(|it| it.call <= call)
        {
            match own.waiter {
                [NONE, _] => _ = self.players[id as usize].expect(call),
                waiter => self.notify(waiter.into(), start),
            }
        }
        let sends_before = self.players[id as usize].sends.taken;
        while let Some(send) = (self.players[id as usize].sends).next_if(|it| it.call <= call) {
            if send.probe != NONE {
                self.notify((send.receiver, send.probe), start);
            }
            match network {
                _ if send.receiver == NONE => {}
                Network::Model(model) => self.send_on(model, id, &send),
                _ => {
                    if send.protocol.has(waits_if) {
                        self.players[id as usize].expect(send.done);
                    }
                    self.notify((send.receiver, send.target), start);
                }
            }
        }
        let player = &mut self.players[id as usize];
        let has_sends = player.sends.taken > sends_before;
        if player.probes.next_if(|&it| it == call).is_some() {
            player.expect(call);
        }
        while let Some(own) = (self.players[id as usize].receives).next_if(|it| it.post <= call) {
            if let Network::Model(model) = network {
                self.post_on(model, id, &own, has_sends);
                continue;
            }
            self.players[id as usize].expect(own.call);
            if own.protocol.has(waits_if) {
                self.notify((own.sender, own.done), start);
            }
        }
    }

    fn ranks_of(&self, locations: [u32; 2]) -> [u32; 2] {
        locations.map(|location| self.players[location as usize].script.process)
    }

    fn send_on(&mut self, model: &ModelNetwork, id: u32, send: &Outgoing) {
        let ranks = self.ranks_of([id, send.receiver]);
        let is_near = self.fabric.share_a_node(ranks);
        let latency = self.ticks(id, |model| level(model, is_near).latency);
        let player = &mut self.players[id as usize];
        player.overhead += latency;
        let mut offer = Offer {
            time: player.clock + player.overhead,
            transfer: Transfer {
                route: self.fabric.route(level(model, is_near), ranks),
                ticks: self.ticks(id, |it| send.bytes as f64 / level(it, is_near).bandwidth),
                waiters: Waiters::One((send.receiver, send.target)),
            },
            sender: None,
        };
        if send.bytes < model.eager_limit {
            return self.transfer(offer.time, offer.transfer);
        }
        let player = &mut self.players[id as usize];
        if send.protocol.has(Protocol::BLOCKS) {
            player.expect(send.done);
            offer.sender = Some((id, send.done));
        }
        let key = (id, player.sends.taken - 1);
        self.shake_hands(key, Handshake::Offered(offer));
    }

    fn post_on(&mut self, model: &ModelNetwork, id: u32, own: &Incoming, has_sends: bool) {
        let is_near = self.fabric.share_a_node(self.ranks_of([own.sender, id]));
        let latency = self.ticks(id, |model| level(model, is_near).latency);
        self.players[id as usize].expect(own.call).overhead += latency;
        if own.bytes >= model.eager_limit {
            // MPI_Recv posts after its latency; MPI_Irecv and MPI_Sendrecv do so at once.
            let is_plain = own.call == own.post && !has_sends;
            let clock = self.players[id as usize].clock;
            let time = if is_plain { clock + latency } else { clock };
            self.shake_hands((own.sender, own.send), Handshake::Posted(time));
        }
    }

    fn shake_hands(&mut self, key: (u32, u32), own: Handshake<N>) {
        use Handshake::*;
        match (self.handshakes.remove(&key), own) {
            (Some(Posted(posted)), Offered(offer)) | (Some(Offered(offer)), Posted(posted)) => {
                let time = posted.max(offer.time);
                if let Some(sender) = offer.sender {
                    self.notify(sender, Moment::at(time));
                }
                self.transfer(time, offer.transfer);
            }
            (_, own) => _ = self.handshakes.insert(key, own),
        }
    }

    /// Starts a transfer at `time`, or as soon after it as its route is free.
    #[inline]
    pub(super) fn transfer(
        &mut self,
        time: ScenarioTimes<N>,
        transfer: Transfer<ScenarioTimes<N>>,
    ) {
        if transfer.route.is_free() {
            let arrival = Moment::at(time + transfer.ticks);
            (transfer.waiters).for_each(|waiter| self.notify(waiter, arrival));
        } else {
            let transfer = Transfer {
                route: transfer.route,
                ticks: transfer.ticks.first(),
                waiters: transfer.waiters,
            };
            self.fabric.request(time.first(), transfer);
        }
    }
}
