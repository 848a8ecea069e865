"""Draws docs/performance.svg from the first table of docs/performance.md."""

import html
import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
LEFT, RIGHT, TOP, STEP, LEAST, MOST = 400, 880, 56, 26, 0.5, 8
BAR, INK = "#2b6cb0", "#222"


def rows_of_table():
    """Each one's label and ratio."""
    table = re.search(r"(^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)[0]
    for line in table.splitlines()[2:]:
        work, _, other, _, ratio = (cell.strip().replace("`", "") for cell in line.strip("|").split("|"))
        yield f"{work.split(',')[0]}, beside {other}", float(ratio)


def place(ratio):
    return round(LEFT + (RIGHT - LEFT) * math.log(ratio / LEAST) / math.log(MOST / LEAST))


def text(x, y, words, anchor="start", colour=INK):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{html.escape(words)}</text>'


def drawing():
    rows = list(rows_of_table())
    bottom = TOP + STEP * len(rows)
    parts = [
        f'<rect width="{RIGHT + 30}" height="{bottom + 30}" fill="white"/>',
        text(LEFT, 20, "Duet's rate over the other engine's", colour=BAR),
    ]
    for tick in (LEAST, *(2**power for power in range(MOST.bit_length()))):
        parts += [
            f'<path d="M{place(tick)} {TOP - 14}V{bottom}" stroke="#ccc"/>',
            text(place(tick), bottom + 16, f"{tick}x", "middle"),
        ]
    for index, (label, ratio) in enumerate(rows):
        y = TOP + STEP * index
        start, end = sorted((place(1), place(ratio)))
        parts += [
            text(LEFT - 10, y + 5, label, "end"),
            f'<rect x="{start}" y="{y - 8}" width="{end - start}" height="16" fill="{BAR}"/>',
            text(end + 5, y + 5, f"{ratio:.1f}"),
        ]
    box = f"0 0 {RIGHT + 30} {bottom + 30}"
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(drawing())
