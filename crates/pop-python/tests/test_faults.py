"""Bad input raises `Error` with the command line's facts, and doubts are warnings."""

import pickle
import random
import shutil
import warnings

import pop_metrics as pop
import pytest
from pop_metrics import _native
from support import CASES, HEAT, PARAVER, PROFILE, TRACE, cli, cli_json


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def copies(tmp_path):
    shutil.copytree(TRACE.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(PARAVER.parent, tmp_path, dirs_exist_ok=True)
    shutil.copy(PROFILE, tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("damaged", "damage", "name", "kind"),
    [
        ("profile.cubex", cut, "profile.cubex", "profile"),
        (
            "profile.cubex",
            lambda it: it.write_text(""),
            "profile.cubex",
            "not_a_measurement",
        ),
        ("profile.cubex", lambda it: it.unlink(), "profile.cubex", "io"),
        ("traces.def", cut, "traces.otf2", "trace"),
        ("traces/1.evt", cut, "traces.otf2", "incomplete"),
        ("traces/1.evt", lambda it: it.unlink(), "traces.otf2", "incomplete"),
        ("task.prv", cut, "task.prv", "incomplete"),
    ],
)
def test_an_error_says_what_the_command_says(copies, damaged, damage, name, kind):
    damage(copies / damaged)
    with pytest.raises(pop.Error) as raised:
        pop.open(copies / name)
    error, printed = raised.value, cli("metrics", copies / name).stderr
    assert (error.kind, error.path) == (kind, str(copies / damaged))
    assert printed.startswith(f"error: {error.path}: {error.fact}")
    assert f"error: {error}\n" == printed.replace("--partial", "partial=True")
    assert error.remedy == ("partial" if kind == "incomplete" else None)
    sent = pickle.loads(pickle.dumps(error))
    assert (str(sent), vars(sent)) == (str(error), vars(error))


@pytest.mark.parametrize(
    ("damaged", "name"), [("traces/1.evt", "traces.otf2"), ("task.prv", "task.prv")]
)
def test_a_killed_run_is_read_only_on_request(copies, damaged, name):
    whole = len(pop.Trace(copies / name).to_frame())
    cut(copies / damaged)
    with pytest.raises(pop.Error, match="partial=True"):
        list(pop.Trace(copies / name).events())
    with pytest.warns(pop.MeasurementWarning) as found:
        assert 0 < len(pop.Trace(copies / name, partial=True).to_frame()) < whole
    assert ("incomplete", "serious") in [
        (it.message.kind, it.message.severity) for it in found
    ]
    assert pop.open(copies / name, partial=True).metrics().partial
    assert not pop.check(copies / name).trusted


@pytest.mark.parametrize(
    ("damaged", "name"),
    [
        ("profile.cubex", "profile.cubex"),
        ("traces.def", "traces.otf2"),
        ("traces/0.evt", "traces.otf2"),
        ("task.prv", "task.prv"),
    ],
)
def test_random_damage_is_an_error_or_a_result(copies, damaged, name):
    path, chance = copies / name, random.Random(damaged)
    clean, kinds = (copies / damaged).read_bytes(), []
    reads = [
        lambda: pop.open(path).metrics(),
        lambda: pop.open(path).profile.to_frame("all"),
    ]
    if name != "profile.cubex":
        reads[1:] = [
            lambda: pop.Trace(path).to_frame(counters=True),
            lambda: pop.Trace(path).calls(),
        ]
    for _ in range(15):
        data = bytearray(clean)
        for _ in range(chance.choice([1, 3, 20])):
            data[chance.randrange(len(data))] = chance.choice(b"\x00\x01\x7f\xff09:")
        (copies / damaged).write_bytes(data)
        for read in reads:
            try:
                read()
            except pop.Error as error:
                kinds.append(error.kind)
    assert kinds and "internal" not in kinds


def test_a_panic_is_an_error(heat):
    with pytest.raises(pop.Error, match="a bug in pop-metrics: as asked") as raised:
        _native.panic()
    assert raised.value.kind == "internal"
    assert heat.metrics()["runtime"] > 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"region": "solv"}, "nearest names are `solve`"),
        ({"ranks": [4]}, "there is no rank 4"),
        ({"ranks": []}, "None for all"),
        ({"ranks": [True, False]}, "numbers of ranks"),
        ({"ranks": -1}, "expected ranks"),
        ({"window": (2, 1)}, "must end after it starts"),
        ({"window": (float("nan"), 1)}, "window"),
        ({"window": 3}, r"\(start, end\)"),
        ({"markers": True}, "never switches the measurement"),
        ({"model": "adaptive"}, "additive"),
        ({"ideal": "perfect"}, "dimemas"),
    ],
)
def test_a_wrong_option_is_refused(heat, options, words):
    with pytest.raises(pop.Error, match=words):
        heat.metrics(**options)


def test_a_slip_is_not_taken_for_an_answer(heat):
    for slip in (
        lambda: heat.metrics(regions="solve"),
        lambda: pop.from_times(10, {0: 8.0, 1: 4.0}),
        lambda: pop.open(TRACE, time_correct="no"),
    ):
        with pytest.raises(TypeError):
            slip()
    for slip, words in [
        (lambda: heat.regions(5), "5%"),
        (lambda: heat.replay(latency="fast"), "latency"),
        (lambda: pop.open(PROFILE).metrics(window=(0, 1)), "needs a trace"),
        (lambda: pop.open(PROFILE).replay(), "trace"),
        (lambda: pop.open(HEAT[0], HEAT[1]), "ranks|processes"),
        (lambda: pop.open([]), "nothing to open"),
        (lambda: pop.series([]), "needs a run"),
        (lambda: pop.Trace(PROFILE), "needs a trace"),
        (lambda: pop.from_times(10, [11, 4]), "longer than its elapsed time"),
        (lambda: pop.from_times([10, 10, 10], [8, 4]), "3 values for 2 ranks"),
        (lambda: pop.configure(memory=4096), "too little"),
        (lambda: pop.configure(jobs=0), "jobs=0"),
    ]:
        with pytest.raises(pop.Error, match=words):
            slip()


def test_warnings_have_their_facts_and_point_at_the_caller():
    path = CASES / "receiver-clock-behind"
    with pytest.warns(pop.MeasurementWarning) as found:
        pop.open(path, time_correct=False)
    printed = cli_json("check", path, "--time-correct=no")["warnings"][0]
    (warning,) = (it for it in found if it.message.kind == "clocks")
    for key in ("kind", "severity", "fact", "figures", "remedy"):
        assert getattr(warning.message, key) == printed[key]
    assert "time_correct=False" in str(warning.message)
    assert warning.filename == __file__


def test_a_warning_can_be_made_an_error(heat):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        heat.metrics(region="solve")
        with pytest.raises(pop.MeasurementWarning, match="skip_init=True"):
            heat.metrics()
