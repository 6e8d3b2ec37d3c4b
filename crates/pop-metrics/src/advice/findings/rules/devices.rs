//! Which of the hosts' time in an accelerator's calls is waiting for kernels, and which a fault.
//!
//! ```text
//! host      | allocate, fill |<-------------- synchronise -------------->|
//! device 0                   |######### kernel #########|
//! device 1                                              |#### kernel ####|
//!           | other_runtime  |        no fault          |  idle_devices  |
//! ```

use compile_once::{SortedMap, vec_of};
use cube_io::CnodeId;

use crate::advice::findings::lost_time::{Cause, LossPart, LostTime};
use crate::advice::findings::severities::Severities;
use crate::advice::findings::survey::Survey;
use crate::error::Result;
use crate::finding::FindingKind;
use crate::query::Focus;
use crate::reduce::Part;
use crate::words::{counted, time};

/// Devices run in turn if their host waits for this share of their kernel times added up.
const IN_TURN: f64 = 0.9;

/// What a call of an accelerator's runtime is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::advice::findings) enum Purpose {
    Waiting,
    Copying,
    /// A directive that keeps the data of host and device alike.
    Mapping,
    Allocating,
    Filling,
    Launching,
    Other,
}

impl Survey<'_> {
    /// `None` if it is no call of an accelerator's runtime. No producer records more than names.
    pub(in crate::advice::findings) fn purpose(&self, id: CnodeId) -> Option<Purpose> {
        use Purpose::*;
        const WORDS: &[(Purpose, &[&str])] = &[
            (
                Waiting,
                &["synchronize", "wait", "finish", "query", "offloading flush"],
            ),
            (Filling, &["memset", "fillbuffer"]),
            (
                Allocating,
                &["alloc", "free", "createbuffer", "hostregister"],
            ),
            (Copying, &["cpy", "copy", "upload", "download", "buffer"]),
            (Mapping, &["update", "map", "data"]),
            (Launching, &["launch", "ndrange"]),
            // Without `nowait`, such a construct lasts as long as its kernel.
            (Waiting, &["omp target"]),
        ];
        self.class(id).is_offload().then(|| {
            let name = self.name(id).split('@').next().unwrap_or_default();
            let name = name.to_ascii_lowercase();
            let fits = |word: &&str| name.contains(word);
            let found = WORDS.iter().find(|(_, words)| words.iter().any(fits));
            found.map_or(Other, |&(purpose, _)| purpose)
        })
    }
}

/// The mean over the processes of what their devices do in the whole run.
#[derive(Default)]
struct Load {
    devices: f64,
    /// The kernel time of the busiest device, and of all added up.
    longest: f64,
    summed: f64,
    /// The least time for which a device copies during the focus, and runs no kernel.
    copying: Option<f64>,
}

/// Takes the waiting for kernels out of the loss of the runtimes' calls, and returns it.
pub(crate) fn find(
    survey: &Survey<'_>,
    lost_time: &mut LostTime,
    severities: &mut Severities,
) -> Result<f64> {
    let calls = survey.paths.iter();
    let calls = vec_of(calls.filter_map(|&id| Some((id, survey.purpose(id)?))));
    if calls.is_empty() {
        return Ok(0.0);
    }
    let load = Load::of(survey)?;
    if load.longest <= 0.0 {
        let loss = severities.of(FindingKind::OtherRuntime);
        loss.evidence.push(
            "No kernel was recorded, so this includes any waiting for devices that compute.".into(),
        );
        loss.advise(
            "Record the kernels too, to see whether the devices are busy meanwhile.",
            "the measurement holds only the hosts' calls",
        );
        return Ok(0.0);
    }
    let time_in = |wanted: &dyn Fn(Purpose) -> bool| -> f64 {
        let calls = calls.iter().filter(|(_, purpose)| wanted(*purpose));
        let costs = calls.map(|&(id, _)| &survey[id]);
        costs.map(|it| it.per_thread + it.thread_excess).sum()
    };
    let waiting = time_in(&|it| it == Purpose::Waiting);
    let copying = time_in(&|it| it == Purpose::Copying);
    let others = time_in(&|it| !matches!(it, Purpose::Waiting | Purpose::Copying));

    // A blocking copy first waits for the kernels before it. Other calls wait only for a full queue,
    // and then cost no more than the devices idle.
    let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
    let blocked = (copying - load.copying.unwrap_or(0.0)).max(0.0);
    // Only the devices' times of copies show that a copy waits as surely as a synchronisation does.
    let surely_waiting = waiting + load.copying.map_or(0.0, |_| blocked);
    let in_waits = waiting * share(load.longest, surely_waiting).min(1.0);
    let in_copies = blocked.min(load.longest - in_waits).max(0.0);
    let whole_runtime = survey.table.focus_share.map(|share| survey.runtime / share);
    let idle = (whole_runtime.unwrap_or(survey.runtime) - load.longest).max(0.0);
    let in_others = (others - idle).clamp(0.0, (load.longest - in_waits - in_copies).max(0.0));
    let in_turn = match waiting >= IN_TURN * load.summed {
        true => (waiting.min(load.summed) - load.longest).max(0.0),
        false => 0.0,
    };

    let (mut busy, mut moved) = (0.0, Vec::new());
    for (part, cause) in &mut lost_time.attributed {
        let purpose = cause.path.and_then(|id| survey.purpose(id));
        let (for_kernels, for_turns) = match purpose {
            Some(_) if cause.kind != FindingKind::OtherRuntime => continue,
            Some(Purpose::Waiting) => (share(in_waits, waiting), share(in_turn, waiting)),
            Some(Purpose::Copying) => (share(in_copies, copying), 0.0),
            Some(_) => (share(in_others, others), 0.0),
            None => continue,
        };
        let piece = |kind, share: f64| (*part, Cause::new(kind, cause.path, share * cause.seconds));
        moved.push(piece(FindingKind::IdleDevices, for_turns));
        match part {
            // Kernels that take longer on one rank keep the others waiting like any other work.
            LossPart::LoadBalance => moved.push(piece(FindingKind::LoadImbalance, for_kernels)),
            _ => busy += for_kernels * cause.seconds,
        }
        cause.seconds *= (1.0 - for_kernels - for_turns).max(0.0);
    }
    lost_time.attributed.extend(moved);

    let all = waiting + copying + others;
    let for_kernels = in_waits + in_copies + in_others + in_turn;
    if for_kernels >= 0.01 * all {
        severities.of(FindingKind::OtherRuntime).evidence.push(format!(
            "{} spends {} in all calls of the accelerator's runtime. Up to {} of that is waiting \
             for kernels, and is not counted here.",
            survey.a_rank(),
            time(all),
            time(for_kernels)
        ));
    }
    let loss = severities.of(FindingKind::IdleDevices);
    loss.evidence.push(format!(
        "{} waits {} for its {}. The busiest computes for only {}, and all of them added up for {}.",
        survey.a_rank(),
        time(waiting),
        counted(load.devices, "device"),
        time(load.longest),
        time(load.summed)
    ));
    loss.advise(
        "Start the kernels on all devices before waiting for the first, or give each device a \
         thread or a rank of its own.",
        "the host waits as long as the devices' kernels take one after the other",
    );
    Ok(busy)
}

impl Load {
    fn of(survey: &Survey<'_>) -> Result<Self> {
        let devices = survey.measurement.devices()?.devices;
        let mut by_rank = SortedMap::<_, Self>::new();
        for device in &devices {
            let kernels = device.kernel_time.unwrap_or(device.summed_kernel_time);
            // A device of no known rank can only be the one process's.
            let only = survey.team.processes.first().map(|process| process.rank);
            let only = only.filter(|_| device.ranks.is_empty() && survey.processes() == 1.0);
            for rank in device.ranks.iter().copied().chain(only) {
                let load = by_rank.entry(rank).or_default();
                load.devices += f64::from(u8::from(kernels > 0.0));
                load.longest = load.longest.max(kernels);
                load.summed += kernels;
                let copying = load.copying.into_iter().chain(device.copy_time);
                load.copying = copying.reduce(f64::max);
            }
        }
        let mean = |part: fn(&Self) -> f64| {
            let processes = survey.team.processes.iter();
            let weighted =
                processes.filter_map(|p| Some(p.threads as f64 * part(by_rank.get(&p.rank)?)));
            weighted.sum::<f64>() / survey.threads()
        };
        let reducer = survey.reducer;
        let mut outside = reducer.select(&Focus::default())?;
        outside.retain(|term| !survey.contains(term.cnode));
        let outside = reducer.time_sums(&outside)?;
        let outside = outside.total(&survey.team, &[Part::Offload]);
        Ok(Self {
            devices: mean(|load| load.devices),
            longest: mean(|load| load.longest),
            summed: mean(|load| load.summed),
            copying: (by_rank.values().all(|load| load.copying.is_some())).then(|| {
                (mean(|load| load.copying.unwrap_or(0.0)) - outside / survey.processes()).max(0.0)
            }),
        })
    }
}
