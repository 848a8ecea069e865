"""Splitting an outsider's values between two daemons, and joining the shares of outputs. None of it needs a daemon."""

import hashlib
import json
import os
import secrets
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duet_client import api, arrays
from duet_client.arrays import Packed
from duet_client.connection import read_file
from duet_client.errors import BadInputError, DuetError, naming
from duet_client.kinds import Kind
from duet_client.missing import Missing
from duet_client.tables import is_series
from duet_client.totals import refuse_totals

# A share with a mark has the second version of the file, so that a reader which would drop the mark refuses it.
_PLAIN, _MARKED = 1, 2
# The tag of a share with a mark starts with this, so that one which has lost its mark is recognised.
_MARKED_TAG = b"marked".hex()
# By the sum of the two shares' marks, modulo 4.
_FAILURES = {
    1: ("OVERFLOW", "arithmetic whose result does not fit its type; give the operands a wider or a signed type"),
    2: ("DIVISION_BY_ZERO", "a division by zero; say what it is to be in that case, like select(y == 0, 0, x / y)"),
    3: ("REPEATED_KEY", "a lookup in a table that has one key twice, with different values; remove the repeats"),
}


@dataclass(frozen=True)
class Share:
    """One of two that add up to a value. Alone it is random noise. It can be a job's input as it is."""

    type: str
    format: str
    is_array: bool
    tag: str
    half: int
    data: bytes = field(repr=False)  # The rows, each little-endian in whole bytes, with zeros above the type's width.
    mark: int | None = field(default=None, repr=False)  # A share of whether the output failed, if it could.

    @staticmethod
    def of(kind: Kind, is_array: bool, label: api.Share, numbers: list[int]) -> "Share":
        mask = (1 << kind.width) - 1
        data = b"".join((number & mask).to_bytes(kind.size, "little") for number in numbers)
        mark = label.mark if label.HasField("mark") else None
        return Share(kind.type, kind.format, is_array, label.tag, label.half, data, mark)

    @property
    def kind(self) -> Kind:
        return Kind.of(self.type, self.format)

    def integers(self) -> list[int]:
        """As values of its type."""
        sign = self.kind.is_signed << (self.kind.width - 1)
        return [(number ^ sign) - sign for number in Packed(self.data, self.kind.size, False).integers()]


def share(value: object, type: str, format: str = "", *, as_written: bool = False) -> tuple[Share, Share]:
    """Splits a value, or an array, for a `shares` input of that type and format. Give one share to each party.

    `as_written` takes a Series although a row of it looks like a total.
    """
    kind = Kind.of(type, format)
    if kind.width == 0 or not (kind.type == "bool" or kind.type[0] in "ui"):
        raise BadInputError(f"shares are of bool and integers, and not of {type}")
    is_array = arrays.is_array(value)
    with naming("the value"):
        if not is_array and Missing().covers(kind, value):
            raise BadInputError("is missing")
        rows = arrays.encode(kind, value) if is_array else Packed.of_integers([kind.to_integer(value)])
        if is_series(value) and not as_written:
            refuse_totals(value, kind, rows)
    assert isinstance(rows, Packed)
    if (index := arrays.first_misfit(kind, rows)) is not None:
        raise BadInputError(f"the value {f'at index {index} ' if is_array else ''}does not fit {kind}")
    numbers = rows.integers()
    tag, masks = (
        secrets.token_hex(16),
        Packed(secrets.token_bytes(len(numbers) * kind.size), kind.size, False).integers(),
    )
    rests = [number - mask for number, mask in zip(numbers, masks, strict=True)]
    first, second = (
        Share.of(kind, is_array, api.Share(tag=tag, half=i), each) for i, each in enumerate((masks, rests))
    )
    return first, second


def combine(first: Share, second: Share) -> Any:
    """The value that two shares add up to, as a job would give it. If that output failed, this raises its error."""
    _require_shares(first, second)
    if first.tag != second.tag:
        raise BadInputError("the two shares are not from the same job, or the same split")
    if first.half == second.half:
        raise BadInputError("these are the same share twice; the other one is with the other party")
    if (first.kind, first.is_array, len(first.data)) != (second.kind, second.is_array, len(second.data)):
        raise BadInputError("the two shares differ in their type or their rows")
    if failure := _FAILURES.get(((first.mark or 0) + (second.mark or 0)) % 4):
        raise DuetError.of(failure[0], f"the value of these shares comes from {failure[1]}")
    kind, sums = first.kind, [a + b for a, b in zip(first.integers(), second.integers(), strict=True)]
    numbers = Share.of(kind, first.is_array, api.Share(), sums).integers()
    if not first.is_array:
        return kind.from_integer(numbers[0])
    data = b"".join(number.to_bytes(kind.size, "little", signed=kind.is_signed) for number in numbers)
    return arrays.decode(kind, Packed(data, kind.size, kind.is_signed))


def save_shares(path: str | os.PathLike[str], shares: Mapping[str, Share]) -> None:
    """Writes a file that `duet run --inputs` and `duet combine` read, in one step, and for its owner's eyes alone."""
    _require_shares(*shares.values())
    members = {name: _as_member(each) for name, each in shares.items()}
    try:
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder) / "shares"
            draft.touch(0o600)
            draft.write_text(json.dumps(members, indent=1) + "\n")
            draft.replace(path)
    except OSError as error:
        raise BadInputError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None


def load_shares(path: str | os.PathLike[str]) -> dict[str, Share]:
    """Reads a file from `save_shares`, `duet share` or `duet run --output`."""
    text = read_file(path)
    try:
        members = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f", at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BadInputError(f"{path} is not a file of shares: it is not JSON{place}") from None
    if not isinstance(members, dict):
        raise BadInputError(f"{path} is not a file of shares, which is one JSON object")
    with naming(f"{path}:"):
        return {name: _read_share(name, member) for name, member in members.items()}


def _require_shares(*values: object) -> None:
    for value in values:
        if not isinstance(value, Share):
            raise BadInputError(f"one Share is needed where a {type(value).__name__} is given")
        if value.mark is None and value.tag.startswith(_MARKED_TAG):
            raise BadInputError(
                "a share has lost its mark, which tells whether its job gave a right answer; get it again with a "
                "client that keeps Share.mark"
            )


def _as_member(share: Share) -> dict[str, object]:
    fields = {key: value for key, value in vars(share).items() if value is not None}
    version = _PLAIN if share.mark is None else _MARKED
    return {"duet_share": version, **fields, "data": share.data.hex(), "check": _check_of(share)}


def _read_share(name: str, member: Any) -> Share:
    version = member.get("duet_share") if isinstance(member, dict) else None
    if not isinstance(version, int):
        raise BadInputError(f"{name!r} is not a share")
    if version > _MARKED:
        raise BadInputError(f"{name!r} is of a newer format than {_MARKED}, which this client reads")
    try:
        fields = {key: member[key] for key in ("type", "format", "is_array", "tag", "half")}
        read = Share(**fields, data=bytes.fromhex(member["data"]), mark=member.get("mark"))
        rows, rest = divmod(len(read.data), read.kind.size)
        is_its_version = read.mark in range(4) if version == _MARKED else (version, read.mark) == (_PLAIN, None)
        if is_its_version and rest == 0 and (read.is_array or rows == 1) and _check_of(read) == member["check"]:
            return read
    except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError):
        pass
    raise BadInputError(f"the share {name!r} has been changed or damaged; get the file again")


def _check_of(share: Share) -> str:
    """Any bytes are a share of something, so damage would otherwise go unseen."""
    digest = hashlib.blake2b(digest_size=32)
    start = (b"duet share 1",) if share.mark is None else (b"duet share 2", share.mark)
    kind = (share.type.encode(), share.format.encode())
    for part in (*start, *kind, share.is_array, bytes.fromhex(share.tag), share.half, share.data):
        digest.update(len(part).to_bytes(8, "little") + part if isinstance(part, bytes) else part.to_bytes(8, "little"))
    return digest.hexdigest()[:16]
