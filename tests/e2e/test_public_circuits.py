import json
import random

import pytest

from daemons import COSTLIER_WAYS, PUBLIC_CIRCUITS, SANITIZED, aes_by_openssl, duet, eventually, numbers, packed
from pairs import Pair

INDEX = PUBLIC_CIRCUITS / "vectors.json"
if not INDEX.exists():
    pytest.skip("the public circuits are not beside the project", allow_module_level=True)
CIRCUITS = json.loads(INDEX.read_text())


def columns(name, side):
    rows = [[int(value, 16) for value in vector[side]] for vector in CIRCUITS[name]["vectors"]]
    return [list(column) for column in zip(*rows, strict=True)]


def outputs_of(job):
    return [int(job.outputs[f"out{i}"].text, 16) for i in range(len(job.outputs))]


def by_party(values):
    return {"in0": values[0]}, {f"in{i}": value for i, value in enumerate(values) if i > 0}


def check_vectors(pair, name, before_each=lambda rows: None, **options):
    """Runs each vector alone, and then all as a batch."""
    (digest,) = {side.store((PUBLIC_CIRCUITS / name).read_bytes()) for side in pair}
    for vector in CIRCUITS[name]["vectors"]:
        before_each(1)
        for job in pair.run(*by_party(vector["inputs"]), program_digest=digest, **options):
            assert outputs_of(job) == [int(value, 16) for value in vector["outputs"]]
    before_each(len(CIRCUITS[name]["vectors"]))
    arrays = [packed(column, 64) for column in columns(name, "inputs")]
    for job in pair.run(*by_party(arrays), program_digest=digest, **options):
        assert [numbers(job.outputs[f"out{i}"]) for i in range(len(job.outputs))] == columns(name, "outputs")


@pytest.fixture(scope="module")
def unpooled():
    with Pair() as daemons:
        yield daemons.without_refills().start()


@pytest.mark.parametrize("swap", [False, True], ids=["alice-is-0", "bob-is-0"])
@pytest.mark.parametrize("name", CIRCUITS)
def test_every_vector_under_yao(pair, name, swap):
    check_vectors(pair, name, swap=swap, protocol="yao")


@pytest.mark.parametrize("way", COSTLIER_WAYS)
@pytest.mark.parametrize("name", CIRCUITS)
def test_the_first_vector_in_each_other_way_to_garble(unpooled, name, way):
    vector, source = CIRCUITS[name]["vectors"][0], (PUBLIC_CIRCUITS / name).read_bytes()
    for job in unpooled.run(*by_party(vector["inputs"]), bristol=source, swap=len(name) % 2, **COSTLIER_WAYS[way]):
        assert outputs_of(job) == [int(value, 16) for value in vector["outputs"]]


@pytest.mark.soak
@pytest.mark.parametrize("way", COSTLIER_WAYS)
@pytest.mark.parametrize("name", CIRCUITS)
def test_every_vector_in_each_other_way_to_garble(pair, name, way):
    check_vectors(pair, name, **COSTLIER_WAYS[way])


@pytest.mark.parametrize("share", [0, 0.5, 1], ids=["empty", "running-out", "full"])
@pytest.mark.parametrize("name", CIRCUITS)
def test_every_vector_under_gmw(unpooled, name, share):
    gates = json.loads(duet("inspect", PUBLIC_CIRCUITS / name, "--json").stdout)["and_gates"]
    shortfall = 'duet_pool_shortfall_total{kind="bit-triples",peer="bob"}'
    expected = unpooled.alice.metrics()[shortfall]

    def fill(rows):
        nonlocal expected
        assert unpooled.alice.levels()["bit-triples"] == 0
        # Triples come in units of 128, so a smaller job cannot run out midway.
        count = gates * rows if share == 1 else int(share * gates * rows) // 128 * 128
        unpooled.alice.fill("bit-triples", count)
        eventually(lambda: unpooled.bob.levels()["bit-triples"] >= count)
        expected += gates * rows - count

    check_vectors(unpooled, name, fill, swap=share == 0.5, protocol="gmw")
    assert unpooled.alice.metrics()[shortfall] == expected


@pytest.mark.parametrize("name", CIRCUITS)
def test_every_vector_in_the_clear(name):
    inputs = [f"--input=in{i}={column}" for i, column in enumerate(columns(name, "inputs"))]
    printed = json.loads(duet("eval", PUBLIC_CIRCUITS / name, "--json", *inputs).stdout)
    found = {output: [int(value, 16) for value in column] for output, column in printed["outputs"].items()}
    assert found == {f"out{i}": column for i, column in enumerate(columns(name, "outputs"))}


def test_msb_first_gives_the_values_as_the_standard_prints_them(pair):
    results = pair.run_cli(
        PUBLIC_CIRCUITS / "bristol-fashion/AES-non-expanded.txt",
        ["--as", 0, "--input", "in0=0x00112233445566778899aabbccddeeff"],
        ["--as", 1, "--input", "in1=0x000102030405060708090a0b0c0d0e0f"],
        "--msb-first",
    )
    for _, job in results:
        assert job["outputs"] == {"out0": "0x69c4e0d86a7b0430d8cdb78070b4c55a"}


def test_aes_on_ten_thousand_rows_matches_openssl_at_32_bytes_per_and(unpooled, aes):
    rows, dice = 500 if SANITIZED else 10_000, random.Random(1)
    key, blocks = dice.getrandbits(128), [dice.getrandbits(128) for _ in range(rows)]
    jobs = unpooled.run({"in0": key}, {"in1": packed(blocks, 16)}, bristol=aes, protocol="yao")
    for job in jobs:
        assert numbers(job.outputs["out0"]) == aes_by_openssl(key, blocks)
    stats = jobs[0].stats
    assert stats.and_gates == 5120 * rows  # The key's owner expands it alone.
    key_ots, seed, outputs = 3072 + 896 * 4 + 848 * 16 + 848 // 8, 16, 2 * 16 * rows
    checks = stats.bytes_sent + stats.bytes_received - (32 * stats.and_gates + key_ots + seed + outputs)
    assert 0 < checks < 10_000


def test_pooled_aes_under_gmw_sends_four_bits_per_and(fresh, aes):
    rows, key = 100, 5
    fresh.start().await_pools()
    counters = [f'duet_link_{way}_bytes_total{{peer="bob"}}' for way in ("sent", "received")]
    before = fresh.alice.metrics()
    job = fresh.run({"in0": key}, {"in1": packed(range(rows), 16)}, bristol=aes, protocol="gmw")[0]
    after = fresh.alice.metrics()
    assert numbers(job.outputs["out0"]) == aes_by_openssl(key, range(rows))
    traffic, outputs = job.stats.bytes_sent + job.stats.bytes_received, 2 * 16 * rows
    assert 8 * (traffic - outputs) == 4 * job.stats.and_gates
    assert sum(after[counter] - before[counter] for counter in counters) < 1.02 * traffic
