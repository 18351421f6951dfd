"""The files of a training run."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True, slots=True)
class RunPaths:
    """The paths of the run that trains the model `name`."""

    output_directory: Path
    name: str

    @property
    def onnx(self) -> Path:
        return self.output_directory / f"{self.name}.onnx"

    @property
    def weights(self) -> Path:
        return self.output_directory / f"{self.name}.pt"

    @property
    def comparison_image(self) -> Path:
        return self.output_directory / f"{self.name}.png"

    @property
    def work_directory(self) -> Path:
        return self.output_directory / f"{self.name}.work"

    @property
    def checkpoint(self) -> Path:
        return self.work_directory / "checkpoint.pt"

    @property
    def metrics_log(self) -> Path:
        return self.work_directory / "metrics.jsonl"

    @property
    def cache_directory(self) -> Path:
        """The cached samples, which are deleted when the run ends."""
        return self.work_directory / "examples"


def save_atomically(content: object, path: Path) -> None:
    """Write `content` with `torch.save`, so that an interruption never leaves a truncated file at `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(f".{os.getpid()}.part")
    try:
        torch.save(content, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
