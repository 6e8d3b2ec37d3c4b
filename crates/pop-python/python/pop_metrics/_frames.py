"""From the bindings' tables to pandas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._feedback import warn

if TYPE_CHECKING:
    import pandas as pd


def by_name(columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A counter may be called like an earlier column, and must not replace it."""
    named: dict[str, Any] = {}
    for name, column in columns:
        while name in named:
            name += "_"
        named[name] = column
    return named


def of_columns(
    columns: Iterable[tuple[str, Any]], warnings: str = "[]"
) -> pd.DataFrame:
    """Takes arrays as they are. A pair of codes and names becomes a categorical column."""
    import pandas as pd

    warn(warnings)
    named = by_name(columns)
    for name, column in named.items():
        if isinstance(column, tuple):
            named[name] = pd.Categorical.from_codes(*column)
    return pd.DataFrame(named, copy=False)


def of_table(table: Mapping[str, Any]) -> pd.DataFrame:
    """Takes a table of a report, whose cells are numbers, texts or `None`."""
    import pandas as pd

    def typed(cells: list[Any]) -> Any:
        if cells and all(cell in ("true", "false") for cell in cells):
            return [cell == "true" for cell in cells]
        is_unknown = all(cell is None for cell in cells)
        return pd.Series(cells, dtype=float if is_unknown else None)

    return of_columns(
        (name, typed([row[place] for row in table["rows"]]))
        for place, name in enumerate(table["columns"])
    )
