import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from core.embeddings.source import open_vectors
from core.support.errors import InputError
from tests.embeddings.tiny import PIECES, STATES, tiny_onnx, tiny_tokenizer, unit

WIDTH, INNER, HEADS, LAYERS = 16, 24, 4, 2
CONFIG = {"model_type": "bert", "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
FLUS = [PIECES.index("flu"), PIECES.index("##s")]


def random_weights():
    rng = np.random.default_rng(0)
    rows = {"word": len(PIECES), "position": 64, "token_type": 2}
    shapes = {f"embeddings.{kind}_embeddings": (count, WIDTH) for kind, count in rows.items()}
    shapes["embeddings.LayerNorm"] = (WIDTH,)
    for layer in range(LAYERS):
        parts = dict.fromkeys(["self.query", "self.key", "self.value", "output.dense"])
        parts = {f"attention.{part}": (WIDTH, WIDTH) for part in parts}
        parts |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}
        parts |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
        shapes |= {f"encoder.layer.{layer}.{part}": shape for part, shape in parts.items()}
    return {
        f"{name}.{kind}": rng.normal(0, 0.5, size).astype(np.float16)
        for name, shape in shapes.items()
        for kind, size in (("weight", shape), ("bias", shape[0]))
    }


WEIGHTS = random_weights()


def textbook_states(ids):
    w = {name: array.astype(float) for name, array in WEIGHTS.items()}

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    x = w["embeddings.word_embeddings.weight"][ids]
    x += w["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x + w["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for at in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        parts = (dense(x, f"{at}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = zip(*(np.hsplit(part, HEADS) for part in parts), strict=True)
        mixed = np.hstack([softmax(q @ k.T / (WIDTH / HEADS) ** 0.5, 1) @ v for q, k, v in heads])
        x = norm(x + dense(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output")
        wide = dense(x, f"{at}.intermediate.dense")
        wide *= (1 + erf(wide / 2**0.5)) / 2
        x = norm(x + dense(wide, f"{at}.output.dense"), f"{at}.output")
    return x


def write_model(folder, files=(), dtype="float32", prefix=""):
    (folder / "1_Pooling").mkdir(parents=True)
    arrays = {prefix + name: array.astype(dtype) for name, array in WEIGHTS.items()}
    save_file(arrays, folder / "model.safetensors")
    (folder / "tokenizer.json").write_bytes(tiny_tokenizer())
    for name, content in ({"config.json": CONFIG} | dict(files)).items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


@pytest.mark.parametrize(("dtype", "prefix"), [("float32", ""), ("float16", "bert.")])
def test_the_network_is_the_textbooks(tmp_path, dtype, prefix):
    found = open_vectors(write_model(tmp_path, (), dtype, prefix)).vectors(["flus", "ski", "skis"])
    expected = [unit(textbook_states(ids).mean(0)) for ids in (FLUS, [3], [3, 2])]
    assert found == pytest.approx(np.array(expected), abs=1e-5)


def test_a_models_own_graph_comes_before_its_weights(tmp_path):
    folder = write_model(tmp_path)
    (tmp_path / "model.onnx").write_bytes(tiny_onnx())
    assert open_vectors(folder).vectors(["flu"])[0] == pytest.approx(unit(STATES[1]), abs=1e-6)


POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"


@pytest.mark.parametrize(
    ("name", "files", "before", "pool"),
    [
        ("a", {POOLING: {"pooling_mode_cls_token": True}}, [], lambda states: states[0]),
        ("a", {POOLING: {"pooling_mode": "max"}}, [], lambda states: states.max(0)),
        ("a", {PROMPTS: {"prompts": {"query": "ski "}}}, [3], lambda states: states.mean(0)),
        ("e5-small", {}, [0, 0], lambda states: states.mean(0)),
        ("bge-small", {}, [], lambda states: states[0]),
    ],
)
def test_a_models_own_pooling_and_prefix_are_followed(tmp_path, name, files, before, pool):
    found = open_vectors(write_model(tmp_path / name, files)).vectors(["flus"])[0]
    assert found == pytest.approx(unit(pool(textbook_states(before + FLUS))), abs=1e-5)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({POOLING: {"pooling_mode_lasttoken": True}}, "odd needs lasttoken pooling"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense layer"),
        ({"config.json": {"model_type": "mpnet"}}, "nor a BERT's model.safetensors"),
        ({"config.json": CONFIG | {"num_hidden_layers": 3}}, "Cannot run the model"),
        ({"model.safetensors": "a pointer"}, "Cannot run the model"),
        ({POOLING: []}, "is damaged"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        open_vectors(write_model(tmp_path / "odd", files)).warm()
