"""A decoded gyroscope recording."""

from dataclasses import dataclass

from sonokine.core.arrays import Array


@dataclass(frozen=True, slots=True)
class ImuRecording:
    """The angular velocity of a sensor that is fixed to the probe.

    Attributes:
        time_s: The sensor's clock, strictly ascending, shape (sample,).
        rate_rad_s: Angular velocity about the sensor's own right-handed axes, shape (sample, 3).
    """

    time_s: Array
    rate_rad_s: Array
