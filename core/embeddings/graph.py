"""Writing a small ONNX graph, and opening one in onnxruntime.

The numbers are those of the fields in onnx.proto. The `onnx` package would write the same bytes,
but takes longer to import than a whole run.
"""

import os
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from core.support.varint import written_varint

_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_IR_VERSION = 8
_RUNTIME_DOMAIN = "com.microsoft"
_OPERATOR_SETS = {"": 18, _RUNTIME_DOMAIN: 1}
_RUNTIME_OPERATORS = {"FusedMatMul", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
# An attribute's field and its type code.
_ATTRIBUTE_KINDS = {float: (2, 1), int: (3, 2)}
_SILENT = 4


class Graph:
    """Operators in the order they run. Every value goes by a name."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []

    def add(self, operator: str, *inputs: str, **attributes: float) -> str:
        """Returns the name of the operator's result."""
        result = f"value{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        node = _message(*((1, name) for name in inputs), (2, result), (4, operator), (7, domain))
        for name, value in attributes.items():
            field, kind = _ATTRIBUTE_KINDS[type(value)]
            node += _message((5, _message((1, name), (field, value), (20, kind))))
        self._nodes.append(node)
        return result

    def session(self, inputs: Mapping[str, np.ndarray], *outputs: str) -> Any:
        """It takes arrays of the types of these `inputs`, in any shape, and gives float32."""

        def declared(name: str, kind: str = "float32") -> bytes:
            return _message((1, name), (2, _message((1, _message((1, _TYPES[kind]))))))

        graph = _message(
            *((1, node) for node in self._nodes),
            (2, "graph"),
            *((11, declared(name, array.dtype.name)) for name, array in inputs.items()),
            *((12, declared(name)) for name in outputs),
        )
        sets = (_message((1, domain), (2, version)) for domain, version in _OPERATOR_SETS.items())
        return open_session(_message((1, _IR_VERSION), (7, graph), *((8, each) for each in sets)))


def open_session(model: bytes | str) -> Any:
    """Each call to the session runs on one core, quietly."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_SILENT)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _SILENT
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _message(*fields: tuple[int, float | str | bytes]) -> bytes:
    """A protocol buffer, from each field's number and value."""
    content = b""
    for number, value in fields:
        if isinstance(value, int):
            content += written_varint(number << 3) + written_varint(value)
        elif isinstance(value, float):
            content += written_varint(number << 3 | 5) + struct.pack("<f", value)
        else:
            body = value.encode() if isinstance(value, str) else value
            content += written_varint(number << 3 | 2) + written_varint(len(body)) + body
    return content
