"""`sonokine finetune`: adapt a strain model to the user's RF recordings, without labels."""

import math
import shutil
from pathlib import Path

from sonokine.core.errors import SetupError
from sonokine.core.parameters.strain import RfOptions
from sonokine.core.settings import Settings
from sonokine.inference.cards import CARD_SUFFIX
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.session import Model
from sonokine.jobs.models import find_input_names
from sonokine_training.elastography.finetuning.mpwc_objective import MpwcObjective
from sonokine_training.elastography.finetuning.objective import Objective
from sonokine_training.elastography.finetuning.objectives import DefaultObjective, SyntheticWarpObjective
from sonokine_training.elastography.finetuning.pair_selection import PairStore, compute_fingerprint, list_rf_files
from sonokine_training.elastography.finetuning.task import EPOCH_COUNT, FinetuneTask
from sonokine_training.engine import distributed
from sonokine_training.engine.checkpoint import read_checkpoint, select_batch_size
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.loop import train_model
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.pretrained import PretrainedModel, find_pretrained_model
from sonokine_training.engine.runtime import configure_runtime, select_device
from sonokine_training.parameters import FinetuneOptions

# By architecture, then by the value of --loss. The first loss of each architecture is its default.
OBJECTIVES: dict[str, dict[str, type[Objective]]] = {
    "default": {"planted": SyntheticWarpObjective, "bidirectional": DefaultObjective, "one-way": DefaultObjective},
    "mpwc++": {"bidirectional": MpwcObjective, "one-way": MpwcObjective},
}


def _select_loss(requested_loss: str | None, arch: str) -> str:
    loss_names = list(OBJECTIVES[arch])
    loss_name = requested_loss or loss_names[0]
    if loss_name not in loss_names:
        raise SetupError(
            f"--loss {loss_name} is unavailable for {arch}. Choose from: {', '.join(loss_names)}.",
            code="unsupported_loss",
            field="loss",
        )
    return loss_name


def _list_input_files(options: FinetuneOptions) -> list[Path]:
    """List the RF directory without this run's own files, which may be inside it."""
    output_prefix = f"{options.output_directory.resolve() / options.name}."
    return [path for path in list_rf_files(options.rf_directory) if not str(path.resolve()).startswith(output_prefix)]


def _load_selection_model(pretrained: PretrainedModel, settings: Settings) -> Model:
    """Pairs are always selected by a default network, and on the CPU, which leaves the GPU's memory to torch."""
    card_path = pretrained.card_path
    if pretrained.card.arch != "default":
        card_path = BUNDLED_MODEL_DIRECTORY / f"strain{CARD_SUFFIX}"
    return Model(card_path, settings.model_copy(update={"device": "cpu"}), find_input_names)


def prepare_pairs(
    files: list[Path],
    rf_options: RfOptions,
    objective: Objective,
    pretrained: PretrainedModel,
    settings: Settings,
    directory: Path,
    seed: int,
) -> PairStore:
    """Select the pairs in `files` and store them in `directory`, in the main process; then split them by `seed`."""
    if distributed.is_main_process():
        selection_model = _load_selection_model(pretrained, settings)
        PairStore.write_pairs(directory, files, rf_options, selection_model, objective.prepare_pair)
    distributed.wait_for_all_ranks()
    try:
        return PairStore(directory, seed)
    except SetupError:
        shutil.rmtree(directory, ignore_errors=True)  # it holds copies of the user's data, and no run will use them
        raise


def run_finetuning(options: FinetuneOptions, rf_options: RfOptions, settings: Settings) -> str | None:
    """Fine-tune a model, or resume its fine-tuning, and write it to `options.output_directory`.

    Args:
        options: The recordings, the starting model, the loss and the schedule.
        rf_options: How to read the recordings.
        settings: The device and the CPU quota.

    Returns:
        Sentences that give the scores and say which weights were kept, or None in each of torchrun's processes but
        the first.
    """
    paths = RunPaths(options.output_directory, options.name)
    pretrained = find_pretrained_model(options.pretrained_model, "strain", paths.weights)
    loss_name = _select_loss(options.loss, pretrained.card.arch)
    objective_type = OBJECTIVES[pretrained.card.arch][loss_name]
    files = _list_input_files(options)
    fingerprint = compute_fingerprint(files, rf_options, pretrained.card.sha256)
    checkpoint = read_checkpoint(paths.checkpoint)
    device = select_device(settings)
    batch_size = select_batch_size(options.batch_size, checkpoint, objective_type.DEFAULT_BATCH_SIZES[device.type])

    with distributed.join_process_group(device):
        runtime = configure_runtime(options, settings, device, objective_type.SUPPORTS_BFLOAT16)
        objective = objective_type(loss_name, device)
        pretrained.load_weights(objective.network)
        pair_directory = paths.cache_directory / fingerprint
        pairs = prepare_pairs(files, rf_options, objective, pretrained, settings, pair_directory, options.seed)

        pairs_per_step = batch_size * distributed.get_world_size()
        config = TrainingConfig(
            job="strain",
            arch=pretrained.card.arch,
            steps=options.steps or math.ceil(EPOCH_COUNT * len(pairs.training_indices) / pairs_per_step),
            seed=options.seed,
            batch_size=batch_size,
            subcommand="finetune",
            pretrained_model=pretrained.card.name,
            loss=loss_name,
            data_fingerprint=fingerprint,
        )
        task = FinetuneTask(config, paths, objective, pairs, options.force, options.credit)
        task.pretrained = pretrained
        train_model(task, runtime, checkpoint)
    return task.verdict
