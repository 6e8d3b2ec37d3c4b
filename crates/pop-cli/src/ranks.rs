//! Running under `mpiexec`: rank 0 is the program, and the other ranks help it with traces.

use std::process::ExitCode;

use mpi::collective::CommunicatorCollectives;
use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::{Communicator, SimpleCommunicator};
use mpi::{Count, Threading};
use pop_trace::{Cluster, Ranks};

/// Set by the launchers of Open MPI, of MPICH and its relatives, and by PMIx.
const LAUNCH_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"];

/// Runs `lead` on rank 0, or without MPI if no launcher started this process. The other ranks
/// `prepare` and then serve.
pub(crate) fn run(
    lead: impl FnOnce(Option<Ranks>) -> ExitCode,
    prepare: impl FnOnce(),
) -> ExitCode {
    let is_launched = LAUNCH_VARIABLES
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let start = || mpi::initialize_with_threading(Threading::Serialized);
    let Some((universe, threading)) = is_launched.then(start).flatten() else {
        return lead(None);
    };
    // Unwinding would wait in MPI_Finalize for ranks that wait for this one.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    let world = World {
        rank: universe.world().rank() as usize,
        size: universe.world().size() as usize,
    };
    match (
        world.rank,
        threading >= Threading::Serialized && world.size > 1,
    ) {
        (0, can_share) => return lead(can_share.then(|| Ranks::lead(world))),
        (_, false) => {}
        (_, true) => {
            prepare();
            pop_trace::serve(&world);
        }
    }
    ExitCode::SUCCESS
}

struct World {
    rank: usize,
    size: usize,
}

impl Cluster for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let world = SimpleCommunicator::world();
        let longest = outgoing.iter().map(Vec::len).max().unwrap_or(0) as u64;
        let headers = Vec::from_iter(outgoing.iter().flat_map(|it| [it.len() as u64, longest]));
        let mut announced = vec![0_u64; headers.len()];
        world.all_to_all_into(&headers[..], &mut announced[..]);
        let lengths = Vec::from_iter(announced.chunks(2).map(|header| header[0] as usize));
        let longest = announced.chunks(2).map(|it| it[1]).max().unwrap_or(0);

        // MPI counts in 32 bits, so long messages go in pieces.
        let piece = Count::MAX as usize / self.size;
        let mut incoming = vec![Vec::new(); self.size];
        for start in (0..longest as usize).step_by(piece) {
            let part = |length: usize| length.min(start)..length.min(start + piece);
            let parts = Vec::from_iter(outgoing.iter().map(|bytes| &bytes[part(bytes.len())]));
            let (sent_counts, sent_offsets) = partition(parts.iter().map(|part| part.len()));
            let (counts, offsets) = partition(lengths.iter().map(|&length| part(length).len()));
            let mut received = vec![0_u8; counts.iter().sum::<Count>() as usize];
            world.all_to_all_varcount_into(
                &Partition::new(&parts.concat()[..], sent_counts, sent_offsets),
                &mut PartitionMut::new(&mut received[..], &counts[..], &offsets[..]),
            );
            for (bytes, (&count, &offset)) in incoming.iter_mut().zip(counts.iter().zip(&offsets)) {
                bytes.extend_from_slice(&received[offset as usize..][..count as usize]);
            }
        }
        incoming
    }
}

/// The counts and offsets of parts that lie one after another.
fn partition(lengths: impl Iterator<Item = usize>) -> (Vec<Count>, Vec<Count>) {
    let mut end = 0;
    let place = |length| {
        end += length as Count;
        (length as Count, end - length as Count)
    };
    lengths.map(place).unzip()
}
