"""`duet inspect` on queries, and the commands that take none."""

import json

import pytest

from daemons import duet
from sql_jobs import SCHEMAS, run_query, source, table

TABLES = """
CREATE TABLE club.members (id integer UNIQUE, email text PRIMARY KEY, tier varchar(8), born date);
CREATE TABLE shop.orders (email text, total numeric(10, 2), note text);
"""
SPEND = f"""{TABLES}
CREATE VIEW adults AS SELECT email, born FROM club.members WHERE born < '2008-01-01';
CREATE VIEW spend AS SELECT tier, sum(total) AS total FROM club.members JOIN shop.orders USING (email) GROUP BY tier;
GRANT SELECT ON spend TO shop;
"""
GIFTS = f"""{TABLES}
CREATE VIEW v AS SELECT count(*) FROM club.members JOIN shop.orders USING (email)
WHERE note LIKE '%gift%';
GRANT SELECT ON v TO club;
"""
FEW_ROWS = ("--length=members=4", "--length=shop.orders=5")


@pytest.fixture
def command(tmp_path):
    def run(name, text, *options):
        (tmp_path / "q.sql").write_text(SCHEMAS + text)
        return duet(name, "q.sql", *options, cwd=tmp_path)

    return run


@pytest.fixture
def inspect(command):
    def run(text, *options):
        printed = command("inspect", text, "--json", *options)
        assert printed.returncode == 0, printed.stdout
        return json.loads(printed.stdout)

    return run


def granted(select, settings=""):
    return f"{settings}{TABLES} CREATE VIEW v AS {select}; GRANT SELECT ON v TO club;"


def test_it_says_who_gives_and_learns_what(command):
    printed = command("inspect", SPEND, "--length=members=200k", "--protocol=gmw").stdout
    assert printed.startswith("""\
club gives the table club.members.
  id     integer     is only checked for repeats
  email  text        is read
  tier   varchar(8)  is read
  born   date        is not used

shop gives the table shop.orders.
  email  text            is read
  total  numeric(10, 2)  is read
  note   text            is not used

shop learns the view spend.
  tier   varchar(8)
  total  numeric
  From club.members it reads email, tier.
  From shop.orders it reads email, total.
  It has at most 1,000 rows.
""")
    for sentence in (
        "club learns no view.",
        "Both sides learn how many rows each table has.",
        "club learns at most 0 bits about shop's tables",
        "200,000\n",
        "1,000, assumed; set it with --length orders=ROWS",
    ):
        assert sentence in printed
    assert ("adults" in printed, "refused" in printed) == (False, False)


def test_a_column_that_only_steers_a_view_is_read_and_a_table_may_be_only_counted(inspect):
    found = inspect(
        f"""{TABLES} CREATE TABLE public.limits (low integer, high integer);
        CREATE VIEW counted AS SELECT count(*) FROM club.members;
        CREATE VIEW large AS SELECT total FROM shop.orders
        WHERE total > (SELECT max(low) FROM public.limits) AND lower(note) <> 'test' ORDER BY email LIMIT 3;
        GRANT SELECT ON counted TO club, shop; GRANT SELECT ON large TO shop;""",
        "--protocol=gmw",
    )
    assert {view["name"]: (view["to"], view["reads"]) for view in found["views"]} == {
        "counted": (["club", "shop"], {"club.members": []}),
        "large": (["shop"], {"shop.orders": ["email", "total", "note"], "public.limits": ["low"]}),
    }
    assert {
        each["name"]: (each["from"], [column["use"] for column in each["columns"]]) for each in found["tables"]
    } == {
        "club.members": (["club"], ["key", "key", "unused", "unused"]),
        "shop.orders": (["shop"], ["read"] * 3),
        "public.limits": (["club", "shop"], ["read", "unused"]),
    }
    assert (found["assumed_lengths"], "inputs" in found) == (["members", "orders", "limits"], False)


PAIRS = "SELECT born, total FROM club.members JOIN shop.orders ON tier = note"
# The most rows at any lengths and at FEW_ROWS, and the bounds that longer tables could pass.
SIZES = {
    granted("SELECT count(*) FROM shop.orders"): (1, 1, {}),
    granted("SELECT total FROM shop.orders"): (None, 5, {}),
    granted("SELECT total FROM shop.orders ORDER BY 1 LIMIT 3"): (3, 3, {}),
    granted("SELECT count(*) FROM shop.orders UNION ALL SELECT count(*) FROM club.members"): (2, 2, {}),
    granted("SELECT total, count(*) FROM shop.orders GROUP BY 1", "SET duet.max_result_rows = 70;"): (
        70,
        5,
        {"duet.max_result_rows": 70},
    ),
    granted(PAIRS): (None, 9, {"duet.max_join_rows": None}),
    granted(PAIRS, "SET duet.max_join_rows = 7;"): (None, 7, {"duet.max_join_rows": 7}),
}


@pytest.mark.parametrize("text", SIZES, ids=range(len(SIZES)))
def test_a_views_rows_and_bounds_are_told_although_these_lengths_are_small(inspect, text):
    (view,) = inspect(text, *FEW_ROWS, "--protocol=gmw")["views"]
    assert (view["most_rows"], view["most_rows_at_lengths"], view["bounds"]) == SIZES[text]
    assert view["can_fail"] == bool(view["bounds"])


def test_each_way_to_fail_is_told(command):
    def told(text):
        return command("inspect", text, *FEW_ROWS, "--protocol=gmw").stdout

    assert "It can fail, as by an overflow" in told(granted("SELECT 1 / total FROM shop.orders"))
    assert "more pairs than its two tables have rows together (duet.max_join_rows)" in told(granted(PAIRS))
    assert "It fails if it would have more than 1,000 rows (duet.max_result_rows)" in told(SPEND)


def test_the_leak_bound_counts_each_row_with_its_flags_and_a_text_that_is_sent(inspect):
    def bound(select, rows):
        text = f"{TABLES} CREATE VIEW v AS {select}; GRANT SELECT ON v TO club, shop;"
        return inspect(text, f"--length=members={rows}", "--protocol=gmw")["leak_bound_bits"]

    assert bound("SELECT id FROM club.members", 10) == {"club": 340, "shop": 340}
    assert bound("SELECT tier FROM club.members", 100)["shop"] >= 100 * (8 * 21 + 2)


def test_the_price_is_that_of_the_job_at_each_level(inspect, pair):
    found = inspect(SPEND, *FEW_ROWS)
    members = table("members", id=range(4), email=list("abcd"), tier=list("xxyy"))
    orders = table("orders", email=list("aabce"), total=range(5))
    gates = {each["protocol"]: each["and_gates"] for each in found["protocols"]}
    for protocol in ("yao", "authenticated"):
        job = run_query(pair, [members], [orders], protocol=protocol, **source(SPEND))[1]
        assert (job.stats.and_gates, job.program_digest) == (gates[protocol], found["digest"])
    assert gates["authenticated"] > gates["yao"]


def test_a_table_gives_its_length(inspect, tmp_path):
    (tmp_path / "orders.csv").write_text("email,total\na,1\nb,2\n")
    found = inspect(SPEND, "--table=orders=orders.csv", "--length=members=2k", "--protocol=gmw")
    assert (found["lengths"], found["assumed_lengths"]) == ({"members": 2000, "orders": 2}, [])


def test_the_plan_has_the_relational_steps_and_then_the_operators(command, inspect):
    found = inspect(SPEND, *FEW_ROWS, "--plan")
    assert all(step in found["relational_plan"] for step in ("Scan club.members", "Scan shop.orders", "Join"))
    assert found["plan"]["operators"][-1]["operator"] in ("open", "send texts")
    printed = command("inspect", SPEND, *FEW_ROWS, "--plan").stdout
    assert 0 < printed.index(found["relational_plan"]) < printed.index("The plan under")


def test_it_says_why_a_query_is_only_semi_honest(command, inspect):
    found = inspect(GIFTS, *FEW_ROWS)
    why = found["why_only_semi_honest"]
    assert (
        "q.sql:7" in why,
        "cannot use LIKE" in why and "only with --security semi-honest" in why,
        "authenticated" in found["refusals"],
    ) == (True, True, True), why
    assert {each["security"] for each in found["protocols"]} == {"semi-honest"}
    assert f"this query is refused:\n{why}" in command("inspect", GIFTS, *FEW_ROWS).stdout
    for options in (["--security=covert"], ["--protocol=authenticated", "--plan"]):
        refused = command("inspect", GIFTS, *options)
        assert (refused.returncode, refused.stdout, why.splitlines()[0] in refused.stderr) == (2, "", True)


def test_only_a_change_of_meaning_changes_the_digest(inspect):
    def digest(text):
        return inspect(text, *FEW_ROWS, "--protocol=gmw")["digest"]

    spellings = [
        SPEND,
        "-- For March.\n" + SPEND.replace(" AS ", " /* a /* nested */ comment */\n\tAS  ").replace("(", " ( "),
        SPEND.replace("\n", "\r\n").lower(),
    ]
    assert len(set(map(digest, spellings))) == 1
    changes = [("TO shop", "TO club"), ("sum(", "max("), ("(10, 2)", "(10, 3)"), (" UNIQUE", ""), ("2008", "2009")]
    assert len({digest(SPEND), *(digest(SPEND.replace(*change)) for change in changes)}) == 1 + len(changes)
    assert digest(GIFTS) not in (digest(GIFTS.replace("%gift", "%GIFT")), digest(GIFTS.replace("%gift", "% gift")))


def test_a_name_cannot_steer_the_terminal_or_forge_a_line(command):
    for name in ("x\x1b[2J", "x\nshop learns no view.", "x\u202e"):
        refused = command("inspect", granted(f'SELECT total AS "{name}" FROM shop.orders'))
        assert (refused.returncode, refused.stdout, name in refused.stderr) == (2, "", False)
    name = '"x\x9b2J"'
    text = f"CREATE TABLE club.{name} ({name} integer); CREATE VIEW {name} AS SELECT * FROM club.{name};"
    for options in ([], ["--plan"], ["--graph"], ["--json"]):
        printed = command("inspect", f"{text} GRANT SELECT ON {name} TO shop;", "--protocol=gmw", *options).stdout
        assert ("\x9b" in printed, "x\\u009b2J" in printed) == (False, True)


REFUSALS = {
    "cannot be written as one circuit": ["export", *FEW_ROWS],
    "shares are for a .duet program": ["share", "--output=x"],
    "are for circuits": ["inspect", "--reveal-to=both"],
    "--table NAME=FILE": ["inspect", "--input=total=1"],
    "there is no table 'n'": ["inspect", "--length=n=5"],
    "more than the limit": ["inspect", "--length=members=2000M,orders=1"],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_does_not_suit_a_query_is_refused(command, cause):
    name, *options = REFUSALS[cause]
    refused = command(name, SPEND, *options)
    assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
