"""Going through a column's values one by one, and naming the row that is wrong."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from duet_client.errors import BadInputError

T = TypeVar("T")


class WrongRow(Exception):
    """It becomes a BadInputError once the row's place in the caller's column is known."""

    def __init__(self, row: int, cause: str, *, is_word: bool = False) -> None:
        self.row, self.cause = int(row), cause
        self.is_word = is_word  # The value is a text with no digit, so it may stand for a missing one.


def each(convert: Callable[[object], T], values: Iterable[object]) -> list[T]:
    converted: list[T] = []
    try:
        for value in values:
            converted.append(convert(value))
    except BadInputError as error:
        is_word = isinstance(value, str) and not any(map(str.isdigit, value))
        raise WrongRow(len(converted), str(error), is_word=is_word) from None
    return converted
