//! Prints the longest MPI call and the slowest message of each rank of an OTF2 or Paraver trace.
//!
//! ```sh
//! cargo run --release -p pop-trace --example longest -- TRACE
//! ```

use cube_io::RegionClass;
use pop_trace::observe::{CallPath, Message, Observer, Visit, observe};
use pop_trace::{Options, Trace};

#[derive(Default)]
struct Longest {
    /// Its ticks, its start and its call path.
    call: Option<(u64, u64, CallPath)>,
    /// Its ticks, its sender and its bytes.
    message: Option<(u64, u32, u64)>,
}

impl Observer for Longest {
    fn visit(&mut self, visit: &Visit) {
        let call = (
            visit.ticks.end - visit.ticks.start,
            visit.ticks.start,
            visit.path,
        );
        if Some(call) > self.call && matches!(visit.region.class(), RegionClass::Mpi(_)) {
            self.call = Some(call);
        }
    }

    fn message(&mut self, message: &Message) {
        let ticks = message.receive.time.saturating_sub(message.send.time);
        self.message = (self.message).max(Some((ticks, message.send.rank, message.bytes)));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trace = Trace::open(std::env::args_os().nth(1).ok_or("name a trace")?)?;
    let found = observe(&trace, &Options::default(), |location| {
        (location.thread == 0).then(Longest::default)
    })?;

    let definitions = found.analysis.profile.definitions();
    let seconds = |ticks: u64| ticks as f64 / found.ticks_per_second as f64;
    for master in &found.locations {
        println!("rank {}", master.location.rank);
        if let Some((ticks, start, path)) = master.observer.call
            && let Some(cnode) = master.cnode(path)
        {
            let name = |id| &definitions.region_of(id).name;
            let caller = definitions[cnode].parent.map_or("the top", |it| name(it));
            let (length, at) = (seconds(ticks), seconds(start - found.origin));
            println!(
                "  {} in {caller} takes {length:.6} s, from {at:.6} s",
                name(cnode)
            );
        }
        if let Some((ticks, sender, bytes)) = master.observer.message {
            println!(
                "  {bytes} bytes from rank {sender} take {:.6} s",
                seconds(ticks)
            );
        }
    }
    Ok(())
}
