"""Runs a case in Duet, compares its views with PostgreSQL's, and cuts a case that differs down to little."""

import itertools
import json
import shlex
from dataclasses import dataclass, replace

from daemons import PATIENCE, duet, new_id, options_of

from .answers import answers_of, difference
from .cases import PARTIES

MOST_RUNS_TO_SHRINK = 60
# The manual lists these, and the generator now and then writes one.
REFUSALS = ("would see the padding of this char(n)", "cannot mix varchar and char(n)", "in the ON of an outer join")
VERIFIED_WAYS = ("authenticated", "covert", "tinyot")
REFUSALS_IF_VERIFIED = ("a covert or malicious job cannot", "needs a length of at most", "that the two agree")


@dataclass(frozen=True)
class Fault:
    kind: str  # It stays the same while a case is cut down.
    text: str


class SqlChecker:
    """A way to run is "eval", "auto", or one for `options_of`."""

    def __init__(self, postgres, folder, pair=None):
        self.postgres, self.folder, self.pair = postgres, folder, pair
        self.views = self.refused = 0

    def run(self, case, way):
        """Returns pairs of the parties that a result is for, and its JSON."""
        path, tables = case.write(self.folder / "run")
        if way == "eval":
            printed = duet("eval", path, "--json", *itertools.chain(*tables.values()))
            return [(PARTIES, self.parsed(printed.returncode, printed.stdout, printed.stderr))]
        job, runs = new_id(), []
        for side, party in zip(self.pair, PARTIES, strict=True):
            own = [each for table in case.tables if table.schema in (party, "public") for each in tables[table.path]]
            options = ["--peer", side.peer, "--job", job, "--as", party, "--json", "--timeout=1m"]
            runs.append(side.spawn("run", path, *options, *own, *(options_of(way) if way != "auto" else ())))
        printed = [run.communicate(timeout=PATIENCE) for run in runs]
        return [
            ((party,), self.parsed(run.returncode, *texts))
            for party, run, texts in zip(PARTIES, runs, printed, strict=True)
        ]

    @staticmethod
    def parsed(status, output, errors):
        if status < 0 or not output:
            return {"error": {"code": f"status {status}", "message": errors}}
        return json.loads(output)

    def fault_in(self, case, way, answers):
        """At most one of its views fails in PostgreSQL. None if Duet agrees."""
        results = self.run(case, way)
        codes = [result.get("error", {}).get("code") for _, result in results]
        if "BOUND_EXCEEDED" in codes and case.ample_settings not in (None, case.settings):
            return self.fault_in(replace(case, settings=case.ample_settings), way, answers)
        for parties, result in results:
            views = [view for view in case.granted if set(view.audience) & set(parties)]
            code = next((answers[view.name].error for view in views if answers[view.name].error), None)
            error = result.get("error", {})
            if error.get("code") != code:
                return Fault(str(error.get("code")), f"PostgreSQL ends with {code}, and Duet with {error or result}")
            if code:
                continue
            if set(result.get("outputs", {})) != {view.name for view in views}:
                return Fault("views", f"{parties} learn {result}")
            for view in views:
                answer, shown = answers[view.name], result["outputs"][view.name]
                if text := difference(view, answer, shown):
                    rows = [list(row.values()) for row in shown[:30]]
                    return Fault("rows", f"{view.name}: {text}\nPostgreSQL: {answer.rows[:30]}\nDuet:       {rows}")
        return None

    def faults(self, case, way, answers):
        """Yields each smallest set of views that differs, as a case with its fault."""
        failing = [view for view in case.granted if answers[view.name].error]
        waiting = [[view] for view in failing] + [[view for view in case.granted if view not in failing]]

        def search(views):
            part = case.with_only(views)
            fault = self.fault_in(part, way, answers) if views else None
            halves = (views[: len(views) // 2], views[len(views) // 2 :]) if fault and len(views) > 1 else ()
            return [found for half in halves for found in search(half)] or [(part, fault)] * bool(fault)

        refusals = REFUSALS + REFUSALS_IF_VERIFIED * (way in VERIFIED_WAYS)
        self.views += len(case.granted)
        for part, fault in itertools.chain(*map(search, waiting)):
            if fault.kind == "BAD_INPUT" and any(refusal in fault.text for refusal in refusals):
                self.refused += len(part.granted)
            else:
                yield part, fault

    def shrunk(self, case, way, fault):
        """With fewer rows, and a fault of the same kind."""
        runs = 0
        for place, table in enumerate(case.tables):
            step = len(table.rows)
            while step > 0:
                for first in reversed(range(0, len(case.tables[place].rows), step)):
                    if (runs := runs + 1) > MOST_RUNS_TO_SHRINK:
                        return case, fault
                    rows = case.tables[place].rows
                    tables = list(case.tables)
                    tables[place] = replace(table, rows=rows[:first] + rows[first + step :])
                    smaller = replace(case, tables=tuple(tables))
                    found = self.fault_in(smaller, way, answers_of(self.postgres, smaller))
                    if found and found.kind == fault.kind:
                        case, fault = smaller, found
                step //= 2
        return case, fault

    def check(self, case, way="eval"):
        """Returns PostgreSQL's answers."""
        answers = answers_of(self.postgres, case)
        for part, fault in self.faults(case, way, answers):
            smallest, fault = self.shrunk(part, way, fault)
            path, tables = smallest.write(self.folder / "smallest")
            command = f"duet eval {path} {shlex.join(itertools.chain(*tables.values()))}"
            raise AssertionError(f"{case.name} under {way}: {fault.text}\n{smallest.source()}\n{command}")
        return answers
