"""A configuration with a slip in it changes nothing, and the commands that edit one follow its layout."""

import signal

import pytest
import yaml

from daemons import duet

OLD, NEW = ("sha256:" + digit * 64 for digit in "ab")


def test_an_unclosed_quote_is_refused_by_every_reader_and_a_reload_drops_nothing(fresh):
    alice = fresh.without_refills().start().alice
    alice.fill("bit-triples", 1280)
    good = alice.config.read_text()
    bad = good.replace("peers:", 'identity: "identity.key\npeers:').replace("identity: identity.key\n", "")
    cause = f"line {bad[: bad.index('identity:')].count(chr(10)) + 1}: this is not valid YAML: a quote"
    alice.config.write_text(bad)
    edits = [alice.cli("peers", verb, name, "--fingerprint", NEW) for verb, name in (("add", "eve"), ("pin", "bob"))]
    for ran in (alice.check(), alice.cli("status"), alice.cli("identity"), *edits):
        assert (ran.returncode, cause in ran.stderr) == (2, True), ran
    assert alice.config.read_text() == bad
    alice.process.send_signal(signal.SIGHUP)
    alice.await_log(f"not reloaded: {alice.config}: {cause}")
    assert alice.levels()["bit-triples"] == 1280


def edited(folder, text, *command):
    (folder / "duet.yaml").write_text(text)
    ran = duet("--config", folder / "duet.yaml", "peers", *command, "--fingerprint", NEW)
    assert ran.returncode == 0, ran.stderr
    after = (folder / "duet.yaml").read_text()
    assert after.count("# kept") == text.count("# kept")
    return yaml.safe_load(after)


@pytest.mark.parametrize(
    "text",
    [
        "name: a",
        "---\nname: a # kept\n...\n",
        "  name: a\n  log:\n    level: info\n# kept\n",
        "name: a\npeers: # kept\nlog: {level: info}\n",
        "name: a\n'peers' : {\n  }\nlog: {level: info}\n",
        f'name: a\n"peers":\n    # kept\n    bob: {{address: "b:1", fingerprint: "{OLD}"}}\n',
    ],
)
def test_peers_add_follows_the_layout(tmp_path, text):
    before = yaml.safe_load(text)
    peers = (before.get("peers") or {}) | {"eve": {"address": "e:1", "fingerprint": NEW}}
    assert edited(tmp_path, text, "add", "eve", "--address", "e:1") == before | {"peers": peers}


@pytest.mark.parametrize("pins", [OLD, f"\n    - {OLD}", f'[\n      "{OLD}"\n    ]', f">-\n      {OLD}"])
def test_peers_pin_replaces_only_the_fingerprints(tmp_path, pins):
    text = f"name: a\npeers:\n  'b:c':\n    fingerprint: {pins}\n    # kept\n    address: b:1\n"
    assert edited(tmp_path, text, "pin", "b:c")["peers"] == {"b:c": {"fingerprint": NEW, "address": "b:1"}}
