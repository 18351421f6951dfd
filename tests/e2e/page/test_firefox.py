"""The main flows in Firefox. Playwright drives only its own build of Firefox, so Puppeteer drives the installed one."""

import json
import os
import subprocess
from pathlib import Path

from e2e.page.driver import find_node_module, find_program
from support import API_KEY, EXAMPLE_DIRECTORY

TIMEOUT_S = 600


def test_main_flows_work_in_firefox(proxy, plus_files, tmp_path):
    find_node_module("puppeteer-core")
    configuration = {
        "executablePath": find_program("firefox-esr", "firefox"),
        "url": proxy.url,
        "apiKey": API_KEY,
        "exampleDirectory": str(EXAMPLE_DIRECTORY),
        "downloadDirectory": str(tmp_path),
        "plusPaths": [str(path) for path in plus_files],
    }
    process = subprocess.run(
        [find_program("node"), Path(__file__).with_name("firefox-flows.js")],
        env=os.environ | {"FLOW_CONFIGURATION": json.dumps(configuration)},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert process.returncode == 0, process.stdout + process.stderr
