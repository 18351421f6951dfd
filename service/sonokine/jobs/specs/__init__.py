"""The table of jobs. A job that is listed here gets a route and a command."""

from sonokine.jobs.spec import AnyJobSpec
from sonokine.jobs.specs.elastography import MODULUS, SEQUENCE, STRAIN, TRACK
from sonokine.jobs.specs.freehand import ANGLES, CALIBRATE, VOLUME
from sonokine.jobs.specs.hip import HIP

_SPECS: tuple[AnyJobSpec, ...] = (STRAIN, SEQUENCE, TRACK, MODULUS, ANGLES, CALIBRATE, VOLUME, HIP)
JOBS = {job.name: job for job in _SPECS}
