"""Seeded mutations of valid sweep and pose files raise nothing but SonokineError.

FUZZ_ITERATIONS sets the number of mutations of each file, and FUZZ_SEED their seed, for a longer run.
"""

from contextlib import suppress

import numpy as np
import pytest

from fuzzing import ITERATION_COUNT, create_rng, generate_mutations
from sonokine.core.errors import SonokineError
from sonokine.core.file_names import sort_by_name
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.error_handling import translate_decode_errors
from sonokine.io.readers.poses import read_tracking_files
from sonokine.io.readers.sweep import read_sweep
from sonokine.io.readers.video_containers import check_container
from writers import (
    SWEEP_ENCODERS,
    SWEEP_FRAMES,
    create_dicom_region,
    encode_dicom,
    encode_npz,
    encode_with_itk,
    encode_zip,
)

pytestmark = pytest.mark.filterwarnings("ignore")

FRAMES = SWEEP_FRAMES[:3, 40:80, 40:88]
MATRIX_TEXT = "0.2 0 0 1 0 0.2 0 2 0 0 0.2 3 0 0 0 1"
VIDEO_FORMATS = ("MP4", "AVI", "WebM", "WMV", "MPEG-2")


def encode_plus_sequence(frames):
    fields = {"ImageToTrackerTransform": MATRIX_TEXT, "ReferenceToTrackerTransform": MATRIX_TEXT, "Timestamp": "1.5"}
    header = {f"Seq_Frame{index:04d}_{key}": value for index in range(len(frames)) for key, value in fields.items()}
    return encode_with_itk(frames, "nrrd", compressed=False, header=header)


def encode_dual_dicom(frames):
    regions = [create_dicom_region((0, 39, left, left + 23), (0.02, 0.02)) for left in (0, 24)]
    return encode_dicom(frames, SequenceOfUltrasoundRegions=regions, PixelAspectRatio=[4, 5])


ENCODERS = {name: encode for name, encode in SWEEP_ENCODERS.items() if name not in VIDEO_FORMATS} | {
    "PLUS": encode_plus_sequence,
    "DICOM, two regions": encode_dual_dicom,
    "DICOM medium": lambda frames: encode_zip({"DICOMDIR": b"", "A/1": encode_dicom(frames)}, compression=0),
    "DualTrack": lambda frames: encode_npz(images=frames, tracking=[np.eye(4)] * 3, pixel_to_image=np.eye(4)),
}
POSE_TEXTS = {
    "CSV": f"scaling\n{MATRIX_TEXT}\nrigid\n{MATRIX_TEXT}\n",
    "JSON": f'{{"poses": [[{MATRIX_TEXT.replace(" ", ",")}]]}}',
    "XML": f'<Config><Transform From="Image" To="Probe" Matrix="{MATRIX_TEXT}"/></Config>',
}


@pytest.mark.parametrize("format_name", ENCODERS)
def test_mutated_sweep_is_consistent_or_rejected(format_name):
    for data in generate_mutations(ENCODERS[format_name](FRAMES), format_name):
        with suppress(SonokineError):
            sweep = read_sweep([Upload("scan", data)], SweepOptions())
            assert (sweep.frames.ndim, sweep.frames.dtype) == (3, np.uint8)
            assert sweep.colour_mask is None or sweep.colour_mask.shape == sweep.frames.shape[1:]
            assert sweep.pixel_mm is None or all(0 < spacing < np.inf for spacing in sweep.pixel_mm)


@pytest.mark.parametrize("format_name", VIDEO_FORMATS)
def test_container_check_rejects_some_mutations_and_terminates_on_all(format_name):
    data = SWEEP_ENCODERS[format_name](FRAMES)
    rejected_count = 0
    for mutated_data in [*generate_mutations(data, format_name), data[: len(data) // 3]]:
        try:
            with translate_decode_errors("clip", "a video"):
                check_container(mutated_data)
        except SonokineError:
            rejected_count += 1
    assert rejected_count


@pytest.mark.parametrize("field", ["poses", "image_to_probe"])
@pytest.mark.parametrize("format_name", POSE_TEXTS)
def test_mutated_pose_text_gives_matrices_or_is_rejected(format_name, field):
    for data in generate_mutations(POSE_TEXTS[format_name].encode(), format_name):
        with suppress(SonokineError):
            poses, image_to_probe = read_tracking_files({field: [Upload("text", data)]})
            assert (image_to_probe if poses is None else poses[0]).shape == (4, 4)


def test_any_names_can_be_sorted():
    rng = create_rng("names")
    for _ in range(10 * ITERATION_COUNT):
        names = ["".join(rng.choice(list("019-+.,_a²٣"), rng.integers(7))) for _ in range(5)]
        assert sorted(sort_by_name(names, str)) == sorted(names)
