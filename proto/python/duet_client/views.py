"""A query's views as pandas frames. A column's dtype follows from its SQL type, and never from its values."""

import dataclasses
import itertools
import uuid
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from duet_client import api, arrays
from duet_client.arrays import Packed
from duet_client.kinds import Kind

if TYPE_CHECKING:
    import pandas as pd

INTEGERS = {"smallint": np.int16, "integer": np.int32, "bigint": np.int64}
_NOT_A_TIME = np.iinfo(np.int64).min


def frame_of(pieces: Sequence[api.Table]) -> "pd.DataFrame":
    import pandas as pd

    columns = zip(*(piece.columns for piece in pieces), strict=True)
    sizes = [piece.rows for piece in pieces]
    return pd.DataFrame({parts[0].name: _column_of(parts, sizes) for parts in columns}, index=range(sum(sizes)))


def _column_of(parts: Sequence[api.TableColumn], sizes: Sequence[int]) -> Any:
    import pandas as pd

    head, kind = parts[0], Kind.of(parts[0].type, parts[0].format)
    is_null = nulls_of(parts, sizes)
    if kind.is_text:
        return pd.array(_objects(itertools.chain.from_iterable(part.texts[:] for part in parts), is_null), "string")
    packed = packed_of(kind, parts)
    if head.sql_type in INTEGERS:
        return pd.arrays.IntegerArray(words_of(packed).astype(INTEGERS[head.sql_type]), is_null)
    if kind.type == "bool":
        return pd.arrays.BooleanArray(arrays.decode(kind, packed), is_null)
    if kind.is_float:
        return pd.arrays.FloatingArray(arrays.decode(kind, packed), is_null)
    if head.sql_type == "interval":
        return np.where(is_null, _NOT_A_TIME, words_of(packed)).view("timedelta64[us]")
    if kind.is_timestamp:
        moments = pd.DatetimeIndex(np.where(is_null, _NOT_A_TIME, words_of(packed)).view("datetime64[us]"))
        return (moments.tz_localize("UTC") if kind.is_zoned else moments).array
    return pd.Series(_objects(_values_of(head.sql_type, kind, packed), is_null), dtype=object)


def _values_of(sql_type: str, kind: Kind, packed: Packed) -> Iterable[object]:
    if sql_type == "uuid":
        return (uuid.UUID(int=number) for number in dataclasses.replace(packed, is_signed=False).integers())
    if kind.format != "date":
        return kind.decimals(packed.integers())
    days = arrays.decode(kind, packed).tolist()  # NumPy leaves a day outside the years 1 to 9999 as an int.
    return map(kind.from_integer, packed.integers()) if int in set(map(type, days)) else list(days)


def words_of(packed: Packed) -> NDArray[np.int64]:
    return packed.words().astype(np.int64) if packed.size <= 8 else np.array(packed.integers(), np.int64)


def packed_of(kind: Kind, parts: Sequence[api.TableColumn]) -> Packed:
    return Packed(b"".join(part.packed.data for part in parts), kind.size, kind.is_signed)


def nulls_of(parts: Sequence[api.TableColumn], sizes: Sequence[int]) -> NDArray[np.bool_]:
    return np.concatenate([_nulls_in(part.valid, rows) for part, rows in zip(parts, sizes, strict=True)])


def _nulls_in(valid: bytes, rows: int) -> NDArray[np.bool_]:
    if not valid:
        return np.zeros(rows, bool)
    return np.asarray(np.unpackbits(np.frombuffer(valid, np.uint8), count=rows, bitorder="little") == 0)


def _objects(values: Iterable[object], is_null: NDArray[np.bool_]) -> NDArray[Any]:
    objects = np.fromiter(values, object, len(is_null))
    objects[is_null] = None
    return objects
