"""Submitting jobs and waiting for them.

The client always picks a job's id itself. So it can repeat any call that broke: the daemon gives the same job for the
same request, and never runs an id twice.
"""

import contextlib
import dataclasses
import secrets
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Unpack

import numpy as np

from duet_client import api, arguments, programs, steps
from duet_client.errors import BadInputError, NotFoundError, RestartedError, UnreachableError
from duet_client.halves import Half, Options
from duet_client.kinds import Kind
from duet_client.programs import ProgramLike
from duet_client.progress import progress_bar
from duet_client.results import LEFT_OUT, Job, State, decode_pieces, rearranged_outputs, state_of
from duet_client.steps import Backoff, Call, CallTimedOut, Session, Steps, Work, ask, repeatable

if TYPE_CHECKING:
    from duet_client.query_tables import Tables
    from duet_client.tables import Inputs

Progress = bool | Callable[[Job], object] | None

# A small job takes one call. One that outlasts this is watched.
_QUICK_SECONDS = 1
_WORDS = {"WAITING": "waiting for the peer"}


def run(
    session: Session,
    program: ProgramLike,
    inputs: "Inputs" = (),
    *,
    peer: str,
    party: str | int,
    tables: "Tables | None" = None,
    job: str | None = None,
    progress: Progress = None,
    **options: Unpack[Options],
) -> Steps[Job]:
    """Submits this side's half of a job, waits, and returns it with its outputs, or raises its error.

    A .sql file takes `tables` in place of `inputs`: a frame, a Parquet file or a dict of columns under each table's
    name. Its outputs are its views, as frames.

    `job` is the id that the peer submits too; leave it out to call the peer's standing offer, which fails at once if
    there is none. Interrupting the call leaves the job running, and the same call rejoins it. `progress` is True or
    False for a bar, or a function of the job.
    """

    def finish(half: Half) -> Steps[Job]:
        half.spec.needs_offer = half.spec.needs_offer or job is None
        if half.fold():
            try:
                quick = yield Call("Jobs/RunJob", api.RunJobRequest(spec=half.spec), timeout=_QUICK_SECONDS)
                return (yield from _with_outputs(session, quick))
            except (CallTimedOut, UnreachableError, RestartedError):
                pass
        return _succeeded((yield from submit_and_wait(session, half, progress)))

    return with_half(session, program, inputs, tables, peer, party, _id_or_new(job), options, finish)


def submit(
    session: Session,
    program: ProgramLike,
    inputs: "Inputs" = (),
    *,
    peer: str,
    party: str | int,
    tables: "Tables | None" = None,
    job: str | None = None,
    **options: Unpack[Options],
) -> Steps[Job]:
    """As `run`, but returns once the daemon has the job. Pass the result to `wait`."""

    def create(half: Half) -> Steps[Job]:
        return Job.of((yield from _create(session, half)), LEFT_OUT)

    return with_half(session, program, inputs, tables, peer, party, _id_or_new(job), options, create)


def wait(session: Session, job: Job | str, *, peer: str = "-", progress: Progress = None) -> Steps[Job]:
    """Waits for a job's end, and returns it with its outputs, or raises its error."""
    return _succeeded((yield from _watch(session, _name_of(job, peer), progress)))


def get_job(session: Session, job: Job | str, *, peer: str = "-") -> Steps[Job]:
    """A job as it is now, with its outputs or its `error`. The peer is needed only if several have that id."""
    message = yield from ask(session, "Jobs/GetJob", api.GetJobRequest(name=_name_of(job, peer)))
    return (yield from _with_outputs(session, message))


def state_at_peer(session: Session, job: Job | str, *, peer: str = "-") -> Steps[State | None]:
    """Asks the peer's daemon how one of this side's jobs stands there. None if it has not started there."""
    answer = yield from ask(session, "Jobs/GetJobAtPeer", api.GetJobAtPeerRequest(name=_name_of(job, peer)))
    return state_of(answer.state) if answer.state else None


def list_jobs(session: Session, *, peer: str = "-", limit: int | None = 100) -> Steps[list[Job]]:
    """The newest first, without their outputs."""
    request = api.ListJobsRequest(parent=f"peers/{peer}")
    return [
        Job.of(each, LEFT_OUT) for each in (yield from steps.list_all(session, "Jobs/ListJobs", request, "jobs", limit))
    ]


def cancel(session: Session, job: Job | str, *, peer: str = "-") -> Steps[Job]:
    """Ends a job on both sides, unless it has ended, and returns its final state."""
    return Job.of((yield from ask(session, "Jobs/CancelJob", api.CancelJobRequest(name=_name_of(job, peer)))), LEFT_OUT)


def delete_job(session: Session, job: Job | str, *, peer: str = "-") -> Steps[None]:
    """Deletes an ended job and its outputs. An id that started stays used."""
    return steps.delete(session, "Jobs/DeleteJob", api.DeleteJobRequest(name=_name_of(job, peer)))


def with_half(
    session: Session,
    program: ProgramLike,
    inputs: "Inputs",
    tables: "Tables | None",
    peer: str,
    party: str | int,
    job: str,
    options: Options,
    use: Callable[[Half], Steps[steps.T]],
) -> Steps[steps.T]:
    """The daemon may have lost a program since this client stored it."""
    half = Half((yield from programs.resolve(session, program)), peer, party, options)
    half.spec.job_id = job
    yield from half.add(inputs, tables)
    try:
        return (yield from use(half))
    except NotFoundError as error:
        if isinstance(program, api.Program) or half.spec.program_digest not in str(error):
            raise
    yield from programs.store(session, program)
    return (yield from use(half))


def submit_and_wait(session: Session, half: Half, progress: Progress) -> Steps[Job]:
    """Returns the job however it ended. One that a restart caught before it started is submitted again."""
    backoff = Backoff(session.patience)
    while True:
        created = yield from _create(session, half)
        try:
            has_failed = created.HasField("error")
            job = Job.of(created) if has_failed else (yield from _watch(session, created.name, progress, backoff))
        except NotFoundError as lost:  # A crash came before its record was on the disk.
            yield from backoff.after(lost)
            continue
        if not isinstance(job.error, RestartedError) or job.start_time:
            return job
        yield from backoff.after(job.error)


def check(session: Session, half: Half) -> Steps[None]:
    """Raises what submitting it would raise of its inputs. No job is made, and the peer hears nothing."""
    yield from repeatable(session, lambda: Call("Jobs/CheckJob", _upload_of(half)))


def _upload_of(half: Half) -> Iterator[api.UploadJobRequest]:
    return half.upload(api.UploadJobRequest(spec=half.spec))


def _create(session: Session, half: Half) -> Steps[api.Job]:
    def make_call() -> Call:
        if half.fold():
            return Call("Jobs/CreateJob", api.CreateJobRequest(spec=half.spec))
        return Call("Jobs/UploadJob", _upload_of(half))

    backoff = Backoff(session.patience)
    while True:
        try:
            created: api.Job = yield make_call()
            return created
        except (UnreachableError, RestartedError) as error:
            error.job, error.peer_may_have_output = half.spec.job_id, True
            yield from backoff.after(error)


def _watch(session: Session, name: str, progress: Progress, backoff: Backoff | None = None) -> Steps[Job]:
    patient, job_id = backoff or Backoff(session.patience), name.rsplit("/", 1)[-1]
    with progress_bar(f"job {job_id}", progress if not callable(progress) else False) as show:

        def note(message: api.Job) -> None:
            if message.HasField("end_time"):
                return
            patient.reset()
            job = Job.of(message)
            if callable(progress):
                progress(job)
            show(_WORDS.get(job.state, job.state.lower()), job.progress)

        while True:
            try:
                last = yield Call("Jobs/WatchJob", api.WatchJobRequest(name=name), on_item=note)
                break
            except UnreachableError as error:
                error.job, error.peer_may_have_output = job_id, True
                yield from patient.after(error)
    return (yield from _with_outputs(session, last))


def _with_outputs(session: Session, message: api.Job) -> Steps[Job]:
    job = yield from _read_outputs(session, message)
    if any(isinstance(value, np.ndarray) for value in job.outputs.values()):
        known = [each for each in list(session.programs.values()) if each.digest == message.program_digest]
        with contextlib.suppress(NotFoundError):  # The outputs outlive a program that is deleted.
            program = known[0] if known else (yield from programs.get_program(session, message.program_digest))
            return dataclasses.replace(job, rearranged=rearranged_outputs(program, message.party))
    return job


def _read_outputs(session: Session, message: api.Job) -> Steps[Job]:
    if not message.outputs_omitted and not message.views:  # Views are read packed, which their texts here are not.
        return Job.of(message)
    pieces: dict[str, list[api.ReadOutputsResponse]] = {}

    def make_call() -> Call:
        pieces.clear()
        request = api.ReadOutputsRequest(name=message.name)
        return Call("Jobs/ReadOutputs", request, on_item=lambda piece: pieces.setdefault(piece.name, []).append(piece))

    def decode() -> Job:
        if any(each[0].HasField("view") for each in pieces.values()):
            views = {name: session.make_frame([piece.view for piece in each]) for name, each in pieces.items()}
            return Job.of(message, views)
        kinds = {name: Kind.of(each[0].type, each[0].format) for name, each in pieces.items()}
        return Job.of(message, {name: decode_pieces(each) for name, each in sorted(pieces.items())}, kinds)

    yield from repeatable(session, make_call)
    job: Job = yield Work(decode)
    return job


def _succeeded(job: Job) -> Job:
    if job.error is not None:
        raise job.error
    return job


def _id_or_new(job: str | None) -> str:
    if job == "":
        raise BadInputError("the job's id is empty")
    return secrets.token_hex(16) if job is None else arguments.text("job", job)


def _name_of(job: Job | str, peer: str) -> str:
    return job.message.name if isinstance(job, Job) else f"peers/{peer}/jobs/{job}"
