//! PerfExpert's formulas: event counts times latencies, per instruction.
//!
//! Each category is a sum of parts. It assumes that no latency overlaps with another, so it is an
//! upper bound, and the categories do not add up to the overall value.

use std::collections::BTreeMap;

use compile_once::vec_of;

use super::{Category, Machine};

pub(super) const INSTRUCTIONS: &str = "PAPI_TOT_INS";
pub(super) const CYCLES: &str = "PAPI_TOT_CYC";
const L3: [&str; 2] = ["PAPI_L3_TCA", "PAPI_L3_TCM"];

/// The counts of a section by counter.
pub(super) type Counts = BTreeMap<String, f64>;

/// Counters to add, or with a leading `-` to subtract. With a leading `=` it counts cycles itself.
type Sum = &'static [&'static str];

/// One term of a category.
pub(super) struct Part {
    pub category: Category,
    pub name: &'static str,
    /// The ways to count its events, the best first.
    ways: &'static [Sum],
    latency: fn(&Machine) -> f64,
    /// Whether it belongs to the formula with the level 3 counters, or to that without.
    with_l3: Option<bool>,
}

const fn part(
    category: Category,
    name: &'static str,
    latency: fn(&Machine) -> f64,
    ways: &'static [Sum],
) -> Part {
    Part {
        category,
        name,
        ways,
        latency,
        with_l3: None,
    }
}

const fn when_l3(with_l3: bool, part: Part) -> Part {
    Part {
        with_l3: Some(with_l3),
        ..part
    }
}

#[rustfmt::skip]
const PARTS: &[Part] = {
    use Category::*;
    &[
        part(Overall, "cycles", |_| 1.0, &[&[CYCLES]]),
        part(DataAccesses, "l1", |m| m.l1_data, &[&["PAPI_L1_DCA"], &["PAPI_LD_INS"]]),
        part(DataAccesses, "l2", |m| m.l2, &[&["PAPI_L2_DCA"], &["PAPI_L2_TCA", "-PAPI_L2_ICA"]]),
        when_l3(true, part(DataAccesses, "l3", |m| m.l3, &[&["PAPI_L3_TCA", "-PAPI_L3_TCM"]])),
        when_l3(true, part(DataAccesses, "memory", |m| m.memory, &[&["PAPI_L3_TCM"]])),
        when_l3(false, part(DataAccesses, "memory", |m| m.memory,
            &[&["PAPI_L2_DCM"], &["PAPI_L2_TCM", "-PAPI_L2_ICM"]])),
        part(InstructionAccesses, "l1", |m| m.l1_instruction, &[&["PAPI_L1_ICA"]]),
        part(InstructionAccesses, "l2", |m| m.l2, &[&["PAPI_L2_ICA"], &["PAPI_L2_TCA", "-PAPI_L2_DCA"]]),
        part(InstructionAccesses, "memory", |m| m.memory,
            &[&["PAPI_L2_ICM"], &["PAPI_L2_TCM", "-PAPI_L2_DCM"]]),
        part(DataTlb, "misses", |m| m.tlb, &[&["PAPI_TLB_DM"], &["=DTLB_LOAD_MISSES:WALK_DURATION"]]),
        part(InstructionTlb, "misses", |m| m.tlb, &[&["PAPI_TLB_IM"], &["=ITLB_MISSES:WALK_DURATION"]]),
        part(Branches, "executed", |m| m.branch, &[&["PAPI_BR_INS"], &["branches"], &["branch-instructions"]]),
        part(Branches, "mispredicted", |m| m.branch_miss, &[&["PAPI_BR_MSP"], &["branch-misses"]]),
        part(FloatingPoint, "fast", |m| m.floating_point, &[&["PAPI_FAD_INS", "PAPI_FML_INS"]]),
        part(FloatingPoint, "slow", |m| m.slow_floating_point, &[&["PAPI_FDV_INS"], &["=ARITH:FPU_DIV_ACTIVE"]]),
    ]
};

const FLOATING_POINT_MIX: &[Sum] = &[
    &["PAPI_FAD_INS", "PAPI_FML_INS", "PAPI_FDV_INS"],
    &["PAPI_FP_INS"],
];
const DATA_MIX: &[Sum] = &[&["PAPI_L1_DCA"], &["PAPI_LD_INS"]];

fn counter(term: &'static str) -> &'static str {
    term.trim_start_matches(['-', '='])
}

/// Every counter that a formula can use.
pub(super) fn known_counters() -> impl Iterator<Item = &'static str> {
    let ways = PARTS
        .iter()
        .flat_map(|it| it.ways)
        .chain(FLOATING_POINT_MIX);
    ways.flat_map(|way| way.iter().copied().map(counter))
}

/// The first way whose counters are all there, with its sum.
fn events(ways: &'static [Sum], counts: &Counts) -> Option<(Sum, f64)> {
    ways.iter().find_map(|&way| {
        let signed = |&term: &&'static str| {
            let sign = if term.starts_with('-') { -1.0 } else { 1.0 };
            Some(sign * counts.get(counter(term))?)
        };
        // Counts from different runs can make a small difference negative.
        Some((way, way.iter().map(signed).sum::<Option<f64>>()?.max(0.0)))
    })
}

/// The parts of a category, by the formula that the counters allow.
pub(super) fn parts(
    category: Category,
    counts: &Counts,
) -> impl Iterator<Item = &'static Part> + Clone + use<> {
    let has_l3 = L3.iter().all(|&name| counts.contains_key(name));
    let applies = move |part: &&Part| part.with_l3.is_none_or(|with| with == has_l3);
    let own = PARTS.iter().filter(move |part| part.category == category);
    own.filter(applies)
}

fn instructions(counts: &Counts) -> Option<f64> {
    counts.get(INSTRUCTIONS).copied().filter(|&it| it > 0.0)
}

impl Part {
    pub fn per_instruction(&self, counts: &Counts, machine: &Machine) -> Option<f64> {
        let (way, events) = events(self.ways, counts)?;
        let latency = match way[0].starts_with('=') {
            true => 1.0,
            false => (self.latency)(machine),
        };
        // No instruction runs without a cycle: the counter did not work.
        let is_stuck = self.category == Category::Overall && events == 0.0;
        Some(events * latency / instructions(counts)?).filter(|_| !is_stuck)
    }
}

/// The counters that a category lacks, besides the instructions.
pub(super) fn missing(category: Category, counts: &Counts) -> Vec<&'static str> {
    let lacking = parts(category, counts).filter(|part| events(part.ways, counts).is_none());
    let names = lacking.flat_map(|part| part.ways[0].iter().copied().map(counter));
    vec_of(names.filter(|&name| !counts.contains_key(name)))
}

/// The counters to measure so that a category is available, and as sharp as it can be.
pub(super) fn wanted(category: Category, counts: &Counts) -> Vec<&'static str> {
    let mut names = missing(category, counts);
    if category == Category::DataAccesses && !names.is_empty() {
        names.extend(L3.iter().filter(|&&name| !counts.contains_key(name)));
    }
    names
}

/// The shares of floating-point instructions and of data accesses among all instructions.
pub(super) fn instruction_mix(counts: &Counts) -> [Option<f64>; 2] {
    [FLOATING_POINT_MIX, DATA_MIX].map(|ways| Some(events(ways, counts)?.1 / instructions(counts)?))
}
