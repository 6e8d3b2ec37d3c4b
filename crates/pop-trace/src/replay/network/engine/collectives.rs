//! Collectives. On the model network all members leave together; on the others, each waits only
//! for those that it takes data from.

use rustc_hash::FxHashMap;

use super::fabric::{Transfer, Waiters, all_buses};
use super::{Engine, Moment, ScenarioTimes, Waiter};
use crate::IdealNetwork;
use crate::replay::network::collective_cost::Extent;
use crate::replay::network::{Collective, ModelNetwork, Network, Recording};
use crate::scan::records::CollectiveRecord;
use crate::source::{Communicator, Operation, ProcessId};
use crate::store::NONE;
use crate::waits::plan::{Gathering, Rule};

/// The collectives under way, by communicator and instance.
#[derive(Debug, Default)]
pub(super) struct Collectives<const N: usize> {
    on_model: FxHashMap<(u32, u32), Assembly<N>>,
    by_data: FxHashMap<(u32, u32), Exchange>,
    extents: FxHashMap<u32, Extent>,
    sizes_count_copies: bool,
}

#[derive(Debug, Default)]
struct Assembly<const N: usize> {
    members: Vec<Waiter>,
    latest: ScenarioTimes<N>,
    /// The bytes sent and received that the cost follows from, and when and at which place their
    /// member came.
    sizes: [u64; 2],
    sized_by: (f64, u32),
}

#[derive(Debug, Default)]
struct Exchange {
    /// By case.
    predicted: Vec<Gathering>,
    measured: Gathering,
    /// By place.
    locations: Vec<u32>,
}

impl<const N: usize> Collectives<N> {
    pub fn new(recording: &Recording) -> Self {
        let definitions = recording.analysis.profile.definitions();

        Self {
            sizes_count_copies: definitions.is_traced_by_score_p(),
            ..Self::default()
        }
    }
}

impl<const N: usize> Engine<'_, N> {
    #[inline]
    pub(super) fn start_collectives(&mut self, id: u32) {
        let (recording, network) = (self.recording, self.network);
        let rules = match network {
            Network::Model(_) => IdealNetwork::Dimemas,
            _ => IdealNetwork::Replay,
        };
        let call = self.players[id as usize].visit.number;
        let is_due = |own: &CollectiveRecord| own.post <= call;
        while let Some(own) = self.players[id as usize].collectives.next_if(is_due) {
            let player = &mut self.players[id as usize];
            if let Some((rule, waits)) = Rule::of(&own, rules)
                && let Some(comm) = recording.comms.get(&own.comm)
                && let Some(place) = comm.place_of(ProcessId(player.script.process))
            {
                if waits {
                    player.expect(own.call);
                }
                let waiter = (id, if waits { own.call } else { NONE });
                match network {
                    Network::Model(model) => self.assemble(model, comm, place, waiter, &own),
                    _ => self.exchange(rule, comm, place, waiter, &own),
                }
            }
        }
    }

    fn assemble(
        &mut self,
        model: &ModelNetwork,
        comm: &Communicator,
        place: u32,
        waiter: Waiter,
        own: &CollectiveRecord,
    ) {
        let (key, start) = (
            (own.comm, own.instance),
            self.players[waiter.0 as usize].start(),
        );
        let collective = Collective::of(Operation::from_code(own.operation));
        let assembly = self.collectives.on_model.entry(key).or_default();
        assembly.members.push(waiter);
        assembly.latest = assembly.latest.max(start.predicted);
        // The last to come is the trace's, so that the cost does not jump with the parameters.
        let arrival = (start.measured, place);
        let gives_sizes = match collective.has_root() {
            true => place == own.root,
            false => arrival >= assembly.sized_by,
        };
        if gives_sizes {
            (assembly.sizes, assembly.sized_by) = ([own.sent, own.received], arrival);
        }
        let size = comm.members().len();
        if assembly.members.len() < size {
            return;
        }
        let assembly = self.collectives.on_model.remove(&key).unwrap_or_default();
        let mut sizes = assembly.sizes.map(|bytes| bytes as f64);
        if self.collectives.sizes_count_copies {
            sizes = collective.without_copies(sizes, size as f64);
        }
        let nodes = &self.fabric.nodes;
        let extent = self.collectives.extents.entry(own.comm);
        let extent = *extent.or_insert_with(|| extent_of(comm, nodes));
        let first_node = nodes[comm.members()[0].0 as usize];
        let seconds = |it: &ModelNetwork| it.collectives[collective].seconds(sizes, extent, it);
        let transfer = Transfer {
            route: match extent.nodes {
                _ if size == 1 => Default::default(),
                1 => all_buses(&model.within_node, Some(first_node)),
                _ => all_buses(&model.between_nodes, None),
            },
            ticks: self.ticks(waiter.0, seconds),
            waiters: Waiters::Many(assembly.members),
        };
        self.transfer(assembly.latest, transfer);
    }

    fn exchange(
        &mut self,
        rule: Rule,
        comm: &Communicator,
        place: u32,
        (id, call): Waiter,
        own: &CollectiveRecord,
    ) {
        let (key, size) = ((own.comm, own.instance), comm.members().len());
        let exchange = self.collectives.by_data.entry(key).or_default();
        if exchange.locations.is_empty() {
            exchange.locations.resize(size, NONE);
            exchange.predicted.resize_with(N, Gathering::default);
            exchange.predicted.iter_mut().for_each(|it| it.reset(size));
            exchange.measured.reset(size);
        }
        exchange.locations[place as usize] = id;
        // The bits of times that are not negative are in the order of the times. All gatherings
        // release the same calls in the same order.
        let (start, mut released) = (self.players[id as usize].start(), Vec::new());
        let arrival = (start.measured.to_bits(), call);
        (exchange.measured).arrive(comm, rule, place, arrival, |place, call, bits| {
            let moment = Moment {
                predicted: ScenarioTimes::ZERO,
                measured: f64::from_bits(bits),
            };
            released.push(((exchange.locations[place], call), moment));
        });
        for (case, gathering) in exchange.predicted.iter_mut().enumerate() {
            let arrival = (start.predicted.0[case].abs().to_bits(), call);
            let mut times = released.iter_mut().map(|it| &mut it.1.predicted.0[case]);
            gathering.arrive(comm, rule, place, arrival, |_, _, bits| {
                (times.next().into_iter()).for_each(|time| *time = f64::from_bits(bits));
            });
        }
        if exchange.measured.is_complete() {
            self.collectives.by_data.remove(&key);
        }
        (released.into_iter()).for_each(|(waiter, moment)| self.notify(waiter, moment));
    }
}

fn extent_of(comm: &Communicator, nodes: &[u32]) -> Extent {
    let mut members = FxHashMap::<u32, u32>::default();
    for member in comm.members() {
        *members.entry(nodes[member.0 as usize]).or_default() += 1;
    }
    Extent {
        nodes: members.len() as u32,
        most_on_a_node: members.into_values().max().unwrap_or(0),
    }
}
