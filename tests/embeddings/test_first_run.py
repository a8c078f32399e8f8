"""What spares a first run some of its embedding."""

import numpy as np
import pytest

from core.embeddings import head_start
from core.embeddings.hub import Unreachable, hub_model
from core.embeddings.model import Encoder
from core.embeddings.settings import DEFAULT_EMBEDDINGS, EmbeddingSettings
from core.embeddings.source import open_vectors
from core.support.progress import SILENT

pytestmark = pytest.mark.hub


@pytest.fixture
def model():
    try:
        return hub_model(DEFAULT_EMBEDDINGS, SILENT)
    except Unreachable:
        pytest.skip("the hub cannot be reached")


@pytest.fixture
def embedded(monkeypatch):
    """The words that reach the model."""
    words, encode = [], Encoder.encode

    def noting(self, some, *others):
        words.extend(some)
        return encode(self, some, *others)

    monkeypatch.setattr(Encoder, "encode", noting)
    return words


def test_the_general_words_ship_with_the_models_own_vectors(model, embedded):
    source = open_vectors(None)
    words = source.general_words()[::40]
    shipped = source.vectors(words)
    assert not embedded
    assert np.allclose(shipped, Encoder(model).encode(words, SILENT), atol=2e-4)


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, ["snifflish"]), ({"embeddings": "owner/other"}, [])]
)
def test_a_large_files_header_is_embedded_ahead(
    model, embedded, monkeypatch, tmp_path, settings, expected
):
    monkeypatch.setattr(head_start, "_LEAST_BYTES", 0)
    (file := tmp_path / "queries.csv").write_text("date,the snifflish child,new school year\n")
    with head_start.head_start(
        [tmp_path / "gone.csv", file], EmbeddingSettings(**settings), SILENT
    ):
        pass
    assert embedded == expected


def test_a_words_vector_does_not_depend_on_the_other_words(model):
    encoder = Encoder(model)
    words = [f"{word}ish" for word in open_vectors(None).general_words()[::4]]
    alone = np.concatenate([encoder.encode([word], SILENT) for word in words[::50]])
    assert np.allclose(encoder.encode(words, SILENT)[::50], alone, atol=1e-6)
