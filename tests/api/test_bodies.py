"""A wrong body costs no more than a right one."""

import importlib
import json
import pkgutil

import pytest
from fastapi.routing import APIRoute
from pydantic import ValidationError

import nstar.api
from nstar.api.app import create_app
from nstar.api.bodies import BodyRoute
from nstar.schemas.base import Request
from nstar.settings import Settings
from tests.samples import POINTS, QUICK_JOB, refusal

MANY = 120
FIELDS = {f"f{i}": ["80%"] for i in range(MANY)}
JUNK = [["80%"] * MANY, [{}] * MANY, [[["80%"]] * MANY] * 3, FIELDS, [FIELDS], {"a": FIELDS}]


def descendants(schema):
    return {each for child in schema.__subclasses__() for each in {child} | descendants(child)}


def test_no_schema_makes_an_error_of_every_bad_item():
    create_app(Settings(), None)  # loads every schema that a route takes
    counts = []
    for schema in descendants(Request):
        for body in (FIELDS, *({name: junk} for name in schema.model_fields for junk in JUNK)):
            try:
                schema.model_validate_json(json.dumps(body))
            except ValidationError as error:
                counts.append(error.error_count())
    assert len(counts) > 500
    assert max(counts) < 20


def test_every_route_reads_its_body_off_the_event_loop():
    names = [module.name for module in pkgutil.iter_modules(nstar.api.__path__, "nstar.api.")]
    routers = [getattr(importlib.import_module(name), "router", None) for name in names]
    taking_json = [
        route
        for router in filter(None, routers)
        for route in router.routes
        if isinstance(route, APIRoute) and route.body_field
        if route.body_field.field_info.media_type == "application/json"
    ]
    assert len(taking_json) > 10
    assert [route.path for route in taking_json if not isinstance(route, BodyRoute)] == []


@pytest.mark.parametrize("padding", [0, 2**14, 2**20], ids=["loop", "thread", "child"])
def test_a_body_of_any_size_gets_the_same_reply(http, padding):
    def post(body):
        return http.post("/v1/fit", content=json.dumps(body) + " " * padding)

    assert post({"points": POINTS}).json()["b"] == pytest.approx(0.5)
    reply = post({"points": [*POINTS, {"n": 5, "err": "80%"}], "x" * 5000: 1})
    assert len(refusal(reply, 422)) < 1000
    assert {error["field"][:12] for error in reply.json()["errors"]} == {"points.3.err", "x" * 12}


def test_nesting_is_refused_before_it_is_parsed(http):
    body = "[" + ("[" * 100 + "]" * 100 + ",") * 5000 + "0]"
    assert "500,000 lists and objects" in refusal(http.post("/v1/fit", content=body), 413)


def test_what_a_job_stores_is_limited(http):
    costs = {f"class {i}": {f"class {j}": 1 for j in range(200)} for i in range(200)}
    reply = http.post("/v1/jobs", json=QUICK_JOB | {"error_costs": costs})
    assert "262,144. Shorten `error_costs`" in refusal(reply, 413)


def test_a_form_has_few_fields(http):
    fields = {f"f{i}": "1" for i in range(100)}
    assert "fields" in refusal(http.post("/v1/datasets", files={"file": b"a"}, data=fields), 400)
