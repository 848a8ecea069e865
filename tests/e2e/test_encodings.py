"""From the bytes of a file to its text."""

import bz2
import functools
import gzip
import lzma

import pytest

from csv_files import evaluate_file, one_column
from daemons import duet


@pytest.fixture
def evaluate(tmp_path):
    return functools.partial(evaluate_file, tmp_path)


def equal_to(text):
    return f'parties a, b; input a.x: text[n]; output r = a.x == "{text}" to a'


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "Zoë"), ("cp1250", "Łódź"), ("cp1251", "Пляж"), ("gbk", "上海"), ("sjis", "東京")],
)
@pytest.mark.parametrize(("name", "layout"), [("in.csv", "x\r\na\r\n{}"), ("in.json", '{{"x":\n["a",\n"{}"]}}')])
def test_an_encoding_is_asked_for_and_never_guessed(evaluate, encoding, text, name, layout):
    content = layout.format(text).encode(encoding)
    message = evaluate(equal_to(text), content, name=name)
    assert message.startswith(f"{name}: line 3 has bytes that are not UTF-8")
    assert "--encoding" in message
    assert evaluate(equal_to(text), content, f"--encoding={encoding}", name=name) == {"r": [False, True]}


@pytest.mark.parametrize(("encoding", "text"), [("cp1258", "Binh"), ("cp1255", "שלום")])
def test_the_last_letter_is_kept(evaluate, encoding, text):
    assert evaluate(equal_to(text), f"x\n{text}".encode(encoding), f"--encoding={encoding}") == {"r": [True]}


def test_an_encoding_for_one_file_does_not_garble_another(evaluate, tmp_path):
    program = "parties a, b; input a.x: text[n]; input b.y: text[n]; output r = a.x == b.y to a"
    run = functools.partial(evaluate, program, ("x\n" + "Пляж").encode("cp1251"), "--inputs=b.csv")
    (tmp_path / "b.csv").write_text("y\n" + "Пляж", "utf-8")
    assert "--encoding in.csv=" in run()
    assert "b.csv: it reads as UTF-8 too" in run("--encoding=cp1251")
    assert run("--encoding=in.csv=cp1251") == {"r": [True]}
    assert run("--encoding=b.csv=utf-8", "--encoding=cp1251") == {"r": [True]}
    for encoding in ("cp1251", "utf-8-sig", "utf-16"):
        (tmp_path / "b.csv").write_text("y\n" + "Пляж", encoding)
        assert run("--encoding=cp1251") == {"r": [True]}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("x\n1\n".encode("utf-16-le"), [], "UTF-16 with no byte-order mark"),
        ("x\n1\n".encode("utf-16-be"), [], "UTF-16 with no byte-order mark"),
        ("x\n1\n".encode("utf-16")[:-1], [], "line 2 has bytes that are not UTF-16LE, which its byte-order mark says"),
        (b"x,y\r1,a\r2,\xc3", [], "line 3 has bytes that are not UTF-8"),
        (b"x,y\n" + b"1,a\n" * 400_000 + b"2,\xe9\n", [], "line 400002 has bytes that are not UTF-8"),
        (b"x,y\n1,\x81\n", ["--encoding=cp1252"], "line 2 has bytes that are not cp1252"),
        *((b"x\n1\n", [f"--encoding={name}"], "is unknown") for name in ("nonsense", "utf-8//IGNORE", "in.csv=")),
        (gzip.compress(b"x\n1\n", mtime=0), [], "compressed with gzip"),
        (bz2.compress(b"x\n1\n"), [], "compressed with bzip2"),
        (lzma.compress(b"x\n1\n"), [], "compressed with xz"),
        (b"\x28\xb5\x2f\xfd\x04\x58", [], "compressed with zstd"),
        (b"PAR1\x15\x04\x15\x10PAR1", ["--encoding=latin1"], "a Parquet file"),
        (b"ARROW1\0\0", [], "an Arrow or Feather file"),
        (b"SQLite format 3\0", [], "an SQLite database"),
        (b"PK\3\4", [], "save the sheet as CSV"),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_bytes_that_are_no_text_name_the_cause(evaluate, content, options, cause):
    assert cause in evaluate(one_column("u32"), content, *options)


@pytest.mark.parametrize("name", ["PAR1", "ORCID"])
def test_a_header_can_start_as_a_binary_format_does(evaluate, name):
    assert evaluate(one_column("u32"), f"{name},x\né,1\n") == {"r": ["1"]}


def test_a_program_that_is_not_what_its_mark_says_names_the_file_and_the_line(tmp_path):
    (tmp_path / "p.duet").write_bytes("parties a, b\n# \ud83d\n".encode("utf-16", "surrogatepass"))
    assert "p.duet: line 2 has bytes that are not UTF-16LE" in duet("inspect", tmp_path / "p.duet").stderr
