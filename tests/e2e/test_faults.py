"""Each fault ends in a clear error or has no effect, and the next job succeeds."""

import contextlib
import random
import socket
import ssl
import subprocess

import pytest

from daemons import BIN, PATIENCE, eventually, example_circuit, new_id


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


def test_a_second_daemon_on_the_same_state_folder_or_socket(pair, fresh):
    for key, path, cause in (("state_dir", "state", "state folder"), ("api__socket", "duet.sock", "socket")):
        fresh.bob.configure(**{"state_dir": "state", key: str(pair.alice.folder / path)})
        command = [BIN / "duetd", "--config", fresh.bob.config]
        second = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert second.returncode == 1
        assert f"the {cause} {pair.alice.folder / path} is in use by another duetd" in second.stderr
    assert pair.alice.cli("status").returncode == 0
    pair.check_works()
