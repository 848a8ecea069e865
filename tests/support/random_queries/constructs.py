"""The constructs that random queries must cover, as patterns in a view's text."""

import re

WORDS = """
WHERE, GROUP BY, HAVING, SELECT DISTINCT, ORDER BY, DESC, NULLS FIRST, LIMIT, OFFSET, WITH, UNION SELECT, UNION ALL,
INTERSECT, EXCEPT, LEFT JOIN, RIGHT JOIN, FULL JOIN, CROSS JOIN, USING, FROM (SELECT, NOT IN (SELECT, (EXISTS,
NOT EXISTS, count(*), count(DISTINCT, sum(, sum(DISTINCT, avg(, min(, max(, bool_and(, bool_or(, percentile_disc(,
FILTER, row_number(, rank(, lag(, lead(, PARTITION BY, ROWS BETWEEN, CASE WHEN, BETWEEN, coalesce(, nullif(, round(,
trunc(, floor(, ceil(, abs(, least(, greatest(, IS NULL, IS DISTINCT FROM, (NOT, OR, LIKE, lower(, upper(, trim(,
substring(, replace(, length(, ||, extract(, date_trunc(, interval, ::smallint, ::integer, ::bigint, ::numeric(,
::real, ::double precision, ::date, ::timestamp, ::varchar(, public., hidden
"""
PATTERNS = {word: re.escape(word) for word in re.split(r",\s+", WORDS.strip())} | {
    "inner join": r"r\d+ JOIN",
    "join with commas": r"\.t\d r\d+, ",
    "join on two equalities": r"ON \S+ = \S+ AND \S+ = ",
    "join on a range of dates": r"r\d+\.d BETWEEN r\d+\.d",
    "join of four": r"(JOIN \S+ r\d+ ON [^()]*){3}",
    "aggregate of an outer join": r"sum\(.* (LEFT|RIGHT|FULL) JOIN",
    "sum of a product of two tables": r"sum\(\((r\d+)\.\S+ \* (?!\1)r\d+\.",
    "IN a subquery": r"(?<!NOT) IN \(SELECT",
    "IN a list": r" IN \((?!SELECT)",
    "scalar subquery": r"(?<!FROM )(?<!JOIN )(?<!IN )(?<!AS )\(SELECT (count|sum|min|max|avg)\(",
    "correlated subquery": r"\(SELECT [^()]* FROM \S+ (r\d+) WHERE \1\.\w = (?!\1)r\d+\.",
    "running sum": r"sum\([^()]*\) OVER \([^()]*ORDER BY",
    "running count": r"count\([^()]*\) OVER \([^()]*ORDER BY",
    "quotient": r" / ",
    "remainder": r" % ",
    "months": r"interval '1 (month|year)'",
}
TYPES_SHOWN = (
    "smallint",
    "integer",
    "bigint",
    "numeric",
    "real",
    "double precision",
    "boolean",
    "date",
    "uuid",
    "text",
)
TYPES_SHOWN += ("timestamp without time zone", "timestamp with time zone", "character", "character varying")
CONSTRUCTS = (*PATTERNS, *TYPES_SHOWN, "to north", "to south", "to north, south")


def constructs_of(view, answer):
    found = [name for name, pattern in PATTERNS.items() if re.search(pattern, view.query)]
    return {*found, *answer.types.values(), f"to {', '.join(view.audience)}"}
