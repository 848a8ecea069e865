"""The table functions. A column is a value with its type, and a key is a list of columns."""

from model.rows import (
    CLEAN,
    OVERFLOW,
    REPEATED_KEY,
    Row,
    Value,
    each,
    marked,
    marks_of,
    moved,
    steered,
    used,
)


def in_type(column):
    value, of = column
    return value._replace(data=used(value.data, of))


def sort(key, *columns):
    keys = in_type(key).data
    order, marks = sorted(range(len(keys)), key=lambda row: keys[row].value), marks_of(keys)

    def arranged(rows):
        any_other = [Row(0, marks_of(rows) if marks.possible else CLEAN)]
        return [steered(rows[row], any_other, marks) for row in order]

    return [moved(arranged, in_type(column)) for column in (key, *columns)]


def key_rows(key):
    """Rows whose value is a tuple, or None if a part is missing."""

    def part(column):
        value, of = in_type(column), column[1]

        def of_row(row, there):
            return Row(of.key(row.value) if there.value else None, row.marks | there.marks)

        return each(of_row, value.data, value.presence())

    def whole(*parts):
        values = tuple(row.value for row in parts)
        return Row(None if None in values else values, marks_of(parts))

    return each(whole, *map(part, key))


def repeats(at, table, columns):
    """The marks of a table that has one key with different values."""
    parts = [(value.data, of.key) for value, of in columns] + [(value.presence(), int) for value, _ in columns]
    mark, marks, first = marked(REPEATED_KEY, at.line), CLEAN, {}
    keys_in_doubt = any(key.in_doubt for key in table)
    for row, key in enumerate(table):
        if key.value is None or first.setdefault(key.value, row) == row:
            continue
        for rows, compared in parts:
            a, b = rows[first[key.value]], rows[row]
            if a.in_doubt or b.in_doubt:
                marks |= (mark | a.marks | b.marks).at_most(0)
            elif compared(a.value) != compared(b.value):
                marks |= mark
    return (marks | mark.at_most(0)).at_most(OVERFLOW) if keys_in_doubt and columns else marks


def lookup(at, key, table_key, columns, takes_first):
    table, columns = key_rows(table_key), [(in_type(column), column[1]) for column in columns]
    every_row = marks_of(table) | (CLEAN if takes_first else repeats(at, table, columns))
    first = {key.value: row for row, key in reversed(list(enumerate(table))) if key.value is not None}
    keys = key_rows(key)

    def fetched(rows, zero):
        any_other = [Row(0, marks_of(rows))] if rows else []

        def fetch(key):
            found = rows[first[key.value]] if key.value in first else Row(zero)
            return steered(found, any_other, key.marks | every_row)

        return each(fetch, keys)

    return [Value(fetched([Row(1)] * len(table), 0))] + [
        Value(fetched(value.data, of.zero), None if value.present is None else fetched(value.present, 0))
        for value, of in columns
    ]
