"""The answers as plain text, for a terminal."""

import textwrap

from nstar.report.contents import Contents

MOST_CLASSES = 3
FEWEST_ROWS = 10  # the recall of a rarer class is mostly luck


def as_text(contents: Contents) -> str:
    answers = [contents.advice, contents.target, contents.comparison]
    outlook = [] if contents.advice else contents.outlook.summary
    blocks = [answer.summary for answer in answers if answer]
    blocks += [outlook, _lagging_classes(contents), [_source(contents)]]
    blocks.append([f"Warning: {notice.message}" for notice in contents.warnings()])
    said: set[str] = set()  # several answers may open with the same caveat
    lines = []
    for block in blocks:
        new = [line for line in block if line.removeprefix("Warning: ") not in said]
        said.update(new)
        lines.append("\n".join(map(as_line, new)))
    return "\n\n".join(filter(None, lines))


def _lagging_classes(contents: Contents) -> list[str]:
    classes = [each for each in contents.classes if each.rows >= FEWEST_ROWS]
    lagging = [
        f"{each.name!r} {each.value_now:.0%} ({each.steps[0].value:.0%} with twice the data)"
        for each in classes[: min(MOST_CLASSES, len(classes) - 1)]
        if each.value_now < 0.995
    ]
    return [f"The least recall is that of {', '.join(lagging)}."] if lagging else []


def _source(contents: Contents) -> str:
    curve, learner = contents.curve, contents.request.learner
    assert curve.fits is not None and curve.measured is not None
    source = (
        f"{learner} on {contents.result.pilot.rows:,} rows"
        if contents.result
        else learner or "the sheet"
    )
    smallest, largest = curve.measured
    sizes = f"{len(curve.fits.log_n)} sizes from {smallest:,} to {curve.words.size(largest)}"
    return f"Based on {source}: {sizes}."


def as_line(sentence: str) -> str:
    """Users' column names must not reach the terminal as control codes."""
    printable = "".join(c if c.isprintable() else " " for c in sentence)
    return textwrap.fill(printable, 100, subsequent_indent="  ")
