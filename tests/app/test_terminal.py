"""Help, the palette, settings, themes and small or colourless terminals."""

import subprocess
import sys
from dataclasses import fields

from core.study.settings import Study
from core.support.files import state_folder, write_text
from flutui.app.tabs import TABS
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
        assert "Type phrases between commas" in app.text


async def test_the_palette_runs_actions_even_from_a_text_field(opened):
    async with opened() as app:
        await app.type("c", "ctrl+p", *"raise s", "enter")
        assert app.study.min_z == 0.1
        await app.type("", "ctrl+p", *"data", "enter")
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
        assert len(app.store.result.seasons) == 1


async def test_an_unknown_concept_can_be_typed_over(opened):
    async with opened(concept="C9", positive=None, negative=None) as app:
        assert "no concept named 'C9'" in app.prose
        await app.type("cflu", "enter")
        assert app.store.result.ranking.concept.positive == ("flu",)


async def test_at_80x24_the_tables_take_turns_and_any_pane_can_fill_the_screen(opened):
    async with opened(size=(80, 24)) as app:
        for title in ["Queries 20", "Filtered out", "Shares:", "Shares:"]:
            titles = [each for each in ("Queries 2", "Filtered o", "Shares:") if each in app.text]
            assert len(titles) == 1 and title in app.text
            assert all(each in app.text for each in ("Estimates", "Average error", "q quit", *TABS))
            await app.press("tab")
        await app.press("escape")
        await app.click_on("Filtered")
        await app.press("z")
        for name in ["filtered", "estimates", "shares", "concept"]:
            assert app.pane(name).region.size >= (80, 19) and "Average error" in app.text
            await app.press("tab")
        await app.press("escape")
        assert "Estimates" in app.text and "Concept:" in app.text


async def test_the_theme_and_ascii_plots_are_remembered(opened):
    async with opened() as app:
        themes = []
        for _ in range(3):
            await app.press("T")
            themes.append(app.app.theme)
        assert themes == ["light", "ansi-dark", "ansi-light"]
        await app.press("M", "M", "M")
    async with opened() as app:
        assert app.app.theme == "ansi-light"
        plot = app.pane("estimates").region
        assert "".join(app.text.split("\n")[plot.y : plot.bottom]).isascii()
        assert "** kernel-ridge" in app.text and "█" not in app.text


async def test_without_colour_the_lines_have_their_own_glyphs(opened, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened() as app:
        assert "⠒⠒ truth  ▀▀ kernel-ridge  •• correlation only" in app.text
        assert "░" in app.text and BRAILLE & set(app.text)
        assert app.pane("similar").grid.render_line(1)._segments[1].style.reverse


async def test_keys_can_be_remapped(study):
    write_text(state_folder() / "preferences.toml", '[keys]\nforce_out = "d"\nundo = ","\n')
    async with running(study) as app:
        assert "i d in/out" in app.text
        await app.press("x", "d")
        assert len(app.study.exclude) == 1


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
