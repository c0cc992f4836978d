"""How much more labelled data should we collect?

`Client` talks to a service. The functions of the same names need no server.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nstar.errors import InputError, NstarError
    from nstar.sdk.client import Client, JobFailedError, ProblemError
    from nstar.sdk.local import (
        backtest,
        compare,
        fit,
        measure,
        optimize,
        outlook,
        progressive,
        project,
        read_points,
        review,
        target,
    )
    from nstar.sdk.tracking import log_to_mlflow

__all__ = [
    "Client",
    "InputError",
    "JobFailedError",
    "NstarError",
    "ProblemError",
    "backtest",
    "compare",
    "fit",
    "log_to_mlflow",
    "measure",
    "optimize",
    "outlook",
    "progressive",
    "project",
    "read_points",
    "review",
    "target",
]
_HOMES = {
    "Client": "sdk.client",
    "JobFailedError": "sdk.client",
    "ProblemError": "sdk.client",
    "InputError": "errors",
    "NstarError": "errors",
    "log_to_mlflow": "sdk.tracking",
}


def __getattr__(name: str) -> Any:
    """Each name loads when first used, so that importing nstar costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'nstar' has no attribute {name!r}")
    return getattr(import_module(f"nstar.{_HOMES.get(name, 'sdk.local')}"), name)
