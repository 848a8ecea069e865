"""A job as the caller sees it."""

import datetime
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np

from duet_client import api, arrays
from duet_client.arrays import Packed
from duet_client.errors import BadInputError, DuetError, RefusedError
from duet_client.kinds import Kind
from duet_client.shares import Share

State = Literal["WAITING", "QUEUED", "RUNNING", "SUCCEEDED", "FAILED", "CANCELLED"]
# The outputs of a job from a call that does not read them.
LEFT_OUT: Mapping[str, Any] = {}


@dataclass(frozen=True, eq=False)
class Job:
    id: str
    peer: str
    state: State
    progress: float  # From 0 to 1.
    protocol: str
    security: str
    error: DuetError | None
    # Those that this party learns, once the job has succeeded. Only `run`, `wait` and `get_job` read them.
    outputs: Mapping[str, Any] = field(repr=False)
    message: api.Job = field(repr=False)  # The API's own, without the outputs.
    # The outputs that are not row for row this party's inputs.
    rearranged: frozenset[str] = field(default=frozenset(), repr=False)
    kinds: Mapping[str, Kind] = field(default_factory=dict, repr=False)  # Of the outputs, other than views.

    @staticmethod
    def of(
        message: api.Job, outputs: Mapping[str, Any] | None = None, kinds: Mapping[str, Kind] | None = None
    ) -> "Job":
        failure, error = message.error, None
        if message.HasField("error"):
            error = DuetError.of(failure.code, failure.message, message.job_id, failure.peer_may_have_output)
        if outputs is None:
            outputs = {name: _decode_value(value) for name, value in sorted(message.outputs.items())}
            kinds = {name: Kind.of(value.type, value.format) for name, value in message.outputs.items()}
        message.ClearField("outputs")
        message.ClearField("views")
        state = state_of(message.state)
        return Job(
            message.job_id,
            message.peer,
            state,
            message.progress,
            message.protocol,
            message.security,
            error,
            outputs,
            message,
            kinds=kinds or {},
        )

    def __getitem__(self, output: str) -> Any:
        self._require_outputs()
        if output not in self.outputs:
            raise KeyError(f"job {self.id} has no output {output!r} for this party; it has {list(self.outputs)}")
        return self.outputs[output]

    @property
    def has_ended(self) -> bool:
        return self.state in ("SUCCEEDED", "FAILED", "CANCELLED")

    @property
    def start_time(self) -> datetime.datetime | None:
        """None if it has not started, in which case its id may be submitted again."""
        return self.message.start_time.ToDatetime(datetime.UTC) if self.message.HasField("start_time") else None

    @property
    def stats(self) -> api.JobStats:
        return self.message.stats

    def frame(self, *names: str, index: Any = None) -> Any:
        """Those outputs as the columns of a pandas frame, or else all that are arrays.

        Pass the inputs' index to line the two up. For a query, it is the view of that name, or else the only one.
        """
        self._require_outputs()
        if views := [name for name in self.outputs if name not in self.kinds]:
            if len(names or views) > 1 or index is not None:
                raise BadInputError(f"a view is a frame with its own rows; name one of {views}, and give no index")
            return self[(names or views)[0]]
        import pandas as pd

        names = names or tuple(name for name, value in self.outputs.items() if isinstance(value, np.ndarray))
        if index is not None and (moved := [name for name in names if name in self.rearranged]):
            raise BadInputError(
                f"the output {moved[0]} is not row for row this side's inputs, so their index would mislabel it; leave "
                "out `index`, or label it yourself with .set_axis()"
            )
        frame = pd.DataFrame({name: self[name] for name in names}, index=index)
        for name in names:
            if self.kinds[name].is_text:
                frame[name] = frame[name].astype(str)
            elif self.kinds[name].is_zoned and frame[name].dtype.kind == "M":
                frame[name] = pd.to_datetime(frame[name], utc=True)
        return frame

    def _require_outputs(self) -> None:
        if self.error is not None:
            raise self.error
        if self.state != "SUCCEEDED":
            raise RefusedError(f"job {self.id} was {self.state}, so it has no outputs yet; pass it to `wait`")
        if self.outputs is LEFT_OUT:
            raise RefusedError(f"this record of job {self.id} is without its outputs; pass it to `wait`")


def rearranged_outputs(program: api.Program, party: str) -> frozenset[str]:
    """A circuit has none, and its inputs name no length."""
    own = {port.length for port in program.inputs if party in port.parties}
    return frozenset(port.name for port in program.outputs if port.is_array and own.isdisjoint(port.row_lengths))


def state_of(number: int) -> State:
    return cast(State, api.Job.State.Name(number))


def decode_pieces(pieces: Sequence[api.ReadOutputsResponse]) -> Any:
    head = pieces[0]
    if not Kind.of(head.type).is_text:
        return _decode_packed(head, b"".join(piece.packed.data for piece in pieces), head.is_array)
    texts = list(itertools.chain.from_iterable(piece.texts.values[:] for piece in pieces))
    return np.array(texts, object) if head.is_array else texts[0]


def _decode_packed(head: api.Value | api.ReadOutputsResponse, data: bytes, is_array: bool) -> Any:
    """`head` has all but the data."""
    kind, packed = Kind.of(head.type, head.format), Packed(data, head.packed.element_size or 1, head.packed.is_signed)
    if head.HasField("share"):
        return Share.of(kind, is_array, head.share, packed.integers())
    if is_array:
        return arrays.decode(kind, packed)
    return float(arrays.decode(kind, packed)[0]) if kind.is_float else kind.from_integer(sum(packed.integers()))


def _decode_value(value: api.Value) -> Any:
    if value.HasField("packed"):
        return _decode_packed(value, value.packed.data, True)
    if value.HasField("texts"):
        return np.array(value.texts.values[:], object)
    kind = Kind.of(value.type, value.format)
    if value.HasField("share"):
        return Share.of(kind, False, value.share, [kind.to_integer(value.text)])
    return kind.from_text(value.text)
