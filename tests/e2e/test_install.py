"""Duet installed as the operator's guide says: on a clean Debian 12 under systemd, and from a clone."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from daemons import PATIENCE, eventually
from manual import code_blocks
from stubs import ROOT

pytestmark = [pytest.mark.install, pytest.mark.timeout(3600)]

MILLIONAIRES = "/usr/share/doc/duet/docs/examples/millionaires.duet"
PARTNER = "duet --config /srv/partner/duet.yaml"


class Machine:
    """A booted root with a network of its own, which has only loopback."""

    def __init__(self, leader):
        self.leader = leader

    def attempt(self, script):
        command = ["nsenter", "--all", f"--target={self.leader}", "bash", "-eo", "pipefail", "-c", script]
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=environment)

    def __call__(self, script):
        ran = self.attempt(script)
        assert ran.returncode == 0, ran.stdout + ran.stderr + self.attempt("journalctl -n 30 -u duetd").stdout
        return ran.stdout

    def unit(self, field):
        return self(f"systemctl show --value --property={field} duetd").strip()

    def follow_the_guide(self, section):
        self(code_blocks("docs/operations.md", "sh", section)[0])

    def check_a_job_runs(self):
        job = f"run {MILLIONAIRES} --peer ours --job $RANDOM$RANDOM --as bob --input wealth=8 --timeout 30s"
        assert self(f"{PARTNER} {job}") == "bob_is_richer = true\n"


@pytest.fixture(scope="module")
def booted():
    package = subprocess.check_output([ROOT / "scripts/package"], text=True).strip()
    with tempfile.TemporaryDirectory(prefix="duet-root-", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        root, copy = Path(folder) / "root", shutil.copy(package, Path(folder) / "duet.deb")
        include = f"--include=systemd,{copy}", "--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount"
        subprocess.run(["mmdebstrap", "--variant=apt", *include, "bookworm", root], check=True)
        shutil.copy(package, root / "duet.deb")
        options = "--boot", "--private-network", "--register=no", "--keep-unit", "--console=passive"
        with subprocess.Popen(["systemd-nspawn", *options, f"--directory={root}"]) as container:
            try:
                find = ["pgrep", "--exact", f"--parent={container.pid}", "systemd"]
                machine = Machine(int(eventually(lambda: subprocess.run(find, capture_output=True).stdout, 30)))
                eventually(lambda: machine.attempt("systemctl is-active duetd").returncode == 0, 60)
                yield machine
            finally:
                container.terminate()


@pytest.fixture(scope="module")
def machine(booted):
    """Paired by the two lines, with a standing offer to the partner."""
    booted("duet init /srv/partner --name partner --listen none --metrics none")
    line = "identity | grep 'duet peers add'"
    booted(booted(f"{PARTNER} {line}"))
    theirs = booted(f"duet {line}").replace("YOUR_HOST", "127.0.0.1").split()
    booted(" ".join([PARTNER, "peers add ours", *theirs[4:]]))
    booted("systemd-run --property=Type=notify duetd --config /srv/partner/duet.yaml")
    booted("systemctl reload duetd && duet status --wait 30s")
    booted(f"duet serve {MILLIONAIRES} --peer partner --as alice --input wealth=7 --max-jobs 100/day")
    return booted


def test_the_service_runs_a_job_as_its_own_user_with_no_privileges(machine):
    machine.check_a_job_runs()
    status = machine(f"cat /proc/{machine.unit('MainPID')}/status")
    fields = {key: value.split() for key, value in (line.split(":", 1) for line in status.splitlines())}
    assert set(fields["Uid"]) == {machine("id -u duet").strip()} != {"0"}
    assert (int(fields["CapBnd"][0], 16), fields["NoNewPrivs"], fields["Seccomp"]) == (0, ["1"], ["2"])
    assert "storage.key" not in machine("ls /var/lib/duet")
    assert machine.attempt("runuser -u duet -- cat /etc/duet/storage.key").returncode == 1
    assert machine.attempt("runuser -u nobody -- duet status").returncode == 3
    assert "partner" in machine("runuser -u nobody -G duet -- duet status")


def test_a_reload_fails_on_a_bad_file_and_the_daemon_stays(machine):
    before = machine.unit("MainPID")
    machine("echo 'lanes: 3' >>/etc/duet/duet.yaml")
    assert machine.attempt("systemctl reload duetd").returncode != 0
    machine("sed -i '$d' /etc/duet/duet.yaml && systemctl reload duetd")
    assert machine.unit("MainPID") == before


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["a crash", "a hang"])
def test_systemd_restarts_it(machine, how):
    before = machine.unit("MainPID")
    machine(f"kill -{how.value} {before}")
    eventually(lambda: machine.unit("MainPID") not in ("0", before), 300)
    machine.check_a_job_runs()


def test_a_backup_restores(machine):
    machine.check_a_job_runs()
    eventually(lambda: "RUNNING" not in machine("duet jobs"))
    jobs = machine("duet jobs --json")
    machine.follow_the_guide("Back up")
    machine.check_a_job_runs()
    machine.follow_the_guide("Restore")
    assert machine("duet jobs --json") == jobs
    machine.check_a_job_runs()


def test_the_identity_changes(machine):
    before = machine.unit("MainPID")
    for step in ("new", "switch"):
        printed = eventually(lambda step=step: machine.attempt(f"duet identity {step} | grep 'peers pin'").stdout)
        machine("systemctl reload duetd")
        machine(" ".join([PARTNER, "peers pin ours", *printed.split()[4:]]))
        machine("systemctl kill --signal=HUP 'run-*'")
    eventually(lambda: json.loads(machine("duet status --json"))["fingerprint"] == printed.split()[-1])
    machine.check_a_job_runs()
    assert machine.unit("MainPID") == before


def test_an_upgrade_and_even_a_purge_keep_the_keys_and_the_state(machine):
    before, files = machine.unit("MainPID"), machine("sha256sum /etc/duet/*")
    machine("rm -f /usr/sbin/policy-rc.d; dpkg --install /duet.deb")
    assert machine.unit("MainPID") not in ("0", before)
    machine.check_a_job_runs()
    machine("dpkg --purge duet")
    assert machine.unit("ActiveState") == "inactive"
    machine("dpkg --install /duet.deb")
    assert machine("sha256sum /etc/duet/*") == files
    machine.check_a_job_runs()


def test_the_storage_key_is_bound_to_the_machine(machine):
    machine.follow_the_guide("The storage key")
    machine("systemctl restart duetd; test ! -e /etc/duet/storage.key")
    machine.check_a_job_runs()


def test_a_clone_installed_under_another_prefix_runs_a_job_without_its_checkout():
    with tempfile.TemporaryDirectory(prefix="duet-prefix-") as name:
        folder = Path(name)
        folder.chmod(0o777)
        clone, prefix = folder / "clone", folder / "prefix"
        subprocess.run(["git", "clone", "--quiet", f"file://{ROOT}", clone], check=True)
        install = code_blocks("docs/operations.md", "sh", "Install")[1].splitlines()[0]
        subprocess.run(["bash", "-c", f"{install} --prefix {prefix}"], cwd=clone, check=True)
        shutil.rmtree(clone)

        assert f"ExecStart={prefix}/bin/duetd " in (prefix / "lib/systemd/system/duetd.service").read_text()
        (folder / "docs").symlink_to(prefix / "share/doc/duet/docs")
        printed = subprocess.run(
            ["timeout", str(PATIENCE), "bash", "-c", code_blocks("README.md", "sh")[1]],
            cwd=folder,
            env={"PATH": f"{prefix}/bin:/usr/bin:/bin"},
            user="nobody",
            capture_output=True,
            text=True,
        )
        assert code_blocks("README.md", "text")[0] in printed.stdout, printed.stderr
