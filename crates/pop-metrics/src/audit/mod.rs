//! The content of a POP performance audit, as plain data.
//!
//! [`Audit::open`] compares all runs, and looks into the largest one in detail.
//!
//! ```no_run
//! use pop_metrics::audit::{Audit, AuditOptions};
//! use pop_metrics::{Loader, Query};
//!
//! let (query, options) = (Query::default(), AuditOptions::default());
//! let audit = Audit::open(&["run_8", "run_16"], &Loader::default(), &query, &options)?;
//! match audit.regions[0].balance.get() {
//!     Ok(balance) => println!("rank {} has most work", balance.across_ranks.busiest),
//!     Err(reason) => println!("{reason}"),
//! }
//! # Ok::<(), pop_metrics::Error>(())
//! ```

mod background;
mod balance;
mod call_tree;
mod communication;
mod efficiency;
mod inside;
mod load;
mod over_time;
mod part;
mod region;
mod sensitivity;
mod serial;
mod spread;
mod timeline;
mod traced;
mod traffic;
mod view;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;

pub use background::Background;
pub use balance::{Balance, RankLoad, RegionBalance};
pub use call_tree::CallTreeNode;
pub use communication::{Communication, CriticalStep, Delay, MpiUse};
pub use efficiency::RawTimes;
pub use inside::Inside;
pub use over_time::{Bursts, LoadOverTime};
pub use part::Part;
pub use region::RegionAudit;
pub use sensitivity::Sensitivity;
pub use serial::{CacheMisses, HotRegion, Serial};
pub use spread::{Shape, Spread};
pub use timeline::{Activities, Activity};
pub use traffic::{SizeClass, Traffic};
pub use view::Code;

pub use crate::query::FocusName;

use crate::SCHEMA;
use crate::advice::findings;
use crate::advice::lcpi::Machine;
use crate::error::Result;
use crate::measurement::Loader;
use crate::query::{Focus, Query};
use crate::series::main_phase::MainPhase;
use crate::series::{Series, SeriesOptions};
use load::Runs;
use part::no_trace;
use traced::Traced;
use view::View;

/// How often [`Audit::open`] reports how far it is, once the runs are loaded.
const STEPS: u64 = 6;

/// An audit of one program. It serialises as the output of `pop-cli audit -o audit.json`.
///
/// Lists by run are in the order of the series, and details are those of its last run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The version of the serialised form.
    pub schema: u32,
    /// Each run as its files describe it.
    pub runs: Vec<Background>,
    /// The metrics of the runs from start to end.
    pub whole: Series,
    /// The call paths that hold the time.
    pub call_tree: Vec<CallTreeNode>,
    /// What the threads did over time.
    pub timeline: Part<Activities>,
    /// The region of interest that was found, if none was given.
    pub main_phase: Option<MainPhase>,
    /// Each region of interest. There is at least one.
    pub regions: Vec<RegionAudit>,
    /// How much the runtime depends on the network.
    pub sensitivity: Part<Sensitivity>,
    /// Phases, folding, devices and tasks.
    pub inside: Inside,
}

/// What an audit needs to know beyond its runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AuditOptions {
    /// How the runs relate to each other, and to a baseline.
    pub series: SeriesOptions,
    /// The latencies behind LCPI, and the peak bandwidth of memory.
    pub machine: Machine,
    /// Saves time where one figure is wanted: the parts of other topics are then unavailable, and
    /// so are root causes and the gains of findings.
    pub only: Option<Topic>,
}

/// What takes work of its own in an audit of traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// What a profile tells, such as efficiencies and the load of ranks. Every audit has this.
    Profile,
    /// The timeline, the lengths of computations, and the traffic between ranks.
    Timeline,
    /// [`Audit::sensitivity`].
    Network,
    /// Phases and folding.
    Phases,
    /// Tasks.
    Tasks,
}

const NOT_ASKED: &str = "it was not asked for";

impl AuditOptions {
    fn covers(&self, topic: Topic) -> bool {
        self.only.is_none_or(|only| only == topic)
    }
}

impl Audit {
    /// Loads and audits runs of one program. Each region of `query` is audited on its own, and
    /// without any the main phase is.
    ///
    /// # Errors
    ///
    /// As for [`Loader::open`] and [`Series::new`]. What an input cannot support is no error, but
    /// an unavailable [`Part`].
    pub fn open(
        paths: &[impl AsRef<Path> + Sync],
        loader: &Loader,
        query: &Query,
        options: &AuditOptions,
    ) -> Result<Self> {
        let query = &query.clone().machine(&options.machine);
        let (runs, traces) = Runs::load(paths, loader, options)?;
        let steps = AtomicU64::new(0);
        let step = || {
            loader
                .progress
                .report("auditing", steps.fetch_add(1, Relaxed), STEPS)
        };
        step()?;
        let mut everything = query.clone().focus(Focus::default());
        everything.focus.ranks.clone_from(&query.focus.ranks);
        let whole = Series::new(&runs.measurements, &everything, &runs.options)?;

        let replayer = match runs.largest().input().traces.first() {
            None => Part::unavailable(no_trace(runs.largest().reducer())),
            Some(_) if !options.covers(Topic::Network) => Part::unavailable(NOT_ASKED),
            Some(trace) => Part::of(traces.replayer.unwrap_or_else(|| loader.replayer(trace)))?,
        };
        let look_closer = || -> Result<_> {
            step()?;
            let (main_phase, mut regions) = regions_of_interest(&runs, query, options)?;
            step()?;
            let mut measured = None;
            for region in &mut regions {
                let (Ok(replayer), None) = (replayer.get(), options.only) else {
                    break;
                };
                // Without a replay the findings stand as they are, ranked by the time at stake.
                let findings = region.findings.largest_mut();
                let replayed = Part::of(findings.replay_what_ifs(runs.largest(), replayer))?;
                measured = measured.or(replayed.get().ok().copied().flatten());
            }
            Ok((main_phase, regions, measured))
        };
        let sweep = || replayer.get().map(|it| (it, Sensitivity::sweep(it)));
        let survey = || {
            let cluster = |(run, cluster): (usize, load::Clusters)| Ok((run, cluster()?));
            let phases = traces.phases.into_iter().map(cluster).collect();
            let outline = runs.outline.as_ref();
            (
                phases,
                outline.map(|it| Activities::of(&Traced::new(it, &everything.focus)?)),
            )
        };
        let (closer, (sweep, (phases, timeline))) =
            rayon::join(look_closer, || rayon::join(sweep, survey));
        let (main_phase, regions, measured) = closer?;
        step()?;
        let sensitivity = match sweep {
            Ok((replayer, sweep)) => Part::of(Sensitivity::of(replayer, measured, sweep))?,
            Err(reason) => Part::unavailable(reason),
        };
        // Tasks take another pass, which needs the recording's memory.
        drop(replayer);
        step()?;
        let inside = Inside::of(&runs, phases, loader, options)?;
        let timeline = Part::or(timeline.transpose()?, runs.no_outline());
        step()?;
        Ok(Self {
            schema: SCHEMA,
            inside,
            runs: (runs.measurements.iter().zip(&whole.runs))
                .map(|(measurement, run)| Background::of(measurement, &run.label))
                .collect::<Result<_>>()?,
            whole,
            call_tree: call_tree::call_tree(&View::new(runs.largest(), &everything.focus)?)?,
            timeline,
            main_phase,
            regions,
            sensitivity,
        })
    }
}

/// The regions of `query`, or else the main phase.
fn regions_of_interest(
    runs: &Runs,
    query: &Query,
    options: &AuditOptions,
) -> Result<(Option<MainPhase>, Vec<RegionAudit>)> {
    if query.focus.regions.is_empty() {
        let decision = runs.options.decision(&runs.measurements)?;
        let phase = decision.main_phase(&runs.measurements)?;
        let (query, name) = findings::narrowed(&runs.measurements, query, &decision)?;
        let phase = Some(phase).filter(|phase| phase.focus.regions == query.focus.regions);
        return Ok((phase, vec![RegionAudit::of(name, runs, &query, options)?]));
    }
    let audit = |region: &String| {
        let mut query = query.clone();
        query.focus.regions = vec![region.clone()];
        RegionAudit::of(query.focus.name(), runs, &query, options)
    };
    let regions = query.focus.regions.iter().map(audit);
    Ok((None, regions.collect::<Result<_>>()?))
}
