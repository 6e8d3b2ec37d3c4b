"""Each result has the command line's numbers."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pop_metrics as pop
import pytest
from support import (
    CASES,
    CORPUS,
    HEAT,
    PARAVER,
    PROFILE,
    TRACE,
    assert_same,
    cli,
    cli_frame,
    cli_json,
    needs_corpus,
)


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({}, ""),
        ({"region": "solve"}, "--region solve"),
        ({"region": ["relax", "MPI_*"]}, "--region relax --region MPI_*"),
        ({"exclude": "relax", "skip_init": True}, "--exclude relax --skip-init"),
        ({"ranks": range(3)}, "--ranks 0-2"),
        ({"ranks": np.array([3, 0, 1])}, "--ranks 0-1,3"),
        ({"ranks": 0}, "--ranks 0"),
        ({"ranks": "1,3"}, "--ranks 1,3"),
        ({"window": (0.5, None)}, "--window 0.5.."),
        ({"window": "400ms..1s"}, "--window 400ms..1s"),
        ({"model": "multiplicative"}, "--model multiplicative"),
        ({"ideal": "waits"}, "--ideal waits"),
        ({"ideal": "dimemas"}, "--ideal dimemas"),
    ],
)
def test_metrics_with_each_option(heat, options, line):
    (printed,) = cli_json("metrics", HEAT[1], *line.split())["runs"]
    ours = heat.metrics(**options)
    assert ours == printed["metrics"]
    assert (ours.focus, ours.ideal) == (printed["focus"], printed["ideal"])
    assert ours.unavailable.keys() == printed["unavailable"].keys()


@needs_corpus
def test_metrics_of_the_measured_runs():
    runs = [*CORPUS.glob("measured/*/run"), *CORPUS.glob("measured/*/scorep_*")]
    runs += [CORPUS / "public/epoch-mpi/epoch_4proc.prv.gz"]
    runs += [CORPUS / "public/lulesh-cuda/profile.cubex"]
    assert len(runs) > 25
    for run in runs:
        finished = cli("metrics", run, "--partial", "--format", "json")
        if finished.returncode:
            with pytest.raises(pop.Error):
                pop.open(run, partial=True).metrics()
        else:
            (printed,) = json.loads(finished.stdout)["runs"]
            assert pop.open(run, partial=True).metrics() == printed["metrics"], run


def test_what_a_profile_cannot_give_is_none_with_a_reason():
    metrics = pop.open(PROFILE).metrics()
    assert metrics == cli_json("metrics", PROFILE)["runs"][0]["metrics"]
    assert metrics["transfer_efficiency"] is None
    assert "trace" in metrics.unavailable["transfer_efficiency"]
    frame = metrics.to_frame()
    assert np.isnan(frame["transfer_efficiency"][0])
    assert frame["partial"].tolist() == [False]


def test_paraver_and_uncorrected_clocks():
    assert (
        pop.open(PARAVER).metrics()
        == cli_json("metrics", PARAVER)["runs"][0]["metrics"]
    )
    skewed = CASES / "receiver-clock-behind"
    (printed,) = cli_json("metrics", skewed, "--time-correct=no")["runs"]
    assert pop.open(skewed, time_correct=False).metrics() == printed["metrics"]
    assert pop.open(skewed).metrics() != printed["metrics"]


def test_a_series_is_the_json_and_its_frame_the_csv(heat):
    line = "--model additive --region solve --label a,b,c --reference b"
    series = pop.series(
        [HEAT[2], heat, str(HEAT[0])],
        model="additive",
        region="solve",
        labels=["a", "b", "c"],
        reference="b",
    )
    assert_same(series, cli_json("metrics", *HEAT[::-1], *line.split()))
    expected = cli_frame("metrics", *HEAT[::-1], *line.split())
    assert series.figures["speedup"].svg in series._repr_html_()
    pd.testing.assert_frame_equal(series.to_frame(), expected, check_exact=True)


def test_work_and_a_baseline():
    ours = pop.series(HEAT[:2], work=[1, 2], baseline=HEAT[0])
    assert_same(
        ours, cli_json("metrics", *HEAT[:2], "--work", "1,2", "--baseline", HEAT[0])
    )


def test_a_projection():
    # A tenth of the work is serial, so the efficiency on n ranks is 1 / (0.9 + 0.1 n).
    runs = [
        pop.from_times(1 + 9 / n, [1 + 9 / n] + [9 / n] * (n - 1))
        for n in (2, 4, 8, 16)
    ]
    series = pop.series(runs, project=64)
    (projected,) = series.projections
    assert projected.threads == 64 and "projection" in series.figures
    assert projected.metrics.parallel_efficiency == pytest.approx(1 / 7.3)


def test_regions(heat):
    regions = heat.regions("5%", skip_init=True)
    printed = cli_json("regions", HEAT[1], "--threshold", "5%", "--skip-init")
    assert_same(regions.data, printed)
    assert [region.path for region in regions] == list(regions.to_frame()["path"])


def test_findings_have_root_causes_and_gains(heat):
    printed, found = cli_json("findings", HEAT[1], "--top", 2), heat.findings(top=2)
    assert_same(found.data, printed)
    assert [it.title for it in found] == [
        it["title"] for it in printed["runs"][0]["findings"]
    ]
    assert any(finding.predicted_gain for finding in found)
    assert_same(pop.findings(HEAT[:2]).data, cli_json("findings", *HEAT[:2]))


def test_check():
    nested = CASES / "bad-nesting"
    assert_same(pop.check(nested), cli_json("check", nested))
    assert pop.open(nested).check().trusted is False


def test_lcpi(heat, tmp_path):
    machine = tmp_path / "ours.toml"
    machine.write_text("mem_lat = 200\n")
    ours = heat.lcpi(machine=machine, threshold=0.01, top=2, baseline=HEAT[0])
    options = ["--machine", machine, "-t", "1%", "--top", 2, "--baseline", HEAT[0]]
    assert_same(ours, cli_json("lcpi", HEAT[1], *options))
    assert list(ours.to_frame()) == list(cli_frame("lcpi", HEAT[1], *options))


def test_the_machine_gives_the_peak_bandwidth(tmp_path):
    (tmp_path / "ours.toml").write_text("mem_bw = 16\n")
    values = {"time": [[2.0]], "PAPI_L3_TCM": [[250_000_000]]}
    run = pop.open(pop.Profile.from_arrays(values, ["main"]))
    share = run.metrics(machine=tmp_path / "ours.toml")["memory_bandwidth_share"]
    assert share == pytest.approx(250e6 * 64 / 2 / 16e9)
    with pytest.raises(pop.Error, match="milan, genoa"):
        run.metrics(machine="rome")


def test_replay(heat):
    ours = heat.replay(
        latency=["1us", "1ms"],
        bandwidth=1e9,
        speedup={"relax": 2},
        placement=2,
        collectives={"allreduce": "lin:max"},
    )
    line = "--latency 1us,1ms --bandwidth 1GB/s --speedup relax=2 --placement 2"
    line += " --collective allreduce=lin:max"
    assert_same(ours, cli_json("replay", HEAT[1], *line.split()))
    assert len(ours.to_frame()) == 2
    assert_same(
        heat.replay(balance="relax"), cli_json("replay", HEAT[1], "--balance", "relax")
    )


@pytest.mark.parametrize("raw", [False, True])
def test_merging_writes_the_bytes_of_the_command(tmp_path, raw):
    ours, theirs = tmp_path / "ours.cubex", tmp_path / "theirs.cubex"
    printed = cli_json("merge", TRACE, PROFILE, "-o", theirs, *["--raw"] * raw)
    merged = pop.open(TRACE, PROFILE)
    assert merged.metrics() == printed["runs"][0]["metrics"]
    merged.save(ours, raw=raw)
    assert ours.read_bytes() == theirs.read_bytes()


def test_the_audit(tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("# Load balance\nThe mesh is uneven.\n")
    audit = pop.audit(HEAT[:2], notes=notes, title="Heat", region="solve")
    cli("audit", *HEAT[:2], "--region", "solve", "-o", tmp_path / "theirs.json")
    audit.save(tmp_path / "ours.json")
    assert audit == json.loads((tmp_path / "ours.json").read_text())
    assert_same(audit, json.loads((tmp_path / "theirs.json").read_text()))

    audit.save(str(tmp_path / "audit.html"))
    page = (tmp_path / "audit.html").read_text()
    assert "<h1>Heat</h1>" in page and "The mesh is uneven." in page
    assert audit.figures["timeline"].svg in page
    assert list(audit.to_frame()["threads"]) == [4, 8]
    audit.save(tmp_path / "audit.pptx")
    assert (
        "ppt/slides/slide1.xml" in zipfile.ZipFile(tmp_path / "audit.pptx").namelist()
    )
    with pytest.raises(pop.Error, match="also an input"):
        audit.save(notes)


def test_timers():
    run = pop.from_times(10, [8, 4], mpi=[2, 6], waiting=[0, 4])
    metrics = run.metrics()
    assert metrics["load_balance"] == 6 / 8
    assert metrics["transfer_efficiency"] == pytest.approx(8 / 10)
    assert metrics["ipc"] is None
    assert run.findings()[0].time_at_stake == pytest.approx(2)
    series = pop.series([run, pop.from_times(12, [12], name="serial")])
    assert list(series.to_frame()["speedup"]) == [1, 12 / 10]


def test_timers_of_threads():
    useful = pd.DataFrame([[8.0, 4.0], [6.0, 2.0]])
    counts = {"instructions": useful * 3e9, "cycles": useful * 2e9}
    run = pop.from_times(10, useful, in_parallel=5, serial_useful=[4, 3], **counts)
    metrics = run.metrics()
    assert (run.processes, run.threads, metrics.model) == (2, 4, "additive")
    assert metrics["parallel_efficiency"] == 20 / 40
    assert (metrics["ipc"], metrics["frequency_ghz"]) == (1.5, 2)
    assert metrics["amdahl_efficiency"] == pytest.approx(1 - 3.5 / 2 / 10)


def test_relative_paths_outlast_a_change_of_directory(tmp_path, monkeypatch):
    shutil.copytree(HEAT[0], tmp_path / "here/run")
    shutil.copytree(HEAT[1], tmp_path / "there/run")
    monkeypatch.chdir(tmp_path / "here")
    run = pop.open("run")
    monkeypatch.chdir(tmp_path / "there")
    assert run.metrics(window=(0.5, 1)).processes == 2
    assert run.replay().processes == 2
    assert any(finding.predicted_gain for finding in run.findings())
