"""Random statements. Names are numbered by their place in the scope, so they come back after a block ends."""

from model.operators import COMPARISONS
from model.rows import Row, Value, listed, moved
from model.types import BOOL, unsigned
from program_builder import (
    PARTIES,
    Expr,
    Results,
    Statement,
    binary,
    block,
    call,
    indexed,
    joined,
    literal,
    named,
    sliced,
    unary,
    wrap,
)
from random_programs.scope import EVERYONE, Name, is_number
from random_programs.tables import Tables


def let(name, value, kind="let", declared=""):
    return Statement(f"{kind} {name}{declared} = {value.text}", lambda at: at.names.update({name: value.run(at)}))


class Generator(Tables):
    def generate(self):
        self.declare_inputs()
        for _ in range(self.dice.randint(4, 9)):
            for statement in self.statements(EVERYONE, nesting=0):
                self.program.add(statement)
            if self.chance(0.4):
                self.reveal_new()
        for name in list(self.scope):
            if self.chance({"input": 0.03, "let": 0.6, "var": 1}[name.kind]):
                self.reveal(name.expr)
        self.reveal_new()
        self.reveal(self.turns)  # So that one output has no mark.
        return self.program

    def in_hex(self, of):
        return is_number(of) and self.chance(0.2)

    def column(self, of, rows):
        # Few distinct values make ties, and one odd row makes a reduction depend on where it is.
        few = [self.any_value(of) for _ in range(self.dice.choice([1, 3, rows + 1, rows + 1]))]
        values = self.dice.choices(few, k=rows)
        if rows:
            values[self.dice.choice([0, -1, self.dice.randrange(rows)])] = self.any_value(of)
        return values

    def declare_inputs(self):
        self.turns = self.program.input("public.turns", unsigned(8), self.dice.randrange(4))
        share_optional = 0 if "optional" in self.lacking else self.dice.choice([0, 0.3, 0.7])
        for owner in (*PARTIES, "public"):
            lengths = [None, "n", *self.dice.choices([None, "n", "m", 2], k=self.dice.randrange(3))]
            inputs = [(self.any_number() if self.chance(0.8) else BOOL, length) for length in lengths]
            inputs += [(self.any_number(), "m")] * (owner == "bob")
            inputs += [(of, length) for of in self.rare_types for length in (None, self.dice.choice("nnm"))]
            for at, (of, length) in enumerate(inputs):
                rows, optional = self.program.lengths.get(length, length), self.chance(share_optional)
                values = self.column(of, 1 if rows is None else rows)
                values = [None if optional and self.chance(0.3) else value for value in values]
                given = values[0] if rows is None else values
                expr = self.program.input(f"{owner}.x{at}", of, given, length, self.in_hex(of), optional)
                self.scope.append(Name(expr, rows, EVERYONE & {owner}, "input"))

    def output(self, expr):
        to = self.dice.choice([PARTIES, PARTIES[:1], PARTIES[1:]])
        return self.program.output(expr, to, self.in_hex(expr.type))

    def reveal(self, expr):
        """One marked row fails an output, so such an array also shows its other rows, and one marked row alone."""
        of, value = expr.type, expr.run(self.program.next_line())
        if value.present is not None:
            self.output(call("present", BOOL, expr))
        if of.name == "text":
            expr = binary(expr, "==", self.leaf(of, None, EVERYONE))
        shown = self.output(expr)
        rows = listed(self.program.outputs[-1].data)
        in_doubt = [at for at, row in enumerate(rows) if row.in_doubt]
        if in_doubt and len(rows) > 1:
            self.output(indexed(shown, literal(self.dice.choice(in_doubt))))
        if 0 < len(in_doubt) < len(rows):
            self.output(self.program.unmarked_rows(shown, self.dice.choice([*PARTIES, "public"])))
        return shown

    def reveal_new(self):
        rows = self.any_rows()
        self.scope.append(Name(self.reveal(self.expr(self.any_type(), rows, EVERYONE, 3)), rows, EVERYONE))

    def bind(self, of, rows, owners, kind="let"):
        name = f"v{len(self.scope)}"
        self.scope.append(Name(named(name, of), rows, owners, kind))
        return name

    def statements(self, owners, nesting):
        kinds = [self.declaration] * 3 + [self.assignment] * (3 + 4 * nesting)
        kinds += [self.loop, self.loop, self.branch] * (nesting < 2)
        kinds += [self.function, self.function, self.requirement, self.untyped_constant] * (nesting == 0)
        kinds += [self.table] * 4 * (nesting == 0 and "table" not in self.lacking)
        return self.dice.choice(kinds)(owners, nesting)

    def table(self, *_):
        kinds = [self.sorting] + [self.looking_up] * 4 + [self.shuffling] * ("shuffle" not in self.lacking)
        results, rows = self.dice.choice(kinds)()
        return [results.bound_to([self.bind(of, rows, EVERYONE) for of in results.types])]

    def body(self, owners, nesting):
        outer = list(self.scope)
        statements = [one for _ in range(self.dice.randint(1, 3)) for one in self.statements(owners, nesting + 1)]
        self.scope = outer
        return block(statements)

    def declaration(self, owners, nesting, kind=None):
        kind = kind or self.dice.choice(["let", "var"])
        of, rows, owners = self.any_type(), self.any_rows(), self.any_owners(owners)
        value = self.expr(of, rows, owners, 2 if nesting else 3)
        if self.chance(0.15) and is_number(of):
            value = self.constant(of)
            value = value if rows is None else call("fill", value.type, self.length(rows), value)
        declared = f": {of}" + ("" if rows is None else f"[{self.length(rows).text}]")
        name = self.bind(of, rows, owners, kind)
        return [let(name, value, kind, declared * (value.type.is_literal or self.chance(0.3)))]

    def need_variable(self, owners, nesting):
        return [] if any(name.kind == "var" for name in self.scope) else self.declaration(owners, nesting, "var")

    def assignment(self, owners, nesting):
        before = self.need_variable(owners, nesting)
        slot, target = self.dice.choice([(at, name) for at, name in enumerate(self.scope) if name.kind == "var"])
        name, of, rows, owners = target.expr.text, target.expr.type, target.rows, target.owners
        match "whole" if rows is None else self.dice.choice(["whole", "slice"] + ["element"] * 2 * (rows > 0)):
            case "element":
                index = self.public_index(rows)
                place, where, rows = indexed(target.expr, index), index.number, None
            case "slice":
                rows = self.dice.choice([rows, rows // 2, self.dice.randint(0, rows)])
                start, stop = self.bounds(rows, target.rows)
                place, where = sliced(target.expr, start, stop), lambda at: slice(start.number(at), stop.number(at))
            case _:
                place, where = target.expr, None
        value = self.element(of, owners) if rows is None and self.chance(0.3) else self.expr(of, rows, owners, 2)
        if self.chance(0.5) and (of == BOOL or is_number(of)):
            value = binary(place, "!=" if of == BOOL else self.dice.choice("+-" + "^" * (of.places == 0)), value)
            value = wrap(value) if self.chance(self.share_wrapped) else value
        elif where is None and nesting == 0:  # A variable is as public as its current value.
            owners = self.any_owners()
            value = self.expr(of, rows, owners, 2)
            self.scope[slot] = target._replace(owners=owners)

        def run(at):
            def assigned(old, new):
                changed = list(old)
                changed[where(at)] = new
                return changed

            at.names[name] = moved(assigned, at.names[name], value.run(at)) if where else value.run(at)

        return [*before, Statement(f"{place.text} = {value.text}", run)]

    def loop(self, owners, nesting):
        before, counter = self.need_variable(owners, nesting), f"k{len(self.untyped_names)}"
        start = self.between(0, 2) if self.chance(0.4) else literal(0)
        stop = self.turns if self.chance(0.3) else self.between(0, 4)
        self.untyped_names[counter] = range(min(self.outcomes(start)), max(self.outcomes(stop))) or range(1)
        body = self.body(owners, nesting)
        del self.untyped_names[counter]

        def run(at):
            for turn in range(start.number(at), stop.number(at)):
                at.names[counter] = Value(Row(turn))
                body.run(at)

        return [*before, Statement(f"for {counter} in {start.text}..{stop.text} {body.text}", run)]

    def condition(self):
        if self.chance(0.25):
            return binary(self.condition(), self.dice.choice(["and", "or"]), self.condition())
        symbol = self.dice.choice(list(COMPARISONS))
        if self.chance(0.5):
            return binary(self.any_untyped(1), symbol, self.any_untyped(0))
        given = self.public_input()
        return given if given.type == BOOL else binary(given, symbol, self.constant(given.type))

    def branch(self, owners, nesting):
        before = self.need_variable(owners, nesting)
        condition = self.condition()
        then, otherwise = self.body(owners, nesting), self.body(owners, nesting) if self.chance(0.6) else None

        def run(at):
            if condition.number(at):
                then.run(at)
            elif otherwise:
                otherwise.run(at.below(then.text.count("\n")))

        text = f"if {condition.text} {then.text}" + (f" else {otherwise.text}" if otherwise else "")
        return [*before, Statement(text, run)]

    def requirement(self, *_):
        condition = self.condition()
        condition = condition if condition.number(self.program.next_line()) else unary("not", condition)
        return [Statement(f'require {condition.text}, "it holds"')]

    def untyped_constant(self, *_):
        name, value = f"k{len(self.untyped_names)}", self.any_untyped(2)
        self.untyped_names[name] = None
        return [let(name, value)]

    def function(self, owners, _):
        """A definition, and calls whose arguments may have different owners."""
        line, outer, owners = self.program.next_line().line, self.scope, self.any_owners(owners)
        takes, gives = ([(self.any_type(), self.any_rows()) for _ in range(self.dice.randint(1, k))] for k in (3, 2))
        self.scope = [known._replace(kind="hidden") if known.kind == "var" else known for known in outer]
        parameters = [self.bind(of, rows, owners) for of, rows in takes]
        steps = [step for _ in range(self.dice.randrange(3)) for step in self.statements(owners, nesting=1)]
        results = [self.expr(of, rows, owners, 2) for of, rows in gives]

        def give(at):
            at.names["return"] = [result.run(at) for result in results]

        body = block([*steps, Statement(f"return {joined(results)}", give)])
        self.scope = outer

        def use():
            arguments = [self.expr(of, rows, self.any_owners(owners), 1) for of, rows in takes]

            def run(at):
                given = {name: argument.run(at) for name, argument in zip(parameters, arguments, strict=True)}
                body.run(inner := at._replace(names=at.names | given, line=line))
                return inner.names["return"]

            called = Results(f"f{line}({joined(arguments)})", [of for of, _ in gives], run)
            names = [self.bind(of, rows, owners) for of, rows in gives]
            if len(gives) > 1 or self.chance(0.5):
                return called.bound_to(names)
            return let(names[0], wrap(Expr(called.text, called.types[0], lambda at: run(at)[0])))

        definition = Statement(f"fn f{line}({', '.join(parameters)}) {body.text}")
        return [definition, *(use() for _ in range(self.dice.randint(1, 2)))]
