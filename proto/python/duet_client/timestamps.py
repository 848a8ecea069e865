"""Timestamps, which a program has as microseconds since 1970, in UTC for a `timestamptz`."""

import contextlib
import datetime
import itertools
import operator
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duet_client.errors import BadInputError
from duet_client.libraries import is_from

_EPOCHS = {False: datetime.datetime(1970, 1, 1), True: datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)}
_MICROSECOND = datetime.timedelta(microseconds=1)
# Python reads more forms than these, and drops the digits after the sixth.
_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?(?:Z|[-+]\d\d(?::?[0-5]\d)?)?)?"
_TEXT = re.compile(_TIME, re.ASCII)
_LINES = re.compile(rf"(?:{_TIME}\n)*+", re.ASCII)
_TOO_FINE = (
    "has a part of a microsecond, which a timestamp does not hold; round it first, as with pandas' .dt.floor('us')"
)


def microseconds_of(moment: datetime.date | np.datetime64, is_zoned: bool) -> int:
    if not isinstance(moment, datetime.datetime | np.datetime64):
        moment = datetime.datetime.combine(moment, datetime.time())
    _require_zone(isinstance(moment, datetime.datetime) and moment.tzinfo is not None, is_zoned)
    if is_from("pandas", moment):
        moment = moment.to_datetime64()  # type: ignore[union-attr]
    if isinstance(moment, datetime.datetime):
        return (moment - _EPOCHS[is_zoned]) // _MICROSECOND
    if (exact := _of_datetime64(np.array([moment]))) is None:
        is_fine = np.datetime_data(moment.dtype)[0] in ("ns", "ps", "fs", "as")
        raise BadInputError(_TOO_FINE if is_fine else "is too far from 1970 for a timestamp")
    return int(exact[0])


def microseconds_of_text(text: str, is_zoned: bool) -> int:
    if seconds := re.fullmatch(r"(-?[0-9]{1,13})(?:\.([0-9]{1,6}))? seconds", text):
        return int(seconds[1] + (seconds[2] or "").ljust(6, "0"))
    if plain := _TEXT.fullmatch(re.sub(r" (?=[-+Z])", "", text.replace("UTC", "Z"))):
        try:
            moment = datetime.datetime.fromisoformat(plain[0])
        except ValueError:
            raise BadInputError("is no day of the calendar, or no time of day") from None
        return microseconds_of(moment, is_zoned)
    if re.search(r":[0-9]{2}\.[0-9]{6}0*[1-9]", text):
        raise BadInputError(_TOO_FINE)
    raise BadInputError(f"is not a timestamp like 2026-03-01 09:15:00{'+01:00' if is_zoned else ''}")


def microseconds_of_column(column: Any, is_zoned: bool) -> NDArray[np.int64] | None:
    """For a column without gaps. None if its values are of mixed types, or one is wrong."""
    dtype = getattr(column, "dtype", None)
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    if hasattr(dtype, "tz"):
        is_right = (dtype.tz is not None) == is_zoned  # type: ignore[union-attr]
        return _of_datetime64(column.to_numpy(f"M8[{dtype.unit}]")) if is_right else None  # type: ignore[union-attr]
    if isinstance(dtype, np.dtype) and dtype.kind == "M":
        return None if is_zoned else _of_datetime64(np.asarray(column))
    values = column.tolist() if hasattr(column, "tolist") else column
    types = set(map(type, values))
    with contextlib.suppress(TypeError, ValueError):  # A wrong zone, and a day that the calendar lacks.
        if types == {datetime.datetime}:
            return _of_datetimes(values, is_zoned)
        if types == {str} and _LINES.fullmatch("\n".join(values) + "\n"):
            return _of_datetimes(map(datetime.datetime.fromisoformat, values), is_zoned)
    return None


def text_of(microseconds: int) -> str:
    """In the form that suits any year."""
    seconds, rest = divmod(abs(microseconds), 10**6)
    return f"{'-' if microseconds < 0 else ''}{seconds}.{rest:06} seconds"


def moment_of(microseconds: int, is_zoned: bool) -> datetime.datetime | np.datetime64:
    """A datetime holds only the years 1 to 9999."""
    try:
        return _EPOCHS[is_zoned] + microseconds * _MICROSECOND
    except OverflowError:
        return np.datetime64(microseconds, "us")


def _require_zone(has_zone: bool, is_zoned: bool) -> None:
    if is_zoned and not has_zone:
        raise BadInputError(
            "has no time zone, and a timestamptz needs one; give it one, as with pandas' .dt.tz_localize(zone)"
        )
    if has_zone and not is_zoned:
        raise BadInputError(
            "has a time zone, and a timestamp has none; declare it timestamptz, or drop the zone, as with pandas' "
            ".dt.tz_localize(None)"
        )


def _of_datetimes(moments: Iterable[datetime.datetime], is_zoned: bool) -> NDArray[np.int64]:
    spans = map(operator.sub, moments, itertools.repeat(_EPOCHS[is_zoned]))
    return np.fromiter(map(operator.floordiv, spans, itertools.repeat(_MICROSECOND)), np.int64)


def _of_datetime64(moments: NDArray[np.datetime64]) -> NDArray[np.int64] | None:
    """NumPy rounds and wraps without a word when it changes a unit, so the result is converted back."""
    with contextlib.suppress(OverflowError):
        exact = moments.astype("M8[us]", copy=False)
        if exact is moments or (exact.astype(moments.dtype) == moments).all():
            return exact.view(np.int64)
    return None
