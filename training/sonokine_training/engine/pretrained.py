"""The trained models that a run starts from or imitates."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from sonokine.core.errors import SetupError
from sonokine.inference.cards import CARD_SUFFIX, ModelCard, get_model_path
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY, PAPER_MODEL_DIRECTORY


@dataclass(frozen=True, slots=True)
class PretrainedModel:
    """A model's card, and the paths of that card and of its torch weights."""

    card: ModelCard
    card_path: Path
    weights_path: Path

    def load_weights(self, network: nn.Module) -> None:
        """Copy this model's weights into `network`."""
        network.load_state_dict(torch.load(self.weights_path, "cpu", weights_only=True))


def _read_cards(card_paths: list[Path], job: str) -> dict[Path, ModelCard]:
    """Return the cards that exist and serve `job`, by path."""
    cards = {path: ModelCard.read_file(path) for path in card_paths if path.exists()}
    return {path: card for path, card in cards.items() if card.job == job}


def _find_cards(reference: str, job: str) -> dict[Path, ModelCard]:
    path = Path(reference)
    stem = path.name.removesuffix(CARD_SUFFIX).removesuffix(".onnx").removesuffix(".pt")
    candidates = list(path.glob(f"*{CARD_SUFFIX}"))
    if stem:
        candidates.append(path.with_name(stem + CARD_SUFFIX))
    bundled_paths = [
        directory / f"{reference}{CARD_SUFFIX}" for directory in (BUNDLED_MODEL_DIRECTORY, PAPER_MODEL_DIRECTORY)
    ]
    return _read_cards(candidates, job) or _read_cards(bundled_paths, job)


def find_pretrained_model(reference: str, job: str, output_weights_path: Path) -> PretrainedModel:
    """Resolve the value of `--from`.

    Args:
        reference: The path of any of the model's files, the path of its directory, or a bundled model's name.
        job: The job that the model must serve.
        output_weights_path: The file that the run will write, which must not be the model's own weights.
    """
    cards = _find_cards(reference, job)
    if len(cards) != 1:
        raise SetupError(
            f"--from {reference} does not name one {job} model. Give its ONNX file, beside its card.",
            code="pretrained_model_not_found",
            field="from",
        )
    [(card_path, card)] = cards.items()
    weights_path = get_model_path(card_path, ".pt")
    if not weights_path.exists():
        raise SetupError(
            f"{weights_path} is missing. --from needs this file, which training wrote beside the ONNX file.",
            code="pretrained_weights_missing",
            field="from",
        )
    if weights_path.resolve() == output_weights_path.resolve():
        raise SetupError(
            f"The run would replace {weights_path}, which it starts from. Choose another --out or --name.",
            code="output_replaces_pretrained_model",
            field="out",
        )
    return PretrainedModel(card, card_path, weights_path)


def find_teachers(directory: Path, job: str, suffix: str, max_count: int | None = None) -> tuple[Path, ...]:
    """Resolve the value of `--teachers` to at least one file.

    Args:
        directory: Holds the models and their cards. Those of other jobs and architectures are ignored.
        job: The job that the teachers must serve, with arch=default.
        suffix: Selects each model's ONNX file or its torch weights.
        max_count: The largest number of teachers that the task can use; None for any.
    """
    cards = _read_cards(sorted(directory.glob(f"*{CARD_SUFFIX}")), job)
    candidates = [get_model_path(path, suffix) for path, card in cards.items() if card.arch == "default"]
    paths = tuple(path for path in candidates if path.exists())
    if not paths or len(paths) > (max_count or len(paths)):
        raise SetupError(
            f"--teachers {directory} holds {len(paths)} {job} models with arch=default, and must hold "
            f"{max_count or 'at least 1'}. Put each model's {suffix} file there, beside its card.",
            code="teachers_not_found",
            field="teachers",
        )
    return paths
