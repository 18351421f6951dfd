"""Remove burned-in text from the frames that an output holds.

The beam blurs every echo laterally, a saturated one included, whereas a glyph has lateral edges as sharp as a pixel.
Such edges are sought in four images of each group of frames, because each shows another kind of text:

- a single frame: text with a high contrast, even if it changes or appears once;
- the temporal mean of the edge strength: changing text with a lower contrast;
- the temporal mean, in which speckle averages out: faint or translucent static text;
- the temporal standard deviation: static text at the grey level of the tissue.

Text that is faint, because the tissue is dark or the frames are few, is found by `text_network` in the temporal mean
and standard deviation of the whole sweep.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Self

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.core.parallel import iterate_parallel, parallel_map
from sonokine.freehand.text_network import find_text_lines

GROUP_FRAME_COUNT = 16  # text is removed from its own group of frames, and from the adjacent groups
MIN_PYRAMID_SIDE = 240  # larger frames are also searched at half size, where large or blurred glyphs are sharp

# The difference of adjacent pixels, and that less 1.25 times those 2 pixels away, which is negative if it is blurred.
GRADIENT_KERNEL = np.array([[0, 0, -1, 1, 0, 0]], np.float32)
SHARPNESS_KERNEL = np.array([[1.25, -1.25, -1, 1, 1.25, -1.25]], np.float32)
STROKE_KERNEL = np.full((3, 1), 1 / 3, np.float32)  # averaging along a vertical stroke attenuates speckle
MAX_STROKE_WIDTH = 8  # pixels, of a stroke or of the gap between two
STROKE_PAIRING_KERNEL = np.ones((1, 2 * MAX_STROKE_WIDTH + 1), np.uint8)
GLYPH_SIZE = (13, 7)  # columns, rows: the window over which edges are pooled

BOUNDARY_SIZE = (5, 5)  # edges in this window about the boundary of the tissue are ignored
MIN_BACKGROUND_SIZE = (9, 9)  # a smaller gap in the tissue may be a stroke

# A thin, bright line that is longer than any stroke, such as the side of a Doppler box, is ignored too.
MIN_LINE_LENGTH_FRACTION = 0.25  # of the rows
MIN_LINE_CONTRAST = 30  # grey levels
MAX_LINE_WIDTH = 4  # pixels

# The edge strength of text is about a third of its contrast in grey levels. That of the tissue is a quantile.
TISSUE_QUANTILE = 0.75
MIN_TISSUE_SAMPLING_STRIDE = 3
TISSUE_SAMPLE_COUNT = 4096  # approximate, for a large frame
DEPTH_BAND_COUNT = 4  # a bright band raises the strength of the tissue to its own median
MAX_BAND_GAIN = 2  # but by no more than this factor, because the band may be full of text
SPECKLE_PATCH_SIZE = (19, 19)  # strength that fills this window in every frame is speckle: a line of text is thinner
MIN_PATCH_STRENGTH_RATIO = 4.5  # of text to that speckle; it raises a threshold by at most MAX_BAND_GAIN
MIN_STRENGTH_RATIO = 3.5  # of text to tissue; the strongest speckle reaches 3
MIN_FRAME_STRENGTH = 14  # isolated bright echoes in a dark image reach 11
MAX_BACKGROUND_DEVIATION = 2  # grey levels
MIN_BACKGROUND_STRENGTH = 7  # where nothing moves, as in a shadow, there is no speckle to exceed
MIN_AVERAGING_GAIN = 0.35  # averaging frames lowers the threshold as it attenuates speckle, down to this factor
# In the logarithm of the temporal standard deviation, an opaque stroke is strong wherever it lies. A translucent one
# is no stronger than the crest of an interface, or the edge of a shadow, so it counts only where the mean is uniform.
MIN_OPAQUE_STRENGTH = 0.3
MIN_TRANSLUCENT_STRENGTH = 0.2
MAX_UNIFORM_RANGE = 50  # grey levels
DEVIATION_OFFSET = 2  # grey levels; keeps compression noise out of the logarithm
CLIPPING_MARGIN = 12  # a pixel whose mean is within this many grey levels of an extreme may be clipped
DEVIATION_GAIN = 4  # gives the deviation of tissue about the grey levels of a frame
MIN_STATIC_TEXT_PROBABILITY = 0.95  # higher than for a still, since averaging makes static text plainer
MAX_NETWORK_PIXELS = 2**21  # bounds its memory; a larger frame reaches the network only at a reduced size
WEAK_SCORE = 0.65  # a score of 1 is text; so is a score above this that is connected to it

# A block extends beyond the vertical strokes by these fractions of the shorter side, to cover the whole glyphs.
BLOCK_MARGIN_FRACTIONS = (0.05, 0.025)  # columns, rows
MAX_AXIAL_GAP_FRACTION = 0.12  # of the shorter side, between the blocks of text that runs along the beam
MIN_BLOCK_MARGIN = 4  # pixels


class _EdgeMeter:
    """Measures the sharp lateral edges in images that share a tissue mask.

    Attributes:
        shape: The (row, column) shape of the images.
        is_background: The pixels whose pooling window holds no tissue, Boolean, shape (row, column).
    """

    def __init__(self, tissue_mask: Array, line_mask: Array) -> None:
        self.shape = tissue_mask.shape
        tissue_indices = np.flatnonzero(tissue_mask)
        sampling_stride = max(MIN_TISSUE_SAMPLING_STRIDE, len(tissue_indices) // TISSUE_SAMPLE_COUNT | 1)
        self._tissue_indices = tissue_indices[::sampling_stride]
        non_tissue = (~tissue_mask).astype(np.uint8)
        background = cv2.morphologyEx(non_tissue, cv2.MORPH_OPEN, np.ones(MIN_BACKGROUND_SIZE, np.uint8))
        # A hole in the tissue may be the text itself, so only the outer boundary is ignored.
        exterior = _select_border_components(background)
        boundary = cv2.morphologyEx(exterior, cv2.MORPH_GRADIENT, np.ones(BOUNDARY_SIZE, np.uint8))
        self.is_background = cv2.erode(background, np.ones(GLYPH_SIZE[::-1], np.uint8)) > 0
        self._weights = ((boundary == 0) & ~line_mask).astype(np.float32)

    def measure_strength(self, image: Array) -> tuple[Array, float]:
        """Return the edge strength at each pixel of `image`, and that of its tissue.

        The strength is the local RMS of the sharp rising edges that have a falling one nearby. The side of a shadow,
        or of a wide reflector, has none.
        """
        # The large operations are in place, because they run on every frame.
        smoothed = cv2.filter2D(image.astype(np.float32), -1, STROKE_KERNEL)
        gradient: Array = cv2.filter2D(smoothed, -1, GRADIENT_KERNEL, borderType=cv2.BORDER_REPLICATE)
        gradient *= self._weights
        sharpness = cv2.filter2D(smoothed, -1, SHARPNESS_KERNEL, borderType=cv2.BORDER_REPLICATE)
        rising_edges = cv2.min(gradient, sharpness)
        falling_edges = cv2.erode(cv2.max(gradient, sharpness, dst=gradient), STROKE_PAIRING_KERNEL)
        stroke_edges = cv2.min(rising_edges, np.negative(falling_edges, out=falling_edges), dst=rising_edges)
        cv2.threshold(stroke_edges, 0, 0, cv2.THRESH_TOZERO, dst=stroke_edges)
        energy = cv2.blur(np.square(stroke_edges, out=stroke_edges), GLYPH_SIZE)
        strength = np.sqrt(np.abs(energy))  # a running sum may round to just below 0
        return strength, self._estimate_tissue_strength(strength)

    def _estimate_tissue_strength(self, strength: Array) -> float:
        """Return the value of `strength`, shape (row, column), that is typical of the tissue."""
        strengths = strength.take(self._tissue_indices)  # in order of depth
        overall = _select_quantile(strengths, TISSUE_QUANTILE)
        medians = [_select_quantile(band, 0.5) for band in np.array_split(strengths, DEPTH_BAND_COUNT) if band.size]
        return min(max(overall, *medians), MAX_BAND_GAIN * overall)


@dataclass(slots=True)
class _FrameStatistics:
    """Sums over frames, each of shape (row, column), and the largest edge strength of their tissue."""

    frame_count: int
    level_sum: Array
    squared_level_sum: Array
    strength_sum: Array
    tissue_strength: float = 0

    @classmethod
    def create_empty(cls, shape: tuple[int, ...]) -> Self:
        """Return the statistics of no frames."""
        return cls(0, np.zeros(shape), np.zeros(shape), np.zeros(shape))

    def add_frame(self, frame: Array, strength: Array, tissue_strength: float) -> None:
        """Include one frame, with the result of `_EdgeMeter.measure_strength` for it."""
        self.frame_count += 1
        cv2.accumulate(frame, self.level_sum)
        cv2.accumulateSquare(frame, self.squared_level_sum)
        cv2.accumulate(strength, self.strength_sum)
        self.tissue_strength = max(self.tissue_strength, tissue_strength)

    def compute_moments(self) -> tuple[Array, Array]:
        """Return each pixel's temporal mean and standard deviation, as float32."""
        mean_level = self.level_sum / self.frame_count
        variance = self.squared_level_sum / self.frame_count - mean_level**2
        return mean_level.astype(np.float32), np.sqrt(variance.clip(0), dtype=np.float32)

    def add_statistics(self, other: Self) -> None:
        """Include all the frames of `other`."""
        self.frame_count += other.frame_count
        self.level_sum += other.level_sum
        self.squared_level_sum += other.squared_level_sum
        self.strength_sum += other.strength_sum
        self.tissue_strength = max(self.tissue_strength, other.tissue_strength)


def remove_text(
    frames: Sequence[Array], outline: Array, tissue_mask: Array, probe_side: str = "top"
) -> Iterator[Array]:
    """Return an iterator over copies of `frames` that are 0 outside `outline`, and in a block over any text.

    Args:
        frames: Grey levels, uint8, each of shape (row, column), with the beam along the columns.
        outline: The pixels of the ultrasound image, Boolean, shape (row, column).
        tissue_mask: The pixels that show moving tissue, Boolean, shape (row, column).
        probe_side: The side of the screen that was turned to the top. After left or right, text runs along the beam.
    """
    if not tissue_mask.any():
        return (np.zeros_like(frame) for frame in frames)
    text_masks = _find_text_masks(frames, tissue_mask, is_text_axial=probe_side in ("left", "right"))
    return (frame * (outline & ~text_masks[index // GROUP_FRAME_COUNT]) for index, frame in enumerate(frames))


def find_frame_text(frame: Array) -> Array:
    """Return blocks over the high-contrast text in one frame with the beam along its columns, as a Boolean mask."""
    is_text = np.zeros(frame.shape, bool)
    for reduction in _list_reductions(frame.shape):
        image = cv2.resize(frame, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
        meter = _EdgeMeter(np.ones(image.shape, bool), np.zeros(image.shape, bool))
        strength, tissue_strength = meter.measure_strength(image)
        is_text |= _cover_with_blocks(strength / _compute_frame_threshold(tissue_strength), frame.shape)
    return is_text


def convert_deviation_to_grey(deviation: Array) -> Array:
    """Return a temporal standard deviation as an image for `find_text_lines`, in which static text is dark."""
    return np.asarray(DEVIATION_GAIN * deviation).clip(0, MAX_GREY_LEVEL)


def _list_reductions(shape: tuple[int, ...]) -> list[int]:
    """Return the factors by which frames of `shape` are reduced to be searched."""
    return [2**level for level in range(max(1, (min(shape) // MIN_PYRAMID_SIDE).bit_length()))]


def _find_text_masks(frames: Sequence[Array], tissue_mask: Array, is_text_axial: bool) -> Array:
    """Return the blocks that cover text in each group of frames: Boolean, shape (group, row, column)."""
    shorter_side = min(tissue_mask.shape)
    reductions = _list_reductions(tissue_mask.shape)
    # Small text that runs along the beam could be taken for a line.
    line_mask = np.zeros_like(tissue_mask) if is_text_axial else _find_long_lines(frames)
    level_masks = [_search_level(frames, tissue_mask, line_mask, reduction) for reduction in reductions]
    group_masks = np.any(level_masks, axis=0)
    if is_text_axial:  # The stems of large glyphs then lie across the beam, and extend beyond the blocks.
        gap_side = round(MAX_AXIAL_GAP_FRACTION * shorter_side) | 1
        gap_kernel = np.ones((gap_side, gap_side), np.uint8)
        group_masks = np.array([cv2.dilate(mask.astype(np.uint8), gap_kernel) > 0 for mask in group_masks])
    masks = group_masks.copy()
    masks[1:] |= group_masks[:-1]
    masks[:-1] |= group_masks[1:]
    return masks


def _search_level(frames: Sequence[Array], tissue_mask: Array, line_mask: Array, reduction: int) -> Array:
    """Return the result of `_find_text_masks` for each group alone, from frames that are `reduction` times smaller."""
    row_count, column_count = tissue_mask.shape
    size = (column_count // reduction, row_count // reduction)
    reduce_image = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA)
    reduced_tissue_mask = reduce_image(tissue_mask.astype(np.float32)) > 0
    reduced_line_mask = reduce_image(line_mask.astype(np.float32)) > 0
    meter = _EdgeMeter(reduced_tissue_mask, reduced_line_mask)

    def search_group(group: Sequence[Array]) -> tuple[Array, _FrameStatistics]:
        frame_scores, statistics = _score_frames(map(reduce_image, group), meter)
        scores = np.maximum(frame_scores / _compute_speckle_gain(statistics), _score_statistics(statistics, meter))
        return _cover_with_blocks(scores, tissue_mask.shape), statistics

    sweep_statistics = _FrameStatistics.create_empty(meter.shape)
    masks = []
    for mask, statistics in iterate_parallel(search_group, batched(frames, GROUP_FRAME_COUNT, strict=False)):
        masks.append(mask)
        sweep_statistics.add_statistics(statistics)
    masks_by_group = np.array(masks) | _cover_with_blocks(_score_statistics(sweep_statistics, meter), tissue_mask.shape)
    if reduced_tissue_mask.size <= MAX_NETWORK_PIXELS:
        masks_by_group |= _find_faint_text(sweep_statistics, tissue_mask.shape)
    return masks_by_group


def _find_faint_text(statistics: _FrameStatistics, shape: tuple[int, ...]) -> Array:
    """Return a Boolean mask of `shape` over the lines of static text that the network finds."""
    mean_level, deviation = statistics.compute_moments()
    find_lines = partial(find_text_lines, min_peak_probability=MIN_STATIC_TEXT_PROBABILITY)
    is_text = np.logical_or(*parallel_map(find_lines, (mean_level, convert_deviation_to_grey(deviation))))
    return cv2.resize(is_text.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST) > 0


def _score_frames(frames: Iterator[Array], meter: _EdgeMeter) -> tuple[Array, _FrameStatistics]:
    """Return each pixel's highest score in any one of `frames`, and their statistics."""
    statistics = _FrameStatistics.create_empty(meter.shape)
    scores = np.zeros(meter.shape, np.float32)
    for frame in frames:
        strength, tissue_strength = meter.measure_strength(frame)
        np.maximum(scores, strength / _compute_frame_threshold(tissue_strength), out=scores)
        statistics.add_frame(frame, strength, tissue_strength)
    return scores, statistics


def _score_statistics(statistics: _FrameStatistics, meter: _EdgeMeter) -> Array:
    """Return each pixel's score for text that persists over the frames of `statistics`."""
    mean_level, deviation = statistics.compute_moments()
    static_strength, tissue_strength = meter.measure_strength(mean_level)
    # The gain is near 1 if the probe pauses, because the mean then holds the same speckle as each frame.
    gain = max(tissue_strength / (statistics.tissue_strength + 1e-6), MIN_AVERAGING_GAIN)
    frame_threshold = _compute_frame_threshold(statistics.tissue_strength)
    changing_scores = statistics.strength_sum / (statistics.frame_count * np.sqrt(gain) * frame_threshold)

    is_still = meter.is_background & (cv2.blur(deviation, GLYPH_SIZE) < MAX_BACKGROUND_DEVIATION)
    static_threshold = np.minimum(gain * frame_threshold, np.where(is_still, MIN_BACKGROUND_STRENGTH, np.inf))
    static_scores = static_strength / static_threshold
    scores = np.maximum(static_scores, changing_scores) / _compute_speckle_gain(statistics)
    return np.asarray(np.maximum(scores, _score_deviation(deviation, mean_level, meter)))


def _score_deviation(deviation: Array, mean_level: Array, meter: _EdgeMeter) -> Array:
    """Return each pixel's score for strokes that vary less than their neighbours, unless they may be saturated."""
    strength, tissue_strength = meter.measure_strength(np.log(deviation + DEVIATION_OFFSET))
    kernel = np.ones(GLYPH_SIZE[::-1], np.uint8)
    local_min = cv2.erode(mean_level, kernel)
    local_max = cv2.dilate(mean_level, kernel)
    is_uniform = (local_min > mean_level.min() + CLIPPING_MARGIN) & (local_max - local_min < MAX_UNIFORM_RANGE)
    min_strength = np.where(is_uniform, MIN_TRANSLUCENT_STRENGTH, MIN_OPAQUE_STRENGTH)
    scores = strength / np.maximum(min_strength, MIN_STRENGTH_RATIO * tissue_strength)
    return np.where(local_max < mean_level.max() - CLIPPING_MARGIN, scores, 0)


def _select_border_components(mask: Array) -> Array:
    """Return the connected components of the uint8 `mask` that touch the border of the image."""
    _, labels = cv2.connectedComponents(np.pad(mask, 1, constant_values=1), connectivity=4)
    return np.asarray(labels[1:-1, 1:-1] == labels[0, 0], np.uint8)


def _select_quantile(values: Array, quantile: float) -> float:
    rank = int(quantile * len(values))
    return float(np.partition(values, rank)[rank])  # several times faster than np.quantile


def _compute_speckle_gain(statistics: _FrameStatistics) -> Array:
    """Return the factor by which bright, fine speckle, as in the near field of a sector, raises each threshold."""
    mean_strength = cv2.blur(statistics.strength_sum.astype(np.float32) / statistics.frame_count, GLYPH_SIZE)
    patch_strength = cv2.morphologyEx(mean_strength, cv2.MORPH_OPEN, np.ones(SPECKLE_PATCH_SIZE, np.uint8))
    gain = MIN_PATCH_STRENGTH_RATIO * patch_strength / _compute_frame_threshold(statistics.tissue_strength)
    return np.asarray(gain.clip(1, MAX_BAND_GAIN))


def _find_long_lines(frames: Sequence[Array]) -> Array:
    """Return the pixels of the static lines that are not text: Boolean, shape (row, column)."""
    static_level = np.minimum.reduce([frames[0], frames[len(frames) // 2], frames[-1]])
    contrast = cv2.morphologyEx(static_level, cv2.MORPH_TOPHAT, np.ones((1, MAX_LINE_WIDTH + 1), np.uint8))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats((contrast > MIN_LINE_CONTRAST).astype(np.uint8))
    is_long = statistics[:, cv2.CC_STAT_HEIGHT] > MIN_LINE_LENGTH_FRACTION * len(contrast)
    is_long[0] = False  # label 0 is the background
    return cv2.dilate(is_long[np.asarray(labels, np.int32)].astype(np.uint8), np.ones(BOUNDARY_SIZE, np.uint8)) > 0


def _compute_frame_threshold(tissue_strength: float) -> float:
    return max(MIN_FRAME_STRENGTH, MIN_STRENGTH_RATIO * tissue_strength)


def _cover_with_blocks(scores: Array, shape: tuple[int, ...]) -> Array:
    """Return a Boolean mask of `shape` with solid blocks over the text, whose own outline would still be legible."""
    if scores.max() < 1:
        return np.zeros(shape, bool)
    row_count, column_count = shape
    margins = [max(MIN_BLOCK_MARGIN, round(fraction * min(shape))) for fraction in BLOCK_MARGIN_FRACTIONS]
    column_margin, row_margin = margins
    scores = cv2.resize(scores, (column_count, row_count), interpolation=cv2.INTER_NEAREST)
    kernel = np.ones((2 * row_margin + 1, 2 * column_margin + 1), np.uint8)
    _, labels = cv2.connectedComponents(cv2.dilate((scores > WEAK_SCORE).astype(np.uint8), kernel))
    return np.isin(labels, np.unique(labels[scores >= 1]))
