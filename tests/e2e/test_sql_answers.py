"""Duet's SQL against a real PostgreSQL 15: random queries, in the clear and through two daemons, and chosen ones."""

import collections

import pytest

from daemons import PROTOCOLS
from postgres import Postgres
from program_checker import SOAK
from random_queries import telling_case
from random_queries.answers import answers_of
from random_queries.cases import Case, View
from random_queries.checker import VERIFIED_WAYS, SqlChecker
from random_queries.constructs import CONSTRUCTS, constructs_of
from sql_examples import ANSWERS, FAILURES, TABLES

# The views of a file, the most rows of a table, and the most pairs of a join. A file's seed picks among them.
IN_THE_CLEAR = ((20, 8, 1500), (20, 5, 700), (20, 8, 1500), (10, 40, 5000))
IN_JOBS = (*[(5, 6, 150)] * 6, (4, 700, 6000))
IN_VERIFIED_JOBS = ((4, 4, 40),)
USUAL_IN_THE_CLEAR, USUAL_IN_JOBS = 120, 80
WAYS = ("auto", "auto", *PROTOCOLS)


def seeds(usual, soak):
    runs = [range(first, first + 10) for first in range(0, soak, 10)]
    return [pytest.param(run, id=f"{run[0]}-{run[-1]}", marks=SOAK * (run[0] >= usual)) for run in runs]


def case_of(postgres, seed, sizes):
    return telling_case(postgres, seed, *sizes[seed % len(sizes)])


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def in_the_clear(postgres, tmp_path):
    return SqlChecker(postgres, tmp_path)


@pytest.fixture
def in_jobs(postgres, tmp_path, pair):
    return SqlChecker(postgres, tmp_path, pair)


def test_the_usual_queries_cover_every_construct_with_answers_that_have_rows(postgres):
    counts, tables = collections.Counter(), []
    for seed in range(USUAL_IN_THE_CLEAR):
        case = case_of(postgres, seed, IN_THE_CLEAR)
        answers = answers_of(postgres, case)
        tables += case.tables
        for view in case.granted:
            answer = answers[view.name]
            counts.update(["views", *(constructs_of(view, answer) if answer.rows else [answer.error or "no rows"])])
    assert counts["views"] >= 2000
    assert 20 < counts["no rows"] < counts["views"] / 4
    assert [name for name in (*CONSTRUCTS, "OVERFLOW", "DIVISION_BY_ZERO") if counts[name] < 2] == []
    assert {0, 1} <= {len(table.rows) for table in tables}
    for text in ("PRIMARY KEY,", "PRIMARY KEY (", "UNIQUE", "NOT NULL", ",,", "9223372036854775807", "NaN", "日本"):
        assert any(text in table.declaration() + table.csv() for table in tables), text


@pytest.mark.parametrize("run", seeds(usual=USUAL_IN_THE_CLEAR, soak=5000))
def test_random_queries_in_the_clear(postgres, in_the_clear, run):
    for seed in run:
        in_the_clear.check(case_of(postgres, seed, IN_THE_CLEAR))
    assert in_the_clear.refused <= 3


@pytest.mark.parametrize("run", seeds(usual=USUAL_IN_JOBS, soak=1000))
def test_random_queries_through_two_daemons(postgres, in_jobs, run):
    for seed in run:
        in_jobs.check(case_of(postgres, seed, IN_JOBS), WAYS[seed % len(WAYS)])
    assert in_jobs.refused <= 2


@pytest.mark.parametrize("run", seeds(usual=10, soak=300))
def test_random_queries_against_a_partner_who_cheats(postgres, in_jobs, run):
    for seed in run:
        in_jobs.check(case_of(postgres, seed, IN_VERIFIED_JOBS), VERIFIED_WAYS[seed % len(VERIFIED_WAYS)])
    assert in_jobs.refused < 2 * in_jobs.views / 3


def chosen(queries, **fields):
    views = tuple(View(f"view{number}", query, **fields) for number, query in enumerate(queries))
    return Case("a chosen case", TABLES, views).with_only(views)


@pytest.mark.parametrize("topic", ANSWERS)
def test_chosen_queries_in_the_clear(in_the_clear, topic):
    in_the_clear.check(chosen(ANSWERS[topic]))
    assert in_the_clear.refused == 0


def test_rows_that_do_not_count_fail_no_job(in_jobs):
    in_jobs.check(chosen(ANSWERS["rows that do not count"]), "auto")


@pytest.mark.parametrize("code", FAILURES)
def test_a_row_that_counts_fails_its_view(in_jobs, code):
    answers = in_jobs.check(chosen(FAILURES[code], may_fail=True))
    assert [answer.error for answer in answers.values()] == [code] * len(FAILURES[code])
    in_jobs.check(chosen(FAILURES[code][:2], may_fail=True), "auto")
