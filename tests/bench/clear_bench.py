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
    "x * y": np.multiply,
    "x / y": lambda x, y: x / y if x.dtype.kind == "f" else x // y,
    "x < y": np.less,
    "x == y": np.equal,
    "select(x < y, x, y)": lambda x, y: np.where(x < y, x, y),
    "x * y + x - y": lambda x, y: x * y + x - y,
}


def compare(kind, rows, statements, with_numpy, rounds):
    """Returns Duet's and NumPy's least CPU seconds. The operands are positive, so that both round a quotient down."""
    dice, dtype = np.random.default_rng(1), DTYPES[kind]
    top = 1000 if kind.startswith("f") else np.iinfo(dtype).max
    x, y = (dice.uniform(1, top / part, rows).astype(dtype) for part in (2, 20))
    times = []
    for _ in range(rounds):
        start = time.process_time()
        expected = with_numpy(x, y)
        times.append(time.process_time() - start)
    source = f"parties a, b; input a.x: {kind}[n]; input a.y: {kind}[n]; let x = a.x; let y = a.y; {statements}"
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("result", "x", "y")]
        x.tofile(files[1])
        y.tofile(files[2])
        seconds = float(subprocess.check_output([BIN / "clear_bench", source, str(rounds), *files]))
        assert files[0].read_bytes() == expected.tobytes(), statements
    return seconds, min(times)


def report_clear(rounds):
    print(f"\nIn the clear, on {ROWS:,} rows: Duet's milliseconds, with NumPy's in brackets")
    print(f"  {'':22}" + "".join(f"{kind:>16}" for kind in DTYPES))
    for value, with_numpy in ON_ALL_TYPES.items():
        pairs = (compare(kind, ROWS, f"output r = {value} to a", with_numpy, 4 * rounds) for kind in DTYPES)
        print(f"  {value:22}" + "".join(f"{1e3 * ours:9.2f} ({1e3 * theirs:.2f})" for ours, theirs in pairs))
    loop = f"var z = x; for i in 0..{STEPS} {{ z = z * 0.99 + y }}; output z to a"
    ours, theirs = compare("f64", 2 * ROWS, loop, recurrence, 2)
    print(f"  A recurrence of {STEPS} steps on {2 * ROWS:,} f64: {ours:.2f} s ({theirs:.2f} s)")
