import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from e2e.page.driver import LAPTOP, SWEEP_PATH, TIMEOUT_MS, find_program
from e2e.page.proxy import Proxy
from sonokine.io.writers.metaimage import write_sequence
from support import API_KEY, PIXEL_MM, run_server

TRACKED_STEP_MM = 0.5
PLUS_CONFIGURATION = f"""<PlusConfiguration><CoordinateDefinitions>
<Transform From="Image" To="Probe" Matrix="{PIXEL_MM} 0 0 0  0 {PIXEL_MM} 0 0  0 0 {PIXEL_MM} 0  0 0 0 1"/>
</CoordinateDefinitions></PlusConfiguration>"""


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keyed_server")
    with run_server(directory, "--workers", "1", SONOKINE_API_KEY=API_KEY) as running_server:
        yield running_server


@pytest.fixture
def proxy(keyed_server):
    running_proxy = Proxy(keyed_server.port)
    yield running_proxy
    running_proxy.stop_serving()


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser():
    executable_path = find_program("chromium", "google-chrome")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable_path, args=["--disable-gpu"]) as chromium,
    ):
        yield chromium


@pytest.fixture
def device():
    return LAPTOP


@pytest.fixture
def blank_page(browser, proxy, device):
    """A tab, whose test fails on a script error, a violation of the CSP, or a request to any other server."""
    errors = []
    with browser.new_context(**device) as context:
        context.set_default_timeout(TIMEOUT_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: request.url.startswith((proxy.url, "data:")) or errors.append(request.url))
        yield page
    assert not errors


@pytest.fixture
def page(blank_page, proxy):
    """The page, with the API key entered."""
    blank_page.goto(proxy.url)
    blank_page.get_by_label("API key").fill(API_KEY)
    return blank_page


@pytest.fixture(scope="session")
def sweep_frames():
    with np.load(SWEEP_PATH) as example:
        return example["frames"]


@pytest.fixture
def plus_files(tmp_path, sweep_frames):
    """A PLUS sequence of 21 frames, whose tracker slides the probe by 10 mm; and its configuration."""
    frames = sweep_frames[:21]
    fields = {
        f"Seq_Frame{index:04d}_ProbeToTrackerTransform": f"1 0 0 0 0 1 0 0 0 0 1 {index * TRACKED_STEP_MM} 0 0 0 1"
        for index in range(len(frames))
    }
    sequence_path = tmp_path / "tracked.igs.mha"
    sequence_path.write_bytes(b"".join(write_sequence(frames, fields)))
    configuration_path = tmp_path / "probe.xml"
    configuration_path.write_text(PLUS_CONFIGURATION)
    return sequence_path, configuration_path
