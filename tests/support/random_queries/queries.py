"""Random queries that have one right answer, and that use only what Duet supports."""

from dataclasses import replace

from .cases import PARTIES, View
from .expressions import Scope
from .sources import Relation, Sources
from .terms import DERIVED, EXACT, KINDS, made, one_of

SET_OPERATIONS = ("UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT")


def listed(terms):
    return ", ".join(term.sql for term in terms)


def where(conditions):
    return f" WHERE {' AND '.join(conditions)}" if conditions else ""


class Queries(Sources):
    def depth(self):
        return self.dice.choice((0, 0, 0, 1, 1, 2))

    def rows_of(self, nesting, most_rows, around=None):
        """FROM and WHERE, and their scope. With a scope around it, it is a subquery, and mostly a correlated one."""
        outer = tuple(each for each in around.columns + around.outer if not each.is_local) if around else ()
        outer = outer if self.chance(0.75) else ()
        source, filters = self.joined(nesting, most_rows, outer)
        scope = Scope(source.columns, source.rows * (around.rows if around else 1), outer, nesting)
        if outer:
            filters = filters + self.link(outer, source.columns, Scope(()))[0]
        filters = filters + [
            self.condition(scope, self.depth()).sql for _ in range(self.dice.choice((0, 0, 0, 1, 1, 2)))
        ]
        return f" FROM {source.sql}{where(filters)}", scope, source.rows

    def grouped(self, scope, has_keys=True):
        """GROUP BY and HAVING, and the scope of what may then be selected."""
        keys = {}
        for _ in range(self.dice.choice((1, 1, 1, 2, 2, 3)) * has_keys):
            key = self.term(self.kind_in(scope), scope.plain(), self.dice.choice((0, 0, 0, 1)))
            if key.tables:
                keys[key.sql] = replace(key, is_unique=False, is_local=key not in scope.columns or key.is_local)
        calls = [self.aggregate(scope) for _ in range(self.dice.randint(1, 3))]
        after = replace(scope, columns=(*keys.values(), *calls), outer=())
        sql = f" GROUP BY {', '.join(keys)}" if keys else ""
        if self.chance(0.25):
            tested = replace(after, columns=(*after.columns, self.aggregate(scope, "numeric")))
            sql += f" HAVING {self.condition(tested, self.depth()).sql}"
        return sql, after, list(keys.values()), calls

    def select(self, nesting, most_rows, kinds=None, around=None, show=None):
        """Returns the text after the select list, that list, the most rows, and the scope of further sort keys."""
        tail, scope, rows = self.rows_of(nesting, most_rows, around)
        terms = []
        if self.chance(0.45 if kinds is None else 0.15):
            clauses, scope, keys, calls = self.grouped(scope, has_keys=self.chance(0.7))
            terms = [key for key in keys if self.chance(0.9)] + calls
            tail, rows = tail + clauses, rows if keys else 1
        if kinds is not None:
            return tail, [self.term(kind, scope, self.depth()) for kind in kinds], rows, scope
        for _ in range(self.dice.choice((0, 0, 1)) if terms else self.dice.randint(1, 4)):
            is_quotient = self.chance(0.05)
            terms.append(
                self.quotient(scope, 1) if is_quotient else self.term(self.kind_in(scope), scope, self.depth())
            )
        terms = [show(term) for term in terms] if show else terms
        plain = [term for term in terms if term.tables and term.is_exact and "SELECT" not in term.sql]
        if len(plain) == len(terms) and self.chance(0.2):
            return tail, terms + self.windows(terms, rows), rows, None
        return tail, terms, rows, scope

    def relation(self, head, tail, terms, rows):
        items = ", ".join(f"{term.sql} AS c{place}" for place, term in enumerate(terms))
        columns = [replace(term, sql=f"c{place}", is_unique=False) for place, term in enumerate(terms)]
        return Relation(f"{head} {items}{tail}", tuple(columns), rows)

    def set_operation(self, nesting, most_rows):
        kinds = self.dice.choices(
            ("integer", "integer", "numeric", "text", "text", "date", "boolean"), k=self.dice.randint(1, 2)
        )
        result = None
        for _ in range(self.dice.choice((2, 2, 2, 3))):
            tail, terms, rows, _ = self.select(nesting, max(most_rows // 3, 1), kinds)
            part = self.relation("SELECT", tail, terms, rows)
            if result is not None:
                columns = [
                    replace(one_of(x.sql, (x, y), replace(x, tables=DERIVED)), tables=DERIVED)
                    for x, y in zip(result.columns, part.columns, strict=True)
                ]
                sql = f"{result.sql} {self.dice.choice(SET_OPERATIONS)} {part.sql}"
                part = Relation(sql, tuple(columns), result.rows + part.rows)
            result = part
        return result

    def in_order(self, relation, scope, is_shown):
        """Perhaps with ORDER BY and LIMIT. Keys that are not selected come from the scope."""
        places = [place for place, column in enumerate(relation.columns) if column.is_ordered]
        if not places or not self.chance(0.45 if is_shown else 0.15):
            return relation
        is_total = len(places) == len(relation.columns) and (not is_shown or self.chance(0.7))
        if not is_total and not is_shown:
            return relation
        places = self.some(places, len(places), len(places)) if is_total else self.some(places, 1, 2)
        keys = [self.dice.choice((f"c{place}", str(place + 1))) for place in places]
        if is_total and scope and self.chance(0.3):
            hidden = self.term(self.kind_in(scope), scope.plain(), self.depth())
            keys = [hidden.sql] * (hidden.is_ordered and bool(hidden.tables)) + keys
        sql = f"{relation.sql} ORDER BY {', '.join(self.sort_key(key) for key in keys)}"
        if is_total and (not is_shown or self.chance(0.5)):
            sql += f" LIMIT {self.dice.choice((0, 1, 1, 2, 3, 3, 5, 5, 100))}" + " OFFSET 1" * self.chance(0.15)
        return replace(relation, sql=sql, ordered=tuple(places))

    def query(self, nesting, most_rows, show=None):
        """`show` turns what is selected into what a view's audience may see."""
        prefix, named = "", self.named
        if nesting > 0 and self.chance(0.15):
            inner, name = self.query(nesting - 1, max(most_rows // 8, 1)), f"w{next(self.numbers)}"
            prefix, self.named = f"WITH {name} AS ({inner.sql}) ", [*named, replace(inner, sql=name)]
        relation, scope = self.set_operation(max(nesting - 1, 0), most_rows) if self.chance(0.12) else None, None
        if relation is None or (show and any(column.owners for column in relation.columns)):
            tail, terms, rows, scope = self.select(nesting, most_rows, show=show)
            is_distinct = all(term.is_exact for term in terms) and self.chance(0.12)
            relation = self.relation("SELECT DISTINCT" if is_distinct else "SELECT", tail, terms, rows)
            scope = None if is_distinct else scope
        relation = self.in_order(relation, scope, is_shown=show is not None)
        self.named = named
        return replace(relation, sql=prefix + relation.sql)

    def room_in(self, scope):
        """The most rows of a subquery, or None if the scope has too many for one."""
        room = self.most_pairs // scope.rows
        return room if room >= max(table.rows for table in self.tables) else None

    def scalar_subquery(self, kind, scope):
        if not (room := self.room_in(scope)):
            return None
        tail, inner, _ = self.rows_of(scope.nesting - 1, room, scope)
        if self.chance(0.75):
            x = self.aggregate(inner, kind)
        else:
            x, first = self.term(kind, inner, self.depth()), self.leaf(self.kind_in(inner), inner.plain())
            if not x.is_ordered:
                return None
            keys = [first.sql] * (first.is_ordered and bool(first.tables)) + ["1"]
            tail += f" ORDER BY {', '.join(self.sort_key(key) for key in keys)} LIMIT 1"
        return x.derived(f"(SELECT {x.sql}{tail})") if x.type in KINDS[kind] else None

    def subquery_test(self, scope):
        if not (room := self.room_in(scope)):
            return None
        form, maybe_not = self.dice.choice(("IN", "IN", "EXISTS", "EXISTS", "avg")), self.dice.choice(("", "NOT "))
        if form == "avg":
            tail, inner, _ = self.rows_of(scope.nesting - 1, room, scope)
            x, y = self.leaf("numeric", scope), self.leaf("numeric", inner.plain())
            if x.scale > 4 or y.size > 1000:
                return None
            return self.comparison(x, y.derived(f"(SELECT avg({y.sql}){tail})", type="numeric"))
        keys = [column for column in scope.columns if column.is_key and column.is_exact]
        x = self.dice.choice(keys) if keys and self.chance(0.6) else self.term(self.kind_in(scope), scope.plain(), 1)
        tail, (y,), _, _ = self.select(scope.nesting - 1, room, [x.kind], scope)
        test = f"{x.sql} {maybe_not}IN (SELECT {y.sql}" if form == "IN" else f"{maybe_not}EXISTS (SELECT 1"
        return x.derived(f"({test}{tail}))", type="boolean", size=0, scale=0, owners=frozenset(), is_key=False)

    def risky_view(self, name, audience):
        """It divides and multiplies with no guard, in the rows that it shows or sums."""
        tail, scope, _ = self.rows_of(1, self.most_pairs)
        numbers = [column for column in scope.columns if column.type in EXACT and column.is_stored]
        x, y = self.dice.choices(numbers, k=2) if numbers else (made("1", "integer"),) * 2
        value = self.dice.choice(("{} * {}", "{} + {}", "{} % {}", "{} % {}")).format(x.sql, y.sql)
        if self.chance(0.3):
            value = f"CASE WHEN {self.condition(scope.plain(), 0).sql} THEN {value} END"
        value = self.dice.choice(("{}", "sum({})", "max({})", "count({})")).format(value)
        return View(name, f"SELECT {value} AS c0{tail}", audience, may_fail=True)

    def view(self, name):
        audience = self.dice.choice((PARTIES, PARTIES[:1], PARTIES[1:]))
        if self.chance(0.05):
            return self.risky_view(name, audience)

        def show(term):
            if not term.owners or term.owners == {"public"} or (term.owners == set(audience) and len(audience) == 1):
                return term
            return self.bounded(term) if term.is_of_one_table else made(f"({term.sql} IS NULL)", "boolean", term)

        relation = self.query(self.dice.choice((0, 0, 1, 1, 1, 2)), self.most_pairs, show)
        return View(name, relation.sql, audience, relation.ordered)

    def secret_view(self, name):
        """One that later views may read."""
        relation = self.query(self.dice.choice((0, 0, 1)), max(self.most_pairs // 8, 1))
        self.named.append(replace(relation, sql=name))
        return View(name, relation.sql, audience=())
