"""Running one part until it has succeeded on both sides, with nothing shared between them but the daemons' link.

An attempt counts only if both daemons have it as succeeded, since one side's share is no use without the other's. A
job's end is on each daemon's disk and never changes, so both sides come to the same verdict on every attempt, and to
the same id for the next, however late either asks and however often a task is run again.
"""

from dataclasses import dataclass

from duet_client import jobs
from duet_client.client import Client
from duet_client.connection import PathLike, Tls
from duet_client.errors import DuetError, LinkLostError, RestartedError
from duet_client.halves import Half
from duet_client.results import Job
from duet_client.steps import Backoff, Session, Steps

# What a lost link or a stopped daemon looks like, from either side. ID_IN_USE is the peer's word that it had started.
_ACCIDENTS = ("LINK_LOST", "RESTARTED", "PEER_FAILED", "SYSTEM", "ID_IN_USE")


@dataclass(frozen=True)
class Daemon:
    """One of this side's daemons, as the Dask workers reach it, and its name for the partner's daemon."""

    address: PathLike
    peer: str
    tls: Tls | None = None

    def connect(self, patience: float = 10) -> Client:
        return Client(self.address, tls=self.tls, patience=patience)


def run_once(session: Session, half: Half) -> Steps[Job]:
    """Returns the job however it ended. It is submitted again only while neither side has started it."""
    backoff = Backoff(session.patience)
    while True:
        job = yield from jobs.submit_and_wait(session, half, progress=False)
        if job.start_time or not isinstance(job.error, LinkLostError):
            return job
        yield from backoff.after(job.error)


def run_until_both_succeed(session: Session, half: Half, attempts: int) -> Steps[Job]:
    """The half's id gains the attempt's number. Its outputs must all be shares, which are drawn anew each time."""
    prefix = half.spec.job_id
    for attempt in range(attempts):
        half.spec.job_id = f"{prefix}.{attempt}"
        job = yield from run_once(session, half)
        if job.error is None and (yield from _succeeded_at_peer(session, job)):
            return job
        error = job.error or DuetError.of("PEER_FAILED", "the job failed at the peer in its last step", job.id)
        if error.code not in _ACCIDENTS or not (job.start_time or error.code == "ID_IN_USE"):
            raise error
    raise DuetError.of(error.code, f"{prefix} failed {attempts} times, and last: {error}", error.job)


def _succeeded_at_peer(session: Session, job: Job) -> Steps[bool]:
    backoff = Backoff(session.patience)
    while True:
        try:
            state = yield from jobs.state_at_peer(session, job)
            if state != "RUNNING":
                return state == "SUCCEEDED"
            trouble: DuetError = LinkLostError(f"job {job.id} has not ended at the peer")
        except (LinkLostError, RestartedError) as error:
            trouble = error
        yield from backoff.after(trouble)
