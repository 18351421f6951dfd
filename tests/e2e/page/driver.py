"""Operate the page as a user does, with real clicks and key presses."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from support import EXAMPLE_DIRECTORY, ROOT

TIMEOUT_MS = 90_000  # only a failing test waits this long
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}
PAIR_PATHS = (EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy")
CINE_PATH = EXAMPLE_DIRECTORY / "press.npz"
SWEEP_PATH = EXAMPLE_DIRECTORY / "sweep.npz"
STEADY_SWEEP_PATH = EXAMPLE_DIRECTORY / "calibration.npz"  # 30° in 47 equal steps
# Corners of boxes, as fractions of the example's width and height.
INCLUSION_CORNERS = ((0.42, 0.43), (0.58, 0.57))
SURROUNDING_CORNERS = ((0.06, 0.43), (0.2, 0.57))

expect.set_options(timeout=TIMEOUT_MS)


def _skip_or_fail(reason):
    """Skip a test whose tool is missing; but in CI, which installs every tool, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def find_program(*names):
    """Return the path of the first of `names` that is on PATH."""
    return next(filter(None, map(shutil.which, names)), None) or _skip_or_fail(f"needs {names[0]} on PATH")


def find_node_module(relative_path):
    path = ROOT / "node_modules" / relative_path
    return path if path.exists() else _skip_or_fail("needs `npm ci`")


class JobPanel:
    """One job's tab. Creating it selects that tab."""

    def __init__(self, page, title):
        page.get_by_role("tab", name=title, exact=True).click()
        self.page = page
        self.root = page.get_by_role("tabpanel", name=title, exact=True)
        self.headline = self.root.locator("article h2")
        self.facts = self.root.locator(".facts")
        self.readout = self.root.locator(".readout").first
        self.contrast = self.root.locator(".contrast")
        self.plot_area = self.root.locator(".plot-area").first
        self.alerts = self.root.get_by_role("alert")
        self.stale_notice = self.root.locator(".stale-notice")

    def get_button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def get_field(self, label):
        """Return the control whose label starts with `label`."""
        return self.root.locator("input, select").and_(self.root.get_by_label(label)).first

    def toggle_group(self, title):
        self.root.locator("summary", has_text=title).click()

    def type_text(self, label, text):
        field = self.get_field(label)
        field.press("ControlOrMeta+a")
        field.press_sequentially(text)
        return field

    def choose_files(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.root.locator(".drop-zone").click()
        chooser.value.set_files(paths)

    def submit_form(self):
        self.root.locator("button.primary").click()

    def wait_until_idle(self):
        expect(self.page.get_by_role("progressbar")).to_have_count(0)

    def run_job(self):
        self.submit_form()
        self.wait_until_idle()
        assert not self.alerts.all_inner_texts()

    def run_example(self):
        self.get_button("Try an example").click()
        self.wait_until_idle()
        assert not self.alerts.all_inner_texts()

    def get_position(self, fractions):
        """Return the viewport position at these fractions of the plot area's width and height."""
        self.plot_area.scroll_into_view_if_needed()
        area = self.plot_area.bounding_box()
        return area["x"] + fractions[0] * area["width"], area["y"] + fractions[1] * area["height"]

    def drag_mouse(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def draw_example_boxes(self):
        """Draw one box in the example's inclusion, and then one beside it."""
        for corners in (INCLUSION_CORNERS, SURROUNDING_CORNERS):
            self.drag_mouse(*map(self.get_position, corners))

    def read_boxes(self):
        return [field.input_value() for field in self.root.locator(".boxes input").all() if field.input_value()]

    def download_file(self, label):
        with self.page.expect_download() as download:
            self.get_button(label).click()
        return download.value.path()

    def get_error(self, label):
        """Return the message that describes the control `label`."""
        field = self.get_field(label)
        expect(field).to_have_attribute("aria-invalid", "true")
        return self.page.locator(f"#{field.get_attribute('aria-describedby')}")
