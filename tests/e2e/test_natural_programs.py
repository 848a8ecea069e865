"""Programs as a newcomer writes them: each stops with a message, whose edit leads to the right number."""

import json

import pytest

from daemons import duet, new_id

PARTIES = ("a", "b")


class Runner:
    """Under `duet eval`, or as a job on two daemons. Both parties learn every output."""

    def __init__(self, folder, pair):
        self.folder, self.pair = folder, pair

    def files(self, source, inputs):
        (self.folder / "p.duet").write_text(f"parties a, b\n{source}\n")
        for party in PARTIES:
            own = {name: value for name, value in inputs.items() if name.startswith((f"{party}.", "public."))}
            (self.folder / f"{party}.json").write_text(json.dumps(own))
        return self.folder / "p.duet", {party: f"--inputs={self.folder / party}.json" for party in PARTIES}

    def result(self, source, inputs):
        program, given = self.files(source, inputs)
        if not self.pair:
            return json.loads(duet("eval", program, *given.values(), "--json").stdout)
        (_, first), (_, second) = self.pair.run_cli(program, *([f"--as={party}", given[party]] for party in PARTIES))
        assert first.get("outputs") == second.get("outputs")
        assert first.get("error", {}).get("code") == second.get("error", {}).get("code")
        return first

    def outputs(self, source, inputs):
        result = self.result(source, inputs)
        assert "error" not in result, result["error"]
        return result["outputs"]

    def failure(self, source, inputs, code):
        result = self.result(source, inputs)
        assert (result.get("outputs") or None, result["error"]["code"]) == (None, code)
        return result["error"]["message"]

    def refusal(self, source, inputs, by="a"):
        """Only that party submits the job, so its refusal cannot depend on the other."""
        program, given = self.files(source, inputs)
        if self.pair:
            side = dict(zip(PARTIES, self.pair, strict=True))[by]
            job = f"--peer={side.peer}", f"--job={new_id()}", f"--as={by}", "--timeout=20s"
            printed = side.cli("run", program, *job, given[by], "--json")
        else:
            printed = duet("eval", program, *given.values(), "--json")
        error = json.loads(printed.stdout)["error"]
        assert (printed.returncode, error["code"]) == (2, "BAD_INPUT"), error
        return error["message"]


@pytest.fixture(params=["eval", "job"])
def run(request, tmp_path):
    return Runner(tmp_path, request.getfixturevalue("pair") if request.param == "job" else None)


def test_half_of_a_key_repeats_and_the_whole_key_matches(run):
    ports = "input a.town: text[n]; input a.street: text[n]; input b.town: text[m]; input b.street: text[m]\n"
    inputs = {
        "a.town": ["Ely", "Ely", "Mill", "Rye", "Ely"],
        "a.street": ["High", "Mill", "Ely", "High", "Quay"],
        "b.town": ["Rye", "Ely", "Hove", "Ely"],
        "b.street": ["Mint", "Quay", "High", "Mill"],
    }
    half = "let found, street = lookup(a.town, b.town, b.street); output hit = found and street == a.street to a, b"
    message = run.refusal(ports + half, inputs, by="b")
    assert "rows 2 and 4" in message
    assert "a key of several columns" in message
    whole = "output hit = lookup((a.town, a.street), (b.town, b.street)) to a, b"
    assert run.outputs(ports + whole, inputs) == {"hit": [False, True, False, False, True]}


LOANS = """input a.reader: text[n]; input a.due: i32[n] format date
input b.reader: text[m]; input b.back: i32[m] format date
let found, due = {call}(b.reader, a.reader, a.due)
output late = count(found and b.back > due) to a, b"""


def test_a_table_that_repeats_a_key_with_another_value_is_refused_by_its_owner(run):
    inputs = {"a.reader": ["kim", "lou", "max", "lou"], "b.reader": ["lou", "kim", "ned"], "b.back": ["2027-02-10"] * 3}
    differing = inputs | {"a.due": ["2027-03-01", "2027-02-01", "2027-01-01", "2027-04-01"]}
    message = run.refusal(LOANS.format(call="lookup"), differing)
    assert "rows 2 and 4" in message
    assert "lookup_first" in message
    assert run.outputs(LOANS.format(call="lookup_first"), differing) == {"late": "1"}
    alike = inputs | {"a.due": ["2027-02-09", "2027-02-01", "2027-01-01", "2027-02-01"]}
    assert run.outputs(LOANS.format(call="lookup"), alike) == {"late": "2"}


def test_a_key_that_repeats_across_the_parties_marks_the_result(run):
    source = """input a.part: u16[n]; input a.stock: u16[n]; input b.part: u16[m]; input b.stock: u16[m]
let found, stock = lookup(7, concat(a.part, b.part), concat(a.stock, b.stock))
output stock to a, b"""
    inputs = {"a.part": [7, 9], "a.stock": [40, 3], "b.part": [8, 7]}
    assert "'stock'" in run.failure(source, inputs | {"b.stock": [1, 41]}, "REPEATED_KEY")
    assert run.outputs(source, inputs | {"b.stock": [1, 40]}) == {"stock": "40"}


def test_a_total_that_outgrows_its_type_fails(run):
    source = "input a.pay: u16[n] format decimal(2); input b.pay: u16[m] format decimal(2)\n"
    source += "output total = {} to a, b format decimal(2)"
    inputs = {"a.pay": ["400.00", "250.25"], "b.pay": ["5.11"]}
    for total in ("sum(concat(a.pay, b.pay))", "sum(a.pay) + sum(b.pay)", "sum(concat(a.pay, a.pay))"):
        message = run.failure(source.format(total), inputs, "OVERFLOW")
        assert all(words in message for words in ("'total'", "as i64", "wrap(...)"))
    assert run.outputs(source.format("sum(concat(a.pay, b.pay))"), inputs | {"b.pay": ["5.10"]}) == {"total": "655.35"}
    assert run.outputs(source.format("sum(concat(a.pay, b.pay) as i64)"), inputs) == {"total": "655.36"}
    assert run.outputs(source.format("wrap(sum(concat(a.pay, b.pay)))"), inputs) == {"total": "0.00"}


def test_the_mean_of_no_rows_fails(run):
    source = """input a.tag: text[n]; input b.tag: text[m]; input b.weight: i64[m] format decimal(1)
let seen = lookup(b.tag, a.tag); let total = sum(select(seen, b.weight, 0)); let birds = count(seen) as i64
output usual = {} to a, b format decimal(1)"""
    birds = {"b.tag": ["w1", "w2", "w3"], "b.weight": ["18.5", "21.0", "99.9"]}
    none, two = birds | {"a.tag": ["r4", "r5"]}, birds | {"a.tag": ["w2", "w1"]}
    for mean in ("total / birds", "divide(total, birds, 1)", "mean(b.weight[0:0])"):
        message = run.failure(source.format(mean), none, "DIVISION_BY_ZERO")
        assert "select(y == 0, 0, x / y)" in message
    guarded = source.format("select(birds == 0, 0, divide(total, birds, 1))")
    assert (run.outputs(guarded, none), run.outputs(guarded, two)) == ({"usual": "0.0"}, {"usual": "19.8"})


PORTS = """input a.price: i64 format decimal(2); input b.kilos: i64 format decimal(3); input b.boxes: i64
input b.rate: f64; input a.sizes: i64[n]; input a.day: i32 format date; input b.zoned: i64 format timestamptz
input a.sent: i64 format timestamp; input b.came: i64 format timestamp
"""
GIVEN = {
    "a.price": "12.49",
    "b.kilos": "3.125",
    "b.boxes": 40,
    "b.rate": "0.375",
    "a.sizes": [1, 2],
    "a.day": "2027-05-01",
    "b.zoned": "2027-05-02 00:30:00+02:00",
    "a.sent": "2027-05-01 23:00:00",
    "b.came": "2027-05-02 00:30:00",
}
# An output that is refused, and for each edit in its message: the message's words, the output after it, and its value.
# An output is its value and its format, with a colon between them.
EDITS = {
    "a.price * b.kilos : decimal(2)": [
        ("'format decimal(5)'", "a.price * b.kilos : decimal(5)", "39.03125"),
        ("round(x, 2)", "round(a.price * b.kilos, 2) : decimal(2)", "39.03"),
    ],
    "a.price * b.kilos / 1000 : decimal(2)": [
        ("remove that division", "round(a.price * b.kilos, 2) : decimal(2)", "39.03"),
    ],
    "a.price + b.kilos : decimal(3)": [("round(x, 3)", "round(a.price, 3) + b.kilos : decimal(3)", "15.615")],
    "a.price + b.boxes : decimal(2)": [
        ("round(x, 2)", "a.price + round(b.boxes, 2) : decimal(2)", "52.49"),
        ("from_units(x, 2)", "a.price + from_units(b.boxes, 2) : decimal(2)", "12.89"),
    ],
    "a.price > b.boxes": [
        ("round(x, 2)", "a.price > round(b.boxes, 2)", False),
        ("from_units(x, 2)", "a.price > from_units(b.boxes, 2)", True),
    ],
    "a.price > 100": [("100.00 for that amount", "a.price > 100.00", False), ("1.00 for", "a.price > 1.00", True)],
    "a.price - 5 : decimal(2)": [
        ("5.00 for that amount", "a.price - 5.00 : decimal(2)", "7.49"),
        ("0.05 for", "a.price - 0.05 : decimal(2)", "12.44"),
    ],
    "a.price > 12.485": [("round(x, 3)", "round(a.price, 3) > 12.485", True)],
    "a.price + n : decimal(2)": [("round(x, 2)", "a.price + round(n, 2) : decimal(2)", "14.49")],
    "a.price / b.kilos": [
        ("divide(a, b, K)", "divide(a.price, b.kilos, 4) : decimal(4)", "3.9968"),
        ("to_units(round(a, 3)) / to_units(b)", "to_units(round(a.price, 3)) / to_units(b.kilos)", "3"),
    ],
    "a.price / 100": [("remove that division", "round(a.price, 0)", "12")],
    "a.price & 1": [("to_units(x)", "to_units(a.price) & 1", "1")],
    "sum(a.sizes) / n : decimal(2)": [("divide(a, b, 2)", "divide(sum(a.sizes), n, 2) : decimal(2)", "1.50")],
    "b.rate as i64 : decimal(2)": [("round(f, 2)", "round(b.rate, 2) : decimal(2)", "0.38")],
    "a.price / 2.50": [("to_units(a) / to_units(b)", "to_units(a.price) / to_units(2.50)", "4")],
    "a.price": [
        ("'format decimal(2)'", "a.price : decimal(2)", "12.49"),
        ("round(x, 0)", "round(a.price, 0)", "12"),
        ("to_units(x)", "to_units(a.price)", "1249"),
    ],
    "b.boxes : decimal(2)": [
        ("from_units(x, 2)", "from_units(b.boxes, 2) : decimal(2)", "0.40"),
        ("round(x, 2)", "round(b.boxes, 2) : decimal(2)", "40.00"),
    ],
    "b.kilos as f64 * b.rate": [
        ("to_float(x)", "to_float(b.kilos) * b.rate", "1.171875"),
        ("to_units(x) as f64", "to_units(b.kilos) as f64 * b.rate", "1171.875"),
    ],
    "mean(a.sizes)": [("mean(a, 2)", "mean(a.sizes, 2) : decimal(2)", "1.50")],
    "mean([b.rate], 2)": [("round(mean(a), K)", "round(mean([b.rate]), 2) : decimal(2)", "0.38")],
    "b.came - a.sent <= 3600": [("3600.000000 for that amount", "b.came - a.sent <= 3600.000000", False)],
    "b.came - a.sent": [
        ("'format decimal(6)'", "b.came - a.sent : decimal(6)", "5400.000000"),
        ("round(x, 0)", "round(b.came - a.sent, 0)", "5400"),
    ],
    "b.came + 60 : timestamp": [("60.000000 for", "b.came + 60.000000 : timestamp", "2027-05-02 00:31:00")],
    "b.came > a.day as i64": [
        ("to_date(t)", "to_date(b.came) > a.day", True),
        ("end - start <= 3600.0", "b.came - a.sent <= 3600.0", False),
    ],
    "b.came": [("'format timestamp'", "b.came : timestamp", "2027-05-02 00:30:00")],
    "b.zoned : timestamp": [("'format timestamptz'", "b.zoned : timestamptz", "2027-05-01 22:30:00+00:00")],
    "b.came / 1000": [("to_units(t)", "to_units(b.came) / 1000", "1809217800000")],
}


def with_output(output):
    value, _, form = output.partition(" : ")
    return f"{PORTS}output r = {value} to a, b{form and ' format '}{form}"


@pytest.mark.parametrize("refused", EDITS)
def test_the_edit_in_a_message_gives_the_right_number(run, refused):
    message = run.refusal(with_output(refused), GIVEN).splitlines()[0]
    for words, edited, value in EDITS[refused]:
        assert words in message
        assert run.outputs(with_output(edited), GIVEN) == {"r": value}


def test_each_line_that_mixes_places_is_named_at_once(run):
    lines = ["output sum = a.price + b.boxes to a, b format decimal(2)", "output less = a.price < b.boxes to a, b"]
    message = run.refusal(PORTS + "\n".join([*lines, "output shown = a.price to a, b"]), GIVEN)
    assert [f"p.duet:{line}:" in message for line in range(4, 9)] == [False, True, True, True, False]


def test_timestamps_of_two_kinds_compare_once_both_have_a_zone(run):
    source = "input a.t: i64 format {}; input b.t: i64 format timestamptz; output later = b.t > a.t to a, b"
    plain = {"a.t": "2027-05-01 23:00:00", "b.t": "2027-05-02 00:30:00+02:00"}
    zoned = plain | {"a.t": "2027-05-01 23:00:00Z"}
    assert "or both timestamptz" in run.refusal(source.format("timestamp"), plain)
    assert "write it like 2026-03-01 09:15:00+01:00" in run.refusal(source.format("timestamptz"), plain)
    assert run.outputs(source.format("timestamptz"), zoned) == {"later": False}
