"""JSON, through orjson. Each float is written in the shortest form that reads back exactly."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from sonokine.core.arrays import Array
from sonokine.io.writers.base import Chunks

# orjson holds the GIL for a whole call. Encoding arrays in blocks lets the server answer health checks meanwhile.
ROWS_PER_BLOCK = 128


def encode_json(value: Any) -> bytes:
    """Return `value`, which may hold NumPy arrays and scalars, as UTF-8 JSON."""
    # orjson passes arrays that are not C-contiguous to `default`.
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist)


def write_json(members: Mapping[str, Any]) -> Chunks:
    """Encode `members` as one JSON object, in which arrays become nested lists."""
    chunks: Chunks = [b"{"]
    for index, (name, value) in enumerate(members.items()):
        separator = b"," if index else b""
        chunks.append(separator + encode_json(name) + b":")
        chunks += _write_array(value) if isinstance(value, np.ndarray) else [encode_json(value)]
    return [*chunks, b"}"]


def _write_array(values: Array) -> Chunks:
    chunks: Chunks = [b"["]
    for start in range(0, len(values), ROWS_PER_BLOCK):
        separator = b"," if start else b""
        block = encode_json(values[start : start + ROWS_PER_BLOCK])
        chunks.append(separator + block[1:-1])  # without the block's own brackets
    return [*chunks, b"]"]
