"""The manual's commands run as written, its options exist, and its links lead somewhere."""

import datetime as dt
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from core import __version__
from core.engine import Engine
from core.regions import run_regions
from flutui.commands import COMMANDS
from sample_data import posts
from tests.export.test_hubverse import days, hub_of, task
from tests.outlook.epidemics import epidemics, written
from tests.regional import regional_data, regional_study
from tests.simulated import simulate

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN_HERE = {"posts.md": "tests/posts runs it", "speed.md": "it needs 280 MB and a cluster"}
NEED_THE_MODEL = {"README.md", "getting-started.md", "concepts.md", "app.md"}
OTHER_PROGRAMS_OPTIONS = {
    "--per-file",
    "--tls-ca-file",
    "--tls-cert",
    "--tls-key",
    "--sets",
    "--nowcast",
    "--layout",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """All but `fetch`, whose files the workplace holds."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    ours = r"flutui(?! fetch)|python -m sample_data\.posts"
    return [shlex.split(line, comments=True) for line in lines if re.match(ours, line)]


def put(file, name):
    Path(name).parent.mkdir(exist_ok=True)
    file.rename(name)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A checkout that also holds the files which the manual asks its reader to bring."""
    monkeypatch.chdir(tmp_path)
    Path("sample_data").symlink_to(ROOT / "sample_data")
    Path("terms.txt").write_text("flu symptoms\nski hire\n")
    data, made = simulate(years=4.5), tmp_path / "made"
    data.study(Path("flutui-example"))
    Path("flutui-example/study.toml").write_text('queries = ["queries.csv"]\ntruth = "truth.csv"')
    data.truth[-1] = np.nan
    for file, name in zip(data.study(made).files(), ["downloads/a.csv", "ilinet.csv"], strict=True):
        put(file, name)

    regions = dict(list(regional_data(years=2.42).items())[:2])
    study, day = regional_study(regions, made), regions["Texas"].ends[-1] + 2
    put(study.truth, f"reports/rates-{day}.csv")
    put(study.queries[0], f"searches/{day}")

    # A hub's command takes the round that is open today.
    today = dt.date.today()
    last = today - dt.timedelta(today.weekday() + 2)
    written(tmp_path, epidemics(160, regions=2, size=40), last=last, file="ili.csv")
    admissions = written(made, epidemics(60, regions=2), last=last, names=["ca", "tx"])
    put(admissions.truth, "admissions/states.csv")
    written(tmp_path, epidemics(90, regions=2), last=last, names=["ca", "tx"], file="visits.csv")
    asked = task("admissions", "count", first=last)
    asked["task_ids"]["target_end_date"]["optional"] = days(last - dt.timedelta(7), 9)
    for name in ("flu", "covid", "rsv", "admissions", "visits"):
        truth = "ili.csv" if name == "visits" else "admissions"
        Path(f"{name}.toml").write_text(f'truth = "{truth}"\nregions = ["all"]')
    Path("tasks.json").write_text(json.dumps(hub_of(asked, end=0)))

    def headless_app(study, *_, **__):
        assert run_regions(Engine(), study).found if study.regions else Engine().run(study).metrics

    monkeypatch.setattr("flutui.app.workbench.run_app", headless_app)
    monkeypatch.setattr("flutui.commands.explore.has_terminal", lambda: True)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.hub] * (page.name in NEED_THE_MODEL))
        for page in PAGES
        if commands(page) and page.name not in NOT_RUN_HERE
    ],
)
def test_the_commands_run(cli, workplace, page, request, monkeypatch):
    if request.node.get_closest_marker("hub"):
        request.getfixturevalue("default_model")
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", block):
            Path(named[1]).write_text(block)
    for program, *words in commands(page):
        if program == "python":
            monkeypatch.setattr(sys, "argv", words[1:])
            posts.main()
        else:
            outcome = cli(*words)
            assert outcome.code == 0, (words, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_are_named_exist(page):
    named = re.findall(r"`((?:core|flutui|benchmarks)/[\w/.]+)`", page.read_text("utf-8"))
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_options_exist(cli, capsys):
    sources = "example", "ilinet", "nhsn", "nssp", "erviss", "url", "wikipedia"
    jobs = [f"fetch {source}" for source in sources]
    jobs += ["vectors train", "vectors export", "", *COMMANDS]
    for job in jobs:
        with pytest.raises(SystemExit):
            cli(*job.split(), "--help-all")
    helps = capsys.readouterr().out
    known = set(re.findall(r"--[a-z][\w-]*", helps)) | OTHER_PROGRAMS_OPTIONS
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        assert set(re.findall(r"`(--[a-z][\w-]*)", page.read_text("utf-8"))) <= known, page.name


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text("utf-8").partition("## The manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_the_changelog_and_the_package_have_this_version():
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert f'\nversion = "{__version__}"\n' in (ROOT / "pyproject.toml").read_text("utf-8")
