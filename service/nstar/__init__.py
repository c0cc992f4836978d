"""How much more labelled data should we collect?

`Client` talks to a service. The functions of the same names need no server.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nstar.errors import InputError, NstarError
    from nstar.python.client import Client, JobFailedError, ProblemError
    from nstar.python.local import (
        backtest,
        compare,
        fit,
        measure,
        optimize,
        progressive,
        project,
        read_points,
        review,
        target,
    )
    from nstar.python.tracking import log_to_mlflow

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
    "progressive",
    "project",
    "read_points",
    "review",
    "target",
]
_HOMES = {
    "Client": "python.client",
    "JobFailedError": "python.client",
    "ProblemError": "python.client",
    "InputError": "errors",
    "NstarError": "errors",
    "log_to_mlflow": "python.tracking",
}


def __getattr__(name: str) -> Any:
    """Each name loads when first used, so that importing nstar costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'nstar' has no attribute {name!r}")
    return getattr(import_module(f"nstar.{_HOMES.get(name, 'python.local')}"), name)
