"""Measurements, and what is asked of one or of several."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native, _options, _timers
from ._feedback import Error, warn
from ._inputs import Inputs
from ._options import check_names, listed
from ._profile import Profile
from ._results import ListResult, Record, Result, make

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import TypeAlias, Unpack

    from ._options import Comparison, Loading, Part, Path, Query, Scenarios, Study

    Run: TypeAlias = "Path | Iterable[Path] | Measurement"


class Measurement:
    """One experiment, from `open` or `from_times`.

    A trace is analysed once, and again only for another window, for the ideal network `dimemas`,
    or for the root causes that `findings` and `save` need.

    Attributes:
        name: The input as it was named.
    """

    def __init__(
        self,
        source: Inputs | Profile | list[dict[str, Any]],
        name: str,
        options: Mapping[str, Any],
    ) -> None:
        self.name = name
        self._source = source
        self._inputs = source if isinstance(source, Inputs) else Inputs([])
        self._options = _options.loading(options)
        # The form in which it was opened, and the latest of the others, each with its key.
        self._loaded: dict[bool, tuple[object, _native.Measurement]] = {}

    @property
    def processes(self) -> int:
        """The number of processes."""
        return self._load({}).processes

    @property
    def threads(self) -> int:
        """The number of CPU threads of all processes together."""
        return self._load({}).threads

    @cached_property
    def profile(self) -> Profile:
        """All its values, as `pop-cli dump` has them. For a trace they are its analysis."""
        if isinstance(self._source, Profile):
            return self._source
        elif self._is_one_profile(self._options):
            found = _native.Profile(self._inputs.paths[0])
        else:
            found = self._load({}).profile
        return Profile._of(found, self._inputs.files)

    def metrics(self, **options: Unpack[Query]) -> Result:
        """The POP efficiencies, as a dictionary by key. What is unavailable is `None`.

        Efficiencies are fractions and times are seconds. The run's other keys in the JSON of
        `pop-cli metrics` are attributes, such as `model`, and `unavailable` with the reasons.

        Args:
            region: Counts only these call paths with all that they call: one or several names,
                globs or paths, such as `"solve"`, `"MPI_*"` or `"main/solve"`.
            exclude: Leaves out these call paths with all that they call.
            skip_init: Leaves out `MPI_Init` and `MPI_Finalize`.
            ranks: Counts only these, such as `range(4)`, `[0, 8]` or `"0-3,8"`.
            window: Counts only this stretch of a trace, in seconds from its first event:
                `(2, 10)`, `(2, None)` or `"500ms..2s"`.
            markers: Counts only from where the program switches the measurement on to where it
                switches it off.
            model: `standard`, `additive`, `multiplicative`, `process-thread` or `offload`.
            ideal: How the runtime on an ideal network is found: `waits`, `replay` or `dimemas`.
            machine: A TOML file with the machine's peak memory bandwidth and its latencies, or a
                name such as `"milan"`.
        """
        check_names(options, _options.Query)
        query, relation = _options.query(options), _options.relation({})
        shown = _native.series([self._load(options)], query, relation, False)

        def parts(data: Record) -> tuple[Record, dict[str, Any]]:
            (run,) = data.runs
            return run.metrics, {**run, **run.metrics}

        return make(Result, shown, parts)

    def regions(
        self, threshold: float | str = 0.01, **options: Unpack[Query]
    ) -> ListResult:
        """The call paths by the time that they lose, each with its `path` and `metrics`.

        Args:
            threshold: The least share of the runtime, such as `0.05` or `"5%"`. Parallel regions
                are always listed.
            options: As for `metrics`.
        """
        check_names(options, _options.Query)
        shown = self._load(options).regions(_options.query(options), str(threshold))
        return make(ListResult, shown, lambda data: (data.regions, data))

    def check(self) -> Result:
        """Whether it can be `trusted`, and all `warnings` about it."""
        return make(Result, self._load({}).check())

    def findings(self, *, top: int = 6, **options: Unpack[Query]) -> ListResult:
        """Where time is lost, why, and what to try, the largest loss first.

        Each has `title`, `time_at_stake`, `explanation`, `evidence`, `places`, `remedies` and so
        on. Without a `region`, the program's main phase is searched.

        Args:
            top: The most findings; 0 lists all.
            options: As for `metrics`.
        """
        check_names(options, _options.Query)
        return findings(self, top=top, **options)

    def lcpi(
        self,
        *,
        threshold: float | str = 0.1,
        top: int = 10,
        baseline: Run | None = None,
        **options: Unpack[Part],
    ) -> Result:
        """The cycles per instruction of the hottest code, and upper bounds on what causes them.

        Args:
            threshold: The least share of the cycles that a function or loop must have.
            top: The most functions and loops; 0 lists all.
            baseline: Another version of the code, to compare with.
            options: The focus and the `machine`, as for `metrics`.
        """
        check_names(options, _options.Part)
        query, most = _options.query(options), _options.count("top", top)
        old = None if baseline is None else measurement(baseline)._load(options)
        shown = self._load(options).lcpi(query, str(threshold), most, old)
        return make(Result, shown)

    def replay(self, **options: Unpack[Scenarios]) -> Result:
        """Predicts the runtime and the efficiencies on another machine, or after a fix.

        It needs a trace. Lists of values give `scenarios` for all their combinations.

        Args:
            latency, bandwidth: Such as `"2us"` and `"10GB/s"`, or seconds and bytes per second.
            buses, links, node_latency, node_bandwidth, node_buses, node_links, eager_limit,
            placement, half_duplex, network: The rest of the machine, as for `pop-cli replay`.
            collectives: Their costs by name, such as `{"allreduce": "log:max+log:max"}`.
            cpu_speed: Divides all computation by this factor.
            speedup: Divides the computation of regions by factors, such as `{"solve": [2, 4]}`.
            balance: Spreads the computation of these regions evenly.
            window, markers, model: As for `metrics`.
        """
        check_names(options, _options.Scenarios)
        paths, traces = self._inputs.paths, self._inputs.traces
        if len(paths) != 1 and len(traces) != 1:
            raise Error(
                f"{self.name}: a replay needs one trace, and it has {len(traces)}"
            )
        path = paths[0] if len(paths) == 1 else traces[0]
        loading, scenarios = self._loading(options), _options.scenarios(options)
        return make(Result, _native.replay(path, loading, scenarios))

    def save(self, path: Path, *, raw: bool = False, compress: bool = False) -> None:
        """Writes it as one profile with all wait states and root causes, like `pop-cli merge`.

        Args:
            path: A `.cubex` file, which is written whole or not at all, and never over an input.
            raw: Writes the flat form of `scout.cubex`, not the one for Cube's GUI.
            compress: As for `Profile.save`.
        """
        files = (
            self._source._files
            if isinstance(self._source, Profile)
            else self._inputs.files
        )
        profile = Profile._of(self._load({"root_causes": True}).profile, files)
        (profile if raw else profile.remap()).save(path, compress=compress)

    def _is_one_profile(self, loading: Mapping[str, Any]) -> bool:
        """Whether it opens as its file is. Only the efficiencies then read and screen counters."""
        has_stretch = loading["window"] is not None or loading["markers"]
        return self._inputs.is_one_profile and not has_stretch

    def _loading(self, options: Mapping[str, Any]) -> dict[str, Any]:
        given = {key: it for key, it in options.items() if it is not None}
        loading = _options.loading({**self._options, **given})
        # Every trace is replayed unless another ideal is asked for, which serves these two.
        if str(loading["ideal"]).lower() in ("waits", "replay"):
            loading["ideal"] = None
        if not self._inputs.traces:
            loading.update(
                _options.loading({key: loading[key] for key in ("window", "markers")})
            )
        return loading

    def _load(self, options: Mapping[str, Any]) -> _native.Measurement:
        loading = self._loading(options)
        # What was loaded remembers its paths, and a replay or LCPI reads them again.
        key, is_as_opened = (loading, self._inputs.paths), loading == self._loading({})
        found = self._loaded.get(is_as_opened)
        if found is None or found[0] != key:
            found = self._loaded[is_as_opened] = (key, self._read(loading))
        return found[1]

    def _read(self, loading: Mapping[str, Any]) -> _native.Measurement:
        if isinstance(self._source, Inputs) and not self._is_one_profile(loading):
            return _native.Measurement(self._inputs.paths, loading)
        if loading["window"] is not None or loading["markers"]:
            raise Error(f"{self.name}: it has no time axis; a window needs a trace")
        if isinstance(self._source, list):
            return _native.Measurement.from_times(self.name, self._source)
        return _native.Measurement.from_profile(self.profile._profile)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads the files again."""
        return Measurement, (self._source, self.name, self._options)

    def __repr__(self) -> str:
        return f"<Measurement {self.name}>"


def _unread(paths: Iterable[Path], options: Mapping[str, Any]) -> Measurement:
    inputs = Inputs(paths)
    if not inputs.given:
        raise Error("there is nothing to open")
    return Measurement(inputs, inputs.given[0], options)


def measurement(run: Run) -> Measurement:
    """Takes one as it is, or a path, or several to be merged."""
    return run if isinstance(run, Measurement) else _unread(listed(run), {})


def open(
    *inputs: Path | Iterable[Path] | Profile,
    root_causes: bool = False,
    **options: Unpack[Loading],
) -> Measurement:
    """Opens a profile, a trace or an experiment directory. Several are merged.

    Times then come from the traces or their analyses, and hardware counters from the profiles.
    What several have is averaged.

    Args:
        inputs: Paths, a list of them, or one `Profile`.
        root_causes: Gives a trace's `profile` the critical path and the delay costs too.
        window, markers: As for `Measurement.metrics`, for all that is asked of it.
        partial: Analyses the trace of a killed run as far as it goes, instead of refusing it.
        time_correct: `False` leaves clocks by which a message arrives before it was sent.
    """
    check_names(options, _options.Loading)
    loading = {**options, "root_causes": root_causes}
    if len(inputs) == 1 and isinstance(profile := inputs[0], Profile):
        return Measurement(profile, profile._profile.name, loading)
    run = _unread((path for given in inputs for path in listed(given)), loading)
    is_lazy = run._is_one_profile(run._options)
    warn((run.profile._profile if is_lazy else run._load({})).warnings())
    return run


def from_times(
    elapsed: ArrayLike,
    useful: ArrayLike,
    *,
    name: str = "timers",
    mpi: ArrayLike | None = None,
    waiting: ArrayLike | None = None,
    in_parallel: ArrayLike | None = None,
    serial_useful: ArrayLike | None = None,
    offload: ArrayLike | None = None,
    instructions: ArrayLike | None = None,
    cycles: ArrayLike | None = None,
) -> Measurement:
    """A measurement from timers of your own, for `metrics`, `findings` and `series`.

    Times are seconds. Each argument has a value for each rank, or one number for all. Those
    about threads may have a list for each rank, the master thread first. Metrics that need an
    argument which is left out are unavailable.

    Args:
        elapsed: All time of each thread.
        useful: Each thread's time in computation. Its shape gives the ranks and threads.
        name: What results call it.
        mpi: The master's time in MPI.
        waiting: The part of that which would remain on a network that takes no time.
        in_parallel: The master's time in parallel regions.
        serial_useful: Its useful time outside them.
        offload: The time of all the rank's threads in calls that feed and await accelerators.
        instructions, cycles: What each thread counted during its useful time.
    """
    ranks = _timers.by_rank(
        useful,
        elapsed=elapsed,
        mpi=mpi,
        waiting=waiting,
        in_parallel=in_parallel,
        serial_useful=serial_useful,
        offload=offload,
        instructions=instructions,
        cycles=cycles,
    )
    run = Measurement(ranks, name, {})
    run._load({})
    return run


def check(*inputs: Path | Iterable[Path], **options: Unpack[Loading]) -> Result:
    """Like `open(...).check()`, but that a run was killed is a finding and no error."""
    check_names(options, _options.Loading)
    paths = (path for given in inputs for path in listed(given))
    return _unread(paths, {"partial": True, **options}).check()


def series(runs: Iterable[Run], **options: Unpack[Comparison]) -> Result:
    """The metrics of several runs side by side, with their scaling, like `pop-cli metrics`.

    `to_frame()` has a row for each run, ordered by threads, and the metric keys as columns.

    Args:
        runs: Measurements, paths, or lists of paths to be merged.
        scaling: `strong` or `weak`. By default the work in the runs decides.
        work: In place of that, each run's problem size in any unit.
        reference: The path, label or layout (`"4x2"`) of the run that scalings are relative to.
        per: Compares one iteration: divides each run's work by the visits of this region.
        per_run: Compares whole runs even where their iterations differ.
        labels: A name for each run.
        baseline: Another version of the code, to compare each run with.
        project: Estimates the efficiencies on these larger numbers of threads, as `projections`.
            It needs four runs.
        options: As for `Measurement.metrics` and `open`.
    """
    check_names(options, _options.Comparison)
    query, baseline = _options.query(options), options.get("baseline")
    old = None if baseline is None else measurement(baseline)._load(options)
    relation = _options.relation(options, old)
    loaded = [measurement(run)._load(options) for run in listed(runs)]
    return make(Result, _native.series(loaded, query, relation, True))


def findings(
    runs: Iterable[Run] | Measurement, *, top: int = 6, **options: Unpack[Study]
) -> ListResult:
    """Like `Measurement.findings` for the largest run of a series, with its losses to scaling.

    `data.runs` has the findings of every run. The arguments are those of `series`.
    """
    check_names(options, _options.Study)
    query, relation = _options.query(options), _options.relation(options)
    loading = {**options, "root_causes": True}
    loaded = [measurement(run)._load(loading) for run in listed(runs)]
    shown = _native.findings(loaded, query, relation, _options.count("top", top))
    return make(
        ListResult,
        shown,
        lambda data: (data.runs[-1].findings, {**data, **data.runs[-1]}),
    )
