"""A daemon refuses a lookup table of its own that repeats a key with different values."""

import pytest

from daemons import failure, new_id, numbers, packed
from pairs import Pair

PORTS = "parties a, b; input a.key: u8[n]; input a.value: u8[n]; input b.wanted: u8[m]\n"
LOOKUP = "let found, r = lookup(b.wanted, a.key, a.value); output r to b\n"
EARLY = {"duet": {"text": (PORTS + LOOKUP).encode()}}
# No guess of the peer's length has that row.
LATE = {"duet": {"text": (PORTS + LOOKUP + "output last = b.wanted[4] to b").encode()}}
REPEATS = {"key": packed([1, 2, 1], 1), "value": packed([10, 20, 30], 1)}
SOUND = REPEATS | {"value": packed([10, 20, 10], 1)}
WANTED, ANSWER = {"wanted": packed([2, 1, 3, 3, 3], 1)}, [20, 10, 0, 0, 0]
BOUNDS = {"max_jobs": 9, "max_lengths": {"m": 5}}


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


def check_says_nothing_of_the_table(refusal):
    _, code, message = refusal
    assert code == "REFUSED"
    assert not any(word in message for word in ("key", "table", "1 and 3", "BAD_INPUT"))


def test_a_job_is_refused_before_the_peer_hears_of_it_and_its_id_stays_free(sides):
    alice, bob = sides
    job_id = new_id()
    bob.submit(job_id, "b", WANTED, **EARLY)
    _, code, message = failure(alice.submit, job_id, "a", REPEATS, **EARLY)
    assert (code, "rows 1 and 3" in message, "a.key" in message) == ("BAD_INPUT", True, True)
    assert failure(alice.job, job_id)[1] == "NOT_FOUND"
    alice.run("a", SOUND, job_id, **EARLY)
    assert numbers(bob.ended(job_id).outputs["r"]) == ANSWER


def test_a_check_that_needs_the_peers_length_comes_before_the_job_starts(sides):
    alice, bob = sides
    job_id = new_id()
    alice.submit(job_id, "a", REPEATS, **LATE)
    check_says_nothing_of_the_table(failure(bob.run, "b", WANTED, job_id, **LATE))
    job = alice.ended(job_id)
    assert (job.error.code, "rows 1 and 3" in job.error.message) == ("BAD_INPUT", True)
    assert not job.HasField("start_time")
    assert numbers(sides.run(SOUND, WANTED, job_id=job_id, parties="ab", **LATE)[1].outputs["r"]) == ANSWER


def test_an_offer_is_refused_when_it_is_made_and_the_old_one_stands(fresh):
    alice, bob = fresh.without_refills().start()
    alice.serve("a", SOUND, BOUNDS, **EARLY)
    assert "rows 1 and 3" in failure(alice.serve, "a", REPEATS, BOUNDS, **EARLY)[2]
    assert numbers(bob.run("b", WANTED, **EARLY).outputs["r"]) == ANSWER


def test_an_offer_that_fails_its_late_check_stops_and_says_why(fresh):
    alice, bob = fresh.without_refills().start()
    alice.serve("a", REPEATS, BOUNDS, **LATE)
    alice.stop()
    alice.start()
    for _ in range(3):
        check_says_nothing_of_the_table(failure(bob.run, "b", WANTED, **LATE))
    (offer,) = alice.list_offers()
    assert (offer.used_jobs, "rows 1 and 3" in offer.problem, "make the offer again" in offer.problem) == (
        1,
        True,
        True,
    )
    assert alice.serve("a", SOUND, BOUNDS, **LATE).problem == ""
    assert numbers(bob.run("b", WANTED, **LATE).outputs["r"]) == ANSWER


def test_a_caller_cannot_steer_a_refusal_with_a_free_input(fresh):
    alice, bob = fresh.without_refills().start()
    text = PORTS + "input public.k: u32; let found, r = lookup(b.wanted, a.key[0:public.k], a.value[0:public.k])\n"
    text += "output r to a; let known, place = lookup(b.wanted, a.value, iota(n)); output known to b"
    source = {"duet": {"text": text.encode()}}
    alice.serve("a", REPEATS, BOUNDS | {"free_inputs": ["k"]}, **source)
    answers = [alice.ended(bob.run("b", WANTED | {"k": k}, **source).job_id) for k in (3, 2)]
    assert (answers[0].error.code, numbers(answers[1].outputs["r"])) == ("REPEATED_KEY", ANSWER)


def test_the_check_keeps_to_the_memory_limit_and_calls_do_not_repeat_it(fresh):
    alice, bob = fresh.without_refills().start()
    # The table is in no output, so only its check takes memory.
    text = (
        "parties a, b; input a.key: u32[n]; input b.y: u8; let found, r = lookup(1, a.key, a.key); output s = b.y to b"
    )
    source, table = {"duet": {"text": text.encode()}}, {"key": packed(range(500_000), 4)}
    alice.serve("a", table, {"max_jobs": 9}, **source)
    alice.stop()
    alice.configure(limits__memory="16MiB")
    alice.start()
    assert numbers(bob.run("b", {"y": 4}, **source).outputs["s"]) == 4
    _, code, message = failure(alice.submit, new_id(), "a", table, **source)
    assert (code, "lookup table" in message, "limits.memory" in message) == ("RESOURCE_EXHAUSTED", True, True)
