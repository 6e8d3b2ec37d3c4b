"""The Python package and its baselines. Each times itself, without its imports.

usage: in_python.py arrays|pycubexr|columns|otf2 INPUT FILE_FOR_THE_SECONDS
"""

import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path

# The `otf2` package is timed on so many events, as it would take minutes for all.
OTF2_EVENTS = 200_000


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    _kept = work()
    return time.perf_counter() - start


def arrays(path: str) -> float:
    import numpy  # noqa: F401 (the package imports it at its first array)
    import pop_metrics as pop

    def read() -> object:
        profile = pop.open(path).profile
        return [profile.values(name) for name in profile.metrics]

    return timed(read)


def pycubexr(path: str) -> float:
    from pycubexr import CubexParser

    def read() -> object:
        with CubexParser(path) as cube:
            return [cube.get_metric_values(it).values for it in cube.all_metrics()]

    return timed(read)


def columns(path: str) -> float:
    import numpy  # noqa: F401
    import pop_metrics as pop

    return timed(lambda: sum(len(batch["time"]) for batch in pop.Trace(path).events()))


def otf2(path: str) -> float:
    from otf2 import reader

    with reader.open(path) as trace:
        total: int = sum(it.number_of_events for it in trace.definitions.locations)
        events, part = iter(trace.events), min(OTF2_EVENTS, total - 1)
        # The first event opens every location.
        next(events)
        return (
            timed(lambda: sum(1 for _ in itertools.islice(events, part))) * total / part
        )


if __name__ == "__main__":
    case = {it.__name__: it for it in (arrays, pycubexr, columns, otf2)}[sys.argv[1]]
    Path(sys.argv[3]).write_text(str(case(sys.argv[2])))
