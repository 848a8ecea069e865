"""Running a job in parts on a Dask cluster.

Part p runs on pair p mod k, after part p - k. So each pair has one part at a time, the same on both sides.
"""

import itertools
import re
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import dask
import dask.dataframe as dd
import distributed
import pandas as pd

from duet_client import api, arguments
from duet_client.connection import PathLike
from duet_client.errors import BadInputError, DivisionByZeroError, DuetError, IntegerOverflowError
from duet_client.halves import Options
from duet_client.kinds import Kind
from duet_client.libraries import needed_conversion
from duet_client.missing import Missing
from duet_client.programs import Source, source_of
from duet_client.progress import progress_bar
from duet_client.results import Job
from duet_client.scale.attempts import Daemon
from duet_client.scale.joins import Join, choose_join
from duet_client.scale.splitting import PART, ROW, RULE, ByKey, Column, Split, checked_column
from duet_client.scale.tasks import Layout, Plan, cancel_jobs, check_part, draw_secret, run_part, run_total
from duet_client.tables import find_port, full_name, own_ports, ports_of_columns

_MOST_PARTS = 100_000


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
    if options.get("nulls") is not None:
        options["nulls"] = arguments.nulls(options["nulls"])
    plan = Plan(
        run, party, daemons, source_of(each), source_of(total), inputs or {}, total_inputs or {}, attempts, options
    )
    if plan.each.is_query or plan.total.is_query:
        raise BadInputError("run_in_parts takes only .duet programs; run a query as one job, with Client.run")
    program = cluster.submit(_store_programs, plan, pure=False).result()
    ports = _ports_of(program, plan, frame)
    join = choose_join(program, plan.each.name, party, ports, by, lines)
    by = replace(by or ByKey(), column=join.column) if join else None
    _check_real(program, plan, ports, by)
    columns = {name: _column_of(program, plan, port) for name, port in ports.items()}
    if isinstance(frame, pd.DataFrame):  # Only here are a total's label and all its rows in one place.
        for name in (name for name, column in columns.items() if not column.kind.is_text):
            checked_column(frame, name, columns[name])

    with progress_bar(f"run {run}", progress) as show:
        terms, own_terms = f"{parts} parts, {len(daemons)} pairs, {attempts} attempts", options.get("context") or ""
        first_number = 0
        if by is not None and by.secret is None:
            show("waiting for the peer", 0)
            # Drawing takes the id of the first part, so that a partner who does not draw gets a mismatch at once.
            first_number, side = 1, list(program.parties).index(party)
            by = replace(by, secret=cluster.submit(draw_secret, plan, side, terms, pure=False).result())
        # The daemons read the number of parts from its start, to keep the chance of a false match small over all.
        options["context"] = f"{terms}, by {_describe(by, join, columns)} {own_terms}".strip()
        show("splitting", 0)
        tables, size = _split(cluster, frame, Split(parts, [], columns, by, daemons, plan.patience))
        layout = Layout(parts, columns, by, size, first_number, lines)
        cluster.gather(_submit_in_turn(cluster, "check", check_part, plan, layout, tables))
        results = _submit_in_turn(cluster, "part", run_part, plan, layout, tables)
        del tables
        try:
            for done, result in enumerate(distributed.as_completed(results, loop=cluster.loop), 1):
                result.result()
                show(f"{done} of {parts} parts", done / parts)
        except DuetError:
            cluster.cancel(results)
            cluster.gather([cluster.submit(cancel_jobs, plan, pair, pure=False) for pair in range(len(daemons))])
            raise
        # No call follows this one, however it ends, since the partner must not learn that an output failed here.
        last: Job = cluster.submit(run_total, plan, results, key=f"duet-total-{uuid.uuid4().hex}").result()
    if last.error is not None:
        raise _with_advice_on_parts(last.error, plan, by)
    return last


def _submit_in_turn(
    cluster: Any, name: str, task: Callable[..., object], plan: Plan, layout: Layout, tables: Sequence[Any]
) -> list[Any]:
    futures: list[Any] = []
    token, pairs = uuid.uuid4().hex, len(plan.daemons)
    for part, table in enumerate(tables):
        before = futures[part - pairs] if part >= pairs else None
        futures.append(cluster.submit(task, plan, layout, part, table, before, key=f"duet-{name}-{token}-{part}"))
    return futures


def _with_advice_on_parts(error: DuetError, plan: Plan, by: ByKey | None) -> DuetError:
    if not isinstance(error, IntegerOverflowError | DivisionByZeroError):
        return error
    message = f"{error}. The cause is in {plan.total.name}, or in a part of {plan.each.name}"
    if by is not None:
        message += f", which must drop the results of its padding like select({plan.party}.{by.real}, x / y, 0)"
    return DuetError.of(error.code, message, error.job, error.peer_may_have_output)


def _store_programs(plan: Plan) -> api.Program:
    """With every daemon, so that a wrong address shows at once."""
    for daemon in reversed(plan.daemons):
        with daemon.connect() as client:
            each, total = client.store(plan.each), client.store(plan.total)
            if daemon.peer not in (peers := [peer.peer_id for peer in client.list_peers()]):
                raise BadInputError(f"the daemon at {daemon.address} has no peer {daemon.peer!r}, but {peers}")
    if revealed := [port.name for port in each.outputs if not port.is_shared]:
        raise BadInputError(f"{plan.each.name} would reveal each part's {', '.join(revealed)}; output it `to shares`")
    nulls = plan.options.get("nulls")
    named = {"as_written": plan.options["as_written"], "nulls": nulls if isinstance(nulls, Mapping) else ()}
    for option, names in named.items():
        for name in names:
            if not (find_port(each, plan.party, name) or find_port(total, plan.party, name)):
                raise BadInputError(f"{option}: {name!r} is no input of {plan.party}'s in either program")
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


def _ports_of(program: api.Program, plan: Plan, frame: Any) -> dict[str, api.Port]:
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


def _column_of(program: api.Program, plan: Plan, port: api.Port) -> Column:
    as_written = any(find_port(program, plan.party, name) == port for name in plan.options["as_written"])
    return Column(
        kind=Kind.of(port.type, port.format),
        missing=Missing.of(program, plan.party, port, plan.options.get("nulls"), as_written),
        as_written=as_written,
        input=full_name(port),
        is_key_of_table=any(each.table.input == full_name(port) for each in program.lookups),
    )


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


def _describe(by: ByKey | None, join: Join | None, columns: Mapping[str, Column]) -> str:
    """For a term of every job, since two sides that split in different ways would get a wrong answer."""
    if by is None or join is None:
        return "ranges"
    kind, digest = columns[join.column].kind, by.hasher(b"duet key 1")
    digest.update(" ".join(join.sought).encode())
    return f"{Kind.of('text', kind.format) if kind.is_text else 'number'}, rule {RULE}, key {digest.hexdigest()}"


def _split(cluster: Any, frame: Any, split: Split) -> tuple[list[Any], int | None]:
    """A future of each part's rows, and the size to pad them to. No part is submitted unless every one fits."""
    frame, parts, by = frame[list(split.columns)], split.parts, split.key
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
