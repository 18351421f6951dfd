"""The jobs that take a B-mode sweep."""

from typing import TYPE_CHECKING

from sonokine.core.errors import InvalidInputError
from sonokine.core.formats import PROFILE_FORMATS, TRAJECTORY_FORMATS, VOLUME_FORMATS
from sonokine.core.parameters.sweep import AnglesOptions, CalibrateOptions, SweepOptions, VolumeOptions
from sonokine.core.timing import time_stage
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine.jobs.spec import FileInput, JobExample, JobSpec

if TYPE_CHECKING:
    from sonokine.core.sweep_inputs import SweepInputs
    from sonokine.core.uploads import Files
    from sonokine.inference.session import Model
    from sonokine.jobs.results.angles import AnglesResult
    from sonokine.jobs.results.profile import ProfileResult
    from sonokine.jobs.results.volume import VolumeResult

SWEEP_INPUT = FileInput("sweep", "A cine, a video, an array or a zip; or, repeated, single images", accepts_many=True)
PROFILE_INPUT = FileInput("profile", "The probe's profile, from calibration", accepts_text=True)
POSES_INPUT = FileInput("poses", "A tracker's 4×4 matrices, one for each frame", accepts_text=True)
IMAGE_TO_PROBE_INPUT = FileInput(
    "image_to_probe", "The probe's calibration: a 4×4 matrix, or a PLUS configuration", accepts_text=True
)
IMU_INPUT = FileInput("imu", "A gyroscope on the probe: the CSV that a phone app exports", accepts_text=True)
SWEEP_INPUT_HELP = (
    "A cine, or its single images, or their directory. For a batch: a directory of cines, or of directories of images"
)


def decode_sweep_inputs(files: Files, options: SweepOptions) -> SweepInputs:
    """Decode `files`, and empty it so that a long cine and its upload are not both held."""
    from sonokine.core.sweep_inputs import SweepInputs
    from sonokine.io.readers.imu import read_imu
    from sonokine.io.readers.poses import read_tracking_files
    from sonokine.io.readers.sweep import read_sweep
    from sonokine.jobs.results.profile import ProfileResult

    with time_stage("decode"):
        profile = ProfileResult.decode(bytes(files["profile"][0].data)) if "profile" in files else None
        poses, image_to_probe = read_tracking_files(files)
        imu = read_imu(files["imu"][0]) if "imu" in files else None
        sweep = read_sweep(files["sweep"], options, poses)
        files.clear()
    return SweepInputs(sweep, profile, image_to_probe, imu)


def _run_angles(files: Files, options: AnglesOptions, model: Model) -> AnglesResult:
    from sonokine.freehand.pipeline import compute_trajectory
    from sonokine.jobs.results.angles import AnglesResult

    inputs = decode_sweep_inputs(files, options)
    trajectory, scan = compute_trajectory(inputs.sweep, options, inputs.profile, model, inputs.imu)
    return AnglesResult(**vars(trajectory), load_frames=scan.mask_frames)


def _run_calibrate(files: Files, options: CalibrateOptions, model: Model) -> ProfileResult:
    from sonokine.freehand.pipeline import calibrate_probe
    from sonokine.freehand.reference_calibration import calibrate_from_gyroscope, calibrate_from_tracker
    from sonokine.jobs.results.profile import ProfileResult

    references: list[str] = [name for name in ("imu", "poses") if name in files]
    references += [name for name in ("extent_deg", "extent_mm") if getattr(options, name)]
    if len(references) > 1:
        raise InvalidInputError(
            f"{' and '.join(references)} each set the sweep's extent. Give one of them.", code="conflicting_options"
        )
    inputs = decode_sweep_inputs(files, options)
    if inputs.imu is not None:
        profile = calibrate_from_gyroscope(inputs.sweep, inputs.imu, options, model)
    elif inputs.sweep.poses is not None and not options.extent_deg and not options.extent_mm:
        profile = calibrate_from_tracker(inputs.sweep, inputs.sweep.poses, inputs.image_to_probe, options, model)
    else:
        profile = calibrate_probe(inputs.sweep, options, model)
    return ProfileResult(**profile.model_dump())


def _run_volume(files: Files, options: VolumeOptions, model: Model) -> VolumeResult:
    from sonokine.freehand.volume import reconstruct_volume
    from sonokine.jobs.results.volume import VolumeResult

    voxels, summary = reconstruct_volume(decode_sweep_inputs(files, options), options, model)
    return VolumeResult(**vars(voxels), summary=summary)


ANGLES = JobSpec(
    name="angles",
    route="/v1/angles",
    summary="Each frame's angle and pose in a sweep",
    reply_description="frames, step_deg, angle_deg, travel_mm, poses, confidence, time_s, extent_deg, "
    "extent_interval_deg, travel_interval_mm, reversal_frames, contact, imu_offset_s, imu_to_image, "
    "calibrated, crop, pixel_mm, region_mm, warnings, warning_codes and model",
    input_help=SWEEP_INPUT_HELP,
    recording_input=SWEEP_INPUT,
    auxiliary_inputs=(PROFILE_INPUT, IMU_INPUT),
    options=AnglesOptions,
    formats=TRAJECTORY_FORMATS,
    model_task="angles",
    run=_run_angles,
    example=JobExample({"sweep": EXAMPLE_DIRECTORY / "sweep.npz"}, {"frame_range": (0, 15)}),
)
CALIBRATE = JobSpec(
    name="calibrate",
    route="/v1/calibrate",
    summary="A probe's profile, from a sweep of known extent, a gyroscope or a tracker",
    reply_description="The profile: the decorrelation distance at each depth. Keep it, and send it as `profile`",
    input_help=SWEEP_INPUT_HELP,
    download_name="profile",
    recording_input=SWEEP_INPUT,
    auxiliary_inputs=(IMU_INPUT, POSES_INPUT, IMAGE_TO_PROBE_INPUT),
    options=CalibrateOptions,
    formats=PROFILE_FORMATS,
    model_task="angles",
    run=_run_calibrate,
)
VOLUME = JobSpec(
    name="volume",
    route="/v1/volume",
    summary="A 3D volume from a sweep",
    reply_description="An 8-bit volume with cubic voxels, or an image of its three middle planes",
    input_help=SWEEP_INPUT_HELP,
    recording_input=SWEEP_INPUT,
    auxiliary_inputs=(PROFILE_INPUT, IMU_INPUT, POSES_INPUT, IMAGE_TO_PROBE_INPUT),
    options=VolumeOptions,
    formats=VOLUME_FORMATS,
    model_task="angles",
    run=_run_volume,
)
