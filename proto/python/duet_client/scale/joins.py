"""Which split of the rows gives a program's right answer, from what the daemon says of its lookups and its rows.

A side knows which of its own arrays it splits, and not always which the partner does. So the owner of a table that is
split checks every lookup in it, and the keys that it relies on are a term of the jobs.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from duet_client import api
from duet_client.errors import BadInputError
from duet_client.scale.splitting import ByKey
from duet_client.tables import find_port, full_name


@dataclass(frozen=True)
class Join:
    column: str  # Of this side's frame.
    sought: tuple[str, ...]  # The inputs that are looked up in a split table of the other party's.


def choose_join(
    program: api.Program,
    file: str,
    party: str,
    columns: Mapping[str, api.Port],
    by: ByKey | None,
    within_parts: Collection[int],
) -> Join | None:
    """None if the parts are to be ranges of rows. What the program does on the lines `within_parts` is not checked."""
    own = {port.length for port in columns.values()}
    partners = {full_name(port): port for port in program.inputs if party not in port.parties and port.is_array}
    names = {full_name(port): name for name, port in columns.items()}
    wanted = _wanted_column(program, party, names, by)
    lookups = [each for each in program.lookups if each.line not in within_parts]

    # The partner splits its only table, or else the one that it looks up in this side's.
    theirs = {port.length for port in partners.values()}
    split = own | (theirs if len(theirs) == 1 else theirs & own)
    split |= {length for each in _in_tables(lookups, own) for length in each.keys.lengths if length in theirs}
    for relation in program.row_relations:
        if relation.line not in within_parts and split & set(relation.lengths):
            raise _no_split(file, relation.line, relation.description)
    joins = _in_tables(lookups, split)
    real = find_port(program, party, by.real if by else "real")
    if not split & theirs and (by is not None or (real is not None and real not in columns.values())):
        joins += [
            each
            for each in _in_tables(lookups, theirs)
            if each.keys.input in names and each.table.input and wanted in (None, names[each.keys.input])
        ]

    key = _own_key(file, joins, names, partners)
    if paired := sorted(own & set(program.shared_lengths)):
        reason = f"{file} pairs the two sides' rows by position, since both have arrays of the length {paired[0]}"
        if joins:
            raise _no_split(file, joins[0].line, f"needs parts by a key, but {reason}")
        if by is not None:
            raise BadInputError(f"{reason}; leave `by` out, so that the parts are ranges of rows")
    if by is None and not joins:
        return None
    if key is not None and wanted not in (None, key):
        raise BadInputError(
            f"{file} joins on {key!r}, so parts by {wanted!r} would lose matches; split by {key!r}, or leave `by` out"
        )
    if (column := key or wanted) is None:
        raise BadInputError(f"{file} joins on no column of {party}'s, so name one to split by: ByKey(column)")
    across = [each for each in joins if (each.keys.input in partners) != (each.table.input in partners)]
    return Join(column, tuple(sorted({each.keys.input for each in across})))


def _wanted_column(program: api.Program, party: str, names: Mapping[str, str], by: ByKey | None) -> str | None:
    if by is None or by.column is None:
        return None
    port = find_port(program, party, by.column)
    if port is None or full_name(port) not in names or port.type in ("f32", "f64"):
        raise BadInputError(f"the key {by.column!r} must be a column, and an input of {party}'s that is no float")
    return names[full_name(port)]


def _in_tables(lookups: Sequence[api.Lookup], lengths: set[str]) -> list[api.Lookup]:
    return [each for each in lookups if lengths & set(each.table.lengths)]


def _own_key(file: str, joins: Sequence[api.Lookup], names: Mapping[str, str], partners: Collection[str]) -> str | None:
    """Both sides of every join must be inputs as they are given, and only one of each party's."""
    keys: dict[bool, str] = {}
    for join in joins:
        for side in (join.keys, join.table):
            if not side.lengths:
                raise _no_split(file, join.line, "looks up the same keys in every part of a table")
            if not side.input:
                raise _no_split(file, join.line, "joins on keys that it computes, and not on an input as it is given")
            if side.input not in names and side.input not in partners:
                raise _no_split(file, join.line, f"joins on {side.input}, which is no column of the frame")
            if (other := keys.setdefault(side.input in partners, side.input)) != side.input:
                raise _no_split(file, join.line, f"needs parts by {side.input}, and also by {other}")
    return names[keys[False]] if False in keys else None


def _no_split(file: str, line: int, reason: str) -> BadInputError:
    return BadInputError(
        f"{file} line {line} {reason}, so no split gives the answer of the whole table; if that line is meant to see "
        f"only one part's rows, give within_parts=[{line}]"
    )
