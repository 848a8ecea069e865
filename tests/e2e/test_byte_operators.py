"""Each operator on every pair of bytes, against the model: the values, and which pairs are marked."""

import functools
import itertools
import json
import random

import pytest

from daemons import COSTLIER_WAYS
from model.operators import ARITHMETIC, COMPARISONS, DIVISIONS, EXACT, SHIFTS
from model.rows import used
from model.types import BOOL, U32, signed, unsigned
from program_builder import (
    PARTIES,
    Program,
    binary,
    call,
    cast,
    indexed,
    literal,
    reveal_in_turn,
    two_columns,
    unary,
    wrap,
)
from program_checker import ENGINES, SOAK, assert_same, succeeds, unmarked

BYTES = pytest.mark.parametrize("of", [unsigned(8), signed(8)], ids=str)
OTHER_WAYS = (*COSTLIER_WAYS, "spdz")
SPDZ_HAS = {*EXACT, *"&^|", *COMPARISONS, "min", "max"}


def all_values(of):
    return list(range(of.low, of.high + 1))


def all_pairs(of):
    return list(itertools.product(all_values(of), repeat=2))


def edge_pairs(of):
    return list(itertools.product(map(of.wrap, (0, 1, 2, 16, 127, 128, 248, 255)), repeat=2))


def on_pairs(of, pairs):
    return two_columns(of, *map(list, zip(*pairs, strict=True)))


def two_operand_results(x, y, amount):
    """By the operator's name."""
    of = y.type if x.type.is_literal else x.type
    results = {symbol: binary(x, symbol, y) for symbol in ARITHMETIC | COMPARISONS}
    results |= {name: call(name, of, x, y) for name in ("min", "max")}
    return results | {symbol: binary(cast(x, of) if x.type.is_literal else x, symbol, amount) for symbol in SHIFTS}


def reveal_unmarked_and_wrapped(program, results):
    """A result that can be marked is shown twice: in the rows that have no mark, and within `wrap`."""
    for result, party in zip(results, itertools.cycle(PARTIES)):
        value = result.run(program.next_line())
        known = result._replace(run=lambda _, value=value: value)
        if any(row.in_doubt or not result.type.holds(row.value) for row in value.data):
            program.output(program.unmarked_rows(known, party), [party])
            program.output(wrap(result), [party])
        else:
            program.output(known, [party])
    assert unmarked(program) == program.outputs


@functools.lru_cache(maxsize=2)
def every_operator(of, pairs, for_spdz):
    program, x, y = on_pairs(of, pairs(of))
    results = two_operand_results(x, y, cast(y, unsigned(8)))
    shown = [result for name, result in results.items() if name in SPDZ_HAS or not for_spdz]
    reveal_unmarked_and_wrapped(program, [*shown, call("select", of, binary(x, "<", literal(77)), x, y)])
    program.output(wrap(call("dot", of, x, y)))
    return program


@pytest.mark.parametrize("way", [*ENGINES, *(pytest.param(way, marks=SOAK) for way in OTHER_WAYS)])
@BYTES
def test_every_operator_on_every_pair_of_bytes(checker, of, way):
    checker.check(every_operator(of, all_pairs, way == "spdz"), way)


@pytest.mark.parametrize("way", OTHER_WAYS)
@BYTES
def test_every_operator_on_the_edges_in_the_costlier_ways(checker, of, way):
    checker.check(every_operator(of, edge_pairs, way == "spdz"), way)


MARKING = {symbol: lambda x, y, symbol=symbol: binary(x, symbol, y) for symbol in EXACT | DIVISIONS} | {
    # Both values are mixed, so that the operand is neither's alone.
    "negation": lambda x, y: unary("-", binary(x, "^", y)),
    "abs": lambda x, y: call("abs", x.type, binary(x, "^", y)),
}


@functools.cache
def exact_results(of, name):
    program, x, y = on_pairs(of, all_pairs(of))
    return MARKING[name](x, y).run(program.next_line()).data


@BYTES
@pytest.mark.parametrize("least", ["size", "depth"])
def test_the_mark_of_every_pair_of_bytes_in_an_exported_circuit(checker, of, least):
    """The circuit for one pair has its marks as outputs, and is then run on all pairs."""
    program = Program()
    x, y = program.input("alice.x", of, 0), program.input("bob.y", of, 0)
    ports = {name: program.output(result(x, y)).text for name, result in MARKING.items()}
    circuit, names = checker.export(program, "--least", least)
    columns = {f"in{at}": [pair[at] % 256 for pair in all_pairs(of)] for at in range(2)}
    outputs = succeeds("eval", circuit, "--inputs", checker.write("pairs.json", json.dumps(columns)))["outputs"]
    found = {names[name]: [int(row, 16) for row in rows] for name, rows in outputs.items()}
    for name, port in ports.items():
        rows = used(exact_results(of, name), of)
        assert_same(
            {name: found[port], "mark": found.get(f"{port} (mark)", [0] * len(rows))},
            {name: [row.value % 256 for row in rows], "mark": [row.marks.certain for row in rows]},
        )


@functools.cache
def marked_pairs(of, name):
    """Those whose results are nearest to the type on either side and furthest from it, and two at random."""
    pairs, rows = all_pairs(of), exact_results(of, name)
    outside = sorted((row.value, pair) for row, pair in zip(rows, pairs, strict=True) if not of.holds(row.value))
    sides = [pair for value, pair in outside if value < 0], [pair for value, pair in outside if value > 0]
    by_zero = [pair for row, pair in zip(rows, pairs, strict=True) if row.in_doubt]
    groups = [group for group in (*sides, by_zero) if group]
    drawn = random.Random(name).choices([pair for group in groups for pair in group], k=2) if groups else []
    return list(dict.fromkeys([*(group[end] for group in groups for end in (-1, 0)), *drawn]))


@pytest.mark.parametrize("way", [*ENGINES, *OTHER_WAYS])
@BYTES
def test_a_single_marked_pair_fails_its_output(checker, of, way):
    """A job tries one pair for each party. The costlier ways try only the first two of each operator."""
    for name, result in MARKING.items():
        if way == "spdz" and name not in (*EXACT, "negation"):
            continue
        pairs = marked_pairs(of, name)[: None if way in ENGINES else 2]
        for first in range(0, len(pairs), 2):
            program, x, y = on_pairs(of, two := pairs[first : first + 2])
            rows = [result(indexed(x, literal(row)), indexed(y, literal(row))) for row in range(len(two))]
            reveal_in_turn(program, rows)
            assert all(port.marks.certain for port in program.outputs)
            for outputs in [[port] for port in program.outputs] if way == "eval" else [program.outputs]:
                checker.check(program, way, outputs)


SOME_CONSTANTS = [(0, 1), (2, 3), (7, 8), (10, 85), (64, 192), (127, 128), (129, 255)]
ALL_CONSTANTS = [pytest.param((low, low + 128), marks=SOAK) for low in range(128)]


@BYTES
@pytest.mark.parametrize("constants", SOME_CONSTANTS + ALL_CONSTANTS, ids=str)
def test_every_byte_alone_and_with_constants(checker, of, constants):
    program, own, other = two_columns(of, all_values(of), [0x5A] * 256)
    # What one party alone feeds is computed in the clear, so only the second goes through the protocol.
    for x in (own, binary(own, "^", other)):
        results = [unary("-", x), unary("~", x), call("abs", of, x), call("highest_bit", of, x)]
        results += [call("popcount", U32, x), *(call("bit", BOOL, x, literal(k)) for k in range(8))]
        results += [cast(x, kind(bits)) for kind in (signed, unsigned) for bits in (1, 7, 8, 9, 65)]
        for constant in constants:
            results += two_operand_results(x, literal(of.wrap(constant)), literal(constant)).values()
            results += two_operand_results(literal(of.wrap(constant)), x, cast(x, unsigned(8))).values()
        reveal_unmarked_and_wrapped(program, results)
    for engine in ENGINES:
        checker.check(program, engine)
