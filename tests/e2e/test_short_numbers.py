"""A CSV file's short numbers take a quick way, which a plus sign before each avoids. Both ways must read alike."""

import random

import pytest

from csv_files import evaluate_file, one_column

ODD_CELLS = ["1.250", "1,250", "0.125", "7,5", "7.5", "12.", ".5", "4294967296", "1e3", "007", "1.2.3", "3 EUR"]


@pytest.mark.parametrize("kind", ["u32", "i20 decimal(2)", "i64 decimal(3)"])
def test_both_ways_give_one_result_or_one_error(tmp_path, kind):
    dice, results = random.Random(kind), []
    for _ in range(15):
        fraction = dice.choice(["", ".25", ",5"]) if "decimal" in kind else ""
        cells = [f"{dice.randrange(2000)}{dice.choice(['', fraction])}" for _ in range(8)]
        cells.insert(dice.randrange(9), dice.choice(ODD_CELLS))
        quick, general = (
            evaluate_file(tmp_path, one_column(kind), "id;x\n" + "".join(f"k;{sign}{cell}\n" for cell in cells))
            for sign in ("", "+")
        )
        assert quick == general, cells
        results.append(type(quick))
    assert set(results) == {str, dict}
