//! Seeds for the trace targets.

use std::collections::BTreeMap;
use std::fs;

use fuzz::trace::{FIRST, sample};
use otf2_lite::{Archive, Part};
use pop_trace::{ConvertOptions, Trace, TraceFormat, convert};

use crate::shapes::Shape;
use crate::{Result, Seed};

pub fn seeds() -> Result<Vec<Seed>> {
    let archive = sample().build()?;
    let parts = BTreeMap::from_iter(archive.to_parts()?);
    let (local, events) = (
        &parts[&Part::LocalDefinitions(FIRST)],
        &parts[&Part::Events(FIRST)],
    );
    let with_local = |events: &[u8]| [&[local.len() as u8][..], local, events].concat();
    let mut seeds = vec![
        ("otf2_anchor", parts[&Part::Anchor].clone()),
        ("otf2_definitions", parts[&Part::Definitions].clone()),
        ("otf2_events", with_local(events)),
        ("convert_round_trip", [&[15, 40][..], events].concat()),
        ("paraver", paraver(archive)?),
    ];
    for shape in Shape::ALL {
        // Short ones run faster, and only in long ones does a request grow old.
        for (flags, dozens) in [(0b1000, 25), (0b1000, 5), (0b1011, 5), (0b11100, 5)] {
            seeds.push(("analysis", [&[flags], &shape.program(dozens)[..]].concat()));
        }
        let archive = fuzz::program::trace(&shape.program(0)).build()?;
        let parts = BTreeMap::from_iter(archive.to_parts()?);
        let events = &parts[&Part::Events(FIRST)][..];
        seeds.push(("otf2_events", with_local(events)));
        seeds.push(("convert_round_trip", [&[0, 0], events].concat()));
        seeds.push(("paraver", paraver(archive)?));
    }
    // Long enough for several rounds.
    let long = fuzz::program::trace(&Shape::Regions.program(4));
    seeds.push(("paraver", paraver(long.build()?)?));
    Ok(seeds)
}

fn paraver(archive: Archive) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (trace, prv) = (Trace::from_otf2(archive)?, folder.path().join("seed.prv"));
    convert(
        &trace,
        &prv,
        TraceFormat::Paraver,
        &ConvertOptions::default(),
    )?;
    let files = ["prv", "pcf", "row"].map(|extension| fs::read(prv.with_extension(extension)));
    Ok(files
        .into_iter()
        .collect::<std::io::Result<Vec<_>>>()?
        .join(&0))
}
