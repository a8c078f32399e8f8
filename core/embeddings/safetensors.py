"""The arrays of a safetensors file, memory-mapped.

The format's own library copies each array, and most of a multilingual model is a table of 400 MB
from which a run needs a few thousand rows.
"""

from pathlib import Path

import numpy as np
import orjson

_TYPES = {"F32": "<f4", "F16": "<f2"}
_LENGTH_BYTES = 8


def mapped_arrays(path: Path) -> dict[str, np.ndarray]:
    """The file's arrays of single and half precision. Others are left out."""
    content = np.asarray(np.memmap(path, mode="r"))
    start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES].tobytes(), "little")
    if start > len(content):
        raise ValueError("its weights are not a safetensors file")
    header, data = orjson.loads(content[_LENGTH_BYTES:start].tobytes()), content[start:]
    return {
        name: data[slice(*each["data_offsets"])].view(_TYPES[each["dtype"]]).reshape(each["shape"])
        for name, each in header.items()
        if each.get("dtype") in _TYPES
    }
