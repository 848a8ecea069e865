"""The type and format of an input or an output, and its single values as Python has them.

Errors here and in arrays.py name a row and a cause, and never a value, since that may be a secret. The conversions take
only values that are not missing.
"""

import contextlib
import datetime
import functools
import itertools
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal

import numpy as np

from duet_client import timestamps
from duet_client.errors import BadInputError
from duet_client.libraries import needed_conversion

Scalar = bool | int | float | str | Decimal | datetime.date | np.datetime64

_BOOLS = (bool, np.bool_)
_INTEGERS = (int, np.integer)
_NO_NUMBERS = (bool, np.timedelta64)  # Although they derive from integers.
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_HEX = re.compile(r"[-+]?0[xX][0-9a-fA-F]+")
_DATE = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})")
_FLOAT = re.compile(r"[-+]?(?:([0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
# A whole number with a point after this many digits has been through a float, which may have rounded it.
_DIGITS_OF_A_FLOAT = 16
# A spreadsheet writes a number of this many digits with an exponent, and drops its last ones.
_DIGITS_OF_A_CELL = 12
# Above the digits of the widest type, with the most places.
_MOST_DIGITS = 20_000
_LARGEST_IN_BULK = 10**40
_EXACT = Context(prec=MAX_PREC)


@dataclass(frozen=True)
class Kind:
    type: str
    format: str
    width: int
    places: int | None  # Of a decimal format.

    @staticmethod
    @functools.lru_cache
    def of(type: str, format: str = "") -> "Kind":
        sized = re.fullmatch(r"(?:[uif]|bits)([0-9]{1,8})", type)
        unsized = "text" if re.fullmatch(r"text\([0-9]{1,8}\)", type) else type
        width = int(sized[1]) if sized else {"bool": 1, "text": 128, "fp": 128, "gf128": 128}.get(unsized)
        known = re.fullmatch(r"|hex|date|timestamp|timestamptz|caseless|uuid|interval|decimal\(([0-9]{1,3})\)", format)
        if width is None or known is None:
            wrong = (
                f"type {type!r}, like u64 or i32" if width is None else f"format {format!r}, like decimal(2) or date"
            )
            raise BadInputError(f"this client knows no {wrong}")
        return Kind(type, format, width, int(known[1]) if known[1] else None)

    def __str__(self) -> str:
        return f"{self.type} format {self.format}" if self.format else self.type

    @property
    def size(self) -> int:
        """Of a packed element, in bytes."""
        return (self.width + 7) // 8

    @property
    def is_signed(self) -> bool:
        return self.type.startswith("i")

    @property
    def is_float(self) -> bool:
        return self.type in ("f32", "f64")

    @property
    def is_text(self) -> bool:
        return self.type.startswith("text")

    @property
    def is_timestamp(self) -> bool:
        return self.format.startswith("timestamp")

    @property
    def is_zoned(self) -> bool:
        return self.format == "timestamptz"

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest integer that it holds."""
        least = -self.is_signed << (self.width - 1)
        return least, least + (1 << self.width) - 1

    @property
    def takes_bools(self) -> bool:
        return self.type == "bool" or self.type.startswith("bits")

    @property
    def scale(self) -> int:
        return int(10 ** (self.places or 0))

    def to_integer(self, value: object) -> int:
        """As the program has it: 12.5 in decimal(2) is 1250, and a date is its days since 1970."""
        if isinstance(value, str):
            return self._parse(value.strip())
        if self.format == "date":
            return _days_of(value)
        if self.is_timestamp:
            if not isinstance(value, datetime.date | np.datetime64):
                raise wrong_type(value, "a datetime")
            return timestamps.microseconds_of(value, self.is_zoned)
        if isinstance(value, _BOOLS) and self.takes_bools:
            return int(value)
        if isinstance(value, _INTEGERS) and not isinstance(value, _NO_NUMBERS):
            return int(value) * self.scale
        if isinstance(value, float | np.floating):
            scaled = self._scale(Decimal(str(value)))
            if abs(scaled) >= 10 ** np.finfo(type(value)).precision:
                raise BadInputError("is a float too large to be exact; give it as an int, a Decimal or a str")
            return scaled
        if isinstance(value, Decimal):
            scaled = self._scale(value)
            if (
                self.places is None
                and scaled
                and len(value.as_tuple().digits) <= value.adjusted() >= _DIGITS_OF_A_CELL - 1
            ):
                raise BadInputError("has an exponent, as an id that a spreadsheet has rounded does; give it as an int")
            return scaled
        advice = "; to count it as 0 or 1, convert it with int() or .astype(int)" if isinstance(value, _BOOLS) else ""
        raise wrong_type(value, f"a value of {self}{advice}")

    def from_integer(self, number: int) -> Scalar:
        if self.is_timestamp:
            return timestamps.moment_of(number, self.is_zoned)
        if self.format == "date":
            if 1 <= number + _EPOCH <= datetime.date.max.toordinal():
                return datetime.date.fromordinal(number + _EPOCH)
            return np.datetime64(number, "D") if abs(number) < 2**63 else number
        if self.places is not None:
            return next(self.decimals([number]))
        return bool(number) if self.type == "bool" else number

    def decimals(self, numbers: Iterable[int]) -> Iterator[Decimal]:
        return map(_EXACT.scaleb, numbers, itertools.repeat(Decimal(-(self.places or 0))))

    def units_of(self, decimals: Sequence[Decimal]) -> list[int] | None:
        """The inverse of `decimals`. None if one has too many places, or is too large for this quick way."""
        if not -_LARGEST_IN_BULK < min(decimals) <= max(decimals) < _LARGEST_IN_BULK:
            return None
        scaled = list(map(_EXACT.scaleb, decimals, itertools.repeat(Decimal(self.places or 0))))
        units = list(map(int, scaled))
        return units if all(map(operator.eq, units, scaled)) else None

    def to_text(self, value: object) -> str:
        """For the API, which takes single values as text."""
        if self.is_text:
            return checked_text(value)
        return repr(to_float(value)) if self.is_float else self.integer_to_text(self.to_integer(value))

    def integer_to_text(self, number: int) -> str:
        if self.places is not None:
            return f"{self.from_integer(number):f}"
        if self.is_timestamp:
            return timestamps.text_of(number)
        return f"{Decimal(number):f}" + (" days" if self.format == "date" else "")

    def from_text(self, text: str) -> Scalar:
        if self.is_text:
            return text
        if self.is_float:
            return float(np.dtype(f"f{self.size}").type(text))
        return self.from_integer(self._parse(text))

    def _parse(self, text: str) -> int:
        if self.is_timestamp:
            return timestamps.microseconds_of_text(text, self.is_zoned)
        if self.format == "date":
            if re.fullmatch(r"-?[0-9]+ days", text):
                return int(Decimal(text.removesuffix(" days")))
            if parts := _DATE.fullmatch(text):
                with contextlib.suppress(ValueError):
                    return datetime.date(*map(int, parts.groups())).toordinal() - _EPOCH
            raise BadInputError("is not a date like 2026-03-01, with no time of day")
        if text.lower() in ("true", "false") and self.takes_bools:
            return int(text.lower() == "true")
        if self.type == "bool" and text not in ("0", "1"):
            raise BadInputError("is not true, false, 1 or 0")
        if _HEX.fullmatch(text) and self.places is None:
            return int(text, 16)
        if not _NUMBER.fullmatch(text):
            raise BadInputError("is not a number like -12.5, with no separators or exponent")
        scaled = self._scale(Decimal(text))
        if (self.places or 0) < 3 and _THOUSANDS.fullmatch(text):
            raise BadInputError("could be a fraction or a number of thousands, as 1.000 could; give it as a Decimal")
        if not self.places and text.lstrip("+-").find(".") >= _DIGITS_OF_A_FLOAT:
            raise BadInputError("was written from a float too large to be exact; export it with all its digits")
        return scaled

    def _scale(self, number: Decimal) -> int:
        if not number.is_finite():
            raise BadInputError("is infinite")
        if number and abs(number.adjusted()) > _MOST_DIGITS:
            raise BadInputError(f"does not fit {self}")
        top, bottom = number.as_integer_ratio()
        scaled, rest = divmod(top * self.scale, bottom)
        if rest:
            places = f"has more than {self.places} decimal places" if self.places else "is not a whole number"
            raise BadInputError(f"{places}; round it first")
        return scaled


def wrong_type(value: object, wanted: str) -> BadInputError:
    return BadInputError(needed_conversion(value) or f"is of type {type(value).__name__}, and not {wanted}")


def checked_text(value: object) -> str:
    if not isinstance(value, str):
        advice = "decode it first" if isinstance(value, bytes | bytearray) else "read such a column with dtype=str"
        raise wrong_type(value, f"a str; {advice}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise BadInputError("has a lone surrogate, and so is not text") from None
    return value


def to_float(value: object) -> float:
    if isinstance(value, float):
        return float(value)
    if not isinstance(value, int | Decimal | str | np.integer | np.floating) or isinstance(value, _NO_NUMBERS):
        raise wrong_type(value, "a number")
    if isinstance(value, str):
        if not (written := _FLOAT.fullmatch(value.strip())):
            raise BadInputError("is not a number like -1.5, 2e-3 or inf")
        is_finite_and_not_zero = bool((written[1] or "").strip("0."))
    else:
        is_finite_and_not_zero = not (isinstance(value, Decimal) and value.is_nan()) and value not in (
            0,
            math.inf,
            -math.inf,
        )
    with contextlib.suppress(ValueError, OverflowError):
        number = float(value)
        if not (is_finite_and_not_zero and abs(number) in (0, math.inf)):
            return number
    raise BadInputError("is not a number that a float holds")


def names_days(dtype: np.dtype[np.datetime64]) -> bool:
    return np.datetime_data(dtype)[0] not in ("W", "M", "Y")


def _days_of(value: object) -> int:
    if isinstance(value, np.datetime64):
        day = value.astype("datetime64[D]")
        if not names_days(value.dtype):
            raise BadInputError("is a week, a month or a year, and not a day")
        if day == value:
            return int(day.astype(np.int64))
    elif not isinstance(value, datetime.date):
        raise wrong_type(value, "a date")
    elif not isinstance(value, datetime.datetime) or (
        value.time() == datetime.time() and not getattr(value, "nanosecond", 0)
    ):
        return value.toordinal() - _EPOCH
    raise BadInputError("has a time of day; give the date alone")
