import gzip
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors

from core.embeddings.source import open_vectors
from core.posts.training import suitable_min_count
from core.study.file import sample_study

TOPICS = [["flu", "fever", "cough", "chills"], ["ski", "snow", "slope", "boots"]]


@pytest.fixture
def texts():
    rng = np.random.default_rng(0)
    others = [f"w{number}x" for number in range(600)]
    return [
        " ".join([*rng.choice(TOPICS[n % 2], 3), *rng.choice(others[n % 2 :: 2], 5)]) + " @me"
        for n in range(3000)
    ]


@pytest.mark.parametrize("name", ["lines.txt.gz", "posts.jsonl.gz"])
def test_trained_vectors_put_a_topics_words_together(cli, tmp_path, texts, name):
    lines = [json.dumps({"text": text}) for text in texts] if "json" in name else texts
    (tmp_path / name).write_bytes(gzip.compress("\n".join(lines).encode()))
    out = tmp_path / ("vectors.bin" if "json" in name else "vectors.vec")
    done = cli(
        "vectors", "train", tmp_path / name, "--out", out, "--dimensions", 16, "--epochs", 20
    )
    assert (done.code, done.err) == (0, "")
    keyed = KeyedVectors.load_word2vec_format(str(out), binary=out.suffix == ".bin")
    assert keyed.similarity("flu", "cough") > keyed.similarity("flu", "snow") + 0.3
    assert "me" not in keyed
    assert np.array_equal(open_vectors(str(out)).vectors(["flu"])[0], keyed["flu"])


def test_the_minimum_count_is_the_papers_at_the_papers_size():
    assert [suitable_min_count(n) for n in (100, 10**6, 215 * 10**6)] == [2, 34, 500]


def test_training_refuses_too_little_text_and_never_overwrites_it(cli, tmp_path):
    (corpus := tmp_path / "few.txt").write_text("one two three\n")
    assert "lower --min-count" in cli("vectors", "train", corpus, "--out", tmp_path / "v.bin").err
    assert "change the input" in cli("vectors", "train", corpus, "--out", corpus).err
    assert [file.name for file in tmp_path.iterdir()] == ["few.txt"]


def test_exported_vectors_give_the_same_run(cli, tmp_path):
    out = tmp_path / "small.npz"
    assert cli("vectors", "export", "--words", "volcano", "--out", out).code == 0
    before, after = (
        json.loads(cli("--batch", "--format", "json", "--concept", "C6", *extra).out)
        for extra in ([], ["--embeddings", out])
    )
    assert before["queries"] == after["queries"]
    assert before["study"]["cutoff"] == after["study"]["cutoff"]
    exported, whole = open_vectors(str(out)), open_vectors(sample_study().embeddings)
    assert exported.general_words() == whole.general_words()
    assert exported.vectors(["volcano", "measles"]).any(axis=1).all()
