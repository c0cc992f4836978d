"""Child processes for work that may crash, hang, swell or have to be stopped.

Functions are named, not imported, so the parent loads none of what they need. Children are
forked from a server that has done the imports, which makes a new one cheap.
"""

import gc
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any

import psutil

from nstar.errors import NstarError, TooLargeError
from nstar.settings import GIB, Settings

CHECK_SECONDS = 0.1
MOST_IDLE_BYTES = GIB
NICENESS = 5  # answers given at once go before fits

_context = multiprocessing.get_context("forkserver")


class ChildDiedError(Exception):
    """The child ended without answering."""


class AbandonedError(Exception):
    """The caller no longer wanted the answer, and the child was ended."""


def preload(*modules: str) -> None:
    """Start the fork server now, so that it imports while this process does."""
    _context.set_forkserver_preload(list(modules))
    forkserver.ensure_running()


class Children:
    """Keeps idle children for reuse. Each concurrent call has a child to itself."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[_Child] = []
        self._lock = threading.Lock()

    def call(
        self,
        function: str,
        *args: object,
        wanted: Callable[[], bool] = lambda: True,
        topic: str | None = None,
    ) -> Any:
        """Run `module:function` within the limits on time and memory, while `wanted()` holds.

        A child whose last call had the same `topic` is preferred, for what it still holds."""
        child = self._take(topic)
        child.topic = topic
        try:
            succeeded, value = self._await(child, function, args, wanted)
        except BaseException:
            child.end()
            raise
        with self._lock:
            self._idle.append(child)
        if not succeeded:
            raise value
        return value

    def trim(self, most_bytes: int = MOST_IDLE_BYTES) -> None:
        """End the idle children that hold more memory than this."""
        with self._lock:
            for child in [child for child in self._idle if child.memory() >= most_bytes]:
                self._idle.remove(child)
                child.end()

    def close(self) -> None:
        self.trim(0)

    def _take(self, topic: str | None) -> "_Child":
        with self._lock:
            self._idle.sort(key=lambda child: child.topic == topic)
            while self._idle:
                child = self._idle.pop()
                if not child.pipe.poll():  # an idle child has nothing to say unless it has died
                    return child
                child.end()
        return _Child()

    def _await(
        self, child: "_Child", function: str, args: object, wanted: Callable[[], bool]
    ) -> Any:
        seconds, memory = self._settings.max_chunk_seconds, self._settings.max_memory_bytes
        deadline = time.monotonic() + seconds
        try:
            child.pipe.send((function, args))
            while not child.pipe.poll(CHECK_SECONDS):
                if child.memory() > memory:
                    raise TooLargeError(
                        f"The work ran out of memory: it passed {memory / GIB:.3g} GiB "
                        "(NSTAR_MAX_MEMORY_BYTES). Use less data or a lighter learner."
                    )
                if time.monotonic() > deadline:
                    raise TooLargeError(
                        f"One step of the work ran past the time limit of {seconds:g} s "
                        "(NSTAR_MAX_CHUNK_SECONDS). Use less data or a quicker learner."
                    )
                if not wanted():
                    raise AbandonedError
            return child.pipe.recv()
        except (EOFError, ConnectionError):
            raise ChildDiedError(f"The process doing the work {child.cause_of_death()}.") from None


class _Child:
    topic: str | None = None

    def __init__(self) -> None:
        self.pipe, far_end = _context.Pipe()
        self._process = _context.Process(target=_serve, args=(far_end,), daemon=True)
        with far_end:
            self._process.start()
        self._watched = psutil.Process(self._process.pid)

    def memory(self) -> int:
        try:
            return int(self._watched.memory_info().rss)
        except psutil.NoSuchProcess:
            return 0

    def cause_of_death(self) -> str:
        self._process.join(1)
        code = self._process.exitcode
        if code == -signal.SIGKILL:
            return "was killed, perhaps by a system that was out of memory"
        return f"died with exit code {code}"

    def end(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._watched.kill()  # works even when the fork server has died, unlike Process.kill
        self._process.join()
        self.pipe.close()


def _serve(pipe: "Connection[Any, Any]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    os.nice(NICENESS)
    gc.freeze()  # collections would scan all that was imported, and copy its shared pages
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(*pipe.recv()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt(function: str, args: Sequence[object]) -> tuple[bool, object]:
    try:
        return True, pkgutil.resolve_name(function)(*args)
    except NstarError as error:
        return False, error
    except MemoryError:
        return False, TooLargeError("The work ran out of memory. Use less data.")
    except OSError as error:
        return False, OSError(error.errno, error.strerror or str(error))
    except Exception as error:
        # As text, since the parent may not have imported the exception's own class.
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return False, failure
