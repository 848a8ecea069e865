"""Queries that chance seldom writes, for comparison with PostgreSQL."""

from random_queries.cases import Table

MOST = 2**31 - 1
TIMES = ("0001-01-01 00:00:00", "1899-12-31 23:59:59.999999", "1969-12-31 12:30:45.5", "1970-01-01 00:00:00")
TIMES += ("2000-02-29 06:00:00", "2001-01-01 00:00:00", "2020-12-31 18:00:01", "2021-01-03 00:00:00")
TIMES += ("2024-01-31 09:15:00.000001", "2024-12-30 01:02:03", "9999-12-31 23:59:59.999999")
FLOATS = ("0", "-0", "0.5", "1.5", "-2.5", "2.675", "0.1", "-1e-7", "123456.785", "0.49999999999999994", "999999.995")
TABLES = (
    # Only the rows whose key is 3, 4 or 5 overflow or divide by zero, and only 3 is on both sides.
    Table(
        "north",
        "a",
        {"k": "integer", "x": "integer", "y": "integer"},
        ((1, 10, 2), (2, -7, 3), (2, 5, None), (3, MOST, 0), (4, -MOST - 1, 0), (None, None, 0)),
    ),
    Table(
        "south",
        "b",
        {"k": "integer PRIMARY KEY", "x": "integer", "y": "integer"},
        ((1, 4, 1), (2, 9, -2), (3, 2, 0), (5, MOST, 0), (6, None, 1)),
    ),
    Table("north", "hundred", {"k": "integer"}, tuple((number,) for number in range(1, 101))),
    Table("north", "times", {"d": "date", "t": "timestamp"}, tuple((time[:10], time) for time in TIMES)),
    Table("south", "floats", {"f": "double precision", "r": "real"}, tuple((each, each) for each in FLOATS)),
    Table(
        "north",
        "odd",
        {"k": "integer", "f": "double precision"},
        tuple(enumerate(("NaN", "Infinity", "-Infinity", "1e300", "1e-300", "0", None, "NaN"))),
    ),
    Table(
        "south",
        "amounts",
        {"n": "numeric(30, 4)", "m": "numeric(5, 2)"},
        (("2.5", "0.03"), ("-2.5", "-7"), ("-0.0050", "999.99"), ("149.9999", "2"), ("1234567890123456.7891", "1")),
    ),
)
BOTH = "FROM north.a JOIN south.b ON a.k = b.k"
LARGE_FIELDS = ("millennium", "century", "decade", "year", "quarter", "month", "week", "day")
SMALL_FIELDS = ("hour", "minute", "second", "milliseconds", "microseconds")
DAY_FIELDS = (*LARGE_FIELDS, "isoyear", "dow", "isodow", "doy", "epoch")


def each_of(table, shown, *expressions):
    return [f"SELECT {shown}, {expression} AS c FROM {table}" for expression in expressions]


ANSWERS = {
    "rows that do not count": [
        "SELECT x / y AS c FROM north.a WHERE y <> 0",
        "SELECT CASE WHEN y <> 0 THEN x / y END AS c FROM north.a",
        "SELECT coalesce(x, 1 / (y - y)) AS c FROM north.a WHERE k > 0",
        "SELECT x / y AS c FROM north.a WHERE k IS NULL",
        "SELECT y = 0 OR x / y > 1 AS c FROM north.a",
        "SELECT k FROM north.a WHERE y <> 0 AND x / y > 1",
        "SELECT sum(x / y) FILTER (WHERE y <> 0) AS c FROM north.a",
        "SELECT k, 10 / sum(y) AS c FROM north.a GROUP BY k HAVING sum(y) <> 0",
        f"SELECT b.x + 1 AS c {BOTH}",
        f"SELECT sum(b.x * 2) AS c, min(a.x - 1) AS d {BOTH}",
        f"SELECT a.k, sum(a.x * b.x) AS c {BOTH} WHERE b.y <> 0 GROUP BY a.k",
        f"SELECT sum(CASE WHEN b.y <> 0 THEN a.x / a.y ELSE 0 END) AS c {BOTH}",
        "SELECT a.x / b.y AS c FROM north.a LEFT JOIN south.b ON a.k = b.k AND b.y <> 0",
        "SELECT k, (SELECT max(b.x + 1) FROM south.b WHERE b.k = a.k) AS c FROM north.a",
        "SELECT CASE WHEN k = 1 THEN (SELECT a.x FROM north.a WHERE a.k = b.k) END AS c FROM south.b",
    ],
    "calendar": [
        *each_of("north.times", "d", *(f"extract({field} FROM d)" for field in DAY_FIELDS)),
        *each_of("north.times", "t", *(f"extract({field} FROM t)" for field in DAY_FIELDS + SMALL_FIELDS)),
        *each_of("north.times", "t", *(f"extract({field} FROM d - 400)" for field in DAY_FIELDS)),
        *each_of("north.times", "t", *(f"date_trunc('{field}', t)" for field in LARGE_FIELDS + SMALL_FIELDS)),
        *each_of("north.times", "t", *(f"t + interval '{months} months'" for months in (1, -1, 12, -13, 49, 1200))),
        *each_of("north.times", "t", "t::date", "d::timestamp", "t - d", "d - date '2000-01-01'", "d < t"),
    ],
    "floats": [
        *each_of("south.floats", "f", "f::integer", "r::bigint", "round(f)", "floor(f)", "ceil(f)", "trunc(f)"),
        *each_of("south.floats", "f", "f = r", "f::real = r", "f = 0.1", "r = 0.1"),
        *each_of("south.floats", "f", "f::numeric(12, 2)", "r::numeric(12, 3)", "round(f::numeric, 2)"),
        *each_of("south.floats", "f", "trunc(f::numeric, 3)", "round(r::numeric, -1)", "round(f::numeric)"),
        *each_of("north.odd", "k", "f = f", "f < 'NaN'", "f > 'Infinity'", "greatest(f, 1)", "f + f", "f * 0", "-f"),
        "SELECT f / 0 AS c FROM north.odd WHERE k = 0",
        "SELECT min(f) AS c, max(f) AS d, count(DISTINCT f) AS e FROM north.odd",
    ],
    "numerics": [
        *each_of("south.amounts", "n", *(f"{name}(n, {k})" for name in ("round", "trunc") for k in (-30, -2, 0, 2, 6))),
        *each_of("south.amounts", "n", "floor(n)", "ceil(n)", "n::bigint", "n % m", "n * n * n", "round(n / m, 3)"),
        *each_of("south.amounts", "n", "n::double precision = 1234567890123456.7891", "m / 7", "(m / 8)::integer"),
        "SELECT x % -1 AS c, x / 7 AS d, x % 7 AS e, -(x::bigint) AS f FROM north.a",
        *each_of("south.amounts", "n", "div(n, m)", "round(div(n, -m), 2)", "div(1e20 - 1, 1e20 + m - m)"),
        "SELECT floor(sum(10 / 60.0)) AS c, sum(10 / 60.0) >= 1 AS d FROM north.a",
        "SELECT k FROM north.a WHERE x / 3.0 + x / 6.0 >= x / 2.0",
        "SELECT k, round(x / 7e18 * 7e18) AS c FROM north.a WHERE k < 3",
    ],
    "percentiles": [
        f"SELECT percentile_disc({fraction}) WITHIN GROUP (ORDER BY k) AS c FROM north.hundred WHERE k <= {rows}"
        for fraction in ("0.07", "0.14", "0.55", "0.56", "0.9", "0.33333333333333334", "0.0000001")
        for rows in (3, 50, 100)
    ],
}

# A code, and queries that fail with it.
FAILURES = {
    "OVERFLOW": [
        f"SELECT sum(a.x * b.x) AS c {BOTH}",
        f"SELECT a.x + b.x AS c {BOTH}",
        f"SELECT count(*) AS c {BOTH} WHERE a.x + b.x > 0",
        f"SELECT b.k, max(a.x + 1) AS c {BOTH} GROUP BY b.k",
        "SELECT count(*) AS c FROM north.a JOIN south.b ON a.x + 1 = b.k",
        "SELECT k FROM north.a ORDER BY x - 1, k LIMIT 1",
        "SELECT sum(x::bigint * x * 3) AS c FROM north.a",
        "SELECT (x + 1) IS NULL AS c FROM north.a",
        "SELECT k, sum(x + 1) OVER (ORDER BY k) AS c FROM north.a",
        *each_of("north.a", "k", "-x", "abs(x)", "x / -1", "x::smallint", "x::numeric(9, 0)", "date '2000-01-01' + x"),
        *each_of("north.odd", "k", "f * f", "f / 1e200 / 1e200", "f::real", "f::bigint"),
        *each_of("south.amounts", "n", "m::numeric(4, 1)", "n::integer"),
    ],
    "DIVISION_BY_ZERO": [
        f"SELECT sum(a.x / b.y) AS c {BOTH}",
        f"SELECT b.x % a.y AS c {BOTH}",
        f"SELECT count(*) AS c {BOTH} WHERE a.x / b.y > 0",
        f"SELECT count(*) AS c {BOTH} GROUP BY a.x / b.y",
        "SELECT k, 10 / sum(y) AS c FROM north.a GROUP BY k",
        "SELECT k FROM south.b WHERE k IN (SELECT x / y FROM north.a)",
        "SELECT k, (SELECT min(b.x / b.y) FROM south.b WHERE b.k = a.k) AS c FROM north.a",
        "SELECT x / y AS c FROM north.a UNION SELECT k FROM south.b",
        *each_of("north.a", "k", "x::numeric / y", "round(x::numeric / y, 2)", "x::real / y", "coalesce(x / y, 0)"),
        *each_of("north.a", "k", "CASE WHEN x / y > 0 THEN 1 END", "x / y > 0 OR k < 0", "greatest(k, x / y)"),
    ],
    "REPEATED_KEY": [
        "SELECT (SELECT a.x FROM north.a WHERE a.k = b.k) AS c FROM south.b",
        "SELECT k FROM south.b WHERE k = (SELECT k FROM north.a)",
    ],
}
