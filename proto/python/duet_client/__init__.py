"""The client of Duet, a daemon for secure two-party computation. `duet_client.scale` runs a job in parts."""

from duet_client import api
from duet_client.client import AsyncClient, Client
from duet_client.connection import Tls
from duet_client.errors import (
    BadInputError,
    BoundExceededError,
    BrokenOffError,
    CheatingError,
    DeadlineExceededError,
    DivisionByZeroError,
    DuetError,
    IdInUseError,
    IntegerOverflowError,
    InternalError,
    JobCancelledError,
    LinkLostError,
    NotFoundError,
    PeerFailedError,
    PeerMisbehavedError,
    PeerTimeoutError,
    PermissionDeniedError,
    QueueTimeoutError,
    RefusedError,
    RepeatedKeyError,
    ResourceExhaustedError,
    RestartedError,
    SystemFailureError,
    TermsMismatchError,
    UnreachableError,
)
from duet_client.halves import Options
from duet_client.programs import Source
from duet_client.results import Job
from duet_client.shares import Share, combine, load_shares, save_shares, share

__version__ = "0.1.0"
__all__ = [
    "AsyncClient",
    "BadInputError",
    "BoundExceededError",
    "BrokenOffError",
    "CheatingError",
    "Client",
    "DeadlineExceededError",
    "DivisionByZeroError",
    "DuetError",
    "IdInUseError",
    "IntegerOverflowError",
    "InternalError",
    "Job",
    "JobCancelledError",
    "LinkLostError",
    "NotFoundError",
    "Options",
    "PeerFailedError",
    "PeerMisbehavedError",
    "PeerTimeoutError",
    "PermissionDeniedError",
    "QueueTimeoutError",
    "RefusedError",
    "RepeatedKeyError",
    "ResourceExhaustedError",
    "RestartedError",
    "Share",
    "Source",
    "SystemFailureError",
    "TermsMismatchError",
    "Tls",
    "UnreachableError",
    "api",
    "combine",
    "load_shares",
    "save_shares",
    "share",
]
