"""The `sonokine` command. Numerical libraries are imported only once a command runs, so that --help is quick."""

import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

import sonokine
from sonokine.cli.jobs import add_job_commands
from sonokine.core.arguments import CommandParser, add_flags, get_flag_values
from sonokine.core.errors import SonokineError
from sonokine.core.parameters.base import convert_validation_error
from sonokine.core.settings import Settings
from sonokine.core.text import escape_control_characters
from sonokine.examples import write_examples
from sonokine_training.cli import add_training_commands

API_KEY_FLAG_PATTERN = re.compile(r"--?(api[-_]?)?key(=|$)", re.IGNORECASE)
EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130


def _run_serve(arguments: Namespace) -> int:
    settings = Settings(**get_flag_values(arguments, Settings))
    from sonokine.server.app import run_server

    run_server(settings)
    return 0


def _run_example(arguments: Namespace) -> int:
    print(*write_examples(arguments.output_directory), sep="\n")
    return 0


def build_parser() -> CommandParser:
    """Return the parser. Each command sets `run_command`, which takes the arguments and returns the exit code."""
    parser = CommandParser("sonokine", description=sonokine.__doc__, suggest_on_error=True)
    parser.add_argument("--version", action="version", version=sonokine.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve_parser = commands.add_parser("serve", help="Run the service and its web page")
    add_flags(serve_parser, Settings)
    serve_parser.set_defaults(run_command=_run_serve)

    example_parser = commands.add_parser("example", help="Write small example files")
    example_parser.add_argument("output_directory", type=Path, metavar="DIR")
    example_parser.set_defaults(run_command=_run_example)

    add_job_commands(commands)
    add_training_commands(commands)
    return parser


def _parse_arguments(argv: Sequence[str] | None) -> Namespace:
    """Parse `argv`. argparse would quote the value of a misplaced --api-key in its error, so that is reported here."""
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser()
    key_flags = [argument for argument in argv if API_KEY_FLAG_PATTERN.match(argument)]
    if key_flags and (argv[0] != "serve" or not key_flags[0].startswith("--api-key")):
        parser.error("--api-key is a flag of `sonokine serve` alone. Set SONOKINE_API_KEY instead.")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Return 0 on success, 1 if anything failed, and 2 for an invalid command line."""
    arguments = _parse_arguments(argv)
    try:
        return int(arguments.run_command(arguments))
    except ValidationError as error:
        print(f"sonokine: {convert_validation_error(error)}", file=sys.stderr)
        return EXIT_USAGE
    except (SonokineError, OSError) as error:
        print(f"sonokine: {escape_control_characters(str(error))}", file=sys.stderr)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
