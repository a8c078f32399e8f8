"""The manual's commands run as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from core.engine import Engine
from tests.simulated import NAMES, simulate

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The other pages' commands are run by their own areas' tests.
RUN_HERE = ["README.md", "docs/commands.md", "docs/nowcast.md", "docs/impact.md"]
RUN_HERE += ["docs/data-formats.md", pytest.param("docs/tutorial.md", marks=pytest.mark.hub)]
RUN_HERE += ["docs/bulletin.md", pytest.param("docs/suggest.md", marks=pytest.mark.hub)]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("flutui")]


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A checkout that also holds the files which the manual asks its reader to bring."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    data = simulate(years=3)
    data.truth[-1] = np.nan
    dengue = data.changed(names=tuple(name.replace("flu", "dengue") for name in NAMES))
    (tmp_path / "downloads").mkdir()
    for each, names in [(data, "downloads/a.csv ILINet.csv"), (dengue, "dengue.csv cases.csv")]:
        for file, name in zip(each.study(tmp_path / "made").files(), names.split(), strict=True):
            file.rename(name)

    def headless_app(study, *_, **__):
        assert Engine().run(study).metrics.n

    monkeypatch.setattr("flutui.app.workbench.run_app", headless_app)
    monkeypatch.setattr("flutui.commands.explore.has_terminal", lambda: True)


@pytest.mark.parametrize("page", RUN_HERE)
def test_the_commands_run(cli, workplace, page, request):
    if request.node.get_closest_marker("hub"):
        request.getfixturevalue("default_model")
    assert commands(page)
    for words in commands(page):
        outcome = cli(*words)
        assert outcome.code == 0, (words, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w ]", "", h).lower().replace(" ", "-") for h in headings]
