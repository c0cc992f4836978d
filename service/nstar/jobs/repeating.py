"""A chore that repeats in the background and outlasts its own failures."""

import threading
from collections.abc import Callable

import structlog

log = structlog.get_logger()


class Repeating:
    def __init__(self, chore: Callable[[], None], seconds: float) -> None:
        self._chore = chore
        self._seconds = seconds
        self._due = threading.Event()
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._repeat, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._due.set()

    def hasten(self) -> None:
        """Do the chore now, or again if it is under way. Returns at once."""
        self._due.set()

    def _repeat(self) -> None:
        failing = False
        while not self._stopped:
            self._due.clear()
            try:
                self._chore()
                failing = False
            except Exception as error:
                if not failing:  # once for each outage
                    log.warning("chore failed", chore=self._chore.__name__, error=str(error))
                failing = True
            self._due.wait(self._seconds)
