"""A SQL file with its tables."""

import csv
import io
import re
from dataclasses import dataclass, field, replace

PARTIES = ("north", "south")


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    columns: dict  # By name, what follows it in CREATE TABLE.
    rows: tuple  # Of texts, numbers and Nones.
    constraints: tuple = ()

    @property
    def path(self):
        return f"{self.schema}.{self.name}"

    def declaration(self):
        parts = [*(f"{name} {declared}" for name, declared in self.columns.items()), *self.constraints]
        return f"CREATE TABLE {self.path} ({', '.join(parts)});"

    def csv(self):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.columns, *self.rows])
        return text.getvalue()


@dataclass(frozen=True)
class View:
    name: str
    query: str
    audience: tuple = PARTIES
    ordered: tuple = ()  # The places of the columns whose values must come in PostgreSQL's order.
    may_fail: bool = False  # Every row in which it might overflow or divide by zero counts.


@dataclass(frozen=True)
class Case:
    name: str
    tables: tuple
    views: tuple
    settings: dict = field(default_factory=dict)
    # Settings under which no view passes a bound, if it may under the others.
    ample_settings: dict | None = None

    @property
    def granted(self):
        return [view for view in self.views if view.audience]

    def source(self):
        lines = [f"CREATE SCHEMA {party};" for party in PARTIES]
        lines += [f"SET duet.{name} = {value};" for name, value in self.settings.items()]
        lines += [table.declaration() for table in self.tables]
        lines += [f"CREATE VIEW {view.name} AS {view.query};" for view in self.views]
        lines += [f"GRANT SELECT ON {view.name} TO {', '.join(view.audience)};" for view in self.granted]
        return "\n".join([*lines, ""])

    def with_only(self, views):
        """Those views, and the tables and the other views that they read."""
        kept, text = [], ""
        for view in reversed(self.views):
            if view in views or re.search(rf"\b{view.name}\b", text):
                kept.insert(0, view if view in views else replace(view, audience=()))
                text += f" {view.query}"
        tables = tuple(table for table in self.tables if re.search(rf"\b{table.name}\b", text))
        return replace(self, tables=tables or self.tables[:1], views=tuple(kept))

    def write(self, folder):
        """Returns the file's path, and by table the options that give it."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "query.sql").write_text(self.source(), encoding="utf-8")
        for table in self.tables:
            (folder / f"{table.name}.csv").write_text(table.csv(), encoding="utf-8")
        files = {table.path: folder / f"{table.name}.csv" for table in self.tables}
        # A NaN is data, and so is a row that happens to be a sum.
        return folder / "query.sql", {
            path: [f"--table={path}={file}", f"--data-line={file}=2-", "--null", ""] for path, file in files.items()
        }
