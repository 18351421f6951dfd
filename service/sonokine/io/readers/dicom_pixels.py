"""Decoding of DICOM pixel data to grey levels.

JPEG, JPEG-LS and JPEG 2000 are decoded by imagecodecs (libjpeg-turbo, CharLS and OpenJPEG), which releases the GIL.
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.core.parallel import parallel_map
from sonokine.io.readers.colour import ColourDetector
from sonokine.io.readers.diagnostics import suppress_diagnostics
from sonokine.io.readers.pixels import RGB_CHANNEL_COUNT

type Shape = tuple[int, ...]
type DecodedFrame = tuple[Array, bool]  # shape (row, column) or (row, column, 3); whether the channels are YCbCr
type FrameDecoder = Callable[[bytes, Shape, bool], DecodedFrame]  # (stream, expected shape, whether the tag says YCbCr)

JPEG_START_MARKER = b"\xff\xd8"
JPEG_END_MARKER = b"\xff\xd9"
JPEG_SEGMENT_HEADER = struct.Struct(">2BH")  # 0xFF, marker, length
JPEG_FRAME_HEADER = struct.Struct(">B2HB")  # precision, row count, column count, component count
JPEG_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xF7}  # baseline, extended, progressive, lossless, JPEG-LS
JPEG_LOSSLESS_MARKER = 0xC3
JPEG_FILL_BYTE = 0xFF
JPEG_JFIF_MARKER = 0xE0
JPEG_ADOBE_MARKER = 0xEE
JPEG_ADOBE_TRANSFORM_INDEX = 11
JPEG_2000_SIZE_MARKERS = b"\xff\x4f\xff\x51"
JPEG_2000_SIZE_SEGMENT = struct.Struct(">8x4I16xH")  # right, bottom, left, top, component count
JPEG_2000_CODING_MARKER = b"\xff\x52\x00"  # COD, and the high byte of its length
JPEG_2000_TRANSFORM_INDEX = 8
UNTRANSFORMED_YBR_NAMES = ("YBR_FULL", "YBR_FULL_422", "YBR_PARTIAL_422")  # JPEG 2000 inverts YBR_RCT and YBR_ICT.


def has_palette(dataset: Dataset) -> bool:
    """Return whether the pixels of `dataset` are indices of colours."""
    return dataset.PhotometricInterpretation == "PALETTE COLOR"


@suppress_diagnostics()
def decode_frames(dataset: Dataset, shape: Shape, dtype: np.dtype[Any], detector: ColourDetector) -> Array:
    """Return grey levels of `shape`, (frame, row, column). The whole cine is never held in colour."""
    frames = np.empty(shape, dtype)
    palette = _compute_palette(dataset) if has_palette(dataset) else None
    convert_frame = partial(_convert_frame, palette, detector)
    if dataset.file_meta.TransferSyntaxUID in FRAME_DECODERS:
        _decode_in_parallel(dataset, frames, convert_frame)
    else:
        for frame, decoded_frame in zip(frames, _iterate_frames(dataset, shape), strict=True):
            frame[:] = convert_frame(*decoded_frame)
    if dataset.PhotometricInterpretation == "MONOCHROME1":  # The minimum value is white.
        return 2**dataset.BitsStored - 1 - frames
    return frames


def _compute_palette(dataset: Dataset) -> Array:
    """Return the uint8 colour of every possible index, shape (index, 3); or its grey level, if all are grey."""
    indices = np.arange(2**dataset.BitsAllocated, dtype={8: np.uint8, 16: np.uint16}[dataset.BitsAllocated])
    colours = apply_color_lut(indices, dataset)[:, :RGB_CHANNEL_COUNT]
    if colours.max() > MAX_GREY_LEVEL:  # 16-bit entries
        colours = colours >> 8
    colours = colours.astype(np.uint8)
    return colours if np.ptp(colours, axis=1).any() else colours[:, 0]


def _convert_frame(palette: Array | None, detector: ColourDetector, pixels: Array, is_ybr: bool) -> Array:
    if palette is not None:
        pixels = palette.take(pixels, axis=0)
    if pixels.ndim == 2:
        return pixels
    return detector.convert_ybr_frame(pixels) if is_ybr else detector.convert_frame(pixels)


def _iterate_frames(dataset: Dataset, shape: Shape) -> Iterator[DecodedFrame]:
    """Yield the frames of uncompressed or RLE pixel data."""
    syntax = dataset.file_meta.TransferSyntaxUID
    frame_count, row_count, column_count = shape
    is_ybr = dataset.PhotometricInterpretation in UNTRANSFORMED_YBR_NAMES
    is_subsampled = dataset.PhotometricInterpretation.endswith("_422") and not syntax.is_compressed
    if is_subsampled and len(dataset.PixelData) < RGB_CHANNEL_COUNT * np.prod(shape):
        # pydicom cannot iterate over this layout: Y, Y, Cb and Cr for each pair of pixels.
        packed = np.frombuffer(dataset.PixelData, np.uint8, 2 * np.prod(shape)).reshape(frame_count, -1, 4)
        for pairs in packed:
            yield pairs.take([0, 2, 3, 1, 2, 3], axis=1).reshape(row_count, column_count, RGB_CHANNEL_COUNT), True
        return
    options = as_pixel_options(dataset, allow_excess_frames=False)
    if is_subsampled:  # A decompressor expanded the pixels, and left the tag.
        options["photometric_interpretation"] = "YBR_FULL"
    for pixels, _ in get_decoder(syntax).iter_array(dataset, raw=True, **options):
        yield pixels, is_ybr


def _decode_in_parallel(dataset: Dataset, frames: Array, convert_frame: Callable[[Array, bool], Array]) -> None:
    """Fill `frames` from encapsulated pixel data. Each stream defines its layout; PlanarConfiguration does not."""
    decode_stream = FRAME_DECODERS[dataset.file_meta.TransferSyntaxUID]
    streams = list(islice(generate_frames(dataset.PixelData, number_of_frames=len(frames)), len(frames)))
    if len(streams) < len(frames):
        raise ValueError("the pixel data has fewer frames than NumberOfFrames")
    shape = (*frames.shape[1:], dataset.SamplesPerPixel)
    is_tagged_ybr = dataset.PhotometricInterpretation in UNTRANSFORMED_YBR_NAMES
    sign_bit = 2 ** (dataset.BitsStored - 1) if dataset.get("PixelRepresentation") else 0

    def decode_frame(index: int) -> None:
        pixels, is_ybr = decode_stream(streams[index], shape, is_tagged_ybr)
        if sign_bit and pixels.dtype.kind == "u":  # JPEG holds two's complement values as unsigned ones.
            pixels = (pixels.astype(np.int32) ^ sign_bit) - sign_bit
        frames[index] = convert_frame(pixels, is_ybr)

    decode_frame(0)  # The first frame initializes the colour detector.
    parallel_map(decode_frame, range(1, len(frames)))


def _parse_jpeg_segments(stream: bytes, shape: Shape) -> dict[int, bytes]:
    """Return the segments up to the frame header, by marker, after checking that the stream is whole and of `shape`."""
    if not stream.startswith(JPEG_START_MARKER) or stream.rfind(JPEG_END_MARKER) < 0:
        raise ValueError("a JPEG stream is incomplete")
    segments = {}
    offset = len(JPEG_START_MARKER)
    while True:
        _, marker, length = JPEG_SEGMENT_HEADER.unpack_from(stream, offset)
        if marker == JPEG_FILL_BYTE:
            offset += 1
            continue
        end = offset + len(JPEG_START_MARKER) + length
        segments[marker] = stream[offset + JPEG_SEGMENT_HEADER.size : end]
        offset = end
        if marker in JPEG_FRAME_MARKERS:
            _check_stream_shape(JPEG_FRAME_HEADER.unpack_from(segments[marker])[1:], shape)
            return segments


def _check_stream_shape(stream_shape: Shape, shape: Shape) -> None:
    """Compare shapes before decoding, because only the dataset's was checked against the limits."""
    if stream_shape[:2] != shape[:2] or stream_shape[2] not in (1, RGB_CHANNEL_COUNT):
        raise ValueError("a compressed frame does not have the size that the dataset declares")


def _decode_jpeg(stream: bytes, shape: Shape, is_tagged_ybr: bool) -> DecodedFrame:
    """Decode with no colour conversion. The stream's markers take precedence over the tag, which is often stale."""
    segments = _parse_jpeg_segments(stream, shape)
    *_, frame_header = segments.values()
    if JPEG_FRAME_HEADER.unpack_from(frame_header)[-1] == 1:
        return imagecodecs.jpeg8_decode(stream), False
    component_ids = frame_header[JPEG_FRAME_HEADER.size :: 3]
    is_ybr = is_tagged_ybr
    adobe_segment = segments.get(JPEG_ADOBE_MARKER, b"")
    if adobe_segment.startswith(b"Adobe") and len(adobe_segment) > JPEG_ADOBE_TRANSFORM_INDEX:
        is_ybr = bool(adobe_segment[JPEG_ADOBE_TRANSFORM_INDEX])
    elif component_ids.upper() == b"RGB":
        is_ybr = False
    elif JPEG_JFIF_MARKER in segments and JPEG_LOSSLESS_MARKER not in segments:
        is_ybr = True
    colour_space = "YCbCr" if is_ybr else "RGB"
    return imagecodecs.jpeg8_decode(stream, colorspace=colour_space, outcolorspace=colour_space), is_ybr


def _decode_jpeg_ls(stream: bytes, shape: Shape, is_tagged_ybr: bool) -> DecodedFrame:
    _parse_jpeg_segments(stream, shape)
    return imagecodecs.jpegls_decode(stream, planar=False), is_tagged_ybr


def _decode_jpeg_2000(stream: bytes, shape: Shape, is_tagged_ybr: bool) -> DecodedFrame:
    codestream = stream[stream.index(JPEG_2000_SIZE_MARKERS) :]  # Some writers include the JP2 container.
    right, bottom, left, top, component_count = JPEG_2000_SIZE_SEGMENT.unpack_from(codestream)
    _check_stream_shape((bottom - top, right - left, component_count), shape)
    # A stream with a component transform decodes to RGB, even under a stale tag.
    return imagecodecs.jpeg2k_decode(codestream, planar=False), is_tagged_ybr and not _has_transform(codestream)


def _has_transform(codestream: bytes) -> bool:
    """Return whether a JPEG 2000 codestream uses a multiple component transform."""
    return bool(codestream[codestream.index(JPEG_2000_CODING_MARKER) + JPEG_2000_TRANSFORM_INDEX])


FRAME_DECODERS: dict[str, FrameDecoder] = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, _decode_jpeg),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, _decode_jpeg_ls),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, _decode_jpeg_2000),
}
