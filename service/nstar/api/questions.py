"""The routes that answer at once, one for each question in the catalogue."""

from fastapi import APIRouter, Request, Response

from nstar.answers.catalogue import QUESTIONS, Question
from nstar.api.bodies import BodyRoute
from nstar.api.callers import as_json, caller_of
from nstar.api.problems import documented
from nstar.schemas.points import CurveOptions
from nstar.schemas.questions import ReviewRequest

router = APIRouter(
    tags=["Questions"], responses=documented(404, 409, 413, 422), route_class=BodyRoute
)


def _add_route(name: str, question: Question) -> None:
    async def answer(asked: CurveOptions, request: Request) -> Response:
        caller = await caller_of(request)  # quicker than as a dependency
        if isinstance(asked, ReviewRequest) and asked.new_job_id is not None:
            asked = await caller.use_store(caller.service.with_new_job, asked.new_job_id, asked)
        elif asked.job_id is not None:
            asked = await caller.use_store(caller.service.with_job_curves, asked.job_id, asked)
        return await caller.compute(lambda: as_json(question.answer(asked)))

    answer.__annotations__["asked"] = question.request
    answer.__doc__ = question.answer.__doc__
    route = router.post(
        f"/v1/{name}", name=name, summary=question.summary, response_model=question.reply
    )
    route(answer)


for entry in QUESTIONS.items():
    _add_route(*entry)
