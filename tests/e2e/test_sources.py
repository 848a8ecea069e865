"""The sources of OTs, as an operator chooses them."""

import pytest

from daemons import EXAMPLES, SMALL_MARKS, SOURCES, UNUSED, eventually, example_circuit, fields_of, numbers, packed

ROWS = 8192  # Of 64 AND gates each.


def bytes_for_each_and(pair, protocol="gmw", rows=ROWS):
    fields = {"bristol": example_circuit("greater", 64), **fields_of(protocol)}
    jobs = pair.run({"in0": 500}, {"in1": packed(range(rows), 8)}, **fields)
    assert all(numbers(job.outputs["out0"]) == [int(value < 500) for value in range(rows)] for job in jobs)
    return (jobs[0].stats.bytes_sent + jobs[0].stats.bytes_received) / jobs[0].stats.and_gates


@pytest.mark.parametrize(
    ("alices", "bobs", "size"),
    [("auto", "auto", 3.2), ("ferret", "softspoken", 8.5), ("auto", "alsz", 32.5), ("alsz", "softspoken", 32.5)],
)
def test_jobs_and_refills_take_the_source_that_both_sides_allow(fresh, alices, bobs, size):
    fresh.without_refills().alice.configure_peer(ot=alices)
    fresh.bob.configure_peer(ot=bobs)
    assert bytes_for_each_and(fresh.start()) == pytest.approx(size, abs=0.1)
    before = fresh.alice.link_bits()
    fresh.alice.fill("bit-triples", 64 * ROWS)
    eventually(lambda: fresh.bob.levels()["bit-triples"] == 64 * ROWS)
    refill = (fresh.alice.link_bits() - before) / 8 / (64 * ROWS)
    assert refill < 3 if size < 4 else refill == pytest.approx(size - 0.5, abs=0.3)
    assert bytes_for_each_and(fresh) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("source", SOURCES)
def test_every_protocol_runs_on_every_source_with_and_without_pools(fresh, source):
    fresh.without_refills().bob.configure_peer(ot=source)
    fresh.start()
    kinds = ("ot-send", "ot-receive", "bit-triples", "authenticated-triples", "checked-ot-send", "checked-ot-receive")
    for count in (0, 400):
        for kind in (*kinds, "fp-triples") if count else ():
            fresh.alice.fill(kind, count // 4 if kind == "fp-triples" else count)
        for protocol in ("yao", "gmw", "additive", "covert", "authenticated", "tinyot"):
            bytes_for_each_and(fresh, protocol, 9)
        text = b"parties a, b; input a.x: u32[n]; input b.y: u32[n]; output r = wrap(dot(a.x, b.y)) to a, b"
        for protocol in ("additive", "spdz"):
            inputs = {"x": packed([3, 4], 4)}, {"y": packed([5, 2**32 - 1], 4)}
            jobs = fresh.run(*inputs, parties="ab", duet={"text": text}, protocol=protocol)
            assert [numbers(job.outputs["r"]) for job in jobs] == [11, 11]


@pytest.mark.parametrize("source", ["auto", "softspoken"])
def test_the_default_marks_suit_the_source_and_their_triples_take_a_quarter_of_a_byte(fresh, source):
    for side in fresh:
        side.configure_peer(pools={})
    fresh.bob.configure_peer(ot=source)
    with_ferret = {"ot-send": 1_024_000, "ot-receive": 1_024_000, "bit-triples": 64_000_000}
    assert fresh.start().await_pools() == (with_ferret if source == "auto" else SMALL_MARKS) | UNUSED
    before = fresh.alice.link_bits()
    assert before / 8 < 25_000_000
    if source == "auto":
        fresh.alice.fill("bit-triples", 164_000_000)
        assert (fresh.alice.link_bits() - before) / 8 <= 0.25 * 100_000_000


def test_an_unknown_source_is_an_error_that_lists_them(fresh):
    fresh.alice.configure_peer(ot="silent")
    with pytest.raises(AssertionError, match="they are auto, alsz, softspoken, ferret"):
        fresh.alice.start()
    fresh.alice.process = None


@pytest.mark.parametrize("source", SOURCES)
def test_inspect_prices_the_source_that_it_is_given(fresh, source):
    fresh.without_refills().alice.configure_peer(ot=source)
    program, options = EXAMPLES / "millionaires.duet", ("--protocol=gmw", "--context=März")
    (price,) = fresh.start().alice.json("inspect", program, options[0], "--ot", source)["protocols"]
    sides = [(f"--as={party}", "--input=wealth=3") for party in ("alice", "bob")]
    (_, job), _ = fresh.run_cli(program, *sides, *options)
    assert job["stats"]["bytes_sent"] + job["stats"]["bytes_received"] == price["bytes"]
    failures = fresh.run_cli(program, (*sides[0], options[1]), sides[1])
    assert [each["error"]["code"] for _, each in failures] == ["TERMS_MISMATCH"] * 2
