"""The files behind a measurement."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from ._options import Path


class Inputs:
    """Paths that keep their meaning when the working directory changes."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.given = [os.fsdecode(path) for path in paths]
        self._absolute = [absolute(path) for path in self.given]
        found = [_native.find(path) for path in self.given]
        self.traces = [absolute(path) for traces, _ in found for path in traces]
        profiles = [absolute(path) for _, profiles in found for path in profiles]
        self.files = self.traces + profiles

    @property
    def paths(self) -> list[str]:
        """As they were given if that still holds, since results show them."""
        is_valid = [absolute(path) for path in self.given] == self._absolute
        return self.given if is_valid else self._absolute

    @property
    def is_one_profile(self) -> bool:
        return len(self.files) == 1 and self.files == self._absolute and not self.traces


def absolute(path: Path) -> str:
    """Unlike `abspath` it keeps `..`, which after a link leads elsewhere than the text suggests."""
    path = os.fsdecode(path)
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
