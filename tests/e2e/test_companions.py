"""Presence, spellings and the marks of shares go wherever their inputs go, and are never shown as inputs."""

import json

import pytest

from daemons import duet, failure, new_id, numbers, packed
from pairs import Pair
from stubs import pb

NAMES = """parties a, b
input a.id: u8[n]; input a.name: optional text(5)[n]; input b.id: u8[m]; input public.fallback: optional text(3)
let found, name = lookup(b.id, a.id, a.name)
output shown = select(present(name), name, public.fallback) to b
output next = b.id + a.id[0] to b"""


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


def source(text):
    return {"duet": {"text": text.encode()}}


def texts(*values):
    return pb.Value(texts={"values": values})


@pytest.mark.parametrize(
    ("kind", "ours", "theirs"),
    [
        ("optional u8", "", "0"),
        ("optional u8[n]", texts("1", ""), texts("1", "0")),
        ("text(3) format caseless", "Oak", "OAK"),
    ],
)
def test_the_terms_tell_apart_public_inputs_that_differ_only_in_a_companion(sides, kind, ours, theirs):
    fields = {"parties": "ab", **source(f"parties a, b; input public.k: {kind}; output r = public.k to a")}
    _, code, message = failure(sides.run, {"k": ours}, {"k": theirs}, **fields)
    assert (code, "the term 'public.k' differs" in message) == ("TERMS_MISMATCH", True)
    assert sides.run({"k": ours}, {"k": ours}, **fields)[0].state == pb.Job.SUCCEEDED


def test_a_request_that_differs_only_in_a_companion_does_not_rejoin_a_job(sides):
    job_id, fields = new_id(), source("parties a, b; input a.x: optional u8; output r = present(a.x) to a")
    sides.run({"x": ""}, {}, job_id=job_id, parties="ab", **fields)
    assert sides.alice.run("a", {"x": ""}, job_id, **fields).outputs["r"].text == "false"
    assert failure(sides.alice.run, "a", {"x": 0}, job_id, **fields)[1] == "ID_IN_USE"


def test_the_terms_of_the_most_inputs_with_all_their_companions_fit_a_message(sides):
    ports = "".join(f"input public.k{i}: optional text(2)\n" for i in range(256))
    inputs = {f"k{i}": "ab" for i in range(256)}
    jobs = sides.run(inputs, inputs, parties="ab", **source(f"parties a, b\n{ports}output r = public.k255 to a"))
    assert jobs[0].outputs["r"].text == "ab"


def test_an_offer_keeps_its_companions_and_takes_those_of_a_free_input(fresh):
    alice, bob = fresh.without_refills().start()
    bounds = {"max_jobs": 9, "max_lengths": {"m": 3}, "free_inputs": ["fallback"]}
    offer = alice.serve("a", {"id": packed([1, 2], 1), "name": texts("Zoë", "")}, bounds, **source(NAMES))
    assert (offer.free_inputs, offer.leak_bound_bits_per_job) == (["fallback"], 3 * (5 * 21 + 8) + 2)
    assert f"inputs hold {2 * (8 + 128 + 1)}" in offer.leak_description
    alice.stop()
    alice.start()
    for fallback in ("who", ""):
        job = bob.run("b", {"id": packed([2, 1, 3], 1), "fallback": fallback}, **source(NAMES))
        assert job.outputs["shown"].texts.values == [fallback, "Zoë", fallback]


@pytest.mark.parametrize("as_offer", [False, True])
def test_a_share_carries_its_mark_into_a_later_job(fresh, as_offer):
    alice, bob = fresh.without_refills().start()
    first = source("parties a, b; input a.x: u8; input b.y: u8; output s = a.x + b.y to shares")
    second = source("parties a, b; input shares.s: u8; output r = shares.s to b")

    def opened(x):
        ours, theirs = ({"s": job.outputs["s"]} for job in fresh.run({"x": x}, {"y": 100}, parties="ab", **first))
        job_id = new_id()
        if as_offer:
            assert alice.serve("a", ours, {"max_jobs": 9}, **second).leak_bound_bits_per_job == 8 + 2
            alice.stop()
            alice.start()
        else:
            alice.submit(job_id, "a", ours, **second)
        return numbers(bob.run("b", theirs, job_id, **second).outputs["r"])

    assert opened(100) == 200
    assert failure(opened, 200)[1] == "OVERFLOW"


def test_a_program_lists_only_what_it_declares(sides):
    program = sides.alice.programs.CreateProgram(pb.CreateProgramRequest(**source(NAMES)))
    assert [(port.name, port.type, port.is_optional) for port in [*program.inputs, *program.outputs]] == [
        ("id", "u8", False),
        ("name", "text(5)", True),
        ("id", "u8", False),
        ("fallback", "text(3)", True),
        ("shown", "text(5)", False),
        ("next", "u8", False),
    ]


def test_inspect_says_which_inputs_are_optional_and_which_outputs_can_fail(tmp_path):
    path = tmp_path / "p.duet"
    path.write_text(NAMES + "\noutput wide = b.id as u16 + a.id[0] as u16 to a")
    words = duet("inspect", path).stdout
    assert "an array of n text(5), optional" in words
    assert "can fail the output next. " in words
    assert not any(part in words for part in ("(present)", "(spelling)", "(mark)"))
    found = json.loads(duet("inspect", path, "--json").stdout)
    assert [(port["type"], port.get("is_optional")) for port in found["inputs"]] == [
        ("u8", None),
        ("text(5)", True),
        ("u8", None),
        ("text(3)", True),
    ]
    assert {port["name"]: port.get("can_fail") for port in found["outputs"]} == {
        "shown": None,
        "next": True,
        "wide": None,
    }


def test_export_names_every_input_and_output_of_the_circuit(tmp_path):
    path, circuit = tmp_path / "p.duet", tmp_path / "p.txt"
    ports = "input a.x: optional u8; input b.y: u8; input public.k: optional u8"
    path.write_text(f"parties a, b; {ports}; output r = a.x + b.y + public.k to a; output s = present(public.k) to b")
    command = "export", path, "--input=k=", "--output", circuit
    roles = json.loads(duet(*command, "--json").stdout)
    assert roles["inputs"] == {"in0": "a.x", "in1": "b.y", "in2": "a.x (present)"}
    assert roles["outputs"] == {"out0": "r", "out1": "s", "out2": "r (mark)"}
    assert (roles["owners"], roles["reveal_to"]) == ("0,1,0", "out0=0,out1=1,out2=0")
    assert "1 is OVERFLOW" in duet(*command).stderr
    for present, expected in ((0, [100, 0, 0]), (1, [0, 0, 1])):
        printed = duet("eval", circuit, "--json", "--input=in0=200", "--input=in1=100", f"--input=in2={present}")
        assert [int(value, 0) for value in json.loads(printed.stdout)["outputs"].values()] == expected


def test_export_checks_a_table_that_it_builds_in_and_says_that_it_checks_no_other(tmp_path):
    path = tmp_path / "p.duet"
    lookup = "parties a, b; input a.key: u8[2]; input b.y: u8; let found, r = lookup(b.y, {}, iota(2)); output r to b"
    path.write_text(lookup.format("[1, 1]"))
    assert "rows 1 and 2" in duet("export", path).stderr
    path.write_text(lookup.format("a.key"))
    assert "must see that it repeats no key" in duet("export", path).stderr
