"""The decoded files of a sweep job."""

from dataclasses import dataclass

from sonokine.core.arrays import Array
from sonokine.core.imu import ImuRecording
from sonokine.core.profile import Profile
from sonokine.core.sweep import Sweep


@dataclass(frozen=True, slots=True)
class SweepInputs:
    """A sweep, and what a request offers for placing its frames.

    Attributes:
        sweep: The frames, with a tracker's poses if there are any.
        profile: The probe's profile; only for a sweep without poses.
        image_to_probe: The tracker's spatial calibration, shape (4, 4); only for a sweep with poses.
        imu: The recording of a gyroscope on the probe; only for a sweep without poses.
    """

    sweep: Sweep
    profile: Profile | None
    image_to_probe: Array | None
    imu: ImuRecording | None
