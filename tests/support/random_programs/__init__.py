"""Seeded random programs, with the model's answers for them."""

import itertools

from model.rows import Unspecified
from random_programs.statements import Generator

SPDZ_LACKS = {65, 200, "/", "%", "<<", ">>", "bit", "abs", "highest_bit", "popcount", "edit_distance"}
SPDZ_LACKS |= {"round", "divide", "mean", "to_date", "text", "table", "shuffle"}
EXPORT_LACKS = {"optional", "text", "shuffle"}


def random_program(seed, rows, lacking=()):
    """`lacking` has the widths, operations and kinds of input that the program must do without."""
    for attempt in itertools.count():
        try:
            return Generator(f"{seed}.{attempt}", rows, lacking).generate()
        except Unspecified:
            continue
