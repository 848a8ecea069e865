"""Which of an input's values are missing. Among texts for a `text`, the daemon finds the blanks and the null words."""

import contextlib
import datetime
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duet_client import api, rows
from duet_client.errors import BadInputError
from duet_client.kinds import Kind, to_float
from duet_client.libraries import is_from
from duet_client.tables import find_port

Nulls = Sequence[str] | Mapping[str, Sequence[str]]

_GAPS = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_NEVER_MISSING = {bool, int, datetime.date, datetime.datetime}


def words_of(nulls: Nulls | None, is_its_name: Callable[[str], bool]) -> tuple[str, ...]:
    """Those for one input or column, as Missing has them."""
    if isinstance(nulls, Mapping):
        lists = [words for name, words in nulls.items() if is_its_name(name)]
    else:
        lists = [] if nulls is None else [nulls]
    return tuple(word for each in lists for word in each or [""])


@dataclass(frozen=True)
class Missing:
    """The rule for one input."""

    is_allowed: bool = False
    can_be_declared: bool = False  # A share and a circuit's value cannot be optional.
    words: tuple[str, ...] = ()  # As the API takes them: an empty one says that every other word is data.
    means_nan: bool = False
    is_in_pandas: bool = False

    @staticmethod
    def of(program: api.Program, party: str, port: api.Port, nulls: Nulls | None, means_nan: bool) -> "Missing":
        words = words_of(nulls, lambda name: find_port(program, party, name) == port)
        return Missing(port.is_optional, not port.is_shared and not port.type.startswith("bits"), words, means_nan)

    def refusal(self, kind: Kind) -> str:
        advice = "; give it a value, or declare it optional in the program" if self.can_be_declared else ""
        if kind.is_float and not self.means_nan:
            advice += " (NaN in a pandas column is missing too, unless the input is named in as_written)"
        return f"is missing{advice}"

    def numbers(self, kind: Kind) -> list[int | float]:
        """What words like -999 or 1900-01-01 stand for, since a reader has usually converted them already."""
        numbers: list[int | float] = []
        for word in () if kind.is_text else self.words:
            with contextlib.suppress(BadInputError):
                numbers.append(to_float(word) if kind.is_float else kind.to_integer(word))
        return numbers

    def covers(self, kind: Kind, value: object) -> bool:
        if isinstance(value, str):
            return not kind.is_text and self._covers_word(kind, value.strip())
        if isinstance(value, float | np.floating | Decimal):
            is_nan = value.is_nan() if isinstance(value, Decimal) else bool(value != value)
            return is_nan and not self._takes_nan(kind)
        if isinstance(value, np.datetime64):
            return bool(np.isnat(value))
        return type(value).__name__ in _GAPS

    def gaps(self, kind: Kind, column: Any) -> NDArray[np.bool_]:
        """True for each row of a list, a NumPy array or a pandas column that `covers` holds for."""
        if isinstance(column, np.ma.MaskedArray):
            return np.asarray(np.ma.getmaskarray(column) | self.gaps(kind, column.data))
        if is_from("pandas", column):
            return replace(self, is_in_pandas=True)._gaps_in_pandas(kind, column)
        if not isinstance(column, np.ndarray):
            return self._gaps_in_list(kind, column)
        if column.dtype.kind in "OUT":
            return self._gaps_in_list(kind, column.tolist())
        if column.dtype.kind == "M" or (column.dtype.kind == "f" and not self._takes_nan(kind)):
            return np.asarray(column != column)
        return np.zeros(len(column), bool)

    def _gaps_in_pandas(self, kind: Kind, column: Any) -> NDArray[np.bool_]:
        if isinstance(column.dtype, np.dtype) and self._takes_nan(kind):
            return self.gaps(kind, column.to_numpy())
        gaps = np.array(column.isna())
        if column.dtype.kind == "f":  # Arrow has NaN beside its null.
            gaps[~gaps] = self.gaps(kind, np.asarray(column[~gaps]))
        if kind.is_text or column.dtype.kind not in "OU" or column.dtype.type is Decimal:
            return gaps
        if kind.is_float:  # Its texts can be wrong, so they keep their rows.
            gaps |= self._gaps_in_list(kind, column.tolist())
        elif column.dtype.type is str and hasattr(column, "str"):
            gaps |= np.asarray(column.str.strip().isin(self._blanks), bool)
        else:
            gaps[~gaps] = self._gaps_in_list(kind, column[~gaps].tolist())
        return gaps

    def _gaps_in_list(self, kind: Kind, values: Sequence[Any]) -> NDArray[np.bool_]:
        types = set(map(type, values))
        if types <= _NEVER_MISSING or (types == {str} and kind.is_text) or (types == {float} and self._takes_nan(kind)):
            return np.zeros(len(values), bool)
        if types == {Decimal} and not kind.is_float:
            return np.fromiter(map(Decimal.is_nan, values), bool, len(values))
        if types == {str} and not kind.is_float:
            return np.fromiter(map(self._blanks.__contains__, map(str.strip, values)), bool, len(values))
        return np.array(rows.each(functools.partial(self.covers, kind), values), bool)

    def _covers_word(self, kind: Kind, word: str) -> bool:
        may_be_either = (self.is_allowed or self.is_in_pandas) and "" not in self.words and not self.means_nan
        if kind.is_float and may_be_either and word not in self.words and word.lower().lstrip("+-") == "nan":
            raise BadInputError('is missing, or else is a NaN as text; if it is data, put "" in nulls')
        return word in self._blanks

    def _takes_nan(self, kind: Kind) -> bool:
        return kind.is_float and (self.means_nan or not self.is_in_pandas)

    @functools.cached_property
    def _blanks(self) -> frozenset[str]:
        return frozenset(("", *self.words))
