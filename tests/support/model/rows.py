"""Values with their marks.

The manual does not say which number a marked value holds, and so which further marks that number causes. The model
therefore keeps the least code that must be reported beside all those that may be.
"""

from typing import NamedTuple

CODES = (None, "OVERFLOW", "DIVISION_BY_ZERO", "REPEATED_KEY")  # A later one is reported before an earlier one.
OVERFLOW, DIVISION_BY_ZERO, REPEATED_KEY = 1, 2, 3


class Unspecified(Exception):
    """The model has no answer for this program."""


class Marks(NamedTuple):
    certain: int = 0
    possible: frozenset = frozenset()  # Of codes, each with a line that causes it.
    history: frozenset = frozenset()  # What happened on the way, so that a test can tell what it has covered.

    def __or__(self, other):
        if self is CLEAN or other is CLEAN:
            return other if self is CLEAN else self
        return Marks(max(self.certain, other.certain), self.possible | other.possible, self.history | other.history)

    def at_most(self, code):
        return self._replace(certain=min(self.certain, code))

    def allowed(self):
        return {(CODES[code], line) for code, line in self.possible if code >= self.certain}


CLEAN = Marks()


def marked(code, *lines):
    return Marks(code, frozenset((code, line) for line in lines))


def noted(event):
    return Marks(history=frozenset([event]))


class Row(NamedTuple):
    value: int | str  # A decimal counts units of its last place. An exact result may lie outside its type.
    marks: Marks = CLEAN
    lines: frozenset = frozenset()  # Of the arithmetic that took it outside its type.

    @property
    def in_doubt(self):
        return bool(self.marks.possible)

    def carrying(self, marks):
        return self if marks is CLEAN else self._replace(marks=self.marks | marks)


class Value(NamedTuple):
    data: Row | list
    present: Row | list | None = None  # For an optional value.

    def changed(self, function):
        """Row by row. Missing rows stay missing."""
        return self._replace(data=each(function, self.data))

    def presence(self):
        return each(lambda _: Row(1), self.data) if self.present is None else self.present


def each(function, *operands):
    """Row by row; a single value serves every row."""
    lengths = {len(operand) for operand in operands if isinstance(operand, list)}
    if not lengths:
        return function(*operands)
    (rows,) = lengths
    return list(map(function, *(one if isinstance(one, list) else [one] * rows for one in operands)))


def listed(data):
    return data if isinstance(data, list) else [data]


def marks_of(rows):
    marks = CLEAN
    for row in rows:
        marks |= row.marks
    return marks


def used(data, of):
    """As a value of its type."""

    def use(row):
        return row if of.holds(row.value) else Row(0, row.marks | marked(OVERFLOW, *row.lines))

    return list(map(use, data)) if isinstance(data, list) else use(data)


def steered(chosen, others, by):
    """The row that a condition, an index or a key has chosen. If those are marked, it could be any of the others.

    With no rows to choose from, the result is right in any case, and need not be marked.
    """
    by = by if others else by.at_most(0)
    if not by.possible:
        dropped = not chosen.in_doubt and any(row.marks.certain for row in others)
        return chosen.carrying(by | noted("dropped a mark") if dropped else by)
    return chosen._replace(marks=by | chosen.marks.at_most(OVERFLOW) | marks_of(others).at_most(0))


def moved(function, *values):
    """Rows that are moved stay exact, and stay missing."""
    is_optional = any(value.present is not None for value in values)
    present = function(*(value.presence() for value in values)) if is_optional else None
    return Value(function(*(value.data for value in values)), present)
