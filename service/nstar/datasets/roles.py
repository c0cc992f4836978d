"""Whether the columns that a job names can play their parts. Needs the summary alone."""

from collections.abc import Sequence

from nstar.errors import InputError
from nstar.reading.names import find_name
from nstar.reading.phrases import quoted
from nstar.schemas.tables import Column, Roles, TableSummary

_SURELY_CLASSES = 20  # up to this many values, if they repeat
_MOST_NUMBERED_CLASSES = 100


def resolve_roles(summary: TableSummary, roles: Roles) -> Roles:
    """The roles, checked, with each name spelt as the table spells it."""
    columns = {column.name: column for column in summary.columns}
    label = find_name(roles.label, columns, "label")
    group = None if roles.group is None else find_name(roles.group, columns, "group")
    time = None if roles.time is None else find_name(roles.time, columns, "time")
    exclude = [find_name(name, columns, "exclude") for name in roles.exclude]
    keep = [find_name(name, columns, "keep") for name in roles.keep]

    others: dict[str, Sequence[str | None]]
    others = {"group": [group], "time": [time], "exclude": exclude, "keep": keep}
    for field, names in others.items():
        if label in names:
            raise InputError(f"{quoted(label)} is the label, so it cannot be in `{field}`.", field)
    if both := set(keep).intersection(exclude):
        raise InputError(f"{quoted(min(both))} is in both `keep` and `exclude`.", "keep")
    _check_label(columns[label], summary.rows)
    for field, name in (("group", group), ("time", time)):
        if name is not None and columns[name].distinct < 2:
            raise InputError(
                f"Column {quoted(name)} needs two or more values to split by {field}.", field
            )
    if time is not None and columns[time].type not in ("numeric", "datetime"):
        raise InputError(
            f"Column {quoted(time)} is {columns[time].type}, so it has no order in time. "
            "Name a column of dates or numbers.",
            "time",
        )
    if not keep and not columns.keys() - {label, group, time, *exclude}:
        hint = " If the file has more columns, set `delimiter`." if len(columns) == 1 else ""
        raise InputError(f"No column is left to predict {quoted(label)} from.{hint}", "label")
    return Roles(label=label, group=group, time=time, exclude=exclude, keep=keep)


def _check_label(column: Column, rows: int) -> None:
    name, distinct = quoted(column.name), column.distinct
    if distinct + (column.type == "nominal" and len(column.markers)) < 2:
        has = "one class only" if distinct else "no values"
        raise InputError(f"The label {name} has {has}. Two or more classes are needed.", "label")
    rows_each = (rows - column.missing) / max(distinct, 1)
    if column.type == "datetime":
        is_measured = True
    elif column.type != "numeric":
        is_measured = False
    elif distinct <= _SURELY_CLASSES:
        is_measured = distinct > 5 and rows_each < 2
    else:
        is_measured = not column.whole or distinct > _MOST_NUMBERED_CLASSES or rows_each < 5
    if is_measured:
        raise InputError(
            f"The label {name} is a measurement, with {distinct:,} different values, and nstar "
            "measures classification. Name a column of classes, or cut this one into ranges. "
            "If its values are classes, read the file with the column nominal in `types`.",
            "label",
        )
    if distinct > _SURELY_CLASSES and rows_each < 2:
        raise InputError(
            f"The label {name} has {distinct:,} different values in {rows:,} rows, like an "
            "identifier or free text. Name a column of classes.",
            "label",
        )
