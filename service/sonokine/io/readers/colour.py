"""Detection of the coloured pixels of a B-mode cine, such as Doppler overlays."""

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.io.readers.pixels import RGB_CHANNEL_COUNT, convert_to_grayscale

SAMPLING_STRIDE = 2  # Codecs store chroma at half resolution, so every second pixel loses nothing.
NEUTRAL_CHROMA = 128
# In Cb or Cr. Compression noise stays below 20; half-bright red or blue, the darkest Doppler colours, reach 64.
MIN_COLOUR_CHROMA = 36
MIN_TINT_CHROMA = 5  # A frame is tinted if the median chroma of its echoes is at least this.
MIN_ECHO_LEVEL = 24  # Darker pixels are background, which is neutral under any tint.
TINT_LEVELS_PER_BIN = 16


class ColourDetector:
    """Converts the frames of one cine to grey levels, and records where any of them was strongly coloured.

    A B-mode colour map makes chroma a function of brightness. Colour is what differs from both that function and grey.
    After the first frame, `convert_frame` may be called from several threads.
    """

    def __init__(self) -> None:
        self._frame_shape = (0, 0)
        self._tint: Array | None = None  # The chroma of each luminance, shape (256, 2).
        self._sampled_mask: Array = np.zeros((0, 0), bool)

    @property
    def mask(self) -> Array | None:
        """The coloured pixels as bool, shape (row, column), or None if there are none."""
        if not self._sampled_mask.any():
            return None
        row_count, column_count = self._frame_shape
        mask = self._sampled_mask.repeat(SAMPLING_STRIDE, axis=0).repeat(SAMPLING_STRIDE, axis=1)
        return mask[:row_count, :column_count]

    def convert_frame(self, rgb_frame: Array) -> Array:
        """Return the luminance of an RGB or RGBA frame, shape (row, column, channel), and record its colour."""
        sampled = _sample_pixels(rgb_frame)
        self._record_colour(cv2.cvtColor(sampled, cv2.COLOR_RGB2YCrCb), rgb_frame.shape)
        return convert_to_grayscale(rgb_frame)

    def convert_ybr_frame(self, ybr_frame: Array) -> Array:
        """Return the luminance of a full-range YCbCr frame, shape (row, column, 3), and record its colour."""
        self._record_colour(_sample_pixels(ybr_frame), ybr_frame.shape)
        return ybr_frame[..., 0]

    def _record_colour(self, pixels: Array, frame_shape: tuple[int, ...]) -> None:
        """Add the colour in `pixels`, whose channels are luminance and the two chroma components."""
        if not self._sampled_mask.size:
            self._frame_shape = (frame_shape[0], frame_shape[1])
            self._sampled_mask = np.zeros(pixels.shape[:2], bool)
        low = NEUTRAL_CHROMA - MIN_COLOUR_CHROMA
        high = NEUTRAL_CHROMA + MIN_COLOUR_CHROMA
        is_coloured = cv2.inRange(pixels, np.array([0, low, low]), np.array([MAX_GREY_LEVEL, high, high])) == 0
        is_coloured &= ~self._sampled_mask
        if not is_coloured.any():
            return
        if self._tint is None:
            self._tint = _estimate_tint(pixels)
        candidates = pixels[is_coloured]
        tint_distances = np.abs(candidates[:, 1:] - self._tint[candidates[:, 0]])
        is_coloured[is_coloured] = np.maximum(*tint_distances.T) > MIN_COLOUR_CHROMA
        self._sampled_mask[is_coloured] = True


def _sample_pixels(frame: Array) -> Array:
    """Return the first three channels of every SAMPLING_STRIDE-th row and column, as uint8."""
    if frame.dtype == np.uint8 and frame.shape[2] == RGB_CHANNEL_COUNT:  # OpenCV is 10 times as fast as a strided copy.
        row_count, column_count = frame[::SAMPLING_STRIDE, ::SAMPLING_STRIDE].shape[:2]
        return cv2.resize(frame, (column_count, row_count), interpolation=cv2.INTER_NEAREST)
    sampled = frame[::SAMPLING_STRIDE, ::SAMPLING_STRIDE, :RGB_CHANNEL_COUNT]
    if sampled.dtype == np.uint8:
        return np.ascontiguousarray(sampled)
    sampled = np.nan_to_num(sampled.astype(float), posinf=0).clip(min=0)
    return (sampled / (sampled.max() or 1) * MAX_GREY_LEVEL).astype(np.uint8)


def _estimate_tint(pixels: Array) -> Array:
    """Return the median chroma at each luminance of `pixels` as int16, shape (256, 2); neutral for a grey map."""
    tint = np.full((MAX_GREY_LEVEL + 1, 2), NEUTRAL_CHROMA, np.int16)
    echoes = pixels[pixels[..., 0] >= MIN_ECHO_LEVEL]
    chroma_magnitudes = np.abs(echoes[:, 1:].astype(np.int16) - NEUTRAL_CHROMA).max(axis=1)
    if not len(echoes) or np.median(chroma_magnitudes) < MIN_TINT_CHROMA:
        return tint
    tinted_echoes = echoes[chroma_magnitudes >= MIN_TINT_CHROMA]  # White text is not part of the map.
    bin_indices = tinted_echoes[:, 0] // TINT_LEVELS_PER_BIN
    medians = np.array([np.median(tinted_echoes[bin_indices == index], axis=0) for index in np.unique(bin_indices)])
    for channel in range(2):
        tint[:, channel] = np.interp(np.arange(len(tint)), medians[:, 0], medians[:, 1 + channel])
    return tint
