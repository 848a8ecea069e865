"""Jobs share the lanes and the memory: none starves, and the daemon stays within its limit."""

import json
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from clients import client_of, program, run_both
from daemons import SANITIZED, duet, eventually, new_id
from duet_client import DuetError
from relay import Relay
from stubs import pb

MIB = 1 << 20
JOIN = program("input a.key: u64[n]\ninput b.key: u64[m]\noutput common = count(lookup(a.key, b.key)) to a, b")


def keys_of(rows):
    """A third of them are common."""
    return {"key": np.arange(rows)}, {"key": 3 * np.arange(rows)}


def remainder(bits):
    return program(f"input a.x: u{bits}\ninput b.y: u{bits}\noutput r = wrap(a.x % b.y) to a, b")


def test_a_small_join_overtakes_large_ones_on_a_slow_link_and_a_queued_job_says_what_it_waits_for(fresh):
    with Relay(fresh.bob.link_address(), round_trip=0.02, bits_per_second=20e6) as relay:
        fresh.without_refills().alice.configure_peer(address=relay.address)
        with client_of(fresh.start().alice) as alice, client_of(fresh.bob) as bob:
            ours, theirs = keys_of(600_000)
            for job in "0123":
                alice.submit(JOIN, ours, peer="bob", party="a", job=job)
                assert alice.get_job(job).message.waiting_for == "the peer to submit it"
                bob.submit(JOIN, theirs, peer="alice", party="b", job=job)
                state = "QUEUED" if job == "3" else "RUNNING"
                eventually(lambda job=job, state=state: {alice.get_job(job).state, bob.get_job(job).state} == {state})
            for rows in (300, 9000):
                assert run_both(fresh, JOIN, *keys_of(rows), timeout=5)[0]["common"] == rows // 3
            assert [alice.get_job(job).state for job in "0123"] == ["RUNNING"] * 3 + ["QUEUED"]
            for side in fresh:
                assert "waits for  a free lane" in side.cli("jobs", "show", "3").stdout
            for job in "3210":
                alice.cancel(job)
                fresh.bob.ended(job)


def test_refills_rest_beside_a_long_job_and_go_on_when_it_ends(fresh):
    job_id = fresh.without_refills().start().start_endless("yao")
    fresh.alice.reload(peers__bob__pools={"ring8-triples": {"high": 8000}})
    time.sleep(1)
    assert fresh.alice.levels()["ring8-triples"] == 0
    fresh.alice.jobs.CancelJob(pb.CancelJobRequest(name=fresh.alice.job_name(job_id)))
    eventually(lambda: fresh.alice.levels()["ring8-triples"] == 8000, seconds=6)


def test_inspect_gives_the_memory_that_the_daemon_asks_for(fresh, tmp_path):
    for source, inputs in ((remainder(256), ({"x": 9}, {"y": 4})), (JOIN, keys_of(100_000))):
        (file := tmp_path / "p.duet").write_text(source.text)
        lengths = ["--length=n=100000", "--length=m=100000"] if source is JOIN else []
        memory = json.loads(duet("inspect", "--json", file, *lengths).stdout)["memory"]
        for limit in (memory - 1, memory):
            for side in fresh.without_refills():
                side.stop()
                side.configure(limits__memory=f"{limit}B")
            if limit == memory:
                run_both(fresh.start(), source, *inputs)
                continue
            with pytest.raises(DuetError, match=r"limits\.memory is|RESOURCE_EXHAUSTED"):
                run_both(fresh.start(), source, *inputs)


def test_inspect_warns_of_a_job_that_passes_the_default_limit(tmp_path):
    (file := tmp_path / "p.duet").write_text(JOIN.text)
    for rows, warns in ((1000, False), (4_000_000, True)):
        said = duet("inspect", file, "--security=malicious", f"--length=n={rows}", f"--length=m={rows}")
        assert (said.returncode, "must raise limits.memory" in said.stderr) == (0, warns)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer takes memory of its own")
def test_under_mixed_load_each_daemon_stays_within_the_manuals_formula(fresh):
    limit, lanes, inputs = 256 * MIB, 4, 32 * MIB
    most = limit + inputs + 100 * MIB + (lanes + 2) * 16 * MIB
    for side in fresh:
        side.configure(limits__memory=f"{limit}B", limits__waiting_inputs=f"{inputs}B", link__lanes=lanes)
        side.configure_peer(pools={"authenticated-triples": {"low": "1M", "high": "2M"}})
    fresh.start()
    for side in fresh:
        # Stacks count against this cap in full, though they are hardly touched.
        resource.prlimit(side.process.pid, resource.RLIMIT_DATA, (most + 1024 * MIB,) * 2)

    def outcome(source, alices, bobs, **options):
        try:
            return next(iter(run_both(fresh, source, alices, bobs, job=new_id(), **options)[0].outputs.values()))
        except DuetError as error:
            return "refused" if "RESOURCE_EXHAUSTED" in f"{error.code} {error}" else error

    pair_of = {"x": 10**20 + 7}, {"y": 10**10}
    jobs = [(remainder(bits), *pair_of, {}, "refused") for bits in (2048, 2047)]
    jobs += [(remainder(bits), *pair_of, {}, 7) for bits in (400, 401, 402, 403)]
    jobs += [(JOIN, *keys_of(300_000), {}, 100_000)] * 3 + [(JOIN, *keys_of(300), {}, 100)] * 6
    jobs += [(remainder(128), *pair_of, {"security": "malicious"}, 7)] * 2
    with ThreadPoolExecutor(len(jobs)) as pool:
        outcomes = pool.map(lambda job: outcome(*job[:3], **job[3]), jobs)
        assert list(outcomes) == [job[4] for job in jobs]
    fresh.await_pools()
    peaks = [side.memory("VmHWM") for side in fresh]
    print([peak // MIB for peak in peaks], "MiB of", most // MIB)
    assert max(peaks) < most
