"""The operators, on one row. `at` has the line, and tells whether it is within `wrap`."""

import operator

from model.rows import CLEAN, DIVISION_BY_ZERO, OVERFLOW, Row, Unspecified, each, marked, marks_of, noted, used
from model.types import BOOL

MOST_BITS = 100_000  # A loop that squares a value would outgrow the memory.


def truncated(a, b):
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
DIVISIONS = {"/": truncated, "%": lambda a, b: a - b * truncated(a, b)}
BITWISE = {"&": operator.and_, "^": operator.xor, "|": operator.or_}
ARITHMETIC = EXACT | DIVISIONS | BITWISE
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SHIFTS = {"<<": lambda a, by: a << by if by < 65536 else 0, ">>": operator.rshift}
BINARY = ARITHMETIC | COMPARISONS | SHIFTS | {"and": operator.and_, "or": operator.or_}
UNARY = {"-": operator.neg, "~": operator.invert, "not": operator.not_}


def computed(function, of, *rows):
    """A result that always fits, from operands that do."""
    return Row(of.wrap(function(*(row.value for row in rows))), marks_of(rows))


def exact(at, of, number, operands, largest=0):
    """`largest` bounds the steps within the operation."""
    marks = marks_of(operands)
    if at.wrapping or of.is_literal:
        return Row(of.wrap(number), marks if of.holds(number) else marks | noted("wrapped"))
    if marks.certain:
        return Row(0, marks)
    lines = frozenset().union(*(row.lines for row in operands))
    bits = max(abs(number), largest).bit_length()
    if bits > MOST_BITS:
        raise Unspecified
    if bits >= 4 * of.bits + 64:
        marks |= marked(OVERFLOW, at.line, *lines).at_most(0) | noted("grew past the limit")
    if not of.holds(number):
        return Row(number, marks, lines | {at.line})
    return Row(number, marks | noted("came back") if lines else marks)


def product(at, of, a, b):
    result = exact(at, of, a.value * b.value, (a, b))
    if (a.lines and b.value == 0) or (b.lines and a.value == 0):
        return result.carrying(noted("times zero"))
    is_long = of.bits and abs(result.value).bit_length() > 3 * of.bits and a.lines | b.lines
    return result.carrying(noted("long product")) if is_long else result


def by_zero(at, divisor):
    """The marks of dividing by that row, besides its own."""
    marks = marked(DIVISION_BY_ZERO, at.line)
    if divisor.in_doubt:
        return marks.at_most(OVERFLOW if divisor.value == 0 else 0)
    return marks if divisor.value == 0 else CLEAN


def compare_texts(symbol, of, a, b):
    """On whole values, since a missing text equals nothing."""

    def compare(x, y, has_x, has_y):
        return (bool(has_x and has_y) and of.key(x) == of.key(y)) == (symbol == "==")

    return each(lambda *rows: computed(compare, BOOL, *rows), a.data, b.data, a.presence(), b.presence())


def binary(at, symbol, types, result, a, b):
    if symbol == "*":
        return product(at, result, a, b)
    if symbol in EXACT:
        return exact(at, result, EXACT[symbol](a.value, b.value), (a, b))
    a, b = used(a, types[0]), used(b, types[1])
    if symbol in DIVISIONS:
        marks = CLEAN if at.wrapping else by_zero(at, b)
        return exact(at, result, DIVISIONS[symbol](a.value, b.value), (a.carrying(marks), b))
    return computed(BINARY[symbol], result, a, b)


def unary(at, symbol, of, a):
    return exact(at, of, -a.value, [a]) if symbol == "-" else computed(UNARY[symbol], of, used(a, of))


def cast(at, of, to, a):
    if of.name == to.name:
        return a
    a = used(a, of)
    return exact(at, to, a.value, [a]) if of.places else computed(int, to, a)


def reduced(of, a):
    """An exact value from a name, within `wrap`."""
    return a if of.holds(a.value) else Row(of.wrap(a.value), a.marks | noted("wrapped"))
