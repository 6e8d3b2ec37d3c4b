//! The machine that a run is judged by.

use std::path::PathBuf;

use clap::Args;
use pop_metrics::Machine;

#[derive(Args)]
pub(crate) struct MachineOption {
    /// A TOML file with the machine's latencies and peak memory bandwidth, or milan, genoa or
    /// sapphire-rapids [default: the latencies of Sandy Bridge at 2.7 GHz, and no peak]
    #[arg(id = "machine", long, value_name = "FILE|NAME")]
    pub path: Option<PathBuf>,
}

impl MachineOption {
    pub fn machine(&self) -> pop_metrics::Result<Machine> {
        (self.path.as_ref()).map_or_else(|| Ok(Machine::default()), Machine::open)
    }
}
