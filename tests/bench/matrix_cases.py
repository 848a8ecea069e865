"""Every operation of the language on every type that has it, with fresh inputs and the right answers."""

import collections
import operator

import numpy as np

from daemons import aes_by_openssl

DICE = np.random.default_rng()
# `right` is a function of the arrays x and y. Inputs are drawn from `low` up to `high`, so that nothing overflows.
Case = collections.namedtuple("Case", "name type expression right low high")

INTEGERS = {"u8": np.uint8, "i16": np.int16, "u32": np.uint32, "i64": np.int64}
FLOATS = {"f32": np.float32, "f64": np.float64}
DTYPES = INTEGERS | FLOATS | {"bool": np.bool_, "u128": object, "fp": object, "text": object}

ORDERED = {
    "a.x < b.y": operator.lt,
    "a.x == b.y": operator.eq,
    "max(a.x, b.y)": np.maximum,
    "select(a.x < b.y, a.x, b.y)": np.minimum,
    "max(a.x + b.y)": lambda x, y: (x + y).max(),
    "argmin(a.x + b.y)": lambda x, y: (x + y).argmin(),
    "sort(a.x + b.y)": lambda x, y: np.sort(x + y),
}
ARITHMETIC = {"a.x + b.y": operator.add, "a.x * b.y": operator.mul}
OF_INTEGERS = {
    "wrap(a.x - b.y)": operator.sub,
    "a.x / b.y": operator.floordiv,
    "a.x % b.y": operator.mod,
    "a.x & b.y": operator.and_,
    "a.x ^ b.y": operator.xor,
    "a.x >> (b.y & 3) as u2": lambda x, y: x >> (y & 3),
    "popcount(a.x ^ b.y)": lambda x, y: np.bitwise_count(x ^ y),
    "wrap(sum(a.x + b.y))": lambda x, y: (x + y).sum(dtype=x.dtype),
    "wrap(dot(a.x, b.y))": lambda x, y: (x * y).sum(dtype=x.dtype),
    "wrap(cumsum(a.x + b.y))": lambda x, y: (x + y).cumsum(dtype=x.dtype),
    "(a.x ^ b.y) as f64": lambda x, y: (x ^ y).astype(np.float64),
    "lookup(a.x, b.y)": np.isin,
    "sort(shuffle(a.x ^ b.y)[0:1]) >= 0": lambda x, y: np.array([True]),
}
OF_FLOATS = {
    "a.x - b.y": operator.sub,
    "a.x / b.y": operator.truediv,
    "sqrt(a.x + b.y)": lambda x, y: np.sqrt(x + y),
    "abs(a.x - b.y)": lambda x, y: np.abs(x - y),
    "(a.x + b.y) as i32": lambda x, y: (x + y).astype(np.int32),
}
OTHERS = {
    "bool": {
        "a.x and b.y": operator.and_,
        "count(a.x or b.y)": lambda x, y: (x | y).sum(),
        "any(a.x and b.y)": lambda x, y: (x & y).any(),
    },
    "text": {"a.x == b.y": operator.eq, "count(lookup(a.x, b.y))": lambda x, y: sum(map(set(y).__contains__, x))},
    "u128": ARITHMETIC | {"aes128(a.x[0], b.y)": lambda x, y: np.array(aes_by_openssl(x[0], y), object)},
    "fp": ARITHMETIC | {"dot(a.x, b.y)": np.dot},
}


def cases():
    for name, dtype in INTEGERS.items():
        high = 2 ** ((8 * np.dtype(dtype).itemsize - 1) // 2)
        for expression, right in (ARITHMETIC | OF_INTEGERS | ORDERED).items():
            yield Case(f"{name}: {expression}", name, expression, right, 1, high)
    for name in FLOATS:
        for expression, right in (ARITHMETIC | OF_FLOATS | ORDERED).items():
            yield Case(f"{name}: {expression}", name, expression, right, 1, 10**6)
    for name, expressions in OTHERS.items():
        for expression, right in expressions.items():
            yield Case(f"{name}: {expression}", name, expression, right, 0, 2 if name == "bool" else 2**20)


def draw(case, rows):
    numbers = DICE.integers(case.low, case.high, rows)
    if case.type == "text":
        # A million of these fit one request.
        return np.array([f"{number}@a.test" for number in numbers.tolist()], object)
    return (numbers / 8 if case.type in FLOATS else numbers).astype(DTYPES[case.type])
