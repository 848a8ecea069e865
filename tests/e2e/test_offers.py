"""Standing offers, and the list of approved programs."""

import contextlib
import json
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from blind_aes import BLIND_AES, call_blind_aes
from daemons import (
    COSTLIER_WAYS,
    PROTOCOLS,
    SANITIZED,
    eventually,
    example_circuit,
    failure,
    fields_of,
    new_id,
    numbers,
    packed,
)
from stubs import pb

KEY = 0x2B7E151628AED2A6ABF7158809CF4F3C
LOOKUP = """parties owner, asker
input owner.secret: u16; input asker.guess: u16[n]; input public.margin: u16; input public.scale: u16
output above = asker.guess * public.scale > owner.secret + public.margin to asker
output asked = sum(asker.guess) to owner"""
SOURCE = {"text": LOOKUP.encode()}
BOUNDS = {"free_inputs": ["scale"], "max_jobs": 1000, "max_lengths": {"n": 10}}
UNLIMITED = {"unlimited": True}


def serve(side, secret=100, fields=None, **bounds):
    inputs = {"secret": secret, "margin": 10}
    return side.serve("owner", inputs, BOUNDS | bounds, duet=SOURCE, **fields or {})


def ask(side, guesses=(110, 111), margin=10, scale=1, **fields):
    inputs = {"guess": packed(guesses, 2), "margin": margin, "scale": scale}
    return numbers(side.run("asker", inputs, duet=SOURCE, **fields).outputs["above"])


def refusal(side, **changes):
    status, code, message = failure(ask, side, **changes)
    assert (status, code) == (grpc.StatusCode.FAILED_PRECONDITION, "REFUSED")
    return message


@pytest.fixture
def idle(fresh):
    return fresh.without_refills().start()


def test_ten_thousand_calls_32_at_a_time_are_all_right(idle):
    calls = 300 if SANITIZED else 10_000
    key_file = idle.bob.folder / "key.json"
    key_file.write_text(json.dumps({"key": hex(KEY)}))
    bounds = "--max-length", "n=1", "--max-jobs", f"{calls}/day"
    idle.bob.json("serve", BLIND_AES, "--peer", "alice", "--as", "server", "--inputs", key_file, *bounds)
    call_blind_aes(idle.alice, KEY, calls, 32)
    assert "quota" in failure(call_blind_aes, idle.alice, KEY, 1, 1)[2]
    eventually(lambda: sum(record.outcome == "SUCCEEDED" for record in idle.bob.records(event="job")) == calls)
    assert idle.bob.counter("offer_jobs", outcome="refused") == 1


def test_either_side_answers_under_any_protocol_and_keeps_its_own_outputs(idle):
    for owner, asker in (idle, reversed(list(idle))):
        for way in (*PROTOCOLS, *COSTLIER_WAYS, "spdz"):
            offer, job_id = serve(owner, fields=fields_of(way)), new_id()
            assert ask(asker, (55, 56, 3), scale=2, job_id=job_id, security=offer.security) == [0, 1, 0]
            answer = owner.ended(job_id)
            assert (answer.offer_id, answer.protocol) == (offer.offer_id, fields_of(way)["protocol"])
            assert {name: numbers(value) for name, value in answer.outputs.items()} == {"asked": 114}


def test_a_job_outside_the_offer_is_refused_and_costs_no_quota(idle):
    serve(idle.bob, max_lengths={"n": 2}, max_jobs=1, fields={"security": "covert", "protocol": "cut-and-choose"})
    covert = COSTLIER_WAYS["covert"]
    assert "n is 3, and the offer allows at most 2" in refusal(idle.alice, guesses=(1, 2, 3), **covert)
    assert refusal(idle.alice, margin=11, **covert).endswith("the offer has another value for public.margin")
    assert "needs --security covert" in refusal(idle.alice)
    assert "needs --protocol cut-and-choose" in refusal(idle.alice, protocol="authenticated")
    assert not idle.bob.jobs.ListJobs(pb.ListJobsRequest()).jobs
    assert ask(idle.alice, **covert) == [0, 1]
    assert "quota of 1 jobs is used up" in refusal(idle.alice, **covert)
    eventually(lambda: [record.outcome for record in idle.bob.records(event="refusal")] == ["REFUSED"] * 5)
    assert not any(job.error.peer_may_have_output for job in idle.alice.jobs.ListJobs(pb.ListJobsRequest()).jobs)


def test_an_offer_obeys_a_min_security_that_was_raised_later(idle):
    serve(idle.bob)
    idle.bob.reload(peers__alice__min_security="malicious")
    assert "need --security malicious" in refusal(idle.alice)
    assert ask(idle.alice, security="malicious") == [0, 1]


def test_an_offer_and_its_quota_survive_a_kill_and_count_failed_jobs(idle):
    serve(idle.bob, max_jobs=3, max_lengths={"n": 3_000_000}, quota_period={"seconds": 86_400})
    assert ask(idle.alice) == [0, 1]
    inputs = {"guess": pb.Value(packed={"element_size": 2, "data": bytes(6_000_000)}), "margin": 10, "scale": 7}
    idle.alice.submit("broken", "asker", inputs, duet=SOURCE)
    eventually(lambda: idle.alice.job("broken").progress > 0)
    idle.bob.stop(signal.SIGKILL)
    idle.bob.start()
    assert (idle.bob.job("broken").error.code, idle.bob.list_offers()[0].used_jobs) == ("RESTARTED", 2)
    assert "allows at most" in refusal(idle.alice, guesses=[0] * 3_000_001)
    assert ask(idle.alice, scale=2) == [1, 1]
    idle.bob.stop(signal.SIGKILL)
    idle.bob.start()
    assert "there is room again in" in refusal(idle.alice)


def test_a_covert_job_that_breaks_off_suspends_covert_jobs_and_no_offer_at_another_level(idle):
    serve(idle.bob)
    adding = {"bristol": example_circuit("add", 8)}
    idle.bob.serve(1, {"in1": 2}, UNLIMITED, security="malicious", **adding)
    idle.break_off_a_covert_job()
    assert [idle.bob.counter("cheating_detected"), idle.bob.counter("job_errors", code="BROKEN_OFF")] == [0, 1]
    assert idle.bob.counter("epochs_ended", reason="unfinished-check") == 1

    def run_covert():
        job_id, fields = new_id(), {"bristol": example_circuit("add", 9), **COSTLIER_WAYS["covert"]}
        for party, side in enumerate(idle):
            side.submit(job_id, party, {f"in{party}": 1}, **fields)
        return idle.bob.ended(job_id)

    for _ in range(2):
        assert ask(idle.alice) == [0, 1]
        assert numbers(idle.alice.run(0, {"in0": 1}, security="malicious", **adding).outputs["out0"]) == 3
        error = run_covert().error
        assert (error.code, "duet rekey --peer alice" in error.message) == ("REFUSED", True)
        assert "covert jobs with alice are suspended" in idle.bob.cli("status").stdout
        assert idle.bob.metrics()['duet_covert_jobs_suspended{peer="alice"}'] == 1
        idle.bob.stop(signal.SIGKILL)
        idle.bob.start()
    assert idle.bob.cli("rekey", "--peer=alice").returncode == 0
    idle.bob.stop()
    idle.bob.start()
    assert numbers(run_covert().outputs["out0"]) == 2


def test_a_quota_that_was_used_while_the_clock_ran_ahead_is_locked_for_one_period(idle):
    serve(idle.bob, max_jobs=1, quota_period={"seconds": 3})
    ask(idle.alice)
    idle.bob.stop()
    with contextlib.closing(sqlite3.connect(idle.bob.folder / "state/duet.db")) as database, database:
        assert database.execute("UPDATE offer_uses SET until_ms = until_ms + 365 * 86400000").rowcount == 1
    idle.bob.start()
    assert "there is room again in" in refusal(idle.alice)
    eventually(lambda: idle.bob.list_offers()[0].used_jobs == 0, seconds=10)
    idle.bob.stop()
    idle.bob.start()
    assert ask(idle.alice) == [0, 1]


def test_callers_at_once_get_exactly_the_quota(idle):
    serve(idle.bob, max_jobs=70)

    def outcome(_):
        try:
            return ask(idle.alice)
        except grpc.RpcError as error:
            return dict(error.trailing_metadata())["duet-error-code"]

    with ThreadPoolExecutor(100) as callers:
        outcomes = list(callers.map(outcome, range(200)))
    assert (outcomes.count([0, 1]), outcomes.count("REFUSED")) == (70, 130)


def test_a_quota_makes_room_after_its_period(idle):
    serve(idle.bob, max_jobs=1, quota_period={"seconds": 2})
    start = time.monotonic()
    ask(idle.alice)
    eventually(lambda: idle.bob.list_offers()[0].used_jobs == 0)
    assert time.monotonic() - start > 2
    assert ask(idle.alice) == [0, 1]


def test_an_offer_answers_the_jobs_that_waited_for_it(idle):
    inputs = {"guess": packed([111], 2), "margin": 10, "scale": 1}
    jobs = [idle.alice.submit(f"job-{number}", "asker", inputs, duet=SOURCE) for number in range(200)]
    eventually(lambda: idle.bob.link().awaited_job_ids)
    serve(idle.bob)
    assert all(numbers(idle.alice.ended(job.job_id).outputs["above"]) == [1] for job in jobs)
    assert "has already answered" in failure(idle.bob.submit, "job-0", "asker", inputs, duet=SOURCE)[2]


def test_making_it_again_replaces_the_inputs_and_keeps_the_counts(idle):
    first = serve(idle.bob, max_jobs=2)
    assert ask(idle.alice) == [0, 1]
    assert "is missing" in failure(idle.bob.serve, "owner", {}, duet=SOURCE)[2]
    second = serve(idle.bob, secret=5, max_jobs=2)
    assert (second.name, second.used_jobs, len(idle.bob.list_offers())) == (first.name, 1, 1)
    assert ask(idle.alice) == [1, 1]
    assert "quota" in refusal(idle.alice)
    program = pb.DeleteProgramRequest(name=f"programs/{first.program_digest}")
    assert failure(idle.bob.programs.DeleteProgram, program)[1] == "REFUSED"

    idle.bob.offers.DeleteOffer(pb.DeleteOfferRequest(name=first.name))
    idle.bob.stop(signal.SIGKILL)
    idle.bob.start()
    idle.await_link()
    assert failure(ask, idle.alice, timeout={"nanos": 300_000_000})[1] == "PEER_TIMEOUT"
    assert serve(idle.bob, max_jobs=2).used_jobs == 0


def test_two_offers_do_not_answer_each_other(idle):
    serve(idle.bob)
    idle.alice.serve("asker", {"guess": packed([1], 2), "margin": 10}, BOUNDS, duet=SOURCE)
    assert ask(idle.alice) == [0, 1]
    assert [side.list_offers()[0].total_jobs for side in idle] == [0, 1]


def test_a_circuit_is_offered_with_its_roles(idle, multiply_file):
    common = multiply_file, "--reveal-to", "1"
    offer = idle.bob.json(
        "serve", *common, "--peer=alice", "--as=0", "--input=in0=6", "--max-length=n=2", "--max-jobs=5"
    )
    assert offer["max_lengths"] == {"n": 2}
    run = "run", "--peer=bob", "--as=1"
    assert idle.alice.json(*run, *common, "--job=a", "--input=in1=[7,1]")["outputs"] == {
        "out0": ["0x000000000000002a", "0x0000000000000006"]
    }
    assert "allows at most 2 [REFUSED]" in idle.alice.cli(*run, *common, "--job=b", "--input=in1=[7,1,2]").stderr
    assert "[REFUSED]" in idle.alice.cli(*run, multiply_file, "--job=c", "--input=in1=1").stderr


def test_the_commands_show_an_offer_and_delete_it(idle, tmp_path):
    (tmp_path / "lookup.duet").write_text(LOOKUP)
    command = "serve", tmp_path / "lookup.duet", "--peer=alice", "--as=owner", "--input=secret=100", "--input=margin=10"
    for options, cause in (
        ([], "input public.scale (u16, from both parties) is missing"),
        (["--free=secret"], "--free: input owner.secret is not public"),
        (["--free=scale", "--free=margin"], "is free, and is also given"),
        (["--free=scale", "--max-length=m=5"], "there is no length 'm'; the program has n"),
        (["--free=scale", "--max-jobs=0"], "--max-jobs: it takes a number from 1 up"),
        (["--free=scale", "--max-jobs=5/month"], "second, minute, hour, day, week"),
    ):
        printed = idle.bob.cli(*command, *options)
        assert (printed.returncode, cause in printed.stderr) == (2, True), printed.stderr
    assert idle.bob.cli(*command, "--free=scale", "--max-jobs=10k/day", "--max-length=n=9").stderr == ""
    ask(idle.alice, job_id="first")

    (offer,) = idle.bob.json("offers")["offers"]
    assert (offer["max_jobs"], offer["quota_period"], offer["free_inputs"]) == (10_000, "1d", ["scale"])
    assert "lookup.duet  1 of 10,000 in 1d" in idle.bob.cli("offers").stdout
    assert "length n    at most 9" in idle.bob.cli("offers", "show", offer["offer"]).stdout
    assert idle.bob.json("jobs")["jobs"][0]["offer"] == offer["offer"]
    assert idle.bob.cli("offers", "delete", offer["offer"]).returncode == 0
    assert "NOT_FOUND" in idle.bob.cli("offers", "delete", offer["offer"]).stderr


def test_serving_again_warns_of_less_security_another_period_and_an_older_version(idle, tmp_path):
    program = tmp_path / "p.duet"
    program.write_text("parties a, b; input a.x: u8; input b.y: u8; output r = a.x > b.y to b")
    command = "serve", program, "--peer=alice", "--as=a", "--input=x=1"
    first = idle.bob.json(*command, "--security=malicious", "--max-jobs=5/day")
    warnings = idle.bob.cli(*command, "--max-jobs=5/hour").stderr
    assert ("needed --security malicious" in warnings, "period has changed" in warnings) == (True, True)
    program.write_text(program.read_text().replace(">", "<"))
    assert f"offer {first['offer']}, of another version of p.duet" in idle.bob.cli(*command, "--max-jobs=5").stderr


def test_a_large_table_is_streamed_into_an_offer_within_its_limit(fresh, tmp_path):
    program, table = tmp_path / "p.duet", tmp_path / "table.json"
    program.write_text("parties a, b; input a.x: u64[n]; input b.y: u64; output r = sum(a.x) + b.y to b")
    table.write_text(json.dumps({"x": list(range(400_000))}))
    fresh.bob.configure(limits__offer_inputs="3MB")
    command = "serve", program, "--peer=alice", "--as=a", "--max-jobs=1", "--inputs", table
    assert "limits.offer_inputs" in fresh.without_refills().start().bob.cli(*command).stderr
    fresh.bob.reload(limits__offer_inputs="4MB")
    for _ in range(2):  # Its own earlier inputs do not count against it.
        fresh.bob.json(*command)
    job = fresh.alice.run("b", {"y": 1}, duet={"text": program.read_bytes()})
    assert numbers(job.outputs["r"]) == sum(range(400_000)) + 1


def test_a_damaged_offer_answers_nothing_until_it_is_made_again(idle):
    serve(idle.bob)
    idle.bob.stop()
    with contextlib.closing(sqlite3.connect(idle.bob.folder / "state/duet.db")) as database, database:
        database.execute("UPDATE offer_contents SET sealed_inputs = sealed_terms")
    idle.bob.start()
    assert "damaged" in idle.bob.list_offers()[0].problem
    idle.await_link()
    assert failure(ask, idle.alice, timeout={"nanos": 300_000_000})[1] == "PEER_TIMEOUT"
    assert serve(idle.bob).problem == ""
    assert ask(idle.alice) == [0, 1]


def test_only_approved_programs_run(idle, multiply):
    digest = serve(idle.bob).program_digest
    idle.bob.reload(peers__alice__programs=[digest])
    assert ask(idle.alice) == [0, 1]
    assert "not among peers.alice.programs" in failure(idle.bob.submit, "own", 0, {"in0": 1}, bristol=multiply)[2]
    assert "not among peers.alice.programs" in failure(idle.bob.serve, 0, {"in0": 1}, bristol=multiply)[2]
    assert "not among those approved" in failure(idle.alice.run, 1, {"in1": 1}, bristol=multiply)[2]
    idle.bob.submit("waits", "owner", {"secret": 1, "margin": 1, "scale": 1}, duet=SOURCE)
    idle.bob.reload(peers__alice__programs=[])
    assert idle.bob.ended("waits").error.code == "REFUSED"
    assert "not among those approved" in refusal(idle.alice)
    assert "not among peers.alice.programs" in idle.bob.list_offers()[0].problem
