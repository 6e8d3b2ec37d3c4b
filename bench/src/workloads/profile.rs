//! A Score-P profile of 2,001 call paths on 512 ranks of 8 threads, with four metrics: 263 MB.

use std::path::Path;

use anyhow::Result;
use cube_io::{Cnode, DataType, Metric, MetricKind, ProfileBuilder, Region};

use super::{Totals, hash};

const RANKS: u32 = 512;
const THREADS: u32 = 8;
const PHASES: u32 = 200;

/// Profiles share their call tree and visits; the seed changes times and counters.
pub fn profile(path: &Path, seed: u64) -> Result<Totals> {
    let mut builder = ProfileBuilder::new();
    let visits = builder.add_metric(Metric::new("visits", DataType::Uint64, "occ"));
    let inclusive = [
        ("time", DataType::Double, "sec", 1.0),
        ("PAPI_TOT_INS", DataType::Uint64, "#", 3.1e9),
        ("PAPI_TOT_CYC", DataType::Uint64, "#", 2.4e9),
    ]
    .map(|(name, data_type, unit, per_second)| {
        let metric = Metric::new(name, data_type, unit).with_kind(MetricKind::Inclusive);
        (builder.add_metric_given_exclusive(metric), per_second)
    });
    for rank in 0..RANKS {
        builder.add_process(rank, THREADS);
    }
    let (mut elapsed, mut useful) = (vec![0.0; (RANKS * THREADS) as usize], 0.0);
    let mut add = |name: &str, paradigm, role, parent| {
        let region = Region::new(name, paradigm, role);
        let is_useful = region.class().is_useful();
        let known = builder
            .definitions()
            .regions
            .iter()
            .position(|known| *known == region);
        let region = known.map_or_else(
            || builder.add_region(region),
            |id| cube_io::RegionId(id as u32),
        );
        let cnode = builder.add_cnode(Cnode::new(region, parent));
        let on_workers = name.starts_with("!$omp") || name.starts_with("kernel");
        let time = |location: u32| {
            let weight = if location.is_multiple_of(THREADS) {
                1.2
            } else {
                f64::from(u8::from(on_workers))
            };
            weight
                * (5e-3 + 5e-9 * (hash(seed, cnode.0.into(), location.into()) % 1_000_000) as f64)
        };
        let times: Vec<_> = (0..RANKS * THREADS).map(time).collect();
        builder.set_row(
            visits,
            cnode,
            times
                .iter()
                .map(|&time| u64::from(time > 0.0) * 100)
                .collect(),
        );
        for (metric, per_second) in inclusive {
            builder.set_row(
                metric,
                cnode,
                times.iter().map(|time| time * per_second).collect(),
            );
        }
        elapsed
            .iter_mut()
            .zip(&times)
            .for_each(|(sum, time)| *sum += time);
        useful += if is_useful { times.iter().sum() } else { 0.0 };
        Some(cnode)
    };
    let main = add("main", "compiler", "function", None);
    for line in 0..PHASES {
        let phase = add(&format!("phase_{line}"), "compiler", "function", main);
        let parallel = add(
            &format!("!$omp parallel @a.c:{line}"),
            "openmp",
            "parallel",
            phase,
        );
        for kernel in 0..6 {
            add(
                &format!("kernel_{kernel}"),
                "compiler",
                "function",
                parallel,
            );
        }
        add(
            &format!("!$omp implicit barrier @a.c:{line}"),
            "openmp",
            "implicit barrier",
            parallel,
        );
        add("MPI_Allreduce", "mpi", "all2all", phase);
    }
    builder.build()?.write(path)?;
    let runtime = elapsed.into_iter().fold(0.0, f64::max);
    let totals = [("runtime", runtime), ("useful_time", useful)];
    Ok(totals.map(|(key, value)| (key.into(), [value, 0.0])).into())
}
