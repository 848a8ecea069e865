"""Seeded SQL files with their tables, for comparison with PostgreSQL."""

import random

from .answers import answers_of
from .cases import Case
from .queries import Queries
from .schemas import random_tables


def random_case(seed, views, most_rows, most_pairs):
    """No table has more than `most_rows`, and no join can have many more than `most_pairs`."""
    dice = random.Random(seed)
    tables = random_tables(dice, most_rows)
    queries = Queries(dice, tables, most_pairs)
    secret = [queries.secret_view(f"hidden{number}") for number in range(dice.choice((0, 1, 2)))]
    shown = [queries.view(f"view{number}") for number in range(views)]
    ample = {"max_join_rows": 4 * most_pairs, "max_result_rows": 4 * most_pairs}
    return Case(
        f"random_case({seed}, {views}, {most_rows}, {most_pairs})",
        tuple(table for table, _ in tables),
        (*secret, *shown),
        settings=dice.choice((ample, {}, {"max_join_rows": 6 * most_rows, "max_result_rows": 2 * most_rows})),
        ample_settings=ample,
    )


def telling_case(postgres, seed, views, most_rows, most_pairs):
    """Random filters often leave nothing, which tests little. So of more views, it keeps mostly those with values."""
    case = random_case(seed, 2 * views, most_rows, most_pairs)
    answers = answers_of(postgres, case)

    def is_dull(view):
        cells = (cell for row in answers[view.name].rows for cell in row)
        return not answers[view.name].error and all(cell in (None, "0") for cell in cells)

    ranked = case.granted[:1] + sorted(case.granted[1:], key=is_dull)
    return case.with_only(ranked[:views])
