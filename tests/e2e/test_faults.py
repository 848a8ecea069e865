"""Each fault ends in a clear error or has no effect, and the next job succeeds."""

import contextlib
import random
import resource
import signal
import socket
import ssl
import subprocess

import pytest

from daemons import BIN, PATIENCE, eventually, example_circuit, new_id, numbers, packed
from relay import Relay
from stubs import pb


def error_of(side, job_id):
    error = side.ended(job_id).error
    return error.code, error.peer_may_have_output


def test_probes_junk_and_silence_on_the_link_port(fresh):
    fresh.bob.start()
    address = fresh.bob.link_address()
    socket.create_connection(address).close()
    for junk in (b"GET / HTTP/1.1\r\n\r\n", b"\x16\x03\x01\xff\xff" + bytes(100), random.Random(1).randbytes(100_000)):
        with socket.create_connection(address, PATIENCE) as stranger, contextlib.suppress(ConnectionError):
            stranger.sendall(junk)
            while stranger.recv(4096):
                pass
    for newest in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        keyless.check_hostname, keyless.verify_mode, keyless.maximum_version = False, ssl.CERT_NONE, newest
        with contextlib.suppress(OSError), keyless.wrap_socket(socket.create_connection(address, PATIENCE)) as stranger:
            assert stranger.recv(1) == b""
    assert "it presented no certificate" in eventually(
        lambda: fresh.bob.log().count("dropped") == 6 and fresh.bob.log()
    )

    # More than the listener keeps, and all in place before the real peer dials.
    silent = [socket.create_connection(address, PATIENCE) for _ in range(300)]
    fresh.alice.start()
    fresh.check_works()
    for connection in silent:
        with connection:
            assert connection.recv(1) == b""
    eventually(lambda: fresh.bob.metrics()["duet_link_refused_connections_total"] == 306)
    assert fresh.bob.log().count("info the link port dropped") == 10
    assert "link down" not in fresh.bob.log()


@pytest.mark.parametrize("mistaken", ["alice", "bob"])
def test_a_wrong_fingerprint_is_logged_with_the_right_one(fresh, mistaken):
    side = getattr(fresh, mistaken)
    key, wrong = f"peers__{side.peer}__fingerprint", "sha256:" + "0" * 64
    right = side.settings()["peers"][side.peer]["fingerprint"]
    side.configure(**{key: wrong})
    fresh.bob.start()
    fresh.alice.start()
    eventually(lambda: any(right in line and wrong in line for line in side.log().splitlines()))
    eventually(lambda: "wrong fingerprint" in fresh.alice.link().down_reason)
    side.reload(**{key: [wrong, right]})
    fresh.check_works()


def test_different_circuits(pair, multiply):
    job_id = new_id()
    pair.alice.submit(job_id, 0, {"in0": 1}, bristol=multiply)
    pair.bob.submit(job_id, 1, {"in1": 1}, bristol=example_circuit("add", 64))
    for side in pair:
        assert error_of(side, job_id) == ("TERMS_MISMATCH", False)
        assert "the term 'program' differs" in side.job(job_id).error.message
    assert (
        pair.run({"in0": 2}, {"in1": 3}, job_id=job_id, bristol=multiply)[0].outputs["out0"].text
        == "0x0000000000000006"
    )


def test_a_peer_that_never_submits(pair, multiply):
    job_id = new_id()
    pair.alice.submit(job_id, 0, {"in0": 1}, bristol=multiply, timeout={"nanos": 200_000_000})
    assert error_of(pair.alice, job_id) == ("PEER_TIMEOUT", False)
    assert (
        pair.run({"in0": 2}, {"in1": 3}, job_id=job_id, bristol=multiply)[0].outputs["out0"].text
        == "0x0000000000000006"
    )


def test_a_deadline_ends_both_sides(pair):
    job_id = pair.start_endless(deadline={"seconds": 3})
    assert [error_of(side, job_id) for side in pair] == [("DEADLINE_EXCEEDED", False)] * 2
    pair.check_works()


@pytest.mark.parametrize("victim", [0, 1])
def test_a_peer_killed_mid_job(fresh, victim):
    job_id = fresh.start().start_endless()
    dead, alive = list(fresh)[victim], list(fresh)[1 - victim]
    dead.stop(signal.SIGKILL)
    assert error_of(alive, job_id) == ("LINK_LOST", False)
    dead.start()
    assert error_of(dead, job_id) == ("RESTARTED", True)
    fresh.check_works()


@pytest.mark.parametrize("victim", [0, 1])
def test_a_peer_frozen_mid_job(fresh, victim):
    frozen, awake = list(fresh)[victim], list(fresh)[1 - victim]
    awake.configure(link__peer_timeout="2s")
    job_id = fresh.start().start_endless()
    frozen.process.send_signal(signal.SIGSTOP)
    assert error_of(awake, job_id) == ("LINK_LOST", False)
    assert "no heartbeat" in awake.job(job_id).error.message
    eventually(lambda: awake.metrics()[f'duet_peer_up{{peer="{awake.peer}"}}'] == 0)
    frozen.process.send_signal(signal.SIGCONT)
    assert error_of(frozen, job_id) == ("LINK_LOST", False)
    fresh.check_works()


def test_cut_lanes_are_redialled_and_a_cut_control_connection_is_replaced(fresh):
    with Relay(fresh.bob.link_address()) as relay:
        fresh.alice.configure(peers__bob__address=relay.address)
        job_id = "a-name-that-tls-hides"
        fresh.start().run({"in0": 1}, {"in1": 2}, job_id=job_id, bristol=example_circuit("add", 8))
        assert job_id.encode() not in relay.carried

        job_id = fresh.start_endless()
        relay.cut(relay.connections[1:])
        assert [error_of(side, job_id) for side in fresh] == [("LINK_LOST", False)] * 2
        fresh.check_works()
        assert "link down" not in fresh.alice.log()

        relay.cut(relay.connections[:1])
        eventually(lambda: all(side.log().count("link up") == 2 for side in fresh))
        fresh.check_works()


def test_a_second_daemon_on_the_same_state_folder_or_socket(pair, fresh):
    for key, path, cause in (("state_dir", "state", "state folder"), ("api__socket", "duet.sock", "socket")):
        fresh.bob.configure(**{"state_dir": "state", key: str(pair.alice.folder / path)})
        command = [BIN / "duetd", "--config", fresh.bob.config]
        second = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert second.returncode == 1
        assert f"the {cause} {pair.alice.folder / path} is in use by another duetd" in second.stderr
    assert pair.alice.cli("status").returncode == 0
    pair.check_works()


def test_a_full_disk_fails_the_job_and_loses_nothing(fresh):
    copy = b"0 8192\n1 8192\n1 8192\n"
    kept = fresh.start().run({"in0": 5}, {}, bristol=copy)[1]
    unlimited = resource.prlimit(fresh.bob.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(fresh.bob.process.pid, resource.RLIMIT_FSIZE, (1 << 20, unlimited[1]))
    fresh.alice.submit("large", 0, {"in0": packed(range(2000), 2)}, bristol=copy)
    fresh.bob.submit("large", 1, {}, bristol=copy)
    assert error_of(fresh.bob, "large") == ("SYSTEM", True)
    assert "could not be stored" in fresh.bob.job("large").error.message
    resource.prlimit(fresh.bob.process.pid, resource.RLIMIT_FSIZE, unlimited)
    fresh.check_works()
    assert fresh.bob.job(kept.job_id).state == pb.Job.SUCCEEDED
    assert numbers(fresh.bob.job(kept.job_id).outputs["out0"]) == 5
