"""A query's tables from CSV files, and its views on a terminal, as JSON and in files."""

import csv
import json

import pytest

from daemons import duet, new_id
from sql_jobs import SCHEMAS


def echo(columns, shown="*"):
    """The club's table `t`, in the order of its `n`."""
    return f"""CREATE TABLE club.t (n integer NOT NULL, {columns});
        CREATE VIEW v AS SELECT {shown} FROM club.t ORDER BY n; GRANT SELECT ON v TO club;"""


@pytest.fixture
def evaluate(tmp_path):
    def run(text, content, *options):
        (tmp_path / "q.sql").write_text(SCHEMAS + text)
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return duet("eval", "q.sql", "--table=t=t.csv", *options, cwd=tmp_path)

    return run


@pytest.fixture
def rows(evaluate):
    """Gives the view's rows as lists, or the error's message."""

    def run(*arguments):
        printed = evaluate(*arguments, "--json")
        result = json.loads(printed.stdout)
        assert printed.returncode == (2 if "error" in result else 0)
        return (
            result["error"]["message"] if "error" in result else [list(row.values()) for row in result["outputs"]["v"]]
        )

    return run


def column_of(cells):
    return "n,x\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))


UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
SPELLINGS = {
    "smallint": {"-32768": "-32768", "+32767": "32767", " 007 ": "7", "1,250": "1250", "12.0": "12", "(5)": "-5"},
    "integer": {"-2147483648": "-2147483648", "2147483647": "2147483647"},
    "bigint": {"-9223372036854775808": "-9223372036854775808", "9223372036854775807": "9223372036854775807"},
    "numeric(6, 2)": {"9999.99": "9999.99", "-.5": "-0.50", "1,250.5": "1250.50", "1.5e-1": "0.15", "2.500": "2.50"},
    "numeric(38, 1)": {"-" + "9" * 37 + ".9": "-" + "9" * 37 + ".9"},
    "real": {"0.1": "0.1", "1e10": "1e+10", "-Infinity": "-Infinity", "inf": "Infinity"},
    "double precision": {"0.1": "0.1", "-0": "0", "1.5E-7": "1.5e-07"},
    "boolean": {"t": True, "TRUE": True, "yes": True, "on": True, "1": True, "f": False, "No": False, "0": False},
    "date": {
        "0001-01-01": "0001-01-01",
        "9999-12-31": "9999-12-31",
        "25/04/2026": "2026-04-25",
        "3 Apr 2026": "2026-04-03",
    },
    "timestamp": {"2026-03-01T09:15:00.25": "2026-03-01 09:15:00.25", "2026-03-01": "2026-03-01 00:00:00"},
    "timestamptz": {"2026-03-01 00:15:00+01": "2026-02-28 23:15:00+00", "2026-03-01T09:15Z": "2026-03-01 09:15:00+00"},
    "uuid": {UUID.upper(): UUID, "{" + UUID + "}": UUID, UUID.replace("-", ""): UUID},
    "text": {" a b ": "a b", "007": "007", "Zoe\u0308": "Zo\u00eb", "a,b\nc": "a,b\nc"},
    "varchar(3)": {"Zo\u00eb": "Zo\u00eb", "abc  ": "abc"},
    "char(3)": {"a": "a  "},
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_each_type_has_its_spellings_and_a_blank_is_null(rows, kind):
    cells = SPELLINGS[kind] | {"": None, "  ": None}
    assert rows(echo(f"x {kind}", "x"), column_of(cells)) == [[value] for value in cells.values()]


MISFITS = [
    ("smallint", "1", "32769", "smallint holds -32768 to 32767"),
    ("integer", "1", "-2147483649", "integer holds"),
    ("bigint", "1", "9223372036854775809", "bigint holds"),
    ("integer", "1", "77.5", "is not an integer"),
    ("numeric(6, 2)", "1.5", "17777", "4 digits before the point"),
    ("numeric(6, 2)", "1.5", "0.777", "places"),
    ("numeric(38, 1)", "1.5", "7" * 38, "37 digits before the point"),
    ("real", "1.5", "1e77", "range"),
    ("boolean", "t", "maybe", "bool"),
    ("date", "2026-01-01", "2026-02-30", "is not a date"),
    ("date", "2026-01-01", "2026-02-03 17:37", "time of day"),
    ("timestamp", "2026-01-01", "2026-02-03 17:37+01", "offset"),
    ("timestamptz", "2026-01-01 00:00Z", "2026-02-03 17:37", "offset"),
    ("uuid", UUID, "7" * 31, "uuid"),
    ("varchar(3)", "abc", "wxyz", "more characters than its type, varchar(3)"),
    ("text", "a", "wx\0yz", "invisible character"),
    ("text NOT NULL", "a", " ", "NOT NULL"),
    ("date NOT NULL", "2026-01-01", "", "NOT NULL"),
    ("integer PRIMARY KEY", "1", "", "NOT NULL"),
    ("integer", "1", "NULL", "--null WORD"),
    ("text", "a", "\\N", "--null WORD"),
]


@pytest.mark.parametrize(("kind", "good", "bad", "cause"), MISFITS)
def test_a_cell_that_does_not_fit_is_refused_with_its_line_and_without_its_value(rows, kind, good, bad, cause):
    message = rows(echo(f"x {kind}"), column_of([good, bad]))
    assert (message.startswith("t.csv: line 3, column 2 (x)"), cause in message) == (True, True), message
    assert bad.strip() in ("", "NULL") or bad not in message


def test_words_for_null_go_by_column(rows):
    query, content = echo("age integer, country varchar(2)"), "n,age,country\n1,NA,NA\n2,-999,\\N\n"
    options = ("--null=NA", "--null=t.age=-999", "--null=club.t.country=", "--null=country=\\N")
    assert rows(query, content, *options) == [["1", None, "NA"], ["2", None, None]]


PAYMENTS = echo("paid_on date, amount numeric(8, 2), payee varchar(12), unused uuid", "paid_on, amount, payee")
PAID = [["2026-04-25", "1250.50", "M\u00fcller, K"], [None, "-3.00", None]]
FILES = {
    "plain": 'n,paid_on,amount,payee\n1,2026-04-25,1250.5,"M\u00fcller, K"\n2,,-3,',
    "other columns": 'Payee,Note,AMOUNT,Unused,Paid on,N\n"M\u00fcller, K",x,1250.5,none,2026-04-25,1\n,,-3,,,2\n',
    "german": "\ufeffn;paid_on;amount;payee\r\n1;25.04.2026;1.250,50;M\u00fcller, K\r\n2;;-3,00;\r\n;;;\r\n",
    "titled": "Payments, April\n\nn\tpaid_on\tamount\tpayee\n1\t4/25/2026\t1,250.50\tM\u00fcller, K\n\n2\t\t(3)\t\n",
    "utf-16": "n|paid_on|amount|payee\n1|25 Apr 2026|1250.5|M\u00fcller, K\n2||-3|\n".encode("utf-16"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_however_it_was_saved(rows, name):
    assert rows(PAYMENTS, FILES[name]) == PAID


def test_a_header_needs_the_columns_that_are_read(rows):
    content = FILES["plain"].replace("payee", "To whom")
    assert "no column 'payee', which the query needs from club.t" in rows(PAYMENTS, content)
    assert rows(PAYMENTS, content, "--column=t.payee=To whom") == PAID
    assert rows(PAYMENTS, "n,paid_on,amount,payee\n") == []
    assert "a table needs its header" in rows(PAYMENTS, "")
    assert "line 4" in rows(PAYMENTS, FILES["plain"] + "\nTotal,,1247.5,\n")


def test_rows_are_counted_although_no_column_is_read(rows):
    query = (
        "CREATE TABLE club.t (a text, b text); CREATE VIEW v AS SELECT count(*) FROM club.t; GRANT SELECT ON v TO shop;"
    )
    assert rows(query, 'a,b\nx,"y\nz"\n,\nx,\n') == [["3"]]
    assert "line 3, column 2 (b) is blank" in rows(query.replace("b text", "b text NOT NULL"), "a,b\nx,y\nx,\n")


KEYED = echo("x text, y real, note text, UNIQUE (x, y)", "n")
# The rows are not on the lines that their numbers suggest.
REPEATS = 'Export\n\nn,x,y,note\n1,ann,1,"two\nlines"\n2,Zo\u00eb,0,\n3,,0,\n4,,0,\n\n5, Zoe\u0308,-0,\n'
REPEAT = "t.csv: lines 6 and 10 have the same (x, y), which is a PRIMARY KEY or UNIQUE in club.t"


def test_a_repeated_key_is_named_by_its_lines_and_nulls_repeat_nothing(rows):
    assert rows(KEYED, REPEATS).startswith(REPEAT)
    assert rows(KEYED, REPEATS, "--skip-line=6") == [["1"], ["3"], ["4"], ["5"]]


def test_the_daemon_refuses_a_repeated_key_before_the_peer_hears_of_the_job(pair, tmp_path):
    (tmp_path / "q.sql").write_text(SCHEMAS + KEYED)
    (tmp_path / "t.csv").write_text(REPEATS)
    job_id, common = new_id(), (tmp_path / "q.sql", "--peer=bob", "--as=club", f"--table=t={tmp_path}/t.csv")
    for refused in (pair.alice.cli("run", *common, "--job", job_id), pair.alice.cli("serve", *common, "--max-jobs=1")):
        assert (refused.returncode, REPEAT in refused.stderr) == (2, True), refused.stderr
    assert (pair.alice.cli("jobs", "show", job_id).returncode, job_id in pair.bob.link().awaited_job_ids) == (1, False)


BANDS = """
CREATE TABLE public.bands (name varchar(5), low numeric(4, 1));
CREATE TABLE club.t (total integer);
CREATE TABLE shop.t (total integer);
CREATE VIEW v AS SELECT name, count(*) FROM public.bands, (SELECT * FROM club.t UNION ALL SELECT * FROM shop.t) t
WHERE total >= low GROUP BY 1 ORDER BY 1;
GRANT SELECT ON v TO club;
"""


def test_a_public_table_must_have_the_same_values_however_it_is_spelled(pair, tmp_path):
    (tmp_path / "q.sql").write_text(SCHEMAS + BANDS)
    (tmp_path / "t.csv").write_text("total\n3\n30\n")

    def run(shops_bands):
        sides = []
        for party, bands in (("club", "name,low\nany,0\nlarge,10.5\n"), ("shop", shops_bands)):
            (tmp_path / f"{party}.csv").write_text(bands)
            sides.append([f"--as={party}", f"--table=t={tmp_path}/t.csv", f"--table=bands={tmp_path}/{party}.csv"])
        return [printed for _, printed in pair.run_cli(tmp_path / "q.sql", *sides)]

    counts = [{"name": "any", "count": "4"}, {"name": "large", "count": "2"}]
    assert run("Low;Name\n0,0;any\n10,5; large\n")[0]["outputs"] == {"v": counts}
    for bands in ("name,low\nlarge,10.5\nany,0\n", "name,low\nany,0\n"):
        for printed in run(bands):
            assert (printed["error"]["code"], "bands" in printed["error"]["message"]) == ("TERMS_MISMATCH", True)


MISTAKES = {
    "could be club.t or shop.t": ["--table=t=t.csv"],
    "table shop.t is missing; give it as --table": ["--table=club.t=t.csv", "--table=bands=bands.csv"],
    "gives club.t twice": ["--table=club.t=t.csv", "--table=club.t=t.csv"],
    "there is no table 'band'": ["--table=band=bands.csv"],
    "--table takes NAME=FILE": ["--table=t.csv"],
    "none.csv": ["--table=bands=none.csv"],
    "--inputs is for a .duet program": ["--inputs=t.csv"],
    "SELECT the column": ["--table=club.t=t.csv", "--keep=total"],
    "would overwrite the inputs": ["--table=club.t=t.csv", "--output=t.csv"],
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_in_the_options_is_named(tmp_path, cause):
    for name, content in {"q.sql": SCHEMAS + BANDS, "t.csv": "total\n3\n", "bands.csv": "name,low\n"}.items():
        (tmp_path / name).write_text(content)
    refused = duet("eval", "q.sql", *MISTAKES[cause], cwd=tmp_path)
    assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr


SHOWN = echo("name text, total numeric(6, 2), paid boolean")
NAMES = 'n,name,total,paid\n1,\u6771\u4eac,-1.5,y\n2,"=1+2, ""x""",,\n30,"a\nb",1000,n\n4,,0,n\n'


def test_a_terminal_shows_a_table(evaluate):
    assert evaluate(SHOWN, NAMES).stdout.splitlines() == [
        "v",
        "  n | name      |   total | paid",
        "----+-----------+---------+------",
        "  1 | \u6771\u4eac      |   -1.50 | t",
        '  2 | =1+2, "x" |         |',
        "  4 |           |    0.00 | f",
        " 30 | a\\u000ab  | 1000.00 | f",
        "(4 rows)",
    ]
    assert evaluate(SHOWN, "n,name,total,paid\n").stdout.endswith("-\n(0 rows)\n")


def test_a_csv_file_keeps_a_text_from_being_a_formula(evaluate, tmp_path):
    assert evaluate(SHOWN, NAMES, "--output=out.csv").stdout == ""
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["n", "name", "total", "paid"],
            ["1", "\u6771\u4eac", "-1.50", "t"],
            ["2", '\'=1+2, "x"', "", ""],
            ["4", "", "0.00", "f"],
            ["30", "a\nb", "1000.00", "f"],
        ]
    evaluate(echo("x text", "x AS \"@x\", replace(x, 'a', '') AS empty"), "n,x\n1,a\n2,\n", "--output=out.csv")
    assert (tmp_path / "out.csv").read_text() == '\'@x,empty\na,""\n,\n'


def test_a_view_that_was_saved_reads_back_as_a_table(evaluate, rows, tmp_path):
    query = echo(", ".join(f"c{i} {kind}" for i, kind in enumerate(SPELLINGS)))
    header = ",".join(["n", *(f"c{i}" for i in range(len(SPELLINGS)))])
    content = f"{header}\n1,{','.join(next(iter(cells)) for cells in SPELLINGS.values())}\n2{',' * len(SPELLINGS)}\n"
    expected = rows(query, content)
    evaluate(query, content, "--output=out.csv")
    assert (len(expected), rows(query, (tmp_path / "out.csv").read_bytes())) == (2, expected)


def test_several_views_need_a_file_each_or_json(evaluate, tmp_path):
    query = echo("x date") + 'CREATE VIEW "../W" AS SELECT count(x) FROM club.t; GRANT SELECT ON "../W" TO shop;'
    assert "a CSV file holds one view, and there are 2" in evaluate(query, "n,x\n1,\n", "--output=out.csv").stderr
    evaluate(query, "n,x\n1,\n", "--output=out-{view}.csv")
    written = {file.name: file.read_text() for file in tmp_path.glob("out*")}
    assert written == {"out-v.csv": "n,x\n1,\n", "out-%2E%2E%2F%57.csv": "count\n0\n"}
    evaluate(query, "n,x\n1,\n", "--output=all.json")
    assert json.loads((tmp_path / "all.json").read_text()) == {"v": [{"n": "1", "x": None}], "../W": [{"count": "0"}]}
