"""The functions with one result. Each takes `at`, its arguments' types, its result's type, and the arguments."""

from model import decimals
from model.operators import computed, exact, product
from model.rows import Row, Value, each, marks_of, moved, steered, used


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a):
        above, row = row, [i + 1]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def all_used(types, values):
    return [used(value.data, of) for value, of in zip(values, types, strict=True)]


def by_row(function):
    """The function also takes the first argument's type."""

    def call(_, types, to, *values):
        def of_rows(*rows):
            return computed(lambda *numbers: function(types[0], *numbers), to, *rows)

        return Value(each(of_rows, *all_used(types, values)))

    return call


def of_arrays(function):
    def call(_, types, _to, *values):
        arrays = all_used(types, values)
        number = function(*([row.value for row in array] for array in arrays))
        marks = marks_of(row for array in arrays for row in array)
        return Value(Row(int(number), marks if all(arrays) else marks.at_most(0)))  # Only lengths count beside no rows.

    return call


def moving(function):
    return lambda _at, _types, _to, *values: moved(function, *values)


def extreme(function):
    def call(at, types, to, *values):
        if len(values) == 2:
            return by_row(lambda _, a, b: function(a, b))(at, types, to, *values)
        rows = values[0].data
        return Value(rows[0]) if len(rows) == 1 else of_arrays(function)(at, types, to, *values)

    return call


def place_of(function):
    def call(at, types, to, a):
        if len(a.data) == 1:
            return Value(Row(0, a.data[0].marks.at_most(0)))
        return of_arrays(lambda numbers: numbers.index(function(numbers)))(at, types, to, a)

    return call


def total(at, of, rows):
    return exact(at, of, sum(row.value for row in rows), rows, sum(abs(row.value) for row in rows))


def cumsum(at, _, to, a):
    totals, largest = [], 0
    for row in a.data:
        operands, largest = [*totals[-1:], row], largest + abs(row.value)
        totals.append(exact(at, to, sum(operand.value for operand in operands), operands, largest))
    return Value(totals)


def dot(at, _, to, a, b):
    return Value(total(at, to, each(lambda x, y: product(at, to, x, y), a.data, b.data)))


def absolute(at, _, to, a):
    return Value(each(lambda row: exact(at, to, abs(row.value), [row]), used(a.data, to)))


def select(_at, _types, _to, condition, a, b):
    def choose(c, x, y):
        return steered(x, [y], c.marks) if c.value else steered(y, [x], c.marks)

    return moved(lambda x, y: each(choose, condition.data, x, y), a, b)


def present(_, types, _to, a):
    """Whether a row is there need not depend on the number in it, so the number's mark may come along or not."""
    return Value(each(lambda there, row: there.carrying(row.marks.at_most(0)), a.presence(), used(a.data, types[0])))


def secret_index(of, index_type, a, index):
    index = used(index.data, index_type)

    def element(rows, zero):
        return steered(rows[index.value] if index.value < len(rows) else Row(zero), rows, index.marks)

    return Value(element(used(a.data, of), of.zero), None if a.present is None else element(a.present, 0))


def pattern(of, x):
    return x % (1 << of.bits)


FUNCTIONS = decimals.FUNCTIONS | {
    "select": select,
    "present": present,
    "len": lambda _at, _types, _to, a: Value(Row(len(a.data))),
    "iota": lambda _at, _types, _to, n: Value([Row(k) for k in range(n.data.value)]),
    "fill": lambda _at, _types, _to, n, x: moved(lambda row: [row] * n.data.value, x),
    "concat": moving(lambda *arrays: [row for array in arrays for row in array]),
    "reverse": moving(lambda rows: rows[::-1]),
    "sum": lambda at, _, to, a: Value(total(at, to, a.data)),
    "cumsum": cumsum,
    "dot": dot,
    "abs": absolute,
    "count": of_arrays(sum),
    "any": of_arrays(any),
    "all": of_arrays(all),
    "min": extreme(min),
    "max": extreme(max),
    "argmin": place_of(min),
    "argmax": place_of(max),
    "popcount": by_row(lambda of, x: pattern(of, x).bit_count()),
    "bit": by_row(lambda _, x, k: x >> k & 1),
    "highest_bit": by_row(lambda of, x: 1 << pattern(of, x).bit_length() >> 1),
    "edit_distance": of_arrays(edit_distance),
}
