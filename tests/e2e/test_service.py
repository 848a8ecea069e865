"""What an operator sees: systemd's notifications, logs, the causes of a broken link, and a change of identity."""

import contextlib
import fcntl
import json
import os
import pty
import signal
import socket
import struct
import termios

import pytest

from daemons import PATIENCE, eventually, free_port
from stubs import pb


def test_a_real_notify_socket_sees_ready_watchdog_reloading_and_stopping(fresh):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(fresh.folder / "notify"))
        manager.settimeout(PATIENCE)

        def next_state():
            while (message := manager.recv(4096).decode()) == "WATCHDOG=1":
                pass
            return dict(line.split("=", 1) for line in message.splitlines())

        fresh.alice.start(environment={"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "400000"})
        assert manager.recv(4096) == b"READY=1"
        assert [manager.recv(4096) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        for changes, status in (({"log__level": "info"}, ""), ({"lanes": 3}, "The last reload failed")):
            fresh.alice.configure(**changes)
            fresh.alice.process.send_signal(signal.SIGHUP)
            assert next_state().keys() == {"RELOADING", "MONOTONIC_USEC"}
            state = next_state()
            assert (state["READY"], state["STATUS"].split(",")[0]) == ("1", status)
        fresh.alice.process.send_signal(signal.SIGTERM)
        assert next_state()["STOPPING"] == "1"


def test_json_logs_are_an_object_to_a_line_whatever_the_text(fresh):
    fresh.alice.configure(log__format="json")
    fresh.without_refills().start().check_works()
    fresh.alice.reload(**{'bad "key\\\n\u00e9': 1})
    fresh.alice.stop()
    lines = [json.loads(line) for line in fresh.alice.log().splitlines()]
    assert all({"time", "level", "message"} <= line.keys() for line in lines)
    assert [line["peer"] for line in lines if "job" in line] == ["bob"] * 2
    (error,) = (line for line in lines if line["level"] == "error")
    assert 'bad "key' in error["message"]


def cause_at(side):
    return side.link().down_cause


def test_status_names_why_a_link_is_down(fresh):
    alice, bob = fresh
    alice.configure(link__peer_timeout="2s")
    alice.start()
    eventually(lambda: cause_at(alice) == "refused")
    assert "Nothing listens there" in alice.cli("status").stdout
    assert "Nothing listens there" in alice.cli("status", "--wait=10ms").stderr
    with socket.create_server(bob.link_address()):  # It takes connections, and says nothing.
        eventually(lambda: cause_at(alice) == "timed-out")

    wrong = "sha256:" + "0" * 64
    for mistaken, other in ((alice, bob), (bob, alice)):
        right = mistaken.settings()["peers"][mistaken.peer]["fingerprint"]
        mistaken.json("peers", "pin", mistaken.peer, "--fingerprint", wrong)
        alice.reload()
        bob.start()
        eventually(lambda sides=(mistaken, other): list(map(cause_at, sides)) == ["wrong-fingerprint", "not-pinned"])
        (peer,) = mistaken.json("status")["peers"]
        assert (right in peer["reason"], "duet peers pin" in peer["advice"]) == (True, True)
        mistaken.json("peers", "pin", mistaken.peer, "--fingerprint", right)
        mistaken.reload()
        fresh.await_link()
        bob.stop()
    alice.reload(peers__bob__address="{}:{}".format(*free_port()))
    eventually(lambda: cause_at(alice) == "refused")


def run_the_partners_line(partner, printed):
    (line,) = (line.split() for line in printed.stdout.splitlines() if line.startswith("  duet peers pin"))
    partner.json(*line[1:])
    partner.reload()


def test_both_sides_change_their_keys_while_a_job_runs(fresh):
    job_id = fresh.without_refills().start().start_endless()
    for side, partner in (fresh, reversed(list(fresh))):
        old = side.json("identity")["fingerprint"]
        made = side.cli("identity", "new")
        assert "has not read the next key" in side.cli("identity", "switch").stderr
        side.reload()
        assert "does not pin the next key yet" in side.cli("identity", "switch").stderr
        run_the_partners_line(partner, made)
        eventually(lambda side=side: side.link().pins_next_fingerprint)
        switched = side.cli("identity", "switch")
        side.reload()
        run_the_partners_line(partner, switched)
        new = side.json("status")["fingerprint"]
        assert list(partner.link().fingerprints) == [new] != [old]
        assert side.records(event="keys")[-1].detail == f"the identity key, from {old} to {new}"
    fresh.check_works()
    assert all(side.job(job_id).state == pb.Job.RUNNING and "link down" not in side.log() for side in fresh)

    fresh.alice.cli("jobs", "cancel", job_id)
    fresh.alice.stop()
    fresh.alice.start()
    fresh.check_works()


def test_a_change_of_key_while_the_daemon_is_stopped_is_audited(fresh):
    alice = fresh.alice
    alice.start()
    alice.stop()
    old = alice.json("identity")["fingerprint"]
    alice.json("identity", "new")
    alice.json("identity", "switch", "--force")
    for _ in range(2):
        alice.start()
        new = alice.json("status")["fingerprint"]
        eventually(lambda: alice.records(event="keys"))
        assert [record.detail for record in alice.records(event="keys")] == [f"the identity key, from {old} to {new}"]
        alice.stop()


PINS = ["sha256:" + digit * 64 for digit in "123"]


@pytest.mark.parametrize(
    "layout",
    [
        "  bob:\n    fingerprint: {0} # old\n    address: h:1\n",
        "    'bob':  # him\n        address: h:1\n        fingerprint:\n        - {0}\n\n        # c\n        - {1}\n",
        '  "bob":\n    address: h:1\n    fingerprint: [{0},\n      {1}]',
        "  bobby:\n    fingerprint: {1}\n  bob:\n    address: h:1\n    fingerprint:\n      - {0}\n",
    ],
)
def test_pinning_changes_one_peers_fingerprints_and_nothing_else(fresh, layout):
    fresh.alice.config.write_text("# Ours.\nname: alice\nlink: {listen: 'h:2'}\npeers:\n" + layout.format(*PINS))
    expected = fresh.alice.settings()
    for pins in ([PINS[0], PINS[2]], PINS[2]):
        fresh.alice.json("peers", "pin", "bob", *(f"--fingerprint={pin}" for pin in PINS if pin in pins))
        expected["peers"]["bob"]["fingerprint"] = pins
        assert fresh.alice.settings() == expected
    assert fresh.alice.config.read_text().startswith("# Ours.")


def test_pinning_leaves_a_layout_that_it_does_not_know(fresh):
    text = f"name: alice\npeers:\n  bob: {{address: 'h:1', fingerprint: '{PINS[0]}'}}\n"
    fresh.alice.config.write_text(text)
    assert "change it by hand" in fresh.alice.cli("peers", "pin", "bob", "--fingerprint", PINS[1]).stderr
    assert fresh.alice.config.read_text() == text


@pytest.mark.parametrize(
    "layout",
    [
        "  bob:\n    fingerprint: {0}\n    address: h:1  # kept\n",
        "    'bob':  # kept\n        fingerprint:\n        - {0}\n",
        "  bobby:\n    address: h:3\n    fingerprint: {1}\n  bob: # kept\n    address:\n     h:1\n    fingerprint: {0}",
    ],
)
def test_a_new_address_changes_one_peer_and_nothing_else(fresh, layout):
    alice = fresh.alice
    alice.config.write_text("name: alice\nlink: {listen: 'h:2'}\npeers:\n" + layout.format(*PINS))
    expected = alice.settings()
    for address in ("other:7", "[::1]:8"):
        alice.json("peers", "address", "bob", address)
        expected["peers"]["bob"]["address"] = address
        assert alice.settings() == expected
    assert "# kept" in alice.config.read_text()
    for name, address, cause in (("bob", "h", "port"), ("bob", "", "address"), ("carol", "h:1", "no peer 'carol'")):
        assert cause in alice.cli("peers", "address", name, address).stderr.lower()
        assert alice.settings() == expected
    del expected["peers"]["bob"]["address"]
    for _ in range(2):
        alice.json("peers", "address", "bob", "none")
        assert alice.settings() == expected


def test_status_says_when_a_changed_address_awaits_a_reload(fresh):
    alice = fresh.alice
    alice.start()
    assert "has_unloaded_changes" not in alice.json("status")
    alice.json("peers", "address", "bob", "127.0.0.1:1")
    assert alice.json("status")["has_unloaded_changes"]
    assert "has changed since it was last loaded" in alice.cli("status").stdout
    assert "has changed since it was last loaded" in alice.cli("status", "--wait", "1ms").stderr
    alice.reload()
    assert "has changed" not in alice.cli("status").stdout
    assert alice.json("status")["peers"][0]["address"] == "127.0.0.1:1"
    alice.reload(link__lanes="many")
    assert alice.json("status")["has_unloaded_changes"]


def test_watching_the_pools_draws_bars_in_place(fresh):
    fresh.without_refills().start().alice.fill("bit-triples", 1024)
    terminal, its_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with fresh.alice.spawn("pools", "--watch", stdout=its_end) as watch, contextlib.ExitStack() as stack:
        stack.callback(os.close, terminal)
        stack.callback(watch.terminate)
        os.close(its_end)
        shown = b""
        fresh.alice.reload(**{"peers__bob__pools__bit-triples": {"low": 512, "high": 2048}})
        while b"[#####|####..........]  1,024" not in shown or b"\x1b[2A" not in shown:
            shown += os.read(terminal, 4096)
    assert b"ring8" not in shown
