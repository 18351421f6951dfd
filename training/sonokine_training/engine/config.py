"""The configuration that identifies a training run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class TrainingConfig:
    """The values that define a run. A checkpoint resumes only under an equal configuration.

    The device, the precision and the process counts are excluded, so that a run can resume on another machine.

    Attributes:
        job: The job that the model serves.
        arch: The model's architecture.
        steps: The total number of optimiser steps.
        seed: The seed of the initial weights, the samples and the data split.
        batch_size: The number of samples in one step of one process.
        subcommand: The command that started the run.
        pretrained_model: The name of the model that the run starts from.
        loss: The name of the fine-tuning loss.
        data_option: The option that named the user's data: "sweeps", "volumes" or "stills".
        data_fingerprint: A digest of the content of the user's data.
        teacher_directory: The directory of the models whose estimates the run imitates.
        narrow: Whether a narrow copy of the network is trained, and widened for the export.
    """

    job: str
    arch: str
    steps: int
    seed: int
    batch_size: int
    subcommand: Literal["train", "finetune"] = "train"
    pretrained_model: str | None = None
    loss: str | None = None
    data_option: str | None = None
    data_fingerprint: str | None = None
    teacher_directory: str | None = None
    narrow: bool = False

    def format_command(self) -> str:
        """Return the command line of this run, with placeholders in place of the user's paths."""
        argv = ["sonokine", self.subcommand]
        argv += [self.job, "--arch", self.arch] if self.subcommand == "train" else ["RF_DIR"]
        argv += ["--out", "DIR", "--steps", str(self.steps), "--seed", str(self.seed)]
        argv += ["--batch-size", str(self.batch_size)]
        if self.narrow:
            argv += ["--narrow"]
        if self.pretrained_model:
            argv += ["--from", self.pretrained_model]
        if self.loss:
            argv += ["--loss", self.loss]
        if self.teacher_directory:
            argv += ["--teachers", "DIR"]
        if self.data_option:
            argv += [f"--{self.data_option}", "DIR"]
        return " ".join(argv)
