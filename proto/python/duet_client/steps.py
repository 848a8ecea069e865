"""Every operation is written once, as a generator of steps, which a blocking or an asyncio client carries out."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import Message

from duet_client import api
from duet_client.errors import DuetError, NotFoundError, UnreachableError

if TYPE_CHECKING:
    from duet_client.programs import Source

T = TypeVar("T")

# A request of up to this many bytes is one message, and a larger one goes in pieces of about this size.
PIECE_BYTES = 1 << 20


@dataclass
class Call:
    """Its result is the response, or the last of a stream, each of which is also given to `on_item`."""

    method: str  # Like "Jobs/RunJob".
    request: Message | Iterator[Message]
    on_item: Callable[[Any], object] | None = None
    timeout: float | None = None  # It then fails with CallTimedOut.


@dataclass
class Pause:
    seconds: float


@dataclass
class Work:
    """Too long for an event loop's own thread."""

    function: Callable[[], Any]


Steps = Generator[Call | Pause | Work, Any, T]


class CallTimedOut(Exception):
    pass


@dataclass
class Session:
    """What a client's operations share."""

    patience: float
    make_frame: Callable[[Sequence[api.Table]], Any]  # Of a view, from its pieces.
    programs: "dict[Source, api.Program]" = field(default_factory=dict)


class Backoff:
    """Pauses between tries, until they have failed for `patience` seconds on end."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.reset()

    def reset(self) -> None:
        self._end: float | None = None
        self._pause = 0.05

    def after(self, error: DuetError) -> Steps[None]:
        self._end = self._end or time.monotonic() + self._patience
        left = self._end - time.monotonic()
        if left <= 0:
            raise error
        yield Pause(min(self._pause, left))
        self._pause = min(2 * self._pause, 1)


def repeatable(session: Session, make_call: Callable[[], Call]) -> Steps[Any]:
    """For a call that does no harm if the daemon has already had it."""
    backoff = Backoff(session.patience)
    while True:
        try:
            return (yield make_call())
        except UnreachableError as error:
            yield from backoff.after(error)


def ask(session: Session, method: str, request: Message) -> Steps[Any]:
    return repeatable(session, lambda: Call(method, request))


def list_all(session: Session, method: str, request: Any, member: str, limit: int | None = None) -> Steps[list[Any]]:
    items: list[Any] = []
    while limit is None or len(items) < limit:
        request.page_size = 1000 if limit is None else min(limit - len(items), 1000)
        page = yield from ask(session, method, request)
        items += getattr(page, member)
        request.page_token = page.next_page_token
        if not request.page_token:
            break
    return items


def delete(session: Session, method: str, request: Message) -> Steps[None]:
    """A try whose answer was lost may have deleted it."""
    tries = 0

    def make_call() -> Call:
        nonlocal tries
        tries += 1
        return Call(method, request)

    try:
        yield from repeatable(session, make_call)
    except NotFoundError:
        if tries == 1:
            raise
