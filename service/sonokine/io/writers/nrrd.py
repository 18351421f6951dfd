"""NRRD, through pynrrd."""

import io
import json
import re
from typing import Any

import nrrd

from sonokine.core.arrays import Array
from sonokine.io.writers.base import Chunks

# pynrrd's comments hold the current time. They are removed, so that equal results give equal files.
LEADING_COMMENTS = re.compile(rb"NRRD\d+\n(?P<comments>(?:#.*\n)*)")


def write_nrrd(values: Array, fields: dict[str, Any], metadata: dict[str, Any]) -> Chunks:
    """Encode an array as an uncompressed NRRD file.

    Args:
        values: The array, with its slowest axis first.
        fields: Standard header fields in pynrrd's types. Those with a value for each axis start at the fastest axis.
        metadata: Custom keys, whose values are written as JSON.
    """
    # The header must be ASCII, which `json` ensures and orjson does not.
    custom_fields = {key: json.dumps(value) for key, value in metadata.items()}
    file = io.BytesIO()
    nrrd.write(file, values, {"encoding": "raw", **fields, **custom_fields}, index_order="C")

    content = memoryview(file.getvalue())
    match = LEADING_COMMENTS.match(content)
    assert match is not None
    start, end = match.span("comments")
    return [content[:start], content[end:]]
