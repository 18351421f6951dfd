"""Seeded mutations of valid files. FUZZ_ITERATIONS sets their number for each file, and FUZZ_SEED their seed."""

import os
import re
import zlib

import numpy as np

ITERATION_COUNT = int(os.environ.get("FUZZ_ITERATIONS", "25"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
HEADER_BYTES = (400, 1000)  # of a binary header, and of a text header
MAX_EDIT_COUNT = 3
EXTREME_WORDS = (b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x7f\x7f\x7f\x7f", b"\1\0\0\0")
EXTREME_NUMBERS = (b"0", b"-1", b"1", b"nan", b"inf", b"1e308", b"99999999999999999999", b"", b"\n")


def create_rng(label):
    """Return a generator that depends on FUZZ_SEED and on the text `label`."""
    return np.random.default_rng([SEED, zlib.crc32(label.encode())])


def mutate_bytes(rng, data):
    """Return `data` with a few bytes, words, ranges or decimal numbers replaced, mostly in the header; or truncated."""
    for _ in range(rng.integers(MAX_EDIT_COUNT) + 1):
        start = rng.integers(min(len(data), rng.choice([*HEADER_BYTES, len(data)])) + 1)
        number_spans = [match.span() for match in re.finditer(rb"\d[\d.]*", data[: 2 * max(HEADER_BYTES)])] or [(0, 0)]
        edits = [
            (start, start + 1, rng.bytes(1)),
            (start, start + 4, _select_item(rng, EXTREME_WORDS)),
            (*_select_item(rng, number_spans), _select_item(rng, EXTREME_NUMBERS)),
            (start, start + rng.integers(40), rng.bytes(rng.integers(8))),
            (start, len(data), b""),
        ]
        start, end, replacement = edits[rng.choice(len(edits), p=[0.3, 0.27, 0.27, 0.12, 0.04])]
        data = data[:start] + replacement + data[end:]
    return data


def generate_mutations(data, label):
    """Yield ITERATION_COUNT mutations of `data`. Each `label` gives a different series."""
    rng = create_rng(label)
    for _ in range(ITERATION_COUNT):
        yield mutate_bytes(rng, data)


def _select_item(rng, items):
    return items[rng.integers(len(items))]
