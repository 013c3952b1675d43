import inspect

import pytest

import rnnviz
from tests.helpers import TEXT

GOOD = {"view": "loss", "prefix": "the", "token": "cat", "text": "the cat"}
TEXTS = [
    (name, argument)
    for name, method in inspect.getmembers(rnnviz.Run, inspect.isfunction)
    for argument in inspect.signature(method).parameters
    if argument in ("prefix", "token", "text", "rather_than")
]


@pytest.fixture(scope="module")
def run():
    return rnnviz.train(text=TEXT, steps=1, hidden=4)


@pytest.mark.parametrize(("name", "argument"), TEXTS)
@pytest.mark.parametrize("wrong", [["a", "b"], b"a", 3])
def test_every_method_refuses_what_is_not_a_text(run, name, argument, wrong):
    method = getattr(run, name)
    given = {key: GOOD[key] for key in inspect.signature(method).parameters if key in GOOD}
    if name == "predict" and isinstance(wrong, list):
        wrong = dict.fromkeys(wrong)  # a list of texts is right for it
    with pytest.raises(rnnviz.RnnvizError, match=f"{argument}.*not {type(wrong).__name__}"):
        method(**given | {argument: wrong})


def test_none_and_bad_pairs_are_refused(run):
    with pytest.raises(rnnviz.RnnvizError, match="not NoneType"):
        run.predict(None)
    for wrong in (("the", ["cat"]), ("the",), 3):
        with pytest.raises(rnnviz.RnnvizError, match="two texts"):
            run.units(effect=wrong)
