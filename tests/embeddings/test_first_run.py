"""What spares a first run some of its embedding."""

import numpy as np
import pytest

from core.embeddings import head_start
from core.embeddings.encoder import Encoder
from core.embeddings.hub import Unreachable, hub_model
from core.embeddings.settings import DEFAULT_EMBEDDINGS, EmbeddingSettings
from core.embeddings.source import open_vectors
from core.embeddings.space import query_space
from core.export.vectors import exported_table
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


def test_a_large_vocabulary_is_rounded_closely_and_whatever_came_before(model, monkeypatch):
    monkeypatch.setattr("core.embeddings.model._MOST_EXACT", 100)
    source = open_vectors(None)
    words = [word + ending for word in source.general_words()[::20] for ending in ("ish", "itis")]
    exact = Encoder(model).encode(words, SILENT)
    assert np.allclose(source.vectors(words[:100], may_round=True), exact[:100], atol=1e-6)
    source.vectors(words[60:], may_round=True)
    rounded = source.vectors(words, may_round=True)
    assert np.array_equal(rounded, Encoder(model).encode(words, SILENT, rounded=True))
    cosines = np.sum(rounded * exact, axis=1)
    assert cosines.min() > 0.99 and 0.999 < cosines.mean() < 0.99999
    assert np.allclose(source.vectors(words), exact, atol=1e-6)


def test_exported_vectors_give_a_large_vocabularys_scores(model, monkeypatch):
    monkeypatch.setattr("core.embeddings.model._MOST_EXACT", 1000)
    source = open_vectors(None)
    names = tuple(f"{word}ish" for word in source.general_words()[:1100])
    space = query_space(names, EmbeddingSettings(language="english"))
    table = exported_table(source, names, "english", ["grippy"])
    wanted = [*names[::50], "grippy", "fever"]
    rows = [table.words.index(word) for word in wanted]
    assert np.allclose(table.vectors[rows], space.vectors_of(wanted), atol=1e-6)
