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
# At the start of a row, these need no sum to mark it.
_PLAIN_LABELS = [
    case(words) + end
    for words in ("total", "totals", "grand total", "subtotal", "totale", "totaal", "summe", "gesamt", "gesamtergebnis")
    for case in (str.lower, str.upper, str.capitalize, str.title)
    for end in ("", ":")
]


def refuse_totals(table: Any, kind: Kind, rows: Rows, first: int = 0) -> None:
    """`table` is the DataFrame or the Series that `rows` are from. A sum alone does not make a row a total."""
    if kind.type == "bool" or kind.format == "date" or kind.is_timestamp or len(rows) < 2:
        return
    found = _plainly_labelled(table)
    if found is None and isinstance(rows, Packed):
        found = _labelled_sum(table, _rows_that_are_sums(_as_floats(kind, rows), (kind.places or 0) >= 2))
    if found is not None:
        row, sign = found
        raise BadInputError(
            f"at index {first + row} looks like a total, since it {sign}; drop it, or use as_written if it is data"
        )


def _plainly_labelled(table: Any) -> tuple[int, str] | None:
    for column in _texts_among(table, [table.iloc[:, 0] if table.ndim == 2 else table]):
        if (is_labelled := np.asarray(column.isin(_PLAIN_LABELS), bool)).any():
            return int(np.argmax(is_labelled)), "is labelled as one"
    return None


def _labelled_sum(table: Any, sums: NDArray[np.intp]) -> tuple[int, str] | None:
    if len(sums) == 0:
        return None
    labels = _texts_among(table, [column for _, column in table.items()] if table.ndim == 2 else [])
    rows = [row for column in labels for row, cell in zip(sums, column.take(sums), strict=True) if _says_total(cell)]
    if rows:
        return int(min(rows)), "is the sum of other rows and is labelled as one"
    if sums[-1] == len(table) - 1 > 1 and any(map(_lacks_last_name, labels)):
        return int(sums[-1]), "is the sum of other rows and lacks a name that they have"
    return None


def _as_floats(kind: Kind, rows: Packed) -> NDArray[Any]:
    if kind.is_float:
        return np.frombuffer(rows.data, f"<f{rows.size}").astype(np.float64)
    if rows.size <= 8:
        return np.frombuffer(rows.data, f"<{'i' if rows.is_signed else 'u'}{rows.size}").astype(np.float64)
    unit = 1 << max(8 * rows.size - 512, 0)  # So that the widest fit a float.
    return np.array([number / unit for number in rows.integers()])


def _rows_that_are_sums(numbers: NDArray[Any], may_be_rounded: bool) -> NDArray[np.intp]:
    """Of all the rows above, which also finds the first of several subtotals; or the first row, of all below.

    A spreadsheet adds amounts before it rounds them, so their total may be off by a few units of the last place.
    """
    with np.errstate(all="ignore"):
        others = np.cumsum(numbers)
        whole = others[-1]
        others -= numbers
        others[0] = whole - numbers[0]
        sizes = np.abs(numbers)
        slack = np.minimum(np.sqrt(len(numbers)), sizes / 100) if may_be_rounded else 0
        return np.flatnonzero(np.abs(others - numbers) < 1e-7 * sizes + slack)


def _texts_among(table: Any, columns: list[Any]) -> list[Any]:
    """Those of the columns, and of the levels of the table's index, that can hold text."""
    levels = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    return [each.array for each in levels + columns if _may_hold_text(each.dtype)]


def _may_hold_text(dtype: Any) -> bool:
    """Not Arrow's lists, bytes and string views, in which pandas cannot look for a text."""
    return dtype.name in ("object", "category", "str", "string", "string[pyarrow]", "large_string[pyarrow]")


def _says_total(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and _LABEL.fullmatch(cell.strip()) is not None


def _lacks_last_name(column: Any) -> bool:
    def is_name(cell: object) -> bool:
        return isinstance(cell, str) and cell.strip() != ""

    return not is_name(column[-1]) and all(map(is_name, column[:-1]))
