"""The wheel's `pop-cli` behaves as the program does."""

import os
import signal
import subprocess
import urllib.request
from http.cookiejar import CookieJar

import pop_metrics as pop
from support import COMMAND, HEAT, PROFILE, TRACE, cli


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([COMMAND, *arguments], text=True, **pipes)


def test_exit_codes():
    assert cli("--version").stdout == f"pop-cli {pop.__version__}\n"
    assert cli("metrics", PROFILE).returncode == 0
    assert cli("metrics", PROFILE, "--fail-below", "load_balance=0.999").returncode == 1
    assert cli("metrics", "missing").returncode == 2
    assert cli("metrics", os.fsdecode(b"\xff")).returncode == 2
    usage = cli("metric")
    assert usage.returncode == 2 and "Usage: pop-cli" in usage.stderr


def test_a_reader_that_leaves_is_no_error():
    with start("dump", TRACE, "--events") as command:
        command.stdout.readline()
        command.stdout.close()
        assert (command.wait(), command.stderr.read()) == (0, "")


def test_a_closed_output_does_not_end_up_in_a_file(tmp_path):
    line = '"$0" merge "$1" -o "$2" >&- 2>&-'
    closed = subprocess.run(
        ["sh", "-c", line, COMMAND, HEAT[0], tmp_path / "a.cubex"], check=False
    )
    assert (
        closed.returncode
        == cli("merge", HEAT[0], "-o", tmp_path / "b.cubex").returncode
        == 0
    )
    assert (tmp_path / "a.cubex").read_bytes() == (tmp_path / "b.cubex").read_bytes()


def test_ctrl_c_ends_it_without_a_traceback():
    with start("dump", TRACE, "--events") as command:
        command.stdout.readline()
        command.send_signal(signal.SIGINT)
        assert (command.wait(), command.stderr.read()) == (-signal.SIGINT, "")


def test_the_viewer_is_included():
    handlers = (
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPCookieProcessor(CookieJar()),
    )
    with start("view", PROFILE, "--no-open") as command:
        try:
            with urllib.request.build_opener(*handlers).open(
                command.stdout.readline()
            ) as page:
                assert b"<script" in page.read()
        finally:
            command.send_signal(signal.SIGINT)
        assert "Traceback" not in command.stderr.read()
