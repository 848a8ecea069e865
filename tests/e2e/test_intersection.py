"""Which of my keys the partner has: the two plain intersections, and the bounds on their extra answers."""

import json
import random

import pytest

from daemons import duet, failure, new_id, numbers, packed
from pairs import Pair

PLAIN = """parties a, b
input a.k: u16[n]; input b.t: u16[m]
let found = lookup(a.k, b.t)
output found to a"""
ALLOWED = PLAIN + "\nallow extra_keys"
ROWS = 6000


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


@pytest.fixture
def inspect(tmp_path):
    def run(text, rows, *options):
        (tmp_path / "p.duet").write_text(text)
        printed = duet("inspect", tmp_path / "p.duet", f"--length=n={rows},m={rows}", *options)
        assert printed.returncode == 0, printed.stderr
        return json.loads(printed.stdout) if "--json" in options else printed.stdout

    return run


def keys(rows, seed):
    dice = random.Random(seed)
    return [dice.randrange(2 * rows) for _ in range(rows)]


def ask(side, text, rows, table, job_id=None, **fields):
    own = keys(rows, 1)
    job = side.run("a", {"k": packed(own, 2)}, job_id, duet={"text": text.encode()}, **fields)
    known = set(table)
    assert numbers(job.outputs["found"]) == [int(key in known) for key in own]
    return job


def run_with_bounds(sides, text, rows, owners=0, queriers=0, **fields):
    table, job_id = keys(rows, 2), new_id()
    sides.bob.submit(job_id, "b", {"t": packed(table, 2)}, duet={"text": text.encode()}, max_rows=owners, **fields)
    return ask(sides.alice, text, rows, table, job_id, max_rows=queriers, **fields)


def is_plain(job):
    return job.stats.and_gates == 0


@pytest.mark.parametrize("security", ["semi-honest", "covert", "malicious"])
def test_each_form_agrees_with_a_plain_model_on_texts_with_blanks(sides, security, tmp_path):
    (tmp_path / "p.duet").write_text("""parties a, b
        allow extra_keys
        input a.mail: optional text[n] format caseless; input a.spend: u32[n]
        input b.mail: optional text[m] format caseless; input b.unused: u8[m]
        output found = lookup(a.mail, b.mail) to a
        output spent = sum(select(found, a.spend, 0)) to a""")
    ours = ["" if key % 7 == 0 else f"User{key}@example.org" for key in keys(ROWS, 3)]
    theirs = ["" if key % 5 == 0 else f"user{key}@example.org" for key in keys(ROWS, 4)]
    (tmp_path / "a.csv").write_text("mail,spend\n" + "".join(f"{mail},{row}\n" for row, mail in enumerate(ours)))
    (tmp_path / "b.csv").write_text("mail,unused\n" + "".join(f"{mail},0\n" for mail in theirs))
    halves = [["--as", party, "--inputs", tmp_path / f"{party}.csv"] for party in "ab"]
    (_, querier), (_, owner) = sides.run_cli(tmp_path / "p.duet", *halves, "--security", security)
    known = set(theirs) - {""}
    found = [mail.lower() in known for mail in ours]
    assert querier["outputs"] == {"found": found, "spent": str(sum(row for row in range(ROWS) if found[row]))}
    assert owner["outputs"] == {}
    assert (querier["protocol"] == "intersection") == (security != "semi-honest")
    assert querier["stats"]["and_gates"] == 0


def test_an_output_that_the_querier_marks_fails_only_its_own_job(sides):
    text = ALLOWED + "\noutput total = sum(select(found, 200 as u8, 0)) to a"
    fields, job_id = {"duet": {"text": text.encode()}, "protocol": "intersection"}, new_id()
    sides.bob.submit(job_id, "b", {"t": packed([1, 2], 2)}, **fields)
    assert failure(sides.alice.run, "a", {"k": packed([1, 2], 2)}, job_id, **fields)[1] == "OVERFLOW"
    assert not sides.alice.ended(job_id).error.peer_may_have_output
    assert not sides.bob.ended(job_id).HasField("error")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN, "the statement 'allow extra_keys'"),
        (ALLOWED.replace("to a", "to a, b"), "outputs for the table's owner, b"),
        (ALLOWED.replace("output found", "output c = count(found)"), "hide from a which keys are found"),
        (ALLOWED + "\noutput least = min(b.t) to a", "depend on b's inputs"),
        (ALLOWED + "\noutput other = lookup(a.k, reverse(b.t)) to a", "more than one lookup"),
        (ALLOWED + "\noutput ordered = sort(a.k) to a", "a sort"),
        (ALLOWED.replace("found = lookup(a.k, b.t", "f, found = lookup(a.k, b.t, b.t"), "a lookup with columns"),
        (ALLOWED.replace("(a.k,", "(a.k >> 1,"), "keys that are computed"),
        (ALLOWED.replace(" b.t)", " b.t >> 1)"), "a table whose keys are computed"),
    ],
)
def test_any_other_job_is_refused_by_name_and_merged_under_auto(sides, text, cause):
    fields = {"duet": {"text": text.encode()}}
    _, code, message = failure(
        sides.alice.submit, new_id(), "a", {"k": packed([1], 2)}, protocol="intersection", **fields
    )
    assert code == "BAD_INPUT"
    assert cause in message
    inputs = {"k": packed([2, 4, 9], 2)}, {"t": packed([1, 2], 2)}
    assert sides.run(*inputs, parties="ab", security="malicious", **fields)[0].protocol == "authenticated"


def test_inspect_counts_the_extra_keys_and_says_what_the_statement_would_save(inspect):
    million = 1_000_000
    allowed = inspect(ALLOWED, million, "--json", "--security=malicious")
    (extra,) = allowed["extra_keys"]
    assert (allowed["auto"], extra["party"], extra["declared_keys"]) == ("intersection", "a", million)
    assert 1.7 * million < extra["most_keys"] == allowed["leak_bound_bits"]["a"] < 1.8 * million
    words = f"a could ask about up to {extra['most_keys']:,} keys in place of its 1,000,000"
    assert words in inspect(ALLOWED, million, "--security=malicious")

    assert "1,000,000 keys against 1,000,000 rows" in inspect(ALLOWED, million, "--security=malicious", "--plan")

    without = inspect(PLAIN, million, "--json", "--security=malicious")
    saving = without["with_allow_extra_keys"]
    assert (without["leak_bound_bits"]["a"], saving["most_keys"]) == (million, extra["most_keys"])
    assert saving["bytes"] <= 80 * million < saving["bytes_without"] / 100
    last = inspect(PLAIN, million, "--security=malicious").splitlines()[-1]
    assert last.startswith("If the program said 'allow extra_keys'")
    assert words in last
    assert "with_allow_extra_keys" not in inspect(PLAIN.replace("to a", "to b"), 1000, "--json")
    assert [inspect(text, million, "--json")["leak_bound_bits"]["a"] for text in (PLAIN, ALLOWED)] == [1_300_045] * 2


# The second has few rows, because it merges where the bounds rule the intersection out.
FORMS = pytest.mark.parametrize(("security", "rows"), [("semi-honest", ROWS), ("malicious", 300)])


def answers_of(inspect, security, rows):
    return inspect(ALLOWED, rows, "--json", f"--security={security}")["extra_keys"][0]["most_keys"]


@FORMS
def test_only_the_owners_max_rows_bounds_the_answers(sides, inspect, security, rows):
    answers = answers_of(inspect, security, rows)
    assert is_plain(run_with_bounds(sides, ALLOWED, rows, owners=answers, queriers=rows, security=security))
    assert not is_plain(run_with_bounds(sides, ALLOWED, rows, owners=answers - 1, security=security))


@FORMS
def test_an_offer_gives_extra_answers_only_within_its_bounds(sides, inspect, security, rows):
    answers, table = answers_of(inspect, security, rows), keys(rows, 2)
    fields = {"duet": {"text": ALLOWED.encode()}, "security": security}
    fields["protocol"] = "gmw" if security == "semi-honest" else "intersection"
    for most, unlimited in ((answers, False), (answers - 1, False), (answers - 1, True)):
        bounds = {"max_jobs": 100, "max_lengths": {"n": most}, "unlimited": unlimited}
        offer = sides.bob.serve("b", {"t": packed(table, 2)}, bounds, **fields)
        assert unlimited or offer.leak_bound_bits_per_job == most
        job = ask(sides.alice, ALLOWED, rows, table, security=security)
        assert (is_plain(job), job.security) == (most == answers, security)
    sides.bob.json("offers", "delete", offer.offer_id)


def test_an_offer_for_one_key_keeps_its_bound_of_one_bit(sides):
    fields = {"duet": {"text": ALLOWED.replace("u16[n]", "u16").encode()}, "security": "malicious"}
    for bounds, plain in (({"unlimited": True}, True), ({"max_jobs": 9}, False)):
        offer = sides.bob.serve("b", {"t": packed(range(5000), 2)}, bounds, **fields)
        job = sides.alice.run("a", {"k": 7}, **fields)
        assert (is_plain(job), job.outputs["found"].text) == (plain, "true")
    assert offer.leak_bound_bits_per_job == 1
    assert "the extra keys that the program allows" in sides.bob.cli("offers", "show", offer.offer_id).stdout
