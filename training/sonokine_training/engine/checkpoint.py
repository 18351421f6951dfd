"""The checkpoint file, and its migration from earlier formats."""

import pickle
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sonokine.core.errors import SetupError
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.optimizer import is_hidden_matrix
from sonokine_training.engine.paths import save_atomically
from sonokine_training.engine.trainer import OptimizerState
from sonokine_training.networks.migrations import FORMAT_1_NAMES

CHECKPOINT_FORMAT = 2

# Format 1 identified the user's data by names and sizes, which cannot be compared with a digest of the content.
UNKNOWN_FINGERPRINT = "unknown"
FORMAT_1_BATCH_SIZES = {
    ("strain", "default"): 1,
    ("strain", "mpwc++"): 1,
    ("angles", "default"): 6,
    ("angles", "prevost"): 128,
    ("angles", "seven-layer"): 32,
    ("angles", "seven-layer-flow"): 32,
}
FORMAT_1_RENAMES = {
    ("strain", "default"): FORMAT_1_NAMES["strain"],
    ("strain", "mpwc++"): FORMAT_1_NAMES["mpwc"],
    ("angles", "default"): FORMAT_1_NAMES["sweep"],
}
FORMAT_1_BUFFER_SUFFIXES = ("interval_gain", "running_mean", "running_var", "num_batches_tracked")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The complete state of a run. The file holds these fields as a dictionary, with the key "format".

    Attributes:
        config: The run's configuration.
        completed_steps: The number of completed steps, which is also the index of the next step.
        skipped_steps: How many of them were skipped because the loss or a gradient was not finite.
        training_seconds: Their total duration.
        network: The network's state dictionary.
        optimizer: The optimisers' state, by parameter name.
    """

    config: TrainingConfig
    completed_steps: int
    skipped_steps: int
    training_seconds: float
    network: dict[str, Tensor]
    optimizer: OptimizerState


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    """Write `checkpoint` in the current format."""
    content = {name: getattr(checkpoint, name) for name in Checkpoint.__slots__}
    save_atomically(content | {"format": CHECKPOINT_FORMAT, "config": asdict(checkpoint.config)}, path)


def read_checkpoint(path: Path) -> Checkpoint | None:
    """Return the checkpoint at `path` on the CPU, in the current format, or None if there is no such file."""
    if not path.exists():
        return None
    try:
        content = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise SetupError(
            f"{path} is not a readable checkpoint. Delete it to restart the run.", code="invalid_checkpoint"
        ) from error
    file_format = content.pop("format")
    if file_format > CHECKPOINT_FORMAT:
        raise SetupError(
            f"{path} has format {file_format}, which a newer sonokine wrote. Upgrade to resume it.",
            code="unsupported_checkpoint_format",
        )
    if file_format == 1:
        return _migrate_format_1(content)
    return Checkpoint(**content | {"config": TrainingConfig(**content["config"])})


def select_batch_size(requested_size: int | None, checkpoint: Checkpoint | None, default_size: int) -> int:
    """Return the batch size. Unless one is requested, a resumed run keeps its own, even on another device."""
    return requested_size or (checkpoint.config.batch_size if checkpoint else default_size)


def check_resumable(checkpoint: Checkpoint, config: TrainingConfig, path: Path) -> None:
    """Raise a SetupError unless `checkpoint`, which was read from `path`, belongs to the run `config`."""
    has_unknown_data = checkpoint.config.data_fingerprint == UNKNOWN_FINGERPRINT
    if replace(checkpoint.config, data_fingerprint=config.data_fingerprint) != config:
        raise SetupError(
            f"{path} belongs to `{checkpoint.config.format_command()}`. Run that, or choose another --out.",
            code="checkpoint_mismatch",
            field="out",
        )
    if has_unknown_data:
        print(f"{path} has format 1, so its data cannot be verified. It is assumed to be unchanged.", file=sys.stderr)
    elif checkpoint.config.data_fingerprint != config.data_fingerprint:
        raise SetupError(
            f"The input data has changed since {path} was written. Restore the data, or choose another --out.",
            code="checkpoint_data_changed",
            field="out",
        )


def _migrate_format_1(content: dict[str, Any]) -> Checkpoint:
    config = _migrate_format_1_config(**content["recipe"])
    # A network renames its own keys when it loads them, but the optimisers' state needs the current names too.
    renames = FORMAT_1_RENAMES.get((config.job, config.arch), {})
    network = {
        ".".join(renames.get(name, name) for name in key.split(".")): values
        for key, values in content["network"].items()
    }
    return Checkpoint(
        config=config,
        completed_steps=content["step"],
        skipped_steps=0,
        training_seconds=content["seconds"],
        network=network,
        optimizer=_migrate_format_1_optimizer(content["optimiser"], network),
    )


def _migrate_format_1_config(job: str, arch: str, steps: int, seed: int, options: tuple[str, ...]) -> TrainingConfig:
    """`options` alternates flags and values. It ends with an unpaired digest if the run used the user's data."""
    flags = dict(zip(options[0::2], options[1::2], strict=False))
    return TrainingConfig(
        job=job,
        arch=arch,
        steps=steps,
        seed=seed,
        batch_size=FORMAT_1_BATCH_SIZES[job, arch],
        subcommand="finetune" if "--loss" in flags else "train",
        pretrained_model=flags.get("--from"),
        loss=flags.get("--loss"),
        data_option=next((name for name in ("sweeps", "volumes") if f"--{name}" in flags), None),
        data_fingerprint=UNKNOWN_FINGERPRINT if len(options) % 2 else None,
    )


def _migrate_format_1_optimizer(saved: dict[str, Any], network: dict[str, Tensor]) -> OptimizerState:
    """Format 1 stored the state by position: one torch optimiser's, or Adam's beside a list of Muon's momenta."""
    names = [name for name in network if not name.endswith(FORMAT_1_BUFFER_SUFFIXES)]
    momenta = saved.get("velocity", [])
    muon_names = [name for name in names if momenta and is_hidden_matrix(network[name])]
    other_names = [name for name in names if name not in muon_names]
    state = {name: {"momentum_buffer": momentum} for name, momentum in zip(muon_names, momenta, strict=True)}
    return state | {other_names[index]: values for index, values in saved.get("adam", saved)["state"].items()}
