"""Living with an interpreter: its threads, signals, forks and terminal."""

import multiprocessing
import os
import pickle
import pty
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pop_metrics as pop
import pytest
from support import HEAT, TRACE, python

# Thousands of replays, which take far longer than any test waits for them.
LONG = {"latency": list(range(1, 101)), "cpu_speed": list(range(1, 101))}


class Enough(Exception):
    pass


def test_other_threads_run_and_one_call_stops_alone(heat):
    started, finished = threading.Event(), threading.Event()
    expected, main = heat.metrics(), threading.current_thread()

    def hear(stage, done, total):
        if threading.current_thread() is not main and total == 10_000:
            started.set()
            if finished.is_set():
                raise Enough(stage)

    pop.configure(progress=hear)
    with ThreadPoolExecutor() as pool:
        long = pool.submit(heat.replay, **LONG)
        assert started.wait(60)
        assert heat.metrics() == expected
        finished.set()
        assert isinstance(long.exception(), Enough)
    assert heat.metrics() == expected


def test_ctrl_c_stops_a_call_and_leaves_the_measurement_usable():
    script = f"""
import os, signal, sys, threading, pop_metrics as pop
run, shares = pop.open(sys.argv[1]), []
def hear(stage, done, total):
    if (stage, total) == ("replaying", 10_000):
        shares or threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        shares.append(done / total)
pop.configure(progress=hear)
try:
    run.replay(**{LONG})
except KeyboardInterrupt:
    print("stopped early:", max(shares) < 0.9, run.metrics().threads)
"""
    assert python(script, TRACE).stdout == "stopped early: True 8\n"


def test_progress_shows_on_a_terminal_only():
    script = (
        "import sys, pop_metrics as pop; pop._settings.DELAY = 0; pop.open(sys.argv[1])"
    )
    assert python(script, TRACE).stderr == ""
    terminal, its_end = pty.openpty()
    subprocess.run([sys.executable, "-c", script, TRACE], stderr=its_end, check=True)
    *stages, cleared, rest = os.read(terminal, 1 << 16).decode().split("\r")
    os.close(terminal), os.close(its_end)
    assert any(stage.strip() for stage in stages) and cleared.isspace() and not rest


def efficiency(run):
    return run.metrics(region="solve")


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_fork_after_parallel_work_can_work_too(heat):
    expected = [efficiency(heat), efficiency(pop.open(HEAT[0]))]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        found = pool.map_async(efficiency, [heat, pop.open(HEAT[0])]).get(60)
        assert found == expected and repr(found) == repr(expected)
        with pytest.raises(pop.Error, match="missing"):
            pool.apply_async(pop.open, ["missing"]).get(60)


def test_a_fork_can_go_on_with_a_trace():
    script = """
import os, sys, pop_metrics as pop
batches = pop.Trace(sys.argv[1]).events(batch_size=100)
next(batches)
is_child = os.fork() == 0
is_child or os.wait()
print(sum(len(batch["time"]) for batch in batches), flush=True)
"""
    rest = len(pop.Trace(TRACE).to_frame()) - 100
    assert python(script, TRACE).stdout == f"{rest}\n{rest}\n"


def test_results_and_traces_pickle(heat):
    findings = pickle.loads(pickle.dumps(heat.findings()))
    assert findings[0].title in repr(findings) and findings.focus == "solve"
    assert len(pickle.loads(pickle.dumps(pop.Trace(TRACE))).locations) == 8


def test_the_settings_change_no_result(heat):
    pop.configure(jobs=3, memory="1M", progress=False)
    assert pop.open(HEAT[1]).metrics() == heat.metrics()


def test_only_frames_need_pandas():
    script = """
import sys, pop_metrics as pop
assert "numpy" not in sys.modules
sys.modules["pandas"] = None
run = pop.open(sys.argv[1])
print(run.metrics(), run.profile.values().shape, next(pop.Trace(sys.argv[1]).events()))
"""
    assert python(script, TRACE).returncode == 0


def test_a_path_need_not_be_utf8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.cubex")
    pop.Profile.from_arrays({"time": [[2.0]]}, ["main"]).save(path)
    assert pop.open(path).metrics()["runtime"] == 2
