"""Help, the palette, settings, themes and small or colourless terminals."""

import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import fields
from importlib import import_module
from itertools import chain

import pytest
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from core.study.settings import Study
from core.support.files import state_folder, write_text
from flutui.app.state.preferences import RENAMED
from flutui.app.tabs import TABS
from flutui.app.terminal import ScreenChanges
from flutui.app.widgets.view import keys_of
from tests.app.driver import running

BRAILLE = {chr(code) for code in range(0x2801, 0x2900)}


async def test_help_follows_the_focus(opened):
    async with opened() as app:
        await app.press("?")
        assert "Steer towards this query" in app.text and "Zoom" not in app.text
        await app.press("escape", "tab", "tab", "?")
        assert "Zoom in" in app.text and "Steer" not in app.text
        await app.press("escape", "c")
        assert "f1 help" in app.text and "? help" not in app.text
        await app.press("f1")
        assert "Type one phrase" in app.text


async def test_the_palette_runs_actions_even_from_a_text_field(opened):
    async with opened() as app:
        await app.type("c", "ctrl+p", *"raise mean", "enter")
        assert app.study.min_z == 0.1
        await app.type("", "ctrl+p", *"data tab", "enter")
        assert "Files" in app.text


async def test_the_form_holds_every_setting_and_checks_it(opened):
    async with opened() as app:
        await app.press("comma")
        shown = {field.name: field for field in app.app.screen.query("Field")}
        assert set(shown) == {each.name for each in fields(Study)}
        shown["test_from"].value, shown["unguarded"].value = "soon", "yes"
        shown["exclude"].value = 'flu, "a, b"'
        await app.press("enter")
        assert "expected a date" in app.prose
        shown["test_from"].value = "2015-08-01"
        await app.press("enter")
        assert app.study.unguarded and app.study.exclude == ("flu", "a, b")
        assert len(app.pipeline.result.seasons) == 1


async def test_an_unknown_concept_can_be_typed_over(opened):
    async with opened(concept="C9", positive=None, negative=None) as app:
        assert "no concept named 'C9'" in app.prose
        await app.type("cflu", "enter")
        assert app.pipeline.result.ranking.concept.positive == ("flu",)


async def test_at_80x24_the_tables_take_turns_and_any_pane_can_fill_the_screen(opened):
    async with opened(size=(80, 24)) as app:
        for title in ["Queries 20", "Filtered out:", "Queries 20"]:
            titles = [each for each in ("Queries 20", "Filtered out:") if each in app.text]
            assert titles == [title]
            always = "1 This week", "2 Explore", "3 Compare", "4 Data", ": error", "q quit"
            assert all(each in app.text for each in always)
            await app.press("tab")
        await app.click_on("filtered out")
        await app.press("z")
        for name in ["filtered", "estimates", "parts", "concept"]:
            assert app.pane(name).region.size >= (80, 19) and ": error" in app.text
            await app.press("tab")
        await app.press("escape")
        assert "truth" in app.text and "Concept:" in app.text


async def test_the_theme_and_the_marker_are_remembered(opened):
    async with opened() as app:
        await app.command("theme", *"ansi-light", "enter")
        await app.command("plot marker", *"ascii", "enter")
        assert app.text.isascii()
    async with opened() as app:
        assert app.app.theme == "ansi-light" and "** from searches alone" in app.text


@pytest.mark.parametrize("term", ["linux", "vt100"])
async def test_a_plain_terminal_gets_nothing_but_ascii(opened, monkeypatch, term):
    monkeypatch.setenv("TERM", term)
    async with opened(size=(80, 24), horizon=1) as app:
        for key in ["x", "?", "escape", "enter", "escape", "1", "3", "v", "escape", "4"]:
            await app.press(key)
            assert app.text.isascii()


@pytest.mark.parametrize(
    ("locale", "is_plain"),
    [({"LANG": "C"}, True), ({"LC_ALL": "POSIX"}, True), ({"LANG": "C.UTF-8"}, False), ({}, False)],
)
def test_a_locale_that_is_not_utf8_is_plain(locale, is_plain):
    code = "from flutui.app.terminal import is_plain; print(is_plain())"
    rest = {
        name: value for name, value in os.environ.items() if not name.startswith(("LC_", "LANG"))
    }
    said = subprocess.check_output([sys.executable, "-c", code], text=True, env=rest | locale)
    assert said == f"{is_plain}\n"


def test_only_what_has_changed_is_sent():
    def sent(*texts):
        changes.lines = [Strip([Segment(a, Style(bold=True)), Segment(b)]) for a, b in texts]
        return changes.render_segments(Console(color_system="standard"))

    changes = ScreenChanges()
    assert "流感" in sent(("流感", "one"), ("flu", "two"))
    assert sent(("流感", "one"), ("flu", "two")) == ""
    assert sent(("流感", "six"), ("flu", "two")) == "\x1b[1;5Hsix"
    changes.forget()
    assert "two" in sent(("流感", "six"), ("flu", "two"))


async def test_without_colour_the_lines_have_their_own_glyphs(opened, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened() as app:
        assert "⠒⠒ truth  ▀▀ from searches alone  •• correlation only" in app.text
        assert "░" in app.text and BRAILLE & set(app.text)
        assert app.pane("similar").grid.render_line(1)._segments[1].style.reverse


async def test_keys_can_be_remapped_also_by_earlier_names_and_over_a_default(study):
    keys = 'force_out = "d"\nundo = ","\nmodels_tab = "c"\ntheme = "T"\n'
    write_text(state_folder() / "preferences.toml", f"[keys]\n{keys}")
    async with running(study.changed(model="ridge")) as app:
        assert "d drop" in app.text
        await app.press("x", "d")
        assert len(app.study.exclude) == 1
        await app.type("Tlight", "enter")
        assert app.app.theme == "light"
        await app.pilot.press("c")
        await app.until(lambda: "Models, and" in app.text)


def declared_actions():
    for name in TABS:
        import_module(f"flutui.app.tabs.{name}")
    import_module("flutui.app.screen")
    modules = [each for name, each in sys.modules.items() if name.startswith("flutui.app.")]
    kinds = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    declared = (vars(kind).get("BINDINGS", ()) for kind in kinds if "flutui" in kind.__module__)
    return [each for each in chain(*declared) if getattr(each, "id", None)]


def test_a_key_has_one_meaning_and_a_renamed_action_exists():
    meanings = defaultdict(set)
    for binding in declared_actions():
        for each in keys_of(binding, {}):
            meanings[each.key].add(binding.id)
    shared = {key: ids for key, ids in meanings.items() if len(ids) > 1}
    # These accept, go back and move, as they do everywhere.
    del shared["enter"], shared["escape"], shared["up"], shared["down"]
    assert shared == {
        "x": {"force_out", "remove"},
        "e": {"export_run", "export_bulletin"},
        "comma": {"settings", "comparison_settings", "data_settings", "impact_settings"},
    }
    assert set(RENAMED.values()) <= {binding.id for binding in declared_actions()}


async def test_nothing_is_painted_at_rest(opened, monkeypatch):
    async with opened() as app:
        await app.press("c")
        paints = []
        monkeypatch.setattr(app.app, "_display", lambda screen, update: paints.append(update))
        app.store.changed()
        await app.pilot.pause(0.7)  # Longer than a cursor's blink.
        assert not any(paints)


def test_the_first_frame_needs_neither_numpy_nor_the_engine():
    code = "import sys, flutui.app.workbench; print({'numpy', 'plotext'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
