"""CSV files as people save them, and results by row."""

import csv
import functools
import random

import pytest

from csv_files import evaluate_file, one_column
from daemons import EXAMPLES, failure, new_id
from stubs import pb

TABLE = """parties a, b
input a.trade_id: text[n]
input a.value: i64[n] format decimal(2)
input a.due: i32[n] format date
input a.paid: bool[n]
output known = lookup(a.trade_id, ["Zoë; \u20ac", "x,y", "007"]) to a
output value = a.value to a format decimal(2)
output due = a.due to a format date
output paid = a.paid to a
"""
CLEAN = """trade_id,value,due,paid
Zoë; €,1250.50,2026-04-03,true
"x,y",-7.00,1999-12-25,false
007,1000000.00,2024-02-29,true
"""
RIGHT = {
    "known": [True, True, True],
    "value": ["1250.50", "-7.00", "1000000.00"],
    "due": ["2026-04-03", "1999-12-25", "2024-02-29"],
    "paid": [True, False, True],
}
EUROPEAN = """sep=;
"Trades" in April

Nr; Trade ID ;VALUE;Due;Paid;;
1;"Zoë; €";1.250,50 €;03.04.2026;WAHR;;
;;;;;;
2;x,y;-7 €;25.12.1999;FALSCH
3;="007";1.000.000,00 €;29.02.2024;WAHR;;

"""
AMERICAN = '''Value
Paid,Note,Trade-Id,Due,Value
Yes,"two
lines, and a ""quote""", "Zoë; €" ,4/3/2026 12:00:00 AM,"$1,250.50"
No,5" nails,"x,y",12/25/1999,($7.00)
Y,,007,"Thursday, February 29th, 2024","$1,000,000"'''
TABBED = CLEAN.replace(",", "\t").replace("x\ty", "x,y")


@pytest.fixture
def evaluate(tmp_path):
    return functools.partial(evaluate_file, tmp_path)


def with_cells(cells, delimiter=","):
    return f"other{delimiter}x\n" + "".join(f'o{delimiter}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize("text", [CLEAN, EUROPEAN, AMERICAN, TABBED], ids=["clean", "european", "american", "tabbed"])
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\n"),
        ("utf-32", "\n"),
        ("cp1252", "\r"),
        ("cp1252", "\r\r\n"),
    ],
)
def test_each_way_of_saving_gives_the_same_values(evaluate, text, encoding, line_end):
    options = [f"--encoding={encoding.replace('-be', 'be')}"] if encoding in ("cp1252", "utf-16-be") else []
    assert evaluate(TABLE, text.replace("\n", line_end).encode(encoding), *options) == RIGHT


def test_a_file_without_an_ending_is_told_by_its_content(evaluate):
    assert evaluate(TABLE, TABBED.encode("utf-16"), name="Unicode Text.txt") == RIGHT
    assert evaluate(one_column("f64"), ' {"x": [1e20, 2.0]}', name="export") == {"r": ["1e+20", "2"]}
    assert "an id that was rounded" in evaluate(one_column("text"), '{"x": [1.23e15]}', name="export")


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("i32 decimal(2)", ["1,250", "12,5"], ["1.25", "12.50"]),
        ("i32 decimal(2)", ["1,250", "12.5"], ["1250.00", "12.50"]),
        (
            "i32 decimal(2)",
            ["1\u202f250,5", "\u22123", "4-", ",5", "0,100"],
            ["1250.50", "-3.00", "-4.00", "0.50", "0.10"],
        ),
        ("i32 decimal(2)", ["1'250.5", "12,50,000", "+1.5E-1"], ["1250.50", "1250000.00", "0.15"]),
        ("i32 decimal(2)", ["- £2", "£.50", "(£3)", "£-4", "5£"], ["-2.00", "0.50", "-3.00", "-4.00", "5.00"]),
        ("i32 decimal(2)", ["HRK\u00a01,5", "(HRK 2)", "\u22123HRK"], ["1.50", "-2.00", "-3.00"]),
        ("i32 decimal(2)", ["R$ 1,5", "-R$ 2"], ["1.50", "-2.00"]),
        ("u32", ["0x1AED", "0x2"], ["6893", "2"]),
        ("i32 decimal(2)", ["$1.5", " $-  "], ["1.50", "0.00"]),
        ("i32 decimal(2)", ["CHF 1\u2019250.00", "-2 CHF"], ["1250.00", "-2.00"]),
        ("i32 date", ["2026-04-03 00:00:00+02:00"], ["2026-04-03"]),
        ("i32 decimal(3)", ["1.250", "2.125"], ["1.250", "2.125"]),
        ("u64", ["1,250", "12,000"], ["1250", "12000"]),
        ("u64", ["12.0", "007", "0x1E", "18446744073709551615"], ["12", "7", "30", "18446744073709551615"]),
        ("f32", ["1,5e3", "-INF", "1.000,25"], ["1500", "-inf", "1000.25"]),
        ("f64", ["1.125", "1.23E+15"], ["1.125", "1230000000000000"]),
        ("i32 date", ["03/04/2026", "25/04/2026"], ["2026-04-03", "2026-04-25"]),
        ("i32 date", ["03-04-2026", "04-25-2026"], ["2026-03-04", "2026-04-25"]),
        ("i32 date", ["05/05/2026"], ["2026-05-05"]),
        (
            "i32 date",
            ["20260403", "2026/4/3", "3 Apr 2026", "03-APR-2026", "2026-04-03T00:00:00.000Z"],
            ["2026-04-03"] * 5,
        ),
        ("bool", ["TRUE", "no", " y ", "0", "1.0", "Faux"], [True, False, True, False, True, False]),
        ("u8", [], []),
    ],
)
def test_spellings(evaluate, kind, cells, values):
    assert evaluate(one_column(kind), with_cells(cells)) == {"r": values}


@pytest.mark.parametrize(
    ("kind", "cell", "delimiter", "option", "values"),
    [
        ("i32 decimal(2)", "1,250", ",", "--decimal-mark", {"point": "1250.00", "comma": "1.25"}),
        ("i32 decimal(2)", "1.250", ",", "--decimal-mark", {"point": "1.25", "comma": "1250.00"}),
        ("i32 decimal(3)", "1.250", ";", "--decimal-mark", {"point": "1.250", "comma": "1250.000"}),
        ("u32", "1.000", ",", "--decimal-mark", {"point": "1", "comma": "1000"}),
        ("u32", "1,000", "\t", "--decimal-mark", {"point": "1000", "comma": "1"}),
        ("f64", "1,250", ",", "--decimal-mark", {"point": "1250", "comma": "1.25"}),
        ("i32 date", "03/04/2026", ",", "--date-order", {"dmy": "2026-04-03", "mdy": "2026-03-04"}),
        ("i32 date", "3-Apr-55", ",", "--first-year", {"1955": "1955-04-03", "1956": "2055-04-03"}),
    ],
)
def test_an_ambiguous_cell_names_the_option_that_settles_it(evaluate, kind, cell, delimiter, option, values):
    text = with_cells([cell], delimiter)
    message = evaluate(one_column(kind), text)
    assert message.startswith("in.csv: line 2, column 2 (x) ")
    assert option in message
    for choice, value in values.items():
        assert evaluate(one_column(kind), text, option, choice) == {"r": [value]}


def test_a_short_year_can_come_first(evaluate):
    assert evaluate(one_column("i32 date"), "x\n26/04/03\n", "--first-year=1970", "--date-order=ymd") == {
        "r": ["2026-04-03"]
    }


def test_a_value_that_is_an_inputs_name_is_not_taken_for_the_header(evaluate):
    program = 'parties a, b; input a.email: text[n]; output r = a.email == "a@example.org" to a'
    contacts = "Address,Source\na@example.org,web\nb@example.org,email\nc@example.org,web\n"
    assert "only line 3 has an input's name" in evaluate(program, contacts)
    assert evaluate(program, contacts, "--header-line=3") == {"r": [False]}
    assert evaluate(program, contacts, "--column=email=Address") == {"r": [True, False, False]}
    assert evaluate(program, contacts.replace("Address", "Email")) == {"r": [True, False, False]}
    report = "Channel,Email,\nPeriod,March,\n,,\nEmail,Name,Opens\na@example.org,A,1\nEmail,Name,Opens\n\x1a"
    assert evaluate(program, report) == {"r": [True]}
    assert "add --column NAME=HEADER" in evaluate(TABLE, CLEAN.replace("due", "Due Date"))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("1.0", "saved as a float"), ("1.23E+15", "has rounded"), ("a\u200bb", "invisible")],
)
def test_a_doubtful_text_is_refused_unless_it_is_meant(evaluate, cell, cause):
    program = 'parties a, b; input a.x: text[n]; output r = a.x == "a" to a'
    message = evaluate(program, with_cells(["a", cell]))
    assert message.startswith("in.csv: line 3, column 2 (x)")
    assert cause in message
    assert "--as-written x" in message
    assert evaluate(program, with_cells(["a", cell]), "--as-written=x") == {"r": [True, False]}
    assert evaluate(program, f"unread,x\n{cell},a\n") == {"r": [True]}


def test_another_column_can_settle_it(evaluate):
    assert "--decimal-mark" in evaluate(one_column("f64"), "x\tunread\n1.250\t3,50\n")
    program = "parties a, b; input a.x: u32[n]; input a.y: f32[n]; output r = a.x to a"
    assert evaluate(program, "x;y\n1.250;0,5\n") == {"r": ["1250"]}


@pytest.mark.parametrize(
    ("kind", "cells", "cause"),
    [
        ("u64", ["1", " "], "is blank"),
        ("i32 date", ["2026-01-01", ""], "is blank"),
        ("u8", ["1", "256"], "is out of range: u8 holds 0 to 255"),
        ("u8", ["1", "(4)"], "is out of range"),
        ("u64", ["1", "1.23E+15"], "rounded by a spreadsheet"),
        ("u64", ["1", "1,23E+15"], "rounded by a spreadsheet"),
        ("u64", ["1", "12345678901234568.0"], "rounded by a spreadsheet"),
        ("u64", ["1", "2.5"], "is not an integer"),
        ("i64 decimal(2)", ["1", "0.125"], "more decimal places"),
        ("i64 decimal(2)", ["1.5", "2,5"], "does not read with a decimal point, which line 2 has"),
        ("i64 decimal(2)", ["$1", "€2"], "another currency"),
        ("i64", ["1 EUR", "2"], "has no currency, and the lines above it have one"),
        ("i64", ["1", "2 EUR"], "has a currency, and the lines above it have none"),
        *(("i64", ["1", f"2 {unit}"], "is not a number") for unit in ("MIO", "TSD", "PCS", "EUR MIO")),
        *(("i64", ["1", bad], "is not a number") for bad in ("12%", "1,23,4", "1 2", "--1", "1.2.3", "-", "1e")),
        *(("i64", ["1", bad], "the mark of a missing value") for bad in ("#N/A", "NaN")),
        ("i32 date", ["2026-01-01", "2/1/2026 09:30"], "has a time of day"),
        ("f32", ["1", "1e39"], "is out of range"),
        ("i32 date", ["13/01/2026", "01/13/2026"], "does not read with the day first, which line 2 has"),
        *(
            ("i32 date", ["2026-01-01", bad], "is not a date")
            for bad in ("2026-02-30", "46000", "2026-02-30 00:00", "1/2", "May")
        ),
        ("bool", ["1", "2"], "is not a bool"),
    ],
)
def test_a_cell_that_is_no_value_is_an_error_that_does_not_show_it(evaluate, kind, cells, cause):
    message = evaluate(one_column(kind), with_cells(cells))
    assert message.startswith("in.csv: line 3, column 2 (x) ")
    assert cause in message
    assert len(cells[1]) < 4 or cells[1] == "1.23E+15" or cells[1] not in message


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "it is empty"),
        ("1,2\n3,4\n", [], "--column NAME=HEADER"),
        ("y,x\n1,2,500\n", [], "line 2 has more cells than the header"),
        ('y,x\n"a\nb",1\n2\n', ["--data-line=4"], "line 4, column 2 (x) is missing"),
        ('y,x\n"a,1\nb,2\n', [], "line 2, column 1: its quote is never closed"),
        ('y,x\n"a"b,1\n', [], "line 2, column 1: text follows its closing quote"),
        ('y,x\n"' + "a" * (5 << 20), [], "longer than the limit of 4 MiB"),
        ('x\n1\n""\n', [], "line 3, column 1 (x) is blank"),
        ("X,x_\n1,2\n", [], "columns 1 and 2 could both be 'x'"),
        ("x\n1\n", ["--column=z=x"], "there is no input 'z'"),
        ("x\n1\n", ["--column=x"], "NAME=HEADER"),
        ("x\n1\n", ["--input=x=[1]"], "given twice"),
        ("x\n1\n", ["--keep=x"], "add --output FILE.csv"),
        ("x\n1\n", ["--keep=z", "--output=out.csv"], "no CSV file has a column 'z'"),
        ("x\n1\n", ["--output=in.csv"], "would overwrite the inputs"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_file_that_cannot_be_read_names_the_cause(evaluate, content, options, cause):
    assert cause in evaluate(one_column("u32"), content, *options)


def test_columns_are_mapped_and_single_values_are_one_cell(evaluate):
    program = "parties a, b; input a.x: u8[n]; input public.k: u8; output r = a.x + public.k to a"
    assert evaluate(program, "x,Größe (kg),k\n9,1,5\n9,2,\n9,3,5\n", "--column=x=GRÖSSE kg") == {"r": ["6", "7", "8"]}
    assert "line 3, column 2 (k) differs from the first row" in evaluate(program, "x,k\n1,5\n2,6\n")
    assert "has a column 'w'" in evaluate(program, "x,k\n1,5\n", "--column=x=w")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_cross_the_pieces_in_which_a_long_file_is_read(evaluate, encoding):
    program = 'parties a, b; input a.t: text[n]; input a.x: u64[n]; output r = sum(select(a.t == "é😀", a.x, 0)) to a'
    rows = "".join(f'"a\r\n""{"b" * (row % 7)}",é😀,{row}\r\n' for row in range(150_000))
    assert evaluate(program, f"note,t,x\r\n{rows}".encode(encoding)) == {"r": str(sum(range(150_000)))}
    assert "line 300002, column 3" in evaluate(program, f"note,t,x\r\n{rows},t,x".encode(encoding))


def test_a_mangled_file_gives_values_or_an_error(evaluate):
    dice = random.Random(1)
    for _ in range(150):
        content = bytearray(dice.choice([CLEAN, EUROPEAN, AMERICAN]).encode(dice.choice(["utf-8", "utf-16"])))
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(content))
            content[at : at + dice.randrange(3)] = dice.choices(b'",;.\n\r\0\xff-(e:9 ', k=dice.randrange(3))
        result = evaluate(TABLE, bytes(content))
        assert result.startswith(("in.csv: ", "input a.")) if isinstance(result, str) else result.keys() == RIGHT.keys()


def test_kept_cells_stay_text_and_single_values_are_printed(evaluate, tmp_path):
    program = "parties a, b; input a.x: i8[n]; output r = a.x to a; output s = sum(a.x) to a"
    kept = ["=1+1", " @SUM(A1)", "+1", "-1+cmd", "-5.5", 'a,"b"\nc', "é"]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("=Name", "x"), *((cell, -1) for cell in kept)])
    assert evaluate(program, (tmp_path / "rows.csv").read_bytes(), "--keep=name", "--output=out.csv") == {"s": "-7"}
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(zip(*csv.reader(file), strict=True)) == [
            ("'=Name", "'=1+1", "'@SUM(A1)", "'+1", "'-1+cmd", *kept[4:]),
            ("r", *["-1"] * 7),
        ]


def test_a_shorter_array_ends_in_blanks(evaluate, tmp_path):
    program = "parties a, b; input a.x: i8[n]; output r = a.x to a; output short = a.x[0:1] to a"
    assert evaluate(program, "x\n4\n5\n", "--output=out.csv") is None
    assert (tmp_path / "out.csv").read_text().split() == ["r,short", "4,4", "5,"]


def test_results_read_back_as_they_were_written(evaluate, tmp_path):
    assert evaluate(TABLE, EUROPEAN, "--keep=trade_id", "--output=out.csv") is None
    assert evaluate(TABLE, (tmp_path / "out.csv").read_bytes()) == RIGHT
    assert evaluate("parties a, b; input a.x: u8[n]; output r = sum(a.x) to a", "x\n", "--output=out.csv") is None
    assert (tmp_path / "out.csv").read_text() == "r\n0\n"


def test_the_daemon_hashes_text_from_any_client(pair, tmp_path):
    """One side's comes from a file, in several messages; the other's through the API, in one and as an upload."""
    source = {"text": (EXAMPLES / "overlap_spend.duet").read_bytes()}
    (tmp_path / "p.csv").write_text("email\n" + "".join(f"{'x' * 50_000}{row}\n" for row in range(60)) + "STRASSE\n")
    texts = ["x" * 50_000 + "59", "\u00a0Straße", "other"]
    job_id = new_id()
    spec = pair.bob.spec(job_id, "shop", {"spend": pb.Value(texts={"values": ["1", "2", "4"]})}, duet=source)
    rows = [{"rows": {"name": "email", "texts": {"values": [text]}}} for text in texts]
    pair.bob.jobs.UploadJob(pb.UploadJobRequest(**part) for part in [{"spec": spec}, *rows, {"finish": True}])
    options = "--peer=bob", f"--job={job_id}", "--as=publisher", f"--inputs={tmp_path / 'p.csv'}"
    assert pair.alice.json("run", EXAMPLES / "overlap_spend.duet", *options)["outputs"] == {"purchases": "2"}
    assert pair.bob.ended(job_id).outputs["revenue"].text == "3.00"
    hashed = {"email": pb.Value(packed={"element_size": 16, "data": bytes(16)})}
    assert "given as texts" in failure(pair.alice.submit, new_id(), "publisher", hashed, duet=source)[2]


def test_a_verdict_is_no_output(pair, tmp_path):
    """Under malicious security both sides learn whether the orders were right, and one here learns nothing else."""
    (tmp_path / "p.duet").write_text(
        "parties a, b; input a.x: u8[n]; input b.y: u8[m]; output r = sort(concat(a.x, b.y)) to b"
    )
    own = ["--as=a", "--input=x=[9,1,5]"], ["--as=b", "--input=y=[7,2]"]
    (_, first), (_, second) = pair.run_cli(tmp_path / "p.duet", *own, "--security=malicious")
    assert (first["outputs"], second["outputs"]) == ({}, {"r": ["1", "2", "5", "7", "9"]})


def test_single_texts_floats_and_dates_pass_through_a_job(pair, tmp_path):
    (tmp_path / "p.duet").write_text(
        "parties a, b; input a.t: text; input public.t: text; input a.x: f32[n]; input b.y: f32\n"
        "input b.d: i32 format date\n"
        "output q = select(a.t == public.t, a.x / b.y, 0) to b; output d = b.d + 30 to a format date"
    )
    own = ["--as=a", "--input=a.t=é, b", "--input=x=[1,-0,nan]"], ["--as=b", "--input=y=3", "--input=d=2026-02-01"]
    (_, first), (_, second) = pair.run_cli(tmp_path / "p.duet", *own, "--input=public.t=e\u0301, b")
    assert (first["outputs"], second["outputs"]) == ({"d": "2026-03-03"}, {"q": ["0.33333334", "-0", "nan"]})
