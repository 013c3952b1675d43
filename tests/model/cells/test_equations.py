import ast

import numpy as np
import pytest

import rnnviz
from rnnviz.model.cells.diagram import diagram_of
from rnnviz.model.cells.equations import Term
from rnnviz.model.cells.operations import FUNCTIONS
from tests.model.own_cells import Decay, Sigmoid


def term(text):
    return Term(ast.parse(text, mode="eval").body)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(x)" for name in FUNCTIONS),
        *(f"x {sign} y" for sign in ("+", "-", "*", "/", "**")),
        *("-x", "S @ x", "outer(x, y)", "join(x, y)", "S * x", "one * x"),
    ],
)
def test_each_derivative_matches_finite_differences(text):
    rng = np.random.default_rng(0)
    shapes = {"x": 4, "y": 4, "S": (4, 4), "one": 1}
    values = {name: rng.uniform(0.5, 2, shape) for name, shape in shapes.items()}
    whole = term(text)
    weight = rng.normal(size=whole.value(values).shape)
    for operand, gradient in zip(whole.operands, whole.back(values, weight), strict=True):
        value = values[operand.symbol]
        nudge = 1e-6 * rng.normal(size=value.shape)
        above = whole.value(values | {operand.symbol: value + nudge})
        below = whole.value(values | {operand.symbol: value - nudge})
        assert gradient.shape == value.shape
        assert np.sum(gradient * nudge) == pytest.approx(np.sum(weight * (above - below)) / 2, 1e-5)


def test_the_operations_that_mix_units_are_printed():
    mixed = term("outer(b * (v - S @ k), k)")
    assert mixed.text(str) == "(b ⊙ (v − S · k)) k<sup>T</sup>"
    assert term("join(-second(h), first(h))").text(str) == "[−second(h) ; first(h)]"
    assert not mixed.unit_by_unit and term("tanh(x) * 2").unit_by_unit


def test_a_signal_may_have_the_name_of_a_function():
    assert term("first * unit(x)").symbols == {"first", "x"}


@pytest.mark.parametrize("right", ["first(a)", "a @ a", "join(a)", "outer(a, a)", "first(1)"])
def test_an_equation_of_the_wrong_shape_is_refused(right):
    wrong = type("Wrong", (Sigmoid,), {"equations": (f"s = {right}",)})
    with pytest.raises(rnnviz.RnnvizError, match="Its equations"):
        rnnviz.load_cell(wrong)


@pytest.mark.parametrize("equations", [("s = sigmoid(nu) * s_before + h",), ("s = s",), ()])
def test_equations_with_a_gap_leave_the_step_closed(equations):
    partial = type("Partial", (Decay,), {"equations": equations})
    assert diagram_of(partial(), with_V=False).of_kind("step")
    assert not diagram_of(Decay(), with_V=False).of_kind("step")
