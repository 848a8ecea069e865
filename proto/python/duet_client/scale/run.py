"""The Dask tasks of a job in parts.

Part p runs on pair p mod k, after part p - k. So each pair has one part at a time, the same on both sides. A task that
waits for the partner gives up its worker's thread, so the two clusters may start the pairs in any order with any number
of threads.
"""

import contextlib
import itertools
import re
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd

from duet_client import api, arguments, arrays, jobs
from duet_client.connection import PathLike
from duet_client.errors import BadInputError, DuetError, TermsMismatchError, warn
from duet_client.halves import Options
from duet_client.kinds import Kind
from duet_client.libraries import needed_conversion
from duet_client.programs import Source, source_of
from duet_client.progress import progress_bar
from duet_client.results import Job
from duet_client.scale.attempts import Daemon, run_once, run_until_both_succeed
from duet_client.scale.joins import Join, choose_join
from duet_client.scale.splitting import PART, ROW, RULE, ByKey, Split, checked_column, padded
from duet_client.shares import Share
from duet_client.tables import find_port, own_ports, ports_of_columns

_MOST_PARTS = 100_000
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
class Outcome:
    job: Job
    warnings: list[str]  # For the caller, who does not see those of a worker.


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
    within_parts: Collection[int] = (),
    inputs: Mapping[str, object] | None = None,
    total_inputs: Mapping[str, object] | None = None,
    attempts: int = 3,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Job:
    """Runs `each` on every part of a pandas or Dask frame, and `total` on the parts' shares. Returns that last job.

    `cluster` is a distributed.Client. The partner makes the same call with the same `run`, `parts` and `attempts`, and
    its ends of the same pairs of daemons in the same order. The rows are split by the column that `each` joins on, or
    into ranges if it joins on none. A program that no split suits is refused, unless the lines that relate its rows are
    listed in `within_parts`, as meant to see one part only. `inputs` are given to every part, beside the frame's
    columns. The same call, on the same data, resumes a run that was interrupted.
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}", run):
        raise BadInputError("`run` is up to 100 letters, digits, '.', '_', ':' and '-', from a letter or a digit")
    if not (daemons and 1 <= parts <= _MOST_PARTS and attempts >= 1):
        raise BadInputError(f"a run takes a daemon or more, 1 to {_MOST_PARTS:,} parts, and an attempt or more")
    if not all(isinstance(daemon, Daemon) for daemon in daemons) or not isinstance(by, ByKey | None):
        raise BadInputError("`daemons` is a list of Daemon(address, peer), and `by` is a ByKey(column, secret)")
    if conversion := needed_conversion(frame):
        raise BadInputError(f"the frame {conversion}")
    if not isinstance(within_parts, Collection):
        raise BadInputError("within_parts is a list of the numbers of lines")
    lines = {arguments.count("a line in within_parts", line) for line in within_parts}
    if not isinstance(frame, pd.DataFrame | dd.DataFrame):
        raise BadInputError(f"the frame is a pandas or a Dask DataFrame, and not of type {type(frame).__name__}")
    options["timeout"] = arguments.duration("timeout", options.get("timeout") or 3600)
    options["as_written"] = arguments.names("as_written", options.get("as_written") or ())
    plan = Plan(
        run, party, daemons, source_of(each), source_of(total), inputs or {}, total_inputs or {}, attempts, options
    )
    program = cluster.submit(_store_programs, plan, pure=False).result()
    columns = _columns_of(program, plan, frame)
    join = choose_join(program, plan.each.name, party, columns, by, lines)
    by = replace(by or ByKey(), column=join.column) if join else None
    _check_real(program, plan, columns, by)
    kinds = {name: Kind.of(port.type, port.format) for name, port in columns.items()}
    meant = [find_port(program, party, name) for name in options["as_written"]]
    as_written = {name for name, port in columns.items() if port in meant}
    if isinstance(frame, pd.DataFrame):  # Only here are a total's label and all its rows in one place.
        for name in (name for name, kind in kinds.items() if kind.type != "text"):
            checked_column(frame, name, kinds[name], name in as_written)

    with progress_bar(f"run {run}", progress) as show:
        terms, own_terms = f"{parts} parts, {len(daemons)} pairs, {attempts} attempts", options.get("context") or ""
        first_number = 0
        if by is not None and by.secret is None:
            show("waiting for the peer", 0)
            # Drawing takes the id of the first part, so that a partner who does not draw gets a mismatch at once.
            first_number, side = 1, list(program.parties).index(party)
            by = replace(by, secret=cluster.submit(_draw_secret, plan, side, terms, pure=False).result())
        # The daemons read the number of parts from its start, to keep the chance of a false match small over all.
        options["context"] = f"{terms}, by {_describe(by, join, kinds)} {own_terms}".strip()
        show("splitting", 0)
        tables, size = _split(cluster, frame, Split(parts, [], kinds, as_written, by, daemons, plan.patience))
        real = by.real if by else None
        results: list[Any] = []
        token = uuid.uuid4().hex
        for part, table in enumerate(tables):
            before = results[part - len(daemons)] if part >= len(daemons) else None
            task = (_run_part, plan, part, first_number + part, table, kinds, size, real, before)
            results.append(cluster.submit(*task, key=f"duet-part-{token}-{part}"))
        del tables, table
        try:
            doubts: dict[str, None] = {}
            for done, result in enumerate(distributed.as_completed(results, loop=cluster.loop), 1):
                doubts |= dict.fromkeys(result.result().warnings)
                show(f"{done} of {parts} parts", done / parts)
            for doubt in doubts:  # Before the answer is revealed, so that a warning can be made to stop that.
                warn(doubt)
            last: Outcome = cluster.submit(_run_total, plan, results, key=f"duet-total-{token}").result()
        except DuetError:
            cluster.cancel(results)
            cluster.gather([cluster.submit(_cancel_jobs, plan, pair, pure=False) for pair in range(len(daemons))])
            raise
    for doubt in last.warnings:
        warn(doubt)
    return last.job


def _store_programs(plan: Plan) -> api.Program:
    """With every daemon, so that a wrong address shows at once."""
    for daemon in reversed(plan.daemons):
        with daemon.connect() as client:
            each, total = client.store(plan.each), client.store(plan.total)
            if daemon.peer not in (peers := [peer.peer_id for peer in client.list_peers()]):
                raise BadInputError(f"the daemon at {daemon.address} has no peer {daemon.peer!r}, but {peers}")
    if revealed := [port.name for port in each.outputs if not port.is_shared]:
        raise BadInputError(f"{plan.each.name} would reveal each part's {', '.join(revealed)}; output it `to shares`")
    for name in plan.options["as_written"]:
        if not (find_port(each, plan.party, name) or find_port(total, plan.party, name)):
            raise BadInputError(f"as_written: {name!r} is no input of {plan.party}'s in either program")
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


def _columns_of(program: api.Program, plan: Plan, frame: Any) -> dict[str, api.Port]:
    ports = ports_of_columns(program, plan.party, frame.columns)
    columns = {name: port for name, port in ports.items() if port.is_array}
    if not columns:
        raise BadInputError(f"no column of the frame is an array of {plan.party}'s in {plan.each.name}")
    lengths = {port.length for port in columns.values()}
    for name in plan.inputs:
        port = find_port(program, plan.party, name)
        if port is not None and port.is_array and port.length in lengths and not port.length.isdigit():
            raise BadInputError(f"input {name} has a value for each row of the frame, so it must be a column of that")
    return columns


def _check_real(program: api.Program, plan: Plan, columns: Mapping[str, api.Port], by: ByKey | None) -> None:
    real = find_port(program, plan.party, by.real if by else "real")
    if by is None:
        given = [*columns.values(), *(find_port(program, plan.party, name) for name in plan.inputs)]
        if real is not None and real not in given:
            raise BadInputError(f"{plan.each.name} takes `real`, which only parts by a key have; give `by=ByKey(...)`")
        return
    length = columns[str(by.column)].length
    if real is None or real.type != "bool" or real.length != length:
        raise BadInputError(
            f"the parts are by the key {by.column!r}, and padded; to tell rows from padding, {plan.each.name} needs "
            f"`input {plan.party}.{by.real}: bool[{length}]`"
        )
    if real in columns.values():
        raise BadInputError(f"the input {by.real!r} is to mark the padding, so the frame must have no such column")


def _describe(by: ByKey | None, join: Join | None, kinds: Mapping[str, Kind]) -> str:
    """For a term of every job, since two sides that split in different ways would get a wrong answer."""
    if by is None or join is None:
        return "ranges"
    kind, digest = kinds[join.column], by.hasher(b"duet key 1")
    digest.update(" ".join(join.sought).encode())
    return f"{kind if kind.type == 'text' else 'number'}, rule {RULE}, key {digest.hexdigest()}"


def _split(cluster: Any, frame: Any, split: Split) -> tuple[list[Any], int | None]:
    """A future of each part's rows, and the size to pad them to. No part is submitted unless every one fits."""
    frame, parts, by = frame[list(split.kinds)], split.parts, split.key
    if isinstance(frame, pd.DataFrame):
        with dask.config.set({"dataframe.convert-string": False}):  # Or it would make text of every Python object.
            frame = dd.from_pandas(frame.reset_index(drop=True), chunksize=250_000, sort=False)
    starts = [0, *itertools.accumulate(cluster.compute(frame.map_partitions(len)).result())]
    labelled = frame.map_partitions(replace(split, starts=starts).label, meta=frame._meta.assign(**{PART: 0, ROW: 0}))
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
    number: int,
    table: pd.DataFrame,
    kinds: Mapping[str, Kind],
    size: int | None,
    real: str | None,
    _before: object,
) -> Outcome:
    """Its request is the same each time that Dask runs it, so it rejoins its jobs. `number` is for their ids."""
    table = table.sort_values(ROW)
    columns: dict[str, object] = {}
    for name, kind in kinds.items():
        rows = arrays.encode(kind, table[name], means_nan=True)  # Splitting has refused any other.
        columns[name] = rows if size is None else padded(rows, size, plan.party)
    if size is not None and real is not None:
        columns[real] = np.arange(size) < len(table)
    return _run_job(plan, part % len(plan.daemons), plan.each, [columns, plan.inputs], str(number), repeats=True)


def _run_total(plan: Plan, parts: Sequence[Outcome]) -> Outcome:
    """It reveals the answer, so it never runs under a second id."""
    with plan.daemons[0].connect(plan.patience) as client:
        program = client.store(plan.total)
    taken = [port.name for port in program.inputs if port.is_shared and port.name in parts[0].job.outputs]
    shares = {f"shares.{name}": [part.job[name] for part in parts] for name in taken}
    return _run_job(plan, 0, plan.total, [shares, plan.total_inputs], "total", repeats=False)


def _draw_secret(plan: Plan, side: int, terms: str) -> bytes:
    """The same on both sides, and for a call that resumes the run."""
    options = Options(timeout=plan.options["timeout"], context=f"{terms}, by a secret to be drawn", as_written=())
    try:
        plan = replace(plan, party=("first", "second")[side], options=options)
        share: Share = _run_job(plan, 0, _DRAW, [], "0", repeats=True).job["zero"]
    except TermsMismatchError as error:
        advice = "this side draws the secret of its split, so the partner must split by a key and give no secret too"
        raise DuetError.of(error.code, f"{error}; {advice}", error.job) from None
    (number,) = share.integers()
    return ((-number if share.half else number) % 2**128).to_bytes(16, "little")


def _run_job(
    plan: Plan, pair: int, source: Source, inputs: Sequence[Mapping[str, object]], ending: str, *, repeats: bool
) -> Outcome:
    distributed.secede()
    warnings: list[str] = []
    with plan.daemons[pair].connect(plan.patience) as client:
        session, options = client.session, plan.options.copy()
        session.warn = warnings.append
        program = client.store(source)
        options["as_written"] = [name for name in options["as_written"] if find_port(program, plan.party, name)]
        steps = jobs.with_half(
            session,
            source,
            inputs,
            plan.daemons[pair].peer,
            plan.party,
            f"{plan.run}.{ending}",
            options,
            lambda half: run_until_both_succeed(session, half, plan.attempts) if repeats else run_once(session, half),
        )
        job = client.carry_out(steps)
    if job.error is not None:
        raise job.error
    return Outcome(job, warnings)


def _cancel_jobs(plan: Plan, pair: int) -> None:
    """So that the run's other tasks end, and with them the partner's."""
    daemon = plan.daemons[pair]
    with contextlib.suppress(DuetError), daemon.connect(patience=0) as client:
        for job in client.list_jobs(peer=daemon.peer, limit=1000):
            if not job.has_ended and re.fullmatch(rf"{re.escape(plan.run)}\.\d+\.\d+", job.id):
                client.cancel(job)
