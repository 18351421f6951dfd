"""Ultrasound motion: strain from RF frames; probe angles, volumes and infant hip measurements from 2D sweeps.

Research software, not a medical device.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Client",
    "Engine",
    "SonokineError",
    "angles",
    "calibrate",
    "hip",
    "modulus",
    "sequence",
    "strain",
    "track",
    "volume",
]

if TYPE_CHECKING:
    from sonokine.client import Client
    from sonokine.core.errors import SonokineError
    from sonokine.jobs.engine import Engine, angles, calibrate, hip, modulus, sequence, strain, track, volume
else:

    def __getattr__(name: str) -> Any:
        """Import a public name on first use, so that `Client` and `sonokine --help` load no inference library."""
        if name not in __all__:
            raise AttributeError(f"module 'sonokine' has no attribute {name!r}")
        module_name = {"Client": ".client", "SonokineError": ".core.errors"}.get(name, ".jobs.engine")
        return getattr(import_module(module_name, __name__), name)
