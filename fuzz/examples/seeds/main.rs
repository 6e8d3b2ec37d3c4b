//! Writes first inputs for every target into `fuzz/corpus`, with our own writers.

mod cube;
mod shapes;
mod trace;

use std::fs;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A target's name, and an input for it.
type Seed = (&'static str, Vec<u8>);

fn main() -> Result<()> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let seeds = cube::seeds()?.into_iter().chain(trace::seeds()?);
    for (number, (target, bytes)) in seeds.enumerate() {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(format!("seed-{number}")), bytes)?;
    }
    Ok(())
}
