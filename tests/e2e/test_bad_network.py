"""Running jobs outlive cuts, stalls and a frozen peer, and fail clearly when the link or the peer is gone for good."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from certificates import TcpApi
from clients import client_of, program, run_both
from daemons import duet, eventually, example_circuit, failure, fields_of, new_id, numbers, packed
from duet_client import Client, DuetError, Tls, UnreachableError
from relay import Relay
from stubs import pb

RATE = 100e6  # Of the relay, in bits a second.


@pytest.fixture
def relay(fresh):
    """Alice dials bob through it. Neither has started."""
    with Relay(fresh.bob.link_address(), bits_per_second=RATE) as relay:
        fresh.without_refills().alice.configure_peer(address=relay.address)
        yield relay


class Products:
    """A job of 64-bit products, from when both sides run it."""

    def __init__(self, pair, rows, way="yao"):
        dice = random.Random(rows)
        self.pair, self.id = pair, new_id()
        self.factors = [[dice.getrandbits(64) for _ in range(rows)] for _ in pair]
        for party, side in enumerate(pair):
            inputs = {f"in{party}": packed(self.factors[party], 8)}
            side.submit(self.id, party, inputs, bristol=example_circuit("multiply", 64), **fields_of(way))
        eventually(lambda: all(side.job(self.id).state == pb.Job.RUNNING for side in pair))

    def is_running(self):
        return self.pair.alice.job(self.id).state == pb.Job.RUNNING

    def errors(self):
        return [side.ended(self.id).error for side in self.pair]

    def check(self):
        assert [error.message for error in self.errors()] == ["", ""]
        for side in self.pair:
            products = [x * y % 2**64 for x, y in zip(*self.factors, strict=True)]
            assert numbers(side.job(self.id).outputs["out0"]) == products


def is_shown_down(side):
    return not side.link().up and side.metrics()[f'duet_peer_up{{peer="{side.peer}"}}'] == 0


@pytest.mark.parametrize(("way", "rows"), [("yao", 300), ("covert", 100), ("authenticated", 60)])
def test_a_job_outlives_cut_after_cut(fresh, relay, way, rows):
    job, dice, cuts = Products(fresh.start(), rows, way), random.Random(rows), 0
    while job.is_running():
        relay.cut(dice.choice([relay.connections, dice.sample(relay.connections, len(relay.connections) // 2)]))
        cuts += 1
        time.sleep(0.3)
    job.check()
    assert cuts >= 3
    for side in fresh:
        assert side.counter("link_resumed_connections") > 0
        assert side.metrics()[f'duet_unfinished_checks{{peer="{side.peer}"}}'] == 0
    assert job.id.encode() not in relay.carried


@pytest.mark.parametrize("frozen", ["alice", "bob", "the network"])
def test_a_job_outlives_a_freeze_that_shows_within_seconds(fresh, relay, frozen):
    for side in fresh:
        side.configure(link__peer_timeout="2s", link__stall_timeout="2s")
    job = Products(fresh.start(), 200)
    awake = [side for side in fresh if side.folder.name != frozen]
    relay.flowing.clear() if len(awake) == 2 else getattr(fresh, frozen).process.send_signal(signal.SIGSTOP)
    eventually(lambda: all(map(is_shown_down, awake)), seconds=5)
    assert "down (" in awake[0].cli("status").stdout
    time.sleep(1)
    relay.flowing.set()
    for side in fresh:
        side.process.send_signal(signal.SIGCONT)
    job.check()
    assert "link up again" in awake[0].log()


def test_a_job_fails_once_the_link_has_been_down_for_too_long(fresh, relay):
    for side in fresh:
        side.configure(link__peer_timeout="2s", link__resume_timeout="2s")
    job = Products(fresh.start(), 2000)
    relay.flowing.clear()
    adding = {"bristol": example_circuit("add", 8)}
    assert failure(fresh.alice.run, 0, {"in0": 1}, needs_offer=True, **adding)[1] == "LINK_LOST"
    for error in job.errors():
        assert (error.code, "did not come back within 2s" in error.message) == ("LINK_LOST", True)
    relay.flowing.set()
    fresh.check_works()


@pytest.mark.parametrize("victim", [0, 1])
def test_a_restart_fails_the_job_on_both_sides_at_once(fresh, victim):
    job_id = fresh.start().start_endless()
    dead, alive = list(fresh)[victim], list(fresh)[1 - victim]
    dead.stop(signal.SIGKILL)
    eventually(lambda: is_shown_down(alive), seconds=5)
    dead.start()
    errors = [side.ended(job_id).error for side in (alive, dead)]
    assert [(error.code, error.peer_may_have_output) for error in errors] == [("LINK_LOST", False), ("RESTARTED", True)]
    fresh.check_works()


def test_a_reload_moves_a_running_job_to_a_new_address(fresh, relay):
    job = Products(fresh.start(), 3000)
    fresh.alice.reload(peers__bob__address="{}:{}".format(*fresh.bob.link_address()))
    relay.flowing.clear()
    job.check()
    assert job.pair.alice.job(job.id).stats.seconds < 6


@pytest.mark.parametrize(("seconds", "code"), [(0, "CANCELLED"), (4, "BROKEN_OFF")])
def test_a_garbler_gains_nothing_by_stalling_until_the_evaluator_cancels(fresh, seconds, code):
    job_id = fresh.without_refills().start().start_a_covert_job()
    fresh.alice.process.send_signal(signal.SIGSTOP)
    progress = None
    while progress != (progress := fresh.bob.job(job_id).progress) and seconds:  # It reads what was on its way.
        time.sleep(2)
    time.sleep(seconds)
    fresh.bob.jobs.CancelJob(pb.CancelJobRequest(name=fresh.bob.job_name(job_id)))
    fresh.alice.process.send_signal(signal.SIGCONT)
    assert (fresh.bob.ended(job_id).error.code, bool(fresh.bob.link().suspension)) == (code, code == "BROKEN_OFF")


def test_work_in_the_clear_counts_as_progress(fresh):
    for side in fresh:
        side.configure(link__stall_timeout="2s")
    source = program(
        "input a.x: f64[n]\ninput b.limit: f64\nvar x = a.x\nfor i in 0..3000 { x = sqrt(x * x + a.x) }\n"
        "output above = max(x) > b.limit to a, b"
    )
    job = run_both(fresh.start(), source, {"x": np.ones(800_000)}, {"limit": 54.0})[0]
    assert (job["above"], job.stats.seconds > 3) == (True, True)


def test_repeating_a_failed_job_says_that_this_is_the_old_result(pair, tmp_path):
    (file := tmp_path / "p.duet").write_text("parties a, b\ninput a.x: u8\ninput b.y: u8\noutput r = a.x / b.y to a")
    job_id, advice = new_id(), "this is the old result of job"
    first = pair.bob.spawn("run", file, "--peer=alice", "--as=b", "--input=y=0", f"--job={job_id}")
    run = "run", file, "--peer=bob", "--as=a", "--input=x=1", f"--job={job_id}"
    said = [pair.alice.cli(*run).stderr for _ in range(2)]
    first.communicate()
    assert [("[DIVISION_BY_ZERO]" in text, advice in text) for text in said] == [(True, False), (True, True)]
    with client_of(pair.alice) as alice, pytest.raises(DuetError, match=f"{advice}.*use a new id"):
        alice.run(file, {"x": 1}, peer="bob", party="a", job=job_id)


def test_clients_on_tcp_notice_a_daemon_that_has_gone_silent(fresh, multiply_file):
    api = TcpApi(fresh.alice)
    fresh.start()
    options = api.options("submit")

    def with_python():
        tls = Tls(*(option.split("=")[1] for option in options[2:]))
        with Client(api.address, tls=tls, patience=0.1) as client, pytest.raises(UnreachableError):
            client.wait(client.submit(multiply_file, {"in0": 1}, peer="bob", party=0, job="python"))

    with ThreadPoolExecutor() as pool:
        run = "run", multiply_file, "--peer=bob", "--as=0", "--input=in0=1", "--job=command"
        command, python = pool.submit(duet, *options, *run), pool.submit(with_python)
        eventually(lambda: len(fresh.bob.link().awaited_job_ids) == 2)
        time.sleep(0.5)
        fresh.alice.process.send_signal(signal.SIGSTOP)
        try:
            assert command.result(timeout=40).returncode == 3
            python.result(timeout=60)
        finally:
            fresh.alice.process.send_signal(signal.SIGCONT)


@pytest.mark.soak
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("way", "rows"), [("yao", 32_000), ("authenticated", 12_000)])
def test_a_job_of_minutes_outlives_a_cut_every_ten_seconds_and_a_stall_of_two_minutes(fresh, relay, way, rows):
    job, cuts = Products(fresh.start(), rows, way), 0
    while job.is_running():
        time.sleep(10)
        relay.cut(relay.connections)
        if (cuts := cuts + 1) == 5:
            time.sleep(5)
            relay.flowing.clear()
            time.sleep(120)
            assert all(map(is_shown_down, fresh))
            relay.flowing.set()
    job.check()
    print(f"{way}: {cuts} cuts in {fresh.alice.job(job.id).stats.seconds:.0f} s")
    assert cuts >= 12
