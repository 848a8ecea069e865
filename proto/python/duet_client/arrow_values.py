"""The numbers in a pandas column that Arrow holds, straight from its memory."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duet_client.kinds import Kind


def arrow_type_of(column: Any) -> Any:
    """None unless Arrow holds it."""
    return getattr(getattr(column, "dtype", None), "pyarrow_dtype", None)


def integers_of(kind: Kind, column: Any) -> NDArray[np.int64] | None:
    """For decimals and dates without gaps. None for another type, or if a value is wrong or over 64 bits."""
    if (type_ := arrow_type_of(column)) is None:
        return None
    import pyarrow as pa

    values = column.array.__arrow_array__()
    if kind.format == "date" and pa.types.is_date32(type_):
        return np.asarray(values.cast(pa.int32()).to_numpy(), np.int64)
    is_number = kind.type[0] in "iu" and (kind.places is not None or not kind.format)
    if is_number and pa.types.is_decimal(type_) and type_.scale >= 0:
        with contextlib.suppress(pa.ArrowException, ValueError):  # The cast rounds nothing.
            words = _bytes_of(values.cast(pa.decimal128(38, kind.places or 0)), 16).view("<i8")
            if (words[:, 1] == words[:, 0] >> 63).all():
                return words[:, 0]
    return None


def uuids_of(column: Any) -> tuple[bytes, NDArray[np.bool_]] | None:
    """As little-endian numbers, with which are present. Polars has a UUID as 16 bytes."""
    if (type_ := arrow_type_of(column)) is None:
        return None
    import pyarrow as pa

    if type_ not in (pa.uuid(), pa.binary(16), pa.binary(), pa.large_binary()):
        return None
    with contextlib.suppress(pa.ArrowInvalid):
        values = column.array.__arrow_array__().cast(pa.binary(16))
        return _bytes_of(values.fill_null(bytes(16)), 16)[:, ::-1].tobytes(), values.is_valid().to_numpy()
    return None


def _bytes_of(values: Any, size: int) -> NDArray[np.uint8]:
    """A row for each value."""
    if len(values) == 0:
        return np.zeros((0, size), np.uint8)
    whole = values.combine_chunks()
    return np.frombuffer(whole.buffers()[1], np.uint8, len(whole) * size, whole.offset * size).reshape(-1, size)
