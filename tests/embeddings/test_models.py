import csv
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from core.concepts.ranking import rank
from core.concepts.settings import ConceptSettings
from core.embeddings.hub import hub_model
from core.embeddings.model import Encoder, ModelVectors
from core.embeddings.model_files import folder_model
from core.embeddings.settings import DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS
from core.embeddings.source import open_vectors
from core.embeddings.space import query_space
from core.study.file import sample_study
from core.support.cache import cache_folder
from core.support.errors import InputError
from core.support.progress import SILENT
from tests.embeddings.tiny import STATES, tiny_onnx, tiny_tokenizer, unit


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model.onnx").write_bytes(tiny_onnx())
    (tmp_path / "tokenizer.json").write_bytes(tiny_tokenizer())
    return tmp_path


def test_a_word_is_the_mean_of_its_pieces(folder):
    expected = [unit(STATES[1] + STATES[2]), unit(STATES[4]), unit(STATES[1]), unit(STATES[4])]
    for name in (folder, folder / "onnx/model.onnx"):
        found = open_vectors(str(name)).vectors(["flus", "грипп", "flu", "грипп"])
        assert found == pytest.approx(np.array(expected), abs=1e-6)


def test_embedded_words_are_remembered_on_disk(folder, monkeypatch):
    many = [f"flu{'s' * count}" for count in range(150)]
    first = ModelVectors(folder_model(folder))
    expected = np.concatenate([first.vectors(many), first.vectors(["ski"])])
    monkeypatch.setattr(Encoder, "__init__", None)
    assert np.array_equal(ModelVectors(folder_model(folder)).vectors([*many, "ski"]), expected)


def test_a_damaged_cache_is_rebuilt(folder):
    expected = ModelVectors(folder_model(folder)).vectors(["flu"])
    for file in cache_folder().rglob("*.npy"):
        os.truncate(file, 140)
    assert np.array_equal(ModelVectors(folder_model(folder)).vectors(["flu"]), expected)


def test_threads_can_share_a_space(folder):
    chosen = ConceptSettings(embeddings=folder)
    space = query_space(("flu", "ski"), chosen)
    concepts = [chosen.changed(positive=f"flu, flu{'s' * count}") for count in range(1, 12)]
    with ThreadPoolExecutor(6) as pool:
        pool.submit(space.warm).result()
        found = list(pool.map(lambda each: rank(space, each).scores.tolist(), concepts))
    assert found == [rank(space, each).scores.tolist() for each in concepts]


@pytest.mark.parametrize("name", ["tokenizer.json", "onnx/model.onnx"])
def test_a_damaged_or_missing_part_is_refused_quietly(folder, name, capfd):
    (folder / name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match="Cannot run the model"):
        open_vectors(str(folder)).warm()
    (folder / name).unlink()
    with pytest.raises(InputError, match=name):
        open_vectors(str(folder))
    assert not capfd.readouterr().err


def in_fresh_process(name, tmp_path, **variables):
    """The hub's client reads its settings on import."""
    code = f"""
import sys
from core.embeddings.source import InputError, Monitor, open_vectors
try:
    source = open_vectors({name!r}, Monitor(print, announce=print))
    print(source.revision, source.vectors(["flu"]).shape, "huggingface_hub" in sys.modules)
except InputError as error:
    print(error)
"""
    clean = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    clean |= {"HF_HOME": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"} | variables
    done = subprocess.run([sys.executable, "-c", code], env=clean, capture_output=True, text=True)
    assert not done.stderr
    return done.stdout


def test_a_hub_model_is_downloaded_once_with_progress(server, tmp_path):
    server.files["/some/model/resolve/main/tokenizer.json"] = tiny_tokenizer()
    assert "has no onnx/model.onnx" in in_fresh_process(
        "some/model", tmp_path, HF_ENDPOINT=server.url
    )
    server.files[f"/some/model/resolve/{'a' * 40}/model.onnx"] = tiny_onnx()
    first = in_fresh_process("some/model", tmp_path, HF_ENDPOINT=server.url)
    assert "Downloading some/model (1 MB)" in first
    assert "Downloading 1 MB of some/model 1" in first
    server.requests.clear()
    second = in_fresh_process("some/model", tmp_path, HF_ENDPOINT=server.url)
    assert (second, server.requests) == (f"{'a' * 40} (1, 64) False\n", [])
    assert "no model some/other" in in_fresh_process("some/other", tmp_path, HF_ENDPOINT=server.url)


def test_no_network_gives_one_message(tmp_path):
    said = in_fresh_process(None, tmp_path, HF_HUB_OFFLINE="1")
    assert "(91 MB): the hub cannot be reached" in said
    assert "flutui vectors export" in said


@pytest.mark.hub
def test_the_default_model(default_model):
    words = ["flu", "influenza", "football", "paracetamol"]
    vectors, shipped = default_model.vectors(words), open_vectors(sample_study().embeddings)
    assert vectors[0] @ vectors[1] > 0.8 > 0.4 > vectors[0] @ vectors[2]
    assert [*map(unit, shipped.vectors(words))] == pytest.approx(vectors, abs=0.003)


@pytest.mark.hub
def test_the_default_models_layer_ships_compiled(default_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert Encoder(hub_model(DEFAULT_EMBEDDINGS, SILENT)).encode(["flu"], SILENT).shape == (1, 384)


@pytest.mark.hub
def test_the_default_concept_on_real_queries(default_model, reference):
    folder, chosen = reference / "data/us-national", ConceptSettings()
    with (folder / "correlate-2009.csv").open() as file:
        names = tuple(next(row for row in csv.reader(file) if row[:1] == ["Date"])[2:])
    off_topic = np.isin(names, (folder / "off-topic.txt").read_text().splitlines())
    ranking = rank(query_space(names, chosen), chosen)
    assert ranking.fits
    assert ranking.on_topic[~off_topic].sum() >= 65
    assert ranking.on_topic[off_topic].sum() <= 2
    dutch = ("griep", "koorts", "hoesten", "Influenza", "keelpijn", "schaatsen")
    english = chosen.changed(language="english")
    assert not rank(query_space(dutch, english), english).fits
    own = english.changed(positive="griep, koorts")
    assert rank(query_space(dutch, own), own).fits


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "word", "start"),
    [
        (MULTILINGUAL_EMBEDDINGS, "lungenentzündung", [0.01808, 0.02397, -0.05507, -0.03527]),
        (MULTILINGUAL_EMBEDDINGS, "грипп", [-0.02675, -0.02148, -0.03497, -0.00277]),
        (DEFAULT_EMBEDDINGS, "tamiflu", [-0.02163, 0.01281, -0.00906, 0.01154]),
    ],
)
def test_vectors_are_those_of_sentence_transformers(multilingual_model, name, word, start):
    """The first numbers that its version 6.3 gives, with PyTorch."""
    assert open_vectors(name).vectors([word])[0, :4] == pytest.approx(start, abs=2e-5)
