"""The dashboard and the alerts, against a real Prometheus that scrapes a real pair.

The pair is idle, then busy, then in trouble, and at last bob stops. That happens once, and the tests ask Prometheus
about each period afterwards. An alert's condition is tested here, and how long it must last in alerts_test.yml.
"""

import contextlib
import json
import math
import re
import shlex
import shutil
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from types import SimpleNamespace

import pytest
import yaml

from certificates import DAY, TcpApi
from clients import client_of, program
from daemons import EXAMPLES, PATIENCE, eventually, example_circuit, failure, new_id, packed
from pairs import Pair
from stubs import ROOT, pb

RULES = ROOT / "deploy" / "prometheus"
GROUPS = yaml.safe_load((RULES / "alerts.yml").read_text())["groups"]
ALERTS = {rule["alert"]: rule for group in GROUPS for rule in group["rules"]}
UNIT_TESTS = yaml.safe_load((RULES / "alerts_test.yml").read_text())["tests"]
DASHBOARD = json.loads((ROOT / "deploy" / "grafana" / "duet.json").read_text())
QUERIES = {
    f"{panel['title']}-{target['refId']}": target
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", ())
}
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"] if variable["type"] == "query"}
RUNBOOK = (ROOT / "docs" / "runbook.md").read_text()
SCRAPE_SECONDS = 0.5  # Also a scrape's timeout.


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=PATIENCE) as page:
        return page.read().decode()


def promtool(*arguments, **options):
    ran = subprocess.run(["promtool", *arguments], capture_output=True, text=True, timeout=PATIENCE, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr


class Prometheus:
    def __init__(self, address):
        self.address = address

    def api(self, path, **parameters):
        return json.loads(get(f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]

    def at(self, query, moment):
        return self.api("query", query=query, time=moment)["result"]

    def during(self, query, start, end):
        return self.api("query_range", query=query, start=start, end=end, step=SCRAPE_SECONDS)["result"]

    def caught_up(self):
        """Returns a moment by which it has scraped all that happened before the call."""
        query = f"count(timestamp(up) > {time.time()}) == 2"
        eventually(lambda: time.sleep(SCRAPE_SECONDS / 4) or self.at(query, time.time()))
        return time.time()


@contextlib.contextmanager
def scraping(pair, folder):
    """Runs the shipped configuration, but faster, and with each daemon's name as its `instance`."""
    config = yaml.safe_load((RULES / "scrape.yml").read_text())
    config["global"] = dict.fromkeys(("scrape_interval", "evaluation_interval"), f"{SCRAPE_SECONDS * 1000:.0f}ms")
    config["rule_files"] = [str(RULES / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [side.settings()["metrics"]["listen"]], "labels": {"instance": side.folder.name}} for side in pair
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    log = folder / "prometheus.log"
    with log.open("w") as file:
        options = "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"
        process = subprocess.Popen(["prometheus", *options], cwd=folder, stderr=file)
    try:
        eventually(lambda: "Server is ready" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Prometheus(eventually(lambda: re.search(r'Listening on"? address=(\S+)', log.read_text()))[1])
    finally:
        process.kill()
        process.wait()


def run_jobs(pair):
    """Takes each default pool to its low mark, and lets it refill."""
    circuit = example_circuit("multiply", 64)
    for _ in range(5):
        pair.run({"in0": packed([3] * 200, 8)}, {"in1": 5}, bristol=circuit, protocol="gmw")
        for swap in (False, True):
            rows = packed([7] * 1500, 8)
            pair.run({"in0": rows}, {"in1": rows}, swap=swap, bristol=example_circuit("add", 64), protocol="yao")
        pair.await_pools()


def answer_from_an_offer(pair):
    program = EXAMPLES / "millionaires.duet"
    for ran in (
        pair.bob.cli("serve", program, "--peer=alice", "--as=bob", "--input=wealth=5", "--max-jobs=100"),
        pair.alice.cli("run", program, "--peer=bob", f"--job={new_id()}", "--as=alice", "--input=wealth=7"),
    ):
        assert ran.returncode == 0, ran.stderr


def call_through_an_index(pair):
    source = program("input a.key: u64[n]\ninput b.key: u64[m]\nlet found = lookup(a.key, b.key)\noutput found to a")
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        bob.serve(source, {"key": list(range(20_000))}, peer="alice", party="b", max_jobs=9, max_lengths={"n": 1})
        assert list(alice.run(source, {"key": [7]}, peer="bob", party="a")["found"]) == [True]


def be_turned_away(pair, api):
    """At bob's link port, at alice's API port, and for a call that the client's role does not allow."""
    for address in (pair.bob.link_address(), api.port):
        with socket.create_connection(address) as connection:
            connection.sendall(b"This is not TLS.\n")
    assert failure(api.client("read-only").records)[1] == "PERMISSION_DENIED"


def starve_the_pools(pair, prometheus):
    """Bob has no disk to spare, alice wants more in two pools, and a job takes more than there is."""
    pair.bob.reload(limits__free_disk="1000000GB")
    pair.alice.reload(
        **{"peers__bob__pools__bit-triples": {"low": "8M"}, "peers__bob__pools__ring8-triples__low": 1000}
    )
    pair.run({"in0": packed([3] * 100, 8)}, {"in1": 5}, bristol=example_circuit("multiply", 64), protocol="gmw")
    prometheus.caught_up()  # Falling, and not yet empty.
    job_id = pair.start_endless(protocol="gmw")
    prometheus.caught_up()
    pair.alice.jobs.CancelJob(pb.CancelJobRequest(name=pair.alice.job_name(job_id)))


def submit_on_one_side(side):
    job_ids = [new_id() for _ in range(8)]
    for job_id in job_ids:
        side.submit(job_id, 0, {"in0": 1}, bristol=example_circuit("add", 8), timeout={"seconds": 1})
    assert {side.ended(job_id).error.code for job_id in job_ids} == {"PEER_TIMEOUT"}


def raised(prometheus):
    return {(alert["state"], alert["annotations"]["summary"]) for alert in prometheus.api("alerts")["alerts"]}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Prometheus and alice, both still running, and the times of each period."""
    with Pair() as pair:
        api = TcpApi(pair.alice)
        api.issue_for_daemon(api.authority, valid=(-DAY, 90 * DAY))
        pair.start().await_pools()
        with scraping(pair, tmp_path_factory.mktemp("prometheus")) as prometheus:
            idle = prometheus.caught_up()
            time.sleep(2 * SCRAPE_SECONDS)
            idle = idle, prometheus.caught_up()

            # Between falling to its mark and its first new block, a pool looks stalled; the alert's `for` covers that.
            run_jobs(pair)
            busy = prometheus.caught_up()
            run_jobs(pair)
            answer_from_an_offer(pair)
            call_through_an_index(pair)
            busy = busy, prometheus.caught_up()

            be_turned_away(pair, api)
            pair.break_off_a_covert_job()
            starve_the_pools(pair, prometheus)
            api.issue_for_daemon(api.authority, valid=(-DAY, 7 * DAY))
            submit_on_one_side(pair.alice)
            # The daemon looks at its disk and its certificate only every few seconds.
            eventually(lambda: pair.bob.metrics()["duet_disk_reserve_bytes"] == 1e15)
            expiry = "duet_api_certificate_expiry_timestamp_seconds"
            eventually(lambda: pair.alice.metrics()[expiry] < time.time() + 8 * DAY)
            troubled = prometheus.caught_up()
            firing = ("firing", "Covert jobs with alice are suspended")
            eventually(lambda: firing in raised(prometheus), seconds=10)
            pages = [get(f"http://{side.settings()['metrics']['listen']}/metrics") for side in pair]

            pair.bob.stop()
            eventually(lambda: not pair.alice.link().up)
            stopped = prometheus.caught_up()
            yield SimpleNamespace(
                prometheus=prometheus,
                alice=pair.alice,
                pages=pages,
                idle=idle,
                busy=busy,
                troubled=troubled,
                stopped=stopped,
            )


def interpolated(query, **chosen):
    """As Grafana sends it, with "All" for the variables that are not chosen."""
    values = {name: variable["allValue"] for name, variable in VARIABLES.items()}
    values |= {"__rate_interval": "2s", "__range": "1h"} | chosen
    return re.sub(r"\$(\w+)", lambda name: values[name[1]], query)


def plotted(history, target, **chosen):
    """The series that a panel gets for a query."""
    query = interpolated(target["expr"], **chosen)
    if target.get("instant"):
        return [each | {"values": [each["value"]]} for each in history.prometheus.at(query, history.troubled)]
    return history.prometheus.during(query, history.idle[0], history.troubled)


def choices(history, name, **chosen):
    query = interpolated(VARIABLES[name]["query"], **chosen)
    if call := re.fullmatch(r"label_values\((.*), (\w+)\)", query):
        return set(history.prometheus.api(f"label/{call[2]}/values", **{"match[]": call[1]}))
    found = history.prometheus.at(re.fullmatch(r"query_result\((.*)\)", query)[1], history.busy[1])
    lines = [",".join(f'{label}="{value}"' for label, value in each["metric"].items()) for each in found]
    return {re.search(VARIABLES[name]["regex"].strip("/"), line)[1] for line in lines}


def conditions(history, start, end=None):
    """Each alert whose condition held at some time, with the daemon and the pool that it is about."""
    held = {
        (name, *(each["metric"][label] for label in ("instance", "kind") if label in each["metric"]))
        for name, rule in ALERTS.items()
        for each in history.prometheus.during(rule["expr"], start, end or start)
    }
    # On a disk that is mostly used, the trend of a few seconds counts, and other programs set it.
    disk = shutil.disk_usage(history.alice.folder)
    return {each for each in held if each[0] != "DuetDiskFilling" or disk.free > 0.3 * disk.total + 2**30}


def test_promtool_accepts_both_daemons_metrics(history):
    for page in history.pages:
        assert "duet_pool_available{" in page
        promtool("check", "metrics", input=page)


@pytest.mark.parametrize("command", ["check config scrape.yml", "check rules alerts.yml", "test rules alerts_test.yml"])
def test_promtool_passes(command):
    promtool(*command.split(), cwd=RULES)


def test_the_dashboard_leads_with_pools_and_no_panel_hides_another():
    panels = DASHBOARD["panels"]
    assert panels == sorted(panels, key=lambda panel: (panel["gridPos"]["y"], panel["gridPos"]["x"]))
    leading = ["Pool levels", "Time until empty", "Fill and use", "Ended jobs", "Running time", "Link traffic"]
    assert [panel["title"] for panel in panels if panel["title"] in leading] == leading
    assert len({panel["id"] for panel in panels}) == len(panels)
    assert len(QUERIES) == json.dumps(DASHBOARD).count('"expr"')
    places = [panel["gridPos"] for panel in panels]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert len(set(cells)) == len(cells)


@pytest.mark.parametrize("target", QUERIES.values(), ids=QUERIES)
def test_a_dashboard_query_returns_the_daemons_data(history, target):
    series = plotted(history, target)
    has_risen = any(0 < abs(float(value)) < math.inf for each in series for _, value in each["values"])
    assert series
    assert has_risen != ("duet_cheating_detected_total" in target["expr"])  # No real daemon cheats.
    legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
    assert all(legend <= each["metric"].keys() for each in series)
    # A constant, or a query that ignores a variable, would still return something.
    assert plotted(history, target, instance="nobody") == []
    for name in VARIABLES.keys() & series[0]["metric"].keys():
        assert plotted(history, target, **{name: "nobody"}) == []


def test_the_dashboards_variables_offer_what_is_there(history):
    assert {name: choices(history, name) for name in VARIABLES} == {
        "instance": {"alice", "bob"},
        "peer": {"alice", "bob"},
        "kind": {"bit-triples", "ot-send", "ot-receive"},
    }
    assert choices(history, "peer", instance="alice") == {"bob"}


@pytest.mark.parametrize("name", ALERTS)
def test_an_alert_has_unit_tests_both_ways_and_a_runbook_entry(name):
    checks = [check for test in UNIT_TESTS for check in test.get("alert_rule_test", ()) if check["alertname"] == name]
    assert {bool(check["exp_alerts"]) for check in checks} == {True, False}
    assert f"\n## {name}\n" in RUNBOOK
    assert ALERTS[name]["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
    assert f"| [{name}](#{name.lower()}) | {ALERTS[name]['labels']['severity']} |" in RUNBOOK


@pytest.mark.parametrize("name", ALERTS)
def test_an_alert_reads_only_series_that_exist(history, name):
    selectors = re.findall(r"\b(?:duet_\w+|up\b)(?:{[^}]*})?", ALERTS[name]["expr"])
    assert selectors
    assert [each for each in selectors if not history.prometheus.at(each, history.busy[1])] == []


def test_the_runbook_names_only_metrics_that_exist(history):
    assert set(re.findall(r"\bduet_\w+", RUNBOOK)) <= set(re.findall(r"^duet_\w+", history.pages[0], re.MULTILINE))


def test_the_runbooks_commands_run(history, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^ *duet (.*)", RUNBOOK, re.MULTILINE)
    assert commands
    for command in commands:
        ran = history.alice.cli(*shlex.split(command, comments=True))
        assert ran.returncode == 0, (command, ran.stderr)


@pytest.mark.parametrize("period", ["idle", "busy"])
def test_a_healthy_pair_meets_no_alerts_condition(history, period):
    start, end = getattr(history, period)
    # A loaded machine can miss the short timeout of these scrapes.
    late = history.prometheus.during(f"scrape_duration_seconds >= {0.9 * SCRAPE_SECONDS}", start, end)
    assert conditions(history, start, end) <= {("DuetDaemonDown", each["metric"]["instance"]) for each in late}


def test_the_busy_pair_used_and_refilled_every_pool(history):
    start, end = history.busy
    for counter in ("consumed", "generated"):
        query = f"duet_pool_{counter}_total > duet_pool_{counter}_total @ {start:.3f}"
        assert len(history.prometheus.at(query, end)) == 2 * 3


def test_each_trouble_meets_its_alerts_condition_on_the_right_side(history):
    # The covert job's own pools are in whatever state its end left them.
    held = {each for each in conditions(history, history.troubled) if not each[-1].startswith("checked-")}
    assert held == {
        ("DuetCovertJobsSuspended", "bob"),
        ("DuetCheckUnfinished", "bob"),
        ("DuetDiskFull", "bob"),
        ("DuetRefillStalled", "alice", "ring8-triples"),
        ("DuetPoolLow", "alice", "bit-triples"),
        ("DuetPoolLow", "bob", "bit-triples"),
        ("DuetJobsFailing", "alice"),
        ("DuetCertificateExpiring", "alice"),
    }


def test_a_stopped_peer_is_down_and_silences_the_alerts_that_follow_from_that(history):
    lasting = {("DuetCertificateExpiring", "alice")}
    assert conditions(history, history.stopped) == {("DuetPeerDown", "alice"), ("DuetDaemonDown", "bob"), *lasting}


def test_prometheus_runs_the_rules_and_fills_in_their_text(history):
    eventually(lambda: ("pending", "The link to bob is down") in raised(history.prometheus), seconds=10)
    rules = [rule for group in history.prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert {rule["name"]: rule["health"] for rule in rules} == dict.fromkeys(ALERTS, "ok")
