"""The calls that work alike on a service and in this process."""

from abc import abstractmethod
from collections.abc import Mapping
from os import PathLike
from typing import Any

from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet
from nstar.sdk.questions import Questions

FilePath = str | PathLike[str]


class Planner(Questions):
    @abstractmethod
    def measure(
        self,
        data: Any,
        label: str,
        *,
        options: Mapping[str, Any] | None = None,
        progress: bool = True,
        **measurement: Any,
    ) -> Result:
        """Measure curves on a DataFrame or a file, read with `options`."""

    @abstractmethod
    def read_points(self, path: FilePath, **options: Any) -> PointSheet:
        """Read measured points from a file."""
