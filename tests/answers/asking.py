"""Ask a question as the service does: JSON in, JSON out."""

import json

from nstar.answers.catalogue import QUESTIONS

METHODS = ("auto", "power", "linear", "logarithmic", "exponential", "power_floor")
COSTS = {"per_example": 1, "per_error": 1000, "score_set_size": 100}


def ask(name, **body):
    question = QUESTIONS[name]
    reply = question.answer(question.request.model_validate_json(json.dumps(body)))
    # Unlike pydantic, which would write null, json refuses NaN and infinity.
    return json.loads(json.dumps(reply.model_dump(), allow_nan=False))


def points(sizes, errors, **fields):
    return [
        {"n": int(n), "err": float(err), **fields} for n, err in zip(sizes, errors, strict=True)
    ]


def law(sizes, a=2.0, b=0.5, c=0.0, **fields):
    return points(sizes, [a * float(n) ** -b + c for n in sizes], **fields)


def codes(reply):
    return {warning["code"] for warning in reply["warnings"]}


HALVING = points([100, 400, 1600], [0.2, 0.1, 0.05])
FLOORED = law([100, 200, 400, 800, 1600], c=0.1)
REALISTIC = points([50, 100, 200, 400, 800, 1600], [0.291, 0.224, 0.178, 0.139, 0.115, 0.094])
