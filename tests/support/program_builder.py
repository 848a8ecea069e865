"""Programs built in Python, as their text beside the model's values for them."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from model import functions, operators, tables
from model.operators import COMPARISONS, SHIFTS
from model.rows import Row, Value, each, listed, marks_of, moved, used
from model.types import BOOL, LITERAL, SECONDS, Type, format_of, with_point, written

PARTIES = ("alice", "bob")

# Loosest first.
LEVELS = ["or", "and", "not", " ".join(COMPARISONS), "|", "^", "&", "<< >>", "+ -", "* / %", "as", "unary", "atom"]
PRECEDENCE = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
ATOM = PRECEDENCE["atom"]


class At(NamedTuple):
    """Where the model is in a program."""

    names: dict
    line: int = 0
    wrapping: bool = False

    def below(self, lines):
        return self._replace(line=self.line + lines)


class Expr(NamedTuple):
    text: str
    type: Type
    run: Callable  # From an `At` to a `Value`.
    level: int = ATOM

    def within(self, level):
        return self.text if self.level >= level else f"({self.text})"

    def number(self, at):
        return self.run(at).data.value


class Statement(NamedTuple):
    text: str
    run: Callable = lambda _: None


def literal(value, text=None, of=LITERAL):
    text = text or (with_point(value, of.places) if of.places else str(value))
    return Expr(text, of, lambda _: Value(Row(value)), PRECEDENCE["unary"] if text[0] == "-" else ATOM)


def string(text):
    return literal(text, f'"{text}"')


def named(name, of):
    def run(at):
        value = at.names[name]
        return value.changed(lambda row: operators.reduced(of, row)) if at.wrapping else value

    return Expr(name, of, run)


def wrap(a):
    return Expr(f"wrap({a.text})", a.type, lambda at: a.run(at._replace(wrapping=True)))


def unary(symbol, a):
    level, gap = (PRECEDENCE["not"], " ") if symbol == "not" else (PRECEDENCE["unary"], "")

    def run(at):
        return Value(each(lambda row: operators.unary(at, symbol, a.type, row), a.run(at).data))

    return Expr(symbol + gap + a.within(level), a.type, run, level)


def result_type(a, symbol, b):
    if symbol in COMPARISONS:
        return BOOL
    if a.is_timestamp or b.is_timestamp:
        return SECONDS if a == b else a if a.is_timestamp else b
    places = a.places + b.places if symbol == "*" else max(a.places, b.places)
    return (b if a.is_literal and symbol not in SHIFTS else a).with_places(places)


def binary(a, symbol, b):
    level, types, of = PRECEDENCE[symbol], (a.type, b.type), result_type(a.type, symbol, b.type)

    def run(at):
        if texts := [one for one in types if one.is_text]:
            return Value(operators.compare_texts(symbol, texts[0], a.run(at), b.run(at)))
        return Value(each(lambda x, y: operators.binary(at, symbol, types, of, x, y), a.run(at).data, b.run(at).data))

    return Expr(f"{a.within(level + (symbol in COMPARISONS))} {symbol} {b.within(level + 1)}", of, run, level)


def cast(a, to):
    to, level = to.with_places(a.type.places), PRECEDENCE["as"]

    def run(at):
        return a.run(at).changed(lambda row: operators.cast(at, a.type, to, row))

    return Expr(f"{a.within(level)} as {to}", to, run, level)


def joined(exprs):
    return ", ".join(expr.text for expr in exprs)


def call(name, result, *arguments):
    def run(at):
        types = [argument.type for argument in arguments]
        return functions.FUNCTIONS[name](at, types, result, *(argument.run(at) for argument in arguments))

    return Expr(f"{name}({joined(arguments)})", result, run)


def array(of, elements):
    def run(at):
        return moved(lambda *rows: list(rows), *(element.run(at) for element in elements))

    return Expr(f"[{joined(elements)}]", of, run)


def indexed(a, index, is_secret=False):
    def run(at):
        if is_secret:
            return functions.secret_index(a.type, index.type, a.run(at), index.run(at))
        return moved(lambda rows: rows[index.number(at)], a.run(at))

    return Expr(f"{a.within(ATOM)}[{index.text}]", a.type, run)


def sliced(a, start, stop):
    def run(at):
        return moved(lambda rows: rows[start.number(at) : stop.number(at)], a.run(at))

    return Expr(f"{a.within(ATOM)}[{start.text}:{stop.text}]", a.type, run)


class Results(NamedTuple):
    """A call that may have several."""

    text: str
    types: list
    run: Callable

    def bound_to(self, names):
        return Statement(
            f"let {', '.join(names)} = {self.text}", lambda at: at.names.update(zip(names, self.run(at), strict=True))
        )


def columns_of(at, exprs):
    return [(expr.run(at), expr.type) for expr in exprs]


def sort(*columns):
    return Results(
        f"sort({joined(columns)})", [c.type for c in columns], lambda at: tables.sort(*columns_of(at, columns))
    )


def shuffle(*columns):
    """The model keeps the order, so the program must sort the rows again before the order can show."""

    def run(at):
        return [tables.in_type(column) for column in columns_of(at, columns)]

    return Results(f"shuffle({joined(columns)})", [column.type for column in columns], run)


def lookup(name, key, table_key, columns):
    def run(at):
        return tables.lookup(at, *(columns_of(at, part) for part in (key, table_key, columns)), name == "lookup_first")

    keys = [joined(parts) if len(parts) == 1 else f"({joined(parts)})" for parts in (key, table_key)]
    text = f"{name}({', '.join(keys + [column.text for column in columns])})"
    return Results(text, [BOOL, *(column.type for column in columns)], run)


def block(statements):
    """Its brace is on the line at which it is run."""

    def run(at):
        at = at.below(1)
        for statement in statements:
            statement.run(at)
            at = at.below(statement.text.count("\n") + 1)

    lines = [f"  {line}\n" for statement in statements for line in statement.text.splitlines()]
    return Statement("{\n" + "".join(lines) + "}", run)


class Port(NamedTuple):
    """An input or an output, with the parties that give it or learn it."""

    name: str
    type: Type
    data: Row | list  # A missing row's value is None.
    parties: tuple
    in_hex: bool

    @property
    def marks(self):
        return marks_of(listed(self.data))

    def format(self):
        name = format_of(self.type, self.in_hex)
        return name and f" format {name}"

    def written(self):
        return each(lambda row: None if row.value is None else written(row.value, self.type, self.in_hex), self.data)

    def bits(self):
        """As a Bristol value: the rows side by side, row 0 lowest."""
        width = self.type.bits
        return sum(row.value % (1 << width) << at * width for at, row in enumerate(listed(self.data)))


def as_json(ports, party=None):
    return {port.name: port.written() for port in ports if party is None or party in port.parties}


class Program:
    def __init__(self, **lengths):
        self.lengths, self.names = lengths, {name: Value(Row(rows)) for name, rows in lengths.items()}
        self.lines, self.inputs, self.outputs = [f"parties {', '.join(PARTIES)}"], [], []
        self.unspoken = {}  # For the line of each output, one that only binds its name.

    def source(self, outputs=None):
        """With only those outputs, and every statement on the same line."""
        spoken = {port.name for port in (self.outputs if outputs is None else outputs)}
        changed = {line: text for name, (line, text) in self.unspoken.items() if name not in spoken}
        return "".join(f"{changed.get(line, text)}\n" for line, text in enumerate(self.lines))

    def next_line(self):
        return At(self.names, len(self.lines) + 1)

    def add(self, statement):
        statement.run(self.next_line())
        self.lines += statement.text.splitlines()

    def input(self, name, of, given, length=None, in_hex=False, optional=False):
        owner = name.split(".")[0]
        self.inputs.append(port := Port(name, of, each(Row, given), PARTIES if owner == "public" else (owner,), in_hex))
        present = each(lambda row: Row(int(row is not None)), given) if optional else None
        self.names[name] = Value(each(lambda row: Row(of.zero if row is None else row), given), present)
        rows = "" if length is None else f"[{length}]"
        self.lines.append(f"input {name}: {'optional ' * optional}{of}{rows}{port.format()}")
        return named(name, of)

    def output(self, expr, to=PARTIES, in_hex=False):
        name = f"out{len(self.outputs)}"
        self.names[name] = value = expr.run(self.next_line())
        self.outputs.append(port := Port(name, expr.type, used(value.data, expr.type), to, in_hex))
        self.unspoken[name] = len(self.lines), f"let {name} = {expr.text}"
        form = "" if expr.type.is_text else port.format()
        self.lines.append(f"output {name} = {expr.text} to {', '.join(to)}{form}")
        return named(name, expr.type)

    def unmarked_rows(self, expr, owner):
        """The array, with a constant in each row that the model does not call free of marks."""
        keep = [int(not row.in_doubt) for row in used(expr.run(self.next_line()).data, expr.type)]
        guard = self.input(f"{owner}.keep{len(self.inputs)}", BOOL, keep, len(keep))
        other = literal(0, "false", BOOL) if expr.type == BOOL else string("other") if expr.type.is_text else literal(0)
        return call("select", expr.type, guard, expr, other)


def two_columns(of, xs, ys, in_hex=False):
    program = Program(n=len(xs))
    return program, program.input("alice.x", of, xs, "n", in_hex), program.input("bob.y", of, ys, "n", in_hex)


def reveal_in_turn(program, results, in_hex=False):
    for result, party in zip(results, itertools.cycle(PARTIES)):
        program.output(result, [party], in_hex)
