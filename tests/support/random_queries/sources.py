"""Random FROM clauses."""

import itertools
from dataclasses import dataclass, replace

from .calls import Calls
from .expressions import Scope
from .terms import DERIVED, KINDS, made, one_of

JOINS = ("JOIN",) * 5 + ("LEFT JOIN",) * 3 + ("RIGHT JOIN", "FULL JOIN")


@dataclass(frozen=True)
class Relation:
    sql: str
    columns: tuple
    rows: int  # At most.
    schema: str = ""  # Of a table.
    ordered: tuple = ()  # As for a View.


class Sources(Calls):
    """A subclass adds `query(nesting, most_rows)`."""

    def __init__(self, dice, tables, most_pairs):
        super().__init__(dice)
        self.tables = [
            Relation(table.path, tuple(columns), max(len(table.rows), 1), table.schema) for table, columns in tables
        ]
        self.named = []  # The views, and the queries of the WITH that is being written.
        self.most_pairs = most_pairs
        self.numbers = itertools.count()

    def source(self, nesting, most_rows, avoided=""):
        """With an alias. A table is seldom from the schema that is avoided."""
        named = [each for each in self.named if each.rows <= most_rows]
        if named and self.chance(0.6 if named[-1].sql.startswith("w") else 0.15):
            relation = named[-1] if self.chance(0.6) else self.dice.choice(named)
        elif nesting > 0 and self.chance(0.3):
            relation = self.query(nesting - 1, most_rows)
            relation = replace(relation, sql=f"({relation.sql})")
        else:
            relation = self.dice.choices(self.tables, [1 if each.schema == avoided else 4 for each in self.tables])[0]
        alias = f"r{next(self.numbers)}"
        columns = [
            replace(
                column,
                sql=f"{alias}.{column.sql}",
                tables=frozenset({f"{min(column.tables)}/{alias}"}) if column.is_of_one_table else DERIVED,
                is_local=False,
            )
            for column in relation.columns
        ]
        return replace(relation, sql=f"{relation.sql} {alias}", columns=tuple(columns))

    def equal_pair(self, left, right):
        """Two columns that may be compared, or None."""
        pairs = [(x, y) for x in left for y in right if x.is_exact and y.is_exact]
        pairs = [(x, y) for x, y in pairs if x.type in KINDS[y.kind] or y.type in KINDS[x.kind]]
        weights = [
            (1 + 8 * (x.is_key and y.is_key))
            * (1 + 5 * (x.sql[-2:] == y.sql[-2:]))
            * (1 + (x.is_unique or y.is_unique))
            for x, y in pairs
        ]
        return self.dice.choices(pairs, weights)[0] if pairs else None

    def in_range(self, left, right):
        """One side's value lies within a constant distance of the other's. None if they have no such columns."""
        pairs = [(x, y) for x in left for y in right if x.kind == y.kind and x.size < 1000 and y.size < 1000]
        pairs = [pair for pair in pairs for _ in range({"date": 8, "timestamp": 4, "integer": 1}.get(pair[0].kind, 0))]
        if not pairs:
            return None
        x, y = self.dice.sample(self.dice.choice(pairs), 2)
        low, width = self.dice.randint(-3, 1), self.dice.choice((0, 1, 2, 5, 30))
        step = "interval '{} days'" if x.kind == "timestamp" else "{}"
        first, last = (
            f"{y.sql} {'-' if n < 0 else '+'} {step.format(abs(n))}" if n else y.sql for n in (low, low + width)
        )
        forms = ("{x} BETWEEN {first} AND {last}", "{x} > {first} AND {x} <= {last}", "{last} > {x} AND {x} >= {first}")
        return self.dice.choice(forms).format(x=x.sql, first=first, last=last)

    def link(self, left, right, scope, needs_equality=False):
        """Conditions on two sets of columns, and whether a left row then matches at most one right row."""
        conditions, is_single = [], False
        for _ in range(self.dice.choice((1, 1, 1, 1, 2) if needs_equality else (0, 1, 1, 1, 1, 1, 1, 1, 2, 2))):
            if pair := self.equal_pair(left, right):
                x, y = pair
                if x.type == "text" and x.is_of_one_table and self.chance(0.1):
                    x = made(f"lower({x.sql})", "text", x)
                elif x.kind == "integer" and self.chance(0.1):
                    x = self.arithmetic(x, self.dice.choice("+-"), self.constant("integer"))
                conditions.append(" = ".join(self.dice.sample((x.sql, y.sql), 2)) if x.tables else "false")
                is_single = is_single or y.is_unique
        if self.chance(0.2) and (within := self.in_range(left, right)):
            conditions.append(within)
        if (not conditions or self.chance(0.15)) and (pair := self.equal_pair(left, right)) and not needs_equality:
            conditions.append(self.comparison(*pair).sql)
        if self.chance(0.25):
            conditions.append(
                self.condition(replace(scope, columns=self.dice.choice((left, right, left + right))), 1).sql
            )
        return conditions, is_single

    def joined_by_name(self, left, right, kind):
        """With USING, or None."""
        pairs = [(x, y) for x in left.columns for y in right.columns if x.is_stored and y.is_stored and x.is_key]
        pairs = self.some([(x, y) for x, y in pairs if x.sql[-2:] == y.sql[-2:] and x.sql[-2] == "."], 1, 2)
        if not pairs:
            return None
        merged = [replace(one_of(x.sql[-1], (x, y)), is_local=True) for x, y in pairs]
        sql = f"{left.sql} {kind} {right.sql} USING ({', '.join(column.sql for column in merged)})"
        columns = [replace(column, is_unique=False) for column in (*merged, *left.columns, *right.columns)]
        return Relation(sql, tuple(columns), (left.rows + 1) * (right.rows + 1))

    def joined(self, nesting, most_rows, outer=()):
        """Returns what follows FROM, and the conditions that WHERE must have."""
        count = self.dice.choice((1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4) if not outer else (1, 1, 1, 1, 2))
        left, filters = self.source(nesting, most_rows), []
        has_commas = self.chance(0.12)
        for _ in range(count - 1):
            right = self.source(nesting, max(most_rows // left.rows, 1), avoided=left.schema)
            kind = "JOIN" if has_commas else self.dice.choice(JOINS)
            if kind == "FULL JOIN" and not self.equal_pair(left.columns, right.columns):
                kind = "LEFT JOIN"
            pairs = (left.rows + 1) * (right.rows + 1)
            is_named = count == 2 and not has_commas and pairs <= most_rows and self.chance(0.12)
            if is_named and (named := self.joined_by_name(left, right, kind)):
                return named, filters
            scope = Scope(
                (),
                pairs * self.most_pairs // most_rows + 1,
                nesting=nesting * (kind != "FULL JOIN" and self.chance(0.2)),
            )
            conditions, is_single = self.link(left.columns, right.columns, scope, kind == "FULL JOIN")
            rows = left.rows + right.rows * (kind[0] in "RF") if is_single else pairs
            if rows > most_rows:
                break
            if has_commas:
                sql, filters = f"{left.sql}, {right.sql}", filters + conditions
            elif conditions or kind != "JOIN":
                sql = f"{left.sql} {kind} {right.sql} ON {' AND '.join(conditions) or 'true'}"
            else:
                sql = f"{left.sql} CROSS JOIN {right.sql}"
            columns = [replace(column, is_unique=False) for column in (*left.columns, *right.columns)]
            left = Relation(sql, tuple(columns), rows, right.schema)
        return left, filters

    def query(self, nesting, most_rows):
        raise NotImplementedError
