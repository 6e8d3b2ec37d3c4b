//! What the metrics of memory say of a low IPC, and their findings, which have no time at stake.

use crate::advice::findings::remedies::remedy;
use crate::advice::findings::severities::Severities;
use crate::advice::findings::survey::Survey;
use crate::assessment::Assessment;
use crate::error::Result;
use crate::finding::{FindingKind, UntimedFinding};
use crate::model::{Key, Value};
use crate::query::Focus;
use crate::resources::{Heap, TrafficSource};
use crate::words::{bytes, percent};
use compile_once::{descending, vec_of};
use pop_feedback::numbers::decimal;

/// Streaming kernels reach little more than this share of a peak from the data sheet.
const SATURATED: f64 = 0.7;
/// With fewer accesses for each miss, half the doubles of a cache line go unused.
const FEW_ACCESSES: f64 = 4.0;
const MUCH_REMOTE: f64 = 0.25;
/// Fewer accesses to memory in a second take under a hundredth of it, wherever they go.
const NOTABLE_ACCESS_RATE: f64 = 1e5;
/// A leak is told from this share of the heaps' peaks, and this size.
const NOTABLE_LEAK: (f64, u64) = (0.1, 1 << 20);
/// A heap stands out from this multiple of the median, and this size.
const LARGE_HEAP: (u64, u64) = (2, 1 << 27);

/// Also tells a finding on low IPC what the values rule in and out.
pub(crate) fn find(
    survey: &Survey<'_>,
    severities: &mut Severities,
) -> Result<Vec<UntimedFinding>> {
    let (table, query) = (&survey.table, &survey.query);
    if query.focus.is_inverted {
        return Ok(Vec::new());
    }
    // Memory controllers know of no call paths, and a leak matters wherever it is.
    let lacks_bandwidth = table
        .metrics
        .value(Key::MemoryBandwidth)
        .and_then(Value::reason)
        .is_some();
    let needs_whole = lacks_bandwidth || !table.resources.heaps.is_empty();
    let mut all_paths = query.clone().focus(Focus::default());
    all_paths.focus.ranks.clone_from(&query.focus.ranks);
    let whole = (needs_whole && !query.focus.has_all_paths())
        .then(|| survey.measurement.assess(&all_paths));
    let whole = whole.transpose()?;
    let of_nodes = match &whole {
        Some(whole) if lacks_bandwidth => bandwidth(whole, "Over the whole run, a"),
        _ => bandwidth(table, "A"),
    };
    let mut found = Vec::new();
    for (sentence, finding) in [of_nodes, cache_lines(table), remote(table)]
        .into_iter()
        .flatten()
    {
        if let Some(low_ipc) = severities.0.get_mut(&FindingKind::LowIpc) {
            low_ipc.evidence.push(sentence.clone());
        }
        found.extend(finding.map(|it| UntimedFinding {
            evidence: vec![sentence],
            ..it
        }));
    }
    let heaps = &whole.as_ref().unwrap_or(table).resources.heaps;
    found.extend(leak(survey, heaps)?);
    found.extend(uneven_heaps(heaps));
    Ok(found)
}

/// What was measured, and the finding if that is poor.
type Judged = Option<(String, Option<UntimedFinding>)>;

fn finding(
    (kind, metric): (&'static str, Key),
    title: &str,
    explanation: &str,
    actions: &[&str],
    evidence: &str,
) -> UntimedFinding {
    UntimedFinding {
        kind,
        title: title.into(),
        explanation: explanation.into(),
        metric,
        evidence: Vec::new(),
        remedies: vec_of(actions.iter().map(|action| remedy(action, evidence))),
    }
}

fn bandwidth(run: &Assessment, start: &str) -> Judged {
    let rate = run.metrics.get(Key::MemoryBandwidth)?;
    let is_complete =
        run.resources.memory_traffic.as_ref()?.source == TrafficSource::MemoryControllers;
    let least = if is_complete { "" } else { "at least " };
    let moves = format!(
        "{start} node moves {least}{} to and from its memory",
        decimal(rate, "B/s")
    );
    let Some(share) = run.metrics.get(Key::MemoryBandwidthShare) else {
        return Some((format!("{moves}; the machine's peak was not given."), None));
    };
    let (peak, part) = (decimal(rate / share, "B/s"), percent(share));
    if share > 1.05 {
        let doubt = "so that peak is not this machine's";
        return Some((
            format!("{moves}, more than the given peak of {peak}, {doubt}."),
            None,
        ));
    }
    let found = finding(
        ("memory_bandwidth", Key::MemoryBandwidthShare),
        "Memory bandwidth is near the machine's peak",
        "The cores of a node share the way to its memory, and it is nearly full. More cores or faster \
         arithmetic will not help; only moving fewer bytes does.",
        &[
            "Block and fuse loops so that data is used again while it is in the cache, and use smaller \
             types where they suffice.",
            "Try fewer ranks or threads on each node, which may be as fast.",
        ],
        &format!("the nodes use {least}{part} of their peak bandwidth"),
    );
    let sentence = format!("{moves} on average, {part} of the peak of {peak}.");
    Some((sentence, (share >= SATURATED).then_some(found)))
}

fn cache_lines(run: &Assessment) -> Judged {
    let accesses = run.metrics.get(Key::AccessesPerL1Miss)?;
    let found = finding(
        ("cache_line_use", Key::AccessesPerL1Miss),
        "Few accesses for each cache line that is fetched",
        "Each miss fetches 64 bytes, which hold 8 doubles. Fewer accesses than that mean that strided or \
         scattered access leaves most of them unused, unless wide vector loads take several at once.",
        &[
            "Walk through arrays in the order in which they are stored. Keep the fields that a loop needs \
             in arrays of their own, and sort indirect indices.",
        ],
        &format!("one in {accesses:.1} accesses misses the first cache"),
    );
    let sentence =
        format!("The computation makes {accesses:.1} accesses to the L1 cache for each miss.");
    Some((sentence, (accesses < FEW_ACCESSES).then_some(found)))
}

fn remote(run: &Assessment) -> Judged {
    let share = run.metrics.get(Key::RemoteAccessShare)?;
    let found = finding(
        ("remote_memory", Key::RemoteAccessShare),
        "Data lies in the memory of another socket",
        "A page lies next to the core that first wrote it. Cores of another socket reach it later, and \
         through a narrower link.",
        &[
            "Pin ranks and threads, and initialise arrays in parallel with the schedule of the loops that \
             use them.",
            "Or run one rank on each NUMA node.",
        ],
        &format!("{} of the accesses to memory are remote", percent(share)),
    );
    let sentence = format!(
        "{} of the accesses to memory go to another NUMA node.",
        percent(share)
    );
    let is_poor = share >= MUCH_REMOTE && run.resources.access_rate >= Some(NOTABLE_ACCESS_RATE);
    Some((sentence, is_poor.then_some(found)))
}

fn leak(survey: &Survey<'_>, heaps: &[Heap]) -> Result<Option<UntimedFinding>> {
    let sum = |bytes: fn(&Heap) -> Option<u64>| {
        heaps.iter().filter_map(bytes).fold(0, u64::saturating_add)
    };
    let (leaked, peaks) = (sum(|it| it.leaked_bytes), sum(|it| it.heap_peak));
    let share = leaked as f64 / peaks as f64;
    let worst = heaps.iter().rev().max_by_key(|it| it.leaked_bytes);
    let is_notable = (NOTABLE_LEAK.0..f64::INFINITY).contains(&share) && leaked >= NOTABLE_LEAK.1;
    let Some(worst) = worst.filter(|_| is_notable) else {
        return Ok(None);
    };
    let mut found = finding(
        ("memory_leak", Key::LeakedBytes),
        &format!("{} of heap memory is never freed", bytes(leaked)),
        "That is harmless for arrays that are allocated once. What is lost in every step grows until a \
         long run has no memory left.",
        &[
            "Measure a longer run. If the leak grows with it, free the memory where it is last used.",
        ],
        &format!(
            "{} of the heaps' peaks is still allocated at the end",
            percent(share)
        ),
    );
    let (most, peak) = (
        worst.leaked_bytes.unwrap_or(0),
        worst.heap_peak.unwrap_or(0),
    );
    found.evidence.push(format!(
        "Over the whole run, rank {} leaks {}, of a peak of {}{}.",
        worst.rank,
        bytes(most),
        bytes(peak),
        if heaps.len() > 1 {
            "; no rank leaks more"
        } else {
            ""
        }
    ));
    let definitions = survey.definitions();
    if let Some(metric) = definitions.find_metric("bytes_leaked") {
        let by_path = survey.reducer.team_sums(metric, &survey.team)?;
        let paths = definitions
            .cnode_ids()
            .filter(|id| by_path[id.index()] > 0.0);
        if let Some(&id) = descending(paths, |id| by_path[id.index()]).first() {
            // `malloc` and `new` say less than their caller.
            let is_allocator = definitions.region_of(id).inferred_paradigm() == "memory";
            let place = definitions[id]
                .parent
                .filter(|_| is_allocator)
                .unwrap_or(id);
            let (size, place) = (bytes(by_path[id.index()] as u64), survey.label_at(place));
            (found.evidence).push(format!(
                "The largest part, {size}, is allocated in {place}."
            ));
        }
    }
    Ok(Some(found))
}

fn uneven_heaps(heaps: &[Heap]) -> Option<UntimedFinding> {
    let peaks = heaps.iter().filter_map(|it| Some((it.rank, it.heap_peak?)));
    let peaks = descending(peaks, |it| it.1 as f64);
    let (&(rank, most), &(_, median)) = (peaks.first()?, peaks.get(peaks.len() / 2)?);
    if most < LARGE_HEAP.1 || most / LARGE_HEAP.0 < median {
        return None;
    }
    let times = most as f64 / median as f64;
    let mut found = finding(
        ("uneven_heaps", Key::HeapPeak),
        &format!("Rank {rank} needs {times:.1} times the memory of the median rank"),
        "The largest heap decides how large a problem fits. It is often that of a rank that holds the \
         whole mesh, or gathers all results.",
        &["Spread what that rank holds alone, and let each rank read and write its own part."],
        &format!("the heap of rank {rank} stands out"),
    );
    let (most, median) = (bytes(most), bytes(median));
    (found.evidence).push(format!(
        "Over the whole run, its heap reaches {most}, and that of the median rank {median}."
    ));
    Some(found)
}
