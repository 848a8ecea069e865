"""Which rows a program's arrays follow: for --keep, and for clients that split a job into parts."""

import pytest

from daemons import duet, new_id
from stubs import pb

INPUTS = "parties a, b; input a.x: u8[n]; input b.y: u8[m]; input b.z: u8[m]; input public.k: u8\n"
LOOP = "var r: u8[n] = 0; var t: u8 = 0; for i in 0..n {{ {} }}"


def keeping(folder, statements, *options):
    (folder / "p.duet").write_text(f"{INPUTS}{statements}\noutput r to a")
    (folder / "a.csv").write_text("id,x\np,2\nq,1\n")
    (folder / "b.csv").write_text("ref,y,z\nu,1,5\nv,7,6\n")
    files = "--inputs=a=a.csv", "--inputs=b=b.csv", "--input=k=0", "--output=r.csv"
    return duet("eval", "p.duet", *files, *(options or ["--keep=id"]), cwd=folder)


@pytest.mark.parametrize(
    ("statements", "rows"),
    [
        ("let r = a.x - min(a.x) + b.y[0]", "p,2 q,1"),
        ("let found, r = lookup(a.x, sort(b.y), reverse(b.z))", "p,0 q,6"),
        ("let r = a.x[0:len(a.x)]", "p,2 q,1"),
        ("let r = iota(n) == argmax(a.x)", "p,true q,false"),
        ("let s, o = sort(a.x, iota(n)); let f, r = lookup(iota(n), o, iota(n))", "p,1 q,0"),
        ("fn twice(v) { return v + v }; let unused = twice(sort(a.x)); let r = twice(a.x)", "p,4 q,2"),
        (LOOP.format("t = t + a.x[i]; r[i] = t"), "p,2 q,3"),
    ],
)
def test_results_that_follow_the_file_are_kept(tmp_path, statements, rows):
    assert keeping(tmp_path, statements).stderr == ""
    assert (tmp_path / "r.csv").read_text().split() == ["id,r", *rows.split()]


@pytest.mark.parametrize(
    "statements",
    [
        "let r = sort(a.x)",
        "let r = shuffle(a.x) + a.x",
        "let r = reverse(a.x)",
        "let r = concat(a.x[1:n], [0])",
        "let r = a.x[0:m]",
        "let r = b.y",
        "let f, r = lookup(b.y, a.x, a.x)",
        "let f, r = lookup(sort(a.x), b.y, b.z)",
        "var r = a.x; if public.k > 0 { r = reverse(r) }",
        "var r = a.x; if m > 100 { r = b.y }",
        "var r = a.x; r[0:1] = a.x[1:2]",
        "let r = a.x; output other = b.y to a",
        LOOP.format("r[i] = a.x[n - 1 - i]"),
        LOOP.format("r[n - 1 - i] = a.x[i]"),
        LOOP.format("r[i] = t; t = a.x[i]"),
    ],
)
def test_keep_is_refused_beside_other_rows(tmp_path, statements):
    printed = keeping(tmp_path, statements)
    assert (printed.returncode, "is not row for row" in printed.stderr) == (2, True), printed.stderr
    assert not (tmp_path / "r.csv").exists()


def test_run_refuses_keep_before_it_submits(pair, tmp_path):
    keeping(tmp_path, "let r = b.y")
    job_id = new_id()
    options = "--inputs", tmp_path / "a.csv", "--input=k=0", "--keep=id", "--output", tmp_path / "r.csv"
    printed = pair.alice.cli("run", tmp_path / "p.duet", "--peer=bob", "--as=a", "--job", job_id, *options)
    assert "is not row for row" in printed.stderr
    assert job_id not in pair.alice.cli("jobs").stdout


def described(pair, statements):
    source = pb.ProgramSource(text=f"{INPUTS}{statements}\noutput r to a".encode())
    return pair.alice.programs.CreateProgram(pb.CreateProgramRequest(duet=source))


@pytest.mark.parametrize(
    ("statements", "lookups"),
    [
        ("let f, z = lookup(a.x, b.y, b.z); let r = sum(z)", [("a.x", "n", "b.y", "m")]),
        ("fn has(p, q) { return lookup(p as i16, q as i16) }; let r = has(b.z, a.x)", [("b.z", "m", "a.x", "n")]),
        ("let r = lookup(a.x as u4, b.y as u4)", [("", "n", "", "m")]),
        ("let r = lookup(a.x + 1, b.y)", [("", "n", "b.y", "m")]),
        ("var t = b.y; if public.k > 0 { t = b.z }; let r = lookup(a.x, t)", [("a.x", "n", "", "m")]),
        ("let r = lookup(a.x, [1, 2])", [("a.x", "n", "", "")]),
        (LOOP.format("r[i] = a.x[i] * public.k"), []),
    ],
)
def test_a_program_names_the_keys_of_its_lookups(pair, statements, lookups):
    program = described(pair, statements)
    sides = [
        (each.keys.input, *each.keys.lengths, each.table.input, "".join(each.table.lengths)) for each in program.lookups
    ]
    assert (sides, list(program.row_relations), list(program.shared_lengths)) == (lookups, [], [])


@pytest.mark.parametrize(
    ("statements", "description", "lengths"),
    [
        ("let r = sort(a.x)", "sorts rows", "n"),
        ("let r = b.y[1:m]", "takes a slice of rows", "m"),
        ("let r = a.x[0]", "picks a row by its position", "n"),
        ("let r = count(a.x > max(b.y))", "uses a value from other rows in each row", "m"),
        ("let r = a.x / n", "uses a value from other rows in each row", "n"),
        ("let r = a.x + b.y", "pairs the rows of two lengths by position", "nm"),
        ("let r = argmax(a.x)", "depends on the order of rows", "n"),
        ("let r = iota(n)", "uses the numbers of rows", "n"),
        ("var r: u32 = 0; for i in 0..n { r = r + count(b.y == a.x[i]) }", "compares rows with other rows", "nm"),
    ],
)
def test_a_program_says_where_it_relates_rows(pair, statements, description, lengths):
    relation = described(pair, statements).row_relations[0]
    assert (relation.line, relation.description, "".join(relation.lengths)) == (2, description, lengths)


def test_a_program_names_the_lengths_that_both_parties_have(pair):
    assert described(pair, "input b.w: u8[n]; let r = a.x + b.w").shared_lengths == ["n"]
