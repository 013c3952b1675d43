"""A live module is imported only if its own forward pass gives the same probabilities."""

import numpy as np
import pytest

from rnnviz import RnnvizError
from tests.storage.test_importing import IDS, PREFIX, imported, torch_model

torch = pytest.importorskip("torch")
nn = torch.nn


class Model(nn.Module):
    def __init__(self, before=None, after=None, end=None, outputs=7, **options):
        super().__init__()
        torch.manual_seed(1)
        self.embedding = nn.Embedding(7, 5)
        self.rnn = nn.LSTM(5, 4, 2, dropout=0.5, **options)
        self.out = nn.Linear(4, outputs)
        self.before = before or nn.Dropout(0.5)
        self.after = after or nn.Identity()
        self.end = end or nn.Identity()

    def forward(self, ids):
        return self.scores(ids, None)[0]

    def scores(self, ids, state):
        s, state = self.rnn(self.before(self.embedding(ids)), state)
        return self.end(self.out(self.after(s))), state


class WithState(Model):
    def forward(self, ids, state):
        z, state = self.scores(ids, state)
        return z.view(-1, 7), state


class LastStepOnly(Model):
    def forward(self, ids):
        return self.scores(ids, None)[0][:, -1, :]


class OneStep(Model):
    def forward(self, token, state):
        return self.scores(token.view(1, 1), state)


class KeepsItsState(Model):
    state = None

    def forward(self, ids):
        z, self.state = self.scores(ids, self.state)
        return z


class NeedsMore(Model):
    def forward(self, ids, state, mask):
        return self.scores(ids, state)


@pytest.mark.parametrize(
    "make",
    [
        Model,
        lambda: Model(batch_first=True, end=nn.LogSoftmax(-1)),
        lambda: Model(end=nn.Softmax(-1)),
        lambda: Model().double(),
        lambda: Model().bfloat16(),
        lambda: LastStepOnly(batch_first=True),
        lambda: KeepsItsState(batch_first=True),
        WithState,
        OneStep,
    ],
)
def test_the_usual_ways_to_write_forward_are_accepted(make):
    module = make()
    found = imported(module).predict(PREFIX).probabilities
    assert all(part.training for part in module.modules())
    assert getattr(module, "state", None) is None
    module.end = nn.Softmax(-1)
    expected = module.double().eval().scores(torch.tensor(IDS), None)[0][-1]
    np.testing.assert_allclose(found, expected.detach().numpy(), atol=1e-6)


@pytest.mark.parametrize("kind", [Model, WithState, OneStep])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    "more",
    [
        {"before": lambda x: x * 5**0.5},
        {"after": torch.tanh},
        {"after": torch.relu},
        {"after": nn.LayerNorm(4, elementwise_affine=False)},
        {"end": lambda z: z / 1.02},
    ],
    ids=["scaled embedding", "tanh", "relu", "norm", "temperature"],
)
def test_what_the_weights_do_not_show_is_refused(kind, dtype, more):
    with pytest.raises(RnnvizError, match="gives other probabilities"):
        imported(kind(**more).to(dtype))


def test_rounding_that_large_weights_amplify_is_no_difference():
    module = Model(before=nn.Identity())
    module.rnn = nn.GRU(5, 64)
    module.out = nn.Linear(64, 7)
    for weight in module.rnn.parameters():
        weight.data *= 20
    assert imported(module).settings["cell"] == "gru"
    module.after = nn.ReLU()
    with pytest.raises(RnnvizError, match="gives other probabilities"):
        imported(module)


def test_a_forward_pass_that_cannot_be_run_is_not_trusted():
    with pytest.raises(RnnvizError, match=r"could not be run.*mask.*state_dict"):
        imported(NeedsMore())
    assert imported(NeedsMore().state_dict()).settings["cell"] == "lstm"


def test_a_container_with_an_activation_is_refused():
    container, _ = torch_model("GRU", 5, 1)
    container["act"] = nn.ReLU()
    with pytest.raises(RnnvizError, match=r"layer act \(ReLU\)"):
        imported(container)


def test_a_classifier_is_called_one():
    with pytest.raises(RnnvizError, match=r"classifier.*out\.weight has only 2"):
        imported(Model(outputs=2))
