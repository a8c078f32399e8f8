import asyncio

import pytest

from tests.app.driver import running
from tests.simulated import simulate


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    """The driver waits for jobs and paints, so nothing need wait for the processor to idle."""
    for module in ("app", "pilot"):
        monkeypatch.setattr(f"textual.{module}.wait_for_idle", lambda *_: asyncio.sleep(0))
    monkeypatch.setattr("flutui.app.state.pipeline.IDLE_PAUSE", 0)


@pytest.fixture
def study(tmp_path):
    return simulate().study(tmp_path / "data")


@pytest.fixture
def opened(study):
    """`async with opened() as app`: the app on the small study, with its first result shown."""
    return lambda size=(120, 40), **changes: running(study.changed(**changes), size=size)
