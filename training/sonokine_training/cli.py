"""The commands that need the `train` extra. torch is imported only once one of them runs."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel, Field

from sonokine.core.arguments import Subparsers, add_flags, get_flag_values
from sonokine.core.errors import SetupError
from sonokine.core.parameters.strain import RfOptions, StrainOptions
from sonokine.core.settings import Settings
from sonokine_training.parameters import SEED_LIMIT, FinetuneOptions, TrainOptions

TRAIN_EXTRA_MODULES = ("torch", "skfem", "skimage", "onnx")
TRAINING_SETTINGS = ("device", "threads")
EVALUATION_SETTINGS = (*TRAINING_SETTINGS, "models")
RF_READING_OPTIONS = (
    "variable",
    "frame_axis",
    "depth_axis",
    "sampling_mhz",
    "centre_mhz",
    "raw_shape",
    "raw_type",
    "raw_offset_bytes",
)
RF_PAIR_OPTIONS = ("pair", "pre_variable", "post_variable", "target", "background", "window_samples")
RESUME_HELP = "Run the same command again to resume."


class EvaluateOptions(BaseModel):
    """The options that every evaluation has."""

    output_directory: Path = Field(alias="out", description="The directory for the results")


class EvaluateAnglesOptions(EvaluateOptions):
    """The options of `sonokine evaluate angles`."""

    volumes: Path | None = Field(None, description="A directory of volumes, with manifest.csv")
    subjects: int | None = Field(None, ge=0, description="Test on this many of the held-out subjects only")
    seed: int = Field(0, ge=0, lt=SEED_LIMIT, description="The training run's seed, which decides what is held out")


class EvaluateSweepsOptions(EvaluateOptions):
    """The options of `sonokine evaluate sweeps`."""

    sweep_directory: Path = Field(description="A directory of tracked sweeps, with manifest.csv")
    profile: Path | None = Field(None, description="The probe's profile, to evaluate each model with it too")
    held_out_seed: int | None = Field(
        None, ge=0, lt=SEED_LIMIT, description="Use only the test subjects of the training run that had this --seed"
    )


class SimulateVolumesOptions(BaseModel):
    """The options of `sonokine simulate-volumes`."""

    output_directory: Path = Field(alias="out", description="A new directory for the volumes and their manifest")
    subjects: int = Field(500, ge=3, description="The number of hips. Each takes 3 MB")
    seed: int = Field(1, ge=0, lt=SEED_LIMIT, description="The random seed. `evaluate angles` tests on those of 0")


def _parse_flags[ModelT: BaseModel](arguments: Namespace, model: type[ModelT]) -> ModelT:
    return model(**get_flag_values(arguments, model))


def _parse_settings(arguments: Namespace) -> Settings:
    """Read only these commands' settings: their `--workers` is not the server's setting of that name."""
    values = get_flag_values(arguments, Settings)
    return Settings(**{name: value for name, value in values.items() if name in EVALUATION_SETTINGS})


def _check_train_extra() -> None:
    if not all(map(find_spec, TRAIN_EXTRA_MODULES)):
        raise SetupError(
            "This command needs the train extra. In the checkout, run: make install-train", code="train_extra_missing"
        )


def _run_train(arguments: Namespace) -> int:
    options = _parse_flags(arguments, TrainOptions)
    _check_train_extra()
    from sonokine_training.train import run_training

    card = run_training(options, _parse_settings(arguments))
    if card:
        print(card.model_dump_json(indent=2, exclude_none=True))
    return 0


def _run_finetune(arguments: Namespace) -> int:
    options = _parse_flags(arguments, FinetuneOptions)
    _check_train_extra()
    from sonokine_training.elastography.finetuning.run import run_finetuning

    verdict = run_finetuning(options, _parse_flags(arguments, RfOptions), _parse_settings(arguments))
    if verdict:
        print(verdict, f"See {options.output_directory / options.name}.png.")
    return 0


def _run_simulate_volumes(arguments: Namespace) -> int:
    options = _parse_flags(arguments, SimulateVolumesOptions)
    _check_train_extra()
    from sonokine_training.freehand.simulated_volumes import write_simulated_volumes

    thread_count = _parse_settings(arguments).threads
    worker_count = thread_count if thread_count > 1 else 0
    write_simulated_volumes(options.output_directory, options.subjects, options.seed, worker_count)
    return 0


def _run_evaluate_angles(arguments: Namespace) -> int:
    options = _parse_flags(arguments, EvaluateAnglesOptions)
    _check_train_extra()
    from sonokine_training.freehand.evaluation import evaluate_angles

    settings = _parse_settings(arguments)
    print(evaluate_angles(settings, options.output_directory, options.volumes, options.subjects, options.seed))
    return 0


def _run_evaluate_sweeps(arguments: Namespace) -> int:
    options = _parse_flags(arguments, EvaluateSweepsOptions)
    _check_train_extra()
    from sonokine_training.freehand.tracked_evaluation import evaluate_sweeps

    settings = _parse_settings(arguments)
    print(
        evaluate_sweeps(
            settings, options.sweep_directory, options.output_directory, options.profile, options.held_out_seed
        )
    )
    return 0


def _run_evaluate_strain(arguments: Namespace) -> int:
    options = _parse_flags(arguments, EvaluateOptions)
    strain_options = _parse_flags(arguments, StrainOptions)
    _check_train_extra()
    from sonokine_training.elastography.evaluation import evaluate_strain

    settings = _parse_settings(arguments)
    print(evaluate_strain(arguments.inputs, strain_options, settings, options.output_directory))
    return 0


def _add_evaluate_commands(commands: Subparsers) -> None:
    angles_parser = commands.add_parser("angles", help="Kaderdina et al.'s Figure 2 and drift, on unseen subjects")
    add_flags(angles_parser, EvaluateAnglesOptions)
    add_flags(angles_parser, Settings, EVALUATION_SETTINGS)
    angles_parser.set_defaults(run_command=_run_evaluate_angles)

    sweeps_help = "Drift, interval coverage and TUS-REC's pixel errors, on your tracked sweeps"
    sweeps_parser = commands.add_parser("sweeps", help=sweeps_help)
    add_flags(sweeps_parser, EvaluateSweepsOptions, positional_name="sweep_directory")
    add_flags(sweeps_parser, Settings, EVALUATION_SETTINGS)
    sweeps_parser.set_defaults(run_command=_run_evaluate_sweeps)

    strain_help = "Tehrani et al.'s CNR, strain ratio and SSIM on one pair, beside OVERWIND"
    strain_parser = commands.add_parser("strain", help=strain_help)
    input_help = "PRE and POST, or one file of frames"
    strain_parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=input_help)
    add_flags(strain_parser, EvaluateOptions)
    add_flags(strain_parser, StrainOptions, RF_READING_OPTIONS + RF_PAIR_OPTIONS)
    add_flags(strain_parser, Settings, EVALUATION_SETTINGS)
    strain_parser.set_defaults(run_command=_run_evaluate_strain)


def add_training_commands(commands: Subparsers) -> None:
    """Add `train`, `finetune`, `simulate-volumes` and `evaluate` to `commands`."""
    train_help = "Train a network, and export it with its card"
    train_parser = commands.add_parser("train", help=train_help, description=RESUME_HELP)
    add_flags(train_parser, TrainOptions, positional_name="job")
    add_flags(train_parser, Settings, TRAINING_SETTINGS)
    train_parser.set_defaults(run_command=_run_train)

    finetune_help = "Fit a strain model to your own RF, with no labels"
    finetune_parser = commands.add_parser("finetune", help=finetune_help, description=RESUME_HELP)
    add_flags(finetune_parser, FinetuneOptions, positional_name="rf_directory")
    add_flags(finetune_parser, RfOptions, RF_READING_OPTIONS)
    add_flags(finetune_parser, Settings, TRAINING_SETTINGS)
    finetune_parser.set_defaults(run_command=_run_finetune)

    simulate_help = "Write simulated hip volumes, for train and evaluate with --volumes"
    simulate_parser = commands.add_parser("simulate-volumes", help=simulate_help)
    add_flags(simulate_parser, SimulateVolumesOptions)
    add_flags(simulate_parser, Settings, ("threads",))
    simulate_parser.set_defaults(run_command=_run_simulate_volumes)

    evaluate_parser = commands.add_parser("evaluate", help="Compare models as the papers do")
    _add_evaluate_commands(evaluate_parser.add_subparsers(required=True))
