"""Results name their metric, give each error rate as a `value` too, and have a verdict."""

import json
from typing import Any

from alembic import op
from sqlalchemy import column, select, table, update

revision = "0003"
down_revision = "0002"

_documents = table("job_documents", column("job_seq"), column("result"))
_VALUES = {"err": "value", "err_now": "value_now"}
_NEW_IN_ADVICE = ("additional_groups", "cost_range", "test_rows_to_prove")


def upgrade() -> None:
    connection = op.get_bind()
    finished = select(_documents.c.job_seq).where(_documents.c.result.is_not(None))
    for seq in connection.scalars(finished).all():
        own = _documents.c.job_seq == seq
        result = json.loads(connection.execute(select(_documents.c.result).where(own)).scalar_one())
        connection.execute(
            update(_documents).where(own).values(result=json.dumps(_upgraded(result)))
        )


def _upgraded(result: dict[str, Any]) -> dict[str, Any]:
    job, scale = result["provenance"]["specification"], result["pilot"]["error_scale"]
    metric = "cost" if job.get("error_costs") is not None else job["metric"]
    _add_values([result["curves"], result["comparison"]], scale)
    for curve in result["curves"]:
        for point in curve["points"]:
            point["sd"] = point["sd"] and point["sd"] * scale
        if advice := curve["advice"]:
            value_range = {end: err * scale for end, err in advice["err_range"].items()}
            advice |= dict.fromkeys(_NEW_IN_ADVICE) | {"metric": metric, "value_range": value_range}
            advice |= _decided(advice["additional"], advice["first_batch"])
    if result["comparison"]:
        result["comparison"]["metric"] = metric
        for row in result["comparison"]["ranking"]:
            row |= _decided(row["additional"], None)
    result["pilot"] |= {"metric": metric, "baseline": result["baseline_err"] * scale}
    terms = {name: job.get(name) for name in ("costs", "max_n", "budget")}
    return result | {"metric": metric, "terms": terms}


def _decided(additional: int, first_batch: dict[str, Any] | None) -> dict[str, Any]:
    order_now = first_batch["additional"] if first_batch else additional
    return {"verdict": "buy" if additional else "hold", "order_now": order_now}


def _add_values(node: Any, scale: float) -> None:
    if isinstance(node, dict):
        node |= {value: node[err] * scale for err, value in _VALUES.items() if err in node}
        node = [*node.values()]
    if isinstance(node, list):
        for child in node:
            _add_values(child, scale)
