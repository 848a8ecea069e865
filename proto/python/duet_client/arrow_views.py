"""A query's views as Arrow tables or Polars frames."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from duet_client import api, arrays
from duet_client.arrays import Packed
from duet_client.errors import BadInputError
from duet_client.kinds import Kind
from duet_client.views import INTEGERS, nulls_of, packed_of, words_of


def table_of(pieces: Sequence[api.Table], for_polars: bool = False) -> Any:
    columns = list(zip(*(piece.columns for piece in pieces), strict=True))
    sizes = [piece.rows for piece in pieces]
    return pa.table({parts[0].name: _column_of(parts, sizes, for_polars) for parts in columns})


def polars_frame_of(pieces: Sequence[api.Table]) -> Any:
    import polars

    return polars.DataFrame(table_of(pieces, for_polars=True))


def _column_of(parts: Sequence[api.TableColumn], sizes: Sequence[int], for_polars: bool) -> Any:
    head, kind, is_null = parts[0], Kind.of(parts[0].type, parts[0].format), nulls_of(parts, sizes)
    if kind.is_text:
        texts = list(itertools.chain.from_iterable(part.texts[:] for part in parts))
        return pa.array(texts, pa.large_string(), mask=is_null)
    packed = packed_of(kind, parts)
    if head.sql_type in INTEGERS:
        return pa.array(words_of(packed).astype(INTEGERS[head.sql_type]), mask=is_null)
    if kind.type == "bool" or kind.is_float:
        return pa.array(arrays.decode(kind, packed), mask=is_null)
    if head.sql_type == "interval":
        return pa.array(words_of(packed), pa.duration("us"), mask=is_null)
    if kind.is_timestamp:
        return pa.array(words_of(packed), pa.timestamp("us", "UTC" if kind.is_zoned else None), mask=is_null)
    if kind.format == "date":
        return pa.array(words_of(packed), mask=is_null).cast(pa.int32()).cast(pa.date32())
    if head.sql_type == "uuid":
        in_order = _bytes_of(packed, 16)[:, ::-1]
        if for_polars:
            return _of_bytes(pa.binary(36), _hyphenated(in_order), is_null).cast(pa.large_string())
        return pa.ExtensionArray.from_storage(pa.uuid(), _of_bytes(pa.binary(16), in_order, is_null))
    return _decimals_of(head, kind, packed, is_null, 38 if for_polars else 76)


def _decimals_of(
    head: api.TableColumn, kind: Kind, packed: Packed, is_null: NDArray[np.bool_], most_digits: int
) -> Any:
    """Arrow's decimals have up to 38 digits in 16 bytes, or 76 in 32."""
    declared = re.match(r"numeric\(([0-9]+)", head.sql_type)
    places, possible = kind.places or 0, int(declared[1]) if declared else len(str(kind.bounds[1]))
    digits = 38 if max(possible, places) <= 38 else most_digits
    if places > digits or (possible > digits and max(map(abs, packed.integers()), default=0) >= 10**digits):
        raise BadInputError(
            f"the column {head.name} has over {digits} digits; round it in the query, or read the job with "
            "frames='pandas'"
        )
    type_ = (pa.decimal128 if digits == 38 else pa.decimal256)(digits, places)
    return _of_bytes(type_, _bytes_of(packed, type_.byte_width), is_null)


def _bytes_of(packed: Packed, size: int) -> NDArray[np.uint8]:
    """A row for each number, which is cut or extended to that size."""
    rows = np.frombuffer(packed.data, np.uint8).reshape(-1, packed.size)
    signs = (rows[:, -1:] >> 7) * np.uint8(255 if packed.is_signed else 0)
    return np.hstack([rows[:, :size], np.repeat(signs, max(size - packed.size, 0), axis=1)])


def _hyphenated(uuids: NDArray[np.uint8]) -> NDArray[np.uint8]:
    digits = np.frombuffer(uuids.tobytes().hex().encode(), np.uint8).reshape(-1, 32)
    return np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1)


def _of_bytes(type_: Any, rows: NDArray[np.uint8], is_null: NDArray[np.bool_]) -> Any:
    valid = np.packbits(~is_null, bitorder="little")
    return pa.Array.from_buffers(type_, len(rows), [pa.py_buffer(valid), pa.py_buffer(rows.tobytes())])
