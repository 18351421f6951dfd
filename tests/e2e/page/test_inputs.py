"""Choosing files, typing options, and the errors that they give."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import sonokine
from e2e.page.driver import CINE_PATH, PAIR_PATHS, STEADY_SWEEP_PATH, JobPanel
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.specs import JOBS
from support import PIXEL_MM

API_NAME_PATTERN = re.compile(r"\b[a-z]+_[a-z]+\b|Input should")


@pytest.fixture
def unscaled_sweep_path(tmp_path, sweep_frames):
    """A sweep that states no scale, in a file whose name is markup."""
    path = tmp_path / "<img src=x>.npy"
    np.save(path, sweep_frames[:24])
    return path


def test_keyboard_passes_the_tabs_and_arrows_select_one(blank_page, proxy):
    blank_page.goto(proxy.url)
    blank_page.keyboard.press("Tab")
    expect(blank_page.get_by_role("tab", name="Strain", exact=True)).to_be_focused()
    blank_page.keyboard.press("ArrowRight")
    expect(blank_page.get_by_role("tabpanel", name="Modulus")).to_be_visible()
    blank_page.keyboard.press("Tab")
    expect(blank_page.get_by_label("API key")).to_be_focused()
    blank_page.keyboard.press("Tab")
    expect(blank_page.get_by_role("tabpanel").get_by_label("Choose or drop files")).to_be_focused()


def test_example_values_and_a_typed_pair_do_not_apply_to_the_next_file(page):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.toggle_group("Frames")
    panel.type_text("Two frames", "0, 1")
    panel.toggle_group("Frames")
    panel.choose_files(CINE_PATH)
    expect(panel.root.locator(".notice")).to_contain_text("“Sampling rate”, “Line spacing”, “Two frames”")
    panel.run_job()
    expect(panel.facts).to_contain_text("0 to 4, the best compression")
    expect(panel.facts).to_contain_text("0.2 mm a line, from the file")


def test_typed_depth_and_range_apply_to_neither_the_next_sweep_nor_its_profile(page, unscaled_sweep_path):
    panel = JobPanel(page, "Sweep")
    panel.type_text("Image depth", "80 mm")
    panel.choose_files(unscaled_sweep_path)
    panel.toggle_group("Frames and image")
    panel.type_text("Frame range", "5-20")
    panel.toggle_group("Frames and image")
    panel.run_job()
    expect(panel.facts).to_contain_text("5 to 20 (16 used)")
    expect(panel.facts).to_contain_text("0.5 mm a pixel, from the options")

    panel.choose_files(STEADY_SWEEP_PATH)
    panel.toggle_group("Calibrate this probe")
    panel.type_text("Known fan", "30")
    profile = ProfileResult.decode(panel.download_file("Make and save a profile").read_bytes())
    expected = sonokine.calibrate(STEADY_SWEEP_PATH, extent_deg=30)
    assert profile.pixel_mm == (PIXEL_MM, PIXEL_MM)
    assert profile.step_mm == pytest.approx(expected.step_mm, rel=1e-4)


def test_two_files_chosen_one_after_the_other_are_a_pair(page):
    pre_path, post_path = PAIR_PATHS
    panel = JobPanel(page, "Strain")
    panel.choose_files(post_path)
    panel.submit_form()
    expect(panel.alerts).to_contain_text("post.npy holds one frame. Add the next frame")
    panel.choose_files(pre_path)
    expect(panel.alerts).to_have_count(0)
    expect(panel.root.locator(".chip span")).to_have_text(["Before: pre.npy", "After: post.npy"])
    panel.run_job()
    expect(panel.headline).to_contain_text("strain -1.")
    panel.get_button("Swap the two").click()
    panel.run_job()
    expect(panel.headline).to_contain_text("strain 1.")


def test_files_can_be_dropped_outside_the_drop_zone(page):
    session = page.context.new_cdp_session(page)
    drag_data = {"items": [], "files": [str(path) for path in PAIR_PATHS], "dragOperationsMask": 1}
    for event_type in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event_type, "x": 800, "y": 300, "data": drag_data})
    expect(page.locator(".chip span")).to_have_text(["Before: pre.npy", "After: post.npy"])


def test_changed_option_or_file_makes_the_result_stale_and_clears_readouts(page):
    panel = JobPanel(page, "Strain")
    panel.run_example()
    panel.draw_example_boxes()
    expect(panel.contrast).to_contain_text("CNR")
    expect(panel.readout).to_contain_text("mm deep")

    panel.type_text("Line spacing", "wide").press("Enter")
    expect(panel.get_error("Line spacing")).to_have_text("Enter one number, in mm.")
    expect(panel.stale_notice).to_be_visible()
    expect(panel.contrast).to_be_empty()
    expect(panel.readout).not_to_contain_text("mm deep")

    panel.type_text("Line spacing", "0,15")
    expect(panel.alerts).to_have_count(0)
    panel.get_button("Measure again").click()
    expect(panel.facts).to_contain_text("0.15 mm a line")
    expect(panel.stale_notice).to_be_hidden()

    panel.choose_files(CINE_PATH)
    expect(panel.stale_notice).to_be_visible()
    assert not panel.read_boxes()


def test_errors_use_labels_beside_their_control_and_keep_file_names_as_text(page, unscaled_sweep_path):
    panel = JobPanel(page, "Sweep")
    panel.choose_files(unscaled_sweep_path)
    panel.submit_form()
    message = panel.get_error("Image depth")
    expect(message).to_contain_text("<img src=x>.npy states no scale")
    expect(message).to_contain_text("“Pixel size”")
    expect(message).not_to_contain_text(API_NAME_PATTERN)
    expect(panel.get_field("Image depth")).to_be_focused()
    expect(page.locator("img")).to_have_count(0)

    panel.toggle_group("Frames and image")
    panel.type_text("Frame range", "5-99")
    panel.toggle_group("Frames and image")
    panel.type_text("Image depth", "4").press("Enter")
    expect(panel.get_error("Image depth")).to_contain_text("Is that centimetres?")
    panel.get_button("Use 4 cm").click()
    expect(panel.get_error("Frame range")).to_contain_text("has frames 0 to 23")
    expect(panel.get_error("Frame range")).to_be_in_viewport()
    expect(panel.get_error("Frame range")).not_to_contain_text(API_NAME_PATTERN)


def test_every_control_is_an_api_field_with_the_same_limits(page):
    fields_by_job = page.evaluate(
        """async () => {
            const { JOBS } = await import("./web/jobs/index.js");
            const { listFields } = await import("./web/model/job-state.js");
            return JOBS.map((job) => [job.name, listFields(job).map(({ name, limits }) => [name, limits])]);
        }"""
    )
    api_job_names = {"strain": ("strain", "sequence"), "sweep": ("volume",)}
    for job_name, fields in fields_by_job:
        schemas = {"ignores_tracker": None}  # this one selects a route
        for job in (JOBS[name] for name in api_job_names.get(job_name, (job_name,))):
            schemas |= dict.fromkeys(job.inputs) | job.options.model_json_schema()["properties"]
        for name, limits in fields:
            assert name in schemas
            if limits:
                schema = schemas[name]["anyOf"][0]
                schema = schema.get("items", schema)
                assert limits == [schema["minimum"], schema["maximum"]], name
