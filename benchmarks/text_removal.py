"""Measure the removal of burned-in text from sweeps and from hip stills: `python benchmarks/text_removal.py [STILLS]`.

STILLS is a directory of real stills without text, which replace the simulated ones. No font here was trained on.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import inputs  # noqa: F401

from sonokine.freehand.preprocessing import remove_region_text
from sonokine.freehand.region_detection import find_region
from sonokine.hip_dysplasia.text_detection import find_text_blocks
from sonokine_training.simulation.hip_examination import simulate_hip_still
from sonokine_training.simulation.scenarios import sample_probe_sweeps, sample_scenario

TEST_SEED = 2**32 + 100
SWEEP_COUNT = 20
STILL_COUNT = 22
FRAME_COUNT = 24
HEAD_DIAMETER_FRACTION = 0.34  # of a still's side
NAMES = ("DOE^JANE 2026", "Smith, Oliver", "ID 0048213", "Nguyen 03/11/26")
STYLES = {"black": (0, 1), "grey 50": (50, 1), "grey 90": (90, 1), "grey 140": (140, 1), "white": (255, 1)}
STYLES["translucent"] = (255, 0.2)  # grey level, opacity
FONT_SIZE_RANGE_PX = (10, 28)
MIN_VISIBLE_CHANGE = 10  # grey levels
MAX_KEPT_FRACTION = 0.1  # of a name's stroke pixels


def draw_name(rng, frames, style):
    """Return `frames` with a name, in JPEG a third of the time; and the pixels of its strokes that are visible."""
    level, opacity = STYLES[style]
    canvas = Image.new("L", frames.shape[:0:-1])
    font = ImageFont.load_default(rng.uniform(*FONT_SIZE_RANGE_PX))
    ImageDraw.Draw(canvas).text(tuple(rng.uniform(0.3, 0.7, 2) * canvas.size), rng.choice(NAMES), 255, font, "mm")
    coverage = np.asarray(canvas) / 255
    marked = (frames + opacity * coverage * (level - frames.astype(float))).round().astype(np.uint8)
    is_visible = np.abs(marked - frames.astype(float)).mean(0) >= MIN_VISIBLE_CHANGE
    if rng.random() < 1 / 3:
        marked = np.stack([cv2.imdecode(cv2.imencode(".jpg", frame, [1, 85])[1], 0) for frame in marked])
    return marked, coverage > 0.5, is_visible


def find_sweep_blocks(frames, probe_side):
    """Return the pixels that are black in every output frame."""
    region = find_region(frames)
    is_black = np.ones(frames.shape[1:], bool)
    output = list(remove_region_text(list(region.crop_images(frames)), region, probe_side))
    region.crop_images(is_black)[:] = ~np.any(output, axis=0)
    return is_black


def find_still_blocks(frames, probe_side):
    """Return the pixels that are covered in the only one of `frames`."""
    [image] = frames
    return find_text_blocks(image, np.zeros(image.shape, bool), HEAD_DIAMETER_FRACTION * len(image), probe_side)


def measure_removal(title, recordings, find_blocks):
    """Print how many names of each style stay, and how much of each recording is lost when it has no text."""
    rng = np.random.default_rng(TEST_SEED)
    leak_counts = dict.fromkeys(STYLES, 0)
    lost_fractions = []
    for index, recording in enumerate(recordings):
        probe_side, quarter_turns = ("left", 1) if index % 4 == 3 else ("top", 0)
        frames = np.ascontiguousarray(np.rot90(recording, quarter_turns, (1, 2)))
        lost_fractions.append(find_blocks(frames, probe_side)[frames.mean(0) > MIN_VISIBLE_CHANGE].mean())
        for style in STYLES:
            marked, is_stroke, is_visible = draw_name(rng, frames, style)
            leak_counts[style] += int(
                (is_visible & ~find_blocks(marked, probe_side))[is_stroke].mean() > MAX_KEPT_FRACTION
            )
    print(f"{title}: {sum(leak_counts.values())} of {len(STYLES) * len(recordings)} names stay: {leak_counts}")
    print(f"  Without text, the mean loss is {np.mean(lost_fractions):.1%}, and the largest {max(lost_fractions):.1%}.")


def main():
    """Measure stills at two sizes, and then sweeps."""
    if sys.argv[1:]:
        stills = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(Path(sys.argv[1]).iterdir())]
    else:
        stills = [simulate_hip_still(TEST_SEED, index).image for index in range(STILL_COUNT)]
    stills += [cv2.resize(still, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) for still in stills]
    measure_removal("Stills", [still[None] for still in stills], find_still_blocks)
    probes = (sample_probe_sweeps(TEST_SEED, index, sample_scenario(TEST_SEED, index)) for index in range(SWEEP_COUNT))
    measure_removal("Sweeps", [calibration.frames[:FRAME_COUNT] for calibration, _ in probes], find_sweep_blocks)


if __name__ == "__main__":
    main()
