"""The stubs, the docstrings, the manual's page and the notebook hold against the package."""

import inspect
import re
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pop_metrics as pop
import pytest
from support import CASES, TOP, python


def test_the_stubs_describe_the_module(tmp_path):
    line = [sys.executable, "-m", "mypy.stubtest", "pop_metrics._native"]
    finished = subprocess.run(
        line, cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout


def test_all_that_is_public_has_a_docstring():
    public = [getattr(pop, name) for name in pop.__all__]
    for owner in [base for it in public if inspect.isclass(it) for base in it.__mro__]:
        if owner.__module__.startswith("pop_metrics"):
            members = (
                it for name, it in vars(owner).items() if not name.startswith("_")
            )
            public += [it for it in members if hasattr(it, "__get__")]
    assert len(public) > 45 and [it for it in public if not it.__doc__] == []


@pytest.mark.parametrize("page", ["docs/python.md", "README.md"])
def test_the_programs_of_a_page_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (TOP / page).read_text(), re.DOTALL)
    shutil.copytree(TOP / "examples", tmp_path / "examples")
    finished = python("\n".join(blocks), cwd=tmp_path)
    assert blocks and finished.returncode == 0, finished.stderr


@pytest.mark.filterwarnings("ignore")
def test_the_notebook_runs_and_shows_tables_and_figures(tmp_path):
    shutil.copytree(TOP / "examples", tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(tmp_path / "heat.ipynb", as_version=4)
    with_progress = "pop._settings.DELAY = 0; _ = pop.Trace(paths[0]).calls()"
    notebook.cells.append(nbformat.v4.new_code_cell(with_progress))
    nbclient.execute(notebook, cwd=tmp_path)
    (bar,) = notebook.cells[-1].outputs
    assert bar.data == {"text/plain": "", "text/html": ""}
    outputs = [
        it.get("data", {}) for cell in notebook.cells for it in cell.get("outputs", [])
    ]
    pages = "".join(it.get("text/html", "") for it in outputs)
    assert 'class="pop-metrics ' in pages and "Parallel efficiency</td>" in pages
    assert "<iframe" in pages and "<progress" not in pages
    assert any("image/svg+xml" in it for it in outputs)


def test_names_stay_text_in_tables_and_frames():
    name = "<script>alert(1)</script>"
    made = pop.Profile.from_arrays({"time": [[1.0, 2.0]]}, [[name]])
    regions = pop.open(made).regions()
    assert "<script" not in regions._repr_html_() and regions[0].name == name
    formulas = pop.open(CASES / "formula-as-a-region-name").regions(0)
    assert list(formulas.to_frame()["name"]) == [it.name for it in formulas]
    assert any(it.name.startswith("=") for it in formulas)
