"""PNG, JPEG, BMP, GIF and multi-page TIFF."""

import io
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.io.readers.base import UNNAMED_ARRAY, LazyArray
from sonokine.io.readers.cine import CineContents
from sonokine.io.readers.colour import ColourDetector
from sonokine.io.readers.pixels import check_frame_limits

PILLOW_FORMATS = ["PNG", "JPEG", "BMP", "TIFF", "GIF"]
GRAY_MODES = ("1", "L", "LA")
HIGH_BIT_DEPTH_MODE_PREFIXES = ("I", "F")  # Pillow's 16-bit and 32-bit integer modes, and its floating-point mode.


def read_image(name: str, data: bytes) -> CineContents:
    """Read an image file. Its one array is grey levels, shape (page, row, column), decoded only when it is loaded."""
    try:
        image = Image.open(io.BytesIO(data), formats=PILLOW_FORMATS)
    except Image.DecompressionBombError:
        raise TooLargeError(
            f"{name} exceeds the limit of {limits.MAX_IMAGE_SIDE} pixels a side. Crop it.", code="image_too_large"
        ) from None
    shape = (getattr(image, "n_frames", 1), image.height, image.width)
    dtype = np.dtype(np.float32 if image.mode.startswith(HIGH_BIT_DEPTH_MODE_PREFIXES) else np.uint8)
    check_frame_limits(name, shape, dtype.itemsize)
    detector = ColourDetector()
    array = LazyArray(shape, dtype, partial(_decode_pages, name, image, shape, dtype, detector))
    return CineContents({UNNAMED_ARRAY: array}, frames_first=True, get_colour_mask=lambda: detector.mask)


def _decode_pages(
    name: str, image: Image.Image, shape: tuple[int, ...], dtype: np.dtype[Any], detector: ColourDetector
) -> Array:
    frames = np.empty(shape, dtype)
    for frame, page in zip(frames, ImageSequence.Iterator(image), strict=True):
        if (page.height, page.width) != frame.shape:
            raise InvalidInputError(
                f"The pages of {name} differ in size. Save the sweep's frames alone.", code="inconsistent_frames"
            )
        if dtype != np.uint8:
            frame[:] = np.asarray(page)
        elif page.mode in GRAY_MODES:
            frame[:] = np.asarray(page.convert("L"))
        else:
            frame[:] = detector.convert_frame(np.asarray(page if page.mode == "RGB" else page.convert("RGB")))
    return frames
