"""ARM daemons under qemu, with each other and with an x86 one. `scripts/platforms arm` builds them."""

import random

import pytest

from daemons import COSTLIER_WAYS, EXAMPLES, numbers, packed
from pairs import Pair
from stubs import ROOT, pb

pytestmark = pytest.mark.arm

BUILD = ROOT / "build" / "arm"
ON_ARM = {"launcher": ["qemu-aarch64", "-L", BUILD / "root"], "programs": BUILD / "bin"}


@pytest.fixture(scope="module")
def mixed():
    with Pair() as pair:
        pair.without_refills().bob.start(**ON_ARM)
        pair.alice.start()
        yield pair.await_link()


def test_the_arm_daemon_chooses_its_own_kernels(mixed):
    kernels = dict(mixed.bob.peers.GetDaemon(pb.GetDaemonRequest()).kernels)
    assert kernels == {"aes": "neon", "transpose": "neon", "field": "pmull", "tls": "openssl"}


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("way", ["yao", "gmw", *COSTLIER_WAYS])
def test_a_circuit_between_x86_and_arm(mixed, multiply, swap, way):
    values, fields = list(range(10)), COSTLIER_WAYS.get(way, {"protocol": way})
    for job in mixed.run({"in0": packed(values, 8)}, {"in1": 7}, swap=swap, bristol=multiply, **fields):
        assert numbers(job.outputs["out0"]) == [7 * value for value in values]


def test_a_join_between_two_arm_daemons(fresh, tmp_path):
    """An x86 daemon would number this graph's nodes in another order, and so refuse the plan."""
    for side in reversed(list(fresh.without_refills())):
        side.start(**ON_ARM)
    draw = random.Random(1)
    regions = {f"é{key}@example.org": draw.choice("NESW") for key in range(5000)}
    orders = [(f"É{draw.randrange(8000)}@example.org", draw.randrange(-100, 1000)) for _ in range(5000)]
    tables = {"customers": [("email", "region"), *regions.items()], "orders": [("email", "total"), *orders]}
    for name, rows in tables.items():
        (tmp_path / name).write_text("".join(f"{key},{value}\n" for key, value in rows))

    halves = [
        ("--as", party, f"--table={table}={tmp_path / table}")
        for party, table in zip(("bank", "shop"), tables, strict=True)
    ]
    runs = fresh.await_link().run_cli(EXAMPLES / "spend_by_region.sql", *halves)
    totals = {region: [total for key, total in orders if regions.get(key.lower()) == region] for region in "ENSW"}
    expected = [{"region": key, "orders": str(len(each)), "total": f"{sum(each)}.00"} for key, each in totals.items()]
    assert [printed.get("outputs") for _, printed in runs] == [{"spend": expected}] * 2, runs
