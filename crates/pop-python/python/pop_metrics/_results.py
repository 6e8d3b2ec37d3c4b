"""Results: the data of the command line's JSON, which shows as the command line's tables."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from . import _frames
from ._feedback import warn

if TYPE_CHECKING:
    import pandas as pd


class Record(dict[str, Any]):
    """A dictionary whose keys are also attributes: `finding["title"]` is `finding.title`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"no {name!r}; the keys are {', '.join(self)}")
        return self[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


class Records(list[Record]):
    """A list of records with the same keys."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each record."""
        import pandas as pd

        return pd.DataFrame(self)


def parse(text: str) -> Any:
    return json.loads(text, object_pairs_hook=Record)


class Figure:
    """A chart, which a notebook shows.

    Attributes:
        name: Its name, as for `pop-cli plot --figure`.
        title: What it shows.
        svg: The picture, as the text of an SVG file.
    """

    def __init__(self, figure: Record) -> None:
        self.name: str = figure.name
        self.title: str = figure.title
        self.svg: str = figure.svg
        self._table = figure.table

    def to_frame(self) -> pd.DataFrame:
        """The numbers that it shows, unrounded."""
        return _frames.of_table(self._table)

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.title}>"

    def _repr_svg_(self) -> str:
        return self.svg


class Shown:
    """What all results have."""

    _views: Record
    _attributes: Record

    @property
    def data(self) -> Record:
        """All of it, as the command prints it with `--format json`."""
        data: Record = self._views.data
        return data

    @property
    def figures(self) -> dict[str, Figure]:
        """Its charts by name."""
        return {figure.name: Figure(figure) for figure in self._views.figures}

    def to_frame(self) -> pd.DataFrame:
        """The table that the command prints with `--format csv`. What is unknown is NaN."""
        return _frames.of_table(self._views.table)

    def to_markdown(self) -> str:
        """What the command prints with `--format markdown`."""
        return str(self._views.markdown)

    def __getattr__(self, name: str) -> Any:
        # While it is being unpickled, it has no attributes.
        return Record.__getattr__(vars(self).get("_attributes", Record()), name)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._attributes]

    def __repr__(self) -> str:
        return str(self._views.text.rstrip("\n"))

    def _repr_html_(self) -> str:
        from importlib import resources

        style = resources.files(__package__).joinpath("notebook.css").read_text("utf-8")
        # Otherwise MathJax would take what lies between two `!$omp` for a formula.
        classes = "pop-metrics tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}"><style>{style}</style>{self._views.html}</div>'


class Result(Shown, dict[str, Any]):
    """A result as a dictionary, with the keys of the command line's JSON.

    The keys are also attributes. It prints as the command's table, and a notebook shows that too.
    """


class ListResult(Shown, list[Record]):
    """A result as a list of records. The JSON's other keys are its attributes.

    It prints as the command's table, and a notebook shows that too.
    """


AnyResult = TypeVar("AnyResult", bound=Shown)


def make(
    new: Callable[[Any], AnyResult],
    shown: str,
    parts: Callable[[Record], tuple[Any, dict[str, Any]]] = lambda data: (data, data),
) -> AnyResult:
    """Takes what the bindings give, and warns. `parts` picks its content and its attributes."""
    views = parse(shown)
    content, attributes = parts(views.data)
    result = new(content)
    result._views, result._attributes = views, Record(attributes)
    warn(views.warnings)
    return result
