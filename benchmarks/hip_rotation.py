"""Check that alpha follows a flatter roof in real tissue: `python benchmarks/hip_rotation.py STILLS`.

STILLS is a directory of upright stills. In each one that shows the standard plane, the joint is rotated about the bony
rim while the iliac wing stays fixed, so alpha must fall by the angle of that rotation. The head rises with the roof, as
in dysplasia.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import inputs  # noqa: F401

import sonokine
from measurement import print_table

ROTATIONS_DEG = (-10, 10, 20, 28)
# Polar angles about the rim, from the baseline's caudal direction towards depth. The joint lies between the two that
# rotate, and the tissue between those and the fixed ones is stretched.
SOURCE_ANGLES_DEG = np.array([-180, -165, -75, 90, 150, 180])
IS_ROTATED = np.array([0, 0, 1, 1, 0, 0])


def rotate_joint(image, lines, rotation_deg):
    """Return `image` with its joint rotated towards the probe. `lines` are those of its result."""
    start, end = np.array(lines["baseline"])
    roof_start, roof_end = np.array(lines["bony_roof"])
    fraction, _ = np.linalg.solve(np.column_stack([end - start, roof_start - roof_end]), roof_start - start)
    rim = complex(*start + fraction * (end - start))
    caudal = complex(*end - start) * np.sign(end[0] - start[0])
    rows, columns = np.indices(image.shape)
    offsets = (columns + 1j * rows - rim) / caudal
    output_angles_deg = SOURCE_ANGLES_DEG - rotation_deg * IS_ROTATED
    angles_deg = np.interp(np.angle(offsets, deg=True), output_angles_deg, SOURCE_ANGLES_DEG)
    sources = (rim + caudal * np.abs(offsets) * np.exp(1j * np.radians(angles_deg))).astype(np.complex64)
    return cv2.remap(image, sources.real, sources.imag, cv2.INTER_LINEAR)


def main():
    """Print the fall in alpha for each rotation."""
    changes_deg = defaultdict(list)
    for path in sorted(Path(sys.argv[1]).glob("*.png")):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        original = sonokine.hip(image, image=False)
        if not original.standard_plane:
            continue
        for rotation_deg in ROTATIONS_DEG:
            alpha_deg = sonokine.hip(rotate_joint(image, original.lines, rotation_deg), image=False).alpha_deg
            changes_deg[rotation_deg].append(np.nan if alpha_deg is None else original.alpha_deg - alpha_deg)
    rows = (
        [
            angle,
            f"{np.isfinite(values).sum()} of {len(values)}",
            f"{np.nanmean(values):.1f}",
            f"{np.nanstd(values):.1f}",
        ]
        for angle, values in changes_deg.items()
    )
    print_table(["Rotation (°)", "Measured", "Mean fall in alpha (°)", "SD (°)"], rows)


if __name__ == "__main__":
    main()
