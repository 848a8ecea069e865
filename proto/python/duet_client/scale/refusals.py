"""The daemon's errors about one part's rows, in terms of the caller's frame."""

import re
from collections.abc import Collection, Sequence

_WRONG_VALUE = re.compile(r"input (\S+) at index ([0-9]+)")
_REPEAT = re.compile(
    r":([0-9]+): rows \d+ and \d+ of this lookup's table \(indexes (\d+) and (\d+)\) "
    r"have the same key in (.+?) and different"
)


def in_rows_of_frame(message: str, rows: Sequence[int], inputs: Collection[str], within_parts: Collection[int]) -> str:
    """`rows` has the position in the frame of each of the part's real rows, and `inputs` names the frame's columns.

    On a line that is meant for one part, a table may have its rows in any order, so its numbers stay the part's.
    """
    if (wrong := _WRONG_VALUE.match(message)) and wrong[1] in inputs and int(wrong[2]) < len(rows):
        return f"input {wrong[1]} at index {rows[int(wrong[2])]}{message[wrong.end() :]}"
    repeat = _REPEAT.search(message)
    if repeat is None or not set(repeat[4].split(" and ")) & set(inputs):
        return message
    if int(repeat[1]) in within_parts:
        return f"in one part, {message}"
    first, second, place = int(repeat[2]), int(repeat[3]), message[: repeat.end(1)]
    if second < len(rows):
        return (
            f"{place}: the frame's rows at the indexes {rows[first]} and {rows[second]} have the same key in "
            f"{message[repeat.start(4) :]}"
        )
    return (
        f"{place}: the padding of a part has a key in {repeat[4]} that one of its rows has too; declare that input "
        "optional, so that padding has no key"
    )
