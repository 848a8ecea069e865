"""Work in the clear, beside NumPy on the same arrays."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from daemons import BIN

ROWS = 1_000_000
DTYPES = {"u8": np.uint8, "i32": np.int32, "i64": np.int64, "f32": np.float32, "f64": np.float64}
STEPS = 360


def recurrence(x, y):
    z = x
    for _ in range(STEPS):
        z = z * 0.99 + y
    return z


ON_ALL_TYPES = {
    "x + y": np.add,
    "wrap(x + y)": np.add,
    "x * y": np.multiply,
    "wrap(x * y)": np.multiply,
    "x * y + x - y": lambda x, y: x * y + x - y,
    "wrap(x * y + x - y)": lambda x, y: x * y + x - y,
    "x / y": lambda x, y: x / y if x.dtype.kind == "f" else x // y,
    "x < y": np.less,
    "select(x < y, x, y)": lambda x, y: np.where(x < y, x, y),
}
ON_ONE_TYPE = [
    ("i64", "sum(x)", lambda x, _: x.sum()),
    ("i64", "dot(x, y)", np.dot),
    ("i64", "max(x)", lambda x, _: x.max()),
    ("i64", "x * y * y", lambda x, y: x * y * y),
    ("i64", "to_units(mean(x, 2))", lambda x, _: (x.sum() * 100 + len(x) // 2) // len(x)),
    ("i64", "to_units(divide(x, y, 2))", lambda x, y: (x * 100 + y // 2) // y),
    ("i64", "to_units(round(from_units(x, 2), 1))", lambda x, _: (x + 5) // 10),
    ("f64", "to_units(round(x, 2))", lambda x, _: (x * 100 + 0.5).astype(np.int64)),
    ("f64", "sqrt(x)", lambda x, _: np.sqrt(x)),
]


def compare(kind, rows, statements, with_numpy, rounds):
    """Returns the least CPU seconds of `duet eval`, of a party in a job, and of NumPy.

    The operands are positive, so that both round a quotient down, and small enough that nothing overflows.
    """
    dice, dtype = np.random.default_rng(1), DTYPES[kind]
    top = {"u8": 15, "i32": 40_000}.get(kind, 1_000_000)
    x, y = (dice.uniform(1, top, rows).astype(dtype) for _ in range(2))
    times = []
    for _ in range(rounds):
        start = time.process_time()
        expected = with_numpy(x, y)
        times.append(time.process_time() - start)
    source = f"parties a, b; input a.x: {kind}[n]; input a.y: {kind}[n]; let x = a.x; let y = a.y; {statements}"
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("result", "x", "y")]
        x.tofile(files[1])
        y.tofile(files[2])
        for user in ("eval", "job"):
            seconds.append(float(subprocess.check_output([BIN / "clear_bench", source, user, str(rounds), *files])))
            assert files[0].read_bytes() == expected.tobytes(), statements
    return *seconds, min(times)


def report_clear(rounds):
    print(f"\nIn the clear, on {ROWS:,} rows: milliseconds of CPU")
    print(f"  {'':38}{'type':>5}{'eval':>8}{'job':>8}{'NumPy':>8}")
    cases = [(kind, value, with_numpy) for value, with_numpy in ON_ALL_TYPES.items() for kind in DTYPES]
    for kind, value, with_numpy in cases + ON_ONE_TYPE:
        if "wrap" in value and kind.startswith("f"):
            continue
        seconds = compare(kind, ROWS, f"output r = {value} to a", with_numpy, 4 * rounds)
        print(f"  {value:38}{kind:>5}" + "".join(f"{1e3 * each:8.2f}" for each in seconds))
    loop = f"var z = x; for i in 0..{STEPS} {{ z = z * 0.99 + y }}; output z to a"
    in_eval, in_job, in_numpy = compare("f64", 2 * ROWS, loop, recurrence, 2)
    print(f"  A recurrence of {STEPS} steps on {2 * ROWS:,} f64, in seconds:")
    print(f"  {'':43}{in_eval:8.2f}{in_job:8.2f}{in_numpy:8.2f}")
