"""What only a real process shows: imports, signals and pipes."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from flutui.commands import COMMANDS
from flutui.main import main
from tests.simulated import arguments

FLUTUI = [sys.executable, "-m", "flutui"]
SLOW = {"pandas", "scipy", "sklearn", "GPy", "gensim", "nltk", "pyarrow", "onnxruntime", "httpx"}


def imported_by(*words):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *words], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    return {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_loads_no_heavy_library(command, capsys, cli):
    words = [*command.split(), "--help"]
    with pytest.raises(SystemExit):
        cli(*words)
    assert f"examples:\n  flutui {command}".strip() in capsys.readouterr().out
    assert not imported_by("-m", "flutui", *words) & {"numpy", "textual", *SLOW}


_INNER = "fetch ilinet", "fetch wikipedia", "fetch example", "fetch erviss", "fetch url"
_INNER += "vectors train", "vectors export"


@pytest.mark.parametrize("command", ["", *COMMANDS, *_INNER])
def test_help_fits_a_terminal_and_the_rest_is_within_reach(command, capsys, monkeypatch):
    def shown(option, is_terminal):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
        with pytest.raises(SystemExit):
            main([*command.split(), option])
        return capsys.readouterr().out

    monkeypatch.setenv("COLUMNS", "80")
    short, whole = shown("--help", True), shown("--help-all", True)
    assert sum(1 + max(len(line) - 1, 0) // 80 for line in short.splitlines()) < 24
    assert whole == shown("--help", False) and whole.startswith(short)
    assert "--help-all" in short and "-h, --help" in whole


def test_a_batch_run_loads_nothing_of_the_app(simulated_study):
    words = ["--batch", *arguments(simulated_study), "--format", "json"]
    assert not imported_by("-m", "flutui", *words) & {"textual", "plotext"}


def test_the_engine_loads_slow_libraries_only_where_it_uses_them():
    code = "import sys, flutui.batch, core.nowcast; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "core.engine" in loaded
    assert not set(loaded.split()) & (SLOW - {"scipy"} | {"scipy.optimize", "scipy.stats"})


def test_a_closed_pipe_ends_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FLUTUI, "--batch", "--format", "json"], **pipes) as process:
        process.stdout.close()
        assert all(line.startswith("flutui: warning") for line in process.stderr)
    assert process.returncode == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_one_message():
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*FLUTUI, "--batch"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1
    assert run.stderr.endswith("No space left on device.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_fit_ends_with_code_130(number):
    script = f"""
import os, signal, sys
from core.backtest.experiment import Experiment
from flutui.main import main
signal.signal({number}, signal.default_int_handler if {number} == signal.SIGINT else signal.SIG_DFL)
fit = Experiment.fits
Experiment.fits = lambda *arguments: os.kill(os.getpid(), {number}) or fit(*arguments)
sys.argv[1:] = ["--batch"]
sys.exit(main())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (130, "", "flutui: Interrupted.\n")


@pytest.mark.parametrize(
    "work",
    [
        "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)",
        "list(map_threads(time.sleep, [600, 600]))",
        "in_another_process(partial(time.sleep, 600), SILENT, '')",
    ],
    ids=["in a library call", "on threads", "in a worker process"],
)
def test_sigterm_ends_work_that_never_looks_up(work):
    script = f"""
import hashlib, os, signal, sys, threading, time
from functools import partial
import flutui.commands.explore, flutui.main
from core.support.cluster import in_another_process
from core.support.progress import SILENT
from core.support.threads import map_threads
def run(*_):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGTERM]).start()
    {work}
flutui.commands.explore.run, flutui.main._PATIENCE_SECONDS = run, 1
sys.exit(flutui.main.main())
"""
    # The pipes close only once every worker has ended too.
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, "Traceback" in run.stderr) == (130, False), run.stderr


def test_help_groups_the_commands_by_job(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    shown = capsys.readouterr().out
    assert "  estimate  nowcast " in shown
    assert "regions  the lecture's experiment on posts" in shown
