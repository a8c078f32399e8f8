"""What the tests' tiny models share."""

import json

import numpy as np
import onnx

PIECES = ["[UNK]", "flu", "##s", "ski", "грипп"]
STATES = np.random.default_rng(0).normal(size=(len(PIECES), 64)).astype(np.float32)


def tiny_onnx():
    """A model whose last states are the rows of STATES."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        tiny (int64[texts, tokens] input_ids) => (float[texts, tokens, 64] states) {
            states = Gather (table, input_ids)
        }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(STATES, "table"))
    return model.SerializeToString()


def tiny_tokenizer():
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {p: i for i, p in enumerate(PIECES)}}
    parts = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}}
    return json.dumps(parts | {"model": model}).encode()


def unit(vector):
    return vector / np.linalg.norm(vector)
