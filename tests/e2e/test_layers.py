"""Rules about the source tree that keep its layers apart."""

import graphlib
import re

from stubs import ROOT

PROTOCOLS = ("yao", "gmw", "additive", "spdz", "authenticated", "tinyot", "cut.?and.?choose", "intersection")
GENERATORS = ("ferret", "soft.?spoken", "alsz", "mascot")


def files_under(*folders):
    paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("*")) if path.is_file()]
    assert paths
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


def test_only_the_daemons_configuration_names_a_protocol_or_a_generator():
    named = re.compile("|".join(PROTOCOLS + GENERATORS), re.IGNORECASE)
    found = [
        f"{name}:{number}: {line.strip()}"
        for name, text in files_under("daemon").items()
        if not name.startswith("daemon/config/")
        for number, line in enumerate([name, *text.splitlines()])
        if named.search(line)
    ]
    assert not found, "\n".join(found)


def test_no_files_include_each_other_in_a_circle():
    includes = {
        name: re.findall(r'^#include "(.+)"', text, re.MULTILINE)
        for name, text in files_under("engine", "daemon").items()
    }
    assert "daemon/store/writer.h" in includes["daemon/store/writer.cc"]
    graphlib.TopologicalSorter(includes).prepare()  # Raises CycleError, which lists the files of a circle.
