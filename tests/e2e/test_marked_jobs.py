"""A marked output fails the job for those who would have learned it. To anyone else the job has succeeded."""

import contextlib
import signal
import sqlite3

import grpc
import pytest

from daemons import eventually, failure, fields_of, new_id, numbers, packed
from pairs import Pair
from stubs import pb

PROGRAM = b"""parties learner, other
input learner.x: u8[n]; input other.y: u8[n]
output total = learner.x + other.y to learner
output below = learner.x < other.y to other"""
SOURCE = {"duet": {"text": PROGRAM}}
FITS, OVERFLOWS = 150, 200
THEIRS = {"y": packed([100, 9], 1)}
WAYS = ["yao", "gmw", "additive", "covert", "authenticated", "tinyot", "spdz"]


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


def own_inputs(x):
    return {"x": packed([x, 1], 1)}


def run(learner, other, x, **fields):
    job_id = new_id()
    learner.submit(job_id, "learner", own_inputs(x), **SOURCE, **fields)
    other.submit(job_id, "other", THEIRS, **SOURCE, **fields)
    return learner.ended(job_id), other.ended(job_id)


def state_at_peer(side, job):
    return side.jobs.GetJobAtPeer(pb.GetJobAtPeerRequest(name=side.job_name(job.job_id))).state


def delete(side, job):
    side.jobs.DeleteJob(pb.DeleteJobRequest(name=side.job_name(job.job_id)))


def seen_by(other, job):
    """All that the other party is shown of a job, without its id and its times."""
    stats = job.stats.and_gates, job.stats.bytes_sent, job.stats.bytes_received, job.stats.rounds
    outputs = {name: numbers(value) for name, value in job.outputs.items()}
    return job.state, outputs, state_at_peer(other, job), stats


def check_looks_alike(other, run_with):
    """Returns the learner's job whose output was marked."""
    run_with(FITS)  # The first job under a protocol makes its keys.
    (fits, plain), (overflows, marked) = run_with(FITS), run_with(OVERFLOWS)
    assert (numbers(fits.outputs["total"]), overflows.error.code) == ([250, 10], "OVERFLOW")
    assert seen_by(other, marked) == seen_by(other, plain)
    assert seen_by(other, marked)[:3] == (pb.Job.SUCCEEDED, {"below": [0, 1]}, pb.Job.SUCCEEDED)

    def bytes_received(x):
        before = other.counter("link_received_bytes")
        state_at_peer(other, run_with(x)[1])  # The answer follows any other message about the job.
        return other.counter("link_received_bytes") - before

    # On all connections together. Now and then a heartbeat falls within one of the two jobs.
    eventually(lambda: bytes_received(OVERFLOWS) == bytes_received(FITS), 20)
    return overflows


@pytest.mark.parametrize("way", WAYS)
def test_the_other_party_sees_what_it_would_of_a_success(sides, way):
    for learner, other in (sides, reversed(list(sides))):
        check_looks_alike(other, lambda x, both=(learner, other): run(*both, x, **fields_of(way)))


@pytest.mark.parametrize("way", ["yao", "covert", "authenticated"])
def test_an_offers_caller_sees_what_it_would_of_a_success(sides, way):
    learner, other = sides
    fields = SOURCE | fields_of(way)
    calls = []

    def call(x):
        learner.serve("learner", own_inputs(x), {"max_jobs": 10_000}, **fields)
        calls.append(other.run("other", THEIRS, **fields))
        return learner.ended(calls[-1].job_id), calls[-1]

    check_looks_alike(other, call)
    (offer,) = learner.list_offers()
    assert (offer.problem, offer.used_jobs) == ("", len(calls))
    learner.offers.DeleteOffer(pb.DeleteOfferRequest(name=offer.name))


def test_the_answer_stays_after_a_restart_a_deletion_and_expiry(fresh):
    learner, other = fresh.without_refills()
    learner.configure(limits__job_retention="3s")
    fresh.start()
    deleted = run(learner, other, OVERFLOWS)[0]
    delete(learner, deleted)
    expires, resubmitted = (run(learner, other, OVERFLOWS)[0] for _ in range(2))
    delete(other, resubmitted)
    learner.stop(signal.SIGKILL)
    learner.start()
    fresh.await_link()
    assert [state_at_peer(other, job) for job in (deleted, expires)] == [pb.Job.SUCCEEDED] * 2
    eventually(lambda: not learner.jobs.ListJobs(pb.ListJobsRequest()).jobs)
    assert state_at_peer(other, expires) == pb.Job.SUCCEEDED

    # A partner that has forgotten the id hears that it is spent, and in which state.
    other.stop()
    with contextlib.closing(sqlite3.connect(other.folder / "state/duet.db")) as database, database:
        database.execute("DELETE FROM spent_ids")
    other.start()
    assert "which is SUCCEEDED there" in failure(other.run, "other", THEIRS, resubmitted.job_id, **SOURCE)[2]


def test_the_learners_own_records_tell_the_truth(fresh):
    learner, other = fresh.without_refills().start()
    fits, job = (run(learner, other, x)[0] for x in (FITS, OVERFLOWS))
    assert (job.state, job.progress, job.error.peer_may_have_output, job.outputs) == (pb.Job.FAILED, 1, True, {})
    assert job.error.message.startswith("the output 'total' comes from arithmetic")
    again = failure(learner.run, "learner", own_inputs(OVERFLOWS), job.job_id, **SOURCE)
    assert (*again[:2], again[2].startswith(job.error.message)) == (grpc.StatusCode.OUT_OF_RANGE, "OVERFLOW", True)
    assert "has no outputs" in failure(list, learner.jobs.ReadOutputs(pb.ReadOutputsRequest(name=job.name)))[2]
    (record,) = learner.records(job_id=job.job_id)
    assert (record.outcome, record.own_outputs, record.peer_outputs) == ("OVERFLOW", "", "below")
    assert "the peer was not told" in record.detail
    assert learner.counter("job_errors", code="OVERFLOW") == 1
    assert learner.counter("and_gates") == 2 * fits.stats.and_gates
    learner.await_log("ended with OVERFLOW")
    assert "info" in next(line for line in learner.log().splitlines() if "ended with OVERFLOW" in line)
    assert "OVERFLOW" not in other.log()

    # The state is final only once as much has been written as for a success.
    with contextlib.closing(sqlite3.connect(f"file:{learner.folder}/state/duet.db?mode=ro", uri=True)) as database:
        first, second = database.execute("SELECT length(sealed) FROM results")
    assert first == second


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("output r = a.x[0] / (b.y[0] - 7) to a, b", "DIVISION_BY_ZERO"),
        ("let found, r = lookup(7, concat(a.x, b.y), iota(2)); output r to a, b", "REPEATED_KEY"),
    ],
)
def test_two_learners_each_fail_with_the_code_and_say_nothing_to_each_other(sides, body, code):
    job_id, source = new_id(), {"text": f"parties a, b; input a.x: u8[1]; input b.y: u8[1]; {body}".encode()}
    for side, party, name in zip(sides, "ab", "xy", strict=True):
        side.submit(job_id, party, {name: packed([7], 1)}, duet=source)
    jobs = [side.ended(job_id) for side in sides]
    assert [job.error.code for job in jobs] == [code] * 2
    assert [state_at_peer(side, jobs[0]) for side in sides] == [pb.Job.SUCCEEDED] * 2
