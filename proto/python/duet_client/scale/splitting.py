"""Which part each row goes to."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from duet_client import api, arguments, arrays
from duet_client.arrays import Packed, Rows
from duet_client.errors import BadInputError, naming
from duet_client.kinds import Kind
from duet_client.missing import Missing
from duet_client.scale.attempts import Daemon
from duet_client.steps import Session, Steps, ask
from duet_client.totals import refuse_totals

# No input's name has a space.
PART, ROW = "duet part", "duet row"
# Of how keys become parts. It is a term of the jobs, so that clients which differ in it fail.
RULE = 2
_LEAST_SECRET_BYTES = 16
_HASH_BYTES = 16
_MISSING_HASH = bytes(_HASH_BYTES)


@dataclass(frozen=True)
class ByKey:
    """Splits by a keyed hash of a column, so that rows which a join would match are in the same part on both sides.

    `column` is by default the one that the program joins on, and any other is refused. `secret` is the same on both
    sides, and kept from whoever could choose keys to overfill a part; by default the two daemons draw one. Each of this
    side's parts is padded to `rows` rows; by default, to what distinct keys pass with a chance of 2^-40. The program's
    input named by `real` is true for every row but the padding.
    """

    column: str | None = None
    secret: str | bytes | None = field(default=None, repr=False)
    rows: int | None = None
    real: str = "real"

    def __post_init__(self) -> None:
        if self.secret is not None and not (
            isinstance(self.secret, str | bytes) and len(self.secret) >= _LEAST_SECRET_BYTES
        ):
            raise BadInputError(f"the secret needs {_LEAST_SECRET_BYTES} characters or more, like secrets.token_hex()")
        if self.rows is not None:
            arguments.count("rows", self.rows, 0)

    def hasher(self, use: bytes) -> "hashlib.blake2b":
        assert self.secret is not None
        secret = self.secret.encode() if isinstance(self.secret, str) else self.secret
        return hashlib.blake2b(key=hashlib.blake2b(secret).digest(), digest_size=8, person=use)

    def padded_rows(self, total: int, parts: int) -> int:
        """By Bernstein's inequality, over all the parts."""
        mean, odds = total / parts, math.log(parts * 2**40)
        return (
            min(total, math.ceil(mean + math.sqrt(2 * mean * odds) + 2 * odds / 3)) if self.rows is None else self.rows
        )


@dataclass(frozen=True)
class Column:
    """How a column of the frame is read."""

    kind: Kind
    missing: Missing = field(default_factory=Missing)
    as_written: bool = False
    input: str = ""  # Like "shop.email".
    is_key_of_table: bool = False


@dataclass(frozen=True)
class Split:
    parts: int
    starts: list[int]  # The number of each of the frame's partitions' first row, and then of all rows.
    columns: Mapping[str, Column]
    key: ByKey | None
    daemons: Sequence[Daemon]
    patience: float

    def label(self, partition: pd.DataFrame, partition_info: dict[str, Any] | None = None) -> pd.DataFrame:
        """Gives each row its number and its part. It converts every column, to find a wrong value before any job."""
        number = partition_info["number"] if partition_info else 0
        start = self.starts[number]
        rows = np.arange(start, start + len(partition), dtype=np.int64)
        parts = rows * self.parts // max(self.starts[-1], 1)
        for name, column in self.columns.items():
            values = checked_column(partition, name, column, start)
            forms: Iterable[bytes | None]
            if isinstance(values, Packed):
                forms = forms_of_numbers(values)
            else:
                with self.daemons[number % len(self.daemons)].connect(self.patience) as client:
                    forms = client.carry_out(forms_of_texts(client.session, name, column, values, start))
            if self.key is not None and name == self.key.column:
                parts = parts_of(forms, self.key, self.parts, start)
        return partition.assign(**{PART: parts, ROW: rows})


def checked_column(frame: pd.DataFrame, name: str, column: Column, start: int = 0) -> Rows:
    kind = column.kind
    with naming(f"input {name}"):
        values = arrays.encode(kind, frame[name], start, column.missing)
        if (index := arrays.first_misfit(kind, values)) is not None:
            raise BadInputError(f"at index {start + index} does not fit {kind}")
        if not column.as_written:
            refuse_totals(frame, kind, values, start)
    return values


def forms_of_numbers(numbers: Packed) -> Iterable[bytes | None]:
    """Bytes that are equal if the numbers are, whatever their types. None for one that is missing."""
    present = [True] * len(numbers) if numbers.present is None else numbers.present.tolist()
    for number, is_present in zip(numbers.integers(), present, strict=True):
        yield b"%#x" % number if is_present else None


def forms_of_texts(
    session: Session, name: str, column: Column, texts: list[str], start: int = 0
) -> Steps[Iterable[bytes | None]]:
    """The hashes that a job would compare. The daemon refuses the texts that it would refuse in a job."""
    hashes = bytearray()
    for piece in arrays.in_pieces(texts):
        request = api.HashTextsRequest(
            texts=piece,
            caseless=column.kind.format == "caseless",
            as_written=column.as_written,
            nulls=column.missing.words,
            is_optional=column.missing.is_allowed,
            name=name,
            first_index=start + len(hashes) // _HASH_BYTES,
        )
        hashes += (yield from ask(session, "Jobs/HashTexts", request)).hashes
    whole = bytes(hashes)
    forms = (whole[at : at + _HASH_BYTES] for at in range(0, len(whole), _HASH_BYTES))
    return (None if form == _MISSING_HASH else form for form in forms)


def parts_of(forms: Iterable[bytes | None], key: ByKey, parts: int, start: int = 0) -> NDArray[np.int64]:
    """Both sides' clients must agree on this function and on the forms, so a change needs a new RULE.

    A missing key matches nothing, so its row goes where its number sends it, counted from `start`.
    """
    keyed, digests = key.hasher(b"duet part 1"), bytearray()
    for row, form in enumerate(forms, start):
        each = keyed.copy()
        each.update(b"row %d" % row if form is None else form)
        digests += each.digest()
    return np.asarray(np.frombuffer(digests, "<u8") % np.uint64(parts), np.int64)
