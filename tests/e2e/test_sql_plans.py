"""The plans that need more rows, or more extreme values, than random queries have, against PostgreSQL."""

import random

import pytest

from postgres import Postgres
from random_queries.cases import Case, Table, View
from random_queries.checker import SqlChecker

DICE = random.Random(7)
MOST = 2**15 - 1


def some(count):
    return DICE.choice((None, *range(count)))


TABLES = (
    Table(
        "north",
        "orders",
        {"id": "integer PRIMARY KEY", "who": "integer", "day": "integer", "paid": "boolean", "total": "integer"},
        tuple((i, some(40), some(30), DICE.choice((None, "true", "false")), some(99)) for i in range(80)),
    ),
    Table("north", "shops", {"id": "integer PRIMARY KEY", "size": "integer"}, tuple((i, some(5)) for i in range(30))),
    Table(
        "south",
        "visits",
        {"who": "integer", "day": "integer", "cost": "integer"},
        tuple((some(60), some(30), some(9) and DICE.randrange(-99, 99)) for _ in range(70)),
    ),
    # Their sums fill all the bits that their types and lengths allow.
    Table("north", "once", {"k": "integer PRIMARY KEY", "x": "smallint"}, tuple((i, MOST) for i in range(15))),
    Table("north", "often", {"k": "integer", "x": "smallint"}, ((1, MOST),) * 15),
    Table("south", "greatest", {"k": "integer", "y": "smallint"}, ((1, MOST),) * 30 + ((2, MOST),)),
    Table("south", "least", {"k": "integer PRIMARY KEY", "y": "smallint"}, tuple((i, -MOST) for i in range(31))),
)
PAIRS = "FROM north.orders o JOIN south.visits v ON o.who = v.who"
EARLIER = f"{PAIRS} AND v.day <= o.day"


def firsts(window, test):
    numbered = f"SELECT o.id, v.day, v.cost, row_number() OVER ({window}) AS n {EARLIER}"
    return f"SELECT id, day, cost FROM ({numbered}) t WHERE {test}"


QUERIES = {
    "sums of totals": [
        query
        for left in ("north.once", "north.often")
        for right in ("south.greatest", "south.least")
        for query in (
            f"SELECT count(*) AS c, sum(y) AS s, sum(x::numeric * y) AS p FROM {left} JOIN {right} USING (k)",
            f"SELECT x, count(*) AS c, sum(y) AS s FROM {left} LEFT JOIN {right} USING (k) GROUP BY x",
            f"SELECT sum(s) AS s FROM {left}, (SELECT sum(y) AS s FROM {right}) t",
            f"SELECT sum(s) AS s FROM {left} JOIN (SELECT k, sum(y) AS s FROM {right} GROUP BY k) t USING (k)",
            f"SELECT sum(s) AS s FROM (SELECT k, sum(y) AS s FROM {right} GROUP BY k) t JOIN {left} a ON a.k <= t.k",
        )
    ],
    "ranges": [
        f"SELECT o.total, count(*) AS c, sum(cost) AS s {PAIRS} AND v.day BETWEEN o.day - {days} AND o.day GROUP BY 1"
        for days in (1, 2, 6, 20)
    ],
    "first rows": [
        *(
            firsts("PARTITION BY o.id ORDER BY v.day DESC, v.cost", test)
            for test in ("n = 1", "1 >= n", "n < 2 OR cost > 0", "n = 2", "n <= 2", "n = 1 OR n = cost", "n <> 1")
        ),
        *(
            firsts(f"{partition} ORDER BY v.cost, o.id, v.day", "n = 1")
            for partition in ("", "PARTITION BY o.paid", "PARTITION BY v.day", "PARTITION BY o.paid, v.day")
        ),
        f"SELECT DISTINCT ON (o.day) o.day, cost {PAIRS} ORDER BY o.day, cost DESC",
        "SELECT DISTINCT ON (day) day, y FROM north.orders JOIN south.least ON who = k ORDER BY day, y - total, y",
    ],
    "groups of pairs": [
        f"SELECT {keys}, count(*) AS c, min(cost + total) AS m {EARLIER} GROUP BY {keys}"
        for keys in ("o.paid", "o.id, o.total", "v.day", "v.who", "o.paid, v.day")
    ],
    "narrow keys": [
        f"SELECT paid, count(DISTINCT o.id) AS c, sum(cost) AS s {PAIRS} GROUP BY paid",
        f"SELECT paid, count(DISTINCT o.day) AS c, count(DISTINCT total) AS d {PAIRS} GROUP BY 1 ORDER BY 1 LIMIT 2",
    ],
    "subqueries over joins": [
        f"SELECT count(*) AS c, sum(total) AS s {tables} WHERE {test}"
        for tables in (PAIRS, PAIRS.replace("JOIN", "LEFT JOIN"), PAIRS.replace("JOIN", "RIGHT JOIN"))
        for test in (
            "o.who IN (SELECT id FROM north.shops WHERE size > 1)",
            "v.who IN (SELECT id FROM north.shops WHERE size > 1)",
            "NOT EXISTS (SELECT FROM south.least WHERE k = o.who)",
            "v.day > (SELECT sum(size + o.day) FROM north.shops WHERE id = v.who)",
        )
    ],
}


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.mark.parametrize("way", ["eval", "auto"])
@pytest.mark.parametrize("topic", QUERIES)
def test_a_plan_gives_postgresqls_answers(postgres, tmp_path, pair, topic, way):
    views = tuple(View(f"view{number}", query) for number, query in enumerate(QUERIES[topic]))
    answers = SqlChecker(postgres, tmp_path, pair).check(Case(topic, TABLES, views).with_only(views), way)
    assert all(answer.rows for answer in answers.values())
