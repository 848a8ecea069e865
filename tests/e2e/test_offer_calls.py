"""A call that only an offer can answer does not wait for what will not come."""

import time

import pytest

from clients import client_of, program
from daemons import failure, new_id
from duet_client import LinkLostError, RefusedError
from stubs import pb

SUM = program("input a.x: u8\ninput b.y: u8\noutput s = a.x ^ b.y to a")


def call(pair, party="a", **options):
    with client_of(pair.alice) as alice:
        return alice.run(SUM, {"x" if party == "a" else "y": 1}, peer="bob", party=party, **options)


def test_each_way_to_call_fails_at_once_without_an_offer(fresh, tmp_path):
    fresh.without_refills().start()
    (tmp_path / "p.duet").write_text(SUM.text)
    run = ("run", tmp_path / "p.duet", "--peer=bob", "--as=a", "--input=x=1")
    start = time.monotonic()
    for options in ({}, {"job": new_id(), "needs_offer": True}):
        with pytest.raises(RefusedError, match="has no offer of the program"):
            call(fresh, **options)
    for options in ((), ("--job=one", "--needs-offer")):
        assert "has no offer of the program" in fresh.alice.cli(*run, *options).stderr
    request = pb.RunJobRequest(spec=fresh.alice.spec("", "a", {"x": 1}, duet={"text": SUM.text.encode()}))
    assert "has no offer of the program" in str(failure(fresh.alice.jobs.RunJob, request))
    assert time.monotonic() - start < 20

    with client_of(fresh.bob) as bob:
        bob.serve(SUM, {"y": 2}, peer="alice", party="b", max_jobs=5)
    assert fresh.alice.cli(*run).stdout == "s = 3\n"
    with pytest.raises(RefusedError, match="plays the same party"):
        call(fresh, "b")


def test_a_job_with_an_id_still_waits_for_an_offer(fresh):
    fresh.without_refills().start()
    with client_of(fresh.alice) as alice, client_of(fresh.bob) as bob:
        waiting = alice.submit(SUM, {"x": 1}, peer="bob", party="a", job="early")
        bob.serve(SUM, {"y": 2}, peer="alice", party="b", max_jobs=5)
        assert alice.wait(waiting)["s"] == 3


def test_a_call_fails_within_seconds_when_the_link_is_down(fresh):
    fresh.alice.start()
    start = time.monotonic()
    with pytest.raises(LinkLostError, match="the link to bob is down"):
        call(fresh)
    assert 2 < time.monotonic() - start < 10
