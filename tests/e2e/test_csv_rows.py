"""Which lines of a CSV file are the header and the data, and which need a decision."""

import functools

import pytest

from csv_files import evaluate_file, one_column

AMOUNTS = one_column("i64 decimal(2)")
NUMBERS = one_column("u32")
TEXTS = one_column("text")


@pytest.fixture
def evaluate(tmp_path):
    return functools.partial(evaluate_file, tmp_path)


def equal_to(name, text):
    return f'parties a, b; input a.{name}: text[n]; output r = a.{name} == "{text}" to a'


@pytest.mark.parametrize("row", ["Bo,1,250.00,", "Bo,1,250.00,late", "Bo,2.00,,"])
def test_a_long_row_is_never_data(evaluate, row):
    content = f"Payee,x,Note\nAl,9.00,\n{row}\nCy,7.50,late\n"
    for options in ([], ["--data-line=3"]):
        assert "line 3 has more cells than the header on line 1" in evaluate(AMOUNTS, content, *options)
    assert evaluate(AMOUNTS, content, "--skip-line=3") == {"r": ["9.00", "7.50"]}


@pytest.mark.parametrize("separator", ",;\t|")
def test_two_names_never_fuse(evaluate, separator):
    program = equal_to("first_name", "Al")
    for rows in ("", f"1{separator}Al\n", "Al\n"):
        assert "no column in its first" in evaluate(program, f"First{separator}Name\n{rows}")
    assert evaluate(program, f'"First{separator}Name"\nAl\n') == {"r": [True]}
    assert evaluate(program, f"First{separator}Name\nAl\n", f"--column=first_name=First{separator}Name") == {
        "r": [True]
    }


def test_a_comma_in_a_name_does_not_cut_the_numbers_below_it(evaluate):
    content = "x, EUR;Payee\n12,5;Al\n"
    assert "no column in its first" in evaluate(AMOUNTS, content)
    assert evaluate(AMOUNTS, content, "--column=x=x EUR") == {"r": ["12.50"]}
    assert evaluate(NUMBERS, "x,a;b\n1,c\n") == {"r": ["1"]}
    assert evaluate(NUMBERS, 'x,"a;b"\n1,"c;d"\n') == {"r": ["1"]}
    assert evaluate(NUMBERS, "sep=,\nx,a;b\n1,c;d\n") == {"r": ["1"]}
    assert evaluate(NUMBERS, "sep=,\nx\n1\n") == {"r": ["1"]}


def test_an_empty_line_in_one_column_is_a_blank_cell(evaluate):
    message = evaluate(NUMBERS, "x\n1\n\n3\n")
    assert "line 3, column 1 (x) is blank" in message
    assert "--skip-line 3" in message
    assert "line 2, column 1 (x) is blank" in evaluate(NUMBERS, "x,\n,\n3,\n")
    assert evaluate(NUMBERS, "x\n1\n\n3\n\n\n", "--skip-line=3") == {"r": ["1", "3"]}
    assert "if the line is no data, add --skip-line 3" in evaluate(TEXTS, "x\na\n\nb\n")
    assert evaluate(NUMBERS, "x,y\n1,a\n\n3,b\n") == {"r": ["1", "3"]}


def test_a_header_that_could_be_a_row_is_asked_for(evaluate):
    assert "--header-line 2" in evaluate(TEXTS, "Address,Source\na,x\nb,y\n")
    assert evaluate(NUMBERS, "March\nx\n4\n", "--header-line=2") == {"r": ["4"]}


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("name,x\nAl,10\nBo,20\n,30\n", 4, "totals"),
        ("name,x\n,30\nAl,10\nBo,20\n", 2, "totals"),
        ("name,x\nAl,10\nBo,20\n\n,30\n", 5, "totals"),
        ("id,name,x\n1,Al,10\n2,Bo,20\n3,,30\n", 4, "totals"),
        ("name;x;due\nAl;10;1.000,33 €\nBo;20;-0,33 €\n;7;1.000,01 €\n", 4, "totals"),
        ("name,x,due\nAl,10,CHF 1\nBo,20,CHF 2.5\n,7,CHF 3.50\n", 4, "totals"),
        ("name,x\nAl,10\nBo,20\nTotal for March,30\n", 4, "totals"),
        ("name,x\nAl,10\nBo,20\nClosing balance,30\n", 4, "totals"),
        ("name,city,x\nNorth Total,,7\nAl,Oslo,10\nBo,Rome,20\n", 2, "totals"),
        *(
            (f"name,x\nAl,10\n{label},7\nBo,20\n", 3, "totals")
            for label in ("Total", "GRAND TOTAL:", "Total (EUR)", "Sum:", "Zwischensumme", "Итого", "合计")
        ),
        ("x,note\n10,a\n20\n20,c\n", 3, "fewer cells"),
        ('x,size,wood\n10,5,Ash\n1,7"Oak, oiled"\n20,6,Elm\n', 3, "opens within one cell"),
        ("name,x,\nAl,10,\nBo,1,250\nCy,20,\n", 3, "past the header's last name"),
        ("x,name,\n10,Al,\n5,Bo\n20,Cy,\n", 3, "one cell more or less"),
    ],
)
def test_a_doubtful_row_is_skipped_or_read_as_the_user_says(evaluate, content, line, cause):
    message = evaluate(NUMBERS, content)
    assert message.startswith(f"in.csv: line {line} ")
    assert cause in message
    assert f"--skip-line {line} " in message
    assert f"--data-line {line} " in message
    assert evaluate(NUMBERS, content, f"--skip-line={line}") == {"r": ["10", "20"]}
    assert len(evaluate(NUMBERS, content, f"--data-line={line}")["r"]) == 3


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("x,amount\nAl,10\nBo,20\n,30\n", 4, "totals"),
        ("x\nAl\nBo\n(2 rows)\n", 4, "totals"),
        ("x,mass\nname,(kg)\nAl,10\nBo,20\n", 2, "units"),
        ("x,amount\n,in EUR\nAl,10\nBo,20\n", 2, "units"),
        ("x,amount\n--,------\nAl,10\nBo,20\n", 2, "a rule"),
        ("x,y\nAl,a\nBo,b\nY,X\n", 4, "another header"),
        ("x\nAl\nx\nBo\n", 3, "another header"),
        ("x\nAl\n7,Cy\nBo\n", 3, "separator outside quotes"),
        ("x,y\nAl,a\nBo,b\nMade on Monday\n", 4, "fewer cells"),
    ],
)
def test_a_row_that_is_no_data_does_not_pass_as_text(evaluate, content, line, cause):
    program = TEXTS.replace("text[n]", "optional text[n]")
    message = evaluate(program, content)
    assert message.startswith(f"in.csv: line {line} ")
    assert cause in message
    assert len(evaluate(program, content, f"--skip-line={line}")["r"]) == 2
    assert len(evaluate(program, content, f"--data-line={line}")["r"]) == 3


def test_a_row_that_equals_the_header_can_be_data(evaluate):
    assert "line 2 equals the header" in evaluate(TEXTS, "x,y\nx,y\n")
    assert evaluate(TEXTS, "x,y\nx,y\n", "--data-line=2") == {"r": [True]}
    assert evaluate(TEXTS, "x,y\nx,x\n") == {"r": [True]}


def test_units_above_an_input_of_numbers_name_the_option(evaluate):
    content = "name,x\n,EUR\nAl,10\n"
    assert "line 2 looks like a row of units; add --skip-line 2" in evaluate(NUMBERS, content)
    assert evaluate(NUMBERS, content, "--skip-line=2") == {"r": ["10"]}


def test_each_subtotal_is_found(evaluate):
    content = "name,x\nAl,1\nBo,4\n,5\nCy,2\nDi,7\n,9\n,14\n"
    assert "line 4 looks like a row of totals" in evaluate(NUMBERS, content)
    assert "line 7 looks like a row of totals" in evaluate(NUMBERS, content, "--skip-line=4")
    assert "line 8 looks like a row of totals" in evaluate(NUMBERS, content, "--skip-line=4,7")
    assert evaluate(NUMBERS, content, "--skip-line=4,7-") == {"r": ["1", "4", "2", "7"]}


def test_rows_between_two_stray_quotes_are_not_lost(evaluate):
    content = 'x,size,note\n1,"12 pipe,a\n2,3,b\n3,14",c\n'
    assert "line 2 has a quoted cell that seems to hold further rows" in evaluate(NUMBERS, content)
    assert "--skip-line 2-4" in evaluate(NUMBERS, content)
    assert evaluate(NUMBERS, content, "--data-line=2") == {"r": ["1"]}


@pytest.mark.parametrize(
    "content",
    [
        "name,x\nAl,10\nBo,20\nCy,30\n",
        "x\n10\n20\n30\n",
        "name,x,note\nAl,10,a\nBo,20,b\nCy,30,\n",
        "name,x\n,10\nBo,20\n,30\n",
        "name,x\nAl,10\nBo,20\nTotal Fitness Ltd,30\n",
        "name,x\nTotal Wine,10\nSum,20\nNew Balance Shoes,30\n",
        "id,name,x,y\n1,Al,10,5\n2,Bo,20,6\n3,Cy,30,\n",
        "id,refund,x\n1,total,10\n2,partial,20\n3,none,30\n",
        'x,address\n10,"1 High St\nLeeds, UK"\n20,"Flat 2, Mill Rd\nYork, UK"\n30,Bath\n',
        "x,version,age\n10,1.0,#N/A\n20,2.0,4\n30,NULL,5\n",
        'x,size,depth\n10,5",6"\n20,5" nails,2"\n30,"5""x2","1"""\n',
        ",x\n0,10\n1,20\n2,30\n",
        "x,y,\n10,a\n20,b\n30,c\n",
        '\ufeff"x",y\n10,a\n\ufeff"x",y\n20,b\n30,c\n',
    ],
)
def test_ordinary_rows_need_no_option(evaluate, content):
    assert evaluate(NUMBERS, content) == {"r": ["10", "20", "30"]}


def test_one_column_of_text_can_hold_punctuation(evaluate):
    assert evaluate(equal_to("x", "Doe, Jo"), 'x\nDoe, Jo\n"a,b"\n"1 High St\nLeeds"\n') == {"r": [True, False, False]}


def test_lines_are_named_for_one_file(evaluate, tmp_path):
    program = "parties a, b; input a.x: u8[n]; input b.y: u8[m]; output r = concat(a.x, b.y) to a"
    (tmp_path / "b.csv").write_text('name,y\nAl,3\nTotal,3\n"Made" on Monday\n,\n\n')
    run = functools.partial(evaluate, program, "x\n1\n2\n", "--inputs=b=b.csv")
    assert "--skip-line b.csv=3 " in run()
    assert "there are several files" in run("--skip-line=3")
    assert "gives no file 'c.csv'" in run("--skip-line=c.csv=3")
    assert run("--skip-line=b.csv=3", "--skip-line=b=last") == {"r": ["1", "2", "3"]}
    assert run("--skip-line=b=4", "--data-line=b=3", "--skip-line=in.csv=last") == {"r": ["1", "3", "3"]}


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        *((f"--skip-line={lines}", "names no lines") for lines in ("0", "-1", "3-2", "x", "2,", "1-2-3")),
        ("--skip-line=1", "no row below the header starts on line 1"),
        ("--skip-line=9", "no row below the header starts on line 9"),
        ("--header-line=102", "not a line from 1 to 101"),
    ],
)
def test_lines_that_are_not_there_are_an_error(evaluate, option, cause):
    assert cause in evaluate(NUMBERS, "x\n1\n2\n", option)


def test_the_last_line_is_found_in_a_long_file(evaluate):
    program = "parties a, b; input a.x: u64[n]; output r = sum(a.x) to a"
    total = sum(range(150_000))
    content = "name,x\n" + "".join(f"row,{row}\n" for row in range(150_000)) + f",{total}\n"
    assert "line 150002 looks like a row of totals" in evaluate(program, content)
    assert evaluate(program, content, "--skip-line=last") == {"r": str(total)}
    assert evaluate(program, content, "--data-line=last") == {"r": str(2 * total)}


@pytest.mark.parametrize(
    ("rest", "options"), [("Bo,5.00,late\n", []), ("Bo,5.00\n", ["--data-line=3"]), ("Bo,5.00\n", ["--data-line=2-"])]
)
def test_a_split_number_in_a_row_that_leaves_out_its_last_cell(evaluate, rest, options):
    content = f"Payee,x,Note\nAl,1,250.00\n{rest}"
    assert "line 2 seems to have a number like 1,250.00" in evaluate(AMOUNTS, content, *options)
    assert evaluate(AMOUNTS, content.replace("1,250.00", '"1,250.00",'), *options) == {"r": ["1250.00", "5.00"]}
    assert evaluate(AMOUNTS, content, "--data-line=2-3") == {"r": ["1.00", "5.00"]}


def test_a_small_number_beside_a_column_of_amounts_is_not_split(evaluate):
    assert evaluate(AMOUNTS, "x,Fee\n1,250.00\n2.50,3.00\n") == {"r": ["1.00", "2.50"]}


@pytest.mark.parametrize("unit", ["(000)", "EUR 000", "$'000"])
def test_thousands_are_a_unit(evaluate, unit):
    assert "line 2 looks like a row of units" in evaluate(AMOUNTS, f"Payee,x\n,{unit}\nAl,1\nBo,5.00\n")


def test_an_accountants_zero_is_no_unit_and_all_can_label_a_total(evaluate):
    assert evaluate(AMOUNTS, "Payee,x\nAl,$ -\nBo,$5.00\n") == {"r": ["0.00", "5.00"]}
    assert "line 4 looks like a row of totals" in evaluate(AMOUNTS, "Payee,x\nAl,1\nBo,5.00\nAll payees,6\n")
    assert evaluate(AMOUNTS, "Payee,x\nAl,1\nBo,5.00\nAll Saints,7\n") == {"r": ["1.00", "5.00", "7.00"]}
