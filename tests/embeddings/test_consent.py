"""A study file starts no download of a model that the user has not named or agreed to."""

import io
import sys

import pytest

from core.embeddings.settings import DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS, NamedInFile
from core.embeddings.source import needs_consent
from core.engine import Engine
from core.study.file import open_study, save_study
from core.support.cache import cache_folder
from core.support.errors import InputError

MODEL = "stranger/model"


@pytest.fixture
def downloads(monkeypatch):
    names = []

    def note(name, monitor):
        names.append(name)
        raise InputError("The download would start here.")

    for function in ("hub_model", "downloaded_set"):
        monkeypatch.setattr(f"core.embeddings.source.{function}", note)
    return names


@pytest.fixture
def file(simulated_study, tmp_path):
    save_study(simulated_study.changed(embeddings=MODEL), tmp_path / "theirs.toml")
    return tmp_path / "theirs.toml"


@pytest.mark.parametrize("command", ["--batch", "nowcast", "compare", "sweep"])
def test_a_script_needs_the_name_on_the_command_line(cli, file, downloads, command):
    outcome = cli(command, file)
    assert (outcome.code, f"--embeddings {MODEL}" in outcome.err, downloads) == (2, True, [])
    cli(command, file, "--embeddings", MODEL)
    assert set(downloads) == {MODEL}


@pytest.mark.parametrize(("answer", "expected"), [("y\n", {MODEL}), ("\n", set()), ("", set())])
def test_a_terminal_is_asked(cli, file, downloads, monkeypatch, answer, expected):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert "Download it?" not in cli("inspect", file).err
    assert "Download it? [y/N]" in cli("--batch", file).err
    assert set(downloads) == expected


def test_python_is_refused_too(file, downloads):
    with pytest.raises(InputError, match="not on this machine"):
        Engine().run(open_study(file).changed(min_r=0.2))
    assert not downloads


def test_only_a_download_of_something_unusual_needs_asking(tmp_path):
    def asks(name):
        return needs_consent(NamedInFile(name))

    assert not any(map(asks, [DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS, "gone.txt", tmp_path]))
    assert asks(f"{DEFAULT_EMBEDDINGS}@other") and asks("glove-twitter-25")
    (cache_folder() / "vectors").mkdir(parents=True)
    (cache_folder() / "vectors/glove-twitter-25.gz").touch()
    assert not asks("glove-twitter-25")
