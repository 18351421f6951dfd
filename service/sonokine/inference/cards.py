"""Model cards: the JSON file beside an ONNX file that says what the model is and how it was trained."""

import hashlib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sonokine.core.errors import SetupError

CARD_FORMAT = 1
CARD_SUFFIX = ".card.json"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$"


class FanGeometry(BaseModel):
    """The fan on which a pairwise network was trained. Its predicted angles hold for this geometry alone."""

    pivot_mm: float
    depth_mm: float
    width_mm: float


class ModelCard(BaseModel):
    """A model's identity and provenance. The field names are a stored format, and the reply of /v1/models."""

    model_config = ConfigDict(frozen=True)

    format: int = Field(CARD_FORMAT, le=CARD_FORMAT)
    name: str = Field(pattern=NAME_PATTERN)
    job: str = Field(description="The task that the model was trained for")
    arch: str = Field(description="The architecture, which selects the estimator")
    sha256: str = Field(description="The digest of the ONNX file")
    parameters: int = Field(description="The number of weights")
    data: str = Field(description="The training data")
    seed: int
    command: str = Field(description="The commands that trained the model")
    training_minutes: float
    trained_on: str = Field(description="The hardware")
    figures: dict[str, float] = Field(description="Validation metrics")
    geometry: FanGeometry | None = None

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Return the card stored at `path`."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            detail = error.errors()[0]
            key = ".".join(map(str, detail["loc"]))
            raise SetupError(
                f"{path} is not a model card that this version reads: {key} {detail['msg']}.", code="invalid_model_card"
            ) from None

    def write_file(self, directory: Path) -> None:
        """Store the card in `directory`, under the model's name."""
        text = self.model_dump_json(indent=2, exclude_none=True) + "\n"
        (directory / f"{self.name}{CARD_SUFFIX}").write_text(text, encoding="utf-8")


def get_model_path(card_path: Path, suffix: str) -> Path:
    """Return the path of the file beside `card_path` that has the same model name and `suffix`."""
    return card_path.with_name(card_path.name.removesuffix(CARD_SUFFIX) + suffix)


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
