"""Large malicious jobs between two real daemons: what they send, what they hold, and how they are stopped."""

import random
import time

import pytest

from daemons import EXAMPLES, SANITIZED, aes_by_openssl, duet, eventually, example_circuit, new_id, numbers, packed
from relay import Relay
from stubs import pb

PRIME = 2**128 - 173
AES = b"parties a, b; input a.key: u128; input b.block: u128[n]; output cipher = aes128(a.key, b.block) to b"
PRODUCTS = b"parties a, b; input a.x: fp[n]; input b.y: fp[n]; output d = dot(a.x, b.y) to b"
SUM = b"parties a, b; input a.x: fp[n]; input b.y: fp; output d = sum(a.x) + b.y to b"


def traffic(job):
    return job.stats.bytes_sent + job.stats.bytes_received


def encrypt(pair, rows, **fields):
    """Returns the protocol, and the bytes for each AND gate."""
    blocks = [7**row % 2**128 for row in range(rows)]
    _, job = pair.run({"key": 5}, {"block": packed(blocks, 16)}, parties="ab", duet={"text": AES}, **fields)
    assert numbers(job.outputs["cipher"]) == aes_by_openssl(5, blocks)
    return job.protocol, traffic(job) / job.stats.and_gates


def test_a_large_batch_takes_tinyot_and_under_twenty_bytes_a_gate(fresh):
    protocol, size = encrypt(fresh.without_refills().start(), 1500, security="malicious")
    assert (protocol, size < 20) == ("tinyot", True)
    assert fresh.alice.counter("job_blocks", lane="free") > 0


@pytest.mark.parametrize(
    ("settings", "least", "most"),
    [({}, 45, 65), ({"network__bandwidth": "10Gbit"}, 130, 145), ({"ot": "softspoken"}, 205, 220)],
)
def test_authenticated_spends_ots_in_place_of_bytes_unless_the_link_is_fast_or_rules_that_out(
    fresh, settings, least, most
):
    fresh.without_refills().bob.configure_peer(**settings)
    assert least < encrypt(fresh.start(), 63, protocol="authenticated")[1] < most


def test_a_pool_of_triples_leaves_half_a_byte_a_gate(fresh):
    fresh.without_refills().start()
    for kind, count in (
        ("tinyot-triples", 400_000),
        ("authenticated-own-masks", 128),
        ("authenticated-peer-masks", 9000),
    ):
        fresh.alice.fill(kind, count)
    fresh.await_pools()
    assert encrypt(fresh, 70, protocol="tinyot")[1] < 0.52


@pytest.mark.parametrize("how", ["cancel at the leader", "cancel at the follower", "stop"])
def test_an_honest_end_amid_a_sacrifice_is_no_unfinished_check(fresh, how):
    """The keys are marked as a side commits to its seed. The check is open from one flight later, for three more."""
    flight, job_id = 0.15, new_id()
    with Relay(fresh.without_refills().bob.link_address(), round_trip=2 * flight) as relay:
        fresh.alice.configure_peer(address=relay.address, ot="ferret")
        side = fresh.bob if "follower" in how else fresh.alice
        fresh.start()
        for each, party, own in zip(fresh, (0, 1), ({"in0": 1}, {"in1": 3}), strict=True):
            each.submit(job_id, party, own, bristol=example_circuit("add", 2), protocol="tinyot")
        eventually(side.is_at_risk)
        time.sleep(2 * flight)
        if how == "stop":
            side.stop()
            side.start()
        else:
            side.jobs.CancelJob(pb.CancelJobRequest(name=side.job_name(job_id)))
        assert all(each.ended(job_id).HasField("error") for each in fresh) or how == "stop"  # Which lets it end.
        eventually(lambda: not any(each.is_at_risk() for each in fresh))
        assert [each.metrics()[f'duet_unfinished_checks{{peer="{each.peer}"}}'] for each in fresh] == [0, 0]


def test_the_mac_key_of_a_field_is_extended_once_and_then_costs_next_to_nothing(fresh):
    def masks(rows):
        _, job = fresh.run({"x": packed([3] * rows, 16)}, {"y": 1}, parties="ab", duet={"text": SUM})
        assert numbers(job.outputs["d"]) == 3 * rows + 1
        return traffic(job) / rows - 16  # The input itself.

    fresh.without_refills().start()
    assert masks(120_000) > 1000
    assert masks(120_000) < 1
    assert masks(5000) < 2
    rows = 20_000
    for most in (21_000, 13_000):
        inputs = {"x": packed([PRIME - 2] * rows, 16)}, {"y": packed(range(rows), 16)}
        _, job = fresh.run(*inputs, parties="ab", duet={"text": PRODUCTS})
        assert numbers(job.outputs["d"]) == -2 * sum(range(rows)) % PRIME
        assert traffic(job) / rows - 2 * 2048 < most  # Free lanes may make the masks of so few inputs by COPE.


def test_a_large_fill_of_masks_starts_one_extension(fresh):
    fresh.without_refills().start().alice.fill("fp-own-masks", 1)
    before = fresh.alice.link_bits()
    fresh.alice.fill("fp-own-masks", 1_000_000)
    assert (fresh.alice.link_bits() - before) / 8 < 145e6


def test_a_join_of_a_hundred_thousand_rows_is_priced_within_the_default_memory():
    lengths = "--length=n=100000", "--length=m=100000"
    printed = duet("inspect", EXAMPLES / "overlap_spend.duet", "--security=malicious", *lengths)
    assert ("auto            tinyot" in printed.stdout, printed.stderr) == (True, "")


@pytest.mark.parametrize("rows", [500, pytest.param(100_000, marks=[pytest.mark.soak, pytest.mark.timeout(3600)])])
def test_a_malicious_join_keeps_to_its_memory_and_its_traffic(fresh, rows):
    dice, job_id = random.Random(rows), new_id()
    readers, buyers = ([f"{dice.randrange(3 * rows)}@example.org" for _ in range(rows)] for _ in range(2))
    seen = set(readers)
    (fresh.folder / "publisher.csv").write_text("\n".join(["email", *readers]))
    (fresh.folder / "shop.csv").write_text("\n".join(["email,spend", *(f"{email},2.00" for email in buyers)]))
    before = [side.memory() for side in fresh.without_refills().start()]
    common = "run", EXAMPLES / "overlap_spend.duet", f"--job={job_id}", "--security=malicious", "--timeout=1h"
    runs = [
        side.spawn(*common, f"--peer={side.peer}", f"--as={party}", f"--inputs={fresh.folder / party}.csv")
        for side, party in zip(fresh, ("publisher", "shop"), strict=True)
    ]
    assert [run.wait(3600) for run in runs] == [0, 0]
    job = fresh.bob.job(job_id)
    bought = sum(email in seen for email in buyers)
    assert (job.protocol, numbers(job.outputs["purchases"])) == ("tinyot", bought)
    assert traffic(job) < 19e9 * rows / 100_000
    for side, start in zip(fresh, before, strict=True):
        assert SANITIZED or side.memory("VmHWM") - start < 2**31
