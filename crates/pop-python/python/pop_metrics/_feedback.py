"""Errors and warnings, with their facts as attributes."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any


class Error(Exception):
    """A failure on input. Its text is that of `pop-cli`, with the remedy in Python's terms.

    Attributes:
        kind: `io`, `not_a_measurement`, `ambiguous`, `profile`, `trace`, `incomplete`,
            `mismatch`, `bad_query`, `bad_times`, or `internal` for a bug.
        path: The file concerned, or `None`.
        fact: The place and the cause, without the path and the remedy.
        figures: The numbers and names that the fact speaks of.
        remedy: A name for what to do, such as `partial`, or `None`.
    """

    __module__ = "pop_metrics"
    kind: str = "bad_query"
    path: str | None = None
    figures: Mapping[str, float | str] = MappingProxyType({})
    remedy: str | None = None

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.fact = message


class MeasurementWarning(UserWarning):
    """A reason to read the numbers with care.

    Attributes:
        kind: What it is about, as in the JSON of `pop-cli check`, such as `clocks`.
        severity: `serious` if some numbers cannot be trusted, else `caution`.
        fact, figures, remedy: As for `Error`.
    """

    __module__ = "pop_metrics"
    kind: str
    severity: str
    fact: str
    figures: Mapping[str, float | str]
    remedy: str | None


def error(message: str, path: str | None, facts: str) -> Error:
    """What the bindings raise."""
    made = Error(message)
    vars(made).update(json.loads(facts), path=path)
    return made


def warn(found: str | Iterable[Mapping[str, Any]]) -> None:
    """Issues warnings, or the JSON of them, at the line that called into this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for facts in json.loads(found) if isinstance(found, str) else found:
        warning = MeasurementWarning(facts["message"])
        vars(warning).update(facts)
        warnings.warn(warning, stacklevel=level)
