"""`duetd --check` refuses what would stop the daemon later, and takes what would not."""

import grp
import os
import pwd
import subprocess

import pytest

from daemons import BIN, PATIENCE, eventually, free_port
from duet_client import Client


def test_an_ipv6_address_for_the_metrics_is_refused_unless_it_can_be_served(fresh):
    fresh.alice.configure(metrics__listen=f"[::1]:{free_port()[1]}")
    checked = fresh.alice.check()
    if checked.returncode == 0:
        fresh.alice.start()
        assert fresh.alice.metrics()
    else:
        assert "cannot be served on IPv6" in checked.stderr
        command = [BIN / "duetd", "--config", fresh.alice.config]
        started = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert "cannot be served on IPv6" in started.stderr


def test_a_group_that_the_daemons_user_is_not_in_is_refused(fresh):
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    (state := fresh.alice.folder / "state").mkdir(exist_ok=True)
    os.chown(state, user.pw_uid, -1)
    fresh.alice.configure(api__group=grp.getgrgid(user.pw_gid).gr_name)
    assert fresh.alice.check().returncode == 0
    fresh.alice.configure(api__group="daemon")
    checked = fresh.alice.check()
    assert (checked.returncode, f"{user.pw_name} is not in the group 'daemon'" in checked.stderr) == (2, True)


@pytest.mark.parametrize("name", ["100%", "a%41b", "why?", "a#b c", "größe"])
def test_a_sockets_path_may_hold_any_character(fresh, name):
    path = fresh.alice.folder / f"{name}.sock"
    fresh.alice.configure(api__socket=str(path))
    fresh.alice.start()
    eventually(path.is_socket)
    assert fresh.alice.json("status")["name"] == "alice"
    with Client(path, patience=1) as client:
        assert client.get_daemon().display_name == "alice"
