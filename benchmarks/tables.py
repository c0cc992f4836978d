"""Timing, and Markdown tables of the figures."""

import time


def timed(function, *args, **options):
    """Seconds on the wall clock, and what the function returned."""
    started = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - started, result


def heading(*columns):
    return f"| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}"


def row(*cells):
    shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"| {' | '.join(shown)} |"
