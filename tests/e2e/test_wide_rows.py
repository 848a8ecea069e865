"""Rows of 2,048 bits against the model, in numbers that cross the back ends' batches."""

import bisect
import itertools
import operator
import random

import pytest

from model.rows import each
from model.types import LITERAL, U32, unsigned
from program_builder import binary, call, literal, named, reveal_in_turn, sliced, two_columns, wrap
from program_checker import ENGINES


def rearranged(x, y):
    n = named("n", LITERAL)
    cut = binary(n, "/", literal(3))
    rotated = call("concat", x.type, sliced(y, cut, n), sliced(x, literal(0), cut))
    return [binary(call("reverse", x.type, binary(x, "&", y)), "^", rotated)]


def summed(x, y):
    return [binary(wrap(call("sum", x.type, binary(x, "^", y))), "^", call("reverse", x.type, y))]


def least(x, y):
    return [call("min", x.type, binary(x, "^", y))]


def first_greatest(x, y):
    return [call("argmax", U32, binary(x, "^", y))]


def wide_program(results, rows):
    """The greatest x ^ y is in the middle and again at the end. The least is last but one."""
    of, dice = unsigned(2048), random.Random(rows)
    xs, mixed = ([dice.getrandbits(of.bits) for _ in range(rows)] for _ in range(2))
    mixed[rows // 2], mixed[-2:] = of.high, [5, of.high]
    program, x, y = two_columns(of, xs, each(operator.xor, xs, mixed), in_hex=True)
    reveal_in_turn(program, results(x, y), in_hex=True)
    return program


def full_batch(checker, results):
    """The rows after which gmw takes more rounds for another batch.

    Rounds also grow with a reduction's tree, but only just after a power of two, so this looks between two of those.
    """
    program = wide_program(results, 3)

    def rounds(rows):
        program.lengths["n"] = rows
        return checker.rounds(program, "gmw")

    low = next(2**power for power in range(9, 16) if rounds(2**power + 1) < rounds(2 ** (power + 1)))
    before, words = rounds(low + 1), range(low, 2 * low, 64)
    return words[bisect.bisect(words, before, key=lambda rows: rounds(rows + 1))]


WIDE = pytest.mark.parametrize("results", [rearranged, summed, least, first_greatest])


@WIDE
def test_wide_rows_across_batches(checker, results):
    batch = full_batch(checker, results)
    checker.check(wide_program(results, batch + 1), "gmw")
    checker.check(wide_program(results, 2 * batch + 1), "eval")


@WIDE
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_wide_rows_around_every_batch(checker, results, engine):
    batch = 128 if engine == "yao" else full_batch(checker, results)
    # No report shows the batches of eval, whose circuits differ from gmw's, so it tries every word of rows.
    edges = [*range(64, 2 * batch, 64)] * (engine == "eval") + [batch * count for count in (1, 2, 3, 5)]
    for edge, step in itertools.product(edges, (-1, 0, 1)):
        checker.check(wide_program(results, edge + step), engine)
