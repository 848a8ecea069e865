"""What the language's operators and functions mean, in plain integers.

Written from the language's description and sharing nothing with the engine, so that the two can check each other.
A value is an integer (a bool is 0 or 1) or a list of them. Results here are exact; `Type.wrap` makes them fit.
"""

import operator
from typing import NamedTuple


class Type(NamedTuple):
    name: str
    bits: int
    low: int
    high: int

    def __str__(self):
        return self.name

    def wrap(self, value):
        return each(lambda x: (x - self.low) % (1 << self.bits) + self.low, value)

    def holds(self, number):
        return self.low <= number <= self.high


def unsigned(bits):
    return Type(f"u{bits}", bits, 0, (1 << bits) - 1)


def signed(bits):
    return Type(f"i{bits}", bits, -(1 << bits - 1), (1 << bits - 1) - 1)


BOOL = Type("bool", 1, 0, 1)
U32 = unsigned(32)


def each(function, *values):
    """Row by row; a single value serves every row."""
    lengths = {len(value) for value in values if isinstance(value, list)}
    if not lengths:
        return function(*values)
    (rows,) = lengths
    return list(map(function, *(value if isinstance(value, list) else [value] * rows for value in values)))


def divide(a, b):
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a):
        above, row = row, [i + 1]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def element(array, index):
    return array[index] if 0 <= index < len(array) else 0


ARITHMETIC = {
    "*": operator.mul,
    "/": divide,
    "%": lambda a, b: a - b * divide(a, b),
    "+": operator.add,
    "-": operator.sub,
    "&": operator.and_,
    "^": operator.xor,
    "|": operator.or_,
}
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

# Loosest first.
LEVELS = ["or", "and", "not", " ".join(COMPARISONS), "|", "^", "&", "<< >>", "+ -", "* / %", "as", "unary", "atom"]
PRECEDENCE = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}


def functions(of):
    """The functions, for a first argument of that type."""

    def pattern(x):
        return x % (1 << of.bits)

    def by_row(function):
        return lambda *values: each(function, *values)

    return {
        "select": by_row(lambda c, a, b: a if c else b),
        "len": len,
        "iota": lambda n: list(range(n)),
        "fill": lambda n, x: [x] * n,
        "concat": lambda *arrays: [x for array in arrays for x in array],
        "reverse": lambda a: a[::-1],
        "sum": sum,
        "dot": lambda a, b: sum(each(operator.mul, a, b)),
        "count": sum,
        "any": any,
        "all": all,
        "min": lambda *values: each(min, *values) if len(values) == 2 else min(*values),
        "max": lambda *values: each(max, *values) if len(values) == 2 else max(*values),
        "argmin": lambda a: a.index(min(a)),
        "argmax": lambda a: a.index(max(a)),
        "abs": by_row(abs),
        "popcount": by_row(lambda x: pattern(x).bit_count()),
        "bit": by_row(lambda x, k: x >> k & 1),
        "highest_bit": by_row(lambda x: 1 << pattern(x).bit_length() >> 1),
        "edit_distance": edit_distance,
    }


def written(value, of, form=None):
    """A value as the command line's JSON has it. `form` is "hex", or the K of decimal(K)."""

    def decimal(x):
        whole, part = divmod(abs(x), 10**form)
        return f"{'-' * (x < 0)}{whole}.{part:0{form}}"

    def full_hex(x):
        return f"{'-' * (x < 0)}0x{abs(x):0{(of.bits + 3) // 4}x}"

    return each(bool if of == BOOL else full_hex if form == "hex" else decimal if form else str, value)
