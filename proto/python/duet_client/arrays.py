"""Between the arrays that Python has and those that the API takes and gives."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duet_client import api, arrow_values
from duet_client.dates import days_of_texts
from duet_client.errors import BadInputError
from duet_client.kinds import Kind, checked_text, names_days, to_float
from duet_client.libraries import is_from
from duet_client.missing import Missing
from duet_client.rows import WrongRow, each
from duet_client.steps import PIECE_BYTES
from duet_client.timestamps import microseconds_of_column

TEXTS_PER_PIECE = 4096
# A float holds these exactly enough, and none can be read as a number of thousands.
_SHORT_NUMBERS = re.compile(r"(?:-?(?:[0-9]{1,13}\.[0-9]{1,2}|[0-9]{1,15})\n)*+")
_ADVICE_ON_WORDS = "; if that word stands for a missing value, list it in nulls"


@dataclass(frozen=True, repr=False, eq=False)
class Packed:
    """Little-endian elements, one after another."""

    data: bytes | memoryview
    size: int
    is_signed: bool
    present: NDArray[np.bool_] | None = None  # For each element, unless all are. One that is missing is zero.

    @staticmethod
    def of_array(array: NDArray[Any]) -> "Packed":
        ordered = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        return Packed(ordered.view(np.uint8).data, array.itemsize, array.dtype.kind == "i")

    @staticmethod
    def of_integers(numbers: Sequence[int]) -> "Packed":
        least, most = min(numbers, default=0), max(numbers, default=0)
        bits = max(most.bit_length(), (-least).bit_length()) + (least < 0)
        if bits <= 64:
            return Packed.of_array(np.array(numbers, np.int64 if least < 0 else np.uint64))
        size = (bits + 7) // 8
        return Packed(
            b"".join(number.to_bytes(size, "little", signed=least < 0) for number in numbers), size, least < 0
        )

    def __len__(self) -> int:
        return len(self.data) // self.size

    def message(self, first: int, end: int) -> api.PackedArray:
        present = b"" if self.present is None else np.packbits(self.present[first:end], bitorder="little").tobytes()
        data = bytes(self.data[first * self.size : end * self.size])
        return api.PackedArray(element_size=self.size, is_signed=self.is_signed, data=data, present=present)

    def integers(self) -> list[int]:
        if self.size <= 8:
            return list(self.words().tolist())
        starts = range(0, len(self.data), self.size)
        return [int.from_bytes(self.data[at : at + self.size], "little", signed=self.is_signed) for at in starts]

    def words(self) -> NDArray[Any]:
        """In NumPy's narrowest integer type that holds them. Their size is at most 8."""
        size = 1 << (self.size - 1).bit_length()
        wide = np.zeros((len(self), size), np.uint8)
        wide[:, size - self.size :] = np.frombuffer(self.data, np.uint8).reshape(-1, self.size)
        words: NDArray[Any] = wide.view(f"<{'i' if self.is_signed else 'u'}{size}").reshape(-1)
        return words if size == self.size else words >> 8 * (size - self.size)


Rows = Packed | list[str]


def is_array(value: object) -> bool:
    return isinstance(value, list | tuple | range | Packed) or getattr(value, "ndim", 0) > 0


def encode(kind: Kind, value: Any, first: int = 0, missing: Missing | None = None) -> Rows:
    """Errors count the rows from `first`. A missing text becomes an empty one."""
    if isinstance(value, Packed):
        return value
    missing = missing or Missing()
    try:
        return _with_gaps(kind, _as_column(value), missing)
    except WrongRow as wrong:
        advice = _ADVICE_ON_WORDS if wrong.is_word and missing.can_be_declared and not kind.is_text else ""
        raise BadInputError(f"at index {first + wrong.row} {wrong.cause}{advice}") from None
    except NotImplementedError:
        if not is_from("pandas", value):
            raise
        raise BadInputError(f"is of type {value.dtype}, which pandas cannot read; cast it in Arrow first") from None


def encode_single(kind: Kind, value: object, missing: Missing) -> str:
    """For the API, which takes single values as text, and a missing one as an empty text."""
    if not missing.covers(kind, value):
        text = kind.to_text(value)
        if kind.is_text or (to_float(value) if kind.is_float else kind.to_integer(value)) not in missing.numbers(kind):
            return text
    if not missing.is_allowed:
        raise BadInputError(missing.refusal(kind))
    return ""


def in_pieces(texts: list[str]) -> Iterator[list[str]]:
    """Each fits a request, which may have 16 MiB. A character takes up to four bytes."""
    for at in range(0, len(texts) or 1, TEXTS_PER_PIECE):
        piece = texts[at : at + TEXTS_PER_PIECE]
        if sum(map(len, piece)) <= PIECE_BYTES:
            yield piece
        else:
            yield from (piece[first : first + 16] for first in range(0, len(piece), 16))


def first_misfit(kind: Kind, rows: Rows) -> int | None:
    """The first integer that its type does not hold. For a job, the daemon finds that."""
    if not isinstance(rows, Packed) or kind.is_float:
        return None
    numbers, (least, most) = _numbers(kind, rows), kind.bounds
    if len(rows) == 0 or least <= int(numbers.min()) <= int(numbers.max()) <= most:
        return None
    return next(index for index, number in enumerate(rows.integers()) if not least <= number <= most)


def decode(kind: Kind, packed: Packed) -> NDArray[Any]:
    """Decimals, and integers of over 64 bits, are Python's own objects."""
    if kind.is_float:
        return np.frombuffer(packed.data, f"<f{kind.size}").copy()
    if kind.places is not None:
        return np.fromiter(kind.decimals(packed.integers()), object, len(packed))
    if packed.size > 8:
        return np.array([kind.from_integer(number) for number in packed.integers()], object)
    if kind.is_timestamp:
        return packed.words().astype(np.int64).view("datetime64[us]")
    if kind.format == "date":
        return packed.words().astype(np.int64).astype("datetime64[D]")
    return packed.words().astype(bool) if kind.type == "bool" else packed.words()


def _numbers(kind: Kind, rows: Packed) -> NDArray[Any]:
    if kind.is_float:
        return np.frombuffer(rows.data, f"<f{rows.size}")
    return rows.words() if rows.size <= 8 else np.array(rows.integers(), object)


def _as_column(value: Any) -> Any:
    """Converting to NumPy would drop a mask, and would turn a pandas column of integers with gaps into floats."""
    if isinstance(value, list | tuple | range):
        return value
    if value.ndim != 1:
        raise BadInputError(f"has {value.ndim} dimensions, and an array has one")
    is_masked = isinstance(value, np.ma.MaskedArray) and value.dtype.names is None
    return value if is_masked or is_from("pandas", value) else np.asarray(value)


def _with_gaps(kind: Kind, column: Any, missing: Missing) -> Rows:
    """Converts the values that are present, and spreads them out again."""

    def checked(present: NDArray[np.bool_]) -> bool:
        if not (is_whole := bool(present.all())) and not missing.is_allowed:
            raise WrongRow(int(np.argmin(present)), missing.refusal(kind))
        return is_whole

    present = ~missing.gaps(kind, column)
    if not checked(present):
        is_list = isinstance(column, list | tuple)
        column = list(itertools.compress(column, present.tolist())) if is_list else column[present]
    try:
        rows = _converted(kind, column)
    except WrongRow as wrong:
        wrong.row = int(np.flatnonzero(present)[wrong.row])
        raise
    if isinstance(rows, list):
        return rows if len(rows) == len(present) else _spread(np.array(rows, object), present, "").tolist()
    elements = np.frombuffer(rows.data, f"V{rows.size}")
    if words := missing.numbers(kind):
        numbers = _numbers(kind, rows)
        with np.errstate(over="ignore"):
            is_value = np.logical_and.reduce([numbers != word for word in words])
        present[present.copy()], elements = is_value, elements[is_value]
    if checked(present):
        return rows
    return Packed(_spread(elements, present, bytes(rows.size)).tobytes(), rows.size, rows.is_signed, present)


def _spread(values: NDArray[Any], present: NDArray[np.bool_], blank: str | bytes) -> Any:
    spread = np.full(len(present), blank, values.dtype)
    spread[present] = values
    return spread


def _converted(kind: Kind, column: Any) -> Rows:
    """NumPy's numbers and dates go in bulk, as do timestamps, Decimals and most texts. The rest goes one by one."""
    is_list = isinstance(column, list | tuple | range)
    may_be_text = is_list or column.dtype.kind in ("O", "U", "T")
    if (integers := arrow_values.integers_of(kind, column)) is not None:
        return Packed.of_array(integers)
    if kind.format == "date" and may_be_text and (days := days_of_texts(column)) is not None:
        return Packed.of_array(days)
    if kind.is_timestamp and (microseconds := microseconds_of_column(column, kind.is_zoned)) is not None:
        return Packed.of_array(microseconds)
    if may_be_text and (packed := _of_short_numbers(kind, column)) is not None:
        return packed
    if may_be_text and (packed := _of_decimals(kind, column)) is not None:
        return packed
    if not is_list:
        column = np.asarray(column)
        if (packed := _in_bulk(kind, column)) is not None:
            return packed
    if kind.is_text:
        texts = list(column) if is_list else column.tolist()
        with contextlib.suppress(TypeError, UnicodeEncodeError):
            for at in range(0, len(texts), TEXTS_PER_PIECE):
                "".join(texts[at : at + TEXTS_PER_PIECE]).encode()
            return texts
        return each(checked_text, texts)
    if kind.is_float:
        return _floats(kind, np.array(each(to_float, column), np.float64))
    return Packed.of_integers(each(kind.to_integer, column))


def _of_short_numbers(kind: Kind, column: Any) -> Packed | None:
    """For a column that was read as text. None unless every value is such a text."""
    if kind.is_text or kind.takes_bools:
        return None
    texts = column.tolist() if hasattr(column, "tolist") else column
    with contextlib.suppress(TypeError, ValueError):
        if _SHORT_NUMBERS.fullmatch("\n".join(texts) + "\n"):
            return _in_bulk(kind, np.fromiter(map(float, texts), np.float64, len(texts)))
    return None


def _of_decimals(kind: Kind, column: Any) -> Packed | None:
    """For a column as a database's driver gives it. None unless every value is a Decimal that fits."""
    if kind.places is None:
        return None
    values = column.tolist() if hasattr(column, "tolist") else column
    units = kind.units_of(values) if set(map(type, values)) == {Decimal} else None
    return None if units is None else Packed.of_integers(units)


def _in_bulk(kind: Kind, array: NDArray[Any]) -> Packed | None:
    """None also if some value is wrong, which the slow way then names."""
    sort = array.dtype.kind
    if kind.is_text or kind.is_timestamp:
        return None
    if sort not in ("M" if kind.format == "date" else "biuf" if kind.takes_bools else "iuf"):
        return None
    if kind.is_float:
        return _floats(kind, array)
    if sort == "M":
        days = array.astype("datetime64[D]")
        return Packed.of_array(days.astype(np.int64)) if names_days(array.dtype) and (days == array).all() else None
    if sort != "f" and kind.scale == 1:
        return Packed.of_array(array)
    if kind.scale > 10**15 or (sort == "f" and array.dtype != np.float64):
        return None
    with np.errstate(all="ignore"):
        scaled = np.rint(array.astype(np.float64) * kind.scale)
        is_exact = ((scaled / kind.scale == array) & (np.abs(scaled) < 10**15)).all()
    return Packed.of_array(scaled.astype(np.int64)) if is_exact else None


def _floats(kind: Kind, array: NDArray[Any]) -> Packed:
    with np.errstate(all="ignore"):
        floats = array.astype(f"f{kind.size}", copy=False)
    if floats is not array and (lost := (np.isinf(floats) | (floats == 0)) & (floats != array)).any():
        raise WrongRow(int(np.argmax(lost)), f"does not fit {kind}")
    return Packed.of_array(floats)
