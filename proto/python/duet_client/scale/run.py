"""The Dask tasks of a job in parts.

Part p runs on pair p mod k, after part p - k. So each pair has one part at a time, the same on both sides. A task that
waits for the partner gives up its worker's thread, so the two clusters may start the pairs in any order with any number
of threads.
"""

import contextlib
import itertools
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd

from duet_client import api, arguments, arrays, jobs
from duet_client.client import Client
from duet_client.connection import PathLike
from duet_client.errors import BadInputError, DuetError
from duet_client.halves import Options, find_port, own_ports
from duet_client.kinds import Kind
from duet_client.programs import Source, source_of
from duet_client.progress import progress_bar
from duet_client.results import Job
from duet_client.scale.attempts import Daemon, run_once, run_until_both_succeed
from duet_client.scale.splitting import PART, ROW, ByKey, Split, padded
from duet_client.shares import Share

_MOST_PARTS = 100_000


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

    def connect(self, pair: int) -> Client:
        daemon = self.daemons[pair]
        return Client(
            daemon.address,
            tls=daemon.tls,
            patience=arguments.duration("timeout", self.options["timeout"]).total_seconds(),
        )


def run_in_parts(
    cluster: Any,
    frame: Any,
    each: PathLike | Source,
    total: PathLike | Source,
    *,
    daemons: Sequence[Daemon],
    party: str,
    run: str,
    parts: int,
    by: ByKey | None = None,
    inputs: Mapping[str, object] | None = None,
    total_inputs: Mapping[str, object] | None = None,
    attempts: int = 3,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Job:
    """Runs `each` on every part of a pandas or Dask frame, and `total` on the parts' shares. Returns that last job.

    `cluster` is a distributed.Client. The partner makes the same call with the same `run`, `parts` and `attempts`, and
    its ends of the same pairs of daemons in the same order. Without `by`, the parts are ranges of rows. `inputs` are
    given to every part, beside the frame's columns. The same call, on the same data, resumes a run that was
    interrupted.
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}", run):
        raise BadInputError("`run` is up to 100 letters, digits, '.', '_', ':' and '-', from a letter or a digit")
    if not (daemons and 1 <= parts <= _MOST_PARTS and attempts >= 1):
        raise BadInputError(f"a run takes a daemon or more, 1 to {_MOST_PARTS:,} parts, and an attempt or more")
    if not all(isinstance(daemon, Daemon) for daemon in daemons) or not isinstance(by, ByKey | None):
        raise BadInputError("`daemons` is a list of Daemon(address, peer), and `by` is a ByKey(column, secret)")
    if not isinstance(frame, pd.DataFrame | dd.DataFrame):
        raise BadInputError(f"the frame is a pandas or a Dask DataFrame, and not of type {type(frame).__name__}")
    options["timeout"] = arguments.duration("timeout", options.get("timeout") or 3600)
    plan = Plan(
        run, party, daemons, source_of(each), source_of(total), inputs or {}, total_inputs or {}, attempts, options
    )
    program = cluster.submit(_store_programs, plan, pure=False).result()
    kinds = _kinds_of_columns(program, plan, frame, by)
    options["context"] = f"{_describe(parts, len(daemons), attempts, by, kinds)} {options.get('context', '')}".strip()

    with progress_bar(f"run {run}", progress) as show:
        show("splitting", 0)
        tables, size = _split(cluster, frame, kinds, parts, by)
        real = by.real if by else None
        results: list[Any] = []
        token = uuid.uuid4().hex
        for part, table in enumerate(tables):
            before = results[part - len(daemons)] if part >= len(daemons) else None
            task = (_run_part, plan, part, table, kinds, size, real, before)
            results.append(cluster.submit(*task, key=f"duet-part-{token}-{part}"))
        del tables, table
        try:
            for done, result in enumerate(distributed.as_completed(results, loop=cluster.loop), 1):
                result.result()
                show(f"{done} of {parts} parts", done / parts)
            job: Job = cluster.submit(_run_total, plan, results, key=f"duet-total-{token}").result()
        except DuetError:
            cluster.cancel(results)
            cluster.gather([cluster.submit(_cancel_jobs, plan, pair, pure=False) for pair in range(len(daemons))])
            raise
    return job


def _store_programs(plan: Plan) -> api.Program:
    """With every daemon, so that a wrong address shows at once."""
    for daemon in reversed(plan.daemons):
        with Client(daemon.address, tls=daemon.tls) as client:
            each, total = client.store(plan.each), client.store(plan.total)
            if daemon.peer not in (peers := [peer.peer_id for peer in client.list_peers()]):
                raise BadInputError(f"the daemon at {daemon.address} has no peer {daemon.peer!r}, but {peers}")
    if revealed := [port.name for port in each.outputs if not port.is_shared]:
        raise BadInputError(f"{plan.each.name} would reveal each part's {', '.join(revealed)}; output it `to shares`")
    made = {port.name: port for port in each.outputs}
    for port in own_ports(total, plan.party):
        if {port.name, f"{plan.party}.{port.name}", f"public.{port.name}", f"shares.{port.name}"} & set(
            plan.total_inputs
        ):
            continue
        if not port.is_shared or port.name not in made:
            raise BadInputError(
                f"{plan.total.name} takes {port.name}, which is neither a part's output nor in total_inputs"
            )
        wanted, got = Kind.of(port.type, port.format), Kind.of(made[port.name].type, made[port.name].format)
        if not port.is_array or (wanted.type, wanted.scale) != (got.type, got.scale):
            raise BadInputError(f"{plan.total.name} must take shares.{port.name} as an array of {got}")
    return each


def _kinds_of_columns(program: api.Program, plan: Plan, frame: Any, by: ByKey | None) -> dict[str, Kind]:
    ports = {name: find_port(program, plan.party, name) for name in frame.columns if isinstance(name, str)}
    kinds = {name: Kind.of(port.type, port.format) for name, port in ports.items() if port and port.is_array}
    if not kinds:
        raise BadInputError(f"no column of the frame is an array of {plan.party}'s in {plan.each.name}")
    if by is None:
        if find_port(program, plan.party, "real") and "real" not in (*kinds, *plan.inputs):
            raise BadInputError(f"{plan.each.name} takes `real`, which only parts by a key have; give `by=ByKey(...)`")
        return kinds
    if by.column not in kinds or kinds[by.column].is_float:
        raise BadInputError(f"the key {by.column!r} must be a column, and an input of {plan.party}'s that is no float")
    real = find_port(program, plan.party, by.real)
    if real is None or real.type != "bool" or not real.is_array:
        raise BadInputError(
            f"to tell rows from padding, {plan.each.name} needs `input {plan.party}.{by.real}: bool[...]`"
        )
    if by.real in kinds:
        raise BadInputError(f"the input {by.real!r} is to mark the padding, so the frame must have no such column")
    return kinds


def _describe(parts: int, pairs: int, attempts: int, by: ByKey | None, kinds: Mapping[str, Kind]) -> str:
    """A term of every job, since two sides that split in different ways would get a wrong answer.

    The daemons read the number of parts from its start, to keep the chance of a false match small over all of them.
    """
    how = "ranges"
    if by is not None:
        kind = kinds[by.column]
        how = f"{kind if kind.type == 'text' else 'number'} under key {by.hasher(b'duet key 1').hexdigest()}"
    return f"{parts} parts, {pairs} pairs, {attempts} attempts, by {how}"


def _split(
    cluster: Any, frame: Any, kinds: Mapping[str, Kind], parts: int, by: ByKey | None
) -> tuple[list[Any], int | None]:
    """A future of each part's rows, and the size to pad them to. No job is submitted unless every part fits."""
    frame = frame[list(kinds)]
    if isinstance(frame, pd.DataFrame):
        with dask.config.set({"dataframe.convert-string": False}):  # Or it would make text of every Python object.
            frame = dd.from_pandas(frame.reset_index(drop=True), chunksize=250_000, sort=False)
    starts = [0, *itertools.accumulate(cluster.compute(frame.map_partitions(len)).result())]
    labelled = frame.map_partitions(Split(parts, starts, kinds, by).label, meta=frame._meta.assign(**{PART: 0, ROW: 0}))
    # Left to itself, Dask may shuffle through one machine's disk, and lose the rows of the others.
    tables = cluster.compute(
        labelled.set_index(PART, divisions=list(range(parts + 1)), shuffle_method="tasks").to_delayed()
    )
    sizes = cluster.gather(cluster.map(len, tables, pure=False))
    if sum(sizes) != starts[-1]:
        raise BadInputError(f"the frame had {starts[-1]} rows, and then {sum(sizes)}; it must not change as it is read")
    largest = max(sizes)
    size = by.padded_rows(starts[-1], parts) if by else None
    if size is not None and largest > size:
        raise BadInputError(
            f"a part has {largest} rows, as keys repeat; give ByKey a round `rows` above that, not {size}"
        )
    return tables, size


def _run_part(
    plan: Plan,
    part: int,
    table: pd.DataFrame,
    kinds: Mapping[str, Kind],
    size: int | None,
    real: str | None,
    _before: object,
) -> dict[str, Share]:
    """Its request is the same each time that Dask runs it, so it rejoins its jobs."""
    table = table.sort_values(ROW)
    columns: dict[str, object] = {}
    for name, kind in kinds.items():
        rows = arrays.encode(kind, table[name])
        columns[name] = rows if size is None else padded(rows, size, plan.party)
    if size is not None and real is not None:
        columns[real] = np.arange(size) < len(table)
    distributed.secede()
    pair = part % len(plan.daemons)
    with plan.connect(pair) as client:
        steps = jobs.with_half(
            client.session,
            plan.each,
            [columns, plan.inputs],
            plan.daemons[pair].peer,
            plan.party,
            f"{plan.run}.{part}",
            plan.options,
            lambda half: run_until_both_succeed(client.session, half, plan.attempts),
        )
        return dict(client.carry_out(steps).outputs)


def _run_total(plan: Plan, parts: Sequence[Mapping[str, Share]]) -> Job:
    """It reveals the answer, so it never runs under a second id."""
    distributed.secede()
    with plan.connect(0) as client:
        program = client.store(plan.total)
        taken = [port.name for port in program.inputs if port.is_shared and port.name in parts[0]]
        shares = {f"shares.{name}": [part[name] for part in parts] for name in taken}
        steps = jobs.with_half(
            client.session,
            plan.total,
            [shares, plan.total_inputs],
            plan.daemons[0].peer,
            plan.party,
            f"{plan.run}.total",
            plan.options,
            lambda half: run_once(client.session, half),
        )
        job = client.carry_out(steps)
    if job.error is not None:
        raise job.error
    return job


def _cancel_jobs(plan: Plan, pair: int) -> None:
    """So that the run's other tasks end, and with them the partner's."""
    daemon = plan.daemons[pair]
    with contextlib.suppress(DuetError), Client(daemon.address, tls=daemon.tls, patience=0) as client:
        for job in client.list_jobs(peer=daemon.peer, limit=1000):
            if not job.has_ended and re.fullmatch(rf"{re.escape(plan.run)}\.\d+\.\d+", job.id):
                client.cancel(job)
