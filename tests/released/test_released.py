"""What a release gave and offered still holds. record.py made each folder from its release."""

from pathlib import Path

import numpy as np
import pytest

from tests.released import record

HERE = Path(__file__).parent
NEVER_IN_THE_MANUAL = ("python Cell.diagram",)  # so they were not promised, and have gone


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.rnnviz")), ids=lambda path: path.stem)
def test_a_saved_run_gives_the_same_numbers(path):
    found = record.numbers(path)
    with np.load(path.with_suffix(".npz")) as recorded:
        for name, expected in recorded.items():
            if expected.dtype.kind != "f":
                np.testing.assert_array_equal(found[name], expected, name)
            elif name.startswith(("trained on", "valid", "eval")):  # in float32, on any BLAS
                np.testing.assert_allclose(found[name], expected, 1e-3, 1e-4, err_msg=name)
            else:
                np.testing.assert_allclose(found[name], expected, 1e-9, 1e-13, err_msg=name)
    assert len(found) > 30


@pytest.mark.parametrize("path", sorted(HERE.glob("*/interface.txt")), ids=lambda p: p.parent.name)
def test_every_flag_json_key_and_python_name_remains(path):
    offered = record.interface(HERE / "7d8d373" / "next.rnnviz")
    lines = path.read_text(encoding="utf-8").splitlines()
    promised = {line for line in lines if not line.startswith(NEVER_IN_THE_MANUAL)}
    assert promised - set(offered) == set()
