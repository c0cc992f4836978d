"""The cores and memory that this process may use."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory(root: Path = Path("/")) -> int:
    """The machine's bytes, or fewer where a control group limits them, as a container's does."""
    limits = [int(psutil.virtual_memory().total)]
    for file in _memory_limit_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _memory_limit_files(root: Path) -> list[Path]:
    """Of this process's groups and their ancestors, in cgroup versions 2 and 1."""
    groups, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controller, path = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            group = Path(path.lstrip("/"))
            files += [mount / controller / each / name for each in (group, *group.parents)]
    return files
