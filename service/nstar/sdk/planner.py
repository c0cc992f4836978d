"""The calls that work alike on a service and in this process."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeVar

from nstar.schemas import fits, questions
from nstar.schemas.points import CurveOptions, CurveReply
from nstar.schemas.problems import validated
from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet

FilePath = str | PathLike[str]
Answer = TypeVar("Answer", bound=CurveReply)


class Planner(ABC):
    """A question's keywords are the fields of its request, as plain values or as schemas."""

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

    @abstractmethod
    def _ask(self, name: str, request: CurveOptions, reply: type[Answer]) -> Answer: ...

    def fit(self, **request: Any) -> fits.FitReply:
        """Fit each formula to a curve."""
        return self._ask("fit", validated(fits.FitRequest, request), fits.FitReply)

    def project(self, **request: Any) -> fits.ProjectReply:
        """Forecast the error at `sizes`."""
        return self._ask("project", validated(fits.ProjectRequest, request), fits.ProjectReply)

    def backtest(self, **request: Any) -> fits.BacktestReply:
        """Test how well a curve's start predicts its rest."""
        return self._ask("backtest", validated(fits.BacktestRequest, request), fits.BacktestReply)

    def optimize(self, **request: Any) -> questions.OptimizeReply:
        """Find how many examples to buy at the given `costs`."""
        asked = validated(questions.OptimizeRequest, request)
        return self._ask("optimize", asked, questions.OptimizeReply)

    def target(self, **request: Any) -> questions.TargetReply:
        """Find the size that reaches `target_err`."""
        asked = validated(questions.TargetRequest, request)
        return self._ask("target", asked, questions.TargetReply)

    def progressive(self, **request: Any) -> questions.ProgressiveReply:
        """Replay progressive sampling on a curve."""
        asked = validated(questions.ProgressiveRequest, request)
        return self._ask("progressive", asked, questions.ProgressiveReply)

    def review(self, **request: Any) -> questions.ReviewReply:
        """Check the last forecast against `new_points`."""
        asked = validated(questions.ReviewRequest, request)
        return self._ask("review", asked, questions.ReviewReply)

    def compare(self, **request: Any) -> questions.CompareReply:
        """Rank learners by least total cost."""
        asked = validated(questions.CompareRequest, request)
        return self._ask("compare", asked, questions.CompareReply)
