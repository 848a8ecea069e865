"""The offers of a peer that leaves the configuration."""

import signal

import pytest

from daemons import failure, numbers
from pairs import Pair

SOURCE = {"text": b"parties a, b; input a.x: u8; input b.y: u8; output r = a.x - b.y to b"}


def serve(side):
    return side.serve("a", {"x": 9}, {"max_jobs": 3}, duet=SOURCE)


def ask(side, **fields):
    return numbers(side.run("b", {"y": 2}, duet=SOURCE, **fields).outputs["r"])


def by_reload(side, peers):
    side.reload(peers=peers)


def by_restart(side, peers):
    side.stop(signal.SIGKILL)
    side.configure(peers=peers)
    side.start()


@pytest.mark.parametrize("change", [by_reload, by_restart])
def test_they_lie_dormant_with_their_counts_until_it_returns(fresh, change):
    alice, bob = fresh.without_refills().start()
    offer, peers = serve(bob), bob.settings()["peers"]
    assert ask(alice) == 7
    for _ in range(2):
        change(bob, {})
        assert "dormant, because the configuration has no peer alice" in bob.cli("offers").stdout
        assert bob.json("offers", "show", offer.offer_id, "--peer=alice")["used_jobs"] == 1
    change(bob, peers)
    assert ask(alice) == 7
    assert [(each.problem, each.used_jobs) for each in bob.list_offers()] == [("", 2)]
    assert [record.outcome for record in bob.records(event="offer")] == ["MADE", "DORMANT", "RESUMED"]


def test_a_dormant_offer_can_be_deleted(fresh):
    bob = fresh.without_refills().start().bob
    offer, peers = serve(bob), bob.settings()["peers"]
    by_restart(bob, {})
    bob.json("offers", "delete", offer.offer_id)
    assert "NOT_FOUND" in bob.cli("offers", "--peer=alice").stderr
    by_restart(bob, peers)
    assert not bob.list_offers()


@pytest.mark.parametrize("change", [by_reload, by_restart])
def test_another_key_under_the_old_name_inherits_nothing(fresh, change):
    alice, bob = fresh.without_refills()
    peers = bob.settings()["peers"]
    with Pair() as others:
        earlier = {"alice": peers["alice"] | {"fingerprint": others.bob.settings()["peers"]["alice"]["fingerprint"]}}
    bob.configure(peers=earlier)
    bob.start()
    alice.start()
    serve(bob)
    change(bob, {})
    for again in (change, by_restart):
        again(bob, peers)
        fresh.await_link()
        assert "has returned with another key" in bob.list_offers()[0].problem
        assert failure(ask, alice, timeout={"nanos": 300_000_000})[1] == "PEER_TIMEOUT"

    # With the key that it had, it stands again, and then follows a change of key as any offer does.
    change(bob, earlier)
    change(bob, peers)
    assert ask(alice) == 7
    change(bob, {})
    change(bob, peers)
    assert ask(alice) == 7
