import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from core.support import cache
from core.support.cache import Entry
from core.support.errors import FlutuiError
from core.support.files import atomic_writer, write_text

ENTRY = Entry({"values": np.arange(1000.0)}, {"names": ["flu"]})


def entries():
    return sorted((cache.cache_folder() / "entries").iterdir())


def is_whole(entry):
    return entry.facts == ENTRY.facts and np.array_equal(entry.arrays["values"], np.arange(1000))


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_entry_is_built_once_per_key():
    cache.cached("test", "a", lambda: ENTRY)
    assert is_whole(cache.cached("test", "a", pytest.fail))
    assert cache.load("test", "b") is None


@pytest.mark.parametrize("name", ["values.npy", "facts.json", "digest"])
@pytest.mark.parametrize("damage", ["flip", "cut", "delete"])
def test_a_damaged_entry_is_built_again(name, damage):
    cache.store("test", "a", ENTRY)
    file = entries()[0] / name
    content = file.read_bytes()
    file.write_bytes(content[:-5] + (b"X" + content[-4:] if damage == "flip" else b""))
    if damage == "delete":
        file.unlink()
    assert cache.load("test", "a") is None
    cache.cached("test", "a", lambda: ENTRY)
    assert is_whole(cache.load("test", "a"))


def test_a_full_disk_costs_only_the_caching(monkeypatch):
    monkeypatch.setattr(np, "save", full_disk)
    assert is_whole(cache.cached("test", "a", lambda: ENTRY))
    assert entries() == []


def test_a_folder_that_cannot_be_made_costs_only_the_caching(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FLUTUI_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert is_whole(cache.cached("test", "a", lambda: ENTRY))


def test_a_kill_during_a_write_leaves_no_entry_and_the_draft_is_cleared_later():
    script = """
import os, numpy
from core.support import cache
cache._folder_digest = lambda folder: os._exit(9)
cache.store("test", "a", cache.Entry({"values": numpy.arange(9)}))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert cache.load("test", "a") is None
    (draft,) = entries()
    os.utime(draft, (0, 0))
    cache.store("test", "b", ENTRY)
    assert not draft.exists()


def test_racing_writers_and_readers_only_ever_see_whole_entries():
    def race(turn):
        if turn % 3 == 0:
            cache.store("test", "a", ENTRY)
        return is_whole(cache.cached("test", "a", lambda: ENTRY))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(race, range(300)))


def test_the_least_recently_used_entries_go_first(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    for key in "ab":
        cache.store("test", key, ENTRY)
    for folder in entries():
        os.utime(folder, (0, 0))
    cache.load("test", "a")
    cache.store("test", "c", ENTRY)
    assert [key for key in "abc" if cache.load("test", key)] == ["a", "c"]


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    file = tmp_path / "study.toml"
    write_text(file, "old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(file) as draft:
        draft.write(b"half")
        raise KeyboardInterrupt
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(FlutuiError, match="No space left"):
        write_text(file, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_rewritten_file_keeps_its_permissions_and_its_links(tmp_path):
    file, link = tmp_path / "private.csv", tmp_path / "link.csv"
    file.touch(mode=0o600)
    link.symlink_to(file)
    write_text(link, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
