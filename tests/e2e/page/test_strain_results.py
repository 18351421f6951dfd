"""Maps, boxes, playback and downloads of the RF jobs."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import sonokine
from e2e.page.driver import INCLUSION_CORNERS, PAIR_PATHS, TABLET, JobPanel
from sonokine.elastography.metrics import compute_contrast_metrics

EXAMPLE_GEOMETRY = {"sampling_mhz": 30, "pitch_mm": 0.2}
TARGET_RGB = (255, 93, 93)
RECORD_CANVAS_TEXT = """() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.canvasTexts = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...position) {
        if (!this.canvas.isConnected) canvasTexts.push(text);
        fillText.call(this, text, ...position);
    };
}"""


def parse_box(text):
    return tuple(map(int, text.split(",")))


def format_contrast(metrics):
    return f"CNR {metrics['cnr']:.1f}, ratio {metrics['strain_ratio']:.2f}"


def read_summary(npz_path):
    with np.load(npz_path) as archive:
        return json.loads(archive["summary"].item())


def swipe_screen(page, start, end):
    session = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(np.linspace(start, end, 6).tolist()):
        event_type = "touchMove" if index else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_downloads_hold_the_displayed_map_with_its_boxes_and_contrast(page):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.get_field("Map").select_option("lateral_strain")
    panel.draw_example_boxes()
    expected = sonokine.strain(*PAIR_PATHS, **EXAMPLE_GEOMETRY)
    boxes = [parse_box(text) for text in panel.read_boxes()]
    assert boxes[0] == pytest.approx((0.43 * 1024, 0.57 * 1024, 0.42 * 128, 0.58 * 128), abs=3)
    lateral_contrast = f"Lateral strain: {format_contrast(compute_contrast_metrics(expected.lateral_strain, *boxes))}"
    expect(panel.contrast).to_contain_text(lateral_contrast)

    page.evaluate(RECORD_CANVAS_TEXT)
    with Image.open(panel.download_file("Image")) as image:
        assert (np.array(image.convert("RGB")) == TARGET_RGB).all(axis=-1).sum() > 1000
    assert {"Lateral strain (%)", "Target", "Background", lateral_contrast} <= set(page.evaluate("canvasTexts"))
    expect(panel.contrast).to_contain_text(
        f"Axial strain: {format_contrast(read_summary(panel.download_file('NumPy')))}"
    )


def test_click_with_a_small_movement_leaves_the_boxes(page):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.draw_example_boxes()
    boxes = panel.read_boxes()
    contrast = panel.contrast.inner_text()
    x, y = panel.get_position((0.8, 0.8))
    for movement_px in (1, 4):
        panel.drag_mouse((x, y), (x + movement_px, y + movement_px))
    expect(panel.readout).to_contain_text("21.")
    assert panel.read_boxes() == boxes
    assert panel.contrast.inner_text() == contrast


@pytest.mark.parametrize("device", [TABLET], ids=["tablet"])
def test_touch_scrolls_the_page_unless_a_draw_button_is_pressed(page):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.get_button("Draw Target").tap()
    swipe_screen(page, *map(panel.get_position, INCLUSION_CORNERS))
    expect(panel.get_field("Target")).not_to_be_empty()
    boxes = panel.read_boxes()

    swipe_ends = [panel.get_position(fractions) for fractions in ((0.2, 0.2), (0.4, 0.7))]
    scroll_top = page.evaluate("scrollY")
    swipe_screen(page, *swipe_ends)
    page.wait_for_function("scrollTop => scrollY < scrollTop", arg=scroll_top)
    assert panel.read_boxes() == boxes


def test_box_in_padding_gives_a_warning_and_no_cnr(page, tmp_path):
    padded_paths = [tmp_path / path.name for path in PAIR_PATHS]
    for path, padded_path in zip(PAIR_PATHS, padded_paths, strict=True):
        np.save(padded_path, np.pad(np.load(path)[:700], ((0, 300), (0, 0))))
    panel = JobPanel(page, "Strain")
    panel.choose_files(*padded_paths)
    panel.run_job()
    panel.type_text("Target", "440,580,54,74")
    panel.type_text("Background", "750,950,20,60")
    expect(panel.contrast).to_contain_text("Background: 100 % of the box is padding or has no confidence")
    expect(panel.contrast).not_to_contain_text("CNR")
    assert "cnr" not in read_summary(panel.download_file("NumPy"))
    panel.type_text("Background", "750,1001,20,60")
    expect(panel.get_error("Background")).to_contain_text("within 1000 samples and 128 lines")


def test_modulus_is_relative_to_a_box_that_was_typed_just_before_a_download(page):
    JobPanel(page, "Strain").run_example()
    panel = JobPanel(page, "Modulus")
    panel.get_button("Use the files of “Strain”").click()
    panel.run_job()
    panel.type_text("Target", "440,580,54,74")
    panel.root.get_by_label("Background", exact=True).press_sequentially("440,580,8,26")
    summary = read_summary(panel.download_file("NumPy"))
    assert summary["modulus_ratio"] == pytest.approx(3, rel=0.15)
    expect(panel.headline).to_contain_text("relative to the background box")
    expect(panel.contrast).to_contain_text(f"target {summary['modulus_ratio']:.2f}, background 1.00")


def test_cine_plays_and_its_curves_agree_with_the_downloaded_ones(page):
    panel = JobPanel(page, "Strain over time")
    panel.run_example()
    panel.draw_example_boxes()
    curves = np.genfromtxt(panel.download_file("Curves"), delimiter=",", names=True)
    slider = panel.root.get_by_role("slider", name="Frame")
    slider.press("ArrowLeft")
    legend = panel.root.locator(".legend .swatch")
    expect(legend).to_contain_text(["Region A", "Region B"])
    shown_percentages = [float(text.split()[2]) for text in legend.all_inner_texts()]
    assert shown_percentages == pytest.approx(100 * curves["axial_strain"][curves["frame"] == 3], abs=0.011)

    slider.press("Home")
    expect(legend.first).to_have_text("Region A 0.00 %")
    panel.get_button("Play").click()
    expect(slider).not_to_have_value("0")
    panel.get_button("Pause").click()
    expect(panel.get_button("Play")).to_be_visible()
