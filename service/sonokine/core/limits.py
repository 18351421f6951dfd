"""The documented limits on input. The largest input within them runs in 2 GB."""

from sonokine.core.errors import TooLargeError
from sonokine.core.timing import declare_large_job

MIB = 2**20
MAX_UPLOAD_BYTES = 512 * MIB
MAX_DECODED_BYTES = 512 * MIB
MAX_FILE_COUNT = 4000
MAX_TEXT_FIELD_COUNT = 100
MAX_OPTIONS_BYTES = MIB  # all of a request's options together
MAX_TEXT_INPUT_BYTES = 16 * MIB  # a file's content sent as a text field; 4,000 poses at full precision are 1.6 MB
MIN_RF_SHAPE = (128, 16)  # samples, lines
MAX_RF_SHAPE = (8192, 1024)
MAX_MPWC_SAMPLES = 1_200_000  # per frame; MPWC-Net++ holds hundreds of channels at half resolution
MAX_SEQUENCE_FRAMES = 256
MAX_SWEEP_FRAMES = 4000
MAX_IMAGE_SIDE = 4096
MAX_VOXEL_COUNT = 50_000_000
# Beyond either of these, a job takes about a second or more, and a server schedules it as a large one.
MAX_SMALL_JOB_BYTES = 64 * MIB  # once decoded
MAX_SMALL_VOXEL_COUNT = 16_000_000


def check_upload_size(name: str, byte_count: int) -> None:
    """Refuse a file or request body, called `name` in the error, that exceeds MAX_UPLOAD_BYTES."""
    if byte_count > MAX_UPLOAD_BYTES:
        raise TooLargeError(
            f"{name} is over the limit of {MAX_UPLOAD_BYTES // MIB} MiB. Send fewer frames, or compress them.",
            code="upload_too_large",
        )


def check_decoded_size(name: str, byte_count: int) -> None:
    """Refuse the file `name` if its header declares more than MAX_DECODED_BYTES. Call this before allocating."""
    if byte_count > MAX_DECODED_BYTES:
        raise TooLargeError(
            f"{name} would take {byte_count // MIB} MiB or more once decoded, and the limit is "
            f"{MAX_DECODED_BYTES // MIB} MiB. Send fewer or smaller frames.",
            code="decoded_size_too_large",
        )
    if byte_count > MAX_SMALL_JOB_BYTES:
        declare_large_job()
