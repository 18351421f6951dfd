"""The messages between a server and a worker.

Each is a pickle, preceded by its length. The content of uploads and replies follows its message as raw bytes, so that
it is never serialized and needs no file.
"""

import pickle
import struct
from dataclasses import dataclass
from typing import Any

from sonokine.core.errors import SonokineError
from sonokine.core.settings import Settings
from sonokine.inference.cards import ModelCard

LENGTH_PREFIX = struct.Struct("<Q")


class ListedModel(ModelCard):
    """A card, with the state of its model on this server."""

    default: bool
    device: str


@dataclass(frozen=True, slots=True)
class WorkerSetup:
    """The first message to a worker.

    Attributes:
        settings: The server's settings.
        engine_name: The class that runs jobs, as `module:name`. It is a name so that the server need not import it.
    """

    settings: Settings
    engine_name: str = "sonokine.jobs.engine:Engine"


@dataclass(frozen=True, slots=True)
class WorkerReady:
    """The worker has loaded and run `models`."""

    models: list[ListedModel]


@dataclass(frozen=True, slots=True)
class UploadHeader:
    """One file of a request."""

    field: str
    name: str
    byte_count: int


@dataclass(frozen=True, slots=True)
class JobRequest:
    """A job to run. The content of each of `uploads` follows, in order."""

    job_name: str
    uploads: list[UploadHeader]
    fields: dict[str, str]
    output_format: str


@dataclass(frozen=True, slots=True)
class LogEvent:
    """The arguments of a call to `log_event` in a worker."""

    level: int
    message: str
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class StageReport:
    """The stage that has started, or None once the job has ended, and the time in each stage so far."""

    stage: str | None
    stage_seconds: dict[str, float]


@dataclass(frozen=True, slots=True)
class LargeJobNotice:
    """The job has turned out to be large. The worker waits for a `LargeJobDecision`."""


@dataclass(frozen=True, slots=True)
class LargeJobDecision:
    """Whether the job continues. If not, its outcome is a `JobDeferral`."""

    can_continue: bool


class JobDeferral(BaseException):
    """Ends a job that is to run again later. It is no `Exception`, which a reader would report as a damaged file."""


@dataclass(frozen=True, slots=True)
class ReplyHeader:
    """The job succeeded. `byte_count` bytes of its encoded result follow."""

    byte_count: int
    warnings: list[str]


class WorkerBugError(Exception):
    """An unexpected exception in a worker. `args` holds its `describe_exception`, and not its message."""


type Outcome = WorkerReady | ReplyHeader | LargeJobNotice | JobDeferral | SonokineError | WorkerBugError
type Message = WorkerSetup | JobRequest | LargeJobDecision | LogEvent | StageReport | Outcome


def encode_message(message: Message) -> bytes:
    """Return `message` as it is sent."""
    payload = pickle.dumps(message)
    return LENGTH_PREFIX.pack(len(payload)) + payload
