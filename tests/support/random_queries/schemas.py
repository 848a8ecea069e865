"""Random tables. Most values come from small sets, so that rows match, repeat and tie."""

import math
import re
from decimal import Decimal

from .cases import PARTIES, Table
from .terms import FLOATS, INTEGERS, NUMBERS, Term

WORDS = ("a", "b", "ab", "Ab", "abc", "b a", "B", "é", "Zoë", "ñu", "日本", "a%b", "a_", "it's", "x,y", "10", "9", "🙂")
DAYS = [f"2024-02-{day}" for day in (24, 26, 27, 28, 29)] + [f"2024-03-{day:02}" for day in (1, 2, 4, 31)]
DAYS += ["2023-12-31", "2024-01-01", "2024-01-31"]
FAR_DAYS = ("0001-01-01", "9999-12-31", "1969-12-31", "1970-01-01", "1900-02-28", "2000-02-29", "2021-01-03")
CLOCKS = ("00:00:00", "00:00:00", "12:00:00", "09:15:30.25", "23:59:59.999999")
UUIDS = [f"{first * 8}-0000-4000-8000-{last * 12}" for first in "07f" for last in "1a"]
# By a column's name, the types that it may have.
TYPES = {
    "k": ("integer", "integer", "bigint", "smallint"),
    "s": ("text", "text", "varchar(6)"),
    "j": ("integer", "smallint", "numeric(4, 0)", "numeric(5, 1)"),
    "i": tuple(INTEGERS),
    "n": ("numeric(6, 2)", "numeric(12, 2)", "numeric(4, 4)", "numeric(9, 3)", "numeric(24, 4)"),
    "v": ("varchar(3)", "varchar(5)", "varchar(12)", "char(4)"),
    "d": ("date",),
    "b": ("boolean",),
    "f": FLOATS,
    "t": ("timestamp",),
    "z": ("timestamptz",),
    "u": ("uuid",),
}
CHANCES = {"k": 1, "s": 0.8, "j": 0.5, "i": 0.8, "n": 0.8, "v": 0.8, "d": 0.7, "u": 0.25, "z": 0.25}


def parameters_of(declared):
    return [int(number) for number in re.findall(r"\d+", declared)]


def random_number(dice, declared, is_extreme):
    if declared in FLOATS:
        return (
            dice.choice(("NaN", "Infinity", "-Infinity", "-0", "1e30", "0.1", "2.675"))
            if is_extreme
            else (str(dice.randint(-12, 12) / 4))
        )
    if declared in INTEGERS:
        most = INTEGERS[declared]
        return str(dice.choice((most, -most - 1, most - 1, most // 2)) if is_extreme else dice.randint(-6, 12))
    precision, scale = parameters_of(declared)
    most = 10**precision - 1
    units = dice.choice((dice.randint(-3, 6) * 10**scale // 2, dice.randint(-999, 2999)))
    return f"{Decimal(dice.choice((most, -most, 1)) if is_extreme else max(-most, min(most, units))).scaleb(-scale):f}"


def random_cell(dice, name, declared, keys, is_extreme):
    """`keys` is about how many values a column for joins has."""
    if name in "kj" and not is_extreme:
        return str(dice.randrange(keys if name == "k" else 3))
    if name in "kjinf":
        return random_number(dice, declared, is_extreme)
    if name == "s":
        return dice.choice([*WORDS[::2], *(f"w{number}" for number in range(keys))][: keys + 1])
    if name == "v":
        return dice.choice(WORDS[: dice.choice((4, len(WORDS)))])[: parameters_of(declared)[0]]
    if name in "dtz":
        day = dice.choice(FAR_DAYS if is_extreme else DAYS)
        zone = "+00" if is_extreme else dice.choice(("+00", "+00", "-05", "+05:30"))
        return day if name == "d" else f"{day} {dice.choice(CLOCKS)}{zone * (name == 'z')}"
    return dice.choice(UUIDS if name == "u" else ("true", "false"))


def random_table(dice, schema, name, most_rows):
    """Returns the table, and the names of its columns that are declared to be unique."""
    types = {column: dice.choice(TYPES[column]) for column in TYPES if dice.random() < CHANCES.get(column, 0.35)}
    types.setdefault("i", "integer")
    key = dice.choice(((), (), (), ("k",), ("k",), ("s",), ("k", "j"), ("s", "d")))
    key = key if set(key) <= set(types) else ()
    kind = dice.choice(("PRIMARY KEY", "UNIQUE"))
    required = {column for column in types if dice.random() < 0.3} | set(key if kind == "PRIMARY KEY" else ())
    extreme = {column for column in types if dice.random() < (0.5 if column == "f" else 0.15)}
    count = dice.choice((0, 1)) if dice.random() < 0.1 else dice.randint(most_rows // 2, most_rows)
    keys, rows, seen = max(3, most_rows // 2), [], set()
    for _ in range(count):
        row = {
            column: None
            if column not in required and dice.random() < 0.18
            else random_cell(dice, column, declared, keys, column in extreme and dice.random() < 0.4)
            for column, declared in types.items()
        }
        values = tuple(row[column] for column in key)
        if not key or None in values or values not in seen:
            seen.add(values)
            rows.append(tuple(row.values()))
    columns = {column: declared + " NOT NULL" * (column in required) for column, declared in types.items()}
    if len(key) == 1 and dice.random() < 0.7:
        columns[key[0]] += f" {kind}"
        return Table(schema, name, columns, tuple(rows)), key
    constraints = (f"{kind} ({', '.join(key)})",) if key and dice.random() < 0.8 else ()
    return Table(schema, name, columns, tuple(rows), constraints), key if len(key) == 1 else ()


def columns_of(table, unique):
    """As terms whose text is only the column's name."""
    terms = []
    for place, (name, declared) in enumerate(table.columns.items()):
        type_ = "text" if name in "sv" else re.match(r"double precision|\w+", declared)[0]
        cells = [Decimal(row[place]) for row in table.rows if row[place] is not None and type_ in NUMBERS]
        terms.append(
            Term(
                name,
                type_,
                size=max((math.ceil(abs(cell)) if cell.is_finite() else math.inf for cell in cells), default=0),
                scale=parameters_of(declared)[1] if type_ == "numeric" else 0,
                tables=frozenset({table.path}),
                owners=frozenset({table.schema} if declared.startswith("text") else ()),
                is_stored=True,
                is_unique=name in unique,
                is_key=name in "ksj",
            )
        )
    return terms


def random_tables(dice, most_rows):
    """Returns pairs of a table and its columns."""
    schemas = [*PARTIES, *(dice.choice((*PARTIES, *PARTIES, "public")) for _ in range(dice.randint(0, 3)))]
    tables = [random_table(dice, schema, f"t{number}", most_rows) for number, schema in enumerate(schemas)]
    return [(table, columns_of(table, unique)) for table, unique in tables]
