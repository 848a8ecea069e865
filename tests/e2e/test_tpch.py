import json

import pytest

from daemons import duet, new_id
from postgres import Postgres
from tpch import FOLDER, QUERIES, tpch_job

if FOLDER is None:
    pytest.skip("DUET_TPCH names no folder of TPC-H's files", allow_module_level=True)


@pytest.fixture(scope="module")
def server():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="module", params=QUERIES, ids="q{:02}".format)
def query(request, server, tmp_path_factory):
    job = tpch_job(request.param, "0.01")
    path = tmp_path_factory.mktemp("tpch") / "query.sql"
    path.write_text(job.text)
    return job, path, job.expected(server)


def test_eval_gives_postgresqls_answer(query):
    job, path, expected = query
    printed = duet("--json", "eval", path, *job.options())
    assert printed.returncode == 0, printed.stdout + printed.stderr
    assert not job.differences(json.loads(printed.stdout), expected)


def test_two_daemons_give_postgresqls_answer(query, pair):
    job, path, expected = query
    common = "run", path, "--json", f"--job={new_id()}"
    runs = [
        side.spawn(*common, f"--peer={side.peer}", f"--as={party}", *job.options(party))
        for side, party in zip(pair, job.parties(), strict=True)
    ]
    for printed, errors in [run.communicate() for run in runs]:
        assert printed, errors
        assert not job.differences(json.loads(printed), expected)
