"""The metrics log: one JSON object on one line for each step."""

import json
import math
from collections.abc import Mapping
from pathlib import Path


class MetricsLog:
    """Appends to the log at `path`, after removing the records that a resumed run will write again."""

    def __init__(self, path: Path, completed_steps: int) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open("r+b") as file:
            retained_bytes = 0
            for line in file:
                # A killed process can leave an incomplete last line.
                if not line.endswith(b"\n") or json.loads(line)["step"] > completed_steps:
                    break
                retained_bytes += len(line)
            file.truncate(retained_bytes)

    def append_record(self, record: Mapping[str, float]) -> None:
        """Write one record. A non-finite value becomes null, because JSON has no NaN."""
        values = {name: value if math.isfinite(value) else None for name, value in record.items()}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(values) + "\n")
