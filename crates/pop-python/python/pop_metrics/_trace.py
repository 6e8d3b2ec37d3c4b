"""Traces as batches of columns, and their calls and messages as frames."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _frames, _native, _options
from ._feedback import Error, warn
from ._inputs import absolute
from ._results import Records, parse

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from ._options import Focus, Path, Ranks, Window


class Batch(dict[str, "NDArray[Any]"]):
    """Some events, as a dictionary of NumPy arrays of one length.

    Columns:
        time: In the trace's ticks, as recorded.
        seconds: From the trace's first event.
        location, rank, thread: Who recorded it. The first indexes `Trace.locations`.
        kind: The name of OTF2's record, as an index into `kinds`.
        region: What is entered, left or sampled, as an index into `regions`.
        peer: The rank that a message goes to or comes from, or a collective's root.
        tag, bytes: Those of a message. Copies, reads, writes and collectives have bytes too.

    An event without a region, a peer, a tag or bytes has -1 there.

    Attributes:
        kinds: An array of names, so that `batch.kinds[batch["kind"]]` names each event.
        regions: Likewise. Its last entry is `None`, which is what -1 selects.
    """

    kinds: NDArray[Any]
    regions: NDArray[Any]

    def to_frame(self) -> pd.DataFrame:
        """A row for each event, with names for kinds and regions, and missing values for -1."""
        import pandas as pd

        columns: dict[str, Any] = {
            **self,
            "kind": (self["kind"], self.kinds),
            "region": (self["region"], self.regions[:-1]),
        }
        for name in ("peer", "tag", "bytes"):
            columns[name] = pd.arrays.IntegerArray(self[name], self[name] < 0)
        frame = _frames.of_columns(columns.items())
        for name in ("kind", "region"):
            frame[name] = frame[name].cat.remove_unused_categories()
        return frame


class Trace:
    """An OTF2 or Paraver trace.

    Args:
        path: An `.otf2`, `.prv` or `.prv.gz` file, or an experiment directory with one trace.
        partial: Reads the trace of a killed run as far as it goes, instead of refusing it.
        time_correct: `False` leaves the clocks of `calls` and `messages` as they were recorded.

    Attributes:
        path: That path, made absolute.
    """

    def __init__(
        self, path: Path, *, partial: bool = False, time_correct: bool = True
    ) -> None:
        self.path = absolute(path)
        self._options = {"partial": partial, "time_correct": time_correct}
        self._trace = _native.Trace(self.path)

    @property
    def ticks_per_second(self) -> int:
        """The unit of the column `time`."""
        return self._trace.ticks_per_second

    @cached_property
    def locations(self) -> Records:
        """Its threads and streams: `location`, `rank`, `thread`, `kind`, `name` and `node`."""
        return Records(parse(self._trace.locations()))

    def events(
        self,
        *,
        window: Window = None,
        ranks: Ranks = None,
        counters: bool = False,
        batch_size: int = 1 << 17,
    ) -> Iterator[Batch]:
        """Reads the events batch by batch, in memory that does not grow with the trace.

        Each location's events come in their order, but locations are not merged by time. An OTF2
        trace has a row for each record. A Paraver trace's states and events become enters,
        leaves and the other records of OTF2.

        Args:
            window: Only from its start up to its end, as for `Measurement.metrics`.
            ranks: Only these, as for `Measurement.metrics`.
            counters: Adds a column for each counter that a batch has readings of, as they were
                recorded. It is NaN in other rows.
            batch_size: The most events in a batch.
        """
        if _options.count("batch_size", batch_size) == 0:
            raise Error("batch_size cannot be 0")
        batches = self._batches(window, ranks, counters, batch_size)
        return itertools.takewhile(lambda batch: len(batch["time"]), batches)

    def to_frame(
        self, *, window: Window = None, ranks: Ranks = None, counters: bool = False
    ) -> pd.DataFrame:
        """All `events` at once, in order of time, as `Batch.to_frame` has them."""
        batch = next(self._batches(window, ranks, counters, sys.maxsize))
        return batch.to_frame().sort_values("time", kind="stable", ignore_index=True)

    def calls(self, *, window: Window = None, **focus: Unpack[Focus]) -> pd.DataFrame:
        """A row for each call of a function or other region, by location and then by start.

        Columns:
            location, rank, thread: Who makes it.
            cnode, callpath, region, depth: Its call path, as in the trace's profile.
            start, end: Seconds from the first event, cut to the window.
            duration, exclusive: Its seconds with and without the calls that it makes. A parallel
                region counts from enter to leave, and in a profile from fork to join.
            complete: False for a part of a call: at the window's edge, or of a suspended task.
            Each counter: What it counted from the start to the end.

        Args:
            window, region, exclude, skip_init, ranks: As for `Measurement.metrics`. All rows are
                in memory, so choose a part of a large trace.
        """
        _options.check_names(focus, _options.Focus)
        query = _options.query(focus)
        return _frames.of_columns(*self._trace.calls(self._loading(window), query))

    def messages(self, *, window: Window = None, ranks: Ranks = None) -> pd.DataFrame:
        """A row for each point-to-point message with both its ends, in order of sending.

        Columns:
            sender, receiver: Their ranks in `MPI_COMM_WORLD`.
            send_location, receive_location: Their threads.
            communicator, tag, bytes: The first is a number, or -1 in a Paraver trace.
            sent, received, duration: Seconds from the first event, and between the two.
            send_start, send_end, receive_start, receive_end: The calls in which those lie.

        Args:
            window: Only those on their way in this stretch. A time outside it is NaN.
            ranks: Only those from or to these ranks.
        """
        query = _options.query({"ranks": ranks})
        return _frames.of_columns(*self._trace.messages(self._loading(window), query))

    def _batches(
        self, window: Window, ranks: Ranks, counters: bool, size: int
    ) -> Iterator[Batch]:
        loading, query = self._loading(window), _options.query({"ranks": ranks})
        return _read(self._trace.events(loading, query, counters, size))

    def _loading(self, window: Window) -> dict[str, Any]:
        return _options.loading({**self._options, "window": window})

    def __getstate__(self) -> tuple[str, dict[str, bool]]:
        """Another process opens the files again."""
        return self.path, self._options

    def __setstate__(self, state: tuple[str, dict[str, bool]]) -> None:
        Trace.__init__(self, state[0], **state[1])

    def __repr__(self) -> str:
        return f"<Trace {self.path}: {len(self.locations)} locations>"


def _read(reading: _native.Batches) -> Iterator[Batch]:
    """After the last event, the batches are empty."""
    import numpy as np

    kinds, regions = np.array(_native.KINDS, dtype=object), np.array([None])
    while True:
        columns, new, warnings = reading.next()
        warn(warnings)
        if new:
            regions = np.array([*regions[:-1], *new, None], dtype=object)
        batch = Batch(_frames.by_name(columns))
        batch.kinds, batch.regions = kinds, regions
        yield batch
