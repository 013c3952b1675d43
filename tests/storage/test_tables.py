import csv

import numpy as np
import pytest

from rnnviz.storage.tables import Table, save_csv


def saved(tmp_path, *row):
    path = tmp_path / "table.csv"
    save_csv(Table(("=name",) * len(row), [row]), path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf'=name")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1]


@pytest.mark.parametrize("token", ["=1+1", "-x", "@a", "+1", "\t=1", " =1", "'s"])
def test_a_formula_stays_text(tmp_path, token):
    assert saved(tmp_path, token, np.str_(token)) == ["'" + token] * 2


def test_other_text_is_unchanged(tmp_path):
    tokens = ["<b>", "时间", 'a,"b"', "\n", " ", "x-1"]
    assert saved(tmp_path, *tokens) == tokens


def test_numbers_keep_every_digit(tmp_path):
    numbers = [-1 / 3, np.float64(-1.2345678901234567e-30), np.float32(0.1), np.int32(-7)]
    *cells, empty = saved(tmp_path, *numbers, None)
    assert list(map(float, cells)) == list(map(float, numbers))
    assert empty == ""
