import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core.support.destination import RECORD, Destination, Occupied
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner

OWNER = Owner("run")


def test_a_file_that_was_edited_is_kept(tmp_path):
    Destination(tmp_path, OWNER).write({"a.csv": "1", "b.csv": "1"})
    (tmp_path / "b.csv").write_text("1, checked by hand")
    with pytest.raises(Occupied, match=r"b\.csv has been changed"):
        Destination(tmp_path, OWNER).write({"a.csv": "2", "b.csv": "2"})
    assert (tmp_path / "a.csv").read_text() == "1"


@pytest.mark.parametrize("name", ["a.csv", RECORD])
@pytest.mark.parametrize("dangling", [False, True])
def test_nothing_is_written_through_a_link_that_leaves_the_folder(tmp_path, name, dangling):
    outside, folder = tmp_path / "outside", tmp_path / "out"
    folder.mkdir()
    if not dangling:
        outside.write_text("mine")
    (folder / name).symlink_to(outside)
    if name != RECORD:
        with pytest.raises(Occupied, match="link"):
            Destination(folder, OWNER).write({"a.csv": "new"})
    Destination(folder, OWNER, replace=True).write({"a.csv": "new"})
    assert (folder / "a.csv").read_text() == "new"
    assert not outside.exists() if dangling else outside.read_text() == "mine"


def test_not_even_replace_writes_over_an_input(tmp_path):
    with pytest.raises(InputError, match="would change the input"):
        Destination(tmp_path, OWNER, True, [tmp_path / "a.csv"]).write({"a.csv": ""})


def test_a_run_that_dies_part_way_blocks_no_later_one(tmp_path, monkeypatch):
    destination, move = Destination(tmp_path, OWNER), Path.replace
    destination.write({"a.csv": "1", "b.csv": "1"})

    def fail_at_b(draft, target):
        if target.name == "b.csv":
            raise OSError("disk gone")
        return move(draft, target)

    with monkeypatch.context() as patch, pytest.raises(FlutuiError, match="disk gone"):
        patch.setattr(Path, "replace", fail_at_b)
        destination.write({"a.csv": "2", "b.csv": "2"})
    destination.write({"a.csv": "3", "b.csv": "3"})
    assert {file.name for file in tmp_path.iterdir()} == {"a.csv", "b.csv", RECORD}


def test_a_killed_runs_drafts_are_cleared_and_nothing_else(tmp_path):
    script = f"""
import os, pathlib
from core.support.destination import Destination, Owner
with Destination(pathlib.Path({str(tmp_path)!r}), Owner("run")).staging() as drafts:
    (drafts / "half").touch()
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    for folder, name in (".flutui-x1y2z3_4", "a.csv"), (".flutui-settings", "preferences.toml"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).touch()
    assert len(list(tmp_path.iterdir())) == 3
    with Destination(tmp_path, OWNER).staging() as live:
        Destination(tmp_path, OWNER).write({"a.csv": "1"})
        assert set(tmp_path.glob(".flutui-*")) == {live, tmp_path / ".flutui-settings"}


def test_runs_may_overlap(tmp_path):
    def write(number):
        Destination(tmp_path, OWNER).write({"a.csv": str(number), "b.csv": str(number)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(24)))
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


@pytest.mark.parametrize(
    ("earlier", "now", "same"),
    [
        ("ili-2025-01-06.csv", "ili-2025-01-13.csv", True),
        ("cases_202508.csv", "cases_202509.csv", True),
        ("week9/ili.csv", "week10/ili.csv", True),
        ("posts.csv", "posts (3).csv", False),
        ("county_20173.csv", "county_20091.csv", False),
        ("tract_06001400100.csv", "tract_06001400200.csv", False),
        ("hhs1.csv", "hhs2.csv", False),
        ("flu2019.csv", "flu2020.csv", False),
        ("texas/ili.csv", "ohio/ili.csv", False),
    ],
)
def test_with_no_figures_only_a_date_in_the_name_may_differ(tmp_path, earlier, now, same):
    (tmp_path / earlier).parent.mkdir(exist_ok=True)
    (tmp_path / earlier).touch()
    record = Owner("run", inputs=((tmp_path / earlier,),)).record(tmp_path)
    assert Owner("run", inputs=((tmp_path / now,),)).matches(record, tmp_path) == same


def test_inputs_may_move(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/ili.csv").touch()
    record = Owner("run", inputs=((tmp_path / "old/ili.csv",),)).record(tmp_path)
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert Owner("run", inputs=((tmp_path / "new/ili.csv",),)).matches(record, tmp_path)
    assert not Owner("run", "TX", ((tmp_path / "new/ili.csv",),)).matches(record, tmp_path)
