"""Queries through the API, with a table as a dict of columns and a view as a list of rows."""

from daemons import new_id
from stubs import pb

SCHEMAS = "CREATE SCHEMA club; CREATE SCHEMA shop;\n"


def source(text):
    return {"sql": pb.SqlSource(text=SCHEMAS + text, file_name="query.sql")}


def table(name, /, **columns):
    """A column is a list of values, which go as texts, or the fields of a TableColumn."""
    fields = {
        name: values if isinstance(values, dict) else {"texts": ["" if each is None else str(each) for each in values]}
        for name, values in columns.items()
    }
    return pb.Table(name=name, columns=[pb.TableColumn(name=name, **each) for name, each in fields.items()])


def is_valid(column, row):
    return not column.valid or bool(column.valid[row // 8] >> row % 8 & 1)


def views_of(job):
    assert job.state == pb.Job.SUCCEEDED, job.error
    return {
        view.name: [
            tuple(column.texts[row] if is_valid(column, row) else None for column in view.columns)
            for row in range(view.rows)
        ]
        for view in job.views
    }


def run_query(pair, clubs, shops, job_id=None, **fields):
    """Alice is the club. Returns both ended jobs."""
    job_id = job_id or new_id()
    pair.alice.submit(job_id, "club", {}, tables=clubs, **fields)
    pair.bob.submit(job_id, "shop", {}, tables=shops, **fields)
    return pair.alice.ended(job_id), pair.bob.ended(job_id)
