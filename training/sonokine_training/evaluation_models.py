"""The models that `sonokine evaluate` compares."""

from sonokine.core.settings import Settings
from sonokine.inference.registry import ModelRegistry
from sonokine.jobs.engine import Engine

BUNDLED_MODEL_NAMES = ("angles", "strain")


def load_all_models(settings: Settings) -> ModelRegistry:
    """Return the bundled and the custom models.

    Evaluation runs every model. The bundled ones are made the defaults only because the registry otherwise
    requires a choice between several custom models.
    """
    return Engine(settings.model_copy(update={"default": BUNDLED_MODEL_NAMES})).models
