"""The inputs of the tests, and the command that the wheel installs."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

TOP = Path(__file__).parents[3]
CASES = TOP / "tests/cases"
HEAT = [TOP / f"examples/scorep_heat_{n}x2_preset_pop_c2" for n in (2, 4, 8)]
TRACE = HEAT[1] / "scorep_heat_4x2_c1/traces.otf2"
PROFILE = HEAT[1] / "scorep_heat_4x2_c2/profile.cubex"
PARAVER = CASES / "extrae-tasks/task.prv"
COMMAND = Path(sys.executable).with_name("pop-cli")

CORPUS = Path(os.environ["POP_CORPUS"]) if "POP_CORPUS" in os.environ else None
needs_corpus = pytest.mark.skipif(CORPUS is None, reason="needs POP_CORPUS")


def cli(*arguments):
    line = [COMMAND, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def cli_json(*arguments):
    finished = cli(*arguments, "--format", "json")
    assert finished.stdout, finished.stderr
    return json.loads(finished.stdout)


def cli_frame(*arguments):
    """The CSV with every digit, which not each of pandas's parsers keeps."""

    def typed(cell):
        try:
            return json.loads(cell or "NaN")
        except ValueError:
            return cell

    titles, *rows = csv.reader(cli(*arguments, "--format", "csv").stdout.splitlines())
    return pd.DataFrame([list(map(typed, row)) for row in rows], columns=titles)


def without_sentences(data):
    """Sentences may word a remedy in the terms of the command line, or of Python."""
    if isinstance(data, dict):
        return {key: without_sentences(value) for key, value in data.items()}
    if isinstance(data, list):
        return [without_sentences(value) for value in data]
    return "..." if isinstance(data, str) and data.count(" ") > 5 else data


def assert_same(ours, printed):
    assert without_sentences(ours) == without_sentences(printed)


def python(code, *arguments, **options):
    """Runs a script in a process of its own."""
    line = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        line, capture_output=True, text=True, check=False, timeout=120, **options
    )
