"""The one settings class. Each setting is also a SONOKINE_* variable, and a flag of `sonokine serve`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from sonokine.core.cgroups import count_usable_cores
from sonokine.core.parameters.base import CommaSeparated


def _split_hosts(value: Any) -> Any:
    """Split at commas and spaces alone. `CommaSeparated` would also split `host:8000` and `rack1x2`."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Settings(BaseSettings):
    """The configuration of an engine and of a server."""

    model_config = SettingsConfigDict(env_prefix="SONOKINE_", env_ignore_empty=True, hide_input_in_errors=True)

    host: str = Field("127.0.0.1", description="The address to listen on")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto falls back to cpu; cuda does not")
    cuda_features: bool = Field(False, description="Experimental: on CUDA, prepare the networks' inputs there too")
    cuda_graphs: bool = Field(False, description="Experimental: on CUDA, replay repeated shapes as CUDA graphs")
    models: Path | None = Field(None, description="A directory of custom models, which become the defaults")
    default: Annotated[tuple[str, ...], NoDecode, CommaSeparated] = Field(
        (), description="Default models, by name: a,b"
    )
    threads: int = Field(
        default_factory=count_usable_cores, ge=1, description="Threads for one request (default: the CPU quota)"
    )
    api_key: SecretStr | None = Field(None, description="The key that /v1 requires. Safer as SONOKINE_API_KEY")
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_hosts)] = Field(
        (), description="Host names that a server with no key accepts, besides localhost and addresses: a,*.b.org"
    )
    workers: int | None = Field(
        None, ge=1, description="Jobs that can run at once (default: 2, or more with many cores and much memory)"
    )
    memory_mb: int | None = Field(
        None, ge=512, description="MiB for the server and its workers (default: the cgroup's limit, or else 2048)"
    )
    queue: int = Field(32, ge=1, description="The maximum number of admitted jobs; further ones get a 503")
    request_seconds: float = Field(120, gt=0, description="The time limit on a request, once it is uploaded")
    stall_seconds: float = Field(20, gt=0, description="The timeout of an idle upload or download")
