"""Embedding on this process's threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Made = TypeVar("Made")


def map_with_progress(
    embed: Callable[[Item], Made],
    items: Sequence[Item],
    cores: int,
    report: Callable[[int, int], None],
) -> list[Made]:
    made: list[Made] = []
    report(0, len(items))
    with threadpool_limits(1), ThreadPoolExecutor(cores) as threads:
        for each in threads.map(embed, items):
            made.append(each)
            report(len(made), len(items))
    return made
