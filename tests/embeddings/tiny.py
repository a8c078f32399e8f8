"""What the tests' tiny models share."""

import json

import numpy as np

PIECES = ["[UNK]", "flu", "##s", "ski", "грипп"]


def tiny_tokenizer():
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {p: i for i, p in enumerate(PIECES)}}
    parts = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}}
    return json.dumps(parts | {"model": model}).encode()


def unit(vector):
    return vector / np.linalg.norm(vector)
