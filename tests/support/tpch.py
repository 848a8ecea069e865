"""TPC-H, from the folder that DUET_TPCH names. It is no part of the project.

schema.sql          two schemas, and a CREATE TABLE schema.name for each of the eight tables
queries/q01.sql     and so on, each one SELECT that names its tables without their schemas
sf0.01/, sf1/       a CSV file with a header for each table, such as lineitem.csv
"""

import os
import re
from pathlib import Path

from sql_files import SqlJob

FOLDER = Path(os.environ["DUET_TPCH"]).resolve() if "DUET_TPCH" in os.environ else None
QUERIES = range(1, 23)


def tpch_job(number, scale):
    """Its view is granted to both parties, and it declares only the tables that it reads."""
    assert FOLDER is not None
    schema = (FOLDER / "schema.sql").read_text()
    query = (FOLDER / "queries" / f"q{number:02}.sql").read_text().strip().removesuffix(";")
    statements = re.findall(r"CREATE SCHEMA \w+;", schema)
    tables = {}
    for table in re.finditer(r"CREATE TABLE (\w+)\.(\w+)[^;]*;", schema):
        owner, name = table.groups()
        if not re.search(rf"\b{name}\b", query):
            continue
        statements.append(table[0])
        tables[f"{owner}.{name}"] = FOLDER / f"sf{scale}" / f"{name}.csv"
        if owner != "public":
            query = re.sub(rf"\b{name}\b", f"{owner}.{name}", query)
    job = SqlJob("\n".join([*statements, f"CREATE VIEW answer AS\n{query};\n"]), "answer", tables)
    job.text += f"GRANT SELECT ON answer TO {', '.join(job.parties())};\n"
    return job
