"""The functions of decimals and timestamps."""

import datetime
import math
from fractions import Fraction

from model.operators import by_zero, computed, exact
from model.rows import Row, Value, each, marks_of, used
from model.types import signed, unsigned


def amount(row, of):
    return Fraction(row.value, 10**of.places)


def rounded(at, number, to, operands):
    """To the nearest, and a tie away from zero."""
    units = math.floor(abs(number) * 10**to.places + Fraction(1, 2))
    return exact(at, to, -units if number < 0 else units, operands)


def quotient_type(places, *operands):
    kind = signed if any(of.low < 0 for of in operands) else unsigned
    return kind(max(64, *(of.bits for of in operands))).with_places(places)


def quotient(at, dividend, divisor, marks, divisor_row, to):
    operands = [divisor_row.carrying(marks | by_zero(at, divisor_row))]
    return rounded(at, dividend / divisor if divisor else 0, to, operands)


def round_(at, types, to, x, _):
    of = types[0]
    if of == to:
        return x
    return x.changed(lambda row: used(row, of)).changed(lambda row: rounded(at, amount(row, of), to, [row]))


def divide(at, types, to, a, b, _):
    def of_rows(x, y):
        return quotient(at, amount(x, types[0]), amount(y, types[1]), x.marks, y, to)

    return Value(each(of_rows, used(a.data, types[0]), used(b.data, types[1])))


def mean(at, types, to, a, _=None):
    rows, present = used(a.data, types[0]), a.presence()
    count = Row(sum(row.value for row in present), marks_of(present))
    total = sum(amount(row, types[0]) for row, there in zip(rows, present, strict=True) if there.value)
    return Value(quotient(at, Fraction(total), count.value, marks_of(rows), count, to))


def to_date(_, types, to, time):
    day = datetime.timedelta(days=1) // datetime.timedelta(microseconds=1)
    return time.changed(lambda row: computed(lambda t: t // day, to, used(row, types[0])))


def same_units(_at, _types, _to, x, _=None):
    return x


FUNCTIONS = {
    "round": round_,
    "divide": divide,
    "mean": mean,
    "to_date": to_date,
    "to_units": same_units,
    "from_units": same_units,
}
