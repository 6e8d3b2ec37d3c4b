//! Whether all messages and collectives have their partners, without pairing them.
//!
//! A send adds a hash of its channel to a sum, and a receive takes that off. The first member of a
//! collective adds what all others take off. So the sum over all processes is zero if no record is
//! lost.

use std::hash::BuildHasher;

use crate::scan::Frontier;
use crate::scan::records::{CollectiveRecord, Records};
use crate::source::{CommId, Layout, Operation, ProcessId};
use crate::store::{NONE, Pending};

/// One process's part of that sum.
#[derive(Default)]
pub(crate) struct Balance {
    pub sum: u64,
    /// By communicator: the number of its collectives so far.
    instances: Pending<u32>,
}

impl Balance {
    /// Takes the records of one of its threads between two frontiers.
    #[inline(never)]
    pub fn add(
        &mut self,
        records: &mut Records,
        [from, to]: [&Frontier; 2],
        process: ProcessId,
        layout: &Layout,
    ) {
        let mut sum = self.sum;
        records.sends.for_each_in(from.sends..to.sends, |_, send| {
            if send.peer != NONE {
                sum = sum.wrapping_add(hash([process.0, send.peer, send.comm, send.tag]));
            }
        });
        (records.receives).for_each_in(from.receives..to.receives, |_, receive| {
            sum = sum.wrapping_sub(hash([receive.peer, process.0, receive.comm, receive.tag]));
        });
        (records.collectives).for_each_in(from.collectives..to.collectives, |_, own| {
            if own.call != NONE {
                let instance = self.instances.entry(own.comm.into());
                *instance += 1;
                let hash = hash([NONE, *instance, own.comm, own.operation.into()]);
                sum = sum.wrapping_add(hash.wrapping_mul(weight(own, process, layout)));
            }
        });
        self.sum = sum;
    }
}

/// Those of a collective's members add up to zero, unless it lacks its root.
#[inline(always)]
fn weight(own: &CollectiveRecord, process: ProcessId, layout: &Layout) -> u64 {
    let Some(comm) = layout.comm(CommId(own.comm)) else {
        return 1;
    };
    // On an inter-communicator, the others of the root's group do not name it.
    let lacks_root = Operation::from_code(own.operation).has_root()
        && comm.place_of(ProcessId(own.root)).is_none()
        && comm.first_group.is_none();
    match comm.members() {
        [] => 0,
        _ if lacks_root || comm.place_of(process).is_none() => 1 << 32,
        [first, others @ ..] if *first == process => others.len() as u64,
        _ => 1_u64.wrapping_neg(),
    }
}

/// Unlike the hash of an integer, that of bytes is not linear, so differences do not cancel.
#[inline(always)]
fn hash(words: [u32; 4]) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(bytemuck::cast::<_, [u8; 16]>(words))
}
