"""Profiles as arrays and frames, and arrays as profiles."""

import warnings
from pathlib import Path

import numpy as np
import pop_metrics as pop
import pytest
from pycubexr import CubexParser
from support import CORPUS, HEAT, PROFILE, TRACE, cli_frame, needs_corpus

PATHS = ["main", "main/solve", "main/MPI_Barrier", ("main", "solve", "operator/")]
TIME = np.array([[1, 1], [6, 2], [0, 4], [1, 1]], dtype=float)


def read_by_pycubexr(path):
    """The stored rows of each metric of plain numbers, by the id of their call path."""
    found = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            cube = CubexParser(path).__enter__()
        except Exception:  # noqa: BLE001 (it fails in many ways)
            return found
        for metric in cube.all_metrics():
            try:
                values = cube.get_metric_values(metric, allow_full_uint64_values=True)
                rows = {it.id: values.cnode_values(it) for it in cube.all_cnodes()}
            except Exception:  # noqa: BLE001, S112
                continue
            if (
                isinstance(values.values, np.ndarray)
                and values.values.dtype.kind in "iuf"
            ):
                found[metric.name] = rows
        cube.__exit__(None, None, None)
    return found


def assert_equals_pycubexr(path):
    """Returns the number of metrics that were compared."""
    theirs = read_by_pycubexr(path)
    profile = pop.open(path).profile if theirs else None
    for name, rows in theirs.items():
        ours = profile.values(name, profile.metrics[name].kind == "inclusive")
        expected = np.array([rows[it.cnode] for it in profile.callpaths])
        if expected.ndim == 3:
            # The number that stands for several is their sum.
            expected = expected.sum(axis=2)
        if ours.dtype == np.int64:
            # Real counters hold small negative differences in unsigned words.
            expected = expected.astype(np.int64)
        np.testing.assert_array_equal(ours, expected, f"{path}: {name}")
    return len(theirs)


def test_values_equal_pycubexrs():
    assert assert_equals_pycubexr(PROFILE) >= 5


@needs_corpus
def test_values_equal_pycubexrs_on_the_corpus():
    compared = [
        assert_equals_pycubexr(path) for path in sorted(CORPUS.rglob("*.cubex"))
    ]
    assert np.count_nonzero(compared) > 120


@pytest.mark.parametrize("source", [PROFILE, HEAT[1]])
@pytest.mark.parametrize(
    ("focus", "options", "line"),
    [
        ({}, {}, ""),
        ({}, {"inclusive": True, "zeros": True}, "--inclusive --zeros"),
        ({"region": "solve", "ranks": [1, 2]}, {}, "--region solve --ranks 1-2"),
        ({"exclude": "relax"}, {"inclusive": True}, "--exclude relax --inclusive"),
    ],
)
def test_frames_and_arrays_hold_the_rows_of_dump(source, focus, options, line):
    expected = cli_frame("dump", source, "--metric", "time,visits,mpi", *line.split())
    part = pop.open(source).profile.select(**focus)
    frame = part.to_frame(["time", "visits", "mpi"], **options)
    assert frame.to_dict("list") == expected.to_dict("list")

    cnodes = [it.cnode for it in part.callpaths]
    locations = [it.location for it in part.locations]
    for name, rows in expected.groupby("metric"):
        table = rows.pivot(index="cnode", columns="location", values="value")
        table = table.reindex(index=cnodes, columns=locations).fillna(0)
        values = part.values(name, options.get("inclusive", False))
        np.testing.assert_allclose(values, table, rtol=1e-13)


def test_root_causes_are_in_the_profile_on_request():
    with pytest.raises(pop.Error, match="no metric"):
        pop.open(TRACE).profile.values("critical_path")
    assert pop.open(TRACE, root_causes=True).profile.values("critical_path").sum() > 1


def test_call_paths_are_chosen_by_row_mask_or_key():
    profile = pop.Profile.from_arrays({"time": TIME}, PATHS)
    keys = ["main/solve/operator/", "main"]
    for chosen in (
        [3, 0],
        np.array([-1, 0]),
        keys,
        np.array(keys),
        slice(None, None, -3),
    ):
        assert profile.values(callpaths=chosen).tolist() == TIME[[3, 0]].tolist()
    assert profile.values(callpaths=TIME[:, 0] > 1).tolist() == [[6, 2]]
    assert profile.values(inclusive=True, callpaths="main/solve").tolist() == [[7, 3]]
    assert profile.values(callpaths=[]).shape == (0, 2)
    for wrong in (4, "solve", [True], 1.5):
        with pytest.raises(pop.Error, match="call path"):
            profile.values(callpaths=wrong)


def test_keys_name_the_same_call_path_in_each_run():
    small, large = (pop.open(run).profile.callpaths for run in (HEAT[0], HEAT[2]))
    assert len({it.key for it in small}) == len(small) > 20
    assert {(it.key, it.line) for it in small} == {(it.key, it.line) for it in large}


@needs_corpus
def test_keys_have_the_parameters():
    paths = pop.open(
        CORPUS / "measured/iterations-2/run/profile.cubex"
    ).profile.callpaths
    assert len({it.key for it in paths}) == len(paths)
    assert "iterations/main/step/instance=4/kernel[level=1]" in [it.key for it in paths]
    for path in paths:
        assert all(
            f"{key}={value}" in path.key for key, value in path.parameters.items()
        )


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux")
def test_a_few_call_paths_read_only_those(tmp_path):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    counts = np.full((1001, 256), 10**6)
    metrics = {"time": counts / 1e9, "PAPI_TOT_INS": counts, "PAPI_TOT_CYC": counts}
    paths = ["main"] + [f"main/f{number}" for number in range(1000)]
    pop.Profile.from_arrays(metrics, paths).save(tmp_path / "wide.cubex")
    before = bytes_read()
    profile = pop.open(tmp_path / "wide.cubex").profile
    assert profile.values(callpaths=["main/f7"]).shape == (1, 256)
    assert profile.select(region="f9").values("PAPI_TOT_INS").shape == (1, 256)
    assert bytes_read() - before < counts.nbytes / 2


@pytest.mark.parametrize("name", ["made.cubex", "made.cube"])
def test_arrays_come_back_from_their_file(tmp_path, name):
    values = {
        "time": np.asfortranarray(TIME, dtype=np.float32),
        "visits": [[1, 1], [2**53 + 1, 0], [3, 3], [0, 0]],
        "change": -np.arange(8, dtype=np.int8).reshape(4, 2),
    }
    pop.Profile.from_arrays(values, PATHS, units={"change": "B"}).save(tmp_path / name)
    read = pop.Profile(tmp_path / name)
    rows = [it.name for it in read.callpaths]
    order = [rows.index(it) for it in ("main", "solve", "MPI_Barrier", "operator/")]
    for metric, given in values.items():
        assert read.values(metric)[order].tolist() == np.asarray(given).tolist()
    assert [it.unit for it in read.metrics.values()] == ["sec", "occ", "B"]
    assert pop.open(read).metrics()["load_balance"] == (8 + 4) / 2 / 8
    if name.endswith("x"):
        assert assert_equals_pycubexr(tmp_path / name) == 3


def test_inclusive_arrays_and_threads():
    made = pop.Profile.from_arrays(
        {"time": [[5.0] * 3, [1, 2, 3]]}, ["a", "a/b"], threads=[2, 1], inclusive=True
    )
    assert made.values().tolist() == [[4, 3, 2], [1, 2, 3]]
    assert [(it.rank, it.thread) for it in made.locations] == [(0, 0), (0, 1), (1, 0)]


def test_counts_above_the_signed_range_are_not_negative():
    huge = np.array([[2**63, 1]], dtype=np.uint64)
    assert pop.Profile.from_arrays({"n": huge}, ["a"]).values("n").tolist() == [
        [2.0**63, 1]
    ]


def test_a_profile_like_another(tmp_path):
    old = pop.Profile(PROFILE)
    values = {"time": old.values(), "double": 2 * old.values()}
    new = pop.Profile.from_arrays(values, like=old)
    new.save(tmp_path / "new.cubex", compress=True)
    read = pop.Profile(tmp_path / "new.cubex")
    assert (read.callpaths, read.locations) == (old.callpaths, old.locations)
    assert np.array_equal(read.values("double"), 2 * old.values())


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (({"time": TIME}, PATHS[:3]), {}, "3 call paths"),
        (({"time": TIME, "n": TIME[:, :1]}, PATHS), {}, "2 locations"),
        (({"time": TIME[0]}, PATHS), {}, "call paths by locations"),
        (({"time": TIME + 1j}, PATHS), {}, "real numbers"),
        (({"time": TIME}, PATHS[::-1]), {}, "its caller"),
        (({"time": TIME}, ["main"] * 4), {}, "twice"),
        (({"time": TIME}, PATHS), {"threads": 3}, "does not divide"),
        (({"time": TIME}, PATHS), {"threads": 0}, "does not divide"),
        (({"time": TIME},), {}, "either"),
        (({}, PATHS), {}, "needs a metric"),
    ],
)
def test_arrays_that_do_not_fit(arguments, options, words):
    with pytest.raises(pop.Error, match=words):
        pop.Profile.from_arrays(*arguments, **options)


def test_no_input_is_replaced(tmp_path):
    path = tmp_path / "own.cubex"
    path.write_bytes(PROFILE.read_bytes())
    for source in (pop.Profile(path), pop.open(path), pop.open(path).profile.remap()):
        with pytest.raises(pop.Error, match="also an input"):
            source.save(path)
    with pytest.raises(pop.Error, match=r"ends in \.cubex"):
        pop.Profile(path).save(tmp_path / "own.csv")
    assert (
        list(tmp_path.iterdir()) == [path] and path.read_bytes() == PROFILE.read_bytes()
    )
