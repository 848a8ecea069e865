"""Types, and how their values are written outside a program."""

import datetime
import math
from typing import NamedTuple

EPOCH = datetime.datetime(1970, 1, 1)


class Type(NamedTuple):
    name: str
    bits: int = 0
    low: float = -math.inf
    high: float = math.inf
    places: int = 0
    format: str = ""  # Of a timestamp or a text.

    def __str__(self):
        return self.name

    @property
    def is_text(self):
        return self.name.startswith("text")

    @property
    def is_timestamp(self):
        return self.format.startswith("timestamp")

    @property
    def is_literal(self):
        return self.name == "literal"

    @property
    def zero(self):
        return "" if self.is_text else 0

    def with_places(self, places):
        return self._replace(places=places, format="")

    def holds(self, number):
        return not self.bits or self.low <= number <= self.high

    def wrap(self, number):
        return (number - self.low) % (1 << self.bits) + self.low if self.bits else number

    def key(self, value):
        """What equality compares."""
        return value.casefold() if self.format == "caseless" else value


def unsigned(bits):
    return Type(f"u{bits}", bits, 0, (1 << bits) - 1)


def signed(bits):
    return Type(f"i{bits}", bits, -(1 << bits - 1), (1 << bits - 1) - 1)


LITERAL = Type("literal")  # Of a number that takes its type from where it stands.
BOOL = Type("bool", 1, 0, 1)
U32, I32 = unsigned(32), signed(32)
SECONDS = signed(64).with_places(6)
TIMESTAMPS = [SECONDS._replace(format=kind) for kind in ("timestamp", "timestamptz")]


def with_point(units, places):
    whole, part = divmod(abs(units), 10**places)
    return f"{'-' * (units < 0)}{whole}.{part:0{places}}"


def format_of(of, in_hex=False):
    return of.format or (f"decimal({of.places})" if of.places else "hex" if in_hex else "")


def written(value, of, in_hex=False):
    """One row as the command line's JSON has it."""
    if of == BOOL:
        return bool(value)
    if of.is_timestamp:
        moment = EPOCH + datetime.timedelta(microseconds=value)
        return moment.isoformat(" ") + "+00:00" * (of.format == "timestamptz")
    if of.places:
        return with_point(value, of.places)
    return f"{'-' * (value < 0)}0x{abs(value):0{(of.bits + 3) // 4}x}" if in_hex else str(value)
