"""The rows that make all parts one size. They come last, so `lookup_first` finds a real row before them.

A `lookup` refuses a table that has one key with different values, and `real` differs between padding and a real row. So
padding never has a key of the part's real rows. Its own rows are alike in every other column, and may share a key.
"""

import itertools
from collections.abc import Callable

import numpy as np

from duet_client.arrays import Packed, Rows
from duet_client.scale.splitting import Column

# With two parts or more, one of so many keys belongs to another part, but for a chance of 2^-64.
_KEYS_TO_TRY = 64


def padded(rows: Rows, size: int, column: Column, party: str, is_elsewhere: Callable[[int], bool]) -> Rows:
    """`is_elsewhere` tells whether a number, as a key, belongs to another part."""
    if len(rows) == size:
        return rows
    if isinstance(rows, list):
        return rows + _texts(rows, size, column, party)
    if column.missing.is_allowed:
        present = np.ones(len(rows), bool) if rows.present is None else rows.present
        return Packed(_with_zeros(rows, size), rows.size, rows.is_signed, np.pad(present, (0, size - len(rows))))
    if column.is_key_of_table and 0 in (keys := rows.integers()):
        return Packed.of_integers(keys + [_free_key(set(keys), column, is_elsewhere)] * (size - len(rows)))
    return Packed(_with_zeros(rows, size), rows.size, rows.is_signed)


def _with_zeros(rows: Packed, size: int) -> bytes:
    return bytes(rows.data).ljust(size * rows.size, b"\0")


def _free_key(taken: set[int], column: Column, is_elsewhere: Callable[[int], bool]) -> int:
    """The partner's rows in this part lack a key that belongs to another. If the type has none left, it is 0."""
    least, most = column.kind.bounds
    free = list(itertools.islice((key for key in range(most, least - 1, -1) if key not in taken), _KEYS_TO_TRY))
    return next(filter(is_elsewhere, free), free[0] if free else 0)


def _texts(texts: list[str], size: int, column: Column, party: str) -> list[str]:
    if column.missing.is_allowed:
        return [""] * (size - len(texts))
    # The daemon takes this form for a text(N) too, and refuses any other text with U+0000.
    return [f"\0{party} {row}" for row in range(len(texts), size)]
