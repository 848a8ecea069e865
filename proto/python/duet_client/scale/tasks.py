"""What the Dask workers do for a job in parts.

A task that waits for the partner gives up its worker's thread, so the two clusters may start the pairs in any order
with any number of threads.
"""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import distributed
import numpy as np
import pandas as pd

from duet_client import arguments, arrays, jobs
from duet_client.arrays import Packed
from duet_client.errors import BadInputError, DuetError, TermsMismatchError
from duet_client.halves import Half, Options
from duet_client.programs import Source
from duet_client.results import Job
from duet_client.scale.attempts import Daemon, run_once, run_until_both_succeed
from duet_client.scale.padding import padded
from duet_client.scale.refusals import in_rows_of_frame
from duet_client.scale.splitting import ROW, ByKey, Column, forms_of_numbers, parts_of
from duet_client.shares import Share
from duet_client.steps import Session, Steps, T
from duet_client.tables import find_port

# The two shares of a zero are one random number and its negative, so both sides get a number that nobody else has.
_DRAW = Source("parties first, second\noutput zero = 0 as u128 to shares\n", "secret.duet")


@dataclass(frozen=True)
class Plan:
    """What every task is told."""

    run: str
    party: str
    daemons: Sequence[Daemon]
    each: Source
    total: Source
    inputs: Mapping[str, object]
    total_inputs: Mapping[str, object]
    attempts: int
    options: Options

    @property
    def patience(self) -> float:
        return arguments.duration("timeout", self.options["timeout"]).total_seconds()


@dataclass(frozen=True)
class Layout:
    """How a part's rows become its job's inputs."""

    parts: int
    columns: Mapping[str, Column]
    key: ByKey | None
    size: int | None  # With the padding, if the parts are by a key.
    first_number: int  # In the first part's job id.
    within_parts: Collection[int]


def check_part(plan: Plan, layout: Layout, part: int, table: pd.DataFrame, _before: object) -> None:
    """The partner knows which keys a part has, so it must not see which part is refused."""
    inputs = [_inputs_of(plan, layout, part, table), plan.inputs]
    with _naming_rows_of_frame(layout, table):
        _with_half(plan, part % len(plan.daemons), plan.each, inputs, str(layout.first_number + part), jobs.check)


def run_part(plan: Plan, layout: Layout, part: int, table: pd.DataFrame, _before: object) -> Job:
    """Its request is the same each time that Dask runs it, so it rejoins its jobs."""
    inputs = [_inputs_of(plan, layout, part, table), plan.inputs]
    with _naming_rows_of_frame(layout, table):
        return _run_until_both_succeed(plan, part % len(plan.daemons), plan.each, inputs, layout.first_number + part)


def run_total(plan: Plan, parts: Sequence[Job]) -> Job:
    """Returns the job however it ended. It reveals the answer, so it never runs under a second id."""
    with plan.daemons[0].connect(plan.patience) as client:
        program = client.store(plan.total)
    taken = [port.name for port in program.inputs if port.is_shared and port.name in parts[0].outputs]
    shares = {f"shares.{name}": [part[name] for part in parts] for name in taken}
    distributed.secede()
    return _with_half(plan, 0, plan.total, [shares, plan.total_inputs], "total", run_once)


def draw_secret(plan: Plan, side: int, terms: str) -> bytes:
    """The same on both sides, and for a call that resumes the run."""
    options = Options(timeout=plan.options["timeout"], context=f"{terms}, by a secret to be drawn", as_written=())
    try:
        plan = replace(plan, party=("first", "second")[side], options=options)
        share: Share = _run_until_both_succeed(plan, 0, _DRAW, [], 0)["zero"]
    except TermsMismatchError as error:
        advice = "this side draws the secret of its split, so the partner must split by a key and give no secret too"
        raise DuetError.of(error.code, f"{error}; {advice}", error.job) from None
    (number,) = share.integers()
    return ((-number if share.half else number) % 2**128).to_bytes(16, "little")


def cancel_jobs(plan: Plan, pair: int) -> None:
    """So that the run's other tasks end, and with them the partner's."""
    daemon = plan.daemons[pair]
    with contextlib.suppress(DuetError), daemon.connect(patience=0) as client:
        for job in client.list_jobs(peer=daemon.peer, limit=1000):
            if not job.has_ended and re.fullmatch(rf"{re.escape(plan.run)}\.\d+\.\d+", job.id):
                client.cancel(job)


@contextlib.contextmanager
def _naming_rows_of_frame(layout: Layout, table: pd.DataFrame) -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        names = {*layout.columns, *(column.input for column in layout.columns.values())}
        message = in_rows_of_frame(str(error), sorted(table[ROW]), names, layout.within_parts)
        raise DuetError.of(error.code, message, error.job, error.peer_may_have_output) from None


def _inputs_of(plan: Plan, layout: Layout, part: int, table: pd.DataFrame) -> dict[str, object]:
    table, key, size = table.sort_values(ROW), layout.key, layout.size
    rows = {name: arrays.encode(each.kind, table[name], missing=each.missing) for name, each in layout.columns.items()}
    if key is None or size is None:
        return {**rows}

    def is_elsewhere(number: int) -> bool:
        return bool(parts_of(forms_of_numbers(Packed.of_integers([number])), key, layout.parts)[0] != part)

    whole = {name: padded(rows[name], size, each, plan.party, is_elsewhere) for name, each in layout.columns.items()}
    return {**whole, key.real: Packed.of_array(np.arange(size) < len(table))}


def _run_until_both_succeed(
    plan: Plan, pair: int, source: Source, inputs: Sequence[Mapping[str, object]], number: int
) -> Job:
    distributed.secede()
    return _with_half(
        plan,
        pair,
        source,
        inputs,
        str(number),
        lambda session, half: run_until_both_succeed(session, half, plan.attempts),
    )


def _with_half(
    plan: Plan,
    pair: int,
    source: Source,
    inputs: Sequence[Mapping[str, object]],
    ending: str,
    use: Callable[[Session, Half], Steps[T]],
) -> T:
    """The options that name inputs are for both programs, so each gets only its own."""
    daemon, options = plan.daemons[pair], plan.options.copy()
    with daemon.connect(plan.patience) as client:
        session, program = client.session, client.store(source)
        options["as_written"] = [name for name in options["as_written"] if find_port(program, plan.party, name)]
        if isinstance(nulls := options.get("nulls"), Mapping):
            options["nulls"] = {name: words for name, words in nulls.items() if find_port(program, plan.party, name)}
        job_id = f"{plan.run}.{ending}"
        return client.carry_out(
            jobs.with_half(
                session, source, inputs, None, daemon.peer, plan.party, job_id, options, lambda half: use(session, half)
            )
        )
