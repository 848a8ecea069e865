"""The random choices of types, lengths and public numbers, and the names that a program has so far."""

import itertools
import random
from typing import NamedTuple

from model.operators import ARITHMETIC, SHIFTS
from model.rows import Row, Value
from model.types import BOOL, LITERAL, TIMESTAMPS, U32, Type, signed, unsigned
from program_builder import PARTIES, At, Expr, Program, binary, call, cast, literal, named, string, unary

PUBLIC, EVERYONE = frozenset(), frozenset(PARTIES)
WIDTHS = (1, 2, 3, 7, 8, 8, 8, 16, 16, 32, 63, 64, 65, 200)
WORDS = ("ann", "Ann", "ANN", "bo", "Zoë", "ZOË", "a b", "名前", "x" * 6)
DAY = 86_400 * 10**6


class Name(NamedTuple):
    expr: Expr
    rows: int | None  # None for a single value.
    owners: frozenset  # No other party's inputs ever reach it.
    kind: str = "let"  # Or "input", "var", or "hidden" for a variable outside the function being written.


def is_number(of):
    return not of.is_text and not of.is_timestamp and of != BOOL


class Scope:
    def __init__(self, seed, rows, lacking):
        self.dice = dice = random.Random(seed)
        self.lacking = lacking
        self.integers = [dice.choice([signed, unsigned])(self.allowed(WIDTHS)) for _ in range(dice.randint(1, 3))]
        self.places = dice.choice([[0], [0], [0, 2], [0, 0, 1, 2, 3], [0, 1, 9]])
        self.rare_types = [dice.choice(TIMESTAMPS)] * self.chance(0.2)
        if "text" not in lacking and self.chance(0.3):
            self.rare_types.append(
                Type(dice.choice(["text", "text(6)", "text(6)"]), format=dice.choice(["", "caseless"]))
            )
        # These differ by program, so that some have few marks and others many.
        self.share_of_small, self.share_wrapped = dice.choice([0, 0.7, 0.95, 1]), dice.choice([0, 0.1, 0.3, 0.6])
        self.program = Program(n=rows, m=dice.choice([0, 1, 2, 3, 5, rows + 1]))
        self.scope = []
        self.untyped_names = dict.fromkeys(self.program.lengths)  # Each with its range, if it is a loop counter.

    def chance(self, probability):
        return self.dice.random() < probability

    def allowed(self, choices):
        return self.dice.choice([choice for choice in choices if choice not in self.lacking])

    def any_whole(self):
        return self.dice.choice([*self.integers * 4, U32])

    def any_number(self):
        return self.any_whole().with_places(self.dice.choice(self.places))

    def any_ordered(self):
        return self.dice.choice([self.any_number()] * 4 + [of for of in self.rare_types if of.is_timestamp])

    def any_type(self):
        return self.dice.choice([self.any_number()] * 7 + [BOOL, BOOL, *self.rare_types * 2])

    def any_length(self, least=0):
        n, m = self.program.lengths.values()
        return max(least, self.dice.choice([n, n, n, n, m, m, n + m, n - 1, self.dice.randrange(5)]))

    def any_rows(self):
        return self.any_length() if self.chance(0.6) else None

    def any_owners(self, within=EVERYONE):
        return within & self.dice.choice([EVERYONE] * 40 + [{"alice"}, {"bob"}] * 2 + [PUBLIC])

    def visible(self, owners):
        return [name for name in self.scope if name.owners <= owners and name.kind != "hidden"]

    def any_value(self, of):
        dice = self.dice
        if of.is_text:
            return dice.choice(WORDS)
        if of.is_timestamp:
            return dice.choice([0, -1, 20_500, -700_000, 2_900_000]) * DAY + dice.choice(
                [0, 1, -1, dice.randrange(DAY)]
            )
        if self.chance(self.share_of_small):
            return of.wrap(dice.choice([n for n in (0, 1, 1, 2, 2, 3, 5, 15, 25, -1, -2, -5, -15) if of.holds(n)]))
        power = 1 << dice.randrange(of.bits)
        edges = [0, 1, -1, 2, of.low, of.high, of.low + 1, of.high - 1, power, power - 1, -power, dice.randrange(10)]
        return of.wrap(dice.choice(edges) if self.chance(0.5) else dice.getrandbits(of.bits))

    def outcomes(self, expr):
        """An untyped number's values over every turn of the loops around it."""
        counters = {name: [Value(Row(k)) for k in turns] for name, turns in self.untyped_names.items() if turns}
        turns = itertools.product(*counters.values())
        return [expr.number(At(self.program.names | dict(zip(counters, turn, strict=True)))) for turn in turns]

    def number(self, value):
        return literal(value, hex(value) if self.chance(0.2) else None)

    def any_untyped(self, depth):
        if depth == 0:
            name = self.dice.choice([*self.untyped_names, *list(self.untyped_names)[-1:] * 3])
            return named(name, LITERAL) if self.chance(0.6) else self.number(self.dice.choice([0, 1, 2, 3, 7, 2**70]))
        a, symbol = self.any_untyped(depth - 1), self.dice.choice([*ARITHMETIC, *SHIFTS, "+", "-", "unary"])
        if symbol == "unary":
            return unary(self.dice.choice("-~"), a)
        b = literal(self.dice.choice([0, 1, 2, 65])) if symbol in SHIFTS else self.any_untyped(depth - 1)
        return a if symbol in "/%" and 0 in self.outcomes(b) else binary(a, symbol, b)

    def between(self, low, high):
        for _ in range(3):
            expr = self.any_untyped(self.dice.choice([0, 0, 1, 2]))
            if all(low <= value <= high for value in self.outcomes(expr)):
                return expr
        return self.number(self.dice.choice([low, high, self.dice.randint(low, high)]))

    def constant(self, of):
        """Not for a timestamp, which has no literals."""
        value = self.any_value(of)
        if of == BOOL:
            return literal(value, ("false", "true")[value], BOOL)
        if of.is_text:
            return string(value)
        if of.places:
            return literal(value, of=LITERAL.with_places(of.places))
        return self.between(of.low, min(of.high, 100)) if self.chance(0.3) else self.number(value)

    def length(self, rows):
        """One of the ways to write that number."""
        ways = [literal(rows)] + [call("len", LITERAL, n.expr) for n in self.visible(EVERYONE) if n.rows == rows]
        for name, value in self.program.lengths.items():
            base, gap = named(name, LITERAL), rows - value
            ways.append(binary(base, "+" if gap > 0 else "-", literal(abs(gap))) if gap else base)
        return self.dice.choice(ways)

    def bounds(self, rows, of_rows):
        start = self.between(0, of_rows - rows)
        return start, binary(start, "+", self.length(rows))

    def single_inputs(self, owners):
        inputs = [name for name in self.visible(owners) if name.kind == "input" and name.rows is None]
        return [name for name in inputs if not name.expr.type.is_text and not name.expr.type.is_timestamp]

    def public_input(self):
        """For a bound or a requirement, where a value must have no mark."""
        return self.dice.choice(self.single_inputs(PUBLIC)).expr

    @staticmethod
    def in_units(expr):
        return call("to_units", expr.type.with_places(0), expr) if expr.type.places else expr

    def public_index(self, rows):
        if self.chance(0.8):
            return self.between(0, rows - 1)
        return binary(cast(self.in_units(self.public_input()), U32), "%", self.length(rows))
