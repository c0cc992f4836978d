"""The commands, their arguments and their exit codes."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from nstar.cli.plan_arguments import add_plan_arguments
from nstar.errors import InputError, NstarError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="nstar", description="How much more labelled data should we collect?"
    )
    top.add_argument("--version", action="version", version=f"nstar {version('nstar')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    add_plan_arguments(commands.add_parser("plan", help="advise on a dataset or a sheet of points"))
    serve = commands.add_parser("serve", help="run the API and the page")
    serve.add_argument("--host", default="127.0.0.1", help="beyond loopback, set NSTAR_API_KEYS")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000")
    worker = commands.add_parser("worker", help="run a Celery worker on NSTAR_BROKER_URL")
    worker.add_argument("--check", action="store_true", help="only test the broker and database")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    # Work is spread over processes and threads, so a library's own threads would only compete.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    try:
        return _run(arguments)
    except NstarError as error:
        return _complain(error.detail, BAD_INPUT if _is_bad_input(error) else FAILED)
    except OSError as error:
        about_a_file = error.filename is not None
        message = f"{error.filename}: {error.strerror}" if about_a_file else str(error)
        return _complain(message, BAD_INPUT if about_a_file else FAILED)
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)  # without waiting for a thread's long fit


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command == "plan":
        from nstar.cli.plan import plan

        return plan(arguments)
    from nstar.cli import services

    if arguments.command == "serve":
        return services.serve(arguments.host, arguments.port)
    return services.worker(arguments.check)


def _is_bad_input(error: NstarError) -> bool:
    return (
        isinstance(error, InputError)
        or error.field is not None
        or getattr(error, "status", 0) in (413, 422)
    )


def _complain(message: str, code: int) -> int:
    print(f"nstar: {message}", file=sys.stderr)
    return code
