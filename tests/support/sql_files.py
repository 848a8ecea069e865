"""A SQL program with its tables in CSV files, for `duet` and for PostgreSQL."""

import dataclasses
import re
from decimal import Decimal

NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclasses.dataclass
class SqlJob:
    """`text` grants `view` to the first party. `tables` has a CSV file with a header for each `schema.table`."""

    text: str
    view: str
    tables: dict

    def parties(self):
        return re.findall(r"CREATE SCHEMA (\w+)", self.text)

    def options(self, party=None):
        """For the tables that this party gives, or for all."""
        given = [name for name in self.tables if party is None or name.split(".")[0] in (party, "public")]
        return [f"--table={name}={self.tables[name]}" for name in given]

    def expected(self, postgres):
        setup = [f"CREATE ROLE {party};" for party in self.parties()] + [self.text]
        setup += [rf"\copy {name} FROM '{file}' CSV HEADER" for name, file in self.tables.items()]
        (rows,) = postgres.answers("\n".join([*setup, "ANALYZE;"]), [f"SELECT * FROM {self.view}"])
        assert isinstance(rows, list), rows
        return rows

    def differences(self, printed, expected):
        """Between the JSON of `duet` and PostgreSQL's rows, in their order."""
        assert "outputs" in printed, printed
        rows = [list(row.values()) for row in printed["outputs"][self.view]]
        if len(rows) != len(expected):
            return [f"{len(rows)} rows, and not {len(expected)}"]
        return [(row, right) for row, right in zip(rows, expected, strict=True) if not all(map(agree, row, right))]


def agree(ours, theirs):
    """Duet trims a text, and promises ten places of a quotient."""
    if ours is None or theirs is None:
        return ours is theirs
    if NUMBER.fullmatch(ours) and NUMBER.fullmatch(theirs):
        return abs(Decimal(ours) - Decimal(theirs)) <= Decimal("1e-10")
    return ours in (theirs, theirs.strip())
