"""Sweeps with a tracker, a gyroscope, a profile or none of them; and hips."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import sonokine
from e2e.page.driver import STEADY_SWEEP_PATH, SWEEP_PATH, JobPanel
from sonokine.core.hip import CHECKLIST_LABELS
from sonokine.jobs.results.volume import VolumeResult
from support import EXAMPLE_DIRECTORY, ROOT

HIP_LINE_RGB = ((255, 213, 74), (79, 195, 247), (255, 138, 101), (129, 230, 165))  # the three lines and the head


def test_example_is_scrubbed_and_its_planes_scroll(page):
    panel = JobPanel(page, "Sweep")
    panel.run_example()
    expected = sonokine.angles(SWEEP_PATH)
    expect(panel.headline).to_contain_text(f"Fan of {expected.extent_deg:.1f}°")
    expect(panel.root.locator("hgroup")).to_contain_text("may be a mirror image")
    expect(panel.facts).to_contain_text("0.25 mm a pixel")
    panel.root.get_by_role("slider", name="Frame").press("End")
    expect(panel.readout).to_contain_text(f"Angle {expected.angle_deg[-1]:.1f}°")

    scene = panel.root.locator(".scene")
    transforms = scene.inner_html()
    scene.press("ArrowLeft")
    assert scene.inner_html() != transforms

    slider = panel.root.get_by_role("slider", name="Across the sweep")
    slice_index = int(slider.input_value())
    plane = panel.root.get_by_role("img", name="Across the sweep")
    plane.hover()
    page.mouse.wheel(0, 100)
    expect(slider).to_have_value(str(slice_index + 1))
    plane.press("ArrowDown")
    expect(slider).to_have_attribute("aria-valuetext", f"{(slice_index + 2.5) * 0.25:.1f} mm")


def test_slide_is_headed_in_millimetres(page):
    panel = JobPanel(page, "Sweep")
    panel.choose_files(STEADY_SWEEP_PATH)
    panel.toggle_group("Method")
    panel.type_text("Pivot depth", "-1000")  # an axis this far away makes the motion a slide
    panel.run_job()
    expect(panel.headline).to_have_text(re.compile(r"Slide of [\d.]+ mm \(90 % interval .* mm\)"))


def test_enter_in_the_span_calibrates_and_the_profile_can_be_removed(page):
    panel = JobPanel(page, "Sweep")
    panel.choose_files(STEADY_SWEEP_PATH)
    panel.toggle_group("Calibrate this probe")
    with page.expect_download() as download:
        panel.type_text("Known fan", "30°").press("Enter")
    expect(panel.headline).to_have_count(0)
    panel.choose_files(SWEEP_PATH)
    panel.run_job()
    expected = sonokine.angles(SWEEP_PATH, profile=download.value.path())
    expect(panel.headline).to_contain_text(f"Fan of {expected.extent_deg:.1f}°")
    expect(panel.facts).to_contain_text("profile.json")
    panel.get_button("Remove profile.json").click()
    expect(panel.stale_notice).to_be_visible()
    panel.run_job()
    expect(panel.facts).to_contain_text("not calibrated")


def test_plus_file_asks_for_its_configuration_and_then_gives_the_tracked_volume(page, plus_files):
    sequence_path, configuration_path = plus_files
    panel = JobPanel(page, "Sweep")
    panel.choose_files(sequence_path, ROOT / "tests/stored/profile-1.json")
    panel.submit_form()
    expect(panel.get_error("Tracker calibration")).to_contain_text("PLUS configuration")
    expect(panel.alerts).to_have_count(1)

    panel.choose_files(configuration_path)
    panel.run_job()
    expect(panel.headline).to_have_text(re.compile(r"Tracked volume, \d+ × \d+ × 10 mm"))
    expect(panel.facts).to_contain_text("not used with a tracker")
    expect(panel.root.get_by_role("slider")).to_have_count(3)
    volume = VolumeResult.decode(panel.download_file("Volume NRRD").read_bytes())
    expected = sonokine.volume(sequence_path, image_to_probe=configuration_path)
    np.testing.assert_array_equal(volume.values, expected.values)

    panel.get_field("Ignore the tracker").click()
    panel.type_text("Pixel size", "0,25")
    panel.run_job()
    expect(panel.facts).to_contain_text("from the images alone")


def test_gyroscope_file_chosen_with_its_sweep_gives_the_angle(page, tmp_path):
    time_s = np.arange(0, 9, 0.01)
    rate_rad_s = np.where((time_s >= 2) & (time_s < 6.7), np.radians(30) / 4.7, 0)
    gyroscope_path = tmp_path / "Gyroscope.csv"
    table = np.column_stack([time_s, rate_rad_s, 0 * time_s, 0 * time_s])
    np.savetxt(
        gyroscope_path, table, delimiter=",", header="time_s,gyro_x_rad_s,gyro_y_rad_s,gyro_z_rad_s", comments=""
    )
    panel = JobPanel(page, "Sweep")
    panel.choose_files(STEADY_SWEEP_PATH, gyroscope_path)
    panel.submit_form()
    expect(panel.get_error("Frame rate")).to_contain_text("Give “Frame rate”")
    panel.type_text("Frame rate", "10 fps")
    panel.type_text("Sensor offset", "2")
    panel.run_job()
    expect(panel.facts).to_contain_text("the gyroscope in Gyroscope.csv")
    assert float(re.search(r"Fan of ([\d.]+)°", panel.headline.inner_text())[1]) == pytest.approx(30, abs=0.3)


def test_hip_is_drawn_with_its_measures_and_another_image_gets_none(page, tmp_path):
    panel = JobPanel(page, "Hip")
    panel.run_example()
    expected = sonokine.hip(EXAMPLE_DIRECTORY / "hip.png")
    expect(panel.root.get_by_role("row", name="Alpha")).to_contain_text(f"{expected.alpha_deg:.1f}°")
    expect(panel.root.locator(".checklist li")).to_contain_text(list(CHECKLIST_LABELS.values()))
    expect(panel.root.locator(".notice")).to_contain_text("no diagnosis")
    with Image.open(io.BytesIO(panel.plot_area.screenshot())) as image:
        distances = np.abs(np.array(image.convert("RGB"), int)[..., None, :] - HIP_LINE_RGB).max(axis=-1)
    assert ((distances < 16).sum(axis=(0, 1)) > 30).all()

    noise_path = tmp_path / "noise.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 256), np.uint8)).save(noise_path)
    panel.choose_files(noise_path)
    panel.run_job()
    expect(panel.headline).to_have_text("No measurement")
    expect(panel.root.get_by_role("table")).to_have_count(0)
