"""SQL, from CSV files to results, with default settings and empty pools. PostgreSQL checks every answer."""

import json
import statistics
import time

import numpy as np
from join_bench import DICE, cpu_seconds, emails, money

import tpch
from daemons import EXAMPLES, new_id
from pairs import Pair
from postgres import Postgres
from sql_files import SqlJob

OVERLAP_SPEND = """
CREATE SCHEMA shop;
CREATE SCHEMA publisher;
CREATE TABLE shop.sales (email text NOT NULL, spend numeric(18, 2) NOT NULL);
CREATE TABLE publisher.readers (email text NOT NULL);
CREATE VIEW overlap AS
SELECT count(*) AS purchases, sum(spend) AS revenue
FROM shop.sales WHERE lower(email) IN (SELECT lower(email) FROM publisher.readers);
GRANT SELECT ON overlap TO shop;
"""

RETURNS = """
CREATE SCHEMA clinic;
CREATE SCHEMA fund;
CREATE TABLE clinic.stays (person text, left_on date NOT NULL, illness varchar(40), age smallint);
CREATE TABLE fund.claims (person text, came_on date NOT NULL, amount numeric(12, 2));
CREATE VIEW came_back AS
SELECT illness, count(*) AS claims, round(avg(amount), 2) AS mean_amount
FROM clinic.stays JOIN fund.claims USING (person)
WHERE age >= 18 AND came_on BETWEEN left_on + 1 AND left_on + 30
GROUP BY illness HAVING count(DISTINCT person) >= 11 ORDER BY illness;
GRANT SELECT ON came_back TO clinic, fund;
"""

SPEND_BY_SEGMENT = """
CREATE SCHEMA club;
CREATE SCHEMA shop;
CREATE TABLE club.members (email text PRIMARY KEY, segment varchar(20) NOT NULL);
CREATE TABLE shop.sales (email text NOT NULL, spend numeric(12, 2) NOT NULL);
CREATE VIEW by_segment AS
SELECT segment, sum(spend) AS spend FROM club.members JOIN shop.sales USING (email) GROUP BY segment ORDER BY segment;
GRANT SELECT ON by_segment TO club;
"""


def written(folder, tables):
    files = {name: folder / f"{name}.csv" for name in tables}
    for name, columns in tables.items():
        with files[name].open("w") as file:
            file.write(",".join(columns) + "\n")
            file.writelines(",".join(map(str, row)) + "\n" for row in zip(*columns.values(), strict=True))
    return files


def amounts(count):
    return map(money, DICE.integers(10**5, size=count).tolist())


def dates(count):
    return np.datetime64("2024-01-01") + DICE.integers(365, size=count)


def overlap_spend(folder, rows):
    sales = {
        "email": emails(DICE.integers(3 * rows, size=rows)),
        "spend": amounts(rows),
    }
    readers = {"email": emails(DICE.integers(3 * rows, size=rows))}
    return SqlJob(
        OVERLAP_SPEND,
        "overlap",
        written(folder, {"shop.sales": sales, "publisher.readers": readers}),
    )


def readmissions(folder, rows):
    few, many = rows // 5, 2 * rows
    stays = {
        "person": emails(DICE.integers(few, size=few)),
        "left_on": dates(few),
        "illness": (f"illness {number}" for number in DICE.integers(200, size=few).tolist()),
        "age": DICE.integers(100, size=few).tolist(),
    }
    claims = {
        "person": emails(DICE.integers(4 * few, size=many)),
        "came_on": dates(many),
        "amount": amounts(many),
    }
    return SqlJob(
        RETURNS,
        "came_back",
        written(folder, {"clinic.stays": stays, "fund.claims": claims}),
    )


def spend_by_segment(folder, rows, groups):
    members = {
        "email": emails(DICE.permutation(rows)),
        "segment": (f"segment {number}" for number in DICE.integers(groups, size=rows).tolist()),
    }
    sales = {
        "email": emails(DICE.integers(2 * rows, size=rows)),
        "spend": amounts(rows),
    }
    bound = f"SET duet.max_result_rows = {groups};" if groups > 1000 else ""
    return SqlJob(
        bound + SPEND_BY_SEGMENT,
        "by_segment",
        written(folder, {"club.members": members, "shop.sales": sales}),
    )


def measure(pair, program, options):
    """`options` are each party's. The daemons start anew, since they keep their generators between jobs."""
    for side in pair:
        side.stop()
    pair.start()
    common = "run", program, "--json", f"--job={new_id()}"
    start, cpu_before = time.perf_counter(), cpu_seconds(pair)
    runs = [
        side.spawn(*common, f"--peer={side.peer}", f"--as={party}", *options[party])
        for side, party in zip(pair, options, strict=True)
    ]
    printed = [run.communicate() for run in runs]
    seconds, cpu = time.perf_counter() - start, cpu_seconds(pair) - cpu_before
    job = json.loads(printed[0][0] or "{}")
    assert "outputs" in job, printed
    traffic = job["stats"]["bytes_sent"] + job["stats"]["bytes_received"]
    return job, (
        seconds,
        cpu,
        traffic / 1e6,
        *(side.memory("VmHWM") / 1e6 for side in pair),
    )


def print_medians(name, figures, more=""):
    seconds, cpu, traffic, first, second = map(statistics.median, zip(*figures, strict=True))
    print(
        f"  {name:38}{seconds:8.2f}{cpu:8.1f}{traffic:9,.0f}{first:9,.0f}{second:9,.0f}{more}",
        flush=True,
    )


def report_query(pair, postgres, name, job, rounds):
    start = time.perf_counter()
    expected = job.expected(postgres)
    in_the_clear = time.perf_counter() - start
    program = pair.folder / "job.sql"
    program.write_text(job.text)
    runs = [measure(pair, program, {party: job.options(party) for party in job.parties()}) for _ in range(rounds)]
    for printed, _ in runs:
        assert not job.differences(printed, expected), "a wrong answer"
    print_medians(name, [figures for _, figures in runs], f"{in_the_clear:14.1f}")


def report_sql(rounds, rows):
    titles = f"{'seconds':>8}{'CPU s':>8}{'link MB':>9}{'peak MB':>9}{'peak MB':>9}{'PostgreSQL s':>14}"
    print(f"\n{'SQL, on loopback':40}{titles}")
    with Pair() as pair, Postgres() as postgres:
        pair.without_refills().start()
        job = overlap_spend(pair.folder, rows)
        report_query(pair, postgres, f"overlap_spend, {rows:,} rows a side", job, rounds)
        inputs = {name.split(".")[0]: [f"--inputs={file}"] for name, file in job.tables.items()}
        print_medians(
            "the same in .duet",
            [measure(pair, EXAMPLES / "overlap_spend.duet", inputs)[1] for _ in range(rounds)],
        )
        report_query(
            pair,
            postgres,
            f"readmissions, {rows // 5:,} by {2 * rows:,}",
            readmissions(pair.folder, rows),
            1,
        )
        for groups in (10, rows // 10):
            job = spend_by_segment(pair.folder, rows, groups)
            report_query(pair, postgres, f"a sum over a join, in {groups:,} groups", job, 1)
        if tpch.FOLDER is None:
            print("DUET_TPCH names no folder of TPC-H's files, so its queries are left out.")
            return
        for number in (12, 3, 10):
            report_query(
                pair,
                postgres,
                f"TPC-H Q{number} at scale factor 1",
                tpch.tpch_job(number, "1"),
                1,
            )
