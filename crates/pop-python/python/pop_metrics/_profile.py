"""Profiles as NumPy arrays and pandas frames."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _frames, _native, _options
from ._feedback import Error, warn
from ._inputs import absolute
from ._results import Record, Records, parse

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from ._options import Focus, Path

UNITS = {"time": "sec", "visits": "occ"}


class Selection:
    """Some call paths and locations of a profile, from `Profile.select`.

    Its arrays have a row for each of `callpaths` and a column for each of `locations`.
    """

    def __init__(self, profile: _native.Profile, focus: Mapping[str, Any]) -> None:
        self._profile = profile
        self._selection = _native.Selection(profile, _options.query(focus))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of call paths and of locations."""
        return self._selection.shape

    @cached_property
    def metrics(self) -> dict[str, Record]:
        """The stored metrics by name.

        Each has `name`, `display_name`, `unit`, `kind`, `type`, `parent` and `description`.
        """
        return {metric.name: metric for metric in parse(self._profile.metrics())}

    @cached_property
    def callpaths(self) -> Records:
        """What each row stands for. A caller comes before its callees.

        Each has `key`, which names it alike in every run and includes its parameters; `cnode` and
        `callpath`, as in `to_frame`; `parent`, the row of its caller; `parameters`; and its
        region's `name`, `readable_name`, `file`, `line`, `paradigm` and `role`.
        """
        return Records(parse(self._selection.callpaths()))

    @cached_property
    def locations(self) -> Records:
        """What each column stands for: `location`, `rank`, `thread`, `kind`, `name` and `node`."""
        return Records(parse(self._selection.locations()))

    def values(
        self,
        metric: str = "time",
        inclusive: bool = False,
        *,
        callpaths: ArrayLike | slice | None = None,
    ) -> NDArray[Any]:
        """Reads a metric into an array of call paths by locations.

        Counts are `int64`, and all else is `float64`. A value with several parts is the one
        number that Cube shows for it.

        Args:
            metric: A stored one, or one that post-processing derives, such as `mpi`.
            inclusive: Whether a call path's value holds those that it calls.
            callpaths: Reads only these, in this order: rows, a mask over the rows, or keys.
        """
        rows = None if callpaths is None else self._rows(callpaths)
        return self._selection.values(metric, inclusive, rows)

    def to_frame(
        self,
        metrics: str | Iterable[str] = "time",
        inclusive: bool = False,
        *,
        zeros: bool = False,
    ) -> pd.DataFrame:
        """The rows of `pop-cli dump`: metric, cnode, callpath, location, rank, thread and value.

        Args:
            metrics: As for `values`, or `"all"` that are stored.
            inclusive: As for `values`.
            zeros: Whether values of 0 have rows too.
        """
        names = _options.listed(metrics)
        return _frames.of_columns(*self._selection.dump(names, inclusive, zeros))

    @cached_property
    def _row_of_key(self) -> dict[str, int]:
        return {path.key: row for row, path in enumerate(self.callpaths)}

    def _rows(self, wanted: Any) -> list[int]:
        import numpy as np

        if not isinstance(wanted, slice):
            wanted = _options.listed(wanted)
        try:
            if isinstance(wanted, list) and any(isinstance(it, str) for it in wanted):
                return [self._row_of_key[key] for key in wanted]
            return [int(row) for row in np.arange(self.shape[0])[wanted]]
        except KeyError as key:
            raise Error(
                f"{self._profile.name}: no call path has the key {key}"
            ) from None
        except IndexError as cause:
            raise Error(f"{self._profile.name}: no such call path: {cause}") from None

    def __repr__(self) -> str:
        sizes = "{} call paths, {} locations".format(*self.shape)
        name, metrics = self._profile.name, ", ".join(self.metrics)
        return f"<{type(self).__name__} {name}: {sizes}; {metrics}>"


class Profile(Selection):
    """A value for each metric, call path and location. Values are read when they are asked for.

    `Profile(path)` opens a `.cubex`, `.cube` or `.cube.gz` file as it is. `Measurement.profile`
    gives the profile of any input.
    """

    def __init__(self, path: Path) -> None:
        self._adopt(_native.Profile(path), [absolute(path)])
        warn(self._profile.warnings())

    def _adopt(self, profile: _native.Profile, files: list[str]) -> None:
        super().__init__(profile, {})
        self._files = files

    @classmethod
    def _of(cls, profile: _native.Profile, files: list[str]) -> Profile:
        made = cls.__new__(cls)
        made._adopt(profile, files)
        return made

    @classmethod
    def from_arrays(
        cls,
        values: Mapping[str, ArrayLike],
        callpaths: Iterable[str | Sequence[str]] | None = None,
        *,
        threads: int | Sequence[int] = 1,
        like: Profile | None = None,
        units: Mapping[str, str] | None = None,
        inclusive: bool = False,
    ) -> Profile:
        """Makes a profile, to `save` it or to `open` it as a measurement.

        Args:
            values: For each metric, an array of call paths by locations. Integers stay integers.
            callpaths: For each row its names from the root, as `"main/solve"` or as
                `("main", "solve")`. A caller comes before its callees. Names such as `MPI_Recv`
                count as what they say.
            threads: The columns are the threads of rank 0, then of rank 1, and so on. This is
                how many each rank has, or a list of that.
            like: A profile whose call paths and locations are taken, in place of those two.
            units: By metric. The default is that in `like`, `sec` for `time`, `occ` for `visits`.
            inclusive: Whether a call path's values hold those that it calls.
        """
        arrays = {name: _array(name, given) for name, given in values.items()}
        if not arrays:
            raise Error("a profile needs a metric")
        known = dict(UNITS)
        shape: _native.Profile | tuple[list[tuple[str, int | None]], list[int]]
        if like is not None and callpaths is None:
            known.update((name, metric.unit) for name, metric in like.metrics.items())
            shape = like._profile
        elif like is None and callpaths is not None:
            columns = next(iter(arrays.values())).shape[1]
            shape = (_call_tree(callpaths), _threads(threads, columns))
        else:
            raise Error("give either callpaths or like")
        known.update(units or {})
        metrics = [(name, known.get(name, ""), it) for name, it in arrays.items()]
        made = _native.Profile.from_arrays(metrics, shape, inclusive)
        return cls._of(made, [] if like is None else like._files)

    def select(self, **focus: Unpack[Focus]) -> Selection:
        """A part of it, which has the same methods for reading, and reads only its own values.

        Args:
            region, exclude, skip_init, ranks: As for `Measurement.metrics`. Inclusive values
                lack what is excluded.
        """
        _options.check_names(focus, _options.Focus)
        return Selection(self._profile, focus)

    def remap(self) -> Profile:
        """The post-processed form that Cube's GUI shows, with `mpi`, `comp`, idle threads and so on."""
        return self._of(self._profile.remap(), self._files)

    def save(self, path: Path, *, compress: bool = False) -> None:
        """Writes it as `.cubex`, `.cube` or `.cube.gz`: whole or not at all, and never over an input.

        Args:
            path: The file.
            compress: Compresses the values, which only a Cube built with zlib reads.
        """
        warn(self._profile.save(path, compress, self._files))


def _array(name: str, given: ArrayLike) -> NDArray[Any]:
    import numpy as np

    array = np.asarray(given)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise Error(f"{name} must be real numbers, call paths by locations")
    if array.dtype.kind == "f":
        return array.astype(np.float64, copy=False)
    return array.astype(np.int64 if (array < 0).any() else np.uint64, copy=False)


def _call_tree(
    callpaths: Iterable[str | Sequence[str]],
) -> list[tuple[str, int | None]]:
    rows: dict[tuple[str, ...], int] = {}
    for path in _options.listed(callpaths):
        steps = tuple(path.lstrip("/").split("/") if isinstance(path, str) else path)
        if steps in rows or not steps:
            raise Error(f"the call path {path!r} is empty or is given twice")
        if steps[:-1] and steps[:-1] not in rows:
            raise Error(f"the call path {path!r} needs a row for its caller before it")
        rows[steps] = len(rows)
    return [(steps[-1], rows.get(steps[:-1])) for steps in rows]


def _threads(given: int | Sequence[int], columns: int) -> list[int]:
    each = _options.listed(given)
    if not isinstance(given, Iterable) and given > 0:
        each *= columns // given
    if sum(each) != columns or min(each, default=0) < 1:
        raise Error(
            f"threads={given!r} does not divide the {columns} columns into ranks"
        )
    return each
