"""Random calls of the table functions, at the top level of a program."""

from model.rows import REPEATED_KEY, marks_of
from model.types import BOOL, U32, unsigned
from program_builder import PARTIES, binary, call, lookup, named, shuffle, sort
from random_programs.expressions import Expressions
from random_programs.scope import EVERYONE

MOST_ROWS = 40


class Tables(Expressions):
    def table_rows(self):
        return min(self.any_length(), self.dice.randint(4, MOST_ROWS))

    def columns(self, rows, owners, least=0):
        count = self.dice.randint(least, 2)
        return [self.expr(self.any_type(), rows, owners, self.dice.randrange(2)) for _ in range(count)]

    def sorting(self):
        """Like the others, it gives the results and their rows."""
        rows = self.table_rows()
        key = self.expr(self.any_ordered(), rows, self.any_owners(), self.dice.randrange(2))
        return sort(key, *self.columns(rows, self.any_owners())), rows

    def shuffling(self):
        """Rows are shuffled with their numbers, and then sorted by those."""
        rows = self.table_rows()
        shuffled = shuffle(call("iota", U32, self.length(rows)), *self.columns(rows, self.any_owners(), least=1))
        names = [f"shuffled{len(self.program.lines)}_{column}" for column in range(len(shuffled.types))]
        self.program.add(shuffled.bound_to(names))
        return sort(*map(named, names, shuffled.types)), rows

    def looking_up(self):
        rows, table_rows = self.table_rows() if self.chance(0.8) else None, self.table_rows()
        kinds = [BOOL, unsigned(2), unsigned(3), self.any_type(), *self.rare_types * 3]
        types = self.dice.choices(kinds, k=self.dice.choice([1, 1, 2, 3]))
        asker, holder = self.dice.choice([(EVERYONE, EVERYONE), ({"alice"}, {"bob"}), ({"bob"}, {"alice"})])
        key = [self.expr(of, rows, asker, int(self.chance(0.3))) for of in types]
        table_key = [self.expr(of, table_rows, holder, int(self.chance(0.2))) for of in types]
        columns = self.columns(table_rows, holder)
        if columns and not types[0].is_text and self.chance(0.3):
            columns = [table_key[0]]  # Its key may then repeat.
        results = lookup("lookup", key, table_key, columns)
        if not self.may_repeat(lookup("lookup", table_key, table_key, columns)):
            return lookup("lookup_first", key, table_key, columns) if self.chance(0.15) else results, rows
        if self.chance(0.35):
            return lookup("lookup_first", key, table_key, columns), rows
        # A party that had this table alone would refuse the job.
        alices, bobs = (self.convert(self.input_of(party), BOOL) for party in PARTIES)
        other = self.expr(columns[0].type, table_rows, EVERYONE, 0)
        columns[0] = call("select", other.type, binary(alices, "!=", bobs), columns[0], other)
        return lookup("lookup", key, table_key, columns), rows

    def input_of(self, party):
        return next(name.expr for name in self.single_inputs({party}) if name.owners)

    def may_repeat(self, results):
        at = self.program.next_line()
        return (REPEATED_KEY, at.line) in marks_of(results.run(at)[0].data).possible
