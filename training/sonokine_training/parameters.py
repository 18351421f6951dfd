"""The options of `sonokine train` and `sonokine finetune`. Importing this module loads neither torch nor NumPy."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sonokine.inference.cards import NAME_PATTERN

SEED_LIMIT = 2**32  # seeds from this value upwards are reserved for validation and for fine-tuning's simulations
VALIDATION_SEED = SEED_LIMIT


class RunOptions(BaseModel):
    """The options that every training run has."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    output_directory: Path = Field(alias="out", description="The directory for the model and the run's work files")
    steps: int | None = Field(None, ge=1, description="Optimiser steps (default: the full schedule)")
    time_limit: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Seconds of training. The schedule is shortened to end by then"
    )
    seed: int = Field(0, ge=0, lt=SEED_LIMIT, description="The random seed. It also decides what is held out")
    batch_size: int | None = Field(
        None, ge=1, description="Samples a step in each process (default: by model and device)"
    )
    workers: int | None = Field(
        None,
        ge=0,
        description="Processes that simulate and load samples, for each training process (default: from --threads)",
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="Of the convolutions. auto takes bfloat16 where the model and the processor support it"
    )


class TrainOptions(RunOptions):
    """The options of `sonokine train`."""

    job: Literal["strain", "angles", "hip", "text"] = Field(
        description="The job that the model serves; or text, for the detector of burned-in text"
    )
    arch: str = Field(
        "default",
        description="default; for strain also mpwc++; for angles also prevost, seven-layer or seven-layer-flow",
    )
    name: str | None = Field(None, pattern=NAME_PATTERN, description="The model's name (default: own-JOB)")
    sweeps: Path | None = Field(None, description="For angles: a directory of tracked sweeps, with manifest.csv")
    volumes: Path | None = Field(None, description="For angles: a directory of volumes, with manifest.csv")
    stills: Path | None = Field(None, description="For hip: a directory of stills and masks, with manifest.csv")
    pretrained_model: str | None = Field(None, alias="from", description="A model to start from, with a new --seed")
    teachers: Path | None = Field(None, description="For strain and angles: a directory of models to imitate")
    narrow: bool = Field(
        False, description="For a paper's network: train a narrow copy, about 10 times faster, then widen it"
    )

    @property
    def model_name(self) -> str:
        """`name`, or its default for this job and architecture."""
        return self.name or f"own-{self.job}-{self.arch}".removesuffix("-default")

    @property
    def data_option(self) -> str | None:
        """The name of the option that gives the user's data, if any."""
        return next(iter(self.data_directories), None)

    @property
    def data_directories(self) -> dict[str, Path]:
        """The directories of the user's data that are given, by option."""
        directories = {"sweeps": self.sweeps, "volumes": self.volumes, "stills": self.stills}
        return {name: directory for name, directory in directories.items() if directory}


class FinetuneOptions(RunOptions):
    """The options of `sonokine finetune`."""

    rf_directory: Path = Field(description="A directory with files of frames, or with directories of single frames")
    name: str = Field("tuned-strain", pattern=NAME_PATTERN, description="The model's name")
    pretrained_model: str = Field(
        "strain", alias="from", description="The ONNX file of the model to start from, or a bundled model's name"
    )
    loss: Literal["planted", "bidirectional", "one-way"] | None = Field(
        None, description="planted (synthetic warps) is the default network's default. The others are Tehrani et al.'s"
    )
    force: bool = Field(False, description="Keep the fine-tuned weights even if they are worse")
    credit: str = Field("", description="Where the recordings came from, for the card")
