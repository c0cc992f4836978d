"""Small inputs that several tests share."""

import numpy as np
import pandas as pd

POINTS = [{"n": 100, "err": 0.2}, {"n": 400, "err": 0.1}, {"n": 1600, "err": 0.05}]
COSTS = {"per_example": 1, "per_error": 1000, "score_set_size": 100}
QUICK_JOB = {"dataset": {"builtin": "wine"}, "label": "class", "learners": [{"name": "c45"}]}
# Each of its fits takes minutes.
ENDLESS_JOB = {
    "dataset": {"builtin": "digits"},
    "label": "class",
    "protocol": {"name": "holdout", "sizes": [1200, 1300]},
    "learners": [
        {"name": "mlp", "params": {"max_iter": 10_000, "n_iter_no_change": 1000, "batch_size": 4}}
    ],
}


def customers(rows=300, seed=0):
    """Numbers, categories and missing cells, with a label that they partly explain."""
    rng = np.random.default_rng(seed)
    spend, visits = rng.gamma(4, 20, rows).round(2), rng.poisson(6, rows)
    plan = rng.choice(["basic", "plus", "pro"], rows)
    risk = (80 - spend) / 30 + (plan == "basic") - (visits - 6) / 4 + rng.normal(0, 0.5, rows)
    return pd.DataFrame(
        {
            "spend": np.where(rng.random(rows) < 0.05, np.nan, spend),
            "visits": visits,
            "plan": plan,
            "churned": np.where(risk > 0.5, "yes", "no"),
        }
    )


def upload(http, frame, name="customers.csv"):
    reply = http.post("/v1/datasets", files={"file": (name, frame.to_csv(index=False))})
    assert reply.status_code == 201, reply.text
    return reply.json()


def run_job(http, spec):
    reply = http.post("/v1/jobs", json=spec, headers={"Prefer": "wait=170"})
    assert reply.status_code == 202, reply.text
    return reply.json()


def refusal(reply, status):
    """The detail of a reply that must be a problem with this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]
