"""The one table widget, and the rows that a search, a sort and a fold leave."""

import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flutui.app.widgets.table import Arrangement, Column, Sheet
from tests.app.driver import running
from tests.simulated import NAMES, simulate

HOSTILE = ["[/b]", "=1+1", "<script>", "a\x1b[31mb", "[@click=app.quit]x", "流感 🤧"]


@given(
    st.lists(st.tuples(st.text("abAB ", max_size=4), st.floats(width=32), st.integers(0, 3))),
    st.text("ab", max_size=2),
    st.booleans(),
)
def test_an_arrangement_agrees_with_plain_python(rows, search, reverse):
    names, values, groups = zip(*rows, strict=True) if rows else [()] * 3
    sheet = Sheet([Column("name", names), Column("value", np.array(values, float))])
    shown, folded = Arrangement(search, "value", reverse, np.array(groups, int)).rows(sheet)

    found = [at for at, name in enumerate(names) if search in name.lower()]
    known = [at for at in found if values[at] == values[at]]
    known.sort(key=lambda at: values[at] if reverse else -values[at])
    members = {}
    for at in known + [at for at in found if at not in known]:
        members.setdefault(groups[at], []).append(at)
    assert shown.tolist() == [each[0] for each in members.values()]
    assert folded.tolist() == [len(each) - 1 for each in members.values()]


def test_numbers_in_a_column_share_their_decimals():
    weights = Column("weight", np.array([0.0412, -0.003, 0, np.nan]), "+")
    assert [weights.show(value) for value in weights.values] == ["+0.0412", "-0.0030", "·", ""]


async def test_350000_rows_scroll_sort_and_search(opened):
    names = tuple(f"query {number}" for number in range(350_000))
    async with opened() as app:
        columns = [Column("query", names), Column("S", np.arange(len(names)) % 1000 / 10)]
        app.pane("similar").show(Sheet(columns))
        await app.press("G")
        assert "query 349999" in app.text and "350,000 of 350,000" in app.text
        await app.press("pageup", ".", ".", "down")
        assert "↓S" in app.text and "query 1999 " in app.text and "query 998 " not in app.text
        await app.type("/99999 ery", "enter")
        assert app.column("similar") == [f"query {start}99999" for start in ("", 1, 2)]
        await app.press("down", "escape")
        assert "query 199999" in app.text and "200 of 350,000" in app.text


async def test_the_cursor_stays_on_its_query_when_the_order_changes(opened):
    async with opened() as app:
        await app.press("G")
        query = app.pane("similar").query_text
        await app.type("nsnow", "enter")
        assert app.pane("similar").query_text == query != app.column("similar")[-1]


async def test_the_mouse_sorts_picks_and_opens(opened):
    async with opened() as app:
        await app.click_on("query")
        assert app.column("similar") == sorted(NAMES)
        await app.press("r")
        assert app.column("similar") == sorted(NAMES, reverse=True)
        await app.click_on("tamiflu", times=2)
        assert "─ tamiflu ─" in app.text
        await app.pilot.click(offset=(0, 0))
        await app.click_on("Compare")
        assert "optimistic" in app.text
        await app.click_on("help")
        assert "Each row is a backtest" in app.prose


async def test_reformulations_fold_together(tmp_path):
    names = ("the flu", "symptoms of flu", "flu symptoms", "flu", *NAMES[4:])
    async with running(simulate().changed(names=names).study(tmp_path), size=(160, 40)) as app:
        await app.press("f")
        assert len(app.column("similar")) == len(names) - 2
        assert "the flu (+1)" in app.text and "symptoms of flu (+1)" in app.text
        await app.press("f")
        assert len(app.column("similar")) == len(names)


async def test_hostile_queries_stay_text(tmp_path):
    names = (*(f"flu {text}" for text in HOSTILE[:-1]), *NAMES[5:-2], *HOSTILE[1::4])
    async with running(simulate().changed(names=names).study(tmp_path), size=(160, 50)) as app:
        for shown in ["flu [/b]", "flu =1+1", "flu <script>", "[@click=app.quit]x", "流感 🤧"]:
            assert shown in app.text
        for _ in range(5):
            await app.press("enter")
            assert "\x1b" not in app.text
            await app.press("escape", "+", "i", "down")
        await app.press("tab", "tab")
        for key in "123!,":
            await app.press("escape", key)
            assert "\x1b" not in app.text
        await app.press("escape", "2", "c", "enter", "y")
        copied = [row[1] for row in csv.reader(io.StringIO(app.app.clipboard))]
        assert "'=1+1" in copied and "flu [/b]" in copied and "\x1b" not in app.app.clipboard
