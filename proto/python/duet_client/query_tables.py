"""The caller's frames as the tables of a query. The daemon checks NOT NULL, keys and the lengths of texts."""

import itertools
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from duet_client import api, arrays, arrow_inputs, arrow_values
from duet_client.arrays import TEXTS_PER_PIECE, Packed, Rows
from duet_client.errors import BadInputError, naming
from duet_client.kinds import Kind
from duet_client.libraries import is_from, needed_conversion
from duet_client.missing import Missing, Nulls, words_of
from duet_client.steps import PIECE_BYTES
from duet_client.tables import is_series, require_party
from duet_client.totals import refuse_totals

if TYPE_CHECKING:
    import pandas as pd

    Tables = Mapping[str, Mapping[str, object] | pd.DataFrame | arrow_inputs.Table]


@dataclass(frozen=True, repr=False)
class EncodedTable:
    name: str
    rows: int
    columns: dict[str, Rows]

    def pieces(self) -> Iterator[api.Table]:
        step = max(PIECE_BYTES // max(self._bytes_per_row, 1), 1)
        step = min(step, TEXTS_PER_PIECE) if self._texts else step
        for first in range(0, self.rows or 1, step):
            yield from self._pieces_of(first, min(first + step, self.rows))

    def fits(self, most_bytes: int) -> bool:
        return self.rows <= TEXTS_PER_PIECE and self.rows * self._bytes_per_row + self._letters(0, None) <= most_bytes

    @property
    def _texts(self) -> list[list[str]]:
        return [column for column in self.columns.values() if isinstance(column, list)]

    @property
    def _bytes_per_row(self) -> int:
        """Without the texts' own. A text takes two to mark its place."""
        return sum(column.size if isinstance(column, Packed) else 2 for column in self.columns.values())

    def _letters(self, first: int, end: int | None) -> int:
        return sum(sum(map(len, texts[first:end])) for texts in self._texts)

    def _pieces_of(self, first: int, end: int) -> Iterator[api.Table]:
        if end - first > 1 and self._letters(first, end) > PIECE_BYTES:
            yield from self._pieces_of(first, middle := (first + end) // 2)
            yield from self._pieces_of(middle, end)
            return
        piece = api.Table(name=self.name, rows=end - first)
        for name, column in self.columns.items():
            if isinstance(column, list):
                piece.columns.add(name=name, texts=column[first:end])
                continue
            packed = column.message(first, end)
            valid, packed.present = packed.present, b""
            piece.columns.add(name=name, packed=packed, valid=valid)
        yield piece


class TableEncoder:
    """Adds to `spec` what the daemon must know of `nulls` and `as_written`, which is what they say of texts."""

    def __init__(self, program: api.Program, spec: api.JobSpec, nulls: Nulls | None, as_written: Sequence[str]) -> None:
        require_party(program, spec.party)
        self._own = [table for table in program.tables if spec.party in table.parties]
        self._spec, self._nulls, self._as_written = spec, nulls, as_written
        known = {name for table in self._own for column in table.columns for name in _names_of(table, column.name)}
        for option, names in (("as_written", as_written), ("nulls", nulls if isinstance(nulls, Mapping) else ())):
            if wrong := [name for name in names if name not in known]:
                raise BadInputError(f"{option}: {wrong[0]!r} is no column of {spec.party}'s tables")

    def encode(self, tables: "Tables") -> list[EncodedTable]:
        if not isinstance(tables, Mapping):
            raise BadInputError('tables is a dict by the tables\' names, like {"orders": frame}')
        encoded = [self._encode(self._find(name), given) for name, given in tables.items()]
        if twice := [a.name for a, b in itertools.combinations(encoded, 2) if a.name == b.name]:
            raise BadInputError(f"table {twice[0]} is given twice")
        return encoded

    def _find(self, name: str) -> api.Relation:
        found = [table for table in self._own if name in (table.name, _full_name(table))]
        if len(found) > 1:
            raise BadInputError(f"{name!r} could be {' or '.join(map(_full_name, found))}; name its schema")
        if not found:
            own = ", ".join(table.name for table in self._own) or "none"
            raise BadInputError(f"{name!r} is no table of {self._spec.party}'s; they are {own}")
        return found[0]

    def _encode(self, table: api.Relation, given: Any) -> EncodedTable:
        name = _full_name(table)
        with naming(f"table {name}"):
            given, from_arrow = _without_arrow(table, given)
            labels = _labels_of(table, given)
            if is_from("dask", given):
                given = given[list(labels.values())].compute()
            rows = _rows_of(given)
        columns: dict[str, Rows] = {}
        for column in (column for column in table.columns if column.is_needed):
            with naming(f"column {name}.{column.name}"):
                label = labels[column.name]
                columns[column.name] = self._encode_column(table, column, given[label], given, label in from_arrow)
        return EncodedTable(name, rows, columns)

    def _encode_column(
        self, table: api.Relation, column: api.Relation.Column, values: Any, given: Any, is_from_arrow: bool
    ) -> Rows:
        names = _names_of(table, column.name)
        is_as_written = not set(names).isdisjoint(self._as_written)
        words = words_of(self._nulls, names.__contains__)
        is_uuid = column.sql_type == "uuid"
        if is_uuid and not any(words) and (uuids := arrow_values.uuids_of(values)):
            return Packed(uuids[0], 16, Kind.of(column.type).is_signed, uuids[1])
        kind = Kind.of("text") if is_uuid else Kind.of(column.type, column.format)
        missing = Missing(is_allowed=True, can_be_declared=True, words=words, means_nan=is_as_written or is_from_arrow)
        rows = arrays.encode(kind, _with_uuids_as_text(values) if is_uuid else values, missing=missing)
        if kind.is_text:
            self._spec.nulls.extend(f"{names[-1]}={word}" for word in words)
            self._spec.as_written.extend([names[-1]] if is_as_written else [])
        if is_series(values) and not is_as_written and not kind.is_text:
            refuse_totals(given if is_from("pandas", given) else values, kind, rows)
        return rows


def _full_name(table: api.Relation) -> str:
    return f"{'public' if len(table.parties) == 2 else _quoted(table.parties[0])}.{_quoted(table.name)}"


def _quoted(name: str) -> str:
    """As the daemon writes it, so that a dot within it is no separator."""
    return name if re.fullmatch("[a-z0-9_]+", name) else '"' + name.replace('"', '""') + '"'


def _names_of(table: api.Relation, column: str) -> tuple[str, ...]:
    """The longest is the last."""
    return column, f"{table.name}.{column}", f"{_full_name(table)}.{_quoted(column)}"


def _without_arrow(table: api.Relation, given: Any) -> tuple[Any, set[Any]]:
    """With the labels of the columns that were Arrow's. Arrow has a null, so its NaN is a value."""
    if arrow_inputs.is_table(given):
        needed = {column.name.lower() for column in table.columns if column.is_needed}
        frame = arrow_inputs.frame_of(
            given, lambda label: label.lower().removesuffix(".1") in needed or label.lower() in needed
        )
        return frame, set(frame.columns)
    if not isinstance(given, Mapping):
        return given, set()
    columns = {label: arrow_inputs.series_of(each) for label, each in given.items() if arrow_inputs.is_column(each)}
    return {**given, **columns}, set(columns)


def _labels_of(table: api.Relation, given: Any) -> dict[str, Any]:
    """What the caller calls each column that is needed. SQL has made a name lower case unless it was in quotes."""
    if conversion := needed_conversion(given):
        raise BadInputError(conversion)
    if not isinstance(given, Mapping) and not (hasattr(given, "columns") and getattr(given, "ndim", 0) == 2):
        raise BadInputError(
            f"is of type {type(given).__name__}, and not a DataFrame or a dict of columns, nor an Arrow table, a "
            "DuckDB relation or a Parquet file"
        )
    labels = list(given if isinstance(given, Mapping) else given.columns)
    found: dict[str, Any] = {}
    for name in (column.name for column in table.columns if column.is_needed):
        alike = [each for each in labels if each == name] or [each for each in labels if str(each).lower() == name]
        if not alike:
            raise BadInputError(f"lacks the column {name!r}, which the query needs")
        if len(alike) > 1 or f"{alike[0]}.1" in labels:  # As pandas calls a second column of one name in a file.
            raise BadInputError(f"has two columns that could be {name!r}; drop the one that is not meant")
        found[name] = alike[0]
    return found


def _rows_of(given: Any) -> int:
    if not isinstance(given, Mapping):
        return len(given)
    if not given:
        raise BadInputError("has no column, so its number of rows is not known")
    for name, values in given.items():
        if not arrays.is_array(values) or is_from("dask", values):
            cause = needed_conversion(values) or "is no list, NumPy array or pandas Series"
            raise BadInputError(f"has a column {name!r} that {cause}")
    for (name, values), (other_name, others) in itertools.pairwise(given.items()):
        if len(values) != len(others):
            raise BadInputError(f"has {len(values):,} rows in {name!r} and {len(others):,} in {other_name!r}")
    if not all(a.index.equals(b.index) for a, b in itertools.pairwise(filter(is_series, given.values()))):
        raise BadInputError(
            "has columns whose indexes differ; line them up with .reindex(), or pass .to_numpy() to pair them by "
            "position"
        )
    return len(next(iter(given.values())))


def _with_uuids_as_text(values: Any) -> Any:
    """The daemon reads a UUID from its text."""
    if is_series(values) and values.dtype.type is str:
        return values
    return [str(each) if isinstance(each, uuid.UUID) else each for each in values]
