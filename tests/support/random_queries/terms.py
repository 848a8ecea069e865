"""An expression's text, with what the generator must know of it to write only queries that have one right answer."""

import math
from dataclasses import dataclass, replace

INTEGERS = {"smallint": 2**15 - 1, "integer": 2**31 - 1, "bigint": 2**63 - 1}
EXACT = (*INTEGERS, "numeric")
FLOATS = ("real", "double precision")
NUMBERS = (*EXACT, *FLOATS)  # Of two, the later is the type of both.
# What a caller may ask for, and the types that it may then get.
KINDS = {"integer": tuple(INTEGERS), "numeric": EXACT, "float": FLOATS}
KINDS |= {name: (name,) for name in ("boolean", "date", "timestamp", "timestamptz", "interval", "uuid", "text")}
DERIVED = frozenset({"?"})


@dataclass(frozen=True)
class Term:
    sql: str
    type: str
    size: float = 0  # No number is further from zero. It is infinite if a float may be that, or NaN.
    scale: int = 0
    tables: frozenset = frozenset()  # The uses of tables that it reads. It is DERIVED if it comes from several rows.
    # Of a text with no bound on its length, the schemas that it may come from. It is DERIVED if no one party knows it.
    owners: frozenset = frozenset()
    is_exact: bool = True  # Otherwise its last digits may differ from PostgreSQL's.
    is_stored: bool = False  # It is a table's column.
    is_unique: bool = False
    is_local: bool = False  # A subquery cannot name it.
    is_key: bool = False  # Its values are few, so it often equals another.

    @property
    def kind(self):
        return next(kind for kind, types in KINDS.items() if self.type in types)

    @property
    def is_ordered(self):
        return self.is_exact and len(self.owners) < 2 and self.owners != DERIVED

    @property
    def is_of_one_table(self):
        return len(self.tables) == 1 and self.tables != DERIVED

    @property
    def schema(self):
        """Of one that reads one table."""
        (use,) = self.tables
        return use.partition(".")[0]

    def derived(self, sql, **changes):
        plain = {"is_stored": False, "is_unique": False}
        return replace(self, **{"sql": sql, "tables": DERIVED, "is_local": True} | plain | changes)


def made(sql, type_, *operands, **facts):
    return Term(sql, type_, tables=frozenset().union(*(each.tables for each in operands)), **facts)


def one_of(sql, choices, *others):
    """Of an expression whose value is that of one of the choices, and which also reads the others."""
    type_ = max((each.type for each in choices), key=lambda name: NUMBERS.index(name) if name in NUMBERS else 0)
    term = made(sql, type_, *choices, *others)
    owners = frozenset().union(*(each.owners for each in choices))
    return replace(
        term,
        size=max(each.size for each in choices),
        scale=max(each.scale for each in choices),
        owners=owners if term.is_of_one_table or not owners else DERIVED,
        is_key=all(each.is_key for each in choices),
    )


def cast(term, type_):
    size = math.ceil(term.size) if type_ in INTEGERS else term.size
    return made(f"{term.sql}::{type_}", type_, term, size=size, scale=term.scale if type_ == "numeric" else 0)


def holding(term, size):
    """The exact number in a type in which a result of that size does not overflow."""
    wide = next(name for name in EXACT[EXACT.index(term.type) :] if INTEGERS.get(name, math.inf) >= size)
    return term if wide == term.type else cast(term, wide)


def quoted(text):
    return "'" + text.replace("'", "''") + "'"
