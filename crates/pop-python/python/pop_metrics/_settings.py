"""The settings of all calls, and the display of their progress."""

from __future__ import annotations

import html
import operator
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._feedback import Error
from ._options import check_names

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Work that ends sooner, in seconds, shows no progress.
DELAY = 0.5
MOST_JOBS = 4096


class Settings(TypedDict, total=False):
    jobs: int | None
    memory: int | str | None
    progress: bool | Callable[[str, int, int], object]


_settings: dict[str, Any] = {"jobs": None, "memory": None, "progress": True}


def configure(**settings: Unpack[Settings]) -> None:
    """Changes settings for all later calls. Those that are not named stay as they are.

    Args:
        jobs: The most threads of a call; `None` for one per core. The results do not depend on it.
        memory: The most memory that the analysis of a trace takes, as bytes or such as `"4G"`;
            `None` for half of the machine's. The rest goes to temporary files.
        progress: `True` shows it in a notebook or on a terminal, and `False` never. A function
            is called with the stage, what is done and the total, which is 0 where that is
            unknown. An exception from it stops the work.
    """
    check_names(settings, Settings)
    jobs, memory = settings.get("jobs"), settings.get("memory")
    if jobs is not None and not 1 <= operator.index(jobs) <= MOST_JOBS:
        raise Error(f"jobs={jobs}: expected 1 to {MOST_JOBS}, or None")
    if memory is not None:
        settings["memory"] = _native.memory(str(memory))
    _settings.update(settings)


class Watcher:
    """Follows one call. The bindings make it, and use it on the calling thread."""

    def __init__(self) -> None:
        self.limits = (_settings["jobs"], _settings["memory"])
        self._progress = _settings["progress"]
        self._start = time.monotonic()
        self._display: Any = None
        self._width = 0

    def show(self, stage: str, done: int, total: int) -> None:
        if callable(self._progress):
            self._progress(stage, done, total)
        elif self._progress and time.monotonic() - self._start >= DELAY:
            text = f"{stage} {done / total:.0%}" if total else stage
            value = f' value="{done}" max="{total}"' if total else ""
            self._draw(text, f"<progress{value}></progress> {html.escape(text)}")

    def close(self) -> None:
        if self._display or self._width:
            self._draw("", "")

    def _draw(self, text: str, markup: str) -> None:
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            bundle = {"text/plain": text, "text/html": markup}
            if self._display:
                self._display.update(bundle, raw=True)
            else:
                self._display = ipython.display.display(
                    bundle, raw=True, display_id=True
                )
        elif sys.stderr and sys.stderr.isatty():
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(text)
