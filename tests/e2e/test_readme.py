"""The README's examples run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image

from support import COMMAND, ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def find_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_examples_run(tmp_path, server):
    shell = "\n".join(block for block in find_code_blocks("sh") if "make " not in block).replace(".venv/bin/", "")
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    for argv, script in ((["bash", "-ec"], shell), ([sys.executable, "-c"], "\n".join(find_code_blocks("python")))):
        subprocess.run(
            [*argv, script.replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")],
            cwd=tmp_path,
            env=environment,
            check=True,
        )
    output_names = set(re.findall(r'(?:-o |save\(")([\w./]+)', README))
    assert len(output_names) >= 6
    for name in output_names:
        assert b'"detail"' not in (tmp_path / name).read_bytes()[:300]
    with Image.open(tmp_path / "strain.png") as image:
        assert image.width > 900


def test_every_link_has_a_target():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            assert (page.parent / path).exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / path).read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page.name, anchor)
