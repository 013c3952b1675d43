import pytest

from rnnviz.analysis.latex import from_markup


@pytest.mark.parametrize(
    ("markup", "latex"),
    [
        ("α ∂E/∂ô<sub>3</sub>", r"α\,\frac{{\partial}E}{{\partial}\hat{o}_{3}}"),
        ("W − η m̂ / (√v̂ + ε)", r"W-\frac{η\,\hat{m}}{\sqrt{\hat{v}}+ε}"),
        ("b / U x + tanh a / c", r"\frac{b}{U\,x}+\frac{\text{tanh}\,a}{c}"),
        ("Σ<sub>k</sub> f′<sub>k</sub><sup>T</sup>", r"\sum_{k}\,f_{k}^{\prime\mathsf{T}}"),
        ("my_function(x)", r"\text{my_function}{(x)}"),
    ],
)
def test_rich_text_becomes_latex_that_means_the_same(markup, latex):
    assert from_markup(markup).replace(" ", "") == latex
