"""One's own timers in the form that the bindings take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ._feedback import Error
from ._options import listed


def _spread(name: str, given: Any, count: int, of: str) -> list[Any]:
    """One value for all, or one for each."""
    if not isinstance(given, Iterable):
        return [given] * count
    if len(each := listed(given)) != count:
        raise Error(f"{name} has {len(each)} values for {count} {of}")
    return each


def _count(name: str, given: Any) -> int | None:
    if given is not None and not 0 <= given < 2**64:
        raise Error(f"{name} cannot be {given}")
    return None if given is None else round(given)


def _rank(useful: list[float], given: Mapping[str, Any]) -> dict[str, Any]:
    elapsed, instructions, cycles = (
        _spread(name, given[name], len(useful), "threads")
        for name in ("elapsed", "instructions", "cycles")
    )
    threads = zip(
        elapsed,
        useful,
        (_count("instructions", count) for count in instructions),
        (_count("cycles", count) for count in cycles),
    )
    mpi, waiting = given["mpi"], given["waiting"]
    regions = (given["in_parallel"], given["serial_useful"])
    if (mpi is None and waiting is not None) or regions.count(None) == 1:
        raise Error("waiting needs mpi, and in_parallel and serial_useful each other")
    return {
        "threads": list(threads),
        "mpi": None if mpi is None else (mpi, waiting),
        "parallel_regions": None if None in regions else regions,
        "offload": given["offload"],
    }


def by_rank(useful: Any, **others: Any) -> list[dict[str, Any]]:
    ranks = [listed(threads) for threads in listed(useful)]
    each = {name: _spread(name, it, len(ranks), "ranks") for name, it in others.items()}
    return [
        _rank(threads, {name: values[rank] for name, values in each.items()})
        for rank, threads in enumerate(ranks)
    ]
