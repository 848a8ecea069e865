"""Between the arrays that Python has and those that the API takes and gives."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from duet_client.dates import days_of_texts
from duet_client.errors import BadInputError
from duet_client.kinds import Kind, checked_text, names_days, to_float
from duet_client.libraries import is_from
from duet_client.steps import PIECE_BYTES

T = TypeVar("T")

TEXTS_PER_PIECE = 4096


@dataclass(frozen=True, repr=False)
class Packed:
    """Little-endian elements, one after another."""

    data: bytes | memoryview
    size: int
    is_signed: bool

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


def encode(kind: Kind, value: Any, first: int = 0, *, means_nan: bool = False) -> Rows:
    """Errors count the rows from `first`. pandas marks a missing value with NaN, so there it is one unless meant."""
    if isinstance(value, Packed):
        return value
    try:
        rows = _encode(kind, value, first)
    except NotImplementedError:
        if not is_from("pandas", value):
            raise
        raise BadInputError(f"is of type {value.dtype}, which pandas cannot read; cast it in Arrow first") from None
    if kind.is_float and not means_nan and is_from("pandas", value):
        assert isinstance(rows, Packed)
        if (is_nan := np.isnan(np.frombuffer(rows.data, f"<f{rows.size}"))).any():
            raise BadInputError(
                f"at index {first + np.argmax(is_nan)} is missing, which is what NaN means in pandas; if the NaN is "
                "meant, name the input in as_written"
            )
    return rows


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
    numbers = rows.words() if rows.size <= 8 else np.array(rows.integers(), object)
    least = -kind.is_signed << (kind.width - 1)
    most = least + (1 << kind.width) - 1
    if len(rows) == 0 or least <= int(numbers.min()) <= int(numbers.max()) <= most:
        return None
    return next(index for index, number in enumerate(rows.integers()) if not least <= number <= most)


def decode(kind: Kind, packed: Packed) -> NDArray[Any]:
    """Decimals, and integers of over 64 bits, are Python's own objects."""
    if kind.is_float:
        return np.frombuffer(packed.data, f"<f{kind.size}").copy()
    if packed.size > 8 or kind.places is not None:
        return np.array([kind.from_integer(number) for number in packed.integers()], object)
    if kind.format == "date":
        return packed.words().astype(np.int64).astype("datetime64[D]")
    return packed.words().astype(bool) if kind.type == "bool" else packed.words()


def _encode(kind: Kind, value: Any, first: int) -> Rows:
    """NumPy's numbers and dates go in bulk, as do texts. Anything else goes one by one."""
    is_sequence = isinstance(value, list | tuple | range)
    if not is_sequence:
        _require_one_whole_column(value, first)
    is_text = is_sequence or getattr(getattr(value, "dtype", None), "kind", None) in ("O", "U", "T")
    if kind.format == "date" and is_text and (days := days_of_texts(value)) is not None:
        return Packed.of_array(days)
    if not is_sequence:
        value = np.asarray(value)
        if (packed := _in_bulk(kind, value, first)) is not None:
            return packed
    if kind.type == "text":
        texts = value.tolist() if isinstance(value, np.ndarray) else list(value)
        with contextlib.suppress(TypeError, UnicodeEncodeError):
            for at in range(0, len(texts), TEXTS_PER_PIECE):
                "".join(texts[at : at + TEXTS_PER_PIECE]).encode()
            return texts
        return _each(checked_text, texts, first)
    if kind.is_float:
        return _floats(kind, np.array(_each(to_float, value, first), np.float64), first)
    return Packed.of_integers(_each(kind.to_integer, value, first))


def _require_one_whole_column(value: Any, first: int) -> None:
    """Converting it to NumPy would drop a mask, and would turn integers with gaps into floats."""
    if value.ndim != 1:
        raise BadInputError(f"has {value.ndim} dimensions, and an array has one")
    if isinstance(value, np.ma.MaskedArray) and value.dtype.names is None:
        gaps = np.ma.getmaskarray(value)
    elif is_from("pandas", value) and not isinstance(value.dtype, np.dtype):
        gaps = np.asarray(value.isna())
    else:
        return
    if gaps.any():
        raise BadInputError(f"at index {first + np.argmax(gaps)} is missing")


def _in_bulk(kind: Kind, array: NDArray[Any], first: int) -> Packed | None:
    """None also if some value is wrong, which the slow way then names."""
    sort = array.dtype.kind
    if kind.type == "text" or sort not in ("M" if kind.format == "date" else "biuf" if kind.takes_bools else "iuf"):
        return None
    if kind.is_float:
        return _floats(kind, array, first)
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


def _floats(kind: Kind, array: NDArray[Any], first: int) -> Packed:
    with np.errstate(all="ignore"):
        floats = array.astype(f"f{kind.size}", copy=False)
    if floats is not array and (lost := (np.isinf(floats) | (floats == 0)) & (floats != array)).any():
        raise BadInputError(f"at index {first + np.argmax(lost)} does not fit {kind}")
    return Packed.of_array(floats)


def _each(convert: Callable[[object], T], values: Iterable[object], first: int) -> list[T]:
    converted: list[T] = []
    try:
        for value in values:
            converted.append(convert(value))
    except BadInputError as error:
        raise BadInputError(f"at index {first + len(converted)} {error}") from None
    return converted
