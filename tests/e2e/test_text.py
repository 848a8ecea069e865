"""Texts match as a person reads them, and one that is probably a mistake is refused by every way in."""

import hashlib
import json

import pytest

from daemons import duet, failure, new_id, numbers, packed
from stored_states import install_state
from stubs import pb

MATCH = """parties a, b
input a.name: text[n] format caseless
input b.name: text[m] format caseless
output found = lookup(a.name, b.name) to a
"""
SOURCE = {"duet": pb.ProgramSource(text=MATCH.encode())}
# Each text, and what caseless makes of it.
FOLDS = {
    "\uff21\uff23\uff2d\uff25": "acme",
    "Jean\u00a0Paul": "jean paul",
    "\ufb01rm\u00b2": "firm2",
    "co\u00adop": "coop",
    "\u200b Ann \ufeff": "ann",
    "\uff76\uff9e": "\u30ac",
    "\u2116": "no",
    "\u1fb3\u0301": "\u03ac\u03b9",
}
DOUBTFUL = {
    "1001.0": "saved as a float",
    "1001.00": "saved as a float",
    " 1.23E+15": "has rounded",
    "Jean\u00a0Paul": "invisible character",
    "ann\u200d": "invisible character",
    "\u202a5550100": "invisible character",
    "a\x00n": "invisible character",
}
ORDINARY = [
    "1 High Street\r\nLeeds",
    "\U0001f469\u200d\U0001f4bb \u2764\ufe0f",
    "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "\u0645\u06cc\u200c\u0631\u0648\u0645",
    "\u0d05\u0d35\u0d28\u0d4d\u200d",
    "\u5c71\u7530\u3000\u592a\u90ce",
    "\U0001fae9\U0002ebf0",  # An emoji and an ideograph that came after Unicode 15.0.
    "\0a 17",
    "Nancy",
    "10.05",
]


def texts(*values):
    return pb.Value(texts={"values": values})


def hashes(side, values, **fields):
    data = side.jobs.HashTexts(pb.HashTextsRequest(texts=values, name="key", **fields)).hashes
    return [data[at : at + 16] for at in range(0, len(data), 16)]


def blake(text):
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


@pytest.fixture
def program(tmp_path):
    (tmp_path / "match.duet").write_text(MATCH)
    return tmp_path / "match.duet"


def test_caseless_folds_compatibility_forms_and_then_trims(pair, program):
    assert hashes(pair.alice, FOLDS, caseless=True) == [blake(folded) for folded in FOLDS.values()]
    assert hashes(pair.alice, [" \uff21e\u0301"]) == [blake("\uff21\u00e9")]
    inputs = {"a.name": [*FOLDS, "acne"], "b.name": list(FOLDS.values())}
    printed = duet("eval", program, "--inputs=-", "--json", input=json.dumps(inputs))
    assert json.loads(printed.stdout)["outputs"]["found"] == [True] * len(FOLDS) + [False]
    job, _ = pair.run(*({"name": texts(*rows)} for rows in inputs.values()), parties="ab", **SOURCE)
    assert numbers(job.outputs["found"]) == [1] * len(FOLDS) + [0]


def test_marks_cannot_pass_their_limit_between_characters_that_fold_away(pair):
    for run in ("\u0301\u200b", "\uff9e"):
        assert "combining marks" in failure(hashes, pair.alice, ["a" + run * 65], caseless=True)[2]


def test_a_character_that_unicode_has_not_assigned_is_refused(pair, tmp_path):
    unknown, cause = "x\U00050000", "does not define"
    for caseless in (False, True):
        assert cause in failure(hashes, pair.alice, [unknown], caseless=caseless, as_written=True)[2]
    assert cause in failure(pair.alice.run, "a", {"name": texts(unknown)}, as_written=["name"], **SOURCE)[2]
    (tmp_path / "p.duet").write_text(f'parties a, b; input a.x: text; output r = a.x == "{unknown}" to a')
    assert "this string has a character" in duet("eval", tmp_path / "p.duet", "--input=x=y").stderr


@pytest.mark.parametrize(("text", "cause"), DOUBTFUL.items(), ids=ascii)
def test_a_doubtful_text_is_refused_unless_it_is_taken_as_written(pair, tmp_path, text, cause):
    source = "parties a, b; input a.key: text[n]; output r = a.key == a.key[0] to a"
    (tmp_path / "p.duet").write_text(source)
    rows = ["first", text]
    command, given = ("eval", tmp_path / "p.duet", "--inputs=-"), json.dumps({"key": rows})
    fields = {"duet": pb.ProgramSource(text=source.encode())}
    for message in (
        duet(*command, input=given).stderr,
        failure(pair.alice.run, "a", {"key": texts(*rows)}, **fields)[2],
        failure(pair.alice.serve, "a", {"key": texts(*rows)}, {"max_jobs": 1}, **fields)[2],
        failure(hashes, pair.alice, [text], first_index=1)[2],
    ):
        assert all(part in message for part in ("key at index 1", cause, "--as-written key")), message
        assert text not in message
    assert duet(*command, "--as-written=key", input=given).stdout == "r = [true, false]\n"
    job, _ = pair.run({"key": texts(*rows)}, {}, parties="ab", as_written=["a.key"], **fields)
    assert numbers(job.outputs["r"]) == [1, 0]
    assert hashes(pair.alice, [text], as_written=True) == [blake(text.strip())]


@pytest.mark.parametrize("caseless", [False, True])
def test_ordinary_text_is_not_refused(pair, caseless):
    assert len(set(hashes(pair.alice, ORDINARY, caseless=caseless))) == len(ORDINARY)


def test_run_passes_on_as_written(pair, program):
    job_id = new_id()
    command = "run", program, "--peer=bob", "--as=a", "--job", job_id, "--input=name=[7.0,NA,x]"
    assert "a.name at index 0 looks like an id" in pair.alice.cli(*command).stderr
    assert "there is no input 'nmae'" in pair.alice.cli(*command, "--as-written=nmae").stderr
    pair.bob.submit(job_id, "b", {"name": texts("7.0")}, as_written=["name"], **SOURCE)
    printed = pair.alice.cli(*command, "--as-written=name")
    assert printed.stdout == "found = [true, false, false]\n"


def test_one_call_hashes_up_to_its_limit_and_logs_nothing(pair):
    assert hashes(pair.alice, ["unlogged"] * 200_000) == [blake("unlogged")] * 200_000
    assert "limit of 200000" in failure(hashes, pair.alice, ["unlogged"] * 200_001)[2]
    assert "unlogged" not in pair.alice.log()


def test_a_stored_offer_with_caseless_text_keeps_its_counts_and_must_be_made_again(fresh):
    alice, bob = fresh.without_refills()
    install_state(alice, "format-4-text-offers.json")
    alice.configure(limits__job_retention="3650d")
    fresh.start()

    def ask(source):
        job = bob.run("a", {"name": texts("\uff21cme")}, duet=pb.ProgramSource(text=source.encode()))
        return numbers(job.outputs["found"])

    for _ in range(2):  # The first start stores the terms anew.
        plain, caseless = sorted(alice.list_offers(), key=lambda offer: offer.max_jobs)
        assert (plain.problem, "must be made again" in caseless.problem, caseless.total_jobs) == ("", True, 1)
        assert "must be made again" in failure(ask, MATCH)[2]
        assert ask(MATCH.replace(" format caseless", "")) == [1]
        alice.stop()
        alice.start()
    alice.serve("b", {"name": texts("acme")}, {"max_jobs": 9, "max_lengths": {"n": 4}}, **SOURCE)
    alice.stop()
    alice.start()
    assert ask(MATCH) == [1]
    assert {(offer.problem, offer.total_jobs) for offer in alice.list_offers()} == {("", 2)}
    # The release showed this job's public input as 0xff. The same request still rejoins it.
    source = pb.ProgramSource(text=b"parties a, b; input public.k: u32 format hex; output r = public.k to b")
    assert numbers(alice.run("b", {"k": 255}, "hex", duet=source).outputs["r"]) == 255


def test_hex_has_the_full_width_of_its_type(pair, tmp_path):
    source = """parties a, b; input a.d: u256; input a.x: i10[n]
        output h = a.d to a format hex; output y = a.x to a format hex"""
    (tmp_path / "p.duet").write_text(source)
    digest, command = f"0x{255:064x}", ("eval", tmp_path / "p.duet", "--input=d=0xff", "--input=x=[0,-17]")
    assert duet(*command).stdout == f"h = {digest}\ny = [0x000, -0x011]\n"
    assert json.loads(duet(*command, "--json").stdout)["outputs"] == {"h": digest, "y": ["0x000", "-0x011"]}
    duet(*command, "--output", tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_text().split()[:2] == ["y", "0x000"]
    job, _ = pair.run({"d": 255, "x": packed([], 2)}, {}, parties="ab", duet=pb.ProgramSource(text=source.encode()))
    assert job.outputs["h"].text == digest


@pytest.mark.parametrize(
    "rest",
    [
        "link:\n\u00a0\u00a0lanes: 3",
        "link:\n  lanes:\u00a03",
        "link:\n  lanes: 3\u00a0# Why.",
        "log: {}\nstate_dir: state\u00a0",
        "# A\u00a0comment.\nstate_dir:\u202fstate\nlog: {}",
    ],
    ids=ascii,
)
def test_a_no_break_space_in_the_configuration_is_named(tmp_path, rest):
    (tmp_path / "duet.yaml").write_text(f"name: a\n{rest}\n")
    assert "line 3 has a non-breaking space" in duet("--config", tmp_path / "duet.yaml", "status").stderr
