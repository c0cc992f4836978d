"""`--estimator module:factory`"""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from nstar.errors import InputError
from nstar.learners.plugins import cause_of, make_estimator


def load_estimator(reference: str) -> Any:
    """An estimator; or its factory, if that waits to be told the task."""
    module, _, name = reference.partition(":")
    if not (module and name) or module.endswith(".py") or "/" in module:
        raise InputError(
            "--estimator takes module:factory, such as my_model:make for the function `make` in "
            f"my_model.py in this folder, not {reference!r}."
        )
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(reference)
    except Exception as error:
        raise InputError(f"--estimator {reference} failed to load: {cause_of(error)}") from error
    if hasattr(found, "fit") and not inspect.isclass(found):
        return found
    if callable(found) and "task" in inspect.signature(found).parameters:
        return found
    return make_estimator(reference, found, None, {})
