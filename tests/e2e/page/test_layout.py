"""Every screen, on a small laptop and on a tablet."""

import pytest
from playwright.sync_api import expect

from e2e.page.driver import LAPTOP, TABLET, JobPanel, find_node_module

RUN_AXE = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""


@pytest.mark.parametrize("device", [LAPTOP, TABLET], ids=["laptop", "tablet"])
def test_progress_and_readouts_stay_in_view(page, proxy):
    for title in ("Strain", "Strain over time", "Sweep"):
        panel = JobPanel(page, title)
        with proxy.pause_jobs():
            panel.get_button("Try an example").click()
            expect(page.get_by_role("progressbar")).to_be_in_viewport(ratio=1)
        panel.wait_until_idle()
        expect(panel.headline).to_be_in_viewport(ratio=1)
        page.mouse.move(*panel.get_position((0.5, 0.98)))
        expect(panel.readout).to_contain_text(" mm")
        expect(panel.readout).to_be_in_viewport(ratio=0.99)
        assert page.locator("html").evaluate("root => root.scrollWidth") == page.viewport_size["width"]


def test_accessibility_checker_finds_nothing_in_any_result_or_error(page):
    page.evaluate(find_node_module("axe-core/axe.min.js").read_text())  # the CSP would refuse a script element
    assert not page.evaluate(RUN_AXE)
    for tab in page.get_by_role("tab").all():
        panel = JobPanel(page, tab.inner_text())
        panel.run_example()
        assert not page.evaluate(RUN_AXE)

    panel = JobPanel(page, "Sweep")
    for summary in panel.root.locator("summary").all():
        summary.click()
    panel.type_text("Image depth", "4").press("Enter")
    expect(panel.alerts).to_be_visible()
    expect(panel.stale_notice).to_be_visible()
    assert not page.evaluate(RUN_AXE)
