"""Reading a whole column of dates that are written like 2026-03-01."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST = np.frombuffer(b"0000-00-00\n", np.uint8)
_SPAN = np.frombuffer(b"9999-19-39\n", np.uint8) - _LEAST
_FIRST_DAY = np.datetime64("0001-01-01").astype(np.int64)


def days_of_texts(texts: Any) -> NDArray[np.int32] | None:
    """The days since 1970. None unless every value is a str of exactly that form, and a day of the calendar."""
    is_in_arrow = getattr(getattr(texts, "dtype", None), "storage", None) == "pyarrow" and texts.dtype.type is str
    try:
        days = _read_by_arrow(texts) if is_in_arrow else _read_by_numpy(texts)
    except (TypeError, ValueError, NotImplementedError):
        return None
    return days if days is not None and len(days) > 0 and days.min() >= _FIRST_DAY else None


def _read_by_arrow(texts: Any) -> NDArray[np.int32]:
    """For a pandas column without gaps. Arrow reads no other form, and makes no Python object for a row."""
    return np.asarray(getattr(texts, "array", texts).__arrow_array__().cast("date32").cast("int32"))


def _read_by_numpy(texts: Any) -> NDArray[np.int32] | None:
    """NumPy also reads a month alone, a time of day and "today", so the form is checked first."""
    lines = "\n".join(texts.tolist() if hasattr(texts, "tolist") else texts).encode("ascii") + b"\n"
    if len(lines) != len(texts) * len(_LEAST):
        return None
    if (np.frombuffer(lines, np.uint8).reshape(-1, len(_LEAST)) - _LEAST > _SPAN).any():
        return None
    return np.ndarray(len(texts), "S10", lines, strides=len(_LEAST)).astype("datetime64[D]").astype(np.int32)
