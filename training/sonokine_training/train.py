"""`sonokine train`. A new trainable model is one `Task` and one entry in `TASK_SPECS`."""

from dataclasses import dataclass
from typing import Any

from sonokine.core.errors import SetupError
from sonokine.core.settings import Settings
from sonokine.inference.cards import ModelCard
from sonokine_training.elastography.mpwc_task import MpwcTask
from sonokine_training.elastography.task import StrainTask
from sonokine_training.engine import distributed
from sonokine_training.engine.checkpoint import read_checkpoint, select_batch_size
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.loop import train_model
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.pretrained import PretrainedModel, find_pretrained_model
from sonokine_training.engine.runtime import configure_runtime, select_device
from sonokine_training.engine.task import Task
from sonokine_training.freehand.cohort import CustomCohort
from sonokine_training.freehand.pair_task import PrevostTask, SevenLayerFlowTask, SevenLayerTask
from sonokine_training.freehand.task import SweepTask
from sonokine_training.hip.custom_stills import CustomStills
from sonokine_training.hip.task import HipTask
from sonokine_training.parameters import TrainOptions
from sonokine_training.text.task import TextTask


@dataclass(frozen=True, slots=True)
class TaskSpec:
    """A trainable model.

    Attributes:
        task_type: Its task.
        data_options: The options that may give the user's data, which the task's constructor takes as `cohort`.
        cohort_pretrained_model: The default of `--from` when there is a cohort.
        supports_narrow: Whether the task implements `--narrow`.
        supports_teachers: Whether it implements `--teachers`.
    """

    task_type: type[Task[Any]]
    data_options: tuple[str, ...] = ()
    cohort_pretrained_model: str | None = None
    supports_narrow: bool = False
    supports_teachers: bool = False


SWEEP_OPTIONS = ("sweeps", "volumes")

# By job, then by architecture.
TASK_SPECS = {
    "strain": {
        "default": TaskSpec(StrainTask, supports_teachers=True),
        "mpwc++": TaskSpec(MpwcTask, supports_narrow=True),
    },
    "angles": {
        "default": TaskSpec(
            SweepTask, data_options=SWEEP_OPTIONS, cohort_pretrained_model="angles", supports_teachers=True
        ),
        "prevost": TaskSpec(PrevostTask, data_options=SWEEP_OPTIONS, supports_narrow=True),
        "seven-layer": TaskSpec(SevenLayerTask, data_options=SWEEP_OPTIONS, supports_narrow=True),
        "seven-layer-flow": TaskSpec(SevenLayerFlowTask, data_options=SWEEP_OPTIONS, supports_narrow=True),
    },
    "hip": {"default": TaskSpec(HipTask, data_options=("stills",), cohort_pretrained_model="hip")},
    "text": {"default": TaskSpec(TextTask)},
}


def _get_task_spec(options: TrainOptions) -> TaskSpec:
    specs = TASK_SPECS[options.job]
    if options.arch not in specs:
        raise SetupError(
            f"--arch {options.arch} is not a {options.job} architecture. Choose from: {', '.join(specs)}.",
            code="unknown_architecture",
            field="arch",
        )
    spec = specs[options.arch]
    if options.narrow and (options.pretrained_model or not spec.supports_narrow):
        raise SetupError(
            "--narrow trains one of the papers' networks from random weights. Remove it, or give such an --arch "
            "without --from.",
            code="unsupported_option",
            field="narrow",
        )
    return spec


def _load_cohort(options: TrainOptions, spec: TaskSpec) -> CustomCohort | CustomStills | None:
    directories = options.data_directories
    if not directories:
        return None
    if len(directories) > 1:
        flags = " and ".join(f"--{name}" for name in directories)
        raise SetupError(f"Give only one of {flags}.", code="conflicting_options", field=options.data_option)
    [(option, directory)] = directories.items()
    if option not in spec.data_options:
        accepted = " or ".join(f"--{name}" for name in spec.data_options) or "simulated data only"
        raise SetupError(
            f"The {options.job} job trains on {accepted}. Remove --{option}.", code="unsupported_option", field=option
        )
    if option == "stills":
        return CustomStills(directory)
    return CustomCohort(directory, option == "volumes", options.seed)


def _find_initial_model(options: TrainOptions, spec: TaskSpec, paths: RunPaths) -> PretrainedModel | None:
    default_reference = spec.cohort_pretrained_model if options.data_option else None
    reference = options.pretrained_model or default_reference
    if reference is None:
        return None
    pretrained = find_pretrained_model(reference, options.job, paths.weights)
    if pretrained.card.arch != options.arch:
        raise SetupError(
            f"--from {reference} has another architecture than {options.arch}. Give --arch {pretrained.card.arch}.",
            code="architecture_mismatch",
            field="arch",
        )
    return pretrained


def _get_teacher_directory(options: TrainOptions, spec: TaskSpec) -> str | None:
    if options.teachers and not spec.supports_teachers:
        raise SetupError(
            "Only the default strain and angles networks take --teachers. Remove it.",
            code="unsupported_option",
            field="teachers",
        )
    return str(options.teachers.resolve()) if options.teachers else None


def run_training(options: TrainOptions, settings: Settings) -> ModelCard | None:
    """Train a model, or resume its training, and write it to `options.output_directory`.

    Args:
        options: The model, its data and its schedule.
        settings: The device and the CPU quota.

    Returns:
        The model's card, or None in each of torchrun's processes but the first.
    """
    spec = _get_task_spec(options)
    task_type = spec.task_type
    paths = RunPaths(options.output_directory, options.model_name)
    cohort = _load_cohort(options, spec)
    pretrained = _find_initial_model(options, spec, paths)
    checkpoint = read_checkpoint(paths.checkpoint)
    device = select_device(settings)
    config = TrainingConfig(
        job=options.job,
        arch=options.arch,
        steps=options.steps or task_type.DEFAULT_STEPS,
        seed=options.seed,
        batch_size=select_batch_size(options.batch_size, checkpoint, task_type.DEFAULT_BATCH_SIZES[device.type]),
        pretrained_model=pretrained.card.name if pretrained else None,
        data_option=options.data_option,
        data_fingerprint=cohort.fingerprint if cohort else None,
        teacher_directory=_get_teacher_directory(options, spec),
        narrow=options.narrow,
    )
    with distributed.join_process_group(device):
        runtime = configure_runtime(options, settings, device, task_type.SUPPORTS_BFLOAT16)
        data_arguments = {"cohort": cohort} if cohort else {}
        task = task_type(config, paths, device, **data_arguments)
        task.pretrained = pretrained
        if pretrained:
            pretrained.load_weights(task.network)
        return train_model(task, runtime, checkpoint)
