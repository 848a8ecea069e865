"""Texts of a declared greatest length, which a job carries and outputs, and whose characters a partner chooses."""

import csv
import json

import pytest

from csv_files import evaluate_file
from daemons import duet, failure, new_id, packed
from stubs import pb

NAMES = """parties a, b
input a.id: u8[n]
input b.id: u8[m]
input b.name: optional text(12)[m] format caseless
let found, name = lookup(a.id, b.id, b.name)
output name to a
output first = name[0] to a
"""
HOSTILE = ["\x1b[2J\x9b1m\x7f", '=1+1,"x"', "a\nb\u202e\\", "Zoe\u0308 \U0001f600"]


def texts(*values):
    return pb.Value(texts={"values": values})


def source(text):
    return {"duet": pb.ProgramSource(text=text.encode())}


def echo(characters):
    return f"parties a, b; input a.x: optional text({characters})[n]; output r = a.x to a"


def read_outputs(side, job):
    return list(side.jobs.ReadOutputs(pb.ReadOutputsRequest(name=job.name)))


def test_a_lookup_carries_a_text_as_it_was_given(pair):
    theirs = {"id": packed([1, 2, 3], 1), "name": texts(" \uff21cme Ltd ", "", "Zoe\u0308")}
    job, _ = pair.run({"id": packed([3, 9, 1, 2], 1)}, theirs, parties="ab", **source(NAMES))
    rows = ["Zo\u00eb", "", "\uff21cme Ltd", ""]
    assert job.outputs["name"] == pb.Value(texts={"values": rows}, type="text(12)")
    assert job.outputs["first"] == pb.Value(text=rows[0], type="text(12)")
    assert [list(piece.texts.values) for piece in read_outputs(pair.alice, job)] == [rows, rows[:1]]
    assert pair.alice.json("jobs", "show", job.job_id)["outputs"] == {"name": rows, "first": rows[0]}


def test_a_partners_characters_steer_no_terminal_and_no_spreadsheet(pair, tmp_path):
    ids = packed(range(len(HOSTILE)), 1)
    job_id = new_id()
    pair.bob.submit(job_id, "b", {"id": ids, "name": texts(*HOSTILE)}, as_written=["name"], **source(NAMES))
    pair.alice.run("a", {"id": ids}, job_id, **source(NAMES))
    rows = [*HOSTILE[:3], "Zo\u00eb \U0001f600"]
    shown, as_json = (pair.alice.cli("jobs", "show", job_id, *option).stdout for option in ([], ["--json"]))
    assert all(line.isprintable() for line in (shown + as_json).split("\n"))
    assert json.loads(as_json)["outputs"]["name"] == rows
    *_, array, single = shown.splitlines()
    assert (json.loads(array.removeprefix("name = ")), single) == (rows, "first = \\u001b[2J\\u009b1m\\u007f")
    pair.alice.cli("jobs", "show", job_id, "--output", tmp_path / "r.csv")
    with open(tmp_path / "r.csv", newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["name", rows[0], "'" + rows[1], *rows[2:]]


def test_an_empty_text_is_a_row_of_a_file_of_one_column(tmp_path):
    evaluate_file(tmp_path, echo(3), '{"x": ["oak", null]}', "--output=r.csv", name="in.json")
    assert (tmp_path / "r.csv").read_text() == 'r\noak\n""\n'


def test_many_texts_come_in_pieces_that_fit_a_message(pair):
    rows = ["\U0001f600"] * 800_000  # They take 2.4 MB in the daemon, and twice that in a message.
    job, _ = pair.run({"x": texts(*rows)}, {}, parties="ab", **source(echo(1)))
    assert job.outputs_omitted
    assert [text for piece in read_outputs(pair.alice, job) for text in piece.texts.values] == rows


@pytest.mark.parametrize(
    ("value", "characters", "cause"),
    [
        (texts("oak", "birch"), 3, "a.x at index 1 has more characters than its type, text(3)"),
        (packed([1], 8), 3, "given as texts and not packed"),
        (texts(*["a"] * 103_000), 2000, "limit of 512 MiB"),
        (pb.Value(texts={"values": ["a"]}, type="text(3)", share={"tag": "0" * 32}), 3, "not of text(3)"),
    ],
    ids=["long", "packed", "large", "share"],
)
def test_what_a_bounded_text_cannot_be(pair, value, characters, cause):
    assert cause in failure(pair.alice.run, "a", {"x": value}, **source(echo(characters)))[2]


def test_both_parties_must_spell_a_public_text_alike(tmp_path):
    (tmp_path / "p.duet").write_text("parties a, b; input public.k: text(3) format caseless; output r = public.k to a")
    (tmp_path / "a.json").write_text('{"k": "Oak"}')
    (tmp_path / "b.json").write_text('{"k": "oak"}')
    assert duet("eval", "p.duet", "--inputs=a=a.json", "--inputs=b=a.json", cwd=tmp_path).stdout == "r = Oak\n"
    assert "different values" in duet("eval", "p.duet", "--inputs=a=a.json", "--inputs=b=b.json", cwd=tmp_path).stderr
