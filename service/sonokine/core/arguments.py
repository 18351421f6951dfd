"""Command-line flags from the pydantic models that define the HTTP fields and the settings."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, override

from pydantic import BaseModel, create_model
from pydantic_settings import BaseSettings, CliPositionalArg, CliSettingsSource


class CommandParser(ArgumentParser):
    """A parser that builds its models' flags only when it parses, so that a command does not pay for all the others.

    Attributes:
        pending_additions: The calls that add those flags.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.pending_additions: list[Callable[[], None]] = []

    @override
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        while self.pending_additions:
            self.pending_additions.pop(0)()
        return super().parse_known_args(args, namespace)


type Subparsers = _SubParsersAction[CommandParser]


def add_flags(
    parser: CommandParser,
    model: type[BaseModel],
    names: Collection[str] | None = None,
    positional_name: str | None = None,
) -> None:
    """Add a flag to `parser` for each field of `model`.

    Args:
        parser: The command's parser.
        model: The model that will validate the values.
        names: The fields to add; by default, all.
        positional_name: A field to add as a positional argument instead.
    """
    parser.pending_additions.append(partial(_build_flags, parser, model, names, positional_name))


def _build_flags(
    parser: ArgumentParser, model: type[BaseModel], names: Collection[str] | None, positional_name: str | None
) -> None:
    fields: dict[str, Any] = {
        name: (CliPositionalArg[field.annotation] if name == positional_name else field.annotation, field)  # type: ignore[misc,name-defined]
        for name, field in model.model_fields.items()
        if names is None or name in names
    }
    CliSettingsSource(
        create_model(model.__name__, __base__=BaseSettings, **fields),
        root_parser=parser,
        cli_kebab_case=True,
        cli_implicit_flags="toggle",
        cli_hide_none_type=True,
        cli_avoid_json=True,
        cli_enforce_required=True,
    )


def get_flag_values(arguments: Namespace, model: type[BaseModel]) -> dict[str, Any]:
    """Return the values given for the fields of `model`, as typed, so that `model` parses them as it does over HTTP."""
    given = {flag.replace("-", "_"): value for flag, value in vars(arguments).items()}
    keys = [field.alias or name for name, field in model.model_fields.items()]
    return {key: ",".join(given[key]) if isinstance(given[key], list) else given[key] for key in keys if key in given}
