"""Jobs against a partner who may cheat, and the keys and pools behind them, as an operator meets them."""

import json
import os
import signal

import grpc
import pytest

from daemons import (
    COSTLIER_WAYS,
    EXAMPLES,
    SANITIZED,
    aes_by_openssl,
    duet,
    eventually,
    example_circuit,
    new_id,
    numbers,
    packed,
)

PRIME = 2**128 - 173
PRODUCTS = {"text": b"parties a, b; input a.x: fp[n]; input b.y: fp[n]; output d = dot(a.x, b.y) to a, b"}
STOCK = {"fp-triples": 600, "fp-own-masks": 600, "fp-peer-masks": 600}


def multiply(pair, rows):
    """Returns the job's bytes for each row, in both directions."""
    xs, ys = [PRIME - 1 - row for row in range(rows)], [3**row % PRIME for row in range(rows)]
    jobs = pair.run({"x": packed(xs, 16)}, {"y": packed(ys, 16)}, parties="ab", duet=PRODUCTS, security="malicious")
    expected = sum(x * y for x, y in zip(xs, ys, strict=True)) % PRIME
    assert [(job.protocol, numbers(job.outputs["d"])) for job in jobs] == [("spdz", expected)] * 2
    return (jobs[0].stats.bytes_sent + jobs[0].stats.bytes_received) / rows


def stocked(pair):
    pair.without_refills().start()
    for kind, count in STOCK.items():
        pair.alice.fill(kind, count)
    return pair.await_pools()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["clean", "crash"])
def test_idle_daemons_keep_their_pools_across_a_stop(fresh, how):
    levels = stocked(fresh)
    for stopped in ([fresh.alice], [fresh.bob], list(fresh)):
        eventually(lambda: not any(side.is_at_risk() for side in fresh))
        for side in stopped:
            side.stop(how)
        for side in stopped:
            side.start()
        assert fresh.await_pools() == levels
    assert multiply(fresh, 600) < 100
    assert [side.counter("base_ots") for side in fresh] == [0, 0]


@pytest.mark.parametrize("who", ["alice", "bob"])
def test_a_crash_amid_checks_ends_those_keys_and_no_others(fresh, who):
    stocked(fresh)
    side, other = (fresh.alice, fresh.bob) if who == "alice" else (fresh.bob, fresh.alice)
    side.fill("bit-triples", 1280)
    side.reload(**{f"peers__{side.peer}__pools__fp-bits": {"high": "10M"}})

    def is_frozen_at_risk():
        side.process.send_signal(signal.SIGSTOP)
        os.waitpid(side.process.pid, os.WUNTRACED)
        return side.is_at_risk() or side.process.send_signal(signal.SIGCONT)

    eventually(is_frozen_at_risk)
    side.stop(signal.SIGKILL)
    fresh.without_refills()
    side.start()
    assert side.counter("epochs_ended", reason="at-risk") == 1
    assert {kind: level for kind, level in fresh.await_pools().items() if level} == {"bit-triples": 1280}
    assert multiply(fresh, 3) > 45_000
    assert other.counter("cheating_detected") == 0


def test_keys_and_pools_wait_for_the_first_job(fresh):
    fresh.start().await_pools()
    assert fresh.bob.counter("base_ots") == 256
    multiply(fresh, 3)
    assert fresh.bob.counter("base_ots") == 4 * 256
    eventually(lambda: all(fresh.alice.levels()[kind] >= count for kind, count in STOCK.items()))
    assert multiply(fresh, 100) < 120
    assert fresh.await_pools()["gf128-triples"] == 0


@pytest.mark.parametrize(("tau", "size"), [(3, 45_090), (4, 53_280)])
def test_either_side_raises_tau_and_a_triple_has_the_papers_size(fresh, tau, size):
    fresh.without_refills().bob.configure_peer(mascot_tau=tau, ot="alsz")
    assert multiply(fresh.start(), 1024) - 2 * 2048 - 96 == pytest.approx(size, rel=0.005)
    before = fresh.alice.link_bits()
    fresh.alice.fill("gf128-triples", 2048)
    assert (fresh.alice.link_bits() - before) / 8 / 2048 == pytest.approx(size, rel=0.01)


def test_min_security_refuses_weaker_jobs_and_serves_stronger_ones(fresh):
    fresh.bob.configure_peer(min_security="malicious")
    fresh.start()
    program = EXAMPLES / "millionaires.duet"
    halves = [["--as", party, "--input", f"wealth={wealth}"] for party, wealth in (("alice", 5), ("bob", 6))]
    for status, job in fresh.run_cli(program, *halves, "--security", "malicious"):
        assert (status, job["protocol"], job["outputs"]) == (0, "authenticated", {"bob_is_richer": True})
    for weaker in ({}, {"protocol": "yao"}, {"security": "covert"}):
        with pytest.raises(grpc.RpcError, match="min_security is malicious"):
            fresh.bob.submit(new_id(), "bob", {"wealth": 6}, duet={"text": program.read_bytes()}, **weaker)


def test_what_spdz_cannot_do_is_refused_at_submission(pair):
    with pytest.raises(grpc.RpcError, match="Bristol circuits"):
        pair.alice.submit(new_id(), 0, {"in0": 1}, bristol=example_circuit("add", 8), protocol="spdz")
    division = b"parties a, b; input a.x: u8; input b.y: u8; output q = a.x / b.y to a"
    with pytest.raises(grpc.RpcError, match="division of secrets"):
        pair.alice.submit(new_id(), "a", {"x": 1}, duet={"text": division}, protocol="spdz")
    printed = json.loads(duet("inspect", EXAMPLES / "wide_product.duet", "--json").stdout)
    assert "integers of more than 64 bits" in json.dumps(printed["refusals"])


AES = b"""parties a, b; input a.key: u128; input b.key: u128; input b.block: u128
output cipher = aes128(a.key ^ b.key, b.block) to a, b"""


@pytest.mark.parametrize(
    ("way", "most"),
    [("prf-ss", 1_752_000), ("grr3", 503_000), ("covert", 1e6), ("cut-and-choose", 20e6), ("authenticated", 4e6)],
)
def test_one_aes_with_its_key_schedule_takes_less_than_in_the_paper(fresh, way, most):
    inputs = {"key": 5}, {"key": 3, "block": 77}
    for job in fresh.without_refills().start().run(*inputs, parties="ab", duet={"text": AES}, **COSTLIER_WAYS[way]):
        assert [numbers(job.outputs["cipher"])] == aes_by_openssl(6, [77])
        assert job.stats.and_gates == 6400
        assert job.stats.bytes_sent + job.stats.bytes_received <= most


@pytest.mark.parametrize(
    ("way", "kinds", "bytes_saved"),
    [
        ("authenticated", ("authenticated-triples", "authenticated-own-masks", "authenticated-peer-masks"), 100_000),
        ("tinyot", ("tinyot-triples", "authenticated-own-masks", "authenticated-peer-masks"), 100_000),
        ("covert", ("checked-ot-send",), 4096),
    ],
)
def test_circuits_have_keys_and_pools_of_their_own_that_outlive_a_restart(fresh, way, kinds, bytes_saved):
    def traffic():
        jobs = fresh.run({"in0": 9}, {"in1": 4}, bristol=example_circuit("add", 32), **COSTLIER_WAYS[way])
        assert [numbers(job.outputs["out0"]) for job in jobs] == [13, 13]
        return jobs[0].stats.bytes_sent + jobs[0].stats.bytes_received

    fresh.without_refills().start()
    unpooled = traffic()
    assert fresh.bob.counter("base_ots") == 2 * 256
    for kind in kinds:
        fresh.alice.fill(kind, 1024)
    levels = fresh.await_pools()
    for side in fresh:
        side.stop()
    assert fresh.start().await_pools() == levels
    assert traffic() < unpooled - bytes_saved
    assert {kind for kind, level in fresh.await_pools().items() if level < levels[kind]} == set(kinds)
    assert fresh.bob.counter("base_ots") == 0


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory hides the daemon's")
@pytest.mark.parametrize(
    ("way", "rows", "most_bytes"),
    [
        ("covert", 700, 16e6),
        ("authenticated", 700, 900e6),
        pytest.param("authenticated", 4500, 900e6, marks=pytest.mark.soak),
    ],
)
def test_memory_does_not_follow_the_gates(fresh, way, rows, most_bytes):
    """There are 2.5 million AND gates, or over 100 million. The first's tables alone take 78 MB for each copy."""
    before = [side.memory() for side in fresh.without_refills().start()]
    inputs = {"base": packed([1] * rows, 1)}, {"base": packed([1, 2] * (rows // 2), 1)}
    source = {"text": (EXAMPLES / "edit_distance.duet").read_bytes()}
    job = fresh.run(*inputs, parties=("clinic", "lab"), duet=source, **COSTLIER_WAYS[way])[0]
    assert numbers(job.outputs["edits"]) == rows // 2
    assert job.stats.and_gates >= 5 * rows**2
    for side, start in zip(fresh, before, strict=True):
        assert side.memory("VmHWM") - start <= most_bytes


def test_shares_are_refused_unless_the_job_is_semi_honest(pair):
    printed = duet("inspect", EXAMPLES / "survey.duet", "--security", "covert")
    assert (printed.returncode, "for semi-honest jobs only" in printed.stderr) == (2, True)
    program = {"text": b"parties a, b; input a.x: u8; output r = a.x to shares"}
    for way in ("covert", "cut-and-choose", "authenticated", "tinyot"):
        with pytest.raises(grpc.RpcError, match="for semi-honest jobs only"):
            pair.alice.submit(new_id(), "a", {"x": 1}, duet=program, **COSTLIER_WAYS[way])
