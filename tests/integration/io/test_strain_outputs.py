"""Files and plots of strain that the bundled model estimated."""

import json

import numpy as np
import pytest
import scipy.io
import SimpleITK

import sonokine
from sonokine.io.plots.figure import TOP_MARGIN_PX

PADDING_SAMPLE_COUNT = 300


@pytest.fixture(scope="module")
def padded_result(compressed_pair):
    pre = np.pad(compressed_pair.pre, ((0, PADDING_SAMPLE_COUNT), (0, 0)))
    post = np.pad(compressed_pair.post, ((0, PADDING_SAMPLE_COUNT), (0, 0)))
    return sonokine.strain(pre, post, sampling_mhz=30, pitch_mm=0.2)


def test_every_format_holds_the_estimated_strain(tmp_path, padded_result):
    for output_format in ("npz", "mat", "json", "nrrd"):
        padded_result.save(tmp_path / f"maps.{output_format}")
    expected = padded_result.axial_strain
    with np.load(tmp_path / "maps.npz") as archive:
        np.testing.assert_array_equal(archive["axial_strain"], expected)
    np.testing.assert_array_equal(scipy.io.loadmat(tmp_path / "maps.mat")["axial_strain"], expected)

    values = json.loads((tmp_path / "maps.json").read_bytes())
    np.testing.assert_array_equal(np.float32(values["axial_strain"]), expected)
    assert values["summary"]["quality"] == padded_result.summary["quality"]

    image = SimpleITK.ReadImage(tmp_path / "maps.nrrd")
    channel = json.loads(image.GetMetaData("maps")).index("axial_strain")
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image)[..., channel], expected)
    assert image.GetSpacing() == pytest.approx((0.2, 0.77 / 30))


def test_plot_shows_the_inclusion_and_greys_out_padding(padded_result):
    pixels = np.asarray(padded_result.plot()).astype(int)
    map_centre_column = 750
    above, inclusion, padding = pixels[TOP_MARGIN_PX + np.array([70, 216, 525]), map_centre_column]
    assert inclusion[0] > above[0] + 150  # yellow against blue
    assert tuple(padding) == (150, 150, 150)
