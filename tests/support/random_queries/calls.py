"""Random aggregates and window functions."""

import math
from dataclasses import replace

from .expressions import LARGEST_QUOTIENT, Expressions
from .terms import EXACT, FLOATS, Term, one_of

TYPES_OF_SUMS = {"smallint": "bigint", "integer": "bigint", "bigint": "numeric", "numeric": "numeric"}
# A larger float's sum could lose all its digits to the order of its terms. The large ones in tables never cancel.
LARGEST_FLOAT_SUMMED = 100


def count_of(sql, rows):
    return Term(sql, "bigint", size=rows).derived(sql)


def sum_of(sql, x, rows):
    return x.derived(sql, type=TYPES_OF_SUMS[x.type], size=x.size * rows, is_key=False)


class Calls(Expressions):
    def argument(self, kind, scope):
        """It never reads outer columns alone, since such an aggregate is the outer query's."""
        local = replace(scope, outer=(), nesting=scope.nesting if self.chance(0.2) else 0)
        x = self.term(kind, local, self.dice.choice((0, 0, 1, 1, 2)))
        if kind == "numeric" and self.chance(0.2):
            return self.arithmetic(x, "*", self.leaf(kind, local))
        outer = [column for column in scope.outer if column.type in EXACT and column.is_exact]
        if kind == "numeric" and x in scope.columns and outer and self.chance(0.3):
            return self.arithmetic(x, self.dice.choice("+*"), self.dice.choice(outer))
        return x

    def aggregate(self, scope, kind=None):
        """One of that kind is exact."""
        names = {None: ("count", "count", "sum", "sum", "sum", "avg", "avg", "min", "max", "bool_and", "bool_or")}
        names |= {"integer": ("count", "count", "min", "max"), "numeric": ("sum", "sum", "count", "min", "max")}
        names |= {"boolean": ("bool_and", "bool_or"), "uuid": ("percentile_disc",)}
        name = self.dice.choice(names.get(kind, ("min", "max")))
        name = "percentile_disc" if name in ("min", "max") and self.chance(0.2) else name
        test = f" FILTER (WHERE {self.condition(scope.plain(), 1).sql})" if self.chance(0.2) else ""
        if name == "count" and self.chance(0.5):
            return count_of(f"count(*){test}", scope.rows)
        if name in ("sum", "avg"):
            x = self.argument("float" if kind is None and self.chance(0.1) else "numeric", scope)
            if x.type in FLOATS and x.size > LARGEST_FLOAT_SUMMED and not x.is_stored:
                name = "max"
        else:
            wanted = "boolean" if "bool" in name else self.kind_in(scope) if name == "count" or not kind else kind
            x = self.argument(wanted, scope)
        if x.type == "text" and not x.tables:
            x = self.bounded(x)
        if name in ("min", "max", "percentile_disc") and not x.is_ordered:
            return self.aggregate(scope, kind)
        if name == "percentile_disc" or (name in ("min", "max") and x.type in ("boolean", "uuid")):
            fraction, way = self.dice.choice((0, 0.25, 0.5, 0.55, 0.9, 1)), self.dice.choice(("", "", " DESC"))
            return x.derived(f"percentile_disc({fraction}) WITHIN GROUP (ORDER BY {x.sql}{way}){test}")
        sql = f"{name}({'DISTINCT ' * self.chance(0.35 if name == 'count' else 0.12)}{x.sql}){test}"
        if name == "count":
            return count_of(sql, scope.rows)
        if name in ("sum", "avg") and x.type in FLOATS:
            return x.derived(sql, is_exact=False)
        if name == "avg":
            size = x.size if x.size * 10**x.scale <= LARGEST_QUOTIENT else math.inf
            return x.derived(sql, type="numeric", size=size, is_exact=False, is_key=False)
        return sum_of(sql, x, scope.rows) if name == "sum" else x.derived(sql)

    def sort_key(self, sql):
        return sql + self.dice.choice(("", "", " DESC")) + self.dice.choice(("", "", "", " NULLS FIRST", " NULLS LAST"))

    def some(self, items, least, most):
        return self.dice.sample(list(items), min(len(items), self.dice.randint(least, most)))

    def over(self, terms, is_total):
        partition = self.some([term for term in terms if term.is_key or self.chance(0.5)], 0, 2)
        rest = [term for term in terms if term not in partition and term.is_ordered]
        order = self.some(rest, len(rest), len(rest)) if is_total else self.some(rest, 0, 2)
        clauses = [f"PARTITION BY {', '.join(term.sql for term in partition)}"] * bool(partition)
        return " ".join(clauses + [f"ORDER BY {', '.join(self.sort_key(term.sql) for term in order)}"] * bool(order))

    def windows(self, terms, rows):
        """They read only these terms, which are all that the query selects, so rows that tie in all are alike."""
        total = self.over(terms, is_total=True) if all(term.is_ordered for term in terms) else None
        numbers = [term for term in terms if term.type in EXACT]
        calls = []
        for _ in range(self.dice.choice((1, 1, 2, 3))):
            names = ("rank", "dense_rank", "count") + ("sum", "sum") * bool(numbers)
            name = self.dice.choice(names + ("row_number", "row_number", "lag", "lead") * (total is not None))
            x = self.dice.choice(numbers if name == "sum" else terms)
            over = self.over(terms, is_total=False) if name in names else total
            if name in ("sum", "count") and total is not None and self.chance(0.3):
                over = f"{total} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
            if name in ("lag", "lead"):
                fallback = self.constant(x.kind)
                more = self.dice.choice(("", "", ", 2", ", 0", f", 1, {fallback.sql}" * (x.type in (*EXACT, "date"))))
                term = x if fallback.sql not in more else one_of(x.sql, (x, fallback))
                calls.append(term.derived(f"{name}({x.sql}{more}) OVER ({over})"))
            elif name == "sum":
                calls.append(sum_of(f"sum({x.sql}) OVER ({over})", x, rows))
            else:
                argument = self.dice.choice(("*", x.sql)) if name == "count" else ""
                calls.append(count_of(f"{name}({argument}) OVER ({over})", rows))
        return calls
