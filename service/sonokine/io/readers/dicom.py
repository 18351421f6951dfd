"""DICOM cines and single images. Only pixels, spacing, times and series order are extracted; no other tag is."""

import io
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.filereader import read_dataset, read_preamble
from zlib_ng import zlib_ng

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import DecodeError
from sonokine.io.readers.base import UNNAMED_ARRAY, LazyArray, convert_header_spacing
from sonokine.io.readers.cine import CineContents, ImageRegion
from sonokine.io.readers.colour import ColourDetector
from sonokine.io.readers.diagnostics import suppress_diagnostics
from sonokine.io.readers.dicom_pixels import FRAME_DECODERS, decode_frames, has_palette
from sonokine.io.readers.pixels import check_frame_limits
from sonokine.io.readers.video import FRAME_COUNT_TOLERANCE, read_video

# Enumerated values of an ultrasound region, from PS3.3 C.8.5.5.
SPATIAL_FORMAT_2D = 1
DATA_TYPE_TISSUE = 1
UNITS_CENTIMETRES = 3

SUPPORTED_COMPRESSED_SYNTAXES = {*FRAME_DECODERS, *uid.MPEGTransferSyntaxes, uid.RLELossless}
SERIES_ORDER_TAGS = ("SeriesInstanceUID", "InstanceNumber")
MAX_REGION_COUNT = 16  # Scanners show at most four images at once.
FILE_META_GROUP = 2
DEFLATE_BLOCK_BYTES = 2**14
DEFLATED_MEMORY_FACTOR = 4  # Allows for the copies that are made of a deflated dataset after decompression.
MM_PER_CM = 10
MS_PER_S = 1000


@suppress_diagnostics()
def read_dicom(name: str, data: bytes) -> CineContents:
    """Read a DICOM file. Its one array is grey levels, shape (frame, row, column)."""
    _check_deflated_size(name, data)
    dataset = pydicom.dcmread(io.BytesIO(data))
    _check_decodable(name, dataset)
    shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
    is_video = dataset.file_meta.TransferSyntaxUID in uid.MPEGTransferSyntaxes
    contents = _read_video_stream(name, dataset, shape) if is_video else _read_frames_lazily(name, dataset, shape)
    time_s = _get_frame_times(dataset, contents.arrays[UNNAMED_ARRAY].shape[0])
    measures = _get_pixel_measures(dataset)
    slice_mm = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness")
    contents = replace(
        contents,
        slice_mm=abs(float(slice_mm)) if slice_mm else None,
        time_s=contents.time_s if time_s is None else time_s,
        header={keyword: str(dataset.get(keyword) or "") for keyword in SERIES_ORDER_TAGS},
        pixel_aspect_ratio=_get_pixel_aspect_ratio(dataset) or contents.pixel_aspect_ratio,
    )
    return _add_geometry(contents, dataset)


@suppress_diagnostics()
def count_image_frames(name: str, data: bytes) -> int:
    """Return the number of frames in a DICOM file, without decoding them; 0 for a report or another non-image."""
    _check_deflated_size(name, data)
    dataset = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=True)
    return int(dataset.get("NumberOfFrames") or 1) if "Rows" in dataset else 0


def _read_frames_lazily(name: str, dataset: Dataset, shape: tuple[int, ...]) -> CineContents:
    dtype = np.dtype(np.uint8 if has_palette(dataset) or dataset.BitsAllocated == 8 else np.float32)
    check_frame_limits(name, shape, dtype.itemsize)
    detector = ColourDetector()
    array = LazyArray(shape, dtype, partial(decode_frames, dataset, shape, dtype, detector))
    return CineContents({UNNAMED_ARRAY: array}, frames_first=True, get_colour_mask=lambda: detector.mask)


def _read_video_stream(name: str, dataset: Dataset, shape: tuple[int, ...]) -> CineContents:
    """Decode MPEG-2, H.264 or HEVC pixel data, whose fragments together are one video file."""
    check_frame_limits(name, shape)
    contents = read_video(name, b"".join(generate_frames(dataset.PixelData, number_of_frames=1)))
    decoded_shape = contents.arrays[UNNAMED_ARRAY].shape
    if decoded_shape[0] < shape[0] - FRAME_COUNT_TOLERANCE or decoded_shape[1:] != shape[1:]:
        raise ValueError("the video does not have the size that the dataset declares")
    return contents


def _check_deflated_size(name: str, data: bytes) -> None:
    """Measure a deflated dataset block by block, because pydicom decompresses it whole, with no limit."""
    file = io.BytesIO(data)
    read_preamble(file, force=True)
    file_meta = read_dataset(
        file, is_implicit_VR=False, is_little_endian=True, stop_when=lambda tag, *_: tag.group != FILE_META_GROUP
    )
    if file_meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    decompressor = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)  # Negative: the stream has no zlib header.
    byte_count = 0
    while (block := file.read(DEFLATE_BLOCK_BYTES)) and not decompressor.eof:
        byte_count += len(decompressor.decompress(block))
        limits.check_decoded_size(name, DEFLATED_MEMORY_FACTOR * byte_count)


def _check_decodable(name: str, dataset: Dataset) -> None:
    if "PixelData" not in dataset:
        raise DecodeError(
            f"{name} is DICOM with no image in it: a report, a directory, or a truncated file. Send the cine.",
            code="no_pixel_data",
        )
    syntax = dataset.file_meta.TransferSyntaxUID
    is_uncompressed = syntax.is_transfer_syntax and not syntax.is_compressed
    if not is_uncompressed and syntax not in SUPPORTED_COMPRESSED_SYNTAXES:
        raise DecodeError(
            f"{name} is DICOM with an unsupported compression. "
            "Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000, RLE or H.264.",
            code="unsupported_compression",
        )


def _get_frame_times(dataset: Dataset, frame_count: int) -> Array | None:
    """Return the time of each frame in seconds, or None for a single image or a cine without timing."""
    if frame_count <= 1:
        return None
    intervals_ms: Any = dataset.get("FrameTimeVector")
    if np.size(intervals_ms) == frame_count:
        return np.cumsum(np.array(intervals_ms, float)) / MS_PER_S
    if dataset.get("FrameTime"):
        return np.arange(frame_count) * float(dataset.FrameTime) / MS_PER_S
    return None


def _get_pixel_measures(dataset: Dataset) -> Dataset:
    """Return the dataset that holds PixelSpacing: a functional group of an enhanced image, or else `dataset`."""
    for keyword in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        if (groups := dataset.get(keyword)) and (measures := groups[0].get("PixelMeasuresSequence")):
            return measures[0]
    return dataset


def _get_pixel_aspect_ratio(dataset: Dataset) -> float | None:
    """Return a pixel's width over its height, or None if the dataset gives no valid ratio."""
    sizes: Any = dataset.get("PixelAspectRatio")
    if np.size(sizes) != 2 or not all(sizes) or min(sizes) <= 0:
        return None
    height, width = sizes
    return float(width / height)


def _add_geometry(contents: CineContents, dataset: Dataset) -> CineContents:
    """Return `contents` with the ultrasound regions, or else with PixelSpacing."""
    items = [item for item in dataset.get("SequenceOfUltrasoundRegions", []) if _is_spatial_region(item)]
    if not items:
        if pixel_spacing := _get_pixel_measures(dataset).get("PixelSpacing"):
            *_, row_mm, column_mm = map(float, pixel_spacing)
            return replace(contents, spacing_mm=convert_header_spacing(column_mm, row_mm))
        return contents
    tissue_items = [item for item in items if item.get("RegionDataType") == DATA_TYPE_TISSUE] or items
    regions = [_parse_region(item, dataset) for item in sorted(tissue_items, key=_get_region_area, reverse=True)]
    if regions[0] is None:
        reason = "was resized after its scale was written (its region lies outside the image)"
        return replace(contents, missing_scale_reason=reason)
    return replace(contents, regions=tuple(filter(None, regions))[:MAX_REGION_COUNT])


def _parse_region(item: Dataset, dataset: Dataset) -> ImageRegion | None:
    """Return the box and spacing of a region, or None if it lies outside the image."""
    top = item.RegionLocationMinY0
    bottom = item.RegionLocationMaxY1
    left = item.RegionLocationMinX0
    right = item.RegionLocationMaxX1
    # The standard makes the last pixel inclusive, but some scanners write the index after it.
    if not (0 <= top < bottom <= dataset.Rows and 0 <= left < right <= dataset.Columns):
        return None
    spacing_mm = convert_header_spacing(MM_PER_CM * abs(item.PhysicalDeltaX), MM_PER_CM * abs(item.PhysicalDeltaY))
    box = (int(top), min(int(bottom) + 1, dataset.Rows), int(left), min(int(right) + 1, dataset.Columns))
    return ImageRegion(box, spacing_mm)


def _is_spatial_region(region: Dataset) -> bool:
    """Return whether `region` is a 2D image in centimetres, rather than a trace or a spectrum."""
    return (
        region.get("RegionSpatialFormat") == SPATIAL_FORMAT_2D
        and region.get("PhysicalUnitsXDirection") == UNITS_CENTIMETRES
        and region.get("PhysicalUnitsYDirection") == UNITS_CENTIMETRES
    )


def _get_region_area(region: Dataset) -> int:
    width = region.RegionLocationMaxX1 - region.RegionLocationMinX0
    height = region.RegionLocationMaxY1 - region.RegionLocationMinY0
    return int(width * height)
