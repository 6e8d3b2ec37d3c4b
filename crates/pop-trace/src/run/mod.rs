//! The steps of an analysis, and what passes between them: scan, match, replay, attribute, report.

mod affinity;
mod observers;
mod read;
mod rounds;
mod usage;
mod window;
mod window_options;

use std::ops::ControlFlow;
use std::path::Path;

use compile_once::{Order, parallel, vec_of};
use cube_io::Region;

use self::observers::{Observers, ObserversOf};
use self::rounds::Rounds;
pub(crate) use self::usage::Usage;
use self::window_options::{describe_window, window_of};
use crate::causes::{Causes, share_out_impact};
use crate::exchange::{Cluster, Exchange};
use crate::profile::build_profile;
use crate::replay::ideal::IdealReplays;
use crate::scan::{
    Assumption, Assumptions, LONGEST_SPAN, Metric, Observer, PathTree, Presence, Process, Settings,
    Thread, Window, summarise,
};
use crate::source::{LocationId, Period, Reading, Source, Ticks};
use crate::store::{Store, default_memory};
use crate::waits::plan::Replays;
use crate::waits::{Matching, order_window_locks};
use crate::{Analysis, Diagnostic, DiagnosticKind, Error, IdealNetwork, Options, Result};

/// A scanned trace, or this rank's part of it.
pub(crate) struct Run<'a> {
    pub processes: Vec<Process>,
    pub tree: PathTree,
    /// The times of the first and the last event, within the window.
    pub span: (Ticks, Ticks),
    /// The time of the first event, whatever the window.
    pub origin: Ticks,
    pub settings: Settings<'a>,
    pub exchange: Exchange<'a>,
    /// Those of the source, and those of the steps after the scan.
    pub diagnostics: Vec<Diagnostic>,
    later_diagnostics: Vec<Diagnostic>,
    /// The longest time from a thread's first event to its last, whatever the window.
    whole_runtime: Ticks,
    /// The matching and the replays so far, if they went along with the scan.
    matching: Option<(Matching, IdealReplays<'a>)>,
    /// Likewise the root causes.
    causes: Option<Causes<'a>>,
    source: &'a dyn Source,
    path: &'a Path,
    options: &'a Options,
    /// The optional analyses that have succeeded.
    done: Vec<Presence>,
}

impl<'a> Run<'a> {
    /// Reads the events, and does with their records what `usage` says. Also returns the observers,
    /// by location.
    pub fn scan<O: Observer>(
        source: &'a dyn Source,
        path: &'a Path,
        options: &'a Options,
        usage: Usage,
        cluster: Option<&'a dyn Cluster>,
        new_observer: impl Fn(LocationId) -> O,
    ) -> Result<(Self, Vec<O>)> {
        let mut observers = ObserversOf::new(new_observer);
        let run = Self::scan_with(source, path, options, usage, cluster, &mut observers)?;
        Ok((run, observers.into_all()))
    }

    /// Begins again with fewer assumptions as often as it must.
    fn scan_with(
        source: &'a dyn Source,
        path: &'a Path,
        options: &'a Options,
        usage: Usage,
        cluster: Option<&'a dyn Cluster>,
        observers: &mut dyn Observers,
    ) -> Result<Self> {
        let mut refuted = usage.unused_assumptions(options);
        loop {
            let mut run =
                match Self::read(refuted, source, path, options, usage, cluster, observers)? {
                    ControlFlow::Break(run) => run,
                    ControlFlow::Continue(more) => {
                        refuted |= more;
                        continue;
                    }
                };
            if usage != Usage::Discard {
                run.match_and_replay()?;
            }
            match run.settings.assumptions.refuted(&run.exchange)? {
                0 => return Ok(run),
                more => refuted |= more,
            }
        }
    }

    fn read(
        mut refuted: u8,
        source: &'a dyn Source,
        path: &'a Path,
        options: &'a Options,
        usage: Usage,
        cluster: Option<&'a dyn Cluster>,
        observers: &mut dyn Observers,
    ) -> Result<ControlFlow<Self, u8>> {
        let layout = source.layout();
        let store = Store::within(options.memory.unwrap_or_else(default_memory));
        let exchange = Exchange::new(cluster, layout, &store);
        let reading = || Reading::new(options.partial, &options.progress);
        let own = exchange.own_processes();
        let locations = own
            .clone()
            .map(|id| layout.processes[id as usize].locations.len());
        let has_room = Rounds::have_room(locations.sum(), &store);
        if !exchange.all(has_room)? {
            refuted |= Assumption::Rounds as u8;
        }
        let window = exchange.agree(window_of(source, path, options, &reading(), &exchange))?;
        let root_causes = options.root_causes && usage != Usage::Discard;
        // Root causes that keep their records to the end want all of them matched.
        if window == Window::ALL
            || (root_causes && refuted & Assumption::OnlyMastersSynchronise as u8 != 0)
        {
            refuted |= Assumption::NoneLostOutsideWindow as u8;
        }
        let settings = Settings {
            layout,
            store,
            window,
            drops_measurement_off: options.measurement_on_only,
            root_causes,
            keeps_records: usage == Usage::MatchAndKeep,
            assumptions: Assumptions::without(refuted),
            journal: options.journal.clone(),
            critical_path: options.critical_path.clone(),
        };
        let assumes = |assumption| settings.assumptions.has(assumption);
        let mut matching = assumes(Assumption::Rounds).then(|| {
            let has_teams = !assumes(Assumption::NoMpiInTeams);
            let mut begun = begin_matching(options.ideal, has_teams, &settings, &exchange);
            begun.0.has_ended = usage == Usage::Discard;
            begun
        });
        let mut causes =
            assumes(Assumption::OnlyMastersSynchronise).then(|| Causes::new(&settings, &exchange));
        let reading = reading();
        let (mut readers, mut supply) = read::open(source, own, &settings, observers);
        if let Some((matching, replays)) = &mut matching {
            let rounds = Rounds {
                matching,
                replays,
                causes: causes.as_mut(),
                settings: &settings,
                exchange: &exchange,
                options,
            };
            if let refuted @ 1.. = rounds.read(&mut readers, &mut supply, &reading)? {
                return Ok(ControlFlow::Continue(refuted));
            }
        }
        let scanned = read::finish(readers, supply, &reading);
        let mut processes = exchange.agree(scanned)?;
        if matching.is_none() {
            order_window_locks(&mut processes, &settings, &exchange)?;
        }

        let spans =
            (processes.iter().flat_map(|process| &process.threads)).filter_map(|it| it.span);
        let widest =
            |a: (Ticks, Ticks, Ticks), b: (_, _, _)| (a.0.min(b.0), a.1.max(b.1), a.2.max(b.2));
        let own = spans
            .map(|(first, last)| (first, last, last - first))
            .reduce(widest);
        let Some((first, last, whole_runtime)) =
            exchange.share(own)?.into_iter().flatten().reduce(widest)
        else {
            return Err(Error::invalid(path, "the trace has no events"));
        };
        let span = (
            first.max(settings.window.from),
            last.min(settings.window.to),
        );
        if span.0 >= span.1 && settings.window != Window::ALL {
            let length = layout.seconds((last - first) as f64);
            let cause = format!("the time window lies outside the trace, which is {length} s long");
            return Err(Error::invalid(path, cause));
        }
        let run = Self {
            tree: PathTree::unify(&mut processes, layout, &exchange)?,
            processes,
            span,
            origin: first,
            whole_runtime,
            matching,
            causes,
            settings,
            exchange,
            diagnostics: source.diagnostics(),
            later_diagnostics: Vec::new(),
            source,
            path,
            options,
            done: Vec::new(),
        };
        Ok(ControlFlow::Break(run))
    }

    fn begin(&self, stage: &str) -> Result<()> {
        let report = self.options.progress.report(stage, 0, 1);
        (self.exchange).agree(report.map_err(Into::into))
    }

    /// Whether the trace has MPI's synchronisations at all.
    pub fn shows_waits(&self) -> bool {
        !(self.diagnostics.iter()).any(|it| it.kind == DiagnosticKind::ReplayUnavailable)
    }

    pub fn clocks_are_years_apart(&self) -> bool {
        self.span.1 - self.span.0 > LONGEST_SPAN
    }

    /// Why a replay is not possible, if it is not.
    fn obstacle_to_replay(&self) -> Option<&'static str> {
        match self.shows_waits() {
            true => (self.clocks_are_years_apart()).then_some("the ranks' clocks are years apart"),
            false => Some("it does not hold the MPI calls"),
        }
    }

    /// Books the wait states, and those of the ideal replay if one is asked for.
    fn match_and_replay(&mut self) -> Result<()> {
        self.begin("matching")?;
        let mut obstacle = self.obstacle_to_replay().map(String::from);
        let rules = self.options.ideal.filter(|_| obstacle.is_none());
        let Self {
            processes,
            settings,
            exchange,
            ..
        } = self;
        let mut threads = processes.iter().flat_map(|process| &process.threads);
        let has_teams = exchange.any(threads.any(|it| it.calls_mpi_in_teams))?;
        let new = || begin_matching(rules, has_teams, settings, exchange);
        let (mut matching, mut replays) = self.matching.take().unwrap_or_else(new);
        matching.finish(processes, settings, exchange)?;
        replays.take_steps(&mut matching, settings);
        drop(matching);
        if settings.assumptions.refuted(exchange)? == 0 {
            check_clocks(
                processes.iter().flat_map(|it| &it.threads),
                self.options,
                exchange,
            )?;
        }
        if !self.shows_waits() {
            return Ok(());
        }
        self.done.push(Presence::Waits);
        if rules.is_some() {
            self.begin("replaying")?;
            match replays.finish(&mut self.processes, &self.exchange)? {
                Ok(done) => self.done.extend(done),
                Err(blocked) => obstacle = Some(format!("these wait for each other: {blocked}")),
            }
        }
        if let Some(obstacle) = obstacle.filter(|_| self.options.ideal.is_some()) {
            let message = format!("the trace cannot be replayed, as {obstacle}");
            (self.later_diagnostics)
                .push(Diagnostic::new(DiagnosticKind::ReplayUnavailable, message));
        }
        Ok(())
    }

    /// Books the critical path and the delay costs. This uses up the records.
    pub fn attribute(&mut self) -> Result<()> {
        if self.clocks_are_years_apart() {
            let message = "root causes are left out, as the ranks' clocks are years apart";
            (self.later_diagnostics).push(Diagnostic::new(
                DiagnosticKind::RootCausesIncomplete,
                message,
            ));
        } else if self.done.contains(&Presence::Waits) {
            self.begin("finding root causes")?;
            self.done.push(Presence::RootCauses);
            let paths = self.tree.paths.len();
            let (settings, exchange) = (&self.settings, &self.exchange);
            let causes = (self.causes.take()).unwrap_or_else(|| Causes::new(settings, exchange));
            causes.finish(&mut self.processes, paths, settings, exchange)?;
        }
        Ok(())
    }

    /// The profile, on rank 0.
    pub fn report(mut self) -> Result<Option<Analysis>> {
        self.begin("collecting")?;
        // Freeing the records is worth several threads.
        let own = parallel::map(self.processes, |it| {
            vec_of(it.threads.into_iter().map(|it| it.severities))
        });
        let mut all_severities = self.exchange.gather(vec_of(own.into_iter().flatten()))?;
        if self.exchange.rank() > 0 {
            return Ok(None);
        }
        let layout = self.settings.layout;
        if self.done.contains(&Presence::RootCauses) {
            share_out_impact(&mut all_severities, self.tree.paths.len(), layout);
        }
        let both =
            (all_severities.iter()).flat_map(|it| [(&it.faults, it), (&it.later_faults, it)]);
        let faults = summarise(both, &self.tree, self.origin, layout);
        self.diagnostics.append(&mut self.later_diagnostics);
        self.diagnostics.extend(faults);
        let unrecorded = all_severities
            .iter()
            .map(|it| it.total(Metric::Unrecorded))
            .max();
        if unrecorded <= Some(self.span.1.saturating_sub(self.span.0) / Region::UNRECORDED_PART) {
            (self.diagnostics).retain(|it| it.kind != DiagnosticKind::UnrecordedCalls);
        }
        self.diagnostics.order_by_key(|diagnostic| diagnostic.kind);

        let mut builder = build_profile(layout, &self.tree, &all_severities, &self.done);
        builder.set_attribute("Creator", concat!("pop-trace ", env!("CARGO_PKG_VERSION")));
        builder.set_attribute("CUBE_CT_AGGR", "SUM");
        let damage = [
            DiagnosticKind::MissingEvents,
            DiagnosticKind::TruncatedEvents,
        ];
        let profile = builder
            .build()
            .map_err(|error| Error::invalid(self.path, error))?;
        let (origin, (from, to)) = (self.origin, self.span);
        let reading = Reading::new(self.options.partial, &self.options.progress);
        let sensors = self.source.sensors(Period { origin, from, to }, &reading)?;
        let profile = profile.annotated(|it| {
            it.sensors = sensors;
            it.partial = self.diagnostics.iter().any(|it| damage.contains(&it.kind));
            it.window = describe_window(self.options);
            it.whole_runtime =
                (it.window.is_some()).then(|| layout.seconds(self.whole_runtime as f64));
        });
        Ok(Some(Analysis {
            profile: profile.with_name(&self.path.to_string_lossy()),
            diagnostics: self.diagnostics,
        }))
    }
}

fn begin_matching<'a>(
    rules: Option<IdealNetwork>,
    has_teams: bool,
    settings: &Settings<'a>,
    exchange: &Exchange,
) -> (Matching, IdealReplays<'a>) {
    let replays = rules.map(|rules| Replays { rules, has_teams });
    let matching = Matching::new(replays, settings, exchange);
    (matching, IdealReplays::new(replays, settings, exchange))
}

/// Cancels on all ranks if a thread has met a violation, and the clocks are to be corrected.
fn check_clocks<'t>(
    mut threads: impl Iterator<Item = &'t Thread>,
    options: &Options,
    exchange: &Exchange,
) -> Result<()> {
    let has_met = |it: &Thread| {
        it.severities
            .later_faults
            .has(DiagnosticKind::ClockViolations)
    };
    match &options.violation {
        Some(violation) if exchange.any(threads.any(has_met))? => {
            violation.get_or_init(|| ());
            Err(cube_io::Cancelled.into())
        }
        _ => Ok(()),
    }
}
