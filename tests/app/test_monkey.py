"""Random keys, clicks and resizes during fits. FLUTUI_MONKEY="SEED EVENTS" sets a longer run."""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
from textual import events

from core.support.text import figure
from flutui.app.screen import MainScreen
from flutui.app.widgets import dialogs
from flutui.app.widgets.dialogs import Form
from tests.app.driver import running
from tests.regional import regional_data, regional_study

SEED, EVENTS = map(int, os.environ.get("FLUTUI_MONKEY", "1 200").split())
NAMED = [
    "tab",
    "shift+tab",
    "enter",
    "escape",
    "up",
    "down",
    "left",
    "right",
    "pageup",
    "pagedown",
    "home",
    "end",
    "backspace",
]
KEYS = [
    *NAMED * 3,
    *["escape", "2", "2", "tab"] * 4,
    *"111JJK(()v" * 2,
    *"abcdefghijklmnoprstuvwxyzGUX1234+-[]{}<>/.,:::!? ",
    *["ctrl+z", "ctrl+y", "ctrl+r", "ctrl+p", "ctrl+u", "ctrl+s", "f1", "é", "流"],
]
SIZES = [(80, 24), (120, 40), (200, 60), (109, 29), (40, 12), (10, 4)]


def _many_regions(folder):
    """One has too few figures, one has stopped reporting, one has old queries and one has none."""
    data = regional_data()
    data["Iowa"].truth[:-8] = data["Maine"].truth[-30:] = np.nan
    study = regional_study(data, folder)
    (folder / "searches/Idaho.csv").unlink()
    lines = (folder / "searches/Utah.csv").read_text().splitlines(keepends=True)
    (folder / "searches/Utah.csv").write_text("".join(lines[:-6]))
    return study


@pytest.mark.parametrize("has_regions", [False, True])
async def test_after_random_use_the_screen_agrees_with_batch(
    has_regions, study, cli, tmp_path, monkeypatch
):
    study = _many_regions(tmp_path / "regions") if has_regions else study
    _confine(tmp_path, monkeypatch)
    rng = random.Random(SEED)
    async with running(study) as app:
        monkeypatch.setattr(app.app, "exit", lambda *_: None)
        for _ in range(EVENTS):
            await _act(app, rng)
            said = [app.pipeline.problem, app.store.objection, *app.pipeline.outcomes.values()]
            assert not [each for each in said if isinstance(each, str) and "Unexpected" in each]

        await app.pilot.resize_terminal(120, 40)
        await app.press("escape")
        while not isinstance(app.app.screen, MainScreen) or app.app.focused.check_consume_key(
            "1", "1"
        ):
            await app.press("escape")
        await app.press("2", *"m" * app.store.is_switched)
        await app.command("today", "ctrl+r")
        if app.pipeline.region:
            await app.command("regions", "pageup", "enter")
        while app.pipeline.problem:
            assert app.pipeline.problem.split()[0] in app.text
            await app.press("ctrl+z")
        await app.press("ctrl+p", *"save as", "enter")
        await app.answer("final.toml")
        screen, metrics, region = app.text, app.pipeline.result.metrics, app.pipeline.region
    document = json.loads(cli("--batch", "final.toml", "--format", "json").out)
    batch = (document["regions"][region] if region else document)["metrics"]
    assert batch["mae"] == metrics.mae and figure(batch["mae"]) in screen


async def _act(app, rng):
    def mouse(kind):
        app.app.post_message(kind(None, *spot, 0, 0, 1, False, False, False))

    roll, spot = rng.random(), [rng.randrange(extent) for extent in app.app.size]
    if roll < 0.03:
        app.burst(rng.choices(KEYS, k=6))
    elif roll < 0.86:
        await app.pilot.press(rng.choice(KEYS))
    elif roll < 0.95:
        for kind in [events.MouseDown, events.MouseUp] * rng.choice([1, 1, 2]):
            mouse(kind)
    elif roll < 0.97:
        mouse(rng.choice([events.MouseScrollUp, events.MouseScrollDown]))
    else:
        await app.pilot.resize_terminal(*rng.choice(SIZES))


def _confine(folder, monkeypatch):
    """Random paths stay inside the test's folder, and random names reach no hub."""

    def inside(text):
        path = Path(os.path.normpath(folder / text))
        return path if path.is_relative_to(folder) else folder

    def harmless(form, settings):
        name = getattr(settings, "embeddings", folder)
        answer(form, None if not name or not Path(name).exists() else settings)

    answer = Form.answer
    monkeypatch.setattr(dialogs, "_expanded", inside)
    monkeypatch.setattr(Form, "answer", harmless)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
