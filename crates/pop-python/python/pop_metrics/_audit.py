"""The audit."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native, _options
from ._feedback import Error
from ._inputs import Inputs, absolute
from ._measurement import Measurement, measurement
from ._results import Result, make

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import Comparison, Path


class Audit(Result):
    """The draft of a POP audit, from `audit`. A notebook shows the whole report.

    Its keys are those of `pop-cli audit -o audit.json`. `figures` has each chart, and
    `to_frame()` the metrics of the whole runs.
    """

    _audit: _native.Audit
    _page: str
    _files: list[str]

    def save(self, path: Path) -> None:
        """Writes it whole or not at all, and never over an input.

        Args:
            path: `NAME.html`, `NAME.pptx`, `NAME.md` with its figures in `NAME-figures/`, or
                `NAME.json` for the data.
        """
        self._audit.save(path, self._files)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and script apart from the notebook's. Without a base of
        # its own, its links to sections would lead to the notebook.
        page = self._page.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width:100%;height:720px;border:1px solid #8884;resize:vertical"
        return (
            f'<iframe title="Audit" style="{style}" sandbox="allow-scripts allow-downloads" '
            f'srcdoc="{html.escape(page)}"></iframe>'
        )


def _path(run: Path | Measurement) -> Path:
    if not isinstance(run, Measurement):
        return run
    paths = run._inputs.paths
    if len(paths) != 1 or run._loading({"root_causes": False}) != _options.loading({}):
        raise Error(
            f"{run.name}: an audit reads each run from one path; give it that, and the options"
        )
    return paths[0]


def audit(
    runs: Path | Iterable[Path | Measurement],
    *,
    notes: Path | None = None,
    title: str | None = None,
    **options: Unpack[Comparison],
) -> Audit:
    """Audits a program: compares all runs, and looks into the largest, like `pop-cli audit`.

    Each `region` is audited on its own. Without one, the program's main phase is.

    Args:
        runs: A path for each run.
        notes: A Markdown file. What stands under a section's heading opens that section.
        title: The report's title. By default it names the program.
        options: As for `series`.
    """
    _options.check_names(options, _options.Comparison)
    inputs, baseline = (
        Inputs(map(_path, _options.listed(runs))),
        options.get("baseline"),
    )
    old = None if baseline is None else measurement(baseline)
    made = _native.Audit(
        inputs.paths,
        _options.loading(options),
        _options.query(options),
        _options.relation(options, old and old._load(options)),
        notes,
        title,
    )
    shown, page = made.show()
    result = make(Audit, shown)
    result._audit, result._page = made, page
    result._files = inputs.files + (old._inputs.files if old else [])
    result._files += [absolute(it) for it in (notes, options.get("machine")) if it]
    return result
