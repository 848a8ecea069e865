"""Random expressions that cannot fail: the sizes of numbers rule out overflow, and every divisor is guarded."""

import math
from dataclasses import dataclass, replace

from .schemas import CLOCKS, DAYS, UUIDS, WORDS
from .terms import DERIVED, EXACT, FLOATS, INTEGERS, KINDS, Term, cast, holding, made, one_of, quoted

KIND_WEIGHTS = {"integer": 8, "numeric": 6, "text": 6, "date": 3, "boolean": 2, "float": 2, "timestamp": 2}
KIND_WEIGHTS |= {"timestamptz": 1, "uuid": 1, "interval": 0.3}
DATE_FIELDS = (
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "dow",
    "isodow",
    "doy",
    "isoyear",
    "decade",
    "century",
    "epoch",
)
CLOCK_FIELDS = ("hour", "minute", "second", "milliseconds", "microseconds")
TRUNCATIONS = ("century", "decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second")
SPANS = ("1 day", "7 days", "36 hours", "90 minutes", "0.5 seconds", "2 days 03:00:00")
PATTERNS = ("a%", "%b", "%a%", "_", "__", "a_%", "%", r"a\%b", r"%\_", "A%", "%é%", "日_", "ab")
ORDERINGS = ("<", "<=", ">", ">=")
# PostgreSQL gives a quotient 16 significant digits, so only a small one has enough places to be rounded or compared.
LARGEST_QUOTIENT = 10**6


@dataclass(frozen=True)
class Scope:
    columns: tuple
    rows: int = 1  # At most, for each row of all the queries around it together.
    outer: tuple = ()  # The columns of the queries around it.
    nesting: int = 0  # How deeply subqueries may still nest.

    def plain(self, columns=None):
        return Scope(tuple(self.columns if columns is None else columns))


class Expressions:
    """A subclass adds `scalar_subquery(kind, scope)` and `subquery_test(scope)`."""

    def __init__(self, dice):
        self.dice = dice

    def chance(self, probability):
        return self.dice.random() < probability

    def kind_in(self, scope):
        kinds = sorted({column.kind for column in scope.columns}) if self.chance(0.9) else []
        kinds = kinds or list(KIND_WEIGHTS)
        return self.dice.choices(kinds, [KIND_WEIGHTS[kind] for kind in kinds])[0]

    def constant(self, kind):
        choice = self.dice.choice
        if self.chance(0.04):
            return Term(f"NULL::{KINDS[kind][-1]}", KINDS[kind][-1])
        if kind in ("integer", "numeric", "float"):
            text = (
                str(self.dice.randint(-2, 6)) if kind == "integer" else choice(("0.5", "1.25", "-1.5", "10.0", "0.07"))
            )
            term = Term(f"({text})" if "-" in text else text, "integer" if kind == "integer" else "numeric")
            term = replace(term, size=math.ceil(abs(float(text))), scale=len(text.partition(".")[2]))
            return cast(term, choice(FLOATS)) if kind == "float" else term
        if kind == "boolean":
            return Term(choice(("true", "false")), kind)
        if kind == "text":
            return Term(quoted(choice(WORDS)), kind)
        time = f"{choice(DAYS)} {choice(CLOCKS)}"
        texts = {"date": choice(DAYS), "timestamp": time, "timestamptz": f"{time}+01", "interval": choice(SPANS)}
        return Term(f"{kind} {quoted(texts.get(kind, choice(UUIDS)))}", kind)

    def leaf(self, kind, scope):
        columns = scope.outer if scope.outer and self.chance(0.15) else scope.columns
        fitting = [column for column in columns if column.type in KINDS[kind] and column.is_exact]
        return self.dice.choice(fitting) if fitting and self.chance(0.93) else self.constant(kind)

    def term(self, kind, scope, depth):
        if depth <= 0 or self.chance(0.15):
            return self.leaf(kind, scope)
        if scope.nesting > 0 and self.chance(0.12) and (subquery := self.scalar_subquery(kind, scope)):
            return subquery
        if kind == "uuid" or self.chance(0.1 if kind == "boolean" else 0.25):
            return self.choice_of(kind, scope, depth - 1)
        make = {"integer": self.integer, "numeric": self.numeric, "float": self.float, "boolean": self.condition}
        make |= {"date": self.date, "interval": self.interval, "text": self.text}
        return make[kind](scope, depth - 1) if kind in make else self.timestamp(kind, scope, depth - 1)

    def other(self, kind, scope, depth):
        """A second operand, which is often a constant."""
        return self.constant(kind) if self.chance(0.4) else self.term(kind, scope, depth)

    def choice_of(self, kind, scope, depth):
        choices = [
            self.term(kind, scope, depth),
            *(self.other(kind, scope, depth) for _ in range(self.dice.randint(1, 2))),
        ]
        listed = ", ".join(each.sql for each in choices)
        form = self.dice.choice(("case", "case", "simple case", "coalesce", "coalesce", "nullif", "least", "greatest"))
        if form == "nullif":
            return (
                one_of(f"nullif({choices[0].sql}, {choices[1].sql})", choices[:1], choices[1])
                if kind == "text"
                else (self.widened(f"nullif({choices[0].sql}, {choices[1].sql})", choices[:2]))
            )
        if "case" not in form:
            return one_of(f"{form if self.have_order(choices) else 'coalesce'}({listed})", choices)
        subject = [self.term("integer", scope, depth)] * (form == "simple case")
        tests = [self.constant("integer") if subject else self.condition(scope, depth) for _ in choices[1:]]
        arms = [f"WHEN {test.sql} THEN {each.sql}" for test, each in zip(tests, choices, strict=False)]
        if self.chance(0.75):
            arms.append(f"ELSE {choices[-1].sql}")
        else:
            choices.pop()
        return one_of(f"(CASE {' '.join([each.sql for each in subject] + arms)} END)", choices, *subject, *tests)

    @staticmethod
    def widened(sql, operands):
        """Of nullif, whose result has its first operand's type unless `=` has to convert that."""
        term = one_of(sql, operands)
        return term if term.type == "numeric" else replace(term, type=operands[0].type)

    @staticmethod
    def have_order(terms):
        owners = frozenset().union(*(each.owners for each in terms))
        is_bounded = any(not each.owners and each.tables for each in terms)
        return not owners or (len(owners) == 1 and owners != DERIVED and not is_bounded)

    def arithmetic(self, x, symbol, y):
        size = x.size * y.size if symbol == "*" else x.size + y.size
        scale = x.scale + y.scale if symbol == "*" else max(x.scale, y.scale)
        if size > 10**45 or scale > 10:
            return x
        if max(INTEGERS.get(each.type, math.inf) for each in (x, y)) < size:
            x = holding(x, size)
        return replace(one_of(f"({x.sql} {symbol} {y.sql})", (x, y)), size=size, scale=scale, is_key=False)

    def divided(self, x, symbol, y):
        """A quotient or a remainder that is NULL where y is zero."""
        if not y.tables:
            y = Term(str(self.dice.choice((2, 3, 7))), "integer", size=7)
            return x, y, f"({x.sql} {symbol} {y.sql})"
        if x.tables and self.chance(0.4):
            return x, y, f"(CASE WHEN {y.sql} <> 0 THEN {x.sql} {symbol} {y.sql} END)"
        return x, y, f"({x.sql} {symbol} nullif({y.sql}, 0))"

    def integer(self, scope, depth):
        form = self.dice.choice(("+", "+", "-", "*", "/", "%", "abs", "-x", "cast", "days", "text", "boolean"))
        if form == "days":
            x, y = self.term("date", scope, depth), self.other("date", scope, depth)
            return made(f"({x.sql} - {y.sql})", "integer", x, y, size=10**7)
        if form == "text":
            x = self.term("text", self.one_table(scope), depth)
            return made(f"length({x.sql})", "integer", x, size=10**4)
        if form == "boolean":
            return replace(cast(self.condition(scope, depth), "integer"), size=1)
        if form == "cast":
            x = self.term(self.dice.choice(("integer", "numeric", "float")), scope, depth)
            fitting = [name for name, most in INTEGERS.items() if x.size * 1.001 + 1 < most]
            return cast(x, self.dice.choice(fitting)) if fitting else self.leaf("integer", scope)
        x = self.exact(form, self.term("integer", scope, depth), self.other("integer", scope, depth))
        return x if x.type in INTEGERS and x.is_exact else self.leaf("integer", scope)

    def exact(self, form, x, y):
        if form in "+-*":
            return self.arithmetic(x, form, y)
        x = holding(x, x.size)
        if form in ("abs", "-x"):
            return one_of(f"abs({x.sql})" if form == "abs" else f"(- {x.sql})", [x])
        x, y, sql = self.divided(x, form, y)
        return replace(one_of(sql, (x, y)), is_exact=form == "%" or {x.type, y.type} <= set(INTEGERS))

    def quotient(self, scope, depth):
        """A numeric that is not exact. Its size is infinite unless it may be rounded and compared."""
        inexact = [column for column in scope.columns if column.type == "numeric" and not column.is_exact]
        if inexact and self.chance(0.8):
            return self.dice.choice(inexact)
        x = self.term("numeric", scope, depth)
        x, y, sql = self.divided(
            x if x.type == "numeric" else cast(x, "numeric"), "/", self.other("numeric", scope, depth)
        )
        is_small = max(x.size, y.size) * 10 ** max(x.scale, y.scale) <= LARGEST_QUOTIENT
        return made(sql, "numeric", x, y, size=x.size * 10**y.scale if is_small else math.inf, is_exact=False)

    def numeric(self, scope, depth):
        form = self.dice.choice(("+", "-", "*", "*", "%", "abs", "-x", "round", "round", "quotient", "cast", "extract"))
        if form == "extract":
            x = self.term(self.dice.choice(("date", "date", "timestamp", "timestamptz", "interval")), scope, depth)
            fields = ("epoch",) if x.type == "interval" else DATE_FIELDS + CLOCK_FIELDS * (x.type != "date")
            field = self.dice.choice(fields)
            size, scale = (
                10**12 if field == "epoch" or "seconds" in field else 10**5,
                6 * (field == "epoch" or "sec" in field),
            )
            return made(f"extract({field} FROM {x.sql})", "numeric", x, size=size, scale=scale)
        if form not in ("round", "quotient", "cast"):
            return self.exact(form, self.term("numeric", scope, depth), self.other("numeric", scope, depth))
        is_of_float = form == "cast" and self.chance(0.3)
        x = (
            self.quotient(scope, depth)
            if form == "quotient"
            else self.term("float" if is_of_float else "numeric", scope, depth)
        )
        if x.size > 10**30:
            return self.leaf("numeric", scope)
        places = self.dice.randint(0, 3)
        if form == "cast":
            precision = len(str(math.ceil(x.size) * 2 + 1)) + places
            return made(
                f"{x.sql}::numeric({precision}, {places})", "numeric", x, size=math.ceil(x.size) * 2 + 1, scale=places
            )
        x = x if x.type == "numeric" else cast(x, "numeric")
        calls = (f"round({x.sql}, {places})",) * 4 + (f"round({x.sql})", f"round({x.sql}, -1)")
        calls += (f"trunc({x.sql}, {places})", f"floor({x.sql})", f"ceil({x.sql})") * x.is_exact
        return made(self.dice.choice(calls), "numeric", x, size=x.size + 10, scale=places)

    def float(self, scope, depth):
        form = self.dice.choice(("+", "-", "*", "/", "abs", "-", "round", "floor", "ceil", "trunc", "cast", "cast"))
        x = self.term(self.dice.choice(("numeric", "float")) if form == "cast" else "float", scope, depth)
        if form == "cast":
            return cast(x, self.dice.choice(FLOATS)) if x.size < 10**30 else self.leaf("float", scope)
        if form.isalpha():
            return made(f"{form}({x.sql})", x.type if form == "abs" else FLOATS[1], x, size=x.size + 1)
        y = (
            self.leaf("integer", scope)
            if form == "/"
            else self.other(self.dice.choice(("float", "float", "numeric")), scope, depth)
        )
        size = {"*": (x.size + 1) * (y.size + 1), "/": x.size}.get(form, x.size + y.size)
        if form in "*/" and max(size, y.size) > 10**18:
            return x
        x, y, sql = self.divided(x, form, y) if form == "/" else (x, y, f"({x.sql} {form} {y.sql})")
        return made(sql, "real" if x.type == y.type == "real" else FLOATS[1], x, y, size=size)

    def small_integer(self, scope, depth):
        x = self.other("integer", scope, depth)
        return self.constant("integer") if x.size > 1000 else x

    def date(self, scope, depth):
        if self.chance(0.35):
            return cast(self.term(self.dice.choice(("timestamp", "timestamptz")), scope, depth), "date")
        x, days = self.term("date", scope, depth), self.small_integer(scope, depth)
        days = cast(days, "integer") if days.type == "bigint" else days
        return made(
            self.dice.choice(("({} + {})", "({} - {})", "({1} + {0})")).format(x.sql, days.sql), "date", x, days
        )

    def timestamp(self, kind, scope, depth):
        form = self.dice.choice(("span", "span", "months", "times", "date_trunc", "cast"))
        if form == "cast":
            return cast(self.term(self.dice.choice(("date", "timestamp", "timestamptz")), scope, depth), kind)
        if form == "date_trunc":
            x = self.term("date" if kind == "timestamptz" and self.chance(0.5) else kind, scope, depth)
            return made(f"date_trunc('{self.dice.choice(TRUNCATIONS)}', {x.sql})", kind, x)
        x = self.term("date" if kind == "timestamp" and self.chance(0.4) else kind, scope, depth)
        span = (
            f"interval '{self.dice.choice(('1 month', '1 year', '14 months 2 days') if form == 'months' else SPANS)}'"
        )
        times = [self.small_integer(scope, depth)] * (form == "times")
        span = " * ".join([*(each.sql for each in times), span])
        return made(f"({x.sql} {self.dice.choice('+-')} {span})", kind, x, *times)

    def interval(self, scope, depth):
        kind = self.dice.choice(("timestamp", "timestamp", "timestamptz"))
        x, y = self.term(kind, scope, depth), self.other(kind, scope, depth)
        return made(f"({x.sql} - {y.sql})", "interval", x, y)

    def one_table(self, scope):
        """The columns from which one party can compute a text."""
        texts = [column for column in scope.columns if column.is_of_one_table and column.type == "text"]
        tables = self.dice.choice(texts).tables if texts else None
        return scope.plain(column for column in scope.columns if column.tables == tables)

    def text(self, scope, depth):
        scope = self.one_table(scope)
        x, y = self.term("text", scope, depth), self.other("text", scope, depth)
        word, number = quoted(self.dice.choice("abé ")), self.dice.randint(0, 3)
        calls = ("lower({x})", "upper({x})", "trim({x})", "trim(BOTH {word} FROM {x})", "trim(LEADING {word} FROM {x})")
        calls += ("substring({x} FROM {number} FOR 2)", "substring({x} FROM {number})", "replace({x}, {word}, 'xy')")
        calls += ("({x} || {y})", "({x} || '-' || {y})")
        sql = self.dice.choice(calls).format(x=x.sql, y=y.sql, word=word, number=number)
        term = made(sql, "text", x, *[y] * ("||" in sql and y.sql in sql))
        if not term.tables or self.chance(0.3):
            return self.bounded(term)
        return replace(term, owners=frozenset({term.schema}))

    def bounded(self, text):
        return made(f"{text.sql}::varchar({self.dice.choice((2, 6, 10))})", "text", text)

    def comparison(self, x, y):
        symbols = ("=", "=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM") + ORDERINGS * 2 * self.have_order((x, y))
        return made(f"({x.sql} {self.dice.choice(symbols)} {y.sql})", "boolean", x, y)

    def condition(self, scope, depth):
        if scope.nesting > 0 and self.chance(0.3) and (test := self.subquery_test(scope)):
            return test
        forms = ("compare",) * 6 + ("null", "between", "in", "like", "quotient", "column")
        form = self.dice.choice(forms + ("AND", "AND", "OR", "OR", "NOT", "IS") * (depth > 0))
        maybe_not = self.dice.choice(("", "", "NOT "))
        if form in ("AND", "OR"):
            parts = [self.condition(scope, depth - 1) for _ in range(self.dice.choice((2, 2, 3)))]
            return made(f"({f' {form} '.join(part.sql for part in parts)})", "boolean", *parts)
        if form in ("NOT", "IS"):
            x, truth = self.condition(scope, depth - 1), self.dice.choice(("TRUE", "FALSE", "UNKNOWN"))
            return made(f"(NOT {x.sql})" if form == "NOT" else f"({x.sql} IS {maybe_not}{truth})", "boolean", x)
        if form == "like":
            x = self.term("text", self.one_table(scope), depth)
            return made(f"({x.sql} {maybe_not}LIKE {quoted(self.dice.choice(PATTERNS))})", "boolean", x)
        if form == "column" and any(column.type == "boolean" for column in scope.columns):
            return self.leaf("boolean", scope)
        if form == "quotient" and (x := self.quotient(scope, 0)).size < math.inf:
            y = self.other("numeric", scope, 0)
            return self.comparison(x, y if y.scale <= 4 else self.constant("numeric"))
        kind = self.kind_in(scope)
        x = self.term(kind, scope, depth)
        if form == "null":
            return made(f"({x.sql} IS {maybe_not}NULL)", "boolean", x)
        others = [self.other(kind, scope, depth - 1) for _ in range(self.dice.randint(2, 4))]
        if form == "in":
            return made(f"({x.sql} {maybe_not}IN ({', '.join(each.sql for each in others)}))", "boolean", x, *others)
        if form == "between" and self.have_order((x, *others[:2])):
            return made(f"({x.sql} {maybe_not}BETWEEN {others[0].sql} AND {others[1].sql})", "boolean", x, *others[:2])
        if self.chance(0.15) and (x.type in EXACT or kind in ("float", "date", "timestamp")):
            mixed = {"float": "numeric", "date": "timestamp", "timestamp": "date"}.get(kind, "float")
            return self.comparison(x, self.other(mixed, scope, depth - 1))
        return self.comparison(x, next((y for y in others if y != x), others[0]))

    def scalar_subquery(self, kind, scope):
        raise NotImplementedError

    def subquery_test(self, scope):
        raise NotImplementedError
