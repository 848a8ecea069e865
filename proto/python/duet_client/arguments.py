"""Checks of the numbers, durations and names that callers pass."""

import datetime
from collections.abc import Iterable, Mapping

import numpy as np

from duet_client.errors import BadInputError

Seconds = float | datetime.timedelta

_NUMBERS = (int, float, np.integer, np.floating)
_LONGEST = datetime.timedelta(days=3650)


def duration(name: str, value: object) -> datetime.timedelta:
    seconds = value.total_seconds() if isinstance(value, datetime.timedelta) else value
    if not isinstance(seconds, _NUMBERS) or not 0 < float(seconds) <= _LONGEST.total_seconds():
        raise BadInputError(f"{name} is a number of seconds or a timedelta, above 0 and up to {_LONGEST.days:,} days")
    return datetime.timedelta(seconds=float(seconds))


def count(name: str, value: object, least: int = 1) -> int:
    """The API takes a bound of 0 for none, so a bound starts from 1."""
    if not isinstance(value, _NUMBERS) or not least <= float(value) < 2**63 or value % 1 != 0:
        raise BadInputError(f"{name} is a whole number from {least} up")
    return int(value)


def names(name: str, value: object) -> list[str]:
    """One name alone stands for a list of it."""
    if not isinstance(value, Iterable):
        raise BadInputError(f"{name} is a list of names of inputs")
    return [text(f"each of {name}", each) for each in ([value] if isinstance(value, str) else value)]


def nulls(value: object) -> list[str] | dict[str, list[str]]:
    """One word alone stands for a list of it."""

    def words(given: object) -> list[str]:
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise BadInputError('nulls is a list of words like ["NA"], or a dict of such lists by the names of inputs')
        return [text("each word of nulls", word).strip() for word in ([given] if isinstance(given, str) else given)]

    if isinstance(value, Mapping):
        return {text("each name in nulls", name): words(given) for name, given in value.items()}
    return words(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise BadInputError(f"{name} is a str of printable characters")
    return value
