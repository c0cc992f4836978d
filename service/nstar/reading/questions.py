"""What a file leaves open, gathered so that one refusal asks for every option."""

from collections.abc import Iterator
from contextlib import contextmanager

from nstar.errors import InputError, TooLargeError


class OpenQuestions:
    """Reading goes on after a question, with a guess at its answer, to find the next."""

    def __init__(self) -> None:
        self.asked: dict[str | None, str] = {}

    def ask(self, option: str | None, message: str) -> None:
        self.asked.setdefault(option, message)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Holds a refusal back. A fault of the file that follows a guess may be the guess's."""
        try:
            yield
        except TooLargeError:
            raise
        except InputError as error:
            if error.field != "file" or not self.asked:
                self.ask(error.field, error.detail)

    def refuse_if_any(self) -> None:
        if self.asked:
            raise InputError(" ".join(self.asked.values()), next(iter(self.asked)))
