"""The models that an engine can run, and the default for each task."""

from pathlib import Path

import sonokine_models
from sonokine.core.errors import InvalidInputError, SetupError
from sonokine.core.settings import Settings
from sonokine.inference.cards import CARD_SUFFIX
from sonokine.inference.session import InputNameLookup, Model

BUNDLED_MODEL_DIRECTORY = Path(sonokine_models.__file__).parent
PAPER_MODEL_DIRECTORY = BUNDLED_MODEL_DIRECTORY / "papers"  # these are served only by name
ALTERNATIVE_MODEL_DIRECTORY = BUNDLED_MODEL_DIRECTORY / "alternatives"  # and so are these
PRELOADED_TASKS = ("strain", "angles")  # the other bundled models load on first use, and cost nothing until then


def _read_models(directory: Path, settings: Settings, find_input_names: InputNameLookup) -> list[Model]:
    """Return the models in `directory`, which must have a card for each ONNX file."""
    if not directory.is_dir():
        raise SetupError(f"models={directory} does not exist.", code="model_directory_not_found", field="models")
    models = [Model(path, settings, find_input_names) for path in sorted(directory.glob(f"*{CARD_SUFFIX}"))]
    if paths_without_card := set(directory.glob("*.onnx")) - {model.path for model in models}:
        path = min(paths_without_card)
        raise SetupError(f"{path} has no card. Copy {path.stem}{CARD_SUFFIX} beside it.", code="model_card_not_found")
    return models


def _check_unique_names(models: list[Model]) -> None:
    names = set()
    for model in models:
        if model.card.name in names:
            raise SetupError(
                f"Two models have the name {model.card.name}. Change the name in the card of {model.path}.",
                code="duplicate_model_name",
            )
        names.add(model.card.name)


def _select_defaults(*groups: list[Model]) -> dict[str, Model]:
    """Return, for each task, its only model in the first of `groups` that has any."""
    defaults: dict[str, Model] = {}
    for models in groups:
        for task in sorted({model.card.job for model in models} - set(defaults)):
            candidates = [model for model in models if model.card.job == task]
            if len(candidates) > 1:
                names = ", ".join(model.card.name for model in candidates)
                raise SetupError(
                    f"There are several {task} models ({names}). Choose one with --default NAME.",
                    code="ambiguous_default_model",
                    field="default",
                )
            defaults[task] = candidates[0]
    return defaults


class ModelRegistry:
    """The bundled models, and the custom ones in `settings.models`.

    A custom model may have a bundled one's name. It then replaces that model, unless they are for different tasks.

    Attributes:
        models: Every model that can be run.
        by_name: Those models by the names in their cards; of two with one name, the custom one.
        defaults: The default model of each task: the one in `settings.default`, else the custom one, else the
            bundled one.
        preloaded_models: Those that a server loads at its start: the custom and the requested ones, and the
            defaults of `PRELOADED_TASKS`.
    """

    def __init__(self, settings: Settings, find_input_names: InputNameLookup) -> None:
        bundled_models = _read_models(BUNDLED_MODEL_DIRECTORY, settings, find_input_names)
        custom_models = _read_models(settings.models, settings, find_input_names) if settings.models else []
        for model in custom_models:
            model.check_files()
        _check_unique_names(custom_models)
        named_models = _read_models(PAPER_MODEL_DIRECTORY, settings, find_input_names)
        named_models += _read_models(ALTERNATIVE_MODEL_DIRECTORY, settings, find_input_names)
        models = bundled_models + named_models + custom_models  # a later one takes the name of an earlier one
        self.by_name = {model.card.name: model for model in models}
        self.models = list({(model.card.job, model.card.name): model for model in models}.values())
        if unknown_names := set(settings.default) - set(self.by_name):
            raise SetupError(
                f"--default names {min(unknown_names)}, but the models are: {', '.join(self.by_name)}.",
                code="unknown_model",
                field="default",
            )
        requested_models = [self.by_name[name] for name in settings.default]
        self.defaults = _select_defaults(requested_models, custom_models, bundled_models)
        usual_models = [self.defaults[task] for task in PRELOADED_TASKS]
        self.preloaded_models = list(dict.fromkeys(usual_models + requested_models + custom_models))

    def get_model(self, task: str, name: str | None, field: str = "model") -> Model:
        """Return the model called `name`, which must have been trained for `task`, or else that task's default.

        `field` is the option that holds `name`, for the error.
        """
        task_models = {model.card.name: model for model in self.models if model.card.job == task}
        model = task_models.get(name) if name else self.defaults.get(task)
        if model is None:
            names = ", ".join(task_models)
            raise InvalidInputError(
                f"{field} names no {task} model. Choose from: {names}.", code="unknown_model", field=field
            )
        return model
