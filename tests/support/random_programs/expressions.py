"""Random expressions of a given type and length, which read only the inputs of given owners and public ones."""

import itertools

from model.decimals import quotient_type
from model.operators import COMPARISONS, SHIFTS
from model.types import BOOL, I32, LITERAL, SECONDS, U32, signed, unsigned
from program_builder import PARTIES, array, binary, call, cast, indexed, literal, sliced, unary, wrap
from random_programs.scope import EVERYONE, Scope, is_number


class Expressions(Scope):
    def index(self, rows, owners, depth):
        """With whether it is secret."""
        secrets = [name.expr for name in self.single_inputs(owners) if name.owners]
        if rows and (not secrets or self.chance(0.5)):
            return self.public_index(rows), False
        # Reading an input makes it secret whatever the rest is, so it may be out of range.
        of = unsigned(self.allowed([1, 2, 65, rows.bit_length() + 1]))
        index = binary(self.convert(self.dice.choice(secrets), of), "+", self.expr(of, None, owners, depth))
        index = wrap(index) if self.chance(0.6) else index
        reduces = "%" not in self.lacking and of.holds(rows + 2) and self.chance(0.7)
        return binary(index, "%", literal(rows + 2)) if reduces else index, True

    def convert(self, expr, to):
        if expr.type == to:
            return expr
        if to == BOOL:
            whole = self.in_units(expr)
            if "bit" in self.lacking:
                return binary(whole, "!=", self.constant(whole.type))
            return call("bit", BOOL, whole, self.between(0, whole.type.bits - 1))
        if is_number(expr.type) and expr.type.places == to.places and self.chance(0.7):
            return cast(expr, to)
        whole = self.in_units(expr)
        whole = whole if whole.type.name == to.name and self.chance(0.8) else cast(whole, to)
        return call("from_units", to, whole, literal(to.places)) if to.places else whole

    def leaf(self, of, rows, owners):
        def serves(name):
            converts = not name.expr.type.is_text and not of.is_text and not of.is_timestamp
            return (name.rows is None) == (rows is None) and (converts or name.expr.type == of)

        names = list(filter(serves, self.visible(owners)))
        weights = [(1 + 5 * (n.expr.type == of)) * (1 + 9 * (n.rows == rows)) * (1 + 3 * len(n.owners)) for n in names]
        (name,) = self.dice.choices(names, weights)
        expr = name.expr
        if rows is not None and name.rows > rows:
            expr = sliced(expr, *self.bounds(rows, name.rows))
        expr = self.convert(expr, of)
        if rows is not None and name.rows < rows:
            missing = rows - name.rows
            rest = self.leaf(of, missing, owners) if name.rows >= missing else self.filled(of, missing, owners, 0)
            expr = call("concat", of, *self.dice.sample([expr, rest], 2))
        return expr

    def filled(self, of, rows, owners, depth):
        return call("fill", of, self.length(rows), self.expr(of, None, owners, depth))

    def operands(self, of, rows, owners, depth, second=None):
        """Two, of which one may be a single value or a constant. The second may have a type of its own."""
        types = [of, second or of]
        typed = self.dice.randrange(2)
        both = [self.expr(types[typed], rows, owners, depth)]
        if self.chance(0.2) and not of.is_timestamp:
            other = self.untyped(types[1 - typed], rows, owners)
        else:
            other = self.expr(types[1 - typed], rows if self.chance(0.7) else None, owners, depth)
        both.insert(1 - typed, other)
        return both

    def untyped(self, of, rows, owners):
        """Made of constants, so it takes its type from where it stands."""
        one = self.constant(of)
        if self.chance(0.7) or of.is_text:
            return one
        if rows is None or self.chance(0.4):
            return call("select", one.type, self.leaf(BOOL, rows, owners), one, self.constant(of))
        if 0 < rows < 6:
            return array(one.type, [self.constant(of) for _ in range(rows)])
        return call("fill", one.type, self.length(rows), one)

    def joint_leaf(self, of, rows):
        a, b = (self.leaf(of, rows, {party}) for party in self.dice.sample(PARTIES, 2))
        if of == BOOL:
            return binary(a, "!=", b)
        if not is_number(of) or self.chance(0.2):
            return call("select", of, self.joint_leaf(BOOL, rows), a, b)
        return binary(a, self.dice.choice("++-" + "^^^" * (of.places == 0)), b)

    def expr(self, of, rows, owners, depth):
        if depth == 0 or self.chance(0.1):
            # Left to chance, most of a program would be one party's and never reach the protocol.
            is_joint = owners == EVERYONE and self.chance(0.35)
            expr = self.joint_leaf(of, rows) if is_joint else self.leaf(of, rows, owners)
        else:
            by_row = self.truth if of == BOOL else self.later if of.is_timestamp else self.arithmetic
            whole = self.reduction if rows is None else self.rearrangement
            make = self.dice.choices([by_row, whole, self.selection], [6 * (not of.is_text), 3, 1.5])[0]
            expr = make(of, rows, self.any_owners(owners), depth - 1)
        if self.chance(self.share_wrapped / 2) and not of.is_text:
            return wrap(expr)
        return expr._replace(level=-1) if self.chance(0.05) else expr  # Needless brackets.

    def selection(self, of, rows, owners, depth):
        condition_rows, value_rows = self.dice.choice([(rows, rows), (rows, rows), (None, rows), (rows, None)])
        condition = self.expr(BOOL, condition_rows, owners, depth)
        return call("select", of, condition, *self.operands(of, value_rows, owners, depth))

    def truth(self, _, rows, owners, depth):
        texts = [of for of in self.rare_types if of.is_text]
        choices = (
            ["compare"] * 4 + ["and", "or"] * 2 + ["not", "==", "!=", "bit", "present"] + ["text"] * 3 * len(texts)
        )
        match self.allowed(choices):
            case "bit":
                of = self.any_whole()
                k = self.expr(unsigned(of.bits.bit_length() - 1), rows, owners, 0) if of.bits > 1 else literal(0)
                return call("bit", BOOL, self.expr(of, rows, owners, depth), k)
            case "not":
                return unary("not", self.expr(BOOL, rows, owners, depth))
            case "present":
                return call(
                    "present", BOOL, self.expr(self.any_type(), rows, owners, min(depth, self.dice.randrange(2)))
                )
            case "text":
                symbol, (of,) = self.dice.choice(["==", "!="]), texts
            case "compare":
                symbol, of = self.dice.choice(list(COMPARISONS)), self.any_ordered()
            case symbol:
                of = BOOL
        a, b = self.operands(of, rows, owners, depth)
        return binary(a, symbol, b)

    def later(self, of, rows, owners, depth):
        time = self.expr(of, rows, owners, depth)
        if self.chance(0.3):
            return call(self.dice.choice(["min", "max"]), of, time, self.expr(of, rows, owners, depth))
        seconds = self.expr(signed(32).with_places(SECONDS.places), rows, owners, 0)
        return binary(time, self.dice.choice("+-"), cast(seconds, SECONDS))

    @staticmethod
    def can_multiply(of, rows, factors=2):
        return (of.bits * (factors - 1)) ** 2 * (rows or 1) < 100_000

    def factor_types(self, of):
        places = self.dice.randint(0, of.places)
        return of.with_places(places), of.with_places(of.places - places)

    def arithmetic(self, of, rows, owners, depth):
        def some(of):
            return self.expr(of, rows, owners, depth)

        choices = [*"+-+-", "min", "max", "abs", "unary", "as", "as", "there and back", "there and back"]
        choices += [*"&^|", *SHIFTS, "highest_bit", "popcount"] * (of.places == 0)
        choices += [*"**/%", "times zero"] * self.can_multiply(of, rows)
        choices += ["chain"] * 3 * self.can_multiply(of, rows, 5)
        is_cheap = self.can_multiply(SECONDS, rows)
        choices += ["round", "round", "divide"] * (is_cheap and len(self.places) > 1)
        choices += ["to_date", "elapsed"] * 2 * (is_cheap and any(rare.is_timestamp for rare in self.rare_types))
        match self.allowed(choices):
            case "as":
                return self.convert(some(self.dice.choice([BOOL, self.any_number(), self.any_number()])), of)
            case "unary":
                return unary(self.dice.choice("-~" if of.places == 0 else "-"), some(of))
            case "popcount":
                return self.convert(call("popcount", U32, some(self.any_whole())), of)
            case "abs" | "highest_bit" as name:
                return call(name, of, some(of))
            case "min" | "max" as name:
                return call(name, of, *self.operands(of, rows, owners, depth))
            case "<<" | ">>" as symbol:
                return self.shift(symbol, of, rows, owners, depth)
            case "there and back":
                return self.there_and_back(some(of), self.expr(of, rows, owners, 0))
            case "times zero":
                return self.times_zero(some(of), rows, owners)
            case "chain":
                return self.chain(some(of), rows, owners)
            case "round":
                return call("round", of, some(of.with_places(self.dice.choice(self.places))), literal(of.places))
            case "divide":
                a, b = some(self.any_number()), some(self.any_number())
                quotient = quotient_type(of.places, a.type, b.type)
                return self.convert(call("divide", quotient, a, b, literal(of.places)), of)
            case "to_date":
                return self.convert(call("to_date", I32, some(self.rare_types[0])), of)
            case "elapsed":
                return self.convert(binary(some(self.rare_types[0]), "-", some(self.rare_types[0])), of)
            case "*":
                first, second = self.factor_types(of)
                a, b = self.operands(first, rows, owners, depth, second)
                return binary(a, "*", b)
            case "/" | "%" as symbol:
                a, b = self.operands(of, rows, owners, depth, of if symbol == "%" else of.with_places(0))
                if b.type.is_literal or self.chance(0.6):
                    return binary(a, symbol, b)
                return call("select", of, binary(b, "==", literal(0)), self.constant(of), binary(a, symbol, b))
            case symbol:
                a, b = self.operands(of, rows, owners, depth)
                return binary(a, symbol, b)

    def shift(self, symbol, of, rows, owners, depth):
        if self.chance(0.4):
            return binary(self.expr(of, rows, owners, depth), symbol, self.between(0, of.bits + 1))
        value_rows, amount_rows = self.dice.choice([(rows, rows), (None, rows), (rows, None)])
        amount = unsigned(self.dice.choice([1, 2, of.bits.bit_length(), of.bits.bit_length(), 65]))
        return binary(self.expr(of, value_rows, owners, depth), symbol, self.expr(amount, amount_rows, owners, depth))

    def there_and_back(self, a, b):
        """The value a, by way of one that is likely to be outside its type."""
        edge = literal(self.dice.choice([a.type.low, a.type.high]), of=LITERAL.with_places(a.type.places))
        far = self.dice.choice([b, edge, binary(b, "+", edge)])
        out, back = self.dice.sample("+-", 2)
        return binary(binary(a, out, far), back, far)

    def zero(self, of, rows, owners):
        """A whole number that is 0 in many rows or in all, in a way that is plain or hidden."""
        x = self.expr(of.with_places(0), rows, owners, 0)
        hidden = cast(self.expr(BOOL, rows, owners, 0), x.type)
        return self.dice.choice([literal(0), binary(x, "-", x), binary(x, "&", literal(0)), hidden, hidden])

    def times_zero(self, a, rows, owners):
        large = binary(a, "*", literal(a.type.high or a.type.low))
        first, second = self.dice.sample([large, self.zero(a.type, rows, owners)], 2)
        return binary(binary(first, "*", second), "+", a)

    def chain(self, a, rows, owners):
        """Up to nine factors. Most chains are then taken away again, or multiplied by zero."""
        whole, product = a.type.with_places(0), a
        for _ in range(self.dice.randint(3, 8)):
            large = literal(self.dice.choice([whole.high, whole.low or whole.high]))
            product = binary(product, "*", large if self.chance(0.45) else self.expr(whole, rows, owners, 0))
        match self.dice.randrange(4):
            case 0:
                return product
            case 1:
                return binary(binary(product, "*", self.zero(whole, rows, owners)), "+", a)
            case _:
                return binary(binary(product, "+", a), "-", product)

    def reduction(self, of, _, owners, depth):
        def some(of, rows):
            return self.expr(of, rows, owners, depth)

        rows = self.any_length()
        choices = ["index"] * 2 + ["any", "all"] * (of == BOOL) + ["min", "max"] * (of != BOOL and not of.is_text)
        choices += ["sum", "sum", "dot", "argmin", "argmax", "count", "edit_distance", "mean"] * is_number(of)
        match self.allowed(choices):
            case "index":
                rows = rows if owners else max(rows, 1)
                return indexed(some(of, rows), *self.index(rows, owners, depth))
            case "dot" if self.can_multiply(of, rows):
                return call("dot", of, *(some(factor, rows) for factor in self.factor_types(of)))
            case "min" | "max" as name:
                return call(name, of, some(of, max(rows, 1)))
            case "argmin" | "argmax" as name:
                return self.convert(call(name, U32, some(self.any_ordered(), max(rows, 1))), of)
            case "count":
                return self.convert(call("count", U32, some(BOOL, rows)), of)
            case "edit_distance":
                letters = self.dice.choice([self.any_whole(), BOOL, unsigned(1), unsigned(2)])
                words = [some(letters, self.dice.randrange(7)) for _ in range(2)]
                return self.convert(call("edit_distance", U32, *words), of)
            case "any" | "all" as name:
                return call(name, of, some(of, rows))
            case "mean":
                a = self.expr(self.any_number(), rows, owners, self.dice.choice([0, depth]))
                places = [] if a.type.places == of.places > 0 and self.chance(0.7) else [literal(of.places)]
                return self.convert(call("mean", quotient_type(of.places, a.type), a, *places), of)
            case _:
                return call("sum", of, some(of, rows))

    def rearrangement(self, of, rows, owners, depth):
        choices = ["reverse", "concat", "slice"] * 2 + ["fill"] + ["array"] * 3 * (0 < rows < 6)
        match self.dice.choice(choices + ["iota", "cumsum", "cumsum"] * is_number(of)):
            case "reverse" | "cumsum" as name:
                return call(name, of, self.expr(of, rows, owners, depth))
            case "concat":
                cuts = sorted(min(rows, self.any_length()) for _ in range(self.dice.randint(1, 2)))
                parts = [stop - start for start, stop in itertools.pairwise([0, *cuts, rows])]
                return call("concat", of, *(self.expr(of, part, owners, depth) for part in parts))
            case "slice":
                whole = max(self.any_length(), rows + self.dice.randrange(3))
                return sliced(self.expr(of, whole, owners, depth), *self.bounds(rows, whole))
            case "fill":
                return self.filled(of, rows, owners, depth)
            case "iota":
                return self.convert(call("iota", U32, self.length(rows)), of)
            case _:
                rest = [self.element(of, owners) for _ in range(rows - 1)]
                return array(of, self.dice.sample([self.expr(of, None, owners, depth), *rest], rows))

    def element(self, of, owners):
        return self.constant(of) if self.chance(0.4) and not of.is_timestamp else self.leaf(of, None, owners)
