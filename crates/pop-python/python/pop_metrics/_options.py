"""The options that several calls share, and their form for the bindings.

A name means what the command line's option of that name means, and takes its texts too.
"""

from __future__ import annotations

import itertools
import math
import operator
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._feedback import Error

if TYPE_CHECKING:
    from typing_extensions import TypeAlias

    from ._measurement import Measurement

    Path: TypeAlias = str | os.PathLike[str]
    Names: TypeAlias = str | Iterable[str] | None
    Ranks: TypeAlias = int | str | Iterable[int] | None
    Window: TypeAlias = str | tuple[float | str | None, float | str | None] | None
    Amounts: TypeAlias = float | str | Iterable[float | str]
    Model: TypeAlias = Literal[
        "standard", "additive", "multiplicative", "process-thread", "offload"
    ]


class Focus(TypedDict, total=False):
    region: Names
    exclude: Names
    skip_init: bool
    ranks: Ranks


class Stretch(TypedDict, total=False):
    window: Window
    markers: bool


class Loading(Stretch, total=False):
    partial: bool
    time_correct: bool


class Part(Focus, Stretch, total=False):
    machine: Path | None


class Query(Part, total=False):
    model: Model | None
    ideal: Literal["waits", "replay", "dimemas"] | None


class Study(Query, Loading, total=False):
    scaling: Literal["strong", "weak"] | None
    work: Sequence[float] | None
    reference: Path | None
    per: str | None
    per_run: bool
    labels: Names


class Comparison(Study, total=False):
    baseline: Path | Measurement | None
    project: int | Iterable[int] | None


class Sweeps(TypedDict, total=False):
    latency: Amounts
    bandwidth: Amounts
    buses: Amounts
    links: Amounts
    node_latency: Amounts
    node_bandwidth: Amounts
    node_buses: Amounts
    node_links: Amounts
    eager_limit: Amounts
    cpu_speed: Amounts


class Scenarios(Sweeps, Stretch, total=False):
    speedup: Mapping[str, Amounts]
    balance: Names
    network: Literal["model", "measured", "ideal"] | None
    placement: int | str | None
    half_duplex: bool
    collectives: Mapping[str, str]
    model: Model | None


def check_names(options: Mapping[str, object], allowed: type) -> None:
    """Does for `**options` what Python does for named parameters."""
    for name in options:
        if name not in allowed.__annotations__:
            known = ", ".join(allowed.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}; there are {known}")


def listed(given: Any) -> list[Any]:
    """None, one or several as a list."""
    if given is None:
        return []
    # To iterate over a mapping or a frame would give its keys for its values.
    if isinstance(given, Mapping):
        raise TypeError("expected one value or a list of them, not a mapping")
    if hasattr(type(given), "to_numpy"):
        given = given.to_numpy()
    is_one = isinstance(given, (str, bytes)) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def flag(options: Mapping[str, Any], name: str, default: bool = False) -> bool:
    """Refuses a text, as `time_correct="no"` would be true."""
    if isinstance(options.get(name), str):
        raise TypeError(f"{name} is True or False")
    return default if options.get(name) is None else bool(options[name])


def count(name: str, given: int) -> int:
    if not 0 <= operator.index(given) <= sys.maxsize:
        raise Error(f"{name} cannot be {given}")
    return given


def _window(given: Window) -> str | None:
    if given is None or isinstance(given, str):
        return given
    return "..".join(
        "" if end in (None, math.inf) else str(end) for end in _pair(given)
    )


def _pair(given: Any) -> list[Any]:
    if len(ends := listed(given)) != 2:
        raise Error(f"window={given!r}: expected (start, end), such as (2, None)")
    return ends


def _ranks(given: Ranks) -> list[str]:
    if given is None or isinstance(given, str):
        return [] if given is None else given.split(",")
    ranks = listed(given)
    if not ranks or any(isinstance(rank, bool) for rank in ranks):
        raise Error(f"ranks={given!r}: expected the numbers of ranks, or None for all")
    numbered = enumerate(sorted(set(map(operator.index, ranks))))
    runs = (
        list(run) for _, run in itertools.groupby(numbered, lambda it: it[1] - it[0])
    )
    return [f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs]


def loading(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "window": _window(options.get("window")),
        "markers": flag(options, "markers"),
        "partial": flag(options, "partial"),
        "time_correct": flag(options, "time_correct", default=True),
        "root_causes": flag(options, "root_causes"),
        "ideal": options.get("ideal"),
    }


def query(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "region": listed(options.get("region")),
        "exclude": listed(options.get("exclude")),
        "skip_init": flag(options, "skip_init"),
        "ranks": _ranks(options.get("ranks")),
        "model": options.get("model"),
        "ideal": options.get("ideal"),
        "machine": options.get("machine"),
    }


def relation(options: Mapping[str, Any], baseline: object = None) -> dict[str, Any]:
    work, reference = listed(options.get("work")), options.get("reference")
    if work and options.get("scaling"):
        raise Error("give either scaling or work")
    if options.get("per") and flag(options, "per_run"):
        raise Error("give either per or per_run")
    return {
        "scaling": options.get("scaling"),
        "work": work,
        "reference": None if reference is None else os.fspath(reference),
        "per": options.get("per"),
        "per_run": flag(options, "per_run"),
        "labels": listed(options.get("labels")),
        "project": [count("project", it) for it in listed(options.get("project"))],
        "baseline": baseline,
    }


def scenarios(options: Mapping[str, Any]) -> dict[str, Any]:
    def lists(given: Mapping[str, Any]) -> list[tuple[str, str]]:
        return [(key, ",".join(map(str, listed(it)))) for key, it in given.items()]

    swept = (key for key in Sweeps.__annotations__ if options.get(key) is not None)
    placement, collectives = options.get("placement"), options.get("collectives") or {}
    return {
        "model": options.get("model"),
        "network": options.get("network"),
        "placement": None if placement is None else str(placement),
        "half_duplex": flag(options, "half_duplex"),
        "collectives": [f"{name}={cost}" for name, cost in collectives.items()],
        "balance": listed(options.get("balance")),
        "speedups": lists(options.get("speedup") or {}),
        "sweeps": lists({key: options[key] for key in swept}),
    }
