"""Physical constants and unit conversions that the simulators share."""

import math

import numpy as np

from sonokine.core.arrays import Array

SOUND_SPEED_MM_PER_US = 1.54  # in soft tissue
FWHM_PER_SIGMA = 2.355  # a Gaussian's full width at half maximum, in standard deviations
REFERENCE_DEPTH_MM = 40  # B-mode lengths are given for this image depth, and scaled in proportion for others


def convert_db_to_amplitude(level_db: Array | float) -> Array:
    """Return the amplitude ratio of `level_db`: 20 dB is a ratio of 10."""
    return np.exp(np.asarray(level_db) * (math.log(10) / 20))
