"""The job that measures an infant hip."""

import base64
from dataclasses import replace
from typing import TYPE_CHECKING

from sonokine.core.formats import HIP_FORMATS
from sonokine.core.parameters.hip import HipOptions
from sonokine.core.timing import time_stage
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine.jobs.spec import FileInput, JobExample, JobSpec
from sonokine.jobs.specs.freehand import VOLUME, decode_sweep_inputs

if TYPE_CHECKING:
    from sonokine.core.uploads import Files
    from sonokine.inference.session import Model
    from sonokine.jobs.results.hip import HipResult


def _run_hip(files: Files, options: HipOptions, model: Model, pose_model: Model) -> HipResult:
    from PIL import Image

    from sonokine.hip_dysplasia.pipeline import measure_hip
    from sonokine.io.writers.png import write_png
    from sonokine.jobs.results.hip import HipResult

    measurements, image = measure_hip(decode_sweep_inputs(files, options), options, model, pose_model)
    result = HipResult(**vars(measurements))
    if image is None:
        return result
    with time_stage("encode"):
        image_png = base64.b64encode(b"".join(write_png(Image.fromarray(image.pixels)))).decode()
    return replace(result, image_png=image_png, image_box=image.box)


def _request_image_for_png(options: HipOptions, output_format: str) -> HipOptions:
    return options.model_copy(update={"image": True}) if output_format == "png" else options


HIP = JobSpec(
    name="hip",
    route="/v1/hip",
    summary="An infant hip's standard plane, Graf's angles and head coverage. Research use only: no diagnosis",
    reply_description="hip_found, reason, standard_plane, plane_score, plane_failures, standard_frame; alpha_deg, "
    "beta_deg, coverage_pct, alpha_3d_deg and coverage_3d_pct, each with its interval; graf_types, decentred, "
    "landmarks, lines, notice, warnings, warning_codes and model. Or the image with the lines drawn",
    input_help="A coronal still; or a cine, or its single images. For a batch: a directory of stills or of cines",
    recording_input=FileInput(
        "sweep", "A coronal still. Or a sweep: a cine, a video, an array, a zip, or single images", accepts_many=True
    ),
    auxiliary_inputs=VOLUME.auxiliary_inputs,
    options=HipOptions,
    formats=HIP_FORMATS,
    model_task="hip",
    auxiliary_model_tasks={"pose_model": "angles"},
    run=_run_hip,
    adapt_options=_request_image_for_png,
    example=JobExample({"sweep": EXAMPLE_DIRECTORY / "hip.png"}),
)
