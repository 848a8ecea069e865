import random
import statistics
import time

import pytest

from daemons import PATIENCE, SANITIZED, example_circuit, numbers, packed
from pairs import Pair
from stubs import pb

MIB = 1 << 20


def test_a_hundred_jobs_at_once_in_opposite_orders(pair, multiply):
    (digest,) = {side.store(multiply) for side in pair}
    calls = []
    for first, last in zip(range(100), range(99, -1, -1), strict=True):
        for party, side, number in ((0, pair.alice, first), (1, pair.bob, last)):
            spec = side.spec(f"many-{number}", party, {f"in{party}": number + 1000 * party}, program_digest=digest)
            calls.append((number, side.jobs.RunJob.future(pb.RunJobRequest(spec=spec), timeout=PATIENCE)))
    for number, call in calls:
        assert numbers(call.result().outputs["out0"]) == number * (number + 1000)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer holds on to freed memory")
@pytest.mark.parametrize(
    ("circuit", "size", "protocol", "fewer"),
    [("multiply", 8, "yao", 2000), ("aes", 16, "yao", 2000), ("multiply", 8, "gmw", 16_000)],
)
def test_ten_times_the_rows_need_no_more_working_memory(fresh, request, circuit, size, protocol, fewer):
    source = request.getfixturevalue(circuit)
    fresh.without_refills().start()
    dice, peaks = random.Random(4), []
    for rows in (fewer, 10 * fewer):
        arrays = [pb.Value(packed={"element_size": size, "data": dice.randbytes(size * rows)}) for _ in range(2)]
        fresh.run({"in0": arrays[0]}, {"in1": arrays[1]}, bristol=source, protocol=protocol)
        peaks.append([side.memory("VmHWM") for side in fresh])
    # The labels of the extra rows' inputs alone would take 37 MB or more. The allowance is for the blocks that free
    # lanes keep ready, for bytes that are not yet acknowledged, and for the copies of the values themselves. Both of
    # gmw's jobs take Ferret's largest rounds.
    for before, after in zip(*peaks, strict=True):
        assert after - before < 24 * MIB + 6 * size * 9 * fewer


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_latency_and_memory_stay_flat_over_many_jobs(fresh):
    adder = example_circuit("add", 32)
    (digest,) = {side.store(adder) for side in fresh.start()}

    def timed(daemons, number):
        start = time.perf_counter()
        jobs = daemons.run({"in0": number}, {"in1": packed([1, 2], 4)}, program_digest=digest)
        seconds = time.perf_counter() - start
        assert numbers(jobs[1].outputs["out0"]) == [number + 1, number + 2]
        return seconds

    memory = []
    for _ in range(10):
        median = statistics.median(timed(fresh, number) for number in range(10_000))
        memory.append(max(side.memory() for side in fresh))
        print(f"median {1000 * median:.2f} ms, resident {memory[-1] / MIB:.1f} MiB")
    assert memory[-1] - memory[0] < 2 * MIB

    # A machine's speed drifts, so the measure of the old pair is a new one, job for job in turn.
    with Pair() as young:
        for side in young.start():
            side.store(adder)
        turns = [(timed(fresh, number), timed(young, number)) for number in range(2000)]
    old, new = (statistics.median(times) for times in zip(*turns, strict=True))
    print(f"after 100,000 jobs {1000 * old:.2f} ms; a new pair {1000 * new:.2f} ms")
    assert old < 1.15 * new
