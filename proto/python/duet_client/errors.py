"""One exception for each of Duet's error codes."""

import contextlib
from collections.abc import Iterator
from typing import ClassVar


class DuetError(Exception):
    """Any failure of a call or a job. A code that is newer than this client is raised as this class itself.

    `job` is the id of the job, if one was submitted. `peer_may_have_output` is then false only if the peer cannot have
    learned any output of it.
    """

    code: str = "UNKNOWN"
    job: str | None = None
    peer_may_have_output: bool = False
    _by_code: ClassVar[dict[str, type["DuetError"]]] = {}

    def __init_subclass__(cls, code: str) -> None:
        cls.code = code
        DuetError._by_code[code] = cls

    @staticmethod
    def of(code: str, message: str, job: str | None = None, peer_may_have_output: bool = False) -> "DuetError":
        error = DuetError._by_code.get(code, DuetError)(message)
        error.code, error.job, error.peer_may_have_output = code, job, peer_may_have_output
        return error


class BadInputError(DuetError, ValueError, code="BAD_INPUT"):
    """A program, an input, the peer or an option is wrong, or past a fixed limit."""


class NotFoundError(DuetError, code="NOT_FOUND"):
    """There is no such job, offer, program or peer that this client may see."""


class IdInUseError(DuetError, code="ID_IN_USE"):
    """The job's id belongs to another request, or has run here or at the peer."""


class PermissionDeniedError(DuetError, code="PERMISSION_DENIED"):
    """The client's role or its peers do not allow the call."""


class ResourceExhaustedError(DuetError, code="RESOURCE_EXHAUSTED"):
    """A configured limit, which the message names."""


class RefusedError(DuetError, code="REFUSED"):
    """A `require`, either side's policy, or a bound of the peer's offer."""


class TermsMismatchError(DuetError, code="TERMS_MISMATCH"):
    """The two submissions differ in the term that the message names."""


class IntegerOverflowError(DuetError, OverflowError, code="OVERFLOW"):
    """An output comes from arithmetic whose result does not fit its type."""


class DivisionByZeroError(DuetError, ZeroDivisionError, code="DIVISION_BY_ZERO"):
    """An output comes from a division by zero."""


class RepeatedKeyError(DuetError, code="REPEATED_KEY"):
    """The table of a `lookup` has one key twice, with different values, or a scalar subquery has several rows."""


class BoundExceededError(DuetError, code="BOUND_EXCEEDED"):
    """A view passed duet.max_result_rows or duet.max_join_rows, whichever the message names."""


class PeerTimeoutError(DuetError, code="PEER_TIMEOUT"):
    """The peer did not submit, or the link was down, for the whole timeout."""


class QueueTimeoutError(DuetError, code="QUEUE_TIMEOUT"):
    """Both submitted, and no plan, lane or memory was ready within the timeout."""


class DeadlineExceededError(DuetError, code="DEADLINE_EXCEEDED"):
    """Either side's deadline passed, or a pool did not grow for its timeout."""


class JobCancelledError(DuetError, code="CANCELLED"):
    """Either side cancelled the job."""


class LinkLostError(DuetError, code="LINK_LOST"):
    """The link to the peer stayed down or stalled, or the peer's daemon stopped."""


class PeerFailedError(DuetError, code="PEER_FAILED"):
    """The job failed at the peer, for a reason of its own."""


class PeerMisbehavedError(DuetError, code="PEER_MISBEHAVED"):
    """The peer sent something malformed."""


class CheatingError(DuetError, code="CHEATING"):
    """The peer failed a check."""


class BrokenOffError(DuetError, code="BROKEN_OFF"):
    """A covert job broke off when the peer was to open its copies, so covert jobs with it are suspended."""


class RestartedError(DuetError, code="RESTARTED"):
    """This side's daemon stopped before the job ended."""


class SystemFailureError(DuetError, code="SYSTEM"):
    """The daemon's machine failed, as with a full disk."""


class InternalError(DuetError, code="INTERNAL"):
    """A fault in Duet."""


class UnreachableError(DuetError, code="UNREACHABLE"):
    """The daemon did not answer. A job that it had taken may still run: the same call rejoins it."""


@contextlib.contextmanager
def naming(what: str) -> Iterator[None]:
    """Puts that before the message of a BadInputError."""
    try:
        yield
    except BadInputError as error:
        raise BadInputError(f"{what} {error}") from None
