import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from core.support.errors import InputError
from flutui.main import main
from tests.cluster import cluster, lone_scheduler, shared_cluster  # noqa: F401
from tests.vector_sources import multilingual_model, server, vector_file  # noqa: F401

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=1500, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's cache, saved concepts or unsaved studies."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FLUTUI_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("FLUTUI_STATE_DIR", str(home / "state"))


@pytest.fixture(scope="session")
def reference():
    """The folder of real files (`data/` and `formats/`), which are not ours to ship."""
    folder = os.environ.get("FLUTUI_REFERENCE_DIR")
    if not folder:
        pytest.skip("FLUTUI_REFERENCE_DIR is not set")
    return Path(folder).resolve()


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def simulated_study(tmp_path):
    from tests.simulated import simulate

    return simulate().study(tmp_path / "simulated")


@pytest.fixture
def default_model():
    """Skips only without a network. A model that is missing or broken fails its tests."""
    from core.embeddings.source import open_vectors

    try:
        return open_vectors(None)
    except InputError as error:
        # By name, since the hub's client changes its HTTP library between releases.
        causes = {kind.__name__ for kind in type(error.__cause__).__mro__}
        if not causes & {"ConnectionError", "TransportError"}:
            raise
        pytest.skip(str(error))


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run `flutui` in this process."""

    def run(*words):
        code = main([str(word) for word in words])
        return Outcome(code, *capsys.readouterr())

    return run
