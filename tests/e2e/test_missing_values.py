"""A blank is an error unless its input is optional, and words like NA are errors until --null says what they are."""

import functools
import json

import pytest

from csv_files import evaluate_file
from daemons import duet, failure, new_id, numbers, packed
from stubs import pb

KINDS = {
    "u8": "7",
    "i32 decimal(2)": "1.50",
    "bool": "true",
    "f64": "2.5",
    "i32 date": "2026-03-01",
    "i64 timestamp": "2026-03-01 09:15:00",
    "text": "oak",
    "text(5) caseless": "Oak",
}
WORDS = ["NA", "N/A", "NULL", "null", "None", "nan", "NaN", "<NA>", "\\N", "#N/A", "NaT", "\uff2e\uff0f\uff21"]
AMOUNTS = """parties a, b
input a.who: optional text[n]
input a.amount: optional i32[n] format decimal(2)
output named = present(a.who) to a
output amount = a.amount to a format decimal(2)
"""


def program(kind, optional="optional"):
    element, _, form = kind.partition(" ")
    return f"parties a, b; input a.x: {optional} {element}[n] {form and 'format ' + form}; output r = present(a.x) to a"


def source(text):
    return {"duet": pb.ProgramSource(text=text.encode())}


def texts(*values):
    return pb.Value(texts={"values": values})


def table(cells):
    return "id,x\n" + "".join(f'k{row},"{cell}"\n' for row, cell in enumerate(cells))


@pytest.fixture
def evaluate(tmp_path):
    return functools.partial(evaluate_file, tmp_path)


@pytest.fixture
def every_way(pair, evaluate):
    """Gives which rows are present, or the error, by CSV, JSON, --input and gRPC."""

    def by_api(text, rows, nulls):
        try:
            job_id, fields = new_id(), source(text)
            pair.alice.submit(job_id, "a", {"x": texts(*rows)}, nulls=nulls, **fields)
        except Exception as error:
            return error.details()
        pair.bob.run("b", {}, job_id, **fields)
        return {"r": [bool(bit) for bit in numbers(pair.alice.ended(job_id).outputs["r"])]}

    def run(text, rows, *nulls):
        options = [part for word in nulls for part in ("--null", word)]
        listed = ",".join(f'"{row}"' for row in rows)
        return [
            evaluate(text, table(rows), *options),
            evaluate(text, json.dumps({"x": rows}), *options, name="in.json"),
            evaluate(text, "{}", f"--input=x=[{listed}]", *options, name="in.json"),
            by_api(text, rows, nulls),
        ]

    return run


def assert_errors(results, *parts):
    for message in results:
        assert isinstance(message, str), message
        assert all(part in message for part in parts), message


@pytest.mark.parametrize(("kind", "value"), KINDS.items())
def test_a_blank_is_an_error_unless_the_input_is_optional(every_way, kind, value):
    rows = [value, "", " \u3000", value]
    assert every_way(program(kind), rows) == [{"r": [True, False, False, True]}] * 4
    in_csv, *others = every_way(program(kind, ""), rows, "")
    assert_errors([in_csv], "line 3, column 2 (x)", "is blank", "declare it optional")
    assert_errors(others, "a.x at index 1 is blank", "declare it optional")


def test_other_ways_to_write_a_blank(evaluate):
    assert evaluate(program("u8"), '{"x": [1, null]}', name="in.json") == {"r": [True, False]}
    assert evaluate(program("u8"), "{}", "--input=x=[1,,3]", name="in.json") == {"r": [True, False, True]}
    assert evaluate(program("text caseless"), table(["\u200b\u00ad", "a"])) == {"r": [False, True]}
    assert "is blank" in evaluate(program("text caseless", ""), table(["\u200b"]), "--as-written=x")
    single = program("u8").replace("[n]", "")
    for content, options in (("{}", ["--input=x="]), ('{"x": null}', [])):
        assert evaluate(single, content, *options, name="in.json") == {"r": False}
        assert "declare it optional" in evaluate(single.replace("optional", ""), content, *options, name="in.json")


def test_blank_keys_match_nothing_and_blank_numbers_are_zero(evaluate):
    keys = "parties a, b; input a.x: optional text[n]; input b.y: optional text[m]; output r = lookup(a.x, b.y) to a"
    assert evaluate(keys, table(["elm", "", "oak"]), '--input=y=["",oak]') == {"r": [False, False, True]}
    total = "parties a, b; input a.x: optional u8[n]; output r = sum(a.x) to a"
    assert evaluate(total, table(["5", "", "9"])) == {"r": "14"}


@pytest.mark.parametrize("word", WORDS, ids=ascii)
def test_a_word_like_na_is_an_error_until_null_says_what_it_is(every_way, word):
    rows = ["oak", word]
    assert_errors(every_way(program("text"), rows), "mark of a missing value", "--null WORD", "--null x=")
    assert every_way(program("text"), rows, word) == [{"r": [True, False]}] * 4
    assert every_way(program("text", ""), rows, "") == [{"r": [True, True]}] * 4


def test_null_names_words_for_all_inputs_or_for_one(every_way, evaluate):
    assert_errors(every_way(program("text", ""), ["NA"], "NA"), "declare it optional")
    assert_errors(every_way(program("text"), ["NA", "NULL"], "NA"), "mark of a missing value")
    assert every_way(program("text"), ["NA", "NULL", "-"], "a.x=NA", "-", "") == [{"r": [False, True, False]}] * 4
    assert every_way(program("text"), ["NA", "?"], "NA", "x=", "x=?") == [{"r": [True, False]}] * 4
    assert_errors(every_way(program("text"), ["a"], "y=NA"), "there is no input 'y'")
    assert_errors(every_way(program("text"), ["a"], *map(str, range(257))), "limit of 256")
    assert evaluate(program("text"), table(["NA", "NULL"]), "--as-written=x", "--null=NA") == {"r": [False, True]}
    assert evaluate(AMOUNTS, "who,amount\nNA,NA\nb,2\n", "--null=NA", "--null=who=") == {
        "named": [True, True],
        "amount": ["0.00", "2.00"],
    }


def test_case_counts_unless_the_text_is_caseless(every_way):
    assert every_way(program("text"), ["Null", "Nan", "na"]) == [{"r": [True] * 3}] * 4
    assert_errors(every_way(program("text caseless"), ["Null"]), "mark of a missing value")
    assert every_way(program("text caseless"), ["Null", "\uff4e\uff55\uff4c\uff4c"], "NULL") == [{"r": [False] * 2}] * 4


def test_for_a_number_such_a_word_is_never_data(every_way, evaluate):
    assert_errors(every_way(program("u8"), ["1", "NA"], ""), "--null WORD")
    assert every_way(program("u8"), ["1", "NA", "-999"], "NA", "-999") == [{"r": [True, False, False]}] * 4
    assert "name it with --null WORD" in evaluate(program("u8"), table(["1", "?"]))


def test_a_named_number_is_missing_however_it_is_written(every_way, evaluate):
    rows = ["-999.00", "-999", "999"]
    assert every_way(program("i32 decimal(2)"), rows, "-999") == [{"r": [False, False, True]}] * 4
    assert_errors(every_way(program("i32 decimal(2)", ""), rows[:1], "-999"), "as --null says", "declare it optional")
    assert evaluate(program("i32 date"), table(["31/12/9999", "1/2/2026"]), "--null=9999-12-31") == {"r": [False, True]}


def test_nan_is_a_float_only_where_it_is_typed_for_an_input_that_is_not_optional(every_way):
    in_csv, *typed = every_way(program("f64", ""), ["1", "nan"])
    assert_errors([in_csv], "mark of a missing value")
    assert typed == [{"r": [True, True]}] * 3
    assert_errors(every_way(program("f64"), ["1", "NaN"]), "mark of a missing value")
    assert every_way(program("f64"), ["1", "NaN"], "NaN") == [{"r": [True, False]}] * 4
    assert every_way(program("f64"), ["1", "NaN"], "") == [{"r": [True, True]}] * 4


def test_packed_arrays_say_which_rows_are_present(pair):
    text = program("u8") + "; output x = a.x to a"
    value = packed([1, 999, 3, 4, 5, 6, 7, 8, 9, 10], 2)
    value.packed.present = bytes([0b11111101, 0b01])
    job, _ = pair.run({"x": value}, {}, parties="ab", nulls=["x=4"], **source(text))
    assert numbers(job.outputs["r"]) == [1, 0, 1, 0, 1, 1, 1, 1, 1, 0]
    assert numbers(job.outputs["x"]) == [1, 0, 3, 0, 5, 6, 7, 8, 9, 0]
    assert "at index 1 is blank" in failure(pair.alice.run, "a", {"x": value}, **source(program("u8", "")))[2]
    value.packed.present = b"\xff"
    assert "its 10 elements need 2" in failure(pair.alice.run, "a", {"x": value}, **source(text))[2]


def test_run_passes_missing_values_on_across_the_pieces_of_an_upload(pair, tmp_path):
    (tmp_path / "p.duet").write_text(
        """parties a, b; input a.x: optional u2000[n]; input a.who: optional text[n]
        input a.one: optional u8; input a.f: optional f64; input public.k: optional text(3)
        output r = present(a.x) to a; output named = present(a.who) to a
        output singles = [present(a.one), present(a.f), present(public.k)] to a"""
    )
    rows = range(4500)
    lines = (f"k{row},{'-' if row % 7 == 0 else 1},{'NA' if row % 3 else '-'}\n" for row in rows)
    (tmp_path / "a.csv").write_text("id,x,who\n" + "".join(lines))
    own = ["--as=a", "--inputs", tmp_path / "a.csv", "--null", "-", "--null", "", "--input=one=-", "--input=f=nan"]
    (status, job), _ = pair.run_cli(tmp_path / "p.duet", own, ["--as=b"], "--input=k=")
    assert status == 0, job
    assert job["outputs"] == {
        "r": [row % 7 > 0 for row in rows],
        "named": [row % 3 > 0 for row in rows],
        "singles": [False, True, False],
    }


def test_hash_texts_treats_missing_texts_as_a_job_does(pair):
    def hashes(*values, **fields):
        return pair.alice.jobs.HashTexts(pb.HashTextsRequest(texts=values, name="key", **fields)).hashes

    assert hashes(" ", "NA", "oak", is_optional=True, nulls=["NA"]) == bytes(32) + hashes("oak")
    assert hashes("NA", nulls=[""]) == hashes("NA", as_written=True) != bytes(16)
    assert "key at index 8 is blank" in failure(hashes, "a", "", first_index=7, as_written=True)[2]
    assert "mark of a missing value" in failure(hashes, "NA", is_optional=True)[2]


def test_both_parties_files_must_agree_on_which_public_values_are_missing(tmp_path):
    (tmp_path / "p.duet").write_text("parties a, b; input public.k: optional u8; output r = present(public.k) to a")

    def run(first, second):
        for party, value in (("a", first), ("b", second)):
            (tmp_path / f"{party}.json").write_text(json.dumps({"k": value}))
        return duet("eval", "p.duet", "--inputs=a=a.json", "--inputs=b=b.json", cwd=tmp_path)

    assert run(None, None).stdout == "r = false\n"
    assert run(None, 0).stderr.count("different values for public.k") == 1


def test_in_a_file_of_one_column_an_empty_line_is_a_missing_value(evaluate):
    assert evaluate(program("u8"), "x\n\n1\n\n\n2\n") == {"r": [False, True, False, False, True]}
    assert evaluate(program("u8"), 'x\n1\n""\n') == {"r": [True, False]}
    assert evaluate(program("u8"), "x\n1\n\x1a") == {"r": [True]}
    assert "line 3, column 1 (x): input a.x at index 1 is blank" in evaluate(program("text", ""), "x\noak\n\nelm\n")


@pytest.mark.parametrize(("content", "kind"), [("x\n1\n\n\n", "u8"), ("id,x\nk,oak\n,\n,\n\n", "text")])
def test_blank_rows_at_the_end_need_a_decision_only_if_they_could_be_data(evaluate, content, kind):
    assert "add --skip-line 3- to leave them out, or --data-line 3-" in evaluate(program(kind), content)
    assert evaluate(program(kind), content, "--skip-line=3-") == evaluate(program(kind, ""), content) == {"r": [True]}
    assert evaluate(program(kind), content, "--data-line=3-") == {"r": [True, False, False]}


def test_a_row_of_blank_cells_keeps_its_place_if_every_array_is_optional(evaluate):
    content = "who,amount\na,1\n,\n\nb,2\n"
    assert evaluate(AMOUNTS, content)["named"] == [True, False, True]
    assert evaluate(AMOUNTS.replace("optional text", "text"), content)["named"] == [True, True]
    assert evaluate(AMOUNTS, "who,amount\na,1\nb\n", "--data-line=2-")["amount"] == ["1.00", "0.00"]


@pytest.mark.parametrize(
    "rows",
    [
        "a,10\n,25\nb,12\n,47",
        ",47\na,10\n,25\nb,12",
        "a,10\nb,37\nNULL,47\nc,1",
        "a,10\nb,-999\nc,37\n,47\nd,1",
    ],
    ids=["last-among-blank-names", "first-among-blank-names", "named-null", "past-a-missing-amount"],
)
def test_missing_values_hide_no_row_of_totals(evaluate, rows):
    assert "looks like a row of totals" in evaluate(AMOUNTS, f"who,amount\n{rows}\n", "--null=NULL", "--null=-999")


def test_a_blank_name_that_happens_to_be_a_sum_is_data_among_other_blank_names(evaluate):
    assert evaluate(AMOUNTS, "who,amount\na,1\n,2\nc,4\n,7\nb,9\n")["named"] == [True, False] * 2 + [True]


def test_missing_cells_have_no_currency_and_no_decimal_mark(evaluate):
    content = "who;amount\na;\nb;1.250 \u20ac\nc;n.v.\nd;2,5 \u20ac\n"
    assert evaluate(AMOUNTS, content, "--null=n.v.")["amount"] == ["0.00", "1250.00", "0.00", "2.50"]
