"""Small files to try, made by `python -m sonokine_training.demo_data` with the project's own simulators."""

import filecmp
import shutil
from pathlib import Path

from sonokine.core.errors import SetupError

EXAMPLE_DIRECTORY = Path(__file__).parent / "files"


def write_examples(folder: Path) -> list[Path]:
    copies = {source: folder / source.name for source in sorted(EXAMPLE_DIRECTORY.iterdir())}
    for source, target in copies.items():
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            raise SetupError(f"{target} exists, and is not the example. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return [Path(shutil.copyfile(source, target)) for source, target in copies.items()]
