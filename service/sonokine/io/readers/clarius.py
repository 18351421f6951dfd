"""Clarius raw data (.raw or .raw.lzo) and its .yml sidecar, as the repository clariusdev/raw documents them.

Older sidecars are not valid YAML (`tgc: { ... }{ ... }`), so their fields are found by pattern.
"""

import math
import re
import struct
from dataclasses import replace

import numpy as np

from sonokine.core.errors import DecodeError, InvalidInputError
from sonokine.core.limits import MIB
from sonokine.core.rf import DEFAULT_SOUND_SPEED_M_S
from sonokine.core.uploads import Upload
from sonokine.io.readers.base import UNNAMED_ARRAY, FileContents, LazyArray
from sonokine.io.readers.binary import decode_frames
from sonokine.io.readers.lzop import SIGNATURE as LZOP_SIGNATURE
from sonokine.io.readers.lzop import decompress_lzop

HEADER = struct.Struct("<4x4I")  # an id whose meaning varies by release; frames, lines, samples, bytes per sample
TIMESTAMP_BYTES = 8
ENVELOPE_SAMPLE_BYTES = 1
IQ_SAMPLE_BYTES = 4
VALUE_TYPE = np.dtype("<i2")

MAX_SIDECAR_BYTES = MIB
NUMBER_PATTERN = r"-?\d{1,9}(?:\.\d{0,20})?(?:e[-+]?\d{1,2})?"
CHANNEL_TYPE_PATTERN = re.compile(r"^type: *ch", re.MULTILINE | re.IGNORECASE)
# The sidecar does not give the demodulation frequency. The pipeline checks this stand-in against the motion.
OPTIONS_BY_KEY = {
    "sampling rate": "sampling_mhz",
    "transmit frequency": "centre_mhz",
    "vsound": "sound_speed_m_s",
    "frame rate": "frame_rate_hz",
}
UM_PER_MM = 1000


def read_clarius(name: str, data: bytes) -> FileContents:
    """Read RF as (frame, sample, line), or IQ as (frame, 2 × sample, line) with I and Q interleaved."""
    if data.startswith(LZOP_SIGNATURE):
        data = decompress_lzop(name, data)
    frame_count, line_count, sample_count, sample_bytes = HEADER.unpack_from(data)
    if sample_bytes == ENVELOPE_SAMPLE_BYTES:
        raise InvalidInputError(
            f"{name} is Clarius envelope data, so a B-mode image. Send the _rf.raw or _iq.raw file.", code="bmode_input"
        )
    shape = (frame_count, line_count, sample_count * sample_bytes // VALUE_TYPE.itemsize)
    frames = decode_frames(name, memoryview(data)[HEADER.size :], shape, VALUE_TYPE, TIMESTAMP_BYTES)
    return FileContents(
        {UNNAMED_ARRAY: LazyArray.from_array(frames.swapaxes(1, 2))},
        frames_first=True,
        rf_metadata={"depth_axis": 0},
        iq_layout="interleaved" if sample_bytes == IQ_SAMPLE_BYTES else None,
    )


def apply_sidecar(contents: FileContents, sidecar: Upload) -> FileContents:
    """Return `contents`, from `read_clarius`, with the acquisition parameters in `sidecar`."""
    text = bytes(sidecar.data[:MAX_SIDECAR_BYTES]).decode("latin-1")
    fields = {key: values[0] for key in OPTIONS_BY_KEY if (values := _find_numbers(text, key))}
    if "sampling rate" not in fields:
        raise DecodeError(
            f"{sidecar.name} has no sampling rate. Send the .yml file that Clarius saved with the .raw file.",
            code="invalid_sidecar",
        )
    if CHANNEL_TYPE_PATTERN.search(text):
        raise InvalidInputError(
            f"{sidecar.name} describes channel data. Beamform it, or record RF or IQ.", code="channel_data"
        )
    _check_frame_size(contents, sidecar.name, text)
    metadata = {OPTIONS_BY_KEY[key]: value for key, value in fields.items()}
    if contents.iq_layout is None:
        metadata.pop("centre_mhz", None)
    metadata |= _compute_line_geometry(sidecar.name, text, metadata)
    return replace(contents, rf_metadata=contents.rf_metadata | metadata)


def _find_numbers(text: str, key: str) -> list[float]:
    """Return the value of each field called `key`, without its unit."""
    pattern = rf"(?:^|[{{,-]) {{0,8}}{key}: {{0,8}}({NUMBER_PATTERN})"
    return [float(number) for number in re.findall(pattern, text, re.MULTILINE)]


def _check_frame_size(contents: FileContents, sidecar_name: str, text: str) -> None:
    _, value_count, line_count = contents.arrays[UNNAMED_ARRAY].shape
    sample_count = value_count // 2 if contents.iq_layout else value_count
    for key, count in {"samples per line": sample_count, "number of lines": line_count}.items():
        if _find_numbers(text, key)[:1] not in ([], [count]):
            raise InvalidInputError(
                f"{sidecar_name} describes another recording: its '{key}' is not {count}. "
                "Send the .yml file that Clarius saved with the .raw file.",
                code="sidecar_mismatch",
            )


def _compute_line_geometry(sidecar_name: str, text: str, metadata: dict[str, float]) -> dict[str, float]:
    """Return `pitch_mm`, or `radius_mm` and `line_spacing_deg`; or nothing if the sidecar does not determine them."""
    element_steps = np.diff(_find_numbers(text, "rx element"))
    steering_steps_deg = np.diff(_find_numbers(text, "angle"))
    if len(element_steps) == 0 or len(element_steps) != len(steering_steps_deg):
        return {}
    if np.mean((element_steps == 0) & (steering_steps_deg == 0)) > 0.5:
        raise InvalidInputError(
            f"{sidecar_name} describes Doppler ensembles, which repeat each line. Record in B or RF mode.",
            code="doppler_input",
        )
    [element_pitch_um, *_] = _find_numbers(text, "pitch") or [0.0]
    if element_pitch_um <= 0 and element_steps.any():
        return {}
    pitch_mm = float(element_steps.mean()) * element_pitch_um / UM_PER_MM
    [probe_radius_mm, *_] = _find_numbers(text, "radius") or [0.0]
    line_spacing_rad = math.radians(steering_steps_deg.mean())
    if probe_radius_mm > 0:
        line_spacing_rad += pitch_mm / probe_radius_mm
    if line_spacing_rad == 0:
        return {"pitch_mm": abs(pitch_mm)}
    return {
        "radius_mm": abs(pitch_mm / line_spacing_rad) + _compute_start_depth_mm(text, metadata),
        "line_spacing_deg": abs(math.degrees(line_spacing_rad)),
    }


def _compute_start_depth_mm(text: str, metadata: dict[str, float]) -> float:
    """Return the distance from the probe's surface to sample 0."""
    [delay_samples, *_] = _find_numbers(text, "delay samples") or [0.0]
    sound_speed_mm_us = metadata.get("sound_speed_m_s", DEFAULT_SOUND_SPEED_M_S) / 1000
    return delay_samples * sound_speed_mm_us / 2 / (metadata["sampling_mhz"] or math.inf)
