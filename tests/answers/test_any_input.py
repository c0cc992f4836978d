"""Whatever the schemas accept gets finite numbers or a refusal that names its cause."""

import os
import random
from contextlib import suppress

import pytest
from pydantic import ValidationError

from nstar.answers.catalogue import QUESTIONS
from nstar.errors import InputError
from tests.answers.asking import METHODS, ask

CASES = int(os.environ.get("NSTAR_TEST_CASES", "300"))


class Draw(random.Random):
    """Values that are often ordinary and often at the very edge of what is allowed."""

    def size(self):
        edges = [1, 2, 3, 10**12, 10**12 - 1]
        return self.choice(
            [self.choice(edges), *(round(10 ** self.uniform(0, k)) for k in (4, 4, 12))]
        )

    def rate(self):
        return self.choice([self.choice([0, 1, 5e-324, 1e-300, 1e-17, 1 - 1e-16]), *self.shares()])

    def shares(self):
        return self.random(), self.random() ** 4

    def money(self):
        edges = [0, 5e-324, 1e-300, 1e15]
        return self.choice([self.choice(edges), *(10 ** self.uniform(-k, k) for k in (2, 4, 15))])

    def some(self, **makers):
        return {name: make() for name, make in makers.items() if self.random() < 0.3}

    def sizes(self):
        return [self.size() for _ in range(self.randint(2, 4))]

    def points(self):
        sizes = [self.size() for _ in range(self.choice([2, 2, 3, 4, 8, 60]))]
        errors = [self.rate() for _ in sizes]
        if self.random() < 0.6:
            sizes, errors = sorted(sizes), sorted(errors, reverse=True)
        known = self.some(
            sd=lambda: self.rate,
            runs=lambda: self.size,
            n_test=lambda: self.size,
            train_err=lambda: self.rate,
            model_size=lambda: self.money,
        )
        return [
            {"n": n, "err": err}
            | {key: make() for key, make in known.items() if self.random() < 0.9}
            for n, err in zip(sizes, errors, strict=True)
        ]

    def costs(self):
        return {name: self.money() for name in ("per_example", "per_error", "score_set_size")} | (
            self.some(
                setup=self.money,
                min_order=self.size,
                batch_size=self.size,
                tiers=lambda: [
                    {"from_quantity": q, "per_example": self.money()} for q in self.sizes()
                ],
                tier_pricing=lambda: "all_units",
                per_node=lambda: self.choice([0, self.money()]),
            )
        )

    def pilot(self):
        known = self.some(classes=self.size, majority_share=self.rate, error_scale=self.money)
        known |= self.some(baseline=self.rate, groups=self.size)
        return {"rows": self.size()} | known

    def schedule(self):
        shapes = [{"step": self.size()}, {"factor": 1.01}, {"sizes": self.sizes()}]
        return self.choice(shapes) | self.some(start=self.size)

    def in_another_metric(self, body):
        own = {"name": "reward", "higher_is_better": self.random() < 0.5}
        body["metric"] = self.choice(["auc", "mae", "r2", "perplexity", "bleu", "cost", own])
        scale = 1 if body["metric"] in ("auc", "bleu") else self.choice([1e-90, 1, 1e5, 1e90])
        scale *= (
            -1 if body["metric"] == "r2" or (body["metric"] is own and self.random() < 0.5) else 1
        )
        curves = [
            body.get("points", []),
            body["new_points"],
            *(c["points"] for c in body["curves"]),
        ]
        for point in (point for curve in curves for point in curve):
            point["value"] = point.pop("err") * scale + (body["metric"] == "perplexity")
            point |= self.some(se=self.rate)
        body["target_value"] = body.pop("target_err") * scale
        low, high = sorted([self.money(), self.money()])
        worth = self.choice([low, {"low": low, "high": high}])
        body["costs"] |= {"per_error": None, "score_set_size": None, "per_point": worth}

    def body(self, fields):
        law = {
            "a": self.choice([self.money(), 1e100, 2]),
            "b": self.choice([0, -10, 10, self.rate()]),
        }
        source = {"power_law": law} if self.random() < 0.2 else {"points": self.points()}
        body = source | {
            "curves": [{"learner": name, "points": self.points()} for name in "abc"],
            "method": self.choice(METHODS),
            "costs": self.costs(),
            "target_err": self.rate(),
            "new_points": self.points(),
            "sizes": self.sizes() if "costs" not in fields or self.random() < 0.2 else None,
        }
        if self.random() < 0.5:
            self.in_another_metric(body)
        body |= self.some(
            pilot=self.pilot,
            owned=lambda: self.size() - 1,
            max_n=self.size,
            budget=self.money,
            level=lambda: self.choice([0.01, 0.999]),
            confidence=lambda: self.choice([0.01, 0.5, 0.999]),
            fraction=self.rate,
            cost_ratios=lambda: [self.money()],
            schedule=self.schedule,
        )
        return {name: value for name, value in body.items() if name in fields}


@pytest.mark.parametrize("name", QUESTIONS)
def test_any_input(name):
    question, answered = QUESTIONS[name], 0
    for seed in range(CASES):
        body = Draw(seed).body(question.request.model_fields)
        try:
            question.request.model_validate(body)
        except ValidationError:
            continue
        with suppress(InputError):
            try:
                ask(name, **body)
            except Exception as error:
                error.add_note(f"seed {seed}: {body}")
                raise
            answered += 1
    assert answered > CASES / 5
