"""The real process on a pseudo-terminal: signals, quitting and rest."""

import signal
from pathlib import Path

import pytest

from benchmarks.terminal import ESTIMATED, Terminal
from core.study.drafts import abandoned_drafts
from core.study.file import save_study
from core.support.files import state_folder

STUCK_FIT = """
import time
from core.engine import Engine
Engine.review = lambda *_: time.sleep(600)
"""
STUCK_SCREEN = r"""
import os, time
from flutui.app.state.store import Store
Store.undo = lambda *_: os.write(1, b"\x1b[1;1Hstuck") and time.sleep(600)
"""


@pytest.fixture
def start(study):
    save_study(study, "study.toml")
    # A child inherits an ignored signal, as under nohup, and flutui rightly goes on ignoring it.
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield lambda: Terminal(["study.toml"], state_folder())
    signal.signal(signal.SIGHUP, inherited)


def test_a_kill_and_then_a_hang_up_lose_no_edit(start, study):
    with start() as terminal:
        terminal.wait_for(ESTIMATED)
        terminal.send("]")
        terminal.wait_for(r"meaning 0\.1 ")
    with start() as terminal:
        terminal.wait_for("Recover study.toml")
        terminal.send("\r]")
        terminal.wait_for(rf"meaning 0\.2 .*{ESTIMATED}")
        terminal.process.send_signal(signal.SIGHUP)
        terminal.wait_for("Interrupted")
        assert terminal.process.wait(60) == 130 and "Traceback" not in terminal.painted
    drafts = abandoned_drafts(study, Path("study.toml"))
    assert [draft.read()[0].min_z for draft in drafts] == [0.2]


def test_quitting_does_not_wait_for_a_fit(start, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(STUCK_FIT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with start() as terminal:
        terminal.wait_for("Fitting")
        terminal.send("]q")
        terminal.wait_for("unsaved edits are kept")
        assert terminal.process.wait(60) == 0


def test_a_hang_up_ends_the_process_even_if_the_screen_is_stuck(start, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(STUCK_SCREEN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with start() as terminal:
        terminal.wait_for(ESTIMATED)
        terminal.send("u")
        terminal.wait_for("stuck")
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.process.wait(60) == 130
