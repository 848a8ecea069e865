"""The bounds that an offer needs, the protocol that it picks, and what a caller could learn."""

import json
import signal

import pytest

import duet_client
from clients import client_of, program
from daemons import COSTLIER_WAYS, EXAMPLES, duet, example_circuit, failure, new_id, numbers, packed
from pairs import Pair
from stored_states import install_state
from stubs import pb

# The caller has far more input bits, so it would garble in a job that both sides submit.
GUESSES = "input a.secret: u64; input b.guess: u64[n]; output above = b.guess > a.secret to b"
BOUNDS = {"max_jobs": 50, "max_lengths": {"n": 100}}


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


def source(text):
    return {"text": f"parties a, b; {text}".encode()}


def serve(side, text=GUESSES, bounds=BOUNDS, inputs=None, **fields):
    return side.serve("a", {"secret": 5} if inputs is None else inputs, bounds, duet=source(text), **fields)


def ask(side, rows=100, **fields):
    job = side.run("b", {"guess": packed(range(rows), 8)}, duet=source(GUESSES), **fields)
    assert numbers(job.outputs["above"]) == [int(guess > 5) for guess in range(rows)]
    return job


def test_every_way_of_making_an_offer_needs_its_bounds(fresh, tmp_path):
    alice, bob = fresh.without_refills().start()
    (tmp_path / "p.duet").write_bytes(source(GUESSES)["text"])
    command = "serve", tmp_path / "p.duet", "--peer=bob", "--as=a", "--input=secret=5"
    for bounds, options, missing in (
        ({}, [], [True, True]),
        ({"max_lengths": {"n": 1}}, ["--max-length=n=1"], [True, False]),
        ({"max_jobs": 1}, ["--max-jobs=1"], [False, True]),
    ):
        _, code, message = failure(serve, alice, bounds=bounds)
        assert (code, ["no quota" in message, "length n" in message]) == ("BAD_INPUT", missing)
        printed = alice.cli(*command, *options)
        assert (printed.returncode, message in printed.stderr) == (2, True)
        with client_of(alice) as client, pytest.raises(duet_client.BadInputError, match="--unlimited"):
            client.serve(program(GUESSES), {"secret": 5}, peer="bob", party="a", **bounds)
    assert not alice.list_offers()

    offer = alice.json(*command, "--unlimited")
    assert (offer["unlimited"], offer["leak_bound_bits"], offer["protocol"]) == (True, None, "yao")
    alice.stop(signal.SIGKILL)
    alice.start()
    ask(bob, 1000)
    with client_of(alice) as client:
        with pytest.raises(duet_client.BadInputError, match="True or False"):
            client.serve(program(GUESSES), {"secret": 5}, peer="bob", party="a", unlimited="no")
        offer = client.serve(program(GUESSES), {"secret": 5}, peer="bob", party="a", max_jobs=1, unlimited=True)
    assert offer.leak_description.startswith("All of the offer's inputs")
    assert "quota" in failure(ask, bob)[2]


def test_only_the_lengths_that_the_caller_chooses_need_bounds(sides):
    quota, adder = {"max_jobs": 3}, example_circuit("add", 8)
    shared = "input a.x: u8[n]; input b.y: u8[n]; input b.z: u8[4]; output r = a.x + b.y + sum(b.z) to b"
    assert serve(sides.alice, shared, quota, {"x": packed([1, 2], 1)}).leak_bound_bits == 3 * (16 + 2)
    assert serve(sides.alice, bounds=quota, max_rows=7).leak_bound_bits == 3 * 7
    free = "input a.secret: u8; input public.list: u8[m]; output r = public.list > a.secret to b"
    assert "length m" in failure(serve, sides.alice, free, quota | {"free_inputs": ["list"]})[2]
    assert "length n" in failure(sides.alice.serve, 0, {"in0": 1}, quota, bristol=adder)[2]
    assert sides.alice.serve(0, {"in0": packed([1, 2], 1)}, quota, bristol=adder).leak_bound_bits_per_job == 16
    assert sides.alice.serve(0, {"in0": 1}, quota | {"max_lengths": {"n": 0}}, bristol=adder).leak_bound_bits == 3 * 8


def test_a_free_input_may_steer_the_program_but_not_size_the_callers_outputs(sides):
    alice, bob = sides
    ports = "input a.x: u8[n]; input public.k: u32; "
    bounds, inputs = {"max_jobs": 2, "free_inputs": ["k"]}, {"x": packed(range(200), 1)}
    sized = ports + "output r = a.x[0:public.k] to b"
    message = failure(serve, alice, sized, bounds, inputs)[2]
    assert ("sets the size" in message, "public.k" in message) == (True, True)
    assert not serve(alice, sized, bounds | {"unlimited": True}, inputs).HasField("leak_bound_bits")
    assert numbers(bob.run("b", {"k": 3}, duet=source(sized)).outputs["r"]) == [0, 1, 2]

    for output, k, bits, answer in (
        ("a.x[public.k - 1000]", 1007, 8 + 2, 7),
        ("fill(2, a.x[public.k])", 9, 16, [9, 9]),
    ):
        steered = f"{ports}output r = {output} to b"
        assert serve(alice, steered, bounds, inputs).leak_bound_bits_per_job == bits
        assert numbers(bob.run("b", {"k": k}, duet=source(steered)).outputs["r"]) == answer


def test_no_job_gives_more_bits_than_the_offer_states(sides):
    alice, bob = sides
    text = "input a.x: u8[n]; input public.k: u32; output r = a.x[0:1 + public.k / 1000] to b"
    offer = serve(alice, text, {"max_jobs": 9, "free_inputs": ["k"]}, {"x": packed(range(200), 1)})
    assert offer.leak_bound_bits_per_job == 8 + 2
    assert numbers(bob.run("b", {"k": 999}, duet=source(text)).outputs["r"]) == [0]
    job_id = new_id()
    assert failure(bob.run, "b", {"k": 199_000}, job_id, duet=source(text))[1] == "REFUSED"
    assert "1600 bits of output, and the offer's bounds allow 10" in alice.ended(job_id).error.message


@pytest.mark.parametrize(
    ("body", "bits"),
    [
        ('require n < 9, "too many"; output r = b.y > a.x[0] to b', 100),
        ("output r = a.x[0:n] to b", 8 * 30),
        ("output r = a.x[n:m] to b", 8 * 30),
        ("output r = b.y + a.x[0] to shares; output own = a.x to a", 8 * 100 + 2),
    ],
)
def test_the_bound_is_that_of_the_largest_outputs(sides, body, bits):
    offer = serve(sides.alice, f"input a.x: u8[m]; input b.y: u8[n]; {body}", inputs={"x": packed(range(30), 1)})
    assert (offer.leak_bound_bits_per_job, offer.leak_bound_bits) == (bits, 50 * bits)


def test_the_bound_counts_a_mark_that_only_some_jobs_can_have(sides):
    alice, bob = sides
    text = "input a.x: u8[m]; input public.k: u32; output r = fill(2, a.x[public.k]) * (public.k / 100) as u8 to b"
    offer = serve(alice, text, {"max_jobs": 9, "free_inputs": ["k"]}, {"x": packed(range(201), 1)})
    assert offer.leak_bound_bits_per_job == 16 + 2
    assert numbers(bob.run("b", {"k": 100}, duet=source(text)).outputs["r"]) == [100, 100]
    assert failure(bob.run, "b", {"k": 200}, duet=source(text))[1] == "OVERFLOW"


def test_the_offer_garbles_on_either_side_whoever_brings_more_bits(sides):
    for owner, caller in (sides, reversed(list(sides))):
        for protocol in ("", "yao"):
            assert serve(owner, protocol=protocol).protocol == "yao"
            for fields in ({}, {"protocol": "yao"}, COSTLIER_WAYS["grr3"]):
                job = ask(caller, **fields)
                assert job.protocol == "yao"
                assert job.stats.bytes_received > 32 * job.stats.and_gates > job.stats.bytes_sent
        owner.offers.DeleteOffer(pb.DeleteOfferRequest(name=serve(owner).name))


def test_the_caller_does_not_pick_the_protocol(sides):
    alice, bob = sides
    before = serve(alice).total_jobs
    for fields in ({"protocol": "gmw"}, {"protocol": "additive"}, {"protocol": "spdz"}, COSTLIER_WAYS["covert"]):
        _, code, message = failure(ask, bob, **fields)
        assert (code, "the offer picks the protocol" in message) == ("REFUSED", True)
    assert serve(alice).total_jobs == before
    assert [ask(bob, 7, security=level).security for level in ("covert", "malicious")] == ["malicious"] * 2
    serve(alice, protocol="gmw")
    assert ask(bob).protocol == "gmw"
    assert "gmw is only semi-honest" in failure(ask, bob, security="malicious")[2]


def test_past_64_megabytes_the_offer_takes_the_fastest_protocol(sides):
    alice, bob = sides
    # A row takes 64 labels of 16 bytes and 64 gates of 32, and a little for its OTs.
    assert serve(alice, bounds=BOUNDS | {"max_lengths": {"n": 19_000}}).protocol == "yao"
    offer = serve(alice, bounds=BOUNDS | {"max_lengths": {"n": 21_000}})
    assert (offer.protocol != "yao", "choose which bits" in offer.leak_description) == (True, True)
    assert ask(bob, 7).protocol == offer.protocol
    assert serve(alice, bounds=BOUNDS | {"max_lengths": {"n": 21_000}}, protocol="yao").protocol == "yao"


def test_the_commands_say_what_a_caller_could_learn_only_on_checked_ots(fresh):
    alice = fresh.without_refills().start().alice
    command = "serve", EXAMPLES / "blind_aes.duet", "--peer=bob", "--as=server", "--input=key=1"
    command += "--max-length=n=3", "--max-jobs=10/day"
    offer = alice.json(*command)
    assert (offer["leak_bound_bits"], offer["leak_bound_bits_per_job"]) == (3840, 384)
    for printed in (alice.cli(*command), alice.cli("offers", "show", offer["offer"])):
        assert "At most 3840 bits in any 1d, and 384 in one job. This side garbles" in printed.stdout
    alice.reload(peers__bob__checked_ot=False)
    offer = alice.json("offers", "show", offer["offer"])
    assert (offer["leak_bound_bits"], offer["leak_bound_bits_per_job"]) == (None, None)
    words = alice.cli(*command).stdout
    assert ("At most" in words, "checked_ot" in words) == (False, True)
    assert alice.json(*command, "--security=malicious")["leak_bound_bits"] == 3840


def test_inspect_states_the_leak_bound(tmp_path):
    def bound(path, *options):
        return json.loads(duet("inspect", path, "--json", *options).stdout)["leak_bound_bits"]

    path = tmp_path / "p.duet"
    outputs = "output r = b.y > a.x to b; output s = a.x to a, b; output t = sum(b.y) as u20 to shares"
    path.write_bytes(source(f"input a.x: u7; input b.y: u7[n]; {outputs}")["text"])
    assert bound(path, "--length=n=300") == {"a": 29, "b": 329}
    assert "b learns at most 1,029 bits about a's inputs" in duet("inspect", path).stdout
    path.write_bytes(source("input a.x: u7; input public.k: u8; output r = fill(public.k, a.x) to b")["text"])
    assert (bound(path), bound(path, "--input=k=3")) == ({"a": 0, "b": None}, {"a": 0, "b": 21})
    (tmp_path / "add.txt").write_bytes(example_circuit("add", 8))
    assert bound(tmp_path / "add.txt", "--reveal-to=1", "--length=n=5") == {"0": 0, "1": 40}


def test_a_stored_offer_without_bounds_is_kept_and_answers_nothing(fresh):
    alice, bob = fresh.without_refills()
    install_state(alice, "format-4-unbounded-offers.json")
    fresh.start()
    for _ in range(2):
        circuit, guesses = sorted(alice.list_offers(), key=lambda offer: offer.party)
        assert ("no quota" in circuit.problem, "length n" in guesses.problem, guesses.total_jobs) == (True, True, 1)
        assert "the offer lacks bounds" in failure(ask, bob)[2]
        assert "lacks bounds" in failure(bob.run, 1, {"in1": 1}, bristol=example_circuit("add", 8))[2]
        alice.stop()
        alice.start()
    offer = serve(alice)
    assert (offer.problem, offer.total_jobs, ask(bob).protocol) == ("", 1, "yao")
