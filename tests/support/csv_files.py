"""Runs `duet eval` on a file of inputs."""

import json

from daemons import duet


def evaluate_file(folder, program, content, *options, name="in.csv"):
    """Gives the outputs, or the error's message."""
    (folder / "p.duet").write_text(program)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    printed = duet("eval", "p.duet", "--inputs", name, "--json", *options, cwd=folder)
    result = json.loads(printed.stdout)
    assert printed.returncode == (2 if "error" in result else 0)
    return result["error"]["message"] if "error" in result else result.get("outputs")


def one_column(kind):
    element, _, form = kind.partition(" ")
    form = form and f"format {form}"
    result = "a.x == a.x" if element == "text" else "a.x"
    return f"parties a, b; input a.x: {element}[n] {form}; output r = {result} to a {form}"
