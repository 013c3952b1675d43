import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.training.settings import SPECS, Settings, checked


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hidden", "1e2", 100),
        ("lr", " 0.5 ", 0.5),
        ("truncate", "0", 0),
        ("truncate", "Off", None),
        ("clip", "0", None),
        ("bias", "False", False),
        ("column", "none", "none"),
    ],
)
def test_text_is_parsed(name, text, value):
    parsed = getattr(Settings(**{name: text}), name)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"hidden": 0}, "Hidden units must be a whole number from 1"),
        ({"hidden": 2.5}, "not 2.5"),
        ({"batch": True}, "Batch"),
        ({"seed": 10**400}, "Seed"),
        ({"lr": "nan"}, "Learning rate"),
        ({"dropout": 1}, "from 0 to 0.95"),
        ({"cell": "transformer"}, "tanh, relu, lstm, gru, mingru"),
        ({"bias": "perhaps"}, "true or false"),
        ({"init": "chrono"}, "LSTM or a GRU"),
        ({"init": "chrono", "cell": "gru", "bias": False}, "and biases"),
        ({"lr": 10, "weight_decay": 0.1}, "wipe"),
        ({"hiden": 3}, "no setting called hiden"),
    ],
)
def test_a_bad_choice_is_named(choices, words):
    with pytest.raises(RnnvizError, match=words):
        Settings().changed(choices)


@given(
    name=st.sampled_from(list(SPECS)),
    value=st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
)
def test_any_value_is_refused_by_name_or_settles(name, value):
    try:
        accepted = checked(name, value)
    except RnnvizError as error:
        assert SPECS[name].label in str(error)
    else:
        assert checked(name, accepted) == accepted


def test_the_rate_warms_up_and_then_falls_to_a_hundredth():
    assert Settings(lr=2).rate_at(10**6) == 2
    assert (Settings(lr=2).rate_at(0), Settings(lr=2, optimizer="sgd").rate_at(0)) == (8, 2)
    plain = Settings(lr=2, early_boost=1)
    warming, falling = plain.changed({"warmup_steps": 3}), plain.changed({"decay_steps": 100})
    assert [warming.rate_at(update) for update in range(5)] == [0.5, 1, 1.5, 2, 2]
    assert [falling.rate_at(update) for update in (0, 25, 100, 900)] == [2, 1.5, 0.02, 0.02]


@pytest.mark.parametrize(
    ("choices", "decay"),
    [
        ({"lr": 0.1}, 0.2),
        ({"lr": 50}, 0),
        ({"optimizer": "sgd"}, 0),
        ({"optimizer": "sgd", "weight_decay": 0.1}, 0.1),
    ],
)
def test_a_decay_left_from_a_much_smaller_rate_is_dropped(choices, decay):
    assert Settings(weight_decay=0.2).changed(choices).weight_decay == decay
