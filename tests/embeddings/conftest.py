import pytest

from core.embeddings.settings import MULTILINGUAL_EMBEDDINGS
from core.embeddings.source import open_vectors
from core.support.errors import InputError


@pytest.fixture
def multilingual_model(private_folders, tmp_path_factory, monkeypatch):
    """Its tests share a cache, so that the general words are embedded once."""
    monkeypatch.setenv("FLUTUI_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "multilingual"))
    try:
        return open_vectors(MULTILINGUAL_EMBEDDINGS)
    except InputError as error:
        pytest.skip(str(error))
