"""PostgreSQL's answers to a case, and whether Duet's are the same."""

import math
import re
from dataclasses import dataclass
from decimal import Context, Decimal

from .cases import PARTIES
from .terms import EXACT, FLOATS

# By SQLSTATE.
CODES = {"22003": "OVERFLOW", "22008": "OVERFLOW", "22012": "DIVISION_BY_ZERO", "21000": "REPEATED_KEY"}
COLUMNS = "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = '{}'::regclass ORDER BY attnum"
# For sums, whose order of terms is open: of a result's size, or of 100 if that is more.
TOLERANCES = {"real": 1e-4, "double precision": 1e-11}
WIDE = Context(prec=400)


@dataclass(frozen=True)
class Answer:
    types: dict  # By the column's name.
    rows: list
    error: str | None = None  # Duet's code for it.


def answers_of(postgres, case):
    """By the name of each view that is granted."""
    setup = [f"CREATE ROLE {party};" for party in PARTIES] + [case.source()]
    setup += [f"COPY {table.path} FROM STDIN CSV HEADER;\n{table.csv()}\\." for table in case.tables]
    queries = [query.format(view.name) for view in case.granted for query in (COLUMNS, "TABLE {}")]
    printed = postgres.answers("\n".join(setup), queries)
    answers = {}
    for view, columns, rows in zip(case.granted, printed[::2], printed[1::2], strict=True):
        if isinstance(rows, str):
            assert view.may_fail, f"{case.name}: PostgreSQL fails with {rows} on {view.query}"
            answers[view.name] = Answer(dict(columns), [], CODES[rows[:5]])
        else:
            answers[view.name] = Answer(dict(columns), rows)
    return answers


def value_of(cell, type_):
    """Of a cell as either side prints it."""
    if cell is None:
        return None
    if type_ == "boolean":
        return {"t": True, "f": False}.get(cell, cell)
    if type_ in EXACT:
        return Decimal(cell)
    if type_ in FLOATS:
        return float(cell)
    if type_ == "interval":  # PostgreSQL keeps days and hours apart, as they were written.
        days, sign, hours, minutes, seconds = re.fullmatch(
            r"(?:(-?\d+) days? ?)?(?:([-+]?)(\d+):(\d+):([\d.]+))?", cell
        ).groups("0")
        return int(days) * 86_400 + (int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds)) * (
            -1 if sign == "-" else 1
        )
    return cell.rstrip(" ") if type_ == "character" else cell


def are_alike(expected, actual, type_):
    if expected is None or actual is None or expected == actual:
        return expected == actual
    if type_ in FLOATS:
        tolerance = TOLERANCES[type_]
        is_close = math.isclose(expected, actual, rel_tol=tolerance, abs_tol=100 * tolerance)
        return is_close or (math.isnan(expected) and math.isnan(actual))
    # A quotient has at least ten places in Duet, and may have fewer in PostgreSQL.
    if type_ != "numeric" or actual.as_tuple().exponent > -10:
        return False
    return WIDE.subtract(expected, actual).copy_abs() <= Decimal(1).scaleb(max(-10, expected.as_tuple().exponent))


def difference(view, answer, shown):
    """In words, how the rows that Duet shows differ from the answer. None if they do not."""
    if any(list(row) != list(answer.types) for row in shown):
        return f"its columns are {list(shown[0])}"
    types = list(answer.types.values())
    expected, actual = (
        [[value_of(cell, type_) for cell, type_ in zip(row, types, strict=True)] for row in rows]
        for rows in (answer.rows, [row.values() for row in shown])
    )

    def match(x, y, places):
        return all(are_alike(x[place], y[place], types[place]) for place in places)

    if len(expected) != len(actual):
        return f"it has {len(actual)} rows, and not {len(expected)}"
    # Rows that are the very same pair off first, which is quick and leaves no close row without its own.
    unmatched, missing = {}, []
    for row in actual:
        unmatched.setdefault(tuple(row), []).append(row)
    for row in expected:
        if unmatched.get(tuple(row)):
            unmatched[tuple(row)].pop()
        else:
            missing.append(row)
    spare = [row for rows in unmatched.values() for row in rows]
    for row in missing:
        place = next((place for place, other in enumerate(spare) if match(row, other, range(len(types)))), None)
        if place is None:
            return f"it lacks the row {row}"
        del spare[place]
    if not all(match(x, y, view.ordered) for x, y in zip(expected, actual, strict=True)):
        return "its rows are in another order"
    return None
