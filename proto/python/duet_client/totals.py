"""Finding a row of totals in a pandas frame, which would count every amount twice.

The daemon cannot see one, since the label that marks it is usually in a column that is no input.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duet_client.arrays import Packed, Rows
from duet_client.errors import BadInputError
from duet_client.kinds import Kind

_TOTAL = r"(sub-?)?totals?|sum|totale|totaal|summe|gesamt(ergebnis)?|suma"
# "All" is what pandas calls the margins of a pivot table.
_LABEL = re.compile(rf"all|({_TOTAL})\b.*|.*\b({_TOTAL}):?", re.IGNORECASE)
_LONGEST_LABEL = 40


def refuse_totals(table: Any, kind: Kind, rows: Rows, first: int = 0) -> None:
    """`table` is the DataFrame or the Series that `rows` are from. A sum alone does not make a row a total."""
    if not isinstance(rows, Packed) or kind.type == "bool" or kind.format == "date" or len(rows) < 2:
        return
    sums = _rows_that_are_sums(_as_floats(kind, rows))
    if len(sums) == 0:
        return
    labels = _columns_of_labels(table)
    labelled = [
        row for column in labels for row, cell in zip(sums, column.take(sums), strict=True) if _says_total(cell)
    ]
    if labelled:
        row, sign = min(labelled), "is labelled as a total"
    elif sums[-1] == len(rows) - 1 > 1 and any(_lacks_last_name(column) for column in labels):
        row, sign = sums[-1], "lacks a name that they have"
    else:
        return
    raise BadInputError(
        f"at index {first + row} is the sum of other rows and {sign}; drop that row, or use as_written if it is data"
    )


def _as_floats(kind: Kind, rows: Packed) -> NDArray[Any]:
    if kind.is_float:
        return np.frombuffer(rows.data, f"<f{rows.size}").astype(np.float64)
    if rows.size <= 8:
        return np.frombuffer(rows.data, f"<{'i' if rows.is_signed else 'u'}{rows.size}").astype(np.float64)
    unit = 1 << max(8 * rows.size - 512, 0)  # So that the widest fit a float.
    return np.array([number / unit for number in rows.integers()])


def _rows_that_are_sums(numbers: NDArray[Any]) -> NDArray[np.intp]:
    """Of all the rows above, which also finds the first of several subtotals; or the first row, of all below."""
    with np.errstate(all="ignore"):
        others = np.cumsum(numbers)
        whole = others[-1]
        others -= numbers
        others[0] = whole - numbers[0]
        return np.flatnonzero(np.abs(others - numbers) < 1e-7 * np.abs(numbers))


def _columns_of_labels(table: Any) -> list[Any]:
    """The levels of its index, and its columns, that can hold text."""
    columns = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    columns += [column for _, column in table.items()] if table.ndim == 2 else []
    return [column.array for column in columns if column.dtype.kind in "OU"]


def _says_total(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and _LABEL.fullmatch(cell.strip()) is not None


def _lacks_last_name(column: Any) -> bool:
    def is_name(cell: object) -> bool:
        return isinstance(cell, str) and cell.strip() != ""

    return not is_name(column[-1]) and all(map(is_name, column[:-1]))
