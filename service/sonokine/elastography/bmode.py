"""The B-mode image of an RF frame."""

import math

import cv2
import numpy as np

from sonokine.core.arrays import Float32
from sonokine.core.results import BMODE_RANGE_DB
from sonokine.elastography.backends import copy_to_host
from sonokine.elastography.demodulation import BandSpectrum

BMODE_MAP_NAME = "bmode_db"
DENSITY = 2  # rows per step of the grid
REFERENCE_QUANTILE = 0.999  # the envelope at this quantile is 0 dB
REFERENCE_STRIDE = 4
DB_PER_NEPER = 20 / math.log(10)


def compute_bmode_db(band: BandSpectrum) -> Float32:
    """Return each line's level, from -BMODE_RANGE_DB to 0, at DENSITY rows per step of the band's grid."""
    envelope = copy_to_host(band.compute_line_envelopes(DENSITY))
    reference_level = np.quantile(envelope[::REFERENCE_STRIDE, ::REFERENCE_STRIDE], REFERENCE_QUANTILE) + 1e-30
    # Each step is in place: allocating an array of this size costs as much as its logarithm.
    envelope /= reference_level
    level_db = envelope.clip(10 ** (-BMODE_RANGE_DB / 20), 1, out=envelope)
    cv2.log(level_db, level_db)  # five times as fast as NumPy's
    level_db *= DB_PER_NEPER
    return level_db.clip(-BMODE_RANGE_DB, 0, out=level_db)
