"""Costs and limits that no curve could turn into advice are refused before anything is fitted."""

from collections.abc import Iterable

from nstar.answers.purchase import require_an_end
from nstar.errors import InputError
from nstar.schemas.measurement import Measurement

SINGLE_TREES = ("c45", "information_network", "decision_tree")


def check_terms(measurement: Measurement, rows: int | None, not_trees: Iterable[str]) -> None:
    """`rows` counts the labelled rows, where that is known yet."""
    if measurement.costs is None:
        return
    require_an_end(measurement.costs, measurement.max_n)
    if measurement.costs.per_node and (names := ", ".join(not_trees)):
        raise InputError(
            f"`per_node` prices the nodes of a single tree, and {names} has none. Leave it out, "
            f"or use only {', '.join(SINGLE_TREES)}.",
            "costs.per_node",
        )
    if rows and measurement.max_n is not None and measurement.max_n < rows:
        raise InputError(
            f"max_n counts the {rows:,} examples you own too, so it must be at least that.", "max_n"
        )
