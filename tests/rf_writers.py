"""Encoders of RF into scanners' formats, written from their makers' documentation. Frames are (frame, sample, line)."""

import io
import struct
import tarfile
import tempfile
import zlib
from pathlib import Path

import numpy as np
import SimpleITK
from lzallright import LZOCompressor

from writers import encode_hdf5

LZOP_BLOCK_BYTES = 4096


def pack_iq(iq, iq_layout):
    """Return complex (frame, sample, line) as int16, with I before Q."""
    frame_count, sample_count, line_count = iq.shape
    components = np.stack([iq.real, iq.imag], 2 if iq_layout == "interleaved" else 3).round().astype(np.int16)
    if iq_layout == "last-axis":
        return components
    shape = (2 * sample_count, line_count) if iq_layout == "interleaved" else (sample_count, 2 * line_count)
    return components.reshape(frame_count, *shape)


def encode_records(frames, frame_header):
    return b"".join(frame_header + frame.T.astype("<i2").tobytes() for frame in frames)


def encode_plus_rf(stored_values, image_type, orientation="FM"):
    header = (
        f"ObjectType = Image\nNDims = 3\nDimSize = {' '.join(map(str, stored_values.shape[::-1]))}\n"
        f"ElementType = MET_SHORT\nUltrasoundImageOrientation = {orientation}\nUltrasoundImageType = {image_type}\n"
        "ElementDataFile = LOCAL\n"
    )
    return header.encode() + stored_values.tobytes()


def encode_ultrasonix(frames, frame_tag=b""):
    frame_count, sample_count, line_count = frames.shape
    corners = [0] * 8
    header = struct.pack(
        "<19i", 16, frame_count, line_count, sample_count, 16, *corners, 7, 10**7, 40 * 10**6, 23, 0, 0
    )
    return header + encode_records(frames, frame_tag)


def encode_clarius(frames):
    frame_count, sample_count, line_count = frames.shape
    is_iq = np.iscomplexobj(frames)
    header = struct.pack("<5I", 0 if is_iq else 2, frame_count, line_count, sample_count, 4 if is_iq else 2)
    return header + encode_records(pack_iq(frames, "interleaved") if is_iq else frames, struct.pack("<Q", 10**11))


def encode_clarius_sidecar(frames, probe_fields="", element_step=0.5, angle_step_deg=0.0):
    _, sample_count, line_count = frames.shape
    lines = "".join(
        f"  - {{rx element: {index * element_step}, tx element: 1.5, angle: {index * angle_step_deg - 5} °}}\n"
        for index in range(line_count)
    )
    return (
        f"# raw data parameters\n\nprobe:\n  elements: 192\n{probe_fields}frame rate: 11 Hz\n"
        "transmit frequency: 10 MHz\ntgc: { 0.00mm, 30.00dB }{ 40.00mm, 35.00dB }\n"
        f"size: {{samples per line: {sample_count}, number of lines: {line_count}, sample size: 2 bytes}}\n"
        f"sampling rate: 15.4 MHz\ndelay samples: 20\nlines:\n{lines}"
    ).encode()


def encode_lzop(data):
    """Compress as lzop does by default: LZO1X, with an Adler-32 of each block's contents."""
    header = struct.pack(">3H2B4IB", 0x1040, 0x20A0, 0x0940, 1, 5, 0x1, 0o644, 0, 0, 0)
    chunks = [b"\x89LZO\x00\r\n\x1a\n", header, struct.pack(">I", zlib.adler32(header))]
    for start in range(0, len(data), LZOP_BLOCK_BYTES):
        block = data[start : start + LZOP_BLOCK_BYTES]
        stored = min(block, LZOCompressor().compress(block), key=len)
        chunks += [struct.pack(">3I", len(block), len(stored), zlib.adler32(block)), stored]
    return b"".join([*chunks, bytes(4)])


def encode_tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def encode_uff(frames, fields, group="b_data"):
    """Write `frames` as USTB does, and each of `fields` as a row under its path in the group."""
    pixels = frames.swapaxes(1, 2).reshape(len(frames), 1, 1, -1)
    data = {"data/real": pixels.real, "data/imag": pixels.imag} if np.iscomplexobj(frames) else {"data": pixels}
    rows = {path: np.atleast_2d(np.float32(values)) for path, values in fields.items()}
    return encode_hdf5(lambda file: file.update({f"{group}/{path}": values for path, values in (data | rows).items()}))


def encode_detached_files(values, name, compressed=False):
    """Return, by name, the header and the data file that ITK writes for `name`."""
    with tempfile.TemporaryDirectory() as directory:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(values), Path(directory, name), compressed)
        return {path.name: path.read_bytes() for path in sorted(Path(directory).iterdir())}
