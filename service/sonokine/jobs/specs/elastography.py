"""The jobs that take RF frames."""

from typing import TYPE_CHECKING

from sonokine.core.formats import STRAIN_FORMATS, TRACK_FORMATS
from sonokine.core.parameters.strain import ModulusOptions, RfOptions, SequenceOptions, StrainOptions, TrackOptions
from sonokine.core.timing import time_stage
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine.jobs.spec import FileInput, JobExample, JobSpec

if TYPE_CHECKING:
    from sonokine.core.uploads import Files
    from sonokine.inference.session import Model
    from sonokine.jobs.results.modulus import ModulusResult
    from sonokine.jobs.results.strain import StrainResult
    from sonokine.jobs.results.track import TrackResult

PLOTTED_MAP_SIDE = 320  # about the size of a panel in the plot of a cine; 256 frames then stay within the size limit
MIN_MAP_SIDE = 2


def _request_plotted_maps[OptionsT: RfOptions](options: OptionsT, output_format: str) -> OptionsT:
    """For an image, request the maps that it shows and no others."""
    if output_format not in ("png", "mp4"):
        return options
    maps = (*(options.maps or ("axial_strain",)), "confidence")
    return options.model_copy(update={"maps": maps, "bmode": True, "backward": False})


def _request_tracked_maps(options: TrackOptions, output_format: str) -> TrackOptions:
    """Request no more maps, and no larger ones, than `output_format` shows."""
    if output_format == "csv":
        return options.model_copy(update={"bmode": False, "scan_convert": False, "max_map_side": MIN_MAP_SIDE})
    if output_format not in ("png", "mp4"):
        return options
    map_name = options.maps[0] if options.maps and "axial_strain" not in options.maps else "axial_strain"
    options = options.model_copy(update={"maps": (map_name,), "max_map_side": options.max_map_side or PLOTTED_MAP_SIDE})
    return _request_plotted_maps(options, output_format)


def _run_strain(files: Files, options: StrainOptions, model: Model) -> StrainResult:
    from sonokine.elastography.pipeline import compute_strain
    from sonokine.io.readers.rf import read_pair
    from sonokine.jobs.results.strain import StrainResult

    with time_stage("decode"):
        frames = read_pair(files, options)
    strain_maps = compute_strain(frames, options, model)
    return StrainResult(strain_maps.maps, strain_maps.summary)


def _run_sequence(files: Files, options: SequenceOptions, model: Model) -> StrainResult:
    from sonokine.elastography.sequence import compute_sequence_strain
    from sonokine.io.readers.rf import read_sequence
    from sonokine.jobs.results.strain import StrainResult

    with time_stage("decode"):
        frames = read_sequence(files["frames"], options)
    strain_maps = compute_sequence_strain(frames, options, model)
    return StrainResult(strain_maps.maps, strain_maps.summary)


def _run_track(files: Files, options: TrackOptions, model: Model) -> TrackResult:
    from sonokine.elastography.tracking import compute_track
    from sonokine.io.readers.rf import read_sequence
    from sonokine.jobs.results.track import TrackResult

    with time_stage("decode"):
        frames = read_sequence(files.pop("frames"), options)  # frees the upload
    track = compute_track(frames, options, model)
    return TrackResult(track.maps, track.summary)


def _run_modulus(files: Files, options: ModulusOptions, model: Model) -> ModulusResult:
    from sonokine.elastography.modulus.pipeline import compute_modulus
    from sonokine.io.readers.rf import read_pair
    from sonokine.jobs.results.modulus import ModulusResult

    with time_stage("decode"):
        frames = read_pair(files, options)
    modulus_maps = compute_modulus(frames, options, model)
    return ModulusResult(modulus_maps.maps, modulus_maps.summary)


STRAIN = JobSpec(
    name="strain",
    route="/v1/strain",
    summary="Displacement and strain between two RF frames",
    reply_description="Float32 maps of the frame's shape: axial_displacement_samples, lateral_displacement_lines, "
    "axial_strain, lateral_strain and confidence; shear_strain, depth_mm and lateral_mm with known geometry; and "
    "summary",
    input_help="PRE and POST, or one file of frames. For a batch: two directories with the same file names, or a "
    "directory of such files",
    recording_input=FileInput("frames", "Or one file of several frames, or one file for each frame", accepts_many=True),
    pair_inputs=(
        FileInput("pre", "The first RF or IQ frame", accepts_many=True),  # a header and its data file
        FileInput("post", "The second frame", accepts_many=True),
    ),
    options=StrainOptions,
    formats=STRAIN_FORMATS,
    model_task="strain",
    run=_run_strain,
    adapt_options=_request_plotted_maps,
    example=JobExample({"pre": EXAMPLE_DIRECTORY / "pre.npy", "post": EXAMPLE_DIRECTORY / "post.npy"}),
)
SEQUENCE = JobSpec(
    name="sequence",
    route="/v1/strain/sequence",
    summary="Strain accumulated over the best compression in a sequence",
    reply_description="The maps of /v1/strain, at the compression's first frame. The summary adds frame_range, "
    "motion_above_noise and steps",
    input_help="A file of frames. For a batch: a directory of such files",
    recording_input=FileInput("frames", "One file of RF or IQ frames, or one file for each frame", accepts_many=True),
    options=SequenceOptions,
    formats=STRAIN_FORMATS,
    model_task="strain",
    run=_run_sequence,
    adapt_options=_request_plotted_maps,
)
TRACK = JobSpec(
    name="track",
    route="/v1/strain/track",
    summary="Displacement and strain over time, as maps for every frame and curves for regions",
    reply_description="The maps of /v1/strain with a leading frame axis: totals from reference_frame, at its "
    "positions. summary.curves holds each region's means for each frame",
    input_help=SEQUENCE.input_help,
    recording_input=SEQUENCE.recording_input,
    options=TrackOptions,
    formats=TRACK_FORMATS,
    model_task="strain",
    run=_run_track,
    adapt_options=_request_tracked_maps,
)
MODULUS = JobSpec(
    name="modulus",
    route="/v1/modulus",
    summary="Relative Young's modulus from two RF frames of a compression",
    reply_description="Float32 maps of the frame's shape: relative_modulus and confidence; modulus_kpa with "
    "background_kpa; the coordinate axes; and summary, whose assumptions describe the mechanical model",
    input_help=STRAIN.input_help,
    recording_input=STRAIN.recording_input,
    pair_inputs=STRAIN.pair_inputs,
    options=ModulusOptions,
    formats=STRAIN_FORMATS,
    model_task="strain",
    run=_run_modulus,
    adapt_options=_request_plotted_maps,
)
