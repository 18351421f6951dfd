"""A damaged RF file is read, or rejected with a SonokineError. FUZZ_ITERATIONS and FUZZ_SEED give longer runs."""

import numpy as np
import pytest

from fuzzing import ITERATION_COUNT, create_rng, mutate_bytes
from rf_writers import (
    encode_clarius,
    encode_clarius_sidecar,
    encode_detached_files,
    encode_lzop,
    encode_plus_rf,
    encode_records,
    encode_tar,
    encode_uff,
    encode_ultrasonix,
)
from sonokine.core.errors import SonokineError
from sonokine.core.parameters.strain import SequenceOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.rf import read_sequence
from writers import RF_PAIR_ENCODERS, RF_STACK

COMPRESSIBLE_STACK = RF_STACK // 300
SIDECAR = encode_clarius_sidecar(RF_STACK, "  pitch: 300\n  radius: 45\n")
SECTOR_SCAN = {"scan/azimuth_axis": np.arange(20) / 100, "scan/depth_axis": np.arange(160) / 2e4}
# Each returns the files of one recording, by name.
ENCODERS = {name: lambda encode=encode: {"a": encode(RF_STACK)} for name, encode in RF_PAIR_ENCODERS.items()} | {
    "PLUS": lambda: {"a": encode_plus_rf(RF_STACK.swapaxes(1, 2), "RF_IQ_LINE", "NU")},
    "Ultrasonix": lambda: {"a": encode_ultrasonix(RF_STACK, bytes(4))},
    "Clarius": lambda: {"a_iq.raw": encode_clarius(RF_STACK * 1j), "a_iq.yml": SIDECAR},
    "lzop": lambda: {"a": encode_lzop(encode_clarius(COMPRESSIBLE_STACK))},
    "tar": lambda: {"a": encode_tar({"a_rf.yml": SIDECAR, "a_rf.raw": encode_clarius(RF_STACK)})},
    "UFF": lambda: {"a": encode_uff(RF_STACK * 1j, SECTOR_SCAN | {"modulation_frequency": 5e6})},
    "mhd": lambda: encode_detached_files(RF_STACK, "a.mhd"),
    "nhdr": lambda: encode_detached_files(RF_STACK, "a.nhdr", compressed=True),
    "raw": lambda: {"a": encode_records(RF_STACK, bytes(8))},
}
RAW_OPTIONS = {"raw_shape": "2,20,160", "raw_type": "int16", "raw_frame_header_bytes": 8}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format_name", ENCODERS)
def test_damaged_recording_is_read_or_rejected(format_name):
    files = ENCODERS[format_name]()
    rng = create_rng(format_name)
    for _ in range(ITERATION_COUNT):
        damaged_name = rng.choice(list(files))
        damaged_files = files | {damaged_name: mutate_bytes(rng, files[damaged_name])}
        iq_layout = [None, "interleaved", "lines", "last-axis"][rng.choice(4, p=[0.7, 0.1, 0.1, 0.1])]
        options = SequenceOptions(iq_layout=iq_layout, **(RAW_OPTIONS if format_name == "raw" else {}))
        try:
            stack = read_sequence([Upload(name, data) for name, data in damaged_files.items()], options)
            status = 200 if all(frame.ndim == 2 for frame in stack.frames) else None
        except SonokineError as error:
            status = error.status
        assert status in (200, 413, 415, 422)
