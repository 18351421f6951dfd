import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text

from results_support import (
    PITCH_MM,
    SAMPLE_MM,
    WARNING,
    create_angles_result,
    create_strain_result,
    create_volume_result,
)
from sonokine.io.plots.axis_artist import AxisArtist
from sonokine.io.plots.figure import NOTICE, PlotFigure
from support import ROOT, expect_error

RESULT_FACTORIES = [create_strain_result, create_angles_result, create_volume_result]
VIRIDIS_LOW = (68, 1, 84)
VIRIDIS_HIGH = (253, 231, 37)
GREY = (150, 150, 150)
RED = (0xC6, 0x28, 0x28)


@pytest.fixture
def figures(monkeypatch):
    """The Matplotlib figures that the test has rendered."""
    rendered = []
    render_image = PlotFigure.render_image

    def record_and_render(plot):
        rendered.append(plot.figure)
        return render_image(plot)

    monkeypatch.setattr(PlotFigure, "render_image", record_and_render)
    return rendered


def get_pixel(image, axes, x, y):
    """Return the colour of `image` at the data coordinates x and y of `axes`."""
    column, height_above_bottom = axes.transData.transform((x, y))
    return image.getpixel((int(column), int(image.height - height_above_bottom)))


def get_footer(figure):
    return " ".join(text.get_text() for text in figure.texts)


def list_axis_labels(axes):
    return [label for artist in axes.artists if isinstance(artist, AxisArtist) for label in artist.list_labels()]


def assert_text_is_legible(figure):
    texts = figure.texts + [child for axes in figure.axes for child in axes.get_children() if isinstance(child, Text)]
    boxes = [(text, text.get_window_extent()) for text in texts if text.get_text()]
    boxes += [(label.text, label.box) for axes in figure.axes for label in list_axis_labels(axes)]
    for text, box in boxes:
        assert all(figure.bbox.contains(x, y) for x, y in box.corners()), text
    for (first_text, first_box), (second_text, second_box) in itertools.combinations(boxes, 2):
        assert not first_box.overlaps(second_box), (first_text, second_text)


def test_strain_plot_shows_each_value_at_its_position_and_greys_low_confidence(figures):
    result = create_strain_result()
    result.axial_strain[:] = -0.02
    result.axial_strain[:80, :10] = 0
    result.confidence[120:] = 0.2
    result.bmode_db[:80] = 0
    result.bmode_db[80:] = -50
    image = result.plot()
    bmode_axes, map_axes, _ = figures[0].axes
    assert image.mode == "RGB"
    assert image.width > 900
    assert get_pixel(image, map_axes, 1, 1) == VIRIDIS_HIGH
    assert get_pixel(image, map_axes, 3, 1) == VIRIDIS_LOW
    assert get_pixel(image, map_axes, 1, 2.5) == VIRIDIS_LOW
    assert get_pixel(image, map_axes, 1, 3.5) == GREY
    assert get_pixel(image, bmode_axes, 1, 1) == (255, 255, 255)
    assert get_pixel(image, bmode_axes, 1, 3) == (0, 0, 0)


def test_map_is_half_grey_in_the_middle_of_the_fade_and_confidence_is_never_grey(figures):
    result = create_strain_result()
    result.axial_strain[:] = 0
    result.confidence[:80] = 0.425
    result.confidence[80:] = 0
    strain_image = result.plot()
    confidence_image = result.plot("confidence")
    map_axes = figures[0].axes[1]
    np.testing.assert_allclose(get_pixel(strain_image, map_axes, 1, 1), np.add(VIRIDIS_HIGH, GREY) / 2, atol=1)
    assert get_pixel(confidence_image, map_axes, 1, 3) == VIRIDIS_LOW


@pytest.mark.parametrize(
    ("name", "expected_title", "expected_unit", "expected_range"),
    [
        (None, "Axial strain", "%", (-2, 0)),
        ("axial_displacement_samples", "Axial displacement", "samples", (-5, 5)),
        ("confidence", "Confidence", "", (0, 1)),
    ],
)
def test_colour_bar_has_the_unit_and_range_of_the_map(figures, name, expected_title, expected_unit, expected_range):
    create_strain_result().plot(name)
    _, map_axes, colour_bar_axes = figures[0].axes
    assert map_axes.get_title() == expected_title
    assert colour_bar_axes.get_title("left") == expected_unit
    assert colour_bar_axes.get_ylim() == pytest.approx(expected_range)


@pytest.mark.parametrize(
    ("with_geometry", "expected_labels", "expected_limits"),
    [
        (True, ("Lateral (mm)", "Depth (mm)"), (0, 19 * PITCH_MM, 159 * SAMPLE_MM, 0)),
        (False, ("Lateral (lines)", "Depth (samples)"), (0, 20, 160, 0)),
    ],
)
def test_strain_axes_are_in_mm_only_with_geometry(figures, with_geometry, expected_labels, expected_limits):
    create_strain_result(with_geometry=with_geometry).plot()
    axes = figures[0].axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == expected_labels
    assert axes.axis() == pytest.approx(expected_limits)


@pytest.mark.parametrize("depth_over_width", [0.01, 0.39, 0.4, 1, 50])
def test_strain_text_is_neither_clipped_nor_overlapping_at_any_aspect(figures, depth_over_width):
    result = create_strain_result(with_geometry=False, depth_over_width=depth_over_width, warnings=[WARNING * 12])
    result.plot("axial_displacement_samples")
    assert_text_is_legible(figures[0])


@pytest.mark.parametrize("shape", [(2, 200, 200), (200, 20, 20), (40, 2, 200)])
def test_volume_text_is_neither_clipped_nor_overlapping_at_any_shape(figures, shape):
    create_volume_result(shape).plot()
    assert_text_is_legible(figures[0])


def test_each_tick_label_is_drawn_beside_its_value(figures):
    image = np.asarray(create_angles_result().plot().convert("L"))[::-1]
    axes = figures[0].axes[0]
    *tick_labels, axis_label = list_axis_labels(axes)
    assert axis_label.text == "Angle (°)"
    assert len(tick_labels) > 2
    for label in tick_labels:
        assert label.box.intervaly.mean() == pytest.approx(axes.transData.transform((0, float(label.text)))[1])
    for label in [*tick_labels, axis_label]:
        left, bottom, right, top = label.box.extents.round().astype(int)
        assert image[bottom:top, left:right].mean() < 230


def test_strain_plot_refuses_absent_maps():
    result = create_strain_result()
    with expect_error("unknown_map", match="axial_strain"):
        result.plot("shear_strain")
    del result.maps["bmode_db"]
    with expect_error("plot_maps_missing", field="maps"):
        result.plot()


@pytest.mark.parametrize(
    ("create_result", "expected_caption"),
    [
        (create_strain_result, "Mean axial strain -1.00 %, quality 0.90."),
        (create_angles_result, "Extent 6.0° (90 % interval 4.5 to 8.0°, shaded), travel 3.0 mm, not calibrated."),
        (create_volume_result, "Voxels of 0.3 mm."),
    ],
)
def test_footer_holds_the_caption_the_literal_warning_and_the_notice(figures, create_result, expected_caption):
    create_result().plot()
    for expected in (expected_caption, WARNING, NOTICE):
        assert expected in get_footer(figures[0])
    assert_text_is_legible(figures[0])


def test_angles_plot_marks_only_low_confidence_steps_and_shades_the_interval(figures):
    image = create_angles_result(confidence=np.array([0.9, 0.1, 0.9])).plot()
    angle_axes, travel_axes = figures[0].axes
    assert get_pixel(image, angle_axes, 4.5, 2) == RED
    assert get_pixel(image, travel_axes, 4.5, 1) == RED
    assert get_pixel(image, angle_axes, 5.5, 4.5) != RED
    assert get_pixel(image, angle_axes, 5.9, 7) == (0xD5, 0xE5, 0xF7)
    assert get_pixel(image, angle_axes, 5.9, 3) == (255, 255, 255)


def test_stationary_sweep_is_drawn_on_a_small_scale(figures):
    zeros = np.zeros(4)
    create_angles_result(angle_deg=zeros, travel_mm=zeros, extent_deg=0.0, extent_interval_deg=(0.0, 0.0)).plot()
    assert [axes.get_ylim() for axes in figures[0].axes] == [(-0.1, 0.1), (-0.1, 0.1)]


def test_volume_plot_shows_a_block_at_its_position_in_each_plane(figures):
    result = create_volume_result((20, 30, 40))
    result.values[:] = 0
    result.values[8:, :18, 18:] = 255
    image = result.plot()
    inside_mm = {"x (mm)": 10, "y (mm)": 1, "z (mm)": 5}
    outside_mm = {"x (mm)": 1, "y (mm)": 8, "z (mm)": 1}
    assert len(figures[0].axes) == 3
    for axes in figures[0].axes:
        horizontal = axes.get_xlabel()
        vertical = axes.get_ylabel()
        assert get_pixel(image, axes, inside_mm[horizontal], inside_mm[vertical]) == (255, 255, 255)
        assert get_pixel(image, axes, outside_mm[horizontal], inside_mm[vertical]) == (0, 0, 0)
        assert get_pixel(image, axes, inside_mm[horizontal], outside_mm[vertical]) == (0, 0, 0)


def test_concurrent_plots_equal_serial_plots():
    results = [create_result() for create_result in RESULT_FACTORIES]
    expected = [result.plot() for result in results]
    with ThreadPoolExecutor(6) as executor:
        assert list(executor.map(lambda result: result.plot(), results * 2)) == expected * 2


def test_plot_ignores_and_preserves_the_callers_style():
    result = create_strain_result()
    expected = result.plot()
    style = {
        "figure.facecolor": "black",
        "figure.dpi": 300,
        "figure.autolayout": True,
        "text.color": "white",
        "font.family": "serif",
        "axes.grid": True,
        "image.origin": "lower",
        "image.cmap": "jet",
    }
    with matplotlib.rc_context(style):
        parameters_before = matplotlib.rcParams.copy()
        assert result.plot() == expected
        assert dict.__eq__(matplotlib.rcParams, parameters_before)


def test_plots_need_neither_a_writable_home_nor_pyplot(tmp_path):
    home = tmp_path / "home"
    home.touch()  # Not even root can create a directory under a file.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    script = (
        "import sys, results_support as support\n"
        "for name in ('strain', 'angles', 'volume'):\n"
        "    getattr(support, f'create_{name}_result')().plot()\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    environment |= {"HOME": str(home), "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-B", "-c", script], cwd=ROOT / "tests", env=environment, check=True)
    assert list(tmp_path.iterdir()) == [home]
