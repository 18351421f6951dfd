"""Requests that overlap or fail, the API key, and the API reference."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import sonokine
from e2e.page.driver import CINE_PATH, PAIR_PATHS, STEADY_SWEEP_PATH, SWEEP_PATH, JobPanel
from support import API_KEY, EXAMPLE_DIRECTORY


def test_download_arrives_after_an_edit_of_a_box_and_a_change_of_file(page, proxy):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.draw_example_boxes()
    with page.expect_download() as download, proxy.pause_jobs():
        panel.type_text("Target", "450,570,56,72")
        panel.get_button("NumPy").click()
        panel.choose_files(CINE_PATH)
        expect(page.locator("footer")).to_contain_text("Preparing strain.npz")
    with np.load(download.value.path()) as archive:
        summary = json.loads(archive["summary"].item())
        assert summary["target_strain"] == pytest.approx(archive["axial_strain"][450:570, 56:72].mean(), rel=1e-5)
    assert "frame_range" not in summary


def test_profile_arrives_after_a_change_of_file(page, proxy):
    panel = JobPanel(page, "Sweep")
    panel.choose_files(STEADY_SWEEP_PATH)
    panel.toggle_group("Calibrate this probe")
    with page.expect_download() as download, proxy.pause_jobs():
        panel.type_text("Known fan", "30").press("Enter")
        panel.choose_files(SWEEP_PATH)
    assert download.value.suggested_filename == "profile.json"
    expect(page.locator("footer")).to_contain_text("made from calibration.npz, and is now in use")


def test_job_is_cancelled_by_a_change_of_file(page, proxy):
    panel = JobPanel(page, "Strain over time")
    panel.choose_files(CINE_PATH)
    with proxy.pause_jobs():
        panel.submit_form()
        expect(page.get_by_role("progressbar")).to_be_visible()
        panel.choose_files(EXAMPLE_DIRECTORY / "pre.npy")
        expect(page.locator("footer")).to_contain_text("was cancelled")
    expect(panel.headline).to_have_count(0)


def test_enter_in_the_key_field_repeats_the_refused_action(page):
    key_field = page.get_by_label("API key")
    key_field.fill("wröng ключ")
    panel = JobPanel(page, "Strain")
    panel.get_button("Try an example").click()
    expect(page.get_by_role("alert")).to_contain_text("missing or wrong")
    expect(key_field).to_be_focused()
    key_field.fill(API_KEY)
    key_field.press("Enter")
    expect(panel.headline).to_contain_text("Mean axial strain")

    key_field.clear()
    panel.get_button("MATLAB").click()
    expect(key_field).to_be_focused()
    with page.expect_download() as download:
        page.keyboard.type(f"{API_KEY}\n")
    assert download.value.suggested_filename == "strain.mat"


@pytest.mark.parametrize(
    ("status", "expected_text"),
    [
        (502, "cannot reach the service (502)"),
        (503, "unavailable behind its proxy (503)"),
        (504, "timed out waiting for the service (504)"),
        (200, "could not read the reply"),
    ],
)
def test_reply_from_a_proxy_is_explained(blank_page, proxy, status, expected_text):
    blank_page.goto(f"{proxy.url}status-{status}/")
    panel = JobPanel(blank_page, "Strain")
    panel.get_button("Try an example").click()
    expect(panel.alerts).to_contain_text(expected_text)
    expect(panel.alerts).not_to_contain_text("Proxy error")
    panel.wait_until_idle()
    with blank_page.expect_request("**/v1/strain"):
        panel.get_button("Try again").click()


def test_deleted_file_and_stopped_service_are_reported(page, proxy, tmp_path):
    path = CINE_PATH.copy_into(tmp_path)
    panel = JobPanel(page, "Strain")
    panel.choose_files(path)
    path.unlink()
    panel.submit_form()
    expect(panel.alerts).to_contain_text("press.npz cannot be read")

    proxy.stop_serving()
    panel.choose_files(*PAIR_PATHS)
    panel.submit_form()
    expect(panel.alerts).to_contain_text("The service does not answer")


def test_try_it_out_with_two_files_gives_the_numbers_of_the_library(blank_page, proxy):
    blank_page.set_extra_http_headers({"X-API-Key": API_KEY})
    blank_page.goto(f"{proxy.url}docs")
    blank_page.get_by_text("Displacement and strain between two RF frames").click()
    blank_page.get_by_role("button", name="Try it out").click()
    paths = {name: EXAMPLE_DIRECTORY / f"{name}.npy" for name in ("pre", "post")}
    for name, path in paths.items():
        blank_page.locator(f"[data-property-name={name}] [type=file]").set_input_files(path)
    for name, text in (("sampling_mhz", "30"), ("pitch_mm", "0.2")):
        blank_page.locator(f"[data-property-name={name}] [type=text]").press_sequentially(text)
    blank_page.get_by_role("button", name="Execute").click()
    expect(blank_page.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
    with blank_page.expect_download() as download:
        blank_page.get_by_role("link", name="Download file").click()

    expected = sonokine.strain(*paths.values(), sampling_mhz=30, pitch_mm=0.2)
    with np.load(download.value.path()) as archive:
        np.testing.assert_array_equal(archive["depth_mm"], expected.depth_mm)
        np.testing.assert_allclose(archive["axial_strain"], expected.axial_strain, atol=1e-6)
